"""Shots and blasts, which spare nobody. `seat` is always the side that is to blame."""

from playalike.core.jit import compiled
from playalike.games.tactics.arms import ARMOURED_SHARE, WEAPONS
from playalike.games.tactics.geometry import (
    GAP,
    NOTHING,
    is_clear,
    is_covered,
    length,
    on_map,
    to_building,
    turned,
)
from playalike.games.tactics.lines import first_struck
from playalike.games.tactics.maps import PROPS
from playalike.games.tactics.state import (
    BLAST,
    DAMAGED,
    EXPLODED,
    FRIENDLY_HIT,
    GENERATOR,
    HIT,
    KNOCKED_OUT,
    MISSED,
    MOST_TRACES,
    OBJECT_KINDS,
    OBJECTS,
    SEATS,
    SQUAD,
    TRACER,
    UNITS,
    Board,
    Log,
)
from playalike.sim.dice import between
from playalike.sim.ledger import announce

COVERED_SHARE, RIM_SHARE = 0.5, 0.4
"""What is left of a round's damage behind a wall, and of a blast's at its rim."""
KNOCKOUT_SCORE = 1


@compiled
def fire(board: Board, log: Log, index: int, spread: float, aimed: float, cause: int) -> None:
    """One round, the way that the unit faces. One that explodes goes no farther than it was `aimed`."""
    unit, seat = board.units[index], index // SQUAD
    weapon, start = WEAPONS[unit.weapon], unit.place
    unit.ammo -= 1
    way = turned(unit.facing, between(board.dice, -spread, spread))
    reach = min(weapon.range, aimed) if weapon.blast else weapon.range
    struck, distance = first_struck(board, start, way, reach)
    if struck == NOTHING:
        distance = min(reach, to_building(board.area, start, way) - GAP)
    end = start + way * distance
    trace(log, TRACER, seat, start, end, 0.0)
    if weapon.blast:
        explode(board, log, seat, on_map(end), weapon.blast, weapon.damage, cause)
    elif struck == NOTHING:
        announce(log.ledger, MISSED, seat, cause)
    else:
        share = COVERED_SHARE if is_covered(board.area, start, end) else 1.0
        if struck < UNITS:
            hurt(board, log, seat, struck, weapon.damage * share, cause)
        else:
            batter(board, log, seat, struck - UNITS, weapon.damage * share, cause)
    set_off(board, log, seat)
    be_heard(board, log, seat, start)


@compiled
def explode(board: Board, log: Log, seat: int, place: complex, radius: float, damage: int, cause: int) -> int:
    """It only lights the objects that it destroys: `set_off` must follow. Gives the event."""
    event = announce(log.ledger, EXPLODED, seat, cause)
    trace(log, BLAST, seat, place, place, radius)
    be_heard(board, log, seat, place)
    for index in range(UNITS):
        unit = board.units[index]
        share = blast_share(board.area, place, radius, unit.place)
        if unit.health > 0 and share > 0:
            hurt(board, log, seat, index, damage * share, event)
    for index in range(OBJECTS):
        thing = board.objects[index]
        share = blast_share(board.area, place, radius, thing.place)
        if thing.health > 0 and share > 0:
            batter(board, log, seat, index, damage * share, event)
    return event


@compiled
def blast_share(area: int, middle: complex, radius: float, place: complex) -> float:
    distance = length(place - middle)
    if distance > radius or not is_clear(area, middle, place):
        return 0.0
    return 1 - (1 - RIM_SHARE) * distance / radius


@compiled
def set_off(board: Board, log: Log, seat: int) -> None:
    """Explode whatever is lit, and whatever that lights in turn."""
    index = 0
    while index < OBJECTS:
        thing = board.objects[index]
        if not thing.is_lit:
            index += 1
            continue
        thing.is_lit, kind = False, OBJECT_KINDS[thing.kind]
        event = explode(board, log, seat, thing.place, kind.blast, kind.damage, int(thing.event))
        if thing.kind == GENERATOR:
            log.losses[index % SEATS] = event
        index = 0


@compiled
def hurt(board: Board, log: Log, seat: int, index: int, force: float, cause: int) -> None:
    unit, owner = board.units[index], index // SQUAD
    damage = round(force * (ARMOURED_SHARE if unit.armoured else 1.0))
    absorbed = min(damage, unit.shield)
    damage = min(damage - absorbed, unit.health)
    unit.shield -= absorbed
    unit.health -= damage
    unit.cloak = 0
    log.wounds[index] += damage
    log.tallies[owner].taken += damage
    if owner == seat:
        log.tallies[seat].friendly += damage
    else:
        log.tallies[seat].dealt += damage
    event = announce(log.ledger, FRIENDLY_HIT if owner == seat else HIT, seat, cause)
    if unit.health == 0:
        unit.points, unit.watching, unit.armoured = 0, False, False
        log.losses[owner] = announce(log.ledger, KNOCKED_OUT, seat, event)
        log.scores[owner] -= KNOCKOUT_SCORE
        log.scores[1 - owner] += KNOCKOUT_SCORE


@compiled
def batter(board: Board, log: Log, seat: int, index: int, force: float, cause: int) -> None:
    thing = board.objects[index]
    thing.health = max(thing.health - round(force), 0)
    thing.event = announce(log.ledger, DAMAGED, seat, cause) if index < PROPS else cause
    thing.is_lit = thing.health == 0


@compiled
def be_heard(board: Board, log: Log, seat: int, place: complex) -> None:
    log.sounds[1 - seat], log.heard[1 - seat] = place, board.turns


@compiled
def trace(log: Log, kind: int, seat: int, start: complex, end: complex, radius: float) -> None:
    if log.traced < MOST_TRACES:
        mark = log.traces[log.traced]
        mark.kind, mark.seat, mark.start, mark.end, mark.radius = kind, seat, start, end, radius
        log.traced += 1
