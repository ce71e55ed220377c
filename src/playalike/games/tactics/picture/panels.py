"""Round the field: a card for each unit, whose turn it is, and how the match ended."""

from collections.abc import Iterator

import numpy as np

from playalike.core.game import NO_SEAT
from playalike.games.art.colours import GOLD, INK, SEAT_COLOURS, WHITE, faded, mixed
from playalike.games.art.effects import disc
from playalike.games.tactics.arms import GADGET_NAMES, WEAPON_NAMES, WEAPONS
from playalike.games.tactics.maps import MAPS, PLANS
from playalike.games.tactics.orders import PACE
from playalike.games.tactics.picture.pieces import health_bar
from playalike.games.tactics.picture.view import (
    CORNER,
    FIELD,
    HEIGHT,
    METRE,
    MIDDLE,
    WIDTH,
    SeatView,
    box,
    label,
)
from playalike.games.tactics.state import ACTION_POINTS, DECISIONS, HEALTH, SEATS, SQUAD, TURNS
from playalike.shapes import Name, Shape

NIGHT, CARD, SOFT = "#11152a", "#222a4a", "#9aa3c7"
CARD_SIZE, CARD_GAP = 23.4 + 19.35j, 1.2
ENDINGS = ("", "ELIMINATION", "DOMINATION", "DEVASTATION", "TIME")
FEW_DECISIONS, SCALE_METRES = 5, 2
FOOTER = (CORNER.imag + FIELD.imag + HEIGHT) / 2
"""The middle of the strip under the field."""


def card_corner(index: int) -> complex:
    x = CARD_GAP if index < SQUAD else WIDTH - CARD_GAP - CARD_SIZE.real
    return complex(x, CORNER.imag + index % SQUAD * (CARD_SIZE.imag + CARD_GAP))


def around(view: SeatView) -> Iterator[Shape]:
    # These also hide whatever spills over the field's edge.
    far = CORNER + FIELD
    yield from (box(complex(x, 0), complex(CORNER.real, HEIGHT), NIGHT) for x in (0, far.real))
    yield from (
        box(0j, complex(WIDTH, CORNER.imag), NIGHT),
        box(far.imag * 1j, complex(WIDTH, HEIGHT), NIGHT),
    )
    for seat, colour in enumerate(SEAT_COLOURS[:SEATS]):
        x = card_corner(seat * SQUAD).real + CARD_SIZE.real / 2
        # Nearer the middle than the cards are, so that a long name fits.
        yield Name(x + (6 if seat == 0 else -6), 4, seat, 3, mixed(colour, WHITE, 0.45), INK)
        for number, kit in enumerate(PLANS[MAPS[view.area]].squad):
            yield from _card(view, seat * SQUAD + number, kit)
    yield from _scale()
    yield from _ending(view) if view.is_over else _turn(view)


def _scale() -> Iterator[Shape]:
    """A bar as long as a square of the map's grid, and what it costs to walk."""
    start = complex(CORNER.real, FOOTER)
    for metre in range(SCALE_METRES):
        yield box(start + metre * METRE - 0.4j, METRE + 0.8j, SOFT if metre % 2 else WHITE)
    text = f"{SCALE_METRES} m = {SCALE_METRES / PACE:g} points"
    yield label(start + SCALE_METRES * METRE + 10, text, 1.9, WHITE)


def _card(view: SeatView, index: int, kit: str) -> Iterator[Shape]:
    unit, corner, colour = view.units[index], card_corner(index), SEAT_COLOURS[index // SQUAD]
    top, is_out = corner + CARD_SIZE.real / 2, unit["health"] == 0
    yield box(corner, CARD_SIZE, GOLD if index == view.selected else NIGHT, 1.5, 0.35)
    yield box(corner, CARD_SIZE, mixed(CARD, NIGHT, 0.6 * is_out), 1.2)
    yield disc(corner + 3 + 2.8j, 1.6, faded(colour, 0.3 if is_out else 1))
    yield label(corner + 3 + 2.9j, str(index % SQUAD + 1), 2, WHITE)
    yield label(top + 1.4 + 2.9j, kit, 2.3, SOFT if is_out else WHITE)
    if index not in view.standing:
        yield label(top + 11j, "knocked out" if is_out else "out of sight", 2, faded(SOFT, 0.7))
        return
    yield from health_bar(corner + 1.6 + 5.3j, 16 + 1.3j, unit["health"] / HEALTH)
    yield label(corner + 20.4 + 6j, str(unit["health"]), 1.9, WHITE)
    if view.knows(index // SQUAD):
        yield from _secrets(unit, corner)
    else:
        yield label(top + 11.3j, WEAPON_NAMES[unit["weapon"]], 1.65, WHITE)


def _secrets(unit: np.void, corner: complex) -> Iterator[Shape]:
    top, weapon = corner + CARD_SIZE.real / 2, WEAPONS[unit["weapon"]]
    for point in range(ACTION_POINTS):
        yield disc(
            corner + 2.2 + 1.73 * point + 8.5j, 0.6, GOLD if point < unit["points"] else faded(WHITE, 0.14)
        )
    yield label(
        top + 11.3j, f"{WEAPON_NAMES[unit['weapon']]} {unit['ammo']}/{weapon['magazine']}", 1.65, WHITE
    )
    yield label(top + 13.4j, f"{weapon['damage']} damage for {weapon['cost']} points", 1.5, SOFT)
    yield label(top + 15.5j, f"spare: {WEAPON_NAMES[unit['spare']]}", 1.5, SOFT)
    carried = [name for name, count in zip(GADGET_NAMES, unit["gadgets"], strict=True) for _ in range(count)]
    yield label(top + 17.6j, " · ".join(carried), 1.5, mixed(GOLD, WHITE, 0.4))


def _turn(view: SeatView) -> Iterator[Shape]:
    board, colour = view.board, SEAT_COLOURS[view.mover]
    words = [f"TURN {board['turns'] // SEATS + 1} OF {TURNS}"]
    if view.seat is not None:
        words.append("YOUR MOVE" if view.seat == view.mover else "THEIR MOVE")
    if view.seat == view.mover and DECISIONS - board["decisions"] <= FEW_DECISIONS:
        words.append(f"{DECISIONS - board['decisions']} LEFT")
    yield box(WIDTH / 2 - 30 + 1.4j, 60 + 5j, mixed(colour, NIGHT, 0.3), 2.5)
    yield label(WIDTH / 2 + 4j, " · ".join(words), 2.6, WHITE)
    if board["dominant"] != NO_SEAT:
        warning = "TWO POINTS HELD: DOMINATION AS THIS TURN ENDS"
        yield label(
            complex(WIDTH / 2 + 18, FOOTER),
            warning,
            2.2,
            mixed(SEAT_COLOURS[board["dominant"]], WHITE, 0.5),
            INK,
        )


def _ending(view: SeatView) -> Iterator[Shape]:
    winner = int(view.board["winner"])
    yield label(MIDDLE - 12j, "DRAW" if winner == NO_SEAT else ENDINGS[view.board["ending"]], 9, GOLD, INK)
    if winner != NO_SEAT:
        yield Name(MIDDLE.real, MIDDLE.imag - 3, winner, 5, mixed(SEAT_COLOURS[winner], WHITE, 0.45), INK)
