"""Lists of the keys held, as one button for each key."""

from collections import defaultdict
from itertools import combinations, pairwise

import polars as pl

from playalike.formats import limits
from playalike.formats.rows import Rows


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
        keys = _keys(items)
        if keys and not any(sheet.spec for sheet in rows.sheets):
            held = {
                f"{stem}.{key}": pl.any_horizontal(item.eq_missing(key) for item in items) for key in keys
            }
            rows.table = rows.table.drop(columns).with_columns(**held)
            name = stem.removeprefix("act.")
            rows.note("held-keys", f'"{name}" is read as a list of the keys held, and each is a button.')


def _keys(items: list[pl.Series]) -> list[str]:
    """The words in them, if these are lists of varying length that hold no word twice."""
    if any(item.dtype != pl.String for item in items) or not items[-1].has_nulls():
        return []
    if any((first.is_null() & second.is_not_null()).any() for first, second in pairwise(items)):
        return []
    if any((first == second).any() for first, second in combinations(items, 2)):
        return []
    keys = pl.concat(items).drop_nulls().unique().sort()
    is_words = keys.cast(pl.Float64, strict=False).count() * 2 < len(keys)
    return keys.to_list() if is_words and len(keys) <= limits.KEYS else []
