"""The map. Fog is the colour of the ground, and what units see is painted over it."""

from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np

from playalike.core.game import NO_SEAT
from playalike.games.art.colours import INK, SEAT_COLOURS, WHITE, faded, mixed, shaded
from playalike.games.art.effects import disc, line, polygon
from playalike.games.tactics import maps
from playalike.games.tactics.geometry import to_building
from playalike.games.tactics.lines import sees_place, sight
from playalike.games.tactics.picture.view import (
    CORNER,
    FIELD,
    METRE,
    SHADOW,
    SeatView,
    box,
    fan,
    in_picture,
    label,
)
from playalike.games.tactics.state import SQUAD
from playalike.shapes import Glow, Group, Oval, Ring, Shape

GROUNDS = ("#8fae6b", "#b9ad95", "#9aa3a8", "#cdb27c")
ROOFS = ("#b5654a", "#8a7396", "#4f8290", "#8c7a5c")
FOG, STONE, TIMBER, PORTALS = "#1b2138", "#d9d6cc", "#f1d08a", ("#a855f7", "#14c8c8")
FOGGED, RAYS = 0.52, 240


def ground(view: SeatView) -> Iterator[Shape | Group]:
    yield box(CORNER, FIELD, mixed(GROUNDS[view.area], FOG, FOGGED))
    for index in _lookers(view):
        yield _lit(view.area, index, complex(view.units[index]["place"]))
    yield _texture(view.area)
    for point, place in enumerate(maps.POINT_PLACES[view.area] if maps.HAS_POINTS[view.area] else ()):
        holder, middle, radius = view.board["holders"][point], in_picture(place), maps.POINT_RADIUS * METRE
        colour = WHITE if holder == NO_SEAT else SEAT_COLOURS[holder]
        yield disc(middle, radius, faded(colour, 0.14 if holder == NO_SEAT else 0.3))
        yield Ring(middle.real, middle.imag, radius, 0.45, faded(colour, 0.85))
        yield polygon([middle - 3j, middle + 3 - 1.9j, middle - 0.8j], colour)
        yield line(middle + 2j, middle - 3j, 0.2, INK)


def buildings(view: SeatView) -> Iterator[Shape | Group]:
    lookers = [view.units[index]["place"] for index in _lookers(view)]
    blocks = maps.BLOCKS[view.area, : maps.BUILDING_COUNTS[view.area]].tolist()
    middles = [complex(left + right, bottom + top) / 2 for left, right, bottom, top, _ in blocks]
    yield _blocks(
        view.area, tuple(any(sees_place(view.area, at, roof) for at in lookers) for roof in middles)
    )
    yield _links(view.area)


def _lookers(view: SeatView) -> list[int]:
    return [index for index in view.standing if view.knows(index // SQUAD)]


@lru_cache(64)
def _lit(area: int, index: int, place: complex) -> Group:
    farthest = sight(area, place)
    seen = fan(place, lambda way: min(farthest, to_building(area, place, way)), RAYS, GROUNDS[area])
    return Group(f"sight {index}", [seen])


@cache
def _texture(area: int) -> Group:
    random, shapes = np.random.default_rng(area), list[Shape]()
    for x, y, size in random.random((70, 3)):
        middle, tint = CORNER + complex(x * FIELD.real, y * FIELD.imag), INK if size < 0.6 else WHITE
        shapes.append(Oval(middle.real, middle.imag, 0.4 + 1.6 * size, 0.3 + size, faded(tint, 0.05)))
    for x in np.arange(2, 2 * maps.HALF_LENGTH, 2):
        shapes.append(box(CORNER + x * METRE, 0.12 + FIELD.imag * 1j, faded(INK, 0.08)))
    for y in np.arange(1, 2 * maps.HALF_WIDTH, 2):
        shapes.append(box(CORNER + y * METRE * 1j, FIELD.real + 0.12j, faded(INK, 0.08)))
    return Group("texture", shapes)


@lru_cache(256)
def _blocks(area: int, roofs_seen: tuple[bool, ...]) -> Group:
    shapes: list[Shape] = []
    for index, (left, right, bottom, top, is_tall) in enumerate(
        maps.BLOCKS[area, : maps.BLOCK_COUNTS[area]].tolist()
    ):
        corner, size = in_picture(complex(left, top)), METRE * complex(right - left, top - bottom)
        shapes.append(box(corner + SHADOW * (2 if is_tall else 0.8), size, faded(INK, 0.28), 0.6))
        shapes.append(box(corner, size, INK, 0.6, 0.25))
        if is_tall:
            roof = mixed(ROOFS[area], FOG, 0 if roofs_seen[index] else FOGGED)
            shapes.append(box(corner, size, mixed(roof, WHITE, 0.28), 0.4))
            shapes += [
                box(corner, size, shaded(roof), 0, -0.9),
                box(corner + 0.2 + 0.3j, size - 0.2 - 0.3j, roof, 0, -0.9),
            ]
            seams = np.arange(3, size.imag - 1.5, 2)
            shapes += [box(corner + 1.1 + y * 1j, size.real - 2 + 0.14j, faded(INK, 0.16)) for y in seams]
        else:
            along, across = (1, size.imag * 1j) if size.real > size.imag else (1j, size.real)
            joints = np.linspace(0, max(size.real, size.imag), 6)[1:-1]
            shapes.append(box(corner, size, STONE, 0.4))
            shapes += [
                box(corner + along * joint, across + along * 0.18, faded(INK, 0.4)) for joint in joints
            ]
    return Group("blocks", shapes)


@cache
def _links(area: int) -> Group:
    shapes: list[Shape] = []
    for index, (start, end, is_ladder) in enumerate(maps.LINKS[area, : maps.LINK_COUNTS[area]].tolist()):
        here, there = in_picture(start), in_picture(end)
        if not is_ladder:
            colour = PORTALS[index % 2]
            shapes += [
                Glow(here.real, here.imag, 6, faded(colour, 0.7)),
                disc(here, 3.2, shaded(colour, 0.6)),
            ]
            shapes += [
                Ring(here.real, here.imag, radius, 0.4, mixed(colour, WHITE, 0.4)) for radius in (3.2, 2.1)
            ]
            shapes.append(label(here, "AB"[index % 2], 2.4, WHITE))
        elif index % 4 < 2:
            side = (there - here) / abs(there - here) * 1.1j
            bars = [(here + side, there + side), (here - side, there - side)]
            rungs = (here + (there - here) * share for share in (0.12, 0.37, 0.62, 0.87))
            bars += [(rung - side, rung + side) for rung in rungs]
            shapes += [
                line(*bar, radius, paint) for radius, paint in ((0.42, INK), (0.22, TIMBER)) for bar in bars
            ]
    return Group("links", shapes)
