"""A game's picture as plain shapes, so that one renderer serves every game.

Units are the game's own, with the origin at the top left. Colours are CSS colours.
"""

from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    colour: str
    corner: float = 0.0


@dataclass(frozen=True)
class Disc:
    x: float
    y: float
    radius: float
    colour: str


@dataclass(frozen=True)
class Label:
    """Text centred on a point."""

    x: float
    y: float
    text: str
    size: float
    colour: str


Shape: TypeAlias = Box | Disc | Label


@dataclass(frozen=True)
class Picture:
    """Shapes from back to front."""

    width: float
    height: float
    shapes: tuple[Shape, ...]
