"""From the paths that a user names (files, folders, globs, archives, URLs) to the contents of their logs."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple, Self

from playalike._util.outputs import is_earlier_output
from playalike.core.errors import InputError, Note, counted
from playalike.io import limits
from playalike.io.limits import UnpackBudget
from playalike.io.options import LogOptions
from playalike.io.readers import journal, lerobot, minari, parquet
from playalike.io.readers.delimited import DELIMITED
from playalike.io.readers.foreign import explain_content
from playalike.io.readers.json_text import JSON
from playalike.io.readers.minari.metadata import METADATA
from playalike.io.readers.npz import NPZ
from playalike.io.readers.npz.arrays import measure_arrays
from playalike.io.readers.registry import by_suffix, detect_format, explain_foreign, find_by_content
from playalike.io.readers.text import read_ascii
from playalike.io.readers.xlsx import XLSX
from playalike.io.sheet import File, Format, Sheet
from playalike.io.sources import archives
from playalike.io.sources.compression import decompress, peek, strip_suffix
from playalike.io.sources.files import FileSet

_HIDDEN = (".", "~$", "__MACOSX")
_LEFTOVERS = (".bak", ".old", ".orig", ".tmp", ".part", ".crdownload", "~")
_TEXT_ENDINGS = (".txt", ".log", ".dat", ".data", ".out")
_PAPERWORK = re.compile(
    r"readme|licen[cs]e|copying|notice|authors|change(log|s)|(make|docker)file", re.IGNORECASE
)
_START_BYTES = 64 * 1024
_LINE_BY_LINE = (DELIMITED, JSON, journal.JOURNAL)


class DataSetLayout(NamedTuple):
    data: str
    """A pattern for the path of a file of play, from the data set's folder."""
    description: str
    others: tuple[str, ...]
    """Files and folders that belong to it, and are passed over without a word."""
    read: Callable[[bytes, str, bytes, LogOptions], Sequence[Sheet]]
    """As a format's, with the description in front."""


_LAYOUTS = (
    DataSetLayout(r"[^/]+\.hdf5(\.\w+)?", METADATA, (), minari.read),
    DataSetLayout(
        r"data/chunk-\d+/[^/]+\.parquet",
        "meta/info.json",
        ("meta", "videos", "images", "README.md", ".gitattributes", ".git", ".cache"),
        lerobot.read,
    ),
)


class DataSet(NamedTuple):
    folder: Path
    layout: DataSetLayout

    @property
    def description(self) -> Path:
        return self.folder / self.layout.description

    @property
    def companions(self) -> list[Path]:
        return [self.description, *(self.folder / other for other in self.layout.others)]

    def format(self, description: bytes) -> Format:
        return Format((), partial(self.layout.read, description))


def find_data_set(path: Path, exists: Callable[[Path], bool]) -> DataSet | None:
    """The data set that this file of play belongs to, if any. Its paths are absolute."""
    for layout in _LAYOUTS:
        if found := re.fullmatch(rf"(.*/){layout.data}", path.absolute().as_posix()):
            data_set = DataSet(Path(found[1]), layout)
            if exists(data_set.description):
                return data_set
    return None


class LogFile(NamedTuple):
    file: File
    format: Format
    is_named: bool
    """Whether the user named it, rather than its folder or its archive."""
    is_piece: bool = False
    """A large file, or a piece of one. It is a batch by itself."""


