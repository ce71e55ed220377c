"""Landmarks along the ways that players take, for positions that matter finely."""

import numpy as np
import scipy

from playalike.core.arrays import Floats, Ints
from playalike.core.spec import Spec, to_numbers
from playalike.nn.geometry import Landmarks, find_course

MOST_LANDMARKS, ROWS_A_LANDMARK = 256, 100
HORIZON = 15
"""A landmark's successor is where players were this many decisions later."""

CLUSTERED, ROUNDS = 20_000, 8


def coordinates(spec: Spec, names: tuple[str, ...], observed: Floats, last_actions: Floats) -> Floats:
    """These columns as numbers. A control counts as it last was."""
    columns, fields = spec.columns("obs") + spec.columns("act"), spec.observations + spec.controls
    wanted, split = list(map(columns.index, names)), observed.shape[1]
    codes = [observed[:, at] if at < split else last_actions[:, at - split] for at in wanted]
    return to_numbers(tuple(fields[at] for at in wanted), np.column_stack(codes))


def positions(spec: Spec, observed: Floats, last_actions: Floats) -> Floats | None:
    """The player's place on the ground, if the log has it."""
    names = spec.geometry.position[:2] if spec.geometry else ()
    return coordinates(spec, names, observed, last_actions) if names else None


def nearest(points: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each point's nearest centre, and the distance to it."""
    distances, indices = scipy.spatial.KDTree(centres).query(points)
    return indices, distances


def cluster(points: Floats, most: int) -> Floats:
    """The points themselves if they are few, and otherwise the centres that k-means finds."""
    rng = np.random.default_rng(0)
    points = points[rng.permutation(len(points))[:CLUSTERED]]
    # Starting from distinct places spreads the centres along the ways, not where players wait.
    centres: Floats = np.unique(points, axis=0)
    if len(centres) <= most:
        return centres
    centres = rng.permutation(centres)[:most]
    for _ in range(ROUNDS):
        centres = _means(points, nearest(points, centres)[0])
    return centres


def _means(points: Floats, groups: Ints) -> Floats:
    """Of the groups that have any points."""
    counts = np.bincount(groups)
    return (
        np.column_stack([np.bincount(groups, axis) for axis in points.T])[counts > 0]
        / counts[counts > 0, None]
    )


def find_landmarks(where: Floats, drifts: Floats, stints: Ints, maps: Floats) -> Landmarks | None:
    """All are in the order of play. Each map gets landmarks in proportion to its play."""
    later, maps = where[HORIZON:], maps[:-HORIZON]
    usable = (
        (stints[:-HORIZON] == stints[HORIZON:])
        & np.isfinite(where[:-HORIZON] + later).all(axis=1)
        & ~np.isnan(maps)
    )
    here, drifts, later, maps = (
        where[:-HORIZON][usable],
        drifts[:-HORIZON][usable],
        later[usable],
        maps[usable],
    )
    count = min(MOST_LANDMARKS, len(here) // ROWS_A_LANDMARK)
    shares = {
        code: share for code in np.unique(maps) if (share := count * (maps == code).sum() // len(maps)) > 1
    }
    centres = [cluster(here[maps == code], share) for code, share in shares.items()]
    gaps = [
        gap for each in centres if len(each) > 1 for gap in scipy.spatial.KDTree(each).query(each, 2)[0][:, 1]
    ]
    if not gaps or not (stride := float(np.linalg.norm(later - here, axis=1).mean())):
        return None

    spacing, speed, parts = float(np.median(gaps)), stride / HORIZON, []
    points = np.hstack([here / spacing, find_course(drifts, speed)])
    for code, share in shares.items():
        rows = maps == code
        groups = nearest(points[rows], cluster(points[rows], share))[0]
        parts.append(_means(np.column_stack([here, points[:, 2:], later, maps])[rows], groups))
    table = np.concatenate(parts).astype(np.float32)
    return Landmarks(table[:, :2], table[:, 2:4], table[:, 4:6], np.rint(table[:, 6]), spacing, stride, speed)
