"""Where things go in the picture, and which of them someone may be shown."""

import cmath
import math
from collections.abc import Callable

import numpy as np

from playalike.games.art.effects import polygon
from playalike.games.tactics.lines import is_seen
from playalike.games.tactics.maps import HALF_LENGTH, HALF_WIDTH
from playalike.games.tactics.state import SQUAD, UNDECIDED, UNITS
from playalike.shapes import Box, Label, Polygon

WIDTH, HEIGHT, METRE = 160, 90, 4.5
MIDDLE = complex(WIDTH / 2, 48.2)
FIELD = METRE * complex(2 * HALF_LENGTH, 2 * HALF_WIDTH)
CORNER = MIDDLE - FIELD / 2
SHADOW = 0.5 + 0.8j


class SeatView:
    """Once a match is over, nothing is hidden."""

    def __init__(self, match: np.void, seat: int | None) -> None:
        self.board, self.log = match["board"], match["log"]
        self.area, self.units = int(self.board["area"]), self.board["units"]
        self.mover, self.is_over = int(self.board["seat"]), self.board["ending"] != UNDECIDED
        self.seat = None if self.is_over else seat
        self.shown = [
            index
            for index in range(UNITS)
            if self.knows(index // SQUAD) or is_seen(self.board, 1 - index // SQUAD, self.units[index])
        ]
        self.standing = [index for index in self.shown if self.units[index]["health"] > 0]
        is_choosing = self.knows(self.mover) and not self.is_over
        self.selected = int(self.board["selected"][self.mover]) if is_choosing else None

    def knows(self, seat: int) -> bool:
        """Whether that side's secrets may be shown."""
        return self.seat in (None, seat)


def in_picture(place: complex) -> complex:
    return MIDDLE + METRE * complex(place).conjugate()


def on_field(point: complex) -> complex:
    return (point - MIDDLE).conjugate() / METRE


def box(corner: complex, size: complex, colour: str, rounding: float = 0, rim: float = 0) -> Box:
    return Box(
        corner.real - rim, corner.imag - rim, size.real + 2 * rim, size.imag + 2 * rim, colour, rounding
    )


def label(middle: complex, text: str, size: float, colour: str, outline: str = "") -> Label:
    return Label(middle.real, middle.imag, text, size, colour, outline)


def fan(place: complex, reach: Callable[[complex], float], rays: int, colour: str) -> Polygon:
    """All that lies within reach of a place, which depends on the way."""
    ways = (cmath.rect(1, math.tau * ray / rays) for ray in range(rays))
    return polygon([in_picture(place + way * reach(way)) for way in ways], colour)
