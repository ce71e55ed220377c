"""The matches that clones practise on, and what their players did and scored there."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import Ridge

from playalike.clones.lesson import Lesson
from playalike.clones.style.batches import BYTES_AT_ONCE
from playalike.clones.style.drives import Setup
from playalike.clones.style.model import StyleModel
from playalike.core.agent import Player
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError
from playalike.core.game import Game
from playalike.core.match import Match
from playalike.core.plays import Plays
from playalike.core.replay import rematches

NOBODY = -1
MOST_IMAGINED = 0.8
"""For each recorded match."""
SHRINKAGE = 0.1


@dataclass(frozen=True)
class Fixtures:
    """The recorded matches, and then *imagined* ones: the same players in set-ups that they never met.

    Arrays are [matches, seats]. A *part* is one cloned player in one set-up.
    """

    lesson: Lesson
    matches: list[Match]
    recorded: int
    parts: list[tuple[int, Setup]]
    part: Ints
    """`NOBODY` where a seat's player has no clone."""
    scores: Floats
    """In an imagined match, what the player would be expected to score."""
    rows: Ints
    """The lesson's chosen rows, counted among themselves, stint by stint."""
    first: Ints
    """Where each seat's decisions start in `rows`. An imagined match borrows its players' own."""
    count: Ints

    @classmethod
    def of(cls, game: Game, lesson: Lesson, plain: StyleModel, stand_in: Callable[[str], Player]) -> Self:
        """From a large log, as many matches as there is room for."""
        lesson = lesson.sample(BYTES_AT_ONCE // (2 * plain.features.width))
        plays = lesson.plays
        matches = rematches(game, plays, stand_in)
        shape = len(matches), len(game.spec.seats)
        seat = plays.episode_index * shape[1] + plays.table["seat"].to_numpy()
        count = np.bincount(seat[lesson.chosen], minlength=shape[0] * shape[1]).reshape(shape)
        scores = np.bincount(seat, np.nan_to_num(plays.rewards()), count.size).reshape(shape).astype(float)
        players = np.array([plain.indices(player.name for player in match.players) for match in matches])
        players[count == 0] = NOBODY
        codes = [tuple(game.spec.encode("setup", match.setup).tolist()) for match in matches]
        numbers = {code: number for number, code in enumerate(dict.fromkeys(codes))}
        setups = np.array([numbers[code] for code in codes])

        casts, hosts = _imagined(players, setups, np.random.default_rng(lesson.seed))
        expected = _expected(players, setups, scores, players[casts], setups[hosts])
        matches += [
            replace(matches[h], players=matches[c].players) for c, h in zip(casts, hosts, strict=True)
        ]
        codes += [codes[host] for host in hosts]
        cast = np.append(np.arange(shape[0]), casts)
        parts: dict[tuple[int, Setup], int] = {}
        part = [
            [
                NOBODY if player == NOBODY else parts.setdefault((player, code), len(parts))
                for player in seated
            ]
            for seated, code in zip(players[cast].tolist(), codes, strict=True)
        ]
        return cls(
            lesson,
            matches,
            shape[0],
            list(parts),
            np.array(part),
            np.vstack([scores, expected]),
            rows=np.argsort(seat[lesson.chosen], kind="stable"),
            first=(np.cumsum(count).reshape(shape) - count)[cast],
            count=count[cast],
        )

    def twins(self, matches: Ints, seats: Ints, decisions: Ints) -> Ints:
        """The recorded decision of the same seat, as far into the same match."""
        return self.rows[self.first[matches, seats] + decisions % self.count[matches, seats]]


def playable(game: Game, plays: Plays, chosen: Bools) -> Bools:
    """The rows of the matches that can be played again, each up to the last step that may be learnt from."""
    last = pl.col("step").filter("chosen").max().over("episode")
    seated = pl.col("seat").n_unique().over("episode") == len(game.spec.seats)
    table = plays.table.select("episode", "step", "seat", chosen=chosen)
    rows = table.select((seated & (pl.col("step") <= last)).fill_null(False)).to_series().to_numpy()
    if not rows.any():
        raise InputError(
            f"No match in the log has rows for every seat of {game.name}, so there is none to practise on. "
            "Record the other seats too, bots included."
        )
    return rows


def _imagined(players: Ints, setups: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Pairs of recorded matches: one lends its players, and the other a set-up that none of them met."""
    met = {(player, setup) for seated, setup in zip(players, setups, strict=True) for player in seated}
    pairs: list[tuple[int, int]] = []
    for cast, host in rng.integers(len(players), size=(20 * len(players), 2)):
        parts = {(player, setups[host]) for player in players[cast] if player != NOBODY}
        if len(pairs) < int(MOST_IMAGINED * len(players)) and not parts & met:
            met |= parts
            pairs.append((cast, host))
    casts, hosts = np.array(pairs, np.int64).reshape(-1, 2).T
    return casts, hosts


def _expected(players: Ints, setups: Ints, scores: Floats, new_players: Ints, new_setups: Ints) -> Floats:
    """A player's part plus a set-up's. Where all scores are positive, the one times the other."""

    def flags(who: Ints, where: Ints) -> sparse.csr_array:
        # Seats of one set-up may differ, as a hunter's does from the hunted's.
        places = where[:, None] * who.shape[1] + np.arange(who.shape[1])
        sizes = players.max() + 2, (setups.max() + 1) * who.shape[1]
        tables = [sparse.eye_array(size, format="csr") for size in sizes]
        return sparse.hstack([tables[0][who.ravel()], tables[1][places.ravel()]], format="csr")

    if not len(new_setups):
        return np.empty(new_players.shape)
    known = (players != NOBODY).ravel()
    values = scores.ravel()[known]
    in_ratios = values.min() > 0
    fit = Ridge(SHRINKAGE).fit(flags(players, setups)[known], np.log(values) if in_ratios else values)
    guesses: Floats = fit.predict(flags(new_players, new_setups)).reshape(new_players.shape)
    return np.exp(guesses) if in_ratios else guesses
