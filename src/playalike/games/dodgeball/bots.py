"""The stock opponent: it fetches, closes in, leads its target exactly, and sidesteps at once."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from playalike.bots.machine import Moment, State
from playalike.core.arrays import Bools
from playalike.games.dodgeball import rules

RANGE, CLOSEST = 8.0, 5.0
AIMED_WITHIN = 6.0
SIDESTEPS = 0.6
"""The chance that, from one errand to the next, it minds the balls that come at it."""
LONGEST_ERRAND = 40
BALL_SPEED = 0.92 * rules.THROW * rules.STEPS_A_SECOND


def _pair(moment: Moment, name: str) -> Any:
    return np.nan_to_num(moment.seen[f"{name}_x"] + 1j * moment.seen[f"{name}_z"])


def _to_other(moment: Moment) -> Any:
    return _pair(moment, "other") - _pair(moment, "own")


def _whim(moment: Moment) -> Any:
    """Left or right, for as long as the errand lasts."""
    return np.where(moment.draw * 100 % 1 < 0.5, 1, -1)


def _inputs(moment: Moment, way: Any, *, shoot: bool = False, dash: ArrayLike = False) -> list[ArrayLike]:
    """Go this way, round any obstacle, and keep turning to where the opponent will be."""
    seen, obstacle = moment.seen, _pair(moment, "own_obstacle")
    across = way * obstacle.conj()
    barred = (np.abs(obstacle) < 1) & (across.real > 0.3 * np.abs(across))
    side = np.where(np.abs(across.imag) > 0.6 * np.abs(across), np.sign(across.imag), _whim(moment))
    way = np.where(barred, obstacle * 1j * side, way)
    way = way / np.maximum(np.abs(way), 1e-6)
    target = _to_other(moment) + _pair(moment, "other_speed") * seen.other_distance / BALL_SPEED
    off = (np.angle(target, deg=True) - seen.own_heading + 180) % 360 - 180
    sure = (np.abs(off) < AIMED_WITHIN) & (seen.other_in_view == 1) & (seen.other_distance < RANGE)
    x, z = (1 + np.sign(part) * (np.abs(part) > 0.38) for part in (way.real, way.imag))
    return [x, z, np.clip(off / rules.TURN, -1, 1), shoot & sure & (seen.other_safe == 0), dash]


def _hunt(moment: Moment) -> list[ArrayLike]:
    is_close = (moment.seen.other_distance < CLOSEST) & (moment.seen.other_in_view == 1)
    return _inputs(moment, _to_other(moment) * np.where(is_close, 1j * _whim(moment), 1), shoot=True)


def _sidestep(moment: Moment) -> list[ArrayLike]:
    away = _pair(moment, "threat_speed") * np.where(moment.seen.threat_miss < 0, -1j, 1j)
    return _inputs(moment, away, dash=_threatened(moment) & (moment.seen.threat_seconds < 0.2))


def _threatened(moment: Moment) -> Bools:
    threatened: Bools = (np.abs(moment.seen.threat_miss) < 1.1) & (moment.seen.threat_seconds < 0.6)
    return threatened


def _minds_a_threat(moment: Moment) -> Bools:
    return _threatened(moment) & (moment.draw < SIDESTEPS)


STATES = {
    "fetch": State(
        lambda m: _inputs(m, _pair(m, "to_ball")),
        {
            "sidestep": _minds_a_threat,
            "hunt": lambda m: m.seen.own_balls > 0,
            "fetch": lambda m: m.age >= LONGEST_ERRAND,
        },
    ),
    "hunt": State(
        _hunt,
        {
            "sidestep": _minds_a_threat,
            "fetch": lambda m: m.seen.own_balls == 0,
            "hunt": lambda m: m.age >= LONGEST_ERRAND,
        },
    ),
    "sidestep": State(_sidestep, {"fetch": lambda m: ~_threatened(m)}),
}
