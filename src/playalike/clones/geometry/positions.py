"""Which columns may be the player's own position: one that moves smoothly and answers to the controls."""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from playalike.clones.geometry import names
from playalike.clones.geometry.names import VectorName
from playalike.clones.geometry.tracks import Tracks, correlate, known, mean, standardise
from playalike.core.schema.geometry import Geometry

MOST_ROUGHNESS = 0.7
"""A named position may be this rough, as on a grid of a few cells."""
MOST_ROUGHNESS_UNNAMED = 0.2
LEAST_RESPONSE_UNNAMED = 0.3
MOST_VECTORS, MOST_SMOOTH_COLUMNS, MOST_READINGS = 24, 10, 3


@dataclass(frozen=True)
class AxisFrame:
    """One reading of the log's axes."""

    position: tuple[str, ...] = ()
    axes: tuple[int, ...] = ()
    """Which of x, y and z are the ground plane and then up. Empty where names do not say."""
    stem: tuple[str, ...] = ()
    score: float = 0.0


def find_positions(tracks: Tracks, stated: Geometry) -> list[AxisFrame]:
    """The likeliest readings, of which there is at least one."""
    if stated.position:
        return [_read_stated(tracks, stated.position)]
    # Things may lie round a player who stands at the origin.
    widest = max(_place_vectors(tracks), key=lambda vector: len(vector.axes), default=None)
    at_origin = (
        [AxisFrame()] if widest is None else [AxisFrame(axes=axes) for axes in _order_axes(tracks, widest)]
    )
    if "position" in stated.absent:
        return at_origin
    score, vector = max(_score_named(tracks), key=lambda pair: pair[0], default=(0.0, None))
    fixed = _find_fixed(tracks)
    # Beside a place that never moves, one that hardly answers to the controls is likelier a turret's target.
    if vector is None or score <= (0.15 if fixed and fixed[0].axes and not vector.is_control else 0):
        return _find_unnamed(tracks) or at_origin + fixed
    is_doubtful = vector.stem == () and not vector.is_control and score < _score_name(vector) + 0.03
    return _read_vector(tracks, vector, score) + at_origin * (
        is_doubtful and any(map(tracks.span, vector.columns))
    )


def _read_vector(tracks: Tracks, vector: VectorName, score: float) -> list[AxisFrame]:
    return [AxisFrame(vector.select(axes), axes, vector.stem, score) for axes in _order_axes(tracks, vector)]


def _find_fixed(tracks: Tracks) -> list[AxisFrame]:
    """Constant places. One is the player's only if its aim shows that, so they start behind the origin."""
    fixed = {name for name in tracks.observations if not mean(np.abs(tracks.change(name)))}
    vectors = (each for each in tracks.vectors if each.may_be_place and not each.says(names.OTHER))
    frames = [
        frame for each in vectors if {*each.columns} <= fixed for frame in _read_vector(tracks, each, -0.1)
    ]
    pairs = [AxisFrame(pair, score=-0.1) for pair in pairwise(tracks.observations) if {*pair} <= fixed]
    return (frames or pairs)[:MOST_READINGS]


def _read_stated(tracks: Tracks, position: tuple[str, ...]) -> AxisFrame:
    for vector in tracks.vectors:
        if {*position} <= {*vector.columns}:
            axes = {column: axis for axis, column in vector.axes.items()}
            return AxisFrame(position, tuple(axes[column] for column in position), vector.stem)
    return AxisFrame(position)


def _place_vectors(tracks: Tracks) -> list[VectorName]:
    """Those that may be places, among the observations and the fields of listed things."""
    listed = (
        vector for things in tracks.lists.values() for vector in names.group_vectors(list(things.fields))
    )
    vectors = (
        vector for vector in (*tracks.vectors, *listed) if vector.may_be_place and not vector.is_control
    )
    return [vector for vector in vectors if not vector.numbered or vector.says(names.PLACE | names.OTHER)]


def _score_named(tracks: Tracks) -> list[tuple[float, VectorName]]:
    hinted = [(_score_name(vector), vector) for vector in tracks.vectors if vector.may_be_place]
    scored = []
    for hint, vector in sorted(hinted, key=lambda pair: -pair[0])[:MOST_VECTORS]:
        columns = vector.columns
        if vector.numbered and not vector.says(names.PLACE | names.CURSOR):
            continue
        roughness = sorted(map(tracks.roughness, columns))
        if not len(known(tracks.stack(columns).sum(axis=1))) or roughness[1] > MOST_ROUGHNESS:
            continue
        if not vector.says(names.PLACE) and (is_direction(tracks, columns) or _is_rate(tracks, vector)):
            continue
        if not vector.is_control:
            response = max(_respond(tracks, plane) for plane in combinations(columns, 2))
            scored.append((hint + response, vector))
        elif _is_cursor(tracks, vector):
            scored.append((0.2, vector))
    return scored


def _score_name(vector: VectorName) -> float:
    """What the controls must make up for, if it is negative, for this to be the player's own position."""
    if vector.says(names.OTHER):
        return -1.0
    if vector.says(names.OWN):
        return 0.4 - 0.02 * len(vector.stem)
    plain = names.PLACE | names.CURSOR | {"p", "transform", "state", "global", "local"}
    return 0.3 if plain.issuperset(vector.stem) else -0.03


