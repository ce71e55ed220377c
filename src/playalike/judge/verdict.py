"""How human-like the candidates are, and what gives them away."""

from collections.abc import Sequence

import numpy as np

from playalike._util.progress import stage
from playalike.clones.collection import Clones
from playalike.core.errors import Note, tell
from playalike.core.game import Game
from playalike.core.schema.tell import Tell
from playalike.judge import identity
from playalike.judge.candidates import score_each, score_peers
from playalike.judge.crossfit import Crossfit
from playalike.judge.dataset import EvalDataset
from playalike.judge.detectors import Classifier
from playalike.judge.evidence import CANDIDATE, PERSON
from playalike.judge.findings import Likeness, Resemblance, Verdict
from playalike.judge.performance import likeness, performance
from playalike.judge.tells import skill_gap, tells
from playalike.stats.classification import chance_auc
from playalike.stats.intervals import intraclass_correlation

SOUGHT_OUT, MOST_WINDOWS = 0.8, 5_000
REASONS = 5


def verdict(
    dataset: EvalDataset,
    learners: Sequence[Classifier],
    game: Game | None = None,
    extra_tells: Sequence[Tell] = (),
    clones: Clones | None = None,
    scores_each: bool = True,
) -> Verdict:
    sample, evidence = dataset.sample, dataset.evidence
    with stage("Looking for tells"):
        found = tells(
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
        results.append((performance(learner.name, fit.main_windows(sample), fit.seats(sample)), learner, fit))
    strongest, learner, fit = max(results, key=lambda result: result[0]["window_auc"]["value"])
    with stage("Scoring each candidate"):
        each = score_each(dataset, learner, fit) if scores_each else []
        peers = score_peers(dataset, learner)
    with stage("Comparing fingerprints"):
        fingerprints, resemblance = identity.fingerprints(evidence), _resemblance(dataset, clones)
    notes = []
    if clones is not None and resemblance is None:
        message = "The clones trace nobody, since fewer than two candidates bear a cloned player's name."
        tell(notes := [Note("unused-clones", message)])
    told_apart = (strongest["window_auc"]["low"] or 0) > 0.5
    return Verdict(
        **dataset.findings({"detectors": [learner.name for learner in learners]}, notes),
        likeness=Likeness(
            score=likeness(strongest["window_auc"], dataset.people),
            detector=learner.name,
            reference=min([reference_score(dataset), *peers]),
            peers=peers,
        ),
        each=each if len(each) > 1 else [],
        detectors=[result[0] for result in results],
        reasons=fit.reasons(learner, sample, REASONS) if told_apart else [],
        tells=found,
        skill=skill_gap(evidence, game.score_name if game else "points", dataset.seed),
        resemblance=resemblance,
        fingerprints=fingerprints,
    )


def reference_score(dataset: EvalDataset) -> float:
    """It rests on the people's play and on how much there is of each side's, and on no detector's luck."""
    sample = dataset.sample
    people = np.flatnonzero(~sample.bots)[:MOST_WINDOWS]
    groups = dataset.folds.group[sample.stint]
    alike = intraclass_correlation(sample.summaries.values[people], groups[people])
    # A detector seeks out the summaries in which players differ most.
    correlation = float(np.quantile(np.append(alike[~np.isnan(alike)], 0), SOUGHT_OUT))
    return 2 * (1 - chance_auc(sample.bots, groups, correlation))


def _resemblance(dataset: EvalDataset, clones: Clones | None) -> Resemblance | None:
    if clones is None:
        return identity.resemblance(dataset.evidence, dataset.sample.windows, dataset.seed)
    people, candidates = dataset.sources[0], dataset.sources[-1]
    judged = people.sides == PERSON, candidates.sides == CANDIDATE
    return identity.resemblance_by_likelihood(
        clones, people.plays, candidates.plays, dataset.sample.lengths[0], judged
    )
