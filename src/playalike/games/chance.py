"""Stock bots for games with one choice control: they state their odds, and draw from them."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playalike.core.agent import Agents, Chances, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.spec import Choice, Spec


class ChanceAgents(Agents):
    """Agents that need only say how much they favour each value of the control."""

    def __init__(self, spec: Spec, seed: int) -> None:
        control = spec.controls[0]
        if len(spec.controls) > 1 or not isinstance(control, Choice):
            raise TypeError(f"{type(self).__name__} plays games whose only control is a choice.")
        self.values = control.values
        self._random = np.random.default_rng(seed)

    @abstractmethod
    def weights(self, which: Ints, observations: Floats) -> Floats:
        """[seats, values], in any scale. Changes nothing."""

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        bounds = self._shares(which, observations, masks).cumsum(axis=1)
        draws = self._random.random((len(which), 1)) * bounds[:, -1:]
        actions: Floats = (bounds <= draws).sum(axis=1, keepdims=True).astype(np.float32)
        self.watch(which, observations, actions)
        return actions

    def probabilities(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Chances:
        return [(self.values, self._shares(which, observations, masks))]

    def likelihood(
        self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None = None
    ) -> Floats:
        chosen = actions == np.arange(len(self.values))
        likelihoods: Floats = (self._shares(which, observations, masks) * chosen).sum(axis=1)
        return likelihoods

    def _shares(self, which: Ints, observations: Floats, masks: Bools | None) -> Floats:
        weights = self.weights(which, observations)
        if masks is not None:
            weights = weights * masks
            weights = np.where(weights.any(axis=1, keepdims=True), weights, masks)
        shares: Floats = weights / weights.sum(axis=1, keepdims=True)
        return shares


@dataclass(frozen=True, eq=False)
class Uniform(Policy):
    """Any legal value, each as likely as the next."""

    spec: Spec

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        return _UniformAgents(self.spec, seed)


class _UniformAgents(ChanceAgents):
    def weights(self, which: Ints, observations: Floats) -> Floats:
        return np.ones((len(which), len(self.values)))
