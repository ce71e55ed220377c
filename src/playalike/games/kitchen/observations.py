"""The kitchen from one cook's point of view."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Floats, Records
from playalike.core.jit import compiled, tiered
from playalike.core.spec import Choice, Field, Number
from playalike.games.kitchen import targets
from playalike.games.kitchen.layouts import (
    AHEAD,
    COUNTER,
    DIRECTIONS,
    DOWN,
    FAR,
    FIRST_MOVES,
    HEIGHT,
    LEFT,
    MOVES,
    POTS,
    RIGHT,
    TILES,
    UP,
    WIDTH,
)
from playalike.games.kitchen.rules import (
    COOKING_STEPS,
    ITEMS,
    NOTHING,
    ONIONS_IN_A_SOUP,
    SEATS,
    USES,
    Cook,
    Match,
    is_ready,
    use_of,
)
from playalike.games.kitchen.targets import TARGETS, distance, errand, nearest

# The tiles in their own order, then what may be on them.
SIGHTS = ("floor", "counter", "pot", "onion_crate", "dish_rack", "hatch", "partner", *ITEMS[1:])
OTHER_COOK = SIGHTS.index("partner")

# The first move of a shortest way: `interact` on facing the target, and `stay` if there is no way.
_WAY = (Number("distance", 0, FAR, whole=True), Choice("way", MOVES))
_COOK = (
    Number("x", 0, WIDTH - 1, whole=True),
    Number("y", 0, HEIGHT - 1, whole=True),
    Choice("facing", MOVES[:DIRECTIONS]),
    Choice("held", ITEMS),
    Choice("ahead", SIGHTS),
    Choice("use", USES),
    Choice("errand", TARGETS),
    *_WAY,
)
_POT = (
    Number("onions", 0, ONIONS_IN_A_SOUP, whole=True),
    Number("cooked", 0, COOKING_STEPS, whole=True),
    Choice("ready", (False, True)),
    *_WAY,
)
_GROUPS: dict[str, tuple[Field, ...]] = {
    "own": _COOK,
    "partner": _COOK,
    "offset": (
        Number("x", 1 - WIDTH, WIDTH - 1, whole=True),
        Number("y", 1 - HEIGHT, HEIGHT - 1, whole=True),
    ),
    "cell": tuple(Choice(direction, SIGHTS) for direction in MOVES[:DIRECTIONS]),
    "near_pot": _POT,
    "far_pot": _POT,
    **dict.fromkeys(TARGETS, _WAY),
}

OBSERVATIONS = tuple(
    replace(field, name=f"{group}_{field.name}") for group, fields in _GROUPS.items() for field in fields
)
# The same numbers by name: `view.own.held` is the observation `own_held`.
VIEW = np.dtype([(group, [(field.name, "f4") for field in fields]) for group, fields in _GROUPS.items()])
View: TypeAlias = Any


def observe(matches: Records) -> Floats:
    views = np.empty((len(matches), SEATS), VIEW)
    observe_all(matches, views)
    return views.view(np.float32).reshape(len(matches), SEATS, len(OBSERVATIONS))


@tiered
def observe_all(matches: Records, views: Records) -> None:
    for index in range(len(matches)):
        match = matches[index]
        for seat in range(SEATS):
            cook, partner, view = match.cooks[seat], match.cooks[1 - seat], views[index, seat]
            see_cook(view.own, match, cook, partner)
            see_cook(view.partner, match, partner, cook)
            see_surroundings(view, match, cook, partner)
            see_pots(view, match, cook)
            see_targets(view, match, cook, partner)


@compiled
def see_cook(view: View, match: Match, cook: Cook, other: Cook) -> None:
    view.y, view.x = divmod(cook.cell, WIDTH)
    view.facing, view.held = cook.facing, cook.held
    view.ahead = sight(match, cook.cell + AHEAD[cook.facing], other)
    view.use = use_of(match, cook)
    view.errand = target = errand(match, cook, other)
    see_way(view, match, cook, nearest(match, cook, other, target))


@compiled
def see_surroundings(view: View, match: Match, cook: Cook, partner: Cook) -> None:
    view.offset.x, view.offset.y = view.partner.x - view.own.x, view.partner.y - view.own.y
    view.cell.up = sight(match, cook.cell + AHEAD[UP], partner)
    view.cell.down = sight(match, cook.cell + AHEAD[DOWN], partner)
    view.cell.left = sight(match, cook.cell + AHEAD[LEFT], partner)
    view.cell.right = sight(match, cook.cell + AHEAD[RIGHT], partner)


@compiled
def see_pots(view: View, match: Match, cook: Cook) -> None:
    """A kitchen with one pot shows the other as empty and out of reach."""
    near, far = POTS[match.layout]
    if distance(match, cook, far) < distance(match, cook, near):
        near, far = far, near
    for pot_view, cell in ((view.near_pot, near), (view.far_pot, far)):
        pot = match.places[cell]
        pot_view.onions, pot_view.ready = pot.onions, is_ready(pot)
        pot_view.cooked = min(pot.cooked, COOKING_STEPS)
        see_way(pot_view, match, cook, cell)


@compiled
def see_targets(view: View, match: Match, cook: Cook, partner: Cook) -> None:
    for way_view, target in (
        (view.onion, targets.TO_ONION),
        (view.dish, targets.TO_DISH),
        (view.soup, targets.TO_SOUP),
        (view.open_pot, targets.TO_OPEN_POT),
        (view.full_pot, targets.TO_FULL_POT),
        (view.ready_pot, targets.TO_READY_POT),
        (view.hatch, targets.TO_HATCH),
        (view.counter, targets.TO_COUNTER),
        (view.handover, targets.TO_HANDOVER),
    ):
        see_way(way_view, match, cook, nearest(match, cook, partner, target))


@compiled
def see_way(view: View, match: Match, cook: Cook, cell: int) -> None:
    view.distance = distance(match, cook, cell)
    view.way = FIRST_MOVES[match.layout, cell, cook.cell, cook.facing]


@compiled
def sight(match: Match, cell: int, other: Cook) -> int:
    tile, item = TILES[match.layout, cell], match.places[cell].item
    if cell == other.cell:
        return OTHER_COOK
    return int(OTHER_COOK + item if tile == COUNTER and item != NOTHING else tile)
