"""Clones play held-out matches again in a learnt world, and are compared with their players."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from playalike.clones.dataset import Dataset
from playalike.clones.geometry import find_geometry
from playalike.clones.in_play import measure_seats
from playalike.clones.quality import Conduct, HeldOutEstimate, NoShare
from playalike.clones.trails import find_trails
from playalike.core.agent import Policy
from playalike.core.arrays import Floats, Ints
from playalike.core.encoding.columns import decode_column
from playalike.core.errors import InputError
from playalike.core.game import Outcome
from playalike.core.jit.background import exactly
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Spec
from playalike.judge.handling import MEASURES, measure_handling
from playalike.sim.recording import DecisionBuffer, Turn
from playalike.stats.intervals import Figure, clip_interval, means, ratio, widen
from playalike.tuning.rollout import Rollout
from playalike.tuning.scenarios import Scenarios
from playalike.tuning.worlds.world import World

Played = Literal["plain", "tuned"]
LEAST_NET = 0.5
"""Scores cancel out where their mean is below this share of their mean size."""
MOST_SETUPS = 12
_SEAT = ["match", "seat"]
DECISIONS, MOST_REPEATS = 120_000, 8
"""Each match is played as often as fits in about so many decisions."""


def estimate(
    people: Plays,
    played: Mapping[Played, Plays],
    saved: Played,
    players: list[str],
    score_error: float | None,
) -> HeldOutEstimate:
    """How the clones of `players` did beside them. A match played several times is `EPISODE#N`.

    `score_error` is the world's relative error on rewards, or None if its scores mean nothing.
    """
    geometry = people.spec.geometry
    if geometry is None or not geometry.position:
        geometry = find_geometry(people)
    logs = [people, *played.values()]
    handling = measure_handling(logs, players, geometry.periods)
    points_won = _cancels_out(people, players)
    theirs, *tables = (
        measure_seats(_drop_losses(log) if points_won else log, people.spec)
        .join(handling.seats.filter(side=side), on=["episode", "seat"], how="left")
        .with_columns(match=pl.col("episode").replace(_find_originals(log, people)))
        .sort(*_SEAT, "episode")
        for side, log in enumerate(logs)
    )
    theirs = theirs.filter(
        pl.col("player").is_in(players),
        *(pl.col("match").is_in(table["match"].implode()) for table in tables),
    )
    if theirs.is_empty():
        raise InputError("The clones played none of their players' held-out matches.")
    repeats = dict(zip(played, tables, strict=True))
    clones = {side: _average_repeats(table, theirs) for side, table in repeats.items()}

    scored = bool((theirs["score"] != 0).any())
    no_share: NoShare | None = "unscored" if not scored else "unpredictable"
    share, setups = None, {}
    if scored and score_error is not None and not (no_share := _why_no_share(theirs)):
        share = _share(theirs, clones[saved], score_error)
        setups = _shares_by_setup(theirs, clones[saved])
    shown = repeats[saved].join(theirs.select(_SEAT), on=_SEAT, how="semi", maintain_order="left")
    return HeldOutEstimate(
        matches=theirs["match"].n_unique(),
        tick_seconds=handling.tick_seconds,
        sides={
            "person": _conduct(theirs, scored),
            **{side: _conduct(seats, scored and score_error is not None) for side, seats in clones.items()},
        },
        points_won=points_won,
        share=share,
        no_share=no_share,
        score_error=score_error,
        setups=setups,
        cue=handling.cue,
        trails=find_trails(people, played[saved], shown, geometry.position),
    )


def _cancels_out(people: Plays, players: list[str]) -> bool:
    """As in a zero-sum game, where the mean score is near zero however well anyone plays."""
    if not (people.rewards() > 0).any():
        return False
    scores = measure_seats(people, people.spec).filter(pl.col("player").is_in(players))["score"].to_numpy()
    return bool(abs(scores.sum()) <= LEAST_NET * np.abs(scores).sum())


def _drop_losses(log: Plays) -> Plays:
    return replace(log, table=log.table.with_columns(pl.col("^reward$").clip(lower_bound=0)))


def _find_originals(log: Plays, people: Plays) -> dict[str, str]:
    """The recorded match that each repeat is of. A recorded name may itself end like a repeat's."""
    recorded = set(people.episodes)
    stems = {name: name.rpartition("#")[0] for name in log.episodes}
    if log is not people and recorded.issuperset(stems.values()):
        return stems
    return {name: name if name in recorded else stem for name, stem in stems.items()}


