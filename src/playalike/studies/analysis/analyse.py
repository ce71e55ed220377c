"""From a study's answers to its findings."""

import hashlib
from importlib.metadata import version

import polars as pl

from playalike.studies.analysis.admission import admit, admitted, count, distinct
from playalike.studies.analysis.agreement import between_judges, with_detector
from playalike.studies.analysis.context import AnalysisContext
from playalike.studies.analysis.findings import StudyFindings
from playalike.studies.analysis.kinds import is_person
from playalike.studies.analysis.pairwise import analyse_pairwise
from playalike.studies.analysis.questions import answered, experience, summarise
from playalike.studies.analysis.rating import analyse_rating, with_points
from playalike.studies.analysis.sample import FEWEST_CLIPS
from playalike.studies.analysis.sorting import RULES, analyse_sorting
from playalike.studies.analysis.substitution import analyse_substitution
from playalike.studies.analysis.terms import Terms
from playalike.studies.analysis.verdicts import showings_of, verdicts_of
from playalike.studies.answers import SIMULATED, Answers

_USUAL_TERMS = Terms()


def analyse(
    answers: Answers, terms: Terms = _USUAL_TERMS, reasons: pl.DataFrame | None = None
) -> StudyFindings:
    """`reasons` has a row for each reason and theme of a pairwise study.

    Its columns are `judge`, `trial`, `reason`, `theme`, `verdict`, `is_right` and `is_corrected`.
    """
    context, design = AnalysisContext(terms), answers.design
    for note in answers.notes:
        context.warn(note.message)
    kept = admit(answers, context)
    table = with_points(kept.table, context) if design == "rating" else kept.table
    _check_players(table, context)
    questions, verdicts = answered(kept.questions), verdicts_of(table, design)
    if reasons is not None:
        reasons = admitted(reasons, answers, context)
    substitution = None
    if design == "substitution":
        substitution = analyse_substitution(table, questions, kept.models, context)
    return StudyFindings(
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


def _check_players(table: pl.DataFrame, context: AnalysisContext) -> None:
    sides = (
        [("condition", "")]
        if "item" in table
        else [(side, f"{side}_") for side in ("first", "second") if side in table]
    )
    shown = [
        table.filter(is_person(f"{prefix}kind")).select(condition=condition, player=f"{prefix}player")
        for condition, prefix in sides
    ]
    if shown and (pl.concat(shown).drop_nulls().unique()["condition"].unique_counts() < FEWEST_CLIPS).any():
        context.warn(
            f"Some clips of people show fewer than {FEWEST_CLIPS} named players, so the results hold for "
            "those players and may not for others. Show more, or name them in clips.csv."
        )


def _hash(answers: Answers) -> str:
    """Without the clones' figures, whose times differ from run to run."""
    digest = hashlib.sha256(answers.design.encode())
    for table in (answers.table, answers.questions, answers.judges):
        digest.update(table.select(sorted(table.columns)).write_csv().encode())
    return digest.hexdigest()[:16]
