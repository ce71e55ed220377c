"""Events as a column of text, so that they stay with their rows in any format and through any filter.

A cell lists what happened in its row's step: `13 hit seat=0 cause=10; 14 bell`.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Ints, Records
from playalike.core.game import NO_CAUSE, NO_SEAT

EVENT_LOG = "event_log"
KIND = r"[\w-]+"
_ENTRY = rf"^(?<id>\d{{1,18}}) (?<kind>{KIND})(?: seat=(?<seat>\d{{1,18}}))?(?: cause=(?<cause>\d{{1,18}}))?$"


def keepers(events: Records, moving: Bools) -> Ints:
    """The seat whose row keeps each event: its own or, if that has none in this step, the first that has."""
    matches, seats = events["match"], events["seat"]
    return np.where((seats != NO_SEAT) & moving[matches, seats], seats, moving[matches].argmax(axis=1))


def cells(events: Records, rows: Ints, kinds: Sequence[str], height: int) -> pl.Series:
    """The column, given a game's events and the row that keeps each."""
    table = pl.DataFrame({"row": rows, **{name: events[name].copy() for name in ("id", "seat", "cause")}})
    named = table.with_columns(
        kind=pl.Series(kinds, dtype=pl.String).gather(events["kind"].astype(np.int64)),
        seat=pl.when(pl.col("seat") != NO_SEAT).then("seat"),
        cause=pl.when(pl.col("cause") != NO_CAUSE).then("cause"),
    )
    return column_of(named, height)


def column_of(events: pl.DataFrame, height: int) -> pl.Series:
    """The column, from a table such as `by_row` gives."""
    entry = pl.concat_str(
        "id",
        "kind",
        pl.format("seat={}", "seat"),
        pl.format("cause={}", "cause"),
        separator=" ",
        ignore_nulls=True,
    )
    texts = events.select("row", text=entry).group_by("row").agg(pl.col("text").str.join("; ")).sort("row")
    empty = pl.repeat(None, height, dtype=pl.String, eager=True).alias(EVENT_LOG)
    return empty.scatter(texts["row"], texts["text"]) if texts.height else empty


def by_row(table: pl.DataFrame) -> pl.DataFrame:
    """Each event in a flat table: the `row` that keeps it, its `id`, `kind`, `seat` and `cause`."""
    log = table.get_column(EVENT_LOG, default=pl.Series(dtype=pl.String)).cast(pl.String)
    entries = log.str.split("; ").to_frame("entry").with_row_index("row").drop_nulls().explode("entry")
    parts = entries.with_columns(pl.col("entry").str.extract_groups(_ENTRY)).unnest("entry").drop_nulls("id")
    return parts.cast(dict.fromkeys(("id", "seat", "cause"), pl.Int64))


def listed(table: pl.DataFrame) -> pl.DataFrame:
    """One row for each event in a flat table, however often it is told, in the order in which they came."""
    events = by_row(table)
    moments = table.select("episode", "step")[events["row"]]
    return (
        moments.hstack(events.drop("row"))
        .unique(["episode", "id"], keep="first")
        .sort("episode", "step", "id")
    )


DEEPEST = 64
"""A log may chain every event to the one before, and causes so remote say nothing."""


def traced(events: pl.DataFrame) -> pl.DataFrame:
    """A row for each event and each that led to it."""
    causes = events.select("episode", pl.exclude("episode").name.prefix("cause_"))
    effects, found = events, list[pl.DataFrame]()
    while len(found) < DEEPEST and (not found or effects.height):
        # An id is always above its cause's, so a damaged log cannot lead round in a circle.
        reached = effects.filter(pl.col("cause") < pl.col("id")).rename({"cause": "cause_id"})
        found.append(reached.join(causes, ["episode", "cause_id"]).with_columns(depth=len(found) + 1))
        onward = found[-1].filter(pl.col("cause_cause") < pl.col("cause_id"))
        effects = onward.select(*events.drop("cause").columns, cause="cause_cause")
    return pl.concat(found).drop("cause_cause").sort("episode", "id", "depth")
