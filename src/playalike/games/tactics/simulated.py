"""Simulated players. They take one unit at a time, act on the first idea that appeals, and plan nothing."""

import math
from typing import Any, TypeAlias

import numpy as np

from playalike.bots.simulated import SimulatedPopulation
from playalike.core.agent import Seat
from playalike.core.arrays import Ints, Records
from playalike.core.jit import compiled, tiered
from playalike.games.tactics import arms, habits, maps
from playalike.games.tactics.arms import WEAPONS
from playalike.games.tactics.geometry import NOTHING, is_clear, length, on_map, roof_at, towards, turned
from playalike.games.tactics.habits import Mind
from playalike.games.tactics.hunches import (
    balance_near,
    best_shot,
    best_spot,
    is_friend_in_the_way,
    is_raiding,
    overlooks,
)
from playalike.games.tactics.knowledge import picture_board, place_of
from playalike.games.tactics.lines import sees_place, walk_length
from playalike.games.tactics.observations import SEEN, Seen
from playalike.games.tactics.orders import PACE, can
from playalike.games.tactics.routes import Routes, all_routes, next_leg
from playalike.games.tactics.state import (
    BURST,
    END,
    FACE,
    FIRST_GADGET,
    GENERATOR,
    MOVE,
    NEXT,
    OVERWATCH,
    RELOAD,
    SELECT,
    SHOOT,
    SQUAD,
    SWAP,
    USE,
    WAIT,
    Unit,
    openings,
)
from playalike.sim.dice import between, normal, roll

Idea: TypeAlias = tuple[int, complex]
"""An order and where to point. `WAIT` is no idea."""
MOST_WALKS = 4
OVERSHOOT = 0.3
"""How far past a corner they click, to be sure of getting round it."""


class SimulatedCommanders(SimulatedPopulation):
    mind = habits.MIND

    def draw(self, mind: np.void, skill: float, random: np.random.Generator) -> None:
        habits.draw(mind, skill, random)

    def sit(self, mind: np.void, seat: Seat) -> None:
        mind["board"] = openings()["board"][maps.MAPS.index(str(seat.setup.get("map", maps.MAPS[0])))]

    def think(self, minds: Records, which: Ints, seen: Records, inputs: Records) -> None:
        think_all(minds, which, all_routes(by_links=True), seen.view(SEEN), inputs)


@tiered
def think_all(minds: Records, which: Ints, routes: Records, seen: Any, inputs: Any) -> None:
    for row in range(len(which)):
        mind = minds[which[row]]
        take_stock(mind, seen[row])
        order, target = decide(mind, routes[mind.board.area], seen[row])
        own = mind.board.units[mind.board.selected[0]].place
        if target != own:
            target += mind.shake * complex(normal(mind.dice), normal(mind.dice))
        inputs[row].order, inputs[row].x, inputs[row].y = order, on_map(target).real, on_map(target).imag


@compiled
def take_stock(mind: Mind, seen: Seen) -> None:
    picture_board(mind.board, seen)
    if mind.turn != seen.turn:
        for number in range(SQUAD):
            mind.orders[number] = mind.walks[number] = 0
            mind.is_done[number] = mind.has_swapped[number] = False
            if mind.turn == 0:
                mind.whims[number] = roll(mind.dice)
        mind.turn = seen.turn
        mind.looks = int(between(mind.dice, 1.0, 5.0)) if roll(mind.dice) < mind.browses else 0
        if seen.sound.age <= 1 and not math.isnan(seen.sound.x + seen.sound.y):
            mind.lead = place_of(seen.sound)
    own = mind.board.units[mind.board.selected[0]].place
    if not math.isnan(seen.target.x + seen.target.y):
        mind.lead = place_of(seen.target)
    elif length(mind.lead - own) < 4 and sees_place(mind.board.area, own, mind.lead):
        # The trail has gone cold, so they try somewhere else.
        mind.lead = complex(between(mind.dice, -4.0, 11.0), between(mind.dice, -8.0, 8.0))


