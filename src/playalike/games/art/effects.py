"""Feedback for a spectator. `age` runs from 0, when an effect appears, to 1, when it is gone."""

import cmath
import math

from playalike.games.art.colours import GOLD, INK, WHITE, faded, mixed
from playalike.games.real_time import OPENING, PLAYING
from playalike.shapes import Box, Disc, Glow, Group, Label, Limb, Polygon, Ring, Shape

RAYS = 8


def line(start: complex, end: complex, radius: float, colour: str, end_radius: float | None = None) -> Limb:
    last = radius if end_radius is None else end_radius
    return Limb(start.real, start.imag, radius, end.real, end.imag, last, colour)


def disc(centre: complex, radius: float, colour: str) -> Disc:
    return Disc(centre.real, centre.imag, radius, colour)


def polygon(corners: list[complex], colour: str) -> Polygon:
    return Polygon(tuple(part for corner in corners for part in (corner.real, corner.imag)), colour)


def star(centre: complex, radius: float, colour: str, points: int = 5, turn: float = 0) -> Polygon:
    tips = (
        cmath.rect(radius * (0.45 if tip % 2 else 1), turn + math.pi * (tip / points - 0.5))
        for tip in range(2 * points)
    )
    return polygon([centre + tip for tip in tips], colour)


def burst(centre: complex, size: float, age: float, colour: str) -> list[Shape]:
    """An impact: a flash, a ring and flying sparks."""
    left, spread = 1 - age, math.sqrt(age)
    shapes: list[Shape] = [
        Glow(centre.real, centre.imag, size * 1.5, faded(colour, 0.8 * left)),
        Ring(centre.real, centre.imag, size * (0.4 + 0.8 * spread), size * 0.1 * left, faded(WHITE, left)),
        star(centre, size * 0.8 * left**2, mixed(colour, WHITE, 0.7), points=7),
    ]
    for ray in range(RAYS):
        way = cmath.rect(size * (1 if ray % 2 else 1.3), 0.3 + math.tau * ray / RAYS)
        inner, outer = centre + way * (0.5 + 0.8 * spread), centre + way * (0.9 + 0.5 * spread)
        shapes.append(line(inner, outer, size * 0.07 * left, faded(colour, left), 0))
    return shapes


def call_out(text: str, place: complex, size: float, age: float, colour: str) -> list[Shape]:
    """A word that rises and fades."""
    opacity = 3 * (1 - age)
    y = place.imag - 1.6 * size * math.sqrt(age)
    return [Label(place.real, y, text, size, faded(colour, opacity), faded(INK, opacity))]


def announcement(words: tuple[str, str, str], phase: int, seconds: float, centre: complex) -> list[Group]:
    """What lands on the picture as each phase of a round begins, `seconds` into it."""
    if phase == PLAYING and seconds >= 0.5:
        return []
    size, colour = (9, WHITE) if phase == OPENING else (11, GOLD)
    size_now = size * (1 + 0.6 * max(0, 1 - 5 * seconds))
    return [Group(f"phase {phase}", [Label(centre.real, centre.imag, words[phase], size_now, colour, INK)])]


def gauge(
    corner: complex, size: complex, share: float, colour: str, *, lately: float = 0, from_right: bool = False
) -> list[Shape]:
    """A bar that is `share` full. What it has lost since it was `lately` full shows pale."""
    rim = size.imag * 0.16

    def filled(part: float, paint: str) -> Box:
        width = size.real * min(max(part, 0), 1)
        x = corner.real + (size.real - width if from_right else 0)
        return Box(x, corner.imag, width, size.imag, paint, size.imag * 0.3)

    frame = Box(
        corner.real - rim, corner.imag - rim, size.real + 2 * rim, size.imag + 2 * rim, INK, size.imag * 0.45
    )
    return [frame, filled(1, faded(WHITE, 0.12)), filled(lately, faded(WHITE, 0.8)), filled(share, colour)]
