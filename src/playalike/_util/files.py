"""Writing that either happens whole or leaves the earlier file as it was."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playalike._util.disk import failing, move_into_place, replacing_file, scratch_in
from playalike._util.places import Place, format_place, is_url, local
from playalike._util.remote import remote, uploading
from playalike.core.errors import InputError


@contextmanager
def replacing(place: Place) -> Iterator[Path]:
    """A scratch path to write to, which replaces the file or the URL's object if the block ends well."""
    with uploading(place) as path, replacing_file(path) as scratch:
        yield scratch


@contextmanager
def staging(place: Place) -> Iterator[Path]:
    """A local path of the same name, for files that take their places if the block ends well."""
    if is_url(place):
        with uploading(place) as path:
            yield path
        return
    path = Path(os.path.abspath(place))  # noqa: PTH100
    with failing(Path(place)), scratch_in(path.parent) as scratch:
        scratch.mkdir()
        yield scratch / path.name
        for file in sorted(filter(Path.is_file, scratch.rglob("*"))):
            move_into_place(file, path.parent / file.relative_to(scratch))


def write_text(path: Place, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def check_place(folder: Place) -> None:
    """As `check_folder`, where a URL will do as well."""
    if not is_url(folder):
        return check_folder(Path(folder))
    if (target := remote(folder)).kind() == "file":
        raise InputError(f"{format_place(folder)} is a file, so it cannot be a folder. Choose another place.")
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
