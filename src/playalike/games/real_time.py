"""What games with compiled rules and a clock have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.game import Game, Outcome
from playalike.core.jit import constants, tiered
from playalike.core.spec import Choice, Values
from playalike.sim.dice import DICE
from playalike.sim.ledger import LEDGER, events_since
from playalike.sim.records import as_records

OPENING, PLAYING, CLOSING = constants(3)
"""The phases of a round. Inputs count only in the second."""
LONG_AGO = 1000
"""The age, in steps, of what has never happened."""


def match_layout(seats: int, *fields: tuple[Any, ...]) -> np.dtype[np.void]:
    """A game's own fields, and those that `RealTimeGame` needs. Rewards are the change in `scores`."""
    shared = [("dice", DICE), ("ledger", LEDGER), ("scores", "f4", (seats,)), ("over", "?")]
    return np.dtype([*shared, *fields], align=True)


@tiered
def seconds_left(match: Any, round_steps: int, steps_a_second: int) -> int:
    """Of a match that has a `phase`, and a `clock` that counts the steps in it."""
    gone = match.clock if match.phase == PLAYING else 0 if match.phase == OPENING else round_steps
    return int(-((gone - round_steps) // steps_a_second))


class RealTimeGame(Game):
    """Its rules get inputs and give observations as records, with a field for each name in the spec."""

    layout: np.dtype[np.void]
    """From `match_layout`."""

    @abstractmethod
    def begin(self, state: Records, setups: Sequence[Values]) -> None:
        """Fill in new matches, which are all zeros but for their seeded dice."""

    @abstractmethod
    def advance(self, state: Records, inputs: Records) -> None:
        """One step of each match that is not over. Inputs are [matches, seats], and always valid."""

    @abstractmethod
    def look(self, state: Records, seen: Records) -> None:
        """Fill in [matches, seats]."""

    def afters(self, state: Records) -> Floats:
        """[matches, seats, afters], of the step just made."""
        return np.empty((len(state), len(self.spec.seats), 0), np.float32)

    def start(self, setups: Sequence[Values], seeds: Ints) -> Records:
        state = np.zeros(len(setups), self.layout)
        state["dice"]["state"] = seeds
        self.begin(state, setups)
        return state

    def to_move(self, state: Records) -> Bools:
        return np.repeat(~state["over"][:, None], len(self.spec.seats), axis=1)

    def round(self, state: Records) -> Ints | None:
        return state["round"].copy() if "round" in (self.layout.names or ()) else None

    def observe(self, state: Records) -> Floats:
        observations = np.zeros((len(state), len(self.spec.seats), len(self.spec.observations)), np.float32)
        self.look(state, as_records(observations, self.spec.observations))
        return observations

    def step(self, state: Records, actions: Floats) -> Outcome:
        idle, low, high = self._bounds
        given = np.where(self.to_move(state)[..., None] & ~np.isnan(actions), actions, idle)
        scores, events = state["scores"].copy(), state["ledger"]["count"].copy()
        self.advance(state, as_records(np.minimum(np.maximum(given, low), high), self.spec.controls))
        return Outcome(state["scores"] - scores, self.afters(state), events_since(state["ledger"], events))

    @cached_property
    def _bounds(self) -> Floats:
        """Each control's idle, lowest and highest value. Compiled code checks no index, so none may stray."""
        ends = [
            (0, len(c.values) - 1) if isinstance(c, Choice) else (c.low, c.high) for c in self.spec.controls
        ]
        return np.array([self.spec.encode("act", self.idle), *zip(*ends, strict=True)], np.float32)
