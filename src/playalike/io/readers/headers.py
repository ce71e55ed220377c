"""Finds the column names in a grid of cells, below any title. A file with no header gets numbered ones."""

import re
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from playalike.core.errors import Note, counted
from playalike.io.cells import NO_VALUE
from playalike.io.errors import empty_file_error
from playalike.io.names import escape_name

SAMPLE_ROWS = 200
_VALUE = re.compile(r"true|false|[^\w]{0,2}\d[\d\W_etz]*|-?inf", re.IGNORECASE)
"""A flag, a number, a time or a vector, which no one would name a column."""

Cells = Sequence[str | None]


class Header(NamedTuple):
    names: list[str]
    first_row: int
    """The index of the row after it."""
    notes: list[Note]


def find_header(name: str, rows: Sequence[Cells]) -> Header:
    """`rows` are the file's first."""
    texts = [[(cell or "").strip() for cell in row] for row in rows]
    filled = {index: sum(map(bool, row)) for index, row in enumerate(texts) if any(row)}
    if not filled:
        raise empty_file_error(name)
    usual = median([count for count in filled.values() if count > 1] or [1])
    wide = [index for index, count in filled.items() if count >= max(usual * 2 / 3, min(usual, 2))]
    first = next((index for index in wide if not texts[index][0].startswith(("#", "//"))), wide[0])
    ours = next((index for index in wide if _is_ours(texts[index], filled[index] > filled[first])), None)
    top, notes = first if ours is None else ours, []
    names, first_row = _trim_row(texts[top]), top + 1
    if ours is None and _is_data(names, [texts[index] for index in wide if index > top]):
        width = max(len(_trim_row(texts[index])) for index in wide[:20] if index >= top)
        above = _trim_row(texts[top - 1]) if top else []
        if len(above) == width and above[0].startswith("#"):
            # As NumPy writes a header.
            names, top, first_row = [above[0].lstrip("# "), *above[1:]], top - 1, top
        else:
            # Sparse rows may come first, and are not a title.
            while (
                top and len(texts[top - 1]) == len(texts[top]) and any(map(_VALUE.fullmatch, texts[top - 1]))
            ):
                top -= 1
            names, first_row = [""] * width, top
            message = f"{name} has no header, so its columns are called {number_column(0)} and so on."
            notes.append(Note("no-header", message))
    if titles := sum(index < top for index in filled):
        notes.append(Note("title", f"{name}: {counted(titles, 'line')} above the table passed over."))
    return Header(
        [escape_name(title) or number_column(index) for index, title in enumerate(names)], first_row, notes
    )


def number_column(index: int) -> str:
    return f"column_{index + 1}"


def _trim_row(row: list[str]) -> list[str]:
    return row[: max((index + 1 for index, cell in enumerate(row) if cell), default=0)]


def _is_ours(row: Sequence[str], is_wider: bool) -> bool:
    """Whether it has the standard names. One cell that starts with "act." may be anyone's text."""
    cells = [cell.casefold() for cell in row]
    return any(cell.startswith("act.") for cell in cells) and (is_wider or "player" in cells)


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """Whether the first row is like those below it."""
    below = [other for other in below if other[: len(row)] != row] or [row]
    columns = [
        (cell, [other[index] for other in below if index < len(other) and _is_filled(other[index])])
        for index, cell in enumerate(row)
        if _is_filled(cell)
    ]
    recurring = sum(cell in cells for cell, cells in columns) if below != [row] else 0
    tops = [cell for cell, cells in columns if 2 * sum(map(bool, map(_VALUE.fullmatch, cells))) > len(cells)]
    if not tops:
        return 2 * recurring > len(columns)
    if not all(map(_VALUE.fullmatch, tops)):
        return False
    # pandas numbers the columns that have no name.
    numbers = [cell for cell in row if cell.isdecimal()]
    is_numbered = any(numbers == [str(start + index) for index in range(len(numbers))] for start in (0, 1))
    return not (is_numbered and len(numbers) >= max(len(tops), 2) and recurring < len(columns))


def _is_filled(cell: str) -> bool:
    return bool(cell) and cell.lower() not in NO_VALUE
