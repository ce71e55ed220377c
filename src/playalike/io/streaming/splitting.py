"""Splits a large Parquet or text file into pieces, each of which is read as a small file is."""

import io
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from playalike.core import streamed
from playalike.core.errors import InputError, Note
from playalike.io import limits
from playalike.io.limits import UnpackBudget
from playalike.io.loading.finding import Finder, LogFile, is_archive
from playalike.io.options import LogOptions
from playalike.io.readers import parquet
from playalike.io.readers.delimited import DELIMITED, Dialect, find_dialect, read_rows
from playalike.io.readers.json_text import JSON, has_a_record_a_line, read_lines
from playalike.io.readers.registry import detect_format
from playalike.io.readers.text import Decoder, count_bytes, read_ascii
from playalike.io.sheet import File, Format, Sheet
from playalike.io.sources.compression import check_not_a_bomb, is_compressed, open_stream

_START_BYTES, _BLOCK_BYTES = 256 * 1024, 1024**2
PIECE_BYTES = 32 * 1024**2
_WHOLE_BYTES = 8 * PIECE_BYTES
_LONGEST_CELL = 128 * 1024
_UNREADABLE = (OSError, EOFError, InputError)


class SplittingFinder(Finder):
    def __init__(self, options: LogOptions, room: float) -> None:
        """Files are left whole while they fit in `room`, a share of what memory holds."""
        super().__init__(options.salvage)
        self._room, self._encoding = room, options.encoding

    def _logs_in(self, path: Path, is_named: bool) -> Iterator[LogFile]:
        pieces = None
        # What cannot be looked into is read whole, and refused there in the usual words.
        with suppress(*_UNREADABLE):
            pieces = self._split(path) if self._room < math.inf and path.is_file() else None
        if pieces is None:
            yield from super()._logs_in(path, is_named)
            return
        check_not_a_bomb(path, name := self._name(path))
        try:
            yield from (
                LogFile(File(name, content), format, is_named, is_piece=True) for content, format in pieces
            )
        except EOFError:
            self._cut_short(name, "what comes before the cut")

    def _split(self, path: Path) -> Iterator[tuple[bytes, Format]] | None:
        name = self._name(path)
        with self._open(path) as file:
            start = file.read(_START_BYTES)
        format = detect_format(path, start) or DELIMITED
        if format is parquet.PARQUET and not is_compressed(path):
            with parquet.refusing_damage(name):
                scan = parquet.scan_file(path)
                rows, columns = scan.select(pl.len()).collect().item(), parquet.count_columns(scan)
            size = path.stat().st_size
            return (
                None if self._fits(rows, columns, size) else _split_parquet(name, path, scan, rows, columns)
            )
        text = read_ascii(start)
        if not is_archive(path, start) and (
            format is DELIMITED or (format is JSON and has_a_record_a_line(text.encode()))
        ):
            columns = _estimate_columns(text)
            if not self._fits(*self._measure(path, columns)):
                line_bytes = len(start) // (start.count(b"\n") or start.count(b"\r") or 1)
                size = min(streamed.rows_in_a_part(columns) * line_bytes, PIECE_BYTES)
                return _split_text(name, self._open(path), Decoder(name, self._encoding), format, size)
        return None

    def _open(self, path: Path) -> io.BufferedReader:
        size = path.stat().st_size
        return open_stream(path, UnpackBudget(self._name(path), size, is_streamed=True))

    def _measure(self, path: Path, columns: int) -> tuple[int, int, int]:
        """Count a text's lines, columns and bytes, and stop as soon as they do not fit in memory."""
        lines, size = 0, 0
        with self._open(path) as file, suppress(EOFError):
            while self._share(lines, columns, size) <= self._most() and (block := file.read1(_BLOCK_BYTES)):
                lines, size = lines + (count_bytes(block, b"\n") or block.count(b"\r")), size + len(block)
        return lines, columns, size

    def _fits(self, rows: int, columns: int, size: int) -> bool:
        share, most = self._share(rows, columns, size), self._most()
        self._room -= share
        return share <= most

    def _most(self) -> float:
        return max(self._room, 1 / streamed.PARTS_IN_MEMORY)

    @staticmethod
    def _share(rows: int, columns: int, size: int) -> float:
        return max(rows / streamed.rows_in_memory(columns), size / _WHOLE_BYTES)


def _estimate_columns(text: str) -> int:
    """Estimate the columns from the separators. The fields of JSON have commas between them too."""
    marks = sorted(
        max(map(line.count, ",;\t|")) for line in text.split("\n" if "\n" in text else "\r", 99)[:99]
    )
    return min(marks[len(marks) // 2] + 1, limits.COLUMNS)


def _split_text(
    name: str, file: io.BufferedReader, decoder: Decoder, format: Format, size: int
) -> Iterator[tuple[bytes, Format]]:
    """Yield each piece with a format that reads it. A truncated file ends in EOFError."""
    dialect, line, rest = None, 1, b""
    with file:
        for block, is_last in _read_blocks(file, size):
            text = rest + decoder.to_utf8(block, line + rest.count(b"\n"), is_last)
            end = len(text) if is_last else _find_last_row_end(text, format)
            if end or len(text) > limits.LINE_BYTES:
                piece, rest = (text[:end], text[end:]) if end else (text, b"")
                dialect = dialect or (find_dialect(name, piece) if format is DELIMITED else None)
                yield piece, Format((), partial(_read_piece, dialect, line, list(decoder.notes)))
                line += count_bytes(piece, b"\n")
            else:
                rest = text


def _read_blocks(file: io.BufferedReader, size: int) -> Iterator[tuple[bytes, bool]]:
    """Yield each block, and whether it is the last. Blocks end at line breaks, so no character is split."""
    parts: list[bytes] = []
    try:
        while True:
            wanted = size
            # Unlike read, read1 hands over all that comes before a cut.
            while wanted and (part := file.read1(wanted)):
                parts.append(part)
                wanted -= len(part)
            if wanted:
                break
            parts.append(file.readline(_BLOCK_BYTES))
            yield b"".join(parts), False
            parts = []
    except EOFError:
        yield b"".join(parts), False
        raise
    yield b"".join(parts), True


def _find_last_row_end(text: bytes, format: Format) -> int:
    """In CSV, a line break after an odd number of quotes is within a cell, unless a quote is astray."""
    last = end = text.rfind(b"\n") + 1
    quotes = count_bytes(text, b'"') - text.count(b'"', end) if format is DELIMITED and b'"' in text else 0
    while quotes % 2 and end and last - end < _LONGEST_CELL:
        start = text.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - text.count(b'"', start, end), start
    return last if quotes % 2 else end


def _read_piece(
    dialect: Dialect | None, line: int, notes: list[Note], name: str, text: bytes, options: LogOptions
) -> list[Sheet]:
    sheet = read_rows(name, text, dialect, line) if dialect else read_lines(name, text, options, line)
    return [replace(sheet, notes=[*notes, *sheet.notes])]


def _split_parquet(
    name: str, path: Path, scan: pl.LazyFrame, rows: int, columns: int
) -> Iterator[tuple[bytes, Format]]:
    size = path.stat().st_size
    limits.check_streamed_shape(name, rows, columns, size)
    length = max(min(streamed.rows_in_a_part(columns), rows * PIECE_BYTES // size), 1)
    metadata = parquet.read_own_metadata(path) or {}
    for start in range(0, rows, length):
        with parquet.refusing_damage(name):
            table = scan.slice(start, length).collect()
        yield parquet.MARK, parquet.wrap_table(table, metadata)
