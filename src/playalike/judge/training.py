"""Training a detector that can be kept, and finding out what it can be trusted with."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from playalike._util.progress import stage
from playalike.core.errors import Note, listing, tell
from playalike.judge.crossfit import Crossfit, Predictions
from playalike.judge.dataset import EvalDataset
from playalike.judge.detector import Detector
from playalike.judge.detectors import OUTLIERS, Classifier, surprise
from playalike.judge.features import DetectorFeatures
from playalike.judge.findings import AmountResult, Precision, Suspect, Training
from playalike.judge.leave_one_out import kind_column, kinds_of_bot, on_untried, unseen_kinds
from playalike.judge.performance import on_extrapolating, performance
from playalike.judge.ranges import Ranges
from playalike.judge.sample import WindowSample
from playalike.judge.suspects import described, mislabelled, strangest
from playalike.judge.thresholds import Threshold, fit_thresholds, usual_standard

SURPRISING = 0.75
"""Where surprise alone gives this AUC, the cheats are of a sort that it finds."""
BOT_SHARES = (0.001, 0.01, 0.05, 0.2, 0.5)


def train(dataset: EvalDataset, learner: Classifier, rate: float, bot_kind: str | None) -> Detector:
    """The figures take the labels as they were given. What is kept has not learnt from the suspects."""
    kinds = kinds_of_bot(dataset, bot_kind)
    with stage("Telling play from circumstances"):
        features, sample = DetectorFeatures.fit(dataset, kind_column(bot_kind))
    labelled = bool(sample.bots.any())
    learner = learner if labelled else OUTLIERS
    with stage(f"Training the {learner.name} detector"):
        learner, first = _fit_best(learner, sample, dataset)
        fit = first
        doubted = mislabelled(sample, first)
        trusted = ~np.isin(sample.of("account"), doubted)
        if len(doubted):
            fit = replace(
                Crossfit.of(learner, sample, dataset.folds, dataset.seed, trusted), sharpness=first.sharpness
            )

    standards, rungs = fit_thresholds(sample, fit, doubted, rate, dataset.seed)
    usual = usual_standard(standards, np.bincount(dataset.evidence.of_stint("account")))
    ranges = Ranges.of(sample, np.flatnonzero(~sample.bots & trusted))
    seats = fit.seats(sample)
    bot_share = float(seats.bots.mean())
    listed = doubted if labelled else strangest(sample, first)
    suspects = described(listed, sample, learner, first, ranges, usual.calibration, bot_share)
    limit = Threshold.fit(0, seats[~np.isin(seats.accounts, doubted)], dataset.seed).at(rate)
    unseen = unseen_kinds(dataset, sample, learner, kinds, trusted, limit, fit.sharpness)
    tell(notes := _cautions(labelled, rate, len(usual.people), suspects) + on_untried(kinds, unseen))
    training = Training(
        **dataset.findings({"detector": learner.name}, notes),
        performance=performance(learner.name, first.main_windows(sample), first.seats(sample))
        if labelled
        else None,
        false_accusations=rate,
        rungs=rungs,
        precision=list(_precisions(rungs[standards.index(usual)], rate)),
        unseen_kinds=unseen,
        suspects=suspects,
    )
    return Detector(
        learner=learner,
        code=dataset.evidence.code,
        aim=dataset.evidence.aim,
        vocabulary=dataset.signals.vocabulary,
        features=features,
        sharpness=fit.sharpness,
        lengths=sample.lengths,
        models=list(fit.models.values()),
        ranges=ranges,
        standards=standards,
        bot_share=bot_share,
        game=dataset.evidence.game,
        training=training,
    )


def _fit_best(learner: Classifier, sample: WindowSample, dataset: EvalDataset) -> tuple[Classifier, Crossfit]:
    def fit(chosen: Classifier) -> Crossfit:
        return Crossfit.of(chosen, sample, dataset.folds, dataset.seed).with_best_pooling(sample)

    if sample.bots.any() and _auc_of_surprise(sample) >= SURPRISING:
        learner = learner.with_surprise()
    full = fit(learner)
    if (simpler := learner.simpler()) is None or full.seats(sample).auc()["value"] == 1:
        return learner, full
    plain = fit(simpler)
    return (learner, full) if full.beats(plain, sample) else (simpler, plain)


def _auc_of_surprise(sample: WindowSample) -> float:
    main = np.flatnonzero(sample.main)
    scores = surprise.contributions(surprise.fit(sample, main[~sample.bots[main]]), sample, main).sum(axis=1)
    stint = sample.stint[main]
    return (
        Predictions(scores, sample.bots[main], 0 * stint, stint, stint, sample.weights[main])
        .pooled(stint)
        .auc()["value"]
    )


def _precisions(rung: AmountResult, rate: float) -> Iterator[Precision]:
    """The ends are from those of the measured rates."""
    if (caught := rung["caught"]) is None or not caught["value"]:
        return

    def at(bots: float, found: float | None, accused: float | None) -> float:
        right, wrong = bots * (found or 0), (1 - bots) * (accused or 0)
        return right / (right + wrong) if right else 0.0

    accused = rung["accused"]
    for share in BOT_SHARES:
        yield Precision(
            bot_share=share,
            precision=at(share, caught["value"], max(rate, accused["value"])),
            low=at(share, caught["low"], max(rate, accused["high"] or 0)),
            high=at(share, caught["high"], accused["low"]),
        )


def _cautions(labelled: bool, rate: float, people: int, suspects: list[Suspect]) -> list[Note]:
    notes = []
    if not labelled:
        notes.append(Note("people-only", "No player is marked as a bot, so this detector ranks outliers."))
    elif suspects:
        message = (
            f"Labelled as people but playing like the bots: {listing((s['player'] for s in suspects), 5)}. "
            "They are left out of the saved detector and its threshold. If they are people, it will accuse "
            f"about {len(suspects) / (people + len(suspects)):.1%} more than was asked."
        )
        notes.append(Note("suspects", message))
    return notes + on_extrapolating(people, rate)
