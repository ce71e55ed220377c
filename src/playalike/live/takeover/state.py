"""What is known of each game, player and seat while a match of theirs is open."""

from dataclasses import dataclass, field
from typing import Any

from playalike.core.agent import Player
from playalike.core.spec import Spec
from playalike.live.takeover.action_pool import ActionPool, Example, TargetFinder
from playalike.live.takeover.fairness import RewardHistory
from playalike.live.takeover.protocol import Fields
from playalike.live.takeover.stand_in import StandIn


@dataclass(eq=False)
class GameState:
    """A game, by the name that its matches are opened under."""

    name: str
    action_pool: ActionPool
    spec: Spec | None = None
    """That of our own game of this name, if there is one."""
    bot: Player | None = None
    population: Player | None = None
    targets: TargetFinder = field(default_factory=TargetFinder)


@dataclass(eq=False)
class PlayerState:
    """A player in a game. Their clone is replaced in one assignment, so a tick sees the old or the new."""

    name: str
    clone: Player | None = None
    known: int = 0
    """How many decisions of theirs there were when a clone was last asked for."""
    unlearnt: int = 0
    """And how many since."""
    is_awaited: bool = False
    """Whether that clone may still be far back in the queue."""


@dataclass(eq=False, slots=True)
class SeatState:
    number: int
    player_state: PlayerState
    kind: str
    record: RewardHistory
    """The player's, with what this match has added."""
    decisions: int = 0
    """Those made in person."""
    stand_in: StandIn | None = None
    example: Example | None = None
    """A recent action with common controls."""
    sound_forms: set[tuple[Any, ...]] = field(default_factory=set)
    """The names and types of its actions that need no more checking."""
    actions_sent: int = 0
    action_before: Fields = field(default_factory=dict)
    """That of the decision before a stand-in's latest."""
