"""The shots and throws that are worth making from a post, and the damage to expect of each."""

import math
from typing import Any

import numpy as np

from playalike.core.jit import compiled
from playalike.games.tactics import arms
from playalike.games.tactics.arms import WEAPONS
from playalike.games.tactics.bot.atlas import BLAST_CHANCE, damage_of
from playalike.games.tactics.bot.facts import Facts, is_lost
from playalike.games.tactics.bot.posts import (
    MOST_STRIKES,
    VICTIMS,
    Post,
    Survey,
    odds,
)
from playalike.games.tactics.geometry import NOTHING, RADIUS, heading, is_clear, is_covered, length, towards
from playalike.games.tactics.harm import COVERED_SHARE, blast_share
from playalike.games.tactics.lines import first_struck, sees_place
from playalike.games.tactics.maps import PROPS
from playalike.games.tactics.state import (
    BARREL,
    BURST,
    FIRST_GADGET,
    LAID_MINE,
    OBJECT_KINDS,
    SHOOT,
    SQUAD,
    UNITS,
    Board,
)

MINE_CHANCE = 0.5
"""The chance that a mine thrown at a foe's feet goes off under it."""
WIDE = 0.6
"""How far outside a blast friends should be, since it may land off its mark."""
NOBODY: Any = np.int64(NOTHING)
"""Not a plain integer, for which Numba would compile each function again."""


