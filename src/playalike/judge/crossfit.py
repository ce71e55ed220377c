"""Every window scored by a model that has seen neither its player nor its match."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from playalike.clones.model import Tensors
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError
from playalike.core.intervals import Figure
from playalike.core.parallel import spread
from playalike.judge import separation
from playalike.judge.detectors import OUTLIERS, Learner
from playalike.judge.folds import FOLDS, Folds
from playalike.judge.ranges import Ranges
from playalike.judge.sample import Sample

WINDOWS_AT_ONCE = 4096
"""Scoring and explaining both make several copies of the windows' summaries."""


@dataclass(frozen=True)
class Units:
    """Things that get a verdict: windows, seats or accounts."""

    scores: Floats
    bots: Bools
    folds: Ints
    groups: Ints
    accounts: Ints

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: Bools | Ints) -> Self:
        return type(self)(*(values[which] for values in vars(self).values()))

    def pooled(self, keys: Ints) -> Self:
        """One unit for each key, with the mean of its scores."""
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        means = np.bincount(places, self.scores) / np.bincount(places)
        return type(self)(
            means, self.bots[firsts], self.folds[firsts], self.groups[firsts], self.accounts[firsts]
        )

    @property
    def has_both_sides(self) -> bool:
        return bool(self.bots.any() and not self.bots.all())

    def auc(self) -> Figure:
        return separation.auc(self.scores, self.bots, self.folds, self.groups)


@dataclass(frozen=True)
class Trial:
    """Windows to learn from, with their labels, and other windows to score."""

    lesson: Ints
    bots: Bools
    asked: Ints
    seed: int


def tried(learner: Learner, sample: Sample, trials: Sequence[Trial]) -> list[tuple[Tensors, Floats]]:
    """Each trial's model and scores."""
    # The limit is the process's, so threads that each set and lifted their own would undo one another's.
    with threadpool_limits(1, "blas"):
        return list(spread(partial(_run, learner, learner.needs(sample)), trials, threads=True))


def _run(learner: Learner, sample: Sample, trial: Trial) -> tuple[Tensors, Floats]:
    with threadpool_limits(1, "blas"):
        learnt = learner.fit(sample, trial.lesson, trial.bots, trial.seed)
        starts = range(0, len(trial.asked), WINDOWS_AT_ONCE)
        scores = [learner.scores(learnt, sample, trial.asked[at : at + WINDOWS_AT_ONCE]) for at in starts]
        return learnt, np.concatenate(scores) if scores else np.empty(0)


@dataclass(frozen=True)
class Crossfit:
    models: dict[int, Tensors]
    """By fold."""
    windows: Units
    """One for each window of the sample."""
    counted: Bools
    """The windows that may enter a figure."""

    @classmethod
    def of(
        cls,
        learner: Learner,
        sample: Sample,
        folds: Folds,
        seed: int,
        bots: Bools | None = None,
        taught: Bools | None = None,
    ) -> Self:
        """`bots` replaces the sample's own labels, and only the `taught` windows are learnt from."""
        labels = sample.bots if bots is None else bots
        usable = np.ones(len(sample), bool) if taught is None else taught
        own_fold = folds.player[sample.stint]
        sides = 1 if learner is OUTLIERS else 2
        lessons = {fold: np.flatnonzero(usable & folds.learns(fold)[sample.stint]) for fold in range(FOLDS)}
        lessons = {fold: which for fold, which in lessons.items() if len(np.unique(labels[which])) == sides}
        trials = [
            Trial(which, labels[which], np.flatnonzero(own_fold == fold), seed + fold)
            for fold, which in lessons.items()
        ]
        models, scores = {}, np.full(len(sample), np.nan)
        for fold, trial, outcome in zip(lessons, trials, tried(learner, sample, trials), strict=True):
            models[fold], scores[trial.asked] = outcome
        counted = folds.counted[sample.stint] & ~np.isnan(scores)
        if len(np.unique(labels[counted & usable & sample.main])) < sides:
            raise InputError(
                "The same few players meet in nearly every match, so none can be held out from the rest. "
                "Record more matches between different players."
            )
        return cls(
            models, Units(scores, labels, own_fold, folds.group[sample.stint], sample.of("account")), counted
        )

    def main_windows(self, sample: Sample) -> Units:
        return self.windows[self.counted & sample.main]

    def seats(self, sample: Sample) -> Units:
        return self.main_windows(sample).pooled(sample.stint[self.counted & sample.main])

    def reasons(self, learner: Learner, sample: Sample, most: int) -> list[str]:
        """What gives the bots away to these models."""
        bots = np.flatnonzero(sample.bots)[:: sample.bots.sum() // WINDOWS_AT_ONCE + 1]
        each = [learner.contributions(learnt, sample, bots) for learnt in self.models.values()]
        parts = [part for part in each if part is not None]
        ranges = Ranges.of(sample, np.flatnonzero(~sample.bots))
        return ranges.reasons(sample, bots, np.mean(parts, axis=0) if parts else None, most)
