"""People split at random into two groups must not be told apart."""

from dataclasses import replace

import numpy as np
import polars as pl

import playalike
from benchmarks.common import Table, kitchen, rps
from playalike.judge.case import Case, Terms
from playalike.judge.crossfit import Crossfit
from playalike.judge.detectors import find_learner
from playalike.judge.sides import take_sides

SPLITS = 20


def run() -> Table:
    table = Table(("people", "mean AUC", "its standard error", "target"))
    logs = {
        "rps-bots, stable": rps("stable"),
        "rps-bots, adaptive": rps("adaptive"),
        "overcooked-2019": kitchen(),
    }
    for name, plays in logs.items():
        aucs = [_auc(plays, seed) for seed in range(SPLITS)]
        table.add(
            name, f"{np.mean(aucs):.3f}", f"{np.std(aucs, ddof=1) / np.sqrt(SPLITS):.3f}", "0.47 to 0.53"
        )
        table.require(0.47 <= np.mean(aucs) <= 0.53, f"a mean AUC near a half on {name}")
    return table


def _auc(plays: playalike.Plays, seed: int) -> float:
    people = plays.table.filter(kind="human")["player"].unique().sort()
    half = pl.col("player").is_in(people.shuffle(seed)[::2].implode())
    kind = pl.when(half).then(pl.lit("bot")).otherwise(pl.col("kind").replace("bot", "unknown"))
    relabelled = replace(plays, table=plays.table.with_columns(kind=kind))
    case = Case.open(*take_sides(relabelled, None), Terms(seed=seed), for_verdict=True)
    return (
        Crossfit.of(find_learner("trees"), case.sample, case.folds, seed)
        .main_windows(case.sample)
        .auc()["value"]
    )
