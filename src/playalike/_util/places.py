"""Places, which are local paths or fsspec URLs: telling them apart, joining them and showing them.

`Path("s3://a/b")` is `s3:/a/b`, and a command's arguments are such paths, so that form is a URL here too.
"""

import os
import re
from pathlib import Path, PurePath
from typing import TypeAlias

from playalike.core.errors import InputError

Place: TypeAlias = str | os.PathLike[str]

_SCHEME = r"[a-zA-Z][a-zA-Z0-9+_-]+"
"""Two letters at least, since one is a Windows drive."""
_URL = re.compile(rf"(?:{_SCHEME}::)*{_SCHEME}:(?:/|$)")
_SHORTENED = re.compile(rf"(^|::)({_SCHEME}):(?:/(?!/)|$)")
_HOSTLESS = ("file", "local")
_LOGIN = re.compile(rf"({_SCHEME}:/+)([^/\s:]*:\S*|[^/\s]+)@")
_QUERY = re.compile(rf"({_SCHEME}:/[^\s?]*)\?(\S*=\S*)")


def url_of(place: Place) -> str | None:
    """The URL as it was typed, or None for a local path."""
    text = place.as_posix() if isinstance(place, PurePath) else os.fspath(place)
    if not _URL.match(text):
        return None
    return _SHORTENED.sub(lambda part: f"{part[1]}{part[2]}://{'/' * (part[2] in _HOSTLESS)}", text)


def is_url(place: Place) -> bool:
    return url_of(place) is not None


def format_place(place: Place, absolute: bool = False) -> str:
    """For a message or a result: a URL is without its credentials."""
    if (url := url_of(place)) is not None:
        # Here the URL's end is known, so a password may have spaces.
        return without_credentials(url.replace(" ", "\0")).replace("\0", " ")
    return str(Path(place).resolve() if absolute else Path(place))


def without_credentials(text: str) -> str:
    """Any text, with the login and the query of each URL in it starred out."""
    return _QUERY.sub(r"\1?***", _LOGIN.sub(r"\1***@", text))


def inside(folder: Place, name: str) -> Place:
    if (url := url_of(folder)) is None:
        return Path(folder) / name
    # In a chain such as zip://a::s3://b, the first link is the one that has our files.
    first, chained, rest = url.partition("::") if "://" in url.partition("::")[0] else (url, "", "")
    path, asks, query = first.partition("?")
    return f"{path.removesuffix('/')}/{name}{asks}{query}{chained}{rest}"


def local(place: Place, why: str = "this must be on a local disk") -> Path:
    if is_url(place):
        raise InputError(f"{format_place(place)} is a URL, and {why}. Name a local path.")
    return Path(place)
