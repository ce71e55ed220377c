"""The `style` method."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from playalike.clones.distribution import Logits
from playalike.clones.fast import CompiledPolicy
from playalike.clones.frames import Framing
from playalike.clones.lesson import Lesson
from playalike.clones.long_lesson import LongLesson
from playalike.clones.model import Model, Tensors
from playalike.clones.split import held_out, some_stretches
from playalike.clones.style.agents import StyleAgents, compile_policy
from playalike.clones.style.batches import gather
from playalike.clones.style.lapses import PRESENT, Blanks
from playalike.clones.style.network import Network
from playalike.clones.style.plan import plan
from playalike.clones.style.settings import StyleSettings
from playalike.core.agent import Seat
from playalike.core.arrays import Bools, Floats, Ints

VALIDATION_SHARE, VALIDATION_ROWS, VALIDATION_STRETCH = 0.2, 4_000, 20
SPARE_SHARE = 0.06
"""If more than this was set aside to choose the epochs, training starts again with nothing set aside."""
SMALL_LESSON = 15_000
BLIND_EPOCHS = 3
"""Where there is too little play to set any aside."""
ROWS_FOR_A_VECTOR = 30_000


class StyleModel(Model):
    """Its `details` are the reach, epochs and doubt that did best on play set aside from training."""

    Settings = StyleSettings
    streams = True

    @classmethod
    def fit(cls, lesson: Lesson, settings: StyleSettings) -> Self:
        from playalike.clones.style.training import Trainer

        share = min(VALIDATION_SHARE, VALIDATION_ROWS / len(lesson))
        again = share > SPARE_SHARE
        # The tail asks for foresight, as play does; stretches between known ones flatter memorising.
        aside = held_out(lesson.plays, lesson.chosen, share if again else 0, "tail", lesson.seed)
        # Episodes of one step have no tail.
        if not aside.any():
            aside = some_stretches(lesson.plays, lesson.chosen, share, VALIDATION_STRETCH, lesson.seed)
        features, hints = plan(lesson)
        trainer = Trainer(lesson, features, hints, settings)
        longest = 0 if settings.memory else PRESENT
        if aside.any():
            reaches = range(longest, 1 + (PRESENT if len(lesson) <= SMALL_LESSON else longest))
            result = min(trainer.search(aside, reaches), key=lambda tried: tried.loss)
            if again:
                result = trainer.train(result.reach, result.epochs, result.doubt)
        else:
            result = trainer.train(longest, BLIND_EPOCHS, 0)
        details = {"reach": result.reach, "epochs": result.epochs, "doubt": result.doubt}
        return cls(
            lesson.code, features, lesson.players, settings, {**result.weights, "hints": hints}, details
        )

    def finished(self, lesson: Lesson) -> Self:
        return self.finished_on_all(lesson, lesson)

    def finished_on_all(self, sample: Lesson, lesson: Lesson | LongLesson) -> Self:
        from playalike.clones.style.training import Trainer

        features, hints = plan(sample)
        result = Trainer(lesson, features, hints, self.settings).train(**self.details)
        tensors = {**result.weights, "hints": hints}
        return replace(self, code=lesson.code, features=features, players=lesson.players, tensors=tensors)

    def from_less(self, lesson: Lesson, rows: Bools) -> Self:
        """Three times as quick as `fit`: the features stay, and rows that are left over choose the epoch."""
        from playalike.clones.style.training import Trainer

        if len(lesson) <= SMALL_LESSON:
            return super().from_less(lesson, rows)
        spare = lesson.chosen & ~rows
        share = min(VALIDATION_ROWS / spare.sum(), 1)
        aside = some_stretches(lesson.plays, spare, share, VALIDATION_STRETCH, lesson.seed + 1)
        if not aside.any():
            return super().from_less(lesson, rows)
        less, hints = lesson.only(rows | aside), self.tensors["hints"]
        [result] = Trainer(less, self.features, hints, self.settings).search(aside, [self.details["reach"]])
        return replace(self, players=less.players, tensors={**result.weights, "hints": hints})

    @property
    def can_shed_memory(self) -> bool:
        return bool(self.details["reach"] != PRESENT)

    def memoryless(self, lesson: Lesson) -> Self:
        from playalike.clones.style.training import Trainer

        details, hints = self.details | {"reach": PRESENT}, self.tensors["hints"]
        result = Trainer(lesson, self.features, hints, self.settings).train(**details)
        return replace(self, tensors={**result.weights, "hints": hints}, details=details)

    def own_part(self, index: int, lesson: Lesson) -> Tensors:
        from playalike.clones.style.vectors import fit_vector

        data = gather(lesson.sample(ROWS_FOR_A_VECTOR), self.features, [])
        blanks = Blanks(self.features, Framing(self.code))
        vector = fit_vector(self.network, self.tensors, data, blanks, np.random.default_rng(lesson.seed))
        return {"vectors": vector[None]}

    def _only(self, kept: list[int]) -> Self:
        return replace(self, tensors=self.tensors | {"vectors": self.tensors["vectors"][kept]})

    @cached_property
    def network(self) -> Network:
        return Network(self.code, self.features.width, self.tensors["hints"])

    @cached_property
    def compiled_policy(self) -> CompiledPolicy:
        return compile_policy(self)

    def agents_as(self, players: Ints, seats: Sequence[Seat], seed: int) -> StyleAgents:
        return StyleAgents(self, players, self.tensors["vectors"][players], seats, seed)

    def logits(self, features: Floats, players: Ints) -> Logits:
        return self.logits_as(features, self.tensors["vectors"][players])

    def logits_as(self, features: Floats, vectors: Floats) -> Logits:
        network, weights = self.network, self.tensors
        features = features * weights["reach"]
        hidden = network.hidden(np, weights, features, vectors)

        def of_head(head: int, levels: Ints) -> Floats:
            flags = self.code.flags(levels) if head else None
            logits: Floats = network.logits(np, weights, head, features, hidden, flags)
            return logits

        return of_head
