"""From a model's logits to draws and probabilities, with masks obeyed.

All but `draw`, `judge` and `marginals` can be traced, so Python, compiled code and exports draw alike.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from playalike.clones.actions import UNKNOWN, ActionEncoder
from playalike.core.arrays import Bools, Floats, Ints
from playalike.nn.flow import FlowMixture
from playalike.nn.layers import Array
from playalike.nn.signals import Signals

Logits = Callable[[int, Array], Array]
"""A head's [rows, combinations], given the levels of the earlier heads' controls."""

Flows = Callable[[int, Array], FlowMixture | None]
"""The same for the values within a control's bins, where it moves smoothly."""

Pick = Callable[[Array, int], Array]
"""From weights, [rows, options], to the index of one. The number is that of the control it is for."""

PATHS = 128
"""Draws over which the chances of later heads are averaged."""

UNIFORMS = 3
"""Random numbers for each control: one for its level, and two for a value within a bin."""

WIDEST_LOGIT_GAP = np.float64(60)


@dataclass(frozen=True)
class Distribution:
    """What a clone would do in each of many situations.

    Where a mask rules out every combination that a head knows, its controls take any allowed levels.
    """

    code: ActionEncoder
    rows: int
    """1 while it is traced."""

    logits: Logits
    allowed: Array | None
    """As flags."""

    flows: Flows = lambda control, levels: None

    def draw(self, last_actions: Floats, rng: np.random.Generator) -> Floats:
        """Actions in the array form."""
        uniforms = rng.random((self.count_uniforms(self.code), self.rows)).T
        actions: Floats = self.sample(Signals.of(last_actions), uniforms)[1].astype(np.float32)
        return actions

    @staticmethod
    def count_uniforms(code: ActionEncoder) -> int:
        return len(code.sizes) * (UNIFORMS if code.bins else 1)

    def sample(self, last_actions: Signals, uniforms: Array, pick: Pick | None = None) -> tuple[Array, Array]:
        """The levels and the actions that these random numbers give. `pick` may choose the levels instead."""
        code, controls = self.code, len(self.code.sizes)
        levels, actions = self.walk(pick or pick_by_uniforms(uniforms)), []
        for control in range(controls):
            action = levels[:, [control]]
            if (bins := code.bins.get(control)) is not None:
                own = uniforms[:, [controls + control, 2 * controls + control]]
                if (flow := self.flows(control, levels[:, :control])) is None:
                    action = bins.sample(action, last_actions.columns([control]), own)
                else:
                    chosen = (action == np.arange(len(bins))).astype(np.float32)
                    action = flow.sample(chosen, bins.recorded(action, own[:, 1:]), own)
            actions.append(action)
        return levels, np.concatenate(actions, axis=1)

    def walk(self, pick: Pick, heads: int | None = None) -> Array:
        """The levels of the controls of the first so many heads."""
        levels: Array = np.empty((self.rows, 0), np.float32)
        for index, head in enumerate(self.code.heads[:heads]):
            weights = self._drawing_weights(index, levels)
            chosen = pick(weights, head.controls[0])
            if len(head.controls) > 1:
                chosen = (chosen == np.arange(len(head))) @ head.combinations.astype(np.float32)
                if self.allowed is not None:
                    free = [pick(self.allowed[:, self.code.part(c)], c) for c in head.controls]
                    chosen = np.where(_any(weights), chosen, np.concatenate(free, axis=1))
            levels = np.concatenate([levels, chosen], axis=1)
        return levels

    def shares(self, index: int, levels: Array) -> Array:
        """The chance of each level of one head's controls."""
        controls = self.code.heads[index].controls
        chances = _normalised(self._drawing_weights(index, levels[:, : controls[0]]))
        if len(controls) == 1:
            return chances
        parts = [self.code.part(control) for control in controls]
        shares = chances @ self.code.incidence[index][parts[0].start : parts[-1].stop].T
        if self.allowed is None:
            return shares
        even = np.concatenate([_normalised(self.allowed[:, part]) for part in parts], axis=1)
        return np.where(_any(chances), shares, even)

    def marginals(self, paths: int = PATHS, copies: int = 1) -> Floats:
        """Each level's chance, as flags: exact for the first head, an average over draws for the rest.

        If the rows are so many `copies` of the same situations, that many draws are made at once.
        """
        heads, situations = len(self.code.heads), self.rows // copies
        shares = [self.shares(0, np.empty((self.rows, 0))), *[0.0] * (heads - 1)]
        draws = draw_paths(self.code, situations, paths)
        while uniforms := list(islice(draws, copies)):
            levels = self.walk(pick_by_uniforms(np.vstack(uniforms)), heads - 1)
            for index in range(1, heads):
                shares[index] += self.shares(index, levels) / (paths / copies)
        flags: Floats = np.concatenate(shares, axis=1)
        return flags if copies == 1 else flags.reshape(copies, situations, -1).mean(axis=0)

    def judge(self, levels: Ints) -> tuple[Floats, Bools]:
        """Each action's log-probability, and whether it was the likeliest at every head."""
        log_chances, is_likeliest = np.zeros(self.rows), np.ones(self.rows, bool)
        rows = np.arange(self.rows)
        for index, head in enumerate(self.code.heads):
            chances = _normalised(self._weights(index, levels[:, : head.controls[0]]))
            played = self.code.combination(index, levels)
            known = np.count_nonzero(chances, axis=1)
            unseen = np.prod([self._options(control) for control in head.controls], axis=0) - known
            kept_back = np.select([known == 0, unseen > 0], [1.0, head.unseen], 0.0)
            chance = np.where(
                played == UNKNOWN, kept_back / np.maximum(unseen, 1), chances[rows, played] * (1 - kept_back)
            )
            with np.errstate(divide="ignore"):
                log_chances += np.log(chance)
            is_likeliest &= chances.argmax(axis=1) == played

        possible = (levels != UNKNOWN).all(axis=1)
        if self.allowed is not None:
            possible &= np.take_along_axis(self.allowed, levels + self.code.starts, axis=1).all(axis=1)
        return np.where(possible, log_chances, -np.inf), is_likeliest

    def _drawing_weights(self, index: int, levels: Array) -> Array:
        """Without the combinations that clash with earlier levels, unless all do."""
        code, weights = self.code, self._weights(index, levels)
        earlier, later = code.clashes[code.clashes[:, 0] < code.starts[levels.shape[1]]].T
        if not len(earlier):
            return weights
        clashes = np.zeros((code.starts[levels.shape[1]], weights.shape[1]), np.float32)
        np.maximum.at(clashes, earlier, code.incidence[index][later])
        left = weights * (code.flags(levels) @ clashes == 0)
        return np.where(_any(left), left, weights)

    def _weights(self, index: int, levels: Array) -> Array:
        """[rows, combinations], in proportion to their chances; a row of zeros where none is allowed."""
        logits = self.logits(index, levels)
        legal = None if self.allowed is None else self.code.legal(index, self.allowed > 0)
        best = (logits if legal is None else np.where(legal, logits, -1e30)).max(axis=1, keepdims=True)
        weights = np.exp(np.clip(logits - best, -WIDEST_LOGIT_GAP, 0))
        return weights if legal is None else weights * legal

    def _options(self, control: int) -> Floats:
        if self.allowed is None:
            return np.full(self.rows, float(self.code.sizes[control]))
        options: Floats = self.allowed[:, self.code.part(control)].sum(axis=1, dtype=float)
        return options


def draw_paths(code: ActionEncoder, rows: int, paths: int = PATHS) -> Iterator[Floats]:
    """For each path, always the same uniforms for all controls but the last head's: [rows, controls]."""
    earlier, rng = len(code.heads) - 1, np.random.default_rng(0)
    for _ in range(paths if earlier else 0):
        yield rng.random((earlier, rows)).T[:, code.head_of[code.head_of < earlier]]


def pick_by_uniforms(uniforms: Array) -> Pick:
    """`uniforms` holds a random number for each control."""

    def pick(weights: Array, control: int) -> Array:
        totals, possible = weights.cumsum(axis=1), weights > 0
        reached = totals > uniforms[:, [control]] * totals[:, -1:]
        # Whatever a GPU's rounding does to the totals, what is impossible is never picked.
        return likeliest(possible * (1 + reached), control)

    return pick


def likeliest(weights: Array, control: int) -> Array:
    return weights.argmax(axis=1, keepdims=True).astype(np.float32)


def _any(weights: Array) -> Array:
    return weights.sum(axis=1, keepdims=True) > 0


def _normalised(weights: Array) -> Array:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
