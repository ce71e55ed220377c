"""Clones of people who traced a star with the mouse play each lap again."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import playalike
from benchmarks.data import STAR
from benchmarks.fresh_detector import cross_validated_auc
from benchmarks.raw.seating import Seating

LOG = STAR / "traces.csv.gz"
CORNERS = np.array(
    [
        *((884, 436), (642, 626), (738, 930), (483, 742), (235, 928)),
        *((330, 624), (78, 434), (390, 438), (486, 138), (580, 434), (884, 436)),
    ]
)
SCREEN, REACH, OVERTIME, WINDOW = 1000, 35, 1.5, 150
RUN_UP = 60
"""The ticks left out of the error, since a lap starts 40 pixels off the outline."""
LAGS = (1, 2, 3, 5, 10, 20)


@dataclass(frozen=True)
class Lap:
    """Up to the tick on which it was finished, for people and clones alike."""

    player: str
    places: np.ndarray
    space: np.ndarray
    finished: bool

    @property
    def error(self) -> float:
        return float(_distances(self.places[RUN_UP:]).mean())


def log_file() -> Path:
    return LOG


@cache
def log() -> playalike.Plays:
    return playalike.read(LOG)


def referee(clones: Mapping[str, playalike.Player], seed: int, auc: bool = True) -> dict[str, float]:
    """The share of `laps` finished, the `error` and `time` against the people's, and the detector's `auc`.

    `time` is the median finished lap's, against that of the people's same laps, and NaN if there is none.
    """
    people, laps = people_laps(), play(clones, seed)
    times = [(len(a.places), len(b.places)) for a, b in zip(laps, people, strict=True) if a.finished]
    figures = {
        "laps": float(np.mean([lap.finished for lap in laps])),
        "error": float(np.median([lap.error for lap in laps]) / np.median([lap.error for lap in people])),
        "time": float(np.divide(*np.median(times, axis=0))) if times else np.nan,
    }
    return figures | ({"auc": detector_auc(people, laps, seed)} if auc else {})


@cache
def people_laps() -> list[Lap]:
    return [
        _lap(rows["player"][0], rows.select("obs.x", "obs.y").to_numpy(), rows["act.space"].to_numpy())
        for rows in _recorded()
    ]


def play(clones: Mapping[str, playalike.Player], seed: int) -> list[Lap]:
    players, lengths = zip(
        *((rows["player"][0], int(OVERTIME * len(rows))) for rows in _recorded()), strict=True
    )
    seating = Seating(clones, [playalike.Seat(player) for player in players], seed)
    place = np.array([rows.select("obs.x", "obs.y").row(0) for rows in _recorded()])
    places, space = (
        np.empty((len(players), max(lengths), 2), int),
        np.empty((len(players), max(lengths)), int),
    )
    for tick in range(max(lengths)):
        action = seating.act({"x": place[:, 0], "y": place[:, 1]})
        seating.outcome()
        places[:, tick], space[:, tick] = place, action["space"]
        place = np.clip(place + np.column_stack([action["dx"], action["dy"]]), 0, SCREEN)
    return [
        _lap(player, places[row, :length], space[row, :length])
        for row, (player, length) in enumerate(zip(players, lengths, strict=True))
    ]


def detector_auc(first: list[Lap], second: list[Lap], seed: int) -> float:
    """XGBoost on windows of the laps, in folds by person."""
    windows = [
        (_measures(lap.places[start : start + WINDOW], lap.space[start : start + WINDOW]), side, lap.player)
        for side, laps in enumerate((first, second))
        for lap in laps
        for start in range(0, len(lap.places) - WINDOW + 1, WINDOW)
    ]
    return cross_validated_auc(*map(np.array, zip(*windows, strict=True)), seed)


@cache
def _recorded() -> list[pl.DataFrame]:
    return pl.read_csv(LOG).sort("episode", "step").partition_by("episode")


def _lap(player: str, places: np.ndarray, space: np.ndarray) -> Lap:
    places, space, tick = places.astype(float), space.astype(float), 0
    for corner in CORNERS:
        near = np.flatnonzero(np.linalg.norm(places[tick:] - corner, axis=1) <= REACH)
        if not len(near):
            return Lap(player, places, space, finished=False)
        tick += near[0]
    return Lap(player, places[: tick + 1], space[: tick + 1], finished=True)


def _distances(places: np.ndarray) -> np.ndarray:
    """From each place to the outline."""
    sides, offsets = np.diff(CORNERS, axis=0), places[:, None] - CORNERS[:-1]
    along = np.clip((offsets * sides).sum(axis=2) / (sides**2).sum(axis=1), 0, 1)
    return np.linalg.norm(offsets - along[..., None] * sides, axis=2).min(axis=1)


def _measures(places: np.ndarray, space: np.ndarray) -> list[float]:
    moves = np.diff(places, axis=0)
    speed = np.linalg.norm(moves, axis=1)
    headings = np.arctan2(*moves[speed > 0].T)
    turns = np.abs((np.diff(headings) + np.pi) % (2 * np.pi) - np.pi) if len(headings) > 1 else np.zeros(1)
    series = speed, np.abs(np.diff(speed)), np.abs(np.diff(speed, 2)), turns, _distances(places)
    swings = speed - speed.mean()
    return [
        *(measure(values) for values in series for measure in (np.mean, np.std, np.max)),
        *(swings[lag:] @ swings[:-lag] / (swings @ swings + 1e-9) for lag in LAGS),
        (speed == 0).mean(),
        space.mean(),
        np.abs(np.diff(space)).sum(),
    ]
