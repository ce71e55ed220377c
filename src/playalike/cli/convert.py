"""playalike convert"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from playalike.cli.logs import LogOptions, Logs, read_logs, with_log_options
from playalike.cli.output import AsJson, print_json, printable
from playalike.core.errors import InputError, counted

_LOSSES = {"unused-columns", "skipped-rows", "resampled", "too-many-values"}

Out = Annotated[
    Path,
    typer.Option("--out", "-o", metavar="OUT", help="A .parquet, .csv, .tsv or .jsonl file, or a folder."),
]


@with_log_options
def convert(logs: Logs, out: Out, as_json: AsJson = False, *, options: LogOptions) -> None:
    """Merge logs into one flat table, which every command reads with no options."""
    from playalike.formats.summary import counts
    from playalike.formats.writing import check_writable, write

    path = check_writable(out)
    plays = read_logs(logs, options)
    if path.resolve() in map(Path.resolve, logs) and _LOSSES & {note.code for note in plays.notes}:
        raise InputError(
            f"{path} is the log itself, and part of it would be lost. Choose another name after -o."
        )
    write(plays, path)
    if as_json:
        print_json({**counts(plays), "output": str(path), "warnings": [asdict(note) for note in plays.notes]})
    else:
        by = counted(len(plays.players), "player")
        print(printable(f"Wrote {counted(len(plays), 'decision')} by {by} to {path}"))
