"""Clones play recorded matches again in a world, and the result is a log like the people's."""

from dataclasses import replace

import numpy as np
import polars as pl

from playalike.clones.dataset import Dataset
from playalike.core.agent import Policy
from playalike.core.arrays import Floats
from playalike.core.encoding.columns import decode_column
from playalike.core.game import Outcome
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Spec
from playalike.sim.recording import DecisionBuffer, Turn
from playalike.tuning.rollout import Rollout
from playalike.tuning.scenarios import Scenarios
from playalike.tuning.worlds.world import World

DECISIONS, MOST_REPEATS = 120_000, 8
"""Each match is played as often as fits in about so many decisions."""


def play_again(world: World, scenarios: Scenarios, policy: Policy, seed: int) -> Plays:
    """Every seat is cloned or the world's own. The repeats of a match are `EPISODE#0` and so on."""
    dataset, rng = scenarios.dataset, np.random.default_rng(seed)
    spec, repeats = dataset.code.spec, int(np.clip(DECISIONS // len(dataset), 1, MOST_REPEATS))
    chosen = np.tile(np.arange(scenarios.recorded), repeats)
    seats, cloned = scenarios.seats(chosen), np.argwhere(scenarios.count[chosen])
    rollout = Rollout(world, scenarios, chosen, policy.agents(seats, seed), rng)
    steps = list(iter(rollout.step, None))
    flat = replace(_flatten(spec), seats=tuple(range(spec.most_seats)))
    rows = DecisionBuffer(flat, len(chosen), int(rollout.decisions.sum()))
    for turn, actions, feedback in steps:
        seen = turn.observations[:, :, : len(spec.observations)]
        outcome = Outcome(np.nan_to_num(feedback.outcome.rewards), feedback.outcome.afters)
        rows.add(Turn(turn.step, turn.moving, seen, None), _without_slots(spec, actions), outcome)
    labels = pl.DataFrame(
        [
            {
                "match": match,
                "seat": place,
                "number": seat.number,
                "episode": f"{dataset.plays.episodes[chosen[match]]}#{match // scenarios.recorded}",
                "player": seat.player,
                "kind": "bot",
                **{f"setup.{name}": value for name, value in seat.setup.items()},
            }
            for (match, place), seat in zip(cloned.tolist(), seats, strict=True)
        ],
        infer_schema_length=None,
    )
    table = (
        labels.join(rows.table(), on=["match", "seat"]).with_columns(seat="number").drop("match", "number")
    )
    # Steps may be frame numbers, and a reaction time counts them.
    gaps = dataset.plays.table.select(pl.col("step").diff().over("episode")).to_series()
    pace = int(np.median(gaps.filter(gaps > 0).to_numpy())) if (gaps > 0).any() else 1
    return Plays(table.with_columns(pl.col("step") * pace), _flatten(spec))


def as_recorded(dataset: Dataset) -> Plays:
    """The cloned seats' rows in the form of `play_again`, down to the rounding, which a judge would find."""
    plays, spec, flat = dataset.plays, dataset.code.spec, _flatten(dataset.code.spec)
    arrays = {
        "obs": plays.array("obs", spec),
        "act": _without_slots(spec, plays.array("act", spec)),
        "after": plays.array("after", spec),
    }
    table = plays.table.select(
        "episode", "step", "seat", "player", "kind", pl.col("^time$"), *spec.columns("setup")
    )
    table = table.with_columns(
        *(
            decode_column(field, column).alias(f"{role}.{field.name}")
            for role in ("obs", "act", "after")
            for field, column in zip(flat.fields(role), arrays[role].T, strict=True)
        ),
        reward=pl.Series(np.nan_to_num(plays.rewards()), dtype=pl.Float64),
    )
    cloned = table.with_columns(chosen=dataset.chosen).filter(pl.col("chosen").any().over("episode", "seat"))
    return Plays(cloned.drop("chosen"), flat)


def _flatten(spec: Spec) -> Spec:
    """Without lists, so that a target is only picked or not."""
    controls = (
        Choice(x.name, (False, True)) if at in spec.targets else x for at, x in enumerate(spec.controls)
    )
    return replace(spec, controls=tuple(controls), lists=()).with_geometry(spec.geometry)


def _without_slots(spec: Spec, actions: Floats) -> Floats:
    return np.where(np.isin(np.arange(len(spec.controls)), list(spec.targets)), np.sign(actions), actions)
