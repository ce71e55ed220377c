"""Every seat scored and called by models that have seen neither its player nor its match."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import TypedDict

import numpy as np

from playalike._util.parallel import parallel_map
from playalike._util.progress import stage
from playalike.core.arrays import Bools, Floats
from playalike.core.errors import InputError
from playalike.judge.folds import FOLDS, Folds
from playalike.judge.maps.models import MapModel
from playalike.judge.maps.tapes import Tapes
from playalike.stats import classification
from playalike.stats.intervals import Figure


class ModelScores(TypedDict):
    """One model's figures, over seats and out of fold."""

    model: str
    macro_f1: Figure
    precision_people: Figure | None
    """None where it called nobody a person."""
    recall_people: Figure
    auc: Figure


def crossfit(
    models: Sequence[MapModel], tapes: Tapes, bots: Bools, folds: Folds, seed: int
) -> tuple[list[ModelScores], Bools]:
    """A row for each model, and the seats that its figures count."""
    usable = [fold for fold in range(FOLDS) if len(np.unique(bots[folds.learns(fold)])) == 2]
    counted = folds.counted & np.isin(folds.player, usable)
    if len(np.unique(bots[counted])) < 2:
        raise InputError(
            "The same few players meet in nearly every match, so none can be held out from the rest. "
            "Record more matches between different players."
        )
    margins, jobs = np.zeros((len(models), len(bots))), list(product(usable, range(len(models))))

    def run(job: tuple[int, int]) -> Floats:
        fold, model = job
        taught = np.flatnonzero(folds.learns(fold))
        scores = models[model].scores(tapes, taught, bots[taught], seed + fold)
        own: Floats = scores[folds.player == fold] - threshold(scores[taught], bots[taught])
        return own

    with stage("Training the detectors") as report:
        for (fold, model), own in zip(
            jobs, parallel_map(run, jobs, threads=True, report=report), strict=True
        ):
            margins[model, folds.player == fold] = own
    rows = [_row(m.name, own, bots, folds, counted) for m, own in zip(models, margins, strict=True)]
    return rows, counted


def threshold(scores: Floats, bots: Bools) -> float:
    """The bar that calls as many of these seats people as there are.

    Both sides weigh the same in training, so a bar of 0 would bury the rare one in false alarms.
    """
    people = int((~bots).sum())
    return float(np.sort(scores)[people - 1 : people + 1].mean())


def _row(name: str, margins: Floats, bots: Bools, folds: Folds, counted: Bools) -> ModelScores:
    margins, bots, groups = margins[counted], bots[counted], folds.group[counted]
    accused = margins > 0

    precision, recall = (
        partial(classification.of_confusion, measure, accused, bots, groups)
        for measure in (lambda tn, fp, fn, tp: tn / (tn + fn), lambda tn, fp, fn, tp: tn / (tn + fp))
    )
    return ModelScores(
        model=name,
        macro_f1=classification.macro_f1(accused, bots, groups),
        precision_people=None if accused.all() else precision(),
        recall_people=recall(),
        auc=classification.auc(margins, bots, folds.player[counted], groups),
    )
