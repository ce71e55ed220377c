"""Plays as a flat table that reads back the same, or in another tool's format."""

import gzip
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, cast

import polars as pl

from playalike.core.errors import InputError, Note, listing, tell, unknown
from playalike.core.event_log import EVENT_LOG
from playalike.core.files import replacing
from playalike.core.plays import KEY_COLUMNS, OPTIONAL_COLUMNS, Plays
from playalike.formats import parquet
from playalike.formats.formulas import defused
from playalike.formats.images import image_columns
from playalike.formats.known import by_suffix, formats

NAME_IN_FOLDER = "plays.parquet"


def write(plays: Plays, path: str | Path, to: str | None = None) -> Path:
    """Write the whole file or nothing, and return its path. A path with no suffix is a folder.

    The suffix says which format, unless `to` names one. What it cannot hold is logged as a warning.
    """
    path, notes = written(plays, path, to)
    tell(notes)
    return path


def written(plays: Plays, path: str | Path, to: str | None = None) -> tuple[Path, Sequence[Note]]:
    path = check_target(path, to)
    if writer := _writer(path, to):
        return path, writer(plays, path)
    table, notes = _flat_table(plays), []
    if _suffix(path) != ".parquet" and (images := image_columns(table)):
        table = table.drop(images)
        message = (
            f"Text has no place for images, so {listing(images)} is left out. Parquet and .demo keep them."
        )
        notes.append(Note("unwritten-columns", message))
    if _suffix(path) != ".parquet" and plays.spec.sensors:
        message = "Text keeps no sensors or branch sizes. To export for the same scene, use Parquet."
        notes.append(Note("unwritten-spec", message))
    return write_table(table, path, parquet.metadata(plays)), notes


def check_target(path: str | Path, to: str | None = None) -> Path:
    """The file that `write` would make. Call it before long work, to refuse a bad path early."""
    if _writer(Path(path), to) is None:
        return check_writable(
            path, more="Other tools' formats are .demo and .xml, and convert --to godot or minari. "
        )
    _check_place(Path(path))
    return Path(path)


def _writer(path: Path, to: str | None) -> Callable[[Plays, Path], Sequence[Note]] | None:
    """None for a flat table."""
    if to is None:
        format = None if path.suffix.lower() == ".gz" else by_suffix(path)
        return format.write if format else None
    writers = {name: format.write for name, format in formats().items() if format.write}
    if to not in writers:
        raise unknown("format to write called", to, writers)
    return writers[to]


def write_table(table: pl.DataFrame, path: Path, metadata: dict[str, str] | None = None) -> Path:
    """Any table, to a path that `check_writable` gave. Only Parquet keeps the metadata."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        if _suffix(path) == ".parquet":
            table.write_parquet(file, metadata=metadata)
        elif path.suffix.lower() == ".gz":
            # No name and no date in the header, so that the same plays give the same bytes.
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as zipped:
                _TEXT_WRITERS[_suffix(path)](table, cast(IO[bytes], zipped))
        else:
            _TEXT_WRITERS[_suffix(path)](table, file)
    return path


def check_writable(path: str | Path, name_in_folder: str = NAME_IN_FOLDER, more: str = "") -> Path:
    """As `check_target`, where only a flat table will do."""
    path = Path(path)
    if path.is_dir() and _suffix(path) in _SUFFIXES:
        raise InputError(f"{path} is a folder. Choose another name for the file.")
    if path.is_dir() or not path.suffix:
        path /= name_in_folder
    if _suffix(path) not in _SUFFIXES or path.name.lower().endswith(".parquet.gz"):
        raise InputError(
            f"{path}: a table cannot be written under this ending. "
            "Use .parquet, .csv, .tsv or .jsonl; the last three may be followed by .gz. "
            f"{more}For a folder, make it first."
        )
    _check_place(path)
    return path


def _check_place(path: Path) -> None:
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if not nearest.is_dir():
        raise InputError(f"{path} cannot be written: {nearest} is not a folder. Choose another place.")


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _flat_table(plays: Plays) -> pl.DataFrame:
    spec = plays.spec
    columns = [
        *KEY_COLUMNS,
        *(column for column in OPTIONAL_COLUMNS if column != "reward"),
        "setup.seed",
        *spec.columns("setup"),
        *spec.columns("obs"),
        *(f"legal.{name}" for name in spec.names("act")),
        *spec.columns("act"),
        *spec.columns("after"),
        "reward",
        EVENT_LOG,
        *image_columns(plays.table),
    ]
    return plays.table.select(plays.table[name] for name in dict.fromkeys(columns) if name in plays.table)


def _write_delimited(table: pl.DataFrame, file: IO[bytes], separator: str) -> None:
    table = table.with_columns(_as_json(column) for column in table if column.dtype == pl.List)
    # Quotes around all text, and nothing else, tell the choice "344" from the number 344.
    cells = table.with_columns(_in_quotes(defused(pl.col(pl.String))))
    header = pl.DataFrame({"name": table.columns}).select(_in_quotes(pl.col("name")))
    file.write(f"{separator.join(header['name'])}\n".encode())
    cells.write_csv(file, separator=separator, include_header=False, quote_style="never")


def _in_quotes(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all('"', '""', literal=True).str.replace("^", '"') + '"'


def _as_json(lists: pl.Series) -> pl.Series:
    wrapped = lists.alias("list").to_frame().to_struct().struct.json_encode()
    texts = wrapped.str.strip_prefix('{"list":').str.strip_suffix("}")
    return texts.replace("null", None).alias(lists.name)


_TEXT_WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], object]] = {
    ".csv": lambda table, file: _write_delimited(table, file, ","),
    ".tsv": lambda table, file: _write_delimited(table, file, "\t"),
    ".jsonl": lambda table, file: table.write_ndjson(file),
}
_SUFFIXES = (".parquet", *_TEXT_WRITERS)
