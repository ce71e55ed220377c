"""Posts: the few dozen spots that the search considers for one unit, and what each is worth to stand at.

Worth is counted in points of health.
"""

from typing import Any, TypeAlias

import numpy as np

from playalike.core.jit import compiled
from playalike.games.tactics.bot.appraisal import firepower, prop_of
from playalike.games.tactics.bot.atlas import (
    BAND,
    BLOCKED,
    COVERED,
    Atlas,
    damage_of,
    straight_fare,
)
from playalike.games.tactics.bot.facts import CAPTURE, FIRST_POINT, OURS, Facts
from playalike.games.tactics.geometry import NOTHING, length
from playalike.games.tactics.lines import is_watched, unit_at
from playalike.games.tactics.maps import POINT_RADIUS, POINTS, PROPS
from playalike.games.tactics.orders import PACE
from playalike.games.tactics.state import ACTION_POINTS, SQUAD, UNIT, UNITS

MOST_BREADTH = 6
"""How many posts are kept for each walking cost."""
MOST_POSTS, MOST_STRIKES = 1 + MOST_BREADTH * ACTION_POINTS, 32
VICTIMS = UNITS + PROPS
AIMS = np.array(
    [(0.9, 12, 0.6), (0.9, 8, 0.6), (1.5, 2, 0.45), (1.2, 10, 0.5), (1.0, 8, 0.6), (0, 0, 1.0)],
    [("pull", "f8"), ("near", "f8"), ("caution", "f8")],
)
"""For each order: `pull` is the worth of each action point walked towards its target, until within `near`
of it, and `caution` is the cost of each point of damage that the unit could take."""
HOLDING, DOMINATING, RESCUING = 14.0, 25.0, 300.0
"""The worth of holding a point, of its being our second, and of breaking a domination."""
MIDDLE_POINT, WITHIN_A_TURN = FIRST_POINT + POINTS - 1, ACTION_POINTS + int(POINT_RADIUS / PACE)
"""The middle control point's goal, and the fare to its centre from which one turn's walk reaches its edge."""
HUDDLE, HUDDLING = 2.5, 3.0
"""Within what distance one grenade hurts two friends, and the cost of that."""
FIRING_MIXES = np.array([1.0, 0.0, 3.0, 0.4])
"""At each fare, each post in turn is the best spot left, by its standing plus this much of its firepower."""

STRIKE = np.dtype(
    [
        ("aim", "c16"),
        ("harm", "f4", (VICTIMS,)),  # The damage to expect.
        *((name, "i8") for name in ("order", "slot", "cost", "rounds")),
        ("lights", "i4"),  # A bit for each barrel that it would set off.
        ("worth", "f4"),  # If it were the unit's only strike.
    ]
)
"""One use of a weapon, in `slot` 0 or 1, or of a grenade or a mine."""
POST = np.dtype(
    [
        ("place", "c16"),
        ("spot", "i8"),
        ("threats", "f8", (SQUAD,)),
        *((name, "f8") for name in ("progress", "holding", "ambush", "danger", "firepower")),
        ("count", "i8"),
        ("strikes", STRIKE, (MOST_STRIKES,)),
    ]
)
VICTIM = np.dtype([(name, "f8") for name in ("health", "shield", "pending", "worth", "bounty")])
"""`health` is the damage that fells it, and `pending` that to expect of the units still to move."""
SURVEY = np.dtype(
    [
        ("unit", UNIT),
        ("weapons", "i8", (2,)),
        *((name, "i8") for name in ("number", "order", "breadth", "count", "most_moves")),
        ("caution", "f8"),
        ("tether", "f8"),  # The cost of each action point by which the middle point is out of reach.
        ("drawn", "f8", (SQUAD,)),  # The most damage that each foe could do to a friend who has moved.
        ("victims", VICTIM, (VICTIMS,)),
        ("fares", "u1", (MOST_POSTS, MOST_POSTS)),
        ("posts", POST, (MOST_POSTS,)),  # The first is where the unit is.
    ],
    align=True,
)
Survey: TypeAlias = Any
Post: TypeAlias = Any


