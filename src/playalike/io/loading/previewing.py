"""Reads a few files of each layout, to learn the columns of thousands without reading them all."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from playalike.io.errors import NotALogError
from playalike.io.loading.finding import Finder, LogFile, read_start
from playalike.io.loading.sheets import continue_table
from playalike.io.options import LogOptions
from playalike.io.sheet import Sheet
from playalike.io.sources import archives

_MANY_FILES = 64
_FIRST, _SPREAD = 3, 9
"""How many are read at the start of each layout, and how many more throughout."""
_LARGEST_ARCHIVE = 32 * 1024**2
"""A previewed archive is unpacked twice."""
_START_BYTES = 16 * 1024
_ROWS_KEPT = 20_000


class _Entry(NamedTuple):
    name: str
    content: Path | bytes
    is_named: bool
    open: Callable[[], LogFile | None]


def preview(finder: Finder, options: LogOptions) -> Iterator[tuple[Sheet, bool]]:
    """Yield each file's first rows, and whether the user named it. Yield nothing if the files are few.

    Every file's start is looked at, so no layout is missed. A file that is not read borrows the rows of one
    with the same layout.
    """
    entries = _list_entries(finder)
    stride, seen, last = len(entries) // _SPREAD + 1, Counter[Hashable](), dict[Hashable, list[Sheet]]()
    earlier = None
    for entry in entries:
        layout = _find_layout(entry.content) or entry.name
        seen[layout] += 1
        if seen[layout] > _FIRST and seen[layout] % stride and len(last.get(layout, ())) == 1:
            yield replace(last[layout][0], name=entry.name), entry.is_named
        elif (log := entry.open()) and log.file.content:
            with suppress(NotALogError):
                read = log.format.read(*log.file, options)
                last[layout] = sheets = [continue_table(_shorten(sheet), earlier) for sheet in read]
                earlier = sheets[-1] if sheets else earlier
                yield from ((sheet, log.is_named and len(sheets) == 1) for sheet in sheets)


def _list_entries(finder: Finder) -> list[_Entry]:
    files, entries = list(finder.split()), []
    packed = [path for path, *_ in files if archives.has_suffix(path.name) and path.is_file()]
    if len(packed) == len(files) and sum(path.stat().st_size for path in packed) <= _LARGEST_ARCHIVE:
        members = (log for *_, alone in files for logs in alone for log in logs)
        entries = [_Entry(*log.file, False, partial(next, iter([log]))) for log in members]
    elif not packed and all(path.is_file() for path, *_ in files):
        entries = [
            _Entry(name, path, named, partial(_first_log, alone)) for path, name, named, alone in files
        ]
    return entries if len(entries) >= _MANY_FILES else []


def _first_log(alone: Finder) -> LogFile | None:
    return next((log for logs in alone for log in logs), None)


def _find_layout(file: Path | bytes) -> Hashable:
    """A key that is equal for files with the same columns, or None if the start does not show them."""
    start = read_start(file)[:_START_BYTES]
    if start.startswith(b"PAR1"):
        with suppress(pl.exceptions.PolarsError, OSError):
            return tuple(pl.scan_parquet(file, glob=False).collect_schema())
    if b"\0" in start:
        return None
    if re.match(rb"\W*\{\s*\"", start):
        # Keys with digits are likely to be ids.
        return frozenset(re.findall(rb'"([^"\d]+)"\s*:', start))
    header = re.search(rb"[^\r\n]*[,;\t|][^\r\n]*", start[:4096])
    return re.sub(rb"[\d.-]+", b"0", header[0]) if header else None


def _shorten(sheet: Sheet) -> Sheet:
    lines = None if sheet.lines is None else sheet.lines.head(_ROWS_KEPT)
    return replace(sheet, table=sheet.table.head(_ROWS_KEPT), lines=lines)
