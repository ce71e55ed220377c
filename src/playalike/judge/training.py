"""Training a detector that can be kept, and finding out what it can be trusted with."""

import numpy as np

from playalike.core.errors import Note, listing, tell
from playalike.core.progress import stage
from playalike.judge.calibration import on_extrapolating, one_each, performance, threshold
from playalike.judge.case import Case
from playalike.judge.crossfit import Crossfit
from playalike.judge.detector import Detector
from playalike.judge.detectors import OUTLIERS, Learner
from playalike.judge.findings import Rung, Suspect, Training
from playalike.judge.ladder import ladder, usual_standard
from playalike.judge.ranges import Ranges
from playalike.judge.suspects import described, mislabelled, strangest
from playalike.judge.unseen import kinds_of_bot, on_untried, unseen_kinds

BOT_SHARES = (0.001, 0.01, 0.05, 0.2, 0.5)


def train(case: Case, learner: Learner, rate: float, bot_kind: str | None) -> Detector:
    """The figures take the labels as they were given. What is kept has not learnt from the suspects."""
    sample, kinds = case.sample, kinds_of_bot(case, bot_kind)
    labelled = bool(sample.bots.any())
    learner = learner if labelled else OUTLIERS
    with stage(f"Training the {learner.name} detector"):
        fit = first = Crossfit.of(learner, sample, case.folds, case.seed)
        doubted = mislabelled(sample, first)
        trusted = ~np.isin(sample.of("account"), doubted)
        if len(doubted):
            fit = Crossfit.of(learner, sample, case.folds, case.seed, taught=trusted)

    standards, rungs = ladder(sample, fit, doubted, rate, case.seed)
    usual = usual_standard(standards, np.bincount(case.evidence.of_stint("account")))
    ranges = Ranges.of(sample, np.flatnonzero(~sample.bots & trusted))
    seats = fit.seats(sample)
    bot_share = float(seats.bots.mean())
    listed = doubted if labelled else strangest(sample, first)
    suspects = described(listed, sample, learner, first, ranges, usual.calibration, bot_share)
    limit = threshold(one_each(seats[~np.isin(seats.accounts, doubted)], case.seed), rate)
    unseen = unseen_kinds(case, learner, kinds, trusted, limit)
    tell(notes := _cautions(labelled, rate, len(usual.people), suspects) + on_untried(kinds, unseen))
    training = Training(
        **case.findings({"detector": learner.name}, notes),
        performance=performance(learner.name, first.main_windows(sample), first.seats(sample))
        if labelled
        else None,
        false_accusations=rate,
        rungs=rungs,
        precision=[
            {"bot_share": share, "precision": expected}
            for share in BOT_SHARES
            if (expected := _precision(rungs[standards.index(usual)], rate, share)) is not None
        ],
        unseen_kinds=unseen,
        suspects=suspects,
    )
    return Detector(
        learner=learner,
        code=case.evidence.code,
        vocabulary=sample.signals.vocabulary,
        lengths=sample.lengths,
        models=list(fit.models.values()),
        ranges=ranges,
        standards=standards,
        bot_share=bot_share,
        game=case.evidence.game,
        training=training,
    )


def _precision(rung: Rung, rate: float, bot_share: float) -> float | None:
    if rung["caught"] is None:
        return None
    caught = bot_share * rung["caught"]["value"]
    return caught / (caught + (1 - bot_share) * max(rate, rung["accused"]["value"]))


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
