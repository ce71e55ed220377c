"""Clones play the recorded matches again and again, many at once, within a budget of steps or time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.arrays import Floats, Ints
from playalike.stats.intervals import Figure, means
from playalike.tuning.buffer import Experience, RolloutBuffer
from playalike.tuning.rollout import TrainingRollout
from playalike.tuning.scenarios import NOBODY, Scenarios
from playalike.tuning.settings import TuningSettings
from playalike.tuning.skill import Results, Skill
from playalike.tuning.worlds.world import World

STEPS_FOR_A_DECISION, USUAL_STEPS = 60, (1_000_000, 7_000_000)
STEPS_A_SECOND = 30_000
"""A rough guess, only for sizing the rounds of a run that is limited by time."""
USUAL_MINUTES = 7.0
LEARNING_SHARE = 0.88
"""Of the time. The rest is left for settling each clone's skill."""
SMALLEST_ROUND, LARGEST_ROUND, FEWEST_ROUNDS = 1024, 32_768, 40
LARGEST_FROM_SCRATCH = 8192
"""PPO moves a policy only so far in a round, and a random one has far to go."""
MOST_EVALUATED = 2000
PRIORITY = 3.0
"""A scenario is played this much more often for each spread by which its clones fall short."""
ROLLOUTS = 3
"""They start at different times, so that each round holds early play and late."""
FEWEST_MATCHES, USUAL_MATCHES, DECISIONS_IN_A_ROLLOUT = 4, 96, 50_000
"""Much of a step's cost is the same for few matches as for many, so more short ones share a rollout."""
ROLLOUTS_IN_A_RUN, STEPS_IN_A_ROUND = 14, 16
"""Rollouts are made small enough to end this often, and to go this far between updates."""


@dataclass(frozen=True)
class Budget:
    steps: float
    seconds: float
    """Either may be infinite."""
    largest_round: int = LARGEST_ROUND

    @classmethod
    def of(cls, settings: TuningSettings, decisions: int) -> Self:
        largest = LARGEST_FROM_SCRATCH if settings.explores else LARGEST_ROUND
        if settings.steps or settings.minutes:
            return cls(settings.steps or math.inf, 60 * settings.minutes or math.inf, largest)
        return cls(int(np.clip(STEPS_FOR_A_DECISION * decisions, *USUAL_STEPS)), 60 * USUAL_MINUTES, largest)

    @property
    def likely_steps(self) -> float:
        return min(self.steps, self.seconds * STEPS_A_SECOND)

    @property
    def round(self) -> int:
        """The decisions between two updates: a power of two."""
        wanted = np.clip(self.likely_steps / FEWEST_ROUNDS, SMALLEST_ROUND, self.largest_round)
        return 1 << int(math.log2(wanted))

    def spent(self, steps: int, seconds: float) -> float:
        """The share that is gone. Beside a step limit, the clock counts only once it is sure to be the
        first to run out, so that a run that ends in time does not depend on the machine's speed.
        """
        by_clock = seconds / (LEARNING_SHARE * self.seconds)
        return min(by_clock if math.isinf(self.steps) else max(steps / self.steps, 2 * by_clock - 1), 1.0)


