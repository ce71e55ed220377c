"""Who is seated in a running game's matches, and which recorded seat each clone is set beside."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from playalike.clones.methods.style.drives import Setup
from playalike.core.arrays import Bools
from playalike.tuning.scenarios import NOBODY, Scenarios


class Role(NamedTuple):
    """A seat of a scenario."""

    match: int
    seat: int


class Casting:
    """Whoever has played least goes next, and likewise with each player's recorded matches."""

    def __init__(self, scenarios: Scenarios, rng: np.random.Generator) -> None:
        self._scenarios, self._rng = scenarios, rng
        self._roles = np.argwhere(scenarios.part != NOBODY)
        self._names = np.array([scenarios.matches[match].players[seat] for match, seat in self._roles])
        self._parts, self._uses = scenarios.part[scenarios.part != NOBODY], np.zeros(len(self._roles))
        self._is_recorded, self._seatings = self._roles[:, 0] < scenarios.recorded, Counter[str]()
        self._casts = [[name for name in match.players if name] for match in scenarios.matches]
        self._sizes = np.array(list(map(len, self._casts)))[self._roles[:, 0]]

    def choose_players(self, setup: Setup, seats: int | None) -> list[str]:
        """Those of a recorded match. If none had so many seats, each is chosen alone."""
        wanted = self._prefer(np.ones(len(self._roles), bool), setup)
        together = wanted & (self._sizes == seats) if seats else wanted
        players: list[str] = []
        while len(players) < (seats or 1):
            seatings = np.array([self._seatings[name] for name in self._names.tolist()])
            role = self._pick(together if together.any() else wanted, seatings + self._uses / 1e6)
            cast = self._casts[self._roles[role, 0]] if together.any() else [str(self._names[role])]
            self._seatings.update(cast)
            players += cast
        return players

    def find_role(self, player: str, setup: Setup) -> Role | None:
        """None for someone who is not being tuned."""
        if not (theirs := self._names == player).any():
            return None
        self._uses[role := self._pick(self._prefer(theirs, setup), self._uses)] += 1
        return Role(*self._roles[role].tolist())

    def _prefer(self, roles: Bools, setup: Setup) -> Bools:
        """Those in this set-up, and recorded ones before imagined ones, as far as there are any."""
        is_there = np.array([own == setup for _, own in self._scenarios.parts])[self._parts]
        for better in (is_there, self._is_recorded):
            roles = roles & better if (roles & better).any() else roles
        return roles

    def _pick(self, roles: Bools, uses: np.ndarray) -> int:
        return int(self._rng.choice(np.flatnonzero(roles & (uses == uses[roles].min()))))
