"""What a click would do, drawn while the mouse points: the way there, where a throw lands, and the cost."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from playalike.core.errors import counted
from playalike.games.art.colours import DANGER, GOLD, INK, WHITE, faded, mixed
from playalike.games.art.effects import disc, line
from playalike.games.tactics import arms
from playalike.games.tactics.geometry import RADIUS, link_at, roof_at, towards
from playalike.games.tactics.lines import walk_length
from playalike.games.tactics.maps import LINKS
from playalike.games.tactics.orders import PACE, SLACK, TRIP_RADIUS, USE_COST, can, cost
from playalike.games.tactics.picture import marks
from playalike.games.tactics.picture.view import METRE, SeatView, in_picture, label, place_clear
from playalike.games.tactics.routes import ARRIVED, all_routes, next_leg
from playalike.games.tactics.state import ORDERS, UNITS, Board
from playalike.shapes import Ring, Shape

MOST_LEGS, DOT_GAP = 12, 1.5
REFUSED = mixed(DANGER, WHITE, 0.4)
THROWS = {"grenade": (arms.GRENADE_THROW, arms.GRENADE_BLAST), "mine": (arms.MINE_THROW, TRIP_RADIUS)}
"""How far each can be thrown, and the radius in which it acts."""


class Leg(NamedTuple):
    """One click's worth of a route: a straight walk, a ladder or a teleporter."""

    start: complex
    end: complex
    points: int


def clicked_leg(board: Board, start: complex, goal: complex) -> tuple[complex, bool]:
    """Where a click on `goal` walks to, or whether it takes the link at `start` instead."""
    area = int(board["area"])
    # Links are used only to change level, as nobody expects a click on the ground to teleport them.
    routes = all_routes(by_links=roof_at(area, start) != roof_at(area, goal))[area]
    return next_leg(board, routes, start, goal)


def draw_preview(view: SeatView, order: str, target: complex, goal: complex) -> Iterator[Shape]:
    """A click at `goal` would give `order` at `target`, which for a walk is the end of its first leg."""
    if view.selected is None or order == "wait":
        return
    unit = view.units[view.selected]
    if order == "select":
        yield _ring(target, 1.4 * RADIUS, WHITE)
        return
    own, number = complex(unit["place"]), ORDERS.index(order)
    is_legal, points = can(view.area, unit, number), cost(unit, number)
    colour, name = GOLD if is_legal else REFUSED, order
    if order == "use":
        name = "climb" if LINKS[view.area, link_at(view.area, own)]["is_ladder"] else "teleport"
    text = f"{name}: {counted(points, 'point')}"
    if order == "move":
        legs = _route(view, view.selected, goal)
        first = _walk(_known_board(view), view.selected, target, unit["points"] * PACE)
        yield from (dot for leg in legs for dot in _dotted(leg.start, leg.end))
        yield from _stroke(own, first.end, colour)
        yield _ring(first.end, RADIUS, colour)
        total = sum(leg.points for leg in legs)
        text = (
            f"{abs(first.end - own):.1f} m: {counted(first.points, 'point')}"
            if first.points
            else "no way there"
        )
        text += f" ({total} all the way)" * (total > first.points)
    elif order == "use":
        yield from _stroke(own, LINKS[view.area, link_at(view.area, own)]["end"], colour)
    elif order in THROWS:
        farthest, radius = THROWS[order]
        landing = own + towards(own, target) * min(abs(target - own), farthest)
        yield from (*_dotted(own, landing), _ring(landing, radius, colour))
    else:
        reach = min(abs(target - own), arms.WEAPONS[unit["weapon"]]["range"])
        yield from _dotted(own, own + towards(own, target) * reach)
        if order == "overwatch":
            turned, text = unit.copy(), "overwatch: all points"
            turned["facing"] = towards(own, target) or unit["facing"]
            yield marks.watched_area(view.area, turned, GOLD)
    if not is_legal:
        text = f"{name} needs {counted(points, 'point')}" if unit["points"] < points else "reload first"
    taken = marks.obstacles(view)
    caption = label(in_picture(goal) - 4.5j, text, 2, colour, INK)
    yield place_clear(caption, taken + marks.captions(view, taken))


def _known_board(view: SeatView) -> Board:
    """A copy without the enemies who are out of sight: a walk that stopped short would reveal them."""
    board = view.board.copy()
    board["units"]["health"][~np.isin(range(UNITS), view.standing)] = 0
    return board


def _walk(board: Board, index: int, target: complex, farthest: float = math.inf) -> Leg:
    start = complex(board["units"][index]["place"])
    way = towards(start, target)
    distance = walk_length(board, index, way, float(min(abs(target - start), farthest)))
    return Leg(start, start + way * distance, math.ceil(distance / PACE - SLACK))


def _route(view: SeatView, index: int, goal: complex) -> list[Leg]:
    """Where click after click on `goal` would take a unit that never ran out of points."""
    board, legs = _known_board(view), list[Leg]()
    while abs((start := complex(board["units"][index]["place"])) - goal) > ARRIVED and len(legs) < MOST_LEGS:
        stop, takes_link = clicked_leg(board, start, goal)
        if takes_link:
            leg = Leg(start, LINKS[view.area, link_at(view.area, start)]["end"], USE_COST)
        else:
            leg = _walk(board, index, stop)
        if not leg.points:
            break
        legs.append(leg)
        board["units"][index]["place"] = leg.end
        if not takes_link and (stop == goal or abs(leg.end - stop) > ARRIVED):
            break
    return legs


def _ring(place: complex, metres: float, colour: str) -> Ring:
    middle = in_picture(place)
    return Ring(middle.real, middle.imag, metres * METRE, 0.35, colour)


def _clear_of(start: complex, end: complex) -> complex:
    """Lines begin at a unit's edge, so as not to cover its number."""
    return start + towards(start, end) * min(RADIUS, abs(end - start))


def _stroke(start: complex, end: complex, colour: str) -> Iterator[Shape]:
    start = _clear_of(start, end)
    for radius, paint in ((0.45, faded(INK, 0.6)), (0.28, colour)):
        yield line(in_picture(start), in_picture(end), radius, paint)


def _dotted(start: complex, end: complex) -> Iterator[Shape]:
    start = _clear_of(start, end)
    for share in np.linspace(1, 0, math.ceil(abs(end - start) * METRE / DOT_GAP), endpoint=False):
        yield disc(in_picture(start + (end - start) * share), 0.3, WHITE)
