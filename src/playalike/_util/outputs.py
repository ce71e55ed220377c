"""The rule for what a command may replace: its own earlier output, and nothing else unless told to.

An output is known by its content. So an input is safe under any spelling of its path, and a command
can be run again on any machine. Logs and clones must also lose nobody: see `io.overwriting` and
`clones.storage`.
"""

import gzip
import os
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from playalike._util.places import Place, format_place, is_url, url_of
from playalike._util.remote import fetched, remote
from playalike.core.errors import InputError

_OPENING_BYTES = 1024**2


class Output(NamedTuple):
    """A kind of file that commands write."""

    name: str
    recognises: Callable[[Path], bool]


def opens_with(pattern: bytes) -> Callable[[Path], bool]:
    def recognises(file: Path) -> bool:
        try:
            with (gzip.open if file.suffix.lower() == ".gz" else open)(file, "rb") as content:
                return re.match(pattern, content.read(_OPENING_BYTES), re.DOTALL) is not None
        except (OSError, EOFError, zlib.error):
            return False

    return recognises


OUR_PAGE = " · playalike</title>".encode()
PAGE = Output("a report", opens_with(rb"<!doctype html>.*?" + OUR_PAGE))
BUNDLE = Output("a model", lambda _: True)
"""Its name is ours alone, and a damaged one is mended by making it again."""


def refusal(place: Place, why: str) -> InputError:
    return InputError(
        f"{format_place(place)} {why}. Choose another place, or give --overwrite (overwrite=True in Python)."
    )


@contextmanager
def _existing(place: Place) -> Iterator[Path | None]:
    """A local copy of the file that is there, unless there is none or it is empty."""
    kind = remote(place).kind() if is_url(place) else os.path.isdir(place) and "directory"  # noqa: PTH112
    if kind == "directory":
        raise InputError(f"{format_place(place)} is a folder. Choose another name for the file.")
    if kind is None:
        yield None
        return
    with fetched(place) as file:
        yield file if os.path.isfile(file) and file.stat().st_size else None  # noqa: PTH113


def check_output(place: Place, output: Output, overwrite: bool = False) -> bool:
    """Refuse a place that holds anything else. Says whether it holds an earlier output."""
    try:
        with _existing(place) as file:
            is_own = file is not None and output.recognises(file)
    except InputError:
        # The right to write at a URL need not come with the right to read.
        if overwrite and is_url(place):
            return False
        raise
    if file is not None and not is_own and not overwrite:
        raise refusal(place, f"is not {output.name} that playalike wrote, and would be lost")
    return is_own


class Claim:
    """The files that a command is about to write. Make it before any long work, since it checks them."""

    def __init__(self, outputs: Mapping[Path, Output], overwrite: bool = False) -> None:
        self.earlier = [place for place, output in outputs.items() if check_output(place, output, overwrite)]
        self.is_met = False
        """Whether an earlier output was among the logs, and left out."""

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Logs that are read within the block are without the earlier outputs."""
        token = _claim.set(self)
        try:
            yield
        finally:
            _claim.reset(token)


_claim = ContextVar[Claim | None]("claim", default=None)


def is_earlier_output(place: Place) -> bool:
    claim = _claim.get()
    if claim is None or not any(is_same(place, output) for output in claim.earlier):
        return False
    claim.is_met = True
    return True


def is_same(one: Place, other: Place) -> bool:
    one, other = resolved(one), resolved(other)
    try:
        return one == other or one.samefile(other)
    except OSError:
        return False


def resolved(place: Place) -> Path:
    """One spelling for each place, whether or not anything is there."""
    text = re.sub(r"^(file|local)://", "", url_of(place) or os.fspath(place))
    if is_url(text):
        return Path(os.path.normpath(format_place(text)))
    return Path(os.path.realpath(os.path.expanduser(text)))  # noqa: PTH111
