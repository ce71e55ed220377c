"""What can be put round any agent, by name: `fuzzy:impossible+reaction=0.3+slips`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from playalike.bots import reaction, slips
from playalike.bots.scripted import PartlyScripted
from playalike.core.agent import Agents, Player, Policy, Seat
from playalike.core.errors import InputError, unknown
from playalike.core.game import Game
from playalike.core.spec import Spec
from playalike.core.translation import agents_for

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
    return [*_LIMITS, *game.scripts()]


def wrapped(game: Game, player: Player, wrapper: str) -> Player:
    """`wrapper` is a limit or one of the game's scripts: NAME or, for a limit, NAME=AMOUNT."""
    name, equals, amount = wrapper.partition("=")
    if name in _LIMITS:
        wrap = _LIMITS[name](game, amount if equals else None)
    elif name not in game.scripts():
        raise unknown(f"{game.name} wrapper", name, wrapper_names(game))
    elif equals:
        raise InputError(f'"{name}" takes no amount. Leave out "={amount}".')
    else:
        wrap = by_script(game.spec, game.scripts()[name])
    suffix = f"+{wrapper}"
    return Player(player.name + suffix, Wrapped(game.spec, player.policy, wrap, suffix), player.kind)


def by_script(spec: Spec, script: Policy) -> Wrap:
    return lambda agents, seats, seed: PartlyScripted(agents, spec, script.agents(seats, seed), script.spec)


def _reaction(game: Game, amount: str | None) -> Wrap:
    if (tick := game.tick_seconds) is None:
        raise InputError(f'{game.name} waits for its players, so "+reaction" would change nothing in it.')
    seconds = _amount(
        "reaction", amount, reaction.USUAL_SECONDS, reaction.LONGEST_SECONDS, "a time in seconds"
    )
    return lambda agents, seats, seed: reaction.Reacting(
        agents, game.spec, tick, np.full(len(seats), seconds), seed
    )


def _slips(game: Game, amount: str | None) -> Wrap:
    share = _amount("slips", amount, slips.USUAL_SHARE, 1, "a share of the inputs")
    return lambda agents, seats, seed: slips.Slipping(
        agents, game.spec, game.tick_seconds, game.idle, np.full(len(seats), share), seed
    )


def _amount(name: str, given: str | None, usual: float, most: float, meaning: str) -> float:
    try:
        amount = usual if given is None else float(given)
    except ValueError:
        amount = -1
    if not 0 <= amount <= most:
        raise InputError(
            f'"+{name}" takes {meaning}, from 0 to {most:g}, as in +{name}={usual}; not "{given}".'
        )
    return amount


_LIMITS: dict[str, Callable[[Game, str | None], Wrap]] = {"reaction": _reaction, "slips": _slips}
