"""Logs and options as a command or a call, ready to be pasted."""

import glob
import os
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from playalike._util.places import Place, format_place, is_url
from playalike.io.options import LogOptions, flag

_FEW_PATHS = 4


def write_command(places: Sequence[str], options: LogOptions) -> str:
    arguments = [os.path.join(os.curdir, place) if place.startswith("-") else place for place in places]  # noqa: PTH118
    for option, value in _list_given(options):
        text = ",".join(value) if isinstance(value, tuple) else str(value)
        if value is True:
            arguments.append(flag(option))
        else:
            arguments += [f"{flag(option)}={text}"] if text.startswith("-") else [flag(option), text]
    return " ".join(["playalike", "inspect", *map(_quote, arguments)])


def write_call(places: Sequence[str], options: LogOptions) -> str:
    """With no places, the log is a table in memory."""
    source = repr(places[0] if len(places) == 1 else list(places)) if places else "table"
    keywords = (
        f"{option}={','.join(value) if isinstance(value, tuple) else value!r}"
        for option, value in _list_given(options)
    )
    return f"playalike.read({', '.join([source, *keywords])})"


def name_places(given: Sequence[Place]) -> list[str]:
    """Show the places as the user gave them, but with a glob again for one that their shell expanded."""
    places = list(map(format_place, given))
    is_many = len(places) > _FEW_PATHS and not any(map(is_url, places))
    return [pattern] if is_many and (pattern := _find_glob(places)) else places


def name_files(sheets: Collection[str], others: Collection[str]) -> list[str]:
    """Places that hold these sheets and not the others. There are none for a part of an archive."""
    files, unwanted = list(dict.fromkeys(map(_strip_worksheet, sheets))), set(map(_strip_worksheet, others))
    if not all(map(os.path.isfile, files)) or unwanted.intersection(files):
        return []
    folder = os.path.commonpath([Path(file).absolute() for file in files])
    if len(files) > 1 and not any(Path(other).absolute().is_relative_to(folder) for other in unwanted):
        return [folder if Path(files[0]).is_absolute() else os.path.relpath(folder)]
    return name_places(files)


def _strip_worksheet(sheet: str) -> str:
    return re.sub(r"(?<=\.xlsx):.*", "", sheet)


def _find_glob(files: Sequence[str]) -> str | None:
    """Find a glob that matches exactly these files."""
    paths = [Path(file).parts for file in files]
    if len(set(map(len, paths))) > 1:
        return None
    parts = []
    for names in map(list, map(set, zip(*paths, strict=True))):
        start = _find_shared_start(names)
        end = _find_shared_start([name[len(start) :][::-1] for name in names])[::-1]
        parts.append(glob.escape(start) + "*" * (len(names) > 1) + glob.escape(end))
    pattern = str(Path(*parts))
    return pattern if set(map(Path, glob.glob(pattern))) == set(map(Path, files)) else None  # noqa: PTH207


def _find_shared_start(names: list[str]) -> str:
    return os.path.commonprefix(names)  # noqa: RUF071 (letter by letter is what is meant)


def _list_given(options: LogOptions) -> Iterator[tuple[str, Any]]:
    return ((item.name, value) for item in fields(options) if (value := getattr(options, item.name)))


def _quote(argument: str) -> str:
    if os.name != "nt":
        return shlex.quote(argument)
    # Double quotes are what both cmd and PowerShell take.
    return argument if re.fullmatch(r"[\w./\\:-]+", argument) else '"' + argument.replace('"', '""') + '"'
