"""A fingerprint of how a player departs from what everyone does in the same situations.

Shares of actions say more about the map than about the player. Here each count is set against the count
that anyone would have run up in the player's place, so what the situations asked for cancels out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from playalike.core.arrays import Bools, Floats, Ints, count_in_runs, runs
from playalike.judge.evidence import Evidence, forward_fill
from playalike.judge.windows import Windows

MOST_LEVELS = 12
NUMBER_BINS = 6
HOLD_EDGES = (2, 3, 4, 6, 9, 14, 30)
ROWS_FOR_LEVELS = 10_000

MOST_FEATURES = 4
STRETCHES, STRETCH = 100, 200
"""Features are chosen on this many stretches of this length."""
PRIOR = 20.0
"""A situation's counts are smoothed with this many pseudo-counts from the wider situation."""

REST, AGAIN, ANOTHER = BEATS = range(3)
"""The commonest action; the same as the last that was not that; any other. A rhythm is a run of these."""
RHYTHM = 4
"""The most beats that make a context."""
MOST_CONTEXTS = len(BEATS) ** RHYTHM
MOST_CONTROLS = 8
RAREST = 0.001
"""A context and answer that make up less of all play than this would add only noise."""
PADDING = 2.0
"""Added to both counts, so that a few decisions make no large ratio."""


