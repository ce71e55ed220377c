"""Values that may be unknown. A graph holds no NaN, since a GPU need not keep to its rules."""

from typing import NamedTuple

import numpy as np

from playalike.core.arrays import Floats
from playalike.nn.tracing import Array

LARGEST_KNOWN = 3e38
"""Unity refuses NaN in an observation, so there `float.MinValue` stands for unknown."""


class Signals(NamedTuple):
    """Both are [batch, columns]. `known` is 1 or 0, and an unknown value is 0."""

    values: Array
    known: Array

    @classmethod
    def of(cls, numbers: Array) -> "Signals":
        known = np.abs(numbers) < LARGEST_KNOWN
        return cls(np.where(known, numbers, 0), known.astype(np.float32))

    @classmethod
    def where(cls, known: Array, values: Array) -> "Signals":
        return cls(values * known, known)

    @classmethod
    def unknown(cls, width: int) -> "Signals":
        nothing: Floats = np.zeros((1, width), np.float32)
        return cls(nothing, nothing)

    @classmethod
    def joined(cls, *parts: "Signals") -> "Signals":
        return cls(
            *(np.concatenate(arrays, axis=1) for arrays in zip(*parts or [cls.unknown(0)], strict=True))
        )

    def columns(self, which: Array) -> "Signals":
        return Signals(self.values[:, which], self.known[:, which])
