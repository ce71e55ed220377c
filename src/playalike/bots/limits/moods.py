"""People grow tired, lose their temper, pause, and fool about."""

import math

import numpy as np

from playalike.bots.limits.layer import LimitLayer, OutcomeLayer, RandomIntervals
from playalike.core.arrays import Bools, Floats, Ints

WEARY_SECONDS, MOST_LAPSES, LAPSE_SECONDS = 600.0, 0.9, 0.5
TEMPER_SECONDS, RASH_SECONDS = 4.0, 0.2
PAUSE_SECONDS, PAUSE_SPREAD = 0.5, 1.2
FROLIC_SECONDS, CALM_SECONDS = 0.6, 3.0


class Fatigue(LimitLayer):
    """Lapses grow through a match, until after ten minutes they fill `amounts` of the time."""

    def _set_up(self, seats: int) -> None:
        self._seconds = np.zeros(seats)
        self._lapses = RandomIntervals(seats, LAPSE_SECONDS / self._body.step, 0.5, self._random)

    def _modify(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        self._seconds[which] += self._body.step
        shares = np.minimum(self._amounts[which] * self._seconds[which] / WEARY_SECONDS, MOST_LAPSES)
        lapsing, _ = self._lapses.step(which, shares)
        return np.where(lapsing[:, None], self._body.at_rest(actions, masks, self._random), actions)


class Tilt(OutcomeLayer):
    """After a setback it attacks, or else does anything, at first in `amounts` of its decisions."""

    def _set_up(self, seats: int) -> None:
        super()._set_up(seats)
        body = self._body
        self._temper, self._cooling = np.zeros(seats), math.exp(-body.step / TEMPER_SECONDS)
        self._rash = body.to_mask(body.senses.attacks) | (not body.senses.attacks)

    def _modify(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        setbacks = -self._outcomes.pop(which, observations).clip(None, 0)
        temper = self._temper[which] = np.minimum(self._temper[which] * self._cooling + setbacks, 1)
        # Scaled by the step, so that a higher tick rate does not mean more rash presses.
        is_rash = self._draw(self._amounts[which] * temper * min(self._body.step / RASH_SECONDS, 1))
        rash = self._body.with_one_of(self._rash, actions, masks, self._random)
        return np.where(is_rash[:, None], rash, actions)


class Pauses(LimitLayer):
    """It pauses for `amounts` of the time."""

    def _set_up(self, seats: int) -> None:
        self._pauses = RandomIntervals(seats, PAUSE_SECONDS / self._body.step, PAUSE_SPREAD, self._random)

    def _modify(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        pausing, _ = self._pauses.step(which, self._amounts[which])
        return np.where(pausing[:, None], self._body.at_rest(actions, masks, self._random), actions)


class Playfulness(OutcomeLayer):
    """While nothing is at stake, it fools about for `amounts` of the time."""

    def _set_up(self, seats: int) -> None:
        super()._set_up(seats)
        body = self._body
        self._frolics, self._calm = body.to_mask(body.senses.frolics), np.full(seats, CALM_SECONDS)
        self._intervals = RandomIntervals(seats, FROLIC_SECONDS / body.step, 0.5, self._random)
        self._doing = np.tile(body.idle, (seats, 1))

    def _modify(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        body, is_hurt = self._body, self._outcomes.pop(which, observations) < 0
        calm = self._calm[which] = np.where(is_hurt, 0, self._calm[which] + body.step)
        playing, begins = self._intervals.step(which, self._amounts[which])
        still = np.where(np.isnan(body.idle) | (not body.is_timed), actions, body.idle)
        drawn = body.with_one_of(self._frolics, still, masks, self._random)
        doing = self._doing[which] = np.where(begins[:, None], drawn, self._doing[which])
        playing &= (calm >= CALM_SECONDS) & body.is_legal(doing, masks) & body.uses(doing, self._frolics)
        return np.where(playing[:, None], doing, actions)
