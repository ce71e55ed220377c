"""playalike convert"""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from playalike._util.places import shown
from playalike.cli.logs import LogOptions, Logs, with_log_options
from playalike.cli.output import AsJson, Overwrite, print_json, printable
from playalike.core.errors import Note, counted, tell

if TYPE_CHECKING:
    from playalike.core.plays import Plays
    from playalike.core.streamed import StreamedPlays
    from playalike.io.loading.sheets import FoundSheets
    from playalike.io.overwriting import Destination
    from playalike.io.readers.provenance.graph import Graph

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
    from playalike.io.readers.provenance import PROVENANCE
    from playalike.io.readers.provenance.sheets import graphs_in
    from playalike.io.reading import open_sheets
    from playalike.io.streaming.pipeline import build_or_stream
    from playalike.io.summary import count_plays
    from playalike.io.writing import check_target, write_to
    from playalike.sim.registry import find_game

    target = check_target(out, to, overwrite, logs, converts=True)
    game = find_game(options.game) if options.game else None
    with ExitStack() as stack:
        with target.reading():
            files = stack.enter_context(
                open_sheets(logs, options, game, room=math.inf if target.format else 1)
            )
        # Any option but --salvage asks for other plays than the graphs hold, such as plays without names.
        is_unchanged = state is None and replace(options, salvage=False) == LogOptions()
        is_merge = target.format is PROVENANCE and is_unchanged
        if is_merge and len(graphs_in(files.sheets)) == len(files.sheets):
            return _merge(files, graphs_in(files.sheets), target, as_json)
        plays = build_or_stream(files, options, game)
    tell(plays.notes)
    if state is not None:
        plays = _with_state(plays, [name.strip() for name in state.split(",")])
    tell(notes := write_to(target, plays))
    return _say(count_plays(plays), target.path, [*plays.notes, *notes], as_json)


def _with_state(plays: "Plays | StreamedPlays", names: list[str]) -> "Plays | StreamedPlays":
    from playalike.core.streamed import StreamedPlays
    from playalike.io.readers.provenance.state import select_state

    if isinstance(plays, StreamedPlays):
        return StreamedPlays.of(select_state(part, names) for part in plays).noting(plays.notes)
    return select_state(plays, names)


def _merge(files: "FoundSheets", graphs: Mapping[str, "Graph"], target: "Destination", as_json: bool) -> None:
    from playalike.io.building import build_plays
    from playalike.io.errors import NoDecisionsError
    from playalike.io.readers.provenance.merging import merge
    from playalike.io.summary import NO_COUNTS, count_plays

    try:
        held = count_plays(build_plays(files, LogOptions()))
    except NoDecisionsError:
        held = NO_COUNTS
    # What a table would leave empty or drop does not befall a graph.
    notes = [*files.notes(), *(note for sheet in files.sheets for note in sheet.notes)]
    with target.writing() as local:
        notes += merge(graphs, local)
    tell(notes)
    _say(held | files.counts(), target.path, notes, as_json)


def _say(counts: Mapping[str, int], path: Path, notes: Sequence[Note], as_json: bool) -> None:
    if as_json:
        return print_json({**counts, "output": shown(path), "warnings": [asdict(note) for note in notes]})
    what = f"{counted(counts['decisions'], 'decision')} by {counted(counts['players'], 'player')}"
    if "vertices" in counts:
        vertices, edges = counted(counts["vertices"], "vertex", "vertices"), counted(counts["edges"], "edge")
        what += f", in {vertices} and {edges},"
    return print(printable(f"Wrote {what} to {shown(path)}"))
