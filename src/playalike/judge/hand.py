"""Measures of mouse, stick and button input at each decision. NaN marks where there is nothing to measure."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playalike.core.arrays import Bools, Floats, Ints, count_in_runs, only, runs
from playalike.judge.evidence import Evidence
from playalike.judge.windows import Windows

SNAP = 4.0
"""A snap is this many times the usual move, and then the hand all but stops."""
REVERSAL = 2 * np.pi / 3
SOON = 4
"""A correction begins within so many decisions of the stroke before it."""
FEWEST_STROKES = 4


@dataclass(frozen=True)
class Strokes:
    """Movements in one general direction. Each is noted at its last decision."""

    ticks: Floats
    distance: Floats
    peak: Floats
    """The top speed."""
    rise: Floats
    """The share of its time that it took to reach that."""
    is_corrected: Floats
    """For a large stroke, whether a shorter one soon goes back."""


@dataclass(frozen=True)
class Hand:
    evidence: Evidence
    name: str
    move: NDArray[np.complex64]
    """In multiples of the usual move."""

    @cached_property
    def speed(self) -> Floats:
        return np.abs(self.move)

    @cached_property
    def acceleration(self) -> Floats:
        acceleration: Floats = np.abs(self.evidence.diff(self.move))
        return acceleration

    @cached_property
    def turn(self) -> Floats:
        """Radians between this move and the last."""
        both = self.move * self.evidence.previous(self.move, 0).conj()
        return only(both != 0, np.abs(np.angle(both)))

    @cached_property
    def reversals(self) -> Floats:
        return only(self.turn >= 0, self.turn > REVERSAL)

    @cached_property
    def snaps(self) -> Floats:
        """Whether each move was a snap, noted at the decision after it."""
        last = self.evidence.previous(self.speed, 0)
        return only(last > 0, last > SNAP * np.maximum(self.speed, 1))

    @cached_property
    def strokes(self) -> Strokes:
        begins = (self.speed > 0) & ~(self.turn < np.pi / 2)
        rows, starts = np.flatnonzero(self.speed > 0), np.flatnonzero(begins[self.speed > 0])
        if not len(rows):
            return Strokes(*np.full((5, len(self.move)), np.nan, np.float32))
        ticks = np.diff(starts, append=len(rows))
        firsts, lasts, way = rows[starts], rows[starts + ticks - 1], np.add.reduceat(self.move[rows], starts)
        peak = np.maximum.reduceat(self.speed[rows], starts)
        at_peak = np.where(self.speed[rows] == np.repeat(peak, ticks), rows, len(self.move))
        rise = (np.minimum.reduceat(at_peak, starts) - firsts + 0.5) / ticks
        following, stint = np.roll(way, -1), self.evidence.stint[firsts]
        goes_back = ((following * way.conj()).real < 0) & (np.abs(following) < np.abs(way) / 2)
        is_soon = (np.roll(firsts, -1) - lasts <= SOON) & (np.diff(stint, append=-1) == 0)

        def noted(values: NDArray[Any]) -> Floats:
            spread = np.full(len(self.move), np.nan, np.float32)
            spread[lasts] = values
            return spread

        corrected = only(np.abs(way) > SNAP, goes_back & is_soon)
        return Strokes(*map(noted, (ticks, np.abs(way), peak, only(ticks > 2, rise), corrected)))

    def against_a_line(self, length: int) -> tuple[Floats, Floats]:
        """The speed of one straight sweep over the last moves, and how far the hand strayed from that."""
        moves = [np.nan_to_num(self.move)]
        while len(moves) < length:
            moves.append(self.evidence.previous(moves[-1], 0))
        sweep = np.mean(moves, axis=0)
        strays = np.abs(np.cumsum(moves[:-1] - sweep, axis=0))
        return np.abs(sweep), np.sqrt(np.square(strays).mean(axis=0))

    def speed_against_distance(self, windows: Windows) -> Floats:
        """The slope of a stroke's log top speed on its log distance. At 1, all take the same time."""
        return slope(np.log(self.strokes.distance), np.log(self.strokes.peak), windows)


