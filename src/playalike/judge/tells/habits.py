"""Tells in the actions alone: repetition, variety, pace, adaptation and drift."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from playalike.core.arrays import Bools, Floats, Ints, only, runs
from playalike.core.spec import Number
from playalike.judge.evidence import Evidence
from playalike.judge.tells.clock import SHARED, gaps
from playalike.judge.tells.context import MOST_ACTIONS, NEVER, TellContext, find_previous, hash_rows, since
from playalike.judge.tells.measure import Measurement, UnsupportedError, measure
from playalike.judge.windows import joins_matches

KINDS = 6
"""Few enough kinds of action that one match can fill a table of three of them."""
DRIFT_KINDS = 16
FEWEST_DECISIONS = 40
BALANCED_HALVES = np.array([0, 1, 1, 0, 1, 0, 0, 1])
"""Eighths of a match, dealt into two halves that a steady change over the match leaves alike."""


@measure(
    "repetition",
    "How often a player follows two actions as they did the last time those two came.",
    more="repeat themselves more",
    less="repeat themselves less",
)
def repetition(context: TellContext) -> Measurement:
    rows = np.flatnonzero(context.presses)
    actions = context.evidence.whole[rows]
    segments = context.segment[rows]
    earlier = find_previous(hash_rows([segments, np.roll(actions, 1), np.roll(actions, 2)]))
    follows_two = segments == np.roll(segments, 2)
    repeats = np.full(len(context.evidence), np.nan, np.float32)
    repeats[rows] = only((earlier != NEVER) & follows_two[earlier], actions == actions[earlier])
    return Measurement(context.windows, context.windows.means(repeats), "share")


@measure(
    "variety",
    "How many equally used actions would be as varied as the player's, idling aside.",
    more="use a wider range of actions",
    less="use a narrower range of actions",
)
def variety(context: TellContext) -> Measurement:
    counts = context.windows.counts(np.where(context.active, context.actions, -1), MOST_ACTIONS)
    totals = counts.sum(axis=1)
    entropies = special.entr(counts / np.maximum(totals, 1)[:, None]).sum(axis=1)
    # Rounding lets the same shares tie, in whichever order they were summed.
    return Measurement(context.windows, only(totals > 0, np.exp(entropies).round(4)), "actions")


@measure(
    "action rate",
    "How many actions a player begins in a given time.",
    more="act more often",
    less="act less often",
)
def action_rate(context: TellContext) -> Measurement:
    windows = context.windows
    if context.clock.shared:
        raise UnsupportedError(f"In this log {SHARED}.")
    if not context.clock.real_time and not context.clock.waits:
        raise UnsupportedError("The log has no times, and its play is not in real time.")
    presses = windows.means(context.presses)
    if context.clock.waits:
        seconds = windows.means(gaps(context.evidence))
        return Measurement(windows, 60 * presses / only(seconds > 0, seconds), "a minute")
    if context.clock.tick is None:
        return Measurement(windows, 100 * presses, "in 100 decisions")
    steps = windows.means(only(~context.evidence.opens, np.diff(context.evidence.steps, prepend=0)))
    return Measurement(windows, 60 * presses / (steps * context.clock.tick), "a minute")


@measure("idling", "The share of decisions in which a player does nothing.", "idle more", "idle less")
def idling(context: TellContext) -> Measurement:
    return Measurement(context.windows, context.windows.means(_idle(context)), "share")


@measure(
    "stalls",
    "How long a run of idle or useless actions lasts, averaged over the moments spent in one.",
    more="stall for longer",
    less="stall more briefly",
)
def stalls(context: TellContext) -> Measurement:
    stalled = _idle(context) if context.useless is None else _idle(context) | (context.useless == 1)
    lengths = np.diff(runs(stalled, context.evidence.stint))
    # Unlike the longest stall, this does not grow with the length of the match.
    usual = context.segments.means(only(stalled, np.repeat(lengths, lengths)))
    return Measurement(context.segments, np.nan_to_num(usual), "decisions")


@measure(
    "jerkiness",
    "How much the speed of the numeric controls changes at each decision, as a share of their range.",
    more="move their controls more jerkily",
    less="move their controls more smoothly",
)
def jerkiness(context: TellContext) -> Measurement:
    if (jerks := measure_jerks(context.evidence, context.evidence.aim.absolute)) is None:
        raise UnsupportedError("No control is a number that varies.")
    return Measurement(context.windows, context.windows.means(jerks), "share")


def measure_jerks(evidence: Evidence, periods: Mapping[str, float]) -> Floats | None:
    """At each decision, the mean over the numeric controls that vary. `periods` are of those that wrap."""
    jerks = []
    for control, values in zip(evidence.spec.controls, evidence.actions.T, strict=True):
        if isinstance(control, Number) and np.ptp(values) > 0:
            speeds = evidence.diff(values)
            if period := periods.get(f"act.{control.name}"):
                speeds = (speeds + period / 2) % period - period / 2
            jerks.append(np.abs(evidence.diff(speeds)) / np.ptp(values))
    return np.mean(jerks, axis=0) if jerks else None


def _idle(context: TellContext) -> Bools:
    if context.idle is None:
        raise UnsupportedError("No action evidently does nothing.")
    return context.idle


@measure(
    "adaptation",
    "How much the other seat's latest action says about a player's next, beyond what their own last does.",
    more="respond more to the other seat",
    less="respond less to the other seat",
)
def adaptation(context: TellContext) -> Measurement:
    if context.others is None:
        raise UnsupportedError("The log has no actions by another seat.")
    others = np.minimum(context.others, KINDS - 1)
    start, size = context.segments.start[context.segment], context.segments.sizes[context.segment]
    # Counts show some information by chance, so that in actions half a match away is subtracted.
    unrelated = others[start + (since(context.opens) + size // 2) % size]
    bits = _conditional_information(context, others) - _conditional_information(context, unrelated)
    in_company = np.bincount(context.segment, context.evidence.opposed)
    return Measurement(context.segments, only(in_company >= FEWEST_DECISIONS, bits.round(6)), "bits")


@measure(
    "drift",
    "The share of a player's actions that shifts between the halves of a match, beyond their usual wobble.",
    more="change their play more over a match",
    less="change their play less over a match",
)
def drift(context: TellContext) -> Measurement:
    segments = context.segments
    if joins_matches(context.evidence) or segments.sizes.max() < FEWEST_DECISIONS:
        raise UnsupportedError("Matches are too short to show a change.")
    eighths = 8 * since(context.opens) // segments.sizes[context.segment]
    shift = _total_variation(context, eighths // 4) - _total_variation(context, BALANCED_HALVES[eighths])
    return Measurement(segments, only(segments.sizes >= FEWEST_DECISIONS, shift.round(6)), "share")


def _conditional_information(context: TellContext, others: Ints) -> Floats:
    """Each segment's mutual information of `others` and the action, given the action before, in bits."""
    actions = np.minimum(context.actions, KINDS - 1)
    cells = np.where(context.opens, -1, (np.roll(actions, 1) * KINDS + others) * KINDS + actions)
    counts = context.segments.counts(cells, KINDS**3).reshape(-1, KINDS, KINDS, KINDS)
    shares = counts / np.maximum(context.segments.sizes - 1, 1)[:, None, None, None]

    def entropy(*summed_out: int) -> Floats:
        nats: Floats = special.entr(shares.sum(axis=summed_out, keepdims=True)).sum(axis=(1, 2, 3))
        return nats

    bits: Floats = (entropy(2) + entropy(3) - entropy(2, 3) - entropy()) / np.log(2)
    return bits


def _total_variation(context: TellContext, halves: Ints) -> Floats:
    """Each segment's total variation distance between the actions of its two halves."""
    cells = halves * DRIFT_KINDS + np.minimum(context.actions, DRIFT_KINDS - 1)
    counts = context.segments.counts(cells, 2 * DRIFT_KINDS).reshape(-1, 2, DRIFT_KINDS).astype(np.float64)
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    distances: Floats = np.abs(shares[:, 0] - shares[:, 1]).sum(axis=1) / 2
    return distances
