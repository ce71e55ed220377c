"""JSON and JSON Lines, told apart by their content."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

# Unlike orjson, it takes the NaN that Python writes, and whole numbers of any length.
from pydantic_core import from_json

from playalike.core.errors import InputError
from playalike.io import limits
from playalike.io.errors import empty_file_error
from playalike.io.options import LogOptions
from playalike.io.readers.records import flatten_records, list_records, unfold
from playalike.io.readers.text import Decoder, check_line_lengths, read_ascii
from playalike.io.sheet import Fault, Format, Sheet

_PLACE = re.compile(r"(.*) at line (\d+) column (\d+)")
_BETWEEN_RECORDS = re.compile(rb"(?<=\n\})[\s,]*(?=\{)|(?<=\})(?=\{\")")
"""A logger that indents its records, or ends no line, writes them back to back."""


def _read(name: str, content: bytes, options: LogOptions) -> list[Sheet]:
    text = (decoder := Decoder(name, options.encoding)).to_utf8(content)
    if not text or text.isspace():
        raise empty_file_error(name)
    sheet = (read_lines if has_a_record_a_line(text) else _read_document)(name, text, options)
    return [replace(sheet, notes=decoder.notes)]


def has_a_record_a_line(text: bytes) -> bool:
    """The first line may be a title, or what is left of a record."""
    first = re.match(rb"\s*+(\{.*+)\n\s*+\{|\s*+([^\[\s].*+)\n\s*+\{.*\}[ \t\r]*+\n\s*+\{", text)
    # A document's list of records may begin on its first line.
    line = (first[1] or first[2]).rstrip() if first else b"["
    return not (line.endswith((b"[", b",")) and line.count(b"[") > line.count(b"]"))


def read_lines(name: str, text: bytes, options: LogOptions, first_line: int = 1) -> Sheet:
    """Parse a whole file of JSON Lines, or a piece of one that begins on `first_line`."""
    check_line_lengths(name, text, first_line)

    def parse() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(io.BytesIO(text), first_line):
            if (line := line.strip(b" \t\r\n\0\x1a,")) and not line.startswith((b"//", b"#", b"```")):
                try:
                    for record in unfold(from_json(line)):
                        yield number, record
                except ValueError as error:
                    yield number, _describe(name, error, number)

    return flatten_records(name, "line", parse, options)


def _read_document(name: str, text: bytes, options: LogOptions) -> Sheet:
    try:
        document = from_json(text)
    except ValueError:
        ends = [gap.end() for gap in _BETWEEN_RECORDS.finditer(text)] if re.match(rb"\s*\{", text) else []
        values = [_parse(name, text, *span) for span in pairwise([0, *ends, len(text)])]
        document = values if ends else values[0]
    return flatten_records(name, "record", lambda: enumerate(list_records(name, document), 1), options)


def _parse(name: str, text: bytes, start: int, end: int) -> Any:
    try:
        return from_json(text[start:end].rstrip(b" \t\r\n\0\x1a,"))
    except ValueError as error:
        line, cause = _describe(name, error, text.count(b"\n", 0, start) + 1)
        raise InputError(f"{name}, line {line}: {cause} Fix it there, or export the file again.") from None


def _describe(name: str, error: ValueError, first_line: int) -> Fault:
    cause, line, column = found.groups() if (found := _PLACE.fullmatch(str(error))) else (str(error), 1, 1)
    place = first_line + int(line) - 1
    if cause.startswith("recursion limit"):
        raise limits.too_deep_error(f"{name}, line {place}")
    return Fault(place, f"this is not valid JSON ({cause} at character {column}).")


def _recognises(start: bytes) -> bool:
    return re.match(r'(?://.*+\s*+)*+(\{\s*"|\[\s*\{)', read_ascii(start)) is not None


JSON = Format((".json", ".jsonl", ".ndjson"), _read, _recognises)
