"""The way round things. A walk is straight, so a long way is a leg at a time, from corner to corner."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Records
from playalike.core.jit import tiered
from playalike.games.tactics import maps
from playalike.games.tactics.geometry import GAP, NOTHING, RADIUS, length, link_at, roof_at, towards
from playalike.games.tactics.lines import open_run
from playalike.games.tactics.orders import PACE, USE_COST
from playalike.games.tactics.state import Board, openings

MOST_STOPS = 96
BERTH = 0.3
"""How wide of a corner a route passes."""
ARRIVED = 0.1
ROUTES = np.dtype(
    [("stops", "c16", (MOST_STOPS,)), ("lengths", "f4", (MOST_STOPS, MOST_STOPS)), ("count", "i8")]
)
"""The first stops are where the map's links end, in order. Lengths are of the shortest way between two."""
Routes: TypeAlias = Any


@cache
def all_routes(*, by_links: bool) -> Records:
    """For each map, with every barrel standing."""
    found = np.zeros(len(maps.MAPS), ROUTES)
    for area, (board, routes) in enumerate(zip(openings()["board"].copy(), found, strict=True)):
        links = maps.LINKS[area, : maps.LINK_COUNTS[area]]
        stops = [*links["end"], *_corners(board)]
        lengths = np.array([[abs(b - a) if is_open(board, a, b) else np.inf for b in stops] for a in stops])
        for end, start in enumerate(links["start"] if by_links else ()):
            lengths[stops.index(start), end] = USE_COST * PACE
        for via in range(len(stops)):
            lengths = np.minimum(lengths, lengths[:, via, None] + lengths[via])
        routes["count"] = count = len(stops)
        routes["stops"][:count], routes["lengths"][:count, :count] = stops, lengths
    return found


def _corners(board: np.void) -> list[complex]:
    area, props = board["area"], board["objects"]["place"][board["objects"]["health"] > 0]
    boxes = [block[:4] for block in maps.BLOCKS[area, : maps.BLOCK_COUNTS[area]].tolist()]
    boxes += [(at.real - RADIUS, at.real + RADIUS, at.imag - RADIUS, at.imag + RADIUS) for at in props]
    wide = RADIUS + BERTH
    return [
        complex(x, y)
        for left, right, bottom, top in boxes
        for x in (left - wide, right + wide)
        for y in (bottom - wide, top + wide)
        if abs(x) < maps.HALF_LENGTH - RADIUS and abs(y) < maps.HALF_WIDTH - RADIUS
        if not any(a - RADIUS < x < b + RADIUS and c - RADIUS < y < d + RADIUS for a, b, c, d in boxes)
    ]


@tiered
def is_open(board: Board, start: complex, end: complex) -> bool:
    """Whether one straight walk joins two places."""
    return open_run(board, start, towards(start, end)) + 2 * GAP >= length(end - start)


@tiered
def next_leg(board: Board, routes: Routes, start: complex, goal: complex) -> tuple[complex, bool]:
    """Where to walk now, or whether to take the link here instead. With no way there, it is the goal."""
    if is_open(board, start, goal):
        return goal, False
    onwards = np.full(routes.count, np.inf)
    for last in range(routes.count):
        stop = routes.stops[last]
        # A goal may be a barrel, or tight against a wall: near enough will do.
        is_near = open_run(board, stop, towards(stop, goal)) + 2.5 * RADIUS >= length(goal - stop)
        if is_near and roof_at(board.area, stop) == roof_at(board.area, goal):
            for first in range(routes.count):
                onwards[first] = min(onwards[first], routes.lengths[first, last] + length(goal - stop))
    best, least = goal, np.inf
    for first in range(routes.count):
        away = length(routes.stops[first] - start)
        if away > ARRIVED and away + onwards[first] < least and is_open(board, start, routes.stops[first]):
            best, least = routes.stops[first], away + onwards[first]
    link = link_at(board.area, start)
    return best, link != NOTHING and onwards[link] + USE_COST * PACE < least + ARRIVED
