"""How well clones predict a person's fold, call or raise in the last fifth of their hands."""

import numpy as np
import polars as pl
import xgboost

import playalike
from benchmarks.common import Table, format_figure
from benchmarks.data import POKER
from playalike.clones.cloning import make_dataset
from playalike.clones.dataset import Dataset
from playalike.clones.methods.style import StyleModel
from playalike.core.arrays import Bools, Floats
from playalike.stats.intervals import means

TARGET = 0.30
BOT = "Pluribus"
TEST_SHARE = 0.2
TREES = {
    "n_estimators": 400,
    "max_depth": 6,
    "learning_rate": 0.04,
    "subsample": 0.8,
    "colsample_bytree": 0.7,
}


def run() -> Table:
    plays = playalike.read(POKER / "hands.tar.gz")
    people = (plays.table["player"] != BOT).to_numpy()
    test = last_hands(plays, people)
    moves = moves_of(plays)[test]
    chances = {
        name: predict(plays, people & ~test, test)
        for name, predict in (("counting", counting), ("XGBoost", trees), ("`style`", style))
    }
    losses = {name: -np.log(guess[np.arange(len(moves)), moves]) for name, guess in chances.items()}
    table = Table(("predictor", "log-loss", "above `style`", "accuracy", "target"))
    for name, loss in losses.items():
        own, gap = means(np.column_stack([loss, loss - losses["`style`"]]), plays.episode_index[test])
        accuracy, is_ours = (chances[name].argmax(axis=1) == moves).mean(), name == "`style`"
        table.add(
            name,
            format_figure(own),
            "" if is_ours else format_figure(gap),
            f"{accuracy:.1%}",
            f"{TARGET:.2f}" * is_ours,
        )
    table.require(losses["`style`"].mean() <= TARGET, f"log-loss at most {TARGET} on pluribus-poker")
    return table


def last_hands(plays: playalike.Plays, rows: Bools) -> Bools:
    """Of these rows, the ones in the last fifth of their player's hands."""
    hand = pl.col("episode").rank("dense")
    late = np.zeros(len(plays), bool)
    late[rows] = (
        plays.table.filter(rows).select((hand > hand.max() * (1 - TEST_SHARE)).over("player")).to_series()
    )
    return late


def moves_of(plays: playalike.Plays) -> np.ndarray:
    return plays.array("act")[:, 0].astype(int)


def counting(plays: playalike.Plays, train: Bools, test: Bools) -> Floats:
    counts = np.ones((len(plays.players), 3))
    np.add.at(counts, (plays.player_index[train], moves_of(plays)[train]), 1)
    return (counts / counts.sum(axis=1, keepdims=True))[plays.player_index[test]]


def trees(plays: playalike.Plays, train: Bools, test: Bools) -> Floats:
    """On the clones' observations and the player, with the same legal moves."""
    inputs = np.column_stack([plays.array("obs"), np.eye(len(plays.players))[plays.player_index]])
    model = xgboost.XGBClassifier(**TREES, n_jobs=1, random_state=0).fit(
        inputs[train], moves_of(plays)[train]
    )
    chances = model.predict_proba(inputs[test]) * plays.masks()[test]
    return chances / chances.sum(axis=1, keepdims=True)


def style(plays: playalike.Plays, train: Bools, test: Bools, seed: int = 0) -> Floats:
    """The default clones. They also choose the size of a raise, which is summed out here."""
    model = StyleModel.fit(make_dataset(plays, train, seed), StyleModel.Settings())
    own = model.indices(plays.players)[plays.player_index]
    batches = Dataset(plays, test, model.code).examples(model.encoder)
    marginals = [model.distribution(b.features, own[b.rows], b.allowed).marginals() for b in batches]
    return np.concatenate(marginals)[:, model.code.part(0)]
