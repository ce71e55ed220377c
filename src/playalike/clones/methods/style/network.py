"""The half of the policy that differs between players, written once for NumPy, tracing and JAX."""

import json
from collections.abc import Sequence
from types import ModuleType
from typing import NamedTuple

import numpy as np

from playalike.clones.encoder import Architecture
from playalike.core.arrays import Ints, runs
from playalike.nn import flow, memory, sets
from playalike.nn.flow import FlowMixture
from playalike.nn.layers import RULED_OUT, Array, Weights, dense, gelu, init_dense, init_matrix, softmax

FIXED = ("centre", "reach", "reach.extras")
"""Kept with the weights but not learnt: each feature's mean, and whether it is used."""

VECTOR_GAIN = 4.0
"""A player's vector sees only that player's rows, so it is made to learn faster than the rest."""

LONG_HINT = 64
"""A longer hint is added as a slice, since the cost of a matrix grows with the square of its length."""


RESOLVE = 1.75
"""Sharpens the choice of intent wherever an action is summed over them.

A person has one in mind, and some of the doubt is only the network's.
"""


PULLS, NARROWING = (2.2, 2.2, 1.06, 1.06), 0.85
"""The first are for the way to the landmarks' middle, and the way on from there. See `steadied`."""

NEVER = 20.0
"""In logits. A game may not expect "no target" where no player ever sent it."""


