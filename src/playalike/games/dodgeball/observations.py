"""What a player knows, as seen from their own end: x points to the far end, and z to their left.

Speeds are in metres a second. Angles are in degrees, anticlockwise.
"""

import math
from typing import Any

import numpy as np

from playalike.core.arrays import Records
from playalike.core.jit import compiled, tiered
from playalike.core.spec import Choice, Field, Number
from playalike.games.dodgeball import rules
from playalike.games.dodgeball.arenas import (
    BALLS,
    HALF_LENGTH,
    HALF_WIDTH,
    is_in_view,
    length,
    nearest_obstacle,
)
from playalike.games.dodgeball.rules import SEATS, SIDES, STEPS_A_SECOND
from playalike.games.real_time import PLAYING

FARTHEST, FASTEST = 30, 15
NEAR_MISS = 2.0
"""A live ball is a threat if it is on course to pass within this many metres."""


def _pair(name: str, x: float, z: float) -> tuple[Field, ...]:
    return Number(f"{name}_x", -x, x), Number(f"{name}_z", -z, z)


def _player(whose: str) -> tuple[Field, ...]:
    return (
        *_pair(whose, HALF_LENGTH, HALF_WIDTH),
        *_pair(f"{whose}_speed", FASTEST, FASTEST),
        Number(f"{whose}_balls", 0, rules.MOST_CARRIED, whole=True),
        Number(f"{whose}_lives", 0, rules.LIVES, whole=True),
        Choice(f"{whose}_throwing", (False, True)),
        Choice(f"{whose}_safe", (False, True)),
    )


OBSERVATIONS = (
    *_player("own"),
    Number("own_heading", -180, 180),
    Choice("own_can_dash", (False, True)),
    *_pair("own_obstacle", FARTHEST, FARTHEST),
    *_player("other"),
    Number("other_distance", 0, FARTHEST),
    Number("other_bearing", -180, 180),
    Number("other_aim", -180, 180),
    Choice("other_in_view", (False, True)),
    *_pair("ball", HALF_LENGTH, HALF_WIDTH),
    *_pair("to_ball", FARTHEST, FARTHEST),
    Number("threat_seconds", 0, 5),
    Number("threat_miss", -NEAR_MISS, NEAR_MISS),
    *_pair("threat_speed", FASTEST, FASTEST),
    Choice("playing", (False, True)),
)


@tiered
def observe_all(matches: Records, seen: Any) -> None:
    for index in range(len(matches)):
        for seat in range(SEATS):
            observe_players(matches[index], seat, seen[index, seat])
            observe_balls(matches[index], seat, seen[index, seat])


@compiled
def observe_players(match: rules.Match, seat: int, seen: Any) -> None:
    own, other, side = match.players[seat], match.players[1 - seat], SIDES[seat]
    seen.own_x, seen.own_z = parts(own.place, side)
    seen.other_x, seen.other_z = parts(other.place, side)
    seen.own_speed_x, seen.own_speed_z = parts(own.speed, side * STEPS_A_SECOND)
    seen.other_speed_x, seen.other_speed_z = parts(other.speed, side * STEPS_A_SECOND)
    seen.own_balls, seen.other_balls = own.balls, other.balls
    seen.own_lives, seen.other_lives = own.lives, other.lives
    seen.own_throwing, seen.other_throwing = own.winding > 0, other.winding > 0
    seen.own_safe, seen.other_safe = own.since_hit < rules.SAFE_STEPS, other.since_hit < rules.SAFE_STEPS
    seen.own_heading, seen.own_can_dash = own.heading, own.since_dash + 1 >= rules.DASH_COOLDOWN
    gap, outwards = nearest_obstacle(match.arena, own.place)
    seen.own_obstacle_x, seen.own_obstacle_z = parts(outwards, -side * gap)
    seen.other_distance = length(other.place - own.place)
    seen.other_bearing = bearing(other.place - own.place, rules.facing(own, seat))
    seen.other_aim = bearing(own.place - other.place, rules.facing(other, 1 - seat))
    seen.other_in_view = is_in_view(match.arena, own.place, other.place, rules.BALL_RADIUS)
    seen.playing = match.phase == PLAYING


@compiled
def observe_balls(match: rules.Match, seat: int, seen: Any) -> None:
    """The nearest ball on the floor, and the threat that will arrive first. Either may be unknown."""
    own, side = match.players[seat], SIDES[seat]
    seen.ball_x = seen.ball_z = seen.to_ball_x = seen.to_ball_z = np.nan
    seen.threat_seconds = seen.threat_miss = seen.threat_speed_x = seen.threat_speed_z = np.nan
    nearest = soonest = np.inf
    for index in range(BALLS):
        ball = match.balls[index]
        offset = ball.place - own.place
        if ball.state == rules.LOOSE and length(offset) < nearest:
            nearest = length(offset)
            seen.ball_x, seen.ball_z = parts(ball.place, side)
            seen.to_ball_x, seen.to_ball_z = parts(offset, side)
        elif ball.state == rules.LIVE and ball.owner != seat:
            # The player's place, along the ball's path and to the left of it.
            ahead = -offset * ball.speed.conjugate() * (1 / length(ball.speed))
            seconds = ahead.real / length(ball.speed) / STEPS_A_SECOND
            if 0 <= seconds < soonest and abs(ahead.imag) < NEAR_MISS:
                seen.threat_seconds = soonest = seconds
                seen.threat_miss = ahead.imag
                seen.threat_speed_x, seen.threat_speed_z = parts(ball.speed, side * STEPS_A_SECOND)


@compiled
def parts(offset: complex, scale: float) -> tuple[float, float]:
    return offset.real * scale, offset.imag * scale


@tiered
def bearing(offset: complex, facing: complex) -> float:
    turned = offset * facing.conjugate()
    return math.degrees(math.atan2(turned.imag, turned.real))
