"""A picture that says which player to watch, and not who anyone is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from playalike.games.art.colours import GOLD, INK
from playalike.shapes import Box, Disc, Group, Label, Limb, Name, Picture, Polygon, Shape

WATCH, OTHER = "WATCH", "other"
FIGURE = re.compile(r"(?:player|boxer|fighter|wizard|cook) (\d+)(?: .*)?")
"""The key of the group that draws a seat's figure."""
ARROW, GAP = 0.055, 0.04
"""Its height and its distance from the figure, as shares of the picture's height."""


def marked(picture: Picture, seat: int) -> Picture:
    parts: list[Shape | Group] = []
    arrows = []
    for part in picture.shapes:
        if not isinstance(part, Group):
            parts += _unnamed([part], seat)
            continue
        # A group that stays the very same object is stored only once.
        has_name = any(isinstance(shape, Name) for shape in part.shapes)
        parts.append(Group(part.key, _unnamed(part.shapes, seat)) if has_name else part)
        if (found := FIGURE.fullmatch(part.key)) and int(found[1]) == seat:
            arrows.append(Group(f"arrow {part.key}", _arrow(part.shapes, picture.height)))
    return replace(picture, shapes=(*parts, *arrows))


def _unnamed(shapes: Sequence[Shape], seat: int) -> Iterator[Shape]:
    for shape in shapes:
        if not isinstance(shape, Name):
            yield shape
        elif shape.seat != seat:
            yield Label(shape.x, shape.y, OTHER, shape.size, shape.colour, shape.outline)
        else:
            size = 1.2 * shape.size
            yield Box(shape.x - 2.6 * size, shape.y - 0.75 * size, 5.2 * size, 1.5 * size, GOLD, 0.3 * size)
            yield Label(shape.x, shape.y, WATCH, size, INK)


def _arrow(figure: Sequence[Shape], height: float) -> Iterator[Shape]:
    tops = [(shape.x, shape.y - shape.radius) for shape in figure if isinstance(shape, Disc | Limb)]
    if not tops:
        return
    size = ARROW * height
    # The median stays with the body when an arm or a leg flies out.
    x, tip = median(x for x, _ in tops), max(min(y for _, y in tops) - GAP * height, 1.2 * size)
    for grown, colour in ((0.16 * size, INK), (0.0, GOLD)):
        half, top = 0.6 * size + 1.7 * grown, tip - size - grown
        yield Polygon((x - half, top, x + half, top, x, tip + 1.9 * grown), colour)
