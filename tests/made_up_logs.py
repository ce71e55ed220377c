"""Small logs of scripted players whose habits are known."""

import numpy as np
import polars as pl

import playalike

MOVES = ("paper", "rock", "scissors")
FAVOURITES = {"ana": "rock", "bo": "paper", "cy": "scissors"}


def duels(episodes=6, steps=60, seed=0, favourites=FAVOURITES):
    """On green a player mostly plays their favourite; on red, mostly what the other seat just played."""
    rng = np.random.default_rng(seed)
    names, rows = list(favourites), []
    for episode in range(episodes):
        pair = names[episode % len(names)], names[(episode + 1) % len(names)]
        last = ["rock", "rock"]
        for step in range(steps):
            light, moves = str(rng.choice(["green", "red"])), []
            for seat, player in enumerate(pair):
                usual = favourites[player] if light == "green" else last[1 - seat]
                moves.append(usual if rng.random() < 0.9 else str(rng.choice(MOVES)))
            for seat, player in enumerate(pair):
                rows.append(
                    {
                        "episode": f"e{episode}",
                        "step": step,
                        "seat": seat,
                        "player": player,
                        "setup.arena": ("hall", "yard")[episode % 2],
                        "obs.light": light,
                        "obs.wind": float(np.float32(rng.normal())),
                        "act.move": moves[seat],
                        "after.same": moves[0] == moves[1],
                        "reward": float(moves[seat] == "rock"),
                    }
                )
            last = moves
    return pl.DataFrame(rows)


def solo(columns, players=("ana", "bo")):
    """Columns of equal length as one episode for each player, split evenly."""
    table = pl.DataFrame(columns)
    who = np.repeat(players, -(-table.height // len(players)))[: table.height]
    return playalike.read(table.with_columns(player=pl.Series(who), episode=pl.Series(who)))


def part(row, prefix):
    return {name.removeprefix(prefix): value for name, value in row.items() if name.startswith(prefix)}


def replayed_log_losses(clones, plays):
    """Each row's log-loss, got through nothing but an agent's public calls."""
    losses = []
    for episode in plays.table.partition_by("episode", maintain_order=True):
        agents = {
            row["seat"]: clones.stand_in(row["player"]).agent(seat=row["seat"], setup=part(row, "setup."))
            for row in episode.unique("seat").iter_rows(named=True)
        }
        for moment in episode.partition_by("step", maintain_order=True):
            rows = {row["seat"]: row for row in moment.iter_rows(named=True)}
            for seat, row in rows.items():
                observation, action = part(row, "obs."), part(row, "act.")
                losses.append(-np.log(agents[seat].likelihood(observation, action, part(row, "legal."))))
                agents[seat].watch(observation, action)
                agents[seat].outcome(after=part(row, "after."), reward=row.get("reward"))
            for seat, agent in agents.items():
                agent.outcome(
                    others={other: part(row, "act.") for other, row in rows.items() if other != seat}
                )
    return np.array(losses)
