"""What a wizard knows: themselves, the nearest opponent and the nearest projectile that comes their way."""

from typing import Any

import numpy as np

from playalike.core.arrays import Records
from playalike.core.jit import compiled, tiered
from playalike.core.spec import Choice, Number
from playalike.games.elements import rules
from playalike.games.elements.rules import FULL, HALF_WIDTH, SEATS, STEPS_A_SECOND
from playalike.games.elements.table import COOLDOWN, ELEMENTS
from playalike.games.real_time import PLAYING

WIDTH, HIGHEST, FARTHEST_THREAT = 2 * HALF_WIDTH, 9, 12
CLIMB = 2.0
"""A metre up or down counts as this many along, in finding the nearest opponent."""

OBSERVATIONS = (
    Choice("own_element", ELEMENTS),
    Number("own_health", 0, FULL, whole=True),
    Number("own_x", -HALF_WIDTH, HALF_WIDTH),
    Number("own_y", 0, HIGHEST),
    Number("own_facing", -1, 1, whole=True),
    Choice("own_grounded", (False, True)),
    Number("own_cooldown", 0, int(COOLDOWN.max()) / STEPS_A_SECOND),
    Number("own_burning", 0, rules.BURN_STEPS / STEPS_A_SECOND),
    Number("own_suffering", 0, rules.SUFFER_STEPS / STEPS_A_SECOND),
    Choice("own_stunned", (False, True)),
    Choice("target_element", ELEMENTS),
    Number("target_health", 0, FULL, whole=True),
    Number("target_x", -HALF_WIDTH, HALF_WIDTH),
    Number("target_y", 0, HIGHEST),
    Number("target_right", -WIDTH, WIDTH),
    Number("target_ahead", -WIDTH, WIDTH),
    Number("target_above", -HIGHEST, HIGHEST),
    Number("threat_distance", 0, FARTHEST_THREAT),
    Choice("threat_element", ("none", *ELEMENTS)),
    Number("standing", 0, SEATS, whole=True),
    Choice("playing", (False, True)),
)
DPBM_INPUTS = (
    *("own_element", "own_health", "own_y", "own_cooldown", "own_burning", "own_suffering"),
    *("target_element", "target_health", "target_right", "target_ahead", "target_above", "threat_distance"),
)
"""Two stances of seven, one-hot, and ten numbers: the paper's 24 inputs."""


@tiered
def observe_all(matches: Records, seen: Any) -> None:
    for index in range(len(matches)):
        for seat in range(SEATS):
            observe_self(matches[index], seat, seen[index, seat])
            observe_target(matches[index], seat, seen[index, seat])
            observe_threat(matches[index], seat, seen[index, seat])


@compiled
def observe_self(match: rules.Match, seat: int, seen: Any) -> None:
    own = match.wizards[seat]
    seen.own_element, seen.own_health, seen.own_x, seen.own_y = own.element, own.health, own.x, own.y
    seen.own_facing, seen.own_grounded, seen.own_stunned = own.facing, own.grounded, own.stunned > 0
    seen.own_cooldown = own.cooldown / STEPS_A_SECOND
    seen.own_burning, seen.own_suffering = own.burning / STEPS_A_SECOND, own.suffering / STEPS_A_SECOND
    seen.playing = match.phase == PLAYING


@compiled
def observe_target(match: rules.Match, seat: int, seen: Any) -> None:
    """When no opponent stands, it is the nearest of the fallen."""
    own, nearest = match.wizards[seat], np.inf
    for number in range(SEATS):
        other = match.wizards[rules.seat_from(match, (own.start + number) % SEATS)]
        seen.standing += other.standing
        distance = abs(other.x - own.x) + CLIMB * abs(other.y - own.y) + 4 * WIDTH * (not other.standing)
        if number and distance < nearest:
            nearest = distance
            seen.target_element, seen.target_health = other.element, other.health
            seen.target_x, seen.target_y = other.x, other.y
            seen.target_right, seen.target_above = other.x - own.x, other.y - own.y
            seen.target_ahead = (other.x - own.x) * own.facing


@compiled
def observe_threat(match: rules.Match, seat: int, seen: Any) -> None:
    own = match.wizards[seat]
    seen.threat_distance = FARTHEST_THREAT
    for index in range(len(match.shots)):
        shot = match.shots[index]
        distance, level = (own.x - shot.x) * np.sign(shot.speed), abs(shot.y - own.y - rules.TALL / 2) < 1.2
        if shot.steps_left and shot.owner != seat and level and 0 <= distance < seen.threat_distance:
            seen.threat_distance, seen.threat_element = distance, shot.element + 1
