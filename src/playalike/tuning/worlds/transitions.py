"""A log as a world learns from it: each decision beside what its seat saw next."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import Self

import numpy as np
import polars as pl

from playalike.clones.dataset import Dataset
from playalike.clones.frames import Framing
from playalike.core.arrays import Bools, Floats, Ints, runs
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.tuning.worlds.rules import NOBODY


def place_seats(plays: Plays) -> Ints:
    """Each row's seat, counted from 0. Where seats are only names, they are counted within each match."""
    spec, seat = plays.spec, pl.col("seat")
    place = seat.replace_strict(spec.seats, range(len(spec.seats)))
    if len(spec.seats) > spec.most_seats:
        place = seat.rank("dense").over("episode") - 1
    return plays.table.select(place).to_series().to_numpy().astype(np.int64)


@dataclass(frozen=True)
class Transitions:
    """The rows of the cloned seats, stint by stint. Anyone else is part of the world.

    A *moment* is a step at which any of them moved.
    """

    framing: Framing
    frames: Floats
    """With the action that was then taken in place of the last one."""
    next_frames: Floats
    """The seat's next frame. After its last decision that has only the outcome."""
    masks: Floats
    """No columns where the log has none."""
    stints: Ints
    episodes: Ints
    seats: Ints
    moments: Ints
    rows: Ints
    """[moments, seats], or `NOBODY`."""
    bounds: Ints
    """Where each episode's moments start."""
    sources: Ints
    """[episodes, seats, other seats]: whose action each slot of a frame holds, or `NOBODY` if the world's."""

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        plays, framing = dataset.plays, Framing(dataset.code)
        spec, (order, bounds), places = dataset.code.spec, plays.stints, place_seats(plays)
        stints = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        kept = (np.bincount(stints, dataset.chosen[order]) > 0)[stints]
        rows, stints = order[kept], stints[kept]

        frames, next_frames = (each[rows] for each in _pair_frames(plays, framing))
        episodes, seats, steps = plays.episode_index[rows], places[rows], plays.table["step"].to_numpy()
        moved = np.sort(rows)
        starts = moved[runs(plays.episode_index[moved], steps[moved])[:-1]]
        moments = np.searchsorted(starts, rows, "right") - 1
        by_moment = np.full((len(starts), spec.most_seats), NOBODY)
        by_moment[moments, seats] = np.arange(len(rows))
        numbers = np.full((len(plays.episodes), spec.most_seats), None)
        numbers[episodes, seats] = plays.table["seat"].to_numpy()[rows]
        masks = plays.masks(spec)
        return cls(
            framing,
            frames,
            next_frames,
            np.empty((len(rows), 0), np.float32) if masks is None else masks[rows].astype(np.float32),
            stints,
            episodes,
            seats,
            moments,
            by_moment,
            np.searchsorted(plays.episode_index[starts], np.arange(len(numbers) + 1)),
            _find_sources(spec, numbers.tolist()),
        )

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def rewards(self) -> Floats:
        return self.next_frames[:, self.framing.results.stop - 1]

    @cached_property
    def is_last(self) -> Bools:
        return np.diff(self.stints, append=-1).astype(bool)

    @cached_property
    def is_company(self) -> Bools:
        """[rows, the frame's `others`]: the actions that are the world's to choose."""
        return np.repeat(
            self.sources[self.episodes, self.seats] == NOBODY, len(self.framing.code.sizes), axis=1
        )


def _pair_frames(plays: Plays, framing: Framing) -> tuple[Floats, Floats]:
    """The `frames` and `next_frames` of `Transitions`, for every row of the plays."""
    order, bounds = plays.stints
    lasts, table = order[bounds[1:] - 1], plays.table.with_columns(is_end=False)
    # One more row for each seat, at the end of its match, is told how its last decision turned out.
    ends = table[lasts].with_columns(step=pl.col("step").max().over("episode") + 1, is_end=True)
    longer = replace(plays, table=pl.concat([table, ends]))
    frames, real = framing.of_plays(longer), np.flatnonzero(~longer.table["is_end"].to_numpy())
    later = np.empty(len(longer), np.int64)
    later[longer.stints[0][:-1]] = longer.stints[0][1:]
    frames, next_frames = frames[real], frames[later[real]]
    next_frames[np.ix_(lasts, framing.seen)] = np.nan
    acted = np.r_[framing.own, framing.exact]
    frames[:, acted] = next_frames[:, acted]
    return frames, next_frames


def _find_sources(spec: Spec, numbers: list[list[int | None]]) -> Ints:
    """`numbers` has each episode's cloned seats as the log numbers them, and None for the rest."""
    sources = np.full((len(numbers), spec.most_seats, spec.other_seats), NOBODY)
    for episode, seated in enumerate(numbers if spec.other_seats else ()):
        taken = [(place, number) for place, number in enumerate(seated) if number is not None]
        for (own, number), (other, theirs) in permutations(taken, 2):
            if (slot := spec.slot(number, theirs)) is not None:
                sources[episode, own, slot] = other
    return sources
