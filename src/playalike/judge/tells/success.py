"""Tells in how often actions work, in what follows a failure, and in the score."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Floats, Ints, only
from playalike.core.errors import listing
from playalike.judge.evidence import CANDIDATE, PERSON, Evidence
from playalike.judge.findings import SkillGap
from playalike.judge.tells.context import (
    GOOD,
    NEVER,
    TURNED_ROUND,
    TellContext,
    find_previous,
    hash_rows,
    since,
    words,
)
from playalike.judge.tells.measure import Measurement, UnsupportedError, measure
from playalike.stats.intervals import Figure, means

STUNG_SECONDS = 1.0
"""In real time, how long a setback counts as fresh."""
FEWEST_SETBACKS = 3

SUFFERED = TURNED_ROUND | {"taking", "being", "getting"}
HARMS = {"hit", "damage", "damaged", "dead", "death", "died", "killed"}
REWARDED = 0.9
"""A player's own event is a success if its kind comes with a reward this often, whatever it is called."""


@measure(
    "accuracy",
    "The share of a player's actions that work.",
    more="are more accurate",
    less="are less accurate",
)
def accuracy(context: TellContext) -> Measurement:
    windows = context.windows
    outcomes = context.outcomes if context.outcomes and context.outcomes.successes.any() else None
    # A reward comes too late, or for too many reasons, to be preferred to an action's own effect.
    if (outcomes is None or outcomes.column == "reward") and context.useless is not None:
        basis = "An action works if it changes an observation that it usually changes."
        return Measurement(windows, windows.means(1 - context.useless), "share", basis)
    if outcomes is None:
        raise UnsupportedError("The log shows no successes, and no action has an evident effect.")
    worked = only(outcomes.known & context.active, outcomes.successes)
    return Measurement(windows, windows.means(worked), "share", f"Success is read from {outcomes.column}.")


@measure(
    "repeated mistakes",
    "How often an action that failed is taken again the next time the player acts in the same situation.",
    more="repeat their mistakes more",
    less="repeat their mistakes less",
)
def repeated_mistakes(context: TellContext) -> Measurement:
    rows = np.flatnonzero(context.active)
    failed, actions = _flag_failures(context)[rows], context.evidence.whole[rows]
    earlier = find_previous(_key_situations(context, rows))
    again = np.full(len(context.evidence), np.nan, np.float32)
    again[rows] = only((earlier != NEVER) & failed[earlier], actions == actions[earlier])
    return Measurement(context.segments, context.segments.means(again), "share")


@measure(
    "change after a setback",
    "How much likelier a player is to change action just after a setback than at other times.",
    more="are readier to change after a setback",
    less="are less ready to change after a setback",
)
def change_after_setback(context: TellContext) -> Measurement:
    if context.outcomes is None or not context.outcomes.setbacks.any():
        raise UnsupportedError("The log shows no setbacks: no low rewards and no losing outcomes.")
    segments, changes = context.segments, context.changes
    follows = np.roll(context.outcomes.setbacks, 1) & ~context.opens
    age = since(follows)
    is_recent = (age < context.clock.steps_in(STUNG_SECONDS)) & (age < since(context.opens))
    shift = segments.means(only(is_recent, changes)) - segments.means(
        only(~is_recent & ~context.opens, changes)
    )
    enough = np.bincount(context.segment, follows) >= FEWEST_SETBACKS
    return Measurement(
        segments, only(enough, shift), "share", f"Setbacks are read from {context.outcomes.column}."
    )


def _flag_failures(context: TellContext) -> Bools:
    failed = np.zeros(len(context.evidence), bool)
    if context.useless is not None:
        failed |= context.useless == 1
    if context.outcomes is not None:
        failed |= context.outcomes.setbacks
    if not failed.any():
        raise UnsupportedError("The log shows no mistakes: no useless actions and no setbacks.")
    return failed


def _key_situations(context: TellContext, rows: Ints) -> Ints:
    """A key for each situation: the segment and the discrete observations or, with none, last actions."""
    if context.discrete:
        seen = context.evidence.observations
        columns = (np.nan_to_num(seen[rows, index], nan=-1).astype(np.int64) for index in context.discrete)
        return hash_rows([context.segment[rows], hash_rows(columns)])
    others = [] if context.others is None else [context.others[rows]]
    return hash_rows([context.segment[rows], context.evidence.previous(context.actions, -1)[rows], *others])


@dataclass(frozen=True)
class _Attempts:
    """Events such as throws, of the kinds that sometimes cause a success, in the evidence's order."""

    rows: Ints
    worked: Bools
    endings: Ints
    """Equal for attempts of one kind that ended in the same way."""
    basis: str


@measure(
    "accuracy of attempts",
    "The share of a player's attempts that work.",
    more="succeed more often",
    less="succeed less often",
)
def attempt_accuracy(context: TellContext) -> Measurement:
    attempts = context.cached(_find_attempts)
    return _average_by_segment(context, attempts.rows, attempts.worked, attempts.basis)


