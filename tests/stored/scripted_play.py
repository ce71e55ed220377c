"""The made-up play behind the samples."""

from dataclasses import replace
from random import Random

import polars as pl

import playalike
from playalike.sim.registry import find_game

ON_GREEN = {"ana": "right", "bo": "left"}
"""Both wait on red."""


def decision(player, dice, slips=0.1):
    seen = {"light": dice.choice(["red", "green"]), "gap": round(dice.uniform(0, 9), 2)}
    move = "wait" if seen["light"] == "red" else ON_GREEN.get(player, "left")
    if dice.random() < slips:
        move = dice.choice(["left", "right", "wait"])
    return seen, {"move": move, "push": round(seen["gap"] / 10 + dice.gauss(0, slips / 2), 3)}


def lights(players=("ana", "bo"), episodes=4, steps=60, seed=0):
    """Pairs of players, with a column of nearly every role. Those whose names start with "bot" never slip."""
    dice, rows = Random(seed), []
    for episode in range(episodes):
        for step in range(steps):
            for seat in (0, 1):
                player = players[(2 * episode + seat) % len(players)]
                is_bot = player.startswith("bot")
                seen, done = decision(player, dice, 0 if is_bot else 0.2)
                is_safe = seen["light"] == "green" or done["move"] == "wait"
                rows.append(
                    {"episode": f"match {episode}", "step": step, "seat": seat, "player": player}
                    | {"kind": "bot" if is_bot else "simulated", "team": "ÅB"[seat], "round": step // 30}
                    | {"setup.map": ["town", "port"][episode % 2], "after.safe": is_safe}
                    | {f"obs.{name}": value for name, value in seen.items()}
                    | {f"act.{name}": value for name, value in done.items()}
                    | {"legal.move": ["left", "right", "wait"], "reward": float(is_safe), "time": step / 4}
                )
    return playalike.read(pl.DataFrame(rows))


def suspects(people, bots, seed):
    names = [f"player {number}" for number in range(people)] + [f"bot {number}" for number in range(bots)]
    return lights(names, len(names) // 2, 200, seed)


def rps(ana, bo, kind="simulated", episodes=6, steps=60, seed=0):
    """Two stock bots under other names. `ana` and `bo` are pairs of a name and a bot."""
    bots = find_game("rps").bots()
    players = [replace(bots[bot], name=name, kind=kind) for name, bot in (ana, bo)]
    return playalike.play("rps", players, episodes=episodes, steps=steps, seed=seed)
