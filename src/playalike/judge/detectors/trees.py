"""XGBoost on window summaries, averaged with a logistic regression on the same.

Trees find the one sharp rule that gives a scripted bot away. The regression adds up the many faint
differences that are all there is to find in a good clone.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from playalike.clones.model import Tensors
from playalike.core.arrays import Bools, Floats, Ints
from playalike.judge.detectors import surprise
from playalike.judge.detectors.base import Classifier, balance_weights
from playalike.judge.sample import WindowSample

if TYPE_CHECKING:
    import xgboost

ROUNDS = 80
SETTINGS = {
    "objective": "binary:logistic",
    "base_score": 0.5,
    "eta": 0.15,
    "max_depth": 3,
    "max_bin": 32,
    "min_child_weight": 2,
    "subsample": 0.8,
    "colsample_bytree": 0.3,
    "nthread": 1,
}
INVERSE_PENALTY, INVERSE_PENALTY_ALONE = 0.02, 0.003
LINEAR_SHARE = 0.3
SURPRISE = 4.0
LARGEST_DEVIATION = 3.0
MOST_WINDOWS = 4_000
"""Per side. More windows add time and little accuracy."""


@dataclass(frozen=True)
class Trees(Classifier):
    name = "trees"
    has_trees: bool = True
    adds_surprise: bool = False

    def simpler(self) -> Classifier:
        """Trees rank extreme people poorly, and the threshold is set there. A linear model does not."""
        return replace(self, has_trees=False)

    def with_surprise(self) -> Classifier:
        return replace(self, adds_surprise=True)

    def fit(self, sample: WindowSample, which: Ints, bots: Bools, seed: int) -> Tensors:
        import xgboost
        from sklearn.linear_model import LogisticRegression

        rng = np.random.default_rng(seed)
        kept = np.concatenate(
            [rng.permutation(np.flatnonzero(bots == side))[:MOST_WINDOWS] for side in (False, True)]
        )
        which, bots = which[kept], bots[kept]
        values, scales = sample.summaries.values[which], sample.scale[which]
        weights = balance_weights(bots, scales, sample.weights[which])
        full = np.ma.masked_invalid(values[scales == scales.min()].astype(np.float64))
        learnt = {
            "centre": full.mean(axis=0).filled(0).astype(np.float32),
            "spread": full.std(axis=0).filled(0).astype(np.float32),
        }
        linear = LogisticRegression(
            C=INVERSE_PENALTY if self.has_trees else INVERSE_PENALTY_ALONE, tol=1e-3, max_iter=1000
        )
        linear.fit(_standardise(learnt, sample, which), bots, weights)
        learnt |= {
            "slopes": linear.coef_[0].astype(np.float32),
            "intercept": linear.intercept_.astype(np.float32),
        }
        if self.adds_surprise:
            learnt |= surprise.fit(sample, which[~bots])
        if not self.has_trees:
            return learnt
        data = xgboost.QuantileDMatrix(
            _with_scale(sample, which), bots, weight=weights, max_bin=SETTINGS["max_bin"], nthread=1
        )
        booster = xgboost.train({**SETTINGS, "seed": seed}, data, ROUNDS)
        return learnt | {"trees": np.frombuffer(booster.save_raw("ubj"), np.uint8)}

    def scores(self, learnt: Tensors, sample: WindowSample, which: Ints) -> Floats:
        # A product of matrices would round a window's score differently among other windows.
        terms = _standardise(learnt, sample, which) * learnt["slopes"]
        scores: Floats = terms.sum(axis=1) + learnt["intercept"]
        if "trees" in learnt:
            by_trees = _load_booster(learnt).inplace_predict(
                _with_scale(sample, which), predict_type="margin"
            )
            scores = _mix(by_trees, scores)
        scores += SURPRISE * surprise.contributions(learnt, sample, which).sum(axis=1)
        return scores

    def contributions(self, learnt: Tensors, sample: WindowSample, which: Ints) -> Floats:
        import xgboost

        parts: Floats = _standardise(learnt, sample, which) * learnt["slopes"]
        if "trees" in learnt:
            data = xgboost.DMatrix(_with_scale(sample, which), nthread=1)
            parts = _mix(
                _load_booster(learnt).predict(data, pred_contribs=True, approx_contribs=True)[:, :-2], parts
            )
        return parts + SURPRISE * surprise.contributions(learnt, sample, which)


def _mix(by_trees: Floats, by_linear: Floats) -> Floats:
    return (1 - LINEAR_SHARE) * by_trees + LINEAR_SHARE * by_linear


def _load_booster(learnt: Tensors) -> "xgboost.Booster":
    import xgboost

    return xgboost.Booster({"nthread": 1}, model_file=bytearray(learnt["trees"].tobytes()))


def _with_scale(sample: WindowSample, which: Ints) -> Floats:
    return np.column_stack([sample.summaries.values[which], sample.scale[which].astype(np.float32)])


def _standardise(learnt: Tensors, sample: WindowSample, which: Ints) -> Floats:
    """Deviations from the usual, shrunk for short windows, whose summaries are the noisier."""
    spread = np.where(learnt["spread"] > 0, learnt["spread"], np.inf)
    deviations = np.nan_to_num((sample.summaries.values[which] - learnt["centre"]) / spread)
    trust = np.float32(0.5) ** sample.scale[which].astype(np.float32)
    standard: Floats = np.clip(deviations, -LARGEST_DEVIATION, LARGEST_DEVIATION) * trust[:, None]
    return standard
