"""Looking for a name in any file, in the forms that it takes there. Nothing is changed."""

import base64
import codecs
import csv
import html
import io
import json
import re
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl

from playalike._util.database import open_read_only
from playalike._util.outputs import OUR_PAGE
from playalike.core.errors import InputError
from playalike.io import limits
from playalike.io.privacy.mentions import (
    LONG,
    CodeLetters,
    find_mentions,
    fold,
    is_mention,
    is_too_short,
    list_spellings,
    stands_alone,
)
from playalike.io.privacy.people import names_people, names_players
from playalike.io.privacy.renaming import find_leaves, spell_cells
from playalike.io.sources import archives, compression

_CHUNK, _OVERLAP, _HEAD, _DEEPEST = 16 * 1024**2, 4096, 1024, 8
_SQLITE, _NUMPY, _PARQUET, _ARROW = b"SQLite format 3\0", b"\x93NUMPY", b"PAR1", b"ARROW1"
_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le")
_LEGACY = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gbk", "big5", "cp949")
_ESCAPE = re.compile(r"(?:\\+u[0-9a-fA-F]{4})+|\\+(.)")
_BASE64 = re.compile(r"H4sI[A-Za-z0-9+/]{20,}|(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{200,}")
_CODE = re.compile(rb"<(script|style)>.*?</\1>", re.DOTALL)
_TEXT_IN_BINARY = re.compile(rb"[ -~\t\r\n]{16,}")
_PLAYERS_KEY = re.compile(r'"(?:player|opponent|judge)s?":\s*')
_NEVER_BY_CHANCE = 5
"""Bytes."""


