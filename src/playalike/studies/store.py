"""Judges and their answers, in one SQLite file. A change is on disk when its method returns."""

import hmac
import json
import secrets
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from playalike._util.database import lock_folder, open_database
from playalike.core.errors import InputError
from playalike.studies.answers import Design
from playalike.studies.pages import AGREES, CONSENT, Page, Values

FILE, VERSION = "answers.sqlite", 1
PREFIX = "judge-"
"""The start of every pseudonym."""
PRACTISING = " (practice)"
"""Follows a pseudonym in recordings of practice, so that the judge's clone does not learn from those."""
Leaving = Literal["declined", "withdrawn", "lapsed"]
_SCHEMA = """
    CREATE TABLE study (design TEXT, secret TEXT, places INTEGER);
    CREATE TABLE judges (
        name TEXT PRIMARY KEY, handle TEXT UNIQUE, started REAL, pages INTEGER, answered INTEGER,
        has_consented INTEGER, prolific_study TEXT, prolific_session TEXT
    );
    CREATE TABLE pages (
        judge TEXT REFERENCES judges ON DELETE CASCADE, number INTEGER, page TEXT, answer TEXT, at REAL,
        PRIMARY KEY (judge, number)
    );
    CREATE TABLE leavers (handle TEXT UNIQUE, why TEXT);
"""
_JUDGE = "SELECT name, started, pages, answered, has_consented, prolific_study, prolific_session FROM judges"


class StoreError(InputError):
    """The fault is the machine's, and trying again later may work."""


class StudyInUseError(InputError):
    pass


@dataclass(frozen=True)
class Judge:
    name: str
    started: float
    pages: int
    answered: int
    has_consented: bool
    prolific_study: str | None
    prolific_session: str | None

    @property
    def has_finished(self) -> bool:
        return self.answered == self.pages


@dataclass(frozen=True)
class Answered:
    page: Page
    values: Values
    at: float


