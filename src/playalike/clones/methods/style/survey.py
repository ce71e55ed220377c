"""A sample of a dataset, to ask questions of while choosing features."""

import numpy as np

from playalike.clones import operations as op
from playalike.clones.dataset import Dataset
from playalike.clones.features import Features
from playalike.clones.frames import FrameColumn, Framing, comes_and_goes
from playalike.clones.methods.style.places import coordinates
from playalike.clones.operations import Operation
from playalike.core.arrays import Floats, Ints
from playalike.core.schema.geometry import Geometry

FEW_LEVELS, MOST_LEVELS = 12, 160
RARE = 5
"""Of a choice with many values, those seen fewer times than this share one level."""
PRIOR = 8.0


class Survey:
    """Every answer rests on the dataset's chosen rows alone."""

    def __init__(self, sample: Dataset, is_partial: bool) -> None:
        self.dataset, self.framing = sample, Framing(sample.code)
        self.geometry = sample.code.spec.geometry or Geometry()
        self._frames, self._stints = self.framing.of_plays(sample.plays), sample.plays.stints
        order, bounds = self._stints
        chosen = sample.chosen[order]
        self._rows = order[chosen]
        self.stints = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))[chosen]
        self._openings = np.isin(self._rows, order[bounds[:-1]])
        self._sampled = is_partial
        self.order = (np.cumsum(sample.chosen) - 1)[self._rows]
        """From the order of the table to that of play, which all answers have."""
        self.follows = np.diff(self.stints) == 0
        """Whether each decision but the first is in the stint of the one before."""
        self.frames = self._frames[self._rows]
        self.played = sample.plays.array("act", sample.code.spec)[self._rows]
        self.actions = sample.code.levels(self.played)
        self._levels: dict[Operation, Ints] = {}

    def values(self, column: FrameColumn) -> Floats:
        values: Floats = self.frames[:, column.index].astype(np.float64)
        return values.compress(~np.isnan(values))

    def numbers(self, names: tuple[str, ...]) -> Floats:
        framing = self.framing
        return coordinates(
            framing.code.spec, names, self.frames[:, framing.observed], self.frames[:, framing.exact]
        )

    def positions(self) -> Floats | None:
        return self.numbers(self.geometry.position[:2]) if self.geometry.position else None

    def items(self, index: int) -> Floats:
        """One list: [rows, slots, 1 + fields]."""
        slots = self.framing.code.spec.lists[index].slots
        return self.frames[:, self.framing.lists[index]].reshape(len(self.frames), slots, -1)

    def changes(self, column: FrameColumn) -> Floats:
        """The sizes of a number's changes from one decision to the next."""
        sizes = np.abs(np.diff(self.frames[:, column.index].astype(np.float64)))
        return np.compress(self.follows & (sizes > 0), sizes)

    def useful(self, part: slice) -> list[FrameColumn]:
        """The columns that tell situations apart. A sample may miss a choice's other values."""
        return [
            column
            for column in self.framing.columns[part]
            if len(values := self.values(column))
            and (
                np.ptp(values) > 0
                or (self._sampled and column.size > 1)
                or comes_and_goes(self.frames[:, column.index], self._openings)
            )
        ]

    def tidied(self, column: FrameColumn) -> Operation:
        """A number scaled, or a choice with its rare values merged."""
        values = self.values(column)
        if not column.size:
            if not np.ptp(values):
                return column.presence
            low, centre, high = np.quantile(values, [0.05, 0.5, 0.95])
            spread = (high - low) / 3.3 or np.abs(values - centre)[values != centre].mean()
            return op.scale(column.signal, centre, spread)
        if column.size <= FEW_LEVELS:
            return column.signal
        counts = np.bincount(values.astype(int), minlength=column.size)
        kept = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, (counts >= RARE).sum())]
        table = np.full(column.size, len(kept))
        table[kept] = np.arange(len(kept))
        return op.lookup(column.signal, table)

    def names_matches(self, column: FrameColumn) -> bool:
        """Whether a set-up is all but unique to each match, so that learning it would be memorising."""
        firsts = self._frames[self._rows[np.unique(self.stints, return_index=True)[1]], column.index]
        distinct = len(np.unique(firsts))
        return bool(column.size) and distinct > FEW_LEVELS and distinct > 0.45 * len(firsts)

    def outputs(self, wanted: list[Operation]) -> Floats:
        return Features(wanted).of_stints(self._frames, self._stints)[self._rows]

    def levels(self, signal: Operation) -> Ints:
        """A signal's level at each decision, counted from 1, with 0 for unknown."""
        if signal not in self._levels:
            self._levels[signal] = self.outputs([op.code(signal)])[:, 0].astype(np.int64)
        return self._levels[signal]

    def surprise(self, done: Operation, situation: Operation) -> tuple[float, float]:
        """The log-loss of what was done in a situation, by everyone's counts and by the seat's own too.

        Each decision is left out of the counts that predict it.
        """
        actions, situations = self.levels(done)[1:], self.levels(situation)[:-1]
        known = (actions > 0) & self.follows
        if not known.any():
            return 0.0, 0.0
        actions, situations, stints = actions[known], situations[known], self.stints[1:][known]
        chances = np.bincount(actions)[actions] / len(actions)
        losses = []
        for keys in (situations, stints * (situation.size + 1) + situations):
            times = _others_like(keys * (done.size + 1) + actions)
            chances = (times + PRIOR * chances) / (_others_like(keys) + PRIOR)
            losses.append(float(-np.log(chances).mean()))
        return losses[0], losses[1]


def _others_like(keys: Ints) -> Ints:
    if keys.max() > 10_000_000:
        keys = np.unique(keys, return_inverse=True)[1]
    return np.bincount(keys)[keys] - 1
