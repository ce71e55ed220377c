"""Everything that a seat may know at a decision, as one row of numbers.

A frame has the set-up, the seat and the present observation, and the *news* since the seat's last
decision: what it did, what followed, and what the other seats did. That is exactly what an agent's
public calls give it in play. Unknown values are NaN, and actions are levels. After these named
columns come the seat's last action exactly, in the array form, and the observation's lists.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from playalike.clones.actions import UNKNOWN, ActionEncoder
from playalike.clones.operations import Operation, bucket, column
from playalike.core.agent import Seat
from playalike.core.arrays import Bools, Floats, Ints, runs
from playalike.core.jit import tiered
from playalike.core.jit.background import waiting
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Role

MOST_PLAIN_CELLS = 50_000


@dataclass(frozen=True)
class FrameColumn:
    """A column of the frame, under the name that a user would give it."""

    name: str
    index: int
    size: int
    """Its levels, or 0 for a number."""

    @property
    def signal(self) -> Operation:
        return column(self.index, self.size)

    @property
    def presence(self) -> Operation:
        """One level, for wherever the column is known."""
        return bucket(self.signal, [])


def comes_and_goes(values: Floats, openings: Bools) -> bool:
    """Whether a column is known at only some decisions, besides a seat's first, which has no news."""
    return bool(np.isnan(values[~openings]).any() and not np.isnan(values).all())


class Framing:
    """Where each thing stands in a frame, and how frames are made."""

    def __init__(self, code: ActionEncoder) -> None:
        self.code, self._spec = code, code.spec
        spec = code.spec

        def fields(role: Role) -> list[tuple[str, int]]:
            return [
                (f"{role}.{f.name}", len(f.values) if isinstance(f, Choice) else 0) for f in spec.fields(role)
            ]

        def controls(prefix: str) -> list[tuple[str, int]]:
            return [
                (f"{prefix}.{c.name}", int(size)) for c, size in zip(spec.controls, code.sizes, strict=True)
            ]

        other_names = (
            ["other"] if spec.other_seats == 1 else [f"other{n + 1}" for n in range(spec.other_seats)]
        )
        parts = [
            [*fields("setup"), ("seat", len(spec.seats))],
            fields("obs"),
            controls("last"),
            [*fields("after"), ("reward", 0)],
            [item for name in other_names for item in controls(name)],
        ]
        ends = list(accumulate(map(len, parts)))
        self.fixed, self.observed, self.own, self.results, self.others = map(slice, [0, *ends], ends)
        self.outcome = slice(self.results.start, self.others.stop)
        """What only `outcome` tells an agent."""
        named = (item for part in parts for item in part)
        self.columns = [FrameColumn(name, index, size) for index, (name, size) in enumerate(named)]

        self.exact = slice(len(self.columns), len(self.columns) + len(spec.controls))
        starts = list(accumulate((items.width for items in spec.lists), initial=self.exact.stop))
        self.lists, self.width = list(map(slice, starts, starts[1:])), starts[-1]
        self.seen = np.r_[self.observed, self.exact.stop : self.width]
        """Where an observation in the array form goes."""

    def locate(self, name: str) -> FrameColumn:
        """An observation by its full name or, for `act.NAME`, that control as it last was."""
        if name in (controls := self._spec.columns("act")):
            return FrameColumn(name, self.exact.start + controls.index(name), 0)
        return self.columns[self.observed.start + self._spec.columns("obs").index(name)]

    def as_levels(self, actions: Floats) -> Floats:
        levels = self.code.levels(actions)
        return np.where(levels == UNKNOWN, np.nan, levels).astype(np.float32)

    def opening(self, seats: Sequence[Seat]) -> Floats:
        """Frames before anything has been seen."""
        frames = np.full((len(seats), self.width), np.nan, np.float32)
        seat_field = Choice("seat", self._spec.seats)
        for frame, seat in zip(frames, seats, strict=True):
            frame[self.fixed] = [*self._spec.encode("setup", seat.setup), seat_field.encode(seat.number)]
        return frames

    def of_plays(self, plays: Plays) -> Floats:
        """A frame for each row."""
        spec = self._spec
        order, bounds = plays.stints
        first = np.empty_like(order)
        first[order] = np.repeat(order[bounds[:-1]], np.diff(bounds))
        before = plays.previous(np.arange(len(plays)), UNKNOWN)

        seats = plays.table["seat"]
        places = seats.replace_strict(spec.seats, range(len(spec.seats)), default=UNKNOWN).to_numpy()
        actions = plays.array("act", spec)
        levels = self.as_levels(actions)
        results = np.column_stack([plays.array("after", spec), plays.rewards()])
        frames = np.empty((len(plays), self.width), np.float32)
        seat_codes = np.where(places == UNKNOWN, np.nan, places)
        frames[:, self.fixed] = np.column_stack([plays.array("setup", spec)[first], seat_codes])
        frames[:, self.observed] = plays.array("obs", spec)
        frames[:, self.own] = plays.previous(levels, np.nan)
        frames[:, self.exact] = plays.previous(actions, np.nan)
        frames[:, self.exact.stop :] = plays.listed(spec)
        frames[:, self.results] = plays.previous(results, np.nan)
        moments = runs(plays.episode_index, plays.table["step"].to_numpy())
        others = np.full((len(plays), spec.other_seats, levels.shape[1]), np.nan, np.float32)
        if spec.other_seats:
            with waiting(others.size > MOST_PLAIN_CELLS):
                _pass_on(levels, places.astype(np.int64), first, before, plays.episode_index, moments, others)
        # Another seat picks its target from a list of its own.
        others[:, :, list(spec.targets)] = np.nan
        frames[:, self.others] = others.reshape(len(plays), -1)
        return frames


@tiered
def _pass_on(
    levels: Floats, places: Ints, first: Ints, before: Ints, episodes: Ints, moments: Ints, others: Floats
) -> None:
    """Give each row the other seats' latest actions from its seat's last step up to, not at, its own."""
    slots = others.shape[1]
    moment_start = np.empty(len(levels), np.int64)
    episode_start = 0
    for moment in range(len(moments) - 1):
        start, stop = moments[moment], moments[moment + 1]
        moment_start[start:stop] = start
        if episodes[start] != episodes[episode_start]:
            episode_start = start
        for row in range(start, stop):
            for earlier in range(episode_start if first[row] == row else moment_start[before[row]], start):
                # The same numbering as `Spec.slot`.
                slot = 0 if slots == 1 else places[earlier] - (0 <= places[row] < places[earlier])
                if first[earlier] != first[row] and 0 <= slot < slots:
                    for control in range(levels.shape[1]):
                        if not np.isnan(levels[earlier, control]):
                            others[row, slot, control] = levels[earlier, control]
