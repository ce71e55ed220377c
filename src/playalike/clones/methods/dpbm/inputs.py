"""What a network is shown: the present situation, and nothing of the match's history."""

from collections.abc import Iterable

import numpy as np

from playalike.clones import operations
from playalike.clones.dataset import Dataset
from playalike.clones.features import Features
from playalike.clones.frames import FrameColumn, Framing, comes_and_goes
from playalike.clones.methods.dpbm.settings import DpbmSettings
from playalike.clones.operations import Operation
from playalike.core.arrays import Bools, Floats
from playalike.core.errors import unknown

SAMPLE_ROWS = 50_000
MOST_LEVELS = 64
"""A choice's rarer values are shown as unknown."""


def situation(dataset: Dataset, settings: DpbmSettings) -> Features:
    sample, framing = dataset.sample(SAMPLE_ROWS), Framing(dataset.code)
    frames = framing.of_plays(sample.plays)[sample.chosen]
    openings = sample.plays.previous(np.zeros(len(sample.plays), bool), True)[sample.chosen]

    def show_columns(columns: Iterable[FrameColumn]) -> list[Operation]:
        signals = (_signal(column, frames[:, column.index], openings) for column in columns)
        return [operations.show(signal) for signal in signals if signal is not None]

    columns = framing.columns
    named = dict(zip(dataset.code.spec.names("obs"), columns[framing.observed], strict=True))
    if strangers := [name for name in settings.inputs if name not in named]:
        raise unknown("observation", strangers[0], named)
    observed = show_columns(named[name] for name in settings.inputs or named)
    fixed = [] if settings.inputs else show_columns(columns[framing.fixed])
    with_last_round = settings.last_round or not observed
    last_round = show_columns(columns[framing.own] + columns[framing.outcome]) if with_last_round else []
    return Features(fixed + observed + last_round)


def _signal(column: FrameColumn, values: Floats, openings: Bools) -> Operation | None:
    """None for a column that never varies."""
    known = values[~np.isnan(values)].astype(np.float64)
    if not len(known) or known.min() == known.max():
        return column.presence if comes_and_goes(values, openings) else None
    if not column.size:
        return operations.scale(column.signal, known.mean(), known.std())
    if column.size <= MOST_LEVELS:
        return column.signal
    levels, counts = np.unique(known.astype(int), return_counts=True)
    commonest = levels[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
    table = np.full(column.size, -1)
    table[commonest] = np.arange(len(commonest))
    return operations.lookup(column.signal, table)
