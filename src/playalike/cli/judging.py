"""What `judge` and `detector train` have in common."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from playalike.cli.logs import LogOptions, read_logs
from playalike.core.errors import InputError

if TYPE_CHECKING:
    from playalike.core.plays import Plays

Against = Annotated[
    list[Path] | None, typer.Option("--against", metavar="LOG", help="The people, if they are not in LOG.")
]
Controls = Annotated[str | None, typer.Option(metavar="NAMES", help="Use only these controls.")]
Keep = Annotated[str, typer.Option(metavar="NAMES", help="Use these columns even if they look like leaks.")]
Window = Annotated[
    int | None, typer.Option(metavar="N", help="The decisions that a detector sees at a time.")
]


def read_both(
    logs: Sequence[Path], against: Sequence[Path] | None, options: LogOptions
) -> "tuple[Plays, Plays | None]":
    """The column options are for both logs, unless one of them is a flat table that needs none."""
    if not against:
        return read_logs(logs, options), None
    plain = LogOptions(
        game=options.game, skip_bad_rows=options.skip_bad_rows, pseudonymise=options.pseudonymise
    )
    both, failures = [], []
    for paths in (logs, against):
        try:
            both.append(read_logs(paths, options))
        except InputError as error:
            failures.append(error)
            if len(failures) > 1 or options == plain:
                raise failures[0] from None
            try:
                both.append(read_logs(paths, plain))
            except InputError:
                raise error from None
    return both[0], both[1]