class Finder(FileSet):
    """Keeps the files that may be logs, unpacks them, and detects the format of each."""

    def __init__(self, salvage: bool) -> None:
        super().__init__()
        self.notes: list[Note] = []
        self.foreign: dict[str, str] = {}
        """For each known kind of file that was passed over, a message about the first."""
        self._salvage = salvage
        self._passed_over: list[Path] = []
        self._companions: set[Path] = set()

    @property
    def passed_over(self) -> list[str]:
        return [self._name(path) for path in self._passed_over if not self._is_companion(path)]

    def __iter__(self) -> Iterator[Iterator[LogFile]]:
        """The logs in each file on disk."""
        data_sets = self._find_data_sets((path for path, _ in self._files.values()), os.path.isfile)
        for path, is_named in self._files.values():
            if data_set := data_sets.get(path):
                format = data_set.format(_read_bytes(data_set.description))
                yield (log._replace(format=format) for log in list(self._read_whole(path, is_named)))
            elif not self._is_companion(path):
                yield self._logs_in(path, is_named)

    def _find_data_sets(self, paths: Iterable[Path], exists: Callable[[Path], bool]) -> dict[Path, DataSet]:
        data_sets = {path: data_set for path in paths if (data_set := find_data_set(path, exists))}
        self._companions.update(path for each in set(data_sets.values()) for path in each.companions)
        return data_sets

    def _is_companion(self, path: Path) -> bool:
        """Whether it is a part of a data set that holds no play."""
        return bool(self._companions) and not self._companions.isdisjoint(
            [path.absolute(), *path.absolute().parents]
        )

    def _with(self, files: dict[Path, tuple[Path, bool]]) -> Self:
        other = super()._with(files)
        other.notes, other._passed_over = [], []
        return other

    def _wants(self, path: Path, inner: PurePath) -> bool:
        has_become_a_log = path.suffix == journal.SUFFIX and path.with_suffix("").exists()
        return not has_become_a_log and self._admit(path, inner, path)

    def _admit(self, path: Path, inner: PurePath, source: Path | bytes) -> bool:
        """Whether to read a file that came with a folder or an archive. If not, it is passed over."""
        if not any(part.startswith(_HIDDEN) for part in inner.parts) and not inner.name.lower().endswith(
            _LEFTOVERS
        ):
            if by_suffix(inner) or archives.has_suffix(inner.name):
                return True
            start = read_start(source)
            format = find_by_content(start)
            if format is None and (explanation := explain_foreign(inner, start)):
                self.foreign.setdefault(explanation, f"{self._name(path)} {explanation}")
            # Too many files that are no logs open with a bracket.
            elif format not in (None, JSON) or (_may_be_any_text(inner) and (format or _is_table(start))):
                return True
        if not is_earlier_output(self._name(path)):
            self._passed_over.append(path)
        return False

    def _logs_in(self, path: Path, is_named: bool) -> Iterator[LogFile]:
        if loaded := parquet.load_in_place(name := self._name(path), path):
            return iter([LogFile(File(name, parquet.MARK), loaded, is_named, is_piece=True)])
        return self._read_whole(path, is_named)

    def _read_whole(self, path: Path, is_named: bool) -> Iterator[LogFile]:
        try:
            content = _read_bytes(path)
        except InputError:
            # A journal is replaced by its log at any moment.
            if path.suffix != journal.SUFFIX or not path.with_suffix("").exists():
                raise
            content = _read_bytes(path := path.with_suffix(""))
        name = self._name(path)
        budget = UnpackBudget(name, len(content))
        content, is_cut_short = decompress(name, content, budget)
        if not is_archive(path, content):
            yield self._log(path, content, is_cut_short, is_named)
            return
        archive = archives.unpack(name, content, budget)
        del content
        if archive.is_cut_short and not archive.files:
            raise InputError(f"{name} is cut short before the end of its first file. Copy it again.")
        if is_cut_short or archive.is_cut_short:
            self._cut_short(name, f"the {counted(len(archive.files), 'whole file')} in it")
        yield from self._logs_in_archive(path, archive, budget)

    def _logs_in_archive(
        self, path: Path, archive: archives.Archive, budget: UnpackBudget
    ) -> Iterator[LogFile]:
        folder = path.resolve().parent
        unpacked_to = (folder, folder / archives.folder_name(path.name))
        members = {path.absolute() / inner: inner for inner in archive.files}
        data_sets = self._find_data_sets(members, members.__contains__)
        formats = {each: each.format(archive.files[members[each.description]]) for each in data_sets.values()}
        for inner in sorted(archive.files):
            packed, member = archive.files.pop(inner), path / inner
            if self._is_companion(member) or not self._admit(member, inner, packed):
                continue
            if any(
                copy / inner in self._files and _read_bytes(copy / inner) == packed for copy in unpacked_to
            ):
                continue
            content, is_cut_short = decompress(self._name(member), packed, budget)
            if is_archive(inner, content):
                raise InputError(
                    f"{self._name(path)}: {inner} is an archive inside an archive. "
                    "Unpack the outer one, and name the folder."
                )
            log = self._log(member, content, is_cut_short, is_named=False)
            measure = measure_arrays if log.format is NPZ else archives.measure_zip
            if size := measure(content):
                budget.spend(size, len(packed))
            data_set = data_sets.get(member.absolute())
            yield log._replace(format=formats[data_set]) if data_set else log

    def _log(self, path: Path, content: bytes, is_cut_short: bool, is_named: bool) -> LogFile:
        format = detect_format(path, content) or DELIMITED
        if is_cut_short:
            self._cut_short(self._name(path), "what comes before the cut")
            if format in _LINE_BY_LINE:
                # Half a line could pass for a whole one: 0.2 for 0.25.
                content = content.rpartition(b"\n")[0] or content
        return LogFile(File(self._name(path), content), format, is_named)

    def _cut_short(self, name: str, rest: str) -> None:
        if not self._salvage:
            raise InputError(f"{name} is cut short. Copy it again, or read {rest} with --salvage.")
        self.notes.append(Note("salvaged", f"{name} is cut short. Read {rest}."))


