"""A recording that is still being made, or whose process was killed. It can be read at any moment.

The first line is `playalike journal` and a description. Each later line is a row of the flat table, in
JSON. A row takes the place of any earlier one with the same episode, step and seat.
"""

import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from playalike._util.disk import sync, sync_folder
from playalike.core.encoding.order import ORDER
from playalike.core.errors import InputError
from playalike.core.spec import Spec
from playalike.io.errors import NotALogError
from playalike.io.options import LogOptions
from playalike.io.readers.description import apply_description, check_not_newer, dump_description
from playalike.io.readers.json_text import read_lines
from playalike.io.readers.text import decode, read_ascii
from playalike.io.sheet import Format, Sheet

SUFFIX, MARK = ".journal", "playalike journal "
MOST_CACHED = 200_000
"""Bytes. Left to itself, Linux writes out all the journals in one burst, and every match waits."""


def journal_of(log: Path) -> Path:
    return log.with_name(log.name + SUFFIX)


class Journal:
    """The file is made when there is first something to put in it."""

    def __init__(
        self, path: Path, spec: Spec | None = None, game: str | None = None, goes_on: bool = False
    ) -> None:
        """With `goes_on`, lines are appended to whatever another process has written."""
        self.path, self._first_line = path, f"{MARK}{dump_description(spec, game)}\n".encode()
        self._is_made = goes_on and path.exists()
        self.is_blank = not self._is_made
        self._unwritten = bytearray(self._first_line * self.is_blank)
        self._file: io.FileIO | None = None
        self._cached = 0

    @property
    def unwritten(self) -> int:
        return len(self._unwritten)

    def write(self, lines: bytes) -> None:
        """Once this returns, the lines survive the process. What cannot be written goes with the next."""
        self._unwritten += lines
        self.is_blank = False
        with self._failing():
            if self._file is not None and not os.fstat(self._file.fileno()).st_nlink:
                # `forget` has replaced it or deleted it.
                self._file.close()
                self._file = None
                if not self.path.exists():
                    self._unwritten[:0] = self._first_line
            if self._file is None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._file, self._is_made = io.FileIO(self.path, "a" if self._is_made else "x"), True
            while self._unwritten:
                del self._unwritten[: self._file.write(self._unwritten)]
            self._cached += len(lines)
            if sys.platform == "linux" and self._cached > MOST_CACHED:
                self._cached = 0
                os.posix_fadvise(self._file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def close(self) -> None:
        """Once this returns, they survive a power cut too. It can still be written to."""
        if self.is_blank:
            return
        self.write(b"")
        assert self._file is not None
        with self._failing():
            sync(self._file.fileno())
            sync_folder(self.path.parent)
            self._file.close()
            self._file = None

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror or error}.") from error


def _read(name: str, content: bytes, options: LogOptions) -> list[Sheet]:
    # The process may have been killed in the middle of a line, and even of a letter.
    whole, newline, rest = content.rpartition(b"\n")
    text, _ = decode(name, whole if newline and _is_torn(rest) else content, options.encoding)
    first, _, lines = text.lstrip().partition("\n")
    if not first.startswith(MARK):
        raise NotALogError(f'{name} is not one of our journals, which start with "{MARK.strip()}".')
    check_not_newer(name, first.removeprefix(MARK))
    if not lines.strip():
        raise NotALogError(f"{name} is a recording in which nothing was played.")
    sheet = read_lines(name, lines.encode(), options, first_line=2)
    if set(ORDER) <= set(sheet.table.columns):
        # The service writes a few rows of one seat, and then of the next.
        order = pl.arg_sort_by(pl.int_range(pl.len()).min().over("episode"), "step", maintain_order=True)
        kept = sheet.table.select(order.filter(pl.struct(ORDER).is_last_distinct().gather(order))).to_series()
        places = None if sheet.lines is None else sheet.lines.gather(kept)
        sheet = replace(sheet, table=sheet.table[kept], lines=places)
    return [apply_description(sheet, first.removeprefix(MARK))]


def _is_torn(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return line.startswith(b"{")
    return False


JOURNAL = Format((SUFFIX,), _read, lambda start: read_ascii(start).startswith(MARK))
