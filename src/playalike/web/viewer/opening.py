"""Reading a log to be viewed, and finding the game that can draw it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from playalike.clones.collection import Clones
from playalike.core.errors import InputError, listing, unknown
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.io.building import build_plays, check_one_game
from playalike.io.loading.sheets import load
from playalike.io.options import LogOptions
from playalike.io.readers.provenance.graph import Graph
from playalike.io.readers.provenance.sheets import graphs_in
from playalike.sim import registry
from playalike.sim.replay import replay


def read_with_graphs(logs: Sequence[Path], options: LogOptions) -> tuple[Plays, list[Graph]]:
    """The plays, and the provenance that other tools recorded, which says more than a table can."""
    game, files = registry.find_game(options.game) if options.game else None, load(logs, options)
    graphs = graphs_in(sheet for sheet in files.sheets if sheet.spec is None)
    return build_plays(files, options, game), list(graphs.values())


def find_logged_game(plays: Plays, named: str | None, clones: Clones | None) -> tuple[Plays, Game | None]:
    """The plays as any clones need them, and their game: the one named, or that of the log or the clones."""
    game = (
        registry.find_game(named)
        if named
        else registry.stored_game(plays.game) or _find_game_by_columns(plays)
    )
    check_one_game(plays)
    if clones is None:
        return plays, game
    if _find_missing_columns(plays, clones) and (
        theirs := game or registry.stored_game(clones.quality["run"]["game"])
    ):
        with suppress(InputError):
            plays, game = replay(theirs, plays), theirs
    if missing := _find_missing_columns(plays, clones):
        raise InputError(
            f"The log lacks {listing(missing)}, which these clones use. Are they of another game?"
        )
    return plays, game


def find_match_index(plays: Plays, wanted: str | None) -> int:
    """From 0. A match is wanted by its episode or, failing that, by its place from 1."""
    if wanted is None or wanted in plays.episodes:
        return 0 if wanted is None else plays.episodes.index(wanted)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(plays.episodes):
        return int(wanted) - 1
    error = unknown("match", wanted, plays.episodes)
    raise InputError(f"{error} Or give a number from 1 to {len(plays.episodes):,}.")


def _find_missing_columns(plays: Plays, clones: Clones) -> list[str]:
    return [
        name for name in clones.spec.columns("act") + clones.spec.columns("obs") if name not in plays.table
    ]


def _find_game_by_columns(plays: Plays) -> Game | None:
    """A CSV does not name its game, but no two games have the same fields."""

    def columns(spec: Spec) -> set[str]:
        return {*spec.columns("obs"), *spec.columns("act"), *spec.columns("after")}

    games = map(registry.find_game, registry.names("game"))
    return next((game for game in games if columns(game.spec) == columns(plays.spec)), None)
