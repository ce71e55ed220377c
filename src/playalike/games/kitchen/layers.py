"""What the map detector reads: the kitchen from each cook's side, and each cook's running numbers."""

import numpy as np

from playalike.core.arrays import Floats, Records
from playalike.games.kitchen import layouts, rules
from playalike.games.kitchen.layouts import AHEAD, CELLS, HEIGHT, TILES, WIDTH
from playalike.games.kitchen.rules import COOKING_STEPS, NOTHING, ONIONS_IN_A_SOUP, SEATS, SOUP

LAYER_NAMES = ("counters", "supplies", "hatches", "pots", "items", "own cook", "partner")
COUNTERS, SUPPLIES, HATCHES, POTS, ITEMS, OWN_COOK, PARTNER = range(len(LAYER_NAMES))
DISH_SHADE = FACED_SHADE = 0.5
EMPTY_POT_SHADE = ONION_SHADE = 0.2
"""Cooking adds what a full pot still lacks of 1."""

LATELY = 100
"""A kitchen remembers only its latest events, so a cook's own doings are counted among this many."""
_DOINGS = {
    "fetches": (rules.TAKE, rules.PICK_UP),
    "deliveries": (rules.ADD_ONION, rules.FILL_DISH, rules.SERVE),
    "put-downs": (rules.PUT_DOWN,),
    "fumbles": (rules.NO_USE,),
    "collisions": (rules.COLLISION,),
}
TOTAL_NAMES = (
    *("soups served", "onions cooked", "items on counters", "soups' wait", "hands full"),
    *(f"{name} lately" for name in _DOINGS),
)


def layers(matches: Records) -> Floats:
    tiles, places, cooks = TILES[matches["layout"]], matches["places"], matches["cooks"]
    each, drawn = np.arange(len(matches)), np.zeros((len(matches), len(LAYER_NAMES), CELLS), np.float32)
    drawn[:, COUNTERS] = tiles != layouts.FLOOR
    drawn[:, SUPPLIES] = (tiles == layouts.ONION_CRATE) + DISH_SHADE * (tiles == layouts.DISH_RACK)
    drawn[:, HATCHES] = tiles == layouts.HATCH
    filled = EMPTY_POT_SHADE * (tiles == layouts.POT) + ONION_SHADE * places["onions"]
    drawn[:, POTS] = filled + (1 - filled) * np.minimum(places["cooked"] / COOKING_STEPS, 1)
    drawn[:, ITEMS] = places["item"] / SOUP
    for layer, cook in zip((OWN_COOK, PARTNER), cooks.T, strict=True):
        drawn[each, ITEMS, cook["cell"]] = cook["held"] / SOUP
        drawn[each, layer, cook["cell"]] = 1
        drawn[each, layer, cook["cell"] + AHEAD[cook["facing"]]] = FACED_SHADE
    swapped = drawn[:, [*range(OWN_COOK), PARTNER, OWN_COOK]]
    return np.stack([drawn, swapped], axis=1).reshape(len(matches), SEATS, len(LAYER_NAMES), HEIGHT, WIDTH)


def totals(matches: Records) -> Floats:
    places, held, ledgers = matches["places"], matches["cooks"]["held"], matches["ledger"]
    soups = matches["soups"] + (places["item"] == SOUP).sum(axis=1) + (held == SOUP).sum(axis=1)
    shared = (
        matches["soups"],
        ONIONS_IN_A_SOUP * soups + places["onions"].sum(axis=1),
        (places["item"] != NOTHING).sum(axis=1),
        np.maximum(places["cooked"] - COOKING_STEPS, 0).sum(axis=1),
    )
    events, counts = ledgers["latest"], ledgers["count"][:, None]
    recent = (np.arange(events.shape[1]) < counts) & (events["id"] >= counts - LATELY) & (events["seat"] >= 0)
    done = np.zeros((len(matches), SEATS, len(rules.EVENT_KINDS)))
    np.add.at(done, (np.nonzero(recent)[0], events["seat"][recent], events["kind"][recent]), 1)
    columns = (
        *(np.broadcast_to(column[:, None], held.shape) for column in shared),
        held != NOTHING,
        *(done[..., kinds].sum(axis=2) for kinds in _DOINGS.values()),
    )
    return np.stack(columns, axis=-1, dtype=np.float32)
