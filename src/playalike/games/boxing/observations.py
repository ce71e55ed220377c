"""What a boxer knows: the features of the thesis's acting graph, and the timing of each boxer's stance."""

from typing import Any

from playalike.core.arrays import Records
from playalike.core.jit import compiled, tiered
from playalike.core.spec import Choice, Field, Number
from playalike.games.boxing import rules
from playalike.games.boxing.rules import BLOCKING, DODGING, FULL, MOVES, NONE, SEATS, WINDING_UP
from playalike.games.real_time import PLAYING, seconds_left

LONGEST_AGE = 40


def _boxer(whose: str) -> tuple[Field, ...]:
    return (
        Choice(f"{whose}_previous", MOVES),
        Choice(f"{whose}_upcoming", MOVES),
        Choice(f"{whose}_blocking", (False, True)),
        Number(f"{whose}_health", 0, FULL, whole=True),
        Number(f"{whose}_stamina", 0, FULL, whole=True),
        Choice(f"{whose}_stance", rules.STANCES),
        Number(f"{whose}_stance_age", 0, LONGEST_AGE, whole=True),
        Number(f"{whose}_busy_for", 0, LONGEST_AGE, whole=True),
    )


OBSERVATIONS = (
    *_boxer("own"),
    *_boxer("other"),
    Choice("fighting", (False, True)),
    Number("seconds_left", 0, rules.ROUND_STEPS // rules.STEPS_A_SECOND, whole=True),
)
_COARSE = [f"{whose}_{name}" for whose in ("own", "other") for name in ("previous", "upcoming", "blocking")]
_CONDITION = [f"{whose}_{name}" for whose in ("own", "other") for name in ("health", "stamina")]
_TIMING = ["fighting", "last", "held"]
"""The thesis's edges are whole actions, while ours last one step. Without these a guard or a pause
would be drawn afresh twenty times a second, and between rounds too."""
THESIS_ZOOM = (_COARSE + _CONDITION + _TIMING, _COARSE + _TIMING, _TIMING, _COARSE)
"""The last level is for a clone that is not told what it last did."""


@tiered
def observe_all(matches: Records, seen: Any) -> None:
    for index in range(len(matches)):
        for seat in range(SEATS):
            observe(matches[index], seat, seen[index, seat])


@compiled
def observe(match: rules.Match, seat: int, seen: Any) -> None:
    own, other = match.boxers[seat], match.boxers[1 - seat]
    # Only a boxer knows what they have queued.
    seen.own_upcoming = own.queued if own.queued != NONE else under_way(own)
    seen.other_upcoming = under_way(other)
    seen.own_previous, seen.other_previous = latest_made(own), latest_made(other)
    seen.own_blocking, seen.other_blocking = own.stance == BLOCKING, other.stance == BLOCKING
    seen.own_health, seen.other_health = -(-own.health // 1), -(-other.health // 1)
    seen.own_stamina, seen.other_stamina = own.stamina // 1, other.stamina // 1
    seen.own_stance, seen.other_stance = own.stance, other.stance
    seen.own_stance_age = min(own.stance_age, LONGEST_AGE)
    seen.other_stance_age = min(other.stance_age, LONGEST_AGE)
    seen.own_busy_for = max(own.stance_steps - own.stance_age, 0)
    seen.other_busy_for = max(other.stance_steps - other.stance_age, 0)
    seen.fighting = match.phase == PLAYING
    seen.seconds_left = seconds_left(match, rules.ROUND_STEPS, rules.STEPS_A_SECOND)


@compiled
def under_way(boxer: rules.Boxer) -> int:
    return int(boxer.move) if boxer.stance in (WINDING_UP, DODGING) else NONE


@compiled
def latest_made(boxer: rules.Boxer) -> int:
    return int(boxer.previous if under_way(boxer) == boxer.move else boxer.move)
