"""How a simulated player sizes things up: roughly, and the more roughly the less their skill."""

import numpy as np

from playalike.core.jit import compiled
from playalike.games.tactics.arms import WEAPONS
from playalike.games.tactics.geometry import RADIUS, hit_chance, is_clear, is_covered, length, towards, turned
from playalike.games.tactics.habits import Mind
from playalike.games.tactics.harm import COVERED_SHARE
from playalike.games.tactics.lines import first_struck, walk_length
from playalike.games.tactics.maps import PROPS
from playalike.games.tactics.orders import PACE
from playalike.games.tactics.state import BARREL, GENERATOR, SQUAD, TURNS, UNITS, Unit
from playalike.sim.dice import between, normal, roll

BARREL_REACH = 2.0


@compiled
def harm_a_point(area: int, weapon: int, start: complex, end: complex) -> float:
    """The damage that a point spent on shooting is likely to do."""
    arm, distance = WEAPONS[weapon], length(end - start)
    if distance - RADIUS > arm.range or distance < arm.blast + RADIUS or not is_clear(area, start, end):
        return 0.0
    chance = 0.85 if arm.blast else hit_chance(distance, arm.spread)
    return float(arm.damage * chance * (COVERED_SHARE if is_covered(area, start, end) else 1.0) / arm.cost)


@compiled
def best_shot(mind: Mind, weapon: int, start: complex) -> tuple[float, complex]:
    """What it is worth, and where to point: at a foe, at a barrel beside one, or at a generator."""
    board, best, target = mind.board, 0.0, start
    for index in range(SQUAD, UNITS + PROPS):
        if index < UNITS:
            place, health = board.units[index].place, board.units[index].health
            appeal = 1 + 0.8 * mind.skill * (1 - health / 100)
        else:
            place, health = board.objects[index - UNITS].place, board.objects[index - UNITS].health
            appeal = (3.0 if is_raiding(mind) else mind.ambition) * (index % 2)
            if board.objects[index - UNITS].kind == BARREL:
                appeal = 1.8 * mind.skill * balance_near(mind, place, BARREL_REACH)
        worth = appeal * harm_a_point(board.area, weapon, start, place) if health > 0 else 0.0
        if worth > best:
            best, target = worth, place
    return best * mind.likes[weapon], target


@compiled
def is_raiding(mind: Mind) -> bool:
    """In some matches the whole squad goes for the generators, where there are any."""
    return bool(mind.whims[0] < 0.35 * mind.ambition and mind.board.objects[0].kind == GENERATOR)


@compiled
def balance_near(mind: Mind, place: complex, radius: float) -> int:
    """Foes less friends."""
    balance = 0
    for index in range(UNITS):
        unit = mind.board.units[index]
        if unit.health > 0 and length(unit.place - place) < radius:
            balance += 1 if index >= SQUAD else -1
    return balance


@compiled
def is_friend_in_the_way(mind: Mind, start: complex, target: complex) -> bool:
    return 0 <= first_struck(mind.board, start, towards(start, target), length(target - start))[0] < SQUAD


@compiled
def overlooks(mind: Mind) -> bool:
    return bool(roll(mind.dice) < 0.35 - 0.3 * mind.skill)


@compiled
def danger(mind: Mind, place: complex) -> float:
    total = 0.0
    for index in range(SQUAD, UNITS):
        foe = mind.board.units[index]
        if foe.health > 0:
            total += harm_a_point(mind.board.area, int(foe.weapon), foe.place, place)
    return total


@compiled
def best_spot(mind: Mind, unit: Unit, anchor: complex, pull: float) -> complex:
    """The best of the few places that they think of, their own among them. `pull` draws them to `anchor`."""
    best, most = unit.place, -np.inf
    for glance in range(5 + int(14 * mind.skill)):
        way = turned(1 + 0j, between(mind.dice, -180.0, 180.0))
        wanted = unit.points * PACE * between(mind.dice, 0.1, 1.0) if glance else 0.0
        distance = walk_length(mind.board, mind.board.selected[0], way, wanted)
        place, left = unit.place + way * distance, unit.points - np.ceil(distance / PACE)
        worth, target = best_shot(mind, int(unit.weapon), place)
        cost = WEAPONS[unit.weapon].cost
        gain = 0.0 if is_friend_in_the_way(mind, place, target) else worth * cost * (left // cost)
        # Patience runs out with the turns.
        risk = 3 * mind.caution * (1.3 - mind.boldness) * danger(mind, place) * (1 - mind.turn / TURNS)
        score = gain - risk - pull * length(anchor - place) + (4 - 3 * mind.skill) * normal(mind.dice)
        # Staying put takes no thought.
        score += 0 if glance else 3
        if score > most:
            best, most = place, score
    return complex(best)
