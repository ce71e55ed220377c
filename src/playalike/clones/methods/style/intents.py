"""Intent: where a player means to be at their next milestone, such as picking something up.

Hindsight tells it for recorded play. The network learns to guess it, and how to act on each one.
That is easier to learn than the two together, and does not reward repeating the last action.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.places import cluster, nearest, positions
from playalike.clones.methods.style.survey import Survey
from playalike.core.arrays import Bools, Floats, Ints

MOST_INTENTS, MOST_OUTPUTS = 24, 1200
FEWEST_MILESTONES = 300
SHORTEST_WAIT, LONGEST_WAIT = 6, 150
"""The usual number of decisions from one milestone to the next."""

LEAST_CONTROL = 0.4
"""The share of the doubt about a milestone that the player's own action must remove."""

LEAST_GATHERING = 0.9
"""Milestones must lie at some places more than at others: this share of them close to a goal."""


@dataclass(frozen=True)
class Intents:
    milestone: int
    """The observation whose changes are the milestones."""

    goals: Floats
    head: int
    """The one that moves the player."""

    @classmethod
    def find(cls, survey: Survey) -> Self | None:
        code, framing = survey.framing.code, survey.framing
        where, follows = survey.positions(), survey.follows
        heads = [
            index
            for index, head in enumerate(code.heads)
            if not set(head.controls) & {*code.bins, *code.spec.targets}
            and len(head) * MOST_INTENTS <= MOST_OUTPUTS
        ]
        if where is None or not heads or follows.sum() < FEWEST_MILESTONES * SHORTEST_WAIT:
            return None
        done = {index: code.combination(index, survey.actions)[:-1][follows] + 1 for index in heads}

        found = []
        for column in survey.useful(framing.observed):
            changed = (
                np.diff(survey.levels(column.signal))[follows] != 0 if column.size else np.zeros(1, bool)
            )
            if changed.sum() >= FEWEST_MILESTONES and SHORTEST_WAIT <= 1 / changed.mean() <= LONGEST_WAIT:
                found.append(
                    (max(_explained(changed, actions) for actions in done.values()), column.index, changed)
                )
        if not found or (best := max(found, key=lambda each: each[0]))[0] < LEAST_CONTROL:
            return None

        places = where[:-1][follows][best[2]]
        places = places[~np.isnan(places).any(axis=1)]
        if not len(places):
            return None
        goals = cluster(places, MOST_INTENTS)
        strides = np.linalg.norm(np.diff(where, axis=0)[follows], axis=1)
        reach = 3 * np.median(strides[strides > 0]) if (strides > 0).any() else 0
        if len(goals) < 2 or (nearest(places, goals)[1] <= reach).mean() < LEAST_GATHERING:
            return None
        head = max(heads, key=lambda index: _explained(strides > 0, done[index]))
        return cls(best[1] - framing.observed.start, goals, head)

    def label(self, dataset: Dataset) -> Ints:
        """Each chosen decision's goal; negative where the match or the dataset ends first."""
        plays, spec = dataset.plays, dataset.code.spec
        order, bounds = plays.stints
        observed, chosen = plays.array("obs", spec)[order], dataset.chosen[order]
        where = positions(spec, observed, plays.previous(plays.array("act", spec), np.nan)[order])
        assert where is not None
        reached = np.append(np.diff(np.nan_to_num(observed[:, self.milestone], nan=-1)) != 0, False)
        is_last = np.append(~chosen[1:], True)
        is_last[bounds[1:] - 1] = True
        stops = np.flatnonzero(reached | is_last)
        goals = np.where(
            is_last[stops] | np.isnan(where[stops]).any(axis=1),
            -1,
            nearest(np.nan_to_num(where[stops]), self.goals)[0],
        )
        labels = np.empty(len(plays), np.int32)
        labels[order] = np.repeat(goals, np.diff(stops, prepend=-1))
        return labels[dataset.chosen]


def _explained(event: Bools, cause: Ints) -> float:
    """The share of an event's entropy that knowing the cause removes."""

    def entropy(chances: Floats) -> float:
        return float(-np.log(np.where(event, chances, 1 - chances)).mean())

    given = np.bincount(cause, event) / np.maximum(np.bincount(cause), 1)
    whole = entropy(np.full(len(event), event.mean()))
    return 1 - entropy(given[cause]) / whole if whole else 0.0
