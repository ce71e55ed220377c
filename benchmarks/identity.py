"""What knowing the player adds, and how soon a newcomer's clone gains it."""

import time
from dataclasses import replace

import numpy as np
import polars as pl

import playalike
from benchmarks.common import Table, format_figure, kitchen
from playalike.clones.dataset import Dataset
from playalike.clones.scoring import log_losses
from playalike.clones.split import held_out
from playalike.stats.intervals import means

NEWCOMER_PAIRS = ("pair01", "pair10", "pair15", "pair19")
NEWCOMER_DECISIONS = 400


def losses(clones: playalike.Clones, plays: playalike.Plays, rows: np.ndarray) -> np.ndarray:
    return log_losses(clones.model, Dataset(plays, rows, clones.model.code))


def run() -> Table:
    table, plays = Table(("measure", "result", "target")), kitchen()
    held = held_out(plays, plays.own_decisions, 0.2, "tail", seed=0)
    who = plays.player_index[held]
    named = playalike.clone(plays, split="tail", finish=False, minutes=0)
    nameless_log = replace(plays, table=plays.table.with_columns(player=pl.lit("anyone")))
    nameless = playalike.clone(nameless_log.filter(~held), holdout=0, minutes=0)
    own = losses(named, plays, held)
    for rival, clones in (("the population's clone", named), ("a model with no identities", nameless)):
        gains = losses(clones, nameless_log, held) - own
        better = np.bincount(who, gains) > 0
        table.add(f"players whose clone beats {rival}", f"{better.sum()} of {len(better)}", "80%")
        table.add("by how much, in log-loss", format_figure(means(gains[:, None], who)[0]), "")
        table.require(better.mean() >= 0.8, f"own clone better than {rival} for 80% of Overcooked players")

    new = plays.table["episode"].str.contains_any(list(NEWCOMER_PAIRS)).to_numpy()
    clones = playalike.clone(plays.filter(~new), holdout=0, minutes=0)
    first_steps = (plays.table["step"] < NEWCOMER_DECISIONS // 5).to_numpy()
    later = new & ~first_steps
    before = losses(clones, plays, later)
    start = time.perf_counter()
    added = clones.add(plays.filter(new & first_steps))
    seconds = (time.perf_counter() - start) / len(added)
    gain = means((before - losses(clones, plays, later))[:, None], plays.player_index[later])[0]
    table.add(
        f"a newcomer's gain over the population's clone, from {NEWCOMER_DECISIONS} decisions",
        format_figure(gain),
        "",
    )
    table.add("seconds to add one", f"{seconds:.2f}", "about 1")
    return table
