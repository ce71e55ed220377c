"""From a study's answers to its findings: drops excluded judges and unusable rows, and analyses the rest."""

import hashlib
from dataclasses import replace
from importlib.metadata import version

import polars as pl

from playalike.core.errors import InputError, counted
from playalike.studies.analysis.agreement import (
    compare_with_detector,
    list_showings,
    list_verdicts,
    measure_agreement,
)
from playalike.studies.analysis.findings import Exclusion, JudgeCounts, StudyFindings
from playalike.studies.analysis.kinds import is_person
from playalike.studies.analysis.pairwise import analyse_pairwise
from playalike.studies.analysis.questions import (
    LARGEST,
    analyse_experience,
    keep_answered,
    summarise_questions,
)
from playalike.studies.analysis.rating import analyse_rating, fill_scale_points
from playalike.studies.analysis.sample import FEWEST_CLIPS
from playalike.studies.analysis.sorting import RULES, analyse_sorting
from playalike.studies.analysis.substitution import analyse_substitution
from playalike.studies.analysis.terms import AnalysisContext, Terms
from playalike.studies.answers import BOT, HUMAN, SIMULATED, Answers, Design

_USUAL_TERMS = Terms()

_IS_CALL = pl.col("call").is_in((HUMAN, BOT))
_USABLE: dict[Design, pl.Expr] = {
    "pairwise": pl.all_horizontal(pl.col("first", "second").is_not_null())
    & ((pl.col("chosen") == pl.col("first")) | (pl.col("chosen") == pl.col("second"))),
    "matching": _IS_CALL | pl.col("paired_with").is_not_null(),
    "grouping": _IS_CALL | pl.col("group").is_not_null(),
    "rating": pl.all_horizontal(pl.col("condition", "rating").is_not_null()),
    "substitution": _IS_CALL & pl.col("condition").is_not_null(),
}


def analyse(
    answers: Answers, terms: Terms = _USUAL_TERMS, reasons: pl.DataFrame | None = None
) -> StudyFindings:
    """`reasons` has a row for each reason and theme of a pairwise study.

    Its columns are `judge`, `trial`, `reason`, `theme`, `verdict`, `is_right` and `is_corrected`.
    """
    context, design = AnalysisContext(terms), answers.design
    for note in answers.notes:
        context.warn(note.message)
    kept = _keep_usable(answers, context)
    table = fill_scale_points(kept.table, context) if design == "rating" else kept.table
    _check_players(table, context)
    questions, verdicts = keep_answered(kept.questions), list_verdicts(table, design)
    if reasons is not None:
        reasons = _keep_included(reasons, answers, context)
    substitution = None
    if design == "substitution":
        substitution = analyse_substitution(table, questions, kept.models, context)
    return StudyFindings(
        design=design,
        title=answers.title,
        is_dry_run=answers.is_dry_run,
        has_simulated_people=SIMULATED in _distinct_values(table, "kind", "first_kind", "second_kind"),
        counts=_count_judges(kept, context),
        pairwise=analyse_pairwise(table, reasons, context) if design == "pairwise" else None,
        sorting=analyse_sorting(table, design, context) if design in RULES else None,
        rating=analyse_rating(table, context) if design == "rating" else None,
        substitution=substitution,
        questions=summarise_questions(questions, context),
        experience=analyse_experience(questions, verdicts, context),
        agreement=measure_agreement(table, design, context),
        detector=compare_with_detector(list_showings(table, design), verdicts, context),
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
    """A digest of the answers. It leaves out the clones' figures, whose times differ from run to run."""
    digest = hashlib.sha256(answers.design.encode())
    for table in (answers.table, answers.questions, answers.judges):
        digest.update(table.select(sorted(table.columns)).write_csv().encode())
    return digest.hexdigest()[:16]


class NoJudgesError(InputError):
    """Nobody is left to analyse."""


class AllExcludedError(NoJudgesError):
    pass


def _excluded_judges(answers: Answers) -> pl.DataFrame:
    return answers.judges.drop_nulls("judge").filter(pl.col("excluded").str.strip_chars() != "")


def _keep_included(rows: pl.DataFrame, answers: Answers, context: AnalysisContext) -> pl.DataFrame:
    """The rows of the judges who are analysed, with null for any number that is no use."""
    if not context.terms.everyone:
        rows = rows.filter(
            ~pl.col("judge").is_in(_excluded_judges(answers)["judge"].to_list()).fill_null(False)
        )
    numbers = [name for name, kind in rows.schema.items() if kind.is_float()]
    return rows.with_columns(pl.when(pl.col(name).abs() < LARGEST).then(name) for name in numbers)


def _keep_usable(answers: Answers, context: AnalysisContext) -> Answers:
    if answers.table.is_empty():
        raise NoJudgesError(
            "The study has no answers to analyse. Try again once a judge has answered a trial."
        )
    rows = _keep_included(answers.table, answers, context)
    if rows.is_empty():
        raise AllExcludedError(
            "Every judge who answered is marked as excluded, so there is nothing to analyse."
        )
    table = rows.filter(_USABLE[answers.design])
    if table.is_empty():
        raise InputError(
            f"No row holds a whole answer for a {answers.design} study. Check the design and the columns."
        )
    if "call" in table.columns:
        table = table.with_columns(pl.when(_IS_CALL).then("call"))
    if unusable := len(rows) - len(table):
        context.warn(f"Left out: {counted(unusable, 'row')} with no whole answer.")
    if not table["judge"].count():
        context.warn(
            "The answers do not say who gave them, so each is taken as independent. "
            "If judges answered more than once, the results may seem surer than they are."
        )
    elif unnamed := table["judge"].null_count():
        context.warn(
            f"No judge is named in {counted(unnamed, 'answer')}. Intervals take these as one judge's."
        )
    questions, models = (
        _keep_included(part, answers, context) for part in (answers.questions, answers.models)
    )
    return replace(answers, table=table, questions=questions, models=models)


def _count_judges(answers: Answers, context: AnalysisContext) -> JudgeCounts:
    """Counts the judges and answers that are analysed, and those left out."""
    table, marked = answers.table, _excluded_judges(answers)
    names = table["judge"].drop_nulls().unique()
    judges = answers.judges.filter(pl.col("judge").is_in(names.to_list()))
    unfinished = int((~judges["finished"]).sum())
    if unfinished:
        context.warn(f"The answers include those of {counted(unfinished, 'judge')} who did not finish.")
    if len(marked) and context.terms.everyone:
        context.warn(f"The answers include those of {counted(len(marked), 'judge')} marked as excluded.")
    reasons = marked["excluded"].value_counts().sort("count", "excluded", descending=[True, False])
    seconds = pl.col("seconds").filter(pl.col("finished").fill_null(True), pl.col("seconds").is_finite())
    return JudgeCounts(
        judges=len(names) or None,
        unfinished=unfinished,
        left_out=0 if context.terms.everyone else len(marked),
        excluded=[Exclusion(reason=reason, judges=number) for reason, number in reasons.rows()],
        answers=len(table),
        conditions=len(_distinct_values(table, "condition", "first", "second")),
        clips=len(_distinct_values(table, "clip", "first_clip", "second_clip")) or None,
        median_seconds=judges.select(seconds.median()).item(),
    )


def _distinct_values(table: pl.DataFrame, *columns: str) -> set[str]:
    """The values in those of the columns that the table has."""
    return {value for name in columns if name in table.columns for value in table[name].drop_nulls().unique()}