class AnswerStore:
    """Any thread may use it. One process writes, and others may read. With no folder it is in memory."""

    def __init__(self, folder: Path | None, design: Design, writes: bool = True) -> None:
        self._lock, self._claim = threading.RLock(), None
        self._path = None if folder is None else folder.absolute() / FILE
        if folder is not None and writes:
            self._claim = lock_folder(
                folder, StudyInUseError(f"The study in {folder} is already being served.")
            )
        try:
            self._open(design, writes)
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        with self._lock, suppress(sqlite3.Error, AttributeError):
            self._db.close()
        if self._claim is not None:
            self._claim.release()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Nested uses join the outer transaction."""
        try:
            with self._lock:
                if self._db.in_transaction:
                    yield self._db
                    return
                with self._db:
                    self._db.execute("BEGIN")
                    yield self._db
        except sqlite3.Error as error:
            raise StoreError(f"{self._path} cannot be used: {error}. Is the disk full?") from error

    def handle(self, participant: str | None, key: str) -> str:
        """A keyed hash of the id in a link or, without one, of a browser's key. Neither is stored."""
        text = f"participant {participant}" if participant else f"browser {key}"
        return hmac.digest(self._secret, text.encode(errors="replace"), "sha256").hex()

    def judge(self, handle_or_name: str) -> Judge | None:
        with self.transaction() as db:
            row = db.execute(f"{_JUDGE} WHERE handle = ?1 OR name = ?1", [handle_or_name]).fetchone()
        return row and Judge(*row)

    def judges(self) -> list[Judge]:
        with self.transaction() as db:
            return [Judge(*row) for row in db.execute(f"{_JUDGE} ORDER BY rowid")]

    def count(self) -> int:
        with self.transaction() as db:
            return int(db.execute("SELECT count(*) FROM judges").fetchone()[0])

    def enrol(
        self, handle: str, build: Callable[[int], Sequence[Page]], prolific: Sequence[str | None]
    ) -> Judge:
        """`build` is given the number of judges who came before."""
        name = PREFIX + secrets.token_hex(5)
        with self.transaction() as db:
            pages = build(db.execute("SELECT places FROM study").fetchone()[0])
            db.execute("UPDATE study SET places = places + 1")
            db.execute(
                "INSERT INTO judges VALUES (?, ?, ?, ?, 0, 0, ?, ?)",
                [name, handle, started := time.time(), len(pages), *prolific],
            )
            rows = [(name, number, _text(page)) for number, page in enumerate(pages)]
            db.executemany("INSERT INTO pages VALUES (?, ?, ?, NULL, NULL)", rows)
        return Judge(name, started, len(pages), 0, False, *prolific)

    def page(self, judge: str, number: int) -> tuple[Page, Values | None]:
        """A page, and its answer if it has one."""
        with self.transaction() as db:
            page, answer = db.execute(
                "SELECT page, answer FROM pages WHERE judge = ? AND number = ?", [judge, number]
            ).fetchone()
        return Page.model_validate_json(page), answer and json.loads(answer)

    def answers(self, judge: str) -> list[Answered]:
        query = "SELECT page, answer, at FROM pages WHERE judge = ? AND at IS NOT NULL ORDER BY number"
        with self.transaction() as db:
            rows = db.execute(query, [judge]).fetchall()
        return [Answered(Page.model_validate_json(page), json.loads(values), at) for page, values, at in rows]

    def last_active(self, judge: Judge) -> float:
        """The time of their last answer."""
        with self.transaction() as db:
            (at,) = db.execute("SELECT max(at) FROM pages WHERE judge = ?", [judge.name]).fetchone()
        return float(at or judge.started)

    def answer(self, judge: str, number: int, values: Values) -> None:
        """Only the judge's present page takes an answer."""
        with self.transaction() as db:
            if db.execute(
                "UPDATE judges SET answered = answered + 1, has_consented = has_consented OR ? "
                "WHERE name = ? AND answered = ?",
                [values.get(CONSENT) == AGREES, judge, number],
            ).rowcount:
                db.execute(
                    "UPDATE pages SET answer = ?, at = ? WHERE judge = ? AND number = ?",
                    [json.dumps(values), time.time(), judge, number],
                )

    def revise(self, judge: Judge, kind: str, revised: Callable[[Page], Page]) -> None:
        """Changes the judge's next page of this kind."""
        with self.transaction() as db:
            for number in range(judge.answered, judge.pages):
                if (page := self.page(judge.name, number)[0]).kind == kind:
                    change = "UPDATE pages SET page = ? WHERE judge = ? AND number = ?"
                    db.execute(change, [_text(revised(page)), judge.name, number])
                    return

    def erase(self, judge: Judge, why: Leaving) -> None:
        """Keeps only their handle, so that nobody who has read the debriefing can start again."""
        with self.transaction() as db:
            (handle,) = db.execute("SELECT handle FROM judges WHERE name = ?", [judge.name]).fetchone()
            db.execute("DELETE FROM judges WHERE name = ?", [judge.name])
            self.turn_away(None if why == "lapsed" else handle, why)

    def turn_away(self, handle: str | None, why: Leaving) -> None:
        with self.transaction() as db:
            db.execute("INSERT OR IGNORE INTO leavers VALUES (?, ?)", [handle, why])

    def scrub(self) -> None:
        """Truncates the write-ahead log, which still holds deleted rows."""
        with self._lock, suppress(sqlite3.Error):
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def why_left(self, handle: str) -> Leaving | None:
        with self.transaction() as db:
            row = db.execute("SELECT why FROM leavers WHERE handle = ?", [handle]).fetchone()
        return row[0] if row else None

    def leavers(self) -> Counter[Leaving]:
        with self.transaction() as db:
            return Counter(dict(db.execute("SELECT why, count(*) FROM leavers GROUP BY why").fetchall()))

    def _open(self, design: Design, writes: bool) -> None:
        first = f"INSERT INTO study VALUES ('{design}', '{secrets.token_hex(32)}', 0);"
        try:
            self._db = db = open_database(self._path, VERSION, _SCHEMA + first if writes else None)
            stored, secret = db.execute("SELECT design, secret FROM study").fetchone()
        except sqlite3.Error as error:
            raise StoreError(f"{self._path} cannot be opened: {error}.") from error
        if stored != design:
            raise InputError(f"{self._path} is of a {stored} study. For a {design} study, make a new folder.")
        self._secret = secret.encode()


def _text(page: Page) -> str:
    return page.model_dump_json(exclude_defaults=True)
