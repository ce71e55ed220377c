"""Piles of episodes as the parts of streamed plays, as `plays_in` makes of rows in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import polars as pl

from playalike._util.progress import stage
from playalike.core.encoding.list_columns import explode_items
from playalike.core.encoding.order import sort_rows
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays, rows_in_a_part
from playalike.io.normalize.fields import field_columns
from playalike.io.normalize.rows import FILE, Rows
from playalike.io.normalize.specs import TableLayout, spec_of
from playalike.io.privacy.pseudonyms import Pseudonymiser
from playalike.io.reading import interpret, stored_game
from playalike.io.streaming.agreeing import agreed
from playalike.io.streaming.dealing import Partitioner, Stretch
from playalike.io.streaming.keeping import columns_in, kept
from playalike.io.streaming.shelf import Shelf, alike, packed, unpacked
from playalike.io.streaming.standardising import Gathered

_TICKS_FOR_EACH_EVENT = 8
"""A guess, which keeps a resampled part near the size of any other."""


class _Summary(NamedTuple):
    columns: pl.DataFrame
    layout: TableLayout
    players: pl.Series
    extremes: pl.DataFrame


def interpreted(gathered: Gathered, game: Game | None, shelf: Shelf) -> StreamedPlays:
    log = gathered.log
    is_resampled = bool(log.options.tick_rate) or ("key" in log and "event" in log)
    rows = rows_in_a_part(max(log.table.width, columns_in(game)))
    rows = rows // _TICKS_FOR_EACH_EVENT if is_resampled else rows
    # Rules and held keys carry a state through a match, so such matches are not cut.
    dealer = Partitioner(log, shelf, rows, not (game or is_resampled), gathered.seats_shared_rows)
    with stage("Sorting the rows into episodes"):
        piles = list(dealer.deal(gathered.piles, gathered.census))
    results = [shelf.pile() for _ in piles]
    work = partial(_interpret, game, gathered.seats_shared_rows)
    summaries = agreed(log, work, piles, results, "Reading the episodes", dealer.reviews)
    if not summaries:
        log.check_not_empty()
    tables = _numbered_on(alike(results, [summary.columns for summary in summaries]))
    extremes = pl.concat((summary.extremes for summary in summaries), how="diagonal_relaxed")
    spec, notes = spec_of(replace(log, table=extremes), summaries[0].layout), log.notes()
    if log.options.pseudonymise:
        players = pl.concat(summary.players for summary in summaries).unique()
        names = Pseudonymiser(players, spec, (unpacked(table) for pile in results for table in pile))
        tables, spec, notes = map(names.rename_table, tables), names.rename_spec(), names.rename_notes(notes)
    named = stored_game(log, spec)
    return kept((Plays(table, spec, game=named) for table in tables), notes, game)


def _interpret(
    game: Game | None, seats_shared_rows: bool, rows: Rows, items: list[bytes | Stretch]
) -> tuple[bytes, _Summary]:
    rows.stretch = next((item for item in items if isinstance(item, Stretch)), None)
    rows.table = pl.concat((unpacked(item) for item in items if isinstance(item, bytes)), rechunk=True)
    items.clear()
    if seats_shared_rows and "seat" in rows:
        # As in a file that is reshaped whole.
        rows.table = rows.table.sort(FILE, "seat", maintain_order=True)
    layout = interpret(rows, game)
    table, _ = sort_rows(rows.table.clone())
    return packed(table), _Summary(table.clear(), layout, table["player"].unique(), _extremes(rows, layout))


def _extremes(rows: Rows, layout: TableLayout) -> pl.DataFrame:
    """A few of the rows, which imply the same spec as all of them."""
    masks, fields = rows.columns("legal."), field_columns(rows)
    table = rows.table.select("episode", "seat", *fields, *masks, *layout.lists)
    seats = table.select("episode", "seat").with_row_index().unique(["episode", "seat"], keep="first")
    crowded = seats.filter(pl.col("episode") == pl.col("episode").mode().min())
    places = [crowded["index"], table["seat"].arg_unique()]
    for column in (column for column in fields if column not in layout.targets):
        places.append(_extreme_places(table[column], column in layout.choices))
    for column, listed in layout.lists.items():
        owners, items = explode_items(table[column])
        places.append(_extreme_places(table[column].list.len(), is_choice=False))
        for name in listed.fields:
            places.append(
                pl.Series(owners, dtype=pl.UInt32).gather(
                    _extreme_places(items[name], name in listed.choices)
                )
            )
    for column in masks:
        items = table.select(column).with_row_index().explode(column)
        places.append(items["index"].gather(items[column].arg_unique()))
    return unpacked(packed(table[pl.concat(places).drop_nulls().unique()]))


def _extreme_places(values: pl.Series, is_choice: bool) -> pl.Series:
    if is_choice:
        return values.arg_unique()
    fraction, unknown = (values != values.round()).arg_max(), values.is_null().arg_max()
    return pl.Series([values.arg_min(), values.arg_max(), fraction, unknown], dtype=pl.UInt32)


def _numbered_on(tables: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Steps that were made from times start from 0 in each stretch of an episode."""
    last: tuple[str | None, int] = None, 0
    for table in tables:
        episode, step = table["episode"][0], table["step"][0]
        if episode == last[0] == table["episode"][-1] and step <= last[1]:
            table = table.with_columns(pl.col("step") - step + last[1] + 1)
        last = table["episode"][-1], table["step"][-1]
        yield table
