"""Scratch files on a local disk, and moving them into place so that a crash loses nothing."""

import errno
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from playalike.core.errors import InputError

SCRATCH = re.compile(r"\.[0-9a-f]{12}\.(part|lock)")
"""The name of what a writer has not finished, or of the lock that it holds meanwhile."""
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def move_into_place(scratch: Path, path: Path) -> None:
    with scratch.open("rb+") as written:
        sync(written.fileno())
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        shutil.copymode(path, scratch)  # A private file stays so.
    scratch.replace(path)
    sync_folder(path.parent)


@contextmanager
def failing(path: Path) -> Iterator[None]:
    """Say in plain words why the block could not write there."""
    try:
        yield
    except OSError as error:
        name = Path(*(part for part in path.parts if not SCRATCH.fullmatch(part)))
        way = "Make room, or choose" if error.errno in NO_ROOM else "Choose"
        raise InputError(
            f"{name} cannot be written: {error.strerror or error}. {way} another place."
        ) from error


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A new name for a file or a folder. What has it goes with the block, or else with the next write."""
    folder.mkdir(parents=True, exist_ok=True)
    clear_scratch(folder)
    scratch = folder / f".{secrets.token_hex(6)}.part"
    with ExitStack() as stack:
        stack.callback(_remove, scratch.with_suffix(".lock"))
        # Where there are no locks, nobody clears anything either.
        stack.enter_context(_locking(scratch))
        stack.callback(_remove, scratch)
        yield scratch


def clear_scratch(folder: Path) -> None:
    """Remove what killed writers have left. The system frees a lock however its process ends."""
    with suppress(OSError):
        for name in os.listdir(folder):  # noqa: PTH208
            if name.endswith(".part") and SCRATCH.fullmatch(name):
                with _locking(scratch := folder / name) as is_abandoned:
                    if is_abandoned:
                        _remove(scratch)
                if is_abandoned:
                    _remove(scratch.with_suffix(".lock"))


@contextmanager
def _locking(scratch: Path) -> Iterator[bool]:
    from filelock import FileLock

    with ExitStack() as stack:
        is_locked = False
        with suppress(OSError, NotImplementedError):
            stack.enter_context(FileLock(scratch.with_suffix(".lock"), timeout=0))
            is_locked = True
        yield is_locked


def _remove(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def sync(handle: int) -> None:
    """Make an open file survive a power cut. On macOS, `fsync` leaves it in the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        # Some network drives do not have it.
        with suppress(OSError):
            fcntl.fcntl(handle, fcntl.F_FULLFSYNC)
            return
    os.fsync(handle)


def sync_folder(folder: Path) -> None:
    """Make a new name in it survive a power cut, on systems that let a folder be opened."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            sync(handle)
        finally:
            os.close(handle)


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """A scratch path to write to, which replaces the file if the block ends well."""
    with failing(path), scratch_in(path.parent) as scratch:
        scratch.touch()
        yield scratch
        move_into_place(scratch, path)
