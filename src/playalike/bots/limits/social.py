"""Social limits: keeping to norms even at a cost, and returning favours."""

import numpy as np

from playalike.bots.limits.layer import LimitLayer
from playalike.core.arrays import Bools, Floats, Ints

TRUCE_SECONDS, DEBT_SECONDS = 3.0, 3.0


class NormFollowing(LimitLayer):
    """Refuses `amounts` of the attacks that would pass through a friend, and of breaches of norms."""

    def _set_up(self, seats: int) -> None:
        senses = self._body.senses
        self._attacks = self._body.to_mask(senses.attacks)
        self._friends = [thing.place for thing in senses.things if thing.side == "friend" and thing.place]
        self._refused = np.zeros((seats, len(self._attacks)), bool)

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        # In a turn-based game, the agent would choose the refused action again unless it is masked.
        if masks is not None and not self._body.is_timed:
            narrower = masks & ~self._refused[which]
            can_do = [narrower[:, part].any(axis=1) for part in self._body.spec.mask_slices.values()]
            masks = np.where(np.all(can_do, axis=0)[:, None], narrower, masks)
        return super().act(which, observations, masks)

    def _modify(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        body, obeys = self._body, self._draw(self._amounts[which])
        unsafe = obeys & body.uses(actions, self._attacks) & self._through_a_friend(observations, actions)
        vetoed = obeys & np.any([norm(observations, actions) for norm in body.game.norms.values()], axis=0)
        self._refused[which] = body.pressed(actions) & (vetoed[:, None] | (unsafe[:, None] & self._attacks))
        actions = body.without(unsafe[:, None] & self._attacks, actions, masks, self._random)
        return np.where(vetoed[:, None], body.at_rest(actions, masks, self._random), actions)

    def _through_a_friend(self, observations: Floats, actions: Floats) -> Bools:
        body, senses, crosses = self._body, self._body.senses, np.zeros(len(actions), bool)
        if not self._friends or not senses.place or not (senses.facing or len(senses.aim) == 2):
            return crosses
        own = body.position(observations, senses.place)
        if len(senses.aim) == 2:
            first, second = actions[:, body.indices(senses.aim, "act")].T
            line = first + 1j * second - own
            reach, way = np.abs(line) + senses.girth, np.exp(1j * np.angle(line))
        else:
            reach, way = np.full(len(own), np.inf), body.facing(observations)
        for friend in self._friends:
            along = (body.position(observations, friend) - own) * way.conj()
            crosses |= (along.real > 1e-3) & (along.real < reach) & (np.abs(along.imag) < senses.girth)
        return crosses


class Reciprocity(LimitLayer):
    """It returns `amounts` of the favours done by others. In a game with none, holding fire is one."""

    def _set_up(self, seats: int) -> None:
        body = self._body
        self._favours, self._attacks = body.to_mask(body.senses.favours), body.to_mask(body.senses.attacks)
        self._owed, self._peace = np.zeros((2, seats))
        self._is_willing = self._draw(self._amounts)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        body = self._body
        helped = which[body.uses(others, self._favours).any(axis=1) & self._draw(self._amounts[which])]
        attacked = which[body.uses(others, self._attacks).any(axis=1)]
        # Only the others' own decisions can show that they hold their fire.
        self._peace[which] += body.step * ~np.isnan(others).all(axis=(1, 2))
        self._owed[helped], self._peace[attacked] = DEBT_SECONDS, 0
        self._is_willing[attacked] = self._draw(self._amounts[attacked])
        super().outcome(which, afters, rewards, others)

    def _modify(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        body = self._body
        if body.senses.favours:
            kind = body.with_one_of(self._favours, actions, masks, self._random)
            repays = (self._owed[which] > 0) & body.uses(kind, self._favours)
            self._owed[which] = np.where(repays, 0, self._owed[which] - body.step)
            return np.where(repays[:, None], kind, actions)
        # Willingness is drawn again now and then, or two willing players would never fight.
        again = which[self._draw(np.full(len(which), body.step / TRUCE_SECONDS))]
        self._is_willing[again] = self._draw(self._amounts[again])
        holds_fire = (self._peace[which] > TRUCE_SECONDS) & self._is_willing[which]
        return body.without(holds_fire[:, None] & self._attacks, actions, masks, self._random)
