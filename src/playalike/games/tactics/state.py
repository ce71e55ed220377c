"""What a match is made of: a small `BOARD` that holds all that matters to play, and a `LOG` of the rest.

A search need copy only the board, and can give the rules any log to scribble on.
"""

from functools import cache
from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Records
from playalike.core.game import NO_CAUSE, NO_SEAT, WIN
from playalike.core.jit import constants
from playalike.games.tactics.arms import GADGET_NAMES, GADGETS, KITS, WEAPON_NAMES, WEAPONS
from playalike.games.tactics.maps import MAPS, PLANS, POINTS, PROPS, SIDES, starts
from playalike.sim.dice import DICE
from playalike.sim.ledger import LEDGER

SEATS, SQUAD = 2, 4
UNITS = SEATS * SQUAD
"""Seat 0's come first."""
MINES = 2
"""The most that one side carries."""
OBJECTS = PROPS + SEATS * MINES
"""The map's barrels and generators, then seat 0's mines, then seat 1's."""
HEALTH, ACTION_POINTS = 100, 12
TURNS, DECISIONS = 12, 32
"""The most turns that each seat has, and the most decisions in one."""

ORDERS = (
    *("wait", "next", "select", "face", "move", "use", "shoot", "burst", "swap", "reload"),
    *GADGET_NAMES,
    *("overwatch", "end"),
)
WAIT, NEXT, SELECT, FACE, MOVE, USE, SHOOT, BURST, SWAP, RELOAD, FIRST_GADGET = constants(11)
OVERWATCH, END = constants(len(ORDERS))[-2:]

EVENT_KINDS = (
    *("turn", "move", "climb", "teleport", "swap", "reload", "shot", "miss", "hit", "friendly_hit"),
    *("damage", "explosion", "knockout", "overwatch", "overwatch_shot", "capture", "time", WIN),
    *GADGET_NAMES,
)
TURNED, MOVED, CLIMBED, TELEPORTED, SWAPPED, RELOADED, SHOT, MISSED, HIT, FRIENDLY_HIT = constants(10)
DAMAGED, EXPLODED, KNOCKED_OUT, WATCHED, WATCH_SHOT, CAPTURED, TIME, WON, GADGET_USED = constants(19)[10:]

BARREL, GENERATOR, LAID_MINE = constants(3)
OBJECT_KINDS = np.array(
    [(15, 45, 2.6), (90, 35, 2.2), (1, 50, 2.0)], [("health", "i8"), ("damage", "i8"), ("blast", "f8")]
)
UNDECIDED, ELIMINATION, DOMINATION, DEVASTATION, TURN_LIMIT = constants(5)

UNIT = np.dtype(
    [
        ("place", "c16"),
        ("facing", "c16"),
        *((name, "i2") for name in ("health", "points", "weapon", "ammo", "spare", "spare_ammo")),
        ("cloak", "i2"),  # The turns that it has left.
        ("shield", "i2"),  # The damage that it can still take.
        ("gadgets", "i2", (GADGETS,)),
        ("armoured", "?"),
        ("watching", "?"),
        ("event", "i4"),  # That of going on overwatch.
    ],
    align=True,
)
"""A unit with no health is knocked out, or was never in the squad."""
OBJECT = np.dtype(
    [("place", "c16"), ("kind", "i1"), ("is_lit", "?"), ("health", "i2"), ("event", "i4")], align=True
)
"""One that is lit is about to explode, because of `event`. One with no health is gone."""
BOARD = np.dtype(
    [
        ("dice", DICE),
        ("units", UNIT, (UNITS,)),
        ("objects", OBJECT, (OBJECTS,)),
        ("holders", "i8", (POINTS,)),
        ("selected", "i8", (SEATS,)),  # Indices among all the units.
        ("area", "i8"),  # The index of the map.
        ("seat", "i8"),  # Whose turn it is.
        ("turns", "i8"),  # How many are over, of both seats together.
        ("decisions", "i8"),  # How many have been made in this one.
        ("dominant", "i8"),  # Who held two points as their last turn ended, and has ever since.
        ("ending", "i8"),
        ("winner", "i8"),
    ],
    align=True,
)

MOST_TRACES = 24
TRACER, LOB, BLAST, JUMP = constants(4)
TRACE = np.dtype([("start", "c16"), ("end", "c16"), ("radius", "f8"), ("kind", "i4"), ("seat", "i4")])
TALLY = np.dtype(
    [
        (name, "f8")
        for name in ("dealt", "taken", "friendly", "by_grenade", "grenades", "gadgets", "statuses", "walked")
    ]
)
LOG = np.dtype(
    [
        ("ledger", LEDGER),
        ("scores", "f4", (SEATS,)),
        ("tallies", TALLY, (SEATS,)),
        ("sounds", "c16", (SEATS,)),  # Where each seat last heard the enemy,
        ("heard", "i8", (SEATS,)),  # and after how many turns; -1 if it never has.
        ("losses", "i4", (SEATS,)),  # The event by which each last lost a unit or a generator.
        ("captures", "i4", (SEATS,)),  # The event by which each last took a point.
        ("traces", TRACE, (MOST_TRACES,)),  # For the picture: what the latest step did,
        ("traced", "i8"),
        ("wounds", "i8", (UNITS,)),  # and the health that it cost.
    ],
    align=True,
)
MATCH = np.dtype([("board", BOARD), ("log", LOG)], align=True)
Unit: TypeAlias = Any
Board: TypeAlias = Any
Log: TypeAlias = Any


@cache
def openings() -> Records:
    """A match on each map, before the toss for the first turn. Copy what you mean to change."""
    matches = np.zeros(len(MAPS), MATCH)
    boards, logs = matches["board"], matches["log"]
    boards["area"], boards["selected"] = range(len(MAPS)), (0, SQUAD)
    boards["holders"] = boards["dominant"] = boards["winner"] = NO_SEAT
    boards["objects"]["kind"][:, PROPS:] = LAID_MINE
    logs["heard"], logs["losses"], logs["captures"] = -1, NO_CAUSE, NO_CAUSE
    for board, plan in zip(boards, PLANS.values(), strict=True):
        props = [(GENERATOR, place) for place in plan.generators] + [(BARREL, at) for at in plan.barrels]
        for seat, side in enumerate(SIDES):
            for number, (kit, place) in enumerate(zip(plan.squad, starts(plan), strict=True)):
                _equip(board["units"][seat * SQUAD + number], kit, place * side, side)
            for number, (kind, place) in enumerate(props):
                health = OBJECT_KINDS[kind]["health"]
                board["objects"][SEATS * number + seat] = place * side, kind, False, health, NO_CAUSE
    matches.flags.writeable = False
    return matches


def _equip(unit: np.void, kit: str, place: complex, facing: complex) -> None:
    weapons = [WEAPON_NAMES.index(name) for name in KITS[kit].weapons]
    unit["place"], unit["facing"], unit["health"] = place, facing, HEALTH
    unit["weapon"], unit["spare"] = weapons
    unit["ammo"], unit["spare_ammo"] = WEAPONS["magazine"][weapons]
    unit["gadgets"] = [KITS[kit].gadgets.count(name) for name in GADGET_NAMES]
