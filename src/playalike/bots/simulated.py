"""Simulated players: scripted imitations of people, who are the reference play until people have played."""

import hashlib
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from playalike.bots.limits.motor import InputSlips
from playalike.bots.limits.reaction import ReactionDelay
from playalike.core.agent import Agents, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.game import Game
from playalike.sim.records import as_records

REACTION_SECONDS = (0.34, 0.2)
SLIP_SHARES = (0.08, 0.015)
"""Of the least skilled player, and of the most."""
QUIRK, FORM = 0.08, 0.04
"""The spread of reaction times around what skill predicts: between players, and between matches."""


class SimulatedPopulation(Policy):
    """Each name draws a player, who has the same skill and habits in every match."""

    mind: np.dtype[np.void]
    """One player's habits and memory, with a field `dice`."""

    def __init__(self, game: Game) -> None:
        self.spec, self._game = game.spec, game

    @abstractmethod
    def draw(self, mind: np.void, skill: float, random: np.random.Generator) -> None:
        """Fill in a blank mind. `skill` is from 0 to 1, and also sets reaction time and slips."""

    @abstractmethod
    def think(self, minds: Records, which: Ints, seen: Records, inputs: Records) -> None:
        """Let each `minds[which[row]]` look at `seen[row]` and set `inputs[row]`, which starts idle."""

    def sit(self, mind: np.void, seat: Seat) -> None:
        """Tell a mind what it knows before its match begins, such as the map."""

    def skill(self, name: str) -> float:
        return self._draw_player(name, np.zeros(1, self.mind)[0])[0]

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        game, random = self._game, np.random.default_rng(seed)
        minds = np.zeros(len(seats), self.mind)
        skills, quirks = np.array(
            [self._draw_player(seat.player, minds[i]) for i, seat in enumerate(seats)]
        ).T
        minds["dice"]["state"] = random.integers(2**63, size=len(seats))
        for mind, seat in zip(minds, seats, strict=True):
            self.sit(mind, seat)
        thinking = _ScriptedAgents(self, minds, game.spec.encode("act", game.idle))
        if game.tick_seconds is None:
            # Turn-based games have no reaction delay, and the script makes its own slips there.
            return thinking
        strays = np.exp(QUIRK * quirks + FORM * random.normal(size=len(seats)))
        seconds = np.interp(skills, (0, 1), REACTION_SECONDS) * strays
        shares = np.asarray(np.interp(skills, (0, 1), SLIP_SHARES))
        seeds = random.integers(2**31, size=2).tolist()
        reacting = ReactionDelay(thinking, game.spec, game.tick_seconds, seconds, seeds[0])
        return InputSlips(reacting, game.spec, game.tick_seconds, game.idle, shares, seeds[1])

    def _draw_player(self, name: str, mind: np.void) -> tuple[float, float]:
        digest = hashlib.sha256(f"{self._game.name} {name}".encode()).digest()
        random = np.random.default_rng(int.from_bytes(digest))
        skill, quirk = random.beta(1.5, 1.5), random.normal()
        self.draw(mind, skill, random)
        return skill, quirk


class _ScriptedAgents(Agents):
    def __init__(self, population: SimulatedPopulation, minds: Records, idle: Floats) -> None:
        self._population, self._minds, self._idle = population, minds, idle

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        spec, actions = self._population.spec, np.tile(self._idle, (len(which), 1))
        seen, inputs = as_records(observations, spec.observations), as_records(actions, spec.controls)
        self._population.think(self._minds, np.ascontiguousarray(which, np.int64), seen, inputs)
        return actions
