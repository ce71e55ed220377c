"""Tells in which of a player's attempts work, traced by the edges from effects to their causes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Ints, only
from playalike.core.errors import listing
from playalike.judge.tells.measure import Measurement, UnsupportedError, measure
from playalike.judge.tells.outcomes import GOOD, TURNED_ROUND
from playalike.judge.tells.scene import TellContext
from playalike.judge.tells.sequences import words

SUFFERED = TURNED_ROUND | {"taking", "being", "getting"}
HARMS = {"hit", "damage", "damaged", "dead", "death", "died", "killed"}
REWARDED = 0.9
"""A player's own event is a success if its kind comes with a reward this often, whatever it is called."""


@dataclass(frozen=True)
class _Attempts:
    """Events such as throws, of the kinds that sometimes cause a success, in the evidence's order."""

    rows: Ints
    worked: Bools
    endings: Ints
    """Alike where attempts of one kind came to the same."""
    basis: str


@measure(
    "accuracy of attempts",
    "The share of a player's attempts that work.",
    more="succeed more often",
    less="succeed less often",
)
def accuracy(scene: TellContext) -> Measurement:
    attempts = scene.once(_attempts)
    return _by_spell(scene, attempts.rows, attempts.worked, attempts.basis)


@measure(
    "repeated failures",
    "How often an attempt that failed is followed by one that fails in the same way.",
    more="fail again in the same way more",
    less="fail again in the same way less",
)
def repeated_failures(scene: TellContext) -> Measurement:
    attempts = scene.once(_attempts)
    after_failure = ~attempts.worked[:-1] & (np.diff(scene.spell[attempts.rows]) == 0)
    alike = (np.diff(attempts.endings) == 0) & ~attempts.worked[1:]
    return _by_spell(scene, attempts.rows[1:][after_failure], alike[after_failure], attempts.basis)


def _by_spell(scene: TellContext, rows: Ints, flags: Bools, basis: str) -> Measurement:
    counts, sums = (np.bincount(scene.spell[rows], each, len(scene.spells)) for each in (None, flags))
    return Measurement(scene.spells, only(counts > 0, sums / np.maximum(counts, 1)), "share", basis)


def _attempts(scene: TellContext) -> _Attempts:
    events = scene.evidence.events
    edges = events.join(events, left_on=["match", "cause"], right_on=["match", "id"], suffix="_of_cause")
    edges = _with_successes(edges.drop_nulls("seat_of_cause"))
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


def _with_successes(edges: pl.DataFrame) -> pl.DataFrame:
    """A success is a good thing for whoever caused it, or a harm to someone else."""
    named = {kind: words(kind) for kind in edges["kind"].unique() if not words(kind) & {"no", "not"}}
    good = [kind for kind, said in named.items() if said & (GOOD | {"critical"}) and not said & SUFFERED]
    harms = [kind for kind, said in named.items() if said & HARMS]
    kind, is_own = pl.col("kind"), pl.col("seat").eq_missing(pl.col("seat_of_cause"))
    pays = (is_own & (pl.col("reward") > 0)).fill_null(False).mean().over("kind") >= REWARDED
    return edges.with_columns(
        success=pl.when(is_own).then(pays | kind.is_in(good)).otherwise(kind.is_in(harms))
    )
