"""Where things go in the picture, and which of them someone may be shown."""

import cmath
import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from playalike.games.art.effects import polygon
from playalike.games.tactics.lines import is_seen
from playalike.games.tactics.maps import HALF_LENGTH, HALF_WIDTH
from playalike.games.tactics.state import SQUAD, UNDECIDED, UNITS
from playalike.shapes import Box, Label, Polygon

WIDTH, HEIGHT, METRE = 160, 94, 4.5
MIDDLE = complex(WIDTH / 2, 48.2)
FIELD = METRE * complex(2 * HALF_LENGTH, 2 * HALF_WIDTH)
CORNER = MIDDLE - FIELD / 2
SHADOW = 0.5 + 0.8j
LETTER_WIDTH, WIDE_LETTER_WIDTH, GAP_WIDTH, LINE_HEIGHT = 0.7, 1.05, 0.4, 1.15
"""As shares of a label's size. The font is the browser's, so these are generous estimates."""
_SHIFTS = sorted((complex(x, y) for x in range(-24, 25, 2) for y in range(-40, 41)), key=abs)


class SeatView:
    """What a seat, or a spectator, may be shown of a match. Once it is over, nothing is hidden."""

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


def extent(text: Label) -> complex:
    """A label's width and height."""
    letters = sum(WIDE_LETTER_WIDTH if letter in "%#mwMWOU−" else LETTER_WIDTH for letter in text.text)
    return text.size * complex(letters + GAP_WIDTH, LINE_HEIGHT)


def place_clear(text: Label, others: Iterable[Label]) -> Label:
    """The label, moved as little as needed to lie within the field and clear of the others."""
    size, taken = extent(text), [(complex(other.x, other.y), extent(other)) for other in others]
    low, high = CORNER + size / 2, CORNER + FIELD - size / 2
    for shift in _SHIFTS:
        x = min(max(text.x + shift.real, low.real), high.real)
        y = min(max(text.y + shift.imag, low.imag), high.imag)
        if all(
            2 * abs(x - at.real) >= (size + other).real or 2 * abs(y - at.imag) >= (size + other).imag
            for at, other in taken
        ):
            return replace(text, x=x, y=y)
    return text


def fan(place: complex, reach: Callable[[complex], float], rays: int, colour: str) -> Polygon:
    """The area round a place, given how far it reaches in each direction."""
    ways = (cmath.rect(1, math.tau * ray / rays) for ray in range(rays))
    return polygon([in_picture(place + way * reach(way)) for way in ways], colour)
