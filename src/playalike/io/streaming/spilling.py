"""Spills tables and sheets to disk once there are too many rows to hold in memory."""

import io
import pickle
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from playalike.core.streamed import Scratch, StreamedPlays, rows_in_a_part, rows_in_memory, using_scratch
from playalike.io import cells
from playalike.io.loading.sheets import FoundSheets, read_table
from playalike.io.names import list_parents
from playalike.io.normalize.rows import LINE
from playalike.io.options import LogOptions
from playalike.io.readers.records import merge_names
from playalike.io.sheet import Fault, Sheet

_HEAD_ROWS, _FEWEST_HEAD_ROWS = 20_000, 20
_CHUNKS_IN_A_BUCKET = 256


class SpillFolder:
    """A temporary folder of buckets."""

    def __init__(self) -> None:
        self._folder, self._numbers = Scratch(), count()

    def new_bucket(self) -> "Bucket":
        return Bucket(Path(self._folder.name, str(next(self._numbers))))

    def close(self) -> None:
        self._folder.cleanup()


class Bucket:
    """A file of items, appended to and read in order. Only this process writes it, so pickle is safe."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def add(self, item: object) -> None:
        with using_scratch(), self._path.open("ab") as file:
            pickle.dump(item, file)

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)

    def __iter__(self) -> Iterator[Any]:
        if self._path.exists():
            with self._path.open("rb") as file:
                while file.peek(1):
                    yield pickle.load(file)


def serialize(table: pl.DataFrame) -> bytes:
    """Serialise a table to store or to send to a worker. Compressing it would gain no time."""
    table.write_parquet(content := io.BytesIO(), compression="uncompressed", statistics=False)
    return content.getvalue()


def deserialize(content: bytes) -> pl.DataFrame:
    return pl.read_parquet(content)


def drain_tables(buckets: Iterable[Bucket], columns: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Empty the buckets, and yield their tables with the same columns and types."""
    shared = pl.concat(columns, how="diagonal_relaxed")
    for bucket in buckets:
        yield from (pl.concat([shared, deserialize(content)], how="diagonal_relaxed") for content in bucket)
        bucket.clear()


class Chunk(NamedTuple):
    """Some rows of a sheet."""

    name: str
    table: bytes
    lines: bytes
    faults: list[Fault]

    def to_sheet(self, sheet: Sheet) -> Sheet:
        """Make a sheet of these rows, with all the columns of the whole sheet."""
        table = cells.stack_tables([sheet.table.clear(), deserialize(self.table)]).select(sheet.table.columns)
        return replace(sheet, table=table, lines=deserialize(self.lines)[LINE], faults=self.faults)


@dataclass
class SpillingSheets(FoundSheets):
    """Once it has spilled, each sheet keeps only a few rows, to show its columns. The rest are in buckets."""

    room: float = 1.0
    """The share of memory that is left."""
    least_columns: int = 1
    folder: SpillFolder | None = None
    buckets: list[Bucket] = field(default_factory=list)
    """Of chunks, about a part's worth in each."""
    _filled: float = 1.0
    _rows_of_last: int = 0
    _numeric_in_last: set[str] = field(default_factory=set)
    _heads: dict[Hashable, pl.DataFrame] = field(default_factory=dict)
    _heads_share: float = 0.0

    def add(self, sheet: Sheet) -> None:
        """Consecutive sheets of one name are pieces of one file."""
        self.room -= sheet.table.height / rows_in_memory(max(sheet.table.width, self.least_columns))
        if self.folder is None and (self.room < 0 or self._continues(sheet)):
            self.folder, held, self.sheets = SpillFolder(), self.sheets[::-1], []
            while held:
                self._spill(held.pop(), self.folder)
        if self.folder is None:
            self.sheets.append(sheet)
        else:
            self._spill(sheet, self.folder)

    def add_table(self, name: str, table: object, options: LogOptions) -> None:
        for part in _split_table(table):
            self.add(read_table(name, part, options))

    def select(self, sheets: list[Sheet]) -> "SpillingSheets":
        """Copy some of the sheets into buckets of their own, since reading empties the buckets."""
        names = {sheet.name for sheet in sheets}
        buckets = [self.folder.new_bucket() for _ in self.buckets if self.folder]
        for bucket, copy in zip(self.buckets, buckets, strict=True):
            for chunk in (chunk for chunk in bucket if chunk.name in names):
                copy.add(chunk)
        return replace(self, sheets=sheets, buckets=buckets, passed_over=[])

    def close(self) -> None:
        self.sheets = []
        if self.folder:
            self.folder.close()

    def _continues(self, sheet: Sheet) -> bool:
        return bool(self.sheets) and self.sheets[-1].name == sheet.name

    def _spill(self, sheet: Sheet, folder: SpillFolder) -> None:
        table, continues = sheet.table, self._continues(sheet)
        if not continues:
            self._rows_of_last, self._numeric_in_last = 0, set()
        first = self._rows_of_last + 1
        lines = pl.int_range(first, first + table.height, eager=True) if sheet.lines is None else sheet.lines
        length = rows_in_a_part(table.width or 1)
        for start in range(0, table.height or 1, length):
            some, places = table.slice(start, length), lines.slice(start, length).to_frame(LINE)
            share = max(some.height / length, 1 / _CHUNKS_IN_A_BUCKET)
            if self._filled + share > 1:
                self.buckets.append(folder.new_bucket())
                self._filled = 0
            self._filled += share
            faults = [] if start else list(sheet.faults)
            self.buckets[-1].add(Chunk(sheet.name, serialize(some), serialize(places), faults))
        self._rows_of_last += table.height
        self._numeric_in_last |= {c.name for c in table if c.name not in sheet.text_columns and c.count()}
        # A plain sheet, since a graph that came with it would stay in memory.
        stub = Sheet(**{item.name: getattr(sheet, item.name) for item in fields(Sheet)})
        stub = replace(stub, table=self._head(table), lines=None, faults=sheet.faults[:1])
        self.sheets.append(self._join(self.sheets.pop(), stub) if continues else stub)

    def _join(self, earlier: Sheet, later: Sheet) -> Sheet:
        table = earlier.table
        if table.is_empty() or table.schema != later.table.schema:
            table = cells.stack_tables([table, later.table]).head(_HEAD_ROWS)
            table = table[merge_names(earlier.table.columns, later.table.columns)]
            # An object that is null in one piece has fields in another.
            holders = list_parents(table.columns)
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
            self._heads[layout] = deserialize(serialize(head))
        return self._heads[layout]


def _split_table(table: object) -> Iterator[object]:
    if isinstance(table, StreamedPlays):
        yield from table
    elif isinstance(table, pl.LazyFrame):
        yield table.clear()
        yield from table.collect_batches(chunk_size=rows_in_a_part(len(table.collect_schema()) or 1))
    else:
        yield table