class NameSearch:
    """Each `in_` method lazily yields a short description of every match."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._forms = list(
            dict.fromkeys([*list_spellings(name), name.replace('"', '""'), name.replace("'", "''")])
        )
        self._others: dict[tuple[int, int], set[str]] = {}
        """Other players' names that contain this one, by where it starts in them and by their length."""
        self._letters, self._is_meeting = CodeLetters(name), False
        self._cases = {case(form) for form in self._forms for case in (str, str.lower, str.upper, str.title)}

    def in_text(self, text: str) -> Iterator[str]:
        for version in _unescape(text):
            if self._is_meeting:
                self._meet(_list_players(version))
                self._letters.learn_words(version)
                continue
            for place in find_mentions(version, *self._forms):
                if not self._is_someone_else(version, place.start, place.stop):
                    yield f'has "{_find_word(version, place.start, place.stop)}"'

    def finds(self, path: Path) -> bool:
        return bool(self.in_files([path]))

    def in_files(self, paths: Iterable[Path]) -> dict[Path, str]:
        """The first match in each file. player10 is no match for player1, if any file has a player10."""
        found = {path: first for path in paths if (first := next(self.in_file(path), None))}
        self._is_meeting = True
        for path in found:
            deque(self.in_file(path), maxlen=0)
        self._is_meeting = False
        if not (self._others or self._letters.knows_words):
            return found
        return {path: first for path in found if (first := next(self.in_file(path), None))}

    def _meet(self, players: Iterable[str]) -> None:
        for other in set(players) if self._is_meeting else ():
            for place in find_mentions(other, *self._forms) if fold(other) != fold(self._name) else ():
                self._others.setdefault((place.start, len(other)), set()).add(fold(other))

    def _is_someone_else(self, text: str, start: int, end: int) -> bool:
        """The name itself as a word always counts, since "ana (host)" may well be ana."""
        if self._letters.are_in_a_word(text, start, end):
            return True
        return any(
            fold(text[max(start - offset, 0) : start - offset + size]) in others
            for (offset, size), others in self._others.items()
        ) and not (fold(text[start:end]) == fold(self._name) and stands_alone(text, start, end))

    def in_file(self, path: Path) -> Iterator[str]:
        """A file that cannot be searched to its end counts as a find."""
        try:
            yield from self._in_file(path)
        except InputError as error:
            yield f"could not be searched: {error}"
        except (OSError, EOFError, ValueError, sqlite3.Error, pl.exceptions.PolarsError) as error:
            yield f"could not be searched: {getattr(error, 'strerror', None) or 'it is damaged or locked'}"

    def _in_file(self, path: Path) -> Iterator[str]:
        database = path.with_name(re.sub("-(wal|journal)$", "", path.name))
        if database.is_file() and _read_start(database).startswith(_SQLITE):
            yield from self._in_database(database, path)
            return
        if (start := _read_start(path)).startswith((_PARQUET, _ARROW)):
            yield from self._in_table(path, start)
            return
        yield from self._in_gzip_header(start)
        budget = limits.UnpackBudget(str(path), path.stat().st_size, is_streamed=True)
        with compression.open_stream(path, budget) as stream:
            if _needs_whole(start := stream.read(_HEAD)):
                yield from self._in_content(start + stream.read(), budget)
                return
            edge, encoding = b"", _detect_bom(start)
            chunk = start + stream.read(_CHUNK)
            while chunk:
                rest = stream.read(_CHUNK)
                # The padding keeps half a word at a cut from standing alone.
                yield from self._in_bytes(edge + chunk + b"0000" * bool(rest), budget, encoding)
                edge, chunk = b"0000" + chunk[-_OVERLAP:], rest

    def _in_content(self, packed: bytes, budget: limits.UnpackBudget, depth: int = 0) -> Iterator[str]:
        if depth > _DEEPEST:
            raise InputError("its archives are nested too deep.")
        yield from self._in_gzip_header(packed[:_HEAD])
        content, is_cut_short = compression.decompress(budget.name, packed, budget)
        if content is not packed:
            yield from self._in_content(content, budget, depth + 1)
        elif archives.is_archive(content):
            members, is_cut_short = archives.unpack(budget.name, content, budget)
            for path, member in members.items():
                finds = chain(self.in_text(str(path)), self._in_content(member, budget, depth + 1))
                yield from (f"{found} in {path}" for found in finds)
        elif content.startswith((_PARQUET, _ARROW)):
            yield from self._in_table(content, content)
        elif content.startswith(_SQLITE):
            words = set[bytes]()
            with closing(sqlite3.connect(":memory:")) as db:
                # A database in memory cannot be in WAL mode, which these two bytes would ask for.
                db.deserialize(content[:18] + b"\1\1" + content[20:])
                yield from self._in_rows(db, words)
            yield from self._in_pages(content, words)
        elif content.startswith(_NUMPY) and b"'|O'" not in content[:_HEAD]:
            array = np.load(io.BytesIO(content))
            if array.dtype.kind in "iufU":
                yield from self._in_cells(pl.Series(array.ravel().astype(array.dtype.newbyteorder("="))), "")
            else:
                yield from self._in_bytes(content, budget)
        else:
            # Our own scripts and styles are full of short words.
            own = _CODE.sub(b"", content) if OUR_PAGE in content[: 4 * _HEAD] else content
            yield from self._in_bytes(own, budget, _detect_bom(content))
        if is_cut_short:
            raise EOFError

    def _in_gzip_header(self, start: bytes) -> Iterator[str]:
        if named := re.match(rb"\x1f\x8b\x08\x08.{6}([^\0]*)", start, re.DOTALL):
            yield from self.in_text(named[1].decode("latin-1"))

    def _in_bytes(self, content: bytes, budget: limits.UnpackBudget, encoding: str = "") -> Iterator[str]:
        if encoding or b"\0" not in content:
            texts = [content.decode(encoding or "utf-8", "replace")]
            texts += self._decode_at_name(content, () if self._name.isascii() else _LEGACY)
        else:
            yield from self._in_binary(content)
            texts = [b"\n".join(_TEXT_IN_BINARY.findall(content)).decode()]
            texts += self._decode_at_name(content, _WIDE)
        for text in texts:
            if next(self.in_text(text), None):
                # Base64 spells every short word sooner or later.
                yield from self.in_text(text if len(self._name) >= LONG else _BASE64.sub(" ", text))
            for pack in _BASE64.findall(text) if "H4sI" in text else ():
                if pack.startswith("H4sI"):
                    with suppress(EOFError):
                        yield from self._in_content(base64.b64decode(pack + "=="), budget, _DEEPEST - 1)

    def _decode_at_name(self, content: bytes, encodings: Iterable[str]) -> Iterator[str]:
        """Decode the content in each of these encodings in which it contains the name."""
        lowered = content.lower() if encodings else b""
        for encoding in encodings:
            starts = set()
            for case in self._cases:
                with suppress(UnicodeEncodeError):
                    needle, width = case.encode(encoding).lower(), len(" ".encode(encoding))
                    starts |= {found.start() % width for found in re.finditer(re.escape(needle), lowered)}
            yield from (content[start:].decode(encoding, "replace") for start in starts)

    def _in_binary(self, content: bytes) -> Iterator[str]:
        """Weights spell any short name, so one counts only where it is stored as text is."""
        for needle in (case.encode() for case in self._cases):
            size = min(len(needle), 31)
            frames = [b"\0" + needle + b"\0", size.to_bytes(4, "little") + needle] if size > 1 else []
            frames += [bytes([mark + size]) + needle for mark in (0, 0xA0) if size > 2]
            if any(frame in content for frame in frames):
                yield f'has "{needle.decode()}"'
            for found in re.finditer(re.escape(needle), content) if size >= _NEVER_BY_CHANCE else ():
                before = content[max(found.start() - 64, 0) : found.start()].decode(errors="replace")
                text = before + content[found.start() : found.end() + 64].decode(errors="replace")
                place = text, len(before), len(before + needle.decode())
                if is_mention(*place) and not self._is_someone_else(*place):
                    yield f'has "{_find_word(*place)}"'

    def _in_table(self, source: Path | bytes, start: bytes) -> Iterator[str]:
        if start.startswith(_PARQUET):
            with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
                metadata = pl.read_parquet_metadata(file)
            metadata.pop("ARROW:schema", None)
            yield from (f"{found} in its metadata" for found in self.in_text("\n".join(metadata.values())))
            table = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        else:
            table = pl.scan_ipc(source, glob=False, hive_partitioning=False)
        for place, (column, dtype) in enumerate(table.collect_schema().items()):
            yield from self.in_text(column)
            if self._name.isdecimal() or not (dtype.is_numeric() or dtype == pl.Boolean):
                for name, cells in find_leaves(table.select(pl.nth(place)).collect().to_series(), column):
                    finds = chain(self.in_text(name), self._in_cells(cells, name))
                    yield from (f"{found} in the column {name}" for found in finds)

    def _in_cells(self, cells: pl.Series, column: str) -> Iterator[str]:
        if cells.dtype == pl.Binary:
            yield from self._in_binary(b"\0".join([b"", *cells.drop_nulls(), b""]))
        elif not cells.dtype.is_numeric():
            unused = cells.dtype.categories if isinstance(cells.dtype, pl.Enum) else ()
            self._meet(spell_cells(cells) if names_players(column) else ())
            yield from self.in_text("\n".join([*spell_cells(cells), *unused]))
        elif self._name.isdecimal() and (names_people(column) or not is_too_short(self._name)):
            number = str(int(float(self._name))) if cells.dtype.is_float() else self._name
            if number in spell_cells(cells):
                yield f"has {self._name}"

    def _in_database(self, database: Path, file: Path) -> Iterator[str]:
        """`file` is the database, or the log of changes beside it."""
        words = set[bytes]()
        with closing(open_read_only(database)) as db:
            yield from self._in_rows(db, words)
        with file.open("rb") as stream:
            edge = b""
            while chunk := stream.read(_CHUNK):
                yield from self._in_pages(edge + chunk, words)
                edge = chunk[-_OVERLAP:]

    def _in_rows(self, db: sqlite3.Connection, words: set[bytes]) -> Iterator[str]:
        """Search the live rows. `words` collects the longer words that merely contain the name."""
        db.text_factory = lambda cell: cell.decode(errors="replace")
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage").fetchall()
        for (table,) in (("sqlite_master",), *tables):
            rows = db.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
            while some := rows.fetchmany(10_000):
                for (column, *_), cells in zip(rows.description, zip(*some, strict=True), strict=True):
                    text = "\n".join(cell for cell in cells if isinstance(cell, str))
                    self._meet(text.split("\n") if names_players(f"{table}.{column}") else ())
                    blobs = b"\0".join([b"", *(cell for cell in cells if isinstance(cell, bytes)), b""])
                    numbers = pl.Series([cell for cell in cells if isinstance(cell, int)], dtype=pl.Int64)
                    finds = chain(self.in_text(text), self._in_binary(blobs), self._in_cells(numbers, column))
                    yield from (f"{found} in the table {table}" for found in finds)
                    words.update(self._find_longer_words(text.encode() + blobs))

    def _find_longer_words(self, content: bytes) -> Iterator[bytes]:
        for found in re.finditer(re.escape(self._name.encode()), content):
            before = re.split(rb"[\0\n]", content[max(found.start() - 2, 0) : found.start()])[-1]
            yield before + found[0] + re.split(rb"[\0\n]", content[found.end() : found.end() + 2])[0]

    def _in_pages(self, content: bytes, words: Iterable[bytes]) -> Iterator[str]:
        """A row's cells have nothing between them, so whatever the live rows do not explain counts."""
        for word in sorted(words, key=len, reverse=True):
            content = content.replace(word, b"\0")
        name = self._name.encode()
        if len(name) > 2 and (name in content or (len(name) >= LONG and name.lower() in content.lower())):
            yield f'has "{self._name}" outside its live rows, as in deleted ones, which VACUUM clears'


