"""Helpers for engines' recordings, which have a single agent, and arrays in place of named fields."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playalike.core.arrays import Bools, Floats, Ints, count_in_runs, runs
from playalike.core.errors import Note
from playalike.core.plays import KEY_COLUMNS, OPTIONAL_COLUMNS
from playalike.core.spec import LARGEST_NUMBER, Number
from playalike.io.cells import find_range
from playalike.io.names import match_names, select_names
from playalike.io.options import FROM_PATH, LogOptions, split_columns
from playalike.io.sheet import Sheet
from playalike.io.sources.compression import strip_suffix

_COLUMN_OPTIONS = (*KEY_COLUMNS, *OPTIONAL_COLUMNS)


def stem(name: str) -> str:
    return PurePath(strip_suffix(name)).stem.removesuffix(".godot")


def make_keys(player: str, episodes: Ints) -> pl.DataFrame:
    """Make the key columns from each row's episode number. Names sort in order, and differ by player."""
    digits = len(str(episodes.max(initial=0)))
    bounds = runs(episodes)
    return pl.DataFrame({"episode": episodes}).select(
        episode=pl.lit(f"{player}/") + pl.col("episode").cast(pl.String).str.zfill(digits),
        step=count_in_runs(bounds),
        seat=0,
        player=pl.lit(player),
    )


def plain_type(dtype: np.dtype[Any]) -> type:
    if dtype.kind != "f":
        return np.uint64 if dtype == np.uint64 else np.int64
    return np.float32 if dtype.itemsize <= 4 else np.float64


def split_places(values: NDArray[Any]) -> NDArray[Any]:
    """From [steps, ...] to [places, steps]."""
    return np.ascontiguousarray(values.reshape(len(values), math.prod(values.shape[1:])).T)


def is_named(array: str, options: LogOptions) -> bool:
    """Whether an option asks for this array, or for a place in it. A wildcard that opens a name does not."""
    patterns = [*options.action, *options.observe, *options.after, *options.setup, *options.legal]
    patterns += [part for option in _COLUMN_OPTIONS for part in split_columns(getattr(options, option) or "")]
    names = (re.sub(r"\.[\d*#]+$", "", pattern.rpartition("=")[2]) for pattern in patterns)
    return any(select_names(name, [array]) for name in names if name and not name.startswith("*"))


def number_columns(role: str, names: Sequence[str], numbers: Floats) -> list[pl.Series]:
    return [
        pl.Series(f"{role}.{name}", np.ascontiguousarray(column), nan_to_null=True)
        for name, column in zip(names, numbers.T, strict=True)
    ]


def number_field(column: pl.Series) -> Number:
    """Make a field with the range that was recorded, since these files state none."""
    finite = column.filter(column.cast(pl.Float64).abs() <= LARGEST_NUMBER)
    low, high = find_range(finite) or (0.0, 0.0)
    return Number(column.name.partition(".")[2], low, high)


def credit_rewards(rewards: Floats, episodes: Ints, kept: Bools) -> Floats:
    """The kept rows' rewards. A dropped row's goes to the kept row before, or else its episode's first."""
    rows = pl.DataFrame({"episode": episodes, "kept": kept, "place": np.cumsum(kept) - 1})
    owners = rows.select(pl.when("kept").then("place").forward_fill().backward_fill().over("episode"))
    owned = owners["place"].is_not_null().to_numpy()
    return np.bincount(owners["place"].drop_nulls().to_numpy(), rewards[owned], int(kept.sum())).astype(float)


def finish_sheet(sheet: Sheet, options: LogOptions) -> Sheet:
    """Mark the sheet as a recording. If --player names no column, it is taken for the player's name."""
    sheet, name = replace(sheet, is_recording=True), options.player
    if not name or all(match_names(part, sheet.table.columns) for part in split_columns(name)):
        return sheet
    sheet = replace(sheet, table=sheet.table.drop("player", strict=False))
    if set(split_columns(name)) & set(FROM_PATH):
        return sheet
    note = Note(
        "named-player", f'{sheet.name} has no column "{name}", so that is taken as its player\'s name.'
    )
    return replace(
        sheet, table=sheet.table.with_columns(pl.lit(name).alias(name)), notes=[*sheet.notes, note]
    )
