"""Two hands, as they were thrown in the latest round."""

from collections.abc import Iterator

import numpy as np

from playalike.core.errors import counted
from playalike.games.art.colours import GOLD, INK, SEAT_COLOURS, WHITE, faded, mixed
from playalike.games.art.effects import line
from playalike.games.rps.rules import MOVES, NO_MOVE, WIN, outcomes
from playalike.shapes import Glow, Label, Name, Picture, Shape, Wash

WIDTH, HEIGHT = 160, 90
SKINS = ("#e8b48a", "#b97a50")
# How far each finger reaches from its knuckle, from the forefinger down; then the thumb's tip.
FINGERS = {
    "rock": ((3, 3.6, 3.2, 2.4), 7 - 5j),
    "paper": ((17 - 2j, 19 - 0.5j, 17.5 + 1j, 13.5 + 3j), 3 - 16j),
    "scissors": ((17 - 6j, 19 + 3j, 2.6, 2), 7 + 1j),
}


def draw(match: np.void) -> Picture:
    moves, has_begun = match["moves"].astype(np.int64), match["rounds"] > 0
    results = outcomes(moves, moves[::-1])
    shapes: list[Shape] = [Wash(0, 0, WIDTH, HEIGHT, "#141833", "#2b2f58")]
    for seat, (move, points) in enumerate(zip(moves, match["points"], strict=True)):
        x, tint = 40 + 80 * seat, mixed(SEAT_COLOURS[seat], WHITE, 0.45)
        if results[seat] == WIN:
            shapes.append(Glow(x + 10 - 20 * seat, 48, 36, faded(GOLD, 0.45)))
        shapes += _hand("rock" if move == NO_MOVE else MOVES[move], seat)
        shapes += [Name(x, 8, seat, 4.2, tint), Label(x, 17, f"{points}", 8, WHITE)]
        if has_begun:
            word = "no move" if move == NO_MOVE else MOVES[move]
            shapes.append(Label(x, 78, word, 5.5, GOLD if results[seat] == WIN else faded(WHITE, 0.75)))
    shapes.append(
        Label(WIDTH / 2, 8, f"Round {match['rounds']}" if has_begun else "Choose", 4.2, faded(WHITE, 0.75))
    )
    return Picture(WIDTH, HEIGHT, tuple(shapes))


def draw_rounds(match: np.void, seat: int, step: int, length: int) -> Iterator[Shape]:
    """How long the match is, under the round's number."""
    text = f"of {length}" if step else counted(length, "round")
    yield Label(WIDTH / 2, 13.5, text, 3.2, faded(WHITE, 0.75))


def _hand(move: str, seat: int) -> Iterator[Shape]:
    def outlined(start: complex, end: complex, radius: float, last: float, colour: str) -> Iterator[Shape]:
        ends = [complex(WIDTH / 2 + (at.real - 32) * (1 - 2 * seat), 48 + at.imag) for at in (start, end)]
        yield line(ends[0], ends[1], radius + 0.5, INK, last + 0.5)
        yield line(ends[0], ends[1], radius, colour, last)

    (fingers, thumb), skin = FINGERS[move], SKINS[seat]
    yield from outlined(-14, 0, 7, 10.5, skin)
    yield from outlined(-60 + 6j, -23, 11, 9, SEAT_COLOURS[seat])
    for place, reach in reversed(list(enumerate(fingers))):
        knuckle = complex(5.5, 5 * place - 7.5)
        yield from outlined(knuckle, knuckle + reach, 2.7, 2.4, skin)
    yield from outlined(-5 - 6j, thumb, 3.6, 2.6, skin)
