"""Two cooks put three onions in a pot, wait, fill a dish with the soup and serve it."""

from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Floats, Records
from playalike.core.game import NO_CAUSE, NO_SEAT
from playalike.core.jit import compiled, constants, tiered
from playalike.games.kitchen.layouts import (
    AHEAD,
    CELLS,
    COUNTER,
    DIRECTIONS,
    DISH_RACK,
    FLOOR,
    HATCH,
    INTERACT,
    ONION_CRATE,
    POT,
    POTS,
    STAY,
    TILES,
)
from playalike.sim.ledger import LEDGER, announce

SEATS = 2
ONIONS_IN_A_SOUP = 3
COOKING_STEPS = 20
TICK_SECONDS = 0.15

ITEMS = ("nothing", "onion", "dish", "soup")
NOTHING, ONION, DISH, SOUP = range(4)

# What `interact` can do. Each but the first is also the kind of event that it makes; two more kinds follow.
USES = ("nothing", "take", "pick_up", "put_down", "add_onion", "fill_dish", "serve")
NO_USE, TAKE, PICK_UP, PUT_DOWN, ADD_ONION, FILL_DISH, SERVE, SOUP_READY, COLLISION = constants(9)
EVENT_KINDS = ("fumble", *USES[1:], "soup_ready", "collision")

# `cause` is the latest event that befell what the cook holds, or what is in the place.
COOK = np.dtype([("cell", "i4"), ("facing", "i4"), ("held", "i4"), ("cause", "i4")])
PLACE = np.dtype([("item", "i2"), ("onions", "i2"), ("cooked", "i4"), ("cause", "i4")])
MATCH = np.dtype(
    [
        ("layout", "i4"),
        ("soups", "i4"),
        ("cooks", COOK, SEATS),
        ("places", PLACE, CELLS),
        ("ledger", LEDGER),
    ]
)
# Compiled code reads a record's fields as attributes, which type checkers cannot follow.
Cook: TypeAlias = Any
Place: TypeAlias = Any
Match: TypeAlias = Any


@tiered
def step_all(matches: Records, actions: Floats) -> None:
    for index in range(len(matches)):
        step(matches[index], (as_move(actions[index, 0, 0]), as_move(actions[index, 1, 0])))


@compiled
def as_move(code: float) -> int:
    return int(code) if 0 <= code <= INTERACT else STAY


@compiled
def step(match: Match, moves: tuple[int, int]) -> None:
    # When both reach for the same thing, the first seat gets it.
    for seat in range(SEATS):
        if moves[seat] == INTERACT:
            interact(match, seat)
    walk(match, moves)
    for cell in POTS[match.layout]:
        simmer(match, match.places[cell])


@compiled
def use_of(match: Match, cook: Cook) -> int:
    """What `interact` would do for this cook."""
    cell = faced_cell(cook)
    tile, place = TILES[match.layout, cell], match.places[cell]
    if cook.held == NOTHING and tile in (ONION_CRATE, DISH_RACK):
        return TAKE
    if cook.held == NOTHING and tile == COUNTER and place.item != NOTHING:
        return PICK_UP
    if cook.held != NOTHING and tile == COUNTER and place.item == NOTHING:
        return PUT_DOWN
    if cook.held == ONION and tile == POT and not is_full(place):
        return ADD_ONION
    if cook.held == DISH and tile == POT and is_ready(place):
        return FILL_DISH
    if cook.held == SOUP and tile == HATCH:
        return SERVE
    return NO_USE


@compiled
def interact(match: Match, seat: int) -> None:
    cook = match.cooks[seat]
    cell, use = faced_cell(cook), use_of(match, cook)
    place = match.places[cell]
    if use == TAKE:
        cook.held = ONION if TILES[match.layout, cell] == ONION_CRATE else DISH
        cook.cause = announce(match.ledger, TAKE, seat, NO_CAUSE)
    elif use == PICK_UP:
        cook.held, place.item = place.item, NOTHING
        cook.cause = announce(match.ledger, PICK_UP, seat, place.cause)
    elif use == PUT_DOWN:
        cook.held, place.item = NOTHING, cook.held
        place.cause = announce(match.ledger, PUT_DOWN, seat, cook.cause)
    elif use == ADD_ONION:
        cook.held, place.onions = NOTHING, place.onions + 1
        place.cause = announce(match.ledger, ADD_ONION, seat, cook.cause)
    elif use == FILL_DISH:
        cook.held, place.onions, place.cooked = SOUP, 0, 0
        cook.cause = announce(match.ledger, FILL_DISH, seat, place.cause)
    elif use == SERVE:
        cook.held = NOTHING
        match.soups += 1
        announce(match.ledger, SERVE, seat, cook.cause)
    else:
        announce(match.ledger, NO_USE, seat, NO_CAUSE)


@compiled
def walk(match: Match, moves: tuple[int, int]) -> None:
    """A cook turns even where the way is barred. Cooks who would meet or swap both stay put."""
    for seat in range(SEATS):
        if moves[seat] < DIRECTIONS:
            match.cooks[seat].facing = moves[seat]
    first, second = match.cooks[0], match.cooks[1]
    first_goal, second_goal = destination(match, first, moves[0]), destination(match, second, moves[1])
    if first_goal == second_goal or (first_goal == second.cell and second_goal == first.cell):
        for seat, goal in enumerate((first_goal, second_goal)):
            if goal != match.cooks[seat].cell:
                announce(match.ledger, COLLISION, seat, NO_CAUSE)
    else:
        first.cell, second.cell = first_goal, second_goal


@compiled
def destination(match: Match, cook: Cook, move: int) -> int:
    walks = move < DIRECTIONS and TILES[match.layout, faced_cell(cook)] == FLOOR
    return faced_cell(cook) if walks else int(cook.cell)


@compiled
def simmer(match: Match, pot: Place) -> None:
    """A full pot cooks by itself, and its soup never burns."""
    if is_full(pot):
        pot.cooked += 1
        if pot.cooked == COOKING_STEPS:
            pot.cause = announce(match.ledger, SOUP_READY, NO_SEAT, pot.cause)


@compiled
def faced_cell(cook: Cook) -> int:
    return int(cook.cell + AHEAD[cook.facing])


@compiled
def is_full(pot: Place) -> bool:
    return bool(pot.onions == ONIONS_IN_A_SOUP)


@compiled
def is_ready(pot: Place) -> bool:
    return bool(pot.cooked >= COOKING_STEPS)
