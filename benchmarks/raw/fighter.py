"""Clones of simulated fighters play each match again. A special move takes a run of keys in order."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import playalike
from benchmarks.raw.cache import cached_file
from playalike.games.fighter import Fighter, moves
from playalike.sim import match

MATCHES = 36


def log_file() -> Path:
    def record(path: Path) -> None:
        playalike.write(playalike.play("fighter", ["simulated"] * 2, episodes=MATCHES), path)

    return cached_file(f"fighter-{Fighter.version}-{MATCHES}.parquet", record)


@cache
def log() -> playalike.Plays:
    return playalike.read(log_file())


def referee(clones: Mapping[str, playalike.Player], seed: int) -> dict[str, float]:
    """Special moves begun in a minute of play (`rate`), and that against their players' (`specials`).

    Mashing the keys sets off many by chance, so all `attacks` and the `changes` of keys are given too.
    """
    lineups = log().table.unique(("episode", "seat"), keep="first", maintain_order=True)
    lineups = lineups.group_by("episode", maintain_order=True).agg(pl.col("player").sort_by("seat"))
    seeds = np.random.default_rng([seed, 1]).integers(2**31, size=len(lineups)).tolist()
    matches = [
        match.Match(episode, [clones[player] for player in players], seed=own_seed)
        for (episode, players), own_seed in zip(lineups.iter_rows(), seeds, strict=True)
    ]
    played = match.play(Fighter(), matches, seed)
    specials, attacks = (
        _rate(played, first) / _rate(log(), first) for first in (moves.FIRST_SPECIAL, moves.STANDING)
    )
    rate, changes = _rate(played, moves.FIRST_SPECIAL), _change_rate(played) / _change_rate(log())
    return {"rate": rate, "specials": specials, "attacks": attacks, "changes": changes}


def _change_rate(plays: playalike.Plays) -> float:
    """The share of steps on which the keys are not those of the step before."""
    changed = pl.any_horizontal(pl.col(name) != pl.col(name).shift() for name in plays.spec.columns("act"))
    return plays.table.select(changed.over("episode", "seat").mean()).item()


def _rate(plays: playalike.Plays, first: int) -> float:
    """How many of the actions from `first` on are begun in a minute."""
    begun = plays.table["after.action"].is_in(moves.ACTIONS[first:]).sum()
    return 60 * begun / (len(plays) * Fighter.tick_seconds)
