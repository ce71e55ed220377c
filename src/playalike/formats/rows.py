"""The rows of all the files on their way to Plays. Each still knows where it came from."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from playalike.core.errors import InputError, Note, counted
from playalike.formats.options import LogOptions
from playalike.formats.sheet import Sheet

FILE, LINE = "_file", "_line"
Row = Mapping[str, Any]
_EXAMPLES = 3


@dataclass
class Rows:
    table: pl.DataFrame
    """Under standard column names, with `FILE` (an index into `sheets`) and `LINE`."""
    sheets: Sequence[Sheet]
    options: LogOptions
    sources: dict[str, str] = field(default_factory=dict)
    """The user's own name for each column."""
    text_columns: set[str] = field(default_factory=set)
    _notes: list[Note] = field(default_factory=list)
    _skipped: Counter[str] = field(default_factory=Counter)

    def __contains__(self, column: str) -> bool:
        return column in self.table

    def __getitem__(self, column: str) -> pl.Series:
        return self.table[column]

    def put(self, **columns: pl.Expr | pl.Series) -> None:
        self.table = self.table.with_columns(**columns)

    def rename(self, names: Mapping[str, str]) -> None:
        self.table = self.table.rename(dict(names))
        self.sources = {names.get(column, column): source for column, source in self.sources.items()}
        self.text_columns = {names.get(column, column) for column in self.text_columns}

    def columns(self, *prefixes: str) -> list[str]:
        return [column for column in self.table.columns if column.startswith(prefixes)]

    def label(self, column: str) -> str:
        return f'"{self.sources.get(column, column)}"'

    def place(self, row: Row) -> str:
        sheet = self.sheets[row[FILE]]
        return f"{sheet.name}, {sheet.unit} {row[LINE]}"

    def first(self, where: pl.Expr | pl.Series) -> tuple[Row, int]:
        """The earliest of some rows (empty if there are none), and how many they are."""
        found = self.table.filter(where)
        return found.bottom_k(1, by=[FILE, LINE]).row(0, named=True) if found.height else {}, found.height

    def note(self, code: str, message: str) -> None:
        self._notes.append(Note(code, message))

    def refuse(self, bad: pl.Expr | pl.Series, cause: Callable[[Row], str], way_out: str = "") -> None:
        """Stop at the first of these rows or, where the user allows it, count them and drop them."""
        row, count = self.first(bad)
        if count:
            self.fault(self.place(row), cause(row), count, way_out)
            self.table = self.table.filter(~bad.fill_null(False))
            self.check_not_empty()

    def fault(self, place: str, cause: str, count: int, way_out: str = "") -> None:
        if not (self.options.skip_bad_rows or self.options.salvage):
            more = f" {counted(count - 1, 'more row is', 'more rows are')} like it." if count > 1 else ""
            ways = f"Fix the row, {way_out + ', ' if way_out else ''}or skip such rows with --skip-bad-rows."
            raise InputError(f"{place}: {cause}{more}\n{ways}")
        self._skipped[f"{place}: {cause}"] += count

    def check_not_empty(self) -> None:
        if self.table.is_empty():
            why = f"Every row is bad, as in {next(iter(self._skipped))}" if self._skipped else ""
            raise InputError(
                why or f"{self.sheets[0].name} has column names but no rows. Check that the log was saved."
            )

    def notes(self) -> list[Note]:
        notes = list(dict.fromkeys(self._notes))
        if self._skipped:
            examples = [f"\n  {example} ({counted(n, 'row')})" for example, n in self._skipped.items()]
            message = f"Skipped {counted(self._skipped.total(), 'bad row')}, such as:"
            notes.append(Note("skipped-rows", message + "".join(examples[:_EXAMPLES])))
        return notes


def quoted(value: object) -> str:
    """A cell for a message, cut short if it is long."""
    text = str(value)
    return f'"{text if len(text) <= 60 else text[:57] + "..."}"'
