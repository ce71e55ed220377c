"""Twenty summaries of a seat's match, made from its running numbers."""

from collections.abc import Callable, Sequence

import numpy as np

from playalike.core.arrays import Floats

SUMMARIES = 20


def _changes(numbers: Floats) -> Floats:
    return np.diff(numbers, axis=0, prepend=numbers[:1])


def _longest_still(numbers: Floats) -> Floats:
    states = np.arange(len(numbers))[:, None]
    waits: Floats = (states - np.maximum.accumulate(states * (_changes(numbers) != 0))).max(axis=0)
    return waits


_MEASURES: dict[str, Callable[[Floats], Floats]] = {
    "at the end": lambda numbers: numbers[-1],
    "how often it changes": lambda numbers: (_changes(numbers) != 0).mean(axis=0),
    "longest unchanged": _longest_still,
    "half-way": lambda numbers: numbers[len(numbers) // 2],
    "largest change": lambda numbers: np.abs(_changes(numbers)).max(axis=0),
}
"""Each is taken of every number in turn, until there are enough. Ten numbers need only the first two."""


def summary_names(total_names: Sequence[str]) -> list[str]:
    return [f"{name}: {measure}" for measure in _MEASURES for name in total_names][:SUMMARIES]


def summarised(numbers: Floats) -> Floats:
    """From [states, totals]."""
    return np.concatenate([measure(numbers) for measure in _MEASURES.values()], dtype=np.float32)[:SUMMARIES]