@compiled
def decide(mind: Mind, routes: Routes, seen: Seen) -> Idea:
    number = mind.board.selected[0]
    unit, others, waiting = mind.board.units[number], 0, NOTHING
    for ahead in range(SQUAD - 1, 0, -1):
        other = (number + ahead) % SQUAD
        if mind.board.units[other].points > 0:
            others += 1
            waiting = waiting if mind.is_done[other] else other
    if mind.looks > 0 and others:
        mind.looks -= 1
        return NEXT, unit.place
    if not mind.is_done[number]:
        order, target = command(mind, routes, seen, unit)
        if order != WAIT:
            mind.orders[number] += 1
            return order, target
        mind.is_done[number] = True
    if waiting == NOTHING or roll(mind.dice) < 0.1 * mind.haste:
        return END, unit.place
    return (SELECT, mind.board.units[waiting].place) if roll(mind.dice) < mind.clicks else (NEXT, unit.place)


@compiled
def command(mind: Mind, routes: Routes, seen: Seen, unit: Unit) -> Idea:
    area, number = mind.board.area, mind.board.selected[0]
    if mind.orders[number] and roll(mind.dice) < mind.haste:
        return WAIT, unit.place
    if roll(mind.dice) < mind.fidgets:
        return FACE, unit.place + turned(3 * towards(unit.place, mind.lead), 50 * normal(mind.dice))
    order, target = gadget(mind, seen, unit)
    if order == WAIT:
        order, target = arm(mind, unit)
    if order == WAIT and mind.walks[number] < MOST_WALKS:
        order, target = go(mind, routes, seen, unit)
        mind.walks[number] += 1
    if order == WAIT:
        order, target = attack(mind, unit)
    if order != WAIT:
        return order, target
    if can(area, unit, OVERWATCH) and roll(mind.dice) < mind.watches:
        return OVERWATCH, mind.lead
    return RELOAD if can(area, unit, RELOAD) and roll(mind.dice) < mind.tidiness else WAIT, unit.place


@compiled
def gadget(mind: Mind, seen: Seen, unit: Unit) -> Idea:
    away = length(mind.lead - unit.place)
    for kind in range(arms.GADGETS):
        if kind == arms.GRENADE:
            # A little too far looks near enough.
            is_near = seen.foes_seen > 0 and away < arms.GRENADE_THROW + 1.5 * (1 - mind.skill)
            urge = 0.5 * (balance_near(mind, mind.lead, arms.GRENADE_BLAST) + overlooks(mind)) * is_near
        elif kind == arms.MINE:
            urge = 0.3 * (5 < away < 10)
        elif kind == arms.CLOAK:
            urge = 0.3 * (
                away < 13 and mind.turn > 1 and best_shot(mind, int(unit.weapon), unit.place)[0] == 0
            )
        else:
            is_in_time = unit.points <= 4 or kind == arms.ARMOUR or mind.skill < 0.3
            urge = 0.8 * (seen.foes_seen > 0 and is_in_time)
        if can(mind.board.area, unit, FIRST_GADGET + kind) and roll(mind.dice) < urge * mind.gadgetry[kind]:
            if kind == arms.MINE:
                return FIRST_GADGET + kind, unit.place + arms.MINE_THROW * towards(unit.place, mind.lead)
            return FIRST_GADGET + kind, mind.lead if kind == arms.GRENADE else unit.place
    return WAIT, unit.place


@compiled
def arm(mind: Mind, unit: Unit) -> Idea:
    """Change to the weapon that appeals more, or reload an empty one."""
    number = mind.board.selected[0]
    held = best_shot(mind, int(unit.weapon), unit.place)[0] * (1.0 if unit.ammo else 0.5)
    spare = best_shot(mind, int(unit.spare), unit.place)[0] * (1.0 if unit.spare_ammo else 0.5)
    misses_range = held + spare == 0 and WEAPONS[unit.spare].range > WEAPONS[unit.weapon].range + 3
    is_tempting = misses_range or spare > 1.2 * held
    if is_tempting and unit.points > WEAPONS[unit.spare].cost and not mind.has_swapped[number]:
        mind.has_swapped[number] = True
        return SWAP, unit.place
    return RELOAD if unit.ammo == 0 and can(mind.board.area, unit, RELOAD) else WAIT, unit.place


