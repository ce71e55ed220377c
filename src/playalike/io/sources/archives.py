"""The files in a zip or tar archive. They are read in memory, and nothing is ever extracted."""

import io
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from playalike.core.errors import InputError
from playalike.io import limits
from playalike.io.limits import UnpackBudget
from playalike.io.sources.compression import strip_suffix

SUFFIXES = (".zip", ".tar", ".tgz", ".tbz2", ".txz")
DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    ValueError,
    OverflowError,
    RuntimeError,
)

_ZIP_FILE, _ZIP_INDEX_ENTRY, _ZIP_END = b"PK\x03\x04", b"PK\x01\x02", b"PK\x05\x06"
_ENCRYPTED = 0x1
_TAR_HEADER = np.dtype(
    {"names": ["type", "mark"], "formats": ["S1", "S5"], "offsets": [156, 257], "itemsize": 512}
)
_TAR_HEADER_BYTES = 64 * 1024
_TAR_SHARED_FIELDS = 32
"""tarfile copies these into every entry."""

Members = Iterator[tuple[str, bytes]]
"""Each file's path and content. It raises EOFError where the archive was cut short."""


class Archive(NamedTuple):
    files: dict[PurePosixPath, bytes]
    """Those that are whole."""
    is_cut_short: bool


def is_archive(content: bytes) -> bool:
    return content.startswith((_ZIP_FILE, _ZIP_END)) or content.startswith((b"ustar\0", b"ustar  "), 257)


def has_suffix(name: str) -> bool:
    return strip_suffix(name).lower().endswith(SUFFIXES)


def folder_name(name: str) -> str:
    """An archive stands for the folder that it would unpack to."""
    return strip_suffix(name).rpartition(".")[0] if has_suffix(name) else name


def unpack(name: str, content: bytes, budget: UnpackBudget) -> Archive:
    is_zip = content.startswith((_ZIP_FILE, _ZIP_END))
    members = _read_zip(name, content, budget) if is_zip else _read_tar(name, content)
    files = {}
    try:
        for path, member in members:
            # As in unpacking, a later file takes the place of an earlier one.
            files[_confine_path(name, path)] = member
    except EOFError:
        return Archive(files, is_cut_short=True)
    except InputError:
        raise
    except DAMAGE:
        raise InputError(f"{name} is an archive that is damaged. Copy or pack it again.") from None
    return Archive(files, is_cut_short=False)


def measure_zip(content: bytes) -> int:
    """The unpacked size that a zip, such as a workbook, declares. It is 0 for any other file."""
    if content.startswith(_ZIP_FILE):
        with suppress(InputError, *DAMAGE), open_zip("", content) as file:
            return sum(entry.file_size for entry in file.infolist())
    return 0


def _confine_path(name: str, path: str) -> PurePosixPath:
    """Make a member's path relative, so that it cannot lead out of its archive."""
    text = path.encode(errors="replace").decode().replace("\0", "")
    parts = [part for part in re.split(r"[/\\]", text) if part not in ("", ".", "..")]
    if len(parts) > limits.NESTING:
        raise InputError(
            f"{name} has folders nested deeper than the limit of {limits.NESTING} levels. "
            "Pack the folder of logs by itself."
        )
    return PurePosixPath(*parts or ["_"])


def _special_file_error(name: str, path: str, what: str) -> InputError:
    return InputError(
        f"{name}: {path} is {what}, and only plain files are read from an archive. "
        "Unpack it and name the folder, or pack the files themselves."
    )


def open_zip(name: str, content: bytes) -> zipfile.ZipFile:
    # Counted before the index is parsed, which takes many times its size.
    limits.check_members(name, content.count(_ZIP_INDEX_ENTRY))
    return zipfile.ZipFile(io.BytesIO(content))


def list_files(name: str, archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """List a zip's files, and refuse it if any is unsafe to read."""
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
    for entry in entries:
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise _special_file_error(name, entry.filename, "a link")
        if entry.flag_bits & _ENCRYPTED:
            raise _special_file_error(name, entry.filename, "locked with a password")
        # zipfile unpacks its other methods without regard to the size that was declared.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _special_file_error(name, entry.filename, "packed by another method than deflate")
    return entries


def read_file(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Unlike `ZipFile.read`, it unpacks no more than was declared."""
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)


def _read_zip(name: str, content: bytes, budget: UnpackBudget) -> Members:
    if not zipfile.is_zipfile(io.BytesIO(content)):
        raise InputError(
            f"{name} is cut short, and cannot be opened as a workbook or a zip. Copy it again. "
            "A tool such as `zip -FF` may save a zip's whole files."
        )
    with open_zip(name, content) as archive:
        entries = list_files(name, archive)
        for entry in entries:
            budget.spend(entry.file_size, entry.compress_size)
        yield from ((entry.filename, read_file(archive, entry)) for entry in entries)


class _TarHeaders(io.BytesIO):
    """Guards tarfile, which would trust a header's size, and take a truncated archive for a whole one."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= _TAR_HEADER_BYTES:
            raise tarfile.ReadError
        if len(header := super().read(size)) < size:
            raise EOFError
        return header


def _read_tar(name: str, content: bytes) -> Members:
    # Counted before tarfile parses them, which takes seconds.
    blocks = np.frombuffer(content, _TAR_HEADER, len(content) // tarfile.BLOCKSIZE)
    is_member = (blocks["mark"] == b"ustar") & np.isin(blocks["type"], [tarfile.REGTYPE, tarfile.DIRTYPE])
    limits.check_members(name, int(is_member.sum()))
    with tarfile.TarFile(fileobj=_TarHeaders(content)) as archive:
        for count, entry in enumerate(archive, 1):
            limits.check_members(name, count)
            if entry.issym() or entry.islnk():
                raise _special_file_error(name, entry.name, "a link")
            if entry.issparse():
                raise _special_file_error(name, entry.name, "a sparse file")
            if entry.size < 0 or len(archive.pax_headers) > _TAR_SHARED_FIELDS:
                raise tarfile.ReadError
            if entry.offset_data + entry.size > len(content):
                raise EOFError
            if entry.isfile():
                yield entry.name, content[entry.offset_data : entry.offset_data + entry.size]
        # tarfile also stops, without a word, at a broken header.
        if any(content[archive.offset : archive.offset + tarfile.BLOCKSIZE]):
            raise tarfile.ReadError
