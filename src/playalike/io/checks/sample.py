"""A few thousand decisions, each with the steps before it, so that any log is checked in about a second."""

from typing import TypeAlias

import numpy as np

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.encoding.columns import encode_column
from playalike.core.plays import Plays
from playalike.core.spec import Field, Role

MOST_DECISIONS = 16_000
NO_ROW = -1

Columns: TypeAlias = dict[str, Floats]
"""Values in the array form by column name, NaN where unknown."""


def to_be_cloned(plays: Plays) -> Bools:
    """The rows of everyone but the bots, or of the bots where there is nobody else."""
    people = (plays.table["kind"] != "bot").to_numpy()
    return people if people.any() else ~people


class DecisionSample:
    """Decisions in random order. A bot's are left out, since a rule looks just like a leak."""

    def __init__(self, plays: Plays) -> None:
        self._plays = plays
        self._order, bounds = plays.stints
        eligible = np.flatnonzero((to_be_cloned(plays) & plays.own_decisions)[self._order])
        size = min(len(eligible), MOST_DECISIONS)
        self._places = np.random.default_rng(0).choice(eligible, size, replace=False)
        self._stint_starts = bounds[np.searchsorted(bounds, self._places, side="right") - 1]
        rows = self._order[self._places]
        self.players, self.stints = plays.player_index[rows], self._stint_starts
        self.is_of_bots = bool((plays.table["kind"] == "bot").all())
        self._read: dict[tuple[Role, int], Columns] = {}
        self.fields: dict[str, Field] = {
            f"{role}.{field.name}": field for role in ("obs", "act") for field in plays.spec.fields(role)
        }

    def __len__(self) -> int:
        return len(self._places)

    def columns(self, role: Role, steps_ago: int = 0) -> Columns:
        if (role, steps_ago) not in self._read:
            places = self._places - steps_ago
            rows = np.where(places >= self._stint_starts, self._order[np.maximum(places, 0)], NO_ROW)
            self._read[role, steps_ago] = self._at(role, rows)
        return self._read[role, steps_ago]

    def opposing_actions(self) -> Columns:
        """What another seat did on the same step."""
        rows, found = self._order[self._places], np.full(len(self), NO_ROW)
        episodes, steps = self._plays.episode_index, self._plays.table["step"].to_numpy()
        for beside in (np.maximum(rows - 1, 0), np.minimum(rows + 1, len(steps) - 1)):
            together = (
                (beside != rows) & (episodes[beside] == episodes[rows]) & (steps[beside] == steps[rows])
            )
            found[together] = beside[together]
        return self._at("act", found)

    def _at(self, role: Role, rows: Ints) -> Columns:
        table = self._plays.table.select(self._plays.spec.columns(role))[np.maximum(rows, 0)]
        return {
            column.name: np.where(rows == NO_ROW, np.nan, encode_column(self.fields[column.name], column))
            for column in table
        }
