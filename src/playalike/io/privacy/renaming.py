"""Giving people other names wherever a log has them: in cells, lists, columns' names and the spec."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any

import polars as pl

from playalike.core.event_log import EVENT_LOG
from playalike.core.schema.nested import flatten
from playalike.io.privacy.mentions import is_too_short
from playalike.io.privacy.people import People, may_be_id, names_people

_ROLE = re.compile(r"^(?:setup|obs|act|legal|after)(?:\.|$)")
"""A journal's rows may have all of a role's fields under one key."""
_NAMED = ("player", "by", "team")
_FREE_TEXT = ("episode", "by", "team", EVENT_LOG)
_PROSE = {"message", "summary", "reasons", "meaning", "headline", "unsupported", "labels", "value", "values"}
_PROSE |= {"episode", "setup", "setups", "agent", "example"}
"""The keys under which our documents quote a log."""


class FieldValues:
    """The values that each field has, gathered from tables, rows and specs."""

    def __init__(self, players: Iterable[str]) -> None:
        self.players, self.controls = set(filter(None, players)), set[str]()
        self.values: dict[str, set[str]] = defaultdict(set)
        self.targets: dict[str, str] = {}
        """For a control that picks from a list, the column of the list's ids."""
        self._ids = list(filter(may_be_id, self.players))

    def add_table(self, table: pl.DataFrame) -> None:
        self.controls |= {_strip_role(column) for column in table.columns if column.startswith("act.")}
        for column in filter(_ROLE.match, table.columns):
            for field, cells in find_leaves(table[column], _strip_role(column)):
                # Numbers are too many to keep, unless they may be ids.
                is_plain = cells.dtype.is_numeric() and not names_people(self._group(field))
                spelt = spell_cells(cells.clear() if is_plain and not self._ids else cells)
                self._add(field, () if is_plain and not spelt.is_in(self._ids).any() else spelt)

    def add_row(self, row: Mapping[str, Any]) -> None:
        def add(field: str, value: Any) -> None:
            if isinstance(value, list | dict):
                for key, part in value.items() if isinstance(value, dict) else (("", v) for v in value):
                    add(_join(field, key), part)
            else:
                self._add(field, [_spell(value)])

        self.controls |= {_strip_role(column) for column in flatten(row) if column.startswith("act.")}
        for column in filter(_ROLE.match, row):
            add(_strip_role(column), row[column])

    def add_document(self, part: Any, prefix: str = "", is_control: bool = False) -> None:
        """Collect from any JSON with specs in it. Call this before adding the tables that it describes."""
        if isinstance(part, list | tuple):
            for each in part:
                self.add_document(each, prefix, is_control)
        elif _is_field(part):
            if "of" not in part:
                name = _join(prefix, part["name"])
                self._add(name, map(_spell, part.get("values", ())))
                self.controls |= {name} if is_control else set()
        elif isinstance(part, dict):
            ids = {items["name"]: items["id"] for items in part.get("lists", ())} if "act" in part else {}
            for control in part["act"] if ids else ():
                if ids.get(control.get("of")) and control["first_place"] is None:
                    self.targets[control["name"]] = f"{control['of']}.{ids[control['of']]}"
            for key, each in part.items():
                self.add_document(each, _prefix(part, key), key in ("act", "action"))

    def _group(self, field: str) -> str:
        return self.targets.get(field, field)

    def _add(self, field: str, values: Iterable[str | None]) -> None:
        self.values[self._group(field)].update(value for value in values if value is not None)


