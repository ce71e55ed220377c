"""Ticks whose observations stay the bytes that came, and a decoder that checks those in one pass."""

from functools import lru_cache
from typing import Annotated, Any, NamedTuple, Union

import msgspec
from msgspec import UNSET, Meta, Raw

from playalike.live.takeover.protocol import Close, Fields, Tick, TickSeat

MOST_CHANGES = 24
"""A match whose names never settle, as with a map keyed by ids, is checked value by value."""
SHORTEST_LIMIT = 16


class Form(NamedTuple):
    """All that one place in an observation has held. It may always be null, or be left out."""

    scalars: frozenset[type] = frozenset()
    parts: tuple[tuple[str, "Form"], ...] | None = None
    items: "Form | None" = None
    most_items: int = 0

    def widen(self, value: Any) -> "Form":
        if type(value) is dict:
            parts = dict(self.parts or ())
            parts |= {name: parts.get(name, _NOTHING).widen(part) for name, part in value.items()}
            return self._replace(parts=tuple(parts.items()))
        if type(value) is list:
            items = self.items or _NOTHING
            for item in value:
                items = items.widen(item)
            room = max(self.most_items, SHORTEST_LIMIT, 1 << len(value).bit_length())
            return self._replace(items=items, most_items=room)
        if type(value) not in (bool, int, float, str) or type(value) in self.scalars:
            return self
        # A word in place of a measure must be noticed, even if one came before the first number.
        scalars = {int, float} if type(value) is float else {*self.scalars, type(value)}
        return self._replace(scalars=frozenset(scalars))


_NOTHING = Form()


class _RawSeat(TickSeat):
    observation: Raw = UNSET  # type: ignore[assignment]


class _RawTick(Tick, tag="tick"):
    seats: list[_RawSeat | None]  # type: ignore[assignment]


# Only in a union is the type required.
_decode = msgspec.json.Decoder(_RawTick | Close).decode


def read_raw_tick(text: str | bytes) -> Tick | None:
    """None if it is anything else, or could not go into a line of a journal as it is."""
    try:
        line = (text if isinstance(text, str) else text.decode()).rstrip()
        message = None if "\n" in line or "\r" in line else _decode(line)
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, Tick) else None


class KnownForm:
    """What one match's observations have been like."""

    def __init__(self) -> None:
        self._form, self._changes = _NOTHING, 0
        self._decoder = _make_decoder(_NOTHING)

    def fits(self, tick: Tick) -> bool:
        """Whether its raw observations have nothing new."""
        decode = self._decoder.decode
        try:
            for seat in tick.seats:
                if seat is not None and seat.observation is not UNSET:
                    decode(seat.observation)  # type: ignore[arg-type]
        except (ValueError, RecursionError):
            return False
        return True

    def admit(self, observations: list[Fields]) -> None:
        """From now on, take any that are like these."""
        if self._changes < MOST_CHANGES:
            form = self._form
            for observation in observations:
                form = form.widen(observation)
            if form != self._form:
                self._form, self._decoder, self._changes = form, _make_decoder(form), self._changes + 1

    def reset(self) -> None:
        # A match that is odd now and then must not use up its changes.
        self._form, self._decoder, self._changes = (
            _NOTHING,
            _make_decoder(_NOTHING),
            max(self._changes - 1, 0),
        )


@lru_cache(256)
def _make_decoder(form: Form) -> msgspec.json.Decoder[Any]:
    try:
        return msgspec.json.Decoder(_make_struct(form))
    except ValueError:
        return _make_decoder(_NOTHING)  # A name has a character that JSON must escape.


def _make_struct(form: Form) -> type:
    parts = form.parts or ()
    names = {f"part{number}": name for number, (name, _) in enumerate(parts)}
    fields = [(key, _make_type(part), None) for key, (_, part) in zip(names, parts, strict=True)]
    return msgspec.defstruct("Parts", fields, rename=names, forbid_unknown_fields=True, gc=False)


def _make_type(form: Form) -> Any:
    types: list[Any] = [None, *form.scalars]
    if form.parts is not None:
        types.append(_make_struct(form))
    if form.items is not None:
        types.append(Annotated[list[_make_type(form.items)], Meta(max_length=form.most_items)])  # type: ignore[misc]
    return Union[tuple(types)]  # noqa: UP007
