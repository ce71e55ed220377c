"""The table that is being normalised, in which each row still knows its file and line."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import polars as pl

from playalike.core.errors import InputError, Note, counted
from playalike.core.spec import Field, Items
from playalike.io.cells import has_long_runs
from playalike.io.errors import MIXED_GAMES
from playalike.io.normalize.reducer import Evidence, Reducer
from playalike.io.options import LogOptions
from playalike.io.sheet import Sheet

FILE, LINE = "_file", "_line"
Row = Mapping[str, Any]

_EXAMPLES = 3
_MANY_ROWS, _SAMPLE_ROWS, _MOST_COMPARED = 50_000, 2000, 10


class Amount(NamedTuple):
    """A number in a note, which is added up over the parts of a log."""

    number: int
    noun: str
    plural: str | None = None


class BadRows(NamedTuple):
    """Rows with one fault, and the first of them."""

    key: Hashable
    stage: int
    first: tuple[int, int]
    example: str
    number: int
    way_out: str = ""

    def error(self) -> InputError:
        more = f" {counted(self.number - 1, 'more row is', 'more rows are')} like it." * (self.number > 1)
        ways = f"Fix the row, {self.way_out and self.way_out + ', '}or skip such rows with --skip-bad-rows."
        return InputError(f"{self.example}{more}\n{ways}")


class NoRowsError(InputError):
    pass


@dataclass
class Rows:
    table: pl.DataFrame
    """Under standard column names, with `FILE` (an index into `sheets`) and `LINE`."""
    sheets: Sequence[Sheet]
    options: LogOptions
    short_names: pl.Series
    """What each sheet is called where it gives its name to an episode or a player."""
    stored: Mapping[str, Sequence[Field]]
    """What the files that carry a spec say of each column. An item's field is `obs.LIST.FIELD`."""
    stored_lists: Mapping[str, Sequence[Items]] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    """The user's own name for each column."""
    text_columns: set[str] = field(default_factory=set)
    whole_log: Reducer = field(default_factory=Reducer)
    deferred: dict[Hashable, tuple[Callable[["Rows", list[Any]], None], Any]] | None = None
    """In a part of a log, what is put off until all the parts have been read."""
    segment: tuple[str, int] | None = None
    """Where the rows are only some of one episode, its name and which segment of it they are."""
    bad: list[BadRows] = field(default_factory=list)
    _notes: list[Note] = field(default_factory=list)
    _counts: dict[str, pl.DataFrame] = field(default_factory=dict, init=False)

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "table":
            self._counts = {}

    def __contains__(self, column: str) -> bool:
        return column in self.table

    def __getitem__(self, column: str) -> pl.Series:
        return self.table[column]

    def part(self, known: Mapping[Hashable, Any] | None = None) -> Self:
        """Make a copy for one part of a streamed log, with the reductions' results that are already known."""
        return replace(self, whole_log=Reducer(known or {}), deferred={}, bad=[], _notes=[])

    def count_values(self, column: str) -> pl.DataFrame:
        """Each `value` but null, and its `count`. Many questions about a column need no more than these."""
        if column not in self._counts:
            self._counts[column] = _count_values(self.table[column])
        return self._counts[column]

    def distinct(self, column: str) -> pl.Series:
        values = self.table[column]
        may_be_flags = values.dtype.is_integer() or values.dtype == pl.Boolean
        if may_be_flags and (ends := {values.min(), values.max()}) <= {0, 1}:
            return pl.Series("value", list(ends), values.dtype)  # Seats and buttons, with no hashing.
        return self.count_values(column)["value"]

    def put(self, **columns: pl.Expr | pl.Series) -> None:
        self.rearrange(self.table.with_columns(**columns), changed=columns)

    def drop(self, *columns: str) -> None:
        self.rearrange(self.table.drop(columns, strict=False), changed=columns)

    def rearrange(self, table: pl.DataFrame, changed: Collection[str] = ()) -> None:
        """Take a table with the same rows, in any order, and keep the counts of what has not changed."""
        counts = {name: each for name, each in self._counts.items() if name not in changed}
        self.table = table  # This empties the counts.
        self._counts = counts

    def rename(self, names: Mapping[str, str]) -> None:
        self.rearrange(self.table.rename(dict(names)), changed=[*names, *names.values()])
        self.sources = {names.get(column, column): source for column, source in self.sources.items()}
        self.text_columns = {names.get(column, column) for column in self.text_columns}

    def columns(self, *prefixes: str) -> list[str]:
        return [column for column in self.table.columns if column.startswith(prefixes)]

    def file_name(self) -> pl.Expr:
        return pl.lit(self.short_names).gather(pl.col(FILE))

    def label(self, column: str) -> str:
        return f'"{self.sources.get(column, column)}"'

    def place(self, row: Row) -> str:
        sheet = self.sheets[row[FILE]]
        return f"{sheet.name}, {sheet.unit} {row[LINE]}"

    def first(self, where: pl.Expr | pl.Series) -> tuple[Row, int]:
        """The earliest of some rows (empty if there are none), and how many they are."""
        where = self.table.select(where).to_series() if isinstance(where, pl.Expr) else where
        if not where.any():
            return {}, 0
        found = self.table.filter(where)
        return found.bottom_k(1, by=[FILE, LINE]).row(0, named=True), found.height

    def note(self, code: str, message: str) -> None:
        if self.deferred is None:
            self._notes.append(Note(code, message))
        else:
            self.note_total(code, message, {}, message)

    def note_total(self, code: str, about: str, example: Row, *words: str | Amount) -> None:
        """Add one note for all the parts, with their amounts summed and the earliest example."""
        first = example.get(FILE, len(self.sheets)), example.get(LINE, 0)
        self.defer((code, about), partial(_note_totals, code), (first, words))

    def defer(
        self, key: Hashable, rule: Callable[["Rows", list[Evidence]], None], evidence: Evidence
    ) -> None:
        """Run `rule` on every part's value once all are read. It may add notes or raise."""
        if self.deferred is None:
            rule(self, [evidence])
        else:
            self.deferred[key] = rule, evidence

    def refuse(
        self, column: str, bad: pl.Expr | pl.Series, cause: Callable[[Row], str], way_out: str = ""
    ) -> None:
        """Raise on the first of these rows or, if bad rows may be skipped, count them and drop them."""
        row, count = self.first(bad)
        if count:
            key, stage = (column, cause.__qualname__), len(self.whole_log.asked)
            example = f"{self.place(row)}: {cause(row)}"
            self.reject(BadRows(key, stage, (row[FILE], row[LINE]), example, count, way_out))
            self.table = self.table.filter(~bad.fill_null(False))
            self.check_not_empty()

    def reject(self, bad: BadRows) -> None:
        self.bad.append(bad)
        if not self.options.skips_bad_rows:
            raise bad.error()

    def check_not_empty(self) -> None:
        if self.table.is_empty():
            why = f"Every row is bad, as in {self.bad[0].example}" if self.bad else ""
            raise NoRowsError(
                why or f"{self.sheets[0].name} has column names but no rows. Check that the log was saved."
            )

    def notes(self) -> list[Note]:
        notes = list(dict.fromkeys(self._notes))
        if any(note.code == MIXED_GAMES for note in notes):
            # One game's rows lack the other's columns, and nothing is wrong with them.
            notes = [note for note in notes if note.code not in ("absent-column", "empty-controls")]
        if self.bad:
            examples = [f"\n  {bad.example} ({counted(bad.number, 'row')})" for bad in self.bad[:_EXAMPLES]]
            message = f"Skipped {counted(sum(bad.number for bad in self.bad), 'bad row')}, such as:"
            notes.append(Note("skipped-rows", message + "".join(examples)))
        return notes


