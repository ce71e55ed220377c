"""The half of a policy that is the same for every player: frame and memory in, features and memory out."""

from functools import cached_property
from itertools import accumulate, pairwise
from types import ModuleType
from typing import NamedTuple

import numpy as np

from playalike.clones.actions import ActionEncoder
from playalike.clones.distribution import Logits
from playalike.clones.features import Features
from playalike.clones.inputs import InputEncoder, Inputs
from playalike.clones.layout import Layout
from playalike.core.arrays import Bools, Floats, Ints, count_in_runs, runs
from playalike.nn import flow, memory, sets
from playalike.nn.layers import RULED_OUT, Array, Weights, dense, init_dense, init_matrix
from playalike.nn.signals import Signals

TRAINED = ("list", "memory")
"""How the names of an encoder's weights start."""


class Extras(NamedTuple):
    """Where each part stands among the columns that follow the plain features."""

    origins: slice
    pooled: slice
    keys: slice
    state: slice


class Architecture:
    """The learnt layers of an encoder, without their weights."""

    def __init__(self, code: ActionEncoder, features: Features, layout: Layout) -> None:
        self.code, self.features, self.layout = code, features, layout
        self.inputs = InputEncoder(code, features, layout)
        self.state_width = memory.STATE * bool(layout.recent)
        self.pointed = {
            control: code.spec.lists.index(code.spec.items(target.of))
            for control, target in code.spec.targets.items()
            if layout.scales and layout.is_trained
        }
        """For each control that picks a target, the list that it picks from."""

    @cached_property
    def extras(self) -> Extras:
        sizes = (
            flow.INPUTS * len(self.layout.flows),
            sum(sets.pooled_width(items.shape[2] - 1) for items in self.inputs.example.lists),
            sum(map(self.key_width, self.pointed))
            + sum(each.shape[1] for each in self.inputs.example.filled),
            self.state_width,
        )
        return Extras(*(slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))))

    def key_width(self, control: int) -> int:
        """Each slot has a flag that it is filled, and a key."""
        return self.code.spec.lists[self.pointed[control]].slots * (1 + sets.KEY)

    def rule_out_empty(self, logits: Logits, features: Array) -> Logits:
        """For a model that does not learn its lists, and so could pick a slot that holds nothing."""
        start, shifts = self.inputs.width + self.extras.keys.start, {}
        for control, example in zip(self.code.spec.targets, self.inputs.example.filled, strict=False):
            empty = 1 - features[:, start : start + example.shape[1]]
            shifts[self.code.head_of[control]] = RULED_OUT * np.pad(empty, ((0, 0), (1, 0)))
            start += example.shape[1]
        return (lambda head, levels: logits(head, levels) + shifts.get(head, 0)) if shifts else logits

    def error_columns(self, control: int) -> Ints:
        """Among the extras: how far a control is from each thing that a placed list's attention rests on."""
        aimed, columns, start = [each for each, *_ in self.layout.aims], [], self.extras.pooled.start
        placed = self.code.spec.geometry.listed if self.code.spec.geometry and control in aimed else {}
        for described, items in zip(self.code.spec.lists, self.inputs.example.lists, strict=False):
            attended = sets.UNITS + items.shape[2] - 1
            if described.name in placed:
                place = start + attended - len(aimed) + aimed.index(control)
                columns += [place + query * attended for query in range(sets.QUERIES)]
            start += sets.pooled_width(items.shape[2] - 1)
        return np.array(columns, np.int64)

    def needed(self, used: Bools) -> Bools:
        """The outputs of `Features` that must be made, if the heads use only these plain features."""
        outputs = np.append(np.ones(self.layout.raw, bool), used[self.inputs.offset + self.layout.raw :])
        outputs[
            : self.layout.raw + max(self.layout.recent, self.layout.present * bool(self.layout.scales))
        ] = True
        return outputs

    def initial(self, rng: np.random.Generator) -> Weights:
        weights, inputs = Weights(), self.inputs
        present, recent = (
            len(range(inputs.width)[inputs.span(n)]) for n in (self.layout.present, self.layout.recent)
        )
        for index, items in enumerate(inputs.example.lists):
            weights |= sets.init_set(rng, f"list{index}", items.shape[2] - 1, present)
        for control, index in self.pointed.items():
            weights |= init_dense(rng, f"list.key{control}", sets.UNITS, sets.KEY)
            weights[f"list.key{control}.direct"] = init_matrix(
                rng, inputs.example.lists[index].shape[2], sets.KEY
            )
        if self.state_width:
            weights |= memory.init_memory(rng, recent + self.extras.pooled.stop - self.extras.pooled.start)
        return weights

    def perceive(self, xp: ModuleType, weights: Weights, inputs: Inputs) -> tuple[list[Array], Array]:
        """The extras but for the state, and what `step_memory` takes, if there is a memory."""
        present = inputs.features[:, self.inputs.span(self.layout.present)]
        encoded = [
            sets.encode_set(xp, weights, f"list{index}", items, present)
            for index, items in enumerate(inputs.lists)
        ]
        pooled, keys = [whole for whole, _ in encoded], list(inputs.filled)
        for control, index in self.pointed.items():
            items, key = inputs.lists[index], dense(weights, f"list.key{control}", encoded[index][1])
            if f"list.key{control}.direct" in weights:
                key = key + items @ weights[f"list.key{control}.direct"]
            own = xp.concatenate([items[:, :, :1], key], axis=2)
            own = own.reshape(-1, own.shape[1] * own.shape[2])
            # Training leaves out the slots that are never filled.
            keys.append(xp.pad(own, ((0, 0), (0, self.key_width(control) - own.shape[1]))))
        if not self.state_width:
            return [inputs.origins, *pooled, *keys], None
        recent = xp.concatenate([inputs.features[:, self.inputs.span(self.layout.recent)], *pooled], axis=1)
        return [inputs.origins, *pooled, *keys], memory.prepare_memory(xp, weights, recent)


