"""Shelved sheets under the standard column names, as `gather` makes of those in memory."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import polars as pl

from playalike.io import cells
from playalike.io.normalize.gathering import (
    note_columns,
    planned,
    stack_tables,
    standard_table,
    unused_columns,
    without_filler,
)
from playalike.io.normalize.mapping import Plan
from playalike.io.normalize.reshaping import columns_of, reshaped, seat_patterns
from playalike.io.normalize.rows import Rows
from playalike.io.options import LogOptions
from playalike.io.sheet import Sheet
from playalike.io.sources.loading import FoundSheets
from playalike.io.streaming.agreeing import agreed
from playalike.io.streaming.dealing import census_of
from playalike.io.streaming.shelf import Pile, Shelf, packed
from playalike.io.streaming.shelving import Chunk


class Gathered(NamedTuple):
    log: Rows
    """Its table has the columns, and no rows."""
    piles: list[Pile]
    census: pl.DataFrame
    seats_shared_rows: bool


class _Summary(NamedTuple):
    columns: pl.DataFrame
    unused: list[str]
    census: pl.DataFrame


@dataclass(frozen=True)
class _Standardiser:
    files: dict[str, tuple[int, Sheet, Plan]]
    """Each with its columns as they were found, and its absolute path, which a worker could not know."""
    columns: list[str]
    options: LogOptions

    def __call__(self, rows: Rows, chunks: list[Chunk]) -> tuple[bytes, _Summary]:
        tables, unused = [], []
        for name, same in groupby(chunks, key=lambda chunk: chunk.name):
            if name in self.files:
                index, found, plan = self.files[name]
                (sheet,), _ = reshaped(
                    [without_filler(_joined(found, list(same)))], self.options, self.columns
                )
                sheet = replace(sheet, name=name, text_columns=rows.sheets[index].text_columns)
                tables.append(standard_table(rows, index, sheet, plan))
                unused += unused_columns(sheet, plan)
        if tables:
            stack_tables(rows, tables)
        rows.check_not_empty()
        return packed(rows.table), _Summary(rows.table.clear(), unused, census_of(rows, rows.table))


def standardised(found: FoundSheets, chunks: Sequence[Pile], options: LogOptions, shelf: Shelf) -> Gathered:
    columns, as_found = columns_of(found.sheets), {sheet.name: sheet for sheet in found.sheets}
    log, plans = planned(found, *_reshaped(found.sheets, options))
    with_heads, empties = log.sheets, dict[int, pl.DataFrame]()

    def bare(sheet: Sheet, name: str) -> Sheet:
        empty = empties.setdefault(id(sheet.table), sheet.table.clear())
        return replace(sheet, name=name, table=empty, notes=())

    files = {
        sheet.name: (index, bare(as_found[sheet.name], str(Path(sheet.name).absolute())), plans[index])
        for index, sheet in enumerate(with_heads)
    }
    log.sheets = [bare(sheet, sheet.name) for sheet in with_heads]
    piles = [shelf.pile() for _ in chunks]
    summaries = agreed(log, _Standardiser(files, columns, options), chunks, piles, "Naming the columns")
    if not summaries:
        log.check_not_empty()
    log.table = cells.stacked([summary.columns for summary in summaries])
    note_columns(replace(log, sheets=with_heads), plans, [name for each in summaries for name in each.unused])
    census = pl.concat(summary.census for summary in summaries)
    return Gathered(log, piles, census, bool(seat_patterns(options, columns)))


def _reshaped(sheets: list[Sheet], options: LogOptions) -> tuple[list[Sheet], LogOptions]:
    """Sheets that share their first rows are reshaped once."""

    def layout(sheet: Sheet) -> Hashable:
        return id(sheet.table), sheet.text_columns, sheet.spec is None

    firsts = {layout(sheet): sheet for sheet in reversed(sheets)}
    firsts = {each: firsts[each] for each in dict.fromkeys(map(layout, sheets))}
    heads, options = reshaped([without_filler(sheet) for sheet in firsts.values()], options)
    by_layout = dict(zip(firsts, heads, strict=True))
    return [
        replace(sheet, table=head.table, text_columns=head.text_columns, spec=head.spec and sheet.spec)
        for sheet, head in ((sheet, by_layout[layout(sheet)]) for sheet in sheets)
    ], options


def _joined(sheet: Sheet, chunks: list[Chunk]) -> Sheet:
    pieces = [chunk.under(sheet) for chunk in chunks]
    return replace(
        sheet,
        table=pl.concat((piece.table for piece in pieces), rechunk=True),
        lines=pl.concat((piece.lines for piece in pieces if piece.lines is not None), rechunk=True),
        faults=[fault for piece in pieces for fault in piece.faults],
    )
