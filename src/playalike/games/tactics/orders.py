"""What each order costs and does. `index` is the unit's, and `target` a place on the map, not mirrored."""

import math

from playalike.core.game import NO_CAUSE
from playalike.core.jit import compiled, tiered
from playalike.games.tactics import arms
from playalike.games.tactics.arms import GADGET_COSTS, GADGETS, WEAPONS
from playalike.games.tactics.geometry import NOTHING, length, link_at, on_map, roof_at, towards, turned
from playalike.games.tactics.harm import explode, fire, set_off, trace
from playalike.games.tactics.lines import is_watched, unit_at, walk_length
from playalike.games.tactics.maps import LINKS, PROPS
from playalike.games.tactics.state import (
    BURST,
    CLIMBED,
    FACE,
    FIRST_GADGET,
    GADGET_USED,
    JUMP,
    LAID_MINE,
    LOB,
    MINES,
    MOVE,
    MOVED,
    OBJECT_KINDS,
    OVERWATCH,
    RELOAD,
    RELOADED,
    SHOOT,
    SHOT,
    SQUAD,
    SWAP,
    SWAPPED,
    TELEPORTED,
    USE,
    WATCH_SHOT,
    WATCHED,
    Board,
    Log,
    Unit,
)
from playalike.sim.dice import between, roll
from playalike.sim.ledger import announce

PACE = 0.5
"""The metres that one point walks."""
SLACK = 1e-3
"""Of a point, so that rounding does not make a walk of exactly two metres cost a fifth."""
USE_COST, SWAP_COST, RELOAD_COST = 3, 1, 3
TRIP_RADIUS = 1.1


@tiered
def cost(unit: Unit, order: int) -> int:
    """The points that it needs. A walk costs more the longer it is, and overwatch takes all that are left."""
    if order == SHOOT or order == OVERWATCH:  # noqa: SIM109
        return int(WEAPONS[unit.weapon].cost)
    if order == BURST:
        return int(arms.BURST_COST * WEAPONS[unit.weapon].cost)
    if FIRST_GADGET <= order < FIRST_GADGET + GADGETS:
        return int(GADGET_COSTS[order - FIRST_GADGET])
    if order == USE:
        return USE_COST
    if order == RELOAD:
        return RELOAD_COST
    return SWAP_COST if order == SWAP else int(order == MOVE)


@tiered
def can(area: int, unit: Unit, order: int) -> bool:
    """It depends on nothing that the unit's side cannot see."""
    weapon, gadget = WEAPONS[unit.weapon], order - FIRST_GADGET
    if unit.points < cost(unit, order):
        return False
    if order == SHOOT or order == OVERWATCH:  # noqa: SIM109
        return bool(unit.ammo > 0)
    if order == BURST:
        return bool(0 < weapon.burst <= unit.ammo)
    if order == RELOAD:
        return bool(unit.ammo < weapon.magazine)
    if order == USE:
        return link_at(area, unit.place) != NOTHING
    return bool(unit.gadgets[gadget] > 0) if 0 <= gadget < GADGETS else True


@compiled
def carry_out(board: Board, log: Log, index: int, order: int, target: complex) -> None:
    """An order to the unit itself, which `can` allows."""
    unit, seat, gadget = board.units[index], index // SQUAD, order - FIRST_GADGET
    is_thrown = gadget == arms.GRENADE or gadget == arms.MINE
    is_aimed = order in (FACE, MOVE, SHOOT, BURST, OVERWATCH) or is_thrown
    if is_aimed and length(target - unit.place) > SLACK:
        unit.facing = towards(unit.place, target)
    if order == MOVE:
        walk(board, log, index, length(target - unit.place))
        return
    unit.points -= cost(unit, order)
    if order == USE:
        take_link(board, log, index)
    elif order in (SHOOT, BURST):
        shoot(board, log, index, order == BURST, length(target - unit.place))
    elif order == SWAP:
        unit.weapon, unit.spare, unit.ammo, unit.spare_ammo = (
            unit.spare,
            unit.weapon,
            unit.spare_ammo,
            unit.ammo,
        )
        announce(log.ledger, SWAPPED, seat, NO_CAUSE)
    elif order == RELOAD:
        unit.ammo = WEAPONS[unit.weapon].magazine
        announce(log.ledger, RELOADED, seat, NO_CAUSE)
    elif order == OVERWATCH:
        unit.points, unit.watching = 0, True
        unit.event = announce(log.ledger, WATCHED, seat, NO_CAUSE)
        log.tallies[seat].statuses += 1
    elif 0 <= gadget < GADGETS:
        unit.gadgets[gadget] -= 1
        log.tallies[seat].gadgets += 1
        event = announce(log.ledger, GADGET_USED + gadget, seat, NO_CAUSE)
        if is_thrown:
            throw(board, log, index, gadget == arms.GRENADE, length(target - unit.place), event)
        else:
            switch_on(unit, gadget)
            log.tallies[seat].statuses += 1


