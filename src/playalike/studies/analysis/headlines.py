"""The main test of a made-up study, as `analyse` does it but without the rest, for thousands of studies."""

import polars as pl

from playalike.studies.analysis.comparisons import between, share_against_half
from playalike.studies.analysis.context import AnalysisContext
from playalike.studies.analysis.figures import Comparison
from playalike.studies.analysis.kinds import CALLED_HUMAN
from playalike.studies.analysis.pairwise import CHOSE_FIRST, CLIPS, turned
from playalike.studies.analysis.sample import AnswerSample
from playalike.studies.analysis.sorting import RULES, score_all
from playalike.studies.analysis.terms import Terms
from playalike.studies.answers import HUMAN, Answers


def headlines(answers: Answers) -> dict[str, Comparison]:
    """By the name of each score, or under "" for the two conditions of the other designs."""
    table, context = answers.table, AnalysisContext(Terms())
    if answers.design in RULES:
        return {score["name"]: score["comparison"] for score in score_all(table, answers.design, context)}
    if answers.design == "pairwise":
        sample = AnswerSample.of(turned(table, pl.col("first") != HUMAN), CHOSE_FIRST, CLIPS)
        return {"": share_against_half(sample, context)}
    parts, margin = table.partition_by("condition", maintain_order=True), context.terms.margin
    if answers.design == "substitution":
        first, second = (AnswerSample.of(part, CALLED_HUMAN) for part in parts)
        return {"": between(first, second, margin, context, is_share=True)}
    first, second = (AnswerSample.of(part, pl.col("rating"), ["clip"]) for part in parts)
    return {"": between(first, second, margin * (table["points"][0] - 1), context, is_share=False)}
