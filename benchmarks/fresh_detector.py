"""A detector of kitchen clones that shares no code with the judge or with tuning."""

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from xgboost import XGBClassifier

WINDOW = 200
MOVES = ("up", "down", "left", "right", "stay", "interact")
SEAT = ("episode", "seat")


def fresh_auc(people: pl.DataFrame, clones: pl.DataFrame, seed: int) -> float:
    """XGBoost on what is pressed in each window, in five folds by match."""
    sides = [_windows(table).with_columns(clone=side) for side, table in enumerate((people, clones))]
    windows = pl.concat(sides)
    values = windows.drop(*SEAT, "window", "clone").cast(pl.Float64).to_numpy()
    labels, matches = windows["clone"].to_numpy(), windows["episode"].rank("dense").to_numpy()
    return cross_validated_auc(values, labels, matches, seed)


def cross_validated_auc(values: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int) -> float:
    trees = XGBClassifier(n_estimators=200, max_depth=4, learning_rate=0.1, subsample=0.8, random_state=seed)
    folds = GroupKFold(5, shuffle=True, random_state=seed)
    chances = cross_val_predict(trees, values, labels, groups=groups, cv=folds, method="predict_proba")
    return float(roc_auc_score(labels, np.asarray(chances)[:, 1]))


def _windows(table: pl.DataFrame) -> pl.DataFrame:
    move, run = pl.col("act.move"), pl.col("act.move").rle()
    stays_put = (pl.col("obs.own_x").diff(-1) == 0) & (pl.col("obs.own_y").diff(-1) == 0)
    measures = [(move == one).mean() for one in MOVES]
    measures += [((move.shift() == one) & (move == two)).mean() for one in MOVES for two in MOVES]
    for idle in (True, False):
        lengths = run.struct.field("len").filter((run.struct.field("value") == "stay") == idle)
        measures += [lengths.mean(), lengths.std(), lengths.max()]
    measures += [
        (stays_put & (pl.col("obs.own_facing") == move)).mean(),
        ((move == "interact") & (pl.col("obs.own_use") == "nothing")).mean(),
    ]
    table = table.with_columns(window=pl.int_range(pl.len()).over(SEAT) // WINDOW)
    return (
        table.filter(pl.len().over(*SEAT, "window") == WINDOW)
        .group_by(*SEAT, "window", maintain_order=True)
        .agg(measure.alias(str(place)) for place, measure in enumerate(measures))
    )
