"""The arrays in a file. Their headers are checked before any is loaded, and nothing is unpickled."""

import io
import math
import zipfile
from dataclasses import dataclass, field
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from playalike.core.errors import InputError
from playalike.io import limits
from playalike.io.names import escape_name
from playalike.io.sources import archives

Array = NDArray[Any]
Arrays = dict[str, Array]
_DAMAGE = (*archives.DAMAGE, EOFError, SyntaxError, TokenError, TypeError)


@dataclass
class NpzContents:
    arrays: Arrays = field(default_factory=dict)
    """By their names, with dots for slashes."""
    images: list[str] = field(default_factory=list)
    objects: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)


def load_arrays(name: str, content: bytes) -> NpzContents:
    try:
        with archives.open_zip(name, content) as archive:
            contents, entries = _survey(name, archive)
            limits.check_unpacked(name, sum(entry.file_size for entry in entries.values()), len(content))
            for key, entry in entries.items():
                with archive.open(entry) as file:
                    array = npy.read_array(file, allow_pickle=False)
                parts = {f"{key}.{part}": array[part] for part in array.dtype.names or ()}
                contents.arrays |= parts or {key: array}
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{name} is not a whole .npz file. Copy it, or save it again.") from None
    return contents


def measure_arrays(content: bytes) -> int:
    """Of the arrays that would be loaded. A damaged file is refused when it is read."""
    try:
        with archives.open_zip("", content) as archive:
            return sum(entry.file_size for entry in _survey("", archive)[1].values())
    except (InputError, *_DAMAGE):
        return 0


def _survey(name: str, archive: zipfile.ZipFile) -> tuple[NpzContents, dict[str, zipfile.ZipInfo]]:
    """What is left out, and the entries that are to be loaded."""
    contents, entries = NpzContents(), {}
    for entry in archives.list_files(name, archive):
        if entry.filename.endswith(".npy"):
            key = escape_name(entry.filename.removesuffix(".npy").replace("/", "."))
            with archive.open(entry) as file:
                shape, dtype = _read_header(file)
            if dtype.hasobject:
                contents.objects.append(key)
            elif math.prod(shape) * max(dtype.itemsize, 1) > entry.file_size or min(shape, default=0) < 0:
                raise ValueError
            elif not math.prod(shape):
                contents.empty.append(key)
            elif _is_image(shape, dtype):
                contents.images.append(key)
            else:
                entries[key] = entry
    return contents, entries


def _read_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    # NumPy would read as long a header as the file claims before it refused it.
    start = io.BytesIO(file.read(2**14))
    read = npy.read_array_header_1_0 if npy.read_magic(start) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read(start)
    return shape, dtype


def _is_image(shape: tuple[int, ...], dtype: np.dtype[Any]) -> bool:
    """Three axes may as well be [episodes, steps, numbers], and so there only bytes are pixels."""
    is_grey = len(shape) == 3 and dtype == np.uint8 and min(shape[1:]) >= 32
    has_sides = len(shape) > 3 and sorted(shape[-3:])[1] >= 16
    return (is_grey or has_sides) and math.prod(shape[1:][-3:]) > limits.LIST_ITEMS
