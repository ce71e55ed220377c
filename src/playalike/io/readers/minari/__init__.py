"""Minari data sets in HDF5: a folder with data/main_data.hdf5 and data/metadata.json."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from playalike.core.errors import InputError, Note
from playalike.core.plays import Plays
from playalike.io.options import LogOptions
from playalike.io.readers.minari.metadata import METADATA
from playalike.io.readers.registry import importing_extra
from playalike.io.sheet import Format, Sheet


def check_has_episodes(sheets: Sequence[Sheet]) -> None:
    """The description of a data set that is not in HDF5 is all that is found of it."""
    marks = {"total_episodes", "data_format"}
    if all(Path(sheet.name).name == METADATA and marks <= {*sheet.table.columns} for sheet in sheets):
        raise InputError(
            f"{sheets[0].name} only describes a Minari data set. Name the data set's folder. "
            'If it has no main_data.hdf5, save it again with data_format="hdf5".'
        )


def read(description: bytes, name: str, content: bytes, options: LogOptions) -> list[Sheet]:
    with importing_extra("minari", f"Reading {name}"):
        from playalike.io.readers.minari.reading import read as read_sheet

    return [read_sheet(description, name, content, options)]


def _write(plays: Plays, path: Path) -> Sequence[Note]:
    with importing_extra("minari", "Writing a Minari data set"):
        from playalike.io.readers.minari.writing import write

        return write(plays, path)


MINARI = Format((".hdf5",), partial(read, b""), lambda start: start.startswith(b"\x89HDF\r\n\x1a\n"), _write)
