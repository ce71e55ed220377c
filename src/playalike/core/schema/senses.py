"""What a game's observations and controls mean, as far as human limits need to know."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Inputs: TypeAlias = Mapping[str, Sequence[str | int | float | bool]]
"""For some choice controls, some of their values."""


@dataclass(frozen=True)
class Thing:
    """Someone or something that a player has to keep an eye on."""

    observations: Sequence[str]
    """All that is known only by looking at it, its place and its health included. * is any ending."""
    place: tuple[str, str] | None = None
    """On the same axes as the player's own."""
    side: Literal["friend", "foe"] | None = None
    health: str | None = None
    hides: bool = False
    """Whether its observations are unknown while it is out of sight. Otherwise that means that it is gone."""
    remains: str | None = None
    """For one that hides: an observation that is above 0 for as long as there is anything to recall."""


@dataclass(frozen=True)
class Senses:
    """Each name is an observation's, unless a control's is called for."""

    place: tuple[str, str] | None = None
    """The player's own."""
    facing: str | None = None
    """In degrees, from the first axis towards the second."""
    headings: Mapping[str | int | float | bool, float] = field(default_factory=dict)
    """The degrees of each value, where `facing` is not itself in degrees."""
    health: str | None = None
    """Its fall is a setback, as is a reward below zero."""
    things: Sequence[Thing] = ()
    sounds: Sequence[str] = ()
    """Numbers that are heard, not seen."""
    aim: Sequence[str] = ()
    """Number controls: one that turns the player, or two that name a place."""
    girth: float = 0.5
    """A line of fire that passes this close to someone goes through them."""
    moves: Inputs = field(default_factory=dict)
    attacks: Inputs = field(default_factory=dict)
    frolics: Inputs = field(default_factory=dict)
    """What can be done for fun, at little cost."""
    favours: Inputs = field(default_factory=dict)
    """What helps another player."""
    passes: Inputs = field(default_factory=dict)
    """In a game that waits, what gives up a decision at the least cost."""
