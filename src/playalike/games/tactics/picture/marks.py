"""What is drawn on the field to explain it: reach, range, overwatch, and what the latest order did."""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from playalike.games.art import effects
from playalike.games.art.colours import GOLD, INK, SEAT_COLOURS, WHITE, faded, mixed
from playalike.games.art.effects import disc, line, polygon
from playalike.games.tactics import maps, state
from playalike.games.tactics.arms import WEAPONS
from playalike.games.tactics.geometry import RADIUS, hit_chance, is_clear, is_covered, to_building
from playalike.games.tactics.lines import WATCHED_COSINE, open_run, sight
from playalike.games.tactics.orders import PACE
from playalike.games.tactics.picture.view import METRE, SeatView, fan, in_picture, label, place_clear
from playalike.games.tactics.state import SQUAD
from playalike.shapes import Glow, Group, Label, Ring, Shape

FLAME = "#ff8a2b"
REACH_RAYS, WATCH_RAYS, RANGE_DOTS = 120, 41, 72


def underfoot(view: SeatView) -> Iterator[Shape | Group]:
    for index in view.standing:
        if view.units[index]["watching"]:
            yield watched_area(view.area, view.units[index], SEAT_COLOURS[index // SQUAD])
    if view.selected is not None:
        yield Group(f"selected {view.selected}", _choices(view, view.units[view.selected]))


def overhead(view: SeatView) -> Iterator[Shape]:
    for mark in view.log["traces"][: view.log["traced"]]:
        yield from _trace(view, mark)
    yield from captions(view, obstacles(view))
    if view.seat is not None and 0 <= view.log["heard"][view.seat] >= view.board["turns"] - 1:
        heard, colour = in_picture(view.log["sounds"][view.seat]), SEAT_COLOURS[1 - view.seat]
        yield from (
            Ring(heard.real, heard.imag, 3.4 + ripple, 0.2, faded(colour, 0.8 - 0.25 * ripple))
            for ripple in range(3)
        )


def obstacles(view: SeatView) -> list[Label]:
    """Undrawn labels that reserve the room of units, props and teleporters."""
    links = maps.LINKS[view.area, : maps.LINK_COUNTS[view.area]]
    props = view.board["objects"][: maps.PROPS]
    places = [
        *view.units["place"][view.standing],
        *props["place"][props["health"] > 0],
        *links["start"][~links["is_ladder"]],
    ]
    return [label(in_picture(place), "0", 3.4, WHITE) for place in places]


def captions(view: SeatView, taken: list[Label]) -> list[Label]:
    """Wounds and chances to hit, each moved clear of `taken` and of the others."""
    wanted, placed = list(_wounds(view)), list[Label]()
    if view.selected is not None:
        wanted += _chances(view, view.units[view.selected])
    for index, text in wanted:
        moved = place_clear(text, taken + placed)
        # One that has strayed from its unit says whose it is.
        if math.hypot(moved.x - text.x, moved.y - text.y) > text.size:
            moved = place_clear(replace(text, text=f"#{index % SQUAD + 1} {text.text}"), taken + placed)
        placed.append(moved)
    return placed


def _wounds(view: SeatView) -> Iterator[tuple[int, Label]]:
    for index in view.shown:
        if wound := view.log["wounds"][index]:
            text = f"−{wound}" if index in view.standing else "OUT"
            yield index, label(in_picture(view.units[index]["place"]) - 6.2j, text, 2.8, GOLD, INK)


def watched_area(area: int, unit: np.void, colour: str) -> Shape:
    place, half = complex(unit["place"]), math.acos(WATCHED_COSINE)
    farthest = min(WEAPONS[unit["weapon"]]["range"], sight(area, place))
    ways = (unit["facing"] * cmath.rect(1, angle) for angle in np.linspace(-half, half, WATCH_RAYS))
    rim = (place + way * min(farthest, to_building(area, place, way)) for way in ways)
    return polygon([in_picture(corner) for corner in (place, *rim)], faded(colour, 0.17))


def _choices(view: SeatView, unit: np.void) -> Iterator[Shape]:
    """How far the selected unit can walk, how far it can walk and still shoot, and its weapon's range."""
    place, weapon, middle = complex(unit["place"]), WEAPONS[unit["weapon"]], in_picture(unit["place"])
    run, dot_colour = cache(lambda way: open_run(view.board, place, way)), faded(GOLD, 0.8)
    for points in (unit["points"], max(unit["points"] - weapon["cost"], 0)):
        yield _reach(place, run, float(points * PACE))
    for dot in range(RANGE_DOTS):
        yield disc(middle + cmath.rect(weapon["range"] * METRE, math.tau * dot / RANGE_DOTS), 0.2, dot_colour)
    yield Glow(middle.real, middle.imag, 5.5, faded(GOLD, 0.8))
    yield Ring(middle.real, middle.imag, 3.1, 0.4, GOLD)


def _reach(place: complex, run: Callable[[complex], float], farthest: float) -> Shape:
    return fan(place, lambda way: min(farthest, run(way)), REACH_RAYS, faded(WHITE, 0.2))


def _chances(view: SeatView, unit: np.void) -> Iterator[tuple[int, Label]]:
    weapon, place = WEAPONS[unit["weapon"]], unit["place"]
    for index in (index for index in view.standing if index // SQUAD != view.mover):
        foe = view.units[index]["place"]
        if abs(foe - place) - RADIUS <= weapon["range"] and is_clear(view.area, place, foe):
            text = f"{hit_chance(abs(foe - place), weapon['spread']):.0%}"
            yield (
                index,
                label(
                    in_picture(foe) + 4j, text + " · cover" * is_covered(view.area, place, foe), 2, WHITE, INK
                ),
            )


def _trace(view: SeatView, mark: np.void) -> Iterator[Shape]:
    """Shots and blasts are heard by all. A throw or a jump would give away an enemy who is out of sight."""
    start, end, colour = in_picture(mark["start"]), in_picture(mark["end"]), SEAT_COLOURS[mark["seat"]]
    if mark["kind"] == state.TRACER:
        yield from (
            line(start, end, 0.15, faded(colour, 0.5), 0.6),
            line(start, end, 0.05, mixed(GOLD, WHITE, 0.5), 0.25),
        )
        yield effects.star(end, 1.5, GOLD, points=6)
    elif mark["kind"] == state.BLAST:
        yield disc(end, mark["radius"] * METRE, faded(FLAME, 0.3))
        yield from effects.burst(end, 0.8 * mark["radius"] * METRE, 0.2, FLAME)
    elif view.knows(mark["seat"]):
        for share in np.linspace(0.1, 0.9, 12):
            lift = 0.7 * abs(end - start) * share * (1 - share) * (mark["kind"] == state.LOB)
            yield disc(start + (end - start) * share - lift * 1j, 0.35, faded(WHITE, 0.85))
