"""No method may seem to predict actions that were drawn at random."""

import numpy as np
import polars as pl

import playalike
from benchmarks.common import Table, format_figure

PLAYERS, EPISODES, STEPS, ACTIONS = 20, 100, 500, 4


def run() -> Table:
    rng, rows = np.random.default_rng(0), np.arange(EPISODES * STEPS)
    log = {
        "episode": rows // STEPS,
        "player": rows // STEPS % PLAYERS,
        "obs.x": rng.normal(size=len(rows)),
        "obs.zone": rng.choice(list("abc"), len(rows)),
        "act.move": rng.choice(list("wxyz")[:ACTIONS], len(rows)),
    }
    plays, chance = playalike.read(pl.DataFrame(log)), np.log(ACTIONS)
    table = Table(("method", "log-loss", "chance"))
    for method in ("style", "dpbm", "graph"):
        clones = playalike.clone(plays, method=method, split="tail", finish=False, minutes=0)
        loss = clones.quality["held_out"]["scores"]["clone"]["log_loss"]
        table.add(f"`{method}`", format_figure(loss, ".4f"), f"{chance:.4f}")
        table.require(loss["high"] >= chance, f"{method} does not beat chance")
    return table