class Renaming:
    """`rename` is asked about everyone, and may give a name back. It must always give the same answer."""

    def __init__(self, survey: FieldValues, rename: Callable[[str], str], is_stored: bool) -> None:
        """In what `is_stored`, columns keep their types, and a value that may be an ordinary word is kept.

        Otherwise numeric ids become text.
        """
        self.people = People(survey.players, survey.values, survey.controls & survey.values.keys(), is_stored)
        self._survey, self._rename, self._is_stored = survey, rename, is_stored
        fields = {path for field in survey.values for path in accumulate(field.split("."), _join)}
        self._fields = self._change(list(fields), spared=self.people.field_words)
        self._cells = {field: self._change(list(cells), field) for field, cells in survey.values.items()}
        self._game_words = self.people.field_words.union(*self.people.game_words.values())

    def holds_people(self, column: str) -> bool:
        return self._group(_strip_role(column)) in self.people.columns

    def list_values(self, column: str) -> list[str]:
        """All that the column has, once renamed."""
        field = self._group(_strip_role(column))
        return sorted({self._cells[field].get(cell, cell) for cell in self._survey.values[field]})

    def rename_text(self, text: str) -> str:
        return self._change([text]).get(text, text)

    def rename_column(self, column: str) -> str:
        field = _strip_role(column)
        return column.removesuffix(field) + self._fields.get(field, field)

    def rename_table(self, table: pl.DataFrame) -> pl.DataFrame:
        columns: list[pl.Expr] = []
        for column in table:
            if _ROLE.match(column.name):
                renamed = self._express(pl.nth(len(columns)), column.dtype, _strip_role(column.name))
                columns.append(renamed.alias(self.rename_column(column.name)))
            elif column.dtype == pl.String and column.name != "kind":
                changes = self._change_plain(column.name, column.drop_nulls().unique().to_list())
                columns.append(pl.nth(len(columns)).replace(changes))
            else:
                columns.append(pl.nth(len(columns)))
        return table.select(columns)

    def rename_rows(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        plain = {
            column: self._change_plain(column, [*{row.get(column) or "" for row in rows}])
            for column in _FREE_TEXT
        }
        return [
            {
                self.rename_column(column): self._rename_value(_strip_role(column), value)
                if _ROLE.match(column)
                else plain.get(column, {}).get(str(value), value)
                for column, value in row.items()
            }
            for row in rows
        ]

    def rename_document(self, part: Any, prefix: str = "", is_prose: bool = False) -> Any:
        """Rename in any JSON of ours. A choice keeps its values' order and number, which models rely on."""
        if isinstance(part, str):
            if is_prose:
                return self._change([part], spared=self._game_words).get(part, part)
            return self._rename_key(prefix, part)
        if isinstance(part, list | tuple):
            return [self.rename_document(each, prefix, is_prose) for each in part]
        if (
            is_prose
            and type(part) is int
            and str(part) in self._survey.players
            and self._is_long_id(str(part))
        ):
            return int(self._rename(str(part)))
        if _is_field(part):
            return self._rename_field(part, prefix)
        if isinstance(part, dict):
            return {
                self.rename_column(key): self.rename_document(
                    each, _prefix(part, key), is_prose or key in _PROSE
                )
                for key, each in part.items()
            }
        return part

    def _rename_field(self, field: dict[str, Any], prefix: str) -> dict[str, Any]:
        name = _join(prefix, field["name"])
        field = field | {"name": self._rename_key(prefix, field["name"])}
        if "of" in field:
            return field | {"none": self._rename_value(name, field.get("none"))} if "none" in field else field
        if "values" in field:
            values = dict[Any, None]()
            for value in self._rename_value(name, field["values"]):
                # Two spellings of a name have become one.
                while value in values and self._is_stored:
                    value += "'"
                values[value] = None
            return field | {"values": list(values)}
        # An id that ends a range is stored as a float, which may have rounded it.
        new = {float(n): float(self._rename(n)) for n in self._survey.players if self._is_long_id(n)}
        ends = {key: new.get(field[key], field[key]) for key in ("low", "high") if key in field}
        return field | dict(zip(ends, sorted(ends.values(), key=lambda end: end or 0), strict=True))

    def _rename_key(self, field: str, key: str) -> str:
        return self.rename_column(_join(field, key)).removeprefix(f"{self.rename_column(field)}.")

    def _is_long_id(self, name: str) -> bool:
        return self._is_stored and name.isdecimal() and not is_too_short(name)

    def _rename_value(self, field: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._rename_value(field, each) for each in value]
        if isinstance(value, dict):
            return {
                self._rename_key(field, key): self._rename_value(_join(field, key), each)
                for key, each in value.items()
            }
        if (spelt := _spell(value)) is None or not (isinstance(value, str) or self.holds_people(field)):
            return value
        new = self._cells.get(self._group(field), {}).get(spelt)
        return new or spelt if not self._is_stored or isinstance(value, str) else type(value)(new or value)

    def _express(self, cells: pl.Expr, dtype: Any, field: str) -> pl.Expr:
        if isinstance(dtype, pl.List):
            return cells.list.eval(self._express(pl.element(), dtype.inner, field))
        if isinstance(dtype, pl.Struct):
            parts = (
                self._express(cells.struct[place], part.dtype, _join(field, part.name)).alias(
                    self._rename_key(field, part.name)
                )
                for place, part in enumerate(dtype.fields)
            )
            return pl.struct(*parts)
        changes = self._cells.get(self._group(field), {})
        if dtype == pl.String:
            return cells.replace(changes)
        if not (dtype.is_numeric() and self.holds_people(field) and (changes or not self._is_stored)):
            return cells
        renamed = cells.cast(pl.Int128, strict=False).cast(pl.String).replace(changes)
        return renamed.cast(dtype if dtype.is_float() else pl.Int64) if self._is_stored else renamed

    def _group(self, field: str) -> str:
        return self._survey.targets.get(field, field)

    def _change_plain(self, column: str, cells: list[str]) -> dict[str, str]:
        if column == "player" and self._is_stored:
            return {}
        is_named = column in _NAMED and not self._is_stored
        whole = {cell: self._rename(cell) for cell in cells if is_named and cell in self._survey.players}
        return self._change([cell for cell in cells if cell not in whole]) | whole

    def _change(
        self, texts: list[str], column: str | None = None, spared: Collection[str] = ()
    ) -> dict[str, str]:
        changes = {}
        for text, places in self.people.find(texts, column, spared).items():
            new = text
            for place, name in reversed(places):
                if (renamed := self._rename(name)) != name:
                    new = new[: place.start] + renamed + new[place.stop :]
            if new != text:
                changes[text] = new
        return changes


def find_leaves(cells: pl.Series, name: str) -> Iterator[tuple[str, pl.Series]]:
    """A column without its lists, and with a column for each part of its structs."""
    if isinstance(cells.dtype, pl.List | pl.Array):
        yield from find_leaves(cells.explode(), name)
    elif isinstance(cells.dtype, pl.Struct):
        for part in cells.struct.unnest():
            yield from find_leaves(part, f"{name}.{part.name}")
    else:
        yield name, cells


def spell_cells(cells: pl.Series) -> pl.Series:
    """The distinct values that could be names: text, or the numbers of a column that has only whole ones."""
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        return cells.drop_nulls().unique().cast(pl.String)
    if cells.dtype.is_integer() or (cells.dtype.is_float() and (cells.drop_nans() % 1 == 0).all()):
        return cells.unique().cast(pl.Int128, strict=False).drop_nulls().cast(pl.String)
    return pl.Series(dtype=pl.String)


def _spell(value: object) -> str | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if type(value) in (str, int) else None


def _join(field: str, key: str) -> str:
    return ".".join(filter(None, (field, key)))


def _strip_role(column: str) -> str:
    return _ROLE.sub("", column)


def _is_field(part: Any) -> bool:
    return isinstance(part, dict) and "name" in part and not part.keys().isdisjoint(("values", "whole"))


def _prefix(part: dict[str, Any], key: str) -> str:
    return part["name"] if key == "fields" and "name" in part else ""
