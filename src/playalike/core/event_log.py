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
_ENTRY = rf"^(?<id>\d{{1,18}}) (?<kind>{KIND})(?: seat=(?<by>\d{{1,18}}))?(?: cause=(?<cause>\d{{1,18}}))?$"


def keepers(events: Records, moving: Bools) -> Ints:
    """The seat whose row keeps each event: its own or, if that has none in this step, the first that has."""
    matches, seats = events["match"], events["seat"]
    return np.where((seats != NO_SEAT) & moving[matches, seats], seats, moving[matches].argmax(axis=1))


def cells(events: Records, rows: Ints, kinds: Sequence[str], height: int) -> pl.Series:
    """The column, given the row that keeps each event."""
    table = pl.DataFrame({"row": rows, **{name: events[name].copy() for name in ("id", "seat", "cause")}})
    entry = pl.concat_str(
        "id",
        pl.Series(kinds, dtype=pl.String).gather(events["kind"].astype(np.int64)),
        pl.when(pl.col("seat") != NO_SEAT).then(pl.format("seat={}", "seat")),
        pl.when(pl.col("cause") != NO_CAUSE).then(pl.format("cause={}", "cause")),
        separator=" ",
        ignore_nulls=True,
    )
    texts = table.select("row", text=entry).group_by("row").agg(pl.col("text").str.join("; ")).sort("row")
    empty = pl.repeat(None, height, dtype=pl.String, eager=True).alias(EVENT_LOG)
    return empty.scatter(texts["row"], texts["text"]) if texts.height else empty


def listed(table: pl.DataFrame) -> pl.DataFrame:
    """A row for each event in a flat table."""
    log = pl.col(EVENT_LOG).cast(pl.String) if EVENT_LOG in table.columns else pl.lit(None, pl.String)
    entries = table.select("episode", "step", entry=log.str.split("; ")).drop_nulls().explode("entry")
    parts = entries.with_columns(pl.col("entry").str.extract_groups(_ENTRY)).unnest("entry").drop_nulls("id")
    typed = parts.rename({"by": "seat"}).cast(dict.fromkeys(("id", "seat", "cause"), pl.Int64))
    return typed.sort("episode", "step", "id")
