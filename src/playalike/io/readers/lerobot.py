"""LeRobot data sets, versions 2 and 3: frames in data/chunk-*/*.parquet, described by meta/info.json."""

import io
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from playalike.core.errors import InputError, Note, listing
from playalike.io import limits
from playalike.io.options import LogOptions
from playalike.io.readers import parquet, solo
from playalike.io.readers.frames import check_distinct, flatten_table
from playalike.io.sheet import Sheet
from playalike.io.sources.archives import folder_name

_EPISODE, _FRAME = "episode_index", "frame_index"
_STANDARD = {
    _FRAME: "step",
    "timestamp": "time",
    "next.reward": "reward",
    "next.success": "after.success",
    "task_index": "setup.task_index",
}
_ROLES = {"observation": "obs", "action": "act", "actions": "act", "state": "obs"}
_BOOKKEEPING = (_EPISODE, "index", "next.done")


def read(description: bytes, name: str, content: bytes, options: LogOptions) -> list[Sheet]:
    features = _parse_features(name, description)
    with parquet.refusing_damage(name):
        scan = pl.scan_parquet(io.BytesIO(content))
        schema = scan.collect_schema()
        limits.check_shape(name, scan.select(pl.len()).collect().item(), len(schema))
        images = [key for key in {**features, **schema} if _is_image(features.get(key), schema.get(key))]
        sheet = flatten_table(name, scan.drop(images, strict=False).collect())
    if not {_EPISODE, _FRAME} <= {*sheet.table.columns}:
        raise InputError(
            f'{name} is in a LeRobot data set, but lacks "{_EPISODE}" or "{_FRAME}". Save it again.'
        )

    player = folder_name(Path(name).absolute().parents[2].name)
    columns = {"episode": f"{player}/" + sheet.table[_EPISODE].cast(pl.String).str.zfill(6)}
    names = {
        place: new for key in schema for place, new in _name_places(key, features.get(key), sheet).items()
    }
    for column in sheet.table:
        field = names.get(column.name, column.name)
        if role := _ROLES.get(column.name.partition(".")[0]):
            columns[f"{role}.{field}"] = column
        elif solo.is_named(field, options) or field not in (*_STANDARD, *_BOOKKEEPING):
            columns[field] = column
        if field in _STANDARD and not solo.is_named(field, options):
            columns[_STANDARD[field]] = column
    check_distinct(name, list(columns))
    table = pl.DataFrame(columns).with_columns(seat=0, player=pl.lit(player))
    notes = [Note("unread-spaces", f"The images of {player} are not read: {listing(images)}.")] * bool(images)
    return [solo.finish_sheet(replace(sheet, table=table, notes=notes, has_spread_lists=False), options)]


def _parse_features(name: str, description: bytes) -> dict[str, dict[str, Any]]:
    try:
        return {key: dict(feature) for key, feature in json.loads(description).get("features", {}).items()}
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{name}: its data set's meta/info.json is damaged. Copy it again.") from None


def _is_image(feature: dict[str, Any] | None, dtype: pl.DataType | None) -> bool:
    """A picture in the table itself is a struct of its bytes and its path."""
    is_embedded = isinstance(dtype, pl.Struct) and pl.Binary in dtype.to_schema().values()
    return is_embedded or (feature or {}).get("dtype") in ("image", "video")


def _name_places(key: str, feature: dict[str, Any] | None, sheet: Sheet) -> dict[str, str]:
    """New names for a vector's columns, if the feature has a different name for each."""
    names = (feature or {}).get("names")
    if isinstance(names, dict):
        # Either groups, as in {"motors": ["x", "y"]}, or each name with its place.
        groups = {name: group if isinstance(group, list) else [name] for name, group in names.items()}
        is_placed = all(isinstance(place, int) for place in names.values())
        names = sorted(names, key=names.__getitem__) if is_placed else [n for g in groups.values() for n in g]
    if not isinstance(names, list):
        return {}
    places = [column for column in sheet.table.columns if column.rpartition(".")[0] == key]
    if not len(places) == len(names) == len(set(map(str, names))):
        return {}
    return {place: f"{key}.{name}" for place, name in zip(places, names, strict=True)}
