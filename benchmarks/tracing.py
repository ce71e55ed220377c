"""The tells that follow the edges between events, beside those that do without."""

import polars as pl

import playalike
from benchmarks.common import Table, format_figure

GAME, MATCHES = "dodgeball", 120
TELLS = ("accuracy", "accuracy of attempts", "repeated mistakes", "repeated failures")


def against_players(agent: str, seed: int) -> playalike.Plays:
    return playalike.play(GAME, [agent, "simulated"], episodes=MATCHES, seed=seed).filter(pl.col("seat") == 0)


def run() -> Table:
    table, players = Table(("candidate", "throws that hit", *TELLS)), against_players("simulated", 0)
    for agent in ("scripted", "scripted+reaction", "random", "simulated"):
        plays = against_players(agent, 1)
        found = {
            tell["name"]: tell["effect"] for tell in playalike.judge_bots(plays, against=players)["tells"]
        }
        kinds = plays.events().filter(seat=0)["kind"]
        hit_rate = (kinds == "hit").sum() / (kinds == "throw").sum()
        table.add(f"`{agent}`", f"{hit_rate:.0%}", *(format_figure(found[name], "+.2f") for name in TELLS))
    return table
