"""From scores to probabilities, and to a threshold that accuses no more people than was asked."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize, special

from playalike.core.arrays import Bools, Floats
from playalike.core.errors import InputError, Note, counted
from playalike.judge import separation
from playalike.judge.crossfit import Units
from playalike.judge.findings import Performance

TAIL = 10
PROBABILITY_EDGES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class Calibration:
    """A score's log-odds of a bot, where bots and people are equally common."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, units: Units) -> Self:
        """Platt's method, whose softened labels keep a few clean cases from giving certainty."""
        bots, people = int(units.bots.sum()), int((~units.bots).sum())
        targets = np.where(units.bots, (bots + 1) / (bots + 2), 1 / (people + 2))

        def loss(line: Floats) -> tuple[float, Floats]:
            odds = line[0] * units.scores + line[1]
            errors = special.expit(odds) - targets
            return (np.logaddexp(0, odds) - targets * odds).mean(), np.array(
                [errors * units.scores, errors]
            ).mean(axis=1)

        slope, intercept = optimize.minimize(loss, np.zeros(2), jac=True, bounds=[(0, None), (None, None)]).x
        return cls(float(slope), float(intercept) - math.log((bots + 1) / (people + 1)))

    def probabilities(self, scores: Floats, bot_share: float) -> Floats:
        chances: Floats = special.expit(self.slope * scores + self.intercept + special.logit(bot_share))
        return chances


def check_share(name: str, share: float) -> None:
    if not 0 < share < 1:
        raise InputError(f"{name} is a share above 0 and below 1, not {share}. One in a hundred is 0.01.")


def threshold(people: Floats, rate: float) -> float:
    """The score that a new person passes with a chance of at most `rate`, given one from each known one.

    This is the conformal bound. With too few people for it, the tail is carried on as an exponential.
    """
    ordered = np.sort(people)
    rank = math.ceil((len(ordered) + 1) * (1 - rate) - 1e-9)
    if rank <= len(ordered):
        return float(ordered[rank - 1])
    tail = ordered[-TAIL - 1 :]
    odds = len(tail) / (len(ordered) + 1) / rate
    beyond = (tail - tail[0]).sum() * (odds ** (1 / (len(tail) - 1)) - 1) if len(tail) > 1 else math.inf
    return float(max(tail[0] + beyond, ordered[-1]))


def on_extrapolating(people: int, rate: float) -> list[Note]:
    """A warning, where so few people leave `threshold` to go beyond their scores."""
    if (people + 1) * rate >= 1 - 1e-9:
        return []
    message = (
        f"The held-out play of {counted(people, 'person', 'people')} can prove no lower rate of false "
        f"accusations than {1 / (people + 1):.1%}. The threshold for {rate * 100:g}% is an extrapolation, "
        f"which that of about {1 / rate:,.0f} would settle."
    )
    return [Note("few-people", message)]


def one_each(units: Units, seed: int) -> Floats:
    """A score from each person, drawn at random, since one person's scores are not independent."""
    people = units[np.random.default_rng(seed).permutation(np.flatnonzero(~units.bots))]
    return people.scores[np.unique(people.accounts, return_index=True)[1]]


def accusations(units: Units, trusted: Bools, rate: float, seed: int) -> Bools:
    """Who is over the threshold, with each fold's set by the `trusted` people of the other folds."""
    accused = np.zeros(len(units), bool)
    for fold in np.unique(units.folds):
        own = units.folds == fold
        if len(people := one_each(units[~own & trusted], seed)):
            accused[own] = units.scores[own] > threshold(people, rate)
    return accused


def performance(name: str, windows: Units, seats: Units) -> Performance:
    """Each fold's probabilities are calibrated on the others."""
    chances = np.empty(len(seats))
    for fold in np.unique(seats.folds):
        own = seats.folds == fold
        others = seats[~own] if seats[~own].has_both_sides else seats
        chances[own] = Calibration.fit(others).probabilities(seats.scores[own], float(others.bots.mean()))
    called_people, people = chances < 0.5, ~seats.bots
    bands = np.searchsorted(PROBABILITY_EDGES, chances)
    return Performance(
        detector=name,
        window_auc=windows.auc(),
        auc=seats.auc(),
        macro_f1=separation.macro_f1(~called_people, seats.bots, seats.groups),
        precision_people=float(people[called_people].mean()) if called_people.any() else None,
        recall_people=float(called_people[people].mean()),
        brier=float(((chances - seats.bots) ** 2).mean()),
        calibration=[
            {
                "predicted": float(chances[rows].mean()),
                "observed": float(seats.bots[rows].mean()),
                "count": int(rows.sum()),
            }
            for rows in (bands == band for band in np.unique(bands))
        ],
    )
