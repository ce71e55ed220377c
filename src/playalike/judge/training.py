"""Trains a detector, finds mislabelled accounts, and tests it on kinds of bot that it has not seen."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playalike._util.progress import stage
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError, Note, listing, tell, unknown
from playalike.judge.crossfit import Crossfit, Predictions, Split, fit_splits, pool
from playalike.judge.dataset import EvalDataset
from playalike.judge.detector import Detector
from playalike.judge.detectors import OUTLIERS, Classifier, surprise
from playalike.judge.evidence import CANDIDATE
from playalike.judge.features import DetectorFeatures
from playalike.judge.findings import AmountResult, Precision, Suspect, Training, UnseenKind
from playalike.judge.folds import FOLDS
from playalike.judge.performance import measure_performance, warn_of_extrapolation
from playalike.judge.ranges import Ranges
from playalike.judge.sample import WindowSample
from playalike.judge.thresholds import Threshold, find_usual_threshold, fit_thresholds
from playalike.stats.calibration import Calibration

SURPRISING = 0.75
"""Where surprise alone gives this AUC, the cheats are of a sort that it finds."""
BOT_SHARES = (0.001, 0.01, 0.05, 0.2, 0.5)

SURE_AUC = 0.9
"""Only a detector with this AUC may overrule a label."""
AMONG_BOTS = 0.03
"""A suspect outscores at least this share of the bots."""
BEYOND_PEOPLE = 4.0
"""A suspect is past the people's 80th percentile by this many times its distance from their median.
Even an exponential tail puts only 1 person in 200 there."""
MOST_SHARE = 0.15
OUTLIERS_LISTED = 10

MOST_KINDS = 20
FEWEST_SEATS = 3


def train(dataset: EvalDataset, learner: Classifier, rate: float, bot_kind: str | None) -> Detector:
    """Figures use the labels as given. The saved detector is trained again without the suspects."""
    kinds = _find_bot_kinds(dataset, bot_kind)
    with stage("Telling play from circumstances"):
        features, sample = DetectorFeatures.fit(dataset, _kind_column(bot_kind))
    labelled = bool(sample.bots.any())
    learner = learner if labelled else OUTLIERS
    with stage(f"Training the {learner.name} detector"):
        learner, first = _fit_best(learner, sample, dataset)
        fit = first
        suspected = _find_mislabelled(sample, first)
        trusted = ~np.isin(sample.of("account"), suspected)
        if len(suspected):
            fit = replace(
                Crossfit.of(learner, sample, dataset.folds, dataset.seed, trusted), sharpness=first.sharpness
            )

    thresholds, rungs = fit_thresholds(sample, fit, suspected, rate, dataset.seed)
    usual = find_usual_threshold(thresholds, np.bincount(dataset.evidence.of_stint("account")))
    ranges = Ranges.of(sample, np.flatnonzero(~sample.bots & trusted))
    seats = fit.seats(sample)
    bot_share = float(seats.bots.mean())
    listed = suspected if labelled else _find_outliers(sample, first)
    suspects = _describe_suspects(listed, sample, learner, first, ranges, usual.calibration, bot_share)
    limit = Threshold.fit(0, seats[~np.isin(seats.accounts, suspected)], dataset.seed).at(rate)
    unseen = _evaluate_unseen_kinds(dataset, sample, learner, kinds, trusted, limit, fit.sharpness)
    notes = _list_warnings(labelled, rate, len(usual.people), suspects) + _warn_of_untried(kinds, unseen)
    tell(notes)
    performance = None
    if labelled:
        performance = measure_performance(learner.name, first.main_windows(sample), first.seats(sample))
    training = Training(
        **dataset.findings({"detector": learner.name}, notes),
        performance=performance,
        false_accusations=rate,
        rungs=rungs,
        precision=list(_estimate_precisions(rungs[thresholds.index(usual)], rate)),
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
        thresholds=thresholds,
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
    windows = Predictions(scores, sample.bots[main], np.zeros_like(stint), stint, stint, sample.weights[main])
    return windows.pooled(stint).auc()["value"]


def _estimate_precisions(rung: AmountResult, rate: float) -> Iterator[Precision]:
    """The precision at several shares of bots, with intervals from those of the measured rates."""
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


def _list_warnings(labelled: bool, rate: float, people: int, suspects: list[Suspect]) -> list[Note]:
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
    return notes + warn_of_extrapolation(people, rate)


def _find_mislabelled(sample: WindowSample, fit: Crossfit) -> Ints:
    """The accounts of people who score among the bots, the likeliest first."""
    seats = fit.seats(sample)
    if not seats.has_both_sides or seats.auc()["value"] < SURE_AUC:
        return np.empty(0, np.int64)
    people, bots = _rank_people(sample, fit), seats.scores[seats.bots]
    median, high = np.quantile(people.scores, [0.5, 0.8])
    # Where the sides overlap, real people score among the bots too, and the threshold must allow for them.
    bar = max(
        np.quantile(bots, AMONG_BOTS), (np.median(bots) + median) / 2, high + BEYOND_PEOPLE * (high - median)
    )
    return people.accounts[people.scores > bar][: int(MOST_SHARE * len(people))]


def _find_outliers(sample: WindowSample, fit: Crossfit) -> Ints:
    return _rank_people(sample, fit).accounts[:OUTLIERS_LISTED]


def _rank_people(sample: WindowSample, fit: Crossfit) -> Predictions:
    """Each person's account, from the highest score to the lowest."""
    windows = fit.windows[sample.main & ~sample.bots & ~np.isnan(fit.windows.scores)]
    people = windows.pooled(windows.accounts, fit.sharpness)
    return people[np.argsort(-people.scores, kind="stable")]


