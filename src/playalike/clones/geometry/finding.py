"""The order in which the parts of a log's geometry are found."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from playalike.clones.geometry.headings import LEAST_SUPPORT, find_heading, find_pitch, orient_facing
from playalike.clones.geometry.periods import find_periods
from playalike.clones.geometry.positions import AxisFrame, find_positions
from playalike.clones.geometry.scene import Scene
from playalike.clones.geometry.tracks import Tracks
from playalike.clones.geometry.vectors import (
    drop_turning,
    find_facing,
    find_listed,
    find_others,
    find_velocity,
)
from playalike.core.plays import Plays
from playalike.core.schema.geometry import PARTS, Geometry

_VECTORS: dict[str, Callable[[Tracks, AxisFrame, Geometry], Any]] = {
    "velocity": find_velocity,
    "facing": find_facing,
    "others": find_others,
    "listed": find_listed,
}


def find_geometry(plays: Plays) -> Geometry:
    """What the spec states, completed from a sample of the plays. Empty where they have no geometry."""
    stated = plays.spec.with_geometry(plays.spec.geometry).geometry or Geometry()
    if {*stated.absent} >= {*PARTS}:
        return stated
    # Missing values and empty selections give NaN, which fails every test of evidence.
    with np.errstate(all="ignore"):
        tracks = Tracks(plays, stated.columns)
        periods = {} if "periods" in stated.absent else find_periods(tracks)
        tracks.periods = periods | dict(stated.periods)
        # A heading that the data confirms also tells which columns are the position.
        readings = [_read(tracks, frame, stated) for frame in find_positions(tracks, stated)]
        _, geometry, scene = max(readings, key=lambda reading: reading[0])
        if geometry.facing and not stated.facing:
            geometry = replace(geometry, facing=orient_facing(scene, geometry.facing))
        geometry = replace(geometry, pitch=find_pitch(scene, geometry))
        return _with_periods_of_angles(tracks, geometry, stated)


def _read(tracks: Tracks, frame: AxisFrame, stated: Geometry) -> tuple[float, Geometry, Scene]:
    """The geometry that follows from one reading of the axes, and how well it suits the data."""
    geometry = replace(stated, position=frame.position, periods=tracks.periods)
    for part, find in _VECTORS.items():
        if not getattr(stated, part) and part not in stated.absent:
            geometry = replace(geometry, **{part: find(tracks, frame, geometry)})
    scene = Scene(tracks, geometry)
    geometry, support = find_heading(scene, geometry)
    # With no position, only its aim can show that the player stands at the origin.
    is_placed = geometry.position or geometry.facing or support >= LEAST_SUPPORT
    things = drop_turning(tracks, geometry) if is_placed else Geometry()
    geometry = replace(geometry, others=stated.others or things.others, listed=stated.listed or things.listed)
    return frame.score + support, geometry, scene


def _with_periods_of_angles(tracks: Tracks, geometry: Geometry, stated: Geometry) -> Geometry:
    """A heading that stays within one turn wraps round, even if the sample never shows it doing so."""
    angle = geometry.heading
    if angle is None or "periods" in stated.absent or tracks.span(angle.column) > 1.001 * angle.period:
        return geometry
    return replace(geometry, periods={**geometry.periods, angle.column: angle.period, **stated.periods})
