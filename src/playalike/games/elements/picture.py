"""The platforms from the side, with the scores above and the table of critical hits below."""

import cmath
import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from playalike.core.game import NO_SEAT
from playalike.games.art import effects
from playalike.games.art.colours import DANGER, GOLD, INK, SEAT_COLOURS, WHITE, faded, mixed, shaded
from playalike.games.art.effects import disc, line, polygon
from playalike.games.elements import rules, table
from playalike.games.elements.emblems import COLOURS, badge, emblem
from playalike.games.real_time import PLAYING
from playalike.shapes import Box, Glow, Group, Label, Name, Picture, Shape, Wash

WIDTH, HEIGHT, FLOOR, METRE = 160, 90, 78.0, 6.5
SEAT_NAMES = ("BLUE", "RED", "GREEN", "YELLOW")
SCORE_LEFTS = (2, 36, 92, 126)
SKIN, STONE, MOSS = "#f0c49c", "#3a3f63", "#5f9f7a"
BURST_STEPS, CALL_STEPS, FALL_STEPS = 6, 16, 6


def at(x: float, y: float) -> complex:
    return complex(WIDTH / 2 + METRE * x, FLOOR - METRE * y)


def draw(match: np.void) -> Picture:
    number, wizards, clock = match["round"], match["wizards"], int(match["clock"])
    parts: list[Shape | Group] = [_scenery()]
    for seat in np.argsort(wizards["standing"], kind="stable").tolist():
        parts.append(Group(f"wizard {seat} {number}", _wizard(wizards[seat], seat, clock)))
    for seat, wizard in enumerate(wizards):
        if wizard["standing"]:
            parts += _condition(wizard, f"{seat} {number}", clock)
        parts += _news(wizard, seat)
    for slot, shot in enumerate(match["shots"]):
        if shot["steps_left"]:
            parts.append(Group(f"shot {shot['event']}", _shot(shot)))
        if shot["fate"] != table.PASSES and shot["since_fate"] < BURST_STEPS:
            age, place = shot["since_fate"] / BURST_STEPS, at(shot["x"], shot["y"])
            parts.append(Group(f"clash {slot}", effects.burst(place, 3, age, COLOURS[shot["element"]])))
    return Picture(WIDTH, HEIGHT, (*parts, *_storm(match), *_scoreboard(match)))


def draw_own_marker(match: np.void, seat: int, step: int, length: int) -> Iterator[Shape | Group]:
    """An arrow over the player's wizard, and a tag under their score."""
    colour, wizard = mixed(SEAT_COLOURS[seat], WHITE, 0.55), match["wizards"][seat]
    yield Label(SCORE_LEFTS[seat] + 3.7, 11, "YOU", 2, colour, INK)
    if wizard["standing"]:
        tip = at(wizard["x"], wizard["y"]) - 17j
        arrow: list[Shape] = [
            polygon([tip + 0.4j, tip - 2 - 2.3j, tip + 2 - 2.3j], INK),
            polygon([tip, tip - 1.4 - 2j, tip + 1.4 - 2j], colour),
            Label(tip.real, tip.imag - 3.8, "YOU", 2.6, colour, INK),
        ]
        yield Group(f"you {match['round']}", arrow)


