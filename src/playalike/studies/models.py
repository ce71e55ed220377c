"""How long each player's clone takes to train, and how well it predicts them."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from playalike._util.progress import stage
from playalike.clones.cloning import make_dataset
from playalike.clones.scoring import guesses
from playalike.core.errors import counted
from playalike.core.plays import Plays
from playalike.live.takeover.learning import FEWEST_DECISIONS, fit_clone, own_rows, read_recordings
from playalike.live.takeover.store import recordings_of
from playalike.studies.answers import MODELS
from playalike.studies.designs.base import Row

TRAINING_SHARE = 0.8


def measure_clones(matches: Path, judges: Sequence[str], method: str) -> pl.DataFrame:
    """They are trained anew here. In a match they train at idle priority, which says little of the cost."""
    rows = list[Row]()
    with stage(f"Measuring the clones of {counted(len(judges), 'player')}") as report:
        for done, judge in enumerate(judges):
            if plays := read_recordings([str(path) for path in recordings_of(matches, judge)]):
                if not rows:
                    _train_and_test(plays, judge, method)  # The first use compiles.
                rows += _train_and_test(plays, judge, method)
            report(done / len(judges))
    return pl.DataFrame(rows, MODELS)


def _train_and_test(plays: Plays, judge: str, method: str) -> list[Row]:
    own = own_rows(plays) & (plays.table["player"] == judge).to_numpy()
    early = own & (np.cumsum(own) <= TRAINING_SHARE * own.sum())
    if early.sum() < FEWEST_DECISIONS:
        return []
    dataset, began = make_dataset(plays, early), time.perf_counter()
    model = fit_clone(dataset, None, method)
    seconds, late = time.perf_counter() - began, own & ~early
    _, hits = guesses(model, replace(dataset, chosen=late)).scores["clone"]
    actions = plays.array("act")
    distinct, counts = np.unique(actions[early], axis=0, return_counts=True)
    usual = (actions[late] == distinct[counts.argmax()]).all(axis=1)
    figures = {"seconds": round(seconds, 3), "accuracy": float(hits.mean()), "baseline": float(usual.mean())}
    return [{"judge": judge, "decisions": int(own.sum()), **figures}]