def _count_values(values: pl.Series) -> pl.DataFrame:
    if len(values) < _MANY_ROWS:
        counts = values.alias("value").value_counts()  # On one core, and quick to start.
    elif has_long_runs(values):
        counts = values.rle().struct.unnest().group_by("value").agg(count=pl.sum("len"))
    elif (counts := _count_by_comparing(values)).is_empty():
        counts = values.to_frame("value").group_by("value").len("count")
    return counts.drop_nulls().cast({"count": pl.Int64})


def _count_by_comparing(values: pl.Series) -> pl.DataFrame:
    """Count a few values, for which comparing is faster than hashing. Empty if a sample misses any."""
    some = values.gather_every(len(values) // _SAMPLE_ROWS).drop_nulls().unique()
    if values.dtype != pl.String or not 0 < len(some) <= _MOST_COMPARED:
        return pl.DataFrame()
    counts = pl.DataFrame({"value": some, "count": [(values == value).sum() for value in some]})
    return counts if counts["count"].sum() == values.count() else pl.DataFrame()


def _note_totals(code: str, rows: Rows, parts: list[tuple[tuple[int, int], tuple[Any, ...]]]) -> None:
    _, earliest = min(parts, key=lambda each: each[0])
    message = (
        word if isinstance(word, str) else counted(sum(words[index].number for _, words in parts), *word[1:])
        for index, word in enumerate(earliest)
    )
    rows.note(code, "".join(message))
