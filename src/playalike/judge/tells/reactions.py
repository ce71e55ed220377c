"""Tells in reaction time: as logged, from the steps' times, or from responses to a cue."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Floats, Ints, only
from playalike.core.spec import Field, Number
from playalike.judge.tells.clock import SHARED, thinking_times
from playalike.judge.tells.context import TellContext, since, until, words
from playalike.judge.tells.measure import Measurement, UnsupportedError, measure

REACTING = {"rt", "reaction"}
DECIDING = {"response", "decision", "think", "thinking"}
SECONDS = {"s", "secs", "seconds"}
COUNTS = {"frames", "ticks", "steps"}
DURATIONS = {"time", "delay", "latency", "ms", *SECONDS, *COUNTS}
MOST_SECONDS = 30
"""Times with no unit in their name are in milliseconds if the people's median is above this."""
FEWEST_TIMES = 5
TIME = pl.col("time")

SETTLED_SECONDS = 0.3
"""A player who changed action more lately than this may have caused the event."""
PROMPT_SECONDS = 0.6
LATEST_SECONDS = 2.0
"""A change of action later than this is no answer."""
ROWS = 100_000
FEWEST_EVENTS = 30
LEAST_LIFT = 0.25
"""A cue makes a prompt change of action this much likelier."""
LEAST_SURENESS = 5.0
"""In standard errors, and high because every value of every observation is tried."""


@dataclass(frozen=True)
class Reactions:
    times: Floats
    """For each decision, NaN where it was no reaction."""
    unit: str
    basis: str


@measure("reaction time", "A player's median time to react.", "react more slowly", "react faster")
def reaction_time(context: TellContext) -> Measurement:
    return _aggregate_by_segment(context, TIME.median())


@measure(
    "reaction floor",
    "The time that a player beats in only one reaction in ten.",
    more="are slower at their fastest",
    less="are faster at their fastest",
)
def reaction_floor(context: TellContext) -> Measurement:
    return _aggregate_by_segment(context, TIME.quantile(0.1, "linear"))


@measure(
    "reaction spread",
    "The span of the middle half of a player's reaction times.",
    more="vary more in how fast they react",
    less="vary less in how fast they react",
)
def reaction_spread(context: TellContext) -> Measurement:
    return _aggregate_by_segment(context, TIME.quantile(0.75, "linear") - TIME.quantile(0.25, "linear"))


def _aggregate_by_segment(context: TellContext, statistic: pl.Expr) -> Measurement:
    reactions = context.cached(_find_reactions)
    if reactions is None:
        raise UnsupportedError(_explain_absence(context))
    table = pl.DataFrame({"segment": context.segment, "time": reactions.times}).drop_nans()
    found = (
        table.group_by("segment", maintain_order=True)
        .agg(statistic, pl.len())
        .filter(pl.col("len") >= FEWEST_TIMES)
    )
    return Measurement(
        context.segments[found["segment"].to_numpy()],
        found["time"].to_numpy(),
        reactions.unit,
        reactions.basis,
    )


def _explain_absence(context: TellContext) -> str:
    unused = (
        f"The column after.{field.name} is left out, as {why}"
        for field, why in context.unused_afters.items()
        if _holds_reactions(field)
    )
    if context.clock.real_time:
        otherwise = "people's play shows no cue that they answer"
    elif context.clock.shared:
        otherwise = SHARED
    else:
        otherwise = "the log has no uneven times to take them from"
    return f"{next(unused, 'No column holds reaction times')}, and {otherwise}."


def _holds_reactions(field: Field) -> bool:
    name = words(field.name)
    return isinstance(field, Number) and bool(name & REACTING or (name & DECIDING and name & DURATIONS))


def _find_reactions(context: TellContext) -> Reactions | None:
    if logged := _read_logged(context):
        return logged
    if context.clock.waits:
        return Reactions(1000 * thinking_times(context.evidence), "ms", "Taken from the times of the steps.")
    if context.clock.real_time and (answered := time_responses(context)):
        cue, steps = answered
        basis = f"Taken from {cue} to the next change of action."
        tick = context.clock.tick
        return Reactions(1000 * tick * steps, "ms", basis) if tick else Reactions(steps, "steps", basis)
    return None


