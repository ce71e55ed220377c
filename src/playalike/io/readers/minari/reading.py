"""From a data set's episodes to decisions."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playalike.core.encoding.columns import dtype_of
from playalike.core.errors import InputError, Note, listing
from playalike.core.spec import Choice, Field, Role, Sensor, Spec
from playalike.io import limits
from playalike.io.codes import branch, codes
from playalike.io.options import LogOptions
from playalike.io.readers import solo
from playalike.io.readers.frames import check_distinct
from playalike.io.readers.minari import metadata
from playalike.io.readers.minari.hdf5 import STEPS, StoredEpisode, read_episodes
from playalike.io.readers.minari.metadata import DATA, Metadata
from playalike.io.readers.records import make_column
from playalike.io.sheet import Sheet

Arrays = dict[str, NDArray[Any]]
_ROLES: dict[str, Role] = {"observations": "obs", "actions": "act"}
_MOST_VALUES = 1_000_000
"""Of all the discrete spaces together."""


def read(description: bytes, name: str, content: bytes, options: LogOptions) -> Sheet:
    episodes, notes = read_episodes(name, content, options.salvage)
    stored = metadata.parse(name, description)
    unread = sorted({*stored.images, *(path for episode in episodes for path in episode.unread)})
    if any(not path.startswith("observations") for path in unread):
        raise InputError(f"{name}: its actions or rewards are not numbers. Record them as numbers.")
    if unread:
        notes.append(Note("unread-spaces", f"Images and text in {name} are not read: {listing(unread)}."))
    lengths = [len(episode.arrays.get("rewards", ())) for episode in episodes]
    arrays = _join_episodes(name, episodes, lengths, unread)

    numbers = np.arange(len(episodes)).repeat(lengths)
    table = solo.make_keys(_name_data_set(name), numbers).with_columns(
        reward=arrays.pop("rewards").astype(float)
    )
    if (steps := arrays.pop(STEPS, None)) is not None and steps.ndim == 1:
        table = table.with_columns(step=steps)
    table = table.with_columns(column.gather(numbers) for column in _read_constants(name, episodes))
    arrays = {path: values for path, values in arrays.items() if path.partition("/")[0] in _ROLES}
    columns, spec = _restore_own_fields(arrays, stored) or _name_by_spaces(name, arrays, stored)
    sheet = Sheet(name, table.with_columns(columns), unit="step", notes=[*notes, *stored.notes], spec=spec)
    return solo.finish_sheet(sheet, options)


def _name_data_set(name: str) -> str:
    """Every data set's file has the same name."""
    path = Path(name).absolute()
    if not path.name.startswith(DATA):
        return solo.stem(name)
    return (path.parent.parent if path.parent.name == "data" else path.parent).name or solo.stem(name)


def _join_episodes(name: str, episodes: list[StoredEpisode], lengths: list[int], unread: list[str]) -> Arrays:
    """Concatenate the episodes, with a row for each action. Each one's final observation is left out."""
    shapes = {path: values.shape[1:] for path, values in episodes[0].arrays.items() if path not in unread}
    if not sum(lengths) or shapes.get("rewards") != ():
        raise InputError(f"{name} holds no steps with a reward each. Check that the data set was saved.")
    limits.check_shape(name, sum(lengths), sum(map(math.prod, shapes.values())))
    for episode, length in zip(episodes, lengths, strict=True):
        for path, shape in shapes.items():
            values, rows = episode.arrays.get(path), length + path.startswith(("observations", "infos"))
            if values is None or values.shape != (rows, *shape):
                raise InputError(
                    f'{name}, episode_{episode.number}: "{path}" should have the shape {[rows, *shape]}. '
                    "Save the data set again with Minari."
                )
    arrays = {
        path: np.concatenate(
            [each.arrays[path][:length] for each, length in zip(episodes, lengths, strict=True)]
        )
        for path in shapes
    }
    return {path: values.astype(solo.plain_type(values.dtype), copy=False) for path, values in arrays.items()}


def _read_constants(name: str, episodes: list[StoredEpisode]) -> Iterator[pl.Series]:
    """For each episode its seed and, in our own files, its name, seat, player and set-up."""
    try:
        stored = [{"setup.seed": each.seed, **json.loads(each.own or "{}")} for each in episodes]
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"{name}: the players' names in it are damaged. Copy it again.") from None
    for key in stored[0]:
        values = [each.get(key) for each in stored]
        is_known = key in ("episode", "seat", "player", "kind") or key.startswith("setup.")
        if is_known and None not in values and not any(isinstance(value, list | dict) for value in values):
            yield make_column(key, values)


def _restore_own_fields(arrays: Arrays, stored: Metadata) -> tuple[list[pl.Series], Spec] | None:
    """The fields and values of the plays that the data set was written from, if it still fits them."""
    if stored.spec is None:
        return None
    columns = {}
    for path, names in stored.fields.items():
        if path not in arrays or math.prod(arrays[path].shape[1:]) != len(names):
            return None
        role = _ROLES[path.partition("/")[0]]
        fields = {item.name: item for item in stored.spec.fields(role)}
        for name, numbers in zip(names, solo.split_places(arrays[path]), strict=True):
            column = pl.Series(f"{role}.{name}", numbers)
            if isinstance(item := fields.get(name), Choice):
                known = pl.Series((branch if role == "act" else codes)(item)).cast(pl.Float64)
                values = pl.Series(item.values, dtype=dtype_of(item))
                column = column.cast(pl.Float64).replace_strict(known, values, default=None)
            columns[column.name] = column
    in_order = [*stored.spec.columns("obs"), *stored.spec.columns("act")]
    if not columns.keys() >= set(in_order):
        return None
    return [columns[name] for name in in_order], stored.spec


def _name_by_spaces(name: str, arrays: Arrays, stored: Metadata) -> tuple[list[pl.Series], Spec | None]:
    columns, sensors = list[pl.Series](), []
    fields: dict[Role, list[Field]] = {"obs": [], "act": []}
    is_listable = sum(len(values) for each in stored.choices.values() for values in each) <= _MOST_VALUES
    for path, values in arrays.items():
        part, _, inner = path.partition("/")
        role, is_array = _ROLES[part], values.ndim > 1
        label = ".".join(re.sub("^_index_", "", key) for key in inner.split("/"))
        label = label if label and not label[0].isdigit() else f"{part.removesuffix('s')}.{label}".rstrip(".")
        sensor, choices = Sensor(label, values.shape[1:]), stored.choices.get(path, [])
        sensors += [sensor] if role == "obs" and is_array else []
        names = sensor.observations if is_array else [label]
        for place, (field, numbers) in enumerate(zip(names, solo.split_places(values), strict=True)):
            columns.append(column := pl.Series(f"{role}.{field}", numbers, nan_to_null=True))
            if is_listable and len(choices) == len(names) and 0 < len(choices[place]) <= limits.CHOICES:
                fields[role].append(Choice(field, tuple(choices[place])))
            elif path in stored.boxes or choices or column.dtype.is_float():
                fields[role].append(replace(solo.number_field(column), whole=column.dtype.is_integer()))
    check_distinct(name, [column.name for column in columns])
    if not any(column.name.startswith("act.") for column in columns):
        raise InputError(f"{name} holds no actions. Check that the data set was saved.")
    if not fields["act"]:
        return columns, None
    return columns, Spec(tuple(fields["act"]), tuple(fields["obs"]), sensors=tuple(sensors))
