"""An SQLite file that one process writes, that outlasts a power cut, and that keeps nothing deleted."""

import sqlite3
from contextlib import ExitStack
from pathlib import Path, PurePath

from filelock import BaseFileLock, FileLock, Timeout

from playalike.core.errors import InputError, check_version

_SETTINGS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",
    "secure_delete = ON",
    "foreign_keys = ON",
)


def lock_folder(folder: Path, in_use: InputError) -> BaseFileLock:
    """The right to write in the folder, which any thread may release. Raises `in_use` if another has it."""
    claim = FileLock(folder.absolute() / ".lock", timeout=0, thread_local=False)
    try:
        claim.acquire()
    except Timeout:
        raise in_use from None
    except OSError as error:
        raise InputError(f"{folder} cannot be written to: {error.strerror}.") from None
    return claim


def open_database(file: Path | None, version: int, schema: str | None = None) -> sqlite3.Connection:
    """For any thread, one at a time. `schema` sets up a new file; without one, it is only read.

    With no file it is in memory.
    """
    address = ":memory:" if file is None else f"{uri_of(file.absolute())}?mode={'rwc' if schema else 'ro'}"
    db = sqlite3.connect(address, uri=True, check_same_thread=False)
    with ExitStack() as on_failure:
        on_failure.callback(db.close)
        (found,) = db.execute("PRAGMA user_version").fetchone()
        check_version(file, found, version)
        if schema:
            db.executescript("".join(f"PRAGMA {setting};" for setting in _SETTINGS))
            if not found:
                db.executescript(f"BEGIN; {schema} PRAGMA user_version = {version}; COMMIT")
        on_failure.pop_all()
    return db


def uri_of(file: PurePath) -> str:
    """SQLite refuses a host in a URI, so a Windows network path goes whole into the URI's path."""
    uri = file.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def open_read_only(file: Path) -> sqlite3.Connection:
    """Anyone's database, to be read without leaving working files beside it."""
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{uri_of(file.absolute())}?{mode}", uri=True)