@compiled
def choose_posts(survey: Survey, facts: Facts, atlas: Atlas, target: int) -> None:
    """Keeps the best few spots for each walking cost, as near ones leave more points to fire with."""
    board, number, unit = facts.board, survey.number, survey.unit
    spots, merits, count = np.empty(atlas.count, np.int64), np.empty((atlas.count, 2)), 0
    here = survey.posts[0]
    for spot in range(atlas.count):
        place = atlas.places[spot]
        if 0 < facts.walks[number, spot] <= unit.points and unit_at(board, place, number) == NOTHING:
            rate_post(survey, facts, atlas, target, here, spot, place)
            spots[count], merits[count, 0], merits[count, 1] = spot, standing(survey, here), here.firepower
            count += 1
    rate_post(survey, facts, atlas, target, here, facts.spots[number], unit.place)
    here.ambush, survey.count = 0.0, 1
    for choice in range(survey.breadth):
        mix = FIRING_MIXES[choice % len(FIRING_MIXES)]
        for fare in range(1, unit.points + 1):
            best, most = NOTHING, -np.inf
            for index in range(count):
                merit = merits[index, 0] + mix * merits[index, 1]
                if facts.walks[number, spots[index]] == fare and merit > most:
                    best, most = index, merit
            if best != NOTHING:
                spot, merits[best, 0] = spots[best], -np.inf
                rate_post(survey, facts, atlas, target, survey.posts[survey.count], spot, atlas.places[spot])
                survey.count += 1
    for one in range(survey.count):
        spot = survey.posts[one].spot
        for other in range(survey.count):
            survey.fares[one, other] = atlas.fares[spot, survey.posts[other].spot]
        survey.fares[one, 0] = straight_fare(board, survey.posts[one].place, unit.place)
    for one in range(1, survey.count):
        survey.fares[0, one] = facts.walks[number, survey.posts[one].spot]
    survey.fares[0, 0] = 0


@compiled
def standing(survey: Survey, post: Post) -> float:
    """Roughly, the worth of ending the turn there."""
    return float(post.progress + post.holding - post.ambush - survey.caution * post.danger)


@compiled
def rate_post(
    survey: Survey, facts: Facts, atlas: Atlas, target: int, post: Post, spot: int, place: complex
) -> None:
    board, aim = facts.board, AIMS[survey.order]
    post.place, post.spot, post.holding = place, spot, holding(facts, survey.number, place)
    post.progress = post.ambush = post.danger = post.firepower = 0.0
    if target >= 0:
        goal = facts.goal_spots[target]
        away, line = float(atlas.fares[spot, goal]), atlas.lines[spot, goal]
        if line != BLOCKED and survey.order != CAPTURE:
            away = min(away, line % COVERED * BAND / PACE)
        post.progress = -aim.pull * max(away - aim.near, 0.0)
    if facts.goal_health[MIDDLE_POINT]:
        fare = float(atlas.fares[spot, facts.goal_spots[MIDDLE_POINT]])
        post.progress -= survey.tether * max(fare - WITHIN_A_TURN, 0.0)
    unit = board.units[survey.number]
    unit.place = place
    for number in range(SQUAD):
        friend, foe, threat = board.units[number], board.units[SQUAD + number], facts.threats[number, spot]
        post.threats[number] = threat
        post.danger += exposure(threat, survey.drawn[number])
        if foe.health > 0 and is_watched(board.area, foe, unit):
            post.ambush += damage_of(foe.weapon, False, length(foe.place - place))
        if number != survey.number and friend.health > 0 and length(friend.place - place) < HUDDLE:
            post.progress -= HUDDLING
    unit.place = survey.unit.place
    for goal in range(OURS):
        victim = survey.victims[victim_of(goal)]
        worth = firepower(facts, atlas, survey.number, spot, goal) * victim.worth * odds(facts, goal)
        post.firepower = max(post.firepower, worth)


@compiled
def exposure(threat: float, drawn: float) -> float:
    """A foe has one turn to spend, so its threat counts for less if it has as good a target already."""
    return 0.4 * threat + 0.6 * max(threat - drawn, 0.0)


@compiled
def odds(facts: Facts, goal: int) -> float:
    """The chance that a goal is really there when a unit gets a view of its place."""
    return float(facts.certainty[goal] * facts.certainty[goal])


@compiled
def victim_of(goal: int) -> int:
    return SQUAD + goal if goal < SQUAD else UNITS + prop_of(goal)


@compiled
def holding(facts: Facts, number: int, place: complex) -> float:
    """What a unit would add, by standing there, to the struggle for the control points."""
    for point in range(POINTS if facts.goal_health[FIRST_POINT] else 0):
        middle = facts.goal_places[FIRST_POINT + point]
        if length(place - middle) > POINT_RADIUS - 0.05:
            continue
        ours = theirs = 0
        for other in range(POINTS):
            ours += other != point and facts.holders[other] > 0
            theirs += other != point and facts.holders[other] < 0
        for other in range(SQUAD):
            friend = facts.board.units[other]
            is_there = (
                friend.health > 0 and friend.cloak == 0 and length(friend.place - middle) <= POINT_RADIUS
            )
            if other != number and is_there:
                return 0.0
        if facts.holders[point] < 0:
            return RESCUING if facts.dominant < 0 else HOLDING * (0.5 + theirs)
        return HOLDING * (1 + theirs) + DOMINATING * (ours == 1)
    return 0.0
