"""From a study's answers to its findings."""

import hashlib
from importlib.metadata import version

import polars as pl

from playalike.studies.analysis.admission import admit, admitted, count, distinct
from playalike.studies.analysis.agreement import between_judges, with_detector
from playalike.studies.analysis.context import Context
from playalike.studies.analysis.findings import Findings
from playalike.studies.analysis.pairwise import analyse_pairwise
from playalike.studies.analysis.questions import answered, experience, summarise
from playalike.studies.analysis.rating import analyse_rating, with_points
from playalike.studies.analysis.sorting import RULES, analyse_sorting
from playalike.studies.analysis.substitution import analyse_substitution
from playalike.studies.analysis.terms import Terms
from playalike.studies.analysis.verdicts import showings_of, verdicts_of
from playalike.studies.answers import SIMULATED, Answers

_USUAL_TERMS = Terms()


def analyse(answers: Answers, terms: Terms = _USUAL_TERMS, reasons: pl.DataFrame | None = None) -> Findings:
    """`reasons` has a row for each reason and theme of a pairwise study.

    Its columns are `judge`, `trial`, `reason`, `theme`, `verdict`, `is_right` and `is_corrected`.
    """
    context, design = Context(terms), answers.design
    for note in answers.notes:
        context.warn(note.message)
    kept = admit(answers, context)
    table = with_points(kept.table, context) if design == "rating" else kept.table
    questions, verdicts = answered(kept.questions), verdicts_of(table, design)
    if reasons is not None:
        reasons = admitted(reasons, answers, context)
    substitution = None
    if design == "substitution":
        substitution = analyse_substitution(table, questions, kept.models, context)
    return Findings(
        design=design,
        title=answers.title,
        is_dry_run=answers.is_dry_run,
        has_simulated_people=SIMULATED in distinct(table, "kind", "first_kind", "second_kind"),
        counts=count(kept, context),
        pairwise=analyse_pairwise(table, reasons, context) if design == "pairwise" else None,
        sorting=analyse_sorting(table, design, context) if design in RULES else None,
        rating=analyse_rating(table, context) if design == "rating" else None,
        substitution=substitution,
        questions=summarise(questions, context),
        experience=experience(questions, verdicts, context),
        agreement=between_judges(table, design, context),
        detector=with_detector(showings_of(table, design), verdicts, context),
        terms=terms.model_dump(),
        version=version("playalike"),
        data_hash=_hash(answers),
        warnings=context.warnings,
    )


def _hash(answers: Answers) -> str:
    digest = hashlib.sha256(answers.design.encode())
    for table in (answers.table, answers.questions, answers.judges, answers.models):
        digest.update(table.select(sorted(table.columns)).write_csv().encode())
    return digest.hexdigest()[:16]
