"""How a detector does on a kind of bot that it was not trained on."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playalike._util.progress import stage
from playalike.core.arrays import Bools, Floats
from playalike.core.errors import InputError, Note, listing, unknown
from playalike.judge.crossfit import Predictions, Split, fit_splits
from playalike.judge.dataset import EvalDataset
from playalike.judge.detectors import Classifier
from playalike.judge.evidence import CANDIDATE
from playalike.judge.findings import UnseenKind
from playalike.judge.folds import FOLDS
from playalike.judge.sample import WindowSample

MOST_KINDS = 20
FEWEST_SEATS = 3


def kind_column(given: str | None) -> str:
    return "player" if given in (None, "player") else f"setup.{str(given).removeprefix('setup.')}"


def kinds_of_bot(dataset: EvalDataset, column: str | None) -> dict[str, Bools]:
    """Each kind's stints. With no column to say, bots are of kinds if a few names fill all their seats."""
    stints = dataset.evidence.stints
    bots = (stints["side"] == CANDIDATE).to_numpy()
    name = kind_column(column)
    if name not in stints:
        raise unknown("set-up column", column, [c.removeprefix("setup.") for c in stints.columns if "." in c])
    values = stints[name].cast(pl.String)
    # In the order of their play, which no name can change.
    counts = values.filter(bots).drop_nulls().to_frame().group_by(name, maintain_order=True).len("count")
    if len(counts) > MOST_KINDS and column is not None:
        raise InputError(
            f'"{column}" gives {len(counts):,} kinds of bot, and at most {MOST_KINDS} are left out in turn.'
        )
    if column is None and (
        len(counts) > MOST_KINDS or values.filter(~bots).is_in(counts[name].implode()).any()
    ):
        return {}
    common = counts.filter(pl.col("count") >= FEWEST_SEATS)[name]
    return (
        {kind: bots & (values == kind).fill_null(False).to_numpy() for kind in common}
        if len(counts) > 1
        else {}
    )


def unseen_kinds(
    dataset: EvalDataset,
    sample: WindowSample,
    learner: Classifier,
    kinds: dict[str, Bools],
    trusted: Bools,
    limit: float,
    sharpness: float,
) -> list[UnseenKind]:
    """Each kind is set against one fold's people, by a model that saw neither them nor their matches."""
    stints = dataset.evidence.stints

    def sharing(column: str, picked: Bools) -> Bools:
        values: NDArray[Any] = stints[column].to_numpy()
        return np.isin(values, values[picked])

    splits = {}
    for number, kind in enumerate(kinds):
        people = (stints["side"] != CANDIDATE).to_numpy() & (dataset.folds.player == number % FOLDS)
        tested = kinds[kind] | people
        apart = ~sharing("match", tested) & ~sharing("account", people)
        train = np.flatnonzero(apart[sample.stint] & trusted)
        test = np.flatnonzero(tested[sample.stint] & sample.main & trusted)
        if all(len(np.unique(sample.bots[which])) == 2 for which in (train, test)):
            splits[kind] = Split(train, sample.bots[train], test, dataset.seed)
    if not splits:
        return []

    def found(kind: str, scores: Floats) -> UnseenKind:
        bots, stint = sample.bots[splits[kind].test], sample.stint[splits[kind].test]
        seats = Predictions(
            scores, bots, np.zeros_like(stint), dataset.folds.group[stint], stint, np.ones(len(stint))
        ).pooled(stint, sharpness)
        caught = seats.scores[seats.bots] > limit
        return UnseenKind(kind=kind, seats=len(caught), auc=seats.auc(), caught=float(caught.mean()))

    with stage("Leaving out each kind of bot"):
        outcomes = fit_splits(learner, sample, list(splits.values()))
        return [found(kind, scores) for kind, (_, scores) in zip(splits, outcomes, strict=True)]


def on_untried(kinds: dict[str, Bools], found: list[UnseenKind]) -> list[Note]:
    untried = [f'"{kind}"' for kind in sorted(kinds.keys() - {each["kind"] for each in found})]
    message = f"Not left out in turn, since too few other matches remain to train on: {listing(untried)}."
    return [Note("kinds-not-tried", message)] if untried else []
