"""From scores to probabilities, and to a threshold that holds a rate of false positives."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from playalike.core.arrays import Bools, Floats

TAIL = 10
CONFIDENCE, MOST_LOST = 0.9, 0.08


@dataclass(frozen=True)
class Calibration:
    """A score's log-odds of the positive class, where both are equally common."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, scores: Floats, positive: Bools) -> Self:
        """Platt's method, whose softened labels keep a few clean cases from giving certainty."""
        from sklearn.linear_model import LogisticRegression

        ones, zeros = int(positive.sum()), int((~positive).sum())
        targets = np.where(positive, (ones + 1) / (ones + 2), 1 / (zeros + 2))
        line = LogisticRegression(C=math.inf).fit(
            np.tile(scores, 2)[:, None], np.repeat([1, 0], len(scores)), np.append(targets, 1 - targets)
        )
        if line.coef_.item() <= 0:
            return cls(0.0, 0.0)
        return cls(line.coef_.item(), line.intercept_.item() - math.log((ones + 1) / (zeros + 1)))

    def probabilities(self, scores: Floats, prevalence: float) -> Floats:
        chances: Floats = scipy.special.expit(
            self.slope * scores + self.intercept + scipy.special.logit(prevalence)
        )
        return chances


def conformal_threshold(negatives: Floats, rate: float) -> float:
    """The score that a new negative exceeds with a probability of at most `rate`.

    With too few negatives for the conformal bound, their tail is extrapolated as an exponential.
    """
    ordered = np.sort(negatives)
    rank = math.ceil((len(ordered) + 1) * (1 - rate) - 1e-9)
    if rank <= len(ordered):
        return float(ordered[rank - 1])
    tail = ordered[-TAIL - 1 :]
    odds = len(tail) / (len(ordered) + 1) / rate
    beyond = (tail - tail[0]).sum() * (odds ** (1 / (len(tail) - 1)) - 1) if len(tail) > 1 else math.inf
    return float(max(tail[0] + beyond, ordered[-1]))


def guarded_threshold(negatives: Floats, positives: Floats, rate: float) -> float:
    """The conformal threshold, which holds the rate on average, raised where that costs few positives.

    It rises towards the normal tolerance limit of the negatives' upper half, which holds the rate
    for nine samples of negatives in ten. That mends most samples whose top scores were low by luck.
    """
    least = conformal_threshold(negatives, rate)
    if not len(caught := positives[positives > least]):
        return least
    centre, edge = np.median(negatives), scipy.stats.norm.isf(rate)
    spread = np.sqrt(np.square(negatives[negatives >= centre] - centre).mean())
    doubt = scipy.stats.norm.ppf(CONFIDENCE) * np.sqrt((1 + edge**2 / 2) / len(negatives))
    affordable = np.nextafter(np.quantile(caught, MOST_LOST, method="lower"), -np.inf)
    return float(max(least, min(centre + (edge + doubt) * spread, affordable)))
