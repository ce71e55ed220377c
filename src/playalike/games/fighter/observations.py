"""What a fighter knows. Nothing is left or right, so either side of the stage looks the same."""

from typing import Any

import numpy as np

from playalike.core.arrays import Records
from playalike.core.jit import compiled, tiered
from playalike.core.spec import Choice, Field, Number
from playalike.games.fighter import keys, rules
from playalike.games.fighter.moves import ACTIONS, SPECIALS
from playalike.games.fighter.rules import FULL, HALF_WIDTH, SEATS, STEPS_A_SECOND
from playalike.games.real_time import PLAYING, seconds_left

WIDTH, HIGHEST, LONGEST_WAIT = 2 * HALF_WIDTH, 3, 45


def _fighter(whose: str) -> tuple[Field, ...]:
    return (
        Choice(f"{whose}_action", ACTIONS),
        Choice(f"{whose}_stance", rules.STANCES),
        Number(f"{whose}_busy_for", 0, LONGEST_WAIT, whole=True),
        Number(f"{whose}_health", 0, FULL, whole=True),
        Number(f"{whose}_height", 0, HIGHEST),
        Number(f"{whose}_rising", -1, 1, whole=True),
        Number(f"{whose}_room", 0, WIDTH),
    )


OBSERVATIONS = (
    *_fighter("own"),
    Choice("own_sequence", SPECIALS),
    Choice("own_fireball", (False, True)),
    *_fighter("other"),
    Number("distance", 0, WIDTH),
    Number("fireball_distance", 0, WIDTH),
    Choice("fighting", (False, True)),
    Number("seconds_left", 0, rules.ROUND_STEPS // STEPS_A_SECOND, whole=True),
)


@tiered
def observe_all(matches: Records, seen: Any) -> None:
    for index in range(len(matches)):
        for seat in range(SEATS):
            observe(matches[index], seat, seen[index, seat])


@compiled
def observe(match: rules.Match, seat: int, seen: Any) -> None:
    own, other = match.fighters[seat], match.fighters[1 - seat]
    seen.own_action, seen.other_action = own.action, other.action
    seen.own_stance, seen.other_stance = own.stance, other.stance
    seen.own_busy_for, seen.other_busy_for = own.busy_for, other.busy_for
    seen.own_health, seen.other_health = np.ceil(own.health), np.ceil(other.health)
    seen.own_height, seen.other_height = own.y, other.y
    seen.own_rising, seen.other_rising = np.sign(own.rise), np.sign(other.rise)
    seen.own_room, seen.other_room = HALF_WIDTH + own.x * own.facing, HALF_WIDTH + other.x * other.facing
    seen.own_sequence, seen.own_fireball = keys.sequence(own.keys), own.ball.speed != 0
    seen.distance = abs(other.x - own.x)
    is_coming = (own.x - other.ball.x) * other.ball.speed > 0
    seen.fireball_distance = min(abs(own.x - other.ball.x), WIDTH) if is_coming else WIDTH
    seen.fighting = match.phase == PLAYING
    seen.seconds_left = seconds_left(match, rules.ROUND_STEPS, STEPS_A_SECOND)
