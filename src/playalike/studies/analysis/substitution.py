"""How often each kind of opponent was called human, and how judges who spotted a swap answered."""

from itertools import combinations
from math import ceil, inf, sqrt

import numpy as np
import polars as pl
from scipy import special
from scipy.stats.contingency import expected_freq

from playalike.core.arrays import Floats
from playalike.studies.analysis import classical
from playalike.studies.analysis.comparisons import (
    compare_samples,
    conclude,
    estimate_rate,
    holm,
    make_comparison,
)
from playalike.studies.analysis.estimates import Estimate, difference, student
from playalike.studies.analysis.findings import (
    Basis,
    CalledPair,
    Inference,
    Mean,
    ModelJudgeFindings,
    Noticed,
    Overall,
    Statistic,
    SubstitutionFindings,
)
from playalike.studies.analysis.kinds import CALLED_HUMAN, PEOPLE, rate_called_human, split_by
from playalike.studies.analysis.questions import wording_of
from playalike.studies.analysis.sample import TINY, AnswerSample
from playalike.studies.analysis.terms import AnalysisContext
from playalike.studies.answers import HUMAN

FEWEST_EXPECTED = 5

POINTS = 7
"""The paper's length of scale, for answers that do not give their own."""


def analyse_substitution(
    table: pl.DataFrame, questions: pl.DataFrame, models: pl.DataFrame, context: AnalysisContext
) -> SubstitutionFindings:
    samples = {
        name: AnswerSample.of(rows, CALLED_HUMAN) for name, rows in split_by(table, "condition").items()
    }
    if HUMAN not in samples and not table["kind"].is_in(PEOPLE).any():
        context.warn(
            "No condition is known to be of people, so nothing shows how often a real person is called human."
        )
    pairs = [_compare_pair(first, second, samples, context) for first, second in combinations(samples, 2)]
    conclude([pair["comparison"] for pair in pairs], context)
    swaps = table.filter("swapped").drop_nulls("judge")
    if table["swapped"].count() and swaps.is_empty():
        context.warn("No judge met a seat that had been swapped. That takes two or more judges in one match.")
    elif len(swaps) and set(swaps["condition"]) <= set(table.filter(swapped=False)["condition"]):
        context.warn(
            "Every swap was to the stock bot, as no clone was ready in time. Let the fork come later."
        )
    judges = swaps.group_by("judge", maintain_order=True).agg(spotted=(~CALLED_HUMAN).any())
    return SubstitutionFindings(
        conditions=rate_called_human(table, "condition", context),
        overall=_test_overall(_counts(*samples.values()), context),
        pairs=pairs,
        spotted=estimate_rate(AnswerSample.of(judges, pl.col("spotted")), context) if len(judges) else None,
        scales=compare_scales(questions, judges, context),
        models=_summarise_models(models, context) if len(models) else None,
    )


def _counts(*samples: AnswerSample) -> Floats:
    return np.array([[sample.values.sum(), (1 - sample.values).sum()] for sample in samples])


def _test_overall(counts: Floats, context: AnalysisContext) -> Overall | None:
    plain, yates = (classical.independence(counts, yates=yates) for yates in (False, True))
    if plain is None or yates is None:
        context.warn("There is no χ² test, which needs two conditions and both kinds of call.")
        return None
    return Overall(
        chi_squared=plain,
        chi_squared_yates=yates,
        cramers_v=sqrt(plain["value"] / counts.sum()),
        v_yates_per_df=sqrt(yates["value"] / (counts.sum() * yates["df"])),
    )


def _compare_pair(
    first: str, second: str, samples: dict[str, AnswerSample], context: AnalysisContext
) -> CalledPair:
    one, other = samples[first], samples[second]
    counts = _counts(one, other)
    plain, yates = (classical.independence(counts, yates=yates) for yates in (False, True))
    if plain is None:
        context.warn(f'"{first}" and "{second}" have no χ² test, as every call on them was the same.')
    elif expected_freq(counts).min() < FEWEST_EXPECTED:
        context.warn(
            f"Some χ² tests expect fewer than {FEWEST_EXPECTED} verdicts in a cell, so their p is rough. "
            "The conclusions do not rest on them."
        )
    variance = sum(sample.mean * (1 - sample.mean) / len(sample.values) for sample in (one, other))
    return CalledPair(
        first=first,
        second=second,
        chi_squared=plain,
        chi_squared_yates=yates,
        phi=sqrt(plain["value"] / counts.sum()) if plain else None,
        phi_yates=sqrt(yates["value"] / counts.sum()) if yates else None,
        wald=student(one.mean - other.mean, variance, inf).interval(2 * context.terms.alpha),
        comparison=compare_samples(one, other, context.terms.margin, context, is_share=True),
    )


