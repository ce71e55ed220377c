"""What a detector reads: what the player did in their situation, and never the situation itself."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from playalike.clones.model import Tensors
from playalike.judge.circumstances import Circumstances
from playalike.judge.dataset import EvalDataset
from playalike.judge.evidence import PERSON
from playalike.judge.population import Population, Surprises
from playalike.judge.ranges import Ranges
from playalike.judge.sample import WindowSample, add_shorter_windows, lengths_up_to
from playalike.judge.summaries import CodedSignals, Summaries, summarise_conduct, summarise_situation
from playalike.judge.summaries.situation import choose_setups
from playalike.judge.windows import Windows


@dataclass(frozen=True)
class DetectorInput:
    """Some play as a detector reads it."""

    sample: WindowSample
    situation: Summaries
    surprises: Surprises


@dataclass(frozen=True)
class DetectorFeatures:
    population: Population
    setups: dict[str, list[str]]
    circumstances: Circumstances

    @classmethod
    def fit(cls, dataset: EvalDataset, kind_column: str | None) -> tuple[Self, WindowSample]:
        """Returns the features, and the sample to train on."""
        signals, evidence, folds = dataset.signals, dataset.evidence, dataset.folds.player
        population, surprises = Population.fit(
            signals, evidence.of_stint("side") == PERSON, folds[evidence.stint]
        )
        lengths, setups = lengths_up_to(dataset.window), choose_setups(evidence, kind_column)
        parts = add_shorter_windows(dataset.windows, lengths, dataset.seed)
        reading = _read(signals, parts, lengths, surprises, setups)
        circumstances = Circumstances.fit(reading.sample, reading.situation)
        sample = circumstances.neutralise(
            reading.sample, reading.situation, folds[reading.sample.stint], dataset.seed
        )
        return cls(population, setups, circumstances), sample

    def read(
        self, signals: CodedSignals, parts: list[Windows], lengths: list[int], ranges: Ranges
    ) -> DetectorInput:
        """In situations where too few people were seen, a response is replaced by the people's median."""
        reading = _read(signals, parts, lengths, self.population.surprises(signals), self.setups)
        sample = reading.sample
        untrusted = self.circumstances.are_untrusted(sample, reading.situation)
        values = np.where(untrusted, ranges.percentiles[sample.scale, 1], sample.summaries.values)
        return replace(reading, sample=sample.with_values(values))

    def to_tensors(self) -> Tensors:
        parts = {"population": self.population, "circumstances": self.circumstances}
        return {f"{part}/{name}": array for part, held in parts.items() for name, array in vars(held).items()}

    @classmethod
    def from_tensors(cls, tensors: Tensors, setups: dict[str, list[str]]) -> Self:
        def part(name: str) -> dict[str, Any]:
            return {
                key.partition("/")[2]: array for key, array in tensors.items() if key.startswith(f"{name}/")
            }

        return cls(Population(**part("population")), setups, Circumstances(**part("circumstances")))


def _read(
    signals: CodedSignals,
    parts: list[Windows],
    lengths: list[int],
    surprises: Surprises,
    setups: dict[str, list[str]],
) -> DetectorInput:
    def summarise(windows: Windows) -> Summaries:
        return summarise_conduct(signals, windows, surprises.measures(windows))

    # A detector that reads the decisions themselves gets the inputs alone.
    sample = WindowSample.cut(signals.blind, parts, lengths, summarise)
    return DetectorInput(sample, summarise_situation(signals, sample.windows, setups), surprises)
