"""Taking a player out of a store."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from playalike.core.errors import InputError, listing
from playalike.io.privacy.erasing import erase_player, rename_in_document, rename_in_model
from playalike.io.privacy.mentions import is_too_short
from playalike.io.privacy.searching import NameSearch
from playalike.io.readers.journal import journal_of
from playalike.live.takeover import model_files
from playalike.live.takeover.fields import normalise_names
from playalike.live.takeover.store import Store


class InPlayError(InputError):
    pass


class Forgotten(TypedDict):
    decisions: int
    clones: int
    remains: str | None
    """What still bears their mark, and how to clear it."""


def add_remains(forgotten: Forgotten, remains: str) -> Forgotten:
    return forgotten | {"remains": f"{forgotten['remains'] or ''} {remains}".strip()}


def forget(store: Store, player: str, relearn: bool) -> Forgotten:
    """The index goes last, so that it can be done again if it is interrupted."""
    decisions = clones = 0
    (player,) = normalise_names([player])
    store.remove_scratch()
    matches = store.rows("SELECT game, match FROM seats WHERE player = ?", player)
    for path in find_recordings(store, player):
        decisions += erase_player(path, player) or 0
    games = sorted({game for game, _ in matches})
    for game in games:
        clones += store.clone(game, player).exists()
        shutil.rmtree(store.clone(game, player), ignore_errors=True)
    # Once a player is gone, nothing says which games were theirs.
    for game in (games or [name for (name,) in store.rows("SELECT name FROM games")]) if relearn else ():
        resting = [
            name for (name,) in store.rows("SELECT name FROM players WHERE game = ? AND base > 0", game)
        ]
        for folder in (*store.models(game).glob("shared-*"), *(store.clone(game, name) for name in resting)):
            shutil.rmtree(folder, ignore_errors=True)
        store.note_clones(game, dict.fromkeys(resting, (0, 0)))
        store.note_shared(game, store.game(game)[1], 0)
    _rename_among_others(store, player, games)
    store.remove_player(player)
    shared = [game for game in games if any(store.models(game).glob("shared-*"))]
    remains = (
        f"The shared model of {', '.join(shared)} may have learnt from their play, though it holds no name. "
        "To clear it, forget them with --relearn (over HTTP, ?relearn=true): it is then deleted, and the "
        "service learns it again from the other players."
    )
    return Forgotten(decisions=decisions, clones=clones, remains=remains if shared else None)


def find_recordings(store: Store, player: str) -> list[Path]:
    matches = store.rows("SELECT game, match FROM seats WHERE player = ?", player)
    recordings = [store.recording(game, match) for game, match in matches]
    return [path for each in recordings for path in (each, journal_of(each)) if path.exists()]


def note_leftovers(forgotten: Forgotten, player: str, files: list[Path]) -> Forgotten:
    files = [] if is_too_short(player) else files
    left = [file for file in NameSearch(player).in_files(files) if file.exists()]
    return (
        add_remains(forgotten, f"Not done: the name is still in {listing(left, 6)}.") if left else forgotten
    )


def _rename_among_others(store: Store, player: str, games: list[str]) -> None:
    """In matches' names, and in the models of those who played with them."""
    met = store.rows(
        "SELECT DISTINCT game, player FROM seats WHERE match IN (SELECT match FROM seats WHERE player = ?)",
        player,
    )
    shared = [folder for game in games for folder in store.models(game).glob("shared-*")]
    for folder in (*shared, *(store.clone(*seat) for seat in met)):
        # Most have none, and one that is damaged is replaced at the next refresh.
        with suppress(InputError):
            rename_in_model(model_files.FORMAT, folder, player)
    alike = "WHERE instr(lower(name), lower(?))"
    others = [name for (name,) in store.rows(f"SELECT name FROM players {alike}", player)]
    matches = store.rows(f"SELECT id, name FROM matches {alike}", player)
    renamed = rename_in_document({"episode": [name for _, name in matches]}, player, others)["episode"]
    with store.changing() as db:
        rows = [(name, match) for (match, _), name in zip(matches, renamed, strict=True)]
        db.executemany("UPDATE matches SET name = ? WHERE id = ?", rows)
