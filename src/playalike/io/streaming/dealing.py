"""Rows dealt into piles of whole episodes, in the order of their names."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from playalike.io import cells
from playalike.io.normalize.endings import END, LANE, name_episodes
from playalike.io.normalize.episodes import name_with_file, note_reused_names, reused_names
from playalike.io.normalize.rows import FILE, LINE, Rows
from playalike.io.streaming.shelf import Pile, Shelf, packed, unpacked
from playalike.io.streaming.stretches import PLACE, placed, runs_forward

_PILE_BYTES = 128 * 1024**2
_FEWEST_ROWS_COMPARED = 20


class Stretch(NamedTuple):
    """In a pile that has only some of an episode."""

    episode: str
    number: int


@dataclass
class Partitioner:
    log: Rows
    shelf: Shelf
    rows: int
    """The most in a pile."""
    may_cut: bool
    seats_shared_rows: bool
    reviews: list[dict[Hashable, Any]] = field(default_factory=list)

    def deal(self, sources: Iterable[Pile], census: pl.DataFrame, may_rename: bool = True) -> Iterator[Pile]:
        census = census.group_by("episode").agg(pl.sum("rows", "bytes")).sort("episode")
        most = max(min(self.rows, _PILE_BYTES * int(census["rows"].sum()) // int(census["bytes"].sum())), 1)
        starts = _starts(census["rows"], most)
        firsts = census["episode"].gather(starts)
        tables = (
            table.with_columns(
                firsts.search_sorted(table.select(_episode(self.log, table)).to_series(), "right").alias(
                    PLACE
                )
            )
            for table in self._taken(sources)
        )
        for start, pile in zip(starts, self._piled(tables), strict=True):
            name, rows, _ = census.row(start)
            if rows <= most:
                yield pile
            elif may_rename and self._has_ends(pile):
                yield from self._deal_by_ends(pile)
            elif may_rename and self._is_reused(pile, most):
                yield from self._deal_by_file(pile)
            else:
                may_cut = self.may_cut and runs_forward(self.log, partial(self._tables, pile))
                yield from self._cut(pile, name, rows, most) if may_cut else [pile]

    def _cut(self, pile: Pile, episode: str, rows: int, most: int) -> Iterator[Pile]:
        tables = placed(self.log, lambda: self._tables(pile), rows, most, self.seats_shared_rows)
        for number, stretch in enumerate(self._piled(tables)):
            stretch.add(Stretch(episode, number))
            yield stretch
        pile.clear()

    def _is_reused(self, pile: Pile, most: int) -> bool:
        """A name with too many rows to compare is judged by the first of them in each file."""
        if "episode" not in self.log:
            return False
        files = {file for table in self._tables(pile) for file in table[FILE].unique()}
        if len(files) == 1:
            return False
        is_early = pl.int_range(pl.len()).over(FILE) < max(most // len(files), _FEWEST_ROWS_COMPARED)
        sample = self.log.part()
        for table in self._tables(pile):
            sample.table = pl.concat([sample.table, table.filter(is_early)]).filter(is_early)
        sample.put(episode=_episode(sample, sample.table))
        if "player" not in sample:
            sample.put(player=sample.file_name())
        return not reused_names(sample).is_empty()

    def _has_ends(self, pile: Pile) -> bool:
        return END in self.log and any(table[END].any() for table in self._tables(pile))

    def _deal_by_ends(self, pile: Pile) -> Iterator[Pile]:
        heard = self.log.part()
        needed = [column for column in (FILE, LINE, END, LANE, "seat", "player") if column in self.log]
        heard.table = pl.concat((table[needed] for table in self._tables(pile)), how="vertical_relaxed")
        names = name_episodes(heard)

        def named() -> Iterator[pl.DataFrame]:
            start = 0
            for table in self._taken([pile]):
                yield table.with_columns(names.slice(start, table.height), pl.lit(False).alias(END))
                start += table.height

        yield from self._deal_again(named(), heard)

    def _deal_by_file(self, pile: Pile) -> Iterator[Pile]:
        note_reused_names(heard := self.log.part(), 1)
        tables = (table.with_columns(episode=name_with_file(self.log)) for table in self._taken([pile]))
        yield from self._deal_again(tables, heard)

    def _deal_again(self, tables: Iterable[pl.DataFrame], heard: Rows) -> Iterator[Pile]:
        renamed, counts = self.shelf.pile(), []
        for table in tables:
            renamed.add(packed(table))
            counts.append(census_of(self.log, table))
        self.reviews.append(heard.reviews or {})
        yield from self.deal([renamed], pl.concat(counts), may_rename=False)

    def _piled(self, tables: Iterable[pl.DataFrame]) -> list[Pile]:
        piles: dict[int, Pile] = {}
        for table in tables:
            for (place,), some in table.partition_by(PLACE, as_dict=True, include_key=False).items():
                if place not in piles:
                    piles[place] = self.shelf.pile()
                piles[place].add(packed(some))
        return [piles[place] for place in sorted(piles)]

    def _tables(self, pile: Pile) -> Iterator[pl.DataFrame]:
        return (cells.stacked([self.log.table, unpacked(content)]) for content in pile)

    def _taken(self, piles: Iterable[Pile]) -> Iterator[pl.DataFrame]:
        for pile in piles:
            yield from self._tables(pile)
            pile.clear()


def census_of(log: Rows, table: pl.DataFrame) -> pl.DataFrame:
    """The `rows` of each `episode`, and roughly their `bytes`."""
    counts = table.select(_episode(log, table)).group_by("episode").agg(rows=pl.len().cast(pl.Int64))
    return counts.with_columns(bytes=pl.col("rows") * (int(table.estimated_size()) // table.height + 1))


def _episode(log: Rows, table: pl.DataFrame) -> pl.Expr:
    return (pl.coalesce("episode", log.file_name()) if "episode" in table else log.file_name()).alias(
        "episode"
    )


def _starts(sizes: pl.Series, most: int) -> list[int]:
    """The first episode of each pile. One that is too long has a pile to itself."""
    ends, starts = sizes.cum_sum(), [0]
    while starts[-1] < len(sizes):
        full = ends[starts[-1]] - sizes[starts[-1]] + most
        starts.append(max(ends.search_sorted(full, "right"), starts[-1] + 1))
    return starts[:-1]
