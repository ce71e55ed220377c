"""Parquet. Our own files also carry their spec, their game, and images in binary columns `image.SENSOR`."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from playalike.core.errors import InputError
from playalike.core.spec import Spec
from playalike.io import limits
from playalike.io.options import LogOptions
from playalike.io.readers.description import apply_description, check_not_newer, dump_description
from playalike.io.readers.frames import flatten_table
from playalike.io.sheet import Format, Sheet

MARK = b"PAR1"
_KEY = "playalike"
_LARGE_BYTES = 8 * 1024**2
IMAGE_PREFIX = "image."


def make_metadata(spec: Spec, game: str | None) -> dict[str, str]:
    return {_KEY: dump_description(spec, game)}


def _read_metadata(path: Path) -> dict[str, str] | None:
    """None if it is not Parquet."""
    # Polars would copy the whole of a file that has been read from.
    with path.open("rb") as start, path.open("rb") as file:
        return pl.read_parquet_metadata(file) if start.read(len(MARK)) == MARK else None


def read_own_metadata(path: Path) -> dict[str, str] | None:
    """All that we put there, or None unless the file is Parquet that we wrote."""
    try:
        stored = _read_metadata(path) or {}
    except (pl.exceptions.PolarsError, OSError):
        return None
    check_not_newer(path, stored.get(_KEY))
    return {key: text for key, text in stored.items() if key.startswith(_KEY)} if _KEY in stored else None


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(f"{name} is not a whole Parquet file. Copy or export it again.") from None


def count_columns(scan: pl.LazyFrame) -> int:
    """Count the columns once nested fields are flattened, going by the first row."""
    return flatten_table("", scan.head(1).collect()).table.width or 1


def _make_sheet(name: str, table: pl.DataFrame, metadata: Mapping[str, str], options: LogOptions) -> Sheet:
    if _KEY not in metadata:
        return flatten_table(name, table, options)
    images = [table.drop_in_place(column) for column in list_images(table)]
    sheet = flatten_table(name, table, options)
    return apply_description(replace(sheet, table=sheet.table.with_columns(images)), metadata[_KEY])


def _read(name: str, content: bytes, options: LogOptions) -> list[Sheet]:
    with refusing_damage(name):
        table, stored = _load(name, pl.scan_parquet(content)), pl.read_parquet_metadata(io.BytesIO(content))
    return [_make_sheet(name, table, stored, options)]


def _load(name: str, scan: pl.LazyFrame) -> pl.DataFrame:
    limits.check_shape(name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    return scan.collect()


def scan_file(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)


def load_in_place(name: str, path: Path) -> Format | None:
    """Load a large Parquet file by its path. To read its bytes first would take as long again."""
    with suppress(OSError, pl.exceptions.PolarsError):
        if (
            _LARGE_BYTES < path.stat().st_size <= limits.FILE_BYTES
            and (stored := _read_metadata(path)) is not None
        ):
            with refusing_damage(name):
                return wrap_table(_load(name, scan_file(path)), stored)
    return None


def wrap_table(table: pl.DataFrame, metadata: Mapping[str, str]) -> Format:
    """Wrap a loaded table as a format that returns it, which saves writing it out as a file again."""
    return Format((), partial(_read_wrapped, table, metadata))


def _read_wrapped(
    table: pl.DataFrame, metadata: Mapping[str, str], name: str, _: bytes, options: LogOptions
) -> list[Sheet]:
    return [_make_sheet(name, table.clone(), metadata, options)]


PARQUET = Format((".parquet", ".pq"), _read, lambda start: start.startswith(MARK))


def list_images(table: pl.DataFrame) -> list[str]:
    return [
        name for name, dtype in table.schema.items() if name.startswith(IMAGE_PREFIX) and dtype == pl.Binary
    ]
