"""What follows from the bot's facts: where each unit can go, what it could do, and what it could suffer."""

import numpy as np

from playalike.core.jit import compiled, tiered
from playalike.games.tactics import arms, maps
from playalike.games.tactics.bot.atlas import (
    BLAST_CHANCE,
    COVERED,
    MOST_SPOTS,
    Atlas,
    fares_from,
    nearest_spot,
)
from playalike.games.tactics.bot.facts import FIRST_POINT, GENERATORS, GOALS, OURS, THEIRS, Facts
from playalike.games.tactics.geometry import length
from playalike.games.tactics.orders import SWAP_COST
from playalike.games.tactics.state import ACTION_POINTS, GENERATOR, SEATS, SQUAD, Unit

CERTAINTIES = np.array([1.0, 0.7, 0.45])
"""How sure the bot is of a foe's place, by the turns since it was seen."""
CHEAPEST_SHOT = int(arms.WEAPONS["cost"].min())


@tiered
def appraise(facts: Facts, atlas: Atlas) -> None:
    board = facts.board
    for goal in range(GOALS):
        facts.certainty[goal] = 1.0
        if goal < THEIRS:
            place, health = board.units[SQUAD + goal].place, board.units[SQUAD + goal].health
            age = facts.turn - facts.sightings[goal]
            facts.certainty[goal] = CERTAINTIES[min(max(age, 0), len(CERTAINTIES) - 1)]
        elif goal < FIRST_POINT:
            thing = board.objects[prop_of(goal)]
            place, health = thing.place, thing.health * (thing.kind == GENERATOR)
        else:
            place, health = maps.POINT_PLACES[board.area, goal - FIRST_POINT], maps.HAS_POINTS[board.area]
        if place != facts.goal_places[goal] or facts.goal_health[goal] == 0 < health:
            facts.goal_spots[goal] = nearest_spot(atlas, board.area, place)
        facts.goal_places[goal], facts.goal_health[goal] = place, health
    for number in range(SQUAD):
        if board.units[number].health > 0:
            fares_from(atlas, board, board.units[number].place, facts.walks[number])
        rate_firepower(facts, atlas, number)
        rate_threat(facts, atlas, number)


@compiled
def prop_of(goal: int) -> int:
    """A generator's index among the objects."""
    return SEATS * ((goal - THEIRS) % GENERATORS) + (goal < OURS)


@compiled
def volley(atlas: Atlas, unit: Unit, points: int, line: int) -> float:
    """The damage to expect for so many points along a line of fire, with the unit's better weapon."""
    spare = atlas.volleys[unit.spare, max(points - SWAP_COST, 0), line]
    return float(max(atlas.volleys[unit.weapon, points, line], spare))


@compiled
def firepower(facts: Facts, atlas: Atlas, number: int, spot: int, goal: int) -> float:
    """Roughly what a unit could do to a goal, after walking to a spot."""
    unit = facts.board.units[number]
    left = int(unit.points) - int(facts.walks[number, spot])
    if left <= 0 or facts.goal_health[goal] == 0:
        return 0.0
    line = int(atlas.lines[spot, facts.goal_spots[goal]])
    most, after = volley(atlas, unit, left, line), left - arms.GADGET_COSTS[arms.GRENADE]
    can_throw = unit.gadgets[arms.GRENADE] > 0 and after >= 0 and facts.certainty[goal] == 1
    if can_throw and length(atlas.places[spot] - facts.goal_places[goal]) <= arms.GRENADE_THROW:
        return max(most, BLAST_CHANCE * arms.GRENADE_DAMAGE + volley(atlas, unit, after, line))
    return most


@compiled
def rate_firepower(facts: Facts, atlas: Atlas, number: int) -> None:
    for goal in range(OURS):
        most = 0.0
        for spot in range(atlas.count):
            if facts.walks[number, spot] < facts.board.units[number].points:
                most = max(most, firepower(facts, atlas, number, spot, goal))
        facts.firepower[number, goal] = most


@compiled
def rate_threat(facts: Facts, atlas: Atlas, number: int) -> None:
    foe, threats = facts.board.units[SQUAD + number], facts.threats[number]
    for spot in range(MOST_SPOTS):
        threats[spot] = 0.0
    volleys = np.empty((ACTION_POINTS + 1, 2 * COVERED), np.float32)
    for points in range(ACTION_POINTS + 1):
        for line in range(2 * COVERED):
            volleys[points, line] = volley(atlas, foe, points, line) * facts.certainty[number]
    for start in range(atlas.count if foe.health > 0 else 0):
        left = ACTION_POINTS - int(atlas.fares[facts.spots[SQUAD + number], start])
        for spot in range(atlas.count if left >= CHEAPEST_SHOT else 0):
            threats[spot] = max(threats[spot], volleys[left, atlas.lines[start, spot]])
