"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import io
import os
import sys
from collections.abc import Collection
from importlib import import_module
from typing import Annotated

import typer

import playalike
from playalike._util.disk import NO_ROOM
from playalike._util.places import without_credentials
from playalike._util.progress import showing
from playalike.cli.output import printable, printing_warnings
from playalike.cli.stopping import stoppable
from playalike.core.errors import InputError
from playalike.io.errors import UnmappedError

COMMANDS = {
    "demo": "Clone real people who played Overcooked.",
    "inspect": "Show what is in a log, and what looks wrong.",
    "convert": "Merge logs into one flat table, or another format.",
    "clone": "Learn a clone of every player, and report how good each is.",
    "tune": "Let saved clones practise in a game.",
    "play": "Play a game in your browser, or let bots and clones play it.",
    "view": "Replay a log in your browser, or save a clip of it.",
    "judge": "Say how human-like a log's bots are, and what gives them away.",
    "detector": "Train a detector of bots, and score logs with it.",
    "limits": "List the human limits that bots can be given, or fit them.",
    "improve": "Make a bot harder to tell from the people in a log.",
    "export": "Write clones as one source file or ONNX file, for an engine.",
    "serve": "Record matches, and stand in for players who drop out.",
    "study": "Turing tests: have people judge your bots.",
    "forget": "Remove a player's recordings and clones.",
}
BAD_INPUT = 2


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print("playalike", playalike.__version__)
        raise typer.Exit


def _common_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Bots that play like your players."""


def application(needed: Collection[str] = COMMANDS) -> typer.Typer:
    """The other commands are only listed, since loading them all would be half of a start."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_common_options)
    for name, summary in COMMANDS.items():
        command = getattr(import_module(f"playalike.cli.{name}"), name) if name in needed else lambda: None
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, short_help=summary)
        else:
            app.command(name, short_help=summary)(command)
    return app


def main() -> None:
    # Importing and compiling make millions of objects that live on, and each collection visits them.
    gc.set_threshold(50_000)
    with stoppable():
        run()


def run() -> None:
    # A name that the terminal cannot show is spelt out, and does not end the command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with showing(), printing_warnings():
            try:
                application(COMMANDS.keys() & sys.argv[1:])(prog_name="playalike")
            finally:
                sys.stdout.flush()
    except InputError as error:
        message = error.in_shell if isinstance(error, UnmappedError) else str(error)
        print(printable(without_credentials(message)), file=sys.stderr)
        sys.exit(BAD_INPUT)
    except BrokenPipeError:
        # The reader has left, as `head` does.
        _drop_output()
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        _drop_output()
        place = printable(str(error.filename or "The output"))
        print(f"{place} cannot be written: {error.strerror}. Make room, and try again.", file=sys.stderr)
        sys.exit(BAD_INPUT)


def _drop_output() -> None:
    """Python would complain again while flushing it."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
