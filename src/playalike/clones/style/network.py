"""The network, written once for NumPy (in play) and JAX (in training)."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from playalike.clones.actions import ActionCode
from playalike.core.arrays import Ints, runs

Array: TypeAlias = Any
Weights: TypeAlias = dict[str, Array]


FIXED = ("centre", "reach")
"""Kept with the weights but not learnt: each feature's mean, and whether it is used."""
VECTOR_GAIN = 4.0
"""A player's vector sees only that player's rows, so it is made to learn faster than the rest."""
LONG_HINT = 64
"""A longer hint is added as a slice, since the cost of a matrix grows with the square of its length."""


class Network:
    """Two hidden layers that both see the player's vector, then each head's logits.

    A *hint* is a few features that speak of levels, such as the last action or the counts of a habit.
    The network decides how far to trust each hint and adds it straight to those levels' logits, so
    "do that again" is learnt once and not once for every action.
    """

    def __init__(self, code: ActionCode, inputs: int, hints: Ints) -> None:
        """Each row of `hints` is a feature, the flag that it speaks of, and the hint it belongs to."""
        self.code, self.inputs = code, inputs
        self.hints = int(hints[:, 2].max(initial=-1)) + 1
        bounds = runs(*(hints[:, :2].T - np.arange(len(hints))), hints[:, 2])
        lengths = np.diff(bounds)
        self._long_hints = np.column_stack([hints[bounds[:-1]], lengths])[lengths > LONG_HINT].tolist()
        self._hint_features, flags, owners = hints[np.repeat(lengths <= LONG_HINT, lengths)].T
        self._hint_flags = (flags[:, None] == np.arange(code.width)).astype(np.float32)
        self._hint_owners = np.eye(self.hints, dtype=np.float32)[owners].T
        heads = ((head.controls.tobytes(), head.combinations.tobytes()) for head in code.heads)
        self._shape = (inputs, hints.tobytes(), code.sizes.tobytes(), *heads)

    # Networks of one shape share their compiled training code.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and type(other) is type(self) and self._shape == other._shape

    def __hash__(self) -> int:
        return hash(self._shape)

    def initial(
        self, centre: Array, reach: Array, width: int, vector: int, players: int, rng: np.random.Generator
    ) -> Weights:
        def normal(rows: int, columns: int, spread: float = 1.0) -> Array:
            return (rng.normal(size=(rows, columns)) * spread / np.sqrt(max(rows, 1))).astype(np.float32)

        weights = {
            "centre": centre,
            "reach": reach,
            "vectors": np.zeros((players + 1, vector), np.float32),
            "first": normal(self.inputs, width),
            "first.player": normal(vector, width),
            "first.bias": np.zeros(width, np.float32),
            "second": normal(width, width),
            "second.player": normal(vector, width),
            "second.bias": np.zeros(width, np.float32),
        }
        for index, head in enumerate(self.code.heads):
            outputs = self.hints + self.code.width + (len(head) if len(head.controls) > 1 else 0)
            weights[f"head{index}"] = normal(width, outputs, 0.1)
            weights[f"head{index}.bias"] = np.zeros(outputs, np.float32)
            if index:
                weights[f"head{index}.mix"] = normal(width, width)
                weights[f"head{index}.earlier"] = normal(self.code.width, width)
        return weights

    def hidden(
        self,
        xp: ModuleType,
        weights: Weights,
        features: Array,
        vectors: Array,
        noise: Sequence[Array] | None = None,
    ) -> Array:
        """`noise` is dropout in training: a factor for the features and for each layer."""

        def noisy(layer: int, values: Array) -> Array:
            return values if noise is None else values * noise[layer]

        def dense(name: str, inputs: Array) -> Array:
            sums = (
                inputs @ weights[name]
                + VECTOR_GAIN * vectors @ weights[f"{name}.player"]
                + weights[f"{name}.bias"]
            )
            return activation(xp, sums)

        first = noisy(1, dense("first", noisy(0, features - weights["centre"])))
        return first + noisy(2, dense("second", first))

    def reliance(self, xp: ModuleType, weights: Weights) -> Array:
        """A group lasso: penalising it makes the network let go of inputs and hints that earn nothing."""
        heads = (weights[f"head{index}"][:, : self.hints].T for index in range(len(self.code.heads)))
        return sum(xp.sqrt((rows**2).sum(axis=1) + 1e-8).sum() for rows in (weights["first"], *heads))

    def logits(
        self, xp: ModuleType, weights: Weights, index: int, features: Array, hidden: Array, flags: Array
    ) -> Array:
        """One head's [rows, combinations]. Of `flags`, only the earlier heads' are looked at."""
        head, name = self.code.heads[index], f"head{index}"
        if index:
            earlier = int(self.code.starts[head.controls[0]])
            mixed = (
                hidden @ weights[f"{name}.mix"] + flags[:, :earlier] @ weights[f"{name}.earlier"][:earlier]
            )
            hidden = hidden + activation(xp, mixed)
        outputs = hidden @ weights[name] + weights[f"{name}.bias"]
        levels_end = self.hints + self.code.width
        trust, levels = outputs[:, : self.hints], outputs[:, self.hints : levels_end]
        levels = levels + (features[:, self._hint_features] * (trust @ self._hint_owners)) @ self._hint_flags
        for feature, flag, owner, length in self._long_hints:
            hinted = features[:, feature : feature + length] * trust[:, owner : owner + 1]
            levels = levels + xp.pad(hinted, ((0, 0), (flag, self.code.width - flag - length)))
        logits = self.code.summed(index, levels)
        return logits + outputs[:, levels_end:] if len(head.controls) > 1 else logits


def activation(xp: ModuleType, x: Array) -> Array:
    """Close to GELU, from operations that every ONNX runtime has."""
    return x * (0.5 + 0.5 * xp.tanh(0.8 * x))
