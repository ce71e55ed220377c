"""Plays too large for memory, kept on disk and taken a part at a time."""

import hashlib
import io
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from playalike.core.errors import InputError, Note
from playalike.core.plays import Plays
from playalike.core.spec import Spec

MOST_ROWS, MOST_CELLS = 1_500_000, 60_000_000
"""What is held in memory at once. A larger log is streamed."""
PARTS_IN_MEMORY = 4


def rows_in_memory(columns: int) -> int:
    return min(MOST_ROWS, MOST_CELLS // columns)


def rows_in_a_part(columns: int) -> int:
    return max(rows_in_memory(columns) // PARTS_IN_MEMORY, 1)


@contextmanager
def using_scratch() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"A large log is kept in the temporary folder, {tempfile.tempdir}, which cannot take it: "
            f"{error.strerror or error}. Make room there, or name another folder in the variable TMPDIR."
        ) from error


class Scratch:
    """A folder in the system's temporary one. It is removed with this object, if not before."""

    def __init__(self) -> None:
        with using_scratch():
            self.name = tempfile.mkdtemp(prefix="playalike-")
        self.cleanup = weakref.finalize(self, shutil.rmtree, self.name, ignore_errors=True)


@dataclass(frozen=True, eq=False, repr=False)
class StreamedPlays:
    """A log as parts with one spec, each of which is `Plays`. They last as long as this object does.

    A part holds whole episodes. Only an episode too long for one goes on in the next.
    """

    spec: Spec
    census: pl.DataFrame
    """How many `decisions` each `player`, of which `kind`, made in each `episode` of each `part`."""
    folder: Scratch
    notes: tuple[Note, ...] = ()
    game: str | None = None

    @classmethod
    def of(cls, parts: Iterable[Plays]) -> Self:
        """The parts must have the same spec, game and columns. Their notes are not kept."""
        folder, counts = Scratch(), []
        for number, part in enumerate(parts):
            part.table.write_parquet(content := io.BytesIO(), compression="lz4")
            with using_scratch():
                _file(folder.name, number).write_bytes(content.getbuffer())
            each = part.table.group_by("episode", "player", "kind", maintain_order=True).len("decisions")
            counts.append(each.with_columns(pl.col("decisions").cast(pl.Int64), part=number))
        return cls(part.spec, pl.concat(counts), folder, game=part.game)

    def __len__(self) -> int:
        return int(self.census["decisions"].sum())

    def __repr__(self) -> str:
        sizes = len(self), len(self.episodes), len(self.players)
        return "<StreamedPlays: {:,} decisions, {:,} episodes, {:,} players>".format(*sizes)

    def __iter__(self) -> Iterator[Plays]:
        return map(self.part, range(self.parts))

    @cached_property
    def parts(self) -> int:
        return self.census["part"].n_unique()

    @cached_property
    def players(self) -> list[str]:
        return self.census["player"].unique().sort().to_list()

    @cached_property
    def episodes(self) -> list[str]:
        return self.census["episode"].unique().sort().to_list()

    def part(self, number: int) -> Plays:
        return Plays(self._scan(number).collect(), self.spec, game=self.game)

    def scan(self) -> pl.LazyFrame:
        """All the rows, for a query that Polars can stream."""
        return pl.scan_parquet([_file(self.folder.name, number) for number in range(self.parts)], glob=False)

    def sample(self, rows: int | None = None, seed: int = 0) -> Plays:
        """About `rows` decisions, or as many as memory holds, shared as evenly as can be among the players.

        It takes whole episodes where they fit, and otherwise their beginnings.
        """
        rows = rows or rows_in_memory(len(self._scan(0).collect_schema()))
        return self.beginnings(self._lengths(rows, seed))

    def beginnings(self, lengths: pl.DataFrame) -> Plays:
        """The first rows of some episodes: the `length` to take of each `episode` in each `part`."""
        tables = [
            self._scan(number)
            .join(some.lazy().drop("part"), on="episode", maintain_order="left")
            .filter(pl.int_range(pl.len()).over("episode") < pl.col("length"))
            .drop("length")
            .collect()
            for (number,), some in sorted(lengths.partition_by("part", as_dict=True).items())
        ]
        return Plays(pl.concat(tables, rechunk=True), self.spec, self.notes, game=self.game)

    def _lengths(self, rows: int, seed: int) -> pl.DataFrame:
        """The `length` to take of each `episode` in each `part`: the most that any of its players needs."""
        pieces = pl.struct("part", "episode").rank("dense") - 1
        census = self.census.with_columns(piece=pieces.cast(pl.Int64))
        draw = np.random.default_rng(seed).random(census["piece"].n_unique())
        census = census.with_columns(draw=draw[census["piece"].to_numpy()]).sort("draw", maintain_order=True)
        census = census.with_columns(
            before=pl.col("decisions").cum_sum().over("player") - pl.col("decisions"),
            whole=pl.col("decisions").sum().over("piece"),
        )

        def taking(allowance: int) -> pl.DataFrame:
            share = ((allowance - pl.col("before")) / pl.col("decisions")).clip(0, 1)
            length = (share * pl.col("whole")).ceil().max().cast(pl.Int64)
            return census.group_by("part", "episode").agg(length=length).filter(pl.col("length") > 0)

        # The largest allowance for each player that fits, by bisection.
        low, high = 1, len(self)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if taking(middle)["length"].sum() <= rows else (low, middle - 1)
        # Even one decision each can be too many, where players are countless or appear only briefly.
        taken = taking(low).sort("part", "episode").sample(fraction=1, shuffle=True, seed=seed % 2**63)
        room = rows - (pl.col("length").cum_sum() - pl.col("length"))
        return taken.with_columns(length=pl.min_horizontal("length", room)).filter(pl.col("length") > 0)

    def digest(self) -> str:
        """A hash of the data, and of how it is cut into parts."""
        return hashlib.sha256("".join(part.digest() for part in self).encode()).hexdigest()

    def noting(self, notes: Iterable[Note]) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def _scan(self, number: int) -> pl.LazyFrame:
        return pl.scan_parquet(_file(self.folder.name, number), glob=False)


def _file(folder: str, number: int) -> Path:
    return Path(folder, f"{number}.parquet")


def scan(plays: Plays | StreamedPlays) -> pl.LazyFrame:
    return plays.table.lazy() if isinstance(plays, Plays) else plays.scan()


def in_memory(plays: Plays | StreamedPlays, purpose: str, seed: int = 0) -> Plays:
    """The plays or, of streamed ones, a sample with a note that says so."""
    if isinstance(plays, Plays):
        return plays
    sample = plays.sample(seed=seed)
    if len(sample) == len(plays):
        return sample
    message = (
        f"The log is too large to hold at once, so {purpose} {len(sample):,} of its {len(plays):,} "
        "decisions, drawn evenly from the players."
    )
    return replace(sample, notes=(*sample.notes, Note("sampled", message)))
