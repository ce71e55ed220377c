"""What a side knows, as seen from its own end: x points to the enemy's, and y to the left.

`SEEN` lays the same numbers out with arrays, so that compiled code can read `seen.foes[2].health`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Floats, Records
from playalike.core.game import NO_SEAT
from playalike.core.jit import compiled, tiered
from playalike.core.spec import Choice, Field, Number
from playalike.games.tactics import arms
from playalike.games.tactics.arms import WEAPON_NAMES, WEAPONS
from playalike.games.tactics.geometry import (
    NOTHING,
    RADIUS,
    heading,
    hit_chance,
    is_clear,
    is_covered,
    length,
    roof_at,
    to_disc,
    towards,
)
from playalike.games.tactics.lines import is_seen
from playalike.games.tactics.maps import HALF_LENGTH, HALF_WIDTH, HAS_POINTS, POINTS, PROPS, SIDES
from playalike.games.tactics.rules import squad_health
from playalike.games.tactics.state import (
    ACTION_POINTS,
    DECISIONS,
    HEALTH,
    MINES,
    OBJECT_KINDS,
    SEATS,
    SQUAD,
    TURNS,
    Board,
    Log,
    Unit,
)

FARTHEST = 30
Seen: TypeAlias = Any


def _count(name: str, most: int) -> Field:
    return Number(name, 0, int(most), whole=True)


def _flag(name: str) -> Field:
    return Choice(name, (False, True))


_PLACE = (Number("x", -HALF_LENGTH, HALF_LENGTH), Number("y", -HALF_WIDTH, HALF_WIDTH))
LOOKS = (
    *_PLACE,
    Number("facing", -180, 180),
    _count("health", HEALTH),
    Choice("weapon", WEAPON_NAMES),
    _count("shield", arms.SHIELD_STRENGTH),
    _count("cloak", arms.CLOAK_TURNS),
    *map(_flag, ("armoured", "watching", "on_roof")),
)
"""What anyone who sees a unit knows of it."""
_MOST_AMMO = WEAPONS["magazine"].max()
_OWN = (
    *LOOKS,
    _count("points", ACTION_POINTS),
    _count("ammo", _MOST_AMMO),
    Choice("spare", WEAPON_NAMES),
    _count("spare_ammo", _MOST_AMMO),
    *(_count(f"{name}s", 3) for name in arms.GADGET_NAMES),
)
TARGET = (
    *_PLACE,
    Number("distance", 0, FARTHEST),
    _count("health", HEALTH),
    Number("chance", 0, 1),
    *map(_flag, ("in_line", "covered", "flanks", "behind_friend")),
)
"""Of the nearest enemy in sight, from the selected unit."""
_PARTS: tuple[tuple[str, int, Sequence[Field]], ...] = (
    ("own", 1, _OWN),
    ("target", 1, TARGET),
    ("friend", SQUAD, _OWN),
    ("foe", SQUAD, (*LOOKS, _flag("standing"))),
    ("object", PROPS, (_count("health", OBJECT_KINDS["health"].max()),)),
    ("mine", MINES, _PLACE),
    ("point", POINTS, (Number("holder", -1, 1, whole=True),)),
    ("sound", 1, (*_PLACE, _count("age", SEATS * TURNS))),
)
_SINGLES = (
    _count("selected", SQUAD - 1),
    _count("squad_health", SQUAD * HEALTH),
    _count("foes_seen", SQUAD),
    Number("dominant", -1, 1, whole=True),
    Number("turn", 1, TURNS, whole=True),
    _flag("moves_first"),
    _count("decisions_left", DECISIONS),
)
OBSERVATIONS: tuple[Field, ...] = (
    *(
        replace(field, name=f"{part}{number if count > 1 else ''}_{field.name}")
        for part, count, fields in _PARTS
        for number in range(count)
        for field in fields
    ),
    *_SINGLES,
)


def _layout(fields: Sequence[Field]) -> list[Any]:
    return [(field.name, "f4") for field in fields]


SEEN = np.dtype(
    [(f"{part}s", _layout(of), (count,)) if count > 1 else (part, _layout(of)) for part, count, of in _PARTS]
    + _layout(_SINGLES)
)


def as_seen(observations: Floats) -> Records:
    """One `SEEN` for each row. It is a view, if the rows are contiguous float32."""
    return np.ascontiguousarray(observations, np.float32).view(SEEN).reshape(observations.shape[:-1])


@tiered
def observe_all(matches: Records, seen: Any) -> None:
    """`seen` starts as all unknown."""
    for index in range(len(matches)):
        for seat in range(SEATS):
            observe_units(matches[index].board, seat, seen[index, seat])
            observe_field(matches[index].board, matches[index].log, seat, seen[index, seat])


@compiled
def observe_units(board: Board, seat: int, seen: Seen) -> None:
    own, side = board.units[board.selected[seat]], SIDES[seat]
    describe_own(board.area, own, side, seen.own)
    seen.selected, seen.squad_health = board.selected[seat] % SQUAD, squad_health(board, seat)
    seen.foes_seen, nearest, least = 0, NOTHING, np.inf
    for number in range(SQUAD):
        describe_own(board.area, board.units[seat * SQUAD + number], side, seen.friends[number])
        index = (1 - seat) * SQUAD + number
        foe = board.units[index]
        seen.foes[number].standing = foe.health > 0
        if foe.health > 0 and is_seen(board, seat, foe):
            describe(board.area, foe, side, seen.foes[number])
            seen.foes_seen += 1
            if length(foe.place - own.place) < least:
                nearest, least = index, length(foe.place - own.place)
    if nearest != NOTHING and own.health > 0:
        describe_target(board, seat, own, board.units[nearest], seen.target)


@compiled
def describe(area: int, unit: Unit, side: float, seen: Any) -> None:
    seen.x, seen.y, seen.facing = unit.place.real * side, unit.place.imag * side, heading(unit.facing * side)
    seen.health, seen.weapon, seen.shield, seen.cloak = unit.health, unit.weapon, unit.shield, unit.cloak
    seen.armoured, seen.watching = unit.armoured, unit.watching
    seen.on_roof = roof_at(area, unit.place) != NOTHING


@compiled
def describe_own(area: int, unit: Unit, side: float, seen: Any) -> None:
    seen.health, seen.points = unit.health, unit.points
    if unit.health > 0:
        describe(area, unit, side, seen)
        seen.ammo, seen.spare, seen.spare_ammo = unit.ammo, unit.spare, unit.spare_ammo
        seen.grenades, seen.mines = unit.gadgets[arms.GRENADE], unit.gadgets[arms.MINE]
        seen.cloaks, seen.shields = unit.gadgets[arms.CLOAK], unit.gadgets[arms.SHIELD]
        seen.armours = unit.gadgets[arms.ARMOUR]


@compiled
def describe_target(board: Board, seat: int, own: Unit, foe: Unit, seen: Any) -> None:
    weapon, distance, way = WEAPONS[own.weapon], length(foe.place - own.place), towards(own.place, foe.place)
    seen.x, seen.y = foe.place.real * SIDES[seat], foe.place.imag * SIDES[seat]
    seen.distance, seen.health = distance, foe.health
    seen.in_line = is_clear(board.area, own.place, foe.place)
    is_in_range = distance - RADIUS <= weapon.range
    seen.chance = hit_chance(distance, weapon.spread) if seen.in_line and is_in_range else 0.0
    seen.covered = is_covered(board.area, own.place, foe.place)
    seen.flanks = seen.in_line > 0 and not is_covered(board.area, foe.place, own.place)
    seen.behind_friend = False
    for index in range(seat * SQUAD, (seat + 1) * SQUAD):
        friend = board.units[index]
        if friend.health > 0 and to_disc(friend.place, RADIUS, own.place, way) < distance - RADIUS:
            seen.behind_friend = True


@compiled
def observe_field(board: Board, log: Log, seat: int, seen: Seen) -> None:
    """Both sides know how the barrels, generators and points stand, and hear every shot and blast."""
    side = SIDES[seat]
    for index in range(PROPS):
        seen.objects[index].health = board.objects[index ^ seat].health
    for index in range(MINES):
        mine = board.objects[PROPS + seat * MINES + index]
        if mine.health > 0:
            seen.mines[index].x, seen.mines[index].y = mine.place.real * side, mine.place.imag * side
    for index in range(POINTS if HAS_POINTS[board.area] else 0):
        # The last point is the middle one, which has no twin.
        seen.points[index].holder = whose(board.holders[index ^ seat if index < SEATS else index], seat)
    if log.heard[seat] >= 0:
        seen.sound.x, seen.sound.y = log.sounds[seat].real * side, log.sounds[seat].imag * side
        seen.sound.age = board.turns - log.heard[seat]
    seen.dominant, seen.turn = whose(board.dominant, seat), board.turns // SEATS + 1
    seen.moves_first = (board.seat == seat) == (board.turns % SEATS == 0)
    seen.decisions_left = DECISIONS - board.decisions if board.seat == seat else 0


@compiled
def whose(holder: int, seat: int) -> int:
    return 0 if holder == NO_SEAT else 1 if holder == seat else -1
