"""How much more a window surprises the population's clone than people's do, as a part of a score."""

import numpy as np

from playalike.clones.model import Tensors
from playalike.core.arrays import Floats, Ints
from playalike.judge.population import EXCESS
from playalike.judge.sample import WindowSample


def fit(sample: WindowSample, people: Ints) -> Tensors:
    """Weights for the summaries, under which people's windows have a mean of 1."""
    counts = np.char.startswith(sample.summaries.names, EXCESS)
    usual = sample.summaries.values[people][:, counts].sum(axis=1).mean()
    return {"surprise": (counts / max(usual, 1e-3)).astype(np.float32)}


def contributions(learnt: Tensors, sample: WindowSample, which: Ints) -> Floats:
    """[windows, summaries], which add up to the log of 1 and that ratio. Zeros for a model without it."""
    parts = np.zeros((len(which), len(sample.summaries.names)), np.float32)
    if "surprise" in learnt:
        columns = np.flatnonzero(learnt["surprise"])
        ratios = sample.summaries.values[np.ix_(which, columns)] * learnt["surprise"][columns]
        total = np.maximum(ratios.sum(axis=1, keepdims=True), 1e-6)
        parts[:, columns] = ratios * np.log1p(total) / total
    return parts
