"""Clones play the recorded matches again and again, many at once."""

from collections.abc import Iterator

import numpy as np

from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.arrays import Floats, Ints
from playalike.core.game import Game
from playalike.core.intervals import Figure, means
from playalike.tuning.budget import Budget
from playalike.tuning.experience import Diary, Experience
from playalike.tuning.fixtures import NOBODY, Fixtures
from playalike.tuning.settings import TuningSettings
from playalike.tuning.skill import Skill
from playalike.tuning.wave import Wave

WAVES = 3
"""They start at different times, so that each round holds early play and late."""
FEWEST_MATCHES, USUAL_MATCHES, DECISIONS_IN_A_WAVE = 4, 96, 50_000
"""Much of a step's cost is the same for few matches as for many, so more short ones share a wave."""
WAVES_IN_A_RUN, STEPS_IN_A_ROUND = 20, 16
"""Waves are made small enough to end this often, and to go this far between updates."""


class Practice:
    def __init__(
        self, game: Game, fixtures: Fixtures, skill: Skill, budget: Budget, rng: np.random.Generator
    ) -> None:
        self._game, self._fixtures, self._skill, self._rng = game, fixtures, skill, rng
        seats, decisions = (
            np.mean(np.count_nonzero(fixtures.count, axis=1)),
            fixtures.count.sum(axis=1).mean(),
        )
        most = min(
            budget.round / (WAVES * STEPS_IN_A_ROUND * seats),
            budget.likely_steps / (WAVES_IN_A_RUN * decisions),
            max(USUAL_MATCHES, DECISIONS_IN_A_WAVE / decisions),
        )
        self._size = max(int(most), FEWEST_MATCHES)
        self._waves: list[Wave] = []
        self._schedule = self._in_rotation()

    def round(self, model: TunedModel, decisions: int, settings: TuningSettings) -> Experience:
        """Play on until so many decisions are made. The skill is told of every match that ends."""
        if not self._waves:
            self._waves = [self._started_earlier(model, wave / WAVES) for wave in range(WAVES)]
        diary = Diary(model, decisions, spare=self._size * len(self._game.spec.seats))
        for index in range(WAVES):
            while not self._waves[index].fill(diary, decisions * (index + 1) / WAVES, settings):
                self._skill.note(self._waves[index].results())
                self._waves[index] = self._varied(model)
        return diary.close()

    def exam(self, model: TunedModel) -> int:
        """One wave at the drives as they stand, for the skill to note. Gives the decisions made."""
        wave = self._wave(model, self._next_matches(), 0.0)
        self._skill.note(wave.results())
        return int(wave.clones.decisions.sum())

    def scores_at(self, model: TunedModel, changes: list[float]) -> list[Figure]:
        """What one seat of each match scores with its drive changed. The matches are the same for each."""
        chosen = np.resize(self._rng.permutation(self._fixtures.recorded), 2 * self._size)[:USUAL_MATCHES]
        cloned = self._fixtures.part[chosen] != NOBODY
        seats = (cloned * (1 + self._rng.random(cloned.shape))).argmax(axis=1)
        changed = seats[:, None] == np.arange(cloned.shape[1])
        scores = [self._wave(model, chosen, change * changed).results().scores for change in changes]
        return means(np.transpose(scores)[changed[cloned]], chosen)

    def _varied(self, model: TunedModel) -> Wave:
        luck = self._rng.uniform(-1, 1, (self._size, len(self._game.spec.seats)))
        return self._wave(model, self._next_matches(), self._skill.jitter * luck)

    def _started_earlier(self, model: TunedModel, share: float) -> Wave:
        wave = self._varied(model)
        for _ in range(int(share * np.median(self._fixtures.count.max(axis=1)))):
            wave.step()
        return wave

    def _wave(self, model: TunedModel, chosen: Ints, changes: Floats | float) -> Wave:
        drives = self._skill.drives[self._fixtures.part[chosen]] + changes
        return Wave(self._game, self._fixtures, chosen, model, drives, int(self._rng.integers(2**31)))

    def _next_matches(self) -> Ints:
        return np.fromiter(self._schedule, np.int64, self._size)

    def _in_rotation(self) -> Iterator[int]:
        while True:
            yield from self._rng.permutation(len(self._fixtures.matches)).tolist()
