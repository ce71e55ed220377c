"""With people alone: how much a window surprises their clone, and how far it lies outside their range."""

import numpy as np

from playalike.clones.model import Tensors
from playalike.core.arrays import Bools, Floats, Ints
from playalike.judge.detectors import surprise
from playalike.judge.detectors.base import Classifier
from playalike.judge.ranges import Ranges
from playalike.judge.sample import WindowSample

STRANGEST = 8
"""Strangeness is the mean of this many of the largest deviations."""
USUAL = 0.75
"""Everyone has a style, so strangeness counts only beyond this share of people's windows."""
SURPRISE = 1.5
"""Its weight against strangeness, once both vary as much among people."""


class Outliers(Classifier):
    name = "outliers"

    def fit(self, sample: WindowSample, which: Ints, bots: Bools, seed: int) -> Tensors:
        people = which[~bots]
        learnt = {"ranges": Ranges.of(sample, people).percentiles}
        strangeness, scales = _strangeness(_deviations(learnt, sample, people)), sample.scale[people]
        floors = [
            np.quantile(strangeness[scales == scale] if scale in scales else strangeness, USUAL)
            for scale in range(len(sample.lengths))
        ]
        learnt |= surprise.fit(sample, people)
        spreads = [
            np.ptp(np.quantile(scores, [0.5, 0.95]))
            for scores in (strangeness, surprise.contributions(learnt, sample, people).sum(axis=1))
        ]
        weight = SURPRISE * spreads[0] / max(spreads[1], spreads[0], 1e-6)
        return learnt | {"floors": np.array(floors, np.float32), "weight": np.array([weight], np.float32)}

    def scores(self, learnt: Tensors, sample: WindowSample, which: Ints) -> Floats:
        strangeness = _strangeness(_deviations(learnt, sample, which))
        surprises = _surprises(learnt, sample, which).sum(axis=1)
        scores: Floats = np.maximum(strangeness, _floors(learnt, sample, which)) + surprises
        return scores

    def contributions(self, learnt: Tensors, sample: WindowSample, which: Ints) -> Floats:
        beyond = np.maximum(_deviations(learnt, sample, which) - _floors(learnt, sample, which)[:, None], 0)
        return beyond / STRANGEST + _surprises(learnt, sample, which)


def _deviations(learnt: Tensors, sample: WindowSample, which: Ints) -> Floats:
    return np.log1p(Ranges(learnt["ranges"]).deviations(sample, which))


def _strangeness(deviations: Floats) -> Floats:
    strangeness: Floats = np.sort(deviations, axis=1)[:, -STRANGEST:].mean(axis=1)
    return strangeness


# Detectors of format 1 have neither floors nor surprise.
def _floors(learnt: Tensors, sample: WindowSample, which: Ints) -> Floats:
    return learnt.get("floors", np.zeros(len(sample.lengths), np.float32))[sample.scale[which]]


def _surprises(learnt: Tensors, sample: WindowSample, which: Ints) -> Floats:
    return learnt.get("weight", 0) * surprise.contributions(learnt, sample, which)
