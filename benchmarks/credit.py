"""Whether the edges between events help a bot to learn from the game's reward."""

import numpy as np
import polars as pl

import playalike
from benchmarks.common import Table, format_figure
from playalike.clones.dataset import Dataset
from playalike.games.dodgeball import Dodgeball
from playalike.stats.intervals import means
from playalike.tuning.settings import TuningSettings
from playalike.tuning.tuner import Tuner

GAME, RECORDED, MATCHES = Dodgeball(), 120, 600
STEPS, SEEDS, DISCOUNTS = 600_000, range(3), (0.9, 0.98)
REWARD_ALONE = {"game_reward": 1.0, "imitation": 0.0, "rehearsal": 0.0, "tie": 0.01, "steps": STEPS}


def net_hits(policy: playalike.Policy) -> float:
    """In a match against simulated players, on average."""
    played = playalike.play(GAME, [playalike.Player("bot", policy), "simulated"], episodes=MATCHES, seed=1)
    return played.table.filter(seat=0).select(pl.sum("reward")).item() / MATCHES


def tuned(plays: playalike.Plays, clones: playalike.Clones, seed: int, **settings: float) -> playalike.Policy:
    dataset = Dataset(plays, plays.own_decisions, clones.model.code, seed)
    tuner = Tuner.in_game(GAME, dataset, clones, TuningSettings(**REWARD_ALONE, **settings))
    for _ in tuner.learn():
        pass
    return tuner.model()


def run() -> Table:
    plays = playalike.play(GAME, ["simulated", "simulated"], episodes=RECORDED)
    clones = playalike.clone(plays, holdout=0, minutes=0)
    table, before = Table(("discount", "before", "no credit", "`credit=1`", "gain")), net_hits(clones.model)
    for discount in DISCOUNTS:
        scores = np.array(
            [
                [net_hits(tuned(plays, clones, seed, discount=discount, credit=share)) for share in (0, 1)]
                for seed in SEEDS
            ]
        )
        (gain,) = means(np.diff(scores), np.array(SEEDS))
        each = (", ".join(f"{score:+.2f}" for score in column) for column in scores.T)
        table.add(discount, f"{before:+.2f}", *each, format_figure(gain, "+.2f"))
    return table
