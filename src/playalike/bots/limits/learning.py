"""People learn within a match: from their mistakes, from being stuck, and from an opponent's habits."""

import math

import numpy as np

from playalike.bots.limits.layer import LimitLayer, OutcomeLayer
from playalike.core.arrays import Bools, Floats, Ints

BLAME_SECONDS, REGRET_SECONDS = 0.7, 20.0
"""How long a press can be blamed for a setback, and how long the blame is remembered."""
TURN_FADING = 0.7
ESCAPE_SECONDS, NEAR = 0.5, 0.02
"""How long it tries another way; and the share of the map within which it has not moved."""
FEWEST_TRIES, CLEAR_GAIN, HABIT_SECONDS = 3.0, 0.2, 120.0


class CreditAssignment(OutcomeLayer):
    """Attributes each success or setback to the latest presses."""

    def _set_up(self, seats: int) -> None:
        super()._set_up(seats)
        body = self._body
        self._is_press = ~body.pressed(body.idle)
        self._fading = math.exp(-body.step / BLAME_SECONDS) if body.is_timed else 0.0
        if not body.is_timed:
            deeds = body.to_mask(body.senses.moves) | body.to_mask(body.senses.attacks)
            # What happens after a turn is due to the moves and attacks in it, not to the key that ends it.
            if deeds.any():
                self._is_press, self._fading = deeds, TURN_FADING
        self._held = np.zeros((seats, body.spec.mask_width), bool)

    def _presses(self, which: Ints, actions: Floats) -> Bools:
        """The new presses, as a mask. In real time, a held key counts only once."""
        down = self._body.pressed(actions) & self._is_press
        fresh: Bools = down & ~(self._held[which] & self._body.is_timed)
        self._held[which] = down
        return fresh


class MistakeAvoidance(CreditAssignment):
    """What led to a setback is avoided for a while, at first in `amounts` of the chances to repeat it."""

    def _set_up(self, seats: int) -> None:
        super()._set_up(seats)
        self._blame, self._regret = np.zeros((2, *self._held.shape))
        self._avoided = np.zeros_like(self._held)
        self._healing = math.exp(-self._body.step / REGRET_SECONDS)

    def _modify(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        body, blame = self._body, self._blame[which]
        regret = (
            self._regret[which] * self._healing - self._outcomes.pop(which, observations)[:, None] * blame
        )
        regret = self._regret[which] = regret.clip(0, 1)
        # The choice is drawn again only now and then. Drawn at every step, it would soon give way.
        anew = self._draw(np.full(len(which), 1 - self._fading))
        drawn = self._random.random(regret.shape) < self._amounts[which, None] * regret
        avoided = self._avoided[which] = np.where(anew[:, None], drawn, self._avoided[which])
        actions = body.without(avoided, actions, masks, self._random)
        self._blame[which] = np.maximum(blame * self._fading, self._presses(which, actions))
        return actions


class OpponentAdaptation(CreditAssignment):
    """It learns what pays after each input of an opponent, and does so in `amounts` of the clear cases."""

    def _set_up(self, seats: int) -> None:
        super()._set_up(seats)
        width = self._body.spec.mask_width
        self._cue = np.zeros(seats, np.int64)
        self._credit, self._tries, self._gains = np.zeros((3, seats, width, width), np.float32)
        self._forgetting = math.exp(-self._body.step / HABIT_SECONDS)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        theirs = self._body.pressed(others[:, 0]) & self._is_press
        # Where they press several, the last control is most often the one that does something.
        latest = theirs.shape[1] - 1 - theirs[:, ::-1].argmax(axis=1)
        self._cue[which] = np.where(theirs.any(axis=1), latest, self._cue[which])
        super().outcome(which, afters, rewards, others)

    def _modify(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        body, cue, news = self._body, self._cue[which], self._outcomes.pop(which, observations)
        self._gains[which] = self._gains[which] * self._forgetting + news[:, None, None] * self._credit[which]
        self._tries[which] *= self._forgetting
        self._credit[which] *= self._fading
        worth = self._gains[which, cue] / (self._tries[which, cue] + FEWEST_TRIES)
        meant = body.pressed(actions) & self._is_press
        best = np.where(self._is_press & (True if masks is None else masks), worth, -np.inf).max(axis=1)
        is_clear = meant.any(axis=1) & (best > np.where(meant, worth, -np.inf).max(axis=1) + CLEAR_GAIN)
        better = body.with_one_of(self._is_press & (worth == best[:, None]), actions, masks, self._random)
        actions = np.where((is_clear & self._draw(self._amounts[which]))[:, None], better, actions)
        presses = self._presses(which, actions)
        self._tries[which, cue] += presses
        self._credit[which, cue] = np.maximum(self._credit[which, cue], presses)
        return actions


class StuckRecovery(LimitLayer):
    """After `amounts` seconds of trying to move and getting nowhere, it tries another way."""

    def _set_up(self, seats: int) -> None:
        body = self._body
        self._moves = body.to_mask(body.senses.moves)
        self._near = NEAR * body.bounds(body.senses.place or ())[2].max()
        self._anchor, self._stuck, self._escape = np.full(seats, np.nan, complex), *np.zeros((2, seats))
        self._way = np.tile(body.idle, (seats, 1))
        self._aim = body.indices(body.senses.aim, "act") if len(body.senses.aim) == 2 else None

    def _modify(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        body, place = self._body, self._body.position(observations, self._body.senses.place)
        has_moved = ~(np.abs(place - self._anchor[which]) <= self._near)
        self._anchor[which] = np.where(has_moved, place, self._anchor[which])
        stuck = np.where(has_moved, 0, self._stuck[which]) + body.step * body.uses(actions, self._moves)
        escape = self._escape[which] - body.step
        if (gives_up := stuck > self._amounts[which] + body.step).any():
            self._way[which[gives_up]] = self._other_way(actions, masks)[gives_up]
        self._stuck[which] = stuck * ~gives_up
        self._escape[which] = np.where(gives_up, ESCAPE_SECONDS, escape)
        escaping = (self._escape[which] > 0) & body.is_legal(self._way[which], masks)
        return np.where(escaping[:, None], self._way[which], actions)

    def _other_way(self, actions: Floats, masks: Bools | None) -> Floats:
        body, random = self._body, self._random
        if self._aim is None:
            still = np.where(np.isnan(body.idle), actions, body.idle)
            return body.with_one_of(self._moves & ~body.pressed(actions), still, masks, random)
        low, _, span = body.bounds(body.senses.aim, "act")
        way = actions.copy()
        way[:, self._aim] = low + span * random.random((len(way), 2))
        return way
