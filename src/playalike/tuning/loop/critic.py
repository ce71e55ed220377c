"""A detector that was trained on one bot's play, and can then be asked about another's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from playalike.core.arrays import Floats
from playalike.core.plays import Plays
from playalike.judge.crossfit import Crossfit
from playalike.judge.dataset import EvalDataset, JudgeConfig
from playalike.judge.detectors import LEARNERS
from playalike.judge.evidence import BYSTANDER, CANDIDATE, PERSON, Evidence, Source
from playalike.judge.sample import WindowSample
from playalike.judge.summaries import CodedSignals
from playalike.judge.windows import Windows, segment_bounds
from playalike.stats.classification import auc
from playalike.stats.intervals import Figure

LEARNER, REASONS = LEARNERS["trees"], 3
FARTHEST = 3.0
"""In the people's standard deviations. No one summary may count for more."""


@dataclass(frozen=True)
class Critic:
    dataset: EvalDataset
    fit: Crossfit

    @classmethod
    def of(cls, people: Plays, names: list[str], bots: Plays, seed: int) -> Self:
        sides = np.where(people.table["player"].is_in(names).to_numpy(), PERSON, BYSTANDER)
        dataset = EvalDataset.build(
            [Source(people, sides), _candidates(bots)], [], JudgeConfig(seed=seed), for_verdict=True
        )
        return cls(dataset, Crossfit.of(LEARNER, dataset.sample, dataset.folds, seed))

    @property
    def auc(self) -> Figure:
        """Out of fold, on the bot that it was trained on."""
        return self.fit.main_windows(self.dataset.sample).auc()

    def reasons(self) -> list[str]:
        return self.fit.reasons(LEARNER, self.dataset.sample, REASONS)

    def sample_of(self, bots: Plays) -> WindowSample:
        own, known = self.dataset.sample, self.dataset.evidence
        evidence = Evidence.of([_candidates(bots)], known.spec, known.code, known.aim)
        windows = Windows.covering(segment_bounds(evidence), own.lengths[0])
        return WindowSample.cut(CodedSignals(evidence, own.signals.vocabulary), [windows], own.lengths)

    def scores(self, sample: WindowSample) -> Floats:
        """[folds, windows]: log-odds that a bot played."""
        return np.array(
            [LEARNER.scores(one, sample, np.arange(len(sample))) for one in self.fit.models.values()]
        )

    def auc_on(self, bots: Plays) -> float:
        """Each fold's model compares the bot with people whom it has not seen."""
        people = self.fit.windows[self.fit.counted & ~self.fit.windows.bots]
        theirs = self.scores(self.sample_of(bots))
        scores = np.append(people.scores, theirs)
        folds = np.append(people.folds, np.repeat(list(self.fit.models), theirs.shape[1]))
        each = np.arange(len(scores))
        return auc(scores, each >= len(people), folds, each)["value"]

    def distance(self, summaries: Floats) -> float:
        """Of some windows from the people's. Unlike a detector's score, it still falls when far from them."""
        mean, spread = self._people
        gaps = np.abs(np.ma.masked_invalid(summaries).mean(axis=0) - mean) / spread
        return float(np.ma.minimum(gaps, FARTHEST).mean())

    @cached_property
    def _people(self) -> tuple[Any, Any]:
        """The mean and the spread of each of their summaries."""
        sample = self.dataset.sample
        values = np.ma.masked_invalid(sample.summaries.values[~sample.bots])
        return values.mean(axis=0), values.std(axis=0)


def _candidates(bots: Plays) -> Source:
    return Source(bots, np.where((bots.table["kind"] == "bot").to_numpy(), CANDIDATE, BYSTANDER))
