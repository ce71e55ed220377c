"""Lists of the keys held, as one button for each key."""

from collections import defaultdict
from itertools import combinations, pairwise

import polars as pl

from playalike.formats import limits
from playalike.formats.rows import Rows
from playalike.formats.verdicts import sorted_union


def spread_held_keys(rows: Rows) -> None:
    """By place in the list, a shorter list would count as no input, and never be learnt from."""
    lists = defaultdict(list)
    for column in rows.columns("act."):
        stem, _, index = column.rpartition(".")
        if index.isdigit() and stem != "act":
            lists[stem].append(column)
    for stem, columns in lists.items():
        if columns != [f"{stem}.{index}" for index in range(len(columns))] or len(columns) > limits.KEYS:
            continue
        items = [rows[column] for column in columns]
        if not rows.stored and (keys := _keys(rows, stem, items)):
            held = {
                f"{stem}.{key}": pl.any_horizontal(item.eq_missing(key) for item in items) for key in keys
            }
            rows.table = rows.table.drop(columns).with_columns(**held)
            name = stem.removeprefix("act.")
            rows.note("held-keys", f'"{name}" is read as a list of the keys held, and each is a button.')


def _keys(rows: Rows, stem: str, items: list[pl.Series]) -> list[str]:
    """The words in them, if these are lists of varying length that hold no word twice."""
    whole_log = rows.whole_log
    if any(item.dtype != pl.String for item in items):
        return []
    if not whole_log.anywhere(("short lists", stem), items[-1].has_nulls()):
        return []
    has_holes = any((first.is_null() & second.is_not_null()).any() for first, second in pairwise(items))
    if whole_log.anywhere(
        ("no set", stem), has_holes or any((a == b).any() for a, b in combinations(items, 2))
    ):
        return []
    keys = pl.concat(items).drop_nulls().unique().head(limits.KEYS + 1)
    return whole_log.on(("held keys", stem), _few_words, set(keys))


def _few_words(parts: list[set[str]]) -> list[str]:
    keys = sorted_union(parts)
    is_words = pl.Series(keys, dtype=pl.String).cast(pl.Float64, strict=False).count() * 2 < len(keys)
    return keys if is_words and len(keys) <= limits.KEYS else []
