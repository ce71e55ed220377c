"""People split at random into two groups must not be told apart."""

from dataclasses import replace

import numpy as np
import polars as pl

import playalike
from benchmarks.common import Table, kitchen, rps
from playalike.judge.crossfit import Crossfit
from playalike.judge.dataset import EvalDataset, JudgeConfig
from playalike.judge.detectors import find_learner
from playalike.judge.sides import assign_sides
from playalike.judge.verdict import reference_score

SPLITS = 20


def run() -> Table:
    table = Table(
        ("people", "mean AUC", "its standard error", "target", "runs that reach the stated reference")
    )
    logs = {
        "rps-bots, stable": rps("stable"),
        "rps-bots, adaptive": rps("adaptive"),
        "overcooked-2019": kitchen(),
    }
    for name, plays in logs.items():
        aucs, within = np.array([_judge(plays, seed) for seed in range(SPLITS)]).T
        error = np.std(aucs, ddof=1) / np.sqrt(SPLITS)
        table.add(
            name, f"{np.mean(aucs):.3f}", f"{error:.3f}", "0.47 to 0.53", f"{within.sum():.0f} of {SPLITS}"
        )
        table.require(0.47 <= np.mean(aucs) <= 0.53, f"a mean AUC near a half on {name}")
    return table


def _judge(plays: playalike.Plays, seed: int) -> tuple[float, bool]:
    people = plays.table.filter(kind="human")["player"].unique().sort()
    half = pl.col("player").is_in(people.shuffle(seed)[::2].implode())
    kind = pl.when(half).then(pl.lit("bot")).otherwise(pl.col("kind").replace("bot", "unknown"))
    relabelled = replace(plays, table=plays.table.with_columns(kind=kind))
    dataset = EvalDataset.build(*assign_sides(relabelled, None), JudgeConfig(seed=seed), for_verdict=True)
    fit = Crossfit.of(find_learner("trees"), dataset.sample, dataset.folds, seed)
    auc = fit.main_windows(dataset.sample).auc()["value"]
    return auc, 2 * (1 - auc) >= reference_score(dataset)