def _describe_suspects(
    accounts: Ints,
    sample: WindowSample,
    learner: Classifier,
    fit: Crossfit,
    ranges: Ranges,
    calibration: Calibration | None,
    bot_share: float,
) -> list[Suspect]:
    suspects = []
    for account in accounts:
        which = np.flatnonzero(sample.main & (fit.windows.accounts == account))
        score = pool(fit.windows.scores[which], np.zeros_like(which), fit.sharpness)
        contributions = learner.contributions(fit.models[fit.windows.folds[which[0]]], sample, which)
        chance = float(calibration.probabilities(score, bot_share)[0]) if calibration else None
        suspects.append(
            Suspect(
                player=sample.signals.evidence.stints["player"][int(sample.stint[which[0]])],
                bot_probability=chance,
                reasons=ranges.reasons(sample, which, contributions),
            )
        )
    return suspects


def _kind_column(given: str | None) -> str:
    return "player" if given in (None, "player") else f"setup.{str(given).removeprefix('setup.')}"


def _find_bot_kinds(dataset: EvalDataset, column: str | None) -> dict[str, Bools]:
    """Each kind's stints. With no column to say, bots are of kinds if a few names fill all their seats."""
    stints = dataset.evidence.stints
    bots = (stints["side"] == CANDIDATE).to_numpy()
    name = _kind_column(column)
    if name not in stints:
        raise unknown("set-up column", column, [c.removeprefix("setup.") for c in stints.columns if "." in c])
    values = stints[name].cast(pl.String)
    # In the order of their play, which no name can change.
    counts = values.filter(bots).drop_nulls().to_frame().group_by(name, maintain_order=True).len("count")
    if len(counts) > MOST_KINDS and column is not None:
        raise InputError(
            f'"{column}" gives {len(counts):,} kinds of bot, and at most {MOST_KINDS} are left out in turn.'
        )
    if len(counts) < 2 or len(counts) > MOST_KINDS:
        return {}
    if column is None and values.filter(~bots).is_in(counts[name].implode()).any():
        return {}
    common = counts.filter(pl.col("count") >= FEWEST_SEATS)[name]
    return {kind: bots & (values == kind).fill_null(False).to_numpy() for kind in common}


def _evaluate_unseen_kinds(
    dataset: EvalDataset,
    sample: WindowSample,
    learner: Classifier,
    kinds: dict[str, Bools],
    trusted: Bools,
    limit: float,
    sharpness: float,
) -> list[UnseenKind]:
    """Tests each kind against one fold's people, with a model that saw neither them nor their matches."""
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

    def summarise(kind: str, scores: Floats) -> UnseenKind:
        bots, stint = sample.bots[splits[kind].test], sample.stint[splits[kind].test]
        seats = Predictions(
            scores, bots, np.zeros_like(stint), dataset.folds.group[stint], stint, np.ones(len(stint))
        ).pooled(stint, sharpness)
        caught = seats.scores[seats.bots] > limit
        return UnseenKind(kind=kind, seats=len(caught), auc=seats.auc(), caught=float(caught.mean()))

    with stage("Leaving out each kind of bot"):
        outcomes = fit_splits(learner, sample, list(splits.values()))
        return [summarise(kind, scores) for kind, (_, scores) in zip(splits, outcomes, strict=True)]


def _warn_of_untried(kinds: dict[str, Bools], found: list[UnseenKind]) -> list[Note]:
    untried = [f'"{kind}"' for kind in sorted(kinds.keys() - {each["kind"] for each in found})]
    message = f"Not left out in turn, since too few other matches remain to train on: {listing(untried)}."
    return [Note("kinds-not-tried", message)] if untried else []
