"""The people's range in each summary, and sentences on where a player lies outside it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.judge.sample import WindowSample
from playalike.stats.intervals import column_quantiles

MOST_WINDOWS = 2_000
REASONS = 3
SAME_SHARE = 0.005


@dataclass(frozen=True)
class Ranges:
    percentiles: Floats
    """[lengths of window, 5th or 50th or 95th, summaries]"""

    @classmethod
    def of(cls, sample: WindowSample, people: Ints) -> Self:
        by_scale = []
        for scale in range(len(sample.lengths)):
            rows = people[sample.scale[people] == scale] if scale in sample.scale[people] else people
            values = sample.summaries.values[rows[:: len(rows) // MOST_WINDOWS + 1]]
            by_scale.append(column_quantiles(values, (0.05, 0.5, 0.95)))
        return cls(np.array(by_scale, np.float32))

    def deviations(self, sample: WindowSample, which: Ints) -> Floats:
        """[windows, summaries]: the distance from the median, where the edge of the range is about 1."""
        low, median, high = np.moveaxis(self.percentiles[sample.scale[which]], 1, 0)
        values = sample.summaries.values[which]
        # A share cannot be known more finely than a few decisions in the window.
        grain = (
            np.where(high > low, (high - low) / 4, np.abs(median)) + 2 / sample.windows[which].sizes[:, None]
        )
        reach = np.maximum(np.where(values > median, high - median, median - low), grain)
        deviations: Floats = np.nan_to_num(np.abs(values - median) / reach)
        return deviations

    def reasons(
        self, sample: WindowSample, which: Ints, contributions: Floats | None, most: int = REASONS
    ) -> list[str]:
        """The summaries that count most against these windows, if possible outside people's range."""
        unusual = np.minimum(self.deviations(sample, which), 10).mean(axis=0)
        weights = (
            unusual if contributions is None else contributions.mean(axis=0) * np.minimum(unusual, 1) ** 2
        )
        low, median, high = self.percentiles[np.bincount(sample.scale[which]).argmax()]
        weighty = np.argsort(-weights, kind="stable")[: min(5 * most, (weights > 0).sum())]
        names, values = sample.summaries.names, sample.summaries.values
        found = [
            _Reason(names[n], float(np.nanmedian(values[which, n])), median[n], low[n], high[n])
            for n in weighty
        ]
        told: list[_Reason] = []
        for reason in [reason for reason in found if reason.is_unusual] or found:
            if reason.formatted[0] != reason.formatted[1] and not any(map(reason.repeats, told)):
                told.append(reason)
            if len(told) == most:
                break
        return [reason.sentence() for reason in told]


@dataclass(frozen=True)
class _Reason:
    """A summary's value, and the people's range in it."""

    name: str
    value: float
    median: float
    low: float
    high: float

    @cached_property
    def formatted(self) -> list[str]:
        return [format_value(self.name, number) for number in (self.value, self.median, self.low, self.high)]

    @property
    def is_unusual(self) -> bool:
        return not self.low <= self.value <= self.high and self.formatted[0] not in self.formatted[1:]

    def repeats(self, other: Self) -> bool:
        """One thing under two names shows the same figures, and a share mirrors that of its opposite."""
        sums = self.value + other.value, self.low + other.high, self.high + other.low
        shares = self.name.startswith("share") and other.name.startswith("share")
        return self.formatted == other.formatted or bool(shares and np.ptp(sums) < SAME_SHARE)

    def sentence(self) -> str:
        # Many names end in a clause, after which a verb could not be followed.
        name = self.name[0].upper() + self.name[1:]
        doubt = "" if self.is_unusual else ", so not unusual alone"
        return "{}: {}, against {} (most people: {} to {}{}).".format(name, *self.formatted, doubt)


def format_value(name: str, number: float) -> str:
    if not name.startswith("share"):
        return f"{number:.3g}" if abs(number) < 1000 else f"{number:,.0f}"
    return f"{number:.1%}" if 0 < abs(number) < 0.05 else f"{number:.0%}"
