"""How kitchen clones compare with their people when they play the same matches."""

import numpy as np
import polars as pl

import playalike
from benchmarks.fresh_detector import fresh_auc
from playalike.judge import identity
from playalike.judge.dataset import EvalDataset, JudgeConfig
from playalike.judge.sides import assign_sides

SEEDS = (0, 1, 2)
REMATCHES = 2


def measured(
    people: playalike.Plays, everyone: playalike.Plays, clones: playalike.Clones, seed: int
) -> dict[str, float]:
    """Means over a few rematches of `people`'s matches. Play is traced among all that `everyone` played."""
    results = [_once(people, everyone, clones, 10 * seed + again + 1) for again in range(REMATCHES)]
    return {name: float(np.mean([result[name] for result in results])) for name in results[0]}


def spread(runs: list[dict[str, float]], name: str, form: str) -> str:
    values = [run[name] for run in runs]
    return f"{np.mean(values):{form}} ({', '.join(f'{value:{form}}' for value in values)})"


def mean(runs: list[dict[str, float]], name: str) -> float:
    return float(np.mean([run[name] for run in runs]))


def _once(
    people: playalike.Plays, everyone: playalike.Plays, clones: playalike.Clones, seed: int
) -> dict[str, float]:
    again = playalike.rematch("kitchen", people, clones, seed)
    soups = _soups(people).join(_soups(again), on=("episode", "setup.layout"), suffix="_clone")
    excess = pl.col("soups_clone").sum() / pl.col("soups").sum() - 1
    verdict = playalike.judge_bots(again, people, detector="all", seed=seed)
    dataset = EvalDataset.build(*assign_sides(again, everyone), JudgeConfig(seed=seed), for_verdict=True)
    traced = identity.trace_by_fingerprint(dataset.evidence, dataset.sample.windows, seed)
    return {
        "soups": soups.select(excess).item(),
        **dict(soups.group_by("setup.layout").agg(excess).iter_rows()),
        "error": (soups["soups_clone"] - soups["soups"]).abs().mean(),
        "fresh": fresh_auc(people.table, again.table, seed),
        "judge": max(found["window_auc"]["value"] for found in verdict["detectors"]),
        "match": max(found["auc"]["value"] for found in verdict["detectors"]),
        "traced": traced["candidates"]["value"] / traced["people"]["value"],
    }


def _soups(plays: playalike.Plays) -> pl.DataFrame:
    return plays.table.filter(seat=0).group_by("episode", "setup.layout").agg(soups=pl.col("reward").sum())
