"""playalike convert"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from playalike.cli.logs import LogOptions, Logs, read_logs, with_log_options
from playalike.cli.output import AsJson, print_json, printable
from playalike.core.errors import InputError, counted, tell

_LOSSES = {"unused-columns", "skipped-rows", "resampled", "too-many-values"}

Out = Annotated[
    Path,
    typer.Option(
        "--out", "-o", metavar="OUT", help="A .parquet, .csv, .tsv, .jsonl, .demo or .xml file, or a folder."
    ),
]
To = Annotated[
    str | None,
    typer.Option(metavar="FORMAT", help="Write godot, minari, provenance or unity, whatever OUT ends in."),
]


@with_log_options
def convert(logs: Logs, out: Out, to: To = None, as_json: AsJson = False, *, options: LogOptions) -> None:
    """Merge logs into one flat table, which every command reads with no options, or into another format."""
    from playalike.formats.summary import counts
    from playalike.formats.writing import check_target, written

    path = check_target(out, to)
    plays = read_logs(logs, options)
    if path.resolve() in map(Path.resolve, logs) and _LOSSES & {note.code for note in plays.notes}:
        raise InputError(
            f"{path} is the log itself, and part of it would be lost. Choose another name after -o."
        )
    notes = written(plays, path, to)[1]
    tell(notes)
    if as_json:
        warnings = [asdict(note) for note in (*plays.notes, *notes)]
        print_json({**counts(plays), "output": str(path), "warnings": warnings})
    else:
        by = counted(len(plays.players), "player")
        print(printable(f"Wrote {counted(len(plays), 'decision')} by {by} to {path}"))
