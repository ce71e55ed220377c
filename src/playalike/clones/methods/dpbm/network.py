"""Two hidden layers of logistic units.

A network is run once for each head of the action. Its inputs are the features and the flags of the
controls that earlier heads chose, and only that head's outputs are read.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from types import ModuleType
from typing import Self

from playalike.clones.actions import ActionEncoder
from playalike.nn.layers import Array, Weights, dense, sigmoid


@dataclass(frozen=True)
class DpbmNetwork:
    """The sizes of a network. Its weights are stored and trained as one vector."""

    inputs: int
    width: int
    outputs: tuple[int, ...]
    """Of each head."""

    @classmethod
    def of(cls, code: ActionEncoder, features: int, width: int) -> Self:
        return cls(count_inputs(code, features)[-1], width, tuple(map(len, code.heads)))

    @cached_property
    def heads(self) -> list[slice]:
        return [slice(*bounds) for bounds in pairwise(accumulate(self.outputs, initial=0))]

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """In the order of the vector."""
        width, outputs = self.width, sum(self.outputs)
        matrices = {"first": (self.inputs, width), "second": (width, width), "last": (outputs, width)}
        return {**matrices, "first.bias": (width,), "second.bias": (width,), "last.bias": (outputs,)}

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    def unpack(self, vector: Array) -> Weights:
        """In NumPy these are views of the vector."""
        weights, start = {}, 0
        for name, shape in self.shapes.items():
            weights[name] = vector[start : start + math.prod(shape)].reshape(shape)
            start += math.prod(shape)
        return weights

    def logits(self, xp: ModuleType, weights: Weights, head: int, inputs: Array) -> Array:
        """`inputs` may end before the flags that this head does not see."""
        own = weights | {
            "first": weights["first"][: inputs.shape[1]],
            "last": weights["last"][self.heads[head]].T,
            "last.bias": weights["last.bias"][self.heads[head]],
        }
        hidden = sigmoid(xp, dense(own, "first", inputs))
        return dense(own, "last", sigmoid(xp, dense(own, "second", hidden)))


def count_inputs(code: ActionEncoder, features: int) -> list[int]:
    """How many each head sees."""
    return [features + int(code.starts[head.controls[0]]) for head in code.heads]
