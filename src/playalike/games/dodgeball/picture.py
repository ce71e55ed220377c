"""The court from above."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from playalike.core.game import NO_SEAT
from playalike.games.art import effects
from playalike.games.art.colours import DANGER, GOLD, INK, SEAT_COLOURS, WHITE, faded, mixed, shaded
from playalike.games.art.effects import disc, line
from playalike.games.dodgeball import rules
from playalike.games.dodgeball.arenas import HALF_LENGTH, HALF_WIDTH, OBSTACLES
from playalike.games.real_time import CLOSING, seconds_left
from playalike.shapes import Box, Glow, Group, Label, Name, Picture, Ring, Shape, Wash

WIDTH, HEIGHT, METRE = 160, 90, 5.9
MIDDLE = complex(WIDTH / 2, 51.4)
BALL, WOOD, PAINT = "#a855f7", "#d9a866", "#fff6e3"
SKINS, HAIRS = ("#e8b48a", "#9a6240"), ("#4a2f1d", "#1b1b22")
SHADOW = 0.5 + 0.8j
BURST_STEPS = 10


def in_picture(place: complex) -> complex:
    return MIDDLE + METRE * complex(place).conjugate()


def draw(match: np.void) -> Picture:
    parts: list[Shape | Group] = [_court(int(match["arena"]))]
    for number, ball in enumerate(match["balls"]):
        if ball["state"] != rules.CARRIED:
            parts.append(Group(f"ball {number} {ball['state']}", _free_ball(ball)))
    for seat, player in enumerate(match["players"]):
        parts.append(Group(f"marks {seat}", _marks(player, seat)))
        parts.append(Group(f"player {seat}", _figure(player, seat)))
    for seat, player in enumerate(match["players"]):
        if (age := player["since_hit"] / BURST_STEPS) < 1:
            place = in_picture(player["struck_at"])
            shapes = effects.burst(place, 7, age, GOLD) + effects.call_out("HIT!", place - 5j, 4.5, age, GOLD)
            parts.append(Group(f"hit {player['hit_event']}", shapes))
        parts += _corner(player, seat)
    return Picture(WIDTH, HEIGHT, (*parts, *_clock(match)))


@cache
def _court(arena: int) -> Group:
    def box(middle: complex, half: complex, rim: float, colour: str, corner: float = 0) -> Box:
        size = METRE * half + rim * (1 + 1j)
        start = middle - size
        return Box(start.real, start.imag, 2 * size.real, 2 * size.imag, colour, corner)

    floor, top = complex(HALF_LENGTH, HALF_WIDTH), in_picture(HALF_WIDTH * 1j).imag
    shapes: list[Shape] = [
        Wash(0, 0, WIDTH, HEIGHT, "#11152a", "#1d2340"),
        box(MIDDLE, floor, 1.8, "#46507a", 2.4),
        box(MIDDLE, floor, 0.4, INK, 0.8),
        box(MIDDLE, floor, 0, WOOD),
    ]
    random, length = np.random.default_rng(0), 2 * HALF_LENGTH * METRE
    for row in range(12):
        joints = np.sort([0, 1, *random.random(2)]) * length
        for start, end in pairwise(joints):
            grain = mixed(WOOD, "#b9803f", random.uniform(0.05, 0.4))
            shapes.append(Box((WIDTH - length) / 2 + start, top + row * METRE, end - start, METRE, grain))
    for side, colour in zip(rules.SIDES, SEAT_COLOURS, strict=False):
        shapes.append(box(in_picture(-11.5 * side), 1.5 + HALF_WIDTH * 1j, 0, faded(colour, 0.22)))
        shapes.append(box(in_picture(-10 * side), 0.05 + HALF_WIDTH * 1j, 0, faded(PAINT, 0.7)))
    shapes.append(box(MIDDLE, 0.05 + HALF_WIDTH * 1j, 0, faded(PAINT, 0.7)))
    shapes.append(Ring(MIDDLE.real, MIDDLE.imag, 2.6 * METRE, 0.6, faded(PAINT, 0.7)))
    layers = ((1.6 * SHADOW, 0, "#8f6734"), (0, 0, INK), (0, -0.4, "#2f7f86"), (-0.3 - 0.4j, -1.2, "#4fb3b0"))
    for shift, rim, colour in layers:
        for middle, half, radius in OBSTACLES[arena].tolist():
            shapes.append(box(in_picture(middle) + shift, half, radius * METRE + rim, colour, radius * METRE))
    return Group("court", shapes)


def _ball(place: complex, size: float = 1) -> list[Shape]:
    radius = 1.1 * rules.BALL_RADIUS * METRE * size
    shine = place - radius * (0.28 + 0.32j)
    return [
        disc(place, radius * 1.17, INK),
        disc(place, radius, BALL),
        disc(shine, radius * 0.35, mixed(BALL, WHITE, 0.65)),
    ]


def _free_ball(ball: np.void) -> Iterator[Shape]:
    place, is_live = in_picture(ball["place"]), ball["state"] == rules.LIVE
    yield disc(place + SHADOW * (2 if is_live else 0.8), rules.BALL_RADIUS * METRE, faded(INK, 0.25))
    if is_live:
        colour = SEAT_COLOURS[ball["owner"]]
        yield line(place, in_picture(ball["place"] - 1.9 * ball["speed"]), 1.7, faded(colour, 0.6), 0.2)
        yield Glow(place.real, place.imag, 5.5, colour)
    yield from _ball(place)


def _marks(player: np.void, seat: int) -> Iterator[Shape]:
    """On the floor: a streak behind a dash, a ring while a dash is ready, and the line of aim."""
    place, colour = in_picture(player["place"]), SEAT_COLOURS[seat]
    streak = max(1 - player["since_dash"] / (rules.DASH_STEPS + 3), 0)
    behind = in_picture(player["place"] - 3.5 * player["speed"])
    yield line(place, behind, 2.8, faded(WHITE, 0.6 * streak), 0.4)
    yield disc(place + SHADOW, 3.3, faded(INK, 0.22))
    yield Ring(
        place.real, place.imag, 4.5, 0.45, faded(colour, 0.8 * (player["since_dash"] >= rules.DASH_COOLDOWN))
    )
    ahead = rules.facing(player, seat).conjugate()
    strength = 1.0 if player["winding"] else 0.55 if player["balls"] else 0.18
    for dot in range(5):
        yield disc(place + ahead * (6.5 + 2.6 * dot), 0.55 - 0.06 * dot, faded(shaded(colour), strength))


def _figure(player: np.void, seat: int) -> Iterator[Shape]:
    place, ahead = in_picture(player["place"]), rules.facing(player, seat).conjugate()
    # A throw draws the right shoulder back, and then follows through.
    swing = max(1 - player["since_throw"] / 5, 0) - player["winding"] / rules.WIND_UP
    chest = ahead * complex(math.cos(0.6 * swing), -math.sin(0.6 * swing))
    blinking = player["since_hit"] < rules.SAFE_STEPS and player["since_hit"] % 6 < 3 and player["lives"]
    shirt = mixed(
        SEAT_COLOURS[seat], WHITE if player["lives"] else INK, 0.65 * (blinking or not player["lives"])
    )
    pace = 6 * player["speed"].conjugate() * math.sin(2.4 * player["stride"])
    pace /= max(abs(pace) / 2, 1)
    hands = (
        place + chest * (2.3 - 2.7j),
        place + chest * (2.2 + 2.2 * swing + (2.7 - 0.8 * max(swing, 0)) * 1j),
    )

    def outlined(start: complex, end: complex, radius: float, colour: str) -> list[Shape]:
        return [line(start, end, radius + 0.25, INK), line(start, end, radius, colour)]

    for side, hand in zip((-1, 1), hands, strict=True):
        foot = place + ahead * 1.1j * side + pace * side
        yield from outlined(foot, foot + ahead * 1.3, 0.75, WHITE)
        yield from outlined(place + chest * 2.2j * side, hand, 0.7, SKINS[seat])
    yield from outlined(place - chest * 1.7j, place + chest * 1.7j, 1.55, shirt)
    yield from outlined(place + ahead * 0.2, place + ahead * 0.55, 1.45, SKINS[seat])
    yield disc(place + ahead * 2.05, 0.4, SKINS[seat])
    yield disc(place - ahead * 0.05, 1.45, HAIRS[seat])
    for needed, hand in zip((2, 1), hands, strict=True):
        yield from _ball(hand + ahead * 0.5, player["balls"] >= needed)


def _corner(player: np.void, seat: int) -> Iterator[Shape]:
    def at(x: float, y: float) -> complex:
        return complex(WIDTH - x if seat else x, y)

    yield Name(at(44, 7).real, 7, seat, 3.8, mixed(SEAT_COLOURS[seat], WHITE, 0.45), INK)
    for life in range(rules.LIVES):
        heart, colour = at(8 + 8 * life, 5.8), DANGER if life < player["lives"] else "#343b5c"
        yield from (line(heart + lobe, heart + 3.6j, 1.9, colour, 0.3) for lobe in (-1.5, 1.5))


def _clock(match: np.void) -> Iterator[Shape | Group]:
    phase, clock, centre = match["phase"], int(match["clock"]), MIDDLE - 12j
    left = seconds_left(match, rules.MATCH_STEPS, rules.STEPS_A_SECOND)
    yield Label(WIDTH / 2, 7, "–" if phase == CLOSING else str(left), 6.4, WHITE)
    is_out = (match["players"]["lives"] == 0).any()
    ending = "DRAW" if match["winner"] == NO_SEAT else "OUT!" if is_out else "TIME"
    yield from effects.announcement(("READY", "GO!", ending), phase, clock / rules.STEPS_A_SECOND, centre)
