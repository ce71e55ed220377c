"""The list of a study's clips, which researchers edit in a spreadsheet."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import cast

import polars as pl

from playalike.core.errors import InputError, listing
from playalike.io.cells import NO_VALUE, as_text, quote, tidy_text
from playalike.io.loading.sheets import load
from playalike.io.names import fold_name
from playalike.io.normalize.kinds import obvious_kind
from playalike.io.options import LogOptions
from playalike.io.sheet import Sheet
from playalike.io.writing import write_table
from playalike.studies.answers import BOT, HUMAN, SIMULATED
from playalike.studies.clips.clip import CATALOGUE, FILM, FOLDER, VIDEO, Clip, Kind
from playalike.studies.clips.films import check_not_newer

NEEDED, OPTIONAL = ("clip", "condition", "player", "kind"), ("match", "detector", "scene")
Origin = Mapping[str, str | int | float]
"""Where a clip was cut from, as further columns. They are for the researcher, and are not read back."""


def write_catalogue(folder: Path, clips: Sequence[Clip], origins: Sequence[Origin] = ()) -> None:
    rows = [{**asdict(clip), **more} for clip, more in zip(clips, origins or [{}] * len(clips), strict=True)]
    table = pl.DataFrame(rows, infer_schema_length=None).rename({"name": "clip"})
    write_table(table.with_columns(pl.col("detector").cast(pl.Float64)), folder / CATALOGUE)


def read_catalogue(folder: Path) -> list[Clip]:
    if not (path := folder / CATALOGUE).is_file():
        raise InputError(f"There is no {path}. Put it back, or make the clips with: playalike study new")
    sheet = load(path, LogOptions()).sheets[0]
    if sheet.faults:
        raise InputError(f"{path}, {sheet.unit} {sheet.faults[0].line}: {sheet.faults[0].cause} Fix the row.")
    listed = [(place, _parse_clip(place, row)) for place, row in _read_rows(sheet)]
    if not listed:
        raise InputError(f"{path} lists no clips. Put its rows back, or make them with: playalike study new")
    _check_names(listed)
    _check_files(listed, folder / FOLDER)
    return [clip for _, clip in listed]


def _read_rows(sheet: Sheet) -> list[tuple[str, dict[str, str]]]:
    columns = {fold_name(column.name): column for column in sheet.table}
    if missing := [name for name in NEEDED if name not in columns]:
        raise InputError(
            f"{sheet.name} has no column called {listing(missing)}. "
            f"It needs {listing(NEEDED)}, and has {listing(sheet.table.columns)}."
        )
    known = {name: tidy_text(as_text(columns[name])) for name in NEEDED + OPTIONAL if name in columns}
    lines = range(1, sheet.table.height + 1) if sheet.lines is None else sheet.lines
    rows = pl.DataFrame(known).fill_null("").iter_rows(named=True)
    return [
        (f"{sheet.name}, {sheet.unit} {line}", row)
        for line, row in zip(lines, rows, strict=True)
        if any(row.values())
    ]


def _parse_clip(place: str, row: Mapping[str, str]) -> Clip:
    if empty := [name for name in NEEDED if not row[name]]:
        raise InputError(f'{place}: "{empty[0]}" is empty. Fill it in, or delete the row.')
    name = row["clip"]
    if set(name) & set("/\\:\0") or name.startswith(".") or not name.endswith((FILM, VIDEO)):
        raise InputError(
            f"{place}: {quote(name)} is not a clip's name. "
            f'Give a file in "{FOLDER}" that ends in {FILM} or {VIDEO}, without its folder.'
        )
    if (kind := obvious_kind("kind", row["kind"])) not in (HUMAN, BOT, SIMULATED):
        raise InputError(f"{place}: {quote(row['kind'])} is not a kind. Write {HUMAN}, {BOT} or {SIMULATED}.")
    chance = _parse_probability(place, row.get("detector", ""))
    return Clip(
        name,
        row["condition"],
        row["player"],
        cast(Kind, kind),
        row.get("match", ""),
        chance,
        row.get("scene", ""),
    )


def _parse_probability(place: str, cell: str) -> float | None:
    if not cell or cell.lower() in NO_VALUE:
        return None
    try:
        # No probability has thousands, so a comma can only be a decimal mark.
        number = float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        number = math.nan
    if not 0 <= number <= 1:
        raise InputError(f'{place}: "detector" is {quote(cell)}. Give a number from 0 to 1, or nothing.')
    return number


def _check_names(listed: Sequence[tuple[str, Clip]]) -> None:
    seen: dict[tuple[str, str], Clip] = {}
    for place, clip in listed:
        if seen.setdefault(("clip", clip.name), clip) is not clip:
            raise InputError(f"{place}: {clip.name} is listed twice. Delete one of its rows.")
        spelling = fold_name(clip.condition).rstrip(".")
        if (earlier := seen.setdefault(("spelling", spelling), clip)).condition != clip.condition:
            raise InputError(
                f"{place}: {quote(clip.condition)} and {quote(earlier.condition)} would be two conditions. "
                "Spell them alike, or give them names that differ more."
            )
        for what, name in (("condition", clip.condition), ("player", clip.player)):
            if (earlier := seen.setdefault((what, name), clip)).kind != clip.kind:
                raise InputError(
                    f"{place}: the {what} {quote(name)} is of kind {clip.kind} here and {earlier.kind} "
                    "above. Correct one of the kinds, or give the two different names."
                )
        if (earlier := seen["player", clip.player]).condition != clip.condition:
            raise InputError(
                f"{place}: the player {quote(clip.player)} is in the condition {quote(clip.condition)} "
                f"here and in {quote(earlier.condition)} above. Give the player another name in one."
            )


def _check_files(listed: Sequence[tuple[str, Clip]], folder: Path) -> None:
    sizes = []
    for place, clip in listed:
        if clip.name.endswith(FILM) != listed[0][1].name.endswith(FILM):
            raise InputError(
                f"{place}: films ({FILM}) are mixed with videos ({VIDEO}), which judges could tell apart. "
                "Keep one of the two."
            )
        try:
            sizes.append((folder / clip.name).stat().st_size)
        except OSError:
            raise InputError(
                f"{place}: there is no file {quote(clip.name)} in {folder}. Put it back, or delete the row."
            ) from None
        if clip.name.endswith(FILM):
            check_not_newer(folder / clip.name)
    usual = Counter(sizes).most_common(1)[0][0]
    for (place, clip), size in zip(listed, sizes, strict=True):
        if size != usual:
            raise InputError(
                f"{place}: {clip.name} has {size:,} bytes and the others {usual:,}, which would give it "
                "away. Delete the row, or make all the clips together with: playalike study new"
            )