@compiled
def list_strikes(survey: Survey, facts: Facts, post: Post, is_here: bool) -> None:
    """A lost foe is worth walking somewhere to look for, but not worth firing at blindly."""
    board, post.count = facts.board, 0
    for index in range(SQUAD, VICTIMS):
        place, health = place_of(board, index)
        is_guess = index < UNITS and is_lost(facts, index - SQUAD)
        is_barrel = index >= UNITS and board.objects[index - UNITS].kind == BARREL
        if health == 0 or (survey.victims[index].worth <= 0 and not is_barrel):
            continue
        if is_guess and (is_here or not sees_place(board.area, post.place, place)):
            continue
        chance, distance = odds(facts, index - SQUAD) if is_guess else 1.0, length(place - post.place)
        if is_clear(board.area, post.place, place):
            struck, _ = first_struck(board, post.place, towards(post.place, place), distance)
            for kind in range(4 if struck == index else 0):
                add_shot(survey, facts, post, index, kind // 2, kind % 2 == 1, chance)
        if not is_guess:
            add_throws(survey, facts, post, index)


@compiled
def place_of(board: Board, victim: int) -> tuple[complex, int]:
    """A victim's place and health."""
    if victim < UNITS:
        return board.units[victim].place, board.units[victim].health
    return board.objects[victim - UNITS].place, board.objects[victim - UNITS].health


@compiled
def add_shot(
    survey: Survey, facts: Facts, post: Post, victim: int, slot: int, is_burst: bool, chance: float
) -> None:
    board, weapon = facts.board, WEAPONS[survey.weapons[slot]]
    place, health = place_of(board, victim)
    damage = chance * damage_of(survey.weapons[slot], is_burst, length(place - post.place))
    if damage == 0:
        return
    strike = new_strike(post, BURST if is_burst else SHOOT, place)
    strike.slot, strike.rounds = slot, weapon.burst if is_burst else 1
    strike.cost = weapon.cost * (arms.BURST_COST if is_burst else 1)
    share = COVERED_SHARE if is_covered(board.area, post.place, place) else 1.0
    if weapon.blast:
        add_blast(facts, post, strike, place, weapon.blast, damage, victim if chance < 1 else NOBODY)
    elif victim < UNITS or board.objects[victim - UNITS].kind != BARREL:
        strike.harm[victim] = damage * share
    elif weapon.damage * share * strike.rounds >= health:
        light(facts, post, strike, victim, min(damage / max(weapon.damage, health / share), 1.0))
    spread = weapon.spread * (arms.BURST_SPREAD if is_burst else 1.0)
    for number in range(SQUAD):
        friend = board.units[number]
        if friend.health > 0 and length(friend.place - post.place) < weapon.range:
            stray = stray_chance(place - post.place, friend.place - post.place, spread)
            if stray > 0 and is_clear(board.area, post.place, friend.place):
                strike.harm[number] += stray * weapon.damage * strike.rounds
    keep_if_good(survey, facts, post, strike)


@compiled
def stray_chance(target: complex, friend: complex, spread: float) -> float:
    """The chance that a round hits a friend. Places are relative to the shooter; a nearer target shields."""
    off, width = abs(heading(friend * target.conjugate())), half_width(friend)
    least = half_width(target) if length(friend) > length(target) else -spread
    return max(min(off + width, spread) - max(off - width, least), 0.0) / (2 * spread)


@compiled
def half_width(offset: complex) -> float:
    """Half the angle that a unit at this offset covers, in degrees."""
    return math.degrees(math.asin(RADIUS / max(length(offset), RADIUS)))


@compiled
def add_throws(survey: Survey, facts: Facts, post: Post, victim: int) -> None:
    """A grenade at the victim, or between it and a foe nearby; and a mine at its feet."""
    board = facts.board
    gadgets, place = board.units[survey.number].gadgets, place_of(board, victim)[0]
    for other in range(SQUAD, UNITS + 1 if gadgets[arms.GRENADE] else 0):
        aim = place
        if other < UNITS:
            foe = board.units[other]
            is_near = length(foe.place - place) < 1.7 * arms.GRENADE_BLAST
            if other >= victim or foe.health == 0 or is_lost(facts, other - SQUAD) or not is_near:
                continue
            aim = (place + foe.place) * 0.5
        # One that falls a little short still hurts.
        aim = post.place + towards(post.place, aim) * min(length(aim - post.place), arms.GRENADE_THROW)
        if length(aim - place) < arms.GRENADE_BLAST - WIDE or length(aim - post.place) < arms.GRENADE_THROW:
            strike = new_strike(post, FIRST_GADGET + arms.GRENADE, aim)
            strike.cost, damage = arms.GADGET_COSTS[arms.GRENADE], BLAST_CHANCE * arms.GRENADE_DAMAGE
            add_blast(facts, post, strike, aim, arms.GRENADE_BLAST, damage, NOBODY)
            keep_if_good(survey, facts, post, strike)
    mine, distance = OBJECT_KINDS[LAID_MINE], length(place - post.place)
    if gadgets[arms.MINE] and victim < UNITS and mine.blast + RADIUS < distance <= arms.MINE_THROW:
        strike = new_strike(post, FIRST_GADGET + arms.MINE, place)
        strike.cost, strike.harm[victim] = arms.GADGET_COSTS[arms.MINE], MINE_CHANCE * mine.damage
        keep_if_good(survey, facts, post, strike)


@compiled
def new_strike(post: Post, order: int, aim: complex) -> Any:
    strike = post.strikes[post.count]
    strike.order, strike.aim, strike.slot, strike.rounds, strike.lights = order, aim, 0, 0, 0
    for victim in range(VICTIMS):
        strike.harm[victim] = 0.0
    return strike


@compiled
def add_blast(
    facts: Facts, post: Post, strike: Any, middle: complex, radius: float, damage: float, guessed: int
) -> None:
    splash(facts, post, strike, middle, radius, damage, guessed)
    for index in range(PROPS):
        thing = facts.board.objects[index]
        if thing.kind == BARREL and 0 < thing.health <= strike.harm[UNITS + index]:
            light(facts, post, strike, UNITS + index, BLAST_CHANCE)


@compiled
def light(facts: Facts, post: Post, strike: Any, victim: int, chance: float) -> None:
    kind, place = OBJECT_KINDS[BARREL], facts.board.objects[victim - UNITS].place
    strike.lights |= 1 << victim
    splash(facts, post, strike, place, kind.blast, chance * kind.damage, NOBODY)


@compiled
def splash(
    facts: Facts, post: Post, strike: Any, middle: complex, radius: float, damage: float, guessed: int
) -> None:
    """Adds a blast's damage to a strike. Of the unseen foes, only `guessed` counts.

    The striking unit has no health on the board meanwhile, so friends without any are taken to be at `post`.
    """
    for victim in range(VICTIMS):
        place, health = place_of(facts.board, victim)
        if victim < SQUAD and health == 0:
            place = post.place
        elif health == 0 or (
            SQUAD <= victim < UNITS and victim != guessed and is_lost(facts, victim - SQUAD)
        ):
            continue
        reach = radius + WIDE * (victim < SQUAD)
        strike.harm[victim] += damage * blast_share(facts.board.area, middle, reach, place)


@compiled
def keep_if_good(survey: Survey, facts: Facts, post: Post, strike: Any) -> None:
    strike.worth = 0.0
    for victim in range(VICTIMS):
        strike.worth += strike.harm[victim] * survey.victims[victim].worth
    post.count += strike.worth > 1 and post.count < MOST_STRIKES - 1
