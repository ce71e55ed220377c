"""Parquet. Our own files also carry their spec and their game."""

import io
import json
from dataclasses import replace

import polars as pl

from playalike.core.errors import InputError, Note
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.formats import limits
from playalike.formats.frames import sheet_of
from playalike.formats.sheet import Format, Sheet

VERSION = 1
_KEY = "playalike"
_PARTS = 8


def metadata(plays: Plays) -> dict[str, str]:
    return {_KEY: json.dumps({"version": VERSION, "spec": plays.spec.to_json(), "game": plays.game})}


def _read(name: str, content: bytes) -> list[Sheet]:
    try:
        stored = pl.read_parquet_metadata(io.BytesIO(content)).get(_KEY)
        scan = pl.scan_parquet(io.BytesIO(content))
        limits.check_shape(name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        table = _collected(scan)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(f"{name} is not a whole Parquet file. Copy or export it again.") from None
    sheet = sheet_of(name, table)
    return [sheet if stored is None else _with_spec(sheet, stored)]


def _collected(scan: pl.LazyFrame) -> pl.DataFrame:
    """A few columns at a time, with their row groups joined. Joining them all at once takes a second copy."""
    width = len(scan.collect_schema())
    parts = (range(width * part // _PARTS, width * (part + 1) // _PARTS) for part in range(_PARTS))
    return pl.DataFrame([c for part in parts if part for c in scan.select(pl.nth(*part)).collect().rechunk()])


def _with_spec(sheet: Sheet, stored: str) -> Sheet:
    try:
        described = json.loads(stored)
        if described["version"] <= VERSION:
            return replace(sheet, spec=Spec.from_json(described["spec"]), game=described["game"])
    except (ValueError, TypeError, KeyError, RecursionError):
        message = f"The spec stored in {sheet.name} is damaged, so it is inferred from the values."
        return replace(sheet, notes=[Note("damaged-spec", message)])
    raise InputError(
        f"{sheet.name} was written by a newer playalike (format {described['version']}; this one reads "
        f"up to {VERSION}). Upgrade with: pip install --upgrade playalike"
    )


PARQUET = Format((".parquet", ".pq"), _read, lambda start: start.startswith(b"PAR1"))
