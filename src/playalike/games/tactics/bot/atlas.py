"""The bot's simplified map: spots a metre apart, with the walk and the line of fire between every two.

A fare is the cost of a walk, in action points.
"""

import math
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from playalike.core.jit import compiled, tiered
from playalike.games.tactics import maps
from playalike.games.tactics.arms import BURST_COST, BURST_SPREAD, WEAPONS
from playalike.games.tactics.geometry import (
    NOTHING,
    RADIUS,
    hit_chance,
    is_clear,
    is_covered,
    length,
    link_at,
    roof_at,
    towards,
)
from playalike.games.tactics.harm import COVERED_SHARE
from playalike.games.tactics.lines import open_run
from playalike.games.tactics.orders import PACE, SLACK, USE_COST
from playalike.games.tactics.state import ACTION_POINTS, Board, openings

MOST_SPOTS = 448
FAR = 120
"""The fare to an unreachable spot. The sum of two still fits in a byte."""
BAND, BLOCKED, COVERED = 0.5, 63, 64
"""A line is its length in bands, plus `COVERED` if a wall is in it; or else `BLOCKED`."""
BLAST_CHANCE = 0.85
"""The share of a blast's damage to expect, as it lands a little off its mark."""
ATLAS = np.dtype(
    [
        ("count", "i8"),
        ("places", "c16", (MOST_SPOTS,)),
        ("roofs", "i8", (MOST_SPOTS,)),
        ("exits", "i8", (len(maps.LINKS[0]),)),  # The spot at which each link ends.
        ("fares", "u1", (MOST_SPOTS, MOST_SPOTS)),
        ("lines", "u1", (MOST_SPOTS, MOST_SPOTS)),
        # The damage to expect of a weapon, with so many points to spend, along a line.
        ("volleys", "f4", (len(WEAPONS), ACTION_POINTS + 1, 2 * COVERED)),
    ]
)
Atlas: TypeAlias = Any


@cache
def atlas_of(area: int) -> Atlas:
    """A map's atlas. It treats barrels as standing for the whole match."""
    board, atlas = openings()["board"].copy()[area], np.zeros(1, ATLAS)[0]
    exits = maps.LINKS["end"][area, : maps.LINK_COUNTS[area]]
    across, up = (np.arange(0.5 - half, half) for half in (maps.HALF_LENGTH, maps.HALF_WIDTH))
    places = [*exits, *(complex(x, y) for x in across for y in up if _has_room(board, x, y))]
    atlas["count"], atlas["places"][: len(places)] = len(places), places
    atlas["roofs"][: len(places)] = [roof_at(area, place) for place in places]
    atlas["exits"], atlas["volleys"] = range(len(atlas["exits"])), _volleys()
    chart(board, atlas)
    return atlas


def _has_room(board: Board, x: float, y: float) -> bool:
    area, props = board["area"], board["objects"]["place"][board["objects"]["health"] > 0]
    for left, right, bottom, top, is_tall in maps.BLOCKS[area, : maps.BLOCK_COUNTS[area]].tolist():
        inside = min(x - left, right - x, y - bottom, top - y)
        if inside > -RADIUS - 0.03 and (inside < RADIUS + 0.03 or not is_tall):
            return False
    return bool((np.abs(props - complex(x, y)) > 2 * RADIUS + 0.03).all())


