"""Turns spilled sheets into streamed plays, as `build_plays` does with sheets in memory.

The sheets get the standard column names and are partitioned into buckets of whole episodes. Each bucket is
then normalised as a small log is.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import polars as pl

from playalike._util.progress import stage
from playalike.core.encoding.list_columns import explode_items
from playalike.core.encoding.order import sort_rows
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays, rows_in_a_part
from playalike.io import cells
from playalike.io.building import build_plays, explain_errors, select_sheets
from playalike.io.loading.sheets import FoundSheets
from playalike.io.normalize.fields import field_columns
from playalike.io.normalize.gathering import (
    combine_tables,
    drop_filler,
    list_unused_columns,
    note_columns,
    plan_sheets,
    standardise_sheet,
)
from playalike.io.normalize.geometry import state_geometry
from playalike.io.normalize.mapping import Plan
from playalike.io.normalize.pipeline import find_stored_game, normalize
from playalike.io.normalize.reshaping import find_seat_patterns, reshape
from playalike.io.normalize.rows import FILE, Rows
from playalike.io.normalize.specs import TableLayout, infer_spec
from playalike.io.options import LogOptions
from playalike.io.privacy.pseudonyms import Pseudonymiser
from playalike.io.sheet import Sheet, list_columns
from playalike.io.streaming.partitioning import Partitioner, Segment, measure_episodes
from playalike.io.streaming.parts import count_columns, store_parts
from playalike.io.streaming.reducing import map_until_stable
from playalike.io.streaming.spilling import (
    Bucket,
    Chunk,
    SpillFolder,
    SpillingSheets,
    deserialize,
    drain_tables,
    serialize,
)

_TICKS_FOR_EACH_EVENT = 8
"""A guess, which keeps a resampled part near the size of any other."""


def build_or_stream(found: SpillingSheets, options: LogOptions, game: Game | None) -> Plays | StreamedPlays:
    if found.folder is None:
        return build_plays(found, options, game)
    played = select_sheets(found, options, game)
    with explain_errors(played, options, game):
        standardised = _standardise(played, found.buckets, options, found.folder)
        plays = _normalize_buckets(standardised, game, found.folder)
    return state_geometry(plays, options.geometry)


class _Standardised(NamedTuple):
    log: Rows
    """Its table has the columns, and no rows."""
    buckets: list[Bucket]
    sizes: pl.DataFrame
    seats_shared_rows: bool


class _ChunkSummary(NamedTuple):
    columns: pl.DataFrame
    unused: list[str]
    sizes: pl.DataFrame


@dataclass(frozen=True)
class _Standardiser:
    files: dict[str, tuple[int, Sheet, Plan]]
    """Each with its columns as they were found, and its absolute path, which a worker could not know."""
    columns: list[str]
    options: LogOptions

    def __call__(self, rows: Rows, chunks: list[Chunk]) -> tuple[bytes, _ChunkSummary]:
        tables, unused = [], []
        for name, same in groupby(chunks, key=lambda chunk: chunk.name):
            if name in self.files:
                index, found, plan = self.files[name]
                joined = drop_filler(_join_chunks(found, list(same)))
                (sheet,), _ = reshape([joined], self.options, self.columns)
                sheet = replace(sheet, name=name, text_columns=rows.sheets[index].text_columns)
                tables.append(standardise_sheet(rows, index, sheet, plan))
                unused += list_unused_columns(sheet, plan)
        if tables:
            combine_tables(rows, tables)
        rows.check_not_empty()
        summary = _ChunkSummary(rows.table.clear(), unused, measure_episodes(rows, rows.table))
        return serialize(rows.table), summary


def _standardise(
    found: FoundSheets, chunks: Sequence[Bucket], options: LogOptions, folder: SpillFolder
) -> _Standardised:
    columns, as_found = list_columns(found.sheets), {sheet.name: sheet for sheet in found.sheets}
    log, plans = plan_sheets(found, *_reshape_once(found.sheets, options))
    with_heads, empties = log.sheets, dict[int, pl.DataFrame]()

    def bare(sheet: Sheet, name: str) -> Sheet:
        empty = empties.setdefault(id(sheet.table), sheet.table.clear())
        return replace(sheet, name=name, table=empty, notes=())

    files = {
        sheet.name: (index, bare(as_found[sheet.name], str(Path(sheet.name).absolute())), plans[index])
        for index, sheet in enumerate(with_heads)
    }
    log.sheets = [bare(sheet, sheet.name) for sheet in with_heads]
    buckets = [folder.new_bucket() for _ in chunks]
    work = _Standardiser(files, columns, options)
    summaries = map_until_stable(log, work, chunks, buckets, "Naming the columns")
    if not summaries:
        log.check_not_empty()
    log.table = cells.stack_tables([summary.columns for summary in summaries])
    note_columns(replace(log, sheets=with_heads), plans, [name for each in summaries for name in each.unused])
    sizes = pl.concat(summary.sizes for summary in summaries)
    return _Standardised(log, buckets, sizes, bool(find_seat_patterns(options, columns)))


def _reshape_once(sheets: list[Sheet], options: LogOptions) -> tuple[list[Sheet], LogOptions]:
    """Reshape the sheets. Those that share their sample of rows are reshaped only once."""

    def layout(sheet: Sheet) -> Hashable:
        return id(sheet.table), sheet.text_columns, sheet.spec is None

    firsts = {layout(sheet): sheet for sheet in reversed(sheets)}
    firsts = {each: firsts[each] for each in dict.fromkeys(map(layout, sheets))}
    heads, options = reshape([drop_filler(sheet) for sheet in firsts.values()], options)
    by_layout = dict(zip(firsts, heads, strict=True))
    return [
        replace(sheet, table=head.table, text_columns=head.text_columns, spec=head.spec and sheet.spec)
        for sheet, head in ((sheet, by_layout[layout(sheet)]) for sheet in sheets)
    ], options


def _join_chunks(sheet: Sheet, chunks: list[Chunk]) -> Sheet:
    pieces = [chunk.to_sheet(sheet) for chunk in chunks]
    return replace(
        sheet,
        table=pl.concat((piece.table for piece in pieces), rechunk=True),
        lines=pl.concat((piece.lines for piece in pieces if piece.lines is not None), rechunk=True),
        faults=[fault for piece in pieces for fault in piece.faults],
    )


class _BucketSummary(NamedTuple):
    columns: pl.DataFrame
    layout: TableLayout
    players: pl.Series
    extremes: pl.DataFrame


def _normalize_buckets(gathered: _Standardised, game: Game | None, folder: SpillFolder) -> StreamedPlays:
    log = gathered.log
    is_resampled = bool(log.options.tick_rate) or ("key" in log and "event" in log)
    rows = rows_in_a_part(max(log.table.width, count_columns(game)))
    rows = rows // _TICKS_FOR_EACH_EVENT if is_resampled else rows
    # Rules and held keys carry a state through a match, so such matches are not cut.
    partitioner = Partitioner(log, folder, rows, not (game or is_resampled), gathered.seats_shared_rows)
    with stage("Sorting the rows into episodes"):
        buckets = list(partitioner.partition(gathered.buckets, gathered.sizes))
    results = [folder.new_bucket() for _ in buckets]
    work = partial(_normalize_bucket, game, gathered.seats_shared_rows)
    summaries = map_until_stable(log, work, buckets, results, "Reading the episodes", partitioner.deferred)
    if not summaries:
        log.check_not_empty()
    tables = _continue_steps(drain_tables(results, [summary.columns for summary in summaries]))
    extremes = pl.concat((summary.extremes for summary in summaries), how="diagonal_relaxed")
    spec, notes = infer_spec(replace(log, table=extremes), summaries[0].layout), log.notes()
    if log.options.pseudonymise:
        players = pl.concat(summary.players for summary in summaries).unique()
        names = Pseudonymiser(players, spec, (deserialize(table) for bucket in results for table in bucket))
        tables, spec, notes = map(names.rename_table, tables), names.rename_spec(), names.rename_notes(notes)
    named = find_stored_game(log, spec)
    return store_parts((Plays(table, spec, game=named) for table in tables), notes, game)


def _normalize_bucket(
    game: Game | None, seats_shared_rows: bool, rows: Rows, items: list[bytes | Segment]
) -> tuple[bytes, _BucketSummary]:
    rows.segment = next((item for item in items if isinstance(item, Segment)), None)
    rows.table = pl.concat((deserialize(item) for item in items if isinstance(item, bytes)), rechunk=True)
    items.clear()
    if seats_shared_rows and "seat" in rows:
        # As in a file that is reshaped whole.
        rows.table = rows.table.sort(FILE, "seat", maintain_order=True)
    layout = normalize(rows, game)
    table, _ = sort_rows(rows.table.clone())
    summary = _BucketSummary(table.clear(), layout, table["player"].unique(), _pick_extremes(rows, layout))
    return serialize(table), summary


def _pick_extremes(rows: Rows, layout: TableLayout) -> pl.DataFrame:
    """Pick a few rows that imply the same spec as all of them."""
    masks, fields = rows.columns("legal."), field_columns(rows)
    table = rows.table.select("episode", "seat", *fields, *masks, *layout.lists)
    seats = table.select("episode", "seat").with_row_index().unique(["episode", "seat"], keep="first")
    crowded = seats.filter(pl.col("episode") == pl.col("episode").mode().min())
    places = [crowded["index"], table["seat"].arg_unique()]
    for column in (column for column in fields if column not in layout.targets):
        places.append(_locate_extremes(table[column], column in layout.choices))
    for column, listed in layout.lists.items():
        owners, items = explode_items(table[column])
        places.append(_locate_extremes(table[column].list.len(), is_choice=False))
        for name in listed.fields:
            extremes = _locate_extremes(items[name], name in listed.choices)
            places.append(pl.Series(owners, dtype=pl.UInt32).gather(extremes))
    for column in masks:
        items = table.select(column).with_row_index().explode(column)
        places.append(items["index"].gather(items[column].arg_unique()))
    return deserialize(serialize(table[pl.concat(places).drop_nulls().unique()]))


def _locate_extremes(values: pl.Series, is_choice: bool) -> pl.Series:
    if is_choice:
        return values.arg_unique()
    fraction, unknown = (values != values.round()).arg_max(), values.is_null().arg_max()
    return pl.Series([values.arg_min(), values.arg_max(), fraction, unknown], dtype=pl.UInt32)


def _continue_steps(tables: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Continue the steps across an episode's segments. Those made from times start at 0 in each."""
    last: tuple[str | None, int] = None, 0
    for table in tables:
        episode, step = table["episode"][0], table["step"][0]
        if episode == last[0] == table["episode"][-1] and step <= last[1]:
            table = table.with_columns(pl.col("step") - step + last[1] + 1)
        last = table["episode"][-1], table["step"][-1]
        yield table
