"""Finds files of different games among the logs: those that name different games, or share no control.

Many games have a `move`, so a control is not shared by files that observe other things and have none of its
values in common.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import polars as pl

from playalike.core.errors import listing
from playalike.io import cells
from playalike.io.loading.sheets import FoundSheets
from playalike.io.names import fold_name, select_names
from playalike.io.normalize import mapping
from playalike.io.normalize.reshaping import SEAT_MARK
from playalike.io.options import LogOptions
from playalike.io.sheet import Sheet, list_columns, name_sheets
from playalike.io.suggestions.command import name_files, name_places, write_command
from playalike.sim.registry import stored_game

_SHEETS, _ROWS = 32, 10_000


@dataclass
class GameFiles:
    name: str | None
    """Only our own files say."""
    controls: list[str]
    sheets: list[Sheet]

    @property
    def title(self) -> str:
        return self.name or f"a game with {listing(self.controls, 3)}"


def split_games(sheets: Sequence[Sheet], options: LogOptions) -> list[GameFiles]:
    """Group the sheets by game, named games first. A sheet with no game and no control is left out."""
    find_controls = cache(lambda columns: _find_controls(columns, options))
    alike: dict[tuple[str | None, tuple[str, ...], tuple[str, ...]], list[Sheet]] = {}
    for sheet in sheets:
        held = sheet.spec.held if sheet.spec else ()
        controls = find_controls(tuple(sheet.table.columns))
        controls = [next((stem for stem in held if name.startswith(f"{stem}.")), name) for name in controls]
        layout = () if sheet.game else tuple(sheet.table.columns)
        alike.setdefault((sheet.game, tuple(dict.fromkeys(controls)), layout), []).append(sheet)

    games: list[GameFiles] = []
    for (name, own, _), same in sorted(alike.items(), key=lambda item: (not item[0][0], item[0][0] or "")):
        if name:
            kin = [game for game in games if game.name == name]
        else:
            kin = [game for game in games if set(map(fold_name, own)) & set(map(fold_name, game.controls))]
            kin = [game for game in kin if not _are_namesakes(same, game.sheets, options)]
            # Named games stay apart, even if this sheet could be of either.
            kin = kin[:1] + [game for game in kin[1:] if not game.name]
        if not kin and (name or own):
            games.append(GameFiles(name, list(own), same))
        elif kin:
            first, *rest = kin
            first.controls = list(
                dict.fromkeys([*first.controls, *own, *(c for g in rest for c in g.controls)])
            )
            first.sheets += [*same, *(sheet for game in rest for sheet in game.sheets)]
            games = [game for game in games if not any(game is other for other in rest)]
    return games


def describe_mix(games: Sequence[GameFiles]) -> str:
    titles = listing(
        game.name or f"{name_sheets(game.sheets)} (with {listing(game.controls, 3)})" for game in games
    )
    way = (
        ", or pick it with --game"
        if all(game.name for game in games)
        else ", which `playalike inspect` lists"
    )
    return f"The files are of different games: {titles}. Name those of one{way}."


def narrow_options(options: LogOptions, game: GameFiles) -> LogOptions:
    """Drop the options that name columns which only the other games have."""
    columns = list_columns(game.sheets)

    def is_here(name: str) -> bool:
        return any(mark in name for mark in f"@,={SEAT_MARK}") or bool(select_names(name, columns))

    kept: dict[str, Any] = {name: None for name in mapping.PLAIN if not is_here(getattr(options, name) or "")}
    kept |= {name: tuple(filter(is_here, getattr(options, name))) for name in (*mapping.PREFIXES, "legal")}
    return replace(options, **kept)


def write_pick(
    game: GameFiles, games: Sequence[GameFiles], found: FoundSheets, options: LogOptions
) -> str | None:
    """The command that reads this game alone. There is none for some of an archive's files."""
    if all(each.name for each in games) and stored_game(game.name):
        return write_command(name_places(found.places), replace(options, game=game.name))
    own = {sheet.name for sheet in game.sheets}
    others = [sheet.name for sheet in found.sheets if sheet.name not in own]
    places = name_files([sheet.name for sheet in game.sheets], others)
    return write_command(places, options) if places else None


def _are_namesakes(sheets: Sequence[Sheet], others: Sequence[Sheet], options: LogOptions) -> bool:
    """Whether their controls have nothing in common but a name."""
    plans = [mapping.plan(each[0].table.columns, options) for each in (sheets, others)]
    ours, theirs = ({fold_name(name) for name in plan if name.startswith("obs.")} for plan in plans)
    if ours <= theirs or theirs <= ours or 2 * len(ours & theirs) >= len(ours | theirs):
        return False

    def find_values(sheets: Sequence[Sheet], column: str) -> pl.Series:
        parts = [s.table[column].head(_ROWS) for s in sheets[:_SHEETS] if column in s.table]
        return pl.concat(map(cells.as_text, parts)).drop_nulls().str.to_lowercase().unique()

    shared = [name for name in plans[0] if name.startswith("act.") and name in plans[1]]
    for name in shared:
        one, other = find_values(sheets, plans[0][name][0]), find_values(others, plans[1][name][0])
        # Two sticks need never rest on the same number.
        are_numbers = all(cells.as_numbers(values).count() == len(values) for values in (one, other))
        if are_numbers or not len(one) or not len(other) or one.is_in(other.implode()).any():
            return False
    return bool(shared)


def _find_controls(columns: Sequence[str], options: LogOptions) -> list[str]:
    """A list of keys is one control, however long it gets in each file."""
    plan = mapping.plan(columns, options)
    controls = (target.removeprefix("act.") for target in plan if target.startswith("act."))
    return [re.sub(r"(?<=.)\.\d+$", "", name) for name in controls] + ["key"] * mapping.has_events(plan)
