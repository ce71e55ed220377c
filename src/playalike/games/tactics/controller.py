"""A click means what a person would expect of what is under it. The other orders have buttons and keys."""

import numpy as np

from playalike.core.controller import Action, Aim, Binding, Controller, Lesson
from playalike.games.tactics.geometry import LINK_RADIUS, NOTHING, RADIUS, link_at, on_map, roof_at
from playalike.games.tactics.maps import HALF_LENGTH, HALF_WIDTH, LINKS, PROPS, SIDES
from playalike.games.tactics.picture.panels import CARD_SIZE, card_corner
from playalike.games.tactics.picture.view import SeatView, on_field
from playalike.games.tactics.routes import all_routes, next_leg
from playalike.games.tactics.rules import is_legal
from playalike.games.tactics.state import ORDERS, SQUAD

NEAR = RADIUS + 0.15
"""A click this near the middle of something is on it."""


def _adjust(match: np.void, seat: int, action: Action, aim: Aim | None) -> Action:
    board, order = match["board"], str(action["order"])
    place = board["units"][board["selected"][seat]]["place"]
    if aim is not None and aim.is_place:
        if order == "wait":
            order, place = _clicked(SeatView(match, seat), seat, complex(aim.x, aim.y))
        elif order in _POINTED:
            place = on_field(complex(aim.x, aim.y))
    mirrored = on_map(complex(place)) * SIDES[seat]
    order = order if is_legal(board, seat, ORDERS.index(order)) else "wait"
    return {"order": order, "x": mirrored.real, "y": mirrored.imag}


def _clicked(view: SeatView, seat: int, point: complex) -> tuple[str, complex]:
    board, place = view.board, on_field(point)
    selected = board["selected"][seat]
    own = view.units[selected]["place"]
    for index in view.standing:
        unit, within = view.units[index], point - card_corner(index)
        is_on_card = 0 < within.real < CARD_SIZE.real and 0 < within.imag < CARD_SIZE.imag
        if index // SQUAD != seat and abs(unit["place"] - place) < NEAR:
            return "shoot", place
        if index // SQUAD == seat and index != selected and (is_on_card or abs(unit["place"] - place) < NEAR):
            return "select" if unit["points"] else "wait", unit["place"]
    if abs(place.real) > HALF_LENGTH or abs(place.imag) > HALF_WIDTH:
        return "wait", own
    if any(prop["health"] and abs(prop["place"] - place) < RADIUS for prop in board["objects"][:PROPS]):
        return "shoot", place
    link = link_at(view.area, own)
    if link != NOTHING and abs(LINKS[view.area, link]["start"] - place) < LINK_RADIUS:
        return "use", own
    # Nobody expects to be teleported by a click on the ground, unless there is no other way.
    routes = all_routes(by_links=roof_at(view.area, own) != roof_at(view.area, place))[view.area]
    stop, takes_link = next_leg(board, routes, own, on_map(place))
    return ("use", own) if takes_link else ("move", stop)


_BINDINGS = (
    Binding("Point", "order", "wait", ("Mouse0",)),
    Binding("Next unit", "order", "next", ("KeyN",)),
    Binding("Shoot", "order", "shoot", ("KeyS",), held=True),
    Binding("Burst", "order", "burst", ("KeyB",), held=True),
    Binding("Overwatch", "order", "overwatch", ("KeyO",), held=True),
    Binding("Face", "order", "face", ("KeyF",), held=True),
    Binding("Swap", "order", "swap", ("KeyW",)),
    Binding("Reload", "order", "reload", ("KeyR",)),
    Binding("Climb or teleport", "order", "use", ("KeyE",)),
    Binding("Grenade", "order", "grenade", ("KeyG",), held=True),
    Binding("Mine", "order", "mine", ("KeyM",), held=True),
    Binding("Cloak", "order", "cloak", ("KeyC",)),
    Binding("Shield", "order", "shield", ("KeyD",)),
    Binding("Armour", "order", "armour", ("KeyA",)),
    Binding("End turn", "order", "end", ("Space",)),
)
_POINTED = {binding.value for binding in _BINDINGS if binding.held}

CONTROLLER = Controller(
    goal="Knock out the other squad. Where there are flags, you can also hold two for a whole turn; "
    "where there are generators, destroy the enemy's.",
    bindings=_BINDINGS,
    lessons=(
        Lesson(
            "Click the ground to walk. It costs the gold points on the unit's card. "
            "Within the brighter patch, enough are left for a shot.",
            event="move",
        ),
        Lesson(
            "Click another of your units, or its card, to give it orders. Then end the turn.", ("End turn",)
        ),
        Lesson(
            "Click a roof until your unit has walked to its ladder and climbed. It sees farther there.",
            event="climb",
        ),
        Lesson(
            "Press Grenade, and then click where it should land: up to 7 m away, and well clear of friends.",
            event="grenade",
        ),
        Lesson(
            "Press Overwatch, and click a direction. The unit fires at the first enemy to move there.",
            event="overwatch",
        ),
        Lesson(
            "The enemy is in the fog at the far end. Get one within the dotted range, and click on them.",
            event="hit",
        ),
    ),
    adjust=_adjust,
    aims=True,
    # Only what both sides hear anyway.
    sounds={
        "turn": "chime",
        "shot": "zap",
        "overwatch_shot": "zap",
        "hit": "thud",
        "explosion": "crash",
        "win": "bell",
    },
)
