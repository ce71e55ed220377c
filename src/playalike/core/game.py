"""Pure, seeded rules that step many matches at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

import numpy as np

from playalike.core.agent import Player, Policy
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.controller import Controller
from playalike.core.schema.tell import Tell
from playalike.core.spec import Spec, Value, Values
from playalike.shapes import Picture

NO_CAUSE = NO_SEAT = -1
WIN = "win"
"""The kind of event that names a winner. In a match with none, the highest score wins."""
EVENT = np.dtype([("match", "i4"), ("id", "i4"), ("kind", "i2"), ("seat", "i2"), ("cause", "i4")])
"""Something that happened. Ids count up from 0 within a match; `cause` is an earlier id or `NO_CAUSE`."""


@dataclass(frozen=True)
class Outcome:
    """What one step led to."""

    rewards: Floats
    """[matches, seats]"""
    afters: Floats
    """[matches, seats, afters], in the array form."""
    events: Records = field(default_factory=lambda: np.empty(0, EVENT))


class Game(ABC):
    """Rules with no I/O. A state is a record array with one record per match, so `.copy()` forks it.

    Anything random comes from the seed kept in the state: a seed and the inputs reproduce a match.
    """

    name: str
    version: int
    """Raised whenever the same inputs would give another match or other observations."""
    spec: Spec
    """Its seats are numbered from 0."""
    length: int
    """The steps after which a match is stopped, unless the rules end it sooner."""
    tick_seconds: float | None = None
    """None for a game that waits for its players."""
    score_name: str = "points"
    """What the rewards count, in the plural."""
    is_cooperative: bool = False
    """Whether the seats share one score, so that nobody wins."""
    idle: Values | None = None
    """The action that does nothing, if there is one."""
    event_kinds: tuple[str, ...] = ()
    timeouts: tuple[Value, ...] = ()
    """Values by which logs of this game say that no input came."""
    tells: tuple[Tell, ...] = ()
    """What gives a bot away in this game, beyond what the judge measures in any."""
    controller: Controller | None = None
    """How a person plays it. Without one, keys are made up from the spec."""
    clone_settings: Mapping[str, Mapping[str, Any]] = MappingProxyType({})
    """For each method of cloning, the settings that suit this game. A user's own go before them."""
    norms: Mapping[str, Callable[[Floats, Floats], Bools]] = MappingProxyType({})
    """What people would not do here. From rows of observations and of actions, each says which to veto."""
    layer_names: tuple[str, ...] = ()
    total_names: tuple[str, ...] = ()
    is_pure: bool = True
    """False where each match runs in a copy of something else, which a seed and the inputs may not fix."""
    copies: int | None = None
    """The most matches that may be in play at once, from `start` until `release`."""

    @abstractmethod
    def start(self, setups: Sequence[Values], seeds: Ints) -> Records:
        """New matches. Each set-up has a valid value for every set-up field of the spec."""

    @abstractmethod
    def to_move(self, state: Records) -> Bools:
        """[matches, seats]. A match with no seat to move is over."""

    @abstractmethod
    def observe(self, state: Records) -> Floats:
        """[matches, seats, observations]: for each seat only what it may see, in the array form."""

    def legal(self, state: Records) -> Bools | None:
        """[matches, seats, mask width], or None where everything is always allowed."""
        return None

    def round(self, state: Records) -> Ints | None:
        """[matches]: the round that each is in, from 1, or None for a game without rounds."""
        return None

    def layers(self, state: Records) -> Floats | None:
        """[matches, seats, layers, rows, columns], from 0 to 1: each seat's map, for the detector."""
        return None

    def totals(self, state: Records) -> Floats | None:
        """[matches, seats, totals]: each seat's running numbers so far, for the detector."""
        return None

    @abstractmethod
    def step(self, state: Records, actions: Floats) -> Outcome:
        """Advance the state in place by [matches, seats, controls].

        NaN from a seat that is to move means that no input came in time. Seats that are not to
        move are ignored, and a match that is over stays as it is.
        """

    def release(self, state: Records) -> None:  # noqa: B027
        """These matches will not be stepped again, whether or not they are over."""

    def close(self) -> None:  # noqa: B027
        """Free whatever runs the matches. A later `start` opens it again."""

    @abstractmethod
    def picture(self, match: np.void) -> Picture:
        """One match as a spectator sees it."""

    def picture_for(self, match: np.void, seat: int) -> Picture:
        """One match as a person in this seat is shown it. A game that hides things leaves them out."""
        return self.picture(match)

    def bots(self) -> Mapping[str, Player]:
        """The game's stock bots, by name."""
        return {}

    def population(self) -> Policy | None:
        """The game's simulated players: a policy that gives each name a skill and habits of its own."""
        return None

    def scripts(self) -> Mapping[str, Policy]:
        """Policies for only some of the controls, by name. Any agent can hand those over to one."""
        return {}
