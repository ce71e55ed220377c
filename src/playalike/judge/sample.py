"""Windows of some evidence, with all that a detector may read of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from playalike.core.arrays import Bools, Floats, Ints
from playalike.judge.evidence import CANDIDATE, SHORTEST
from playalike.judge.summaries import CodedSignals, Summaries, summarise
from playalike.judge.windows import Windows

MOST_LENGTHS = 4


def lengths_up_to(window: int) -> list[int]:
    """The window's length, then its half, and so on."""
    return [window >> halvings for halvings in range(MOST_LENGTHS) if window >> halvings >= SHORTEST]


def add_shorter_windows(windows: Windows, lengths: list[int], seed: int) -> list[Windows]:
    """The windows, and a piece of each at each shorter length, so that short play can be judged too."""
    rng, parts = np.random.default_rng(seed), [windows]
    for length in lengths[1:]:
        longer = windows[windows.sizes > 1.4 * length]
        # A short log is most often the start of a match, so that is well represented.
        start = longer.start + rng.integers(longer.sizes - length + 1) * (rng.random(len(longer)) > 0.25)
        parts.append(Windows(start, start + length))
    return parts


@dataclass(frozen=True)
class WindowSample:
    signals: CodedSignals
    windows: Windows
    lengths: list[int]
    """The lengths of window that the detector knows, longest first."""
    main: Bools
    """The windows that cover the play at full length. The others are pieces of these."""
    summaries: Summaries
    weights: Floats
    """How much each window counts in training."""

    @classmethod
    def cut(
        cls,
        signals: CodedSignals,
        parts: Sequence[Windows],
        lengths: list[int],
        measure: Callable[[Windows], Summaries] | None = None,
    ) -> Self:
        """The first part has the main windows. By default they are measured by all the summaries."""
        starts, stops = zip(*((part.start, part.stop) for part in parts), strict=True)
        every = Windows(np.concatenate(starts), np.concatenate(stops))
        summaries = (measure or partial(summarise, signals))(every)
        return cls(
            signals, every, lengths, np.arange(len(every)) < len(parts[0]), summaries, np.ones(len(every))
        )

    def __len__(self) -> int:
        return len(self.windows)

    def with_values(self, values: Floats) -> Self:
        return replace(self, summaries=replace(self.summaries, values=values))

    @cached_property
    def scale(self) -> Ints:
        """Each window's nearest place in `lengths`. Its exact length might give its side away."""
        nearest: Ints = np.abs(np.log(self.windows.sizes[:, None] / self.lengths)).argmin(axis=1)
        return nearest

    @cached_property
    def stint(self) -> Ints:
        return self.signals.evidence.stint[self.windows.start]

    @cached_property
    def bots(self) -> Bools:
        bots: Bools = self.of("side") == CANDIDATE
        return bots

    def of(self, column: str) -> NDArray[Any]:
        return self.signals.evidence.of_stint(column, self.windows.start)
