"""One network for each player, and one for them all."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from playalike.clones.distribution import Logits
from playalike.clones.dpbm.inputs import situation
from playalike.clones.dpbm.network import Layers
from playalike.clones.dpbm.settings import DpbmSettings
from playalike.clones.dpbm.training import Trainer, layer_shapes, output_bounds
from playalike.clones.lesson import Lesson
from playalike.clones.model import Model
from playalike.core.arrays import Floats, Ints, runs

MOST_THREADS = 8


class DpbmModel(Model):
    """Row `i` of the tensor `weights` is the network of the player with index `i`."""

    Settings = DpbmSettings

    @classmethod
    def fit(cls, lesson: Lesson, settings: DpbmSettings) -> Self:
        features = situation(lesson, settings.last_round)
        trainer = Trainer(lesson, features, settings)
        groups = [np.arange(len(lesson)), *_by_player(lesson.plays.player_index[lesson.chosen])]
        rngs = np.random.default_rng(lesson.seed).spawn(len(groups))
        weights: list[Floats] = []
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            for trained in threads.map(trainer.train, groups, rngs):
                weights.append(trained)
                lesson.report(len(weights) / len(groups))
        return cls(lesson.code, features, lesson.players, settings, {"weights": np.array(weights)}, {})

    def with_player(self, name: str, lesson: Lesson) -> Self:
        trainer = Trainer(replace(lesson, code=self.code), self.features, self.settings)
        trained = trainer.train(np.arange(len(lesson)), np.random.default_rng(lesson.seed))
        weights = np.vstack([self.tensors["weights"], trained])
        return replace(self, players=[*self.players, name], tensors={"weights": weights})

    def logits(self, features: Floats, players: Ints) -> Logits:
        groups = _by_player(players)

        def of_head(head: int, levels: Ints) -> Floats:
            inputs = features
            if head:
                chosen = self.code.starts[self.code.heads[head].controls[0]]
                inputs = np.hstack([features, self.code.flags(levels)[:, :chosen]])
            outputs = slice(*self._output_bounds[head : head + 2])
            logits = np.empty((len(features), len(self.code.heads[head])), np.float32)
            for rows in groups:
                logits[rows] = self._networks[players[rows[0]]].logits(inputs[rows], outputs)
            return logits

        return of_head

    @cached_property
    def _networks(self) -> list[Layers]:
        shapes = layer_shapes(self.code, self.features, self.settings)
        return [Layers.of(weights, shapes) for weights in self.tensors["weights"]]

    @cached_property
    def _output_bounds(self) -> Ints:
        return output_bounds(self.code)


def _by_player(players: Ints) -> list[Ints]:
    """The rows of each player, in the order of their indices."""
    order = np.argsort(players, kind="stable")
    return [order[start:stop] for start, stop in pairwise(runs(players[order]))]
