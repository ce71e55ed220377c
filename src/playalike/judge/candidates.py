"""A score for each candidate, so that several bots or methods can be compared in one run."""

from dataclasses import replace

import numpy as np
import polars as pl

from playalike.core.arrays import Bools
from playalike.core.errors import InputError
from playalike.judge.crossfit import Crossfit
from playalike.judge.dataset import EvalDataset
from playalike.judge.detectors import Classifier
from playalike.judge.evidence import CANDIDATE, PERSON
from playalike.judge.findings import Candidate
from playalike.judge.folds import FOLDS, Folds
from playalike.judge.performance import likeness
from playalike.judge.windows import joins_matches

MOST_WITH_OWN_DETECTOR, MOST_PEERS = 8, 5
MOST_LISTED = 200


def score_each(dataset: EvalDataset, learner: Classifier, shared: Crossfit) -> list[Candidate]:
    """The most human-like first. Of very many, those with the most play."""
    sample, stints = dataset.sample, dataset.evidence.stints
    accounts = (
        stints.filter(side=CANDIDATE)
        .group_by("account", "player", maintain_order=True)
        .agg(matches=pl.col("match").n_unique(), decisions=(pl.col("stop") - pl.col("start")).sum())
    )
    # One detector for all would spend itself on the crude ones, and flatter the subtle.
    apart = 1 < len(accounts) <= MOST_WITH_OWN_DETECTOR and not joins_matches(dataset.evidence)
    found = []
    listed = accounts.sort("decisions", descending=True, maintain_order=True).head(MOST_LISTED)
    for account, name, matches, decisions in listed.iter_rows():
        compared = ((stints["side"] == PERSON) | (stints["account"] == account)).to_numpy()
        are_bots = (stints["side"] == CANDIDATE).to_numpy()
        own = _fit_alone(dataset, learner, compared, are_bots) if apart and matches >= FOLDS else None
        fit, matches_of = own or shared, sample.of("match") + shared.windows.groups.max() + 1
        # One account stands for itself alone, so its matches are what varies.
        windows = (
            fit.windows
            if own
            else replace(fit.windows, groups=np.where(sample.bots, matches_of, fit.windows.groups))
        )
        windows = windows[fit.counted & compared[sample.stint]]
        if windows.has_both_sides:
            score = likeness(windows.auc(), dataset.people)
            found.append(
                Candidate(name=name, score=score, matches=matches, decisions=decisions, alone=bool(own))
            )
    return sorted(found, key=lambda one: (-one["score"]["value"], one["name"]))


def score_peers(dataset: EvalDataset, learner: Classifier) -> list[float]:
    """Where candidates are few, the scores of as many of the people, judged in their place against the rest.

    Folds then go by match, so a detector can know the individual, and does so of a person too.
    """
    stints, scores = dataset.evidence.stints, list[float]()
    count, is_person = stints.filter(side=CANDIDATE)["player"].n_unique(), stints["side"] == PERSON
    if count >= FOLDS or joins_matches(dataset.evidence):
        return []
    played = stints.filter(is_person).group_by("account", maintain_order=True).agg(pl.col("match").n_unique())
    for peers in played.sort("match", descending=True, maintain_order=True).iter_slices(count):
        if len(scores) == MOST_PEERS or not count == len(peers) < len(played) or peers["match"].sum() < FOLDS:
            break
        are_peers = stints["account"].is_in(peers["account"].implode()).to_numpy()
        if fit := _fit_alone(dataset, learner, is_person.to_numpy(), are_peers):
            windows = fit.windows[fit.counted & ~dataset.sample.bots]
            scores.append(likeness(windows.auc(), dataset.people)["value"])
    return sorted(scores)


def _fit_alone(dataset: EvalDataset, learner: Classifier, compared: Bools, judged: Bools) -> Crossfit | None:
    """Of the stints that are `compared`, those that are `judged` against the others."""
    sample, sides = dataset.sample, np.where(judged[compared], CANDIDATE, PERSON)
    folds = Folds.of(dataset.evidence.stints.filter(compared), sides, dataset.seed)
    places = np.maximum(np.cumsum(compared) - 1, 0)
    spread = Folds(folds.player[places], folds.match[places], folds.group[places])
    try:
        return Crossfit.of(
            learner, sample, spread, dataset.seed, compared[sample.stint], judged[sample.stint]
        )
    except InputError:
        return None
