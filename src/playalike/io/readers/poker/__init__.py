"""Poker hand histories (PHH) of Texas hold'em. Each hand is an episode."""

import re
from collections.abc import Sequence

from playalike.io.options import LogOptions
from playalike.io.readers.registry import importing_extra
from playalike.io.readers.text import read_ascii
from playalike.io.sheet import File, Format, Sheet


def _read_many(files: Sequence[File], options: LogOptions) -> list[Sheet]:
    with importing_extra("poker", f"{files[0].name} holds poker hands, and reading them"):
        from playalike.io.readers.poker.table import read_hands
    return [read_hands(files, options)]


def _recognises(start: bytes) -> bool:
    keys = set(re.findall(r"^[ \t]*(variant|antes|starting_stacks)[ \t]*=", read_ascii(start), re.MULTILINE))
    return "variant" in keys and len(keys) > 1


POKER = Format(
    (".phh", ".phhs"),
    lambda name, content, options: _read_many([File(name, content)], options),
    _recognises,
    read_many=_read_many,
)
