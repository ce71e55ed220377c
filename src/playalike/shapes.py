"""A game's picture as plain shapes, so that one browser client and one clip renderer serve every game.

Units are the game's own, with the origin at the top left. A colour is `#rrggbb`, `#rrggbbaa` or a CSS name.
"""

from collections.abc import Iterable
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
class Wash:
    """A box that shades from one colour at its top to another at its bottom."""

    x: float
    y: float
    width: float
    height: float
    top: str
    bottom: str


@dataclass(frozen=True)
class Disc:
    x: float
    y: float
    radius: float
    colour: str


@dataclass(frozen=True)
class Glow:
    """A disc that fades to nothing at its edge."""

    x: float
    y: float
    radius: float
    colour: str


@dataclass(frozen=True)
class Ring:
    """A circle, drawn with a line of this thickness."""

    x: float
    y: float
    radius: float
    thickness: float
    colour: str


@dataclass(frozen=True)
class Oval:
    x: float
    y: float
    x_radius: float
    y_radius: float
    colour: str


@dataclass(frozen=True)
class Limb:
    """Two discs and all that lies between them: a line with round ends, which may taper."""

    x: float
    y: float
    radius: float
    end_x: float
    end_y: float
    end_radius: float
    colour: str


@dataclass(frozen=True)
class Polygon:
    corners: tuple[float, ...]
    """x, y, x, y and so on."""
    colour: str


@dataclass(frozen=True)
class Label:
    """Text centred on a point."""

    x: float
    y: float
    text: str
    size: float
    colour: str
    outline: str = ""


@dataclass(frozen=True)
class Name:
    """A label that says who has a seat. The rules do not know that; whoever shows the picture does."""

    x: float
    y: float
    seat: int
    size: float
    colour: str
    outline: str = ""


Shape: TypeAlias = Box | Wash | Disc | Glow | Ring | Oval | Limb | Polygon | Label | Name


@dataclass(frozen=True, init=False)
class Group:
    """Shapes that are the same thing from one step to the next, under a key that no other group has.

    A display draws more often than a game steps. While a group keeps its key and its kinds of shape,
    it glides between steps; anything else jumps. A group that is the very same object is not sent again.
    """

    key: str
    shapes: tuple[Shape, ...]

    def __init__(self, key: str, shapes: Iterable[Shape]) -> None:
        vars(self).update(key=key, shapes=tuple(shapes))


@dataclass(frozen=True)
class Picture:
    """Shapes and groups from back to front."""

    width: float
    height: float
    shapes: tuple[Shape | Group, ...]

    def flat(self) -> list[Shape]:
        parts = (part.shapes if isinstance(part, Group) else (part,) for part in self.shapes)
        return [shape for part in parts for shape in part]