@compiled
def attack(mind: Mind, unit: Unit) -> Idea:
    worth, target = best_shot(mind, int(unit.weapon), unit.place)
    if worth == 0 or not can(mind.board.area, unit, SHOOT):
        return WAIT, target
    if is_friend_in_the_way(mind, unit.place, target) and not overlooks(mind):
        return WAIT, target
    is_wild = length(target - unit.place) > 7 and roll(mind.dice) < mind.skill
    wants_burst = can(mind.board.area, unit, BURST) and roll(mind.dice) < mind.bursts and not is_wild
    return BURST if wants_burst else SHOOT, target


@compiled
def go(mind: Mind, routes: Routes, seen: Seen, unit: Unit) -> Idea:
    """In a fight, to a better place nearby. Otherwise on towards the unit's goal."""
    number, cost = mind.board.selected[0], WEAPONS[unit.weapon].cost
    goal, is_post = goal_of(mind, seen, unit)
    is_engaged = best_shot(mind, int(unit.weapon), unit.place)[0] > 0
    if is_post and length(goal - unit.place) < maps.POINT_RADIUS - 0.3:
        return WAIT, goal
    is_in_reach = length(goal - unit.place) < 7 and is_clear(mind.board.area, unit.place, goal)
    is_urgent = (is_post and seen.dominant < 0) or (is_raiding(mind) and not is_in_reach)
    if not is_urgent and (is_engaged or (seen.foes_seen > 0 and length(mind.lead - unit.place) < 8)):
        if mind.walks[number] and is_engaged and unit.points >= cost:
            return WAIT, goal
        spot = best_spot(mind, unit, goal, 2.5 * mind.boldness if goal == mind.lead else 5 * mind.ambition)
        if length(spot - unit.place) > 0.3:
            return MOVE, spot
        if is_engaged or unit.points < cost:
            return WAIT, goal
    stop, takes_link = next_leg(mind.board, routes, unit.place, goal)
    if takes_link:
        return USE if can(mind.board.area, unit, USE) else WAIT, unit.place
    # The careful keep enough in hand for a shot.
    is_wary = mind.turn > 1 and not is_urgent and mind.whims[number] < mind.caution and cost < 7
    points = min(unit.points - cost * is_wary, mind.stride * between(mind.dice, 0.7, 1.3))
    if points < 1:
        return WAIT, goal
    way = towards(unit.place, stop)
    distance = min(length(stop - unit.place) + OVERSHOOT, points * PACE * between(mind.dice, 0.85, 1.05))
    if walk_length(mind.board, number, way, distance) < distance / 2:
        # A friend is in the way.
        way, distance = turned(way, between(mind.dice, -100.0, 100.0)), min(1.5, points * PACE)
    return MOVE, unit.place + way * distance


@compiled
def goal_of(mind: Mind, seen: Seen, unit: Unit) -> tuple[complex, bool]:
    """Where the unit should make for, and whether to stay once there."""
    board, number = mind.board, mind.board.selected[0]
    area, whim = board.area, mind.whims[number]
    for index in range(1, maps.PROPS, 2):
        prop = board.objects[index]
        if prop.kind == GENERATOR and prop.health > 0 and is_raiding(mind):
            return prop.place, False
    if maps.HAS_POINTS[area] and (whim < mind.ambition or seen.dominant < 0):
        best, least = 0j, np.inf
        for point in range(maps.POINTS):
            away = length(maps.POINT_PLACES[area, point] - unit.place)
            is_pointless = seen.points[point].holder > (-1 if seen.dominant < 0 else 0)
            away += 20 * (is_pointless and away > maps.POINT_RADIUS)
            if away < least:
                best, least = maps.POINT_PLACES[area, point], away
        return best, True
    if 1 - whim < 0.6 * mind.climbs and mind.turn <= 4:
        if roof_at(area, unit.place) != NOTHING:
            return unit.place, True
        # Links come in fours, of which the first leads up a ladder at one's own end.
        return maps.LINKS[area, 4 * (unit.place.imag < 0)].end, False
    return mind.lead, False
