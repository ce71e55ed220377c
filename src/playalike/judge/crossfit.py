"""Cross-validation: each window is scored by a model that has seen neither its player nor its match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from playalike._util.parallel import one_blas_thread, parallel_map
from playalike.clones.geometry.tracks import standardise
from playalike.clones.model import Tensors
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError
from playalike.judge.detectors import OUTLIERS, Classifier
from playalike.judge.folds import FOLDS, NOTHING_TO_HOLD_OUT, Folds
from playalike.judge.ranges import Ranges
from playalike.judge.sample import WindowSample
from playalike.stats import classification
from playalike.stats.intervals import Figure

CLEARLY_FEWER = 0.85
WINDOWS_AT_ONCE = 4096
"""Scoring and explaining both make several copies of the windows' summaries."""


def pool(scores: Floats, places: Ints, sharpness: float, weights: Floats | Ints | None = None) -> Floats:
    """The mean score at each place or, with a sharpness of 1, the log of the mean odds.

    The second lets a few suspect windows dominate, which catches a cheat that is only on at times.
    """
    weights = np.ones(len(scores)) if weights is None else weights
    values = np.exp(sharpness * scores.astype(np.float64)) if sharpness else scores
    means: Floats = np.bincount(places, values * weights) / np.bincount(places, weights)
    return np.log(means) / sharpness if sharpness else means


@dataclass(frozen=True)
class Predictions:
    """Out-of-fold scores of windows, seats or accounts."""

    scores: Floats
    bots: Bools
    folds: Ints
    groups: Ints
    accounts: Ints
    weights: Floats
    """Their weights in training."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: Bools | Ints) -> Self:
        return type(self)(*(values[which] for values in vars(self).values()))

    def pooled(self, keys: Ints, sharpness: float = 0.0) -> Self:
        """Pools the scores that share a key."""
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        return replace(self[firsts], scores=pool(self.scores, places, sharpness))

    @property
    def has_both_sides(self) -> bool:
        return bool(self.bots.any() and not self.bots.all())

    def auc(self) -> Figure:
        return classification.auc(self.scores, self.bots, self.folds, self.groups)


@dataclass(frozen=True)
class Split:
    """Windows to learn from, with their labels, and other windows to score."""

    train: Ints
    bots: Bools
    test: Ints
    seed: int


def fit_splits(
    learner: Classifier, sample: WindowSample, splits: Sequence[Split]
) -> list[tuple[Tensors, Floats]]:
    """Each split's model and scores."""
    # The limit is global to the process, so it is also set once around all the threads.
    with one_blas_thread():
        return list(
            parallel_map(partial(_fit_and_score, learner, learner.needs(sample)), splits, threads=True)
        )


def _fit_and_score(learner: Classifier, sample: WindowSample, split: Split) -> tuple[Tensors, Floats]:
    with one_blas_thread():
        learnt = learner.fit(sample, split.train, split.bots, split.seed)
        starts = range(0, len(split.test), WINDOWS_AT_ONCE)
        scores = [learner.scores(learnt, sample, split.test[at : at + WINDOWS_AT_ONCE]) for at in starts]
        return learnt, np.concatenate(scores) if scores else np.empty(0)


@dataclass(frozen=True)
class Crossfit:
    models: dict[int, Tensors]
    """By fold."""
    windows: Predictions
    """One for each window of the sample."""
    counted: Bools
    """The windows that may enter a figure."""
    sharpness: float = 0.0

    @classmethod
    def of(
        cls,
        learner: Classifier,
        sample: WindowSample,
        folds: Folds,
        seed: int,
        train_on: Bools | None = None,
        bots: Bools | None = None,
    ) -> Self:
        """Trains only on the `train_on` windows. `bots` overrides the sample's labels."""
        labels = sample.bots if bots is None else bots
        usable = np.ones(len(sample), bool) if train_on is None else train_on
        own_fold = folds.player[sample.stint]
        sides = 1 if learner is OUTLIERS else 2
        trains = {fold: np.flatnonzero(usable & folds.learns(fold)[sample.stint]) for fold in range(FOLDS)}
        trains = {fold: which for fold, which in trains.items() if len(np.unique(labels[which])) == sides}
        splits = [
            Split(which, labels[which], np.flatnonzero(own_fold == fold), seed + fold)
            for fold, which in trains.items()
        ]
        models, scores = {}, np.full(len(sample), np.nan)
        for fold, split, outcome in zip(trains, splits, fit_splits(learner, sample, splits), strict=True):
            models[fold], scores[split.test] = outcome
        counted = folds.counted[sample.stint] & ~np.isnan(scores)
        if len(np.unique(labels[counted & usable & sample.main])) < sides:
            raise InputError(NOTHING_TO_HOLD_OUT)
        return cls(
            models,
            Predictions(
                scores, labels, own_fold, folds.group[sample.stint], sample.of("account"), sample.weights
            ),
            counted,
        )

    def main_windows(self, sample: WindowSample) -> Predictions:
        return self.windows[self.counted & sample.main]

    def seats(self, sample: WindowSample) -> Predictions:
        return self.main_windows(sample).pooled(sample.stint[self.counted & sample.main], self.sharpness)

    def with_best_pooling(self, sample: WindowSample) -> Self:
        """Pools by the mean, unless stressing the worst windows clearly makes fewer mistakes."""
        sharp = replace(self, sharpness=1.0)
        return sharp if self.seats(sample).has_both_sides and sharp.beats(self, sample) else self

    def beats(self, other: Self, sample: WindowSample) -> bool:
        """Whether it clearly ranks fewer seats wrongly."""
        own, theirs = (1 - fit.seats(sample).auc()["value"] for fit in (self, other))
        return own < CLEARLY_FEWER * theirs

    def reasons(self, learner: Classifier, sample: WindowSample, most: int) -> list[str]:
        """The summaries that these models rely on most, in words."""
        sides = [np.flatnonzero(side) for side in (~sample.bots, sample.bots)]
        people, bots = (rows[:: len(rows) // WINDOWS_AT_ONCE + 1] for rows in sides)
        both, leads = np.append(people, bots), []
        for learnt in self.models.values():
            if (parts := learner.contributions(learnt, sample, both)) is not None:
                leads.append(parts[len(people) :].mean(axis=0) - parts[: len(people)].mean(axis=0))
        if not leads:
            # A detector that reads no summaries is described by those that follow its score most closely.
            scores = standardise(self.windows.scores[both])
            leads = [np.array([(standardise(x) @ scores) ** 2 for x in sample.summaries.values[both].T])]
        return Ranges.of(sample, sides[0]).reasons(sample, bots, np.mean(leads, axis=0, keepdims=True), most)
