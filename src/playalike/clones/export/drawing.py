"""`Distribution` as a graph: masks, draws, and the chance of each level."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from playalike.clones.actions import ActionCode
from playalike.clones.bins import SAMPLES_PER_BIN, Bins
from playalike.clones.distribution import WIDEST_LOGIT_GAP
from playalike.clones.export.signals import Signals
from playalike.nn.tracing import Array, Tensor, entries

Logits = Callable[[int, Array], Array]
"""A head's [batch, combinations], given the levels of the earlier heads' controls."""
Pick = Callable[[Array, int], Array]
"""From weights, [batch, options], to the index of one. The number is that of the control it is for."""


@dataclass(frozen=True)
class Drawing:
    code: ActionCode
    logits: Logits
    allowed: Array | None
    """As flags."""

    def walk(self, pick: Pick, heads: int | None = None) -> Array:
        """[batch, controls of the first so many heads]"""
        levels: Array = np.empty((1, 0))
        for index, head in enumerate(self.code.heads[:heads]):
            chances = self._chances(index, levels)
            chosen = pick(chances, head.controls[0])
            if len(head.controls) > 1:
                chosen = (chosen == np.arange(len(head))) @ head.combinations
                if self.allowed is not None:
                    free = [pick(self.allowed[:, self.code.part(c)], c) for c in head.controls]
                    chosen = np.where(_any(chances), chosen, np.concatenate(free, axis=1))
            levels = np.concatenate([levels, chosen], axis=1)
        return levels

    def shares(self, index: int, levels: Array) -> Array:
        """The chance of each level of one head's controls."""
        controls = self.code.heads[index].controls
        chances = self._chances(index, levels[:, : controls[0]])
        if len(controls) == 1:
            return chances
        parts = [self.code.part(control) for control in controls]
        shares = chances @ self.code.incidence[index][parts[0].start : parts[-1].stop].T
        if self.allowed is None:
            return shares
        even = np.concatenate([_normalised(self.allowed[:, part]) for part in parts], axis=1)
        return np.where(_any(chances), shares, even)

    def _chances(self, index: int, levels: Array) -> Array:
        code, logits = self.code, self.logits(index, levels)
        legal = None if self.allowed is None else code.legal(index, self.allowed > 0)
        best = (logits if legal is None else np.where(legal, logits, -1e30)).max(axis=1, keepdims=True)
        weights = np.exp(np.clip(logits - best, -WIDEST_LOGIT_GAP, 0))
        weights = weights if legal is None else weights * legal
        earlier, later = code.clashes[code.clashes[:, 0] < code.starts[levels.shape[1]]].T
        if len(earlier):
            left = weights * (flags(code, levels)[:, earlier] @ code.incidence[index][later] == 0)
            weights = np.where(_any(left), left, weights)
        return _normalised(weights)


def flags(code: ActionCode, levels: Array) -> Array:
    """Of the first so many controls."""
    controls = np.repeat(np.arange(levels.shape[1]), code.sizes[: levels.shape[1]])
    return (levels[:, controls] == np.arange(len(controls)) - code.starts[controls]).astype(np.float32)


def by_luck(luck: Array) -> Pick:
    """`luck` has a random number for each control."""

    def pick(weights: Array, control: int) -> Array:
        totals, possible = weights.cumsum(axis=1), weights > 0
        reached = totals > luck[:, [control]] * totals[:, -1:]
        # Whatever a GPU's rounding does to the totals, what is impossible is never picked.
        return likeliest(possible * (1 + reached), control)

    return pick


def likeliest(weights: Array, control: int) -> Array:
    return weights.argmax(axis=1, keepdims=True).astype(np.float32)


def bin_of(bins: Bins, number: Signals) -> Signals:
    return Signals.where(number.known, (number.values >= np.append(bins.edges, 3.4e38)).sum(1, keepdims=True))


def drawn_number(bins: Bins, level: Tensor, last: Signals, luck: Array) -> Array:
    """As `Bins.draw`, from two random numbers."""
    fresh: Array = entries(
        bins.samples.ravel(), level * SAMPLES_PER_BIN + np.floor(luck[:, :1] * SAMPLES_PER_BIN)
    )
    holds = last.known * (bin_of(bins, last).values == level) * (luck[:, 1:] < bins.hold)
    return np.where(holds, last.values, fresh)


def _any(weights: Array) -> Array:
    return weights.sum(axis=1, keepdims=True) > 0


def _normalised(weights: Array) -> Array:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
