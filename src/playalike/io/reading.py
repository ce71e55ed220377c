"""Reads logs into Plays, in memory or streamed. These are the entry points to all the stages."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays
from playalike.io.building import check_columns_early, finish_plays, gather_rows
from playalike.io.copies import skip_copies
from playalike.io.loading.finding import Finder
from playalike.io.loading.sheets import FoundSheets, Source, load, load_into
from playalike.io.normalize.geometry import state_geometry
from playalike.io.options import LogOptions
from playalike.io.streaming.parts import count_columns, store_parts
from playalike.io.streaming.pipeline import build_or_stream
from playalike.io.streaming.spilling import SpillingSheets
from playalike.io.streaming.splitting import SplittingFinder
from playalike.sim.replay import replay


def read_plays(source: Source | Sequence[Source], options: LogOptions, game: Game | None = None) -> Plays:
    if isinstance(source, Plays) and options.asks_nothing:
        return state_geometry(replay(game, source) if game else source, options.geometry)
    # Nothing else holds the files' tables, so each column's memory is freed once it has been replaced.
    return finish_plays(gather_rows(load(source, options, _screen_files), options, game), game)


def stream_plays(
    source: Source | Sequence[Source], options: LogOptions, game: Game | None = None
) -> StreamedPlays:
    if isinstance(source, Plays | StreamedPlays) and options.asks_nothing:
        streamed = store_parts([source] if isinstance(source, Plays) else source, source.notes, game)
        return state_geometry(streamed, options.geometry)
    with open_sheets(source, options, game, room=-1) as found:
        plays = build_or_stream(found, options, game)
    assert isinstance(plays, StreamedPlays)
    return plays


def open_plays(
    source: Source | Sequence[Source], options: LogOptions, game: Game | None = None
) -> Plays | StreamedPlays:
    """Stream the log if it is large, and otherwise read it whole."""
    with open_sheets(source, options, game) as found:
        return build_or_stream(found, options, game)


@contextmanager
def open_sheets(
    source: Source | Sequence[Source], options: LogOptions, game: Game | None, room: float = 1.0
) -> Iterator[SpillingSheets]:
    """As `load`, but sheets that need more than this share of memory are on disk until the block ends."""
    with closing(SpillingSheets(room=room, least_columns=count_columns(game))) as found:
        load_into(found, SplittingFinder(options, room), source, options, _screen_files)
        yield found


def _screen_files(found: FoundSheets, finder: Finder, options: LogOptions) -> None:
    skip_copies(finder, options)
    check_columns_early(found, finder, options)
