"""The moves of the simplified model, and how well a line of them meets the unit's order.

A move is one of the game's orders and what it is about: a post, a strike or a weapon's slot. Damage is
what is to be expected, so nothing is left to chance.
"""

from typing import Any, TypeAlias

import numpy as np

from playalike.core.jit import compiled, constants, tiered
from playalike.games.tactics import arms
from playalike.games.tactics.arms import GADGET_COSTS, GADGETS, WEAPONS
from playalike.games.tactics.bot.facts import DEFEND
from playalike.games.tactics.bot.posts import MOST_POSTS, VICTIMS, Survey, exposure, standing
from playalike.games.tactics.bot.survey import BOUNTY
from playalike.games.tactics.orders import RELOAD_COST, SWAP_COST
from playalike.games.tactics.state import (
    ACTION_POINTS,
    BURST,
    END,
    FIRST_GADGET,
    MOVE,
    OVERWATCH,
    RELOAD,
    SHOOT,
    SQUAD,
    SWAP,
    WAIT,
    Unit,
)
from playalike.sim.dice import Dice

(NONE,) = constants(1)
"""The argument of a move that needs no post, strike or slot."""
GADGET_WORTHS = np.array([10.0, 5.0, 9.0, 10.0, 0.0])
"""The worth of keeping each gadget for later."""
ARMOUR_WORTH, LOADED_WORTH, FUSS = 0.15, 6.0, 0.2
"""The worth of armour per point of health, that of a turn's ammunition, and the cost of any move."""
CLOAKED_SHARE, WATCHED_SHARE = 0.35, 0.4
"""What is left of danger under a cloak, and the chance that overwatch gets its shot when foes are about."""
WARINESS = 1.25
"""Scales the order's caution, as the search can plan to step out of cover, fire and step back."""
STINT = np.dtype(
    [
        ("harm", "f4", (VICTIMS,)),
        *((name, "f4") for name in ("spent", "ambush", "shield")),
        *((name, "i8") for name in ("post", "points", "slot", "lit", "last", "moves")),
        ("allowed", "i8"),  # A bit for each order that the mask lets it start with.
        ("ammo", "i2", (2,)),
        ("gadgets", "i2", (GADGETS,)),
        *((name, "?") for name in ("is_cloaked", "is_armoured")),
    ],
    align=True,
)
"""A unit's part in the turn so far."""
Stint: TypeAlias = Any


@tiered
def begin(stint: Stint, unit: Unit) -> None:
    """Fills in a zeroed `stint` from the unit."""
    stint.points, stint.last, stint.ammo[0], stint.ammo[1] = unit.points, WAIT, unit.ammo, unit.spare_ammo
    stint.shield, stint.is_cloaked, stint.is_armoured = unit.shield, unit.cloak > 0, unit.armoured
    for gadget in range(GADGETS):
        stint.gadgets[gadget] = unit.gadgets[gadget]


@compiled
def is_allowed(stint: Stint, order: int) -> bool:
    return bool(stint.moves > 0 or stint.allowed >> order & 1)


@compiled
def offer(options: Any, order: int, about: int, weight: float) -> None:
    options.moves[options.count], options.weights[options.count] = order * MOST_POSTS + about, weight
    options.count += 1


@compiled
def swap_cost(stint: Stint, slot: int) -> int:
    return SWAP_COST if slot != stint.slot else 0


@compiled
def can_strike(stint: Stint, strike: Any) -> bool:
    first_order = SWAP if strike.slot != stint.slot else strike.order
    if strike.lights & stint.lit or not is_allowed(stint, first_order):
        return False
    if strike.rounds == 0:
        return bool(stint.gadgets[strike.order - FIRST_GADGET] > 0 and strike.cost <= stint.points)
    points = stint.points - swap_cost(stint, strike.slot)
    return bool(strike.rounds <= stint.ammo[strike.slot] and strike.cost <= points)


@compiled
def can_reload(survey: Survey, stint: Stint, slot: int) -> bool:
    is_full = stint.ammo[slot] == WEAPONS[survey.weapons[slot]].magazine
    is_affordable = RELOAD_COST + swap_cost(stint, slot) <= stint.points
    return bool(not is_full and is_affordable and is_allowed(stint, SWAP if slot != stint.slot else RELOAD))


@compiled
def can_switch_on(stint: Stint, gadget: int) -> bool:
    is_affordable = GADGET_COSTS[gadget] <= stint.points
    return bool(stint.gadgets[gadget] > 0 and is_affordable and is_allowed(stint, FIRST_GADGET + gadget))


@compiled
def can_watch(survey: Survey, stint: Stint) -> bool:
    is_affordable = WEAPONS[survey.weapons[stint.slot]].cost <= stint.points
    return bool(stint.ammo[stint.slot] > 0 and is_affordable and is_allowed(stint, OVERWATCH))


