"""The loop in a world: practise, learn, match skill; and at the end settle each clone's drive."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Literal, Self

import numpy as np

from playalike._util.parallel import one_blas_thread
from playalike._util.progress import stage
from playalike.clones.collection import Clones
from playalike.clones.dataset import Dataset
from playalike.clones.in_play import stand_ins
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.methods.style.tuned import TunedModel
from playalike.clones.quality import DialPoint
from playalike.core.game import Game
from playalike.sim.translation import Translation
from playalike.tuning.learner import Learner
from playalike.tuning.practice import Budget, Practice
from playalike.tuning.scenarios import Scenarios
from playalike.tuning.settings import TuningSettings
from playalike.tuning.skill import SPAN, Skill
from playalike.tuning.worlds.game import GameWorld, TranslatedWorld
from playalike.tuning.worlds.world import World

WARM_UP_ROUNDS = 3
"""The critic and the discriminator learn alone, since their first guesses would mislead the clones."""
SETTLING_SHARE, MOST_SETTLING_ROLLOUTS = 0.25, 200
"""Decisions for settling, as a share of those practised."""
STRENGTHS = (-1.0, 0.0, 1.0)


class Tuner(Learner):
    def __init__(
        self,
        world: World,
        scenarios: Scenarios,
        plain: StyleModel,
        settings: TuningSettings,
        start: TunedModel | None = None,
    ) -> None:
        super().__init__(scenarios, plain, settings, Skill(scenarios, settings), start)
        self.budget = Budget.of(settings, len(scenarios.dataset))
        self._practice = Practice(world, scenarios, self.skill, self.budget, self._playing_rng)

    @classmethod
    def in_game(cls, game: Game, dataset: Dataset, clones: Clones, settings: TuningSettings) -> Self:
        plain = clones.model
        assert isinstance(plain, StyleModel)
        stand_in, _ = stand_ins(game, dataset.plays, clones, settings.others)
        translation = None if plain.spec == game.spec else Translation(plain.spec, game.spec, "A clone")
        if translation:
            dataset = replace(dataset, plays=translation.plays(dataset.plays))
        scenarios = Scenarios.of(dataset, plain, alone=bool(settings.others))
        world = GameWorld(game, scenarios.dataset.plays, stand_in, game.bots().get(settings.others))
        return cls(TranslatedWorld(world, translation) if translation else world, scenarios, plain, settings)

    @property
    def spent(self) -> float:
        # However little time is allowed, the clones are given something to learn from.
        if self.record.steps < 2 * WARM_UP_ROUNDS * self.budget.round:
            return 0.0
        return self.budget.spent(self.record.steps, self.record.seconds)

    @property
    def stopped(self) -> Literal["steps", "time", "divergence"]:
        if self.record.diverged:
            return "divergence"
        return "steps" if self.record.steps >= self.budget.steps else "time"

    def learn(self) -> Iterator[None]:
        """A round at a time. One thread learns from each while the other already plays the next."""
        record, size, began = self.record, self.budget.round, time.monotonic() - self.record.seconds
        with ThreadPoolExecutor(1) as thread, one_blas_thread():
            if self.skill.matched and not record.steps:
                self._practice.evaluate(self.model(), is_whole=True)
                self.skill.begin()
            played = self._practice.round(self.model(), size, self.settings)
            while self.spent < 1 and not record.diverged:
                rate_scale = min(2 - 2 * self.spent, 1.0) if record.steps >= WARM_UP_ROUNDS * size else 0.0
                model, learning = self.model(), thread.submit(self._learn_from, played, rate_scale)
                following = self._practice.round(model, size, self.settings)
                caught, reading = learning.result()
                record.steps, record.seconds = record.steps + size, time.monotonic() - began
                self._record_round(played.model, caught, reading)
                self.skill.adjust(self.spent)
                played = following
                yield
            self._practice.stop()

    def settle(self) -> tuple[TunedModel, list[DialPoint]]:
        """Drives are set by matches in which nothing else changes."""
        model, skill, began = self.model(), self.skill, time.monotonic()
        if not skill.matched:
            return model, []
        skill.restart(np.array([model.drives.found[part] for part in self._scenarios.parts], np.float32))
        wanted, made = SETTLING_SHARE * self.record.steps, 0
        with stage("Matching each clone's skill") as report, one_blas_thread():
            for _ in range(MOST_SETTLING_ROLLOUTS):
                made += self._practice.evaluate(model)
                skill.settle()
                report(made / wanted)
                if made >= wanted or self.record.seconds + time.monotonic() - began > self.budget.seconds:
                    break
            scores = self._practice.measure_scores(model, [strength * SPAN for strength in STRENGTHS])
        self.record.seconds += time.monotonic() - began
        dial = [DialPoint(strength=at, score=score) for at, score in zip(STRENGTHS, scores, strict=True)]
        return self._with_drives(model), dial
