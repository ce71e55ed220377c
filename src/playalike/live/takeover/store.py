"""What is kept between runs: an index in SQLite, beside recordings and models that are ordinary files.

store.sqlite                         who played in which match, and how each clone stands
recordings/GAME/00000001.parquet     or .parquet.journal, until the match has been filed
models/GAME/shared-N/, player-HASH/
"""

import hashlib
import json
import re
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from playalike._util.database import lock_folder, open_database
from playalike._util.disk import clear_scratch
from playalike._util.files import check_folder
from playalike._util.places import local
from playalike.core.errors import InputError
from playalike.live.takeover.action_pool import ActionPool
from playalike.live.takeover.fairness import RewardHistory

VERSION, INDEX = 1, "store.sqlite"
State = Literal["open", "closed", "filed", "unreadable"]
_SCHEMA = """
    CREATE TABLE games (name TEXT PRIMARY KEY, actions TEXT, shared INTEGER, shared_decisions INTEGER);
    CREATE TABLE matches (id INTEGER PRIMARY KEY AUTOINCREMENT, game TEXT, name TEXT, state TEXT);
    CREATE INDEX matches_by_name ON matches (game, name);
    CREATE TABLE seats (
        game TEXT, player TEXT, match INTEGER, decisions INTEGER, PRIMARY KEY (game, player, match)
    );
    CREATE TABLE players (
        game TEXT, name TEXT, learnt INTEGER, base INTEGER, record TEXT, PRIMARY KEY (game, name)
    );
    CREATE INDEX players_by_base ON players (game, base);
"""


class StoreInUseError(InputError):
    pass


class StorePaths:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()

    def recording(self, game: str, match: int) -> Path:
        return self.folder / "recordings" / _folder_name(game) / f"{match:08}.parquet"

    def models(self, game: str) -> Path:
        return self.folder / "models" / _folder_name(game)

    def shared_model(self, game: str, number: int) -> Path:
        return self.models(game) / f"shared-{number}"

    def clone(self, game: str, player: str) -> Path:
        return self.models(game) / f"player-{digest(player, 20)}"


