"""Flattens parsed JSON into a table with dotted column names. Lists of items stay whole, as JSON text."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

import polars as pl

from playalike.io import cells, limits
from playalike.io.errors import NotALogError
from playalike.io.names import escape_name, list_parents
from playalike.io.options import LogOptions
from playalike.io.readers.item_lists import (
    MOST_EXAMPLES,
    dump_items,
    holds_items,
    may_be_list,
    names_controls,
)
from playalike.io.sheet import Fault, Sheet

_NAMES_OF_ROWS = ("steps", "frames", "ticks", "events", "decisions", "turns", "moves", "records", "rows")
Numbered = Iterable[tuple[int, dict[Any, Any]]]
"""Records, each with its place in the file."""

_ROWS_AT_ONCE = 5000


def list_records(name: str, document: Any) -> Iterator[Any]:
    """Yield the records of a document that is a list of them, an object that holds them, or columns."""
    if isinstance(document, list):
        for item in document:
            yield from unfold(item)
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
        yield from _share_fields(document, max(held, key=lambda key: len(document[key])))
    else:
        yield document


def unfold(record: Any) -> Iterable[Any]:
    """Yield the steps of a record that describes a whole match, or else the record itself."""
    if isinstance(record, dict) and record.keys().isdisjoint(("act", "action", "step")):
        for key in _NAMES_OF_ROWS:
            if key in record and _is_list_of(dict, record[key]):
                return _share_fields(record, key)
    return (record,)


def flatten_records(
    name: str, unit: str, records: Callable[[], Iterable[tuple[int, Any]]], options: LogOptions
) -> Sheet:
    """`records` gives each record, or a Fault in its place, with its line. It may be called again."""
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

    table, lines, text_columns, has_lists = Flattener(name, unit, options).flatten(sound)
    if not table.width and all(fault.cause.endswith("not a JSON object.") for fault in faults):
        raise NotALogError(f"{name} holds no records. A JSON log is a list of objects, one a decision.")
    # Records of nothing but text say nothing about which of their fields are numbers.
    text_columns = text_columns if any(dtype.is_numeric() for dtype in table.dtypes) else frozenset()
    return Sheet(name, table, lines, unit, text_columns, faults=faults, has_spread_lists=has_lists)


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _all_hold_records(parts: list[Any]) -> bool:
    return all(_is_list_of(dict, part) for part in parts)


def _share_fields(holder: dict[str, Any], key: str) -> Iterator[Any]:
    """The records under `key`, each with the fields beside that list, such as the match's name."""
    shared = {other: value for other, value in holder.items() if other != key}
    for record in holder[key]:
        yield from ({**shared, **row} for row in unfold(record))


class FlatTable(NamedTuple):
    table: pl.DataFrame
    lines: pl.Series
    text_columns: frozenset[str]
    """Those in which every value is a string."""
    has_lists: bool


def stays_a_list(name: str, length: int) -> bool:
    return name.casefold().startswith("legal.") or length > limits.LIST_ITEMS


def make_column(name: str, values: Sequence[Any], kinds: set[type] | None = None) -> pl.Series:
    """Python values as one column: of their own type where they share one, or else as text."""
    name, kinds = escape_name(name), (kinds or set(map(type, values))) - {NoneType}
    try:
        if kinds == {int, float}:
            if not any(type(value) is int and abs(value) > cells.EXACT_IN_A_FLOAT for value in values):
                return pl.Series(name, values, pl.Float64, strict=False)
        elif len(kinds) <= 1 and (column := pl.Series(name, values)).dtype != pl.Object:
            return column
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    return pl.Series(name, map(_as_text, values), pl.String)


def _as_text(value: Any) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value).encode(errors="replace").decode()


class _FoundListError(Exception):
    """A field that earlier rows were spread from has turned out to be a list of things."""


