"""Plays as a flat table that reads back the same, or in another tool's format."""

import gzip
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, cast

import polars as pl

from playalike._util.files import check_folder, replacing
from playalike._util.places import Place, format_place, is_url
from playalike._util.remote import remote
from playalike.core.errors import InputError, Note, listing, tell, unknown
from playalike.core.event_log import EVENT_LOG
from playalike.core.plays import KEY_COLUMNS, OPTIONAL_COLUMNS, Plays
from playalike.core.spec import Spec
from playalike.core.streamed import StreamedPlays, scan
from playalike.io.cells import as_text, escape_formulas
from playalike.io.overwriting import Destination
from playalike.io.readers import parquet
from playalike.io.readers.parquet import list_images
from playalike.io.readers.registry import by_suffix, formats
from playalike.io.sheet import Format

NAME_IN_FOLDER = "plays.parquet"
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = (".parquet", ".jsonl", *_SEPARATORS)


def write(
    plays: Plays | StreamedPlays, path: Place, to: str | None = None, *, overwrite: bool = False
) -> Path:
    """Write the whole file or nothing, and return its path. A path with no suffix is a folder.

    The path may be an fsspec URL. Its suffix says which format, unless `to` names one; streamed plays can
    only be a flat table. What the format cannot hold is logged as a warning.

    Without `overwrite`, it replaces only a log that playalike wrote, and only if no person's play is lost.
    """
    target = check_target(path, to, overwrite)
    tell(write_to(target, plays))
    return target.path


def write_to(target: Destination, plays: Plays | StreamedPlays) -> list[Note]:
    """Write the log, and return notes on what the format could not hold."""
    if target.format is None or target.format.write is None:
        with target.writing() as path:
            return _write_flat(plays, path, target.metadata)
    if isinstance(plays, StreamedPlays):
        raise InputError(
            f"{format_place(target.path)}: streamed plays can only be written as a flat table. "
            "Read the log whole with playalike.read, or write its sample()."
        )
    plays, lost = _drop_lists(plays, target.path)
    with target.writing() as path:
        return [*lost, *target.format.write(plays, path)]


def _write_flat(plays: Plays | StreamedPlays, path: Path, metadata: dict[str, str]) -> list[Note]:
    table, notes = scan(plays), []
    empty = table.clear().collect()
    columns = _order_columns(plays.spec, empty)
    if _get_suffix(path) != ".parquet" and (images := list_images(empty)):
        columns = [name for name in columns if name not in images]
        message = (
            f"Text has no place for images, so {listing(images)} is left out. Parquet and .demo keep them."
        )
        notes.append(Note("unwritten-columns", message))
    if _get_suffix(path) != ".parquet" and plays.spec.sensors:
        message = "Text keeps no sensors or branch sizes. To export for the same scene, use Parquet."
        notes.append(Note("unwritten-spec", message))
    if _get_suffix(path) != ".parquet" and plays.spec.geometry is not None:
        message = "Text keeps no geometry. Use Parquet, or give --geometry again when reading."
        notes.append(Note("unwritten-geometry", message))
    metadata = parquet.make_metadata(plays.spec, plays.game) | metadata
    if isinstance(plays, Plays):
        write_table(plays.table[columns], path, metadata)
        return notes
    with _open_output(path) as file:
        if _get_suffix(path) == ".parquet":
            table.select(columns).sink_parquet(file, metadata=metadata)
        else:
            _write_text((part.table[columns] for part in plays), file, path)
    return notes


def _drop_lists(plays: Plays, path: Path) -> tuple[Plays, list[Note]]:
    """Drop the lists of things, since other tools' formats have a fixed number of fields."""
    spec, flat = plays.spec, "Parquet, CSV and JSON Lines keep"
    for target in spec.targets.values():
        raise InputError(
            f'{format_place(path)}: this format cannot hold the control "{target.name}", which picks one of '
            f'"{target.of}". {flat} it.'
        )
    if not spec.lists:
        return plays, []
    names = listing(items.name for items in spec.lists)
    message = f"This format has no place for lists of things, so {names} is left out. {flat} them."
    table = plays.table.drop(items.column for items in spec.lists)
    return replace(plays, table=table, spec=replace(spec, lists=())), [Note("unwritten-columns", message)]


