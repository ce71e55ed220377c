"""From a side's observations back to a board, on which it is seat 0 and what it cannot see is absent."""

import math
from typing import Any

import numpy as np

from playalike.core.jit import compiled
from playalike.games.tactics import arms
from playalike.games.tactics.geometry import turned
from playalike.games.tactics.maps import PROPS
from playalike.games.tactics.observations import Seen
from playalike.games.tactics.state import SQUAD, Board, Unit


@compiled
def picture_board(board: Board, seen: Seen) -> None:
    """Bring the units and props of a board up to date. It must have begun as one of the `openings`."""
    board.selected[0] = int(seen.selected)
    for number in range(SQUAD):
        unit, told = board.units[number], seen.own if number == seen.selected else seen.friends[number]
        picture_unit(unit, told)
        unit.points = known(told.points)
        unit.ammo, unit.spare, unit.spare_ammo = known(told.ammo), known(told.spare), known(told.spare_ammo)
        unit.gadgets[arms.GRENADE], unit.gadgets[arms.MINE] = known(told.grenades), known(told.mines)
        unit.gadgets[arms.CLOAK], unit.gadgets[arms.SHIELD] = known(told.cloaks), known(told.shields)
        unit.gadgets[arms.ARMOUR] = known(told.armours)
        picture_unit(board.units[SQUAD + number], seen.foes[number])
    for index in range(PROPS):
        board.objects[index].health = known(seen.objects[index].health)


@compiled
def picture_unit(unit: Unit, seen: Any) -> None:
    if math.isnan(seen.x + seen.y):
        unit.health = 0
        return
    unit.place, unit.facing = place_of(seen), turned(1 + 0j, float(known(seen.facing)))
    unit.health, unit.weapon = known(seen.health), known(seen.weapon)
    unit.shield, unit.cloak = known(seen.shield), known(seen.cloak)
    unit.armoured, unit.watching = seen.armoured > 0, seen.watching > 0


@compiled
def place_of(seen: Any) -> complex:
    return complex(np.float64(seen.x), np.float64(seen.y))


@compiled
def known(number: float) -> int:
    """A human limit can make anything unknown, and compiled code checks no index."""
    return 0 if math.isnan(number) else round(number)
