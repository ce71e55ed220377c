"""Measures how much one column tells of another, by counting."""

import numpy as np

from playalike.core.arrays import Floats, Ints

FEW_LEVELS, MANY_LEVELS = 8, 48
SMOOTHING = 2.0
FEWEST_NATS = 20.0


class ConditionalEntropy:
    """A control's entropy given its value a step earlier, so that holding a button counts for nothing."""

    def __init__(self, levels: Ints, earlier: Ints) -> None:
        self._size = int(max(levels.max(), earlier.max())) + 1
        self._cells = earlier * self._size + levels
        counts = np.bincount(self._cells, minlength=self._size**2).reshape(self._size, self._size)
        self._chances = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
        self._nats = float(-(counts * np.log(self._chances)).sum())

    def share_told_by(self, clues: list[Ints]) -> float:
        saved = max(map(self.nats_saved, clues))
        return saved / self._nats if saved >= FEWEST_NATS else 0.0

    def nats_saved(self, clue: Ints) -> float:
        """Each row is predicted from all the others, so a clue of many levels gains nothing by luck."""
        cells = self._size**2
        counts = np.bincount(clue * cells + self._cells, minlength=(int(clue.max()) + 1) * cells)
        table = counts.reshape(-1, self._size, self._size)
        clues, earlier, levels = np.nonzero(table)
        hits, totals = table[clues, earlier, levels], table.sum(axis=2)[clues, earlier]
        chances = (hits - 1 + SMOOTHING * self._chances[earlier, levels]) / (totals - 1 + SMOOTHING)
        return self._nats + float(hits @ np.log(chances))


def to_levels(values: Floats | Ints, is_choice: bool, most: int) -> Ints:
    """Discretise into at most `most` levels: numbers by quantile, and a choice by pooling rare values."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= most:
        levels = np.arange(len(distinct))
    elif is_choice:
        levels = np.minimum(np.argsort(np.argsort(-counts)), most - 1)
    else:
        levels = (2 * np.cumsum(counts) - counts) * most // (2 * values.size)
    return levels[np.searchsorted(distinct, values)]
