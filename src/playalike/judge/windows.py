"""Stretches of one account's play, which are what detectors and tells measure."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playalike.core.arrays import Bools, Floats, Ints, runs
from playalike.core.jit import compiled
from playalike.judge.evidence import SHORTEST, Evidence, are_short

USUAL_LENGTH = 200
SPARE = 0.1
"""A remainder below this share of a window does not get a window of its own."""


def usual_length(evidence: Evidence, bounds: Ints | None = None, asked: int | None = None) -> int:
    """A whole match where matches are short, and else `asked` or 200. The side with less play decides."""
    typical = min(typical_lengths(evidence, segment_bounds(evidence) if bounds is None else bounds))
    return max(min(asked or (USUAL_LENGTH if typical > 2 * USUAL_LENGTH else typical), typical), SHORTEST)


def typical_lengths(evidence: Evidence, bounds: Ints) -> list[int]:
    """Each side's median segment, the people's first."""
    sizes, sides = np.diff(bounds), evidence.of_stint("side", bounds[:-1])
    return [int(np.median(sizes[sides == side])) for side in np.unique(sides)]


def joins_matches(evidence: Evidence) -> bool:
    """Whether matches are too short to judge one at a time, as hands of poker are."""
    if evidence.of_short_matches is not None:
        return evidence.of_short_matches
    return are_short((evidence.stints["stop"] - evidence.stints["start"]).to_numpy())


def segment_bounds(evidence: Evidence, *parted_by: Ints) -> Ints:
    """The bounds that no window crosses: of stints or, where those are too short, of accounts."""
    return runs(evidence.of_stint("account") if joins_matches(evidence) else evidence.stint, *parted_by)


@dataclass(frozen=True)
class Windows:
    """Rows of some evidence, each window from `start` up to `stop`. They may overlap."""

    start: Ints
    stop: Ints

    @classmethod
    def from_table(cls, spans: pl.DataFrame) -> Self:
        return cls(spans["start"].to_numpy(), spans["stop"].to_numpy())

    @classmethod
    def covering(cls, bounds: Ints, length: int, shortest: int = SHORTEST) -> Self:
        """Windows spread evenly over each segment. A segment of less than `length` is one window."""
        sizes = np.diff(bounds)
        counts = np.where(sizes < shortest, 0, np.maximum(np.ceil(sizes / length - SPARE), 1)).astype(int)
        segment = np.repeat(np.arange(len(sizes)), counts)
        place = np.arange(len(segment)) - (np.cumsum(counts) - counts)[segment]
        start = (
            bounds[segment]
            + place * np.maximum(sizes - length, 0)[segment] // np.maximum(counts - 1, 1)[segment]
        )
        return cls(start, start + np.minimum(sizes[segment], length))

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, which: Ints | Bools | slice) -> Self:
        return type(self)(self.start[which], self.stop[which])

    @property
    def sizes(self) -> Ints:
        return self.stop - self.start

    def rows(self) -> tuple[Ints, Ints]:
        """Each decision of each window in turn, as the window's number and the decision's row."""
        window = np.repeat(np.arange(len(self)), self.sizes)
        return window, np.arange(len(window)) + (self.stop - np.cumsum(self.sizes))[window]

    def equalise_lengths(self, sides: Ints, seed: int) -> Self:
        """Shortens windows until both sides have the same mix of lengths, which summaries would reveal."""
        order = np.lexsort((np.random.default_rng(seed).random(len(self)), self.sizes))
        by_side, sizes = [order[sides[order] == side] for side in np.unique(sides)], self.sizes
        for own, other in permutations(by_side, 2):
            alike = other[((np.arange(len(own)) + 0.5) * len(other) / len(own)).astype(int)]
            sizes[own] = np.minimum(sizes[own], self.sizes[alike])
        return type(self)(self.start, self.start + sizes)

    def part(self, begin: float, end: float) -> Self:
        """Each window from one share of its length to another."""
        return type(self)(
            self.start + (self.sizes * begin).astype(int), self.start + (self.sizes * end).astype(int)
        )

    def means(self, values: NDArray[Any]) -> Floats:
        """Each window's mean of the values that are not NaN; NaN if there are none."""
        return _means(np.ascontiguousarray(values, np.float32), self.start, self.stop)

    def largest(self, values: Floats) -> Floats:
        """NaN where a window has only those."""
        return _largest(np.ascontiguousarray(values, np.float32), self.start, self.stop)

    def counts(self, codes: Ints, size: int) -> Floats:
        """[windows, size]: how often each code occurs. Negative codes are passed over."""
        return _counts(np.ascontiguousarray(codes, np.int32), size, self.start, self.stop)

    def longest(self, flags: Bools) -> Floats:
        """Each window's longest run of true flags."""
        return _longest(np.ascontiguousarray(flags), self.start, self.stop)


@compiled
def _means(values: Floats, start: Ints, stop: Ints) -> Floats:
    means = np.full(len(start), np.nan, np.float32)
    for window in range(len(start)):
        total, count = 0.0, 0
        for value in values[start[window] : stop[window]]:
            if not np.isnan(value):
                total, count = total + value, count + 1
        if count:
            means[window] = total / count
    return means


@compiled
def _largest(values: Floats, start: Ints, stop: Ints) -> Floats:
    largest = np.full(len(start), np.nan, np.float32)
    for window in range(len(start)):
        for value in values[start[window] : stop[window]]:
            largest[window] = np.fmax(largest[window], value)
    return largest


@compiled
def _counts(codes: Ints, size: int, start: Ints, stop: Ints) -> Floats:
    counts = np.zeros((len(start), size), np.float32)
    for window in range(len(start)):
        for code in codes[start[window] : stop[window]]:
            if 0 <= code < size:
                counts[window, code] += 1
    return counts


@compiled
def _longest(flags: Bools, start: Ints, stop: Ints) -> Floats:
    longest = np.zeros(len(start), np.float32)
    for window in range(len(start)):
        run = 0
        for flag in flags[start[window] : stop[window]]:
            run = run + 1 if flag else 0
            longest[window] = max(longest[window], run)
    return longest
