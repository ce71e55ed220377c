"""How human each condition was rated, item by item."""

from itertools import combinations
from math import ceil

import numpy as np
import polars as pl

from playalike.core.arrays import Floats
from playalike.core.errors import counted
from playalike.stats.intervals import clip_interval
from playalike.studies.analysis import classical
from playalike.studies.analysis.comparisons import compare_samples, conclude, estimate_soundly, holm
from playalike.studies.analysis.findings import Friedman, Item, Rated, RatedPair, RatingFindings, Wilcoxon
from playalike.studies.analysis.kinds import kind_of, split_by
from playalike.studies.analysis.sample import AnswerSample
from playalike.studies.analysis.terms import AnalysisContext
from playalike.studies.answers import USUAL_SCALES

_EQUAL_WEIGHT_PER_JUDGE = pl.when(pl.col("judge").is_null()).then(1.0).otherwise(1 / pl.len().over("judge"))


def fill_scale_points(table: pl.DataFrame, context: AnalysisContext) -> pl.DataFrame:
    """The table with an item and the top of its scale in every row."""
    table = table.with_columns(pl.col("item").fill_null("rating"))
    table = table.with_columns(pl.when(pl.col("points") > 1).then("points").max().over("item"))
    if not table["points"].has_nulls():
        return table
    highest = float(table.filter(pl.col("points").is_null())["rating"].to_numpy().max())
    points = next((points for points in USUAL_SCALES if points >= highest), ceil(highest))
    context.warn(
        f"The answers do not say how long the scale is, so the margin takes it to run from 1 to {points}. "
        'If that is wrong, add a column "points".'
    )
    return table.with_columns(pl.col("points").fill_null(points))


def analyse_rating(table: pl.DataFrame, context: AnalysisContext) -> RatingFindings:
    return RatingFindings(
        items=[_analyse_item(rows, context) for rows in table.partition_by("item", maintain_order=True)]
    )


def _analyse_item(rows: pl.DataFrame, context: AnalysisContext) -> Item:
    item, points, parts = rows["item"][0], rows["points"][0], split_by(rows, "condition")
    samples = {
        name: AnswerSample.of(part, pl.col("rating"), ["clip"], _EQUAL_WEIGHT_PER_JUDGE)
        for name, part in parts.items()
    }
    blocks = _blocks(rows, list(parts))
    margin = context.terms.margin * (points - 1)
    pairs = [
        RatedPair(
            first=first,
            second=second,
            wilcoxon=_wilcoxon(blocks[:, one] - blocks[:, other], context),
            comparison=compare_samples(samples[first], samples[second], margin, context, is_share=False),
        )
        for (one, first), (other, second) in combinations(enumerate(parts), 2)
    ]
    conclude([pair["comparison"] for pair in pairs], context)
    tests = [pair["wilcoxon"] for pair in pairs if pair["wilcoxon"]]
    for test, adjusted in zip(tests, holm([test["p"] for test in tests]), strict=True):
        test["p_holm"] = adjusted
    return Item(
        item=item,
        points=points,
        conditions=[_summarise_condition(part, samples[name], context) for name, part in parts.items()],
        friedman=_friedman(item, blocks, context),
        pairs=pairs,
    )


def _blocks(rows: pl.DataFrame, conditions: list[str]) -> Floats:
    """Each named judge's mean rating of each condition, or NaN."""
    means = rows.drop_nulls("judge").group_by("judge", "condition").agg(pl.col("rating").mean())
    judges = means["judge"].rank("dense").to_numpy() - 1
    blocks = np.full((means["judge"].n_unique(), len(conditions)), np.nan)
    blocks[judges, means["condition"].cast(pl.Enum(conditions)).to_physical().to_numpy()] = means["rating"]
    return blocks.round(12)


def _summarise_condition(rows: pl.DataFrame, sample: AnswerSample, context: AnalysisContext) -> Rated:
    named = rows.drop_nulls("judge").group_by("judge", maintain_order=True).agg(pl.col("rating").mean())
    unnamed = rows.filter(pl.col("judge").is_null())
    mean = classical.mean(np.concatenate([named["rating"], unnamed["rating"]]), context.terms.alpha)
    basis, found = estimate_soundly(sample, is_share=False)
    if found and basis != "plain":
        mean["mean"] = found.interval(context.terms.alpha)
    least, most = float(sample.values.min()), float(sample.values.max())
    mean["mean"] = clip_interval(mean["mean"], min(1.0, least), max(float(rows["points"][0]), most))
    return Rated(condition=rows["condition"][0], kind=kind_of(rows["kind"]), rating=mean)


def _wilcoxon(differences: Floats, context: AnalysisContext) -> Wilcoxon | None:
    differences = differences[~np.isnan(differences)]
    if not len(differences):
        context.warn("Wilcoxon's test is left out for pairs of conditions that no named judge rated both of.")
        return None
    statistic, p = classical.wilcoxon(differences)
    return Wilcoxon(statistic=statistic, p=p, p_holm=p, judges=len(differences))


def _friedman(item: str, blocks: Floats, context: AnalysisContext) -> Friedman | None:
    complete = blocks[~np.isnan(blocks).any(axis=1)]
    test = classical.friedman(complete)
    if test is None:
        context.warn(
            f'"{item}" has no Friedman test, which needs two conditions, two judges who rated them all, '
            "and ratings that differ."
        )
        return None
    if partial := len(blocks) - len(complete):
        context.warn(
            f'Friedman\'s test of "{item}" leaves out {counted(partial, "judge")} '
            "who did not rate every condition."
        )
    return Friedman(
        chi_squared=test, kendalls_w=test["value"] / (len(complete) * test["df"]), judges=len(complete)
    )
