"""Writing that either happens whole or leaves the earlier file as it was."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playalike.core.errors import InputError
from playalike.core.places import Place, is_url, local, remote, shown, uploading


@contextmanager
def replacing(place: Place) -> Iterator[Path]:
    """A scratch path to write to, which replaces the file or the URL's object if the block ends well."""
    with uploading(place) as path, _replacing(path) as scratch:
        yield scratch


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    scratch = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
        sync_folder(path.parent)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. Choose another place."
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def sync_folder(folder: Path) -> None:
    """Make a new name in it survive a power cut, on systems that let a folder be opened."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def write_text(path: Place, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def check_place(folder: Place) -> None:
    """As `check_folder`, where a URL will do as well."""
    if not is_url(folder):
        return check_folder(Path(folder))
    if (target := remote(folder)).kind() == "file":
        raise InputError(f"{shown(folder)} is a file, so it cannot be a folder. Choose another place.")
    try:
        (probe := target.at(name := f".{secrets.token_hex(6)}.part")).write(b"")
    except InputError as error:
        raise InputError(str(error).replace(f"/{name}", "")) from None
    # The right to write need not come with the right to delete.
    with suppress(InputError):
        probe.remove()
    return None


def check_folder(folder: Path) -> None:
    """Refuse, before any long work, a place that results could not be written to."""
    local(folder)
    nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, so {folder} cannot be a folder. Choose another place.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError:
        raise InputError(f"{nearest} cannot be written to. Choose another place.") from None
