"""Cliff's delta between two sides, with an interval that respects who played and in which match."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from playalike.core.arrays import Floats, Ints
from playalike.stats.classification import count_below
from playalike.stats.intervals import FEWEST_GROUPS, MOST_GROUPS, Figure, means

REFERENCE, OTHER = 0, 1
RISK = 0.05
FEWEST_ACCOUNTS = 5


@dataclass(frozen=True)
class StandardError:
    """The resampled error of a difference between the sides."""

    by_side: tuple[float, float]
    groups: tuple[int, int]
    by_match: float
    matches: int

    def margin(self, risk: float = RISK) -> float:
        """The wider of the margins by side and by match: players repeat, and one's win is another's loss."""
        apart = (
            error * _t_critical(count, risk) for error, count in zip(self.by_side, self.groups, strict=True)
        )
        return max(math.hypot(*apart), self.by_match * _t_critical(self.matches, risk))


@dataclass(frozen=True)
class Origins:
    """Where each of some values came from."""

    sides: Ints
    accounts: Ints
    matches: Ints

    @property
    def has_both_sides(self) -> bool:
        return REFERENCE in self.sides and OTHER in self.sides

    def groups(self, side: int) -> Ints:
        """What to resample a side's values by: accounts, or matches where accounts are too few."""
        rows = np.flatnonzero(self.sides == side)
        return (
            self.accounts[rows]
            if _count_groups(self.accounts[rows]) >= FEWEST_ACCOUNTS
            else self.matches[rows]
        )

    def error(self, deviations: Floats, seed: int) -> StandardError | None:
        """The error of a figure made of the two sides' mean deviations. None with too few groups."""
        reference, other = self.groups(REFERENCE), self.groups(OTHER)
        if min(_count_groups(reference), _count_groups(other)) < FEWEST_GROUPS:
            return None
        weights = len(deviations) / np.bincount(self.sides)[self.sides]
        return StandardError(
            by_side=(
                _standard_error(deviations[self.sides == REFERENCE], reference, seed),
                _standard_error(deviations[self.sides == OTHER], other, seed),
            ),
            groups=(_count_groups(reference), _count_groups(other)),
            by_match=_standard_error(deviations * weights, self.matches, seed),
            matches=max(_count_groups(self.matches), FEWEST_GROUPS),
        )


@dataclass(frozen=True)
class Effect:
    delta: float
    error: StandardError | None

    @classmethod
    def of(cls, values: Floats, origins: Origins, seed: int) -> Self:
        reference, other = origins.sides == REFERENCE, origins.sides == OTHER
        # Each side's mean dominance is delta, so resampling need not compare every pair again.
        leads = np.empty(len(values))
        leads[other] = _dominance(values[other], values[reference])
        leads[reference] = -_dominance(values[reference], values[other])
        delta = float(leads[other].mean())
        return cls(delta, origins.error(leads - delta, seed))

    def figure(self, risk: float = RISK) -> Figure:
        if self.error is None:
            return Figure(value=self.delta, low=None, high=None)
        low, high = _cliff_interval(self.delta, self.error.margin(risk))
        # Sides that never overlap have no bootstrap error, yet a few accounts may separate by chance.
        coin_tosses = math.log2(math.comb(sum(self.error.groups), self.error.groups[0]))
        surest = self.delta * (2 * (risk / 2) ** (1 / coin_tosses) - 1)
        return Figure(value=self.delta, low=min(low, surest), high=max(high, surest))

    def least(self, risk: float = RISK) -> float:
        """The smallest size of effect that the interval allows."""
        figure = self.figure(risk)
        return max(figure["low"] or 0.0, -(figure["high"] or 0.0), 0.0)


def _dominance(values: Floats, others: Floats) -> Floats:
    """For each value, the share of the others below it less the share above."""
    return 2 * count_below(values, others) / len(others) - 1


def _cliff_interval(delta: float, margin: float) -> tuple[float, float]:
    """Cliff's asymmetric interval, which stays between -1 and 1."""
    room = 1 - delta**2
    if room + margin**2 < 1e-12:
        return delta, delta
    centre, reach, scale = delta * room, margin * math.hypot(room, margin), room + margin**2
    return min((centre - reach) / scale, delta), max((centre + reach) / scale, delta)


def _count_groups(groups: Ints) -> int:
    return min(len(np.unique(groups)), MOST_GROUPS)


def _t_critical(groups: int, risk: float) -> float:
    return float(scipy.stats.t.ppf(1 - risk / 2, groups - 1))


def _standard_error(values: Floats, groups: Ints, seed: int) -> float:
    mean = means(values[:, None], groups, seed)[0]
    return (
        0.0
        if mean["high"] is None
        else (mean["high"] - mean["value"]) / _t_critical(_count_groups(groups), RISK)
    )
