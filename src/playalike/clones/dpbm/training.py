"""Training networks on some of a lesson's decisions."""

import math

import numpy as np

from playalike.clones.actions import UNKNOWN, ActionCode
from playalike.clones.dpbm.network import Adam, Decisions, Layers, descend, forward
from playalike.clones.dpbm.settings import DpbmSettings
from playalike.clones.features import Features
from playalike.clones.lesson import Lesson
from playalike.clones.split import some_stretches
from playalike.core.arrays import Floats, Ints

VALIDATION_SHARE = 0.15
STRETCH = 10
MOST_VALIDATED = 4_000
ROWS_BETWEEN_CHECKS = 8_000
PATIENCE = 10
"""Checks without a gain, after which training stops..."""
PATIENT_STEPS = 200
"""...though never within this many steps, since logistic units are slow to start."""
LEAST_GAIN = 1e-3
START_SPREAD = 2.0


def output_bounds(code: ActionCode) -> Ints:
    return np.cumsum([0, *map(len, code.heads)])


def layer_shapes(code: ActionCode, features: Features, settings: DpbmSettings) -> list[tuple[int, ...]]:
    flags_seen = int(code.starts[code.heads[-1].controls[0]])
    return Layers.shapes(features.width + flags_seen, settings.width, int(output_bounds(code)[-1]))


class Trainer:
    """Rows are numbered as the lesson's chosen decisions are. Several threads may train at once."""

    def __init__(self, lesson: Lesson, features: Features, settings: DpbmSettings) -> None:
        self._settings = settings
        self._shapes = layer_shapes(lesson.code, features, settings)
        self._decisions = _decisions(lesson, features)
        share = VALIDATION_SHARE if settings.stop_early else 0.0
        self._aside = some_stretches(lesson.plays, lesson.chosen, share, STRETCH, lesson.seed)[lesson.chosen]

    def train(self, rows: Ints, rng: np.random.Generator) -> Floats:
        """The weights of a new network."""
        settings = self._settings
        learnt, aside = rows[~self._aside[rows]], rows[self._aside[rows]]
        checked = rng.permutation(aside if len(aside) else learnt)[:MOST_VALIDATED]
        adam = self._start(learnt, rng)
        net, slopes = Layers.of(adam.weights, self._shapes), Layers.of(adam.gradient, self._shapes)
        # As if one more decision had been spread evenly, so that no action is ruled out by a short log.
        smoothing = 1 / (len(learnt) + 1)
        rate = float(settings.learning_rate)
        best, least_loss = adam.weights, math.inf
        steps = steps_at_gain = idle_checks = 0
        for _ in range(settings.epochs):
            for part in np.array_split(rng.permutation(learnt), math.ceil(len(learnt) / ROWS_BETWEEN_CHECKS)):
                steps = descend(
                    net, slopes, adam, self._decisions, part, settings.batch, rate, smoothing, steps
                )
                if not settings.stop_early:
                    continue
                loss, idle_checks = self._loss(net, checked), idle_checks + 1
                if loss < least_loss - LEAST_GAIN:
                    best, least_loss, steps_at_gain, idle_checks = adam.weights.copy(), loss, steps, 0
                elif idle_checks >= PATIENCE and steps - steps_at_gain >= PATIENT_STEPS:
                    return best
        return best

    def _loss(self, net: Layers, rows: Ints) -> float:
        heads = range(len(self._decisions.unchosen))
        return sum(forward(net, self._decisions, rows, head, 0.0)[-1] for head in heads) / len(rows)

    def _start(self, rows: Ints, rng: np.random.Generator) -> Adam:
        """Random weights, with outputs that begin at about the player's share of each action."""
        adam = Adam(*np.zeros((len(Adam._fields), sum(map(math.prod, self._shapes))), np.float32))
        net, decay = Layers.of(adam.weights, self._shapes), Layers.of(adam.decay, self._shapes)
        for matrix, pull in zip(net[:3], decay[:3], strict=True):
            matrix[:] = rng.normal(0, START_SPREAD / math.sqrt(sum(matrix.shape)), matrix.shape)
            pull[:] = self._settings.penalty / len(rows)
        targets = self._decisions.targets[rows]
        played = (targets + self._decisions.output_bounds[:-1])[targets != UNKNOWN]
        # A logistic unit at rest gives a half.
        net.second_bias[:] = -net.second.sum(axis=0) / 2
        net.last_bias[:] = (
            np.log(np.bincount(played, minlength=len(net.last)) + 0.5) - net.last.sum(axis=1) / 2
        )
        return adam


def _decisions(lesson: Lesson, features: Features) -> Decisions:
    code, bounds = lesson.code, output_bounds(lesson.code)
    sizes, inputs, values, targets = [], [], [], []
    legal = [np.empty((0, bounds[-1]), bool)]
    for batch in lesson.examples(features):
        dense = np.hstack([batch.features, code.flags(batch.levels)])
        present = dense != 0
        sizes.append(present.sum(axis=1))
        inputs.append(np.nonzero(present)[1].astype(np.uint32))
        values.append(dense[present])
        targets.append(np.column_stack([code.combination(h, batch.levels) for h in range(len(code.heads))]))
        if batch.allowed is not None:
            legal.append((~batch.allowed).astype(np.float32) @ np.hstack(code.incidence) == 0)
    return Decisions(
        bounds=np.append(0, np.cumsum(np.concatenate(sizes))),
        inputs=np.concatenate(inputs),
        values=np.concatenate(values),
        targets=np.concatenate(targets),
        legal=np.concatenate(legal),
        output_bounds=bounds,
        unchosen=np.array([len(code.sizes) - head.controls[0] for head in code.heads]),
    )
