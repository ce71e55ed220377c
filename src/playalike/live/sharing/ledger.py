"""What a store has sent to its share, taken from it and heard there. It is kept in the store's index."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from playalike.live.sharing.share import Notice, Shard, hash_name, now
from playalike.live.takeover.fields import normalise_names
from playalike.live.takeover.forgetting import Forgotten, forget
from playalike.live.takeover.store import Store, add_match, add_seats

CLOCKS_DIFFER = 300_000
"""By at most so many milliseconds. A match that opened this soon after a notice counts as before it."""
Duty = Literal["erase", "announce", "clear"]
"""What is left to do about a notice: in the store, among the share's notices, and among its shards."""
UNTOLD = (
    "The share and the other services have not been told yet. They will be once this store's service "
    "reaches it, or now if you give forget the share's own URL."
)
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS share (place TEXT, heard_at REAL);
    CREATE TABLE IF NOT EXISTS shared (
        match INTEGER PRIMARY KEY, key TEXT UNIQUE, opened INTEGER, state TEXT
    );
    CREATE INDEX IF NOT EXISTS seats_by_match ON seats (match);
    CREATE INDEX IF NOT EXISTS shared_by_state ON shared (state, match);
    CREATE TABLE IF NOT EXISTS notices (name TEXT PRIMARY KEY, player TEXT, was_here INTEGER);
    CREATE INDEX IF NOT EXISTS notices_by_player ON notices (player);
    CREATE TABLE IF NOT EXISTS duties (duty TEXT, notice TEXT, PRIMARY KEY (duty, notice));
