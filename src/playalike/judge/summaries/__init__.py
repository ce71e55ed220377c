"""A window of play as a row of numbers, each with a name in plain words. Nothing here knows any game."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from playalike.core.arrays import Floats
from playalike.judge.summaries import actions, motion, regularity, situation
from playalike.judge.summaries.signals import CodedSignals, Measures
from playalike.judge.summaries.vocabulary import Vocabulary
from playalike.judge.windows import Windows

__all__ = ["CodedSignals", "Summaries", "Vocabulary", "summarise", "summarise_conduct", "summarise_situation"]

INPUTS = ""
# Stored detectors know summaries by their places.
_GROUPS = (
    actions.measure_actions,
    actions.measure_controls,
    actions.measure_rhythm,
    actions.measure_timing,
    regularity.measure_predictability,
    regularity.measure_replies,
    actions.measure_situations,
    actions.measure_waste,
    motion.measure_hands,
    motion.measure_presses,
)


@dataclass(frozen=True)
class Summaries:
    names: list[str]
    about: list[str]
    """For each, the part of the situation that it depends on, where that is told apart."""
    values: Floats
    """[windows, names]; NaN where a window has nothing to measure."""

    @classmethod
    def collect(cls, groups: Iterable[tuple[str, Measures]]) -> Self:
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            found = [(name, about, x.astype(np.float32)) for about, group in groups for name, x in group]
        names, about, columns = zip(*found, strict=True)
        values = np.column_stack(columns)
        values[np.isinf(values)] = np.nan
        return cls(list(names), list(about), values)


def summarise(signals: CodedSignals, windows: Windows) -> Summaries:
    """All that shows in a window, with the situations that the player got into and how they turned out."""
    return Summaries.collect(
        (INPUTS, group(signals, windows)) for group in (*_GROUPS, motion.measure_targeting)
    )


def summarise_conduct(signals: CodedSignals, windows: Windows, more: Measures) -> Summaries:
    """The inputs alone, with `more` of them, and then how they answer the situation."""
    inputs = [group(signals.blind, windows) for group in _GROUPS]
    aiming = situation.TARGETS, motion.measure_targeting(signals, windows)
    return Summaries.collect(
        [(INPUTS, chain(*inputs, more)), aiming, *regularity.measure_responses(signals, windows)]
    )


def summarise_situation(signals: CodedSignals, windows: Windows, setups: situation.Setups) -> Summaries:
    return Summaries.collect(situation.measure_circumstances(signals, windows, setups))
