"""The one interface of all detectors."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np

from playalike.clones.model import Tensors
from playalike.core.arrays import Bools, Floats, Ints
from playalike.judge.sample import WindowSample


class Classifier(ABC):
    """Stateless: `fit` returns a dict of arrays. `which` holds indices of the sample's windows."""

    name: ClassVar[str]

    def needs(self, sample: WindowSample) -> WindowSample:
        """The part of the sample that a worker needs. The raw decisions are most of its size."""
        return replace(sample, signals=cast(Any, None))

    def simpler(self) -> "Classifier | None":
        """A simpler classifier, to be preferred unless this one is clearly better."""
        return None

    def with_surprise(self) -> "Classifier":
        """The same with the population's surprise added at a fixed weight, to find new kinds of cheat."""
        return self

    @abstractmethod
    def fit(self, sample: WindowSample, which: Ints, bots: Bools, seed: int) -> Tensors:
        """`bots` labels the chosen windows. Both classes must weigh the same, however rare one is."""

    @abstractmethod
    def scores(self, learnt: Tensors, sample: WindowSample, which: Ints) -> Floats: ...

    def contributions(self, learnt: Tensors, sample: WindowSample, which: Ints) -> Floats | None:
        """[windows, summaries]: what each summary adds to the score, for a detector that reads them."""
        return None


def balance_weights(bots: Bools, scales: Ints, weights: Floats) -> Floats:
    """The weights scaled, to a mean of 1, so that the sides weigh the same at each length of window."""
    cells = scales * 2 + bots
    scaled: Floats = weights * np.bincount(scales)[scales] / np.bincount(cells, weights)[cells]
    scaled /= scaled.mean()
    return scaled
