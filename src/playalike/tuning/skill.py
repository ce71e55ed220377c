"""Skill matching: each part's drive rises or falls until its clone scores what its player did."""

from dataclasses import astuple, dataclass
from typing import Self

import numpy as np
from scipy.signal import lfilter

from playalike.core.arrays import Floats, Ints
from playalike.tuning.scenarios import NOBODY, Scenarios
from playalike.tuning.settings import MATCH_SKILL, TuningSettings

NATS = 20.0
"""The reward, at a drive of 1, for one standard deviation of the players' returns."""
JITTER = 0.3
"""Practice varies each seat's drive by up to this, so that the network learns what drive does."""
SPAN = 0.6
"""The change of drive that a strength of 1 stands for."""
LEAST_SPREAD = 0.33
LARGEST_DRIVE = 2.0
GAIN_OF_A_RUN, LARGEST_GAIN = 8.0, 0.2
OPENING_GAIN = 0.6
USUAL_GAP = 0.3
"""In spreads: how far a clone's true skill tends to be from its player's, beyond what its set-up explains."""
SEATS_FOR_A_MERIT = 100
"""Fewer results than this could pass for a divergence by luck."""
SETTLING_GAIN, SETTLING_DOUBT = 1.5, 3


@dataclass(frozen=True)
class Results:
    """One entry for each cloned seat of some finished matches."""

    matches: Ints
    seats: Ints
    scores: Floats

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))


class Skill:
    """Where skill is not matched, drives stay 0 and the game's reward has one fixed weight."""

    def __init__(self, scenarios: Scenarios, settings: TuningSettings) -> None:
        self._scenarios, parts = scenarios, len(scenarios.parts)
        self.swing = _swing(scenarios, settings.discount)
        """In points: the unit in which the game's reward is learnt."""
        scored = np.nan_to_num(scenarios.dataset.plays.rewards()).any()
        self.matched = bool(settings.game_reward == MATCH_SKILL and scored)
        self.jitter = JITTER * self.matched
        self._weight = 0.0 if isinstance(settings.game_reward, str) else settings.game_reward
        real = slice(scenarios.recorded)
        targets = scenarios.scores[real][scenarios.part[real] != NOBODY]
        self._targets, self.target = scenarios.scores, float(targets.mean())
        # Players who all score alike would otherwise make every small miss look large, and the drives swing.
        self.spread = max(float(targets.std()), LEAST_SPREAD * float(np.abs(targets).mean()), self.swing)
        self.drives = np.zeros(parts, np.float32)
        self.needs = np.zeros(len(scenarios.matches))
        """For each scenario, how far short its clones last fell, in spreads."""
        self.score: float | None = None
        self.miss: float | None = None
        self.merit: float | None = None
        """How near the latest scores are to what is wanted, in spreads of the players' scores."""
        self._noted = 0
        self._noise = _measure_noise(scenarios) / (USUAL_GAP * self.spread) ** 2
        self._setups = np.unique([str(setup) for _, setup in scenarios.parts], return_inverse=True)[1]
        # Then clones only take points from each other, and their scores say nothing of their usual drive.
        totals = (scenarios.scores[real] * (scenarios.part[real] != NOBODY)).sum(axis=1)
        self._is_zero_sum = bool(np.abs(totals).max() < 1e-3 * self.spread)
        self._shortfalls, self._counts, self._adjusted_at, self._settled = np.zeros((4, parts))

    def weights(self, drives: Floats) -> Floats:
        """What a swing of the game's reward is worth at these drives."""
        return NATS * drives + self._weight * self.swing

    def note(self, results: Results) -> None:
        places = results.matches, results.seats
        part, shortfalls = self._scenarios.part[places], self._targets[places] - results.scores
        np.add.at(self._shortfalls, part, shortfalls)
        np.add.at(self._counts, part, 1)
        if self.matched:
            self.needs[results.matches] = np.clip(shortfalls / self.spread, 0, 2)
        # Against the same matches' targets, so that it does not depend on which were played.
        self.score, self.miss = self.target - float(shortfalls.mean()), float(np.abs(shortfalls).mean())
        merit = (-self.miss if self.matched else self.score * float(np.sign(self._weight))) / self.spread
        self._noted += len(part)
        share = min(len(part) / min(self._noted, SEATS_FOR_A_MERIT), 1)
        self.merit = share * merit + (1 - share) * (self.merit or 0)

    def adjust(self, spent: float) -> None:
        """While the network learns. Over a run each part has the same gain, however often it plays."""
        gains = np.minimum(GAIN_OF_A_RUN * (spent - self._adjusted_at), LARGEST_GAIN)
        self._adjusted_at[self._counts > 0] = spent
        self._move(gains * min(2.2 - 2 * spent, 1))

    def begin(self) -> None:
        """One large step from the clones' first scores, which a short run would take too long to make."""
        self._move(np.full(len(self.drives), OPENING_GAIN))

    def restart(self, drives: Floats, spent: float = 0.0) -> None:
        self.drives, self._adjusted_at[:] = drives, spent
        self._shortfalls[:] = self._counts[:] = 0

    def settle(self) -> None:
        """Once the network is fixed: ever smaller steps, as in Robbins and Monro's root finding."""
        self._settled += self._counts
        self._move(SETTLING_GAIN * self._counts / (self._settled + SETTLING_DOUBT))

    def _move(self, gains: Floats) -> None:
        if self.matched:
            errors = np.clip(self._shortfalls / np.maximum(self._counts, 1) / self.spread, -1, 1)
            drives = self.drives + gains * errors
            # As a prior would, this keeps a clone from chasing what was only its player's luck.
            usual = (np.bincount(self._setups, drives) / np.bincount(self._setups))[self._setups]
            drives = usual + (drives - usual) / (1 + gains * self._noise)
            drives -= self._is_zero_sum * drives.mean()
            self.drives = np.clip(drives, -LARGEST_DRIVE, LARGEST_DRIVE).astype(np.float32)
        self._shortfalls[:] = self._counts[:] = 0


def _measure_noise(scenarios: Scenarios) -> Floats:
    """The variance of each part's mean recorded score. It is 0 if nobody played a set-up twice."""
    part, scores = scenarios.part[: scenarios.recorded], scenarios.scores[: scenarios.recorded]
    part, scores = part[part != NOBODY], scores[part != NOBODY]
    matches = np.maximum(np.bincount(part, minlength=len(scenarios.parts)), 1)
    means = np.bincount(part, scores, len(matches)) / matches
    noise: Floats = ((scores - means[part]) ** 2).sum() / max((matches - 1).sum(), 1) / matches
    return noise


def _swing(scenarios: Scenarios, discount: float) -> float:
    """The standard deviation of the players' discounted returns, or 1 if they never score."""
    dataset = scenarios.dataset
    rewards = np.nan_to_num(dataset.plays.rewards())[dataset.chosen][scenarios.rows]
    stints = np.split(rewards, np.unique(scenarios.first)[1:])
    returns = [lfilter([1], [1, -discount], stint[::-1]) for stint in stints if len(stint)]
    return float(np.concatenate(returns).std()) or 1.0
