"""The vectors that go with the player's position: its velocity and facing, and other things' positions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from playalike.clones.geometry import names
from playalike.clones.geometry.names import VectorName
from playalike.clones.geometry.positions import AxisFrame, is_direction, smooth_columns
from playalike.clones.geometry.tracks import FEWEST_STEPS, Points, Tracks, correlate, known, mean, wrap
from playalike.core.arrays import Floats
from playalike.core.schema.geometry import Geometry

LEAST_MATCH, LEAST_MATCH_NAMED = 0.85, 0.4
LEAST_FOLLOWING = 0.6
LEAP = 4.0
"""A place that moves so many times as far as usual, against the player's own step, is another thing's."""
MOST_OTHERS = 32
MOST_UNNAMED = 64


def find_velocity(tracks: Tracks, frame: AxisFrame, found: Geometry) -> tuple[str, ...]:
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


def find_facing(tracks: Tracks, frame: AxisFrame, found: Geometry) -> tuple[str, ...]:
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
        facing = tracks.place(columns)
        turn = np.angle(1 + tracks.difference(facing) / facing)
        after = np.roll(facing, -1)
        scored.append((hint + max(tracks.response(turn), tracks.response(after.real)), columns))
    score, columns = max(scored, key=lambda pair: pair[0], default=(0.0, ()))
    return columns if score >= 0.3 else ()


def find_others(tracks: Tracks, frame: AxisFrame, found: Geometry) -> tuple[tuple[str, ...], ...]:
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
        and not _is_relative(tracks, found, tracks.place(columns))
    )
    return tuple(others)[:MOST_OTHERS]


def find_listed(tracks: Tracks, frame: AxisFrame, found: Geometry) -> dict[str, tuple[str, ...]]:
    listed = {}
    for name, things in tracks.lists.items():
        vectors = [vector for vector in names.group_vectors(list(things.fields)) if vector.may_be_place]
        vectors.sort(
            key=lambda vector: (not vector.says(names.PLACE) and bool(vector.stem), len(vector.stem))
        )
        candidates = [
            vector.select(frame.axes or sorted(vector.axes))
            for vector in vectors
            # Whatever its name, an item's vector of as many parts as the position is tried on the data.
            if _is_place(vector, frame) or not vector.stem or len(vector.axes) == len(found.position)
        ]
        if found.position and not vectors:
            candidates = _pair_by_range(tracks, found, things.fields)
        for fields in filter(None, candidates):
            points = np.stack([things.fields[field] for field in fields[:2]], axis=1)
            is_relative = _is_relative(tracks, found, _find_middle(tracks, name, fields))
            if _is_in_reach(tracks, found, points) and not is_relative:
                listed[name] = fields
                break
    return listed


def drop_turning(tracks: Tracks, found: Geometry) -> Geometry:
    """Without the places that swing round as the player turns, which are already as it sees them."""
    if found.heading is None:
        return found
    period = found.heading.period
    turns = wrap(tracks.change(found.heading.column), period) * math.tau / period

    def is_on_the_map(place: Points) -> bool:
        swings = wrap(tracks.difference(np.angle(place)), math.tau)
        return abs(_follow(tracks, turns, swings)) < LEAST_FOLLOWING

    return replace(
        found,
        others=tuple(columns for columns in found.others if is_on_the_map(tracks.place(columns))),
        listed={
            name: fields
            for name, fields in found.listed.items()
            if not tracks.lists[name].fields or is_on_the_map(_find_middle(tracks, name, fields))
        },
    )


def _select(
    tracks: Tracks, frame: AxisFrame, found: Geometry, *, or_any_plane: bool = False
) -> list[tuple[VectorName, tuple[str, ...]]]:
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


def _kinship(vector: VectorName, frame: AxisFrame) -> float:
    """A little for each word shared with the player's position, as in `players.0.position`."""
    return 0.1 * len({*vector.stem} & {*frame.stem})


def _is_place(vector: VectorName, frame: AxisFrame) -> bool:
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


def _is_relative(tracks: Tracks, found: Geometry, place: Points) -> bool:
    if not found.position:
        return False
    return _follow(tracks, tracks.movement(found.position), tracks.difference(place)) < -LEAST_FOLLOWING


def _follow(tracks: Tracks, own_steps: Floats | Points, other_steps: Floats | Points) -> float:
    """How far the other jerks, for each unit that the player does on the very same step."""
    own_sizes, sizes = np.abs(own_steps), np.abs(other_steps)
    if (moving := (own_sizes > 0) & np.isfinite(sizes)).any():
        # Players turn most sharply when what they were after has gone, and another thing takes its place.
        sizes = sizes / np.maximum(own_sizes, np.median(own_sizes[moving]))
        other_steps = np.where(sizes > LEAP * np.median(sizes[moving]), np.nan, other_steps)
    own, other = tracks.difference(own_steps), tracks.difference(other_steps)
    jerks = np.flatnonzero(np.isfinite(own) & np.isfinite(other) & (own != 0))
    if len(jerks) < FEWEST_STEPS:
        return 0.0
    sharpest = jerks[np.argsort(-np.abs(own[jerks]), kind="stable")[: max(len(jerks) // 5, FEWEST_STEPS)]]
    return float(np.median((other[sharpest] / own[sharpest]).real))


def _find_middle(tracks: Tracks, name: str, fields: Sequence[str]) -> Points:
    """The middle of a list's things, which moves as each of them does while none comes or goes."""
    things = tracks.lists[name]
    first, second = (np.bincount(things.rows, things.fields[field], len(tracks)) for field in fields[:2])
    return np.asarray((first + 1j * second) / np.bincount(things.rows, minlength=len(tracks)))


def _pair_by_range(tracks: Tracks, found: Geometry, columns: Mapping[str, Floats]) -> list[tuple[str, ...]]:
    """Neighbouring columns, or those round an up axis, that cover the ranges of the player's position."""
    own = [known(tracks.columns[name]) for name in found.position[:2]]
    left, places = list(columns), list[tuple[str, ...]]()
    while len(left) >= 2:
        size = 1
        for second in left[1:3][:: -1 if len(found.position) == 3 else 1]:
            if _overlap(own, [columns[left[0]], columns[second]]):
                size = left.index(second) + 1
                places.append((left[0], second, *left[1 : size - 1])[: len(found.position)])
                break
        left = left[size:]
    return places


def _overlap(own: Sequence[Floats], others: Sequence[Floats]) -> bool:
    for one, other in zip(own, map(known, others), strict=True):
        if not len(one) or not len(other):
            return False
        lows, highs = (one.min(), other.min()), (one.max(), other.max())
        surrounds = lows[1] < lows[0] == highs[0] < highs[1]
        if not surrounds and not min(highs) - max(lows) > 0.4 * (max(highs) - min(lows)):
            return False
    return True
