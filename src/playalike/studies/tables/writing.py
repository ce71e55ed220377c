"""Answers as CSV files that a spreadsheet, R or `read_answers` can open."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from playalike._util.files import check_folder, write_text
from playalike._util.outputs import Claim, Output, opens_with
from playalike.core.errors import InputError
from playalike.io.cells import escape_formulas
from playalike.studies.answers import DRY_RUN, FILES, Answers

_EXPORT = Output("a study's export", opens_with(rb'\xef\xbb\xbf"judge",'))


def csv_text(table: pl.DataFrame) -> str:
    """A table as CSV, with a byte-order mark, without which Excel garbles text that is not ASCII."""
    cells = table.with_columns(escape_formulas(pl.col(pl.String)).name.keep())
    return cells.write_csv(include_bom=True, quote_style="non_numeric")


def file_names(heights: Mapping[str, int]) -> list[str]:
    """The files of an export. An empty table gets none, unless it is the answers themselves."""
    return [name for part, name in FILES.items() if heights[part] or part == "table"]


def csv_texts(answers: Answers) -> dict[str, str]:
    """Each table as CSV, by file name."""
    mark = {DRY_RUN: True} if answers.is_dry_run else {}
    tables: dict[str, pl.DataFrame] = {part: getattr(answers, part) for part in FILES}
    names = file_names({part: table.height for part, table in tables.items()})
    return {
        name: csv_text(tables[part].with_columns(**mark)) for part, name in FILES.items() if name in names
    }


def write_answers(answers: Answers, folder: Path, overwrite: bool = False) -> list[Path]:
    """Each file is written whole or not at all. Those of an earlier export that now have no rows go."""
    check_folder(folder)
    Claim({folder / name: _EXPORT for name in FILES.values()}, overwrite)
    texts = csv_texts(answers)
    for name, text in texts.items():
        write_text(folder / name, text)
    for stale in (folder / name for name in FILES.values() if name not in texts):
        remove_stale(stale)
    return [folder / name for name in texts]


def remove_stale(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} is left from an earlier run and cannot be removed: {error.strerror}. "
            "Close it, or choose another folder."
        ) from error
