"""How much play a detector needs: its threshold, and its results, for each amount of play."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from playalike.core.arrays import Bools, Ints, count_in_runs, runs
from playalike.judge.crossfit import Crossfit, Predictions
from playalike.judge.findings import AmountResult
from playalike.judge.folds import FOLDS
from playalike.judge.sample import WindowSample
from playalike.stats import classification
from playalike.stats.calibration import Calibration, guarded_threshold

MOST_BOTS = 200
NEAR_ENOUGH = 0.8
"""A threshold applies from this share of its amount of play."""


@dataclass(frozen=True)
class Threshold:
    """What scores mean for so many decisions. Less play gives noisier scores, and so a higher bar."""

    decisions: int
    people: list[float]
    """One out-of-fold score from each person, from which a threshold follows for any rate."""
    calibration: Calibration | None
    enough: bool = True
    bots: list[float] = field(default_factory=list)
    """An even selection of the bots' scores."""

    @classmethod
    def fit(cls, decisions: int, units: Predictions, seed: int) -> Self:
        """Uncalibrated. One score is drawn from each person, since a person's scores are not independent."""
        people = units[~units.bots]
        # Half of the draws favour the circumstances that bots share, where people are most at risk.
        chances = people.weights * len(people) + people.weights.sum()
        people = people[np.argsort(np.random.default_rng(seed).exponential(1 / chances))]
        drawn = np.sort(people.scores[np.unique(people.accounts, return_index=True)[1]])
        bots = np.sort(units.scores[units.bots])
        return cls(decisions, drawn.tolist(), None, bots=bots[:: len(bots) // MOST_BOTS + 1].tolist())

    def at(self, rate: float) -> float:
        return guarded_threshold(np.array(self.people), np.array(self.bots), rate)


def find_threshold(thresholds: Sequence[Threshold], decisions: int) -> Threshold | None:
    return next((s for s in reversed(thresholds) if decisions >= NEAR_ENOUGH * s.decisions), None)


def find_usual_threshold(thresholds: Sequence[Threshold], account_sizes: Ints) -> Threshold:
    """The threshold for a typical account's amount of play."""
    return find_threshold(thresholds, int(np.median(account_sizes))) or thresholds[0]


def fit_thresholds(
    sample: WindowSample, fit: Crossfit, suspected: Ints, rate: float, seed: int
) -> tuple[list[Threshold], list[AmountResult]]:
    """A threshold and its results for each amount of play, from the least to the most."""
    thresholds, rungs, enough = [], [], False
    for decisions, units in _pool_by_amount(sample, fit):
        trusted, people = ~np.isin(units.accounts, suspected), ~units.bots
        if not (trusted & people).any() or units.has_both_sides != sample.bots.any():
            continue
        accused = _flag_accused(units, trusted, rate, seed)
        auc = units.auc() if units.has_both_sides else None
        # Where too few bots play this long to give an interval, what held for less play stands.
        enough = auc is None or (enough if auc["low"] is None else auc["low"] > 0.5)
        calibration = Calibration.fit(units.scores[trusted], units.bots[trusted]) if auc else None
        threshold = Threshold.fit(decisions, units[trusted], seed)
        thresholds.append(replace(threshold, calibration=calibration, enough=enough))
        caught = (
            classification.rate(accused[units.bots], _resampling_groups(units[units.bots])) if auc else None
        )
        rungs.append(
            AmountResult(
                decisions=decisions,
                auc=auc,
                caught=caught,
                accused=classification.rate(accused[people], units.accounts[people]),
                enough=enough,
                people=len(np.unique(units.accounts[people])),
            )
        )
    return thresholds, rungs


def _flag_accused(units: Predictions, trusted: Bools, rate: float, seed: int) -> Bools:
    """Who is over the threshold, with each fold's set by the `trusted` players of the other folds."""
    accused = np.zeros(len(units), bool)
    for fold in np.unique(units.folds):
        own = units.folds == fold
        if (threshold := Threshold.fit(0, units[~own & trusted], seed)).people:
            accused[own] = units.scores[own] > threshold.at(rate)
    return accused


def _resampling_groups(bots: Predictions) -> Ints:
    """What to resample: accounts or, where there are only a few programs, their matches."""
    return bots.accounts if len(np.unique(bots.accounts)) >= FOLDS else bots.groups


def _pool_by_amount(sample: WindowSample, fit: Crossfit) -> Iterator[tuple[int, Predictions]]:
    for scale, length in reversed(list(enumerate(sample.lengths))):
        yield length, fit.windows[fit.counted & (sample.scale == scale)]
    # Then an account's windows two, four and eight at a time, while most people have so many.
    windows = fit.windows[fit.counted & sample.main & (sample.scale == 0)]
    windows = windows[np.lexsort((windows.folds, windows.accounts))]
    bounds = runs(windows.accounts, windows.folds)
    sizes = np.diff(bounds)
    place = count_in_runs(bounds)
    people = sizes[~windows.bots[bounds[:-1]]]
    count = 2
    while len(people) and (people >= count).mean() >= 0.75:
        whole = place < np.repeat(sizes // count * count, sizes)
        yield count * sample.lengths[0], windows[whole].pooled(np.arange(whole.sum()) // count, fit.sharpness)
        count *= 2
