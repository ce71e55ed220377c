"""How well scores tell two classes apart. Rows of one group are alike, and the intervals allow for that."""

from collections.abc import Callable

import numpy as np
import scipy

from playalike.core.arrays import Bools, Floats, Ints
from playalike.stats.intervals import FEWEST_GROUPS, Figure, clip_interval, exact_interval

RESAMPLES = 200
FOLDING = 2.0
"""Cross-validation doubles the variance of a chance AUC: each pair of folds is compared both ways round."""


def auc(scores: Floats, positive: Bools, folds: Ints, groups: Ints) -> Figure:
    """The chance that a positive scores above a negative of the same fold, with Obuchowski's interval.

    Each fold has its own model, and comparing across models would pull chance below a half.
    """
    if not any(0 < positive[folds == fold].mean() < 1 for fold in np.unique(folds)):
        folds = np.zeros_like(folds)
    wins, pairs = np.zeros((2, len(scores)))
    for fold in np.unique(folds):
        for side in (True, False):
            own, others = ((folds == fold) & (positive == flag) for flag in (side, not side))
            below = count_below(scores[own], scores[others])
            wins[own], pairs[own] = below if side else others.sum() - below, others.sum()
    total = pairs[positive].sum()
    value = float(wins[positive].sum() / total)
    influences = np.bincount(np.unique(groups, return_inverse=True)[1], wins - value * pairs) / total
    # The folding matters as far as the models have learnt noise, so it fades as the AUC rises.
    folding = 1 + (FOLDING - 1) * min(2 * (1 - value), 1) * (np.ptp(folds) > 0)
    return _with_interval(value, float(np.linalg.norm(influences) * np.sqrt(folding)), positive, groups)


def count_below(values: Floats, others: Floats) -> Floats:
    """For each value, how many of the others are below it. A tie counts as a half."""
    ordered = np.sort(others)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def chance_auc(positive: Bools, groups: Ints, correlation: float, level: float = 0.95) -> float:
    """The cross-validated AUC that two like classes stay under, given the correlation within a group."""
    variance = 0.0
    for side in (positive, ~positive):
        sizes = np.unique_counts(groups[side]).counts
        variance += (sizes * (1 + (sizes - 1) * correlation)).sum() / sizes.sum() ** 2 / 12
    return min(float(scipy.stats.norm.ppf(level, 0.5, np.sqrt(FOLDING * variance))), 1.0)


def measure_confusion(
    measure: Callable[[Floats, Floats, Floats, Floats], Floats], called: Bools, positive: Bools, groups: Ints
) -> Figure:
    """A measure of the true negatives, false positives, false negatives and true positives."""
    places = np.unique(groups, return_inverse=True)[1]
    counts = np.bincount(4 * places + 2 * positive + called, minlength=4 * places.max() + 4).reshape(-1, 4).T
    value = float(measure(*counts.sum(axis=1)))
    with np.errstate(invalid="ignore", divide="ignore"):
        draws = np.random.default_rng(0).multinomial(
            counts.shape[1], np.full(counts.shape[1], 1 / counts.shape[1]), RESAMPLES
        )
        return _with_interval(value, float(np.nanstd(measure(*counts @ draws.T))), positive, groups)


def macro_f1(called: Bools, positive: Bools, groups: Ints) -> Figure:
    return measure_confusion(
        lambda tn, fp, fn, tp: tp / (2 * tp + fp + fn) + tn / (2 * tn + fp + fn), called, positive, groups
    )


def rate(flags: Bools, groups: Ints) -> Figure:
    """A share of groups, with Clopper and Pearson's interval, which is not fooled by seeing none."""
    each = np.unique(groups, return_inverse=True)[1]
    shares = np.bincount(each, flags) / np.bincount(each)
    hits, count = float(shares.sum()), len(shares)
    low, high = exact_interval(hits, count)
    return Figure(value=hits / count, low=low, high=high)


def _with_interval(value: float, error: float, positive: Bools, groups: Ints) -> Figure:
    # The smaller class limits the degrees of freedom, however large the other is.
    fewest = min(len(np.unique(groups[side])) for side in (positive, ~positive))
    if fewest < FEWEST_GROUPS:
        return Figure(value=value, low=None, high=None)
    margin = float(scipy.stats.t.ppf(0.975, fewest - 1) * error * np.sqrt(fewest / (fewest - 1)))
    # A perfect result has no spread. By the rule of three, 3 groups in so many could still be half wrong.
    margin = max(margin, 1.5 / fewest) if value == 1 else margin
    return clip_interval(Figure(value=value, low=value - margin, high=value + margin), 0.0, 1.0)
