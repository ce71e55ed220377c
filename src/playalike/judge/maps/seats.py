"""Who sat where in each recorded match, and in what circumstances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Ints
from playalike.core.errors import InputError
from playalike.core.game import Game
from playalike.judge.evidence import BYSTANDER, Source
from playalike.sim.replay import NO_ROW, Script, scripts

MOST_BOT_NAMES = 8
"""Up to this many names are so many programs. More are clones or accounts, and count as one kind."""


@dataclass(frozen=True)
class ReplayedBatch:
    """A batch of matches that has been through the rules once."""

    script: Script
    moving: Bools
    """[steps, matches, seats]: who was to move by the rules, whether or not the log has their input."""
    missing: Ints
    """[matches, seats]: how many of those inputs the log lacks."""
    stopped: Bools
    """[matches]: whose record ends before the rules end them."""

    @classmethod
    def of(cls, game: Game, script: Script) -> Self:
        state, moves = script.start(), []
        missing = np.zeros((len(state), len(game.spec.seats)), np.int64)
        stopped = np.zeros(len(state), bool)
        for step in range(script.lengths.max()):
            moving, actions = game.to_move(state) & (step < script.lengths)[:, None], script.actions(step)
            if (stray := np.argwhere((script.rows(step) != NO_ROW) & ~moving)).size:
                raise InputError(
                    f'Episode "{script.matches[stray[0, 0]].episode}", {step:,} steps in: by the rules of '
                    f"{game.name}, seat {stray[0, 1]} is not to move. Check that the log starts at the start "
                    "of each match, has its seed as setup.seed, and is of this version of the game."
                )
            moves.append(moving)
            missing += moving & np.isnan(actions).any(axis=2)
            game.step(state, actions)
            if (last := script.lengths == step + 1).any():
                stopped |= last & game.to_move(state).any(axis=1)
        return cls(script, np.array(moves), missing, stopped)


def seated(game: Game, sources: Sequence[Source]) -> tuple[pl.DataFrame, list[ReplayedBatch]]:
    """A row for each seat of a person or a bot, and the reels that its `reel` and `place` point into.

    `match` numbers the episodes, and a rematch has the number of its original. `others` says who had the
    other seats, and `shared` whether a stand-in or a second player had this one for a while.
    """
    reels: list[ReplayedBatch] = []
    tables = []
    for source in sources:
        own = [ReplayedBatch.of(game, script) for script in scripts(game, source.plays)]
        played = pl.concat(_played(game, reel, number) for number, reel in enumerate(own, len(reels)))
        tables.append(_sitters(source).join(played, on=["episode", "seat"]).sort("episode", "seat"))
        reels += own
    seats = pl.concat(tables, how="vertical_relaxed").filter(pl.col("side") != BYSTANDER)
    return seats.with_columns(match=pl.col("episode").rank("dense").cast(pl.Int64) - 1), reels


def _sitters(source: Source) -> pl.DataFrame:
    table = source.plays.table.with_columns(side=source.sides)
    stood_in = pl.col("by").is_not_null().any() if "by" in table else pl.lit(False)
    seats = table.group_by("episode", "seat").agg(
        pl.col("player", "kind", "side").first(), shared=stood_in | (pl.col("player").n_unique() > 1)
    )
    are_programs = seats.filter(kind="bot")["player"].n_unique() <= MOST_BOT_NAMES
    who = pl.when((pl.col("kind") == "bot") & are_programs).then("player").otherwise("kind")
    others = (
        seats.select("episode", "seat")
        .join(seats.select("episode", other="seat", who=who), on="episode")
        .group_by("episode", "seat")
        .agg(others=pl.col("who").filter(pl.col("other") != pl.col("seat")).sort().str.join(", "))
    )
    return seats.join(others, on=["episode", "seat"])


def _played(game: Game, reel: ReplayedBatch, number: int) -> pl.DataFrame:
    def rows() -> Iterator[dict[str, object]]:
        decisions = reel.moving.sum(axis=0)
        for place, match in enumerate(reel.script.matches):
            for seat in game.spec.seats:
                yield {
                    "episode": match.episode,
                    "seat": seat,
                    "reel": number,
                    "place": place,
                    "steps": match.length,
                    "stopped": bool(reel.stopped[place]),
                    "decisions": int(decisions[place, seat]),
                    "missing": int(reel.missing[place, seat]),
                    **{f"setup.{name}": value for name, value in match.setup.items()},
                }

    return pl.DataFrame(list(rows()))
