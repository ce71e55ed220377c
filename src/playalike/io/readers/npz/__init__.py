"""NumPy's .npz files of named arrays, as users of Gymnasium and its learning libraries save them."""

import re

from playalike.io.options import LogOptions
from playalike.io.sheet import Format, Sheet


def _read(name: str, content: bytes, options: LogOptions) -> list[Sheet]:
    from playalike.io.readers.npz.reading import read

    return [read(name, content, options)]


def _recognises(start: bytes) -> bool:
    """A zip whose first file is an array, and not in a folder."""
    first = start[30 : 30 + int.from_bytes(start[26:28], "little")]
    return start.startswith(b"PK\x03\x04") and re.fullmatch(rb"[^/]+\.npy", first) is not None


NPZ = Format((".npz",), _read, _recognises)
