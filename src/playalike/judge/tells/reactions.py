"""How long players take to decide or to answer."""

from dataclasses import dataclass

import polars as pl

from playalike.core.arrays import Floats, only
from playalike.core.spec import Field, Number
from playalike.judge.tells.clock import SHARED, thinking_times
from playalike.judge.tells.cues import answers_to_cue
from playalike.judge.tells.measure import Measurement, UnsupportedError, measure
from playalike.judge.tells.scene import TellContext
from playalike.judge.tells.sequences import words

REACTING = {"rt", "reaction"}
DECIDING = {"response", "decision", "think", "thinking"}
SECONDS = {"s", "secs", "seconds"}
COUNTS = {"frames", "ticks", "steps"}
DURATIONS = {"time", "delay", "latency", "ms", *SECONDS, *COUNTS}
MOST_SECONDS = 30
"""Times with no unit in their name are in milliseconds if the people's median is above this."""
FEWEST_TIMES = 5
TIME = pl.col("time")


@dataclass(frozen=True)
class Reactions:
    times: Floats
    """For each decision, NaN where it was no reaction."""
    unit: str
    basis: str


@measure("reaction time", "A player's median time to react.", "react more slowly", "react faster")
def reaction_time(scene: TellContext) -> Measurement:
    return _of_each_spell(scene, TIME.median())


@measure(
    "reaction floor",
    "The time that a player beats in only one reaction in ten.",
    more="are slower at their fastest",
    less="are faster at their fastest",
)
def reaction_floor(scene: TellContext) -> Measurement:
    return _of_each_spell(scene, TIME.quantile(0.1, "linear"))


@measure(
    "reaction spread",
    "The span of the middle half of a player's reaction times.",
    more="vary more in how fast they react",
    less="vary less in how fast they react",
)
def reaction_spread(scene: TellContext) -> Measurement:
    return _of_each_spell(scene, TIME.quantile(0.75, "linear") - TIME.quantile(0.25, "linear"))


def _of_each_spell(scene: TellContext, statistic: pl.Expr) -> Measurement:
    reactions = scene.once(_find_reactions)
    if reactions is None:
        raise UnsupportedError(_why_none(scene))
    table = pl.DataFrame({"spell": scene.spell, "time": reactions.times}).drop_nans()
    found = (
        table.group_by("spell", maintain_order=True)
        .agg(statistic, pl.len())
        .filter(pl.col("len") >= FEWEST_TIMES)
    )
    return Measurement(
        scene.spells[found["spell"].to_numpy()], found["time"].to_numpy(), reactions.unit, reactions.basis
    )


def _why_none(scene: TellContext) -> str:
    unused = (
        f"The column after.{field.name} is left out, as {why}"
        for field, why in scene.unused_afters.items()
        if _holds_reactions(field)
    )
    otherwise = (
        "people's play shows no cue that they answer"
        if scene.clock.real_time
        else SHARED
        if scene.clock.shared
        else "the log has no uneven times to take them from"
    )
    return f"{next(unused, 'No column holds reaction times')}, and {otherwise}."


def _holds_reactions(field: Field) -> bool:
    name = words(field.name)
    return isinstance(field, Number) and bool(name & REACTING or (name & DECIDING and name & DURATIONS))


def _find_reactions(scene: TellContext) -> Reactions | None:
    if logged := _logged(scene):
        return logged
    if scene.clock.waits:
        return Reactions(1000 * thinking_times(scene.evidence), "ms", "Taken from the times of the steps.")
    if scene.clock.real_time and (answered := answers_to_cue(scene)):
        cue, steps = answered
        basis = f"Taken from {cue} to the next change of action."
        tick = scene.clock.tick
        return Reactions(1000 * tick * steps, "ms", basis) if tick else Reactions(steps, "steps", basis)
    return None


def _logged(scene: TellContext) -> Reactions | None:
    for field, values in zip(scene.evidence.spec.afters, scene.evidence.afters.T, strict=True):
        if _holds_reactions(field):
            name = words(field.name)
            times, basis = only(values >= 0, values), f"Taken from after.{field.name}."
            if name & COUNTS:
                return Reactions(times, min(name & COUNTS), basis)
            return Reactions(
                1000 * times if _in_seconds(name, times[scene.by_people]) else times, "ms", basis
            )
    return None


def _in_seconds(name: set[str], times: Floats) -> bool:
    if name & {"ms", *SECONDS}:
        return "ms" not in name
    return bool((times > MOST_SECONDS).sum() < (times > 0).sum() / 2)
