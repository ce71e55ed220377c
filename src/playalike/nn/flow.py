"""The head for a number that moves smoothly, such as a stick, a mouse or a view angle.

The next value is a mixture: a *jump* to any bin, which keeps modes such as rest and full tilt; the
last value *held*; or a *glide* from it, by one of a few logistic distributions from fine to coarse.
The bin is drawn first, like any other choice, and then the value within it.
"""

from dataclasses import asdict, dataclass
from functools import cached_property
from types import ModuleType
from typing import Any, Self

import numpy as np

from playalike.core.arrays import Floats
from playalike.nn.layers import RULED_OUT, Array, sigmoid, softmax

GLIDES = 4
OUTPUTS = 2 + 5 * GLIDES
INPUTS = 3
"""Whether the last value is known, that value, and its last change."""


PUSH = 0.5
FLOOR = 1e-12
RESOLUTION = 1 / 32
"""The finest change told apart, against the usual one. Any finer, only sharpness would count."""


@dataclass(frozen=True)
class Flow:
    """How one control moves in the log."""

    centre: float
    spread: float
    unit: float
    """Its usual change from one decision to the next."""

    momentum: float
    spring: float
    noise: float
    """The best linear guess of the next change, from the last change and value, and its usual error.

    The network learns only how to depart from it, which takes far less play.
    """

    jumpiness: float
    """The logit that jumps start from. Where a jump would be a long leap, it is as rare as in the log."""

    step: float
    """Of the grid that its values lie on, or 0."""

    period: float
    """After which it wraps round, or 0."""

    cuts: tuple[float, ...]
    """Between the bins."""

    lows: tuple[float, ...]
    highs: tuple[float, ...]
    """The least and the greatest value that each bin may give."""

    @property
    def is_rate(self) -> bool:
        """Whether it swings quickly about zero, as a mouse's movement does and a cursor does not."""
        return not self.period and self.lows[0] < 0 < self.highs[-1] and self.spread < 8 * self.unit

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {name: tuple(data[name]) for name in ("cuts", "lows", "highs")}
        return cls(**data | parts)

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        return np.array(self.lows, np.float32), np.array(self.highs, np.float32)

    @cached_property
    def edges(self) -> Floats:
        """One more than the bins. What glides past an end stops there, or comes round."""
        lows, highs = self.ranges
        seam = (lows[0] + highs[-1] - self.period) / 2
        far = 1e4 * self.spread
        first, last = (seam, seam + self.period) if self.period else (lows[0] - far, highs[-1] + far)
        return np.array([first, *self.cuts, last], np.float32)


