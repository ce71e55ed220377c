"""A file's tables, read as logs are."""

from pathlib import Path

from playalike.io.options import LogOptions
from playalike.io.sheet import Sheet
from playalike.io.sources.loading import load


def sheets_in(path: Path, encoding: str | None = None) -> list[Sheet]:
    return load(path, LogOptions(encoding=encoding)).sheets
