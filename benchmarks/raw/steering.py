"""A clone of a simulated driver, who eases the wheel from side to side, drives each run again."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

import playalike
from benchmarks.data import CASES
from benchmarks.raw.seating import Seating

LOG = CASES / "smooth-steering"
OFFSET, NOISE, WHEEL = "obs.0", "obs.1", "action.1"
DRIFT = 0.1
"""How far a step at full lock moves the car. The log follows this to its last decimal."""
REPEATS = 8


def log_file() -> Path:
    return LOG


@cache
def log() -> playalike.Plays:
    return playalike.read(LOG)


def referee(clones: Mapping[str, playalike.Player], seed: int) -> dict[str, float]:
    """The share of steps on which the wheel is turned back (`rate`), and that against the player's
    (`reversals`). A wheel that is stuck never reverses, so its `travel` against the player's is given too.
    """
    runs = log().table.partition_by("episode")
    theirs = np.array([run[f"act.{WHEEL}"].to_numpy() for run in runs])
    seating = Seating(clones, [playalike.Seat(run["player"][0]) for run in runs * REPEATS], seed)
    offsets = np.array([run[f"obs.{OFFSET}"][0] for run in runs * REPEATS])
    random, wheels = np.random.default_rng(seed), np.empty((len(offsets), theirs.shape[1]))
    for step in range(theirs.shape[1]):
        wheels[:, step] = seating.act({OFFSET: offsets, NOISE: random.normal(size=len(offsets))})[WHEEL]
        seating.outcome()
        offsets = offsets + DRIFT * wheels[:, step]
    return {
        "rate": _reversal_rate(wheels),
        "reversals": _reversal_rate(wheels) / _reversal_rate(theirs),
        "travel": float(np.abs(np.diff(wheels)).mean() / np.abs(np.diff(theirs)).mean()),
    }


def _reversal_rate(wheels: np.ndarray) -> float:
    """A pause between turning one way and the other does not hide the reversal."""
    turns = np.sign(np.diff(wheels))
    return int(sum(np.count_nonzero(np.diff(run[run != 0])) for run in turns)) / turns[:, 1:].size
