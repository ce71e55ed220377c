"""Sheets that go to disk once there are too many rows to hold."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple

import polars as pl

from playalike.core.streamed import StreamedPlays, rows_in_a_part, rows_in_memory
from playalike.io import cells
from playalike.io.normalize.rows import LINE
from playalike.io.options import LogOptions
from playalike.io.readers.spreading import merge_names
from playalike.io.sheet import Fault, Sheet
from playalike.io.sources.loading import FoundSheets, table_sheet
from playalike.io.streaming.shelf import Pile, Shelf, packed, unpacked

_HEAD_ROWS, _FEWEST_HEAD_ROWS = 20_000, 20
_CHUNKS_IN_A_PILE = 256


class Chunk(NamedTuple):
    """Some rows of a sheet."""

    name: str
    table: bytes
    lines: bytes
    faults: list[Fault]

    def under(self, sheet: Sheet) -> Sheet:
        """With the columns of the whole sheet."""
        table = cells.stacked([sheet.table.clear(), unpacked(self.table)]).select(sheet.table.columns)
        return replace(sheet, table=table, lines=unpacked(self.lines)[LINE], faults=self.faults)


@dataclass
class Shelving(FoundSheets):
    """Once there is a shelf, a sheet's table only shows its columns, by the first rows that had the same."""

    room: float = 1.0
    """The share of memory that is left."""
    least_columns: int = 1
    shelf: Shelf | None = None
    piles: list[Pile] = field(default_factory=list)
    """Of chunks, about a part's worth in each."""
    _filled: float = 1.0
    _rows_of_last: int = 0
    _numeric_in_last: set[str] = field(default_factory=set)
    _heads: dict[Hashable, pl.DataFrame] = field(default_factory=dict)
    _heads_share: float = 0.0

    def add(self, sheet: Sheet) -> None:
        """Sheets of one name, one after another, are pieces of one."""
        self.room -= sheet.table.height / rows_in_memory(max(sheet.table.width, self.least_columns))
        if self.shelf is None and (self.room < 0 or self._goes_on(sheet)):
            self.shelf, held, self.sheets = Shelf(), self.sheets[::-1], []
            while held:
                self._shelve(held.pop(), self.shelf)
        if self.shelf is None:
            self.sheets.append(sheet)
        else:
            self._shelve(sheet, self.shelf)

    def add_table(self, name: str, table: object, options: LogOptions) -> None:
        for part in _parts_of(table):
            self.add(table_sheet(name, part, options))

    def select(self, sheets: list[Sheet]) -> "Shelving":
        """Some of the sheets, with piles of their own, since reading empties the piles."""
        names, piles = {sheet.name for sheet in sheets}, [self.shelf.pile() for _ in self.piles if self.shelf]
        for pile, copy in zip(self.piles, piles, strict=True):
            for chunk in (chunk for chunk in pile if chunk.name in names):
                copy.add(chunk)
        return replace(self, sheets=sheets, piles=piles, passed_over=[])

    def close(self) -> None:
        self.sheets = []
        if self.shelf:
            self.shelf.close()

    def _goes_on(self, sheet: Sheet) -> bool:
        return bool(self.sheets) and self.sheets[-1].name == sheet.name

    def _shelve(self, sheet: Sheet, shelf: Shelf) -> None:
        table, goes_on = sheet.table, self._goes_on(sheet)
        if not goes_on:
            self._rows_of_last, self._numeric_in_last = 0, set()
        first = self._rows_of_last + 1
        lines = pl.int_range(first, first + table.height, eager=True) if sheet.lines is None else sheet.lines
        length = rows_in_a_part(table.width or 1)
        for start in range(0, table.height or 1, length):
            some, places = table.slice(start, length), lines.slice(start, length).to_frame(LINE)
            share = max(some.height / length, 1 / _CHUNKS_IN_A_PILE)
            if self._filled + share > 1:
                self.piles.append(shelf.pile())
                self._filled = 0
            self._filled += share
            self.piles[-1].add(Chunk(sheet.name, packed(some), packed(places), [*sheet.faults] * (not start)))
        self._rows_of_last += table.height
        self._numeric_in_last |= {c.name for c in table if c.name not in sheet.text_columns and c.count()}
        # A plain sheet, since a graph that came with it would stay in memory.
        stub = Sheet(**{item.name: getattr(sheet, item.name) for item in fields(Sheet)})
        stub = replace(stub, table=self._head(table), lines=None, faults=sheet.faults[:1])
        self.sheets.append(self._joined(self.sheets.pop(), stub) if goes_on else stub)

    def _joined(self, earlier: Sheet, later: Sheet) -> Sheet:
        table = earlier.table
        if table.is_empty() or table.schema != later.table.schema:
            table = cells.stacked([table, later.table]).head(_HEAD_ROWS)
            table = table[merge_names(earlier.table.columns, later.table.columns)]
            # An object that is null in one piece has fields in another.
            holders = {name[:end] for name in table.columns for end, mark in enumerate(name) if mark == "."}
            table = table.drop(c.name for c in table if c.name in holders and c.dtype == pl.Null)
        told = {note.code for note in earlier.notes}
        return replace(
            earlier,
            table=table,
            text_columns=(earlier.text_columns | later.text_columns) - self._numeric_in_last,
            has_spread_lists=earlier.has_spread_lists or later.has_spread_lists,
            faults=earlier.faults or later.faults,
            notes=[*earlier.notes, *(note for note in later.notes if note.code not in told)],
            counts=dict(Counter(earlier.counts) + Counter(later.counts)),
        )

    def _head(self, table: pl.DataFrame) -> pl.DataFrame:
        layout = tuple(table.schema.items()), table.is_empty()
        if layout not in self._heads:
            head = table.head(_HEAD_ROWS if self._heads_share < 1 else _FEWEST_HEAD_ROWS)
            self._heads_share += head.height / rows_in_a_part(table.width or 1)
            # A copy, since a slice would keep the whole table.
            self._heads[layout] = unpacked(packed(head))
        return self._heads[layout]


def _parts_of(table: object) -> Iterator[object]:
    if isinstance(table, StreamedPlays):
        yield from table
    elif isinstance(table, pl.LazyFrame):
        yield table.clear()
        yield from table.collect_batches(chunk_size=rows_in_a_part(len(table.collect_schema()) or 1))
    else:
        yield table
