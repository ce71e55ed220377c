"""How a person plays a game: its keys, and the lessons that teach them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from playalike.core.spec import Value
from playalike.shapes import Group, Shape

PAD_BUTTONS = (
    *("A", "B", "X", "Y", "LB", "RB", "LT", "RT"),
    *("up", "down", "left", "right"),  # the cross, or the left stick
    *("aim up", "aim down", "aim left", "aim right"),  # the right stick
)
Sound: TypeAlias = Literal["whoosh", "tap", "thud", "crash", "zap", "chime", "bell"]
Action: TypeAlias = dict[str, Value]


@dataclass(frozen=True)
class Binding:
    """Keys that give a control a value. While none of a control's keys is in play, it is idle."""

    label: str
    control: str
    value: Value
    keys: tuple[str, ...]
    """Places on the keyboard, as a browser's `KeyboardEvent.code` names them, or `Mouse0` and `Mouse2`."""
    pad: str | None = None
    """One of `PAD_BUTTONS`."""
    held: bool = False
    """Whether the value lasts as long as the key is down. Otherwise each press counts for one step."""


@dataclass(frozen=True)
class Aim:
    """Where a person points: with the mouse, at a place in the picture; with a stick, in a direction."""

    x: float
    y: float
    is_place: bool


@dataclass(frozen=True)
class Lesson:
    """A step of the tutorial, played against seats that stay idle."""

    text: str
    bindings: tuple[str, ...] = ()
    """The labels of those that it teaches. The lesson is over once each has been used."""
    event: str | None = None
    """If given, the lesson is over once the player's seat makes this kind of event."""
    if_disabled: Mapping[str, str] = field(default_factory=dict)
    """By a binding's label: the text to show instead while that binding is not legal."""


@dataclass(frozen=True)
class Controller:
    goal: str
    """What the game is about, in a sentence or two."""
    bindings: tuple[Binding, ...]
    lessons: tuple[Lesson, ...] = ()
    adjust: Callable[[np.void, int, Action, Aim | None], Action] | None = None
    """Turns the keys' action into the game's, given the match, the seat and the aim.

    It is for what depends on the picture: which way is forward, or how to turn towards the mouse.
    """
    aims: bool = False
    """Whether `adjust` wants to know where the mouse or the right stick points."""
    sounds: Mapping[str, Sound] = field(default_factory=dict)
    """By kind of event."""
    overlay: Callable[[np.void, int, int, int], Iterable[Shape | Group]] | None = None
    """Draws over a player's picture, given the match, their seat, the steps played and the match's length.

    It is for what the rules do not know: whose screen this is, and when the match will be stopped.
    """
    preview: Callable[[np.void, int, Action, Aim], Iterable[Shape]] | None = None
    """Draws what a click would do, given the arguments that `adjust` would get for it.

    Only the player sees it, so it must leave out whatever is hidden from their seat.
    """
