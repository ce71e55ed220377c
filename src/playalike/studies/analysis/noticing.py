"""Whether judges who spotted a swap answered the scales differently from those who missed it."""

from math import ceil, inf, sqrt

import numpy as np
import polars as pl
from scipy import special

from playalike.core.arrays import Floats
from playalike.studies.analysis import classical
from playalike.studies.analysis.comparisons import comparison, conclude, holm
from playalike.studies.analysis.context import AnalysisContext
from playalike.studies.analysis.estimates import Estimate, difference, student
from playalike.studies.analysis.figures import Basis, Inference, Statistic
from playalike.studies.analysis.findings import Noticed
from playalike.studies.analysis.questions import wording_of
from playalike.studies.analysis.sample import TINY, AnswerSample

POINTS = 7
"""The paper's length of scale, for answers that do not give their own."""


def compare_scales(questions: pl.DataFrame, judges: pl.DataFrame, context: AnalysisContext) -> list[Noticed]:
    """`judges` has `judge` and `spotted`, for those who had a swap among their opponents."""
    scales = questions.filter(pl.col("form") == "scale", pl.col("about_them").ne_missing(True)).drop_nulls(
        "number"
    )
    found = []
    for rows in scales.partition_by("question", maintain_order=True):
        means = rows.group_by("judge").agg(pl.col("number").mean()).join(judges, on="judge").sort("judge")
        spotted, missed = (means.filter(spotted=side)["number"].to_numpy() for side in (True, False))
        if len(spotted) and len(missed):
            found.append(_compare(rows, spotted, missed, context))
        else:
            context.warn(
                "A scale is compared only if answered both by judges who spotted a swap and who missed one."
            )
    conclude([scale["comparison"] for scale in found], context)
    tested = [(scale, scale["student"]["p"]) for scale in found if scale["student"]]
    for (scale, _), adjusted in zip(tested, holm([p for _, p in tested]), strict=True):
        scale["student_p_holm"] = adjusted
    return found


def _compare(rows: pl.DataFrame, spotted: Floats, missed: Floats, context: AnalysisContext) -> Noticed:
    alpha, gap = context.terms.alpha, float(spotted.mean() - missed.mean())
    margin = context.terms.margin * (
        max(rows["points"][0] or POINTS, ceil(rows["number"].to_numpy().max())) - 1
    )
    df, smallness = len(spotted) + len(missed) - 2, 1 / len(spotted) + 1 / len(missed)
    pooled = float(spotted.var() * len(spotted) + missed.var() * len(missed)) / max(df, 1)
    tests: dict[Basis, Inference] = {}
    plain = welch = effect = None
    first, second = _sample(spotted, 0), _sample(missed, len(spotted))
    if pooled > TINY:
        plain, welch = (
            student(gap, pooled * smallness, df),
            difference(first, second, "plain", is_share=False),
        )
        tests["plain"] = plain.inference(0, margin, alpha)
        d = gap / sqrt(pooled)
        effect = student(d, smallness + d**2 / (2 * (df + 2)), inf).interval(alpha)
    else:
        context.warn(
            f'"{rows["question"][0]}" has no t-test, as its answers do not vary within either group.'
        )
    if sound := difference(first, second, "by_judge", is_share=False):
        tests["by_judge"] = sound.inference(0, margin, alpha)
    return Noticed(
        question=rows["question"][0],
        wording=wording_of(rows),
        spotted=classical.mean(spotted, alpha),
        missed=classical.mean(missed, alpha),
        student=_t(plain),
        student_p_holm=None,
        welch=_t(welch),
        cohens_d=effect,
        comparison=comparison(gap, margin, tests, knows_judges=True),
    )


def _sample(values: Floats, first_judge: int) -> AnswerSample:
    return AnswerSample(
        values, np.full(len(values), 1 / len(values)), np.arange(len(values)) + first_judge, ()
    )


def _t(found: Estimate | None) -> Statistic | None:
    if found is None:
        return None
    t = found.value / sqrt(found.variance)
    return Statistic(value=t, df=found.df, p=2 * float(special.stdtr(found.df, -abs(t))))
