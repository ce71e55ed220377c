"""Data sets that are folders: files of play, one file that describes them, and others that are no logs."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from playalike.io.options import LogOptions
from playalike.io.readers import lerobot, minari
from playalike.io.sheet import Format, Sheet


class DataSetLayout(NamedTuple):
    data: str
    """A pattern for the path of a file of play, from the data set's folder."""
    description: str
    others: tuple[str, ...]
    """Files and folders that belong to it, and are passed over without a word."""
    read: Callable[[bytes, str, bytes, LogOptions], Sequence[Sheet]]
    """As a format's, with the description in front."""


_LAYOUTS = (
    DataSetLayout(r"[^/]+\.hdf5(\.\w+)?", minari.METADATA, (), minari.read),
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
    """The one whose play this file holds. Its paths are absolute."""
    for layout in _LAYOUTS:
        if found := re.fullmatch(rf"(.*/){layout.data}", path.absolute().as_posix()):
            data_set = DataSet(Path(found[1]), layout)
            if exists(data_set.description):
                return data_set
    return None
