"""A recording that is still being made, or whose process was killed. It can be read at any moment.

The first line is `playalike journal` and a description. Each later line is a row of the flat table, in
JSON. A row takes the place of any earlier one with the same episode, step and seat.
"""

from dataclasses import replace
from pathlib import Path

import polars as pl

from playalike.core.errors import InputError
from playalike.core.plays import ORDER
from playalike.core.spec import Spec
from playalike.formats.description import described, with_description
from playalike.formats.json_text import JSON
from playalike.formats.sheet import Format, NotALogError, Sheet
from playalike.formats.text import decode, opening

SUFFIX, MARK = ".journal", "playalike journal "


class Journal:
    """The file is made when there is first something to put in it."""

    def __init__(self, path: Path, spec: Spec | None = None, game: str | None = None) -> None:
        self.path, self._unwritten = path, f"{MARK}{described(spec, game)}\n"
        self.is_blank = True

    def write(self, lines: str) -> None:
        """Once this returns, the lines survive the process. If it fails, they go with the next."""
        self._unwritten += lines
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("xb" if self.is_blank else "ab", buffering=0) as file:
                self.is_blank, size = False, file.tell()
                if file.write(encoded := self._unwritten.encode()) < len(encoded):
                    file.truncate(size)
                    raise OSError("the disk is full")
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror or error}.") from error
        self._unwritten = ""


def _read(name: str, content: bytes) -> list[Sheet]:
    first, _, rest = decode(name, content)[0].lstrip().partition("\n")
    if not first.startswith(MARK):
        raise NotALogError(f'{name} is not one of our journals, which start with "{MARK.strip()}".')
    # The process may have been killed in the middle of a line.
    lines = rest if rest.rstrip().endswith("}") else rest.rpartition("\n")[0]
    if not lines.strip():
        raise NotALogError(f"{name} is a recording in which nothing was played.")
    (sheet,) = JSON.read(name, f"\n{lines}".encode())
    if set(ORDER) <= set(sheet.table.columns):
        last = sheet.table.select(pl.struct(ORDER).is_last_distinct()).to_series()
        places = None if sheet.lines is None else sheet.lines.filter(last)
        sheet = replace(sheet, table=sheet.table.filter(last), lines=places)
    return [with_description(sheet, first.removeprefix(MARK))]


JOURNAL = Format((SUFFIX,), _read, lambda start: opening(start).startswith(MARK))