class Encoder:
    """It gives the plain features, then the extras. Its memory is that of `Features`, then the state."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self.architecture, self._weights = architecture, weights
        self._features = architecture.features
        self.width = architecture.inputs.width + architecture.extras.state.stop
        self._is_plain = self.width == self._features.width and not architecture.layout.raw

    def apply(self, outputs: Array, frames: Signals, state: Array) -> tuple[Array, Array]:
        """One decision's features and next state, given the `outputs` of `Features`. It can be traced."""
        inputs = self.architecture.inputs(outputs, frames)
        extras, prepared = self.architecture.perceive(np, self._weights, inputs)
        if prepared is not None:
            state = memory.step_memory(np, self._weights, state, prepared)
        return np.concatenate([inputs.features, *extras, state], axis=1), state

    def blank_memory(self, seats: int) -> Floats:
        return np.zeros((seats, self._features.memory + self.architecture.state_width), np.float32)

    def step(self, frames: Floats, memories: Floats) -> Floats:
        """One decision in each of many seats. Changes `memories`."""
        return self.run(frames, np.arange(len(frames)), memories)

    def run(self, frames: Floats, seats: Ints, memories: Floats) -> Floats:
        """Decisions in the order of play, each with the memory of its seat. Changes `memories`."""
        split = self._features.memory
        own = np.ascontiguousarray(memories[:, :split])
        outputs = self._features.run(frames, seats, own)
        memories[:, :split] = own
        if self._is_plain:
            return outputs
        inputs = self.architecture.inputs(outputs, Signals.of(frames))
        extras = self.complete(inputs, seats, memories[:, split:])
        return np.concatenate([inputs.features, *extras], axis=1, dtype=np.float32)

    def complete(self, inputs: Inputs, seats: Ints, states: Floats) -> list[Floats]:
        """The extras of decisions in the order of play. Changes `states`."""
        extras, prepared = self.architecture.perceive(np, self._weights, inputs)
        if prepared is not None:
            extras.append(self._unroll(prepared, seats, states))
        return extras

    def _unroll(self, prepared: Floats, seats: Ints, states: Floats) -> Floats:
        """Every seat's first decision at once, then every seat's second, and so on."""
        by_seat = np.argsort(seats, kind="stable")
        bounds = runs(seats[by_seat])
        turns = count_in_runs(bounds)
        order, after = (
            by_seat[np.argsort(turns, kind="stable")],
            np.empty((len(seats), states.shape[1]), np.float32),
        )
        for start, stop in pairwise(runs(np.sort(turns))):
            rows = order[start:stop]
            theirs = seats[rows]
            after[rows] = states[theirs] = memory.step_memory(
                np, self._weights, states[theirs], prepared[rows]
            )
        return after
