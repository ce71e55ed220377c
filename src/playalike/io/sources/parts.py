"""A table that was split into files, of which only the first has the header."""

import re
from dataclasses import replace
from pathlib import PurePath

from playalike.core.errors import Note
from playalike.io import cells
from playalike.io.sheet import Sheet

_NO_HEADER = "no-header"
_ROWS = 200


def lacks_header(sheet: Sheet) -> bool:
    return any(note.code == _NO_HEADER for note in sheet.notes)


def continue_table(sheet: Sheet, earlier: Sheet | None) -> Sheet:
    """With the names of the sheet before it, if it has none and is plainly the next part of that."""
    if earlier is None or not lacks_header(sheet) or lacks_header(earlier):
        return sheet
    if _series(sheet.name) != _series(earlier.name) or _find_numbers(sheet) != _find_numbers(earlier):
        return sheet
    names = dict(zip(sheet.table.columns, earlier.table.columns, strict=True))
    note = Note("borrowed-header", f"{sheet.name} has no header, and takes that of the file before it.")
    notes = [note if each.code == _NO_HEADER else each for each in sheet.notes]
    return replace(sheet, table=sheet.table.rename(names), notes=notes)


def _series(name: str) -> PurePath:
    """Parts are numbered, or end in `aa`, `ab` and so on, as `split` names them."""
    path = PurePath(name)
    return path.parent / re.sub(r"\d+|((?<=^x)|(?<=[_.-]))[a-z]{2}(?=\.|$)", "*", path.name)


def _find_numbers(sheet: Sheet) -> list[bool]:
    """For each column, whether it is mostly numbers."""
    texts = (cells.as_text(column) for column in sheet.table.head(_ROWS))
    return [2 * cells.as_numbers(text).count() > text.count() for text in texts]
