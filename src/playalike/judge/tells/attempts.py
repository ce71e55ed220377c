"""Which of a player's attempts worked, traced by the edges from effects to their causes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Ints
from playalike.core.errors import listing
from playalike.judge.tells.outcomes import GOOD
from playalike.judge.tells.scene import Scene
from playalike.judge.tells.sequences import words

TELLING = GOOD | {"critical", "damage", "dead", "death", "killed"}
"""An effect with such a name is a success for whoever caused it."""
REWARDED = 0.9
"""So is a player's own, if its kind comes with a reward this often."""


@dataclass(frozen=True)
class Attempts:
    """Events such as throws, of the kinds that sometimes cause a success, in the evidence's order."""

    rows: Ints
    worked: Bools
    endings: Ints
    """Alike where attempts of one kind came to the same."""
    basis: str


def find_attempts(scene: Scene) -> Attempts | None:
    events = scene.evidence.events
    edges = events.join(events, left_on=["match", "cause"], right_on=["match", "id"], suffix="_of_cause")
    successes = _successes(edges.drop_nulls("seat_of_cause"))
    is_success = pl.col("kind").is_in(successes)
    firsts = edges.filter(is_success, ~pl.col("kind_of_cause").is_in(successes)).drop_nulls("seat_of_cause")
    kinds, direct = (sorted(firsts[column].unique()) for column in ("kind_of_cause", "kind"))
    effects = edges.sort("id").group_by("match", id="cause").agg(worked=is_success.any(), end=pl.last("kind"))
    made = events.filter(pl.col("kind").is_in(kinds)).drop_nulls("row").join(effects, ["match", "id"], "left")
    made = made.sort("row", "id").select(
        "row", pl.col("worked").fill_null(False), ending=pl.struct("kind", "end").rank("dense")
    )
    if made["worked"].n_unique() < 2:
        return None
    basis = f"An attempt ({listing(kinds, 4)}) works if it causes a success ({listing(direct, 4)})."
    return Attempts(
        made["row"].to_numpy().astype(np.int64), made["worked"].to_numpy(), made["ending"].to_numpy(), basis
    )


def _successes(edges: pl.DataFrame) -> list[str]:
    pays = (pl.col("seat") == pl.col("seat_of_cause")) & (pl.col("reward") > 0)
    shares = edges.group_by("kind").agg(pays.fill_null(False).mean()).sort("kind")
    return [kind for kind, share in shares.iter_rows() if share >= REWARDED or words(kind) & TELLING]
