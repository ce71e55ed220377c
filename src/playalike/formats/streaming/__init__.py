"""Logs that are too large for memory, read a part at a time."""

from collections.abc import Sequence

from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays, rows_in_a_part, rows_in_memory
from playalike.formats.options import LogOptions
from playalike.formats.reading import read_plays
from playalike.formats.sources import Source


def stream_plays(
    source: Source | Sequence[Source], options: LogOptions, game: Game | None = None
) -> StreamedPlays:
    return _in_parts(read_plays(source, options, game))


def open_plays(
    source: Source | Sequence[Source], options: LogOptions, game: Game | None = None
) -> Plays | StreamedPlays:
    """Streamed only if the log is large."""
    plays = read_plays(source, options, game)
    return plays if len(plays) <= rows_in_memory(plays.table.width) else _in_parts(plays)


def _in_parts(plays: Plays) -> StreamedPlays:
    parts = (part for _, part in plays.batches(rows_in_a_part(plays.table.width)))
    return StreamedPlays.of(parts).noting(plays.notes)