@compiled
def list_moves(survey: Survey, stint: Stint, options: Any) -> None:
    """To avoid equivalent sequences, gadgets are switched on last and a walk never follows a walk."""
    options.count, post = 0, survey.posts[stint.post]
    if stint.last >= OVERWATCH or stint.points == 0 or stint.moves >= survey.most_moves > 0:
        return
    is_closing = stint.last >= FIRST_GADGET + arms.CLOAK
    for index in range(0 if is_closing else post.count):
        strike = post.strikes[index]
        if can_strike(stint, strike):
            offer(options, strike.order, index, (strike.worth / strike.cost) ** 2 / 4)
    here = standing(survey, post)
    can_walk = not is_closing and stint.last != MOVE and is_allowed(stint, MOVE)
    for index in range(survey.count if can_walk else 0):
        if 0 < survey.fares[stint.post, index] <= stint.points:
            there = survey.posts[index]
            gain = standing(survey, there) - here + (there.firepower - post.firepower) * (stint.moves == 0)
            offer(options, MOVE, index, 0.1 + 0.1 * max(gain, 0.0))
    for slot in range(0 if is_closing else 2):
        if can_reload(survey, stint, slot):
            offer(options, RELOAD, slot, 1.5 if stint.ammo[slot] == 0 else 0.3)
    for gadget in range(max(arms.CLOAK, stint.last - FIRST_GADGET + 1), GADGETS):
        if can_switch_on(stint, gadget):
            offer(options, FIRST_GADGET + gadget, NONE, 0.6)
    if can_watch(survey, stint):
        offer(options, OVERWATCH, NONE, 0.6)
    offer(options, END, NONE, 0.2)


@compiled
def play(survey: Survey, stint: Stint, move: int, dice: Dice) -> None:
    apply(survey, stint, move)


@tiered
def apply(survey: Survey, stint: Stint, move: int) -> None:
    order, about = move // MOST_POSTS, move % MOST_POSTS
    gadget, slot = order - FIRST_GADGET, stint.slot
    if order == MOVE:
        stint.points -= survey.fares[stint.post, about]
        stint.post, stint.ambush = about, max(stint.ambush, survey.posts[about].ambush)
    elif order == RELOAD:
        slot, stint.ammo[about] = about, WEAPONS[survey.weapons[about]].magazine
        stint.points -= RELOAD_COST
    elif is_strike(order):
        strike = survey.posts[stint.post].strikes[about]
        for victim in range(VICTIMS):
            stint.harm[victim] += strike.harm[victim]
        slot = strike.slot if strike.rounds else slot
        stint.ammo[slot] -= strike.rounds
        stint.points -= strike.cost
        stint.lit |= strike.lights
        stint.is_cloaked &= gadget == arms.MINE
    elif 0 <= gadget < GADGETS:
        stint.points -= GADGET_COSTS[gadget]
        stint.is_cloaked |= gadget == arms.CLOAK
        stint.is_armoured |= gadget == arms.ARMOUR
        stint.shield = arms.SHIELD_STRENGTH if gadget == arms.SHIELD else stint.shield
    if 0 <= gadget < GADGETS:
        stint.gadgets[gadget] -= 1
        stint.spent += GADGET_WORTHS[gadget]
    stint.points -= swap_cost(stint, slot)
    stint.slot, stint.last = slot, order
    stint.moves += 1


@tiered
def is_strike(order: int) -> bool:
    return bool(SHOOT <= order <= BURST or FIRST_GADGET <= order <= FIRST_GADGET + arms.MINE)


@compiled
def falls(damage: float, health: float) -> float:
    """The chance of a knockout, given the expected damage and the victim's health."""
    return min(max(0.5 + (damage - health) / (0.5 * damage + 6), 0.0), 1.0)


@compiled
def score(survey: Survey, stint: Stint) -> float:
    post, danger = survey.posts[stint.post], 0.0
    total = post.progress + post.holding * (not stint.is_cloaked)
    total -= stint.ambush + stint.spent + FUSS * stint.moves
    for index in range(VICTIMS):
        victim = survey.victims[index]
        if victim.worth != 0:
            own, all_told = stint.harm[index], stint.harm[index] + victim.pending
            fallen = falls(all_told, victim.health)
            # A shield is gone next turn anyway, and damage done is surer than damage pending.
            lasting = max(min(all_told, victim.health) - victim.shield, 0.0)
            done = 0.75 * lasting + 0.25 * min(own, victim.health)
            total += victim.worth * done + victim.bounty * fallen
            if SQUAD <= index < 2 * SQUAD:
                danger += (1 - fallen) * exposure(post.threats[index - SQUAD], survey.drawn[index - SQUAD])
    if stint.last == OVERWATCH:
        chance = WATCHED_SHARE * min(post.danger / 30, 1.0) * (1.5 if survey.order >= DEFEND else 1.0)
        total += chance * WEAPONS[survey.weapons[stint.slot]].damage + 2 * FUSS
    danger *= CLOAKED_SHARE if stint.is_cloaked else 1.0
    danger *= arms.ARMOURED_SHARE if stint.is_armoured else 1.0
    danger, health = max(danger - stint.shield, 0.0), survey.unit.health - stint.ambush
    total -= WARINESS * survey.caution * (min(danger, health) + BOUNTY * falls(danger, health))
    for slot in range(2):
        weapon = WEAPONS[survey.weapons[slot]]
        total += LOADED_WORTH * min(stint.ammo[slot] / min(weapon.magazine, ACTION_POINTS / weapon.cost), 1.0)
    return float(total + ARMOUR_WORTH * survey.unit.health * stint.is_armoured)
