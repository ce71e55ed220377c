"""Where the obstacles and balls are. Places are complex: x + z·1j, in metres from the middle.

Every arena looks the same from both ends, so neither seat has an edge.
"""

import math

import numpy as np

from playalike.core.jit import compiled

HALF_LENGTH, HALF_WIDTH = 13.0, 6.0
START = -11.0 + 0j
OBSTACLE = np.dtype([("middle", "c16"), ("half", "c16"), ("radius", "f8")])
"""All that lies within `radius` of a box: a pillar, a wall or a crate."""

# One half of each arena: its obstacles, then its balls.
_HALVES: dict[str, tuple[list[tuple[complex, complex, float]], list[complex]]] = {
    "pillars": (
        [(-6.5 + 2.6j, 0, 0.95), (-6.5 - 2.6j, 0, 0.95), (-1.6 + 1.7j, 0, 0.7)],
        [-9 + 4j, -4 - 0.4j, -0.5 + 4.6j],
    ),
    "walls": (
        [(-7 + 1.6j, 1.5j, 0.4), (-3.2 - 3j, 1.4, 0.4), (-0.4 + 0j, 0.4, 0.5)],
        [-9.5 - 4j, -4.5 + 4.4j, -3 - 1j],
    ),
    "crates": (
        [(-8 - 2.8j, 0.6 + 0.6j, 0.25), (-4.4 + 1.6j, 0.6 + 0.6j, 0.25), (0.3 + 3.4j, 0.6 + 0.6j, 0.25)],
        [-9 + 3.8j, -4.5 - 4.4j, -1.4 - 0.3j],
    ),
}
ARENAS = tuple(_HALVES)
OBSTACLES = np.array(
    [[(side * middle, *size) for middle, *size in half for side in (1, -1)] for half, _ in _HALVES.values()],
    OBSTACLE,
)
BALL_PLACES = np.array([[side * ball for ball in half for side in (1, -1)] for _, half in _HALVES.values()])
BALLS = BALL_PLACES.shape[1]


@compiled
def nearest_obstacle(arena: int, place: complex) -> tuple[float, complex]:
    """How far away its surface is, and the way out from it."""
    least, outwards = np.inf, 0j
    for index in range(OBSTACLES.shape[1]):
        obstacle = OBSTACLES[arena, index]
        offset = place - obstacle.middle
        offset -= clamped(offset, obstacle.half.real, obstacle.half.imag)
        distance = length(offset)
        if distance - obstacle.radius < least:
            least, outwards = distance - obstacle.radius, offset * (1 / max(distance, 1e-9))
    return least, outwards


@compiled
def is_in_view(arena: int, start: complex, end: complex, clearance: float) -> bool:
    """Whether something of this radius could fly straight from one place to the other."""
    distance, gone = length(end - start), 0.0
    while gone < distance:
        gap = nearest_obstacle(arena, start + (end - start) * (gone / distance))[0] - clearance
        if gap < 0:
            return False
        gone += max(gap, clearance)
    return True


@compiled
def clamped(place: complex, x: float, z: float) -> complex:
    return complex(min(max(place.real, -x), x), min(max(place.imag, -z), z))


@compiled
def length(offset: complex) -> float:
    # Unlike `abs`, this rounds alike on every machine.
    return math.sqrt(offset.real * offset.real + offset.imag * offset.imag)
