"""Which judges and answers are analysed, and a count of the rest."""

from dataclasses import replace

import polars as pl

from playalike.core.errors import InputError, counted
from playalike.studies.analysis.context import AnalysisContext
from playalike.studies.analysis.findings import Exclusion, JudgeCounts
from playalike.studies.analysis.questions import LARGEST
from playalike.studies.answers import BOT, HUMAN, Answers, Design

_IS_CALL = pl.col("call").is_in((HUMAN, BOT))
_USABLE: dict[Design, pl.Expr] = {
    "pairwise": pl.all_horizontal(pl.col("first", "second").is_not_null())
    & ((pl.col("chosen") == pl.col("first")) | (pl.col("chosen") == pl.col("second"))),
    "matching": _IS_CALL | pl.col("paired_with").is_not_null(),
    "grouping": _IS_CALL | pl.col("group").is_not_null(),
    "rating": pl.all_horizontal(pl.col("condition", "rating").is_not_null()),
    "substitution": _IS_CALL & pl.col("condition").is_not_null(),
}


class NoJudgesError(InputError):
    """Nobody is left to analyse."""


class AllExcludedError(NoJudgesError):
    pass


def _marked(answers: Answers) -> pl.DataFrame:
    return answers.judges.drop_nulls("judge").filter(pl.col("excluded").str.strip_chars() != "")


def admitted(rows: pl.DataFrame, answers: Answers, context: AnalysisContext) -> pl.DataFrame:
    """The rows of the judges who are analysed, with null for any number that is no use."""
    if not context.terms.everyone:
        rows = rows.filter(~pl.col("judge").is_in(_marked(answers)["judge"].to_list()).fill_null(False))
    numbers = [name for name, kind in rows.schema.items() if kind.is_float()]
    return rows.with_columns(pl.when(pl.col(name).abs() < LARGEST).then(name) for name in numbers)


def admit(answers: Answers, context: AnalysisContext) -> Answers:
    if answers.table.is_empty():
        raise NoJudgesError(
            "The study has no answers to analyse. Try again once a judge has answered a trial."
        )
    rows = admitted(answers.table, answers, context)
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
    questions, models = (admitted(part, answers, context) for part in (answers.questions, answers.models))
    return replace(answers, table=table, questions=questions, models=models)


def count(answers: Answers, context: AnalysisContext) -> JudgeCounts:
    """Of answers that have been admitted."""
    table, marked = answers.table, _marked(answers)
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
        conditions=len(distinct(table, "condition", "first", "second")),
        clips=len(distinct(table, "clip", "first_clip", "second_clip")) or None,
        median_seconds=judges.select(seconds.median()).item(),
    )


def distinct(table: pl.DataFrame, *columns: str) -> set[str]:
    """The values in those of the columns that the table has."""
    return {value for name in columns if name in table.columns for value in table[name].drop_nulls().unique()}