def _list_players(text: str) -> Iterator[str]:
    """List the names under a JSON key, or in a CSV column, that is meant for players."""

    def list_names(part: Any) -> Iterator[str]:
        if isinstance(part, str):
            yield part
        elif isinstance(part, list):
            yield from chain.from_iterable(map(list_names, part))
        elif isinstance(part, dict):
            yield from list_names(part.get("name", list(part)))

    decode = json.JSONDecoder().raw_decode
    with suppress(ValueError, RecursionError):
        for key in _PLAYERS_KEY.finditer(text):
            yield from list_names(decode(text, key.end())[0])
    with suppress(csv.Error):
        rows = csv.reader(
            io.StringIO(text), delimiter=max(",;\t|", key=text[:_HEAD].partition("\n")[0].count)
        )
        if not text.startswith(("{", "[")) and (
            places := [place for place, name in enumerate(next(rows, [])) if names_players(name)]
        ):
            yield from (row[place] for row in rows for place in places if place < len(row))


def _read_start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD)


def _needs_whole(start: bytes) -> bool:
    marks = (_PARQUET, _ARROW, _SQLITE, _NUMPY, b"\x1f\x8b", b"<!doctype html>")
    return start.startswith(marks) or archives.is_archive(start)


def _detect_bom(start: bytes) -> str:
    marks = {
        codecs.BOM_UTF32_LE: "utf-32-le",
        codecs.BOM_UTF16_LE: "utf-16-le",
        codecs.BOM_UTF16_BE: "utf-16-be",
    }
    return next((encoding for mark, encoding in marks.items() if start.startswith(mark)), "")


def _unescape(text: str) -> Iterator[str]:
    """The text, and then without each layer of JSON, HTML and URL escapes."""

    def decode(escape: re.Match[str]) -> str:
        if escape[1]:
            return " " if escape[1] in "nrt" else escape[1]
        return bytes.fromhex(re.sub(r"\\+u", "", escape[0])).decode("utf-16-be", "replace")

    for _ in range(3):
        yield text
        if text == (text := unquote(html.unescape(_ESCAPE.sub(decode, text)))):
            return


def _find_word(text: str, start: int, end: int) -> str:
    """With what is joined to it, which may show that it is someone else's name."""
    before = re.search(r"[\w+:-]*\Z", text[max(start - 20, 0) : start])
    after = re.match(r"[\w+:-]*", text[end : end + 20])
    assert before
    assert after
    return before[0] + text[start:end] + after[0]
