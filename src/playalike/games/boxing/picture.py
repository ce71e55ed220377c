"""The ring from the side."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from playalike.core.game import NO_SEAT
from playalike.games.art import duel, effects
from playalike.games.art.colours import DANGER, GOLD, INK, SEAT_COLOURS, WHITE, faded, mixed, shaded
from playalike.games.art.figure import Costume, Face, Footing, layers
from playalike.games.boxing import rules
from playalike.games.boxing.poses import pose
from playalike.games.boxing.rules import BODY_BLOW, JAB, TABLE, UPPERCUT
from playalike.games.real_time import CLOSING, seconds_left
from playalike.shapes import Box, Disc, Glow, Group, Label, Oval, Picture, Polygon, Shape, Wash

WIDTH, HEIGHT, FLOOR, METRE = 160, 90, 82.0, 31.0
APART = 1.12
"""Metres between the boxers."""
COSTUMES = tuple(
    Costume(skin, hair, colour, WHITE, shaded(colour, 0.55), (shaded(colour, 0.15), colour), fist=0.115)
    for skin, hair, colour in zip(("#e8b48a", "#9a6240"), ("#4a2f1d", "#1b1b22"), SEAT_COLOURS, strict=False)
)
BURST_STEPS, CALL_STEPS = 6, 16
CALLS = {
    rules.COUNTER: ("COUNTER", GOLD),
    rules.GUARD_BREAK: ("GUARD BROKEN", "#ff9f43"),
    rules.BLOCKED: ("blocked", "#b9d4ff"),
    rules.DODGED: ("DODGED", "#7ef0c0"),
}


def draw(match: np.void) -> Picture:
    boxers, clock = match["boxers"], int(match["clock"])
    # A heavy blow shakes both boxers for a moment.
    jolt = sum(
        min(blow["damage"], 14) * 0.09 * (-0.6) ** blow["age"] for blow in boxers["blow"] if blow["age"] < 4
    )
    footings = [
        Footing(complex(WIDTH / 2 - way * APART * METRE / 2 + jolt, FLOOR), METRE, way) for way in (1, -1)
    ]
    parts: list[Shape | Group] = [_arena()]
    drawn = []
    for seat, (boxer, footing) in enumerate(zip(boxers, footings, strict=True)):
        stance = pose(boxer, clock, match["phase"] == CLOSING and match["round_winner"] == seat)
        flash = 0.55 if _is_hurting(boxer) and boxer["blow"]["age"] == 0 else 0
        drawn.append(layers(stance, COSTUMES[seat], footing, _face(boxer), flash))
        shadow = Oval(footing.at(stance.hips).real, FLOOR + 0.6, 0.55 * METRE, 2.2, faded(INK, 0.3))
        parts.append(Group(f"shadow {seat}", [shadow]))
    # Whoever is punching is in front, so that the fist is seen to land.
    for seat in sorted(range(rules.SEATS), key=lambda seat: TABLE[boxers[seat]["move"]]["style"] > 0):
        parts.append(
            Group(f"boxer {seat} {match['round']}", [shape for layer in drawn[seat] for shape in layer])
        )
    for seat, (boxer, footing) in enumerate(zip(boxers, footings, strict=True)):
        parts += _feedback(boxer, footing, seat)
        parts += _corner(boxer, seat)
    knockout = (boxers["stance"] == rules.DOWN).any()
    ending = "K.O." if knockout else "DRAW" if match["round_winner"] == NO_SEAT else "TIME"
    left = seconds_left(match, rules.ROUND_STEPS, rules.STEPS_A_SECOND)
    parts += duel.clock(WIDTH, None if match["phase"] == CLOSING else left, match["round"])
    words = f"ROUND {match['round']}", "BOX!", ending
    parts += effects.announcement(words, match["phase"], clock / rules.STEPS_A_SECOND, WIDTH / 2 + 24j)
    return Picture(WIDTH, HEIGHT, tuple(parts))


@cache
def _arena() -> Group:
    shapes: list[Shape] = [Wash(0, 0, WIDTH, HEIGHT, "#0b0d1a", "#252a4d")]
    random = np.random.default_rng(0)
    for row in range(4):
        size, y = 1.5 + 0.3 * row, 36 + 7.2 * row
        for x in np.arange(random.uniform(0, 3), WIDTH + 3, 3.3 * size):
            cloth = mixed(
                str(random.choice(("#6b5b95", "#3f6f8f", "#8f4f5f", "#4f7f6f"))), "#12152b", 0.72 - 0.07 * row
            )
            lift = random.uniform(-0.8, 0.8)
            shapes += [
                Box(x - 1.4 * size, y + 0.8 * size + lift, 2.8 * size, 10, cloth, size),
                Disc(x, y + lift, size, mixed(cloth, "#c99a78", 0.1 + 0.03 * row)),
            ]
    shapes += [
        Polygon((66, 0, 94, 0, 140, 72, 20, 72), faded("#cfe0ff", 0.05)),
        Glow(80, 50, 58, faded("#9db7ff", 0.22)),
        Polygon((14, 68, 146, 68, 172, 90, -12, 90), "#c9d2e6"),
        Oval(80, 81, 50, 7.5, "#e8edf8"),
        Oval(80, 81, 23, 3.6, "#d7deef"),
    ]
    for height, colour in ((41, "#d64550"), (49, "#e9ecf5"), (57, "#4672d1")):
        rope, post = shaded(colour, 0.3), complex(14, height)
        shapes += [
            effects.line(post, WIDTH - post.conjugate(), 0.55, rope),
            effects.line(post, complex(-6, height + 6), 0.6, rope),
            effects.line(WIDTH - post.conjugate(), complex(WIDTH + 6, height + 6), 0.6, rope),
        ]
    for x, colour in zip((14, WIDTH - 14), SEAT_COLOURS, strict=False):
        shapes += [
            Box(x - 1.2, 36, 2.4, 33, "#565d75", 0.8),
            Box(x - 2.3, 38, 4.6, 23, shaded(colour, 0.25), 2),
        ]
    return Group("arena", shapes)


def _is_hurting(boxer: np.void) -> bool:
    return bool(boxer["blow"]["age"] < 6 and boxer["blow"]["result"] not in (rules.BLOCKED, rules.DODGED))


def _face(boxer: np.void) -> Face:
    if boxer["stance"] == rules.DOWN:
        return "out"
    return "hurt" if _is_hurting(boxer) else "fierce" if TABLE[boxer["move"]]["style"] else "calm"


def _feedback(boxer: np.void, footing: Footing, seat: int) -> Iterator[Group]:
    blow, move = boxer["blow"], TABLE[boxer["move"]]
    if boxer["stance"] == rules.WINDING_UP and move["style"] != JAB:
        yield Group(f"warning {seat}", _warning(move, footing.at(2.02j)))
    if blow["age"] < BURST_STEPS and blow["result"] != rules.DODGED:
        place = footing.at(0.16 + (1.03j if TABLE[blow["move"]]["style"] == BODY_BLOW else 1.55j))
        colour = "#8fb8ff" if blow["result"] == rules.BLOCKED else GOLD
        burst = effects.burst(place, 3 + 0.38 * blow["damage"], blow["age"] / BURST_STEPS, colour)
        yield Group(f"burst {blow['event']}", burst)
    if blow["age"] < CALL_STEPS and blow["result"] in CALLS:
        text, colour = CALLS[blow["result"]]
        call = effects.call_out(text, footing.at(-0.85 + 1.55j), 3.6, blow["age"] / CALL_STEPS, colour)
        yield Group(f"call {blow['event']}", call)


def _warning(move: np.void, place: complex) -> Iterator[Shape]:
    """An arrow for each way that this punch can be dodged."""
    either = move["style"] == UPPERCUT
    # Not gold, which marks the player to watch in a study's clips.
    colour = DANGER if either else "#4fd8e8" if move["style"] == BODY_BLOW else WHITE
    for way in (-1, 1) if either else (2 * move["side"] - 1,):
        middle = place + 3.1 * way * either
        for size, paint in ((3.4, INK), (2.4, colour)):
            corners = (way, -0.6 * way - 0.9j, -0.6 * way + 0.9j)
            yield effects.polygon([middle + size * corner for corner in corners], paint)


def _corner(boxer: np.void, seat: int) -> Iterator[Shape | Group]:
    yield from duel.corner(
        WIDTH, seat, boxer["health"] / rules.FULL, boxer["health_lately"] / rules.FULL, boxer["rounds_won"]
    )
    colour = DANGER if boxer["stamina"] < rules.TIRED_BELOW else "#4fd8e8"
    place = complex(WIDTH - duel.MARGIN - 34 if seat else duel.MARGIN, 10.4)
    yield Group(
        f"stamina {seat}",
        effects.gauge(place, 34 + 1.7j, boxer["stamina"] / rules.FULL, colour, from_right=seat == 1),
    )
    yield Label(place.real + (-6.5 if seat else 40.5), 11.3, "stamina", 2, faded(WHITE, 0.6))
