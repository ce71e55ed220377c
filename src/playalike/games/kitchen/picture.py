"""The kitchen from above. One unit is one cell."""

from collections.abc import Iterator

import numpy as np

from playalike.core.shapes import Box, Disc, Label, Picture, Shape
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
from playalike.games.kitchen.rules import COOKING_STEPS, DISH, ONION, SOUP

SCORE_HEIGHT = 0.6
FLOOR_COLOUR, COUNTER_COLOUR, INK = "#f3ead8", "#b08d62", "#2f3136"
ONION_COLOUR, DISH_COLOUR, SOUP_COLOUR, READY_COLOUR = "#f2c12e", "#ffffff", "#d9731a", "#3fb950"
COOK_COLOURS = ("#2f6fde", "#1a9a6c")


def draw(match: np.void) -> Picture:
    grid = GRIDS[LAYOUTS[match["layout"]]]
    width, height = len(grid[0]), len(grid)
    shapes: list[Shape] = [Box(0, 0, width, height + SCORE_HEIGHT, FLOOR_COLOUR)]
    for y, x in np.ndindex(height, width):
        cell = y * WIDTH + x
        shapes += _station(TILES[match["layout"], cell], match["places"][cell], x + 0.5, y + 0.5)
    for cook, colour in zip(match["cooks"], COOK_COLOURS, strict=True):
        shapes += _cook(cook, colour)
    shapes.append(Label(width / 2, height + SCORE_HEIGHT / 2, f"Soups: {match['soups']}", 0.35, INK))
    return Picture(width, height + SCORE_HEIGHT, tuple(shapes))


def _station(tile: int, place: np.void, x: float, y: float) -> Iterator[Shape]:
    if tile == FLOOR:
        return
    yield Box(x - 0.5, y - 0.5, 1, 1, COUNTER_COLOUR)
    if tile in (ONION_CRATE, DISH_RACK):
        yield Box(x - 0.42, y - 0.42, 0.84, 0.84, "#7a5c3a", corner=0.08)
        for dx, dy in ((-0.18, 0.16), (0.18, 0.16), (0, -0.16)):
            yield from _item(ONION if tile == ONION_CRATE else DISH, x + dx, y + dy)
    elif tile == HATCH:
        yield Box(x - 0.42, y - 0.42, 0.84, 0.84, INK, corner=0.08)
        yield Label(x, y, "serve", 0.24, DISH_COLOUR)
    elif tile == POT:
        yield from _pot(int(place["onions"]), min(int(place["cooked"]) / COOKING_STEPS, 1.0), x, y)
    else:
        yield from _item(place["item"], x, y)


def _pot(onions: int, progress: float, x: float, y: float) -> Iterator[Shape]:
    yield Disc(x, y - 0.05, 0.38, INK)
    if progress == 1:
        yield Disc(x, y - 0.05, 0.3, SOUP_COLOUR)
    else:
        for dx, dy in ((-0.13, 0.04), (0.13, 0.04), (0, -0.19))[:onions]:
            yield Disc(x + dx, y + dy, 0.12, ONION_COLOUR)
    if progress:
        yield Box(x - 0.4, y + 0.37, 0.8 * progress, 0.09, READY_COLOUR if progress == 1 else DISH_COLOUR)


def _cook(cook: np.void, colour: str) -> Iterator[Shape]:
    y, x = divmod(int(cook["cell"]), WIDTH)
    faced_y, faced_x = divmod(int(cook["cell"] + AHEAD[cook["facing"]]), WIDTH)
    hands = x + 0.5 + 0.3 * (faced_x - x), y + 0.5 + 0.3 * (faced_y - y)
    yield Disc(x + 0.5, y + 0.5, 0.32, colour)
    yield Disc(*hands, 0.1, INK)
    yield from _item(cook["held"], *hands)


def _item(item: int, x: float, y: float) -> Iterator[Shape]:
    if item == ONION:
        yield Disc(x, y, 0.16, ONION_COLOUR)
    if item in (DISH, SOUP):
        yield Disc(x, y, 0.2, DISH_COLOUR)
    if item == SOUP:
        yield Disc(x, y, 0.14, SOUP_COLOUR)
