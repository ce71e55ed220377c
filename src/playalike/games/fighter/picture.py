"""A temple yard at sunset, from the side."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from playalike.core.game import NO_SEAT
from playalike.games.art import duel, effects
from playalike.games.art.colours import GOLD, INK, SEAT_COLOURS, WHITE, faded, mixed
from playalike.games.art.effects import disc, line, polygon
from playalike.games.art.figure import Costume, Face, Footing, figure
from playalike.games.fighter import moves, rules
from playalike.games.fighter.poses import has_back_turned, pose
from playalike.games.real_time import CLOSING, seconds_left
from playalike.shapes import Box, Glow, Group, Oval, Picture, Shape, Wash

WIDTH, HEIGHT, FLOOR, METRE = 160, 90, 83.0, 21.5
BALL_HEIGHT = 1.05
COSTUMES = tuple(
    Costume(skin, hair, cloth, INK, skin, (wraps, wraps), shirt=cloth, trousers=True, headband=WHITE)
    for skin, hair, cloth, wraps in zip(
        ("#e8b48a", "#b97a50"), ("#2a1d16", "#e8c24a"), SEAT_COLOURS, ("#1d3f85", "#7d1d1d"), strict=False
    )
)
BURST_STEPS, CALL_STEPS = 8, 24


def at(x: float, y: float) -> complex:
    return complex(WIDTH / 2 + METRE * x, FLOOR - METRE * y)


def draw(match: np.void) -> Picture:
    fighters, clock, phase = match["fighters"], int(match["clock"]), match["phase"]
    parts: list[Shape | Group] = [_yard()]
    for seat, fighter in enumerate(fighters):
        size = 0.55 * METRE / (1 + 0.5 * fighter["y"])
        parts.append(
            Group(f"shadow {seat}", [Oval(at(fighter["x"], 0).real, FLOOR, size, 1.6, faded(INK, 0.35))])
        )
    # Whoever attacks is in front, so that the blow is seen to land.
    for seat in sorted(range(rules.SEATS), key=lambda seat: fighters[seat]["action"] >= moves.STANDING):
        fighter = fighters[seat]
        facing = int(fighter["facing"]) * (-1 if has_back_turned(fighter) else 1)
        shaken = 0.03 * (-1) ** int(match["frozen"]) * (fighter["blow"]["age"] < rules.IMPACT_STEPS)
        footing = Footing(at(fighter["x"] + shaken, fighter["y"]), METRE, facing)
        stance = pose(fighter, clock, phase == CLOSING and match["round_winner"] == seat)
        flash = 0.55 if fighter["blow"]["age"] == 0 and fighter["blow"]["result"] != rules.BLOCKED else 0
        shapes = figure(stance, COSTUMES[seat], footing, _face(fighter), flash)
        parts.append(Group(f"fighter {seat} {match['round']} {facing}", shapes))
    for seat, fighter in enumerate(fighters):
        parts += _effects(fighter, seat, clock)
        shares = fighter["health"] / rules.FULL, fighter["health_lately"] / rules.FULL
        parts += duel.corner(WIDTH, seat, *shares, fighter["rounds_won"])
    left = seconds_left(match, rules.ROUND_STEPS, rules.STEPS_A_SECOND)
    parts += duel.clock(WIDTH, None if phase == CLOSING else left, match["round"])
    knockout = (fighters["health"] == 0).any()
    ending = "K.O." if knockout else "DRAW" if match["round_winner"] == NO_SEAT else "TIME"
    words = f"ROUND {match['round']}", "FIGHT!", ending
    parts += effects.announcement(words, phase, clock / rules.STEPS_A_SECOND, WIDTH / 2 + 30j)
    return Picture(WIDTH, HEIGHT, tuple(parts))


@cache
def _yard() -> Group:
    random, dusk = np.random.default_rng(2), "#2b1d3a"
    shapes: list[Shape] = [
        Wash(0, 0, WIDTH, 34, "#191638", "#6b3566"),
        Wash(0, 33.8, WIDTH, 38, "#6b3566", "#f2a65a"),
        Glow(104, 52, 38, faded("#ffd9a0", 0.6)),
        disc(104 + 52j, 9, "#ffe9bf"),
    ]
    for height, colour in ((50, "#8a4a6e"), (58, "#5d3560")):
        peaks = [complex(x, height + random.uniform(0, 5) + 7 * (x // 20 % 2)) for x in range(0, 161, 20)]
        shapes.append(polygon([*peaks, WIDTH + 72j, 72j], colour))
    for storey in range(4):
        eaves, half = complex(26, 60 - 9 * storey), 17 - 2.8 * storey
        roof = (-half - 1.5j, -half + 3, half - 3, half - 1.5j, half - 7 - 2.4j, -5.5j, 7 - half - 2.4j)
        shapes.append(Box(eaves.real - half + 7, eaves.imag - 1, 2 * half - 14, 13, dusk))
        shapes.append(Box(eaves.real - 1, eaves.imag + 1.2, 2, 2.4, "#ffc46b", 0.4))
        shapes.append(polygon([eaves + corner for corner in roof], dusk))
    shapes += [line(complex(x, 47), complex(x, 72), 1.1, dusk) for x in (131, 149)]
    shapes += [line(125 + 45j, 155 + 45j, 1.3, dusk), line(128 + 51j, 152 + 51j, 0.8, dusk)]
    shapes += [Box(0, 68, WIDTH, 5, "#3b2a48"), Wash(0, 72, WIDTH, 18, "#8b6a66", "#b08f7c")]
    seam = faded(INK, 0.16)
    shapes += [line(complex(0, y), complex(WIDTH, y), 0.14, seam) for y in (75, 79.5, 86)]
    shapes += [line(complex(80 + 13 * x, 72), complex(80 + 21 * x, 90), 0.14, seam) for x in range(-6, 7)]
    return Group("yard", shapes)


def _face(fighter: np.void) -> Face:
    if fighter["stance"] in (rules.STUNNED, rules.FLOORED):
        return "hurt" if fighter["health"] else "out"
    return "fierce" if fighter["stance"] in (rules.STARTING, rules.STRIKING) else "calm"


def _effects(fighter: np.void, seat: int, clock: int) -> Iterator[Group]:
    ball, blow, glow = fighter["ball"], fighter["blow"], mixed(SEAT_COLOURS[seat], WHITE, 0.3)
    if ball["speed"]:
        place, pulse = at(ball["x"], BALL_HEIGHT), 1 + 0.1 * math.sin(1.5 * clock)
        tail = place - math.copysign(12, ball["speed"])
        flames = [line(place, tail + 2.5j * side * pulse, 3.6, faded(glow, 0.55), 0.2) for side in (-1, 0, 1)]
        core: list[Shape] = [
            Glow(place.real, place.imag, 10 * pulse, glow),
            disc(place, 3.9, glow),
            disc(place, 2.7, WHITE),
        ]
        yield Group(f"ball {ball['event']}", [*flames, *core])
    special = moves.SPECIAL_OF[fighter["action"]]
    if special and fighter["stance"] in (rules.STARTING, rules.STRIKING):
        aura = at(fighter["x"], fighter["y"] + 1.1)
        yield Group(f"aura {fighter['event']}", [Glow(aura.real, aura.imag, 22, faded(glow, 0.4))])
    if blow["age"] < BURST_STEPS:
        colour = "#8fb8ff" if blow["result"] == rules.BLOCKED else GOLD
        size = 3 + 0.4 * moves.TABLE[blow["action"]]["damage"] * (blow["result"] != rules.BLOCKED)
        place = at(fighter["x"] + 0.2 * fighter["facing"], blow["y"])
        yield Group(f"burst {blow['event']}", effects.burst(place, size, blow["age"] / BURST_STEPS, colour))
    if blow["age"] < CALL_STEPS and (blow["combo"] > 1 or blow["result"] == rules.COUNTER):
        text = f"{blow['combo']} HITS" if blow["combo"] > 1 else "COUNTER"
        place = complex(24 if seat else WIDTH - 24, 32)
        yield Group(
            f"call {blow['event']}", effects.call_out(text, place, 4.6, blow["age"] / CALL_STEPS, GOLD)
        )
