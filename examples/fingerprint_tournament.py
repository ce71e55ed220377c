"""The tournament of Mola Bogdan, Mozgovoy, Ito and Rikimaru, with simulated players in place of people.

Five players and three settings of the stock bot meet each other three times. The paper found a cosine of
about 0.8 between a player's own matches and about 0.5 between players, and no gap between people and bots.
"""

import logging
from itertools import combinations

import numpy as np
import polars as pl

import playalike

PLAYERS = [f"simulated:{number}" for number in range(5)]
BOTS = ["fuzzy:very-easy", "fuzzy:normal", "fuzzy:impossible"]
MATCHES_A_PAIR = 3


def tournament() -> playalike.Plays:
    """The paper counts the fighters' 33 actions, and not the keys that began them."""
    pairs = enumerate(combinations(PLAYERS + BOTS, 2))
    tables = [
        playalike.play("fighter", pair, episodes=MATCHES_A_PAIR, seed=seed).table for seed, pair in pairs
    ]
    actions = pl.col("after.action").alias("act.action")
    return playalike.read(
        pl.concat(tables).select("episode", "step", "seat", "player", "kind", actions).drop_nulls()
    )


def main() -> None:
    logging.getLogger("playalike").setLevel(logging.ERROR)  # it would warn that the sample is small
    plays = tournament()
    verdict = playalike.judge_bots(plays, keep="action")  # a move that bots never make is no leak
    prints = verdict["fingerprints"]
    print(f"{len(plays.episodes)} matches and {len(plays):,} actions, by simulated players and bots.\n")
    print("Cosines: single actions below the diagonal, pairs above it, and each one's consistency on it.")
    for player, row in zip(prints["players"], prints["matrix"], strict=True):
        print(f"{player['name']:>18}", *(f"{cosine:.2f}" for cosine in row))

    matrix, people = np.array(prints["matrix"]), len(PLAYERS)
    print(f"\n{'':42}single  pairs")
    for label, single, pairs in (
        ("a player's match against their own", prints["within"]["single"], prints["within"]["pairs"]),
        ("against another player's", prints["between"]["single"], prints["between"]["pairs"]),
        (
            "all of one simulated player and another",
            matrix[np.tril_indices(people, -1)].mean(),
            matrix[np.triu_indices(people, 1)].mean(),
        ),
        (
            "all of a simulated player and a bot",
            matrix[people:, :people].mean(),
            matrix[:people, people:].mean(),
        ),
    ):
        print(f"{label:42}{single:6.2f}{pairs:7.2f}")


if __name__ == "__main__":
    main()