def find_hands(evidence: Evidence) -> list[Hand]:
    hands = []
    for device, unit in zip(evidence.aim.devices, evidence.aim.units, strict=True):
        move = sum(way * evidence.move_of(name) for name, way in zip(device, (1, 1j), strict=False))
        name = " and ".join(column.partition(".")[2] for column in device)
        hands.append(Hand(evidence, name, np.asarray(move / np.float32(unit), np.complex64)))
    return hands


@dataclass(frozen=True)
class Button:
    evidence: Evidence
    name: str
    is_down: Bools

    @cached_property
    def presses(self) -> Bools:
        flags: Bools = self.is_down & ~self.evidence.previous(self.is_down, True)
        return flags

    @cached_property
    def gaps(self) -> Floats:
        """At a press, the decisions since the last."""
        age = self.evidence.since(self.presses)
        has_one_before = np.roll(self.presses[np.arange(len(age)) - age], 1)
        return only(self.presses & has_one_before, np.roll(age, 1) + 1)

    @cached_property
    def holds(self) -> Floats:
        """At a release, how long it was held."""
        age = count_in_runs(runs(self.is_down, self.evidence.stint))
        return only(~self.is_down & self.evidence.previous(self.is_down, False), np.roll(age, 1) + 1)

    def repeats(self, lengths: Floats) -> Floats:
        """Whether each of its `gaps` or `holds` is exactly as long as the one before."""
        rows = np.flatnonzero(lengths > 0)
        same = np.full(len(lengths), np.nan, np.float32)
        same[rows[1:]] = only(np.diff(self.evidence.stint[rows]) == 0, np.diff(lengths[rows]) == 0)
        return same


def find_buttons(evidence: Evidence) -> list[Button]:
    return [
        Button(evidence, control.name, evidence.actions[:, index] == control.encode(True))
        for index, control in enumerate(evidence.spec.controls)
        if control.name in evidence.aim.buttons
    ]


@dataclass(frozen=True)
class NearestTarget:
    """The target that is closest to where the player points."""

    evidence: Evidence

    @cached_property
    def offset(self) -> NDArray[np.complex64]:
        return np.asarray(self.evidence.target[:, 0] + 1j * self.evidence.target[:, 1], np.complex64)

    @cached_property
    def error(self) -> Floats:
        return np.abs(self.offset)

    @cached_property
    def closed(self) -> Floats:
        """The share of the last error that is gone, along its own direction. Above 1 is an overshoot."""
        last, count = self.evidence.previous(self.offset, np.nan), self.evidence.target[:, -1]
        is_same = (count == self.evidence.previous(count, -1)) & (np.abs(last) > 0)
        return only(is_same, np.clip(1 - (self.offset / np.where(is_same, last, 1)).real, -1, 2))

    def delays(self, button: Button) -> Floats:
        """At the first press after a target has appeared, the decisions since."""
        count = self.evidence.target[:, -1]
        appears = count > self.evidence.previous(count, np.inf)
        age = self.evidence.since(appears)
        start, presses = np.arange(len(age)) - age, np.cumsum(button.presses)
        is_first = button.presses & (presses - presses[start] + button.presses[start] == 1)
        return only(is_first & appears[start] & (count > 0), age)


def moving_mean(values: Floats, length: int, stint: Ints) -> Floats:
    """The mean over each decision and those before it in its stint, up to `length` in all."""
    sums = np.append(0, np.cumsum(np.nan_to_num(values), dtype=np.float64))
    counts = np.minimum(count_in_runs(runs(stint)) + 1, length)
    means: Floats = ((sums[1:] - sums[np.arange(1, len(sums)) - counts]) / counts).astype(np.float32)
    return means


def slope(x: Floats, y: Floats, windows: Windows) -> Floats:
    """The least-squares slope in each window, or NaN where there are too few points."""
    known = np.isfinite(x + y)
    x, y = only(known, x), only(known, y)
    mean = windows.means(x)
    variance = windows.means(x * x) - mean**2
    enough = (windows.means(known) * windows.sizes >= FEWEST_STROKES) & (variance > 1e-3)
    return only(enough, (windows.means(x * y) - mean * windows.means(y)) / np.where(enough, variance, 1))