class Store(StorePaths):
    """One process has it at a time. Its methods may wait for the disk, and any thread may call them."""

    def __init__(self, folder: Path) -> None:
        check_folder(local(folder, "a store is a database on a local disk; only --share takes a URL"))
        super().__init__(folder)
        self._lock = threading.RLock()
        # Matches would be numbered from 1 again, and so take the names of those recordings.
        if not (folder / INDEX).exists() and any(folder.glob("recordings/*/[0-9]*.parquet*")):
            raise InputError(
                f"{folder} holds recordings, but no {INDEX}. Restore that, or choose another store."
            )
        self.folder.mkdir(parents=True, exist_ok=True)
        self._claim = lock_folder(
            folder, StoreInUseError(f"The store {folder} is in use by another playalike.")
        )
        try:
            with self._failing():
                self._db = open_database(self.folder / INDEX, VERSION, _SCHEMA)
        except InputError:
            self.close()
            raise
        self.remove_scratch()

    def remove_scratch(self) -> None:
        """What a writer that was killed has left."""
        for folder in {scratch.parent for scratch in self.folder.glob("*/**/.*.part")}:
            clear_scratch(folder)

    def close(self) -> None:
        with self._lock, suppress(sqlite3.Error, AttributeError):
            self._db.close()
        self._claim.release()

    def open_match(self, game: str, name: str, players: Sequence[str]) -> tuple[int, str]:
        """Its id, and an episode's name that no earlier match of the game has."""
        with self.changing() as db:
            (uses,) = db.execute(
                "SELECT count(*) FROM matches WHERE game = ? AND name = ?", [game, name]
            ).fetchone()
            add_seats(db, game, number := add_match(db, game, name, "open"), players)
        return number, f"{name}#{number}" if uses else name

    def update_match(
        self,
        game: str,
        match: int,
        decisions: Mapping[str, int],
        state: State | None = None,
        gains: Iterable[tuple[str, RewardHistory]] = (),
        actions: Any = None,
    ) -> None:
        """`decisions` are those that each player made themselves. `gains` are added to their records."""
        with self.changing() as db:
            rows = [(count, game, player, match) for player, count in decisions.items()]
            db.executemany("UPDATE seats SET decisions = ? WHERE game = ? AND player = ? AND match = ?", rows)
            db.execute("UPDATE matches SET state = coalesce(?, state) WHERE id = ?", [state, match])
            for player, gain in gains:
                record = json.dumps(asdict(RewardHistory(**self.player(game, player)[2] or {}).plus(gain)))
                db.execute(
                    "UPDATE players SET record = ? WHERE game = ? AND name = ?", [record, game, player]
                )
            if actions is not None:
                db.execute("UPDATE games SET actions = ? WHERE name = ?", [json.dumps(actions), game])

    def note_clones(self, game: str, clones: Mapping[str, tuple[int, int]]) -> None:
        """For each player, the decisions behind their clone and the number of the shared model under it.

        The number is negative if that model was there, and did not fit them.
        """
        with self.changing() as db:
            rows = [(*facts, game, player) for player, facts in clones.items()]
            db.executemany("UPDATE players SET learnt = ?, base = ? WHERE game = ? AND name = ?", rows)

    def note_shared(self, game: str, number: int, decisions: int) -> None:
        with self.changing() as db:
            db.execute(
                "UPDATE games SET shared = ?, shared_decisions = ? WHERE name = ?", [number, decisions, game]
            )

    def remove_player(self, player: str) -> None:
        with self.changing() as db:
            for (game,) in self.rows("SELECT game FROM players WHERE name = ?", player):
                (pool := ActionPool(self.game(game)[0])).blank()
                db.execute(
                    "UPDATE games SET actions = ? WHERE name = ?", [json.dumps(pool.to_json() or None), game]
                )
            db.execute("DELETE FROM seats WHERE player = ?", [player])
            db.execute("DELETE FROM players WHERE name = ?", [player])
        # Deleted rows are overwritten, but the log of changes still holds them.
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def game(self, name: str) -> tuple[Any, int, int]:
        """Some of its actions, the number of its newest shared model, and the decisions known to that."""
        found = self.rows("SELECT actions, shared, shared_decisions FROM games WHERE name = ?", name)
        actions, *shared = found[0] if found else ("null", 0, 0)
        return json.loads(actions), shared[0], shared[1]

    def player(self, game: str, name: str) -> tuple[int, int, Any]:
        found = self.rows("SELECT learnt, base, record FROM players WHERE game = ? AND name = ?", game, name)
        learnt, base, record = found[0] if found else (0, 0, None)
        return learnt, base, json.loads(record or "null")

    def latest(self, game: str, player: str | None, most: int) -> tuple[list[Path], int]:
        """The latest recordings that hold `most` decisions, by a player or anyone; and what all hold."""
        seats = self._of_seats("match, player, decisions", game, player, "ORDER BY match DESC")
        matches, counted, total, held = dict[int, None](), Counter[str](), 0, 0
        # One player's flood of matches must leave room for the others'.
        most_of_one = most if player else most // 4
        for match, name, decisions in seats:
            if held < most and counted[name] < most_of_one:
                matches[match], held = None, held + min(decisions, most_of_one)
                counted[name] += decisions
            total += decisions
        return [self.recording(game, match) for match in matches], total

    def decisions(self, game: str, player: str | None) -> int:
        """Made in person, by a player or by anyone."""
        return int(self._of_seats("total(decisions)", game, player)[0][0])

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._failing():
            return self._db.execute(query, values).fetchall()

    def _of_seats(self, columns: str, game: str, player: str | None, rest: str = "") -> list[Any]:
        return self.rows(
            f"SELECT {columns} FROM seats JOIN matches ON match = id "
            "WHERE seats.game = ? AND decisions > 0 AND state != 'unreadable' "
            f"{'' if player is None else 'AND player = ?'} {rest}",
            *([game] if player is None else [game, player]),
        )

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        with self._failing(), self._db:
            yield self._db

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            raise InputError(f"The store's index cannot be used: {error}. Is the disk full?") from error


def add_match(db: sqlite3.Connection, game: str, name: str, state: State) -> int:
    db.execute("INSERT OR IGNORE INTO games VALUES (?, 'null', 0, 0)", [game])
    number = db.execute("INSERT INTO matches VALUES (NULL, ?, ?, ?)", [game, name, state]).lastrowid
    assert number is not None
    return number


def add_seats(db: sqlite3.Connection, game: str, match: int, players: Sequence[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO seats VALUES (?, ?, ?, 0)", [(game, p, match) for p in players])
    db.executemany("INSERT OR IGNORE INTO players VALUES (?, ?, 0, 0, NULL)", [(game, p) for p in players])


def recordings_of(folder: Path, player: str) -> list[Path]:
    """It only reads, so the store may be in use."""
    try:
        with closing(open_database(folder / INDEX, VERSION)) as db:
            matches = db.execute("SELECT game, match FROM seats WHERE player = ?", [player]).fetchall()
    except sqlite3.Error as error:
        raise InputError(f"{folder / INDEX} cannot be read: {error}.") from error
    return [StorePaths(folder).recording(game, match) for game, match in matches]


def _folder_name(game: str) -> str:
    """A plain name is kept. Any other could be a path, or differ from another only by its case."""
    is_plain = re.fullmatch(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,39}", game)
    return game if is_plain else f"{re.sub(r'[^A-Za-z0-9]+', '_', game)[:40]}+{digest(game, 8)}"


def digest(name: str, digits: int) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:digits]
