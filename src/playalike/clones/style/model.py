"""The `style` method."""

from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from playalike.clones.distribution import Logits
from playalike.clones.features import Features
from playalike.clones.lesson import Lesson
from playalike.clones.model import Model
from playalike.clones.split import some_stretches
from playalike.clones.style.batches import gather, stream
from playalike.clones.style.network import Network
from playalike.clones.style.plan import plan
from playalike.clones.style.settings import StyleSettings
from playalike.core.arrays import Floats, Ints
from playalike.core.errors import InputError

VALIDATION_SHARE = 0.15
VALIDATION_ROWS = 4_000
VALIDATION_STRETCH = 20
SPARE_SHARE = 0.06
"""If more than this was set aside to find the best epoch, training starts again with nothing set aside."""
BLIND_EPOCHS = 3
"""Where there is too little play to set any aside."""
ROWS_FOR_A_VECTOR = 30_000


class StyleModel(Model):
    Settings = StyleSettings

    @classmethod
    def fit(cls, lesson: Lesson, settings: StyleSettings) -> Self:
        share = min(VALIDATION_SHARE, VALIDATION_ROWS / len(lesson))
        aside = some_stretches(lesson.plays, lesson.chosen, share, VALIDATION_STRETCH, lesson.seed + 1)
        planned = plan(lesson)
        if not aside.any():
            return cls._trained(lesson, settings, planned, BLIND_EPOCHS)
        model = cls._trained(lesson.only(~aside), settings, planned, validation=lesson.only(aside))
        return (
            cls._trained(lesson, settings, planned, model.details["epochs"]) if share > SPARE_SHARE else model
        )

    def finished(self, lesson: Lesson) -> Self:
        return self._trained(lesson, self.settings, plan(lesson), self.details["epochs"])

    @classmethod
    def _trained(
        cls,
        lesson: Lesson,
        settings: StyleSettings,
        planned: tuple[Features, Ints],
        epochs: int | None = None,
        validation: Lesson | None = None,
    ) -> Self:
        from playalike.clones.style.training import STEPS_A_CALL, Schedule, train

        features, hints = planned
        rng, players = np.random.default_rng(lesson.seed), lesson.players
        network, schedule = Network(lesson.code, features.width, hints), Schedule(len(lesson))
        batches = stream(lesson, features, players, (STEPS_A_CALL, schedule.batch), rng)
        first = next(batches)
        centre = first.features.mean(axis=(0, 1), dtype=np.float32)
        weights, epochs = train(
            network,
            network.initial(centre, settings.width, settings.vector, len(players), rng),
            chain([first], batches),
            schedule,
            settings,
            min(epochs or schedule.most_epochs(settings.effort), schedule.most_epochs(settings.effort)),
            None if validation is None else gather(validation, features, players),
            rng,
            lesson.report,
        )
        if not epochs or not all(np.isfinite(value).all() for value in weights.values()):
            raise InputError("Training diverged. Try a lower learning_rate.")
        return cls(lesson.code, features, players, settings, {**weights, "hints": hints}, {"epochs": epochs})

    def with_player(self, name: str, lesson: Lesson) -> Self:
        from playalike.clones.style.training import fit_vector

        data = gather(lesson.sample(ROWS_FOR_A_VECTOR), self.features, [])
        vector = fit_vector(self._network, self.tensors, data, np.random.default_rng(lesson.seed))
        tensors = {**self.tensors, "vectors": np.vstack([self.tensors["vectors"], vector])}
        return replace(self, players=[*self.players, name], tensors=tensors)

    @cached_property
    def _network(self) -> Network:
        return Network(self.code, self.features.width, self.tensors["hints"])

    def logits(self, features: Floats, players: Ints) -> Logits:
        network, weights = self._network, self.tensors
        hidden = network.hidden(np, weights, features, weights["vectors"][players])

        def of_head(head: int, levels: Ints) -> Floats:
            logits: Floats = network.logits(
                np, weights, head, features, hidden, self.code.flags(levels) if head else None
            )
            return logits

        return of_head