@dataclass(frozen=True)
class Context:
    """A level for each decision, from 0 up to `size`."""

    levels: Ints
    size: int

    @classmethod
    def of_choices(cls, codes: Ints, most: int = MOST_LEVELS) -> Self:
        """Numbered from the commonest, and the rarest share the last level. Codes begin at 0."""
        counts = np.bincount(codes)
        size = min(int(np.count_nonzero(counts)), most)
        ranks = np.argsort(np.argsort(-counts, kind="stable"))
        return cls(np.minimum(ranks, size - 1).astype(np.int16)[codes], size)

    @classmethod
    def of_values(cls, values: Floats) -> Self:
        """A level for each value where they are few, or else for each quantile; and one for NaN."""
        sample = values[:: len(values) // ROWS_FOR_LEVELS + 1]
        sample = sample[~np.isnan(sample)]
        edges = np.unique(sample)[:-1]
        if len(edges) >= MOST_LEVELS:
            edges = np.unique(np.quantile(sample, np.arange(1, NUMBER_BINS) / NUMBER_BINS))
        levels = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
        return cls(levels.astype(np.int16), len(edges) + 2)

    def __mul__(self, other: "Context") -> "Context":
        """The cross of two contexts."""
        return Context(self.levels.astype(np.int32) * other.size + other.levels, self.size * other.size)

    def __getitem__(self, rows: Ints) -> "Context":
        return Context(self.levels[rows], self.size)

    def before(self, evidence: Evidence) -> "Context":
        """The context one decision earlier. A stint opens at level 0."""
        return Context(evidence.previous(self.levels, 0), self.size)


def recent_levels(feature: Context, evidence: Evidence, decisions: int) -> Context:
    """The cross of the feature's levels at the last few decisions."""
    feature = pattern = feature.before(evidence)
    for _ in range(decisions - 1):
        feature = feature.before(evidence)
        pattern *= feature
    return pattern


def held_for(feature: Context, evidence: Evidence) -> Context:
    """How long the feature has stayed at its level, this decision included."""
    bounds = runs(feature.levels, evidence.stint)
    ages = count_in_runs(bounds) + 1
    return Context(np.searchsorted(HOLD_EDGES, ages, side="right").astype(np.int16), len(HOLD_EDGES) + 1)


def surroundings(evidence: Evidence) -> Iterator[Floats]:
    """Each thing that a player knows of the match, but for the seat and the set-up, which may name them."""
    yield from evidence.observations.T
    for results in (*evidence.afters.T, evidence.rewards):
        yield evidence.previous(results, np.nan)
    for levels in evidence.others.T:
        yield levels.astype(np.float32)


@dataclass(frozen=True)
class ActionModel:
    """What everyone does: the probability of each action in each situation, estimated by counting."""

    situation: Context
    chances: Floats
    """[situations, actions]."""

    @classmethod
    def marginal(cls, actions: Context, counted: Ints) -> Self:
        """The model with no features, in which all decisions are one situation."""
        counts = np.bincount(actions.levels[counted], minlength=actions.size) + 1
        return cls(Context(np.zeros_like(actions.levels), 1), counts[None] / counts.sum())

    def conditioned_on(self, feature: Context, actions: Context, counted: Ints) -> Self:
        """The model with each situation split by one more feature."""
        situation = self.situation * feature
        cells = (situation * actions)[counted]
        counts = np.bincount(cells.levels, minlength=cells.size).reshape(situation.size, actions.size)
        weights = counts + PRIOR * np.repeat(self.chances, feature.size, axis=0)
        return type(self)(situation, weights / weights.sum(axis=1, keepdims=True))

    def of_decisions(self) -> Floats:
        """[actions, decisions]."""
        return self.chances.T.astype(np.float32)[:, self.situation.levels]

    def log_loss(self, actions: Context, rows: Ints) -> float:
        return float(-np.log(self.chances[self.situation.levels[rows], actions.levels[rows]]).mean())


class FeatureSelector:
    """Greedily selects the features that best predict the action, on stretches from all over a log."""

    def __init__(self, actions: Context, known: Sequence[Floats], rows: Ints) -> None:
        stretch = np.arange(len(rows)) // STRETCH
        sample = rows[stretch % (stretch[-1] // STRETCHES + 1) == 0]
        self._actions = actions[sample]
        self._features = [Context.of_values(values[sample]) for values in known]
        self._stretch = Context.of_choices(np.arange(len(sample)) // STRETCH, STRETCHES)

    def select_shared(self) -> list[int]:
        """The features that together best predict the actions of held-out stretches."""
        counted, tested = _split_rows(self._stretch.levels % 2 == 0)
        model = ActionModel.marginal(self._actions, counted)
        chosen: list[int] = []
        while len(chosen) < MOST_FEATURES and (best := self._find_best(model, counted, tested)) is not None:
            chosen.append(best)
            model = model.conditioned_on(self._features[best], self._actions, counted)
        return chosen

    def select_personal(self) -> int | None:
        """The feature that best predicts each stretch from its own first half, even if players all differ."""
        counted, tested = _split_rows(np.arange(len(self._stretch.levels)) % STRETCH < STRETCH // 2)
        model = ActionModel.marginal(self._actions, counted).conditioned_on(
            self._stretch, self._actions, counted
        )
        return self._find_best(model, counted, tested)

    def _find_best(self, model: ActionModel, counted: Ints, tested: Ints) -> int | None:
        if not len(tested):
            return None
        tried = (model.conditioned_on(feature, self._actions, counted) for feature in self._features)
        losses = [finer.log_loss(self._actions, tested) for finer in tried]
        return int(np.argmin(losses)) if min(losses) < model.log_loss(self._actions, tested) else None


def _split_rows(first: Bools) -> tuple[Ints, Ints]:
    return np.flatnonzero(first), np.flatnonzero(~first)


@dataclass(frozen=True)
class _Habit:
    """How often each answer is given in each context, against what anyone would do."""

    context: Context
    answer: Context
    chances: Floats
    """[answers, decisions], for anyone in the same situation."""


def measure_departures(evidence: Evidence, windows: Windows, usual: Ints) -> Floats:
    """[windows, habits]: the log of each count over its expectation, given the play in the rows `usual`."""
    window, rows = windows.rows()
    parts = []
    for habit in _list_habits(evidence, usual):
        context = Context.of_choices(habit.context.levels, MOST_CONTEXTS)
        cells = context * habit.answer
        slots, size = window * context.size + context.levels[rows], len(windows) * context.size
        expected = np.stack(
            [np.bincount(slots, chances[rows], size).astype(np.float32) for chances in habit.chances], -1
        ).reshape(len(windows), cells.size)
        common = np.bincount(cells.levels[usual], minlength=cells.size) >= RAREST * len(usual)
        counted = windows.counts(cells.levels, cells.size)
        parts.append(np.log((counted[:, common] + PADDING) / (expected[:, common] + PADDING)))
    return np.hstack(parts)


def _list_habits(evidence: Evidence, usual: Ints) -> Iterator[_Habit]:
    actions = Context.of_choices(evidence.whole)
    own_past = actions.before(evidence), held_for(actions, evidence).before(evidence)
    known = [*(feature.levels.astype(np.float32) for feature in own_past), *surroundings(evidence)]
    selector = FeatureSelector(actions, known, usual)
    model = ActionModel.marginal(actions, usual)
    for index in selector.select_shared():
        model = model.conditioned_on(Context.of_values(known[index]), actions, usual)
    chances = model.of_decisions()

    yield _Habit(recent_levels(actions, evidence, 2), actions, chances)
    if (telling := selector.select_personal()) is not None:
        yield _Habit(Context.of_values(known[telling]), actions, chances)
    yield from _list_rhythm_habits(evidence, actions, chances)
    if len(evidence.spec.controls) > 1:
        yield from _list_control_habits(evidence, usual)


def _list_control_habits(evidence: Evidence, usual: Ints) -> Iterator[_Habit]:
    """How the busiest controls move, since a few whole actions cover little of a game that has many."""
    changes = np.count_nonzero(np.diff(evidence.levels, axis=0), axis=0)
    for index in np.argsort(-changes, kind="stable")[:MOST_CONTROLS]:
        levels = evidence.levels[:, index]
        numeric = index in evidence.code.bins
        control = Context.of_values(levels.astype(np.float32)) if numeric else Context.of_choices(levels)
        last = control.before(evidence)
        yield _Habit(
            last,
            control,
            ActionModel.marginal(control, usual).conditioned_on(last, control, usual).of_decisions(),
        )


def _list_rhythm_habits(evidence: Evidence, actions: Context, chances: Floats) -> Iterator[_Habit]:
    """Pauses, taps and bursts, whichever way they point. They change least from one map to another."""
    resting = actions.levels == 0
    busy = np.where(resting & ~evidence.opens, np.nan, actions.levels).astype(np.float32)
    latest = evidence.previous(
        forward_fill(busy[:, None], np.flatnonzero(evidence.opens))[:, 0].astype(int), 0
    )
    beats = Context(np.select([resting, actions.levels == latest], [REST, AGAIN], ANOTHER), len(BEATS))
    again = np.where(latest == 0, 0, chances[latest, np.arange(len(latest))])
    beat_chances = np.stack([chances[0], again, 1 - chances[0] - again])

    for decisions in range(1, RHYTHM + 1):
        yield _Habit(recent_levels(beats, evidence, decisions), beats, beat_chances)
    rests = Context(resting.astype(np.int16), 2)
    pause = (rests * held_for(rests, evidence)).before(evidence)
    yield _Habit(pause, beats, beat_chances)
    yield _Habit(Context(latest, actions.size) * pause, beats, beat_chances)
