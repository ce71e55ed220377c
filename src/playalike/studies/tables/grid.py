"""One file's cells while they are being tidied. Each row keeps its line number, for errors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Self

import polars as pl

from playalike.core.errors import InputError, Note, counted, listing
from playalike.io.cells import FLAG_WORDS, as_numbers, as_text, is_blank, quote, tidy_text
from playalike.io.loading.sheets import load
from playalike.io.normalize.numerals import respell_numbers
from playalike.io.normalize.rows import LINE, Row
from playalike.io.options import LogOptions
from playalike.io.sheet import Sheet
from playalike.studies.answers import Schema

FREE_TEXT = ("reason", "wording", "answer")
"""Kept as it was typed. Other cells lose their padding."""
FLAGS = FLAG_WORDS | {"1.0": True, "0.0": False}
# Not 1.000, which may be a thousand.
_WHOLE = r"^[-+]?(\d{1,15}(\.00?)?|\d(\.\d+)?[eE]\+?0?\d)$"


@dataclass
class Grid:
    sheet: Sheet
    sources: Mapping[str, str]
    """The file's own name for each column."""
    table: pl.DataFrame
    """Under our names, with `LINE`. Columns are text until they are parsed."""
    notes: list[Note] = field(default_factory=list)

    @classmethod
    def of(cls, sheet: Sheet, sources: Mapping[str, str]) -> Self:
        if sheet.faults:
            line, cause = sheet.faults[0]
            raise InputError(f"{sheet.name}, {sheet.unit} {line}: {cause}\nFix the row, or remove it.")
        lines = pl.int_range(1, sheet.table.height + 1, eager=True) if sheet.lines is None else sheet.lines
        columns = [_text(sheet, name, source) for name, source in sources.items()]
        table = pl.DataFrame([*columns, lines.alias(LINE)])
        is_empty = pl.all_horizontal(pl.exclude(LINE).is_null())
        # Files that were pasted together have a header each.
        is_header = pl.all_horizontal(pl.col(name).eq_missing(source) for name, source in sources.items())
        return cls(sheet, sources, table.filter(~is_empty & ~is_header), list(sheet.notes))

    def __contains__(self, column: str) -> bool:
        return column in self.table

    def __getitem__(self, column: str) -> pl.Series:
        return self.table[column]

    def put(self, **columns: pl.Expr | pl.Series) -> None:
        self.table = self.table.with_columns(**columns)

    def label(self, column: str) -> str:
        return f'"{self.sources.get(column, column)}"'

    def note(self, code: str, message: str) -> None:
        # Notes go into reports that others read, who need not see where the file was kept.
        self.notes.append(Note(code, f"{PurePath(self.sheet.name).name}: {message}"))

    def refuse(self, bad: pl.Expr | pl.Series, cause: Callable[[Row], str], way_out: str) -> None:
        """Stop at the first of these rows, if there is one."""
        found = self.table.filter(bad)
        if found.height:
            row, others = found.row(0, named=True), found.height - 1
            more = f" {counted(others, 'more row is', 'more rows are')} like it." if others else ""
            place = f"{self.sheet.name}, {self.sheet.unit} {row[LINE]}"
            raise InputError(f"{place}: {cause(row)}{more}\n{way_out}")

    def refuse_cells(self, column: str, bad: pl.Expr | pl.Series, fault: str, way_out: str) -> None:
        def cause(row: Row) -> str:
            cell = f"{row[column]:g}" if isinstance(row[column], float) else row[column]
            return f"{quote(cell)} in {self.label(column)} {fault}."

        self.refuse(bad, cause, way_out)

    def require(self, column: str) -> None:
        way_out = "Fill it in, or remove the row."
        self.refuse(pl.col(column).is_null(), lambda _: f"{self.label(column)} is empty.", way_out)

    def pass_over(self, rows: pl.Expr | pl.Series, code: str, which: str) -> None:
        if lines := self.table.filter(rows)[LINE].to_list():
            places = f"{self.sheet.unit} {listing(lines, 5)}"
            self.note(code, f"passed over {counted(len(lines), 'row')} {which} ({places}).")
            self.table = self.table.remove(rows)

    def parse(self, schema: Schema) -> None:
        """Give their types to those of these columns that the file has."""
        present = {name: kind for name, kind in schema.items() if name in self}
        numeric = [name for name, kind in present.items() if kind.is_numeric()]
        mark = self.sheet.decimal or "point"
        self.table = self.table.with_columns(
            respell_numbers(self.table, numeric, None, mark, self.sheet.name)
        )
        for name, kind in present.items():
            if kind == pl.Boolean:
                flags = self[name].str.to_lowercase().replace_strict(FLAGS, default=None, return_dtype=kind)
                self._settle(name, flags, "true or false", "Write true or false, or leave it empty.")
            elif kind.is_numeric():
                self._parse_numbers(name, kind)

    def _parse_numbers(self, name: str, kind: type[pl.DataType]) -> None:
        numbers = as_numbers(self[name]).cast(pl.Float64)
        fits = numbers.is_finite()
        if kind.is_integer():
            fits = self[name].str.contains(_WHOLE) & (numbers == numbers.floor())
        numbers = numbers.set(~fits.fill_null(False), None).cast(kind)
        what = "a whole number" if kind.is_integer() else "a number"
        self._settle(name, numbers, what, "Write it in digits alone, or leave it empty.")

    def _settle(self, name: str, values: pl.Series, what: str, way_out: str) -> None:
        self.refuse_cells(name, values.is_null() & ~is_blank(self[name]), f"is not {what}", way_out)
        self.put(**{name: values})

    def tidy(self, schema: Schema) -> pl.DataFrame:
        absent = {name: pl.lit(None, kind) for name, kind in schema.items() if name not in self}
        return self.table.with_columns(**absent).select(pl.col(name).cast(schema[name]) for name in schema)


def _text(sheet: Sheet, name: str, source: str) -> pl.Series:
    if sheet.table[source].dtype.is_nested():
        raise InputError(f'{sheet.name}: "{source}" holds lists. Give each answer a row of its own.')
    text = as_text(sheet.table[source]).alias(name)
    return text.replace("", None) if name in FREE_TEXT else tidy_text(text)


def load_sheets(path: Path, encoding: str | None = None) -> list[Sheet]:
    return load(path, LogOptions(encoding=encoding)).sheets