def _respond(tracks: Tracks, plane: tuple[str, ...]) -> float:
    """How well the controls explain the steps, the acceleration, the speed or the steering."""
    steps = tracks.movement(plane)
    speed, after = np.abs(steps), np.roll(steps, -1)
    by_axis = [
        (tracks.response(part), tracks.response(part - np.roll(part, 1))) for part in (steps.real, steps.imag)
    ]
    steering = np.where((speed > 0) & (after != 0), np.angle(after / steps), np.nan)
    return max(
        *np.mean(by_axis, axis=0).tolist(), tracks.response(speed), tracks.response(np.roll(steering, 1))
    )


def is_direction(tracks: Tracks, columns: tuple[str, ...]) -> bool:
    """Whether the vector changes and keeps a length of 1."""
    lengths = known(np.linalg.norm(tracks.stack(columns), axis=1))
    return mean(np.abs(lengths - 1) < 0.03) > 0.9 and any(map(tracks.span, columns))


def _is_rate(tracks: Tracks, vector: VectorName) -> bool:
    """Whether it is another vector's velocity."""
    return any(
        all(
            correlate(tracks.columns[vector.axes[axis]], tracks.change(other.axes[axis])) > 0.8
            for axis in shared
        )
        for other in tracks.vectors[:MOST_VECTORS]
        if other is not vector
        and not other.is_control
        and (shared := [axis for axis in vector.axes if axis in other.axes and tracks.span(other.axes[axis])])
    )


def _is_cursor(tracks: Tracks, vector: VectorName) -> bool:
    """Whether controls give a place, and not a stick's tilt or a mouse's movement, which rest at 0."""
    values = tracks.stack(vector.columns)
    is_smooth = max(map(tracks.roughness, vector.columns)) < MOST_ROUGHNESS_UNNAMED
    is_centred = all(abs(mean(axis)) < 0.5 * np.sqrt(mean(np.square(axis))) for axis in values.T)
    is_named = vector.says(names.PLACE | names.CURSOR - {"mouse"})
    is_fine = len(np.unique(known(values))) > 20
    return is_smooth and is_fine and mean(values == 0) < 0.1 and (is_named or not is_centred)


def _order_axes(tracks: Tracks, vector: VectorName) -> list[tuple[int, ...]]:
    """Up is y or z, whichever things differ least in. Where that is not plain, both are tried."""
    if len(vector.axes) == 2:
        return [tuple(sorted(vector.axes))]
    columns = {name: values for things in tracks.lists.values() for name, values in things.fields.items()}
    columns |= tracks.columns
    solids = [each for each in (vector, *_place_vectors(tracks)) if len(each.axes) == 3]
    y, z = (
        sum(np.std(values) for each in solids if len(values := known(columns[each.axes[axis]])))
        for axis in (1, 2)
    )
    orders: list[tuple[int, ...]] = [(0, 2, 1), (0, 1, 2)] if y < z else [(0, 1, 2), (0, 2, 1)]
    return orders[:1] if min(y, z) < 0.3 * max(y, z) else orders


def _find_unnamed(tracks: Tracks) -> list[AxisFrame]:
    """Pairs of columns that move as the two axes of a plane do."""
    order = {name: place for place, name in enumerate(tracks.observations)}
    changes = {name: tracks.change(name) for name in smooth_columns(tracks)}
    if len(changes) < 2:
        return []
    # A velocity moves smoothly and answers to the controls too.
    levels = np.stack([standardise(tracks.columns[name]) for name in changes])
    rates = levels @ np.stack([standardise(change) for change in changes.values()]).T / len(tracks)
    kept = [name for name, rate in zip(changes, rates.max(axis=1), strict=True) if rate < 0.8]
    sizes = {name: np.abs(changes[name]) for name in kept}
    if len(kept) > MOST_SMOOTH_COLUMNS:
        lively = sorted(
            kept, key=lambda name: -max(tracks.response(changes[name]), tracks.response(sizes[name]))
        )
        kept = sorted(lively[:MOST_SMOOTH_COLUMNS], key=order.__getitem__)
    frames = []
    for plane in combinations(kept, 2):
        first, second = plane
        is_even = 0.4 < mean(sizes[first]) / mean(sizes[second]) < 2.5
        if (
            not is_even
            or abs(correlate(changes[first], changes[second])) > 0.6
            or is_direction(tracks, plane)
        ):
            continue
        if (response := _respond(tracks, plane)) >= LEAST_RESPONSE_UNNAMED:
            gap = order[second] - order[first]
            between = tracks.observations[order[first] + 1]
            is_up = gap == 2 and mean(np.abs(tracks.change(between))) < mean(sizes[first]) / 2
            bonus = 0.15 if gap == 1 or is_up else 0.0
            frames.append(AxisFrame((*plane, between) if is_up else plane, score=response + bonus))
    return sorted(frames, key=lambda frame: -frame.score)[:MOST_READINGS]


def smooth_columns(tracks: Tracks) -> list[str]:
    """Observations that wander both ways in small steps, and whose names say nothing else of them."""
    otherwise = names.AMOUNT | names.ANGLE | names.OTHER | (names.VELOCITY | names.RELATIVE) - {"d", "v"}
    found = []
    for name in tracks.observations:
        if name in tracks.periods or names.says(name, otherwise):
            continue
        change = tracks.change(name)
        rises, falls = np.count_nonzero(change > 0), np.count_nonzero(change < 0)
        if min(rises, falls) > 0.2 * (rises + falls) and tracks.roughness(name) < MOST_ROUGHNESS_UNNAMED:
            found.append(name)
    return found
