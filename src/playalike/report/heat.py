"""The fingerprint matrix as a heat map."""

import math
from dataclasses import dataclass

from playalike.judge.findings import Fingerprints

MOST_NUMBERED = 24


@dataclass(frozen=True)
class HeatMap:
    palest: float
    """The cosine that gets no colour. Players of one game are often all alike, so it is seldom zero."""
    numbered: bool
    """Whether the cells have room for their figures."""

    def depth(self, cosine: float) -> int:
        """From 0 to 100."""
        return round(100 * min(1, max(0, cosine - self.palest) / (1 - self.palest)))


def heat_map(fingerprints: Fingerprints) -> HeatMap | None:
    cosines = sorted(cosine for row in fingerprints["matrix"] for cosine in row if cosine is not None)
    if not cosines:
        return None
    # Not the very least, or one odd player would leave all the others in one shade.
    low = cosines[len(cosines) // 20]
    return HeatMap(min(0.95, math.floor(low * 20) / 20), len(fingerprints["players"]) <= MOST_NUMBERED)