def _summarise_models(models: pl.DataFrame, context: AnalysisContext) -> ModelJudgeFindings:
    alpha = context.terms.alpha

    def mean(column: str) -> Mean | None:
        values = models[column].drop_nulls().cast(pl.Float64).to_numpy()
        return classical.mean(values, alpha) if len(values) else None

    both = models.select("decisions", "accuracy").drop_nulls().cast(pl.Float64).to_numpy()
    correlation = classical.correlation(both[:, 0], both[:, 1], alpha, by_rank=False)
    if correlation is None:
        context.warn("The correlation of accuracy with decisions needs four clones that differ in both.")
    return ModelJudgeFindings(
        count=len(models),
        decisions=mean("decisions"),
        seconds=mean("seconds"),
        accuracy=mean("accuracy"),
        baseline=mean("baseline"),
        accuracy_with_decisions=correlation,
    )


def compare_scales(questions: pl.DataFrame, judges: pl.DataFrame, context: AnalysisContext) -> list[Noticed]:
    """`judges` has `judge` and `spotted`, for those who had a swap among their opponents."""
    is_of_play = pl.col("about_them").ne_missing(True)
    scales = questions.filter(is_of_play, form="scale").drop_nulls("number")
    found = []
    for rows in scales.partition_by("question", maintain_order=True):
        means = rows.group_by("judge").agg(pl.col("number").mean()).join(judges, on="judge").sort("judge")
        spotted, missed = (means.filter(spotted=side)["number"].to_numpy() for side in (True, False))
        if len(spotted) and len(missed):
            found.append(_compare_scale(rows, spotted, missed, context))
        else:
            context.warn(
                "A scale is compared only if answered both by judges who spotted a swap and who missed one."
            )
    conclude([scale["comparison"] for scale in found], context)
    tested = [(scale, scale["student"]["p"]) for scale in found if scale["student"]]
    for (scale, _), adjusted in zip(tested, holm([p for _, p in tested]), strict=True):
        scale["student_p_holm"] = adjusted
    return found


def _compare_scale(rows: pl.DataFrame, spotted: Floats, missed: Floats, context: AnalysisContext) -> Noticed:
    alpha, gap = context.terms.alpha, float(spotted.mean() - missed.mean())
    points = max(rows["points"][0] or POINTS, ceil(rows["number"].to_numpy().max()))
    margin = context.terms.margin * (points - 1)
    df, smallness = len(spotted) + len(missed) - 2, 1 / len(spotted) + 1 / len(missed)
    pooled = float(spotted.var() * len(spotted) + missed.var() * len(missed)) / max(df, 1)
    tests: dict[Basis, Inference] = {}
    plain = welch = effect = None
    first, second = _one_per_judge(spotted, 0), _one_per_judge(missed, len(spotted))
    if pooled > TINY:
        plain = student(gap, pooled * smallness, df)
        welch = difference(first, second, "plain", is_share=False)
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
        student=_t_statistic(plain),
        student_p_holm=None,
        welch=_t_statistic(welch),
        cohens_d=effect,
        comparison=make_comparison(gap, margin, tests, knows_judges=True),
    )


def _one_per_judge(values: Floats, first_judge: int) -> AnswerSample:
    return AnswerSample(
        values, np.full(len(values), 1 / len(values)), np.arange(len(values)) + first_judge, ()
    )


def _t_statistic(found: Estimate | None) -> Statistic | None:
    if found is None:
        return None
    t = found.value / sqrt(found.variance)
    return Statistic(value=t, df=found.df, p=2 * float(special.stdtr(found.df, -abs(t))))
