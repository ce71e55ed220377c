"""Who moves next, and whether the match is over."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from playalike.core.arrays import Bools, Floats
from playalike.tuning.worlds.rules import CHOICE, NOBODY, Feature, Rule, RuleData, RuleTargets, fit_rule
from playalike.tuning.worlds.transitions import Transitions

FORESEEN_ENDS = 0.5
"""If a rule gives the recorded ends a lower chance than this, matches last as long as they did."""


@dataclass(frozen=True)
class Turns:
    """Its rules know the decision of the first seat that moved, who else moved, and the match's seats.

    A set of seats is a number with a bit for each.
    """

    movers: Rule | None
    """None where the same seats move throughout a match."""
    ends: Rule | None
    """None where they cannot be foreseen."""

    @classmethod
    def fit(cls, table: RuleData, width: int, recorded: Transitions, rng: np.random.Generator) -> Self:
        """The table's first `width` columns are a decision's features."""
        moving = recorded.rows != NOBODY
        seated = np.zeros((len(recorded.bounds) - 1, moving.shape[1]), bool)
        seated[recorded.episodes, recorded.seats] = True
        bits, present = _to_bits(moving), _to_bits(seated)[recorded.episodes]
        current, following = bits[recorded.moments], np.roll(bits, -1)[recorded.moments]
        table = table.extend(width, np.column_stack([current, present]), [Feature(1 << moving.shape[1])] * 2)

        rows = recorded.rows[np.arange(len(moving)), moving.argmax(axis=1)]
        lasts, allowed = np.unique(rows[recorded.bounds[1:] - 1]), np.ones(width + 2, bool)
        going, movers = np.setdiff1d(rows, lasts), None
        if (following != current)[going].any():
            movers = fit_rule(table, allowed, going, RuleTargets(current, following, CHOICE), rng)
        is_on, is_over = np.zeros((2, len(recorded)), np.float32)
        is_over[lasts] = 1
        ends = fit_rule(table, allowed, np.sort(rows), RuleTargets(is_on, is_over, CHOICE), rng)
        foreseen = ends.draw_one(table.values[lasts], is_on[lasts], rng)[0].mean()
        return cls(movers, ends if foreseen >= FORESEEN_ENDS else None)

    def draw(self, features: Floats, moved: Bools, seated: Bools, rng: np.random.Generator) -> Bools:
        """Who moves next. Arrays start with [matches, seats], and `features` are of the latest decisions."""
        movers = moved.copy()
        if self.movers is None and self.ends is None:
            return movers
        current = _to_bits(moved)
        values = np.column_stack(
            [features[np.arange(len(moved)), moved.argmax(axis=1)], current, _to_bits(seated)]
        )
        if self.movers is not None:
            bits = self.movers.draw_one(values, current, rng)[0].astype(np.int64)
            named = (bits[:, None] >> np.arange(seated.shape[1]) & 1 > 0) & seated
            # It may name only seats that this match does not have.
            movers = np.where(named.any(axis=1, keepdims=True), named, seated)
        if self.ends is not None:
            movers[self.ends.draw_one(values, np.zeros_like(current), rng)[0] == 1] = False
        return movers


def _to_bits(seats: Bools) -> Floats:
    bits: Floats = seats.astype(np.float32) @ np.exp2(np.arange(seats.shape[1], dtype=np.float32))
    return bits
