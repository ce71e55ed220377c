"""What stands where. Places are complex: x + y·1j, in metres from the middle.

Every map looks the same from both ends, so a seat may always think of itself as seat 0. What comes in
pairs is listed in pairs: seat 0's at an even index, and then its twin.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Ints, Records

HALF_LENGTH, HALF_WIDTH = 12.0, 9.0
SIDES = (1.0, -1.0)
"""Multiplying by its side turns a place into what a seat sees, and back."""
LADDER_FOOT, LADDER_TOP = 0.6, 0.7
"""How far outside and inside the wall."""
POINTS, POINT_RADIUS = 3, 1.8
PROPS = 8
"""The most barrels and generators on a map."""

Rectangle: TypeAlias = tuple[float, float, float, float]
"""Left, right, bottom and top."""


@dataclass(frozen=True)
class HalfMap:
    """Seat 0's half of a map."""

    squad: tuple[str, ...]
    """A kit for each unit."""
    buildings: tuple[Rectangle, ...]
    walls: tuple[Rectangle, ...]
    ladders: tuple[tuple[complex, complex], ...]
    """A place on a building's edge, and the way out from it."""
    teleporter: tuple[complex, complex]
    barrels: tuple[complex, ...]
    generators: tuple[complex, ...] = ()
    """A side that loses all of its own is devastated."""
    flank: complex | None = None
    """A control point. Its twin and the middle of the map are the other two."""


PLANS = {
    "village": HalfMap(
        squad=("trooper", "gunner", "marksman", "scout"),
        buildings=((-8, -4.5, 2.8, 6.2), (-7, -4, -6.4, -2.8), (-1.3, 1.3, -1.6, 1.6)),
        walls=((-5.2, -4.7, -1.2, 1.2), (-2.2, 0.6, 5, 5.5)),
        ladders=((-8 + 4.5j, -1), (-5.5 - 2.8j, 1j)),
        teleporter=(-10.4 + 7.4j, -1.8 - 7.6j),
        barrels=(-2.9 + 3j, -2.6 - 3.7j, -1.1 - 4.2j),
    ),
    "square": HalfMap(
        squad=("trooper", "breacher", "gunner", "scout"),
        buildings=((-7.6, -4.6, -1.7, 1.7), (-5, -2.4, 3, 5.4), (-8.6, -5.6, -7.4, -4.8)),
        walls=((-3, -2.5, -4.6, -2.2), (-4.2, -3.7, 6.8, 9)),
        ladders=((-7.6 + 0j, -1), (-5 + 4.2j, -1)),
        teleporter=(-10.4 + 7.4j, -4 - 7.7j),
        barrels=(-0.7 + 3.3j, -7.4 + 6j),
        flank=6.6j,
    ),
    "depot": HalfMap(
        squad=("sapper", "trooper", "breacher", "marksman"),
        buildings=((-7.4, -4.6, 3.4, 7), (-7, -4.4, -6, -2.6), (-2.4, 2.4, -1.1, 1.1)),
        walls=((-6.4, -5.9, -1, 1.6), (-2.4, -0.2, -5.6, -5.1)),
        ladders=((-6 + 3.4j, -1j), (-2.4 + 0j, -1)),
        teleporter=(-8.6 + 0j, -2.6 + 7.6j),
        barrels=(-2.6 + 3.6j, -1.2 + 4.3j),
        generators=(-9.6 + 6.4j, -9.2 - 6.4j),
    ),
    "outpost": HalfMap(
        squad=("sapper", "scout", "gunner"),
        buildings=((-8.2, -5.4, -2, 2), (-3.8, -0.8, 2.6, 5.2)),
        walls=((-3, -2.5, -2.2, 0.6), (-7.4, -4.8, -5.2, -4.7), (-7, -6.5, 4.6, 7.2)),
        ladders=((-8.2 + 0j, -1), (-3.8 + 3.9j, -1)),
        teleporter=(-10.4 - 7.4j, -4.4 + 7.6j),
        barrels=(-2.4 - 4.2j, -3.6 - 7.2j, -8.6 + 4.6j),
        generators=(-9.6 + 7j,),
        flank=1.2 + 6.8j,
    ),
}
MAPS = tuple(PLANS)

BLOCK = np.dtype([*((edge, "f8") for edge in ("left", "right", "bottom", "top")), ("is_tall", "?")], True)
"""A building is tall, and a wall is not."""
LINK = np.dtype([("start", "c16"), ("end", "c16"), ("is_ladder", "?")], True)
"""One way up or down a ladder, or through a teleporter."""


def starts(plan: HalfMap) -> list[complex]:
    return [complex(-10.8, 2 * (len(plan.squad) / 2 - 0.5 - unit)) for unit in range(len(plan.squad))]


def _blocks(plan: HalfMap) -> list[tuple[Any, ...]]:
    both = [
        (*edges, is_tall)
        for is_tall, rectangles in ((True, plan.buildings), (False, plan.walls))
        for left, right, bottom, top in rectangles
        for edges in ((left, right, bottom, top), (-right, -left, -top, -bottom))
    ]
    # A building in the middle is its own twin.
    return list(dict.fromkeys(both))


def _links(plan: HalfMap) -> list[tuple[Any, ...]]:
    ladders = [(edge + LADDER_FOOT * out, edge - LADDER_TOP * out, True) for edge, out in plan.ladders]
    return [
        (side * start, side * end, is_ladder)
        for one, other, is_ladder in (*ladders, (*plan.teleporter, False))
        for start, end in ((one, other), (other, one))
        for side in SIDES
    ]


def _table(rows: Sequence[list[tuple[Any, ...]]], layout: np.dtype[np.void]) -> tuple[Records, Ints]:
    """A row for each map, padded to one length, and how much of each row counts."""
    table = np.zeros((len(rows), max(map(len, rows))), layout)
    for index, row in enumerate(rows):
        table[index, : len(row)] = row
    return table, np.array([len(row) for row in rows])


BLOCKS, BLOCK_COUNTS = _table([_blocks(plan) for plan in PLANS.values()], BLOCK)
BUILDING_COUNTS = BLOCKS["is_tall"].sum(axis=1)
"""Buildings come first among the blocks."""
LINKS, LINK_COUNTS = _table([_links(plan) for plan in PLANS.values()], LINK)
POINT_PLACES = np.array(
    [[(plan.flank or 0) * side for side in (*SIDES, 0)] for plan in PLANS.values()], "c16"
)
HAS_POINTS = np.array([plan.flank is not None for plan in PLANS.values()])
