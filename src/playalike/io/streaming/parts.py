"""Stores plays that arrive a few at a time in parts of about one size, replaying them if there is a game."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise

import polars as pl

from playalike._util.parallel import parallel_map
from playalike._util.progress import stage
from playalike.core.errors import Note, counted
from playalike.core.game import Game
from playalike.core.plays import KEY_COLUMNS, Plays
from playalike.core.spec import ROLES
from playalike.core.streamed import StreamedPlays, rows_in_a_part
from playalike.io.streaming.spilling import SpillFolder, drain_tables, serialize
from playalike.sim.replay import replay

_SLACK = 1.5


def count_columns(game: Game | None) -> int:
    return len(KEY_COLUMNS) + sum(len(game.spec.fields(role)) for role in ROLES) if game else 1


def store_parts(parts: Iterable[Plays], notes: Sequence[Note], game: Game | None) -> StreamedPlays:
    if game is None:
        with stage("Keeping the episodes"):
            return StreamedPlays.of(_limit_size(parts)).noting(notes)
    spec, columns, messages = game.spec, [], defaultdict(list)
    with stage(f"Replaying the inputs through {game.name}"), closing(SpillFolder()) as folder:
        bucket = folder.new_bucket()
        whole = (replace(part, notes=()) for part in _join_segments(parts))
        for part in parallel_map(partial(replay, game), whole, workers=game.copies is None):
            bucket.add(serialize(part.table))
            columns.append(part.table.clear())
            spec = part.spec
            for note in part.notes:
                messages[note.code].append(note.message)
        replayed = (Plays(table, spec, game=game.name) for table in drain_tables([bucket], columns))
        streamed = StreamedPlays.of(_limit_size(replayed))
    return streamed.noting([*notes, *(_merge_messages(code, texts) for code, texts in messages.items())])


def _join_segments(parts: Iterable[Plays]) -> Iterator[Plays]:
    """Join an episode's segments again, since the rules need a match from its start."""
    held: list[Plays] = []
    for part in chain(parts, [None]):
        if held and (part is None or part.episodes[0] != held[-1].episodes[-1]):
            yield replace(held[0], table=pl.concat(each.table for each in held))
            held = []
        held += [] if part is None else [part]


def _limit_size(parts: Iterable[Plays]) -> Iterator[Plays]:
    """Split the parts that are too large. Replaying and resampling add rows, and keep episodes whole."""
    for part in parts:
        rows = rows_in_a_part(part.table.width)
        if len(part) <= rows * _SLACK:
            yield part
            continue
        lengths = part.table["episode"].rle().struct["len"]
        is_long = pl.lit(lengths > rows).gather(pl.col("episode").rle_id())
        whole = part.table.select(pl.struct("episode", pl.when(is_long).then("step")).rle_id()).to_series()
        starts = whole.search_sorted(whole.gather_every(rows).unique().sort())
        for start, stop in pairwise([*starts, len(part)]):
            yield replace(part, table=part.table[start:stop])


def _merge_messages(code: str, messages: list[str]) -> Note:
    others = f" Likewise {counted(len(messages) - 1, 'more part')} of the log."
    return Note(code, messages[0] + others * (len(set(messages)) > 1))
