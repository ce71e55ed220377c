"""Pictures as plain JSON values, which is how browsers and stored reports get them."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, TypedDict

from playalike.shapes import Group, Label, Name, Picture, Shape

DIGITS = 4
LONGEST_NAME = 20


class Sketch(TypedDict):
    width: float
    height: float
    groups: list[list[Any]]
    """Each is a key and its shapes, or only a key if the shapes are as in the sketch before.

    Shapes that are in no group have the key None. A shape is the name of its kind, then its fields.
    """


class Sketcher:
    """Sketches one picture after another, for someone who will have seen those before."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        self._names = names
        self._sent: dict[str, Group] = {}

    def sketch(self, picture: Picture) -> Sketch:
        groups: list[list[Any]] = []
        for grouped, parts in groupby(picture.shapes, lambda part: isinstance(part, Group)):
            run: list[Any] = list(parts)
            if grouped:
                groups += map(self._group, run)
            else:
                groups.append([None, [plain(shape, self._names) for shape in run]])
        self._sent = {part.key: part for part in picture.shapes if isinstance(part, Group)}
        return Sketch(width=rounded(picture.width), height=rounded(picture.height), groups=groups)

    def _group(self, group: Group) -> list[Any]:
        if self._sent.get(group.key) is group:
            return [group.key]
        return [group.key, [plain(shape, self._names) for shape in group.shapes]]


def named(shape: Shape, names: Sequence[str]) -> Shape:
    """The shape or, for a `Name`, its label."""
    if not isinstance(shape, Name):
        return shape
    text = names[shape.seat] if shape.seat < len(names) else f"Player {shape.seat + 1}"
    short = text if len(text) <= LONGEST_NAME else f"{text[: LONGEST_NAME - 1]}…"
    return Label(shape.x, shape.y, short, shape.size, shape.colour, shape.outline)


def plain(shape: Shape, names: Sequence[str] = ()) -> tuple[Any, ...]:
    shape = named(shape, names)
    return (type(shape).__name__.lower(), *map(_plain_field, vars(shape).values()))


def _plain_field(value: Any) -> Any:
    if isinstance(value, str):
        return str(value)
    return tuple(map(rounded, value)) if isinstance(value, tuple) else rounded(value)


def rounded(value: float) -> float:
    """By digits rather than decimal places, since the unit is the game's own."""
    return float(f"{value:.{DIGITS}g}")
