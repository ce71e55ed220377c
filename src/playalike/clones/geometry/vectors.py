"""The vectors that go with the player's position: its velocity and facing, and other things' positions."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from playalike.clones.geometry import names
from playalike.clones.geometry.names import Vector
from playalike.clones.geometry.positions import Frame, is_direction, smooth_columns
from playalike.clones.geometry.tracks import FEWEST_STEPS, Tracks, correlate, known, mean
from playalike.core.arrays import Floats
from playalike.core.geometry import Geometry

LEAST_MATCH, LEAST_MATCH_NAMED = 0.85, 0.4
MOST_OTHERS = 32
MOST_UNNAMED = 64


def find_velocity(tracks: Tracks, frame: Frame, found: Geometry) -> tuple[str, ...]:
    """Columns that match the change in position, on the step before or the step after."""
    changes = [tracks.change(name) for name in found.position]

    def match(name: str, change: Floats) -> float:
        values = tracks.columns[name]
        return max(correlate(values, change), correlate(values, np.roll(change, 1)))

    moving = [axis for axis, change in enumerate(changes[:2]) if mean(np.abs(change))]
    scored = []
    for vector, columns in _select(tracks, frame, found):
        is_named = vector.says(names.VELOCITY)
        if vector.says(names.OTHER) or (not is_named and is_direction(tracks, vector.columns)):
            continue
        if is_named and not found.position and not vector.says(names.AMOUNT):
            return columns
        fit = min((match(columns[axis], changes[axis]) for axis in moving), default=0.0)
        if fit >= (LEAST_MATCH_NAMED if is_named else LEAST_MATCH):
            scored.append((fit, columns))
    if scored or len(moving) < 2:
        return max(scored, default=(0.0, ()))[1]

    free = _free_columns(tracks, found)[:MOST_UNNAMED]
    best = [max(((match(name, change), name) for name in free), default=(0.0, "")) for change in changes]
    columns = tuple(name for fit, name in best if fit >= LEAST_MATCH)
    is_plain = min(fit for fit, _ in best[:2]) >= LEAST_MATCH and len({*columns}) == len(columns)
    return columns if is_plain and not is_direction(tracks, columns) else ()


def find_facing(tracks: Tracks, frame: Frame, found: Geometry) -> tuple[str, ...]:
    """A vector of length 1 that turns with the controls."""
    if found.heading is not None:
        return ()
    candidates = [
        (0.3 * vector.says(names.DIRECTION | names.HEADING) + _kinship(vector, frame), columns)
        for vector, columns in _select(tracks, frame, found, or_any_plane=True)
        if not vector.says(
            names.OTHER | names.RELATIVE | names.VELOCITY | names.INPUT | names.SIDEWAYS | {"up"}
        )
        and is_direction(tracks, vector.columns)
    ]
    if found.position and not frame.axes:
        pairs = pairwise(_free_columns(tracks, found)[:MOST_UNNAMED])
        candidates += [(0.0, pair) for pair in pairs if is_direction(tracks, pair)]
    scored = []
    for hint, columns in candidates:
        facing = tracks.columns[columns[0]] + 1j * tracks.columns[columns[1]]
        turn = np.angle(1 + tracks.difference(facing) / facing)
        after = np.roll(facing, -1)
        scored.append((hint + max(tracks.response(turn), tracks.response(after.real)), columns))
    score, columns = max(scored, key=lambda pair: pair[0], default=(0.0, ()))
    return columns if score >= 0.3 else ()


def find_others(tracks: Tracks, frame: Frame, found: Geometry) -> tuple[tuple[str, ...], ...]:
    """Vectors that lie where the player might, and are not already relative to it."""
    if found.position and not frame.axes:
        taken = found.columns
        smooth = {name: tracks.columns[name] for name in smooth_columns(tracks) if name not in taken}
        candidates = _pair_by_range(tracks, found, smooth)
    else:
        candidates = [
            columns
            for vector, columns in _select(tracks, frame, found)
            if _is_place(vector, frame)
            and not vector.says(frozenset({"own", "self", "my"}))
            and (vector.says(names.PLACE) or not is_direction(tracks, vector.columns))
        ]
    others = (
        columns
        for columns in candidates
        if _is_in_reach(tracks, found, tracks.stack(columns[:2]))
        and not _is_relative(tracks, found, tracks.columns[columns[0]] + 1j * tracks.columns[columns[1]])
    )
    return tuple(others)[:MOST_OTHERS]


def find_listed(tracks: Tracks, frame: Frame, found: Geometry) -> dict[str, tuple[str, ...]]:
    listed = {}
    for name, things in tracks.lists.items():
        vectors = [vector for vector in names.group_vectors(list(things.fields)) if vector.may_be_place]
        vectors.sort(
            key=lambda vector: (not vector.says(names.PLACE) and bool(vector.stem), len(vector.stem))
        )
        candidates = [
            vector.select(frame.axes or sorted(vector.axes))
            for vector in vectors
            if _is_place(vector, frame) or (vector.numbered and not vector.stem)
        ]
        if found.position and not vectors:
            candidates = _pair_by_range(tracks, found, things.fields)
        for fields in filter(None, candidates):
            points = np.stack([things.fields[field] for field in fields[:2]], axis=1)
            # The middle of the things moves as each of them does, while none comes or goes.
            sums = [np.bincount(things.rows, axis, len(tracks)) for axis in points.T]
            middle = (sums[0] + 1j * sums[1]) / np.bincount(things.rows, minlength=len(tracks))
            if _is_in_reach(tracks, found, points) and not _is_relative(tracks, found, middle):
                listed[name] = fields
                break
    return listed


def _select(
    tracks: Tracks, frame: Frame, found: Geometry, *, or_any_plane: bool = False
) -> list[tuple[Vector, tuple[str, ...]]]:
    """The observed vectors that have no part yet, each with its columns in the frame's order."""
    free, selected = set(_free_columns(tracks, found)), []
    for vector in tracks.vectors:
        columns = vector.select(frame.axes or sorted(vector.axes))
        if not columns and or_any_plane and len(vector.axes) == 2:
            columns = vector.columns
        if columns and free.issuperset(vector.columns):
            selected.append((vector, columns))
    return selected


