"""Training networks on some of a lesson's decisions."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from playalike.clones.actions import UNKNOWN, ActionCode
from playalike.clones.dpbm.network import Adam, Decisions, Layers, descend, forward
from playalike.clones.dpbm.settings import DpbmSettings
from playalike.clones.lesson import Examples, Lesson
from playalike.clones.split import some_stretches
from playalike.core.arrays import Floats, Ints

VALIDATION_SHARE = 0.15
STRETCHES_PER_PLAYER, SHORTEST_STRETCH, LONGEST_STRETCH = 30, 10, 300
"""In a fast game a short stretch is so like its neighbours that it would reward learning by heart."""
MOST_VALIDATED = 4_000
ROWS_BETWEEN_CHECKS = 8_000
PATIENCE = 10
"""Checks without a gain, after which training stops..."""
PATIENT_STEPS = 200
"""...though never within this many steps, since logistic units are slow to start."""
LEAST_GAIN = 1e-3
SETTLING_SHARE = 0.5
"""Of the training that led to the best check."""
START_SPREAD = 2.0


def output_bounds(code: ActionCode) -> Ints:
    return np.cumsum([0, *map(len, code.heads)])


def layer_shapes(code: ActionCode, inputs: int, settings: DpbmSettings) -> list[tuple[int, ...]]:
    flags_seen = int(code.starts[code.heads[-1].controls[0]])
    return Layers.shapes(inputs + flags_seen, settings.width, int(output_bounds(code)[-1]))


class Trainer:
    """Rows are numbered as the lesson's chosen decisions are. Several threads may train at once."""

    def __init__(
        self, lesson: Lesson, examples: Iterable[Examples], inputs: int, settings: DpbmSettings
    ) -> None:
        self._settings = settings
        self.shapes = layer_shapes(lesson.code, inputs, settings)
        self._decisions = _decisions(lesson.code, examples)
        stretch = len(lesson) // (STRETCHES_PER_PLAYER * len(lesson.players))
        stretch = min(max(stretch, SHORTEST_STRETCH), LONGEST_STRETCH)
        aside = some_stretches(lesson.plays, lesson.chosen, VALIDATION_SHARE, stretch, lesson.seed)
        self._aside = aside[lesson.chosen]

    def train(self, rows: Ints, rng: np.random.Generator) -> Floats:
        """The weights of a new network."""
        pupil = _Pupil(self._decisions, self.shapes, self._settings, rows, rng)
        if not self._settings.stop_early:
            for part in pupil.parts(rows, self._settings.epochs):
                pupil.learn(part)
            return pupil.weights

        learnt, aside = rows[~self._aside[rows]], rows[self._aside[rows]]
        checked = rng.permutation(aside if len(aside) else learnt)[:MOST_VALIDATED]
        best, least_loss, best_checks, best_steps = pupil.weights.copy(), math.inf, 0, 0
        for checks, part in enumerate(pupil.parts(learnt, self._settings.epochs), 1):
            pupil.learn(part)
            if (loss := pupil.loss(checked)) < least_loss - LEAST_GAIN:
                best, least_loss, best_checks, best_steps = pupil.weights.copy(), loss, checks, pupil.steps
            elif checks - best_checks >= PATIENCE and pupil.steps - best_steps >= PATIENT_STEPS:
                break

        # The best network then settles, ever more slowly, on all the rows.
        pupil.weights[:] = best
        settling = math.ceil(best_checks * SETTLING_SHARE)
        for done, part in enumerate(islice(pupil.parts(rows, settling), settling)):
            pupil.learn(part, pace=1 - done / settling)
        return pupil.weights


class _Pupil:
    """One network in training."""

    def __init__(
        self,
        decisions: Decisions,
        shapes: list[tuple[int, ...]],
        settings: DpbmSettings,
        rows: Ints,
        rng: np.random.Generator,
    ) -> None:
        self._decisions, self._settings, self._rng = decisions, settings, rng
        self._adam = adam = Adam(*np.zeros((len(Adam._fields), sum(map(math.prod, shapes))), np.float32))
        self._net, self._slopes = Layers.of(adam.weights, shapes), Layers.of(adam.gradient, shapes)
        self.weights, self.steps = adam.weights, 0
        # As if one more decision had been spread evenly, so that a short log rules no action out.
        self._smoothing = 1 / (len(rows) + 1)
        for matrix in Layers.of(adam.decay, shapes).matrices:
            matrix[:] = settings.penalty / len(rows)
        self._start_at_random(decisions.targets[rows])

    def _start_at_random(self, targets: Ints) -> None:
        """The outputs begin at about the player's share of each action."""
        net = self._net
        for matrix in net.matrices:
            matrix[:] = self._rng.normal(0, START_SPREAD / math.sqrt(sum(matrix.shape)), matrix.shape)
        played = (targets + self._decisions.output_bounds[:-1])[targets != UNKNOWN]
        counts = np.bincount(played, minlength=len(net.last))
        # A logistic unit at rest gives a half.
        net.second_bias[:] = -net.second.sum(axis=0) / 2
        net.last_bias[:] = np.log(counts + 0.5) - net.last.sum(axis=1) / 2

    def parts(self, rows: Ints, epochs: int) -> Iterator[Ints]:
        for _ in range(epochs):
            shuffled, count = self._rng.permutation(rows), math.ceil(len(rows) / ROWS_BETWEEN_CHECKS)
            yield from (shuffled[start::count].copy() for start in range(count))

    def learn(self, rows: Ints, pace: float = 1.0) -> None:
        batch, rate = self._settings.batch, self._settings.learning_rate * pace
        self.steps = descend(
            self._net,
            self._slopes,
            self._adam,
            self._decisions,
            rows,
            batch,
            rate,
            self._smoothing,
            self.steps,
        )

    def loss(self, rows: Ints) -> float:
        heads = range(len(self._decisions.unchosen))
        return sum(forward(self._net, self._decisions, rows, head, 0.0)[-1] for head in heads) / len(rows)


def _decisions(code: ActionCode, examples: Iterable[Examples]) -> Decisions:
    bounds = output_bounds(code)
    sizes, inputs, values, targets = [], [], [], []
    legal = [np.empty((0, bounds[-1]), bool)]
    for batch in examples:
        dense = np.hstack([batch.features, code.flags(batch.levels)])
        present = dense != 0
        sizes.append(present.sum(axis=1))
        inputs.append(np.nonzero(present)[1].astype(np.uint32))
        values.append(dense[present])
        targets.append(np.column_stack([code.combination(h, batch.levels) for h in range(len(code.heads))]))
        if batch.allowed is not None:
            legal.append(np.hstack([code.legal(h, batch.allowed) for h in range(len(code.heads))]))
    return Decisions(
        bounds=np.append(0, np.cumsum(np.concatenate(sizes))),
        inputs=np.concatenate(inputs),
        values=np.concatenate(values),
        targets=np.concatenate(targets),
        legal=np.concatenate(legal),
        output_bounds=bounds,
        unchosen=np.array([len(code.sizes) - head.controls[0] for head in code.heads]),
    )