class Network:
    """Two hidden layers that both see the player's vector, and then the heads.

    A *hint* is a few features that speak of levels, such as the last action or the counts of a habit.
    The network decides how far to trust each hint and adds it straight to those levels' logits, so
    "do that again" is learnt once and not once for every action.
    """

    dense = staticmethod(dense)

    def __init__(self, architecture: Architecture, hints: Ints) -> None:
        """Each row of `hints` is a feature, the flag that it speaks of, and the hint it belongs to."""
        self.architecture, self.code, self.layout = architecture, architecture.code, architecture.layout
        self.inputs, code = architecture.inputs.width, self.code
        self.hints = int(hints[:, 2].max(initial=-1)) + 1
        bounds = runs(*(hints[:, :2].T - np.arange(len(hints))), hints[:, 2])
        lengths = np.diff(bounds)
        self._long_hints = np.column_stack([hints[bounds[:-1]], lengths])[lengths > LONG_HINT].tolist()
        self._hint_features, flags, owners = hints[np.repeat(lengths <= LONG_HINT, lengths)].T
        self._hint_flags = (flags[:, None] == np.arange(code.width)).astype(np.float32)
        self._hint_owners = np.eye(self.hints, dtype=np.float32)[owners].T

        heads = ((head.controls.tobytes(), head.combinations.tobytes()) for head in code.heads)
        layout = json.dumps(self.layout.to_json())
        self._shape = (self.inputs, layout, hints.tobytes(), code.sizes.tobytes(), *heads)

    # Equal networks share their compiled training code.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and type(other) is type(self) and self._shape == other._shape

    def __hash__(self) -> int:
        return hash(self._shape)

    def initial(self, width: int, vector: int, players: int, rng: np.random.Generator) -> Weights:
        """All but the `FIXED` weights and the encoder's."""
        weights = {"vectors": np.zeros((players + 1, vector), np.float32)}
        for name, inputs in (("first", self.inputs), ("second", width)):
            weights |= init_dense(rng, name, inputs, width)
            weights[f"{name}.player"] = init_matrix(rng, vector, width)
        pooled = self.architecture.extras.pooled
        if context := pooled.stop - pooled.start + (memory.UNITS + memory.ECHO) * bool(self.layout.recent):
            weights["first.context"] = init_matrix(rng, context, width, 0.5)
        if self.layout.recent:
            weights |= init_dense(rng, "delay", vector, memory.LAGS, 0.3)
        for index, head in enumerate(self.code.heads):
            outputs = self.hints + self.code.width + (len(head) if len(head.controls) > 1 else 0)
            weights |= init_dense(rng, f"head{index}", width, outputs + self._more_outputs(index), 0.1)
            if index:
                weights[f"head{index}.mix"] = init_matrix(rng, width, width)
                weights[f"head{index}.earlier"] = init_matrix(rng, self.code.width, width)
            if picks := len(self.list_picks(index)):
                weights[f"head{index}.picked"] = init_matrix(rng, picks * sets.KEY, width)
        return weights

    def list_picks(self, index: int) -> list[int]:
        """The controls that have picked a listed thing before this head is drawn."""
        return [control for control in self.architecture.pointed if self.code.head_of[control] < index]

    def _more_outputs(self, index: int) -> int:
        controls = self.code.heads[index].controls
        if controls[0] in self.layout.flows:
            return len(self.architecture.error_columns(controls[0])) + flow.OUTPUTS
        if controls[0] in self.architecture.pointed:
            return sets.KEY
        return (
            self.layout.intents
            * int(1 + self.code.sizes[controls].sum())
            * (index == self.layout.intent_head)
        )

    def hidden(
        self,
        xp: ModuleType,
        weights: Weights,
        features: Array,
        extras: Array,
        vectors: Array,
        noise: Sequence[Array] | None = None,
    ) -> Array:
        """`noise` is dropout in training: a factor for the features and for each layer."""

        def noisy(layer: int, values: Array) -> Array:
            return values if noise is None else values * noise[layer]

        def personal(name: str) -> Array:
            return vectors @ (VECTOR_GAIN * weights[f"{name}.player"])

        first = self.project(weights, features, None if noise is None else noise[0]) + personal("first")
        if "first.context" in weights:
            parts = self.architecture.extras
            context = [extras[:, parts.pooled]]
            if self.layout.recent:
                context.append(memory.recall(xp, weights, extras[:, parts.state], vectors))
            first = first + xp.concatenate(context, axis=1) @ weights["first.context"]
        first = noisy(1, gelu(xp, first))
        return first + noisy(2, gelu(xp, self.dense(weights, "second", first) + personal("second")))

    def project(self, weights: Weights, features: Array, noise: Array | None) -> Array:
        """The first layer, which is most of the work."""
        centred = features * weights["reach"] - weights["centre"]
        return dense(weights, "first", centred if noise is None else centred * noise)

    def reliance(self, xp: ModuleType, weights: Weights) -> Array:
        """A group lasso: penalising it makes the network let go of inputs and hints that earn nothing."""
        heads = (weights[f"head{index}"][:, : self.hints].T for index in range(len(self.code.heads)))
        return sum(xp.sqrt((rows**2).sum(axis=1) + 1e-8).sum() for rows in (weights["first"], *heads))

    def steadied(self, weights: Weights) -> Weights:
        """For play, where a network's own small errors add up, as they never do in training.

        It corrects a slip more firmly than recorded play shows, since that only ever has small ones.
        And its glides are a little narrower, since some of their spread is only its own doubt.
        """
        weights = {name: value.copy() for name, value in weights.items()}
        if self.layout.landmarks:
            start = self.architecture.inputs.motion_width
            weights["first"][start : start + len(PULLS)] *= np.array(PULLS, np.float32)[:, None]
        for control in self.layout.flows:
            weights[f"head{self.code.head_of[control]}.bias"][-flow.GLIDES :] += np.log(NARROWING)
        for control in self.layout.always_pick:
            weights[f"head{self.code.head_of[control]}.bias"][self.hints + self.code.starts[control]] -= NEVER
        return weights

    def hinted(self, xp: ModuleType, features: Array, trust: Array) -> Array:
        """What the hints add to each flag's logit."""
        added = (features[:, self._hint_features] * (trust @ self._hint_owners)) @ self._hint_flags
        for feature, flag, owner, length in self._long_hints:
            hinted = features[:, feature : feature + length] * trust[:, owner : owner + 1]
            added = added + xp.pad(hinted, ((0, 0), (flag, self.code.width - flag - length)))
        return added


