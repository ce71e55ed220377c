"""Results go to standard output, and everything else to standard error."""

import json
import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Overwrite = Annotated[
    bool,
    typer.Option("--overwrite", help="Replace what is there, even an input, a recording or others' clones."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")]


def printable(text: str) -> str:
    """Text from a log, with nothing left in it that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"Warning: {printable(record.getMessage())}", file=sys.stderr)


@contextmanager
def printing_warnings() -> Iterator[None]:
    """Print what the library logs in the same way as a command's own warnings."""
    logger, printer = logging.getLogger("playalike"), _Printer(logging.WARNING)
    logger.addHandler(printer)
    try:
        yield
    finally:
        logger.removeHandler(printer)


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


def say(headline: str, sentences: Sequence[str], *closing: str) -> None:
    print(
        printable(
            "\n".join(["", headline, *(f"  {sentence}" for sentence in sentences), "", *closing]).rstrip()
        )
    )
