"""The fingerprint matrix as a heat map."""

import math
from dataclasses import dataclass
from typing import Self

from playalike.judge.findings import Fingerprints

MOST_NUMBERED = 24


@dataclass(frozen=True)
class Shades:
    palest: float
    """The cosine that gets no colour. Players of one game are often all alike, so it is seldom zero."""

    @classmethod
    def fitting(cls, cosines: list[float]) -> Self:
        # Not from the very least, or one odd player would leave all the others in one shade.
        low = sorted(cosines)[len(cosines) // 20]
        return cls(min(0.98, math.floor(low * 50) / 50))

    def depth(self, cosine: float) -> int:
        """From 0 to 100."""
        return round(100 * min(1, max(0, cosine - self.palest) / (1 - self.palest)))


@dataclass(frozen=True)
class HeatMap:
    """Pairs of actions differ more than single ones, so each triangle has its own shades."""

    single: Shades
    double: Shades
    numbered: bool
    """Whether the cells have room for their figures."""


def heat_map(fingerprints: Fingerprints) -> HeatMap | None:
    matrix = fingerprints["matrix"]
    if len(matrix) < 2:
        return None
    return HeatMap(
        single=Shades.fitting([cosine for place, row in enumerate(matrix) for cosine in row[:place]]),
        double=Shades.fitting([cosine for place, row in enumerate(matrix) for cosine in row[place + 1 :]]),
        numbered=len(matrix) <= MOST_NUMBERED,
    )
