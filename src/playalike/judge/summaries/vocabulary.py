"""Which actions and situations are common enough to be counted. It is chosen without the labels."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.core.spec import Choice, Field
from playalike.judge.effects import find_effects
from playalike.judge.evidence import Evidence

ROWS = 100_000
MOST_ACTIONS, MOST_VALUES, NUMBER_BANDS = 8, 10, 4
MOST_OBSERVATIONS, MOST_CUES, MOST_AFTERS = 64, 8, 6
COMMON = 0.005


@dataclass(frozen=True)
class Binning:
    """A field in a few groups: a choice's commonest values and then the rest, or bands of a number."""

    index: int
    values: list[int]
    edges: list[float]

    @classmethod
    def fit(cls, index: int, field: Field, codes: Floats) -> Self:
        known = codes[~np.isnan(codes)]
        if isinstance(field, Choice):
            counts = np.bincount(known.astype(int), minlength=1)
            count = min(MOST_VALUES, (counts > COMMON * len(known)).sum())
            return cls(index, sorted(np.argsort(-counts, kind="stable")[:count].tolist()), [])
        if len(distinct := np.unique(known)) <= NUMBER_BANDS + 1:
            return cls(index, [], distinct[:-1].tolist())
        cuts = np.quantile(known, np.arange(1, NUMBER_BANDS) / NUMBER_BANDS, method="nearest")
        return cls(index, [], np.unique(cuts).tolist())

    @property
    def size(self) -> int:
        return len(self.values or self.edges) + 1

    def groups(self, codes: Floats) -> Ints:
        """-1 where unknown."""
        if self.values:
            places = np.minimum(np.searchsorted(self.values, codes), len(self.values) - 1)
            groups = np.where(np.take(self.values, places) == codes, places, len(self.values))
        else:
            groups = np.searchsorted(np.array(self.edges, np.float32), codes)
        return np.where(np.isnan(codes), -1, groups).astype(np.int32)

    def names(self, field: Field) -> list[str]:
        if isinstance(field, Choice):
            return [
                *(f'{field.name} is "{field.values[v]}"' for v in self.values),
                f"{field.name} is something rare",
            ]
        bands = [f"{field.name} is up to {edge:.3g}" for edge in self.edges[:1]]
        bands += [f"{field.name} is {low:.3g} to {high:.3g}" for low, high in pairwise(self.edges)]
        return [
            *bands,
            f"{field.name} is above {self.edges[-1]:.3g}" if self.edges else f"{field.name} is known",
        ]


@dataclass(frozen=True)
class Vocabulary:
    controls: list[Binning]
    actions: list[list[int]]
    """The commonest whole actions, commonest first, as each control's group."""
    observations: list[Binning]
    """Those that say most about the action come first."""
    afters: list[Binning]
    effects: list[list[int]]
    """Pairs of an action and an observation that it tends to change."""
    rewarded: bool
    opposed: bool

    @classmethod
    def fit(cls, evidence: Evidence) -> Self:
        spec, rows = evidence.spec, slice(None, None, len(evidence) // ROWS + 1)

        def binnings(fields: tuple[Field, ...], codes: Floats) -> list[Binning]:
            return [Binning.fit(index, field, codes[rows, index]) for index, field in enumerate(fields)]

        controls = binnings(spec.controls, evidence.moves)
        grouped = np.column_stack(
            [control.groups(evidence.moves[rows, control.index]) for control in controls]
        )
        wholes, counts = np.unique(grouped, axis=0, return_counts=True)
        count = min(MOST_ACTIONS, max((counts > COMMON * len(grouped)).sum(), 1))
        commonest = np.argsort(-counts, kind="stable")[:count]
        afters = [after for after in binnings(spec.afters, evidence.afters) if after.size > 1]
        rewards = evidence.rewards[~np.isnan(evidence.rewards)]
        rewarded = bool(len(rewards) and np.ptp(rewards) > 0)
        opposed = bool(evidence.opposed.any())
        partial = cls(controls, wholes[commonest].tolist(), [], afters[:MOST_AFTERS], [], rewarded, opposed)

        actions = partial.actions_of(evidence.moves)
        observations = sorted(
            (seen for seen in binnings(spec.observations, evidence.observations) if seen.size > 1),
            key=lambda seen: (
                -_mutual_information(seen.groups(evidence.observations[rows, seen.index]), actions[rows])
            ),
        )
        effects = [
            [action, seen]
            for action, each in find_effects(evidence, actions, idle=0).items()
            for seen in each
        ]
        return replace(partial, observations=observations[:MOST_OBSERVATIONS], effects=effects)

    def actions_of(self, actions: Floats) -> Ints:
        """Each whole action's place in `actions`, or their number for any other."""
        grouped = [control.groups(actions[:, control.index]) for control in self.controls]
        numbers = np.full(len(actions), len(self.actions), np.int32)
        for number, action in enumerate(self.actions):
            is_it = np.all([groups == group for groups, group in zip(grouped, action, strict=True)], axis=0)
            numbers[is_it] = number
        return numbers

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        binnings: dict[str, Any] = {
            name: [Binning(**item) for item in data[name]] for name in ("controls", "observations", "afters")
        }
        return cls(**(data | binnings))


def _mutual_information(first: Ints, second: Ints) -> float:
    joint = np.zeros((first.max() + 2, second.max() + 1))
    np.add.at(joint, (first + 1, second), 1 / len(first))
    apart = joint.sum(axis=1, keepdims=True) * joint.sum(axis=0)
    met = joint > 0
    return float((joint[met] * np.log(joint[met] / apart[met])).sum())
