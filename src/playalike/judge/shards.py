"""A log regrouped by account, in shards that are small enough to score at once.

The shards depend only on who played how much in which episode, so they are the same for a streamed log.
"""

import os
import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np
import polars as pl

from playalike.core.arrays import Ints, runs
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays, using_scratch
from playalike.judge.evidence import Evidence, are_short
from playalike.judge.windows import Windows

DECISIONS_IN_A_SHARD = 150_000
"""Approximate. Only a larger account is split between shards, and never within an episode."""
ROWS_IN_A_PART = 300_000
BYTES_IN_MEMORY = 2**27
_KEYS = ("player", "episode")
_ARRAYS = ("steps", "times", "actions", "observations", "afters", "rewards", "aiming", "others")


def count_decisions(plays: Plays | StreamedPlays) -> pl.DataFrame:
    """How many `decisions` each `player` made in each `episode`, in that order."""
    if isinstance(plays, Plays):
        return plays.table.group_by(_KEYS).agg(decisions=pl.len().cast(pl.Int64)).sort(_KEYS)
    return plays.census.group_by(_KEYS).agg(pl.col("decisions").sum()).sort(_KEYS)


def split_by_episode(plays: Plays | StreamedPlays) -> Iterable[Plays]:
    """The log a part at a time."""
    return (
        [part for _, part in plays.batches(ROWS_IN_A_PART)]
        if isinstance(plays, Plays)
        else _join_split_episodes(plays)
    )


def _join_split_episodes(plays: StreamedPlays) -> Iterator[Plays]:
    """Holds back an episode that continues in the next part until it is whole."""
    ends = plays.census.group_by("episode").agg(first=pl.col("part").min(), last=pl.col("part").max())
    long, waiting = ends.filter(pl.col("first") < pl.col("last")), list[pl.DataFrame]()
    for number, part in enumerate(plays):
        goes_on = pl.col("episode").is_in(long.filter(pl.col("last") > number)["episode"].implode())
        table = pl.concat([*waiting, part.table])
        waiting = [table.filter(goes_on)]
        if len(whole := table.filter(~goes_on)):
            yield replace(part, table=whole)


class Shards:
    """Takes evidence by episode and yields it by account, spooling most of it to disk."""

    def __init__(self, counts: pl.DataFrame) -> None:
        before = pl.col("decisions").cum_sum() - pl.col("decisions")
        opening = pl.col("before").first().over("player")
        shard = opening // DECISIONS_IN_A_SHARD + (pl.col("before") - opening) // DECISIONS_IN_A_SHARD
        self._firsts = counts.with_columns(before=before).filter(shard.is_first_distinct()).select(_KEYS)
        self._file = SpooledTemporaryFile(BYTES_IN_MEMORY)  # noqa: SIM115
        self._places: dict[int, list[int]] = {}
        self._stints: list[pl.DataFrame] = []

    def add(self, evidence: Evidence) -> None:
        keys = [self._firsts.with_columns(opens=1), evidence.stints.select(*_KEYS, opens=0)]
        mixed = pl.concat(keys).sort(_KEYS, maintain_order=True)
        shards = mixed["opens"].cum_sum().filter(mixed["opens"] == 0).to_numpy()
        for first, past in pairwise(runs(shards)):
            share = _select_stints(evidence, np.arange(first, past))
            with using_scratch():
                self._places.setdefault(int(shards[first]), []).append(self._file.seek(0, os.SEEK_END))
                pickle.dump(share, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
        self._stints.append(evidence.stints.select("player", size=pl.col("stop") - pl.col("start")))

    def account_sizes(self) -> Ints:
        return pl.concat(self._stints).group_by("player").sum()["size"].to_numpy()

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Evidence]:
        short = are_short(pl.concat(self._stints)["size"].to_numpy())
        for _, places in sorted(self._places.items()):
            yield replace(_concatenate([self._read(place) for place in places]), of_short_matches=short)

    def _read(self, place: int) -> Evidence:
        self._file.seek(place)
        evidence: Evidence = pickle.load(self._file)
        return evidence

    def close(self) -> None:
        self._file.close()


def _select_stints(evidence: Evidence, which: Ints) -> Evidence:
    """These stints in this order, with no events."""
    stints = evidence.stints.drop("kind", strict=False)[which]
    rows = Windows.from_table(stints).rows()[1]
    arrays = {name: getattr(evidence, name)[rows] for name in _ARRAYS}
    return replace(evidence, stints=_renumber(stints), events=evidence.events.clear(), **arrays)


def _concatenate(parts: Sequence[Evidence]) -> Evidence:
    stints = _renumber(pl.concat((part.stints for part in parts), how="diagonal_relaxed"))
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS
    }
    order = stints.select(pl.arg_sort_by(*_KEYS, "seat")).to_series().to_numpy()
    return _select_stints(replace(parts[0], stints=stints, **arrays), order)


def _renumber(stints: pl.DataFrame) -> pl.DataFrame:
    size = pl.col("stop") - pl.col("start")
    return stints.with_columns(
        start=size.cum_sum() - size,
        stop=size.cum_sum(),
        account=pl.col("player").rle_id().cast(pl.Int64),
        match=pl.col("episode").rank("dense").cast(pl.Int64) - 1,
    )
