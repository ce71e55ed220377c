"""Rows in the order of play: by episode, step and seat."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Ints

ORDER = ("episode", "step", "seat")
_CELLS_AT_ONCE, _BLOCK = 32_000_000, 32_768


def sort_rows(table: pl.DataFrame) -> tuple[pl.DataFrame, Bools]:
    """The table in order, and which of its rows have the same keys as the one before.

    The sort is stable, and may empty the table that it is given.
    """
    if _is_in_order(table.head(1000)) and _is_in_order(table):
        return table, np.zeros(table.height, bool)
    keys = join_keys(table, ORDER)
    if (keys[1:] < keys[:-1]).any():
        order = np.argsort(keys, kind="stable").astype(np.uint32)
        table, keys = _gather(table, pl.Series(order)), keys[order]
    return table, np.append(False, keys[1:] == keys[:-1])


def _is_in_order(table: pl.DataFrame) -> bool:
    """And has no two rows with the same keys. Most tables are, and this is quicker than their keys."""
    lengths, names = table["episode"].rle().struct.unnest()
    steps, seats = table["step"].to_numpy(), table["seat"].to_numpy()
    follows = (steps[1:] > steps[:-1]) | ((steps[1:] == steps[:-1]) & (seats[1:] > seats[:-1]))
    follows[lengths.cum_sum().to_numpy()[:-1] - 1] = True
    return bool(follows.all()) and names.is_sorted()


def _gather(table: pl.DataFrame, order: pl.Series) -> pl.DataFrame:
    """A few columns at a time, so that each can take the memory of one before. It is slow from chunks."""
    columns: list[pl.Series] = []
    names, width = table.columns, max(_CELLS_AT_ONCE // table.height, pl.thread_pool_size())
    for start in range(0, len(names), width):
        group = pl.DataFrame([table.drop_in_place(name) for name in names[start : start + width]])
        columns += group.rechunk()[order].get_columns()
    return pl.DataFrame(columns)


def rank_names(names: pl.Series) -> Ints:
    """Each one's place among them in sorted order. Text is slow to compare, but names come in runs."""
    lengths, values = names.rle().struct.unnest()
    ranks = values.cast(pl.Enum(values.unique().sort())).to_physical()
    return ranks.to_numpy().astype(np.int32).repeat(lengths.to_numpy())


def join_keys(table: pl.DataFrame, columns: Sequence[str]) -> Ints:
    """One number for each row, which sorts as these columns of names or whole numbers do."""
    if table.is_empty():
        return np.zeros(0, np.int64)
    parts = [rank_names(c) if c.dtype == pl.String else c.to_numpy() for c in map(table.get_column, columns)]
    ranges = [(int(part.min()), int(part.max()) + 1) for part in parts]
    if (size := math.prod(stop - start for start, stop in ranges)) >= 2**62:
        return table.select(pl.struct(columns).rank("dense")).to_series().to_numpy().astype(np.int64)
    dtype: type[np.signedinteger[Any]] = np.int32 if size < 2**31 else np.int64
    keys = np.zeros(table.height, dtype)
    # A block at a time, which stays in the processor's cache.
    for at in range(0, len(keys), _BLOCK):
        block = keys[at : at + _BLOCK]
        for part, (start, stop) in zip(parts, ranges, strict=True):
            block *= stop - start
            block += (part[at : at + _BLOCK] - start).astype(dtype)
    return keys
