"""A clone as a search's prior, to lean it towards the moves that people make."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np

from playalike.core.agent import Player, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError
from playalike.core.spec import Choice, Spec
from playalike.sim.translation import agents_for


@runtime_checkable
class TakesPrior(Protocol):
    def with_prior(self, prior: Player | Policy) -> Policy:
        """The same way to play, but leaning. A bare policy is asked for the seats' own players."""


class Prior:
    """Says what a clone would do in each seat. Keep it up to date with `watch` and `outcome`."""

    def __init__(self, prior: Player | Policy, spec: Spec, seats: Sequence[Seat], seed: int) -> None:
        if isinstance(prior, Player):
            seats, prior = [replace(seat, player=prior.name) for seat in seats], prior.policy
        self._agents, self._spec, self._name = agents_for(prior, spec, seats, seed), spec, seats[0].player
        self.watch, self.outcome = self._agents.watch, self._agents.outcome

    def chances(self, seat: int, observation: Floats, mask: Bools | None, actions: Floats) -> Floats:
        """The probability of each action, taking controls as independent. A NaN control is ignored.

        A numeric control is scored relative to a typical draw, so that actions which need aim lose nothing.
        """
        which: Ints = np.array([seat])
        try:
            stated = self._agents.probabilities(
                which, observation[None], None if mask is None else mask[None]
            )
        except NotImplementedError:
            raise InputError(
                f'The prior "{self._name}" cannot state its probabilities. A clone can.'
            ) from None
        chances = np.ones(len(actions))
        for control, (values, (shares,)), codes in zip(self._spec.controls, stated, actions.T, strict=True):
            gaps = np.abs(codes[:, None] - [control.encode(value) for value in values])
            if isinstance(control, Choice):
                chance = (gaps == 0) @ shares
            else:
                chance = shares[gaps.argmin(axis=1)] / (shares @ shares)
            chances *= np.where(np.isnan(codes), 1, chance)
        return chances
