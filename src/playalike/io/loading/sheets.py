"""From what a user names to sheets. Files are read a batch at a time, by workers where there are any."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from playalike._util.parallel import parallel_map
from playalike._util.places import Place, format_place
from playalike._util.progress import Report, stage
from playalike.core.errors import InputError, Note, counted, listing
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays
from playalike.io import cells
from playalike.io.errors import NotALogError, empty_file_error
from playalike.io.loading.finding import Finder, LogFile
from playalike.io.options import LogOptions, uses_paths
from playalike.io.readers import minari
from playalike.io.readers.frames import PandasFrame, flatten_table, from_pandas, to_plain
from playalike.io.readers.records import flatten_records
from playalike.io.readers.registry import formats
from playalike.io.sheet import Format, Sheet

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
_NO_HEADER = "no-header"
_ROWS = 200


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
        self.add(read_table(name, table, options))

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
    load_into(found := FoundSheets(), Finder(options.salvage), source, options, check)
    return found


def load_into(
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
        named = listing(format_place(item) for item in sources if isinstance(item, str | os.PathLike))
        raise InputError(
            f"There are no logs in {named or 'an empty list'}. Those in a folder or an archive should have "
            f"no ending, or end in {listing(suffixes, 30)}; a file with another can be named by itself."
            + "".join(f"\n{reason}" for reason in reasons[:3])
        )
    minari.check_has_episodes(found.sheets)


def _add_files(found: FoundSheets, finder: Finder, options: LogOptions) -> list[str]:
    """Add the files' sheets to `found`, and return the known reasons why others were skipped."""
    reasons: list[str] = []
    refusals, title = [], f"Reading {counted(len(finder), 'file')}"
    with stage(title) if finder.is_long else nullcontext(lambda _: None) as report:
        for reading in _read_batches(finder, options, report):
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


def read_table(name: str, table: object, options: LogOptions) -> Sheet:
    if isinstance(table, StreamedPlays):
        return Sheet(name, pl.concat(part.table for part in table), spec=table.spec, game=table.game)
    if isinstance(table, Plays):
        return Sheet(name, table.table, spec=table.spec, game=table.game)
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return flatten_table(name, table.lazy().collect(), options)
    if isinstance(table, PandasFrame) and hasattr(table, "columns"):
        return flatten_table(name, from_pandas(name, table), options)
    if _is_rows(table):
        rows: Any = table
        return flatten_records(name, "row", lambda: enumerate(map(to_plain, rows), 1), options)
    raise InputError(
        f"A {type(table).__name__} is not a log. Give a path, a Polars or pandas table, or a list of dicts."
    )


def _is_rows(source: object) -> bool:
    return isinstance(source, list | tuple) and bool(source) and all(isinstance(row, dict) for row in source)


class _Batch(NamedTuple):
    logs: list[LogFile]
    together: Format | None
    """The format that reads them in one call."""


class _BatchResult(NamedTuple):
    sheets: list[Sheet]
    optional: list[str]
    passed_over: dict[str, str]
    """Each file with the reason."""
    refusal: InputError | None = None
    """Why none of a batch that is read together could be used, where bad files may be skipped."""


def _read_batches(finder: Finder, options: LogOptions, report: Report) -> Iterator[_BatchResult]:
    """Read the files in batches. Errors come in the order of the files, however far ahead the workers are."""
    unfound: list[InputError] = []
    waiting: dict[Format | None, list[LogFile]] = defaultdict(list)

    def batches() -> Iterator[_Batch]:
        try:
            yield from _fill_batches(finder, options, waiting, report)
        except InputError as error:
            unfound.append(error)
        if None in waiting:
            yield _Batch(waiting.pop(None), None)

    rest, read = batches(), partial(_read_batch, options)
    first = list(islice(rest, 2))
    # One batch is not worth starting a worker for.
    yield from parallel_map(read, first if len(first) < 2 else chain(_drain(first), rest))
    if unfound:
        raise unfound[0]
    for format, logs in waiting.items():
        yield read(_Batch(logs, format))


def _drain(batches: list[_Batch]) -> Iterator[_Batch]:
    """Empty the list while iterating, so that each batch's bytes are freed once it has been read."""
    while batches:
        yield batches.pop(0)


def _fill_batches(
    finder: Finder, options: LogOptions, waiting: dict[Format | None, list[LogFile]], report: Report
) -> Iterator[_Batch]:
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
                yield _Batch(waiting.pop(together), together)
        report(index / len(finder))


def _read_batch(options: LogOptions, batch: _Batch) -> _BatchResult:
    reading = _BatchResult([], [], {})
    if batch.together is None:
        for log in batch.logs:
            _add_log(reading, log, options)
        return reading
    assert batch.together.read_many
    try:
        return _BatchResult(list(batch.together.read_many([log.file for log in batch.logs], options)), [], {})
    except InputError as error:
        if not (options.skips_bad_rows and batch.together.in_batches):
            raise
        return _BatchResult([], [], {log.file.name: str(error) for log in batch.logs}, error)


def _add_log(reading: _BatchResult, log: LogFile, options: LogOptions) -> None:
    name, content = log.file
    try:
        if not content:
            raise empty_file_error(name)
        sheets = log.format.read(name, content, options)
    except NotALogError as error:
        if log.is_named:
            raise
        reading.passed_over[name] = str(error)
        return
    reading.sheets.extend(sheets)
    if not log.is_named or len(sheets) > 1:
        reading.optional.extend(sheet.name for sheet in sheets)


def lacks_header(sheet: Sheet) -> bool:
    return any(note.code == _NO_HEADER for note in sheet.notes)


def continue_table(sheet: Sheet, earlier: Sheet | None) -> Sheet:
    """Give a sheet with no header the names of the one before, if both are parts of one split table."""
    if earlier is None or not lacks_header(sheet) or lacks_header(earlier):
        return sheet
    if _name_series(sheet.name) != _name_series(earlier.name) or _find_numbers(sheet) != _find_numbers(
        earlier
    ):
        return sheet
    names = dict(zip(sheet.table.columns, earlier.table.columns, strict=True))
    note = Note("borrowed-header", f"{sheet.name} has no header, and takes that of the file before it.")
    notes = [note if each.code == _NO_HEADER else each for each in sheet.notes]
    return replace(sheet, table=sheet.table.rename(names), notes=notes)


def _name_series(name: str) -> PurePath:
    """The path without a part's number, or the `aa`, `ab` and so on with which `split` names parts."""
    path = PurePath(name)
    return path.parent / re.sub(r"\d+|((?<=^x)|(?<=[_.-]))[a-z]{2}(?=\.|$)", "*", path.name)


def _find_numbers(sheet: Sheet) -> list[bool]:
    """For each column, whether it is mostly numbers."""
    texts = (cells.as_text(column) for column in sheet.table.head(_ROWS))
    return [2 * cells.as_numbers(text).count() > text.count() for text in texts]
