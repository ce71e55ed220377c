"""How uncertain a mean is, when one judge's answers are alike and so are the answers about one clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from playalike.core.arrays import Floats, Ints

FEWEST_JUDGES = 3
FEWEST_CLIPS = 3
TINY = 1e-18
"""A variance below this is rounding error."""


@dataclass(frozen=True)
class Clusters:
    """What each cluster of answers adds to the error of their mean."""

    names: Ints
    errors: Floats
    effective: float
    """The effective number of clusters, by Kish's formula."""

    @property
    def variance(self) -> float:
        return float(self.errors @ self.errors)

    @property
    def df(self) -> float:
        return max(self.effective - 1, 1)


@dataclass(frozen=True)
class AnswerSample:
    values: Floats
    weights: Floats
    """The weights sum to 1."""
    judges: Ints | None
    clips: Sequence[Ints]
    """One array for each clip that an answer is about. Empty where the clips are not known."""

    @classmethod
    def of(
        cls, rows: pl.DataFrame, value: pl.Expr, clips: Sequence[str] = (), weight: pl.Expr | None = None
    ) -> Self:
        values = rows.select(value.cast(pl.Float64)).to_series().to_numpy()
        weights = np.ones(len(rows)) if weight is None else rows.select(weight).to_series().to_numpy()
        judges = rows["judge"].hash().to_numpy() if rows["judge"].count() else None
        known = [] if any(rows[name].has_nulls() for name in clips) else clips
        return cls(
            values, weights / weights.sum(), judges, [_units(rows, name).hash().to_numpy() for name in known]
        )

    @cached_property
    def mean(self) -> float:
        return float(np.clip(self.weights @ self.values, self.values.min(), self.values.max()))

    @cached_property
    def by_answer(self) -> Clusters | None:
        return self._clustered(np.arange(len(self.values)), 2)

    @cached_property
    def by_judge(self) -> Clusters | None:
        return None if self.judges is None else self._clustered(self.judges, FEWEST_JUDGES)

    @cached_property
    def by_clip(self) -> list[tuple[Clusters, float]]:
        """Each set of clips, and the variance that it adds to the judges'. Empty where they are too few."""
        found: list[tuple[Clusters, float]] = []
        if self.judges is None:
            return found
        for clips in self._distinct_clips():
            clusters = self._clustered(clips, FEWEST_CLIPS)
            cells = self._clustered(_crossed(self.judges, clips), 2)
            if clusters is None or cells is None:
                return []
            # Two-way clustering: the judge-by-clip cells are in both sums, so they are subtracted once.
            found.append((clusters, max(clusters.variance - cells.variance, 0)))
        return found

    def _distinct_clips(self) -> Sequence[Ints]:
        """Clips that always meet the same partner are one sample, not two."""
        if len(self.clips) < 2:
            return self.clips
        counts = {len(np.unique(clips)) for clips in (*self.clips, _crossed(*self.clips))}
        return self.clips[:1] if len(counts) == 1 else self.clips

    def _clustered(self, keys: Ints, fewest: int) -> Clusters | None:
        names, clusters = np.unique(keys, return_inverse=True)
        if len(names) < fewest:
            return None
        shares = np.bincount(clusters, self.weights)
        # Corrects for leverage: a cluster pulls the mean towards itself, and so seems to err less.
        errors = np.bincount(clusters, self.weights * (self.values - self.mean)) / np.sqrt(1 - shares)
        return Clusters(names, errors, float(1 / (shares @ shares)))


def _units(rows: pl.DataFrame, clips: str) -> pl.Series:
    """One player's clips are alike too, so where there are enough players, they are the sample."""
    players = rows.get_column(clips.replace("clip", "player"), default=pl.Series([None]))
    return rows[clips] if players.has_nulls() or players.n_unique() < FEWEST_CLIPS else players


def _crossed(first: Ints, second: Ints) -> Ints:
    rows, columns = (np.unique(keys, return_inverse=True)[1] for keys in (first, second))
    crossed: Ints = rows * len(rows) + columns
    return crossed


def covariance(first: Clusters, second: Clusters) -> float | None:
    """The covariance of two means, through the clusters that both hold. None where they share none."""
    shared, left, right = np.intersect1d(first.names, second.names, True, return_indices=True)
    return float(first.errors[left] @ second.errors[right]) if len(shared) else None
