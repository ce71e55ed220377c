"""Which columns wrap round, as angles do, and after how much."""

import math

import numpy as np

from playalike.clones.geometry import names
from playalike.clones.geometry.tracks import FEWEST_STEPS, Tracks, known, wrap
from playalike.core.arrays import Floats

PLAIN_TURNS = (360.0, math.tau, 65_536.0)
"""A full turn in the units that a range alone gives away."""
TURNS = (*PLAIN_TURNS, 1.0, 256.0, 4_096.0, 2.0, 400.0, 1_024.0, 2_048.0, 6_400.0, 36_000.0, 2.0**32)
ROUNDING = 1.002


def find_periods(tracks: Tracks) -> dict[str, float]:
    periods = {name: _find_period(tracks, name) for name in tracks.columns}
    return {name: period for name, period in periods.items() if period}


def _find_period(tracks: Tracks, name: str) -> float | None:
    values, span = known(tracks.columns[name]), tracks.span(name)
    if len(values) < FEWEST_STEPS or not span:
        return None
    is_angle = names.says(name, names.ANGLE) and not names.says(name, names.VELOCITY | names.AMOUNT)
    turn = next((turn for turn in TURNS if 0.74 * turn <= span <= ROUNDING * turn), None)
    low, high = values.min(), values.max()
    if turn and not (low >= 0 or max(-low, high) <= ROUNDING * turn / 2):
        turn = None
    # A control may be how far to turn, with flicks of half a turn, so it must be seen to wrap.
    if is_angle and turn in PLAIN_TURNS and name.startswith("obs."):
        return turn
    change = tracks.difference(tracks.columns[name])
    is_filled = turn and span > (0.95 if turn in PLAIN_TURNS else 0.985) * turn
    is_filled = is_filled and not names.says(name, names.AMOUNT)
    if turn and (is_angle or is_filled) and _wraps(tracks.columns[name], change, turn, is_angle):
        return turn
    # Any other period, as of a screen whose edges join. What leaps one way only may be a respawn.
    leaps = np.flatnonzero(np.abs(change) > 0.75 * span)
    if names.says(name, names.AMOUNT) or len(np.unique(np.sign(change[leaps]))) < 2:
        return None
    widths = known(np.abs(change[leaps] - change[leaps - 1]))
    period = float(f"{max(np.median(widths) if len(widths) else 0, span):.3g}")
    return period if _wraps(tracks.columns[name], change, period, is_angle, fewest=4) else None


def _wraps(values: Floats, change: Floats, period: float, is_angle: bool, fewest: int = 1) -> bool:
    """Whether the column leaps from end to end only to go on as before, unlike a timer or a stick."""
    sizes = np.abs(change) / period
    leaps = np.flatnonzero(sizes > 0.75)
    if len(leaps) < fewest or np.count_nonzero((sizes > 0.25) & (sizes <= 0.75)) > len(leaps):
        return False
    steps = known(wrap(change, period))
    steps = steps[steps != 0]
    if len(steps) < FEWEST_STEPS:
        return False
    across = np.abs(wrap(change[leaps], period))
    if not 0 < np.median(across) <= 2 * np.quantile(np.abs(steps), 0.99):
        return False
    if is_angle:
        return True
    turns_both_ways = 0.02 < np.mean(steps > 0) < 0.98
    # A meter that is filled or emptied at a stroke always lands on its end, and small counts leap by chance.
    lands_anywhere = period in PLAIN_TURNS or len(np.unique(values[leaps + 1])) > max(2, len(leaps) // 20)
    return bool(turns_both_ways and lands_anywhere and np.median(np.abs(steps)) < period / 16)