def _may_be_any_text(path: PurePath) -> bool:
    """Whether the name ends in .txt or the like, or in nothing. A number after a dot is no ending."""
    suffix = PurePath(strip_suffix(path.name)).suffix.lower()
    return (suffix in _TEXT_ENDINGS or not suffix[1:2].isalpha()) and not _PAPERWORK.match(path.name)


def _is_table(start: bytes) -> bool:
    """Whether this is text, most of whose first lines have the same number of cells."""
    lines = [line for line in read_ascii(start).splitlines()[:50] if line.strip()]
    if any(re.search(r"[\x01-\x08\x0e-\x19]", line) for line in lines):
        return False
    for separator in ",;\t|":
        widths = Counter(len(next(csv.reader([line], delimiter=separator))) for line in lines)
        if any(width > 1 and count >= max(2, len(lines) * 2 / 3) for width, count in widths.items()):
            return True
    return False


def is_archive(path: PurePath, content: bytes) -> bool:
    """Whether it is an archive of files. Workbooks, .npz files and some foreign formats are zips too."""
    if not archives.is_archive(content):
        return False
    formats = (find_by_content(content), by_suffix(path))
    is_other = NPZ in formats or (content.startswith(b"PK") and explain_content(content[:_START_BYTES]))
    return XLSX not in formats and (archives.has_suffix(path.name) or not is_other)


def read_start(source: Path | bytes) -> bytes:
    try:
        return peek(io.BytesIO(source) if isinstance(source, bytes) else source.open("rb"), _START_BYTES)
    except OSError:
        return b""


def _read_bytes(path: Path) -> bytes:
    try:
        limits.check_unpacked(str(path), path.stat().st_size, path.stat().st_size)
        if path.is_char_device():
            raise InputError(f"{path} is a device. Name a file or a folder of logs.")
        return path.read_bytes()
    except FileNotFoundError:
        unfinished = journal.journal_of(path) if path.name else path
        way = (
            f"Its recording was not closed: read {unfinished}." if unfinished.exists() else "Check the path."
        )
        if path.name == str(path) and not path.suffix:
            way += " If it is a column, join those of one option with commas, not spaces."
        raise InputError(f"{path} does not exist. {way}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its rights.") from None
