"""Intervals and tests for a mean, a share, or the difference of two. Each test agrees with its interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf, sqrt

from scipy import optimize, special

from playalike.stats.intervals import Figure
from playalike.studies.analysis.findings import Basis, Inference
from playalike.studies.analysis.sample import TINY, AnswerSample, Clusters, covariance

Reach = Callable[[float], tuple[float, float]]
"""From a critical value to how far the interval runs below the estimate, and how far above."""
Parts = Sequence[tuple[float, float]]
"""Variances, each with its degrees of freedom."""

_CRITICALS = (1.0, 2.0, 3.0, 4.0, 6.0, 10.0, 30.0, 100.0, 1e4)


@dataclass(frozen=True)
class Estimate:
    value: float
    variance: float
    df: float
    reach: Reach

    def interval(self, alpha: float) -> Figure:
        below, above = self.reach(float(special.stdtrit(self.df, 1 - alpha / 2)))
        return Figure(value=self.value, low=self.value - below, high=self.value + above)

    def inference(self, null: float, margin: float, alpha: float) -> Inference:
        """Tests of the estimate less `null`: for a difference, and for equivalence within `margin`."""
        centre = self.value - null
        below, above = self.reach(float(special.stdtrit(self.df, 1 - alpha / 2)))
        inner_below, inner_above = self.reach(float(special.stdtrit(self.df, 1 - alpha)))
        return Inference(
            low=centre - below,
            high=centre + above,
            inner_low=centre - inner_below,
            inner_high=centre + inner_above,
            p=2 * self._tail(-abs(self._distance(null))),
            p_equivalence=max(
                self._tail(-self._distance(null - margin)), self._tail(self._distance(null + margin))
            ),
        )

    def _tail(self, critical: float) -> float:
        return float(special.stdtr(self.df, critical))

    def _distance(self, target: float) -> float:
        """The critical value at which the interval first reaches the target; negative if that is above."""
        gap = abs(self.value - target)
        side, sign = (0, 1) if self.value > target else (1, -1)
        if gap == 0:
            return 0.0
        for start, end in pairwise((0.0, *_CRITICALS)):
            if self.reach(end)[side] >= gap:
                return sign * float(optimize.brentq(lambda at: self.reach(at)[side] - gap, start, end))
        return sign * _CRITICALS[-1]


def student(value: float, variance: float, df: float) -> Estimate:
    return Estimate(value, variance, df, lambda critical: (critical * sqrt(variance),) * 2)


def wilson(share: float, answers: float, df: float = inf) -> Estimate:
    """Wilson's interval for a share of this effective number of answers."""

    def reach(critical: float) -> tuple[float, float]:
        pull = critical**2 / answers
        centre = (share + pull / 2) / (1 + pull)
        half = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return min(max(share - centre + half, 0), share), min(max(centre + half - share, 0), 1 - share)

    return Estimate(share, share * (1 - share) / answers, df, reach)


def estimate(sample: AnswerSample, basis: Basis, is_share: bool) -> Estimate | None:
    """The sample's mean. None where the basis is unknown or too small."""
    if basis == "plain" and is_share:
        return wilson(sample.mean, 1 / float(sample.weights @ sample.weights))
    clusters = _clusters(sample, basis)
    if clusters is None:
        return None
    if is_share and sample.values.min() == sample.values.max():
        # Nothing shows how alike a judge's answers are, so each judge counts once.
        return wilson(sample.mean, clusters.effective, clusters.df)
    added, parts = _from_clips([sample], basis)
    own = _floor_variance(clusters.variance, clusters)
    variance, df = own + added, _satterthwaite_df(own + added, [(own, clusters.df), *parts], clusters.df)
    if is_share:
        return wilson(sample.mean, sample.mean * (1 - sample.mean) / variance, df)
    return student(sample.mean, variance, df)


def difference(first: AnswerSample, second: AnswerSample, basis: Basis, is_share: bool) -> Estimate | None:
    """The first mean less the second, with the interval built from theirs, as in Newcombe's method."""
    left, right = estimate(first, basis, is_share), estimate(second, basis, is_share)
    if left is None or right is None:
        return None
    one, other = _clusters(first, basis), _clusters(second, basis)
    if one is None or other is None or (basis == "plain" and is_share):
        return _combine(left, right, left.variance + right.variance, inf)
    shared = None if basis == "plain" else covariance(one, other)
    own = _floor_variance(one.variance + other.variance - 2 * (shared or 0), one, other)
    if shared is None:
        df = _satterthwaite_df(own, [(one.variance, one.df), (other.variance, other.df)], one.df + other.df)
    else:
        df = min(one.df, other.df)
    added, parts = _from_clips([first, second], basis)
    variance, df = own + added, _satterthwaite_df(own + added, [(own, df), *parts], df)
    if is_share:
        return _combine(left, right, variance, df)
    return student(left.value - right.value, variance, df)


def _combine(left: Estimate, right: Estimate, variance: float, df: float) -> Estimate:
    product = 2 * sqrt(left.variance * right.variance)
    correlation = min(max((left.variance + right.variance - variance) / product, -1), 1) if product else 0

    def combined(one: float, other: float) -> float:
        return sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0))

    def reach(critical: float) -> tuple[float, float]:
        (left_below, left_above), (right_below, right_above) = left.reach(critical), right.reach(critical)
        return combined(left_below, right_above), combined(left_above, right_below)

    return Estimate(left.value - right.value, variance, df, reach)


def _clusters(sample: AnswerSample, basis: Basis) -> Clusters | None:
    if basis == "plain":
        return sample.by_answer
    return sample.by_judge if basis == "by_judge" or sample.by_clip else None


def _from_clips(samples: Sequence[AnswerSample], basis: Basis) -> tuple[float, Parts]:
    sets = [found for sample in samples for found in sample.by_clip] if basis == "by_clip" else []
    return sum(added for _, added in sets), [(clusters.variance, clusters.df) for clusters, _ in sets]


def _floor_variance(variance: float, *clusters: Clusters) -> float:
    """A few judges who all agree do not prove that everyone would: allow for one who differs by 1."""
    return variance if variance > TINY else 1 / min(each.effective for each in clusters) ** 2


def _satterthwaite_df(variance: float, parts: Parts, most: float) -> float:
    doubt = sum(part**2 / df for part, df in parts)
    least = min(df for _, df in parts)
    return min(max(variance**2 / doubt, least), most) if doubt else least
