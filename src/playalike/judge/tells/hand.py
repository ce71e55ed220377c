"""Tells of the hand on a mouse or a stick, and of the finger on a button."""

import numpy as np

from playalike.core.arrays import only
from playalike.judge.hand import SNAP, SOON, Button, Hand, NearestTarget, find_buttons, find_hands
from playalike.judge.tells.context import TellContext
from playalike.judge.tells.measure import Measure, Measurement, measure


@measure(
    "snaps",
    f"The share of moves that are over {SNAP:g} times the usual size, after which the hand all but stops.",
    more="snap more often",
    less="snap less often",
)
def snaps(context: TellContext) -> Measurement:
    hand = context.cached(_find_hand)
    return Measurement(context.segments, context.segments.means(hand.snaps), "share", _basis(hand))


@measure(
    "overshoot",
    f"The share of larger strokes that a small one in the other direction corrects within {SOON} decisions.",
    more="overshoot and correct more",
    less="overshoot and correct less",
)
def overshoot(context: TellContext) -> Measurement:
    hand = context.cached(_find_hand)
    return Measurement(
        context.segments, context.segments.means(hand.strokes.is_corrected), "share", _basis(hand)
    )


@measure(
    "reversals",
    "The share of moves that go against the one before.",
    more="reverse direction more often",
    less="reverse direction less often",
)
def reversals(context: TellContext) -> Measurement:
    hand = context.cached(_find_hand)
    return Measurement(context.windows, context.windows.means(hand.reversals), "share", _basis(hand))


@measure(
    "speed against distance",
    "How a stroke's top speed grows with its length: 0 is one speed for all, and 1 is one duration for all.",
    more="speed up more for a long stroke",
    less="speed up less for a long stroke",
)
def speed_against_distance(context: TellContext) -> Measurement:
    hand = context.cached(_find_hand)
    return Measurement(context.segments, hand.speed_against_distance(context.segments), "", _basis(hand))


@measure(
    "timing regularity",
    "How often a button is held, or left, for exactly as long as the time before.",
    more="time their presses more regularly",
    less="time their presses less regularly",
)
def timing_regularity(context: TellContext) -> Measurement:
    repeats = [
        button.repeats(x) for button in find_buttons(context.evidence) for x in (button.holds, button.gaps)
    ]
    means = np.ma.masked_invalid(repeats).mean(axis=0).filled(np.nan)
    return Measurement(context.segments, context.segments.means(means), "share")


@measure(
    "time to the shot",
    "The decisions from a target's appearing to the next shot.",
    more="take longer to shoot",
    less="shoot sooner",
)
def time_to_shot(context: TellContext) -> Measurement:
    trigger = context.cached(_find_trigger)
    delays = context.segments.means(NearestTarget(context.evidence).delays(trigger))
    return Measurement(context.segments, delays, "decisions", f"A shot is a press of {trigger.name}.")


@measure(
    "aim at the shot",
    "How far off the nearest target is as a shot begins, in degrees or for a cursor in the log's units.",
    more="shoot further off target",
    less="shoot closer to the target",
)
def aim_at_shot(context: TellContext) -> Measurement:
    trigger = context.cached(_find_trigger)
    errors = context.segments.means(only(trigger.presses, NearestTarget(context.evidence).error))
    return Measurement(context.segments, errors, "", f"A shot is a press of {trigger.name}.")


def list_supported(context: TellContext) -> list[Measure]:
    """The tells for which the game has the controls."""
    aim = context.evidence.aim
    return [
        *([snaps, overshoot, reversals, speed_against_distance] if aim.devices else []),
        *([timing_regularity] if aim.buttons else []),
        *([time_to_shot, aim_at_shot] if aim.buttons and aim.has_targets else []),
    ]


def _find_hand(context: TellContext) -> Hand:
    return find_hands(context.evidence)[0]


def _basis(hand: Hand) -> str:
    return f"From {hand.name}."


def _find_trigger(context: TellContext) -> Button:
    """The button that people press when they are closest to a target."""
    error = NearestTarget(context.evidence).error

    def usual_error(button: Button) -> float:
        errors = error[button.presses & context.by_people & ~np.isnan(error)]
        return float(np.median(errors)) if len(errors) > SOON else np.inf

    return min(find_buttons(context.evidence), key=usual_error)