def check_target(
    place: Place,
    to: str | None = None,
    overwrite: bool = False,
    logs: Sequence[Place] = (),
    converts: bool = False,
) -> Destination:
    """Call it before long work, to refuse a bad place early."""
    if format := _find_format(path := Path(place), to):
        _check_place(path)
    else:
        path = check_writable(
            path, more="Other tools' formats are .demo and .xml, and convert --to godot or minari. "
        )
    return Destination(path, format, overwrite, logs, converts)


def _find_format(path: Path, to: str | None) -> Format | None:
    """The format that `to` or the suffix names, or None for a flat table."""
    if to is None:
        format = None if path.suffix.lower() == ".gz" else by_suffix(path)
        return format if format and format.write else None
    writable = {name: format for name, format in formats().items() if format.write}
    if to not in writable:
        raise unknown("format to write called", to, writable)
    return writable[to]


def write_table(table: pl.DataFrame, path: Path, metadata: dict[str, str] | None = None) -> Path:
    """Any table, to a path that `check_writable` gave. Only Parquet keeps the metadata."""
    with _open_output(path) as file:
        if _get_suffix(path) == ".parquet":
            table.write_parquet(file, metadata=metadata)
        else:
            _write_text([table], file, path)
    return path


@contextmanager
def _open_output(path: Path) -> Iterator[IO[bytes]]:
    with replacing(path) as scratch, scratch.open("wb") as file, _as_system_errors():
        if path.suffix.lower() == ".gz":
            # No name and no date in the header, so that the same plays give the same bytes.
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as zipped:
                yield cast(IO[bytes], zipped)
        else:
            yield file


@contextmanager
def _as_system_errors() -> Iterator[None]:
    """Polars reports a full disk as an error of its own, with the system's number in the text."""
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        if found := re.search(r"(?:os error|Errno) (\d+)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1]))) from error
        raise


def _write_text(tables: Iterable[pl.DataFrame], file: IO[bytes], path: Path) -> None:
    separator = _SEPARATORS.get(_get_suffix(path))
    for index, table in enumerate(tables):
        if separator:
            _write_delimited(table, file, separator, with_header=not index)
        else:
            table.write_ndjson(file)


def check_writable(path: Place, name_in_folder: str = NAME_IN_FOLDER, more: str = "") -> Path:
    """As `check_target`, where only a flat table will do."""
    path = Path(path)
    if path.is_dir() and _get_suffix(path) in _SUFFIXES:
        raise InputError(f"{path} is a folder. Choose another name for the file.")
    if path.is_dir() or not path.suffix:
        path /= name_in_folder
    if _get_suffix(path) not in _SUFFIXES or path.name.lower().endswith(".parquet.gz"):
        raise InputError(
            f"{format_place(path)}: a table cannot be written under this ending. "
            "Use .parquet, .csv, .tsv or .jsonl; the last three may be followed by .gz. "
            f"{more}For a folder, make it first."
        )
    _check_place(path)
    return path


def _check_place(path: Path) -> None:
    if is_url(path):
        remote(path)
        return
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if not nearest.is_dir():
        raise InputError(f"{path} cannot be written: {nearest} is not a folder. Choose another place.")
    check_folder(nearest)


def _get_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _order_columns(spec: Spec, table: pl.DataFrame) -> list[str]:
    columns = [
        *KEY_COLUMNS,
        *(column for column in OPTIONAL_COLUMNS if column != "reward"),
        "setup.seed",
        *spec.columns("setup"),
        *spec.columns("obs"),
        *(items.column for items in spec.lists),
        *(f"legal.{name}" for name in spec.names("act")),
        *spec.columns("act"),
        *spec.columns("after"),
        "reward",
        EVENT_LOG,
        *list_images(table),
    ]
    return [name for name in dict.fromkeys(columns) if name in table]


def _write_delimited(table: pl.DataFrame, file: IO[bytes], separator: str, with_header: bool) -> None:
    table = table.with_columns(as_text(column) for column in table if column.dtype == pl.List)
    # Quotes around all text, and nothing else, tell the choice "344" from the number 344.
    cells = table.with_columns(_quote(escape_formulas(pl.col(pl.String))))
    if with_header:
        header = pl.DataFrame({"name": table.columns}).select(_quote(pl.col("name")))
        file.write(f"{separator.join(header['name'])}\n".encode())
    cells.write_csv(file, separator=separator, include_header=False, quote_style="never")


def _quote(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all('"', '""', literal=True).str.replace("^", '"') + '"'
