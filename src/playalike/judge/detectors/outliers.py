"""With people's logs alone: how far a window lies outside the range that people cover."""

import numpy as np

from playalike.clones.model import Tensors
from playalike.core.arrays import Bools, Floats, Ints
from playalike.judge.detectors.base import Learner
from playalike.judge.ranges import Ranges
from playalike.judge.sample import Sample

STRANGEST = 8
"""A score is the mean of this many of the largest deviations."""


class Outliers(Learner):
    name = "outliers"

    def fit(self, sample: Sample, which: Ints, bots: Bools, seed: int) -> Tensors:
        return {"ranges": Ranges.of(sample, which[~bots]).percentiles}

    def scores(self, learnt: Tensors, sample: Sample, which: Ints) -> Floats:
        scores: Floats = np.sort(self.contributions(learnt, sample, which), axis=1)[:, -STRANGEST:].mean(
            axis=1
        )
        return scores

    def contributions(self, learnt: Tensors, sample: Sample, which: Ints) -> Floats:
        return np.log1p(Ranges(learnt["ranges"]).deviations(sample, which))
