"""Refreshing one player's clone, beside scikit-learn fitting the substitution paper's network."""

import time
import warnings
from functools import cache

import numpy as np
import polars as pl
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import playalike
from benchmarks.common import Table, kitchen
from benchmarks.handover import split_pairs
from playalike.clones.cloning import make_dataset
from playalike.clones.dataset import Dataset
from playalike.clones.methods.dpbm import DpbmSettings
from playalike.clones.methods.dpbm.inputs import situation
from playalike.clones.model import Model
from playalike.clones.scoring import log_losses
from playalike.live.takeover.learning import fit_clone

LEAST_LEAD, HELD_OUT, PLAYERS = 3, 0.2, slice(6, None, 2)
"""The first six players had a part in choosing the settings."""
PEER = "scikit-learn"


@cache
def shared_models() -> dict[str, Model]:
    """For each episode, the population's clone of the two thirds of the pairs that did not play it."""
    models = {}
    for episodes in split_pairs(kitchen().table):
        model = playalike.clone(
            kitchen().filter(~pl.col("episode").is_in(episodes)), holdout=0, minutes=0
        ).model
        models |= dict.fromkeys(episodes, model.without(*model.players))
    return models


def by_peer(dataset: Dataset, test: Dataset) -> tuple[float, float]:
    """It sees the present observation, as the paper's does. Preparing that is not timed."""
    features = situation(dataset, DpbmSettings())
    (inputs, targets), (unseen, truths) = (
        map(
            np.concatenate, zip(*((b.features, b.levels[:, 0]) for b in part.examples(features)), strict=True)
        )
        for part in (dataset, test)
    )
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        network = MLPClassifier((10, 10), "logistic", max_iter=1000, random_state=0).fit(inputs, targets)
    seconds = time.perf_counter() - start
    # An action that it never saw keeps the chance that ours would give it.
    chances = np.full((len(unseen), dataset.code.width), 1 / (len(dataset) + 1))
    chances[:, network.classes_] += network.predict_proba(unseen)
    return seconds, log_loss(
        truths, chances / chances.sum(axis=1, keepdims=True), labels=range(dataset.code.width)
    )


def compared(player: str, matches: int | None) -> dict[str, tuple[float, float]]:
    theirs = kitchen().table.filter(player=player)["episode"].unique(maintain_order=True)[:matches]
    plays = kitchen().filter(pl.col("episode").is_in(theirs.implode()))
    is_late = plays.table.select(
        pl.col("step") > (1 - HELD_OUT) * pl.col("step").max().over("episode")
    ).to_series()
    is_own = (plays.table["player"] == player).to_numpy()
    dataset = make_dataset(plays, is_own & ~is_late.to_numpy())
    test = Dataset(plays, is_own & is_late.to_numpy(), dataset.code)
    results = {PEER: by_peer(dataset, test)}
    for name, base in (("ours", shared_models()[theirs[0]]), ("ours, with no shared model", None)):
        start = time.perf_counter()
        model = fit_clone(dataset, base)
        results[name] = time.perf_counter() - start, float(log_losses(model, test).mean())
    return results


def run() -> Table:
    table = Table(("a player's", "fitted by", "seconds", "times as fast", "held-out log-loss"))
    shared_models()
    with threadpool_limits(1):
        compared(kitchen().players[0], 1)  # Compiles.
        for label, matches in (("first match", 1), ("every match", None)):
            each = [compared(player, matches) for player in kitchen().players[PLAYERS]]
            means = {name: np.mean([result[name] for result in each], axis=0) for name in each[0]}
            for name, (seconds, loss) in means.items():
                table.add(label, name, f"{seconds:.2f}", f"{means[PEER][0] / seconds:.1f}", f"{loss:.3f}")
                is_met = name == PEER or (LEAST_LEAD * seconds <= means[PEER][0] and loss <= means[PEER][1])
                table.require(is_met, f"refreshing from a player's {label}: {name}")
    return table