class FlowMixture:
    """The distribution of the next value in each of many situations."""

    def __init__(
        self, xp: ModuleType, flow: Flow, outputs: Array, jump_logits: Array, inputs: Array, pull: Array
    ) -> None:
        """`pull` is added to every glide, in usual changes."""
        self._xp, self._flow, self._jumps = xp, flow, softmax(xp, jump_logits)
        known, self._last, change = inputs[:, :1], inputs[:, 1:2], inputs[:, 2:3]
        if flow.period:
            # An observed angle may count its turns otherwise than the control does.
            self._last = self._last - flow.period * xp.floor((self._last - flow.edges[0]) / flow.period)
        can_only_jump = RULED_OUT * (1 - known) * (np.arange(2 + GLIDES) > 0)
        prior = np.array([flow.jumpiness, -1, *[0] * GLIDES], np.float32)
        shares = softmax(xp, outputs[:, : 2 + GLIDES] + prior + can_only_jump)
        self._jump, self._hold, self._glides = shares[:, :1], shares[:, 1:2], shares[:, 2:]
        push, momentum, spring, scales = (
            outputs[:, start : start + GLIDES] for start in range(2 + GLIDES, OUTPUTS, GLIDES)
        )
        stretch = 0.0 if flow.period else (self._last - flow.centre) / flow.spread
        guess = self._last + flow.momentum * change + flow.spring * stretch + flow.unit * pull
        # Growing faster than linearly, a push can be both a fine correction and a flick.
        push = push * (1 + PUSH * xp.abs(push)) + momentum * change / flow.unit + spring * stretch
        sizes = np.geomspace(min(flow.noise, flow.unit / 4), flow.unit, GLIDES, dtype=np.float32)
        if not flow.step:
            # A hand's noise grows with its speed. Without that, a slowing wheel would end in a tremor.
            pace = xp.where(change == 0, flow.unit / sizes[0], xp.abs(change) / flow.unit + 1e-4)
            sizes = sizes * (1 + (pace - 1) * (np.arange(GLIDES) == 0))
        self._means, self._scales = guess + sizes * push, sizes * xp.exp(xp.clip(scales - 0.5, -4, 4))
        if flow.period:
            turns = [self._means + turn * flow.period for turn in (-1, 0, 1)]
            self._means = xp.concatenate(turns, axis=1)
            self._scales, self._glides = (
                xp.concatenate([x] * 3, axis=1) for x in (self._scales, self._glides)
            )

    @cached_property
    def logits(self) -> Array:
        """Of the bins."""
        return self._xp.log(self._chances + FLOOR)

    @cached_property
    def _chances(self) -> Array:
        edges = self._flow.edges
        below = sigmoid(self._xp, (edges - self._means[:, :, None]) / self._scales[:, :, None])
        below = (below * self._glides[:, :, None]).sum(axis=1)
        held = self._hold * (self._last >= edges[:-1]) * (self._last < edges[1:])
        return self._jump * self._jumps + held + self._xp.maximum(below[:, 1:] - below[:, :-1], 0)

    def log_prob(self, bins: Array, values: Array) -> Array:
        """Of each value, given its bin, which is one-hot."""
        xp, flow = self._xp, self._flow
        low, high = (bins @ ends[:, None] for ends in flow.ranges)
        start, end = bins @ flow.edges[:-1, None], bins @ flow.edges[1:, None]
        cell = max(flow.step, RESOLUTION * flow.unit)
        # A bin's least and greatest values take all that lies beyond them.
        within = xp.clip(values, low, high)
        start = xp.where(values <= low, start, xp.maximum(within - cell / 2, start))
        end = xp.where(values >= high, end, xp.minimum(within + cell / 2, end))
        glided = (self._glides * (self._below(end) - self._below(start))).sum(axis=1, keepdims=True)
        glided = xp.maximum(glided, 0)
        jumped = self._jump * (self._jumps * bins).sum(axis=1, keepdims=True) * cell / (high - low + cell)
        chance = jumped + self._hold * (values == self._last) + glided
        whole = (self._chances * bins).sum(axis=1, keepdims=True)
        return xp.log((chance + FLOOR) / (whole + FLOOR))[:, 0] * (high > low)[:, 0]

    def sample(self, bins: Array, recorded: Array, uniforms: Array) -> Array:
        """A value in each bin. A jump takes the `recorded` one. `uniforms` holds two random numbers."""
        xp, flow = self._xp, self._flow
        start, end = bins @ flow.edges[:-1, None], bins @ flow.edges[1:, None]
        before, after = self._below(start), self._below(end)
        jumped = self._jump * (self._jumps * bins).sum(axis=1, keepdims=True) + FLOOR
        held = self._hold * (self._last >= start) * (self._last < end)
        weights = xp.concatenate([jumped, held, self._glides * (after - before)], axis=1)
        totals = weights.cumsum(axis=1)
        way = (totals > uniforms[:, :1] * totals[:, -1:]).argmax(axis=1, keepdims=True)
        share = xp.clip(before + uniforms[:, 1:] * (after - before), 1e-6, 1 - 1e-6)
        glided = self._means + self._scales * xp.log(share / (1 - share))
        if flow.step:
            glided = flow.lows[0] + flow.step * xp.rint((glided - flow.lows[0]) / flow.step)
        glided = xp.clip(glided, *(bins @ ends[:, None] for ends in flow.ranges))
        return xp.take_along_axis(xp.concatenate([recorded, self._last, glided], axis=1), way, axis=1)

    def _below(self, value: Array) -> Array:
        return sigmoid(self._xp, (value - self._means) / self._scales)
