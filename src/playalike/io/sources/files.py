"""Expands the paths, folders, globs and URLs that a user names into files on disk."""

import glob
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from copy import copy as shallow_copy
from pathlib import Path, PurePath
from typing import Self

from playalike._util.outputs import is_earlier_output
from playalike._util.places import Place, format_place, is_url, url_of
from playalike._util.remote import fetched

_WILD_END = re.compile(r"/([^/]*[*?\[][^@]*)?$")
_FILES_WORTH_A_PROGRESS_BAR, _BYTES_WORTH_A_PROGRESS_BAR = 200, 64 * 1024**2


class FileSet(ABC):
    """What is at a URL is copied to the temporary folder, until the set is closed."""

    def __init__(self) -> None:
        self._files: dict[Path, tuple[Path, bool]] = {}
        """By its resolved path, each file's path as found, and whether the user named it."""
        self._fetched: dict[Path, str] = {}
        self._names: set[str] = set()
        self._urls: dict[str, list[str | None]] = {}
        self._copies = ExitStack()

    @abstractmethod
    def _wants(self, path: Path, inner: PurePath) -> bool:
        """Whether to keep a file that was found at `inner` within a folder."""

    def add(self, place: Place) -> None:
        if is_url(place):
            local, name = self._copies.enter_context(fetched(place)), self._distinct(place)
            # A glob's files come in a copy of the last folder before its wildcards.
            self._fetched[local] = _WILD_END.sub("", name) if local.is_dir() else name
        else:
            local = Path(place).expanduser()
        for path, is_named in self._on_disk(local):
            if (name := self._name(path)) not in self._names and not is_earlier_output(name):
                self._names.add(name)
                self._files.setdefault(path.resolve(), (path, is_named))

    def _distinct(self, place: Place) -> str:
        """Number the URLs that differ only in a hidden part, such as a query: they are different logs."""
        name = format_place(place).removesuffix("?***")
        alike = self._urls.setdefault(name, [])
        if url_of(place) not in alike:
            alike.append(url_of(place))
        number = alike.index(url_of(place)) + 1
        return name if number == 1 else re.sub(r"(\.[^/]*)?$", rf" ({number})\1", name, count=1)

    def close(self) -> None:
        self._copies.close()

    @property
    def is_long(self) -> bool:
        sizes = (os.path.getsize(path) for path in self._files if os.path.isfile(path))  # noqa: PTH113, PTH202
        return len(self) >= _FILES_WORTH_A_PROGRESS_BAR or sum(sizes) >= _BYTES_WORTH_A_PROGRESS_BAR

    def __len__(self) -> int:
        return len(self._files)

    def split(self) -> Iterator[tuple[Path, str, bool, Self]]:
        """Each file on disk with its name, whether the user named it, and a set of it alone."""
        for key, (path, is_named) in self._files.items():
            yield path, self._name(path), is_named, self._with({key: (path, is_named)})

    def narrow(self, paths: Iterable[Path]) -> Self:
        """A set of these files alone."""
        return self._with({key: self._files[key] for key in map(Path.resolve, paths)})

    def drop(self, paths: Iterable[Path]) -> list[str]:
        """Remove these files, and return their names."""
        return [self._name(self._files.pop(path.resolve())[0]) for path in paths]

    def _with(self, files: dict[Path, tuple[Path, bool]]) -> Self:
        other = shallow_copy(self)
        other._files, other._copies = files, ExitStack()
        return other

    def _name(self, path: Path) -> str:
        """The file's name as the user knows it, which for a download is its URL."""
        for copy in (path, *path.parents) if self._fetched else ():
            if copy in self._fetched:
                return "/".join([self._fetched[copy], *path.relative_to(copy).parts])
        return str(path)

    def _on_disk(self, path: Path) -> Iterator[tuple[Path, bool]]:
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            for inner in sorted(path.rglob("*")):
                if inner.is_file() and self._wants(inner, inner.relative_to(path)):
                    yield inner, False
        elif not os.path.lexists(path) and (matches := sorted(glob.glob(str(path), recursive=True))):  # noqa: PTH207
            for match in matches:
                yield from self._on_disk(Path(match))
        else:
            yield path, True
