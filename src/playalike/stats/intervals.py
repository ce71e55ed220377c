"""Means with intervals that respect how alike one player's or one match's decisions are."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TypedDict

import numpy as np
import scipy

from playalike.core.arrays import Floats, Ints

RESAMPLES = 400
FEWEST_GROUPS = 3
MOST_GROUPS = 500


class Figure(TypedDict):
    """A value and its 95% interval, whose ends are None where there is too little to resample."""

    value: float
    low: float | None
    high: float | None


def means(values: Floats, groups: Ints, seed: int = 0) -> list[Figure]:
    """The mean of each column of `values`, with an interval from resampling whole groups of rows.

    The interval is Student's around the resampled spread, since percentiles are too narrow for few groups.
    """
    distinct, groups = np.unique(groups, return_inverse=True)
    pools, weights = _draw_resamples(len(distinct), seed)
    groups = pools[groups]
    sizes = np.bincount(groups)
    count = len(sizes)
    sums = np.column_stack([np.bincount(groups, column) for column in values.T])
    centres = sums.sum(axis=0) / sizes.sum()
    if count < FEWEST_GROUPS:
        return [Figure(value=centre, low=None, high=None) for centre in centres.tolist()]
    spreads = (weights @ sums / (weights @ sizes)[:, None]).std(axis=0) * np.sqrt(count / (count - 1))
    margins = scipy.special.stdtrit(count - 1, 0.975) * spreads
    return [
        Figure(value=centre, low=centre - margin, high=centre + margin)
        for centre, margin in zip(centres.tolist(), margins.tolist(), strict=True)
    ]


def ratio(above: Floats, below: Floats, groups: Ints, seed: int = 0) -> Figure:
    """One mean over another of the same rows, by the delta method. The lower must be well clear of zero."""
    value = float(above.mean() / below.mean())
    (figure,) = means((value + (above - value * below) / below.mean())[:, None], groups, seed)
    return figure


def widen(figure: Figure, margin: float) -> Figure:
    """The figure with an error that resampling cannot show added to each end."""
    if figure["low"] is None or figure["high"] is None:
        return figure
    return Figure(value=figure["value"], low=figure["low"] - margin, high=figure["high"] + margin)


@lru_cache(maxsize=32)
def _draw_resamples(groups: int, seed: int) -> tuple[Ints, Floats]:
    """Each group's pool, and each pool's count in each resample. Cached, since many calls are alike."""
    # Pooling groups at random keeps them independent, and the work bounded.
    rng, count = np.random.default_rng(seed), min(groups, MOST_GROUPS)
    pools = rng.permutation(groups) % MOST_GROUPS
    return pools, rng.multinomial(count, np.full(count, 1 / count), RESAMPLES).astype(float)


def clip_interval(figure: Figure, low: float, high: float = np.inf) -> Figure:
    """The figure with its interval cut to what is possible."""
    if figure["low"] is None or figure["high"] is None:
        return figure
    return Figure(value=figure["value"], low=max(figure["low"], low), high=min(figure["high"], high))


def exact_interval(count: float, total: int, alpha: float = 0.05) -> tuple[float, float]:
    """Clopper and Pearson's interval for a share. Unlike in SciPy's, the count may be fractional."""
    low = scipy.special.betaincinv(count, total - count + 1, alpha / 2) if count else 0
    high = scipy.special.betaincinv(count + 1, total - count, 1 - alpha / 2) if count < total else 1
    return float(low), float(high)


def column_quantiles(rows: Floats, quantiles: Sequence[float]) -> Floats:
    """[quantiles, columns]: the nearest value, ignoring NaNs. Much faster than `np.nanquantile`."""
    # NaNs sort last.
    ranks = np.outer(quantiles, np.maximum((~np.isnan(rows)).sum(axis=0) - 1, 0))
    return np.take_along_axis(np.sort(rows, axis=0), ranks.round().astype(int), axis=0)


def group_means(rows: Floats, groups: Ints) -> tuple[Floats, Ints]:
    """Each group's mean, with the groups in rising order, and each row's place in that order."""
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.add.reduceat(rows[np.argsort(places)], np.cumsum(sizes) - sizes)
    centres: Floats = sums / sizes[:, None].astype(rows.dtype)
    return centres, places


def intraclass_correlation(rows: Floats, groups: Ints) -> Floats:
    """For each column, the share of its variance that lies between groups. NaN where it is constant."""
    known = np.ma.masked_invalid(rows.astype(np.float64))
    centred = (known - known.mean(axis=0)).filled(0)
    centres, places = group_means(centred, groups)
    inside = np.square(centred - centres[places]).sum(axis=0) / max(len(rows) - len(centres), 1)
    total = np.square(centred).sum(axis=0) / max(len(rows) - 1, 1)
    return np.asarray(np.clip(1 - inside / np.where(total > 1e-12, total, np.nan), 0, 1))
