"""One player's clone in one seat, and a whole decision of theirs as a graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from playalike.clones.actions import ActionEncoder
from playalike.clones.distribution import PATHS, Distribution, draw_paths, likeliest, pick_by_uniforms
from playalike.clones.encoder import Architecture
from playalike.clones.export.cell import Columns, cell
from playalike.clones.export.methods import trace_logits
from playalike.clones.export.slots import SortedList, sort_level
from playalike.clones.features import Features
from playalike.clones.frames import Framing
from playalike.clones.methods.style.history_dropout import HistoryMasks
from playalike.clones.methods.style.model import StyleAgents
from playalike.clones.model import CloneAgents
from playalike.core.agent import Seat
from playalike.core.arrays import Bools
from playalike.core.schema.geometry import Geometry
from playalike.nn.signals import Signals
from playalike.nn.tracing import Array, Tensor, repeated, uniform, zeros


class Decision(NamedTuple):
    """Actions are in the array form."""

    action: Array
    likeliest: Array
    probabilities: Array
    memory: Array


class _Seen(NamedTuple):
    """A decision up to its heads."""

    features: Array
    allowed: Array | None
    last: Signals
    memory: Array
    lists: dict[int, SortedList]

    def unsort(self, action: Array) -> Array:
        columns = {control: slice(control, control + 1) for control in self.lists}
        return _edit(action, columns, lambda at, own: self.lists[at].unsort_level(own))

    def unsort_shares(self, code: ActionEncoder, shares: list[Array]) -> Array:
        parts = {control: code.part(control) for control in self.lists}
        return _edit(np.concatenate(shares, axis=1), parts, lambda at, own: self.lists[at].unsort_shares(own))


@dataclass(frozen=True)
class Clone:
    agents: CloneAgents
    """With one seat."""
    seat: Seat
    has_memory: bool = True
    has_outcomes: bool = True
    """Whether the engine can tell it what followed its decisions."""
    vectors: Array = None
    fixed: Signals | None = None
    """The player's vector, and the set-up and the seat, where these are inputs of the graph."""

    @property
    def code(self) -> ActionEncoder:
        return self.agents.model.code

    @property
    def architecture(self) -> Architecture:
        return self.agents.model.encoder.architecture

    @property
    def framing(self) -> Framing:
        return self.architecture.inputs.framing

    @cached_property
    def blanks(self) -> HistoryMasks:
        return HistoryMasks(self.architecture)

    @cached_property
    def relied_on(self) -> Bools:
        """The encoder's features that the model has any use for."""
        tensors, split = self.agents.model.tensors, self.architecture.inputs.width
        extras = tensors.get("reach.extras", np.ones(self.architecture.extras.state.stop))
        return np.concatenate([tensors.get("reach", np.ones(split)), extras]) > 0

    @cached_property
    def withheld(self) -> Bools:
        """The features that the engine cannot give. They are zeros, as under history dropout."""
        return self.blanks.outcomes & (not self.has_outcomes) | self.blanks.history & (not self.has_memory)

    @cached_property
    def pose_controls(self) -> list[str]:
        """The controls whose last values tell it where it is, or which way it faces."""
        layout, geometry = self.architecture.layout, self.code.spec.geometry or Geometry()
        posed = geometry.columns if layout.unit or layout.speed or layout.landmarks else set()
        spec = self.code.spec
        return [name for name in spec.names("act") if f"act.{name}" in posed]

    @cached_property
    def remembers(self) -> bool:
        """Whether anything from before a decision bears on it."""
        layout, code = self.architecture.layout, self.code
        holds = any(bins.hold for control, bins in code.bins.items() if control not in layout.flows)
        # These go into features that are mostly of the present, which `HistoryMasks` leaves alone.
        tracks = (layout.recent and code.spec.targets) or layout.drifts or self.pose_controls
        recalls = (self.relied_on & ~self.withheld & self.blanks.history).any()
        return self.has_memory and bool(holds or tracks or recalls)

    @cached_property
    def features(self) -> Features:
        """The model's, without those that would be computed for nothing."""
        every, used = self.agents.model.features, self.relied_on & ~self.withheld
        needed = self.architecture.needed(used[: self.architecture.inputs.width])
        if not self.remembers:
            needed &= ~every.resting_on(lambda operation: operation.memory > 0)
        return Features(one for one in every.operations if one.outputs and needed[every.start(one)])

    @property
    def memory_width(self) -> int:
        return sum(self._memory_widths)

    def decide(
        self,
        batch: Tensor,
        observed: Signals,
        last: Signals | None = None,
        outcome: Signals | None = None,
        legal: Array | None = None,
        memory: Array | None = None,
    ) -> Decision:
        """Signals are in the array form, `legal` is a mask of ones and zeros, and `batch` is any input.

        A list's items may be in any slots. Targets, given or drawn, go by those slots.
        """
        seen, code = self._look(batch, observed, last, outcome, legal, memory), self.code
        distribution = self._distribution(seen.features, seen.allowed)
        # All from one node: ONNX Runtime gives its nodes neighbouring seeds, whose draws are related.
        uniforms = uniform(batch, Distribution.count_uniforms(code))
        levels, action = distribution.sample(seen.last, uniforms)
        _, best = distribution.sample(seen.last, zeros(batch, uniforms.shape[1]) + 0.5, likeliest)
        shares = [distribution.shares(0, levels), self._later_shares(seen.features, seen.allowed)]
        return Decision(seen.unsort(action), seen.unsort(best), seen.unsort_shares(code, shares), seen.memory)

    def decide_by_uniforms(self, uniforms: Tensor, *inputs: Any) -> tuple[Array, Array, Array]:
        """The action, each head's chances given the earlier ones' draws, and the memory. See `decide`."""
        seen, heads = self._look(uniforms, *inputs), range(len(self.code.heads))
        distribution = self._distribution(seen.features, seen.allowed)
        levels, action = distribution.sample(seen.last, uniforms)
        shares = seen.unsort_shares(self.code, [distribution.shares(head, levels) for head in heads])
        return seen.unsort(action), shares, seen.memory

    def _look(
        self,
        batch: Tensor,
        observed: Signals,
        last: Signals | None,
        outcome: Signals | None,
        legal: Array | None,
        memory: Array | None,
    ) -> _Seen:
        code, controls = self.code, len(self.code.sizes)
        memory = np.empty((1, 0), np.float32) if memory is None else memory
        ends = pairwise(accumulate(self._memory_widths, initial=0))
        cell_memory, state, *last_levels = (memory[:, start:stop] for start, stop in ends)
        observed, lists = self._sort_lists(observed)
        last = self._sort_targets(last, last_levels) if last and self.remembers else Signals.unknown(controls)

        frame = self._frame(batch, observed, last, outcome)
        outputs, cell_memory = cell(self.features, frame, cell_memory)
        features, state = self._encode(outputs, frame, state)
        # A model with no features still needs a row for each agent.
        features = features if isinstance(features, Tensor) else np.pad(features, ((0, 0), (0, 1)))
        features = _batched(features, batch)

        parts = {control: code.part(control) for control in lists}
        allowed = None
        if legal is not None:
            allowed = _edit(self._as_flags(legal), parts, lambda at, own: lists[at].sort_mask(own))
        kept = [cell_memory, state, *(one.levels for one in lists.values() if self.remembers)]
        return _Seen(features, allowed, last, np.concatenate(kept, axis=1), lists)

    @cached_property
    def _memory_widths(self) -> list[int]:
        """The features' memory, the recurrent state, and how each target's list was last sorted."""
        spec, split = self.code.spec, self.architecture.inputs.width
        has_state = self.relied_on[split:][self.architecture.extras.state].any()
        slots = [spec.items(target.of).slots for target in spec.targets.values()]
        widths = [self.features.memory, self.architecture.state_width * bool(has_state), *slots]
        return [width * self.remembers for width in widths]

    def _sort_lists(self, observed: Signals) -> tuple[Signals, dict[int, SortedList]]:
        """The observation with the lists that are picked from sorted, and those by their target controls."""
        spec = self.code.spec
        picked_from, start = {target.of for target in spec.targets.values()}, len(spec.observations)
        parts, by_name = [observed.columns(slice(start))], {}
        for items in spec.lists:
            listed = observed.columns(slice(start, start := start + items.width))
            if items.name in picked_from:
                by_name[items.name] = SortedList(items, listed)
            parts.append(by_name[items.name].signals if items.name in by_name else listed)
        return Signals.joined(*parts), {at: by_name[target.of] for at, target in spec.targets.items()}

    def _sort_targets(self, last: Signals, last_levels: list[Array]) -> Signals:
        each = [last.columns([control]) for control in range(len(self.code.sizes))]
        for control, levels in zip(self.code.spec.targets, last_levels, strict=True):
            each[control] = sort_level(each[control], levels)
        return Signals.joined(*each) if last_levels else last

    def _frame(self, batch: Tensor, observed: Signals, last: Signals, outcome: Signals | None) -> Signals:
        framing, spec = self.framing, self.code.spec
        results, width = (part.stop - part.start for part in (framing.results, framing.outcome))
        outcome = outcome or Signals.unknown(width)
        others = self._as_levels(outcome.columns(slice(results, None)))
        if spec.targets:
            # Another seat picks its target from a list of its own.
            is_target = np.isin(np.arange(width - results) % len(spec.controls), list(spec.targets))
            others = Signals.where(others.known * ~is_target, others.values)
        frame = Signals.joined(
            self.fixed or Signals.of(framing.opening([self.seat])[:, framing.fixed]),
            observed.columns(slice(len(spec.observations))),
            self._as_levels(last),
            outcome.columns(slice(results)),
            others,
            last,
            observed.columns(slice(len(spec.observations), None)),
        )
        return Signals(*(_batched(part, batch) for part in frame))

    def _encode(self, outputs: Array, frame: Signals, state: Array) -> tuple[Array, Array]:
        """The encoder's features, and as much of its next state as is kept."""
        every, kept = self.agents.model.features, state.shape[1]
        widened = Columns(every.width)
        columns = [every.start(one) + at for one in self.features.operations for at in range(one.outputs)]
        widened.put(np.array(columns, np.int64), outputs)
        state = state if kept else np.zeros((1, self.architecture.state_width), np.float32)
        features, state = self.agents.model.encoder.apply(widened.whole(), frame, state)
        return features * ~self.withheld if self.withheld.any() else features, state[:, :kept]

    def _distribution(self, features: Tensor, allowed: Array | None) -> Distribution:
        agents = self.agents
        if isinstance(agents, StyleAgents):
            own = agents.model.distribution_as(
                features, agents.vectors if self.vectors is None else self.vectors, allowed
            )
        else:
            logits = trace_logits(agents.model, int(agents.players[0]), features)
            own = Distribution(self.code, 1, self.architecture.rule_out_empty(logits, features), allowed)
        return replace(own, logits=lambda head, earlier: _batched(own.logits(head, earlier), features))

    def _later_shares(self, features: Tensor, allowed: Array | None) -> Array:
        """Averaged over the same draws of the earlier heads as `Distribution.marginals` takes."""
        *earlier, _ = heads = self.code.heads
        if not earlier:
            return np.empty((1, 0))
        paths = self._distribution(
            repeated(features, PATHS), None if allowed is None else repeated(allowed, PATHS)
        )
        uniforms = np.vstack([*draw_paths(self.code, 1)])
        each_row = (zeros(features) + uniforms.reshape(1, -1)).reshape(-1, uniforms.shape[1])
        levels = paths.walk(pick_by_uniforms(each_row), len(earlier))
        shares = np.concatenate([paths.shares(head, levels) for head in range(1, len(heads))], axis=1)
        return shares.reshape(-1, PATHS, shares.shape[1]).sum(axis=1) / PATHS

    def _as_levels(self, actions: Signals) -> Signals:
        """Of one seat, or of several side by side."""
        if not self.code.bins:
            return actions
        each = [actions.columns([column]) for column in range(actions.values.shape[1])]
        bins = [self.code.bins.get(column % len(self.code.sizes)) for column in range(len(each))]
        return Signals.joined(
            *(one if b is None else b.locate(one) for one, b in zip(each, bins, strict=True))
        )

    def _as_flags(self, legal: Array) -> Array:
        is_choice = np.repeat(
            [index not in self.code.bins for index in range(len(self.code.sizes))], self.code.sizes
        )
        flags = Columns(self.code.width)
        flags.put(np.flatnonzero(is_choice), (legal > 0.5).astype(np.float32))
        return flags.whole() + ~is_choice


def _batched(array: Array, batch: Tensor) -> Array:
    """With a row for each agent, even if it is a constant."""
    return array if isinstance(array, Tensor) else array + zeros(batch)


def _edit(array: Array, parts: Mapping[int, slice], change: Callable[[int, Array], Array]) -> Array:
    """With each control's part of the columns changed."""
    for control, part in parts.items():
        changed = change(control, array[:, part])
        array = np.concatenate([array[:, : part.start], changed, array[:, part.stop :]], axis=1)
    return array
