"""Skill matching from few matches: what all the clones lack moves them all."""

import numpy as np

from playalike.core.arrays import Floats
from playalike.tuning.scenarios import NOBODY, Scenarios
from playalike.tuning.settings import TuningSettings
from playalike.tuning.skill import LARGEST_DRIVE, Results, Skill

SEATS_IN_A_SCORE = 8
OPENING_GAIN, GAIN_OF_A_RUN, LARGEST_OWN_GAIN = 2.0, 6.0, 0.5
MATCHES_TO_STAND_ALONE = 8
"""Once each part has played so many, half of what moves it is its own scores."""
SETTLING_GAIN, SETTLING_DOUBT = 1.2, 12


class PooledSkill(Skill):
    def __init__(self, scenarios: Scenarios, settings: TuningSettings) -> None:
        super().__init__(scenarios, settings)
        cloned = scenarios.part != NOBODY
        parts, counts = scenarios.part[cloned], np.bincount(scenarios.part[cloned])
        # A new match has none of the luck of the recorded one that it is set beside.
        self._targets = (np.bincount(parts, scenarios.scores[cloned]) / counts)[scenarios.part]
        self._latest: list[Results] = []
        self._moved_at = self._seats_settled = 0.0

    def note(self, results: Results) -> None:
        super().note(results)
        self._latest = [*self._latest, results][-SEATS_IN_A_SCORE:]
        latest = Results.join(self._latest)
        shortfalls = self._targets[latest.matches, latest.seats] - latest.scores
        self.score, self.miss = self.target - float(shortfalls.mean()), float(np.abs(shortfalls).mean())

    def begin(self) -> None:
        self._move_together(OPENING_GAIN)

    def adjust(self, spent: float) -> None:
        if self._counts.any():
            self._move_together(GAIN_OF_A_RUN * (spent - self._moved_at))
            self._moved_at = spent

    def restart(self, drives: Floats, spent: float = 0.0) -> None:
        super().restart(drives, spent)
        self._moved_at = spent

    def settle(self) -> None:
        if seats := self._counts.sum():
            self._seats_settled += seats
            self._move_together(SETTLING_GAIN * seats / (self._seats_settled + SETTLING_DOUBT))

    def _move_together(self, gain: float) -> None:
        if self.matched and (seats := self._counts.sum()):
            errors = np.clip(self._shortfalls / np.maximum(self._counts, 1) / self.spread, -1, 1)
            # One that cannot get there would drive the others on for ever.
            errors[self.drives * np.sign(errors) >= LARGEST_DRIVE] = 0
            shares, played = self._counts / seats, self._noted / len(errors)
            own = gain * played / (played + MATCHES_TO_STAND_ALONE)
            # A part plays one match in so many, and must move as far over the run.
            own = np.minimum(own * shares * len(shares), LARGEST_OWN_GAIN)
            drives = self.drives + gain * (shares @ errors) + own * errors
            drives -= (own * errors).mean() + self._is_zero_sum * drives.mean()
            self.drives = np.clip(drives, -LARGEST_DRIVE, LARGEST_DRIVE).astype(np.float32)
        self._shortfalls[:] = self._counts[:] = 0
