"""How well scores tell the sides apart, with intervals from resampling whole groups."""

from collections.abc import Callable

import numpy as np
from scipy import special

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.intervals import FEWEST_GROUPS, Figure, within

RESAMPLES = 200


def resampled(statistic: Callable[[Floats], float], bots: Bools, groups: Ints) -> Figure:
    """A share, as a function of the rows' weights, with Student's interval around its resampled spread."""
    distinct, groups = np.unique(groups, return_inverse=True)
    count, value = len(distinct), float(statistic(np.ones(len(groups))))
    rng = np.random.default_rng(0)
    with np.errstate(invalid="ignore", divide="ignore"):
        draws = np.array(
            [
                statistic(np.bincount(rng.integers(count, size=count), minlength=count)[groups].astype(float))
                for _ in range(RESAMPLES)
            ]
        )
    # However many bots there are, a figure is no surer than the few people allow, and the reverse.
    fewest = min(len(np.unique(groups[side])) for side in (bots, ~bots))
    if fewest < FEWEST_GROUPS or np.isnan(draws).mean() > 0.5:
        return Figure(value=value, low=None, high=None)
    margin = float(special.stdtrit(fewest - 1, 0.975) * np.nanstd(draws) * np.sqrt(fewest / (fewest - 1)))
    # A perfect result has no spread. By the rule of three, 3 groups in so many could still be half wrong.
    margin = max(margin, 1.5 / fewest) if value == 1 else margin
    return within(Figure(value=value, low=value - margin, high=value + margin), 0.0, 1.0)


def auc(scores: Floats, bots: Bools, folds: Ints, groups: Ints) -> Figure:
    """The chance that a bot scores above a person of the same fold.

    Each fold has its own model, and comparing across models would pull chance below a half.
    """
    return resampled(_weighted_auc(scores, bots, folds), bots, groups)


def bare_auc(scores: Floats, bots: Bools, folds: Ints) -> float:
    """`auc` without its interval."""
    return float(_weighted_auc(scores, bots, folds)(np.ones(len(scores))))


def _weighted_auc(scores: Floats, bots: Bools, folds: Ints) -> Callable[[Floats], float]:
    if not any(0 < bots[folds == fold].mean() < 1 for fold in np.unique(folds)):
        folds = np.zeros_like(folds)
    parts = []
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        parts.append((rows, np.unique(scores[rows], return_inverse=True)[1]))

    def statistic(weights: Floats) -> float:
        wins = pairs = 0.0
        for rows, ranks in parts:
            of_bots, of_people = (
                np.bincount(ranks, weights[rows] * side) for side in (bots[rows], ~bots[rows])
            )
            wins += float(of_bots @ (np.cumsum(of_people) - of_people / 2))
            pairs += of_bots.sum() * of_people.sum()
        return wins / pairs if pairs else np.nan

    return statistic


def macro_f1(accused: Bools, bots: Bools, groups: Ints) -> Figure:
    def statistic(weights: Floats) -> float:
        wrong = weights[accused != bots].sum()
        right = np.array([weights[accused & bots].sum(), weights[~accused & ~bots].sum()])
        return float((2 * right / (2 * right + wrong)).mean())

    return resampled(statistic, bots, groups)


def rate(flags: Bools, accounts: Ints) -> Figure:
    """A share of accounts, with Clopper and Pearson's interval, which is not fooled by seeing none."""
    each = np.unique(accounts, return_inverse=True)[1]
    shares = np.bincount(each, flags) / np.bincount(each)
    hits, count = float(shares.sum()), len(shares)
    low = special.betaincinv(hits, count - hits + 1, 0.025) if hits else 0.0
    high = special.betaincinv(hits + 1, count - hits, 0.975) if hits < count else 1.0
    return Figure(value=hits / count, low=float(low), high=float(high))
