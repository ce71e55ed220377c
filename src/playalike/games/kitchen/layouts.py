"""The five kitchens, and the shortest ways through them.

A cell is `y * WIDTH + x`, with y growing downward. Every table starts with [layout].
"""

import numpy as np

from playalike.core.arrays import Ints

# X counter, P pot, O onions, D dishes, S serving hatch, 1 and 2 where the cooks start.
GRIDS = {
    "cramped_room": (
        "XXPXX",
        "O  2O",
        "X1  X",
        "XDXSX",
    ),
    "asymmetric_advantages": (
        "XXXXXXXXX",
        "O XSXOX S",
        "X   P 1 X",
        "X2  P   X",
        "XXXDXDXXX",
    ),
    "coordination_ring": (
        "XXXPX",
        "X 1 P",
        "D2X X",
        "O   X",
        "XOSXX",
    ),
    "random0": (
        "XXXPX",
        "O X1P",
        "O2X X",
        "D X X",
        "XXXSX",
    ),
    "random3": (
        "XXXPPXXX",
        "X      X",
        "D XXXX S",
        "X2    1X",
        "XXXOOXXX",
    ),
}
LAYOUTS = tuple(GRIDS)
WIDTH, HEIGHT = 9, 5
CELLS = WIDTH * HEIGHT

FLOOR, COUNTER, POT, ONION_CRATE, DISH_RACK, HATCH = range(6)
_TILES = {"X": COUNTER, "P": POT, "O": ONION_CRATE, "D": DISH_RACK, "S": HATCH}

MOVES = ("up", "down", "left", "right", "stay", "interact")
UP, DOWN, LEFT, RIGHT, STAY, INTERACT = range(6)
DIRECTIONS = 4
AHEAD = np.array([-WIDTH, WIDTH, -1, 1])
"""What each direction adds to a cell."""

FAR = 15
"""The distance to what cannot be reached: longer than any way."""
NOWHERE = 0
"""The top left corner, which is no station and which no cook can face."""


def _flat(grid: tuple[str, ...]) -> str:
    return "".join(row.ljust(WIDTH, "X") for row in grid).ljust(CELLS, "X")


def _ways(tiles: Ints) -> tuple[Ints, Ints]:
    """The fewest steps until a cook faces a cell, and the first of them: [target, cell, facing]."""
    floor = np.flatnonzero(tiles == FLOOR)[:, None]
    faced = floor + AHEAD
    reached = np.where(tiles[faced] == FLOOR, faced, floor)
    directions = np.arange(DIRECTIONS)
    distances = np.full((CELLS, CELLS, DIRECTIONS), FAR, np.int8)
    distances[faced, floor, directions] = 0
    for _ in range(FAR):
        by_first_move = distances[:, reached, directions] + 1
        shortest = by_first_move.min(axis=2, keepdims=True)
        distances[:, floor, directions] = np.minimum(distances[:, floor, directions], shortest)
    first_moves = np.zeros_like(distances)
    first_moves[:, floor, directions] = by_first_move.argmin(axis=2, keepdims=True)
    first_moves[distances == 0] = INTERACT
    first_moves[distances == FAR] = STAY
    return distances, first_moves


def _cells(chosen: list[Ints]) -> Ints:
    """Lists of cells as one table, filled up with `NOWHERE`."""
    longest = max(map(len, chosen))
    return np.array([np.pad(cells, (0, longest - len(cells)), constant_values=NOWHERE) for cells in chosen])


TILES = np.array([[_TILES.get(letter, FLOOR) for letter in _flat(grid)] for grid in GRIDS.values()], np.int8)
STARTS = np.array([[_flat(grid).index(seat) for seat in "12"] for grid in GRIDS.values()])
DISTANCES, FIRST_MOVES = map(np.array, zip(*map(_ways, TILES), strict=True))
"""The ways take no notice of the other cook."""
POTS = _cells([np.flatnonzero(tiles == POT) for tiles in TILES])
STATIONS = _cells([np.flatnonzero(usable) for usable in (TILES != FLOOR) & (DISTANCES == 0).any(axis=(2, 3))])
"""Every cell at which a cook can work."""
