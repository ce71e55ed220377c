"""A dataset too large for memory, which is read anew on each pass."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from playalike._util.progress import Report, stage
from playalike.clones.actions import ActionEncoder
from playalike.clones.checkpoints import Checkpoints
from playalike.clones.dataset import Dataset
from playalike.clones.selection import appearances, usable
from playalike.core.arrays import Bools, Ints
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays

PARTS_MIXED = 4
"""A part may hold a few players or one day, so each portion draws on about this many."""


@dataclass(frozen=True)
class StreamingDataset:
    plays: StreamedPlays
    code: ActionEncoder
    bots: bool
    appearances: pl.DataFrame
    seed: int
    checkpoints: Checkpoints
    report: Report = field(default=lambda _: None)
    mark = b"all"

    @classmethod
    def beyond(cls, sample: Dataset, plays: StreamedPlays) -> Self:
        """Of all the plays, with the code of their sample and its choice about bots."""
        bots, counts = bool((sample.plays.table["kind"].filter(sample.chosen) == "bot").any()), []
        with stage("Counting each player's decisions") as report:
            for number, part in enumerate(plays):
                counts.append(appearances(part, _chosen(part, bots)))
                report(number / plays.parts)
        return cls(plays, sample.code, bots, pl.concat(counts), sample.seed, sample.checkpoints)

    def __len__(self) -> int:
        return int(self.sizes.sum())

    @cached_property
    def players(self) -> list[str]:
        return self.appearances["player"].unique().sort().to_list()

    @cached_property
    def sizes(self) -> Ints:
        """Each player's decisions."""
        return (
            self.appearances.group_by("player")
            .agg(pl.sum("decisions"))
            .sort("player")["decisions"]
            .to_numpy()
        )

    def portions(self, count: int, rng: np.random.Generator) -> Iterator[Dataset]:
        """One pass, in whole episodes, cut into at most `count` portions of about one size."""
        episodes = (
            self.plays.census.group_by("part", "episode").agg(pl.sum("decisions")).sort("part", "episode")
        )
        rows = len(self.plays) // count + 1
        shuffled = episodes[rng.permutation(len(episodes))]
        before = pl.col("decisions").cum_sum() - pl.col("decisions")
        cuts = shuffled.group_by("part", cut=before.over("part") * PARTS_MIXED // rows, maintain_order=True)
        pieces = cuts.agg("episode", pl.sum("decisions"))
        pieces = pieces[rng.permutation(len(pieces))].with_columns(portion=before // rows)
        for portion in pieces.partition_by("portion"):
            lengths = portion.select("part", "episode", length=pl.lit(len(self.plays))).explode("episode")
            plays = self.plays.beginnings(lengths)
            if (chosen := _chosen(plays, self.bots)).any():
                yield Dataset(plays, chosen, self.code, self.seed)


def _chosen(plays: Plays, bots: bool) -> Bools:
    chosen = usable(plays, plays.spec)[0]
    return chosen if bots else chosen & (plays.table["kind"] != "bot").to_numpy()
