"""Accounts that are labelled as people and do not play like them."""

import numpy as np

from playalike.core.arrays import Ints
from playalike.judge.crossfit import Crossfit, Predictions, pool
from playalike.judge.detectors import Classifier
from playalike.judge.findings import Suspect
from playalike.judge.ranges import Ranges
from playalike.judge.sample import WindowSample
from playalike.stats.calibration import Calibration

SURE_AUC = 0.9
"""Only a detector this good may overrule a label."""
AMONG_BOTS = 0.03
"""A suspect outscores at least this share of the bots."""
BEYOND_PEOPLE = 4.0
"""A suspect is past the people's 80th percentile by this many times its distance from their median.
Even an exponential tail puts only 1 person in 200 there."""
MOST_SHARE = 0.15
OUTLIERS_LISTED = 10


def mislabelled(sample: WindowSample, fit: Crossfit) -> Ints:
    """The accounts of people who score among the bots, the likeliest first."""
    seats = fit.seats(sample)
    if not seats.has_both_sides or seats.auc()["value"] < SURE_AUC:
        return np.empty(0, np.int64)
    people, bots = _people(sample, fit), seats.scores[seats.bots]
    median, high = np.quantile(people.scores, [0.5, 0.8])
    # Where the sides overlap, real people score among the bots too, and the threshold must allow for them.
    bar = max(
        np.quantile(bots, AMONG_BOTS), (np.median(bots) + median) / 2, high + BEYOND_PEOPLE * (high - median)
    )
    return people.accounts[people.scores > bar][: int(MOST_SHARE * len(people))]


def strangest(sample: WindowSample, fit: Crossfit) -> Ints:
    return _people(sample, fit).accounts[:OUTLIERS_LISTED]


def _people(sample: WindowSample, fit: Crossfit) -> Predictions:
    """Each person's account, from the highest score to the lowest."""
    windows = fit.windows[sample.main & ~sample.bots & ~np.isnan(fit.windows.scores)]
    people = windows.pooled(windows.accounts, fit.sharpness)
    return people[np.argsort(-people.scores, kind="stable")]


def described(
    accounts: Ints,
    sample: WindowSample,
    learner: Classifier,
    fit: Crossfit,
    ranges: Ranges,
    calibration: Calibration | None,
    bot_share: float,
) -> list[Suspect]:
    suspects = []
    for account in accounts:
        which = np.flatnonzero(sample.main & (fit.windows.accounts == account))
        score = pool(fit.windows.scores[which], 0 * which, fit.sharpness)
        contributions = learner.contributions(fit.models[fit.windows.folds[which[0]]], sample, which)
        suspects.append(
            Suspect(
                player=sample.signals.evidence.stints["player"][int(sample.stint[which[0]])],
                bot_probability=None
                if calibration is None
                else float(calibration.probabilities(score, bot_share)[0]),
                reasons=ranges.reasons(sample, which, contributions),
            )
        )
    return suspects