@cache
def _scenery() -> Group:
    random = np.random.default_rng(1)
    shapes: list[Shape] = [Wash(0, 0, WIDTH, FLOOR, "#0d1030", "#43306b")]
    for x, y, size in random.random((50, 3)):
        shapes.append(disc(complex(x * WIDTH, 13 + 40 * y), 0.12 + 0.2 * size, faded(WHITE, 0.6)))
    shapes += [Glow(132, 26, 20, faded("#cfd8ff", 0.3)), disc(132 + 26j, 5, "#dfe4ff")]
    for height, colour in ((46, "#2c2552"), (60, "#211d42")):
        peaks = [complex(x, height + random.uniform(0, 5) + 9 * (x // 16 % 2)) for x in range(0, 161, 16)]
        shapes.append(polygon([*peaks, WIDTH + FLOOR * 1j, FLOOR * 1j], colour))
    for left, right, top in rules.PLATFORMS.tolist():
        start, width = at(left, top), (right - left) * METRE
        under = (0.4 + 1j, width - 0.4 + 1j, width - 3 + 3.2j, 0.6 * width + 4.2j, 0.3 * width + 3.6j, 3 + 3j)
        shapes.append(polygon([start + corner for corner in under], "#565c8a"))
        shapes.append(Box(start.real, start.imag, width, 1.4, MOSS, 0.7))
    shapes += [Wash(0, FLOOR, WIDTH, HEIGHT - FLOOR, STONE, "#191c33"), Box(0, FLOOR, WIDTH, 1.4, MOSS)]
    for element, name in enumerate(table.ELEMENTS):
        corner = complex(2 + 22.4 * element, 81)
        shapes += [
            Box(corner.real, corner.imag, 21.4, 7.8, faded(INK, 0.75), 1.4),
            *emblem(element, corner + 3.6 + 3.9j, 2.3),
            Label(corner.real + 13.8, 83, f"{element + 1} {name}", 1.8, COLOURS[element]),
        ]
        victims = np.flatnonzero(table.CRITICAL[element]).tolist()
        text, x = ("×2", 9.2) if victims else ("heals 10", 13.8)
        shapes.append(Label(corner.real + x, 86.3, text, 1.8, faded(WHITE, 0.7)))
        for place, victim in enumerate(victims):
            shapes += emblem(victim, corner + 13.4 + 4.2 * place + 5.3j, 1.45)
    return Group("scenery", shapes)


def _wizard(wizard: np.void, seat: int, clock: int) -> Iterator[Shape]:
    fallen = 0 if wizard["standing"] else min(wizard["since_out"] / FALL_STEPS, 1)
    stride = math.sin(clock * 1.1) * abs(wizard["walking"]) * wizard["grounded"]
    thrust = max(1 - wizard["since_cast"] / 6, 0)
    lean = cmath.rect(1, 1.5 * fallen - 0.1 * abs(wizard["walking"]) + 0.25 * (wizard["stunned"] > 0))
    is_struck = wizard["news"]["age"] == 0 and wizard["news"]["change"] < 0
    robe = shaded(mixed(SEAT_COLOURS[seat], WHITE, 0.7 * is_struck), 0.5 * fallen)

    def point(local: complex) -> complex:
        """From metres in front of and above the feet."""
        turned = local * lean + 0.25j * fallen
        return at(wizard["x"] + wizard["facing"] * turned.real, wizard["y"] + turned.imag)

    def limb(start: complex, radius: float, end: complex, last: float, colour: str) -> list[Shape]:
        layers = ((0.035, INK), (0, colour))
        return [
            line(point(start), point(end), (radius + r) * METRE, c, (last + r) * METRE) for r, c in layers
        ]

    hand, tip = 0.42 + 0.85j + 0.2 * thrust, 0.55 + 1.5j + (0.5 - 0.48j) * thrust
    lift, element = 0.12j * (not wizard["grounded"]), COLOURS[wizard["element"]]
    for side in (-1, 1):
        foot = side * (0.1 + 0.22 * stride) + 0.08j + lift
        yield from limb(foot, 0.08, foot + 0.14, 0.07, "#3b2a20")
    yield from limb(1.0j, 0.2, -0.05 * stride + 0.5j + lift, 0.37, robe)
    yield line(point(-0.25 + 0.74j), point(0.25 + 0.74j), 0.05 * METRE, element)
    yield from limb(0.03 + 1.33j, 0.22, 0.05 + 1.28j, 0.22, SKIN)
    yield from limb(0.1 + 1.13j, 0.14, 0.17 + 0.9j, 0.03, "#f1f1f6")
    yield disc(point(0.15 + 1.35j), 0.04 * METRE, INK)
    yield from limb(1.62j, 0.2, -0.22 - 0.06 * stride + 2.1j, 0.02, shaded(robe, 0.15))
    yield from limb(-0.34 + 1.48j, 0.055, 0.38 + 1.54j, 0.055, shaded(robe, 0.15))
    yield from limb(2 * hand - tip, 0.03, tip, 0.04, "#a9764a")
    yield from limb(0.03 + 0.98j, 0.1, hand, 0.09, shaded(robe, 0.2))
    orb, is_ready = point(tip), wizard["standing"] and not wizard["cooldown"]
    yield Glow(orb.real, orb.imag, 2.5 + 1.5 * is_ready + 3 * thrust, faded(element, 0.9 * (1 - fallen)))
    yield disc(orb, 0.8, shaded(element, 0.6 * fallen))


def _condition(wizard: np.void, key: str, clock: int) -> Iterator[Group]:
    """The stance and health overhead, and signs of whatever ails them."""
    feet = at(wizard["x"], wizard["y"])
    share = wizard["health"] / rules.FULL
    bar = effects.gauge(feet - 2.6 - 16.2j, 8 + 1.2j, share, DANGER if share <= 0.3 else "#6fdc6f")
    yield Group(f"health {key}", bar)
    yield Group(f"stance {key} {wizard['element']}", badge(wizard["element"], feet - 4.8 - 15.6j, 2.1))
    for name, element in (("burning", table.FIRE), ("suffering", table.DEATH), ("stunned", table.PAIN)):
        if wizard[name]:
            turns = (0.35 * clock + element + math.tau * third / 3 for third in range(3))
            height = {"burning": 3, "suffering": 7, "stunned": 11.5}[name]
            places = (feet + complex(3.2 * math.cos(turn), math.sin(turn) - height) for turn in turns)
            yield Group(f"{name} {key}", [shape for place in places for shape in emblem(element, place, 1.2)])


def _news(wizard: np.void, seat: int) -> Iterator[Group]:
    news, chest = wizard["news"], at(wizard["x"], wizard["y"] + 1)
    change, is_critical = int(news["change"]), bool(news["kind"] == rules.CRITICAL)
    if change < 0 and news["age"] < BURST_STEPS:
        burst = effects.burst(chest, 2 - 0.15 * change, news["age"] / BURST_STEPS, GOLD)
        yield Group(f"burst {seat} {news['event']}", burst)
    if news["age"] < CALL_STEPS and (change or news["kind"] == rules.IMMUNE):
        text = f"{change:+}{'!' * is_critical}".replace("-", "−") if change else "immune"
        colour = GOLD if is_critical else WHITE if change < 0 else COLOURS[table.RESTORATION]
        call = effects.call_out(text, chest - 13j, 2.8 + 1.4 * is_critical, news["age"] / CALL_STEPS, colour)
        yield Group(f"call {seat} {news['event']}", call)


def _shot(shot: np.void) -> list[Shape]:
    place, colour = at(shot["x"], shot["y"]), COLOURS[shot["element"]]
    flown = min(rules.SHOT_STEPS - shot["steps_left"], 2.4)
    tail = line(place, place - flown * METRE * shot["speed"], 1.5, faded(colour, 0.35), 0.2)
    glow = Glow(place.real, place.imag, 4.6, faded(colour, 0.55))
    return [tail, glow, *emblem(shot["element"], place, 2)]


def _storm(match: np.void) -> Iterator[Shape]:
    left = rules.STORM_FROM - int(match["clock"])
    if match["phase"] == PLAYING and left <= 3 * rules.STEPS_A_SECOND:
        yield Wash(0, 0, WIDTH, FLOOR, faded(DANGER, 0.35 if left < 0 else 0.12), faded(DANGER, 0))
        text = f"Storm in {math.ceil(left / rules.STEPS_A_SECOND)}" if left > 0 else "STORM"
        yield Label(WIDTH / 2, 18, text, 4.4, WHITE, INK)


def _scoreboard(match: np.void) -> Iterator[Shape | Group]:
    for seat, x in enumerate(SCORE_LEFTS):
        colour = shaded(SEAT_COLOURS[seat], 0 if match["wizards"][seat]["standing"] else 0.6)
        yield Box(x, 2, 32, 7.4, faded(INK, 0.8), 1.6)
        yield Box(x, 2, 7.4, 7.4, colour, 1.6)
        yield Label(x + 3.7, 5.8, f"{match['scores'][seat]:.0f}", 4, WHITE, INK)
        yield Name(x + 19.7, 5.8, seat, 2.4, mixed(colour, WHITE, 0.55))
    yield Label(WIDTH / 2, 3.6, "ROUND", 2, faded(WHITE, 0.65))
    yield Label(WIDTH / 2, 7.4, f"{match['round']}/{rules.ROUNDS}", 4, WHITE)
    winner = match["round_winner"]
    words = f"ROUND {match['round']}", "GO!", "DRAW" if winner == NO_SEAT else f"{SEAT_NAMES[winner]} WINS"
    yield from effects.announcement(words, match["phase"], match["clock"] / rules.STEPS_A_SECOND, 80 + 20j)
