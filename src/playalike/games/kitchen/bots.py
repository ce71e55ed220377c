"""The kitchen's stock bots. They know only what a seat observes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playalike.core.agent import Agents, Policy, Seat
from playalike.core.arrays import Floats, Ints
from playalike.core.spec import Spec
from playalike.games.chance import ChanceAgents
from playalike.games.kitchen.layouts import DIRECTIONS, FLOOR, INTERACT, MOVES, STAY
from playalike.games.kitchen.observations import OTHER_COOK
from playalike.games.kitchen.rules import NO_USE

GIVES_WAY = 0.5
"""The chance of stepping aside when the partner is in the way. Two who always did would dance for ever."""
DAWDLES = 0.1
"""The chance of missing a step, which parts two cooks who keep making for the same cell."""


@dataclass(frozen=True, eq=False)
class ScriptedCook(Policy):
    """Takes a shortest way to its errand."""

    spec: Spec

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        return _Cooks(self.spec, seed)


class _Cooks(ChanceAgents):
    def __init__(self, spec: Spec, seed: int) -> None:
        super().__init__(spec, seed)
        names = spec.names("obs")
        self._way, self._use = names.index("own_way"), names.index("own_use")
        self._around = [names.index(f"cell_{direction}") for direction in MOVES[:DIRECTIONS]]

    def weights(self, which: Ints, observations: Floats) -> Floats:
        way = np.nan_to_num(observations[:, self._way], nan=STAY).astype(int)
        weights: Floats = np.eye(len(MOVES))[way]
        around = observations[:, self._around]
        held_up = ((around == OTHER_COOK) & (weights[:, :DIRECTIONS] > 0)).any(axis=1)
        # A cook with nothing to do but wait may be standing where the partner needs to be.
        idle = (way == STAY) | ((way == INTERACT) & (observations[:, self._use] == NO_USE))
        waiting = idle & (around == OTHER_COOK).any(axis=1)
        free = around == FLOOR
        aside = (held_up | waiting) & free.any(axis=1)
        weights[aside] *= 1 - GIVES_WAY
        weights[aside, :DIRECTIONS] += GIVES_WAY * free[aside] / free[aside].sum(axis=1, keepdims=True)
        weights *= 1 - DAWDLES
        weights[:, STAY] += DAWDLES
        return weights