def _free_columns(tracks: Tracks, found: Geometry) -> list[str]:
    taken = found.columns
    return [name for name in tracks.observations if name not in taken]


def _kinship(vector: Vector, frame: Frame) -> float:
    """A little for each word shared with the player's position, as in `players.0.position`."""
    return 0.1 * len({*vector.stem} & {*frame.stem})


def _is_place(vector: Vector, frame: Frame) -> bool:
    is_named = vector.says(names.PLACE | names.OTHER) or vector.stem[-1:] == frame.stem[-1:]
    return vector.may_be_place and (is_named or not vector.numbered)


def _is_in_reach(tracks: Tracks, found: Geometry, points: Floats) -> bool:
    """Whether the points are on the scale of the ground that the player covers."""
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return False
    ground = max(map(tracks.span, found.position[:2]), default=0.0)
    if not ground:
        return True
    own = [mean(tracks.columns[name]) for name in found.position[:2]]
    reach = max(ground, float(np.ptp(points, axis=0).max()))
    is_tiny = 0 < np.abs(points).max() <= 1.01 and ground > 10
    return not is_tiny and bool(np.abs(np.median(points, axis=0) - own).max() < 20 * reach)


def _is_relative(tracks: Tracks, found: Geometry, place: Floats) -> bool:
    """Whether the place jerks the other way at the very step on which the player does."""
    if not found.position:
        return False
    own, other = (
        tracks.difference(steps) for steps in (tracks.movement(found.position), tracks.difference(place))
    )
    jerks = np.flatnonzero(np.isfinite(own) & np.isfinite(other) & (own != 0))
    if len(jerks) < FEWEST_STEPS:
        return False
    sharpest = jerks[np.argsort(-np.abs(own[jerks]), kind="stable")[: max(len(jerks) // 5, FEWEST_STEPS)]]
    return bool(np.median((other[sharpest] / own[sharpest]).real) < -0.6)


def _pair_by_range(tracks: Tracks, found: Geometry, columns: Mapping[str, Floats]) -> list[tuple[str, ...]]:
    """Neighbouring columns that cover the same ranges as the player's position."""
    own = [known(tracks.columns[name]) for name in found.position[:2]]
    left, pairs = list(columns), list[tuple[str, ...]]()
    while len(left) >= 2:
        gap = next(
            (
                gap
                for gap in (1, 2)
                if gap < len(left) and _overlap(own, [columns[left[0]], columns[left[gap]]])
            ),
            0,
        )
        if gap:
            pairs.append((left[0], left[gap]))
        left = left[gap + 1 :]
    return pairs


def _overlap(first: Sequence[Floats], second: Sequence[Floats]) -> bool:
    for one, other in zip(first, map(known, second), strict=True):
        if not len(one) or not len(other):
            return False
        lows, highs = (one.min(), other.min()), (one.max(), other.max())
        if not min(highs) - max(lows) > 0.4 * (max(highs) - min(lows)):
            return False
    return True
