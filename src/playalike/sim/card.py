"""A picture for a game that has none: each seat's values, written out."""

from collections.abc import Mapping
from itertools import islice

from playalike.shapes import Box, Label, Name, Picture, Shape

WIDTH, HEIGHT, MOST_SEATS, MOST_LINES, LINE = 160, 90, 4, 15, 4.4
LETTERS_ACROSS = 84


def card(title: str, seats: Mapping[int, Mapping[str, object]]) -> Picture:
    shapes: list[Shape] = [Box(0, 0, WIDTH, HEIGHT, "#171a24"), Label(WIDTH / 2, 6, title[:60], 4, "#eceef4")]
    shown = min(len(seats), MOST_SEATS)
    for column, (seat, values) in enumerate(islice(seats.items(), shown)):
        x, lines = (
            WIDTH * (column + 0.5) / shown,
            [f"{name}: {_short(value)}" for name, value in values.items()],
        )
        if len(lines) > MOST_LINES:
            lines[MOST_LINES - 1 :] = [f"and {len(lines) - MOST_LINES + 1:,} more"]
        shapes.append(Name(x, 15, seat, 3.4, "#f0b545"))
        for row, text in enumerate(lines):
            shapes.append(Label(x, 22 + LINE * row, text[: LETTERS_ACROSS // shown], 2.7, "#c9cede"))
    return Picture(WIDTH, HEIGHT, tuple(shapes))


def _short(value: object) -> str:
    return "–" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
