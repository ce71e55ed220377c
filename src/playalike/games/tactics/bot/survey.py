"""Builds one unit's search model: how cautious it should be, and what damage to each victim is worth."""

import numpy as np

from playalike.core.arrays import Records
from playalike.core.jit import compiled, tiered
from playalike.games.tactics import arms
from playalike.games.tactics.bot.atlas import Atlas
from playalike.games.tactics.bot.facts import OURS, THEIRS, Facts
from playalike.games.tactics.bot.posts import (
    AIMS,
    VICTIMS,
    Survey,
    choose_posts,
    odds,
    victim_of,
)
from playalike.games.tactics.bot.strikes import list_strikes
from playalike.games.tactics.maps import PROPS
from playalike.games.tactics.state import (
    GENERATOR,
    SEATS,
    SQUAD,
    TURNS,
    UNITS,
)

BOUNTY, WINNING = 45.0, 300.0
"""The worth of a knockout beyond its damage, and of the blow that ends the match."""
FOCUS, FRIENDLY = 1.2, 1.5
"""The worth of a point of damage to the order's target, and the cost of one to our own side."""
TRUST = 0.75
"""How much of the damage that later units could do is counted on."""
MOST_MOVES = 8


@tiered
def draw_up(survey: Survey, facts: Facts, atlas: Atlas, duties: Records, number: int) -> None:
    board, duty = facts.board, duties[number]
    unit, ready, lead = board.units[number], 0, 0
    copy, survey.number, survey.order = survey.unit, number, duty.order
    copy.place, copy.health, copy.points, copy.cloak = unit.place, unit.health, unit.points, unit.cloak
    survey.weapons[0], survey.weapons[1] = unit.weapon, unit.spare
    for other in range(SQUAD):
        ready += is_ready(facts, other)
        lead += board.units[other].health - board.units[SQUAD + other].health
        survey.drawn[other] = 0.0
        for friend in range(SQUAD):
            if friend != number and board.units[friend].health > 0 and not is_ready(facts, friend):
                survey.drawn[other] = max(survey.drawn[other], facts.threats[other, facts.spots[friend]])
    survey.most_moves = min(facts.decisions_left // max(ready, 1), MOST_MOVES)
    # A side that would not win at the turn limit cannot afford to wait.
    survey.caution = AIMS[duty.order].caution * (1.0 if lead > 0 else 1 - 0.6 * facts.turn / TURNS)
    rate_victims(survey, facts, duties)
    choose_posts(survey, facts, atlas, duty.target)
    # Take the unit off the board, so that it does not block its own shots from other posts.
    unit.health = 0
    for index in range(survey.count):
        list_strikes(survey, facts, survey.posts[index], index == 0)
    unit.health = copy.health


@compiled
def is_ready(facts: Facts, number: int) -> bool:
    unit = facts.board.units[number]
    return bool(unit.health > 0 and unit.points > 0 and not facts.is_resting[number])


@compiled
def rate_victims(survey: Survey, facts: Facts, duties: Records) -> None:
    board, foes, foe_health = facts.board, 0, 0
    for index in range(UNITS):
        unit, victim = board.units[index], survey.victims[index]
        share = arms.ARMOURED_SHARE if unit.armoured else 1.0
        victim.health, victim.shield = (unit.health + unit.shield) / share, unit.shield / share
        victim.worth = (-FRIENDLY if index < SQUAD else share) * (unit.health > 0)
        victim.bounty, victim.pending = BOUNTY * np.sign(victim.worth), 0.0
        foes += index >= SQUAD and unit.health > 0
        foe_health += unit.health * (index >= SQUAD)
    generators = facts.goal_health[THEIRS] + facts.goal_health[THEIRS + 1]
    for index in range(PROPS):
        thing, victim = board.objects[index], survey.victims[UNITS + index]
        victim.health, victim.shield, victim.pending = thing.health, 0.0, 0.0
        victim.worth = victim.bounty = 0.0
        if thing.kind == GENERATOR and thing.health > 0:
            victim.worth, victim.bounty = -FRIENDLY, -WINNING
            if index % SEATS:
                # Destroying the squad or the generators wins, so favour whichever has less health left.
                victim.worth = min(0.8 * foe_health / generators, 2.0)
                victim.bounty = WINNING if thing.health == generators else BOUNTY
    for number in range(SQUAD):
        target = duties[number].target
        survey.victims[SQUAD + number].bounty *= WINNING / BOUNTY if foes == 1 else 1.0
        if 0 <= target < OURS and number == survey.number:
            survey.victims[victim_of(target)].worth *= FOCUS
        if number == survey.number or not is_ready(facts, number):
            continue
        if not np.isnan(facts.intents[number, 0]):
            for index in range(SQUAD, VICTIMS):
                survey.victims[index].pending += TRUST * facts.intents[number, index]
        elif 0 <= target < OURS:
            expected = facts.firepower[number, target] * odds(facts, target)
            survey.victims[victim_of(target)].pending += TRUST * expected
