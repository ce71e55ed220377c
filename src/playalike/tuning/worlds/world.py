"""All that tuning asks of a world: observations, rewards and ends. It needs no seed, copy or replay."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playalike.core.arrays import Bools, Floats
from playalike.core.game import Outcome
from playalike.sim.recording import Turn


@dataclass(frozen=True)
class Scenario:
    """A recorded match, to be played again."""

    episode: int
    """Its index in the log."""
    players: Sequence[str]
    """For each seat. They need not be those who sat there."""
    cloned: Sequence[bool]
    """The seats that the caller plays. The world plays the rest."""


@dataclass(frozen=True)
class Feedback:
    """What one step led to."""

    outcome: Outcome
    others: Floats
    """[matches, seats, other seats, controls]: what each seat is told that the others did."""
    ended: Bools
    """[matches]"""
    doubts: Floats | float = 0.0
    """[matches]: from 0 to 1, how far the world had to guess."""


class Episodes(ABC):
    """Matches side by side. Arrays start with [matches, seats]."""

    @abstractmethod
    def observe(self) -> Turn | None:
        """Who is to move and what they see, or None once every match is over."""

    @abstractmethod
    def step(self, actions: Floats) -> Feedback:
        """Go on from the turn last observed. Only the cloned seats that were to move have an action."""

    def close(self) -> None:  # noqa: B027
        """Give up the matches, whether or not they are over. It is called once."""


class World(ABC):
    event_kinds: tuple[str, ...] = ()
    copies: int | None = None
    """The most matches that may be in play at once, from `start` until their `close`."""

    @abstractmethod
    def start(self, scenarios: Sequence[Scenario], rng: np.random.Generator) -> Episodes: ...
