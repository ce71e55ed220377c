"""What everyone does in each situation, found by counting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from playalike.core.arrays import Bools, Floats, Ints
from playalike.judge.identity.contexts import Context

MOST_CLUES = 4
STRETCHES, STRETCH = 100, 200
"""Clues are chosen on this much play."""
PRIOR = 20.0
"""A situation's counts are eked out with this many decisions from the wider situation that holds it."""


@dataclass(frozen=True)
class Norm:
    """Each decision's situation, and the chance of each action in each, from the rows `counted`."""

    situation: Context
    chances: Floats
    """[situations, actions]."""

    @classmethod
    def blind(cls, actions: Context, counted: Ints) -> Self:
        """With no clue, all decisions are one situation."""
        counts = np.bincount(actions.levels[counted], minlength=actions.size) + 1
        return cls(Context(np.zeros_like(actions.levels), 1), counts[None] / counts.sum())

    def knowing(self, clue: Context, actions: Context, counted: Ints) -> Self:
        """Each situation split by one more clue."""
        situation = self.situation * clue
        cells = (situation * actions)[counted]
        counts = np.bincount(cells.levels, minlength=cells.size).reshape(situation.size, actions.size)
        weights = counts + PRIOR * np.repeat(self.chances, clue.size, axis=0)
        return type(self)(situation, weights / weights.sum(axis=1, keepdims=True))

    def of_decisions(self) -> Floats:
        """[actions, decisions]."""
        return self.chances.T.astype(np.float32)[:, self.situation.levels]

    def log_loss(self, actions: Context, rows: Ints) -> float:
        return float(-np.log(self.chances[self.situation.levels[rows], actions.levels[rows]]).mean())


class StretchSample:
    """Stretches of play from all over a log, on which to find the clues that say most about the action."""

    def __init__(self, actions: Context, known: Sequence[Floats], rows: Ints) -> None:
        stretch = np.arange(len(rows)) // STRETCH
        sample = rows[stretch % (stretch[-1] // STRETCHES + 1) == 0]
        self._actions = actions[sample]
        self._clues = [Context.of_values(values[sample]) for values in known]
        self._stretch = Context.of_choices(np.arange(len(sample)) // STRETCH, STRETCHES)

    def for_everyone(self) -> list[int]:
        """The clues that together best foretell the actions of stretches that were not counted."""
        counted, tested = _parted(self._stretch.levels % 2 == 0)
        norm = Norm.blind(self._actions, counted)
        chosen: list[int] = []
        while len(chosen) < MOST_CLUES and (best := self._best(norm, counted, tested)) is not None:
            chosen.append(best)
            norm = norm.knowing(self._clues[best], self._actions, counted)
        return chosen

    def for_each(self) -> int | None:
        """The clue that best foretells each stretch from itself, even if no two players answer it alike."""
        counted, tested = _parted(np.arange(len(self._stretch.levels)) % STRETCH < STRETCH // 2)
        norm = Norm.blind(self._actions, counted).knowing(self._stretch, self._actions, counted)
        return self._best(norm, counted, tested)

    def _best(self, norm: Norm, counted: Ints, tested: Ints) -> int | None:
        if not len(tested):
            return None
        tried = (norm.knowing(clue, self._actions, counted) for clue in self._clues)
        losses = [finer.log_loss(self._actions, tested) for finer in tried]
        return int(np.argmin(losses)) if min(losses) < norm.log_loss(self._actions, tested) else None


def _parted(first: Bools) -> tuple[Ints, Ints]:
    return np.flatnonzero(first), np.flatnonzero(~first)