@cache
def _volleys() -> Any:
    volleys = np.zeros(ATLAS["volleys"].shape, np.float32)
    distances, points = (np.arange(BLOCKED) + 0.5) * BAND, np.arange(ACTION_POINTS + 1)[:, None]
    for weapon, (_, _, _, cost, magazine, burst, blast) in enumerate(WEAPONS.tolist()):
        shot, bursts = (np.array([damage_of(weapon, kind, at) for at in distances]) for kind in (False, True))
        singly = np.minimum(points // cost, magazine) * shot
        bursting = (
            points // (BURST_COST * cost) * bursts * (burst > 0) + points % (BURST_COST * cost) // cost * shot
        )
        volleys[weapon, :, :BLOCKED] = np.maximum(singly, bursting)
        volleys[weapon, :, COVERED:] = volleys[weapon, :, :COVERED] * (1 if blast else COVERED_SHARE)
    return volleys


@tiered
def damage_of(weapon: int, is_burst: bool, distance: float) -> float:
    """What one order to fire is expected to do to a target in the open."""
    arm = WEAPONS[weapon]
    if distance - RADIUS > arm.range:
        return 0.0
    if is_burst:
        return float(arm.damage * arm.burst * hit_chance(distance, arm.spread * BURST_SPREAD))
    return float(arm.damage * (BLAST_CHANCE if arm.blast else hit_chance(distance, arm.spread)))


@compiled
def chart(board: Board, atlas: Atlas) -> None:
    fares, places = atlas.fares, atlas.places
    for one in range(atlas.count):
        for other in range(atlas.count):
            fares[one, other] = straight_fare(board, places[one], places[other])
            atlas.lines[one, other] = line_between(board.area, places[one], places[other])
        link = link_at(board.area, places[one])
        if link != NOTHING:
            fares[one, atlas.exits[link]] = min(fares[one, atlas.exits[link]], USE_COST)
    for via in range(atlas.count):
        for one in range(atlas.count):
            shorten(fares[one], int(fares[one, via]), fares[via])


@compiled
def shorten(fares: Any, first: int, onwards: Any) -> None:
    for spot in range(MOST_SPOTS):
        fares[spot] = min(fares[spot], np.uint8(first + onwards[spot]))


@tiered
def straight_fare(board: Board, start: complex, end: complex) -> int:
    """The fare of a straight walk, or `FAR` if it is blocked or takes more than a turn."""
    distance = length(end - start)
    if distance > ACTION_POINTS * PACE + SLACK:
        return FAR
    if distance > SLACK and open_run(board, start, towards(start, end)) < distance:
        return FAR
    return math.ceil(distance / PACE - SLACK)


@compiled
def line_between(area: int, start: complex, end: complex) -> int:
    if not is_clear(area, start, end):
        return BLOCKED
    return min(int(length(end - start) / BAND), BLOCKED - 1) + COVERED * is_covered(area, start, end)


@compiled
def nearest_spot(atlas: Atlas, area: int, place: complex) -> int:
    """The nearest spot, preferring one on the same roof, or on the ground if the place is."""
    nearest, least, roof = 0, np.inf, roof_at(area, place)
    for spot in range(atlas.count):
        offset = atlas.places[spot] - place
        away = offset.real * offset.real + offset.imag * offset.imag + FAR * (atlas.roofs[spot] != roof)
        if away < least:
            nearest, least = spot, away
    return nearest


@compiled
def fares_from(atlas: Atlas, board: Board, start: complex, fares: Any) -> None:
    """Fill in the fare to every spot from a place, which need not be one."""
    for spot in range(MOST_SPOTS):
        fares[spot] = FAR
    for via in range(atlas.count):
        first = straight_fare(board, start, atlas.places[via])
        if first < fares[via]:
            shorten(fares, first, atlas.fares[via])
    link = link_at(board.area, start)
    if link != NOTHING:
        shorten(fares, int(USE_COST), atlas.fares[atlas.exits[link]])


@tiered
def next_stop(atlas: Atlas, board: Board, start: complex, goal: int) -> int:
    """The spot to walk to now, by a cheapest way with few legs; or `NOTHING`, to take the link here."""
    stop, least = goal, 2.0 * FAR
    link = link_at(board.area, start)
    if link != NOTHING:
        stop, least = NOTHING, USE_COST + 1.001 * atlas.fares[atlas.exits[link], goal]
    for via in range(atlas.count):
        first = straight_fare(board, start, atlas.places[via])
        if first > 0 and first + 1.001 * atlas.fares[via, goal] < least:
            stop, least = via, first + 1.001 * atlas.fares[via, goal]
    return stop
