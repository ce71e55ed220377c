"""One player's clone in one seat, and a whole decision of theirs as a graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from playalike.clones.actions import ActionCode
from playalike.clones.distribution import PATHS
from playalike.clones.export.cell import Columns, cell
from playalike.clones.export.drawing import Drawing, bin_of, by_luck, drawn_number, likeliest
from playalike.clones.export.methods import traced
from playalike.clones.export.signals import Signals
from playalike.clones.features import Features
from playalike.clones.frames import Framing
from playalike.clones.runtime import CloneAgents
from playalike.clones.style.lapses import Blanks
from playalike.core.agent import Seat
from playalike.core.arrays import Bools
from playalike.nn.tracing import Array, Tensor, entries, repeated, uniform, zeros


class Decision(NamedTuple):
    """Actions are in the array form."""

    action: Array
    likeliest: Array
    probabilities: Array
    memory: Array


@dataclass(frozen=True)
class Clone:
    agents: CloneAgents
    """With one seat."""
    seat: Seat
    has_memory: bool = True
    has_outcomes: bool = True
    """Whether the engine can tell it what followed its decisions."""

    @property
    def code(self) -> ActionCode:
        return self.agents.model.code

    @cached_property
    def framing(self) -> Framing:
        return Framing(self.code)

    @cached_property
    def blanks(self) -> Blanks:
        return Blanks(self.agents.model.features, self.framing)

    @cached_property
    def relied_on(self) -> Bools:
        """The model's features that it has any use for."""
        model = self.agents.model
        return model.tensors.get("reach", np.ones(model.features.width)) > 0

    @cached_property
    def used(self) -> Bools:
        """Those of them that the engine can give. The rest are zeros, as when they are unknown."""
        withheld = self.blanks.outcomes & (not self.has_outcomes) | self.blanks.history & (
            not self.has_memory
        )
        return self.relied_on & ~withheld

    @cached_property
    def features(self) -> Features:
        every = self.agents.model.features
        return Features(one for one in every.operations if one.outputs and self.used[every.start(one)])

    @property
    def remembers(self) -> bool:
        holds = self.has_memory and any(bins.hold for bins in self.code.bins.values())
        return holds or bool((self.used & self.blanks.history).any())

    def decide(
        self,
        batch: Tensor,
        observed: Signals,
        last: Signals | None = None,
        outcome: Signals | None = None,
        legal: Array | None = None,
        memory: Array | None = None,
    ) -> Decision:
        """Signals are in the array form, `legal` is a mask of ones and zeros, and `batch` is any input."""
        code, controls = self.code, len(self.code.sizes)
        last = last or Signals.unknown(controls)
        inputs, memory = cell(self.features, self._frame(batch, observed, last, outcome), memory)
        features = self._widened(inputs) + zeros(batch)
        allowed = None if legal is None else self._as_flags(legal)
        drawing = self._drawing(features, allowed)

        # All from one node: ONNX Runtime gives its nodes neighbouring seeds, whose draws are related.
        luck = uniform(batch, 3 * controls)
        drawn, best, actions, bests = drawing.walk(by_luck(luck)), drawing.walk(likeliest), [], []
        for control in range(controls):
            action, top = drawn[:, [control]], best[:, [control]]
            if (bins := code.bins.get(control)) is not None:
                own = luck[:, [controls + control, 2 * controls + control]]
                action, top = (
                    drawn_number(bins, action, last.columns([control]), own),
                    entries(bins.typical(), top),
                )
            actions.append(action)
            bests.append(top)
        shares = np.concatenate([drawing.shares(0, drawn), self._later_shares(features, allowed)], axis=1)
        return Decision(np.concatenate(actions, axis=1), np.concatenate(bests, axis=1), shares, memory)

    def _drawing(self, features: Tensor, allowed: Array | None) -> Drawing:
        logits = traced(self.agents.model, self.agents, features)
        return Drawing(self.code, lambda head, earlier: logits(head, earlier) + zeros(features), allowed)

    def _later_shares(self, features: Tensor, allowed: Array | None) -> Array:
        """Averaged over the same draws of the earlier heads as `Distribution.marginals` takes."""
        *earlier, _ = heads = self.code.heads
        if not earlier:
            return np.empty((1, 0))
        drawing = self._drawing(
            repeated(features, PATHS), None if allowed is None else repeated(allowed, PATHS)
        )
        luck = np.random.default_rng(0).random((PATHS, len(earlier)))
        luck = np.repeat(luck, [len(head.controls) for head in earlier], axis=1)
        each_row = (zeros(features) + luck.reshape(1, -1)).reshape(-1, luck.shape[1])
        levels = drawing.walk(by_luck(each_row), len(earlier))
        shares = np.concatenate([drawing.shares(head, levels) for head in range(1, len(heads))], axis=1)
        return shares.reshape(-1, PATHS, shares.shape[1]).sum(axis=1) / PATHS

    def _frame(self, batch: Tensor, observed: Signals, last: Signals, outcome: Signals | None) -> Signals:
        framing = self.framing
        results, width = (part.stop - part.start for part in (framing.results, framing.outcome))
        outcome = outcome or Signals.unknown(width)
        frame = Signals.joined(
            Signals.of(framing.opening([self.seat])[:, framing.fixed]),
            observed,
            self._as_levels(last),
            outcome.columns(slice(results)),
            self._as_levels(outcome.columns(slice(results, None))),
        )
        return Signals(*(part if isinstance(part, Tensor) else part + zeros(batch) for part in frame))

    def _as_levels(self, actions: Signals) -> Signals:
        """Of one seat, or of several side by side."""
        if not self.code.bins:
            return actions
        each = [actions.columns([column]) for column in range(actions.values.shape[1])]
        bins = [self.code.bins.get(column % len(self.code.sizes)) for column in range(len(each))]
        return Signals.joined(
            *(one if b is None else bin_of(b, one) for one, b in zip(each, bins, strict=True))
        )

    def _as_flags(self, legal: Array) -> Array:
        is_choice = np.repeat(
            [index not in self.code.bins for index in range(len(self.code.sizes))], self.code.sizes
        )
        flags = Columns(self.code.width)
        flags.put(np.flatnonzero(is_choice), (legal > 0.5).astype(np.float32))
        return flags.whole() + ~is_choice

    def _widened(self, inputs: Array) -> Array:
        """With a column for each of the model's features."""
        every, widened = self.agents.model.features, Columns(max(len(self.used), 1))
        columns = [every.start(one) + at for one in self.features.operations for at in range(one.outputs)]
        widened.put(np.array(columns, np.int64), inputs)
        return widened.whole()
