"""Simulated players, who see enemies late, flick with overshoot, strafe, and fire in bursts."""

import cmath
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.raw.shooter.arena import SENSITIVITY, Controller, Record

HALF_VIEW = math.radians(45)
EARSHOT, TOO_CLOSE, ENEMY_RADIUS = 140, 190, 24


@dataclass(frozen=True)
class Habits:
    """Times are in ticks."""

    reaction: int
    gain: float
    """How far a flick goes, as a share of the way to its target."""
    flick: float
    """The time for a flick of 20 degrees."""
    scan: float
    """Degrees turned to the right to look for the next enemy."""
    strafe: float
    stand: float
    burst: float
    cease: float
    retreat: float
    """The chance on each tick of backing away from a close enemy."""


PLAYERS = {
    "sim_a": Habits(6, 1.25, 6.0, 60, strafe=8, stand=6, burst=24, cease=4, retreat=0.15),
    "sim_b": Habits(9, 1.05, 8.0, -45, strafe=22, stand=14, burst=10, cease=6, retreat=0.04),
    "sim_c": Habits(7, 0.95, 6.5, 50, strafe=4, stand=70, burst=5, cease=8, retreat=0.10),
    "sim_d": Habits(8, 1.18, 5.5, -55, strafe=14, stand=26, burst=16, cease=9, retreat=0.02),
    "sim_e": Habits(6, 1.10, 9.0, -65, strafe=11, stand=10, burst=7, cease=3, retreat=0.18),
    "sim_f": Habits(9, 1.32, 7.0, 48, strafe=7, stand=34, burst=32, cease=7, retreat=0.08),
}


class SimulatedPlayer(Controller):
    """Each of the hand, the trigger finger and the two pairs of keys is a generator with a value a tick."""

    def __init__(self, habits: Habits, seed: int) -> None:
        self._habits, self._random = habits, np.random.default_rng(seed)
        self._sightings: deque[list[Record]] = deque([[]] * habits.reaction)
        self._target: complex | None = None
        self._mouse, self._keys = self._aim(), (self._shoot(), self._strafe(), self._retreat())

    def decide(self, state: Record) -> Record:
        self._sightings.append([enemy for enemy in state["enemies"] if _is_noticed(_relative(state, enemy))])
        remembered = [_relative(state, enemy) for enemy in self._sightings.popleft()]
        self._target = min(remembered, key=lambda at: abs(at) + 300 * abs(cmath.phase(at)), default=None)
        return {"mouse_dx": next(self._mouse), "buttons": [key for key in map(next, self._keys) if key]}

    def _aim(self) -> Iterator[int]:
        habits, random = self._habits, self._random
        yield from [0] * habits.reaction
        while True:
            if self._target is None:
                yield from self._flick(habits.scan * random.normal(1, 0.2), 2 * habits.flick)
            elif not self._is_on_target(0.55):
                off = -math.degrees(cmath.phase(self._target))
                # Fitts's law: the time grows with the logarithm of the distance.
                ticks = habits.flick * (0.4 + 0.38 * math.log2(1 + abs(off) / 10))
                yield from self._flick(off * random.normal(habits.gain, 0.1) + random.normal(0, 0.5), ticks)
            else:
                yield 0

    def _flick(self, degrees: float, ticks: float) -> Iterator[int]:
        """A bell of speed with some tremor, then a short rest."""
        count = max(2, self._spell(ticks))
        bell = np.sin(np.pi * (np.arange(count) + 0.5) / count) ** 2
        counts = degrees / SENSITIVITY * bell / bell.sum() * self._random.normal(1, 0.05, count)
        yield from map(round, counts.tolist())
        yield from [0] * self._spell(2)

    def _shoot(self) -> Iterator[str]:
        while True:
            if self._is_on_target(1.4):
                yield from ["fire"] * self._spell(self._habits.burst)
                yield from [""] * self._spell(self._habits.cease)
            else:
                yield ""

    def _strafe(self) -> Iterator[str]:
        sides = self._random.permutation(["left", "right"]).tolist()
        while True:
            for side in sides:
                yield from [side] * self._spell(self._habits.strafe)
                yield from [""] * self._spell(self._habits.stand)

    def _retreat(self) -> Iterator[str]:
        while True:
            is_close = self._target is not None and abs(self._target) < TOO_CLOSE
            if is_close and self._random.random() < self._habits.retreat:
                yield from ["back"] * self._spell(11) + [""] * 4
            yield ""

    def _is_on_target(self, radii: float) -> bool:
        at = self._target
        return at is not None and at.real > 0 and abs(at.imag) < radii * ENEMY_RADIUS

    def _spell(self, ticks: float) -> int:
        return max(1, round(self._random.gamma(10, ticks / 10)))


def _relative(state: Record, enemy: Record) -> complex:
    """How far the enemy is ahead (the real part) and to the left."""
    offset = complex(enemy["x"] - state["pos"]["x"], enemy["y"] - state["pos"]["y"])
    return offset * cmath.rect(1, -math.radians(state["yaw"]))


def _is_noticed(at: complex) -> bool:
    return abs(cmath.phase(at)) < HALF_VIEW or abs(at) < EARSHOT
