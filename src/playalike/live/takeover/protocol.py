"""The messages that a game sends. docs/reference/service.md explains them."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeAlias, cast, get_args

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from pydantic_core import from_json

from playalike.core.errors import InputError

MOST_SEATS, LONGEST_NAME = 64, 200
Name: TypeAlias = Annotated[str, Meta(max_length=LONGEST_NAME, pattern=r"\S")]
Count: TypeAlias = Annotated[int, Meta(ge=0, lt=2**53)]
Amount: TypeAlias = Annotated[float, Meta(gt=-1e30, lt=1e30)]
Fields: TypeAlias = dict[str, Any]
Values: TypeAlias = list[bool | int | float | str | None]
Kind: TypeAlias = Literal["human", "bot", "simulated", "unknown"]
Reply: TypeAlias = dict[str, Any]


# A misspelt key would pass for a player who has dropped out.
class TickSeat(Struct, forbid_unknown_fields=True, gc=False):
    """`after`, `reward` and `events` speak of the seat's latest decision before this tick."""

    observation: Fields | UnsetType | None = UNSET
    action: Fields | UnsetType | None = UNSET
    legal: Fields | Values | UnsetType | None = UNSET
    by: Name | UnsetType | None = UNSET
    after: Fields | UnsetType | None = UNSET
    reward: Amount | UnsetType | None = UNSET
    events: str | UnsetType | None = UNSET


class Open(Struct, tag="open"):
    match: Name
    game: Name
    players: Annotated[list[Name], Meta(max_length=MOST_SEATS)] = []
    """Only in tuning may they be left out."""
    kinds: list[Kind] | None = None
    setup: Fields | None = None
    spec: Fields | None = None
    resume: bool = False
    nested: bool = False
    """In tuning: actions come in the log's shape, and not under flat names."""


class Tick(Struct, tag="tick", gc=False):
    match: Annotated[str, Meta(max_length=LONGEST_NAME)]
    step: Count
    seats: list[TickSeat | None]
    time: Amount | None = None
    round: Count | None = None
    late: Count | None = None


class Close(Struct, tag="close"):
    match: Name
    seats: list[TickSeat | None] | None = None
    late: Count | None = None


Message: TypeAlias = Open | Tick | Close
_DECODER = msgspec.json.Decoder(Message)


def read_message(given: str | bytes | Mapping[str, Any]) -> Message:
    """From JSON, or from what that would hold. A name may be a number, and a number may be NaN."""
    record: Any = given
    if isinstance(given, str | bytes):
        with suppress(ValueError, RecursionError):
            return _DECODER.decode(given)
        try:
            record = from_json(given)
        except ValueError as error:
            raise InputError(f"The message is not JSON: {error}.") from None
    if not isinstance(record, Mapping) or record.get("type") not in ("open", "tick", "close"):
        raise InputError('A message is a JSON object whose "type" is "open", "tick" or "close".')
    try:
        return cast(Message, msgspec.convert(_loosen(record), Message, strict=False))
    except msgspec.ValidationError as error:
        raise InputError(_explain(record["type"], str(error))) from None


def _loosen(record: Mapping[str, Any]) -> Fields:
    """With names as text, and with None for an amount that is not a number."""
    loose = dict(record)
    for key in loose.keys() & {"match", "game", "players", "by", "events"}:
        loose[key] = _spell(loose[key])
    for key in loose.keys() & {"reward", "time"}:
        loose[key] = None if isinstance(loose[key], float) and math.isnan(loose[key]) else loose[key]
    if "type" in loose and isinstance(seats := loose.get("seats"), list | tuple):
        loose["seats"] = [_loosen(seat) if isinstance(seat, Mapping) else seat for seat in seats]
    return loose


def _spell(name: Any) -> Any:
    if isinstance(name, list):
        return list(map(_spell, name))
    return str(name) if type(name) in (int, float) else name


def _explain(kind: str, fault: str) -> str:
    if found := re.fullmatch(r"Object contains unknown field `(.*)` - at `\$\.seats\[(\d+)\]`", fault):
        fields = ", ".join(TickSeat.__struct_fields__)
        return f'Seat {found[2]} has "{found[1]}". A seat may have {fields}.'
    if found := re.search(r"`\$\.seats\[(\d+)\]\.action`$", fault):
        return f'The action of seat {found[1]} must be an object, as in {{"move": 2}}, or null.'
    if re.search(r"`\$\.kinds\[\d+\]`$", fault):
        return f'Each of the "kinds" is one of {", ".join(get_args(Kind))}.'
    cause, _, place = fault.replace("`str` matching regex '\\\\S'", "a name").partition(" - at `$.")
    return f'In the "{kind}" message{place and ", " + place[:-1]}: {cause.replace("`", "")}.'
