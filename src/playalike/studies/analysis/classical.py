"""Textbook statistics, which give None where the answers cannot support them."""

from math import sqrt

import numpy as np
from scipy import special, stats

from playalike.core.arrays import Bools, Floats
from playalike.stats.intervals import Figure
from playalike.studies.analysis.estimates import student
from playalike.studies.analysis.findings import Correlation, Mean, Statistic

MOST_EXACT_RANKS = 100


def mean(values: Floats, alpha: float) -> Mean:
    """The mean of one or more independent values, with Student's interval."""
    centre, count = float(values.mean()), len(values)
    if count < 2:
        return Mean(count=count, mean=Figure(value=centre, low=None, high=None), sd=None)
    sd = float(values.std(ddof=1))
    return Mean(count=count, mean=student(centre, sd**2 / count, count - 1).interval(alpha), sd=sd)


def correlation(first: Floats, second: Floats, alpha: float, *, by_rank: bool) -> Correlation | None:
    count = len(first)
    if count < 4 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    if by_rank:
        first, second = stats.rankdata(first), stats.rankdata(second)
    r = float(np.corrcoef(first, second)[0, 1])
    inside = min(max(r, -1 + 1e-12), 1 - 1e-12)
    # Fisher's interval, widened for ranks as Bonett and Wright advise.
    half = special.ndtri(1 - alpha / 2) * sqrt((1 + by_rank * r**2 / 2) / (count - 3))
    low, high = np.tanh(np.arctanh(inside) + np.array([-half, half])).tolist()
    p = 2 * float(special.stdtr(count - 2, -abs(inside) * sqrt((count - 2) / (1 - inside**2))))
    if by_rank:
        # However well they agree, a shuffle of so few ranks would match them this often.
        p = max(p, 2 / float(special.factorial(min(count, 100))))
    return Correlation(r=Figure(value=r, low=min(low, r), high=max(high, r)), p=p, count=count)


def _chi_squared(value: float, df: int) -> Statistic:
    return Statistic(value=value, df=df, p=float(special.chdtrc(df, value)))


def independence(counts: Floats, *, yates: bool) -> Statistic | None:
    """Pearson's test of a table. SciPy's own applies Yates's correction to 2 × 2 tables only."""
    expected = stats.contingency.expected_freq(counts)
    if len(counts) < 2 or expected.min() == 0:
        return None
    gaps = np.maximum(np.abs(counts - expected) - yates / 2, 0)
    return _chi_squared(float((gaps**2 / expected).sum()), (len(counts) - 1) * (counts.shape[1] - 1))


def friedman(blocks: Floats) -> Statistic | None:
    """Friedman's test with ties, of [judges, conditions]. SciPy's needs three conditions."""
    judges, conditions = blocks.shape
    if judges < 2 or conditions < 2:
        return None
    ranks = stats.rankdata(blocks, axis=1) - (conditions + 1) / 2
    if not ranks.any():
        return None
    value = (conditions - 1) * (ranks.sum(axis=0) ** 2).sum() / (ranks**2).sum()
    return _chi_squared(float(value), conditions - 1)


def wilcoxon(differences: Floats) -> tuple[float, float]:
    """The lesser sum of signed ranks, and its two-sided p. Unlike SciPy's, it is exact with ties too."""
    # Averages that are equal can differ in the last place, which would break their tie.
    differences = differences.round(9)
    differences = differences[differences != 0]
    if not len(differences):
        return 0.0, 1.0
    ranks = stats.rankdata(np.abs(differences))
    lesser = float(min(ranks[differences > 0].sum(), ranks[differences < 0].sum()))
    if len(ranks) > MOST_EXACT_RANKS:
        return lesser, float(stats.wilcoxon(differences, method="approx").pvalue)
    chances = np.zeros(round(2 * ranks.sum()) + 1)
    chances[0] = 1
    for doubled in (2 * ranks).round().astype(int):
        chances = (chances + np.roll(chances, doubled)) / 2
    return lesser, min(2 * float(chances[: round(2 * lesser) + 1].sum()), 1.0)


def kruskal(groups: list[Floats]) -> Statistic | None:
    if len(groups) < 2 or max(map(len, groups)) < 2 or np.ptp(np.concatenate(groups)) == 0:
        return None
    return _chi_squared(max(float(stats.kruskal(*groups).statistic), 0.0), len(groups) - 1)


def auc(scores: Floats, is_positive: Bools) -> float | None:
    positives, negatives = scores[is_positive], scores[~is_positive]
    if not len(positives) or not len(negatives):
        return None
    return float(stats.mannwhitneyu(positives, negatives).statistic) / (len(positives) * len(negatives))
