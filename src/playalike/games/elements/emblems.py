"""Each element's colour and sign. The signs differ in shape, so that colour is never the only clue."""

from playalike.games.art.colours import INK, WHITE
from playalike.games.art.effects import disc, line, polygon, star
from playalike.games.elements import table
from playalike.shapes import Ring, Shape

COLOURS = ("#ff7a2f", "#3fb6ff", "#ffe94a", "#6ee787", "#c9d1dd", "#b07cff", "#ff4f9a")
_FLAME = (-1.05j, 0.35 - 0.3j, 0.6 - 0.6j, 0.8 + 0.3j, 0.4 + 0.9j, -0.4 + 0.9j, -0.8 + 0.25j, -0.45 - 0.35j)
_BOLT = (0.45 - 1.1j, -0.7 + 0.2j, -0.08 + 0.2j, -0.4 + 1.1j, 0.7 - 0.25j, 0.08 - 0.25j)
_SHIELD = (-0.8 - 0.7j, -0.95j, 0.8 - 0.7j, 0.7 + 0.35j, 1.05j, -0.7 + 0.35j)


def emblem(element: int, middle: complex, size: float) -> list[Shape]:
    colour = COLOURS[element]

    def stroke(start: complex, end: complex, radius: float, last: float, paint: str = colour) -> Shape:
        return line(middle + size * start, middle + size * end, size * radius, paint, size * last)

    def outline(corners: tuple[complex, ...]) -> Shape:
        return polygon([middle + size * corner for corner in corners], colour)

    match element:
        case table.FIRE:
            return [outline(_FLAME), stroke(0.5j, -0.05j, 0.32, 0.04, "#ffe08a")]
        case table.WATER:
            return [stroke(0.3j, -1j, 0.68, 0.03), stroke(-0.25 + 0.4j, -0.3 + 0.2j, 0.13, 0.1, WHITE)]
        case table.LIGHTNING:
            return [outline(_BOLT)]
        case table.RESTORATION:
            return [stroke(-0.65, 0.65, 0.3, 0.3), stroke(-0.65j, 0.65j, 0.3, 0.3)]
        case table.STEEL:
            return [outline(_SHIELD), stroke(-0.55j, 0.55j, 0.09, 0.09, "#6b7488")]
        case table.DEATH:
            eyes = (disc(middle + size * (side - 0.1j), size * 0.23, INK) for side in (-0.33, 0.33))
            return [stroke(-0.15j, 0.55j, 0.8, 0.42), *eyes]
        case _:
            return [star(middle, size * 1.1, colour, points=8)]


def badge(element: int, middle: complex, size: float) -> list[Shape]:
    rim = Ring(middle.real, middle.imag, size, size * 0.14, COLOURS[element])
    return [disc(middle, size, INK), rim, *emblem(element, middle, size * 0.68)]
