"""A numeric control as a choice among bins, which is how it keeps its several modes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from playalike.core.arrays import Floats, Ints

FEWEST_BINS, MOST_BINS = 6, 32
SAMPLES_PER_BIN = 32
FAVOURITE_SHARE = 0.02
"""A value played this often, such as a stick at rest, gets a bin to itself."""
WIDE_GAP = 0.1
"""No bin spans an empty stretch of this share of the range."""


@dataclass(frozen=True)
class Bins:
    """Drawing from a bin gives one of the values recorded in it, never one from a gap between modes."""

    edges: Floats
    samples: Floats
    """[bins, samples], evenly spaced through each bin's recorded values."""
    hold: float
    """How often a value that stays in its bin stays exactly the same."""

    @classmethod
    def fit(cls, played: Floats) -> Self:
        """`played` is in the order of play."""
        values, counts = np.unique(played, return_counts=True)
        wanted = int(np.clip(np.sqrt(len(played)) / 3, FEWEST_BINS, MOST_BINS))
        # cut[i] parts values[i] from values[i + 1].
        cut = np.full(len(values) - 1, len(values) <= wanted)
        favourite = counts >= max(FAVOURITE_SHARE * len(played), 3)
        cut |= favourite[:-1] | favourite[1:]
        exact = values.astype(np.float64)
        cut |= np.diff(exact) > WIDE_GAP * np.ptp(exact)
        rest = np.cumsum(np.where(favourite, 0, counts))
        quantile = rest * max(wanted - favourite.sum(), FEWEST_BINS) // (rest[-1] + 1)
        cut |= np.diff(quantile) > 0

        middles = ((exact[:-1] + exact[1:]) / 2).astype(np.float32)
        edges = np.where(middles > values[:-1], middles, values[1:])[cut]
        levels = np.searchsorted(edges, played, side="right")
        sizes = np.bincount(levels)
        places = (np.arange(SAMPLES_PER_BIN) + 0.5) / SAMPLES_PER_BIN * sizes[:, None]
        samples = np.sort(played)[(np.cumsum(sizes) - sizes)[:, None] + places.astype(int)]
        stayed = (levels[1:] == levels[:-1]) & (samples[:, 0] < samples[:, -1])[levels[1:]]
        hold = float((played[1:] == played[:-1])[stayed].mean()) if stayed.any() else 0.0
        return cls(edges, samples, hold)

    def __len__(self) -> int:
        return len(self.samples)

    def levels(self, numbers: Floats) -> Ints:
        return np.searchsorted(self.edges, numbers, side="right")

    def typical(self) -> Floats:
        return self.samples[:, SAMPLES_PER_BIN // 2]

    def draw(self, levels: Ints, previous: Floats, rng: np.random.Generator) -> Floats:
        fresh = self.samples[levels, rng.integers(SAMPLES_PER_BIN, size=len(levels))]
        stays = ~np.isnan(previous) & (self.levels(previous) == levels)
        return np.where(stays & (rng.random(len(levels)) < self.hold), previous, fresh)
