"""Places as the player sees them. Nothing here is learnt, so it is written for NumPy and tracing alone."""

import math
from typing import NamedTuple

import numpy as np

from playalike.core.arrays import Floats
from playalike.nn.layers import Array, softmax, squash

TINY = 1e-6
FINE = 16.0
"""Aim and alignment matter most near zero, so they are also shown magnified this much."""


COURSE = 1.5
"""Keeps apart the two directions along one way, and the two sides of a sharp corner."""

OTHER_MAP = 1e4
"""The squared distance to a landmark of another set-up."""


FARTHEST = 1e6
"""In units. A game may park a thing at a huge coordinate, whose square would overflow."""


def in_units(lengths: Array, unit: float) -> Array:
    return np.clip(lengths / unit, -FARTHEST, FARTHEST)


class Pose(NamedTuple):
    """Each is [rows, n]."""

    position: Array
    heading: tuple[Array, Array] | None
    """Its cosine and sine."""

    pitch: Array | None
    known: Array
    """Whether the position is."""

    def turn(self, vectors: Array) -> tuple[Array, Array]:
        """The parts ahead and to the side of [rows, things, axes], each [rows, things, 1]."""
        x, y = vectors[:, :, :1], vectors[:, :, 1:2]
        if self.heading is None:
            return x, y
        cos, sin = (part[:, :, None] for part in self.heading)
        return x * cos + y * sin, y * cos - x * sin


def encode_positions(pose: Pose, positions: Array, unit: float) -> tuple[Array, Array]:
    """[rows, things, features] for other things' positions, and their distances in units."""
    axes = min(positions.shape[2], pose.position.shape[1])
    offsets = in_units(positions[:, :, :axes] - pose.position[:, None, :axes], unit)
    ahead, side = pose.turn(offsets)
    distance = np.sqrt(ahead * ahead + side * side)
    bearing = _bearing(ahead, side) * (distance > TINY)
    aim = squash(np, FINE * bearing) / 2
    parts = [ahead / (distance + TINY), side / (distance + TINY), bearing / 2, aim, np.abs(aim)]
    parts += [squash(np, 4 * distance) - 2, squash(np, 2 * ahead), squash(np, 2 * side)]
    parts += [squash(np, FINE * ahead) / 3, squash(np, FINE * side) / 3]
    if axes == 3:
        up = offsets[:, :, 2:]
        elevation = _elevation(pose, up, distance)
        parts += [squash(np, 4 * up), elevation, squash(np, FINE * elevation) / 2]
    return np.concatenate(parts, axis=2), distance


def measure_aim(pose: Pose, positions: Array, unit: float, part: str) -> Array:
    """[rows, things, 1]: how far off each thing is along "x" or "y" in units, or an angle in radians."""
    axes = min(positions.shape[2], pose.position.shape[1])
    offsets = in_units(positions[:, :, :axes] - pose.position[:, None, :axes], unit)
    if part in "xy":
        return offsets[:, :, ["xy".index(part)]]
    ahead, side = pose.turn(offsets)
    if part == "heading":
        return _bearing(ahead, side)
    return _elevation(
        pose, offsets[:, :, 2:] if axes == 3 else 0 * ahead, np.sqrt(ahead * ahead + side * side)
    )


def _bearing(ahead: Array, side: Array) -> Array:
    return (1 - 2 * (side < 0).astype(np.float32)) * (math.pi / 2 - np.arctan(ahead / (np.abs(side) + TINY)))


def _elevation(pose: Pose, up: Array, distance: Array) -> Array:
    elevation = np.arctan(up / (distance + TINY))
    return elevation if pose.pitch is None else elevation - pose.pitch[:, :, None]


def encode_motion(pose: Pose, velocity: Array, speed: float) -> Array:
    """Ahead, to the side, and its size, against the usual `speed`."""
    ahead, side = (part[:, 0] for part in pose.turn(in_units(velocity, speed)[:, None]))
    return squash(np, np.concatenate([ahead, side, np.sqrt(ahead * ahead + side * side)], axis=1))


class Landmarks(NamedTuple):
    """Places on the ground that players often pass, each in one direction, and where they were soon after."""

    places: Floats
    courses: Floats
    successors: Floats
    maps: Floats
    """The code of the set-up that each belongs to."""

    spacing: float
    stride: float
    """The usual distance from a place to its successor."""

    speed: float


def find_course(drift: Array, speed: float) -> Array:
    """The direction of recent movement, in spacings. It fades to nothing at rest."""
    drift = in_units(drift, speed / 4)
    return COURSE * drift / np.sqrt((drift * drift).sum(axis=1, keepdims=True) + 1)


def encode_place(pose: Pose, drift: Array, map_code: Array, landmarks: Landmarks) -> Array:
    """The nearest landmarks, the way to their middle, and the way to where players went on from there.

    However far a clone strays, some landmark is the nearest. So the last two always point a way back.
    """
    here, course = pose.position[:, :2], find_course(drift, landmarks.speed)
    x, y = (in_units(here[:, [axis]] - landmarks.places[:, axis], landmarks.spacing) for axis in range(2))
    turns = (landmarks.courses**2).sum(axis=1) - course @ (2 * landmarks.courses.T)
    nearness = softmax(np, -(x * x + y * y + turns) - OTHER_MAP * (map_code != landmarks.maps))
    ways = [
        in_units(nearness @ landmarks.places - here, landmarks.spacing / 2),
        in_units(nearness @ landmarks.successors - here, landmarks.stride),
    ]
    turned = [np.clip(part[:, 0], -4, 4) for way in ways for part in pose.turn(way[:, None])]
    is_mapped = (map_code == np.unique(landmarks.maps)).any(axis=1, keepdims=True)
    return np.concatenate([*turned, 2 * nearness], axis=1) * is_mapped
