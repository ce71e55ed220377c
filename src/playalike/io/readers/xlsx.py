"""Excel workbooks. Each worksheet is a table of its own."""

import re
import zipfile
import zlib

import fastexcel
import polars as pl

from playalike.core.errors import InputError, Note, listing
from playalike.io import limits
from playalike.io.errors import NotALogError
from playalike.io.options import LogOptions
from playalike.io.readers.frames import check_distinct
from playalike.io.readers.headers import SAMPLE_ROWS, find_header, number_column
from playalike.io.sheet import Format, Sheet
from playalike.io.sources import archives

_OFFICE_ZIP = re.compile(rb"PK\x03\x04.{26}(\[Content_Types]|_rels/|docProps/|xl/)", re.DOTALL)
"""A workbook is a zip, told from an archive by the name of its first part."""


def _read(name: str, content: bytes, _: LogOptions) -> list[Sheet]:
    try:
        notes = _survey(name, content)
        book = fastexcel.read_excel(content)
        grids = {
            title: book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for title in book.sheet_names
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(
            f"{name} cannot be opened as a workbook. Save it again as xlsx with no password, or as CSV."
        ) from None
    grids = {title: grid for title, grid in grids.items() if grid.height > 1}
    if not grids:
        raise NotALogError(f"{name} has no rows below a header. Check that the log was saved.")
    return [
        _make_sheet(name if len(grids) == 1 else f"{name}:{title}", grid, notes)
        for title, grid in grids.items()
    ]


def _make_sheet(name: str, grid: pl.DataFrame, notes: list[Note]) -> Sheet:
    names, first_row, title = find_header(name, grid.head(SAMPLE_ROWS).rows())
    check_distinct(name, names)
    table = grid.slice(first_row)
    table.columns = names + [number_column(index) for index in range(len(names), grid.width)]
    return Sheet(name, table, pl.int_range(first_row + 1, grid.height + 1, eager=True), notes=notes + title)


def _survey(name: str, content: bytes) -> list[Note]:
    """Check the workbook's size before it is loaded, and find the cells that would load as empty."""
    errors = []
    with archives.open_zip(name, content) as archive:
        if not any(part.startswith("xl/") for part in archive.namelist()):
            raise NotALogError(
                f"{name} holds no workbook. If it is an archive of logs, end its name in .zip."
            )
        limits.check_unpacked(
            name, sum(part.file_size for part in archives.list_files(name, archive)), len(content)
        )
        for part in filter(re.compile(r"xl/worksheets/[^/]+$").match, archive.namelist()):
            cells = archives.read_file(archive, archive.getinfo(part))
            _check_extent(name, cells)
            errors += [cell.decode() for cell in re.findall(rb'<c r="(\w+)"[^>]* t="e"', cells)]
    message = f"{name}: cells with a spreadsheet error are read as empty: {listing(errors, 5)}."
    return [Note("error-cells", message)] if errors else []


def _check_extent(name: str, cells: bytes) -> None:
    """A worksheet is loaded as a full rectangle, so one stray cell far away can ask for all memory."""
    letters = max(set(re.findall(rb' r="([A-Z]{1,3})\d', cells)), key=_column_number, default=b"A")
    rows = max(map(int, set(re.findall(rb' r="[A-Z]{1,3}(\d{1,9})"', cells))), default=0)
    if rows * _column_number(letters) > limits.SHEET_CELLS:
        raise InputError(
            f"{name} has cells as far as {letters.decode()}{rows}, and the limit is "
            f"{limits.SHEET_CELLS:,} cells a worksheet. Delete what is unused, or save it as CSV."
        )


def _column_number(letters: bytes) -> int:
    return 26 * _column_number(letters[:-1]) + letters[-1] - ord("A") + 1 if letters else 0


XLSX = Format((".xlsx", ".xlsm"), _read, lambda start: bool(_OFFICE_ZIP.match(start)))
