"""How much play a detector needs: its standard, and its results, for each amount of play."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from playalike.core.arrays import Ints, runs
from playalike.judge import separation
from playalike.judge.calibration import Calibration, accusations, one_each
from playalike.judge.crossfit import Crossfit, Units
from playalike.judge.findings import Rung
from playalike.judge.folds import FOLDS
from playalike.judge.sample import Sample

NEAR_ENOUGH = 0.8
"""This share of a standard's play is enough to be held to it."""


@dataclass(frozen=True)
class Standard:
    """What scores mean for so many decisions. Less play gives noisier scores, and so a higher bar."""

    decisions: int
    people: list[float]
    """One out-of-fold score from each person, from which a threshold follows for any rate."""
    calibration: Calibration | None
    enough: bool


def standard_for(standards: Sequence[Standard], decisions: int) -> Standard | None:
    return next((s for s in reversed(standards) if decisions >= NEAR_ENOUGH * s.decisions), None)


def usual_standard(standards: Sequence[Standard], account_sizes: Ints) -> Standard:
    """The one for as much play as a typical account has."""
    return standard_for(standards, int(np.median(account_sizes))) or standards[0]


def ladder(
    sample: Sample, fit: Crossfit, doubted: Ints, rate: float, seed: int
) -> tuple[list[Standard], list[Rung]]:
    """From the least play to the most."""
    standards, rungs, enough = [], [], False
    for decisions, units in _amounts(sample, fit):
        trusted, people = ~np.isin(units.accounts, doubted), ~units.bots
        if not (trusted & people).any() or units.has_both_sides != sample.bots.any():
            continue
        accused = accusations(units, trusted, rate, seed)
        auc = units.auc() if units.has_both_sides else None
        # Where too few bots play this long to give an interval, what held for less play stands.
        enough = auc is None or (enough if auc["low"] is None else auc["low"] > 0.5)
        calibration = Calibration.fit(units[trusted]) if auc else None
        standards.append(
            Standard(decisions, np.sort(one_each(units[trusted], seed)).tolist(), calibration, enough)
        )
        rungs.append(
            Rung(
                decisions=decisions,
                auc=auc,
                caught=separation.rate(accused[units.bots], _resampled(units[units.bots])) if auc else None,
                accused=separation.rate(accused[people], units.accounts[people]),
                enough=enough,
            )
        )
    return standards, rungs


def _resampled(bots: Units) -> Ints:
    """A few programs stand for themselves alone, so each of their matches is a fresh trial."""
    return bots.accounts if len(np.unique(bots.accounts)) >= FOLDS else bots.groups


def _amounts(sample: Sample, fit: Crossfit) -> Iterator[tuple[int, Units]]:
    for scale, length in reversed(list(enumerate(sample.lengths))):
        yield length, fit.windows[fit.counted & (sample.scale == scale)]
    # Then an account's windows two, four and eight at a time, while most people have so many.
    windows = fit.windows[fit.counted & sample.main & (sample.scale == 0)]
    windows = windows[np.lexsort((windows.folds, windows.accounts))]
    bounds = runs(windows.accounts, windows.folds)
    sizes = np.diff(bounds)
    place = np.arange(len(windows)) - np.repeat(bounds[:-1], sizes)
    people = sizes[~windows.bots[bounds[:-1]]]
    count = 2
    while len(people) and (people >= count).mean() >= 0.75:
        whole = place < np.repeat(sizes // count * count, sizes)
        yield count * sample.lengths[0], windows[whole].pooled(np.arange(whole.sum()) // count)
        count *= 2
