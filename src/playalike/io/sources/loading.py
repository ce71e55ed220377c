"""From what a user names to sheets. Files are read a batch at a time, by workers where there are any."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from playalike._util.parallel import parallel_map
from playalike._util.places import Place, shown
from playalike._util.progress import Report, stage
from playalike.core.errors import InputError, Note, counted, listing
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays
from playalike.io.normalize.reshaping import uses_paths
from playalike.io.options import LogOptions
from playalike.io.readers import minari
from playalike.io.readers.frames import PandasFrame, from_pandas, sheet_of, to_plain
from playalike.io.readers.records import sheet_of_records
from playalike.io.readers.registry import formats
from playalike.io.sheet import Format, NotALogError, Sheet
from playalike.io.sources.finding import Finder, Log
from playalike.io.sources.parts import continue_table, lacks_header

Source: TypeAlias = (
    str
    | os.PathLike[str]
    | pl.DataFrame
    | pl.LazyFrame
    | PandasFrame
    | list[dict[str, Any]]
    | Plays
    | StreamedPlays
)
_MOST_FILES, _MOST_BYTES = 128, 16 * 1024**2


@dataclass
class FoundSheets:
    sheets: list[Sheet] = field(default_factory=list)
    optional: set[str] = field(default_factory=set)
    """Sheets that came with a folder, an archive or a workbook, and so need not be logs."""
    passed_over: list[str] = field(default_factory=list)
    salvaged: list[Note] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    """As the user gave them."""

    def add(self, sheet: Sheet) -> None:
        self.sheets.append(sheet)

    def add_table(self, name: str, table: object, options: LogOptions) -> None:
        self.add(table_sheet(name, table, options))

    def counts(self) -> dict[str, int]:
        total = Counter[str]()
        for sheet in self.sheets:
            total.update(sheet.counts)
        return dict(total)

    def notes(self) -> list[Note]:
        if not self.passed_over:
            return self.salvaged
        bare = {sheet.name for sheet in self.sheets if lacks_header(sheet)}
        reasons = {
            "with no play in a known form": [name for name in self.passed_over if name not in bare],
            "with no header to name the columns": [name for name in self.passed_over if name in bare],
        }
        message = " ".join(
            f"Passed over {counted(len(names), 'file')} {reason}: {listing(names, 6)}."
            for reason, names in reasons.items()
            if names
        )
        return [*self.salvaged, Note("skipped-files", message)]


Check = Callable[[FoundSheets, Finder, LogOptions], None]
"""May refuse the files once they are found, and before they are read."""


def load(source: Source | Sequence[Source], options: LogOptions, check: Check | None = None) -> FoundSheets:
    fill(found := FoundSheets(), Finder(options.salvage), source, options, check)
    return found


def fill(
    found: FoundSheets,
    finder: Finder,
    source: Source | Sequence[Source],
    options: LogOptions,
    check: Check | None,
) -> None:
    is_one = isinstance(source, str) or _is_rows(source)
    sources = list(source) if isinstance(source, Sequence) and not is_one else [source]
    with closing(finder):
        for index, item in enumerate(sources, 1):
            if isinstance(item, str | os.PathLike):
                finder.add(item)
                found.places.append(item)
            else:
                found.add_table("table" if len(sources) == 1 else f"table {index}", item, options)
        if check and not found.sheets:
            check(found, finder, options)
        reasons = _add_files(found, finder, options)
    if not found.sheets:
        suffixes = sorted(suffix for format in formats().values() for suffix in format.suffixes)
        named = listing(shown(item) for item in sources if isinstance(item, str | os.PathLike))
        raise InputError(
            f"There are no logs in {named or 'an empty list'}. Those in a folder or an archive should have "
            f"no ending, or end in {listing(suffixes, 30)}; a file with another can be named by itself."
            + "".join(f"\n{reason}" for reason in reasons[:3])
        )
    minari.check_has_episodes(found.sheets)


def _add_files(found: FoundSheets, finder: Finder, options: LogOptions) -> list[str]:
    """Gives the reasons why files were passed over, where they are known."""
    reasons: list[str] = []
    refusals, title = [], f"Reading {counted(len(finder), 'file')}"
    with stage(title) if finder.is_long else nullcontext(lambda _: None) as report:
        for reading in readings(finder, options, report):
            while reading.sheets:
                found.add(continue_table(reading.sheets.pop(0), found.sheets[-1] if found.sheets else None))
            found.optional.update(reading.optional)
            found.passed_over += reading.passed_over
            reasons += reading.passed_over.values()
            refusals += [reading.refusal] if reading.refusal else []
    if refusals and not found.sheets:
        raise refusals[0]
    found.passed_over = list(dict.fromkeys([*finder.passed_over, *found.passed_over]))
    found.salvaged = finder.notes
    return [*reasons, *finder.foreign.values()]


def table_sheet(name: str, table: object, options: LogOptions) -> Sheet:
    if isinstance(table, StreamedPlays):
        return Sheet(name, pl.concat(part.table for part in table), spec=table.spec, game=table.game)
    if isinstance(table, Plays):
        return Sheet(name, table.table, spec=table.spec, game=table.game)
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return sheet_of(name, table.lazy().collect(), options)
    if isinstance(table, PandasFrame) and hasattr(table, "columns"):
        return sheet_of(name, from_pandas(name, table), options)
    if _is_rows(table):
        rows: Any = table
        return sheet_of_records(name, "row", lambda: enumerate(map(to_plain, rows), 1), options)
    raise InputError(
        f"A {type(table).__name__} is not a log. Give a path, a Polars or pandas table, or a list of dicts."
    )


def _is_rows(source: object) -> bool:
    return isinstance(source, list | tuple) and bool(source) and all(isinstance(row, dict) for row in source)


class LogGroup(NamedTuple):
    logs: list[Log]
    together: Format | None
    """The format that reads them in one call."""


class LoadedSheets(NamedTuple):
    sheets: list[Sheet]
    optional: list[str]
    passed_over: dict[str, str]
    """Each file with the reason."""
    refusal: InputError | None = None
    """Why none of a batch that is read together could be used, where bad files may be skipped."""


def readings(finder: Finder, options: LogOptions, report: Report) -> Iterator[LoadedSheets]:
    """What cannot be found is refused in its turn, however far ahead the workers are."""
    unfound: list[InputError] = []
    waiting: dict[Format | None, list[Log]] = defaultdict(list)

    def batches() -> Iterator[LogGroup]:
        try:
            yield from _full_batches(finder, options, waiting, report)
        except InputError as error:
            unfound.append(error)
        if None in waiting:
            yield LogGroup(waiting.pop(None), None)

    rest, read = batches(), partial(_read, options)
    first = list(islice(rest, 2))
    # One batch is not worth starting a worker for.
    yield from parallel_map(read, first if len(first) < 2 else chain(_taken(first), rest))
    if unfound:
        raise unfound[0]
    for format, logs in waiting.items():
        yield read(LogGroup(logs, format))


def _taken(batches: list[LogGroup]) -> Iterator[LogGroup]:
    while batches:
        yield batches.pop(0)


def _full_batches(
    finder: Finder, options: LogOptions, waiting: dict[Format | None, list[Log]], report: Report
) -> Iterator[LogGroup]:
    for index, logs in enumerate(finder):
        for log in logs:
            # A sheet of many files could not say which of them a row came from.
            is_together = log.format.read_many and log.file.content and not uses_paths(options)
            together = log.format if is_together else None
            (batch := waiting[together]).append(log)
            if (together is None or together.in_batches) and (
                log.is_piece
                or len(batch) == _MOST_FILES
                or sum(len(log.file.content) for log in batch) >= _MOST_BYTES
            ):
                yield LogGroup(waiting.pop(together), together)
        report(index / len(finder))


def _read(options: LogOptions, batch: LogGroup) -> LoadedSheets:
    reading = LoadedSheets([], [], {})
    if batch.together is None:
        for log in batch.logs:
            _add_log(reading, log, options)
        return reading
    assert batch.together.read_many
    try:
        return LoadedSheets(list(batch.together.read_many([log.file for log in batch.logs], options)), [], {})
    except InputError as error:
        if not (options.skips_bad_rows and batch.together.in_batches):
            raise
        return LoadedSheets([], [], {log.file.name: str(error) for log in batch.logs}, error)


def _add_log(reading: LoadedSheets, log: Log, options: LogOptions) -> None:
    name, content = log.file
    try:
        if not content:
            raise NotALogError(f"{name} is empty. Check that the log was saved.")
        sheets = log.format.read(name, content, options)
    except NotALogError as error:
        if log.is_named:
            raise
        reading.passed_over[name] = str(error)
        return
    reading.sheets.extend(sheets)
    if not log.is_named or len(sheets) > 1:
        reading.optional.extend(sheet.name for sheet in sheets)
