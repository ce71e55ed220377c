"""A human limit: the world reaches the agent a moment late."""

import math

import numpy as np

from playalike.core.agent import Agents, Chances
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.spec import Spec

USUAL_SECONDS = 0.25
LONGEST_SECONDS = 2.0
FELT = "own_"
"""Observations with this prefix are the player's own state, which is felt without delay."""
SPREAD, TAIL = 0.1, 0.25
"""Shares of the mean. People's reaction times are a bell with a long tail of lapses: an ex-Gaussian."""
STEADY_SECONDS = 0.4
"""How long a drawn delay lasts. Were it drawn at every step, the quickest draws would set the pace."""


class ReactionDelay(Agents):
    """Agents that see, and hear what followed, late by about `seconds`, of which each seat has its own."""

    def __init__(self, agents: Agents, spec: Spec, tick_seconds: float, seconds: Floats, seed: int) -> None:
        seats = len(seconds)
        self._agents, self._spec, self._random = agents, spec, np.random.default_rng(seed)
        self._mean_ticks, self._steady = seconds / tick_seconds, math.ceil(STEADY_SECONDS / tick_seconds)
        self._depth = math.ceil(min(4 * seconds.max(), 2 * LONGEST_SECONDS) / tick_seconds) + 2
        self._felt = np.array([name.startswith(FELT) for name in spec.names("obs")], bool)
        self._seen = np.empty((seats, self._depth, len(self._felt)), np.float32)
        news = len(spec.afters) + 1 + spec.other_seats * len(spec.controls)
        self._news = np.full((seats, self._depth, news), np.nan, np.float32)
        self._listens = type(agents).outcome is not Agents.outcome
        # Time is counted in a seat's decisions. `_due` is the moment that its next decision will see.
        self._now, self._due, self._heard = np.zeros((3, seats), np.int64)
        self._delays = self._draw_delays(np.arange(seats))

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        actions = self._agents.act(which, self._perceive(which, observations), masks)
        self._move_on(which, observations)
        return actions

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self._agents.watch(which, self._perceive(which, observations), actions)
        self._move_on(which, observations)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        if not self._listens:
            return
        places, reward = (which, self._now[which] % self._depth), afters.shape[1]
        so_far = self._news[places]
        rewards = rewards + np.nan_to_num(so_far[:, reward])
        news = np.column_stack([afters, rewards, others.reshape(len(which), -1)])
        self._news[places] = np.where(np.isnan(news), so_far, news)
        self._pass_on(which)

    def probabilities(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Chances:
        return self._agents.probabilities(which, self._perceive(which, observations), masks)

    def likelihood(
        self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None = None
    ) -> Floats:
        return self._agents.likelihood(which, self._perceive(which, observations), actions, masks)

    def _perceive(self, which: Ints, observations: Floats) -> Floats:
        due = self._due[which]
        at_once = self._felt | (due == self._now[which])[:, None]
        return np.where(at_once, observations, self._seen[which, due % self._depth])

    def _move_on(self, which: Ints, observations: Floats) -> None:
        self._seen[which, self._now[which] % self._depth] = observations
        self._now[which] += 1
        if len(anew := which[self._now[which] % self._steady == 0]):
            self._delays[anew] = self._draw_delays(anew)
        # A longer delay holds the picture still; it never runs backwards.
        self._due[which] = np.maximum(self._due[which], self._now[which] - self._delays[which])

    def _draw_delays(self, which: Ints) -> Ints:
        bell, tail = self._random.normal(size=len(which)), self._random.exponential(size=len(which))
        ticks = self._mean_ticks[which] * (1 - TAIL + SPREAD * bell + TAIL * tail)
        delays: Ints = ticks.round().clip(0, self._depth - 2).astype(np.int64)
        return delays

    def _pass_on(self, which: Ints) -> None:
        """Tell the agents the news that has come due, in order."""
        spec, reward = self._spec, len(self._spec.afters)
        while len(which):
            places = which, self._heard[which] % self._depth
            news, self._news[places] = self._news[places], np.nan
            others = news[:, reward + 1 :].reshape(len(which), spec.other_seats, len(spec.controls))
            self._agents.outcome(which, news[:, :reward], news[:, reward], others)
            which = which[self._heard[which] < self._due[which]]
            self._heard[which] += 1
