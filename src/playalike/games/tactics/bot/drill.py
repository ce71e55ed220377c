"""Carrying out an order by rule of thumb, with no search: take a post, fire, and spend the rest on safety."""

import numpy as np

from playalike.core.arrays import Ints
from playalike.core.jit import compiled, tiered
from playalike.games.tactics import arms
from playalike.games.tactics.bot.model import (
    GADGET_WORTHS,
    Stint,
    apply,
    can_reload,
    can_strike,
    can_switch_on,
    can_watch,
    is_allowed,
    swap_cost,
)
from playalike.games.tactics.bot.posts import MOST_POSTS, VICTIMS, Survey, standing
from playalike.games.tactics.geometry import NOTHING
from playalike.games.tactics.state import END, FIRST_GADGET, MOVE, OVERWATCH, RELOAD

GRAVE = 30.0
"""The danger at which a shield or a cloak is used."""
WORTH_A_WALK = 2.0
FINISHING = 1.5
"""How much better a strike is for felling its victim."""


@tiered
def drill(survey: Survey, stint: Stint, line: Ints) -> int:
    """Fill in a line of the model's moves, and give its length."""
    while stint.last < OVERWATCH and stint.points > 0 and stint.moves < len(line):
        order, about = next_move(survey, stint)
        line[stint.moves] = order * MOST_POSTS + about
        apply(survey, stint, order * MOST_POSTS + about)
    return int(stint.moves)


@compiled
def next_move(survey: Survey, stint: Stint) -> tuple[int, int]:
    here, strike = survey.posts[stint.post], best_strike(survey, stint)
    post = best_post(survey, stint)
    if stint.moves == 0 and post != stint.post:
        return MOVE, post
    if strike != NOTHING:
        return here.strikes[strike].order, strike
    if can_switch_on(stint, arms.ARMOUR):
        return FIRST_GADGET + arms.ARMOUR, 0
    for gadget in (arms.SHIELD, arms.CLOAK):
        is_safe = stint.shield > 0 or stint.is_cloaked or (gadget == arms.CLOAK and here.holding > 0)
        if here.danger > GRAVE and not is_safe and can_switch_on(stint, gadget):
            return FIRST_GADGET + gadget, 0
    if post != stint.post:
        return MOVE, post
    for slot in (stint.slot, 1 - stint.slot):
        if can_reload(survey, stint, slot) and (stint.ammo[slot] < 2 or here.danger == 0):
            return RELOAD, slot
    return OVERWATCH if can_watch(survey, stint) else END, 0


@compiled
def best_post(survey: Survey, stint: Stint) -> int:
    """The first walk is to fire from, and any later one is to stay at."""
    best, most = int(stint.post), -np.inf
    for index in range(survey.count if is_allowed(stint, MOVE) else 0):
        post = survey.posts[index]
        merit = standing(survey, post) + post.firepower * (stint.moves == 0 and post.count > 0)
        merit += WORTH_A_WALK * (index == stint.post)
        if merit > most and (index == stint.post or 0 < survey.fares[stint.post, index] <= stint.points):
            best, most = index, merit
    return best


@compiled
def best_strike(survey: Survey, stint: Stint) -> int:
    """The most harm for its points, with no more counted than a victim has left."""
    post, best, most = survey.posts[stint.post], NOTHING, 0.5
    for number in range(post.count):
        strike, worth = post.strikes[number], 0.0
        if not can_strike(stint, strike):
            continue
        for whom in range(VICTIMS):
            victim = survey.victims[whom]
            left = max(victim.health - stint.harm[whom], 0.0)
            worth += victim.worth * (FINISHING * left if strike.harm[whom] >= left else strike.harm[whom])
        if strike.rounds:
            rate = worth / (strike.cost + swap_cost(stint, strike.slot))
        else:
            rate = (worth - GADGET_WORTHS[strike.order - FIRST_GADGET]) / strike.cost
        if rate > most:
            best, most = number, rate
    return best
