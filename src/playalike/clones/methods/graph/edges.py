"""All that the graphs know, as one table. The nodes of every level are worked out from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from playalike.clones.dataset import Dataset
from playalike.clones.features import Features
from playalike.clones.methods.graph.layers import facts_of
from playalike.core.arrays import Ints

NOWHERE = -1
"""The destination of an edge after which no situation was seen."""


@dataclass(frozen=True)
class Edges:
    """A row says how often a player took an action in a situation and so came to another."""

    table: Ints
    """[edges, weight + facts + destination]"""
    controls: int

    @classmethod
    def of(cls, facts: Ints, destinations: Ints) -> Self:
        table = np.column_stack([np.ones(len(facts), np.int32), facts, destinations]).astype(np.int32)
        return cls(table, facts.shape[1] - 1 - destinations.shape[1])

    @classmethod
    def learnt(cls, dataset: Dataset, features: Features, players: Ints) -> Self:
        """`players` has an index for each row of the plays."""
        batches = dataset.examples(features)
        facts = np.concatenate([facts_of(players[b.rows], b.levels, b.features) for b in batches])
        situations = facts[:, facts.shape[1] - features.width :]
        order, bounds = dataset.plays.stints
        leads_on = dataset.chosen[order] & np.roll(dataset.chosen[order], -1)
        leads_on[bounds[1:] - 1] = False
        places = (np.cumsum(dataset.chosen) - 1)[order]
        destinations = np.full_like(situations, NOWHERE)
        destinations[places[leads_on]] = situations[np.roll(places, -1)[leads_on]]
        each = cls.of(facts, destinations)
        rows = pl.DataFrame(each.table[:, 1:], orient="row")
        merged = rows.group_by(rows.columns, maintain_order=True).len().select("len", *rows.columns)
        return cls(merged.cast(pl.Int32).to_numpy(order="c"), each.controls)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: slice | Ints) -> Self:
        return type(self)(self.table[rows], self.controls)

    @property
    def weights(self) -> Ints:
        return self.table[:, 0]

    @property
    def facts(self) -> Ints:
        return self.table[:, 1 : self._facts_end]

    @property
    def players(self) -> Ints:
        return self.facts[:, 0]

    @property
    def actions(self) -> Ints:
        return self.facts[:, 1 : 1 + self.controls]

    @property
    def situations(self) -> Ints:
        return self.facts[:, 1 + self.controls :]

    @property
    def destinations(self) -> Ints:
        return self.table[:, self._facts_end :]

    @property
    def _facts_end(self) -> int:
        return (int(self.table.shape[1]) + 2 + self.controls) // 2
