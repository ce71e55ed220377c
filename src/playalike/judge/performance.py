"""How well a detector's scores do."""

import math

import numpy as np

from playalike.core.errors import InputError, Note, counted
from playalike.judge.crossfit import Predictions
from playalike.judge.findings import Performance
from playalike.judge.folds import FOLDS
from playalike.stats import classification
from playalike.stats.calibration import Calibration
from playalike.stats.intervals import Figure, clip_interval, widen

PROBABILITY_EDGES = (0.05, 0.25, 0.5, 0.75, 0.95)
BETWEEN_PEOPLE = 0.25
"""The most that an AUC from 0.5 to 1 can vary from one person to the next, as a standard deviation."""


def auc_to_likeness(auc: Figure, people: int) -> Figure:
    """2 × (1 − AUC), at most 1. With very few people, the interval is widened for who they happen to be."""
    if people < FOLDS:
        auc = widen(auc, BETWEEN_PEOPLE / math.sqrt(people))
    low, high = (None if end is None else min(2 * (1 - end), 1.0) for end in (auc["high"], auc["low"]))
    return clip_interval(Figure(value=min(1.0, 2 * (1 - auc["value"])), low=low, high=high), 0.0, 1.0)


def check_share(name: str, share: float) -> None:
    if not 0 < share < 1:
        raise InputError(f"{name} is a share above 0 and below 1, not {share}. One in a hundred is 0.01.")


def describe_too_few(people: int, rate: float) -> str:
    provable = math.ceil(1000 / (people + 1)) / 1000
    return (
        f"So few people cannot show that under {rate * 100:g}% would score as high. Train on about "
        f"{1 / rate:,.0f} people, or accept more with --false-accusations {provable:g}."
    )


def warn_of_extrapolation(people: int, rate: float) -> list[Note]:
    """A warning, if there are so few people that the threshold lies beyond all their scores."""
    if (people + 1) * rate >= 1 - 1e-9:
        return []
    message = (
        f"The held-out play of {counted(people, 'person', 'people')} can prove no lower rate of false "
        f"accusations than {1 / (people + 1):.1%}. The threshold for {rate * 100:g}% is an extrapolation, "
        f"which that of about {1 / rate:,.0f} would settle."
    )
    return [Note("few-people", message)]


def measure_performance(name: str, windows: Predictions, seats: Predictions) -> Performance:
    """Each fold's probabilities are calibrated on the others."""
    chances = np.empty(len(seats))
    for fold in np.unique(seats.folds):
        own = seats.folds == fold
        others = seats[~own] if seats[~own].has_both_sides else seats
        chances[own] = Calibration.fit(others.scores, others.bots).probabilities(
            seats.scores[own], float(others.bots.mean())
        )
    called_people, people = chances < 0.5, ~seats.bots
    bands = np.searchsorted(PROBABILITY_EDGES, chances)
    return Performance(
        detector=name,
        window_auc=windows.auc(),
        auc=seats.auc(),
        macro_f1=classification.macro_f1(~called_people, seats.bots, seats.groups),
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
