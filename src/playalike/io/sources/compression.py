"""Files compressed with gzip, bzip2, xz or zstd, known by their first bytes."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from playalike.core.errors import InputError
from playalike.io.limits import UnpackBudget

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_OPENERS: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    rb"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    rb"BZh\d1AY&SY": bz2.BZ2File,
    rb"\xfd7zXZ\x00": lzma.LZMAFile,
    rb"\x28\xb5\x2f\xfd": zstd.ZstdFile,
}
_DAMAGE = (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, MemoryError)
"""The header of an xz file may ask for gigabytes."""
_MARK_BYTES = 16
_CHUNK_BYTES = 256 * 1024
_TRIAL_BYTES = 2 * 1024**2
_UNMEASURED_BYTES = 128 * 1024**2
"""More than this is measured before it is kept, so that a bomb is refused in little memory."""


class Unpacked(NamedTuple):
    content: bytes
    is_cut_short: bool = False


def strip_suffix(name: str) -> str:
    """A file's name without the ending of its compression."""
    return re.sub(r"\.(gz|bz2|xz|zst)$", "", name, flags=re.IGNORECASE)


def decompress(name: str, content: bytes, budget: UnpackBudget) -> Unpacked:
    """Content that is not compressed comes back as it is."""
    if _find_opener(content) is None:
        return Unpacked(content)
    kept, size, is_cut_short = io.BytesIO(), 0, False
    try:
        for chunk in _read_chunks(name, content, budget):
            if (size := size + len(chunk)) <= _UNMEASURED_BYTES:
                kept.write(chunk)
    except EOFError:
        is_cut_short = True
    if size > _UNMEASURED_BYTES:
        kept.seek(0)
        with suppress(EOFError):
            kept.writelines(_read_chunks(name, content, UnpackBudget(name, len(content))))
    return Unpacked(kept.getvalue(), is_cut_short)


def is_compressed(path: Path) -> bool:
    with path.open("rb") as file:
        return _find_opener(file.read(_MARK_BYTES)) is not None


def open_stream(path: Path, budget: UnpackBudget) -> io.BufferedReader:
    """Open a file that is decompressed as it is read. A truncated one ends in EOFError."""
    return io.BufferedReader(_MeteredStream(budget.name, path.open("rb"), budget), _CHUNK_BYTES)


def check_not_a_bomb(path: Path, name: str) -> None:
    """Unpack the start of a file that is to be streamed, which is far quicker than parsing it."""
    budget = UnpackBudget(name, path.stat().st_size, is_streamed=True)
    with path.open("rb") as file, suppress(EOFError):
        stream = _MeteredStream(name, file, budget)
        while file.tell() < _TRIAL_BYTES and stream.read(_CHUNK_BYTES):
            pass


class _MeteredStream(io.RawIOBase):
    def __init__(self, name: str, file: io.BufferedIOBase, budget: UnpackBudget) -> None:
        opener, size = _find_opener(file.read(_MARK_BYTES)), file.seek(0, io.SEEK_END)
        file.seek(0)
        self._name, self._file, self._budget = name, file, budget
        self._packed_size, self._position, self._size = size, 0, 0
        self._stream = opener(file) if opener else file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            # Unlike readinto, it hands over all that comes before a cut.
            size = self._stream.readinto1(buffer)
        except _DAMAGE:
            raise InputError(f"{self._name} is compressed, and damaged. Copy it again.") from None
        self._budget.spend(size, self._file.tell() - self._position)
        self._position, self._size = self._file.tell(), self._size + size
        self._budget.check_start(self._size, self._position, self._packed_size)
        return size

    def close(self) -> None:
        self._file.close()
        super().close()


def peek(file: io.BufferedIOBase, size: int) -> bytes:
    """Read the first decompressed bytes, and close the file."""
    start = b""
    with suppress(EOFError, InputError), _MeteredStream("", file, UnpackBudget("", size)) as stream:
        while len(start) < size and (more := stream.read(size - len(start))):
            start += more
    return start


def _find_opener(start: bytes) -> Callable[[Any], io.BufferedIOBase] | None:
    return next((opener for mark, opener in _OPENERS.items() if re.match(mark, start)), None)


def _read_chunks(name: str, content: bytes, budget: UnpackBudget) -> Iterator[bytes]:
    stream = _MeteredStream(name, io.BytesIO(content), budget)
    while chunk := stream.read(_CHUNK_BYTES):
        yield chunk