"""
_NEW_KEY = "lower(hex(randomblob(16)))"
_SEND_AGAIN = (
    "UPDATE shared SET state = 'unsent' WHERE state = 'sent' "
    "AND match IN (SELECT match FROM seats WHERE player = ?)"
)
_UNSENT = "FROM shared JOIN matches ON match = id WHERE shared.state = 'unsent' AND matches.state = 'filed'"


def has_shared(store: Store) -> bool:
    return bool(store.rows("SELECT 1 FROM sqlite_master WHERE name = 'duties'"))


def forget_everywhere(store: Store, player: str, relearn: bool) -> Forgotten:
    """In the store now and, if it has ever had a share, there as soon as that can be reached."""
    if not has_shared(store):
        return forget(store, player, relearn)
    ledger, notice = Ledger(store), Notice.about(normalise_names([player])[0], relearn)
    ledger.issue(notice)
    with ledger.sending_again(normalise_names([player])[0]):
        forgotten = forget(store, player, relearn)
    ledger.mark_done("erase", notice)
    return forgotten


class Ledger:
    def __init__(self, store: Store) -> None:
        self._store = store
        with store.changing() as db:
            db.executescript(f"BEGIN; {_SCHEMA} COMMIT")

    def join(self, place: str) -> None:
        """A share that is new to the store is sent everything."""
        with self._store.changing() as db:
            # Earlier matches have no time. Their numbers keep them in order, and before any notice.
            db.execute(
                f"INSERT INTO shared SELECT id, {_NEW_KEY}, id, 'unsent' FROM matches "
                "WHERE id NOT IN (SELECT match FROM shared)"
            )
            if not db.execute("SELECT 1 FROM share WHERE place = ?", [hash_name(place)]).fetchone():
                db.execute("DELETE FROM share")
                db.execute("INSERT INTO share VALUES (?, 0)", [hash_name(place)])
                db.execute("UPDATE shared SET state = 'unsent' WHERE state = 'sent'")
                db.execute("INSERT OR IGNORE INTO duties SELECT 'announce', name FROM notices")

    @property
    def heard_at(self) -> float:
        """About when the share's notices were last read, or 0."""
        return float(self._store.rows("SELECT heard_at FROM share")[0][0])

    @heard_at.setter
    def heard_at(self, seconds: float) -> None:
        self._change("UPDATE share SET heard_at = ?1 WHERE abs(heard_at - ?1) > 3600", seconds)

    def note_open(self, match: int) -> None:
        self._change(f"INSERT INTO shared VALUES (?, {_NEW_KEY}, ?, 'unsent')", match, now())

    def note_sent(self, match: int) -> None:
        self._change("UPDATE shared SET state = 'sent' WHERE match = ?", match)

    @property
    def unsent_count(self) -> int:
        return int(self._store.rows(f"SELECT count(*) {_UNSENT}")[0][0])

    def unsent(self, most: int) -> list[tuple[str, int]]:
        """Each match's game and number, from the latest."""
        return self._store.rows(f"SELECT game, match {_UNSENT} ORDER BY match DESC LIMIT ?", most)

    def shards(self, game: str, match: int) -> dict[str, Shard]:
        """Those of one of our matches, by the player's name."""
        ((key, opened),) = self._store.rows("SELECT key, opened FROM shared WHERE match = ?", match)
        seats = self._store.rows("SELECT player, decisions FROM seats WHERE match = ?", match)
        return {
            name: Shard(hash_name(name), hash_name(game), opened, key, decisions, self.life(hash_name(name)))
            for name, decisions in seats
        }

    def lacks(self, game: str, player: str, shard: Shard) -> bool:
        return not self._store.rows(
            "SELECT 1 FROM shared WHERE key = ? AND (state != 'borrowed' OR EXISTS (SELECT 1 FROM seats "
            "WHERE game = ? AND player = ? AND seats.match = shared.match AND decisions > 0))",
            *(shard.match, game, player),
        )

    def add_imported(self, game: str, shard: Shard, players: Sequence[str]) -> int:
        """The number that another service's match has here."""
        with self._store.changing() as db:
            found = db.execute("SELECT match FROM shared WHERE key = ?", [shard.match]).fetchone()
            number = found[0] if found else add_match(db, game, f"@{shard.match}", "filed")
            add_seats(db, game, number, players)
            row = [number, shard.match, shard.opened]
            db.execute("INSERT OR IGNORE INTO shared VALUES (?, ?, ?, 'borrowed')", row)
        return int(number)

    def life(self, player: str) -> int:
        return int(self._store.rows("SELECT count(*) FROM notices WHERE player = ?", player)[0][0])

    def issue(self, notice: Notice) -> None:
        self._note([(notice, ["erase", "announce", "clear"])])

    def note_notices(self, notices: Iterable[Notice]) -> set[str]:
        known = "SELECT 1 FROM notices WHERE name = ?"
        if new := [one for one in notices if not self._store.rows(known, one.name)]:
            names = self.names({notice.player for notice in new})
            ours = {one.player for one in new if self._concerns_us(one, names)}
            self._note([(one, ["erase", "clear"] if self._concerns_us(one, names) else []) for one in new])
            # A notice voids all that was sent before it was heard, even play from after a return.
            for player in names.keys() - ours:
                self._change(_SEND_AGAIN, names[player])
        return {notice.player for notice in new}

    @contextmanager
    def sending_again(self, name: str) -> Iterator[None]:
        """Resend their matches once the block has forgotten them, since other seats' files name them."""
        matches = self._store.rows("SELECT match FROM seats WHERE player = ?", name)
        yield
        with self._store.changing() as db:
            db.executemany("UPDATE shared SET state = 'unsent' WHERE state = 'sent' AND match = ?", matches)

    def names(self, players: set[str]) -> dict[str, str]:
        """Of those hashes that are of players in the store."""
        names = (name for (name,) in self._store.rows("SELECT name FROM players"))
        return {player: name for name in names if (player := hash_name(name)) in players}

    def due(self, duty: Duty) -> list[Notice]:
        names = self._store.rows("SELECT notice FROM duties WHERE duty = ?", duty)
        return [notice for (name,) in names if (notice := Notice.named(name))]

    @property
    def due_count(self) -> int:
        return int(self._store.rows("SELECT count(DISTINCT notice) FROM duties")[0][0])

    def mark_done(self, duty: Duty, notice: Notice) -> None:
        self._change("DELETE FROM duties WHERE duty = ? AND notice = ?", duty, notice.name)

    def _concerns_us(self, notice: Notice, names: dict[str, str]) -> bool:
        """False if all that the store has of them is from after the notice."""
        was_here = "SELECT 1 FROM notices WHERE player = ? AND was_here"
        if notice.player not in names:
            return notice.relearn and bool(self._store.rows(was_here, notice.player))
        earlier = (
            "SELECT 1 FROM seats LEFT JOIN shared USING (match) WHERE player = ? AND ifnull(opened, 0) < ?"
        )
        return bool(self._store.rows(earlier, names[notice.player], notice.time + CLOCKS_DIFFER))

    def _note(self, notices: Sequence[tuple[Notice, Sequence[Duty]]]) -> None:
        with self._store.changing() as db:
            for notice, duties in notices:
                row = [notice.name, notice.player, bool(duties)]
                db.execute("INSERT OR IGNORE INTO notices VALUES (?, ?, ?)", row)
                db.executemany(
                    "INSERT OR IGNORE INTO duties VALUES (?, ?)", [(d, notice.name) for d in duties]
                )

    def _change(self, statement: str, *values: object) -> None:
        with self._store.changing() as db:
            db.execute(statement, values)
