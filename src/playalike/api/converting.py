"""Converting logs to one flat table or to another format."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from playalike.core.errors import Note, tell
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays
from playalike.io.building import build_plays
from playalike.io.errors import NoDecisionsError
from playalike.io.loading.sheets import FoundSheets
from playalike.io.options import LogOptions
from playalike.io.overwriting import Destination
from playalike.io.readers.provenance import PROVENANCE
from playalike.io.readers.provenance.graph import Graph
from playalike.io.readers.provenance.merging import merge
from playalike.io.readers.provenance.sheets import graphs_in
from playalike.io.readers.provenance.state import select_state
from playalike.io.reading import open_sheets
from playalike.io.streaming.pipeline import build_or_stream
from playalike.io.summary import NO_COUNTS, count_plays
from playalike.io.writing import check_target, write_to
from playalike.sim.registry import find_game


class Converted(NamedTuple):
    counts: Mapping[str, int]
    path: Path
    notes: Sequence[Note]


def convert_logs(
    logs: Sequence[Path], out: Path, to: str | None, state: str | None, options: LogOptions, overwrite: bool
) -> Converted:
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
            return _merge_graphs(files, graphs_in(files.sheets), target)
        plays = build_or_stream(files, options, game)
    tell(plays.notes)
    if state is not None:
        plays = _select_state(plays, [name.strip() for name in state.split(",")])
    tell(notes := write_to(target, plays))
    return Converted(count_plays(plays), target.path, [*plays.notes, *notes])


def _select_state(plays: Plays | StreamedPlays, names: list[str]) -> Plays | StreamedPlays:
    if isinstance(plays, StreamedPlays):
        return StreamedPlays.of(select_state(part, names) for part in plays).noting(plays.notes)
    return select_state(plays, names)


def _merge_graphs(files: FoundSheets, graphs: Mapping[str, Graph], target: Destination) -> Converted:
    try:
        held = count_plays(build_plays(files, LogOptions()))
    except NoDecisionsError:
        held = NO_COUNTS
    # A graph keeps what a table would drop, so the warnings about the table do not apply.
    notes = [*files.notes(), *(note for sheet in files.sheets for note in sheet.notes)]
    with target.writing() as local:
        notes += merge(graphs, local)
    tell(notes)
    return Converted(held | files.counts(), target.path, notes)
