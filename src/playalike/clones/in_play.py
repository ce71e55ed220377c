"""Good prediction is not good play: recorded matches beside their clones' rematches."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from playalike.clones.collection import Clones
from playalike.clones.quality import InPlay, PlayComparison, Showing
from playalike.core.agent import Player
from playalike.core.errors import Note, counted
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.spec import Spec, Values
from playalike.sim.match import play
from playalike.sim.recognition import recognise_bots
from playalike.sim.replay import rematches
from playalike.stats.intervals import clip_interval, means

_SEAT = ("episode", "seat")


def played_again(game: Game, plays: Plays, clones: Clones, seed: int, others: str = "") -> Plays | None:
    """The cloned players' matches, by their clones. Its `notes` say which bots were recognised."""
    cloned = pl.col("player").is_in(list(clones))
    openers = plays.table.unique(_SEAT, keep="first").group_by("episode").agg(pl.len(), cloned.any())
    wanted = openers.filter("player", len=len(game.spec.seats))["episode"]
    if wanted.is_empty():
        return None
    if len(wanted) < len(openers):
        plays = plays.filter(pl.col("episode").is_in(wanted.implode()))
    stand_in, notes = stand_ins(game, plays, clones, others)
    return replace(play(game, rematches(game, plays, stand_in), seed), notes=tuple(notes))


def stand_ins(
    game: Game, plays: Plays, clones: Clones, others: str
) -> tuple[Callable[[str], Player], list[Note]]:
    """Who plays for each name: their clone; else the stock bot `others`; else the one that they were."""
    bots, notes = (
        (dict.fromkeys(plays.players, game.bots()[others]), []) if others else recognise_bots(game, plays)
    )

    def stand_in(name: str) -> Player:
        if name in bots and name not in clones:
            return replace(bots[name], name=name)
        return clones.stand_in(name)

    return stand_in, notes


def in_play(game: Game, plays: Plays, again: Plays, players: list[str]) -> InPlay:
    """How the players did, and how their clones did in the same matches."""
    seats = (
        measure_seats(plays, game.spec, game.idle)
        .join(measure_seats(again, game.spec, game.idle), on=_SEAT, suffix="_clone")
        .filter(pl.col("player").is_in(players))
    )
    return compare_seats(seats, game.name, game.score_name, game.idle is not None, game.tick_seconds)


def compare_seats(
    seats: pl.DataFrame,
    game: str,
    score_name: str = Game.score_name,
    stall_is_idling: bool = False,
    tick_seconds: float | None = None,
) -> InPlay:
    """Each row has `measure_seats` of a person, and of their clone with the suffix `_clone`."""
    seats = seats.sort(_SEAT)

    def by(key: str) -> dict[str, PlayComparison]:
        return {
            name: _comparison(rows) for (name,), rows in sorted(seats.partition_by(key, as_dict=True).items())
        }

    return InPlay(
        game=game,
        score_name=score_name,
        stall_is_idling=stall_is_idling,
        tick_seconds=tick_seconds,
        overall=_comparison(seats),
        players=by("player"),
        setups=by("setup") if seats["setup"].n_unique() > 1 else {},
    )


def unseated(game: Game, plays: Plays) -> list[Note]:
    """A note of the matches that cannot be played again, as the log does not say who had every seat."""
    seats = plays.table.group_by("episode").agg(pl.col("seat").n_unique())["seat"]
    if not (count := int((seats < len(game.spec.seats)).sum())):
        return []
    matches = counted(count, "match", "matches")
    return [
        Note("no-rematch", f"Not played again by the clones: {matches} with no rows for one of the seats.")
    ]


def measure_seats(plays: Plays, spec: Spec, idle: Values | None = None) -> pl.DataFrame:
    """A row for each `episode` and `seat`, with its `player`, `setup`, longest `stall` and `score`."""
    idling = [pl.col(f"act.{name}").eq_missing(value) for name, value in (idle or {}).items()]
    setup = pl.concat_str(spec.columns("setup"), separator=", ") if spec.setups else pl.lit("")
    reward = pl.col("reward") if "reward" in plays.table.columns else pl.lit(0.0)
    return (
        plays.table.select(*_SEAT, "player", *spec.columns("act"), setup=setup, reward=reward)[
            plays.stints[0]
        ]
        .with_columns(run=pl.struct(*_SEAT, *spec.columns("act")).rle_id())
        .with_columns(stall=pl.len().over("run") * (pl.all_horizontal(idling) if idling else 1))
        .group_by(_SEAT)
        .agg(pl.col("player", "setup").first(), pl.col("stall").max(), score=pl.col("reward").sum())
    )


def _comparison(seats: pl.DataFrame) -> PlayComparison:
    columns = seats.select("score", "stall", "score_clone", "stall_clone").cast(pl.Float64).to_numpy()
    score, stall, clone_score, clone_stall = means(columns, seats["episode"].rle_id().to_numpy())
    return PlayComparison(
        matches=seats["episode"].n_unique(),
        person=Showing(score=score, longest_stall=clip_interval(stall, 0.0)),
        clone=Showing(score=clone_score, longest_stall=clip_interval(clone_stall, 0.0)),
    )
