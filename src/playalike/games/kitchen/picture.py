"""The kitchen from above. One unit is one cell."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from playalike.games.art.colours import DANGER, INK, SEAT_COLOURS, WHITE, faded, mixed, shaded
from playalike.games.art.effects import disc, line
from playalike.games.kitchen.layouts import (
    AHEAD,
    DISH_RACK,
    FLOOR,
    GRIDS,
    HATCH,
    LAYOUTS,
    ONION_CRATE,
    POT,
    TILES,
    WIDTH,
)
from playalike.games.kitchen.rules import COOKING_STEPS, DISH, ONION, SOUP, TICK_SECONDS
from playalike.shapes import Box, Group, Label, Name, Oval, Picture, Ring, Shape

SCORE_HEIGHT = 0.6
LAST_SECONDS = 10
FLOOR_COLOURS, COUNTER_COLOUR, STEEL = ("#f3ead8", "#e9dcc3"), "#c39a68", "#59606f"
ONION_COLOUR, SOUP_COLOUR, READY_COLOUR, SKIN = "#f2c12e", "#e07b1e", "#3fb950", "#e8b48a"


def draw(match: np.void) -> Picture:
    layout = int(match["layout"])
    width, height = _size(layout)
    parts: list[Shape | Group] = [_room(layout)]
    for cell in np.flatnonzero(TILES[layout] != FLOOR).tolist():
        place = match["places"][cell]
        parts += (
            _pot(place, _middle(cell)) if TILES[layout, cell] == POT else _item(place["item"], _middle(cell))
        )
    for seat, cook in enumerate(match["cooks"]):
        parts += _cook(cook, seat)
    line_y = height + SCORE_HEIGHT / 2
    parts.append(Label(width / 2, line_y, f"Soups: {match['soups']}", 0.26, WHITE))
    for seat, x in enumerate((0.18 * width, 0.82 * width)):
        parts.append(Name(x, line_y, seat, 0.17, mixed(SEAT_COLOURS[seat], WHITE, 0.45)))
    return Picture(width, height + SCORE_HEIGHT, tuple(parts))


def draw_clock(match: np.void, seat: int, step: int, length: int) -> Iterator[Shape]:
    """The time left, on the counter in the top right corner."""
    seconds, x = math.ceil(round((length - step) * TICK_SECONDS, 2)), _size(int(match["layout"]))[0] - 0.5
    yield Box(x - 0.44, 0.24, 0.88, 0.48, INK, 0.1)
    yield Label(
        x, 0.5, f"{seconds // 60}:{seconds % 60:02}", 0.26, DANGER if seconds <= LAST_SECONDS else WHITE
    )


def _size(layout: int) -> tuple[int, int]:
    grid = GRIDS[LAYOUTS[layout]]
    return len(grid[0]), len(grid)


def _middle(cell: int) -> complex:
    return complex(cell % WIDTH + 0.5, cell // WIDTH + 0.5)


def _square(middle: complex, side: float, colour: str, corner: float = 0) -> Box:
    return Box(middle.real - side / 2, middle.imag - side / 2, side, side, colour, corner)


@cache
def _room(layout: int) -> Group:
    width, height = _size(layout)
    shapes: list[Shape] = [Box(0, 0, width, height + SCORE_HEIGHT, "#232838")]
    for y, x in np.ndindex(height, width):
        tile, middle = TILES[layout, y * WIDTH + x], _middle(y * WIDTH + x)
        if tile == FLOOR:
            shapes.append(_square(middle, 1, FLOOR_COLOURS[(x + y) % 2]))
            continue
        shapes += [
            _square(middle, 1, shaded(COUNTER_COLOUR)),
            _square(middle - 0.02j, 0.94, COUNTER_COLOUR, 0.05),
        ]
        if tile in (ONION_CRATE, DISH_RACK):
            shapes += [_square(middle, 0.84, "#6b4c2c", 0.08), _square(middle, 0.74, "#4d361f", 0.05)]
            for offset in (-0.15j, -0.17 + 0.15j, 0.17 + 0.15j):
                shapes += _item(ONION if tile == ONION_CRATE else DISH, middle + offset)
        elif tile == HATCH:
            bell = [disc(middle - 0.08j, 0.2, "#d7dbe4"), disc(middle - 0.3j, 0.045, "#d7dbe4")]
            shapes += [
                _square(middle, 0.84, "#2c6e49", 0.08),
                *bell,
                Box(x + 0.2, y + 0.44, 0.6, 0.3, "#2c6e49"),
            ]
            shapes += [line(middle - 0.25 - 0.04j, middle + 0.25 - 0.04j, 0.03, WHITE)]
            shapes.append(Label(middle.real, middle.imag + 0.2, "serve", 0.2, WHITE))
        elif tile == POT:
            shapes += [
                _square(middle, 0.88, "#2b2f3a", 0.08),
                line(middle - 0.36, middle + 0.36, 0.06, STEEL),
            ]
            shapes += [disc(middle, 0.33, "#8a92a3"), disc(middle, 0.27, "#3c424f")]
    return Group("room", shapes)


def _pot(place: np.void, middle: complex) -> Iterator[Shape]:
    progress = min(int(place["cooked"]) / COOKING_STEPS, 1.0)
    if progress:
        colour = READY_COLOUR if progress == 1 else WHITE
        yield disc(middle, 0.27, mixed("#8a7a4a", SOUP_COLOUR, progress))
        yield Box(middle.real - 0.38, middle.imag + 0.35, 0.76 * progress, 0.08, colour, 0.04)
    if progress == 1:
        yield Ring(middle.real, middle.imag, 0.33, 0.06, READY_COLOUR)
    else:
        for offset in (-0.11 + 0.07j, 0.11 + 0.07j, -0.12j)[: place["onions"]]:
            yield disc(middle + offset, 0.1, ONION_COLOUR)


def _cook(cook: np.void, seat: int) -> Iterator[Group]:
    middle, colour = _middle(int(cook["cell"])), SEAT_COLOURS[seat]
    ahead = _middle(int(cook["cell"] + AHEAD[cook["facing"]])) - middle
    reach = 0.3 if cook["held"] else 0.2
    shapes: list[Shape] = [Oval(middle.real, middle.imag + 0.08, 0.36, 0.33, faded(INK, 0.16))]
    for side in (-1j, 1j):
        shapes.append(line(middle + 0.22 * side * ahead, middle + (reach + 0.2 * side) * ahead, 0.07, SKIN))
    shapes.append(line(middle - 0.14j * ahead, middle + 0.14j * ahead, 0.2, colour))
    shapes += [disc(middle + 0.07 * ahead, 0.16, SKIN), disc(middle + 0.23 * ahead, 0.04, SKIN)]
    puffs = [middle + ahead * puff for puff in (-0.14, -0.03 + 0.08j, -0.03 - 0.08j)]
    shapes += [
        disc(puff, size, paint) for size, paint in ((0.135, "#b9bfcc"), (0.12, WHITE)) for puff in puffs
    ]
    yield Group(f"cook {seat}", shapes)
    yield Group(f"held {seat}", _item(cook["held"], middle + 0.4 * ahead))


def _item(item: int, middle: complex) -> Iterator[Shape]:
    if item == ONION:
        yield line(middle + 0.02j, middle - 0.2j, 0.155, shaded(ONION_COLOUR, 0.4), 0.02)
        yield line(middle + 0.02j, middle - 0.17j, 0.135, ONION_COLOUR, 0.01)
    if item in (DISH, SOUP):
        yield disc(middle, 0.2, "#9aa1b1")
        yield disc(middle, 0.185, WHITE)
        yield disc(middle, 0.125, SOUP_COLOUR if item == SOUP else "#e4e8f0")
