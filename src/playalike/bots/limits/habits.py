"""A lean towards what people do, by way of their clones."""

import numpy as np

from playalike.core.agent import Agents
from playalike.core.arrays import Bools, Floats, Ints


class Leaning(Agents):
    """It plays as the clones would, but for finding the agent's own choice `1 / amounts` times as likely.

    So the agent decides where people are of two minds, and they do where it would do what nobody does.
    """

    def __init__(self, agents: Agents, clones: Agents, amounts: Floats, seed: int) -> None:
        self._agents, self._clones, self._amounts = agents, clones, amounts
        self._random = np.random.default_rng(seed)

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        actions, amounts = self._agents.act(which, observations, masks).copy(), self._amounts[which]
        extra = np.nan_to_num(self._clones.likelihood(which, observations, actions, masks)) * (1 - amounts)
        own = self._random.random(len(which)) * (amounts + extra) <= extra
        if own.any():
            self._clones.watch(which[own], observations[own], actions[own])
        if (rest := ~own).any():
            actions[rest] = self._clones.act(
                which[rest], observations[rest], None if masks is None else masks[rest]
            )
        return actions

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        for agents in (self._agents, self._clones):
            agents.watch(which, observations, actions)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        for agents in (self._agents, self._clones):
            agents.outcome(which, afters, rewards, others)
