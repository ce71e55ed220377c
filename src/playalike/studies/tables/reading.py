"""Answers from our own export, or from a table that was gathered elsewhere."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

import polars as pl

from playalike.core.errors import InputError, Note, listing, unknown
from playalike.io.names import fold_name, match_names
from playalike.io.sheet import Sheet
from playalike.studies.answers import (
    DESIGNS,
    DRY_RUN,
    FILES,
    JUDGES,
    MODELS,
    QUESTIONS,
    Answers,
    Design,
    Schema,
)
from playalike.studies.tables.columns import exported_design, guess_designs, map_columns, roles, unrecognised
from playalike.studies.tables.grid import Grid, load_sheets
from playalike.studies.tables.tidying import tidy_table

_COMPANIONS: Mapping[str, tuple[Schema, tuple[str, ...]]] = {
    "questions": (QUESTIONS, ("judge", "question", "answer")),
    "judges": (JUDGES, ("judge",)),
    "models": (MODELS, ("judge",)),
}
"""The other tables of an export, with the columns that each cannot do without."""


def read_answers(
    path: str | Path,
    design: Design | None = None,
    columns: Mapping[str, str] = {},
    people: Sequence[str] = (),
    encoding: str | None = None,
) -> Answers:
    """Reads a table in any format that logs come in, or the folder of an export.

    `columns` gives the file's name for any of ours, and `people` the conditions that people played.
    Whatever had to be assumed is in the notes.
    """
    if design not in (None, *DESIGNS):
        raise unknown("design", design, DESIGNS)
    path = _main_file(Path(path).expanduser())
    sheets = load_sheets(path, encoding)
    sheet = _main_sheet(path, sheets, columns)
    design = design or _guess_design(sheet, columns)
    is_export = exported_design(sheet) is not None
    grid = Grid.of(sheet, map_columns(sheet, design, columns))
    _note_columns(grid, columns, is_export)
    is_dry_run = _is_dry_run(grid)
    table = tidy_table(grid, design, people, is_export)

    beside = _read_companions(path, sheet, sheets, encoding) if is_export else {}
    for other in beside.values():
        if other.table.height and _is_dry_run(other) != is_dry_run:
            dry, real = (grid, other) if is_dry_run else (other, grid)
            raise InputError(
                f"{dry.sheet.name} is from a dry run and {real.sheet.name} is not. "
                "Export the study again, to an empty folder."
            )
    parts = {part: _tidy(beside.get(part), schema) for part, (schema, _) in _COMPANIONS.items()}
    notes = [note for one in (grid, *beside.values()) for note in one.notes]
    if len(sheets) > 1 + len(beside):
        notes.append(Note("other-tables", f"Of the tables in {path}, read {sheet.name}."))
    return Answers(design, table, parts["questions"], parts["judges"], parts["models"], "", is_dry_run, notes)


def _main_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    if not (path / FILES["table"]).is_file():
        raise InputError(
            f"{path} has no {FILES['table']}. Name a table of answers, or the folder of an export."
        )
    return path / FILES["table"]


def _main_sheet(path: Path, sheets: Sequence[Sheet], columns: Mapping[str, str]) -> Sheet:
    """A workbook or an archive may hold other tables too."""
    if len(sheets) == 1:
        return sheets[0]
    named = [
        sheet
        for sheet in sheets
        if all(match_names(name, sheet.table.columns) for name in columns.values() if name)
    ]
    fitting = [sheet for sheet in named if exported_design(sheet)] or [
        sheet for sheet in named if guess_designs(sheet, columns)
    ]
    if len(fitting) == 1:
        return fitting[0]
    count, names = "several" if fitting else "no", listing(sheet.name for sheet in fitting or sheets)
    raise InputError(f"{path} has {count} tables of answers among {names}. Save one in a file of its own.")


def _guess_design(sheet: Sheet, columns: Mapping[str, str]) -> Design:
    known = list(dict.fromkeys(role for design in DESIGNS for role in roles(design)))
    for ours in columns.keys() - known:
        raise unknown("column of a study called", ours, known)
    designs = guess_designs(sheet, columns)
    if len(designs) > 1:
        raise InputError(f"{sheet.name} could be a {' or a '.join(designs)} study. Say which with --design.")
    if not designs:
        raise unrecognised(sheet)
    return designs[0]


def _note_columns(grid: Grid, stated: Mapping[str, str], is_export: bool) -> None:
    guessed = [
        f'"{theirs}" as {ours}'
        for ours, theirs in grid.sources.items()
        if ours not in stated and fold_name(ours) != fold_name(theirs)
    ]
    if guessed and not is_export:
        grid.note("assumed-columns", f"read {listing(guessed)}. Change any with --column OURS=YOURS.")
    unused = [name for name in grid.sheet.table.columns if name not in grid.sources.values()]
    if unused := [name for name in unused if grid.sheet.table[name].count()]:
        grid.note("unused-columns", f"did not use {listing(unused)}.")


def _is_dry_run(grid: Grid) -> bool:
    if DRY_RUN not in grid:
        return False
    grid.parse({DRY_RUN: pl.Boolean})
    marks = grid[DRY_RUN].fill_null(False)
    if marks.any() and not marks.all():
        grid.refuse(
            marks != marks[0],
            lambda _: "answers of simulated judges, from a dry run, are mixed with real ones.",
            f"Remove the rows in which {grid.label(DRY_RUN)} is true.",
        )
    return marks.all()


def _read_companions(
    path: Path, main: Sheet, sheets: Sequence[Sheet], encoding: str | None
) -> dict[str, Grid]:
    """The other files of an export, from its folder or its archive."""
    if PurePath(main.name).name.casefold() != FILES["table"]:
        return {}
    known, grids = {sheet.name: sheet for sheet in sheets}, {}
    for part, (schema, needed) in _COMPANIONS.items():
        file = Path(main.name).with_name(FILES[part])
        if file.parent == path.parent and file.is_file():
            known[str(file)] = load_sheets(file, encoding)[0]
        if sheet := known.get(str(file)):
            found = {
                name: hit[0] for name in (*schema, DRY_RUN) if (hit := match_names(name, sheet.table.columns))
            }
            for name in needed:
                if name not in found:
                    raise InputError(
                        f'{file} has no column "{name}". Export the study again, or move the file.'
                    )
            grids[part] = Grid.of(sheet, found)
    return grids


def _tidy(grid: Grid | None, schema: Schema) -> pl.DataFrame:
    if grid is None:
        return pl.DataFrame(schema=schema)
    grid.parse(schema)
    return grid.tidy(schema)
