"""The researcher's own questions, and whether experience makes a better judge."""

import polars as pl

from playalike.core.errors import counted
from playalike.stats.intervals import clip_interval
from playalike.studies.analysis import classical
from playalike.studies.analysis.findings import (
    AnswerCount,
    ExperienceFindings,
    ExperienceGroup,
    QuestionFindings,
)
from playalike.studies.analysis.terms import AnalysisContext

EXPERIENCE = "experience"
LARGEST = 1e15
"""A number beyond this is nonsense, and its square may overflow."""
_PARSED = pl.col("answer").str.strip_chars().cast(pl.Float64, strict=False)
NUMBER = pl.when(_PARSED.abs() < LARGEST).then(_PARSED).alias("number")
MOST_GROUPS = 12


def keep_answered(questions: pl.DataFrame) -> pl.DataFrame:
    """The rows that hold an answer, with a column `number` where it is one."""
    return (
        questions.drop_nulls("question").filter(pl.col("answer").str.strip_chars() != "").with_columns(NUMBER)
    )


def wording_of(rows: pl.DataFrame) -> str:
    return str(rows["wording"].drop_nulls().first() or rows["question"][0])


def summarise_questions(questions: pl.DataFrame, context: AnalysisContext) -> list[QuestionFindings]:
    return [
        _summarise_question(rows, context) for rows in questions.partition_by("question", maintain_order=True)
    ]


def _summarise_question(rows: pl.DataFrame, context: AnalysisContext) -> QuestionFindings:
    name, form = rows["question"][0], str(rows["form"].drop_nulls().first() or "text")
    numbers, is_numeric = rows["number"].drop_nulls(), form in ("scale", "number")
    if is_numeric and (others := len(rows) - len(numbers)):
        context.warn(f'The mean of "{name}" leaves out {counted(others, "answer")} with no usable number.')
    counts = []
    if form == "choice":
        counts = rows["answer"].value_counts().sort("count", "answer", descending=[True, False]).rows()
    elif form == "scale":
        counts = [(f"{number:g}", count) for number, count in numbers.value_counts().sort("number").rows()]
    return QuestionFindings(
        question=name,
        wording=wording_of(rows),
        form=form,
        answered=len(rows),
        counts=[AnswerCount(answer=answer, count=count) for answer, count in counts],
        mean=classical.mean(numbers.to_numpy(), context.terms.alpha) if is_numeric and len(numbers) else None,
        texts=[] if is_numeric or form == "choice" else rows["answer"].to_list(),
    )


def analyse_experience(
    questions: pl.DataFrame, verdicts: pl.DataFrame, context: AnalysisContext
) -> ExperienceFindings | None:
    asked = questions.filter(question=EXPERIENCE).unique("judge", keep="last", maintain_order=True)
    if asked.is_empty():
        return None
    accuracies = verdicts.drop_nulls("is_right").group_by("judge").agg(accuracy=pl.col("is_right").mean())
    rows = asked.join(accuracies, on="judge").sort("number", "answer", "judge")
    if rows.is_empty():
        context.warn(
            "Experience is not compared with accuracy: nobody who gave it has a right or wrong verdict."
        )
        return None
    alpha, parts = context.terms.alpha, rows.partition_by("answer", maintain_order=True)
    groups = [
        ExperienceGroup(answer=part["answer"][0], accuracy=classical.mean(part["accuracy"].to_numpy(), alpha))
        for part in parts
    ]
    for group in groups:
        group["accuracy"]["mean"] = clip_interval(group["accuracy"]["mean"], 0.0, 1.0)
    found = ExperienceFindings(groups=groups, kruskal=None, spearman=None)
    if rows["number"].has_nulls():
        found["kruskal"] = classical.kruskal([part["accuracy"].to_numpy() for part in parts])
    else:
        numbers, shares = rows["number"].to_numpy(), rows["accuracy"].to_numpy()
        found["spearman"] = classical.correlation(numbers, shares, alpha, by_rank=True)
        found["groups"] = groups if len(groups) <= MOST_GROUPS else []
    if not found["kruskal"] and not found["spearman"]:
        context.warn("Experience is not tested against accuracy: too few judges differ in both.")
    return found
