"""Wrappers that can be put round any agent by name, as in `fuzzy:impossible+reaction=0.3+slips`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from playalike.bots.limits.catalogue import LIMITS
from playalike.bots.limits.limited import limit_player
from playalike.core.agent import Agents, Player, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError, unknown
from playalike.core.game import Game
from playalike.core.spec import Choice, Spec
from playalike.sim.translation import agents_for

Wrap = Callable[[Agents, Sequence[Seat], int], Agents]
"""From agents, their seats and a seed, to the agents that play in their place."""


@dataclass(frozen=True, eq=False)
class WrappedPolicy(Policy):
    spec: Spec
    inner: Policy
    wrap: Wrap
    suffix: str = ""
    """What the wrapper has added to the players' names, by which the inner policy knows them."""

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        seats = [replace(seat, player=seat.player.removesuffix(self.suffix)) for seat in seats]
        # The inner agents keep the seed, so that a wrapper changes nothing but what it is for.
        own_seed = int(np.random.default_rng([seed, 1]).integers(2**31))
        return self.wrap(agents_for(self.inner, self.spec, seats, seed), seats, own_seed)


def wrapper_names(game: Game) -> list[str]:
    return [*LIMITS, *game.scripts()]


def wrap_player(game: Game, player: Player, wrapper: str, people: Sequence[Player] = ()) -> Player:
    """`wrapper` is a limit or one of the game's scripts: NAME or, for a limit, NAME=AMOUNT."""
    (name, equals, amount), suffix = wrapper.partition("="), f"+{wrapper}"
    if name in LIMITS:
        return limit_player(
            game, player, {name: LIMITS[name].amount(amount if equals else None)}, suffix, people
        )
    if name not in game.scripts():
        raise unknown(f"{game.name} wrapper", name, wrapper_names(game))
    if equals:
        raise InputError(f'"{name}" takes no amount. Leave out "={amount}".')
    wrap = make_script_wrapper(game.spec, game.scripts()[name])
    return Player(player.name + suffix, WrappedPolicy(game.spec, player.policy, wrap, suffix), player.kind)


def make_script_wrapper(spec: Spec, script: Policy) -> Wrap:
    return lambda agents, seats, seed: PartlyScripted(agents, spec, script.agents(seats, seed), script.spec)


class PartlyScripted(Agents):
    """An agent with some controls played by a script. `scripted` is the spec of just those controls."""

    def __init__(self, agents: Agents, spec: Spec, script: Agents, scripted: Spec) -> None:
        self._agents, self._spec, self._script, self._scripted = agents, spec, script, scripted
        self._places = [spec.names("act").index(name) for name in scripted.names("act")]
        self._flags = [
            flag for name in scripted.mask_slices for flag in range(spec.mask_width)[spec.mask_slices[name]]
        ]

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        chosen = self._script.act(which, observations, None if masks is None else masks[:, self._flags])
        # Masked to the script's choice, a clone fits the other controls to it and remembers it as played.
        masks = np.ones((len(which), self._spec.mask_width), bool) if masks is None else masks.copy()
        for control, values in zip(self._scripted.controls, chosen.T, strict=True):
            if isinstance(control, Choice):
                masks[:, self._spec.mask_slices[control.name]] = values[:, None] == range(len(control.values))
        actions = self._agents.act(which, observations, masks)
        actions[:, self._places] = chosen
        return actions

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self._script.watch(which, observations, actions[:, self._places])
        self._agents.watch(which, observations, actions)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        self._script.outcome(which, afters, rewards, others[..., self._places])
        self._agents.outcome(which, afters, rewards, others)
