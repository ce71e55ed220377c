"""What a format hands over: a file's table as it was found, before any column has a meaning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from playalike.core.errors import Note, counted
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.io.options import LogOptions


class File(NamedTuple):
    name: str
    """The path as the user gave it. Inside an archive, the archive's path and then the file's own."""
    content: bytes


class Fault(NamedTuple):
    """A row that could not be taken apart."""

    line: int
    cause: str


@dataclass(frozen=True)
class Sheet:
    name: str
    table: pl.DataFrame
    """Typed, or all text. Flat, but for lists of legal values. A list of things is JSON text."""
    lines: pl.Series | None = None
    """Where each row is in the file. By default rows count from 1."""
    unit: str = "row"
    """What `lines` counts."""
    text_columns: frozenset[str] = frozenset()
    """The columns that the file marks as text, so that "344" in them is a name and not a number."""
    decimal: str | None = None
    """The decimal mark to assume where the numbers themselves leave it open."""
    faults: Sequence[Fault] = ()
    notes: Sequence[Note] = ()
    spec: Spec | None = None
    game: str | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    """What the file holds in its own terms, such as records, for `inspect` to add up."""
    has_spread_lists: bool = False
    """Whether columns such as `foes.0.x` came from lists, and were not named so in the file."""
    is_recording: bool = False
    """Whether the format gave the columns their roles, so that `--observe` and `--action` pick among them."""
    assumes_choices: bool = False
    """Whether the choices among the spec's controls are only a guess from this file's values."""


@dataclass(frozen=True)
class Format:
    """A kind of file. Register yours under the entry-point group `playalike.formats`."""

    suffixes: tuple[str, ...]
    read: Callable[[str, bytes, LogOptions], Sequence[Sheet]]
    """From a file's name and its content, already decompressed."""
    recognises: Callable[[bytes], bool] = lambda _: False
    """Whether a file that starts with these bytes is surely of this format, whatever its name."""
    write: Callable[[Plays, Path], Sequence[Note]] | None = None
    """Writes the whole file or nothing, and says what the format could not hold."""
    read_many: Callable[[Sequence[File], LogOptions], Sequence[Sheet]] | None = None
    """Takes all of the format's files at once, in place of `read`, where one at a time would be slow."""
    in_batches: bool = False
    """Whether `read_many` may be given some of them at a time, since each file's rows stand alone."""


def list_columns(sheets: Sequence[Sheet]) -> list[str]:
    return list(dict.fromkeys(column for sheet in sheets for column in sheet.table.columns))


def name_sheets(sheets: Sequence[Sheet]) -> str:
    return sheets[0].name + f" and {counted(len(sheets) - 1, 'more file')}" * (len(sheets) > 1)
