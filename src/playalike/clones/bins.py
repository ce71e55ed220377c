"""A numeric control as a choice among bins, which is how it keeps its several modes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.nn.signals import LARGEST_KNOWN, Signals
from playalike.nn.tracing import Array, entries

FEWEST_BINS, MOST_BINS = 6, 32
SAMPLES_PER_BIN = 32
FAVOURITE_SHARE = 0.02
"""A value played this often, such as a stick at rest, gets a bin to itself."""
WIDE_GAP = 0.1
"""No bin spans an empty stretch of this share of the range."""


FEWEST_TO_FLOW, FLOW_SHARE = 100, 0.6


def flows(played: Floats) -> bool:
    """Whether a number stays much nearer to its last value than to any other. It is in the order of play."""
    if len(played) < FEWEST_TO_FLOW or len(np.unique(played)) <= 2 * FEWEST_BINS:
        return False
    exact = played.astype(np.float64)
    at_random = np.abs(exact - np.random.default_rng(0).permutation(exact)).mean()
    return bool(np.abs(np.diff(exact)).mean() < FLOW_SHARE * at_random)


@dataclass(frozen=True)
class Bins:
    """Drawing from a bin gives one of the values recorded in it, never one from a gap between modes."""

    edges: Floats
    samples: Floats
    """[bins, samples], evenly spaced through each bin's recorded values."""
    hold: float
    """How often a value that stays in its bin stays exactly the same."""

    @classmethod
    def fit(cls, played: Floats, most: int = MOST_BINS, exact_up_to: int = 0) -> Self:
        """`played` is in the order of play. If it has so few values, each gets a bin."""
        values, counts = np.unique(played, return_counts=True)
        wanted = int(np.clip(np.sqrt(len(played)) / 3, FEWEST_BINS, most))
        # cut[i] parts values[i] from values[i + 1].
        cut = np.full(len(values) - 1, len(values) <= max(wanted, exact_up_to))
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

    def locate(self, number: Signals) -> Signals:
        """As `levels`, in a form that can be traced."""
        reached = number.values >= np.append(self.edges, LARGEST_KNOWN)
        return Signals.where(number.known, reached.sum(axis=1, keepdims=True))

    def recorded(self, level: Array, uniforms: Array) -> Array:
        """One of the values recorded in each bin."""
        return entries(self.samples.ravel(), level * SAMPLES_PER_BIN + np.floor(uniforms * SAMPLES_PER_BIN))

    def sample(self, level: Array, last: Signals, uniforms: Array) -> Array:
        """The same or, as often as it was in the log, the last value. `uniforms` holds two random numbers."""
        holds = last.known * (self.locate(last).values == level) * (uniforms[:, :1] < self.hold)
        return np.where(holds, last.values, self.recorded(level, uniforms[:, 1:]))
