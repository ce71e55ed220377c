"""What is in a log, what looks wrong with it, and its geometry."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from playalike.clones.geometry import find_geometry
from playalike.core.errors import InputError, Note, tell
from playalike.core.schema.geometry import Geometry
from playalike.core.streamed import StreamedPlays
from playalike.io.checks.doubts import doubts
from playalike.io.errors import MIXED_GAMES, NO_DECISIONS, NoDecisionsError
from playalike.io.mixed_games import GameFiles, describe_mix, narrow_options, split_games, write_pick
from playalike.io.normalize.geometry import write_entries
from playalike.io.options import LogOptions
from playalike.io.reading import open_sheets
from playalike.io.streaming.pipeline import build_or_stream
from playalike.io.streaming.spilling import SpillingSheets
from playalike.io.summary import NO_COUNTS, count_plays, summarise, summarise_empty, summarise_games
from playalike.sim.registry import find_game


class Inspection(NamedTuple):
    summary: dict[str, Any]
    counts: Mapping[str, int]
    """Of whatever the files hold besides decisions."""
    geometry: Geometry
    doubts: Sequence[Note]
    """They have not been logged."""


class MixedGames(NamedTuple):
    summary: Mapping[str, Any]
    titles: list[str]
    games: list[dict[str, Any]]


def inspect_logs(logs: Sequence[Path], options: LogOptions) -> Inspection | MixedGames:
    game = find_game(options.game) if options.game else None
    try:
        with open_sheets(logs, options, game) as files:
            counts = files.counts()
            if game is None and len(games := split_games(files.sheets, options)) > 1:
                return _list_games(games, files, options)
            plays = build_or_stream(files, options, game)
    except NoDecisionsError as error:
        found = [Note(NO_DECISIONS, str(error))]
        summary = counts | summarise_empty(*found)
        geometry = Geometry()
    else:
        tell(plays.notes)
        found = doubts(plays)
        summary = counts | summarise(plays, [*plays.notes, *found])
        geometry = find_geometry(plays.sample() if isinstance(plays, StreamedPlays) else plays)
    summary["geometry"] = geometry.to_json() | {"option": list(write_entries(geometry))}
    return Inspection(summary, counts, geometry, found)


def _list_games(games: Sequence[GameFiles], files: SpillingSheets, options: LogOptions) -> MixedGames:
    """Each is read by itself, since together they would seem to lack each other's columns."""
    entries, players = [], []
    for game in games:
        own = narrow_options(options, game)
        entry: dict[str, Any] = {
            "game": game.name,
            "controls": game.controls,
            "files": [s.name for s in game.sheets],
        }
        try:
            plays = build_or_stream(files.select(game.sheets), own, None)
        except InputError as error:
            entry |= NO_COUNTS | {"error": str(error).partition("\n")[0]}
        else:
            entry |= count_plays(plays)
            players += plays.players
        entries.append(entry | {"command": write_pick(game, games, files, own)})
    return MixedGames(
        summarise_games(entries, len(set(players)), Note(MIXED_GAMES, describe_mix(games))),
        [game.title for game in games],
        entries,
    )
