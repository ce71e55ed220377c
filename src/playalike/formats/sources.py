"""From what a user names (files, folders, globs, tables) to sheets."""

import glob
import gzip
import io
import os
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import polars as pl

from playalike.core.errors import InputError, Note, counted, listing
from playalike.core.plays import Plays
from playalike.core.progress import stage
from playalike.formats import journal, limits
from playalike.formats.delimited import DELIMITED
from playalike.formats.frames import PandasFrame, from_pandas, sheet_of
from playalike.formats.known import by_suffix, formats
from playalike.formats.options import LogOptions
from playalike.formats.sheet import NotALogError, Sheet

Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | PandasFrame | Plays

_OPENING_BYTES = 4096
_CHUNK_BYTES = 16 * 1024**2
_FILES_WORTH_A_PROGRESS_BAR = 200


@dataclass
class Found:
    sheets: list[Sheet] = field(default_factory=list)
    optional: set[str] = field(default_factory=set)
    """Sheets that came with a folder or a workbook, and so need not be logs."""
    passed_over: list[str] = field(default_factory=list)

    def counts(self) -> dict[str, int]:
        total = Counter[str]()
        for sheet in self.sheets:
            total.update(sheet.counts)
        return dict(total)

    def notes(self) -> list[Note]:
        if not self.passed_over:
            return []
        count, names = counted(len(self.passed_over), "file"), listing(self.passed_over, 6)
        return [Note("skipped-files", f"Passed over {count} with no play in a known form: {names}.")]


def load(source: Source | Sequence[Source], options: LogOptions) -> Found:
    sources = list(source) if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    found = Found()
    files: dict[Path, tuple[Path, bool]] = {}
    for index, item in enumerate(sources, 1):
        if isinstance(item, str | os.PathLike):
            for path, named in _files(Path(item).expanduser(), found):
                files.setdefault(path.resolve(), (path, named))
        else:
            found.sheets.append(_table_sheet("table" if len(sources) == 1 else f"table {index}", item))
    if len(files) < _FILES_WORTH_A_PROGRESS_BAR:
        for path, named in files.values():
            _add_file(found, path, named, options)
    else:
        with stage(f"Reading {len(files):,} files") as report:
            for index, (path, named) in enumerate(files.values()):
                _add_file(found, path, named, options)
                report(index / len(files))
    if not found.sheets:
        suffixes = sorted(suffix for format in formats().values() for suffix in format.suffixes)
        raise InputError(
            f"There are no logs in {listing(sources) or 'an empty list'}. Those in a folder must end in "
            f"{listing(suffixes)}; a file with another ending can be named by itself."
        )
    return found


def _table_sheet(name: str, table: object) -> Sheet:
    if isinstance(table, Plays):
        return Sheet(name, table.table, spec=table.spec, game=table.game)
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return sheet_of(name, table.lazy().collect())
    if isinstance(table, PandasFrame) and hasattr(table, "columns"):
        return sheet_of(name, from_pandas(name, table))
    raise InputError(f"A {type(table).__name__} is not a log. Give a path, or a Polars or pandas table.")


def _files(path: Path, found: Found) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the user named it rather than its folder."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        for inner in sorted(path.rglob("*")):
            hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in inner.relative_to(path).parts)
            if inner.suffix == journal.SUFFIX and inner.with_suffix("").exists():
                continue  # It has just become that log.
            if inner.is_file() and not hidden and by_suffix(inner):
                yield inner, False
            elif inner.is_file():
                found.passed_over.append(str(inner))
    elif not os.path.lexists(path) and (matches := sorted(glob.glob(str(path), recursive=True))):  # noqa: PTH207
        for match in matches:
            yield from _files(Path(match), found)
    else:
        yield path, True


def _add_file(found: Found, path: Path, named: bool, options: LogOptions) -> None:
    try:
        content = _content(path)
    except InputError:
        # A journal is replaced by its log at any moment.
        if path.suffix != journal.SUFFIX or not path.with_suffix("").exists():
            raise
        content = _content(path := path.with_suffix(""))
    recognised = (format for format in formats().values() if format.recognises(content[:_OPENING_BYTES]))
    try:
        if not content:
            raise NotALogError(f"{path} is empty. Check that the log was saved.")
        sheets = (next(recognised, None) or by_suffix(path) or DELIMITED).read(str(path), content, options)
    except NotALogError:
        if named:
            raise
        found.passed_over.append(str(path))
        return
    found.sheets.extend(sheets)
    if not named or len(sheets) > 1:
        found.optional.update(sheet.name for sheet in sheets)


def _content(path: Path) -> bytes:
    try:
        limits.check_unpacked(str(path), path.stat().st_size, path.stat().st_size)
        if path.is_char_device():
            raise InputError(f"{path} is a device. Name a file or a folder of logs.")
        content = path.read_bytes()
    except FileNotFoundError:
        unfinished = journal.journal_of(path) if path.name else path
        way = (
            f"Its recording was not closed: read {unfinished}." if unfinished.exists() else "Check the path."
        )
        raise InputError(f"{path} does not exist. {way}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its rights.") from None
    return _unzipped(str(path), content) if content.startswith(b"\x1f\x8b") else content


def _unzipped(name: str, content: bytes) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            while chunk := file.read(_CHUNK_BYTES):
                unpacked.write(chunk)
                limits.check_unpacked(name, unpacked.tell(), len(content))
    except (OSError, EOFError, zlib.error):
        raise InputError(
            f"{name} is a gzip file that is damaged or cut short. Copy it again, "
            "or save what is left of it with: gzip -dc FILE > saved"
        ) from None
    return unpacked.getvalue()
