"""Wraps any policy in limits."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from playalike.bots.limits.body import Body
from playalike.bots.limits.catalogue import HABITS, LIMITS, VARIETY
from playalike.bots.limits.perception import MEMORY, SENSES, LimitedPerception
from playalike.core.agent import Agents, Player, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError
from playalike.core.game import Game
from playalike.core.spec import Spec
from playalike.sim.translation import agents_for

Amounts = Mapping[str, float]


@dataclass(frozen=True, eq=False)
class LimitedPolicy(Policy):
    spec: Spec
    game: Game
    inner: Policy
    amounts: Callable[[Seat], Amounts]
    """Every seat has the same limits, and a search gives each its own amounts."""
    inner_name: Callable[[str], str]
    """From a seat's player to the name by which the inner policy knows them."""
    people: Sequence[Player] = ()
    """Clones of one model. Each seat takes its habits from one of them."""

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        body, each = Body(self.game), [self.amounts(seat) for seat in seats]
        amounts = {name: np.array([own[name] for own in each], float) for name in each[0]}

        def random(name: str) -> Any:
            # The inner agents keep the seed, and each limit has its own, so that adding one changes no other.
            return np.random.default_rng([seed, zlib.crc32(name.encode())])

        spread = amounts.pop(VARIETY, 0)
        for name, usual in amounts.items():
            quirks = np.exp(spread * random(f"{VARIETY} {name}").normal(size=len(seats)))
            amounts[name] = np.minimum(usual * quirks, LIMITS[name].most)
        agents = agents_for(
            self.inner, self.spec, [replace(s, player=self.inner_name(s.player)) for s in seats], seed
        )
        for name, limit in LIMITS.items():
            own_seed = int(random(name).integers(2**31))
            if name == MEMORY and (senses := {sense: amounts[sense] for sense in SENSES if sense in amounts}):
                agents = LimitedPerception(agents, body, senses, own_seed)
            elif name == HABITS and name in amounts:
                agents = CloneMixture(agents, self._clones(seats, random("people")), amounts[name], own_seed)
            elif limit.make is not None and name in amounts:
                agents = limit.make(agents, body, amounts[name], own_seed)
        return agents

    def _clones(self, seats: Sequence[Seat], random: np.random.Generator) -> Agents:
        drawn = random.integers(len(self.people), size=len(seats))
        theirs = [replace(seat, player=self.people[n].name) for seat, n in zip(seats, drawn, strict=True)]
        return agents_for(self.people[0].policy, self.spec, theirs, int(random.integers(2**31)))


def limit_policy(
    game: Game,
    player: Player,
    amounts: Callable[[Seat], Amounts],
    name: Callable[[str], str],
    people: Sequence[Player],
) -> LimitedPolicy:
    """Adds limits to a player's existing ones. `name` maps a seat's name back to the player's."""
    if not isinstance(had := player.policy, LimitedPolicy):
        return LimitedPolicy(game.spec, game, had, amounts, name, people)
    kept = had.amounts(Seat(player.name))
    return LimitedPolicy(
        game.spec,
        game,
        had.inner,
        lambda seat: {**kept, **amounts(seat)},
        lambda seated: had.inner_name(name(seated)),
        people or had.people,
    )


def limit_player(
    game: Game, player: Player, amounts: Amounts, suffix: str, people: Sequence[Player] = ()
) -> Player:
    for limit in amounts:
        LIMITS[limit].check(Body(game))
    policy = limit_policy(game, player, lambda _: amounts, lambda seated: seated.removesuffix(suffix), people)
    if HABITS in amounts and not policy.people:
        raise InputError(f'"+{HABITS}" leans towards clones of people. Name a folder of them with --clones.')
    return Player(player.name + suffix, policy, player.kind)


class CloneMixture(Agents):
    """Plays as the clones would, but with the agent's own choice made `1 / amounts` times as likely.

    So the agent decides where people vary, and the clones overrule actions that no person would take.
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
