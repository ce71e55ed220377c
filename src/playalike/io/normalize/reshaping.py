"""Reshapes tables in which seats share a row, or no single column names the match or the player."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from playalike.core.errors import InputError
from playalike.io import cells, limits
from playalike.io.names import fold_name, match_names, select_names
from playalike.io.options import FROM_PATH, LogOptions, split_columns
from playalike.io.sheet import Sheet, list_columns
from playalike.io.sources.archives import folder_name
from playalike.io.sources.compression import strip_suffix

SEAT_MARK = "#"
SEAT_WORDS = {"white": 0, "black": 1, "home": 0, "away": 1, "red": 0, "blue": 1}
_FIELD_OPTIONS = ("action", "observe", "after", "setup", "legal")
_SEAT_OPTIONS = ("player", "kind", "reward", "team", "by")


def reshape(
    sheets: Sequence[Sheet], options: LogOptions, columns: Sequence[str] = ()
) -> tuple[list[Sheet], LogOptions]:
    """Add the columns that the options ask for, and return the sheets with options that select them.

    If these are only some of a log's sheets, `columns` are those of all.
    """
    columns = columns or list_columns(sheets)
    if marked := find_seat_patterns(options, columns):
        if options.seat:
            raise InputError(f'The {SEAT_MARK} in "{marked[0]}" already gives the seat. Leave out --seat.')
        sheets = [_unpivot_seats(sheet, marked, options) for sheet in sheets]
        seen = [item.replace(SEAT_MARK, f"{SEAT_MARK}+*") for item in options.observe if item in marked]
        seen = [item for item in seen if any(select_names(item, sheet.table.columns) for sheet in sheets)]
        options = replace(options, observe=(*options.observe, *seen))
    for name in dict.fromkeys(filter(None, (options.episode, options.player))):
        if not match_names(name, columns):
            sheets = [_join_columns(sheet, name) for sheet in sheets]
    return list(sheets), options


def find_seat_patterns(options: LogOptions, columns: Sequence[str]) -> list[str]:
    named = [getattr(options, option) or "" for option in _SEAT_OPTIONS]
    named += [item.rpartition("=")[2] for option in _FIELD_OPTIONS for item in getattr(options, option)]
    return [name for name in named if name.count(SEAT_MARK) == 1 and not match_names(name, columns)]


def _join_columns(sheet: Sheet, name: str) -> Sheet:
    """Add a column such as `id,game` or `@folder`, if the sheet has all of its parts."""
    path = Path(sheet.name).absolute()
    places = dict(
        zip(FROM_PATH, (Path(strip_suffix(path.name)).stem, folder_name(path.parent.name)), strict=True)
    )
    pieces = []
    for part in split_columns(name):
        found = match_names(part, sheet.table.columns)
        if part in places:
            pieces.append(pl.repeat(places[part], sheet.table.height, dtype=pl.String, eager=True))
        elif len(found) == 1 and not sheet.table[found[0]].dtype.is_nested():
            pieces.append(cells.tidy_text(cells.as_text(sheet.table[found[0]])))
        else:
            return sheet
    joined = pieces[0]
    for piece in pieces[1:]:
        joined = joined + "/" + piece
    return replace(sheet, table=sheet.table.with_columns(joined.alias(name)))


def _unpivot_seats(sheet: Sheet, marked: Sequence[str], options: LogOptions) -> Sheet:
    """A seat's own `p2_x` becomes `p#_x`, and if that is observed, the next seat's becomes `p#+1_x`."""
    owners: dict[str, tuple[int, str, str]] = {}
    observed = set()
    for pattern in marked:
        before, after = (".*?".join(map(re.escape, side.split("*"))) for side in pattern.split(SEAT_MARK))
        shape = re.compile(rf"(?i)({before})(\d{{1,4}}(?!\d)|{'|'.join(SEAT_WORDS)})({after}(?:\..*)?)")
        for column in sheet.table.columns:
            if column not in owners and (found := shape.fullmatch(column)):
                owners[column] = int(SEAT_WORDS.get(found[2].lower(), found[2])), found[1], found[3]
                observed |= {column} if pattern in options.observe else set()
    if not owners:
        return sheet
    if any(fold_name(column) == "seat" for column in sheet.table.columns):
        raise InputError(f'{sheet.name} has a column "seat", and {SEAT_MARK} gives the seat too. Rename it.')
    seats = sorted({seat for seat, _, _ in owners.values()})
    limits.check_shape(sheet.name, sheet.table.height * len(seats), sheet.table.width)
    assert sheet.lines is not None
    tables, lines, text = [], [], set(sheet.text_columns)
    for index, seat in enumerate(seats):
        own, columns = [], [column for column in sheet.table if column.name not in owners]
        for column, (owner, before, after) in owners.items():
            ahead = (seats.index(owner) - index) % len(seats)
            if not ahead or column in observed:
                name = f"{before}{SEAT_MARK}{f'+{ahead}' if ahead else ''}{after}"
                columns.append(sheet.table[column].alias(name))
                text |= {name} if column in sheet.text_columns else set()
            if not ahead:
                own.append(cells.tidy_text(c) if (c := columns[-1]).dtype == pl.String else c)
        taken = pl.select(pl.any_horizontal(column.is_not_null() for column in own)).to_series()
        tables.append(pl.DataFrame(columns).with_columns(seat=seat).filter(taken))
        lines.append(sheet.lines.filter(taken))
    table = cells.stack_tables(tables)
    return replace(sheet, table=table, lines=pl.concat(lines), text_columns=frozenset(text), spec=None)