@measure(
    "repeated failures",
    "How often an attempt that failed is followed by one that fails in the same way.",
    more="fail again in the same way more",
    less="fail again in the same way less",
)
def repeated_failures(context: TellContext) -> Measurement:
    attempts = context.cached(_find_attempts)
    after_failure = ~attempts.worked[:-1] & (np.diff(context.segment[attempts.rows]) == 0)
    alike = (np.diff(attempts.endings) == 0) & ~attempts.worked[1:]
    return _average_by_segment(
        context, attempts.rows[1:][after_failure], alike[after_failure], attempts.basis
    )


def _average_by_segment(context: TellContext, rows: Ints, flags: Bools, basis: str) -> Measurement:
    counts, sums = (np.bincount(context.segment[rows], each, len(context.segments)) for each in (None, flags))
    return Measurement(context.segments, only(counts > 0, sums / np.maximum(counts, 1)), "share", basis)


def _find_attempts(context: TellContext) -> _Attempts:
    events = context.evidence.events
    edges = events.join(events, left_on=["match", "cause"], right_on=["match", "id"], suffix="_of_cause")
    edges = _mark_successes(edges.drop_nulls("seat_of_cause"))
    # A hit that leads on to a win is a success, and no attempt.
    firsts = edges.filter(
        "success", ~pl.col("kind_of_cause").is_in(edges.filter("success")["kind"].implode())
    )
    kinds, successes = (sorted(firsts[column].unique()) for column in ("kind_of_cause", "kind"))
    effects = edges.sort("id").group_by("match", id="cause").agg(pl.any("success"), end=pl.last("kind"))
    made = events.filter(pl.col("kind").is_in(kinds)).drop_nulls("row").join(effects, ["match", "id"], "left")
    rows, worked, endings = made.sort("row", "id").select(
        pl.col("row").cast(pl.Int64),
        pl.col("success").fill_null(False),
        pl.struct("kind", "end").rank("dense"),
    )
    if worked.n_unique() < 2:
        raise UnsupportedError("The log's events show nothing that sometimes works and sometimes fails.")
    basis = f"An attempt ({listing(kinds, 4)}) works if it causes a success ({listing(successes, 4)})."
    return _Attempts(rows.to_numpy(), worked.to_numpy(), endings.to_numpy(), basis)


def _mark_successes(edges: pl.DataFrame) -> pl.DataFrame:
    """A success is a good thing for whoever caused it, or a harm to someone else."""
    named = {kind: words(kind) for kind in edges["kind"].unique() if not words(kind) & {"no", "not"}}
    good = [kind for kind, said in named.items() if said & (GOOD | {"critical"}) and not said & SUFFERED]
    harms = [kind for kind, said in named.items() if said & HARMS]
    kind, is_own = pl.col("kind"), pl.col("seat").eq_missing(pl.col("seat_of_cause"))
    pays = (is_own & (pl.col("reward") > 0)).fill_null(False).mean().over("kind") >= REWARDED
    return edges.with_columns(
        success=pl.when(is_own).then(pays | kind.is_in(good)).otherwise(kind.is_in(harms))
    )


@measure("skill", "How well a player does in a match.", more="do better", less="do worse")
def skill(context: TellContext) -> Measurement:
    evidence, segments = context.evidence, context.segments
    if not np.isnan(evidence.rewards).all():
        scores = np.full(len(evidence), np.nan)
        scores[evidence.opens] = _total_rewards(evidence)
        return Measurement(
            segments, segments.means(scores), context.game.score_name if context.game else "points"
        )
    if (outcomes := context.outcomes) is None:
        raise UnsupportedError("The log has no rewards and no outcomes.")
    lead = only(outcomes.known, outcomes.successes.astype(int) - outcomes.setbacks)
    return Measurement(
        segments, segments.means(lead), "share", f"Successes less setbacks, from {outcomes.column}."
    )


def measure_skill_gap(evidence: Evidence, score_name: str, seed: int = 0) -> SkillGap | None:
    """The gap in mean score between the sides, or None unless both have rewards."""
    scores = _total_rewards(evidence)
    scored = ~np.isnan(scores)
    scores, origins = scores[scored], evidence.origins(np.flatnonzero(evidence.opens)[scored])
    if not origins.has_both_sides:
        return None
    people, candidates = (
        means(scores[origins.sides == side, None], origins.groups(side), seed)[0]
        for side in (PERSON, CANDIDATE)
    )
    value = candidates["value"] - people["value"]
    deviations = np.where(origins.sides == PERSON, people["value"] - scores, scores - candidates["value"])
    gap = Figure(value=value, low=None, high=None)
    if error := origins.error(deviations, seed):
        gap = Figure(value=value, low=value - error.margin(), high=value + error.margin())
    return SkillGap(score_name=score_name, people=people, candidates=candidates, gap=gap)


def _total_rewards(evidence: Evidence) -> Floats:
    """Each stint's total reward. A stint with none scored nothing, unless its whole side has none."""
    totals = np.bincount(evidence.stint, np.nan_to_num(evidence.rewards))
    sides = evidence.stints["side"].to_numpy()
    rewarded = np.bincount(evidence.stint, ~np.isnan(evidence.rewards)) > 0
    return np.where(np.isin(sides, sides[rewarded]), totals, np.nan)
