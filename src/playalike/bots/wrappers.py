"""What can be put round any agent, by name: `fuzzy:impossible+reaction=0.3+slips`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from playalike.bots.limits.catalogue import LIMITS
from playalike.bots.limits.limited import limited
from playalike.bots.scripted import PartlyScripted
from playalike.core.agent import Agents, Player, Policy, Seat
from playalike.core.errors import InputError, unknown
from playalike.core.game import Game
from playalike.core.spec import Spec
from playalike.sim.translation import agents_for

Wrap = Callable[[Agents, Sequence[Seat], int], Agents]
"""From agents, their seats and a seed, to the agents that play in their place."""


@dataclass(frozen=True, eq=False)
class Wrapped(Policy):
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


def wrapped(game: Game, player: Player, wrapper: str, people: Sequence[Player] = ()) -> Player:
    """`wrapper` is a limit or one of the game's scripts: NAME or, for a limit, NAME=AMOUNT."""
    (name, equals, amount), suffix = wrapper.partition("="), f"+{wrapper}"
    if name in LIMITS:
        return limited(game, player, {name: LIMITS[name].amount(amount if equals else None)}, suffix, people)
    if name not in game.scripts():
        raise unknown(f"{game.name} wrapper", name, wrapper_names(game))
    if equals:
        raise InputError(f'"{name}" takes no amount. Leave out "={amount}".')
    wrap = by_script(game.spec, game.scripts()[name])
    return Player(player.name + suffix, Wrapped(game.spec, player.policy, wrap, suffix), player.kind)


def by_script(spec: Spec, script: Policy) -> Wrap:
    return lambda agents, seats, seed: PartlyScripted(agents, spec, script.agents(seats, seed), script.spec)