class Flattener:
    """Flattens a few thousand records at a time, a field at a time."""

    def __init__(self, name: str, unit: str, options: LogOptions | None) -> None:
        self._name, self._unit, self._options = name, unit, options
        self._whole: set[str] = set()
        self._examples: dict[str, dict[Hashable, Any] | None] = {}
        self._start()

    def _start(self) -> None:
        self._kinds: dict[str, set[type]] = defaultdict(set)
        self._columns: dict[str, pl.Series] = {}
        self._lines: Sequence[int] = ()
        self._rows, self._has_lists = 0, False

    def flatten(self, records: Callable[[], Numbered]) -> FlatTable:
        """Starts again if a list of things is only found after the first rows."""
        while True:
            try:
                return self._flatten(iter(records()))
            except _FoundListError:
                self._start()

    def _flatten(self, records: Numbered) -> FlatTable:
        tables, lines, order = [], [pl.Series(dtype=pl.Int64)], list[str]()
        while batch := list(islice(records, _ROWS_AT_ONCE)):
            self._lines, self._columns = [line for line, _ in batch], {}
            self._add_fields("", [record for _, record in batch], 1)
            self._rows += len(batch)
            limits.check_shape(self._name, self._rows, len(self._kinds))
            tables.append(pl.DataFrame(list(self._columns.values()), height=len(batch)))
            lines.append(pl.Series(self._lines, dtype=pl.Int64))
            order = merge_names(order, tables[-1].columns)
        table = cells.stack_tables(tables, flags_as_text=True)[order] if order else pl.DataFrame()
        # An object that is sometimes null or empty leaves a column of nothing beside those of its fields.
        holders = list_parents(order)
        empty = [c.name for c in table if c.name in holders and cells.as_text(c).eq("[]").all()]
        text = frozenset(escape_name(path) for path, kinds in self._kinds.items() if kinds <= {str, NoneType})
        places = pl.concat(lines, rechunk=True) if order else lines[0]
        return FlatTable(table.drop(empty), places, text - set(empty), self._has_lists)

    def _add_fields(self, prefix: str, records: Sequence[dict[Any, Any]], depth: int) -> None:
        keys = dict.fromkeys(chain.from_iterable(records))
        limits.check_shape(self._name, 0, len(self._kinds.keys() | {f"{prefix}{key}" for key in keys}))
        is_full = sum(map(len, records)) == len(keys) * len(records)
        for key in keys:
            values = (
                list(map(itemgetter(key), records)) if is_full else [record.get(key) for record in records]
            )
            self._add(f"{prefix}{key}".encode(errors="replace").decode(), values, depth)

    def _add(self, path: str, values: Sequence[Any], depth: int) -> None:
        kinds = set(map(type, values))
        if depth > limits.NESTING:
            row = next((row for row, value in enumerate(values) if value is not None), 0)
            raise limits.too_deep_error(f"{self._name}, {self._unit} {self._lines[row]}")
        if not any(issubclass(kind, dict | list) for kind in kinds):
            return self._put(path, values, kinds)
        if self._is_whole(path, values):
            return self._put(path, [dump_items(v) if isinstance(v, dict | list) else v for v in values])
        if kinds == {dict}:
            return self._add_fields(f"{path}.", values, depth + 1)

        def keep(value: Any) -> Any:
            if not isinstance(value, list):
                return None if isinstance(value, dict) else value
            is_kept = stays_a_list(path, len(value)) or (not value and self._examples[path] is not None)
            return json.dumps(value) if is_kept else None

        kept = list(map(keep, values))
        if kept.count(None) < len(kept):
            self._put(path, kept)
        lists = [
            v if isinstance(v, list) and cell is None else () for v, cell in zip(values, kept, strict=True)
        ]
        is_idle = kinds <= {list, NoneType} and not any(values) and names_controls(path, self._options)
        for index, items in enumerate([[None] * len(values)] if is_idle else zip_longest(*lists)):
            self._has_lists = True
            self._add(f"{path}.{index}", items, depth + 1)
        return self._add_fields(f"{path}.", [v if isinstance(v, dict) else {} for v in values], depth + 1)

    def _put(self, path: str, values: Sequence[Any], kinds: set[type] | None = None) -> None:
        if path in self._columns:
            # As when one row has {"a": {"b": 1}} and another {"a.b": 1}.
            values = [a if b is None else b for a, b in zip(self._columns[path], values, strict=True)]
            kinds = None
        kinds = kinds or set(map(type, values))
        self._kinds[path] |= kinds
        limits.check_shape(self._name, 0, len(self._kinds))
        self._columns[path] = make_column(path, values, kinds)

    def _is_whole(self, path: str, values: Sequence[Any]) -> bool:
        if path not in self._examples:
            self._examples[path] = {} if may_be_list(path, self._options) else None
        if (examples := self._examples[path]) is None or path in self._whole:
            return path in self._whole
        for value in values:
            if isinstance(value, dict | list) and len(examples) < MOST_EXAMPLES:
                shape = len(value) if isinstance(value, list) else tuple(value)
                if shape not in examples and holds_items(
                    [*examples.values(), examples.setdefault(shape, value)]
                ):
                    self._whole.add(path)
                    if self._rows:
                        raise _FoundListError
                    return True
        return False


def merge_names(earlier: list[str], later: list[str]) -> list[str]:
    """A field that first comes in later rows takes its place beside its neighbours."""
    names, known = list(earlier), set(earlier)
    for index, name in enumerate(later):
        if name not in known:
            names.insert(names.index(later[index - 1]) + 1 if index else 0, name)
    return names
