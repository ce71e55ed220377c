"""How each seat handles its controls: how smoothly, and how soon after a cue. Nothing here knows any game."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from playalike.core.arrays import Floats, only
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Spec, Target
from playalike.judge.evidence import BYSTANDER, Evidence, Source
from playalike.judge.tells.context import TellContext, is_discrete
from playalike.judge.tells.habits import measure_jerks
from playalike.judge.tells.reactions import time_responses
from playalike.judge.windows import Windows

MEASURES = ("roughness", "switching", "reaction")
_KEYS = {"side": pl.Int64(), "episode": pl.String(), "seat": pl.Int64()}


@dataclass(frozen=True)
class Handling:
    seats: pl.DataFrame
    """A row for each `side` (a log's place), `episode` and `seat`, with `MEASURES`, null where unknown."""
    cue: str | None = None
    tick_seconds: float | None = None


def measure_handling(logs: Sequence[Plays], players: list[str], periods: Mapping[str, float]) -> Handling:
    """The first log is the people's. It alone sets the clock and the cue, which then serve for all."""
    whole = logs[0].spec
    # A target's ids mean nothing from one log to the next.
    controls = tuple(control for control in whole.controls if not isinstance(control, Target))
    sources = [
        Source(log, np.where(log.table["player"].is_in(players).to_numpy(), side, BYSTANDER))
        for side, log in enumerate(logs)
    ]
    if not controls or not (logs[0].own_decisions & (sources[0].sides != BYSTANDER)).any():
        return Handling(pl.DataFrame(schema=_KEYS | dict.fromkeys(MEASURES, pl.Float64())))
    seen = tuple(filter(is_discrete, whole.observations))
    spec = Spec(
        controls, seen, seats=whole.seats, most_seats=whole.most_seats, hides_actions=whole.hides_actions
    )
    evidence = Evidence.of([replace(one, plays=replace(one.plays, spec=spec)) for one in sources], spec)
    context = TellContext(evidence, Windows.from_table(evidence.stints))
    # A clone takes no time to think, so only a delay in steps can be compared.
    cue, delays = (time_responses(context) if context.clock.real_time else None) or (None, None)
    measured = zip(
        MEASURES, (measure_jerks(evidence, periods), _flag_switches(evidence), delays), strict=True
    )
    decisions = pl.DataFrame(
        {name: np.full(len(evidence), np.nan) if values is None else values for name, values in measured},
        nan_to_null=True,
    ).cast(pl.Float64)
    keys = evidence.stints.select(pl.col(name).cast(dtype) for name, dtype in _KEYS.items())[evidence.stint]
    seats = keys.hstack(decisions).group_by(*_KEYS)
    return Handling(
        seats.agg(pl.col("roughness", "switching").mean(), pl.col("reaction").median()),
        cue,
        context.clock.tick,
    )


def _flag_switches(evidence: Evidence) -> Floats | None:
    chosen = evidence.actions[:, [isinstance(control, Choice) for control in evidence.spec.controls]]
    if not chosen.size:
        return None
    return only(~evidence.opens, (chosen != evidence.previous(chosen, np.nan)).any(axis=1))
