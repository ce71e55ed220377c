"""Sight, cover and reach on a bare map. Nothing here allocates, so that a search can call it freely.

Buildings are solid: a place within one is on its roof. A `way` is a direction, of length 1.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from playalike.core.jit import compiled, tiered
from playalike.games.tactics.maps import (
    BLOCK_COUNTS,
    BLOCKS,
    BUILDING_COUNTS,
    HALF_LENGTH,
    HALF_WIDTH,
    LINK_COUNTS,
    LINKS,
)

RADIUS = 0.45
"""Of a unit, a barrel and a generator."""
GAP = 0.01
"""A walk stops this far short of what is in its way."""
LEAN, LINK_RADIUS = 1.5, 0.8
"""How near a wall one must be to fire over it freely, and how near a ladder or teleporter to use it."""
NOTHING = -1
Block: TypeAlias = Any


@compiled
def length(offset: complex) -> float:
    # Unlike `abs`, this rounds alike on every machine.
    return math.sqrt(offset.real * offset.real + offset.imag * offset.imag)


@tiered
def towards(start: complex, end: complex) -> complex:
    """The way from one place to another, or 0 if they are the same."""
    return (end - start) * (1 / max(length(end - start), 1e-12))


@compiled
def turned(way: complex, degrees: float) -> complex:
    return way * complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))


@compiled
def heading(way: complex) -> float:
    # Adding zero makes -0 into 0, so that both seats call the same way 180°.
    return math.degrees(math.atan2(way.imag + 0.0, way.real))


@tiered
def on_map(place: complex) -> complex:
    x, y = HALF_LENGTH - RADIUS, HALF_WIDTH - RADIUS
    return complex(min(max(place.real, -x), x), min(max(place.imag, -y), y))


@compiled
def contains(block: Block, place: complex) -> bool:
    return bool(block.left < place.real < block.right and block.bottom < place.imag < block.top)


@tiered
def roof_at(area: int, place: complex) -> int:
    """The index of the building there, or `NOTHING`. `area` is always the index of the map."""
    for index in range(BUILDING_COUNTS[area]):
        if contains(BLOCKS[area, index], place):
            return index
    return NOTHING


@tiered
def link_at(area: int, place: complex) -> int:
    """The index of the link that can be taken from there, or `NOTHING`."""
    for index in range(LINK_COUNTS[area]):
        if length(LINKS[area, index].start - place) <= LINK_RADIUS:
            return index
    return NOTHING


@compiled
def span(low: float, high: float, start: float, pace: float) -> tuple[float, float]:
    """On one axis: how far a ray has gone when it comes between two bounds, and when it leaves."""
    if pace == 0:
        return (-np.inf, np.inf) if low <= start <= high else (np.inf, -np.inf)
    one, other = (low - start) / pace, (high - start) / pace
    return min(one, other), max(one, other)


@compiled
def to_block(block: Block, start: complex, way: complex, margin: float) -> float:
    """How far a ray goes to enter a block grown by a margin: infinity if it misses or starts inside."""
    in_x, out_x = span(block.left - margin, block.right + margin, start.real, way.real)
    in_y, out_y = span(block.bottom - margin, block.top + margin, start.imag, way.imag)
    enters, leaves = max(in_x, in_y), min(out_x, out_y)
    return enters if -GAP < enters < leaves and leaves > 0 else np.inf


@compiled
def to_disc(middle: complex, radius: float, start: complex, way: complex) -> float:
    """How far a ray goes to enter a disc whose middle is ahead of it: infinity if it misses."""
    ahead = (middle - start) * way.conjugate()
    if ahead.real <= 0 or abs(ahead.imag) >= radius:
        return np.inf
    return max(ahead.real - math.sqrt(radius * radius - ahead.imag * ahead.imag), 0.0)


@tiered
def is_clear(area: int, start: complex, end: complex) -> bool:
    """Whether no building is between two places. One that either is on is not, nor any if both are up."""
    distance, way = length(end - start), towards(start, end)
    for index in range(BUILDING_COUNTS[area]):
        block = BLOCKS[area, index]
        if to_block(block, start, way, 0.0) < distance and not contains(block, end):
            return roof_at(area, start) != NOTHING and roof_at(area, end) != NOTHING
    return True


@tiered
def is_covered(area: int, shooter: complex, target: complex) -> bool:
    """Whether a wall is in the line of fire, other than one that the shooter leans over or looks down on."""
    distance, way = length(target - shooter), towards(shooter, target)
    for index in range(BUILDING_COUNTS[area], BLOCK_COUNTS[area]):
        if LEAN < to_block(BLOCKS[area, index], shooter, way, 0.0) < distance:
            return roof_at(area, shooter) == NOTHING and roof_at(area, target) == NOTHING
    return False


@tiered
def to_building(area: int, start: complex, way: complex) -> float:
    """How far a ray goes before a building or the edge of the map stops it."""
    least = to_edge(-HALF_LENGTH, HALF_LENGTH, -HALF_WIDTH, HALF_WIDTH, 0.0, start, way)
    for index in range(BUILDING_COUNTS[area]):
        least = min(least, to_block(BLOCKS[area, index], start, way, 0.0))
    return max(least, 0.0)


@compiled
def to_edge(
    left: float, right: float, bottom: float, top: float, margin: float, start: complex, way: complex
) -> float:
    """From inside a rectangle, how far a ray goes to come within a margin of its edge."""
    across = span(left + margin, right - margin, start.real, way.real)[1]
    return min(across, span(bottom + margin, top - margin, start.imag, way.imag)[1])


@compiled
def free_run(area: int, start: complex, way: complex) -> float:
    """How far a unit can walk before a block, or the edge of its roof or of the map, stops it."""
    roof = roof_at(area, start)
    if roof != NOTHING:
        block = BLOCKS[area, roof]
        return max(to_edge(block.left, block.right, block.bottom, block.top, RADIUS, start, way) - GAP, 0.0)
    least = to_edge(-HALF_LENGTH, HALF_LENGTH, -HALF_WIDTH, HALF_WIDTH, RADIUS, start, way)
    for index in range(BLOCK_COUNTS[area]):
        least = min(least, to_block(BLOCKS[area, index], start, way, RADIUS))
    return max(least - GAP, 0.0)


@tiered
def hit_chance(distance: float, spread: float) -> float:
    """Of a round that is aimed at the middle of a unit, and strays by up to `spread` degrees."""
    return 1.0 if distance <= RADIUS else min(math.degrees(math.asin(RADIUS / distance)) / spread, 1.0)
