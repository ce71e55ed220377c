"""The one interface of all detectors."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np

from playalike.clones.model import Tensors
from playalike.core.arrays import Bools, Floats, Ints
from playalike.judge.sample import WindowSample


class Classifier(ABC):
    """It keeps no state: what it learns is a dict of arrays. `which` picks windows of the sample."""

    name: ClassVar[str]

    def needs(self, sample: WindowSample) -> WindowSample:
        """What a worker must be sent. The decisions behind the summaries are most of a sample's size."""
        return replace(sample, signals=cast(Any, None))

    def simpler(self) -> "Classifier | None":
        """One that a detector should have instead, unless this clearly does better."""
        return None

    def with_surprise(self) -> "Classifier":
        """The same with the population's surprise added at a fixed weight, to find new kinds of cheat."""
        return self

    @abstractmethod
    def fit(self, sample: WindowSample, which: Ints, bots: Bools, seed: int) -> Tensors:
        """`bots` labels the picked windows. However rare one side is, both must count alike."""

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
