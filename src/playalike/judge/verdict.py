"""How human-like the candidates are, and what gives them away."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from playalike._util.progress import stage
from playalike.clones.collection import Clones
from playalike.core.arrays import Bools
from playalike.core.errors import InputError, Note, tell
from playalike.core.game import Game
from playalike.core.schema.tell import Tell
from playalike.judge import identity
from playalike.judge.crossfit import Crossfit
from playalike.judge.dataset import EvalDataset
from playalike.judge.detectors import Classifier
from playalike.judge.evidence import CANDIDATE, PERSON
from playalike.judge.findings import Candidate, Likeness, Resemblance, Verdict
from playalike.judge.folds import FOLDS, Folds
from playalike.judge.performance import auc_to_likeness, measure_performance
from playalike.judge.tells import find_tells, measure_skill_gap
from playalike.judge.windows import joins_matches
from playalike.stats.classification import chance_auc
from playalike.stats.intervals import intraclass_correlation

SOUGHT_OUT, MOST_WINDOWS = 0.8, 5_000
REASONS = 5

MOST_WITH_OWN_DETECTOR, MOST_PEERS = 8, 5
MOST_LISTED = 200


def reach_verdict(
    dataset: EvalDataset,
    learners: Sequence[Classifier],
    game: Game | None = None,
    extra_tells: Sequence[Tell] = (),
    clones: Clones | None = None,
    scores_each: bool = True,
) -> Verdict:
    """Finds the tells, cross-validates each detector, and scores likeness by the strongest."""
    sample, evidence = dataset.sample, dataset.evidence
    with stage("Looking for tells"):
        found = find_tells(
            evidence,
            sample.windows,
            game=game,
            extra=extra_tells,
            unused_afters=dataset.unused_afters,
            seed=dataset.seed,
        )
    results = []
    for learner in learners:
        with stage(f"Training the {learner.name} detector"):
            fit = Crossfit.of(learner, sample, dataset.folds, dataset.seed)
        results.append(
            (measure_performance(learner.name, fit.main_windows(sample), fit.seats(sample)), learner, fit)
        )
    strongest, learner, fit = max(results, key=lambda result: result[0]["window_auc"]["value"])
    with stage("Scoring each candidate"):
        each = _score_candidates(dataset, learner, fit) if scores_each else []
        peers = _score_peers(dataset, learner)
    with stage("Comparing fingerprints"):
        fingerprints, resemblance = (
            identity.compare_fingerprints(evidence),
            _trace_candidates(dataset, clones),
        )
    notes = []
    if clones is not None and resemblance is None:
        message = "The clones trace nobody, since fewer than two candidates bear a cloned player's name."
        tell(notes := [Note("unused-clones", message)])
    told_apart = (strongest["window_auc"]["low"] or 0) > 0.5
    return Verdict(
        **dataset.findings({"detectors": [learner.name for learner in learners]}, notes),
        likeness=Likeness(
            score=auc_to_likeness(strongest["window_auc"], dataset.people),
            detector=learner.name,
            reference=min([reference_score(dataset), *peers]),
            peers=peers,
        ),
        each=each if len(each) > 1 else [],
        detectors=[result[0] for result in results],
        reasons=fit.reasons(learner, sample, REASONS) if told_apart else [],
        tells=found,
        skill=measure_skill_gap(evidence, game.score_name if game else "points", dataset.seed),
        resemblance=resemblance,
        fingerprints=fingerprints,
    )


def reference_score(dataset: EvalDataset) -> float:
    """The score that people would reach, from their own play and the sample sizes. No detector is used."""
    sample = dataset.sample
    people = np.flatnonzero(~sample.bots)[:MOST_WINDOWS]
    groups = dataset.folds.group[sample.stint]
    alike = intraclass_correlation(sample.summaries.values[people], groups[people])
    # A detector seeks out the summaries in which players differ most.
    correlation = float(np.quantile(np.append(alike[~np.isnan(alike)], 0), SOUGHT_OUT))
    return 2 * (1 - chance_auc(sample.bots, groups, correlation))


def _trace_candidates(dataset: EvalDataset, clones: Clones | None) -> Resemblance | None:
    if clones is None:
        return identity.trace_by_fingerprint(dataset.evidence, dataset.sample.windows, dataset.seed)
    people, candidates = dataset.sources[0], dataset.sources[-1]
    judged = people.sides == PERSON, candidates.sides == CANDIDATE
    return identity.trace_by_likelihood(
        clones, people.plays, candidates.plays, dataset.sample.lengths[0], judged
    )


def _score_candidates(dataset: EvalDataset, learner: Classifier, shared: Crossfit) -> list[Candidate]:
    """Scores each candidate, the most human-like first. Of very many, only those with the most play."""
    sample, stints = dataset.sample, dataset.evidence.stints
    accounts = (
        stints.filter(side=CANDIDATE)
        .group_by("account", "player", maintain_order=True)
        .agg(matches=pl.col("match").n_unique(), decisions=(pl.col("stop") - pl.col("start")).sum())
    )
    # A shared detector would focus on the crude bots, and flatter the subtle ones.
    apart = 1 < len(accounts) <= MOST_WITH_OWN_DETECTOR and not joins_matches(dataset.evidence)
    found = []
    listed = accounts.sort("decisions", descending=True, maintain_order=True).head(MOST_LISTED)
    for account, name, matches, decisions in listed.iter_rows():
        compared = ((stints["side"] == PERSON) | (stints["account"] == account)).to_numpy()
        are_bots = (stints["side"] == CANDIDATE).to_numpy()
        own = _fit_alone(dataset, learner, compared, are_bots) if apart and matches >= FOLDS else None
        fit, matches_of = own or shared, sample.of("match") + shared.windows.groups.max() + 1
        # With a single account, the interval resamples its matches.
        windows = (
            fit.windows
            if own
            else replace(fit.windows, groups=np.where(sample.bots, matches_of, fit.windows.groups))
        )
        windows = windows[fit.counted & compared[sample.stint]]
        if windows.has_both_sides:
            score = auc_to_likeness(windows.auc(), dataset.people)
            found.append(
                Candidate(name=name, score=score, matches=matches, decisions=decisions, alone=bool(own))
            )
    return sorted(found, key=lambda one: (-one["score"]["value"], one["name"]))


def _score_peers(dataset: EvalDataset, learner: Classifier) -> list[float]:
    """Where candidates are few, scores as many of the people in their place, against the other people.

    Folds then go by match, so a detector can learn to recognise an individual, whether person or bot.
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
            scores.append(auc_to_likeness(windows.auc(), dataset.people)["value"])
    return sorted(scores)


def _fit_alone(dataset: EvalDataset, learner: Classifier, compared: Bools, judged: Bools) -> Crossfit | None:
    """Cross-validates a detector of the `judged` stints against the other `compared` ones."""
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
