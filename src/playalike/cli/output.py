"""Results go to standard output, and everything else to standard error."""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import typer

from playalike.core.errors import Note

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")]


def printable(text: str) -> str:
    """Text from a log, with nothing left in it that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def warn(notes: Iterable[Note]) -> None:
    for note in notes:
        print(f"Warning: {printable(note.message)}", file=sys.stderr)


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))
