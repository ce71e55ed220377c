"""Bots that rate how desirable each of their plans is by fuzzy logic, and press the keys of the best."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from playalike.core.agent import Agents, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.spec import Choice, Spec, Value, Values

_FAR = 1e9


@dataclass(frozen=True)
class Term:
    """A fuzzy set of a number. Its degree climbs from 0 to 1 over `rising`, and sinks back over `falling`."""

    observation: str
    rising: tuple[float, float] = (-2 * _FAR, -_FAR)
    falling: tuple[float, float] = (_FAR, 2 * _FAR)


def one_of(choice: Choice, first: Value, last: Value | None = None) -> Term:
    """The crisp set of a choice's values from `first` to `last`."""
    low, high = choice.values.index(first), choice.values.index(first if last is None else last)
    return Term(choice.name, (low - 1, low), (high, high + 1))


@dataclass(frozen=True)
class FuzzyRule:
    """A plan is this desirable, times the degree of the least true of the terms."""

    plan: str
    desirability: float
    terms: Sequence[Term]


@dataclass(frozen=True, eq=False)
class FuzzyBot(Policy):
    spec: Spec
    plans: Mapping[str, Sequence[Values]]
    """The action of each step. The first plan is what it does when no rule applies."""
    rules: Sequence[FuzzyRule]
    pause: float
    """The mean number of steps for which it holds a plan's last action, before it thinks again."""
    doubt: float
    """How far chance sways each rating: the spread of its logarithm."""

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        return _FuzzyAgents(self, len(seats), np.random.default_rng(seed))


class Rater:
    """A rule book as arrays."""

    def __init__(self, spec: Spec, plans: Sequence[str], rules: Sequence[FuzzyRule]) -> None:
        widest = max(len(rule.terms) for rule in rules)
        terms = [(list(rule.terms) * widest)[:widest] for rule in rules]
        self._columns = np.array([[spec.names("obs").index(t.observation) for t in row] for row in terms])
        self._corners = np.moveaxis(np.array([[(*t.rising, *t.falling) for t in row] for row in terms]), 2, 0)
        self._worth = np.array(
            [[rule.desirability * (rule.plan == plan) for plan in plans] for rule in rules]
        )

    def ratings(self, observations: Floats) -> Floats:
        """[seats, plans]: each plan's best rule. A term about something unknown is untrue."""
        seen, (start, top, end, stop) = observations[:, self._columns], self._corners
        degrees = np.minimum((seen - start) / (top - start), (stop - seen) / (stop - end))
        truths = np.nan_to_num(degrees.min(axis=2)).clip(0, 1)
        ratings: Floats = (truths[..., None] * self._worth).max(axis=1)
        return ratings


class _FuzzyAgents(Agents):
    def __init__(self, bot: FuzzyBot, seats: int, random: np.random.Generator) -> None:
        self._bot, self._random, self._rater = bot, random, Rater(bot.spec, list(bot.plans), bot.rules)
        self._lengths = np.array([len(plan) for plan in bot.plans.values()])
        self._keys = np.full((len(bot.plans), self._lengths.max(), len(bot.spec.controls)), math.nan, "f4")
        for keys, plan in zip(self._keys, bot.plans.values(), strict=True):
            keys[: len(plan)] = [bot.spec.encode("act", action) for action in plan]
        self._plans, self._ages, self._ends = np.zeros((3, seats), np.int64)

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        if (due := self._ages[which] >= self._ends[which]).any():
            ratings, seats = self._rater.ratings(observations[due]), which[due]
            chosen = (ratings * self._random.lognormal(0, self._bot.doubt, ratings.shape)).argmax(axis=1)
            self._plans[seats], self._ages[seats] = chosen, 0
            self._ends[seats] = self._lengths[chosen] + self._random.poisson(self._bot.pause, len(seats))
        plans, ages = self._plans[which], self._ages[which]
        self._ages[which] += 1
        actions: Floats = self._keys[plans, np.minimum(ages, self._lengths[plans] - 1)]
        return actions
