"""The scoreboard of a fight between two, across the top of a picture about 160 units wide."""

from collections.abc import Iterator

from playalike.games.art.colours import DANGER, GOLD, INK, SEAT_COLOURS, WHITE, faded, mixed
from playalike.games.art.effects import gauge
from playalike.shapes import Box, Disc, Group, Label, Name, Shape

MARGIN, CLOCK_WIDTH = 6, 20
ROUNDS_TO_WIN = 2
LOW_HEALTH, LAST_SECONDS = 0.25, 5


def corner(width: float, seat: int, health: float, lately: float, rounds_won: int) -> Iterator[Shape | Group]:
    """One side's health, as a share, with their name and their rounds."""
    length, inwards = width / 2 - MARGIN - CLOCK_WIDTH / 2, -1 if seat else 1
    edge = width - MARGIN if seat else MARGIN
    colour = DANGER if health < LOW_HEALTH else "#6fdc6f"
    place = complex(edge - length * seat, 4.4)
    yield Group(
        f"health {seat}",
        gauge(place, complex(length, 4.4), health, colour, lately=lately, from_right=seat == 1),
    )
    yield Name(edge + 17 * inwards, 16, seat, 3.2, mixed(SEAT_COLOURS[seat], WHITE, 0.45), INK)
    for number in range(ROUNDS_TO_WIN):
        x = edge + (length - 1.8 - 4.2 * number) * inwards
        yield Disc(x, 12, 1.7, INK)
        yield Disc(x, 12, 1.25, GOLD if number < rounds_won else faded(WHITE, 0.2))


def clock(width: float, seconds: int | None, round_number: int) -> Iterator[Shape]:
    urgent = seconds is not None and seconds <= LAST_SECONDS
    yield Box(width / 2 - 7.5, 2.4, 15, 12, INK, 2)
    yield Label(width / 2, 7.2, "–" if seconds is None else str(seconds), 6.4, DANGER if urgent else WHITE)
    yield Label(width / 2, 12.1, f"ROUND {round_number}", 2, faded(WHITE, 0.65))
