"""From what a user names (files, folders, globs, archives, tables) to sheets."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import polars as pl

from playalike.core.errors import InputError, Note, counted, listing
from playalike.core.plays import Plays
from playalike.core.progress import stage
from playalike.formats.finding import Finder, Log
from playalike.formats.frames import PandasFrame, from_pandas, sheet_of
from playalike.formats.known import formats
from playalike.formats.options import LogOptions
from playalike.formats.reshaping import uses_paths
from playalike.formats.sheet import File, Format, NotALogError, Sheet

Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | PandasFrame | Plays

_FILES_WORTH_A_PROGRESS_BAR = 200


@dataclass
class Found:
    sheets: list[Sheet] = field(default_factory=list)
    optional: set[str] = field(default_factory=set)
    """Sheets that came with a folder, an archive or a workbook, and so need not be logs."""
    passed_over: list[str] = field(default_factory=list)
    salvaged: list[Note] = field(default_factory=list)

    def counts(self) -> dict[str, int]:
        total = Counter[str]()
        for sheet in self.sheets:
            total.update(sheet.counts)
        return dict(total)

    def notes(self) -> list[Note]:
        if not self.passed_over:
            return self.salvaged
        count, names = counted(len(self.passed_over), "file"), listing(self.passed_over, 6)
        message = f"Passed over {count} with no play in a known form: {names}."
        return [*self.salvaged, Note("skipped-files", message)]


def load(source: Source | Sequence[Source], options: LogOptions) -> Found:
    sources = list(source) if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    paths = [Path(item).expanduser() for item in sources if isinstance(item, str | os.PathLike)]
    finder = Finder(paths, options.salvage)
    found = Found(passed_over=finder.passed_over, salvaged=finder.notes)
    for index, item in enumerate(sources, 1):
        if not isinstance(item, str | os.PathLike):
            found.sheets.append(_table_sheet("table" if len(sources) == 1 else f"table {index}", item))
    _add_files(found, finder, options)
    if not found.sheets:
        suffixes = sorted(suffix for format in formats().values() for suffix in format.suffixes)
        raise InputError(
            f"There are no logs in {listing(sources) or 'an empty list'}. Those in a folder or an archive "
            f"should end in {listing(suffixes, 30)}; a file with another ending can be named by itself."
        )
    return found


def _add_files(found: Found, finder: Finder, options: LogOptions) -> None:
    together: dict[Format, list[File]] = defaultdict(list)
    is_long = len(finder) >= _FILES_WORTH_A_PROGRESS_BAR
    with stage(f"Reading {len(finder):,} files") if is_long else nullcontext(lambda _: None) as report:
        for index, logs in enumerate(finder):
            for log in logs:
                # A sheet of many files could not say which of them a row came from.
                if log.format.read_many and log.file.content and not uses_paths(options):
                    together[log.format].append(log.file)
                else:
                    _add_log(found, log, options)
            report(index / len(finder))
    for format, files in together.items():
        assert format.read_many
        found.sheets.extend(format.read_many(files, options))


def _table_sheet(name: str, table: object) -> Sheet:
    if isinstance(table, Plays):
        return Sheet(name, table.table, spec=table.spec, game=table.game)
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return sheet_of(name, table.lazy().collect())
    if isinstance(table, PandasFrame) and hasattr(table, "columns"):
        return sheet_of(name, from_pandas(name, table))
    raise InputError(f"A {type(table).__name__} is not a log. Give a path, or a Polars or pandas table.")


def _add_log(found: Found, log: Log, options: LogOptions) -> None:
    name, content = log.file
    try:
        if not content:
            raise NotALogError(f"{name} is empty. Check that the log was saved.")
        sheets = log.format.read(name, content, options)
    except NotALogError:
        if log.is_named:
            raise
        found.passed_over.append(name)
        return
    found.sheets.extend(sheets)
    if not log.is_named or len(sheets) > 1:
        found.optional.update(sheet.name for sheet in sheets)
