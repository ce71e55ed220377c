"""Sight, fire and reach among the units and objects of a board. Nothing here changes it, or allocates."""

import numpy as np

from playalike.core.jit import compiled, tiered
from playalike.games.tactics.arms import WEAPONS
from playalike.games.tactics.geometry import (
    GAP,
    NOTHING,
    RADIUS,
    free_run,
    is_clear,
    length,
    roof_at,
    to_disc,
    towards,
)
from playalike.games.tactics.maps import PROPS
from playalike.games.tactics.state import SQUAD, UNITS, Board, Unit

SIGHT, ROOF_SIGHT, CLOAKED_SIGHT = 10.0, 15.0, 2.0
WATCHED_COSINE = 0.5
"""Overwatch covers 60° to either side."""


@tiered
def sight(area: int, place: complex) -> float:
    return SIGHT if roof_at(area, place) == NOTHING else ROOF_SIGHT


@tiered
def sees_place(area: int, start: complex, end: complex) -> bool:
    """A unit looks all round."""
    return length(end - start) <= sight(area, start) and is_clear(area, start, end)


@compiled
def sees(area: int, looker: Unit, other: Unit) -> bool:
    if looker.health <= 0 or (other.cloak > 0 and length(other.place - looker.place) > CLOAKED_SIGHT):
        return False
    return sees_place(area, looker.place, other.place)


@tiered
def is_seen(board: Board, seat: int, other: Unit) -> bool:
    """What one unit sees, its whole side does."""
    for index in range(seat * SQUAD, (seat + 1) * SQUAD):
        if sees(board.area, board.units[index], other):
            return True
    return False


@compiled
def is_watched(area: int, watcher: Unit, other: Unit) -> bool:
    """Whether a unit on overwatch would fire at the other, where it is now."""
    if not watcher.watching or length(other.place - watcher.place) > WEAPONS[watcher.weapon].range:
        return False
    ahead = (towards(watcher.place, other.place) * watcher.facing.conjugate()).real
    return ahead >= WATCHED_COSINE and sees(area, watcher, other)


@compiled
def first_struck(board: Board, start: complex, way: complex, reach: float) -> tuple[int, float]:
    """What a round would strike, and how far away: a unit, `UNITS` + an object, or `NOTHING`."""
    struck, least = NOTHING, np.inf
    for index in range(UNITS + PROPS):
        if index < UNITS:
            place, health = board.units[index].place, board.units[index].health
        else:
            place, health = board.objects[index - UNITS].place, board.objects[index - UNITS].health
        if health > 0:
            distance = to_disc(place, RADIUS, start, way)
            if distance < least and distance <= reach and is_clear(board.area, start, place):
                struck, least = index, distance
    return struck, least


@tiered
def open_run(board: Board, start: complex, way: complex) -> float:
    """How far a unit can walk before the map or an object stops it. Units make way for each other."""
    least = free_run(board.area, start, way)
    for index in range(PROPS):
        if board.objects[index].health > 0:
            least = min(least, to_disc(board.objects[index].place, 2 * RADIUS, start, way) - GAP)
    return max(least, 0.0)


@compiled
def unit_at(board: Board, place: complex, but: int) -> int:
    """Who, apart from unit `but`, leaves no room to stand there; or `NOTHING`."""
    for index in range(UNITS):
        unit = board.units[index]
        if index != but and unit.health > 0 and length(unit.place - place) < 2 * RADIUS:
            return index
    return NOTHING


@tiered
def walk_length(board: Board, index: int, way: complex, wanted: float) -> float:
    """How far a unit gets, if nothing fires on it. It stops short of a place that is taken."""
    start = board.units[index].place
    distance = min(wanted, open_run(board, start, way))
    while distance > 0:
        other = unit_at(board, start + way * distance, index)
        if other == NOTHING:
            return distance
        entry = to_disc(board.units[other].place, 2 * RADIUS, start, way)
        distance = min(entry, distance) - GAP if entry < np.inf else 0.0
    return 0.0
