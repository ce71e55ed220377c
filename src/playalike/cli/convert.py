"""`playalike convert`: merge logs into one table, or another format."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from playalike._util.places import format_place
from playalike.cli.logs import LogOptions, Logs, with_log_options
from playalike.cli.output import AsJson, Overwrite, print_json, printable
from playalike.core.errors import counted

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
State = Annotated[
    str | None,
    typer.Option(metavar="NAMES", help="Keep only these of what is observed, with * wildcards; or none."),
]


@with_log_options
def convert(
    logs: Logs,
    out: Out,
    to: To = None,
    state: State = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
    *,
    options: LogOptions,
) -> None:
    """Merge logs into one flat table, which every command reads with no options, or into another format."""
    from playalike.api.converting import convert_logs

    counts, path, notes = convert_logs(logs, out, to, state, options, overwrite)
    if as_json:
        return print_json(
            {**counts, "output": format_place(path), "warnings": [asdict(note) for note in notes]}
        )
    what = f"{counted(counts['decisions'], 'decision')} by {counted(counts['players'], 'player')}"
    if "vertices" in counts:
        vertices, edges = counted(counts["vertices"], "vertex", "vertices"), counted(counts["edges"], "edge")
        what += f", in {vertices} and {edges},"
    return print(printable(f"Wrote {what} to {format_place(path)}"))
