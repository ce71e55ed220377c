"""From a model's logits to draws and probabilities, with masks obeyed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from playalike.clones.actions import UNKNOWN, ActionCode
from playalike.core.arrays import Bools, Floats, Ints

Logits = Callable[[int, Ints], Floats]
"""A head's [rows, combinations], given levels of which only the earlier heads' may be looked at."""

PATHS = 128
"""Draws over which the chances of later heads are averaged."""
WIDEST_LOGIT_GAP = 60.0


@dataclass(frozen=True)
class Distribution:
    """What a clone would do in each of many situations.

    Where a mask rules out every combination that a head knows, its controls take any allowed levels.
    """

    code: ActionCode
    rows: int
    logits: Logits
    allowed: Bools | None

    def draw(self, rng: np.random.Generator) -> Ints:
        return self._walk(rng, len(self.code.heads))

    def judge(self, levels: Ints) -> tuple[Floats, Bools]:
        """Each action's log-probability, and whether it was the likeliest at every head."""
        log_chances, likeliest = np.zeros(self.rows), np.ones(self.rows, bool)
        rows = np.arange(self.rows)
        for index, head in enumerate(self.code.heads):
            chances = self._chances(index, levels, self.allowed)
            played = self.code.combination(index, levels)
            known = np.count_nonzero(chances, axis=1)
            unseen = np.prod([self._options(control) for control in head.controls], axis=0) - known
            kept_back = np.select([known == 0, unseen > 0], [1.0, head.unseen], 0.0)
            chance = np.where(
                played == UNKNOWN, kept_back / np.maximum(unseen, 1), chances[rows, played] * (1 - kept_back)
            )
            with np.errstate(divide="ignore"):
                log_chances += np.log(chance)
            likeliest &= chances.argmax(axis=1) == played
        possible = (levels != UNKNOWN).all(axis=1)
        if self.allowed is not None:
            possible &= np.take_along_axis(self.allowed, levels + self.code.starts, axis=1).all(axis=1)
        return np.where(possible, log_chances, -np.inf), likeliest

    def marginals(self, paths: int = PATHS) -> Floats:
        """Each level's chance, as flags: exact for the first head, an average over draws for the rest."""
        heads = len(self.code.heads)
        shares = self._level_shares(0, self._nothing_chosen())
        rng = np.random.default_rng(0)
        for _ in range(paths if heads > 1 else 0):
            levels = self._walk(rng, heads - 1)
            for index in range(1, heads):
                shares += self._level_shares(index, levels) / paths
        return shares

    def _nothing_chosen(self) -> Ints:
        return np.full((self.rows, len(self.code.sizes)), UNKNOWN, np.int32)

    def _walk(self, rng: np.random.Generator, heads: int) -> Ints:
        levels = self._nothing_chosen()
        for index, head in enumerate(self.code.heads[:heads]):
            chances = self._drawing_chances(index, levels)
            levels[:, head.controls] = head.combinations[_pick(chances, rng)]
            if self.allowed is not None and (stuck := ~chances.any(axis=1)).any():
                for control in head.controls:
                    options = self.allowed[stuck, self.code.part(control)]
                    levels[stuck, control] = _pick(options.astype(float), rng)
        return levels

    def _level_shares(self, index: int, levels: Ints) -> Floats:
        chances = self._drawing_chances(index, levels)
        shares: Floats = chances @ self.code.incidence[index].T
        if self.allowed is not None and (stuck := ~chances.any(axis=1)).any():
            for control in self.code.heads[index].controls:
                part = self.code.part(control)
                shares[stuck, part] = self.allowed[stuck, part] / self._options(control)[stuck, None]
        return shares

    def _drawing_chances(self, index: int, levels: Ints) -> Floats:
        chances = self._chances(index, levels, self.allowed)
        if index == 0 or not len(self.code.clashes):
            return chances
        earlier, later = self.code.clashes.T
        ruled_out = self.code.flags(levels)[:, earlier] @ self.code.incidence[index][later] > 0
        left = np.where(ruled_out, 0.0, chances)
        total = left.sum(axis=1, keepdims=True)
        np.divide(left, total, out=chances, where=total > 0)
        return chances

    def _chances(self, index: int, levels: Ints, allowed: Bools | None) -> Floats:
        """[rows, combinations]; a row of zeros where none is allowed."""
        logits = self.logits(index, levels).astype(np.float64)
        if allowed is None:
            weights = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -WIDEST_LOGIT_GAP))
        else:
            legal = self.code.legal(index, allowed)
            best = logits.max(axis=1, keepdims=True, where=legal, initial=-np.inf)
            weights = np.exp(np.clip(logits - best, -WIDEST_LOGIT_GAP, 0)) * legal
        chances: Floats = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1.0)
        return chances

    def _options(self, control: int) -> Floats:
        if self.allowed is None:
            return np.full(self.rows, float(self.code.sizes[control]))
        options: Floats = self.allowed[:, self.code.part(control)].sum(axis=1, dtype=float)
        return options


def _pick(weights: Floats, rng: np.random.Generator) -> Ints:
    totals = weights.cumsum(axis=1)
    picked: Ints = (totals > rng.random((len(weights), 1)) * totals[:, -1:]).argmax(axis=1)
    return picked
