"""A window of play as a row of numbers, each with a name in plain words. Nothing here knows any game."""

from dataclasses import dataclass

import numpy as np

from playalike.core.arrays import Floats
from playalike.judge.summaries import conduct, regularity, tempo
from playalike.judge.summaries.signals import Signals
from playalike.judge.summaries.vocabulary import Vocabulary
from playalike.judge.windows import Windows

__all__ = ["Signals", "Summaries", "Vocabulary", "summarise"]

_GROUPS = (
    conduct.actions,
    conduct.controls,
    tempo.rhythm,
    tempo.timing,
    regularity.predictability,
    regularity.replies,
    conduct.situations,
    conduct.waste,
)


@dataclass(frozen=True)
class Summaries:
    names: list[str]
    values: Floats
    """[windows, names]; NaN where a window has nothing to measure."""


def summarise(signals: Signals, windows: Windows) -> Summaries:
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        measures = [
            (name, values.astype(np.float32)) for group in _GROUPS for name, values in group(signals, windows)
        ]
    values = np.column_stack([values for _, values in measures])
    values[np.isinf(values)] = np.nan
    return Summaries([name for name, _ in measures], values)