def _average_repeats(table: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    """A row for each of the people's, so that a match counts once however often it was played."""
    # A seat whose match ended before its first turn scored nothing.
    seats = (
        table.with_columns(times=pl.col("episode").n_unique().over("match"))
        .group_by(_SEAT)
        .agg((pl.col("score") / pl.col("times")).sum(), pl.col("stall", *MEASURES).mean())
    )
    paired = theirs.select(_SEAT).join(seats, on=_SEAT, how="left", maintain_order="left")
    return paired.with_columns(pl.col("score", "stall").fill_null(0))


def _conduct(seats: pl.DataFrame, scored: bool) -> Conduct:
    def size(column: str, most: float = np.inf) -> Figure | None:
        known = seats.drop_nulls(column)
        return clip_interval(_mean(known, column), 0.0, most) if len(known) else None

    return Conduct(
        score=_mean(seats, "score") if scored else None,
        longest_stall=clip_interval(_mean(seats, "stall"), 0.0),
        roughness=size("roughness"),
        switching=size("switching", 1.0),
        reaction=size("reaction"),
    )


def _mean(seats: pl.DataFrame, column: str) -> Figure:
    return means(seats.select(column).cast(pl.Float64).to_numpy(), _matches(seats))[0]


def _matches(seats: pl.DataFrame) -> Ints:
    return seats["match"].rle_id().to_numpy()


def _why_no_share(theirs: pl.DataFrame) -> NoShare | None:
    """A share of a score means something only if that score is surely above zero."""
    score = _mean(theirs, "score")
    if score["low"] is not None and score["value"] < 0:
        return "negative"
    return "few" if score["low"] is None or score["low"] <= 0 else None


def _share(theirs: pl.DataFrame, clones: pl.DataFrame, score_error: float) -> Figure:
    above, below = clones["score"].to_numpy(), theirs["score"].to_numpy()
    share = ratio(above, below, _matches(theirs))
    # The world's error was measured on the players' scores, so it does not shrink with the clones'.
    share = widen(share, score_error * max(abs(share["value"]), 1.0))
    return clip_interval(share, 0.0) if min(above.min(), below.min()) >= 0 else share


def _shares_by_setup(theirs: pl.DataFrame, clones: pl.DataFrame) -> dict[str, float]:
    totals = (
        theirs.with_columns(clone=clones["score"])
        .drop_nulls("setup")
        .group_by("setup")
        .agg(pl.col("score", "clone").sum(), size=pl.col("score").abs().sum())
    )
    if not 1 < len(totals) <= MOST_SETUPS:
        return {}
    totals = totals.filter(pl.col("score") > LEAST_NET * pl.col("size")).sort("setup")
    return dict(totals.select("setup", pl.col("clone") / pl.col("score")).iter_rows())


def play_again(world: World, scenarios: Scenarios, policy: Policy, seed: int) -> Plays:
    """Every seat is cloned or the world's own. The repeats of a match are `EPISODE#0` and so on."""
    dataset, rng = scenarios.dataset, np.random.default_rng(seed)
    spec, repeats = dataset.code.spec, int(np.clip(DECISIONS // len(dataset), 1, MOST_REPEATS))
    chosen = np.tile(np.arange(scenarios.recorded), repeats)
    seats, cloned = scenarios.seats(chosen), np.argwhere(scenarios.count[chosen])
    rollout = Rollout(world, scenarios, chosen, policy.agents(seats, seed), rng)
    with exactly():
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


def match_recorded_form(dataset: Dataset) -> Plays:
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
