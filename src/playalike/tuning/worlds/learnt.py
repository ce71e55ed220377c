"""A world that was learnt from a log. Its matches start where recorded ones did."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.survey import Survey
from playalike.core.arrays import Bools, Floats, Ints, count_in_runs, runs
from playalike.core.game import Outcome
from playalike.sim.recording import Turn
from playalike.tuning.worlds.dynamics import Decided, Dynamics
from playalike.tuning.worlds.inputs import WorldInputs
from playalike.tuning.worlds.rules import NOBODY
from playalike.tuning.worlds.transitions import Transitions
from playalike.tuning.worlds.world import Episodes, Feedback, Scenario, World

WARM_UP = 200
"""A match that starts midway is first shown so many of each seat's earlier decisions."""
MOST_ROWS, MOST_CELLS, MOST_SLOTS = 150_000, 200_000_000, 2_000_000
"""Each column's rule looks at every other, so the work is the rows times the square of the columns."""


class Openings:
    """What a seat first sees, where others move before it does.

    No decision of its own leads to that, so it is taken from a recorded match that began the same way.
    """

    def __init__(self, recorded: Transitions) -> None:
        self._recorded, framing = recorded, recorded.framing
        firsts = runs(recorded.stints)[:-1]
        self.late = firsts[recorded.moments[firsts] > recorded.bounds[recorded.episodes[firsts]]]
        """The first rows of the seats that did not move at the start."""
        # Another seat's target is from a list of its own, and frames leave it out.
        is_target = np.isin(np.arange(len(framing.code.sizes)), list(framing.code.spec.targets))
        self._is_ignored = recorded.is_company | np.tile(is_target, framing.code.spec.other_seats)
        self._alike = defaultdict[bytes, list[int]](list)
        for row in self.late.tolist():
            self._alike[self._describe(row, recorded.frames[row, framing.others])].append(row)

    def choose(self, row: int, others: Floats, rng: np.random.Generator) -> int:
        """The row to start from in place of this one, now that the other seats have taken these actions."""
        alike = self._alike.get(self._describe(row, others), [row])
        return row if row in alike else alike[rng.integers(len(alike))]

    def _describe(self, row: int, others: Floats) -> bytes:
        recorded, framing = self._recorded, self._recorded.framing
        opener = recorded.rows[recorded.bounds[recorded.episodes[row]]].max()
        start = recorded.frames[opener, framing.seen], recorded.frames[row, framing.fixed]
        known: Floats = np.concatenate([*start, others[~self._is_ignored[row]]])
        return np.nan_to_num(known, nan=-1).tobytes()


@dataclass(frozen=True)
class LearntWorld(World):
    dynamics: Dynamics
    recorded: Transitions
    """The matches that can be played. They need not be those that it was learnt from."""
    keeps_lengths: bool = False
    """Whether no match may last longer than it did, as when it is only a part of one."""

    def start(self, scenarios: Sequence[Scenario], rng: np.random.Generator) -> "LearntEpisodes":
        episodes, lengths = np.array([each.episode for each in scenarios]), np.diff(self.recorded.bounds)
        may_run_on = self.dynamics.foresees_ends and not self.keeps_lengths
        longest = np.full(len(episodes), lengths.max()) if may_run_on else lengths[episodes]
        return LearntEpisodes(self, self.recorded.bounds[episodes], longest, rng)

    @cached_property
    def last_changes(self) -> list[Floats]:
        return [history.last_changes for history in self.dynamics.trace_lists(self.recorded)]

    @cached_property
    def openings(self) -> Openings:
        return Openings(self.recorded)

    @cached_property
    def upcoming(self) -> Ints:
        """[moments, seats]: each seat's first row from then on in its match, or `NOBODY`."""
        recorded, rows = self.recorded, self.recorded.rows
        moments = np.where(rows == NOBODY, len(rows), np.arange(len(rows))[:, None])
        moments = np.minimum.accumulate(moments[::-1])[::-1]
        ends = np.repeat(recorded.bounds[1:], np.diff(recorded.bounds))[:, None]
        return np.where(moments < ends, np.take_along_axis(rows, moments % len(rows), axis=0), NOBODY)


