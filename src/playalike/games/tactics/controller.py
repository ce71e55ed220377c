"""A click means what a person would expect of what is under it. The other orders have buttons and keys."""

from collections.abc import Iterator

import numpy as np

from playalike.core.controller import Action, Aim, Binding, Controller, Lesson
from playalike.games.tactics.geometry import LINK_RADIUS, NOTHING, RADIUS, link_at, on_map
from playalike.games.tactics.maps import HALF_LENGTH, HALF_WIDTH, LINKS, PROPS, SIDES
from playalike.games.tactics.picture.panels import CARD_SIZE, card_corner
from playalike.games.tactics.picture.preview import clicked_leg, draw_preview
from playalike.games.tactics.picture.view import SeatView, on_field
from playalike.games.tactics.rules import is_legal
from playalike.games.tactics.state import ORDERS, SQUAD
from playalike.shapes import Shape

NEAR = RADIUS + 0.15
"""A click this near the middle of something is on it."""


def _adjust(match: np.void, seat: int, action: Action, aim: Aim | None) -> Action:
    order, place = _intended(match, seat, action, aim)
    mirrored = place * SIDES[seat]
    order = order if is_legal(match["board"], seat, ORDERS.index(order)) else "wait"
    return {"order": order, "x": mirrored.real, "y": mirrored.imag}


def _preview(match: np.void, seat: int, action: Action, aim: Aim) -> Iterator[Shape]:
    order, place = _intended(match, seat, action, aim)
    pointed = on_field(complex(aim.x, aim.y))
    return draw_preview(SeatView(match, seat), order, place, on_map(pointed))


def _intended(match: np.void, seat: int, action: Action, aim: Aim | None) -> tuple[str, complex]:
    """The order that a press asks for, legal or not, and its target on the map."""
    board, order = match["board"], str(action["order"])
    place = board["units"][board["selected"][seat]]["place"]
    if aim is not None and aim.is_place:
        if order == "wait":
            order, place = _clicked(SeatView(match, seat), seat, complex(aim.x, aim.y))
        elif order in _POINTED:
            place = on_field(complex(aim.x, aim.y))
    return order, on_map(complex(place))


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
    if abs(own - place) < RADIUS:
        return "wait", own
    stop, takes_link = clicked_leg(board, own, on_map(place))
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
_CANNOT_FIRE = "It takes a loaded weapon and the points for a shot: click another unit, or end the turn."

CONTROLLER = Controller(
    goal="Knock out the other squad. Where there are flags, you can also hold two for a whole turn; "
    "where there are generators, destroy the enemy's.",
    bindings=_BINDINGS,
    lessons=(
        Lesson(
            "Point at the ground to see the way and its cost in gold points, and click to walk. "
            "Within the brighter patch, enough points are left for a shot.",
            event="move",
        ),
        Lesson(
            "Click another of your units, or its card, to give it orders. Then end the turn.", ("End turn",)
        ),
        Lesson(
            "Click a roof until your unit has walked to its ladder and climbed: it sees farther there. "
            "If it runs short of points, end the turn and go on.",
            event="climb",
        ),
        Lesson(
            "Press Grenade, and then click where it should land: up to 7 m away, and well clear of friends.",
            ("Grenade",),
            event="grenade",
            if_disabled={
                "Grenade": "Next, a grenade. Click a unit with one on its card and 5 gold points. "
                "Ending the turn brings the points back."
            },
        ),
        Lesson(
            "Press Overwatch, and click a direction. The unit fires at the first enemy to move there.",
            ("Overwatch",),
            event="overwatch",
            if_disabled={"Overwatch": f"Next, overwatch. {_CANNOT_FIRE}"},
        ),
        Lesson(
            "The enemy is in the fog at the far end. Get one within the dotted range, and click on them.",
            event="hit",
            if_disabled={"Shoot": f"Last, find the enemy at the far end and hit one. {_CANNOT_FIRE}"},
        ),
    ),
    adjust=_adjust,
    aims=True,
    preview=_preview,
    # Only events that both sides can hear, so that a sound reveals nothing hidden.
    sounds={
        "turn": "chime",
        "shot": "zap",
        "overwatch_shot": "zap",
        "hit": "thud",
        "explosion": "crash",
        "win": "bell",
    },
)