@compiled
def walk(board: Board, log: Log, index: int, wanted: float) -> None:
    """Straight ahead, a point at a time, until something is in the way or goes off."""
    unit, seat = board.units[index], index // SQUAD
    start, gone = unit.place, 0.0
    distance = walk_length(board, index, unit.facing, min(wanted, unit.points * PACE))
    paces = math.ceil(distance / PACE - SLACK)
    if paces > 0:
        announce(log.ledger, MOVED, seat, NO_CAUSE)
    for pace in range(paces):
        gone = min((pace + 1) * PACE, distance)
        unit.place = start + unit.facing * gone
        unit.points -= 1
        if is_ambushed(board, log, index):
            break
    log.tallies[seat].walked += gone


@compiled
def take_link(board: Board, log: Log, index: int) -> None:
    """Whoever is in the way at the other end changes places with the unit."""
    unit, seat = board.units[index], index // SQUAD
    link = LINKS[board.area, link_at(board.area, unit.place)]
    other = unit_at(board, link.end, index)
    if other != NOTHING:
        board.units[other].place = unit.place
    trace(log, JUMP, seat, unit.place, link.end, 0.0)
    unit.place = link.end
    announce(log.ledger, CLIMBED if link.is_ladder else TELEPORTED, seat, NO_CAUSE)
    is_ambushed(board, log, index)


@compiled
def is_ambushed(board: Board, log: Log, index: int) -> bool:
    """Let the enemy's mines and overwatch answer a unit that has just moved."""
    unit, enemy, answered = board.units[index], 1 - index // SQUAD, False
    for slot in range(PROPS + enemy * MINES, PROPS + (enemy + 1) * MINES):
        mine = board.objects[slot]
        is_near = mine.health > 0 and length(mine.place - unit.place) <= TRIP_RADIUS
        if is_near and roof_at(board.area, mine.place) == roof_at(board.area, unit.place):
            mine.health, mine.is_lit, answered = 0, True, True
            set_off(board, log, enemy)
    for other in range(enemy * SQUAD, (enemy + 1) * SQUAD):
        watcher = board.units[other]
        if unit.health > 0 and is_watched(board.area, watcher, unit):
            watcher.watching, watcher.cloak, answered = False, 0, True
            watcher.facing = towards(watcher.place, unit.place) or watcher.facing
            event = announce(log.ledger, WATCH_SHOT, enemy, int(watcher.event))
            fire(board, log, other, WEAPONS[watcher.weapon].spread, length(unit.place - watcher.place), event)
    return answered


@compiled
def shoot(board: Board, log: Log, index: int, is_burst: bool, aimed: float) -> None:
    unit = board.units[index]
    weapon, event = WEAPONS[unit.weapon], announce(log.ledger, SHOT, index // SQUAD, NO_CAUSE)
    unit.cloak = 0
    for _ in range(weapon.burst if is_burst else 1):
        if unit.health > 0:
            fire(board, log, index, weapon.spread * (arms.BURST_SPREAD if is_burst else 1.0), aimed, event)


@compiled
def throw(board: Board, log: Log, index: int, is_grenade: bool, wanted: float, event: int) -> None:
    """In an arc, over anything. The force is that which would carry it to the place pointed at."""
    unit, seat = board.units[index], index // SQUAD
    flight = min(wanted, arms.GRENADE_THROW if is_grenade else arms.MINE_THROW)
    stray = turned(unit.facing, between(board.dice, -180.0, 180.0)) * (arms.SCATTER * roll(board.dice))
    landing = on_map(unit.place + (unit.facing + stray) * flight)
    if is_grenade:
        tally = log.tallies[seat]
        before, unit.cloak = tally.dealt + tally.friendly, 0
        trace(log, LOB, seat, unit.place, landing, 0.0)
        explode(board, log, seat, landing, arms.GRENADE_BLAST, arms.GRENADE_DAMAGE, event)
        set_off(board, log, seat)
        tally.grenades += 1
        tally.by_grenade += tally.dealt + tally.friendly - before
        return
    for slot in range(PROPS + seat * MINES, PROPS + (seat + 1) * MINES):
        mine = board.objects[slot]
        if mine.health == 0:
            mine.place, mine.health, mine.event = landing, OBJECT_KINDS[LAID_MINE].health, event
            return


@compiled
def switch_on(unit: Unit, gadget: int) -> None:
    if gadget == arms.CLOAK:
        unit.cloak = arms.CLOAK_TURNS
    elif gadget == arms.SHIELD:
        unit.shield = arms.SHIELD_STRENGTH
    else:
        unit.armoured = True
