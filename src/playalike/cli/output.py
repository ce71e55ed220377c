"""What commands show. Results go to standard output, and everything else to standard error."""

import json
import logging
import sys
import threading
import webbrowser
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from fastapi import FastAPI

COMPILING = "playalike.compiling"
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Overwrite = Annotated[
    bool,
    typer.Option("--overwrite", help="Replace what is there, even an input, a recording or others' clones."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")]
Port = Annotated[
    int, typer.Option(min=0, max=65535, help="The page's port on 127.0.0.1; any free one unless given.")
]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Print the page's address without opening it.")]


def printable(text: str) -> str:
    """Text from a log, with nothing left in it that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "Warning: " * (record.levelno >= logging.WARNING)
        print(f"{label}{printable(record.getMessage())}", file=sys.stderr)


@contextmanager
def printing_warnings() -> Iterator[None]:
    """Print what the library logs in the same way as a command's own warnings."""
    logger, printer = logging.getLogger("playalike"), _Printer()
    printer.addFilter(lambda record: record.levelno >= logging.WARNING or record.name == COMPILING)
    logging.getLogger(COMPILING).setLevel(logging.INFO)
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


def show_page(app: "FastAPI", port: int, no_browser: bool, finished: threading.Event | None = None) -> None:
    """Serve until Ctrl+C, or until the page has `finished`."""
    from playalike.web.serving import serving

    finished = finished or threading.Event()
    with serving(app, port) as address, suppress(KeyboardInterrupt):
        print(f"The page is at {address}\nPress Ctrl+C to stop.", file=sys.stderr, flush=True)
        if not no_browser:
            # Some browsers are waited for until they close.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        # On Windows, Ctrl+C does not interrupt a wait that has no end.
        while not finished.wait(0.5):
            pass
