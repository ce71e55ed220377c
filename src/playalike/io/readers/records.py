"""Parsed JSON as a table: records, an object that holds them, or columns."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from playalike.io.options import LogOptions
from playalike.io.readers.spreading import Numbered, Spreader
from playalike.io.sheet import Fault, NotALogError, Sheet

_NAMES_OF_ROWS = ("steps", "frames", "ticks", "events", "decisions", "turns", "moves", "records", "rows")


def records_in(name: str, document: Any) -> Iterator[Any]:
    if isinstance(document, list):
        for item in document:
            yield from unfolded(item)
        return
    if not isinstance(document, dict):
        raise NotALogError(f"{name} holds a single value. A JSON log is a list of objects, one a decision.")
    parts = list(document.values())
    if isinstance(document.get("columns"), list) and _is_list_of(list, document.get("data")):
        yield from (dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"])
    elif _is_list_of(list, parts) and len(set(map(len, parts))) == 1 and not _all_hold_records(parts):
        yield from (dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True))
    elif _is_list_of(dict, parts) and all(key.isdigit() for part in parts for key in part):
        yield from ({column: part.get(key) for column, part in document.items()} for key in parts[0])
    elif held := [key for key, part in document.items() if _is_list_of(dict, part)]:
        yield from _with_shared_fields(document, max(held, key=lambda key: len(document[key])))
    else:
        yield document


def unfolded(record: Any) -> Iterable[Any]:
    """A record as it is, or the steps of one that describes a whole match."""
    if isinstance(record, dict) and record.keys().isdisjoint(("act", "action", "step")):
        for key in _NAMES_OF_ROWS:
            if key in record and _is_list_of(dict, record[key]):
                return _with_shared_fields(record, key)
    return (record,)


def sheet_of_records(
    name: str, unit: str, records: Callable[[], Iterable[tuple[int, Any]]], options: LogOptions
) -> Sheet:
    """From records and their places, as often as they are asked for. In place of one there may be a Fault."""
    faults: list[Fault] = []

    def sound() -> Numbered:
        faults.clear()
        for line, record in records():
            if isinstance(record, dict):
                yield line, record
            else:
                faults.append(
                    record if isinstance(record, Fault) else Fault(line, "this is not a JSON object.")
                )

    table, lines, text_columns, has_lists = Spreader(name, unit, options).spread(sound)
    if not table.width and all(fault.cause.endswith("not a JSON object.") for fault in faults):
        raise NotALogError(f"{name} holds no records. A JSON log is a list of objects, one a decision.")
    # Records of nothing but text say nothing about which of their fields are numbers.
    text_columns = text_columns if any(dtype.is_numeric() for dtype in table.dtypes) else frozenset()
    return Sheet(name, table, lines, unit, text_columns, faults=faults, has_spread_lists=has_lists)


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _all_hold_records(parts: list[Any]) -> bool:
    return all(_is_list_of(dict, part) for part in parts)


def _with_shared_fields(holder: dict[str, Any], key: str) -> Iterator[Any]:
    """The records under `key`, each with the fields beside that list, such as the match's name."""
    shared = {other: value for other, value in holder.items() if other != key}
    for record in holder[key]:
        yield from ({**shared, **row} for row in unfolded(record))
