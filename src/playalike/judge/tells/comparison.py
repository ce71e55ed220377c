"""Cliff's delta between the sides, with an interval that respects who played and in which match."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from playalike.core.arrays import Floats, Ints
from playalike.core.intervals import FEWEST_GROUPS, MOST_GROUPS, Figure, means
from playalike.judge.evidence import CANDIDATE, PERSON, Evidence

RISK = 0.05
FEWEST_ACCOUNTS = 5


@dataclass(frozen=True)
class Doubt:
    """The resampled error of a difference between the sides."""

    by_side: tuple[float, float]
    groups: tuple[int, int]
    by_match: float
    matches: int

    def margin(self, risk: float = RISK) -> float:
        """The wider of two: one player's matches are alike, and one seat's win is another's loss."""
        apart = (
            error * _student(count, risk) for error, count in zip(self.by_side, self.groups, strict=True)
        )
        return max(math.hypot(*apart), self.by_match * _student(self.matches, risk))


@dataclass(frozen=True)
class Origins:
    """Where each of some values came from."""

    sides: Ints
    accounts: Ints
    matches: Ints

    @classmethod
    def of(cls, evidence: Evidence, rows: Ints) -> Self:
        return cls(*(evidence.of_stint(column, rows) for column in ("side", "account", "match")))

    @property
    def has_both_sides(self) -> bool:
        return PERSON in self.sides and CANDIDATE in self.sides

    def groups(self, side: int) -> Ints:
        """What to resample a side's values by: accounts, or matches where accounts are too few."""
        rows = np.flatnonzero(self.sides == side)
        return self.accounts[rows] if _count(self.accounts[rows]) >= FEWEST_ACCOUNTS else self.matches[rows]

    def doubt(self, deviations: Floats, seed: int) -> Doubt | None:
        """For a figure that errs by the sum of the two sides' mean deviations. None with too few groups."""
        people, candidates = self.groups(PERSON), self.groups(CANDIDATE)
        if min(_count(people), _count(candidates)) < FEWEST_GROUPS:
            return None
        weights = len(deviations) / np.bincount(self.sides)[self.sides]
        return Doubt(
            by_side=(
                _error(deviations[self.sides == PERSON], people, seed),
                _error(deviations[self.sides == CANDIDATE], candidates, seed),
            ),
            groups=(_count(people), _count(candidates)),
            by_match=_error(deviations * weights, self.matches, seed),
            matches=max(_count(self.matches), FEWEST_GROUPS),
        )


@dataclass(frozen=True)
class Effect:
    delta: float
    doubt: Doubt | None

    @classmethod
    def of(cls, values: Floats, origins: Origins, seed: int) -> Self:
        people, candidates = origins.sides == PERSON, origins.sides == CANDIDATE
        # Either side's mean of these is delta, so that resampling need not compare every pair again.
        leads = np.empty(len(values))
        leads[candidates] = _leads(values[candidates], values[people])
        leads[people] = -_leads(values[people], values[candidates])
        delta = float(leads[candidates].mean())
        return cls(delta, origins.doubt(leads - delta, seed))

    def figure(self, risk: float = RISK) -> Figure:
        if self.doubt is None:
            return Figure(value=self.delta, low=None, high=None)
        low, high = _bounded(self.delta, self.doubt.margin(risk))
        # Sides that never overlap resample with no error, though a few accounts may fall so by luck.
        coin_tosses = math.log2(math.comb(sum(self.doubt.groups), self.doubt.groups[0]))
        surest = self.delta * (2 * (risk / 2) ** (1 / coin_tosses) - 1)
        return Figure(value=self.delta, low=min(low, surest), high=max(high, surest))

    def least(self, risk: float = RISK) -> float:
        """The smallest size of effect that the interval allows."""
        figure = self.figure(risk)
        return max(figure["low"] or 0.0, -(figure["high"] or 0.0), 0.0)


def _leads(values: Floats, others: Floats) -> Floats:
    """For each value, the share of the others below it less the share above."""
    ordered = np.sort(others)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / len(others) - 1


def _bounded(delta: float, margin: float) -> tuple[float, float]:
    """Cliff's asymmetric interval, which stays between -1 and 1."""
    room = 1 - delta**2
    if room + margin**2 < 1e-12:
        return delta, delta
    centre, reach, scale = delta * room, margin * math.hypot(room, margin), room + margin**2
    return min((centre - reach) / scale, delta), max((centre + reach) / scale, delta)


def _count(groups: Ints) -> int:
    return min(len(np.unique(groups)), MOST_GROUPS)


def _student(groups: int, risk: float) -> float:
    return float(special.stdtrit(groups - 1, 1 - risk / 2))


def _error(values: Floats, groups: Ints, seed: int) -> float:
    mean = means(values[:, None], groups, seed)[0]
    return 0.0 if mean["high"] is None else (mean["high"] - mean["value"]) / _student(_count(groups), RISK)
