"""How often each kind of opponent was called human. It serves any table with a row for each verdict."""

from itertools import combinations
from math import inf, sqrt

import numpy as np
import polars as pl

from playalike.core.arrays import Floats
from playalike.studies.analysis import classical
from playalike.studies.analysis.comparisons import between, conclude, rate
from playalike.studies.analysis.context import AnalysisContext
from playalike.studies.analysis.estimates import student
from playalike.studies.analysis.figures import Mean
from playalike.studies.analysis.findings import CalledPair, ModelJudgeFindings, Overall, SubstitutionFindings
from playalike.studies.analysis.kinds import CALLED_HUMAN, PEOPLE, called_human, split
from playalike.studies.analysis.noticing import compare_scales
from playalike.studies.analysis.sample import AnswerSample
from playalike.studies.answers import HUMAN

FEWEST_EXPECTED = 5


def analyse_substitution(
    table: pl.DataFrame, questions: pl.DataFrame, models: pl.DataFrame, context: AnalysisContext
) -> SubstitutionFindings:
    samples = {name: AnswerSample.of(rows, CALLED_HUMAN) for name, rows in split(table, "condition").items()}
    if HUMAN not in samples and not table["kind"].is_in(PEOPLE).any():
        context.warn(
            "No condition is known to be of people, so nothing shows how often a real person is called human."
        )
    pairs = [_pair(first, second, samples, context) for first, second in combinations(samples, 2)]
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
        conditions=called_human(table, "condition", context),
        overall=_overall(_counts(*samples.values()), context),
        pairs=pairs,
        spotted=rate(AnswerSample.of(judges, pl.col("spotted")), context) if len(judges) else None,
        scales=compare_scales(questions, judges, context),
        models=_models(models, context) if len(models) else None,
    )


def _counts(*samples: AnswerSample) -> Floats:
    return np.array([[sample.values.sum(), (1 - sample.values).sum()] for sample in samples])


def _overall(counts: Floats, context: AnalysisContext) -> Overall | None:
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


def _pair(first: str, second: str, samples: dict[str, AnswerSample], context: AnalysisContext) -> CalledPair:
    one, other = samples[first], samples[second]
    counts = _counts(one, other)
    plain, yates = (classical.independence(counts, yates=yates) for yates in (False, True))
    if plain is None:
        context.warn(f'"{first}" and "{second}" have no χ² test, as every call on them was the same.')
    elif classical.expected_counts(counts).min() < FEWEST_EXPECTED:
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
        comparison=between(one, other, context.terms.margin, context, is_share=True),
    )


def _models(models: pl.DataFrame, context: AnalysisContext) -> ModelJudgeFindings:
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
