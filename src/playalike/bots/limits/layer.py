"""What the limits on an agent's actions have in common."""

from abc import abstractmethod

import numpy as np

from playalike.bots.limits.body import Body
from playalike.core.agent import Agents
from playalike.core.arrays import Bools, Floats, Ints


class LimitLayer(Agents):
    """Agents whose actions are changed on their way out. Each seat has its own `amounts`."""

    def __init__(self, agents: Agents, body: Body, amounts: Floats, seed: int) -> None:
        self._agents, self._body, self._amounts = agents, body, amounts
        self._random = np.random.default_rng(seed)
        self._begin(len(amounts))

    def _begin(self, seats: int) -> None:
        """Set up what is remembered."""

    @abstractmethod
    def _changed(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats: ...

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        actions = self._changed(which, observations, self._agents.act(which, observations, masks), masks)
        return actions.astype(np.float32, copy=False)

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self._agents.watch(which, observations, actions)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        self._agents.outcome(which, afters, rewards, others)

    def _happens(self, chances: Floats) -> Bools:
        happens: Bools = self._random.random(len(chances)) < chances
        return happens


class Spells:
    """Stretches of time that come over a seat now and then. Most are brief, and a few are long."""

    def __init__(self, seats: int, mean_steps: float, spread: float, random: np.random.Generator) -> None:
        self._left, self._random = np.zeros(seats, np.int64), random
        self._extra, self._spread = max(mean_steps - 1, 0), spread

    def step(self, which: Ints, shares: Floats) -> tuple[Bools, Bools]:
        """Who is in one, so that they fill these shares of the time; and for whom it has just begun."""
        random, left, mean = self._random, np.maximum(self._left[which] - 1, 0), self._extra + 1
        begins = (left == 0) & (random.random(len(which)) < shares / (shares + mean * (1 - shares) + 1e-9))
        if count := begins.sum():
            stretch = np.exp(self._spread * random.normal(size=count) - self._spread**2 / 2)
            left[begins] = 1 + (self._extra * stretch + random.random(count)).astype(np.int64)
        self._left[which] = left
        return left > 0, begins
