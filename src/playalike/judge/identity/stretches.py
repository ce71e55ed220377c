"""A log cut into the stretches whose players are to be named."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Ints, runs
from playalike.core.errors import InputError
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.judge.windows import Windows


def whole_decisions(plays: Plays, spec: Spec) -> Bools:
    """The players' own decisions, of values that the spec has."""
    whole: Bools = plays.own_decisions & ~np.isnan(plays.array("act", spec).sum(axis=1))
    return whole


@dataclass(frozen=True)
class Stretches:
    plays: Plays
    rows: Ints
    """The log's whole decisions, in the order that `Evidence` would put them in."""
    windows: Windows
    """Over `rows`. None holds two players, matches or seats."""

    @classmethod
    def of(cls, plays: Plays, spec: Spec, length: int) -> Self:
        keys = plays.table["seat"].to_numpy(), plays.episode_index, plays.player_index
        order = np.lexsort(keys)
        rows = order[whole_decisions(plays, spec)[order]]
        if not len(rows):
            raise InputError(
                "The log has no whole decision with values that these clones know. "
                "`playalike inspect` shows how it was read."
            )
        return cls(plays, rows, Windows.covering(runs(*(key[rows] for key in keys)), length, shortest=1))

    def table(self) -> pl.DataFrame:
        firsts, lasts = self.rows[self.windows.start], self.rows[self.windows.stop - 1]
        opening = self.plays.table.select("episode", "seat", "player", first_step="step")[firsts]
        return opening.with_columns(last_step=self.plays.table["step"][lasts], decisions=self.windows.sizes)