def _read_logged(context: TellContext) -> Reactions | None:
    for field, values in zip(context.evidence.spec.afters, context.evidence.afters.T, strict=True):
        if _holds_reactions(field):
            name = words(field.name)
            times, basis = only(values >= 0, values), f"Taken from after.{field.name}."
            if name & COUNTS:
                return Reactions(times, min(name & COUNTS), basis)
            return Reactions(
                1000 * times if _in_seconds(name, times[context.by_people]) else times, "ms", basis
            )
    return None


def _in_seconds(name: set[str], times: Floats) -> bool:
    if name & {"ms", *SECONDS}:
        return "ms" not in name
    return bool((times > MOST_SECONDS).sum() < (times > 0).sum() / 2)


@dataclass(frozen=True)
class Signal:
    """Something the player sees, in the array form."""

    codes: Floats | Ints
    field: Field | None = None
    """None for the other seat's action."""

    def turning_to(self, code: int) -> str:
        if self.field is None:
            return "a certain action by another seat"
        return f"obs.{self.field.name} becoming {self.field.decode(code)}"


def time_responses(context: TellContext) -> tuple[str, Floats] | None:
    """The cue in words, and at each of its occurrences the steps until the action changed."""
    ends = context.changes | context.evidence.opens
    steady = np.roll(since(ends), 1)
    ready = (steady >= context.clock.steps_in(SETTLED_SECONDS)) & ~context.evidence.opens
    if context.idle is not None:
        ready &= np.roll(context.idle, 1)
    answer = np.arange(len(ends)) + until(ends)
    steps = context.evidence.steps
    delays = only(context.changes[answer], steps[answer] - steps)

    rows = np.flatnonzero(ready & context.by_people)
    if len(rows) > ROWS:
        # At random, since every nth row could miss a cue that comes on a beat.
        rows = np.sort(np.random.default_rng(0).choice(rows, ROWS, replace=False))
    prompt = delays[rows] <= context.clock.steps_in(PROMPT_SECONDS)
    # The longer an action has lasted the longer it tends to last, so like is compared with like.
    ages = np.log2(steady[rows] + 1).astype(int)
    expected = (np.bincount(ages, prompt) / np.maximum(np.bincount(ages), 1))[ages]
    tried = [(*_find_best_cue(signal, rows, prompt, expected), signal) for signal in _list_signals(context)]
    sureness, code, signal = max(tried, key=lambda found: found[0], default=(0.0, 0, None))
    if signal is None or sureness < LEAST_SURENESS:
        return None
    cued = ready & (signal.codes == code) & (np.roll(signal.codes, 1) != code)
    return signal.turning_to(code), only(cued & (delays <= context.clock.steps_in(LATEST_SECONDS)), delays)


def _list_signals(context: TellContext) -> Iterator[Signal]:
    for index, field in context.discrete.items():
        yield Signal(context.evidence.observations[:, index], field)
    if context.others is not None:
        yield Signal(context.others)


def _find_best_cue(signal: Signal, rows: Ints, prompt: Bools, expected: Floats) -> tuple[float, int]:
    """The z-score and the code of the value that is most surely a cue."""
    now = signal.codes[rows]
    turns = np.abs(now - signal.codes[rows - 1]) > 0
    values, codes = np.unique(now[turns], return_inverse=True)
    if not len(values):
        return 0.0, 0
    events, excess = np.bincount(codes), np.bincount(codes, prompt[turns] - expected[turns])
    errors = np.sqrt(np.bincount(codes, expected[turns] * (1 - expected[turns])) + 1)
    sureness = np.where((events >= FEWEST_EVENTS) & (excess >= LEAST_LIFT * events), excess / errors, 0)
    return float(sureness.max()), int(values[sureness.argmax()])
