"""Logs that are too large for memory, read a part at a time into what reading them whole would give.

Large files are cut, and their sheets shelved on disk. Those get the standard column names, are dealt into
piles of whole episodes, and each pile is interpreted as a small log is, under the verdicts of the whole.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays
from playalike.io.normalize.geometry import state_geometry
from playalike.io.options import LogOptions
from playalike.io.reading import check_early, explaining, plays_in, with_play
from playalike.io.sources.loading import Source, fill
from playalike.io.streaming.cutting import Cutter
from playalike.io.streaming.interpreting import interpreted
from playalike.io.streaming.keeping import columns_in, kept
from playalike.io.streaming.shelving import Shelving
from playalike.io.streaming.standardising import standardised


def stream_plays(
    source: Source | Sequence[Source], options: LogOptions, game: Game | None = None
) -> StreamedPlays:
    if isinstance(source, Plays | StreamedPlays) and options.asks_nothing:
        streamed = kept([source] if isinstance(source, Plays) else source, source.notes, game)
        return state_geometry(streamed, options.geometry)
    with opening(source, options, game, room=-1) as found:
        plays = plays_of(found, options, game)
    assert isinstance(plays, StreamedPlays)
    return plays


def open_plays(
    source: Source | Sequence[Source], options: LogOptions, game: Game | None = None
) -> Plays | StreamedPlays:
    """Streamed only if the log is large."""
    with opening(source, options, game) as found:
        return plays_of(found, options, game)


@contextmanager
def opening(
    source: Source | Sequence[Source], options: LogOptions, game: Game | None, room: float = 1.0
) -> Iterator[Shelving]:
    """As `load`, but what takes more than this share of memory is on disk until the block ends."""
    with closing(Shelving(room=room, least_columns=columns_in(game))) as found:
        fill(found, Cutter(options, room), source, options, check_early)
        yield found


def plays_of(found: Shelving, options: LogOptions, game: Game | None) -> Plays | StreamedPlays:
    if found.shelf is None:
        return plays_in(found, options, game)
    with explaining(played := with_play(found, options, game), options, game):
        plays = interpreted(standardised(played, found.piles, options, found.shelf), game, found.shelf)
    return state_geometry(plays, options.geometry)
