"""Tells in the actions alone."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from playalike.core.arrays import Bools, Floats, only, runs
from playalike.core.spec import Number
from playalike.judge.evidence import Evidence
from playalike.judge.tells.clock import SHARED, gaps
from playalike.judge.tells.measure import Measurement, UnsupportedError, measure
from playalike.judge.tells.scene import MOST_ACTIONS, TellContext
from playalike.judge.tells.sequences import NEVER, combined, last_time


@measure(
    "repetition",
    "How often a player follows two actions as they did the last time those two came.",
    more="repeat themselves more",
    less="repeat themselves less",
)
def repetition(scene: TellContext) -> Measurement:
    rows = np.flatnonzero(scene.presses)
    actions = scene.evidence.whole[rows]
    spells = scene.spell[rows]
    earlier = last_time(combined([spells, np.roll(actions, 1), np.roll(actions, 2)]))
    follows_two = spells == np.roll(spells, 2)
    repeats = np.full(len(scene.evidence), np.nan, np.float32)
    repeats[rows] = only((earlier != NEVER) & follows_two[earlier], actions == actions[earlier])
    return Measurement(scene.windows, scene.windows.means(repeats), "share")


@measure(
    "variety",
    "How many equally used actions would be as varied as the player's, idling aside.",
    more="use a wider range of actions",
    less="use a narrower range of actions",
)
def variety(scene: TellContext) -> Measurement:
    counts = scene.windows.counts(np.where(scene.active, scene.actions, -1), MOST_ACTIONS)
    totals = counts.sum(axis=1)
    entropies = special.entr(counts / np.maximum(totals, 1)[:, None]).sum(axis=1)
    # Rounding lets the same shares tie, in whichever order they were summed.
    return Measurement(scene.windows, only(totals > 0, np.exp(entropies).round(4)), "actions")


@measure(
    "action rate",
    "How many actions a player begins in a given time.",
    more="act more often",
    less="act less often",
)
def action_rate(scene: TellContext) -> Measurement:
    windows = scene.windows
    if scene.clock.shared:
        raise UnsupportedError(f"In this log {SHARED}.")
    if not scene.clock.real_time and not scene.clock.waits:
        raise UnsupportedError("The log has no times, and its play is not in real time.")
    presses = windows.means(scene.presses)
    if scene.clock.waits:
        seconds = windows.means(gaps(scene.evidence))
        return Measurement(windows, 60 * presses / only(seconds > 0, seconds), "a minute")
    if scene.clock.tick is None:
        return Measurement(windows, 100 * presses, "in 100 decisions")
    steps = windows.means(only(~scene.evidence.opens, np.diff(scene.evidence.steps, prepend=0)))
    return Measurement(windows, 60 * presses / (steps * scene.clock.tick), "a minute")


@measure("idling", "The share of decisions in which a player does nothing.", "idle more", "idle less")
def idling(scene: TellContext) -> Measurement:
    return Measurement(scene.windows, scene.windows.means(_idle(scene)), "share")


@measure(
    "stalls",
    "How long a run of idle or useless actions lasts, averaged over the moments spent in one.",
    more="stall for longer",
    less="stall more briefly",
)
def stalls(scene: TellContext) -> Measurement:
    stalled = _idle(scene) if scene.useless is None else _idle(scene) | (scene.useless == 1)
    lengths = np.diff(runs(stalled, scene.evidence.stint))
    # Unlike the longest stall, this does not grow with the length of the match.
    usual = scene.spells.means(only(stalled, np.repeat(lengths, lengths)))
    return Measurement(scene.spells, np.nan_to_num(usual), "decisions")


@measure(
    "jerkiness",
    "How much the speed of the numeric controls changes at each decision, as a share of their range.",
    more="move their controls more jerkily",
    less="move their controls more smoothly",
)
def jerkiness(scene: TellContext) -> Measurement:
    if (jerks := measure_jerks(scene.evidence, scene.evidence.aim.absolute)) is None:
        raise UnsupportedError("No control is a number that varies.")
    return Measurement(scene.windows, scene.windows.means(jerks), "share")


def measure_jerks(evidence: Evidence, periods: Mapping[str, float]) -> Floats | None:
    """At each decision, the mean over the numeric controls that vary. `periods` are of those that wrap."""
    jerks = []
    for control, values in zip(evidence.spec.controls, evidence.actions.T, strict=True):
        if isinstance(control, Number) and np.ptp(values) > 0:
            speeds = values - evidence.previous(values, np.nan)
            if period := periods.get(f"act.{control.name}"):
                speeds = (speeds + period / 2) % period - period / 2
            jerks.append(np.abs(speeds - evidence.previous(speeds, np.nan)) / np.ptp(values))
    return np.mean(jerks, axis=0) if jerks else None


def _idle(scene: TellContext) -> Bools:
    if scene.idle is None:
        raise UnsupportedError("No action evidently does nothing.")
    return scene.idle
