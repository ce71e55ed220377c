"""How human-like the candidates are, and what gives them away."""

from collections.abc import Sequence

import numpy as np

from playalike.clones.collection import Clones
from playalike.core.errors import InputError, Note, tell
from playalike.core.game import Game
from playalike.core.intervals import Figure
from playalike.core.progress import stage
from playalike.core.tell import Tell
from playalike.judge import identity
from playalike.judge.calibration import performance
from playalike.judge.case import Case
from playalike.judge.crossfit import Crossfit
from playalike.judge.detectors import Learner
from playalike.judge.evidence import CANDIDATE, PERSON
from playalike.judge.findings import Likeness, Resemblance, Verdict
from playalike.judge.folds import FOLDS, Folds
from playalike.judge.tells import skill_gap, tells
from playalike.judge.windows import joins_matches

HALVINGS = 3
REASONS = 5


def verdict(
    case: Case,
    learners: Sequence[Learner],
    game: Game | None = None,
    extra_tells: Sequence[Tell] = (),
    clones: Clones | None = None,
    halvings: int = HALVINGS,
) -> Verdict:
    sample, evidence = case.sample, case.evidence
    with stage("Looking for tells"):
        found = tells(
            evidence,
            sample.windows,
            game=game,
            extra=extra_tells,
            unused_afters=case.unused_afters,
            seed=case.seed,
        )
    results = []
    for learner in learners:
        with stage(f"Training the {learner.name} detector"):
            fit = Crossfit.of(learner, sample, case.folds, case.seed)
        results.append((performance(learner.name, fit.main_windows(sample), fit.seats(sample)), learner, fit))
    strongest, learner, fit = max(results, key=lambda result: result[0]["window_auc"]["value"])
    with stage("Telling the reference players from each other"):
        attainable = _between_halves(case, learner, halvings)
    with stage("Comparing fingerprints"):
        fingerprints, resemblance = identity.fingerprints(evidence), _resemblance(case, clones)
    notes = []
    if clones is not None and resemblance is None:
        message = "The clones trace nobody, since fewer than two candidates bear a cloned player's name."
        tell(notes := [Note("unused-clones", message)])
    told_apart = (strongest["window_auc"]["low"] or 0) > 0.5
    return Verdict(
        **case.findings({"detectors": [learner.name for learner in learners]}, notes),
        likeness=Likeness(
            score=likeness(strongest["window_auc"]), detector=learner.name, attainable=attainable
        ),
        detectors=[result[0] for result in results],
        reasons=fit.reasons(learner, sample, REASONS) if told_apart else [],
        tells=found,
        skill=skill_gap(evidence, game.score_name if game else "points", case.seed),
        resemblance=resemblance,
        fingerprints=fingerprints,
    )


def likeness(auc: Figure) -> Figure:
    def score(value: float | None) -> float | None:
        return None if value is None else min(1.0, 2 * (1 - value))

    return Figure(value=min(1.0, 2 * (1 - auc["value"])), low=score(auc["high"]), high=score(auc["low"]))


def _between_halves(case: Case, learner: Learner, halvings: int) -> Figure | None:
    """What people score against people, averaged over a few random halvings."""
    sample, stints = case.sample, case.evidence.stints
    is_person = (stints["side"] == PERSON).to_numpy()
    accounts = stints["account"].to_numpy()
    people = np.unique(accounts[is_person])
    if len(people) < 2 * FOLDS:
        return None
    rng, aucs = np.random.default_rng(case.seed), []
    # People are sorted first, so their stints keep their numbers.
    theirs = sample.only(~sample.bots)
    for halving in range(halvings):
        sides = np.isin(accounts, rng.permutation(people)[::2]).astype(np.int64)
        # A window of joined matches lies within one of the case's folds, and would straddle any others.
        folds = case.folds
        if not joins_matches(case.evidence):
            folds = Folds.of(stints.filter(is_person), sides[is_person], case.seed + halving)
        try:
            fit = Crossfit.of(learner, theirs, folds, case.seed, bots=sides[theirs.stint] == CANDIDATE)
        except InputError:
            return None
        aucs.append(fit.main_windows(theirs).auc())
    value, low, high = (
        np.array([[auc["value"], auc["low"], auc["high"]] for auc in aucs], float).mean(axis=0).tolist()
    )
    return likeness(
        Figure(value=value, low=None, high=None) if np.isnan(low) else Figure(value=value, low=low, high=high)
    )


def _resemblance(case: Case, clones: Clones | None) -> Resemblance | None:
    if clones is None:
        return identity.resemblance(case.evidence, case.sample.windows, case.seed)
    people, candidates = case.sources[0], case.sources[-1]
    judged = people.sides == PERSON, candidates.sides == CANDIDATE
    return identity.resemblance_by_likelihood(
        clones, people.plays, candidates.plays, case.sample.lengths[0], judged
    )
