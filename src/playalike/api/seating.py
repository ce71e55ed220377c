"""From the names that users give agents, to the players in each match's seats."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from playalike._util.places import is_url
from playalike.bots.wrappers import wrap_player, wrapper_names
from playalike.core.agent import Player
from playalike.core.errors import InputError, listing, unknown
from playalike.core.game import Game
from playalike.sim.playthrough import RandomPolicy

if TYPE_CHECKING:
    from playalike.clones.collection import Clones

ME, SIMULATED, FITTED, PRIOR = "me", "simulated", "fitted", "prior"
POPULATION = 12
"""How many players take turns in the seats named `simulated`."""


def load_clones(clones: "Clones | str | PathLike[str]") -> "Clones":
    if not isinstance(clones, str | PathLike):
        return clones
    from playalike.clones.collection import load

    return load(clones)


@dataclass(frozen=True)
class _RotatingSeat:
    """A seat in which the simulated players take turns."""

    player: Player
    """Its name lacks only their numbers."""

    def of(self, number: int | str) -> Player:
        return replace(self.player, name=self.player.name.replace(SIMULATED, f"{SIMULATED}:{number}", 1))


class Seating:
    def __init__(self, game: Game, agents: Sequence[str | Player], clones: "Clones | None") -> None:
        self._game, self._clones, self._stock = game, clones, dict(game.bots())
        self._stock.setdefault("random", Player("random", RandomPolicy(game.spec)))
        self._population, self._load = game.population(), cache(load_clones)
        self._seats = [self._resolve(agent) if isinstance(agent, str) else agent for agent in agents]

    def lineups(self, seed: int) -> Iterator[list[Player]]:
        """The players of one match after another. No simulated player has two seats in a match."""
        random = np.random.default_rng(seed)
        taken = {seat.name.partition("+")[0] for seat in self._seats if isinstance(seat, Player)}
        numbers = [number for number in range(POPULATION) if f"{SIMULATED}:{number}" not in taken]
        for index in count():
            # The first such seat goes round evenly, and meets the others at random.
            first = numbers[(seed + index) % len(numbers)]
            drawn = iter([first, *random.permutation([n for n in numbers if n != first]).tolist()])
            yield [seat.of(next(drawn)) if isinstance(seat, _RotatingSeat) else seat for seat in self._seats]

    def _resolve(self, name: str) -> Player | _RotatingSeat:
        if self._clones is not None and name in self._clones:
            return self._clones[name]
        base, plus, wrapper = name.rpartition("+")
        is_wrapper = wrapper.partition("=")[0] in (FITTED, PRIOR, *wrapper_names(self._game))
        # A clone's name or folder may hold a plus of its own.
        if not plus or (not is_wrapper and _split_saved_name(name)):
            return self._resolve_bare(name)
        seat = self._resolve(base)
        if isinstance(seat, _RotatingSeat):
            return _RotatingSeat(self._wrap(seat.player, wrapper))
        return self._wrap(seat, wrapper)

    def _wrap(self, player: Player, wrapper: str) -> Player:
        name, _, argument = wrapper.partition("=")
        if name == PRIOR:
            return self._with_prior(player, argument)
        if name == FITTED:
            from playalike.tuning.loop.fitted import Fitted

            return Fitted.load(Path(argument), self._game).around(self._game, player, f"+{wrapper}")
        return wrap_player(self._game, player, wrapper, list(self._clones.values()) if self._clones else ())

    def _with_prior(self, player: Player, name: str) -> Player:
        from playalike.bots.search.prior import TakesPrior

        if not isinstance(player.policy, TakesPrior):
            raise InputError(
                f'"+{PRIOR}" goes straight after a bot that searches, and "{player.name}" is none.'
            )
        if not name or isinstance(prior := self._resolve(name), _RotatingSeat):
            raise InputError(f'"+{PRIOR}" takes a clone, as in +{PRIOR}=ana with --clones DIR.')
        return replace(player, name=f"{player.name}+{PRIOR}={name}", policy=player.policy.with_prior(prior))

    def _resolve_bare(self, name: str) -> Player | _RotatingSeat:
        game = self._game
        if name in self._stock:
            return self._stock[name]
        if drawn := re.fullmatch(rf"{SIMULATED}(?::0*([0-9]+))?", name):
            if self._population is None:
                raise InputError(
                    f"{game.name} has no simulated players. Its bots are: {listing(self._stock)}."
                )
            player = Player(SIMULATED, self._population, SIMULATED)
            return _RotatingSeat(player) if drawn[1] is None else _RotatingSeat(player).of(drawn[1])
        if name == ME:
            raise InputError(
                f'The agent "{ME}" is a person at a browser. It takes no wrappers, and only the command '
                f"line can seat it: playalike play {game.name} --agent {ME} ..."
            )
        if saved := _split_saved_name(name):
            return self._load(saved[0])[saved[1]]
        folder, colon, _ = name.rpartition(":")
        others = [SIMULATED] if self._population else []
        error = unknown(f"{game.name} agent", name, [*self._stock, *others, *(self._clones or ())])
        absent = f" There is no folder {folder}." if colon else ""
        raise InputError(f"{error} A saved clone is DIR:NAME, or NAME with --clones DIR.{absent}")


def _split_saved_name(name: str) -> tuple[str, str] | None:
    """Either half of DIR:NAME may itself hold a colon, so the split is where a folder exists."""
    splits = ((name[:at], name[at + 1 :]) for at in reversed(range(len(name))) if name[at] == ":")
    if is_url(name):
        # The name is what follows the first colon of the URL's path, past any password and port.
        found = re.fullmatch(r"(.+?://[^/]*/[^:]*|.+?://[^/:]+):(.+)", name)
        return found and (found[1], found[2])
    return next((split for split in splits if os.path.exists(split[0])), None)  # noqa: PTH110


def make_absolute(agent: str) -> str:
    """The same agent, by a name that holds in any working folder."""
    saved = _split_saved_name(agent)
    return agent if saved is None or is_url(agent) else f"{os.path.abspath(saved[0])}:{saved[1]}"  # noqa: PTH100
