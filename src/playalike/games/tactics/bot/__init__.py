"""The stock bot, after Świechowski and Ślęzak: Utility AI gives orders, and tree search carries them out."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from playalike.bots.search import Prior, Settings
from playalike.core.agent import Agents, Player, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import unknown
from playalike.core.spec import Spec
from playalike.games.tactics.bot.commander import Commander
from playalike.games.tactics.maps import HALF_LENGTH, HALF_WIDTH, MAPS
from playalike.games.tactics.state import ORDERS

WORTH_THREADS = 10_000
"""With fewer iterations most of the time is spent in Python, so threads do not help."""


@dataclass(frozen=True, eq=False)
class UtilityBot(Policy):
    """The orders alone, carried out by rule of thumb."""

    spec: Spec

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        return Commanders(SearchBot(self.spec, iterations=0), seats, seed)


@dataclass(frozen=True, eq=False)
class SearchBot(Policy):
    spec: Spec
    iterations: int = 30_000
    """For a turn, shared among the units. Surprises add a few, and a plan that is proved needs fewer."""
    settings: Settings = Settings(exploration=2.0, uses_weights=True, lean=5.0)  # noqa: RUF009
    prior: Player | Policy | None = None
    threads: int | None = None
    """For the seats of a batch; by default, one for each core. The play is the same with any number."""

    def with_prior(self, prior: Player | Policy) -> Policy:
        return replace(self, prior=prior)

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        return Commanders(self, seats, seed)


class Commanders(Agents):
    def __init__(self, bot: SearchBot, seats: Sequence[Seat], seed: int) -> None:
        seeds = np.random.default_rng(seed).integers(2**63, size=len(seats)).tolist()
        areas = [_area(seat) for seat in seats]
        self.each = [
            Commander(area, bot.iterations, bot.settings, own) for area, own in zip(areas, seeds, strict=True)
        ]
        self._prior = None if bot.prior is None else Prior(bot.prior, bot.spec, seats, seed)
        # A prior's agents may not be thread-safe.
        is_parallel = bot.iterations >= WORTH_THREADS and bot.prior is None
        self._threads = (bot.threads or os.cpu_count() or 1) if is_parallel else 1

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        masks = np.ones((len(which), len(ORDERS)), bool) if masks is None else masks
        if (threads := min(self._threads, len(which))) > 1:
            with ThreadPoolExecutor(threads) as pool:
                rows = list(pool.map(self._decide, which, observations, masks))
        else:
            rows = list(map(self._decide, which, observations, masks))
        actions = np.array(rows, np.float32).reshape(len(which), 3)
        if self._prior is not None:
            self._prior.watch(which, observations, actions)
        return actions

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        for seat, observation in zip(which, observations, strict=True):
            self.each[seat].look(observation)
        if self._prior is not None:
            self._prior.watch(which, observations, actions)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        """The other seat's orders would give away what is hidden, so not even the prior is told them."""
        if self._prior is not None:
            self._prior.outcome(which, afters, rewards, np.full_like(others, np.nan))

    def _decide(self, seat: int, observation: Floats, mask: Bools) -> tuple[int, float, float]:
        chances = None if self._prior is None else partial(self._prior.chances, seat, observation, mask)
        order, aim = self.each[seat].decide(observation, mask, chances)
        return (
            order,
            min(max(aim.real, -HALF_LENGTH), HALF_LENGTH),
            min(max(aim.imag, -HALF_WIDTH), HALF_WIDTH),
        )


def stock_bots(spec: Spec) -> dict[str, Player]:
    policies = {
        "search": SearchBot(spec),
        "search:quick": SearchBot(spec, 1_200),
        "utility": UtilityBot(spec),
    }
    return {name: Player(name, policy) for name, policy in policies.items()}


def _area(seat: Seat) -> int:
    if (name := str(seat.setup.get("map") or MAPS[0])) not in MAPS:
        raise unknown("tactics map", name, MAPS)
    return MAPS.index(name)