class Heads:
    """One network's heads in many situations. Each is given the flags of the earlier heads' controls."""

    def __init__(
        self,
        xp: ModuleType,
        network: Network,
        weights: Weights,
        features: Array,
        extras: Array,
        vectors: Array,
        noise: Sequence[Array] | None = None,
    ) -> None:
        self._xp, self._network, self._weights, self._code = xp, network, weights, network.code
        self._features = features * weights["reach"]
        self._extras = extras * weights["reach.extras"] if "reach.extras" in weights else extras
        self._hidden = network.hidden(xp, weights, features, self._extras, vectors, noise)

    def __call__(self, index: int, flags: Array) -> "HeadOutput":
        network, layout, control = self._network, self._network.layout, self._code.heads[index].controls[0]
        logits, more = self._outputs(index, flags)
        if control in layout.flows:
            start = flow.INPUTS * list(layout.flows).index(control)
            origin = self._extras[:, start : start + flow.INPUTS]
            errors, pull = network.architecture.error_columns(control), 0.0
            if len(errors):
                # A hand closes a share of its error each tick, which hidden units would learn slowly.
                pull = (more[:, : len(errors)] * self._extras[:, errors]).sum(axis=1, keepdims=True)
            mixture = FlowMixture(
                self._xp, layout.flows[control][1], more[:, len(errors) :], logits, origin, pull
            )
            return HeadOutput(mixture.logits, flow=mixture)
        if control in network.architecture.pointed:
            return HeadOutput(self._point(control, logits, more))
        head = self._mix_intents(index, logits, more) if more.shape[1] else HeadOutput(logits)
        for _, start, chances in (each for each in layout.repeats if each[0] == control):
            again = self._features[:, start : start + len(chances)] * np.array(chances, np.float32)
            rest = (1 - again.sum(axis=1, keepdims=True)) * softmax(self._xp, head.logits)
            head = head._replace(logits=self._xp.log(again + rest + flow.FLOOR))
        return head

    def _outputs(self, index: int, flags: Array) -> tuple[Array, Array]:
        """The logits of a plain choice, and whatever else this head needs."""
        network, weights, hidden = self._network, self._weights, self._hidden
        head, name = self._code.heads[index], f"head{index}"
        if index:
            earlier = int(self._code.starts[head.controls[0]])
            mixed = (
                hidden @ weights[f"{name}.mix"] + flags[:, :earlier] @ weights[f"{name}.earlier"][:earlier]
            )
            if f"{name}.picked" in weights:
                mixed = mixed + self._describe_picks(index, flags) @ weights[f"{name}.picked"]
            hidden = hidden + gelu(self._xp, mixed)

        outputs, end = network.dense(weights, name, hidden), network.hints + self._code.width
        levels = outputs[:, network.hints : end]
        if network.hints:
            levels = levels + network.hinted(self._xp, self._features, outputs[:, : network.hints])
        logits = self._code.summed(index, levels)
        if len(head.controls) == 1:
            return logits, outputs[:, end:]
        return logits + outputs[:, end : end + len(head)], outputs[:, end + len(head) :]

    def _point(self, control: int, logits: Array, query: Array) -> Array:
        """No target, or the listed thing whose key best fits the query."""
        keys = self._get_keys(control)
        fits = (keys[:, :, 1:] * query[:, None]).sum(axis=2) + RULED_OUT * (1 - keys[:, :, 0])
        return self._xp.concatenate([logits[:, :1], fits], axis=1)

    def _describe_picks(self, index: int, flags: Array) -> Array:
        """The keys of the things that were picked, since a slot's number says nothing of what it holds."""
        keys = [
            (self._get_keys(control)[:, :, 1:] * flags[:, self._code.part(control)][:, 1:, None]).sum(axis=1)
            for control in self._network.list_picks(index)
        ]
        return self._xp.concatenate(keys, axis=1)

    def _get_keys(self, control: int) -> Array:
        """[rows, slots, 1 + key], of which the first says whether a slot is filled."""
        architecture = self._network.architecture
        widths = [architecture.key_width(each) for each in architecture.pointed if each <= control]
        end = architecture.extras.keys.start + sum(widths)
        return self._extras[:, end - widths[-1] : end].reshape(-1, widths[-1] // (1 + sets.KEY), 1 + sets.KEY)

    def _mix_intents(self, index: int, logits: Array, outputs: Array) -> "HeadOutput":
        """The chance of an action is summed over where the player may mean to go."""
        xp, code, intents = self._xp, self._code, self._network.layout.intents
        controls = code.heads[index].controls
        shifts = outputs[:, intents:].reshape(-1, int(code.sizes[controls].sum()))
        if len(controls) > 1:
            shifts = shifts @ code.incidence[index][code.starts[controls[0]] :][: shifts.shape[1]]
        given = logits[:, None] + shifts.reshape(-1, intents, logits.shape[1])
        meant = softmax(xp, RESOLVE * outputs[:, :intents])
        mixed = xp.log((meant[:, :, None] * softmax(xp, given)).sum(axis=1) + flow.FLOOR)
        return HeadOutput(mixed, intents=(outputs[:, :intents], given))


class HeadOutput(NamedTuple):
    logits: Array
    flow: FlowMixture | None = None
    intents: tuple[Array, Array] | None = None
    """The logits of each intent, and [rows, intents, combinations]: those of the action, given it."""
