"""Partitions rows into buckets of whole episodes, in the order of their names.

An episode that is too long for one bucket is cut into segments between two moments, in the order of play.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from playalike.io import cells
from playalike.io.normalize.endings import END, LANE, name_episodes
from playalike.io.normalize.episodes import find_reused_names, name_with_file, note_reused_names
from playalike.io.normalize.rows import FILE, LINE, Rows
from playalike.io.normalize.steps import COUNTED, find_restarts, has_a_row_a_round, name_seats
from playalike.io.normalize.timeline import JITTER, SHUFFLED_SHARE
from playalike.io.normalize.times import parse_times
from playalike.io.streaming.spilling import Bucket, SpillFolder, deserialize, serialize

_BUCKET_BYTES = 128 * 1024**2
_FEWEST_ROWS_COMPARED = 20
_BUCKET = "_bucket"
_WHEN = "_when"
_SAMPLED_IN_A_SEGMENT, _MOMENTS_NEAR_A_CUT = 100, 256

Tables = Callable[[], Iterator[pl.DataFrame]]
"""The episode's rows in the order of the files, as often as they are asked for."""


class Segment(NamedTuple):
    """Marks a bucket that holds only part of an episode."""

    episode: str
    number: int


@dataclass
class Partitioner:
    log: Rows
    folder: SpillFolder
    rows: int
    """The most in a bucket."""
    may_cut: bool
    seats_shared_rows: bool
    deferred: list[dict[Hashable, Any]] = field(default_factory=list)

    def partition(
        self, sources: Iterable[Bucket], sizes: pl.DataFrame, may_rename: bool = True
    ) -> Iterator[Bucket]:
        sizes = sizes.group_by("episode").agg(pl.sum("rows", "bytes")).sort("episode")
        most = max(min(self.rows, _BUCKET_BYTES * int(sizes["rows"].sum()) // int(sizes["bytes"].sum())), 1)
        starts = _find_starts(sizes["rows"], most)
        firsts = sizes["episode"].gather(starts)

        def assign(table: pl.DataFrame) -> pl.DataFrame:
            episodes = table.select(_name_episode(self.log, table)).to_series()
            return table.with_columns(firsts.search_sorted(episodes, "right").alias(_BUCKET))

        for start, bucket in zip(starts, self._fill_buckets(map(assign, self._drain(sources))), strict=True):
            name, rows, _ = sizes.row(start)
            if rows <= most:
                yield bucket
            elif may_rename and self._has_ends(bucket):
                yield from self._partition_by_ends(bucket)
            elif may_rename and self._is_reused(bucket, most):
                yield from self._partition_by_file(bucket)
            else:
                may_cut = self.may_cut and _runs_forward(self.log, partial(self._read, bucket))
                yield from self._cut(bucket, name, rows, most) if may_cut else [bucket]

    def _cut(self, bucket: Bucket, episode: str, rows: int, most: int) -> Iterator[Bucket]:
        tables = _assign_segments(self.log, lambda: self._read(bucket), rows, most, self.seats_shared_rows)
        for number, segment in enumerate(self._fill_buckets(tables)):
            segment.add(Segment(episode, number))
            yield segment
        bucket.clear()

    def _is_reused(self, bucket: Bucket, most: int) -> bool:
        """Whether files give one name to different matches, going by the first rows from each file."""
        if "episode" not in self.log:
            return False
        files = {file for table in self._read(bucket) for file in table[FILE].unique()}
        if len(files) == 1:
            return False
        is_early = pl.int_range(pl.len()).over(FILE) < max(most // len(files), _FEWEST_ROWS_COMPARED)
        sample = self.log.part()
        for table in self._read(bucket):
            sample.table = pl.concat([sample.table, table.filter(is_early)]).filter(is_early)
        sample.put(episode=_name_episode(sample, sample.table))
        if "player" not in sample:
            sample.put(player=sample.file_name())
        return not find_reused_names(sample).is_empty()

    def _has_ends(self, bucket: Bucket) -> bool:
        return END in self.log and any(table[END].any() for table in self._read(bucket))

    def _partition_by_ends(self, bucket: Bucket) -> Iterator[Bucket]:
        part = self.log.part()
        needed = [column for column in (FILE, LINE, END, LANE, "seat", "player") if column in self.log]
        part.table = pl.concat((table[needed] for table in self._read(bucket)), how="vertical_relaxed")
        names = name_episodes(part)

        def named() -> Iterator[pl.DataFrame]:
            start = 0
            for table in self._drain([bucket]):
                yield table.with_columns(names.slice(start, table.height), pl.lit(False).alias(END))
                start += table.height

        yield from self._partition_again(named(), part)

    def _partition_by_file(self, bucket: Bucket) -> Iterator[Bucket]:
        note_reused_names(part := self.log.part(), 1)
        tables = (table.with_columns(episode=name_with_file(self.log)) for table in self._drain([bucket]))
        yield from self._partition_again(tables, part)

    def _partition_again(self, tables: Iterable[pl.DataFrame], part: Rows) -> Iterator[Bucket]:
        renamed, counts = self.folder.new_bucket(), []
        for table in tables:
            renamed.add(serialize(table))
            counts.append(measure_episodes(self.log, table))
        self.deferred.append(part.deferred or {})
        yield from self.partition([renamed], pl.concat(counts), may_rename=False)

    def _fill_buckets(self, tables: Iterable[pl.DataFrame]) -> list[Bucket]:
        buckets: dict[int, Bucket] = {}
        for table in tables:
            for (place,), some in table.partition_by(_BUCKET, as_dict=True, include_key=False).items():
                if place not in buckets:
                    buckets[place] = self.folder.new_bucket()
                buckets[place].add(serialize(some))
        return [buckets[place] for place in sorted(buckets)]

    def _read(self, bucket: Bucket) -> Iterator[pl.DataFrame]:
        return (cells.stack_tables([self.log.table, deserialize(content)]) for content in bucket)

    def _drain(self, buckets: Iterable[Bucket]) -> Iterator[pl.DataFrame]:
        for bucket in buckets:
            yield from self._read(bucket)
            bucket.clear()


def measure_episodes(log: Rows, table: pl.DataFrame) -> pl.DataFrame:
    """The `rows` of each `episode`, and roughly their `bytes`."""
    counts = table.select(_name_episode(log, table)).group_by("episode").agg(rows=pl.len().cast(pl.Int64))
    return counts.with_columns(bytes=pl.col("rows") * (int(table.estimated_size()) // table.height + 1))


def _name_episode(log: Rows, table: pl.DataFrame) -> pl.Expr:
    name = pl.coalesce("episode", log.file_name()) if "episode" in table else log.file_name()
    return name.alias("episode")


def _find_starts(sizes: pl.Series, most: int) -> list[int]:
    """The first episode of each bucket. An episode that is too long has a bucket to itself."""
    ends, starts = sizes.cum_sum(), [0]
    while starts[-1] < len(sizes):
        full = ends[starts[-1]] - sizes[starts[-1]] + most
        starts.append(max(ends.search_sorted(full, "right"), starts[-1] + 1))
    return starts[:-1]


def _runs_forward(log: Rows, tables: Tables) -> bool:
    """Whether the episode can be cut. A clock that counts down or restarts can only be repaired whole."""
    numbered = [column for column in ("step", "round") if column in log]
    moments = _make_time_parser(log, tables) if _is_filled(log, tables, "time") else None
    table = pl.concat(
        table.select(
            FILE,
            *(cells.as_numbers(table[column]).cast(pl.Float64) for column in numbered),
            episode=pl.lit(""),
            seat=name_seats(table).hash(),
            time=moments(table).cast(pl.Float64) if moments else None,
        )
        for table in tables()
    )
    if len(numbered) == 2 and len(find_restarts(table)):
        return False
    for column in numbered:
        falls = table.select((pl.col(column).diff().over("seat", FILE) < 0).mean()).item() or 0
        # Steps in no order, or newest first, are only sorted.
        if falls and (
            column == numbered[0] == "round"
            or (column == "step" and (falls < SHUFFLED_SHARE or log.options.order == "rows"))
        ):
            return False
    if not moments:
        return True
    table = table.sort("step", maintain_order=True) if "step" in numbered else table
    moves = table.select(pl.col("time").diff().over("seat", FILE)).to_series()
    tolerated = 0 if log.options.order == "rows" else SHUFFLED_SHARE
    gap = moves.filter(moves > 0).to_frame().median().item() or 0
    return not (moves < -JITTER * gap).any() and (moves < 0).sum() <= tolerated * len(moves)


def _make_time_parser(log: Rows, tables: Tables) -> Callable[[pl.DataFrame], pl.Series]:
    """Make a function that parses every table's times in the format of the first table that has any."""

    def wrap(table: pl.DataFrame, known: dict[Hashable, Any]) -> Rows:
        return replace(log.part(known), table=table.with_columns(episode=pl.lit("")))

    first = wrap(next(table for table in tables() if table["time"].count()), {})
    parse_times(first)
    known = {key: each.result for key, each in first.whole_log.asked.items()}
    return lambda table: parse_times(wrap(table, known))[0]


def _is_filled(log: Rows, tables: Tables, column: str) -> bool:
    return column in log and any(table[column].count() for table in tables())


def _assign_segments(
    log: Rows, tables: Tables, rows: int, most: int, seats_shared_rows: bool
) -> Iterator[pl.DataFrame]:
    """Yield the tables with each row's segment in the column `_BUCKET`."""
    timed = _add_order(log, tables, seats_shared_rows)
    every = max(most // _SAMPLED_IN_A_SEGMENT, 1)
    sample = pl.concat(table[_WHEN].sort().gather_every(every) for table in timed()).drop_nulls().sort()
    between = max(math.ceil(len(sample) / math.ceil(rows / most)), 1)
    cuts = _move_to_pauses(timed, sample.gather_every(between, between).unique().sort(), most)
    for table in timed():
        when = table.drop_in_place(_WHEN).fill_null(float("-inf"))
        yield table.with_columns(cuts.search_sorted(when, "right").alias(_BUCKET))


def _add_order(log: Rows, tables: Tables, seats_shared_rows: bool) -> Tables:
    """Add a column that orders the rows as their steps will."""

    def by(moments: Callable[[pl.DataFrame], pl.Series]) -> Tables:
        return lambda: (
            table.with_columns(moments(table).cast(pl.Float64).alias(_WHEN)) for table in tables()
        )

    if _is_filled(log, tables, "step"):
        return by(lambda table: cells.as_numbers(table["step"]))
    if "round" in log and all(has_a_row_a_round(table, name_seats(table)) for table in tables()):
        return by(lambda table: cells.as_numbers(table["round"]))
    if _is_filled(log, tables, "time"):
        return by(_make_time_parser(log, tables))
    order = None if seats_shared_rows else _find_seat_order(tables)
    return lambda: (
        table.with_columns(pl.col(COUNTED).cast(pl.Float64).alias(_WHEN))
        for table in _add_steps(tables, order)
    )


def _move_to_pauses(timed: Tables, cuts: pl.Series, most: int) -> pl.Series:
    """Move each cut on to the end of the longest pause nearby, so that it splits no simultaneous rows."""
    when, near = pl.col(_WHEN), pl.DataFrame(schema={_WHEN: pl.Float64, _BUCKET: pl.Int64})
    is_near = pl.int_range(pl.len()).over(_BUCKET) < min(_MOMENTS_NEAR_A_CUT, max(most // 8, 8))
    for table in timed():
        moments = table[_WHEN].drop_nulls().unique()
        found = pl.DataFrame({_WHEN: moments, _BUCKET: cuts.search_sorted(moments, "right").cast(pl.Int64)})
        near = pl.concat([near, found]).unique().sort(_WHEN).filter(is_near, pl.col(_BUCKET) > 0)
    return near.group_by(_BUCKET).agg(when.get(when.diff().fill_null(0).arg_max()))[_WHEN].sort()


def _find_seat_order(tables: Tables) -> list[str] | None:
    """The order of the seats, if they alternate and one has missed some moments. Otherwise None."""
    rows, changes, last = Counter[str](), 0, None
    for table in tables():
        who = name_seats(table)
        rows.update(dict(who.to_frame().group_by("who", maintain_order=True).len().iter_rows()))
        changes, last = changes + int((who != who.shift(fill_value=last)).sum()), who[-1]
    return list(rows) if changes >= len(rows) and len(set(rows.values())) > 1 else None


def _add_steps(tables: Tables, order: list[str] | None) -> Iterator[pl.DataFrame]:
    """Add the steps that the order of rows gives, with the counts carried from table to table."""
    before, cycles, last = Counter[str](), 0, -1
    for table in tables():
        who = name_seats(table)
        if order:
            places = who.replace_strict(order, range(len(order)), return_dtype=pl.Int64)
            steps = (places <= places.shift(fill_value=last)).cum_sum().cast(pl.Int64) + cycles
            cycles, last = steps[-1], places[-1]
        else:
            counts = dict(who.value_counts().iter_rows())
            earlier = who.replace_strict({name: before[name] for name in counts}, return_dtype=pl.Int64)
            steps = who.to_frame().select(pl.int_range(pl.len()).over("who")).to_series() + earlier
            before.update(counts)
        yield table.with_columns(steps.alias(COUNTED))