class Practice:
    def __init__(
        self, world: World, scenarios: Scenarios, skill: Skill, budget: Budget, rng: np.random.Generator
    ) -> None:
        self._world, self._scenarios, self._skill, self._rng = world, scenarios, skill, rng
        seats, decisions = (
            np.mean(np.count_nonzero(scenarios.count, axis=1)),
            scenarios.count.sum(axis=1).mean(),
        )
        most = min(
            budget.round / (ROLLOUTS * STEPS_IN_A_ROUND * seats),
            budget.likely_steps / (ROLLOUTS_IN_A_RUN * decisions),
            max(USUAL_MATCHES, DECISIONS_IN_A_ROLLOUT / decisions),
        )
        self._size = max(int(most), FEWEST_MATCHES)
        self._rollout_count = min(ROLLOUTS, world.copies or ROLLOUTS)
        self._width = min(self._size, world.copies // self._rollout_count) if world.copies else self._size
        """The matches in a rollout of practice. An evaluation has `_size`, in batches if need be."""
        self._rollouts: list[TrainingRollout] = []
        self._unnoted: list[Results] = []
        self._buffers: list[RolloutBuffer] = []
        self._schedule = self._cycle_matches()

    def round(self, model: TunedModel, decisions: int, settings: TuningSettings) -> Experience:
        """Play on until so many decisions are made. The skill is told of every match that ends.

        The experience lasts until the round after next.
        """
        count = self._rollout_count
        if not self._rollouts:
            self._rollouts = [self._start_midway(model, rollout / count) for rollout in range(count)]
            self._buffers = [
                RolloutBuffer(model, decisions, self._width * self._scenarios.part.shape[1]) for _ in range(2)
            ]
        self._buffers.reverse()
        buffer = self._buffers[0]
        buffer.clear(model)
        for index in range(count):
            while not self._rollouts[index].fill(buffer, decisions * (index + 1) / count, settings):
                self._note(self._rollouts[index].results())
                self._rollouts[index] = self._start_varied(model)
        return buffer.close()

    def stop(self) -> None:
        """Give up the matches that are under way, which leaves the world's copies free for evaluation."""
        while self._rollouts:
            self._rollouts.pop().close()

    def evaluate(self, model: TunedModel, is_whole: bool = False) -> int:
        """One rollout at the drives as they stand, for the skill to note. Gives the decisions made.

        A whole one has every scenario or, of very many, an even spread.
        """
        count = len(self._scenarios.matches)
        chosen = (
            np.arange(0, count, count // MOST_EVALUATED + 1) if is_whole else self._next_matches(self._size)
        )
        results, decisions = self._play_out(model, chosen, np.zeros((len(chosen), 1), np.float32))
        self._skill.note(results)
        return decisions

    def measure_scores(self, model: TunedModel, changes: list[float]) -> list[Figure]:
        """What one seat of each match scores with its drive changed. The matches are the same for each."""
        chosen = np.resize(self._rng.permutation(self._scenarios.recorded), self._size)[:USUAL_MATCHES]
        cloned = self._scenarios.part[chosen] != NOBODY
        seats = (cloned * (1 + self._rng.random(cloned.shape))).argmax(axis=1)
        changed = seats[:, None] == np.arange(cloned.shape[1])
        scores = [self._play_out(model, chosen, change * changed)[0].scores for change in changes]
        return means(np.transpose(scores)[changed[cloned]], chosen)

    def _note(self, results: Results) -> None:
        """Narrow rollouts are noted together, since a match or two say little of skill."""
        self._unnoted.append(results)
        if len(self._unnoted) * self._width >= self._size:
            self._skill.note(Results.join(self._unnoted))
            self._unnoted = []

    def _play_out(self, model: TunedModel, chosen: Ints, changes: Floats) -> tuple[Results, int]:
        """As many at a time as the world allows. Also gives the decisions made."""
        at_once, parts, decisions = self._world.copies or len(chosen), [], 0
        for start in range(0, len(chosen), at_once):
            rollout = self._start_rollout(
                model, chosen[start : start + at_once], changes[start : start + at_once]
            )
            parts.append(rollout.results())
            decisions += int(rollout.decisions.sum())
        return Results.join(parts), decisions

    def _start_varied(self, model: TunedModel) -> TrainingRollout:
        jitter = self._rng.uniform(-1, 1, (self._width, self._scenarios.part.shape[1]))
        return self._start_rollout(model, self._next_matches(self._width), self._skill.jitter * jitter)

    def _start_midway(self, model: TunedModel, share: float) -> TrainingRollout:
        rollout = self._start_varied(model)
        for _ in range(int(share * np.median(self._scenarios.count.max(axis=1)))):
            rollout.step()
        return rollout

    def _start_rollout(self, model: TunedModel, chosen: Ints, changes: Floats) -> TrainingRollout:
        drives = self._skill.drives[self._scenarios.part[chosen]] + changes
        return TrainingRollout(self._world, self._scenarios, chosen, model, drives, self._rng)

    def _next_matches(self, count: int) -> Ints:
        return np.fromiter(self._schedule, np.int64, count)

    def _cycle_matches(self) -> Iterator[int]:
        while True:
            weights = 1 + PRIORITY * self._skill.needs
            counts = np.floor(weights / weights.mean() + self._rng.random(len(weights))).astype(int)
            yield from self._rng.permutation(np.repeat(np.arange(len(weights)), counts)).tolist()
