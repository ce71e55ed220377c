"""Units, barrels, generators and mines."""

from collections.abc import Iterator

import numpy as np

from playalike.games.art.colours import DANGER, GOLD, INK, SEAT_COLOURS, WHITE, faded, mixed, shaded
from playalike.games.art.effects import disc, gauge, line, polygon
from playalike.games.tactics.arms import WEAPONS
from playalike.games.tactics.maps import PROPS
from playalike.games.tactics.orders import TRIP_RADIUS
from playalike.games.tactics.picture.view import METRE, SHADOW, SeatView, box, in_picture, label
from playalike.games.tactics.state import BARREL, GENERATOR, HEALTH, MINES, OBJECT_KINDS, SEATS, SQUAD
from playalike.shapes import Glow, Group, Ring, Shape

HEALTHY, STEEL, SHIELD, SKIN, RUST = "#6fdc6f", "#c3ccd9", "#7de3ff", "#e8b48a", "#f07f1d"
LOW_HEALTH = 0.3
BOLT = (0.4 - 1.4j, -0.9 + 0.25j, -0.1 + 0.25j, -0.4 + 1.4j, 0.9 - 0.25j, 0.1 - 0.25j)


def health_bar(corner: complex, size: complex, share: float, lately: float = 0) -> list[Shape]:
    return gauge(corner, size, share, DANGER if share < LOW_HEALTH else HEALTHY, lately=lately)


def objects(view: SeatView) -> Iterator[Shape]:
    for index, thing in enumerate(view.board["objects"]):
        place = in_picture(thing["place"])
        if index >= PROPS:
            if thing["health"] > 0 and view.knows(owner := (index - PROPS) // MINES):
                yield Ring(place.real, place.imag, TRIP_RADIUS * METRE, 0.2, faded(SEAT_COLOURS[owner], 0.7))
                yield from (disc(place, 1.2, INK), disc(place, 0.55, SEAT_COLOURS[owner]))
        elif thing["health"] == 0:
            # A scorch mark. Slots that this map does not use have place 0.
            if thing["place"]:
                yield Glow(place.real, place.imag, 6, faded(INK, 0.75))
        elif thing["kind"] == BARREL:
            yield from (
                disc(place + SHADOW, 2.1, faded(INK, 0.28)),
                disc(place, 2.15, INK),
                disc(place, 1.9, RUST),
            )
            yield Ring(place.real, place.imag, 1.4, 0.2, shaded(RUST, 0.4))
            yield label(place + 0.1j, "!", 2.2, INK)
        else:
            corner, size = place - 2 - 2j, 4 + 4j
            yield from (box(corner + SHADOW, size, faded(INK, 0.28), 0.8), box(corner, size, INK, 0.9, 0.25))
            yield box(corner, size, shaded(SEAT_COLOURS[index % SEATS]), 0.7)
            yield polygon([place + tip for tip in BOLT], GOLD)
            yield from health_bar(
                place - 2.3 - 3.6j, 4.6 + 0.7j, thing["health"] / OBJECT_KINDS[GENERATOR]["health"]
            )


def units(view: SeatView) -> Iterator[Shape | Group]:
    for index in view.shown:
        # A cross where a unit fell. Slots beyond a small squad have place 0.
        if index not in view.standing and view.units[index]["place"]:
            place, colour = in_picture(view.units[index]["place"]), shaded(SEAT_COLOURS[index // SQUAD], 0.4)
            yield from (
                line(place - arm, place + arm, 0.45, faded(colour, 0.8)) for arm in (1.2 + 1.2j, 1.2 - 1.2j)
            )
    for index in view.standing:
        yield Group(f"unit {index}", _figure(view.units[index], index))
    for index in view.standing:
        unit = view.units[index]
        lately = (unit["health"] + view.log["wounds"][index]) / HEALTH
        corner = in_picture(unit["place"]) - 2.3 - 3.9j
        yield Group(f"health {index}", health_bar(corner, 4.6 + 0.7j, unit["health"] / HEALTH, lately))


def _figure(unit: np.void, index: int) -> Iterator[Shape]:
    """Always the same kinds of shape, so that it glides whatever it switches on."""
    place, ahead = in_picture(unit["place"]), complex(unit["facing"]).conjugate()
    colour, weapon, opacity = (
        SEAT_COLOURS[index // SQUAD],
        WEAPONS[unit["weapon"]],
        0.4 if unit["cloak"] else 1,
    )

    def outlined(start: complex, end: complex, radius: float, paint: str) -> list[Shape]:
        ends = place + ahead * start, place + ahead * end
        return [line(*ends, radius + 0.22, faded(INK, opacity)), line(*ends, radius, faded(paint, opacity))]

    yield disc(place + SHADOW * 0.7, 2.2, faded(INK, 0.25 * opacity))
    for side in (-1j, 1j):
        yield from outlined(1.4 * side, 2 + 0.3 * side, 0.42, shaded(colour))
    yield from outlined(1, 2.2 + 0.13 * weapon["range"], 0.5 if weapon["blast"] else 0.24, "#4b5263")
    yield from outlined(2, 2, 0.36, SKIN)
    yield from outlined(-1.1j, 1.1j, 1.1, STEEL if unit["armoured"] else shaded(colour, 0.15))
    yield from outlined(0, 0, 1.25, mixed(colour, WHITE, 0.12))
    yield label(place + 0.1j, str(index % SQUAD + 1), 1.8, WHITE)
    yield disc(place, 3, faded(SHIELD, 0.25 * (unit["shield"] > 0)))
    yield Ring(place.real, place.imag, 3, 0.3, faded(SHIELD, unit["shield"] > 0))
