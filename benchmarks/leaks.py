"""The audit, given every column of the raw files and no hint."""

import polars as pl

import playalike
from benchmarks.common import RPS_COLUMNS, Table
from benchmarks.data import MELEE, RPS

RPS_REST = "version,round_begin_ts,player_rt,player_outcome*,player_points,player_total"


def _rps(kind: str) -> playalike.Plays:
    log = RPS / f"{kind}_bots.csv.gz"
    return playalike.read(log, **RPS_COLUMNS, action="player_move", after=RPS_REST, setup="bot_strategy")


def _melee() -> playalike.Plays:
    games = [
        pl.read_parquet(file).with_columns(game=pl.lit(file.stem)) for file in sorted(MELEE.glob("games/*"))
    ]
    seats = pl.read_csv(MELEE / "players.csv").select(
        "game", "port", "kind", player=pl.col("player").fill_null(pl.format("{}-{}", "game", "port"))
    )
    table = pl.concat(games, how="diagonal_relaxed").join(seats, on=["game", "port"])
    return playalike.read(
        table,
        episode="game",
        step="frame",
        seat="port",
        bot_values="cpu,learned_bot,scripted_bot",
        action="*stick_*,trigger,buttons*",
        after="post_*",
    )


def run() -> Table:
    table = Table(("data", "leaks found"))
    in_rps = {"player_rt", "player_move = none"}
    for name, plays, expected in (
        ("rps-bots, stable", _rps("stable"), in_rps),
        ("rps-bots, adaptive", _rps("adaptive"), in_rps),
        ("melee-slippi, all 22 games", _melee(), {"buttons_physical"}),
    ):
        leaks = playalike.train_detector(plays).training["leaks"]
        found = [
            " = ".join(filter(None, (leak["column"].partition(".")[2], leak["value"]))) for leak in leaks
        ]
        table.add(name, ", ".join(f"`{leak}`" for leak in found))
        table.require(expected <= set(found), f"the known leaks of {name}")
    return table
