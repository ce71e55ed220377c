"""The option `geometry`: entries such as `position=x:z:y` and `heading=yaw:-360:90`, to and from a spec."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from playalike.core.errors import InputError, unknown
from playalike.core.plays import Plays
from playalike.core.schema.geometry import PARTS, Angle, Geometry
from playalike.core.spec import Spec
from playalike.core.streamed import StreamedPlays
from playalike.io.names import fold_name

AnyPlays = TypeVar("AnyPlays", Plays, StreamedPlays)

_FORMS = dict.fromkeys(("position", "velocity", "facing", "others"), "X:Y or X:Y:UP") | {
    "listed": "LIST.X:LIST.Y or LIST.X:LIST.Y:LIST.UP",
    "heading": "COLUMN, COLUMN:PERIOD or COLUMN:PERIOD:ZERO",
    "pitch": "COLUMN, COLUMN:PERIOD or COLUMN:PERIOD:ZERO",
    "periods": "COLUMN:PERIOD",
}


def state_geometry(plays: AnyPlays, entries: Sequence[str]) -> AnyPlays:
    """The entries take the place of any geometry that the log's files carry."""
    if not entries:
        return plays
    return replace(plays, spec=replace(plays.spec, geometry=parse_geometry(entries, plays.spec)))


def parse_geometry(entries: Sequence[str], spec: Spec) -> Geometry | None:
    if list(entries) == ["off"]:
        return Geometry(absent=PARTS)
    if list(entries) == ["auto"]:
        return None
    parts: dict[str, Any] = {"others": [], "listed": {}, "periods": {}, "absent": []}
    for entry in entries:
        try:
            _add_entry(parts, entry, spec)
        except InputError as error:
            raise InputError(f"--geometry {entry}: {error}") from None
    return Geometry(**parts)


def _add_entry(parts: dict[str, Any], entry: str, spec: Spec) -> None:
    part, equals, text = (piece.strip() for piece in entry.partition("="))
    if not equals:
        raise InputError('Write entries such as position=x:y,heading=yaw, or only "off" or "auto".')
    if part not in PARTS:
        raise unknown("part of the geometry", part, PARTS)
    pieces = [piece.strip() for piece in text.split(":")]
    plain = [name for name in spec.numeric_columns if name in {*spec.columns("obs"), *spec.columns("act")}]
    malformed = InputError(f'"{part}" takes {_FORMS[part]}, or "none".')
    if text == "none":
        parts["absent"].append(part)
    elif part in parts and part not in ("others", "listed", "periods"):
        raise InputError(f'"{part}" is given twice. Keep one.')
    elif part in ("heading", "pitch", "periods"):
        try:
            numbers = [float(piece) for piece in pieces[1:]]
        except ValueError:
            raise malformed from None
        if len(numbers) > 2 or not all(map(math.isfinite, numbers)) or numbers[:1] == [0]:
            raise malformed
        column = _find_column(pieces[0], plain)
        if part != "periods":
            parts[part] = _make_angle(column, *numbers)
        elif len(numbers) == 1 and numbers[0] > 0:
            parts[part][column] = numbers[0]
        else:
            raise malformed
    elif len(pieces) not in (2, 3) or len({*pieces}) < len(pieces):
        raise malformed
    elif part == "listed":
        columns = [_find_column(name, [*{*spec.numeric_columns} - {*plain}]) for name in pieces]
        owners = (each for each in spec.lists if all(name.startswith(f"{each.column}.") for name in columns))
        if (items := next(owners, None)) is None:
            raise malformed
        parts[part][items.name] = [name.removeprefix(f"{items.column}.") for name in columns]
    elif part == "others":
        parts[part].append([_find_column(name, plain) for name in pieces])
    else:
        parts[part] = [_find_column(name, plain) for name in pieces]


def _make_angle(column: str, period: float = 0.0, zero: float | None = None) -> Angle:
    """A positive period alone leaves the sign and the zero to be found."""
    sign = -1 if period < 0 else int(zero is not None)
    return Angle(column, abs(period), math.radians(zero or 0.0), sign)


def _find_column(name: str, columns: Sequence[str]) -> str:
    """An observation comes before a control of the same name."""
    for spell in (str, fold_name):
        spelt = {spell(column): column for column in columns}
        for full in (name, f"obs.{name}", f"act.{name}"):
            if spell(full) in spelt:
                return spelt[spell(full)]
    error = unknown("numeric field", name, sorted(map(short_name, columns)))
    raise InputError(f"{error} It must be read with --observe or --action, and hold numbers.")


def short_name(column: str) -> str:
    return column.removeprefix("obs.")


def write_entries(geometry: Geometry) -> Iterator[str]:
    """The inverse of `parse_geometry`."""

    def write(part: str, *pieces: str | float) -> str:
        texts = (short_name(piece) if isinstance(piece, str) else f"{piece:.7g}" for piece in pieces)
        return f"{part}={':'.join(texts)}"

    for part in ("position", "velocity", "facing"):
        if columns := getattr(geometry, part):
            yield write(part, *columns)
    for part in ("heading", "pitch"):
        if angle := getattr(geometry, part):
            yield write(part, angle.column, angle.sign * angle.period, math.degrees(angle.zero))
    yield from (write("others", *columns) for columns in geometry.others)
    yield from (write("listed", *(f"{name}.{f}" for f in fields)) for name, fields in geometry.listed.items())
    yield from (write("periods", column, period) for column, period in geometry.periods.items())
