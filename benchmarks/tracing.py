"""Whether the edges between events make accuracy and repeated mistakes better tells."""

from dataclasses import replace

import polars as pl

import playalike
from benchmarks.common import Table, shown

GAME, MATCHES, TELLS = "dodgeball", 120, ("accuracy", "repeated mistakes")


def against_players(agent: str, seed: int) -> playalike.Plays:
    return playalike.play(GAME, [agent, "simulated"], episodes=MATCHES, seed=seed).filter(pl.col("seat") == 0)


def effects(bots: playalike.Plays, players: playalike.Plays) -> dict[str, str]:
    found = {tell["name"]: tell["effect"] for tell in playalike.judge_bots(bots, against=players)["tells"]}
    return {name: shown(found[name], "+.2f") if found[name] else "cannot be measured" for name in TELLS}


def run() -> Table:
    table, players = Table(("candidate", "tell", "without edges", "with")), against_players("simulated", 0)
    for agent in ("scripted", "scripted+reaction", "random", "simulated"):
        both = against_players(agent, 1), players
        blind = effects(*(replace(plays, table=plays.table.drop("event_log")) for plays in both))
        for name, effect in effects(*both).items():
            table.add(f"`{agent}`", name, blind[name], effect)
    return table
