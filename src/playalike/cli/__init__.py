"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import io
import os
import sys
from importlib import import_module

import typer

from playalike.cli.output import printable, printing_warnings
from playalike.core.errors import InputError
from playalike.core.places import without_credentials
from playalike.core.progress import showing

COMMANDS = (
    "demo",
    "inspect",
    "convert",
    "clone",
    "play",
    "view",
    "judge",
    "detector",
    "limits",
    "improve",
    "export",
    "serve",
    "study",
    "forget",
)
BAD_INPUT = 2

app = typer.Typer(
    help="Bots that play like your players.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name in COMMANDS:
    _command = getattr(import_module(f"playalike.cli.{_name}"), _name)
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name)(_command)
# What is loaded by now lasts to the end, and searching it for garbage would take a sixth of `--help`.
gc.freeze()


@app.callback()
def _root() -> None:
    pass


def main() -> None:
    # A name that the terminal cannot show is spelt out, and does not end the command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with showing(), printing_warnings():
            app(prog_name="playalike")
    except InputError as error:
        print(printable(without_credentials(str(error))), file=sys.stderr)
        sys.exit(BAD_INPUT)
    except BrokenPipeError:
        # The reader has left, as `head` does; Python would complain again while flushing.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
