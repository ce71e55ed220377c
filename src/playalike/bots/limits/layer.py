"""Base classes for the limits that change an agent's actions."""

from abc import abstractmethod

import numpy as np

from playalike.bots.limits.body import Body
from playalike.core.agent import Agents
from playalike.core.arrays import Bools, Floats, Ints

HEALTH_WEIGHT = 10
"""Losing a tenth of one's health counts as a full setback."""


class LimitLayer(Agents):
    """Agents whose actions are changed on their way out. Each seat has its own `amounts`."""

    def __init__(self, agents: Agents, body: Body, amounts: Floats, seed: int) -> None:
        self._agents, self._body, self._amounts = agents, body, amounts
        self._random = np.random.default_rng(seed)
        self._set_up(len(amounts))

    def _set_up(self, seats: int) -> None:
        """Allocates the state of each seat."""

    @abstractmethod
    def _modify(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats: ...

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        actions = self._modify(which, observations, self._agents.act(which, observations, masks), masks)
        return actions.astype(np.float32, copy=False)

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self._agents.watch(which, observations, actions)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        self._agents.outcome(which, afters, rewards, others)

    def _draw(self, chances: Floats) -> Bools:
        happens: Bools = self._random.random(len(chances)) < chances
        return happens


class RandomIntervals:
    """Random intervals, such as pauses or lapses. Most are brief, and a few are long."""

    def __init__(self, seats: int, mean_steps: float, spread: float, random: np.random.Generator) -> None:
        self._left, self._random = np.zeros(seats, np.int64), random
        self._extra, self._spread = max(mean_steps - 1, 0), spread

    def step(self, which: Ints, shares: Floats) -> tuple[Bools, Bools]:
        """Which seats are in an interval, and which just began one. Intervals fill `shares` of the time."""
        random, left, mean = self._random, np.maximum(self._left[which] - 1, 0), self._extra + 1
        begins = (left == 0) & (random.random(len(which)) < shares / (shares + mean * (1 - shares) + 1e-9))
        if count := begins.sum():
            stretch = np.exp(self._spread * random.normal(size=count) - self._spread**2 / 2)
            left[begins] = 1 + (self._extra * stretch + random.random(count)).astype(np.int64)
        self._left[which] = left
        return left > 0, begins


class OutcomeTracker:
    """Tracks each seat's successes and setbacks, from its rewards and from changes in health."""

    def __init__(self, body: Body, seats: int) -> None:
        senses = body.senses
        friends = [thing.health for thing in senses.things if thing.side == "friend" and thing.health]
        # Where a player has several units, their own health is only that of the one in hand.
        ours = friends or ([senses.health] if senses.health else [])
        theirs = [thing.health for thing in senses.things if thing.side == "foe" and thing.health]
        self._places = body.indices([*ours, *theirs])
        self._worth = (
            HEALTH_WEIGHT * np.repeat([-1, 1], [len(ours), len(theirs)]) / body.bounds(ours + theirs)[2]
        )
        self._healths = np.full((seats, len(self._places)), np.nan, np.float32)
        self._rewards = np.zeros(seats)

    def add_rewards(self, which: Ints, rewards: Floats) -> None:
        self._rewards[which] += np.nan_to_num(rewards)

    def pop(self, which: Ints, observations: Floats) -> Floats:
        """The outcome since the last call: from -1 for a setback to 1 for a success."""
        healths = observations[:, self._places]
        falls = np.nan_to_num(self._healths[which] - healths).clip(0)
        news: Floats = (np.sign(self._rewards[which]) + falls @ self._worth).clip(-1, 1)
        self._healths[which], self._rewards[which] = healths, 0
        return news


class OutcomeLayer(LimitLayer):
    """A layer that reacts to successes and setbacks."""

    def _set_up(self, seats: int) -> None:
        self._outcomes = OutcomeTracker(self._body, seats)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        self._outcomes.add_rewards(which, rewards)
        super().outcome(which, afters, rewards, others)
