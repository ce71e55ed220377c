"""The formats that are installed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import PurePath
from typing import NoReturn

from playalike.core.errors import InputError
from playalike.io.errors import NotALogError
from playalike.io.options import LogOptions
from playalike.io.readers import foreign
from playalike.io.sheet import Format
from playalike.io.sources.compression import strip_suffix
from playalike.sim import registry

OPENING_BYTES = 4096


@cache
def formats() -> dict[str, Format]:
    return {name: registry.find("format", name) for name in registry.names("format")}


def by_suffix(path: PurePath) -> Format | None:
    name = strip_suffix(path.name).lower()
    return next((format for format in formats().values() if name.endswith(format.suffixes)), None)


def find_by_content(content: bytes) -> Format | None:
    return next((format for format in formats().values() if format.recognises(content[:OPENING_BYTES])), None)


def detect_format(path: PurePath, content: bytes) -> Format | None:
    """Detect the format by the first bytes, or else by the ending. A foreign one raises when it is read."""
    known, named = find_by_content(content), by_suffix(path)
    if known is None and (explanation := explain_foreign(path, content)):
        return Format((), partial(_refuse, explanation))
    return known or named


def explain_foreign(path: PurePath, content: bytes) -> str | None:
    """A file that ends like a binary log is left to that log's reader, and so is never passed over."""
    start, named = content[:OPENING_BYTES], by_suffix(path)
    if named is None:
        return foreign.explain_content(start) or foreign.explain_text(
            PurePath(strip_suffix(path.name)), start
        )
    return foreign.explain_content(start) if named in (formats()["csv"], formats()["json"]) else None


def _refuse(explanation: str, name: str, content: bytes, options: LogOptions) -> NoReturn:
    raise NotALogError(f"{name} {explanation}")


@contextmanager
def importing_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{purpose} needs a package that is not installed ({error.name}). "
            f'Get it with: pip install "playalike[{extra}]"'
        ) from error
