"""The comparison in Nakazawa's thesis, with simulated players in place of people and a machine as the judge.

The state machine is the adversary in every match. The thesis's judges, shown two clips, took the person for
the human over the state machine 73% of the time and over the acting graph 47%, and the graph over the state
machine 80%.
"""

import logging
from itertools import combinations

import numpy as np
import polars as pl

import playalike

PLAYERS = [f"simulated:{number}" for number in range(12)]
STOCK, MATCHES_EACH = "state-machine", 6


def bouts(agents: list, seed: int) -> playalike.Plays:
    """Each agent against the stock opponent. Only its own rows are kept."""
    logs = [
        playalike.play("boxing", [agent, STOCK], episodes=MATCHES_EACH, seed=100 * seed + number)
        for number, agent in enumerate(agents)
    ]
    return playalike.read([log.filter(pl.col("seat") == 0) for log in logs])


def main() -> None:
    logging.getLogger("playalike").setLevel(logging.ERROR)  # it would warn that the sample is small
    graphs = playalike.clone(bouts(PLAYERS, seed=0), method="graph", holdout=0)
    sides = {
        "simulated players": PLAYERS,
        "acting graphs": [graphs[name] for name in PLAYERS],
        "state machine": [STOCK] * len(PLAYERS),
    }
    people, *bots = (bouts(agents, seed) for seed, agents in enumerate(sides.values(), 1))
    print("Against fresh play by the simulated players:")
    for name, plays in zip(list(sides)[1:], bots, strict=True):
        verdict = playalike.judge_bots(plays, against=people)
        score, tells = verdict["likeness"]["score"], [tell["name"] for tell in verdict["tells"][:3]]
        print(f"  {name}: likeness {score['value']:.2f} ({score['low']:.2f} to {score['high']:.2f})")
        print(f"    strongest tells: {', '.join(tells)}")

    # Like the thesis's judges, this one knows how the players play, and has never been shown a bot.
    judge = playalike.train_detector(people)
    doubts = {
        name: judge.score(bouts(agents, seed)).seats["score"].to_numpy()
        for seed, (name, agents) in enumerate(sides.items(), 4)
    }
    print("Shown a match by each, a judge that knows only the players takes the first for the more human:")
    for first, second in combinations(doubts, 2):
        chosen = (np.sign(doubts[second] - doubts[first][:, None]).mean() + 1) / 2
        print(f"  {first} over {second}: {chosen:.0%}")


if __name__ == "__main__":
    main()
