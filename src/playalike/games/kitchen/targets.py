"""The places that a cook may be making for, and which of them makes sense next."""

from playalike.core.jit import compiled, constants
from playalike.games.kitchen.layouts import (
    COUNTER,
    DISH_RACK,
    DISTANCES,
    FAR,
    HATCH,
    NOWHERE,
    ONION_CRATE,
    POT,
    POTS,
    STATIONS,
    TILES,
)
from playalike.games.kitchen.rules import DISH, NOTHING, ONION, SOUP, Cook, Match, is_full, is_ready

TARGETS = ("onion", "dish", "soup", "open_pot", "full_pot", "ready_pot", "hatch", "counter", "handover")
TO_ONION, TO_DISH, TO_SOUP, TO_OPEN_POT, TO_FULL_POT, TO_READY_POT, TO_HATCH, TO_COUNTER, TO_HANDOVER = (
    constants(len(TARGETS))
)


@compiled
def distance(match: Match, cook: Cook, cell: int) -> int:
    """The steps until the cook faces the cell, or `FAR`."""
    return int(DISTANCES[match.layout, cell, cook.cell, cook.facing])


@compiled
def is_target(match: Match, partner: Cook, cell: int, target: int) -> bool:
    tile, place = TILES[match.layout, cell], match.places[cell]
    if tile == POT:
        if not is_full(place):
            return target == TO_OPEN_POT
        return target == TO_FULL_POT or (target == TO_READY_POT and is_ready(place))
    if tile == COUNTER and place.item == NOTHING:
        return target == TO_COUNTER or (target == TO_HANDOVER and distance(match, partner, cell) < FAR)
    if tile == ONION_CRATE or place.item == ONION:
        return target == TO_ONION
    if tile == DISH_RACK or place.item == DISH:
        return target == TO_DISH
    return target == (TO_HATCH if tile == HATCH else TO_SOUP)


@compiled
def nearest(match: Match, cook: Cook, partner: Cook, target: int) -> int:
    """The nearest such cell that the cook can reach, or `NOWHERE`."""
    best, shortest = NOWHERE, FAR
    for cell in STATIONS[match.layout]:
        steps = distance(match, cook, cell)
        if steps < shortest and is_target(match, partner, cell, target):
            best, shortest = cell, steps
    return best


@compiled
def errand(match: Match, cook: Cook, partner: Cook) -> int:
    """The kind of target that makes sense next, given what the cook holds."""
    if cook.held == SOUP:
        return TO_HATCH
    if distance(match, cook, POTS[match.layout, 0]) == FAR:
        return supply_errand(match, cook, partner)
    full = ready = room = 0
    for cell in POTS[match.layout]:
        if cell != NOWHERE:
            full += is_full(match.places[cell])
            ready += is_ready(match.places[cell])
            room += not is_full(match.places[cell])
    dishes_on_the_way = int(partner.held == DISH and distance(match, partner, POTS[match.layout, 0]) < FAR)
    if cook.held == ONION:
        if room:
            return TO_OPEN_POT
        return TO_FULL_POT if dishes_on_the_way else TO_COUNTER
    if cook.held == DISH:
        return TO_READY_POT if ready else TO_FULL_POT if full else TO_COUNTER
    if nearest(match, cook, partner, TO_SOUP) != NOWHERE:
        return TO_SOUP
    if full > dishes_on_the_way and nearest(match, cook, partner, TO_DISH) != NOWHERE:
        return TO_DISH
    return TO_ONION


@compiled
def supply_errand(match: Match, cook: Cook, partner: Cook) -> int:
    """A cook who cannot reach the pots passes things across."""
    if cook.held != NOTHING:
        return TO_HANDOVER
    dishes_wanted = -int(partner.held == DISH)
    for cell in STATIONS[match.layout]:
        dishes_wanted += int(is_full(match.places[cell])) - int(match.places[cell].item == DISH)
    return TO_DISH if dishes_wanted > 0 else TO_ONION
