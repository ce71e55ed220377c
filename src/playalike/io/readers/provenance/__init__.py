"""The provenance graphs of PinGU and Prov Viewer, by the GEMS group of Universidade Federal Fluminense."""

import re
from collections.abc import Sequence
from pathlib import Path

from playalike.core.errors import Note
from playalike.core.plays import Plays
from playalike.io.options import LogOptions
from playalike.io.sheet import Format, Sheet

_OPENING = re.compile(rb"[\xef\xbb\xbf\xff\xfe\s]*(<[?!].*)?(<|<!DOCTYPE\s+)provenancedata\b", re.DOTALL)


def _recognises(start: bytes) -> bool:
    # Without its zeros, this much of UTF-16 is ASCII.
    return _OPENING.match(start.replace(b"\0", b"")) is not None


def _read(name: str, content: bytes, options: LogOptions) -> Sequence[Sheet]:
    from playalike.io.readers.provenance.sheets import read

    return read(name, content, options)


def _write(plays: Plays, path: Path) -> Sequence[Note]:
    from playalike.io.readers.provenance.recording import write

    return write(plays, path)


PROVENANCE = Format((".xml",), _read, _recognises, _write)