class LearntEpisodes(Episodes):
    """Arrays have a row for each seat of each match. A seat's next frame is drawn when it is next to move."""

    def __init__(self, world: LearntWorld, moments: Ints, lengths: Ints, rng: np.random.Generator) -> None:
        self._world, self._dynamics, recorded = world, world.dynamics, world.recorded
        self._framing, self._rng, self._lengths, self._step = recorded.framing, rng, lengths, 0
        rows = world.upcoming[moments]
        self._shape, self._seated = rows.shape, rows != NOBODY
        self._moving, rows = recorded.rows[moments] != NOBODY, rows.ravel()
        self._frames, self._masks = recorded.frames[rows], recorded.masks[rows]
        self._sources = self._by_seat(recorded.sources[recorded.episodes[rows], recorded.seats[rows]])
        self._is_company = recorded.is_company[rows]
        self._is_waiting = np.zeros(len(rows), bool)
        self._others = self._frames[:, self._framing.others].copy()
        """What each seat is yet to be told that the cloned seats did, as levels."""
        self._others[self._is_company] = np.nan
        late = np.flatnonzero(np.isin(rows, world.openings.late) & ~self._moving.ravel())
        self._late = dict(zip(late.tolist(), rows[late].tolist(), strict=True))

        self._memories = self._dynamics.inputs.blank_memory(len(rows))
        counts = np.minimum(rows - np.searchsorted(recorded.stints, recorded.stints[rows]), WARM_UP).clip(0)
        earlier = np.repeat(rows - counts, counts) + count_in_runs(np.append(0, np.cumsum(counts)))
        self._dynamics.inputs(
            recorded.frames[earlier], np.repeat(np.arange(len(rows)), counts), self._memories
        )
        features, things = self._dynamics.describe(self._frames, np.arange(len(rows)), self._memories.copy())
        self._decided = Decided(self._frames, features, things, [each[rows] for each in world.last_changes])

    def observe(self) -> Turn | None:
        if not self._moving.any():
            return None
        masks = self._by_seat(self._masks > 0) if self._masks.shape[1] else None
        return Turn(self._step, self._moving, self._by_seat(self._frames[:, self._framing.seen]), masks)

    def step(self, actions: Floats, movers: Bools | None = None) -> Feedback:
        """`movers` are the seats to move next, if any are given and the world does not end the match."""
        framing, (matches, seats) = self._framing, self._shape
        self._note(actions.reshape(matches * seats, -1))
        by_slot = actions[np.arange(matches)[:, None, None], self._sources]
        by_slot[self._sources == NOBODY] = np.nan
        levels = framing.as_levels(by_slot).reshape(self._others.shape)
        self._others = np.where(np.isnan(levels), self._others, levels)

        was_on, self._step = self._moving.any(axis=1), self._step + 1
        features = self._by_seat(self._decided.features)
        self._moving = self._dynamics.turns.draw(features, self._moving, self._seated, self._rng)
        if movers is not None:
            is_given = movers.any(axis=1) & self._moving.any(axis=1)
            self._moving[is_given] = movers[is_given]
        self._moving &= (was_on & (self._step < self._lengths))[:, None]
        ended = was_on & ~self._moving.any(axis=1)
        due = np.flatnonzero((self._moving | ended[:, None]).ravel() & self._is_waiting)
        doubts = np.zeros(matches * seats, np.float32)
        results = np.full_like(self._frames[:, framing.results], np.nan)
        if self._late:
            self._seat_latecomers()
        if len(due):
            doubts[due] = self._advance(due)
            results[due] = self._frames[due, framing.results]
            self._tell_of_company(due, by_slot.reshape(matches * seats, -1))
        results = self._by_seat(results)
        return Feedback(
            Outcome(results[:, :, -1], results[:, :, :-1]), by_slot, ended, self._by_seat(doubts).max(axis=1)
        )

    def _note(self, actions: Floats) -> None:
        framing, rows = self._framing, np.flatnonzero(self._moving)
        self._frames[rows, framing.exact] = actions[rows]
        self._frames[rows, framing.own] = framing.as_levels(actions[rows])
        self._decided.features[rows], things = self._dynamics.describe(
            self._frames[rows], rows, self._memories
        )
        for kept, new in zip(self._decided.things, things, strict=True):
            kept[rows] = new
        self._is_waiting[rows], self._others[rows] = True, np.nan

    def _seat_latecomers(self) -> None:
        recorded, moving = self._world.recorded, self._moving.ravel()
        for seat in [seat for seat in self._late if moving[seat]]:
            row = self._world.openings.choose(self._late.pop(seat), self._others[seat], self._rng)
            self._frames[seat], self._masks[seat] = recorded.frames[row], recorded.masks[row]

    def _advance(self, due: Ints) -> Floats:
        kept, seats, framing = self._decided, self._shape[1], self._framing
        places = np.full(self._seated.size, NOBODY)
        places[due] = np.arange(len(due))
        decided = Decided(
            kept.frames[due], kept.features[due], *([each[due] for each in part] for part in kept[2:])
        )
        peers, goes_on = places.reshape(self._shape)[due // seats], self._moving.ravel()[due]
        successor = self._dynamics.draw_next(
            decided, self._others[due], self._is_company[due], goes_on, peers, due % seats, self._rng
        )
        self._frames[due], self._masks[due], self._is_waiting[due] = successor.frames, successor.masks, False
        for changes, new in zip(kept.last_changes, successor.last_changes, strict=True):
            changes[due] = new
        for part in framing.code.spec.mask_slices.values() if self._masks.shape[1] else ():
            self._masks[~(self._masks[:, part] > 0).any(axis=1), part] = 1
        return successor.doubts

    def _tell_of_company(self, due: Ints, others: Floats) -> None:
        """Fills in what the world's own players did, which was drawn as levels."""
        code = self._framing.code
        for column in np.flatnonzero(self._is_company[due].any(axis=0)).tolist():
            levels = self._frames[due, self._framing.others.start + column]
            known = self._is_company[due, column] & ~np.isnan(levels)
            bins, levels = code.bins.get(column % len(code.sizes)), levels[known]
            others[due[known], column] = levels if bins is None else bins.typical()[levels.astype(int)]

    def _by_seat(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.reshape(*self._shape, *values.shape[1:])


def learn_world(dataset: Dataset, seed: int) -> LearntWorld:
    """Its cost does not grow with the log. Its matches are the dataset's, whose code has the geometry."""
    recorded, sample = Transitions.of(dataset), dataset.sample(count_affordable_rows(dataset))
    inputs = WorldInputs(Survey(sample, sample is not dataset))
    learnt_from = recorded if sample is dataset else Transitions.of(sample)
    return LearntWorld(Dynamics(inputs, learnt_from, np.random.default_rng(seed)), recorded)


def count_affordable_rows(dataset: Dataset) -> int:
    spec = dataset.code.spec
    columns = len(spec.observations) + len(spec.afters) + len(spec.controls) * (1 + spec.other_seats)
    if any(column.startswith("legal.") for column in dataset.plays.table.columns):
        columns += spec.mask_width
    return min(MOST_ROWS, MOST_CELLS // columns**2, MOST_SLOTS // max(sum(x.slots for x in spec.lists), 1))
