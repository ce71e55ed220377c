"""Unity ML-Agents demonstrations: .demo files."""

import re
from collections.abc import Sequence
from pathlib import Path

from playalike.core.errors import Note
from playalike.core.plays import Plays
from playalike.io.options import LogOptions
from playalike.io.sheet import Format, Sheet

_OPENING = re.compile(
    rb"(?=[\x02-\x20][\x08\x12])"  # The header's length, and the tag of its version or its name.
    rb".{33}[\x80-\xff]{0,2}[\x01-\x7f]"  # After the header's room, the behaviour's length
    rb"[\x08\x10\x18\x1a\x2a\x30\x3a\x40\x4a]",  # and the tag of one of its fields.
    re.DOTALL,
)


def _read(name: str, content: bytes, options: LogOptions) -> list[Sheet]:
    from playalike.io.readers.unity.reading import read

    return [read(name, content, options)]


def _write(plays: Plays, path: Path) -> Sequence[Note]:
    from playalike.io.readers.unity.writing import write

    return write(plays, path)


UNITY = Format((".demo",), _read, lambda start: _OPENING.match(start) is not None, _write)
