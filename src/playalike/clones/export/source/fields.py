"""A spec's fields as a template shows them: named for the language, and each with its place in the memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from playalike.clones.export.source.languages import Language
from playalike.core.spec import Choice, Field, Items, Spec, Target
from playalike.io.codes import codes

Kind = Literal["number", "whole", "button", "word", "id", "target"]
LARGEST_EXACT = 2**24


def has_long_ids(one: Field) -> bool:
    """Whether it is a choice of whole numbers that a float would round."""
    values = one.values if isinstance(one, Choice) else ()
    return any(type(value) is int and abs(value) > LARGEST_EXACT for value in values)


def spell_long_ids(fields: Sequence[Field]) -> tuple[Field, ...]:
    """As words, which the memory holds by their places."""
    return tuple(
        Choice(one.name, tuple(f"id {value}" for value in one.values))
        if isinstance(one, Choice) and has_long_ids(one)
        else one
        for one in fields
    )


@dataclass(frozen=True)
class Member:
    logged: str
    """Its flat name in the log."""
    short: str
    """The same, without what all the names of its record start with."""
    name: str
    kind: Kind
    place: int
    """From the start of its record."""
    values: Sequence[object] = ()
    """Empty unless it is a choice."""
    codes: Sequence[float] = ()
    constants: Sequence[str] = ()
    """A name for each word, or one for a table of ids."""


@dataclass(frozen=True)
class ItemList:
    items: Items
    short: str
    name: str
    count_name: str
    place: int
    members: list[Member]
    axes: list[tuple[int, Member]] = field(default_factory=list)
    """The places of the player's coordinates, each with an item's."""

    @property
    def width(self) -> int:
        return 1 + len(self.members)


class Namer:
    """For one record. Constants are unique in the whole file."""

    def __init__(
        self, language: Language, constants: set[str], prefixes: Sequence[str] = (), record: str = ""
    ) -> None:
        self._language, self._constants = language, constants
        # In C# no member may have the name of its type.
        self._taken = {record}
        self._prefix = prefixes[-1] if prefixes else ""

    def describe(self, fields: Sequence[Field], counts: bool = False) -> list[Member]:
        """Where it `counts`, a whole number is an integer. Elsewhere it is a float, which can be unknown."""
        return [self._describe(one, place, counts) for place, one in enumerate(fields)]

    def describe_lists(self, spec: Spec) -> list[ItemList]:
        lists, place = [], len(spec.observations)
        for items in spec.lists:
            short = items.name.removeprefix(self._prefix)
            names = [self._language.name(short + ending, self._taken) for ending in ("", " count")]
            members = Namer(self._language, self._constants, record=f"{names[0]}Item").describe(items.fields)
            axes = [(spec.observations.index(own), members[theirs]) for own, theirs in spec.axes(items)]
            lists.append(ItemList(items, short, names[0], names[1], place, members, axes))
            place += items.width
        return lists

    def _describe(self, one: Field, place: int, counts: bool) -> Member:
        short = one.name.removeprefix(self._prefix)
        names = one.name, short, self._language.name(one.name if short.isdecimal() else short, self._taken)
        if not isinstance(one, Choice):
            return Member(*names, "whole" if counts and one.whole else "number", place)
        values, kinds = one.values, {bool: "button", str: "word", int: "whole" if counts else "number"}
        if isinstance(one, Target):
            return Member(*names, "target", place, values)
        if has_long_ids(one):
            table = self._language.name(short, self._constants)
            return Member(*names, "id", place, values, range(len(values)), [table])
        kind: Kind = kinds.get(type(values[0]), "number")  # type: ignore[assignment]
        words = [
            self._language.name(f"{short} {value}", self._constants) for value in values if kind == "word"
        ]
        return Member(*names, kind, place, values, codes(one).tolist(), words)
