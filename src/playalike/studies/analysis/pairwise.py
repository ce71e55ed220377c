"""Analysis of pairwise choices: each pair, a Bradley-Terry ranking, side bias and accuracy."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy import special
from scipy.sparse.csgraph import connected_components

from playalike.core.arrays import Floats, Ints
from playalike.core.errors import counted
from playalike.studies.analysis.comparisons import (
    compare_with,
    compare_with_half,
    conclude,
    estimate_rate,
    exact_against_half,
    holm,
)
from playalike.studies.analysis.estimates import estimate, student
from playalike.studies.analysis.findings import Accuracy, Pair, PairwiseFindings, Ranked, SideBias, Sureness
from playalike.studies.analysis.kinds import PEOPLE, is_person, kind_of
from playalike.studies.analysis.sample import FEWEST_JUDGES, AnswerSample
from playalike.studies.analysis.terms import AnalysisContext
from playalike.studies.analysis.themes import count_reasons

CHOSE_FIRST = pl.col("chosen") == pl.col("first")
IS_RIGHT: pl.Expr = pl.when(is_person("first_kind") != is_person("second_kind")).then(
    is_person("first_kind") == CHOSE_FIRST
)
"""Null unless one clip is of a person and the other of a bot."""
CLIPS = ("first_clip", "second_clip")

NEWTON_STEPS = 100


def swap_sides(rows: pl.DataFrame, where: pl.Expr) -> pl.DataFrame:
    """The rows, with their two sides exchanged where that holds."""
    return rows.with_columns(
        pl.when(where).then(pl.col(other + part)).otherwise(pl.col(side + part)).alias(side + part)
        for side, other in (("first", "second"), ("second", "first"))
        for part in ("", "_kind", "_player", "_clip", "_detector")
    )


def drop_same_condition(rows: pl.DataFrame) -> pl.DataFrame:
    """A choice is recorded by condition, so that between two clips of one condition says nothing."""
    return rows.filter(pl.col("first") != pl.col("second"))


def analyse_pairwise(
    table: pl.DataFrame, reasons: pl.DataFrame | None, context: AnalysisContext
) -> PairwiseFindings:
    rows, counts = drop_same_condition(table), None if reasons is None else count_reasons(reasons)
    if alike := len(table) - len(rows):
        context.warn(f"Left out: {counted(alike, 'choice')} between two clips of the same condition.")
    if rows.is_empty():
        return PairwiseFindings(pairs=[], ranking=[], side_bias=None, accuracy=None, reasons=counts)
    sides = pl.concat([rows.select(condition=side, kind=f"{side}_kind") for side in ("first", "second")])
    kinds = {
        str(name): kind_of(part["kind"]) for (name,), part in sides.group_by("condition", maintain_order=True)
    }
    rows = rows.with_columns(
        pair=pl.struct(a=pl.min_horizontal("first", "second"), b=pl.max_horizontal("first", "second")),
        other=pl.when(CHOSE_FIRST).then("second").otherwise("first"),
    )
    return PairwiseFindings(
        pairs=_analyse_pairs(rows, kinds, context),
        ranking=_rank_conditions(rows, kinds, context),
        side_bias=_measure_side_bias(rows, context),
        accuracy=_measure_accuracy(rows, context),
        reasons=counts,
    )


def _analyse_pairs(rows: pl.DataFrame, kinds: dict[str, str | None], context: AnalysisContext) -> list[Pair]:
    def place(name: str) -> tuple[bool, str]:
        return kinds[name] not in PEOPLE, name

    pairs = []
    for part in rows.partition_by("pair", maintain_order=True):
        first, second = part["first"][0], part["second"][0]
        if part["first"].n_unique() > 1:
            first, second = sorted((first, second), key=place)
        sample = AnswerSample.of(swap_sides(part, pl.col("first") != first), CHOSE_FIRST, CLIPS)
        chosen = estimate_rate(sample, context)
        p = exact_against_half(chosen["count"], chosen["total"], context)["p"]
        pairs.append(
            Pair(
                first=first,
                second=second,
                first_chosen=chosen["count"],
                second_chosen=chosen["total"] - chosen["count"],
                rate=chosen,
                p=p,
                p_holm=p,
                comparison=compare_with_half(sample, context),
            )
        )
    for pair, adjusted in zip(pairs, holm([pair["p"] for pair in pairs]), strict=True):
        pair["p_holm"] = adjusted
    conclude([pair["comparison"] for pair in pairs], context)
    if len(pairs) < rows.n_unique(["first", "second"]):
        # The order in which shuffled pairs first came up means nothing.
        pairs.sort(key=lambda pair: (place(pair["first"]), place(pair["second"])))
    return pairs


def _measure_side_bias(rows: pl.DataFrame, context: AnalysisContext) -> SideBias | None:
    rows = rows.filter(pl.col("first").n_unique().over("pair") > 1)
    if rows.is_empty():
        context.warn("No pair was recorded both ways round, so a liking for one side cannot be measured.")
        return None
    # If the better condition came first more often, that would pass for a liking for the first side.
    balanced = AnswerSample.of(
        rows, CHOSE_FIRST, weight=pl.len().over("pair") / pl.len().over("pair", "first")
    )
    chosen = estimate_rate(AnswerSample.of(rows, CHOSE_FIRST), context)
    plain = estimate(balanced, "plain", is_share=True)
    terms = context.terms
    test = plain.inference(0.5, terms.margin, terms.alpha) if plain else None
    bias = compare_with(balanced, 0.5, test, context, is_share=True)
    conclude([bias], context)
    return SideBias(rate=chosen, comparison=bias)


def _measure_accuracy(rows: pl.DataFrame, context: AnalysisContext) -> Accuracy | None:
    rows = swap_sides(rows.filter(IS_RIGHT.is_not_null()), is_person("second_kind"))
    if rows.is_empty():
        context.warn("No pair is known to hold a person and a bot, so no choice is right or wrong.")
        return None
    sample = AnswerSample.of(rows, CHOSE_FIRST, CLIPS)
    comparison = compare_with_half(sample, context)
    conclude([comparison], context)
    by_sureness = [
        Sureness(
            sureness=part["sureness"][0], right=estimate_rate(AnswerSample.of(part, CHOSE_FIRST), context)
        )
        for part in rows.drop_nulls("sureness").sort("sureness").partition_by("sureness")
    ]
    return Accuracy(right=estimate_rate(sample, context), comparison=comparison, by_sureness=by_sureness)


def _rank_conditions(
    rows: pl.DataFrame, kinds: Mapping[str, str | None], context: AnalysisContext
) -> list[Ranked]:
    """`rows` has the conditions `chosen` and `other`, and `judge`."""
    names = list(kinds)
    winners, losers = (
        rows[side].cast(pl.Enum(names)).to_physical().to_numpy() for side in ("chosen", "other")
    )
    wins = np.zeros((len(names), len(names)))
    np.add.at(wins, (winners, losers), 1)
    count, groups = connected_components(wins, directed=False)
    if count > 1:
        context.warn(
            f"The conditions fall into {count} groups that were never compared, so each is ranked alone."
        )
    # Half a choice each way keeps a condition that always won, or always lost, at a finite strength.
    strengths, covariance = _fit_bradley_terry(wins + (wins + wins.T > 0) / 2, groups)
    variances, df = np.diag(covariance), np.inf
    judges = np.unique(rows["judge"].hash().to_numpy(), return_inverse=True)[1]
    if judges.max() + 1 >= FEWEST_JUDGES:
        df = float(judges.max())
        residuals = special.expit(strengths[losers] - strengths[winners])
        gradients = np.zeros((judges.max() + 1, len(names)))
        np.add.at(gradients, (judges, winners), residuals)
        np.add.at(gradients, (judges, losers), -residuals)
        # The sandwich variance is 0 for unanimous judges, so the model's own variance is a floor.
        variances = np.maximum(
            variances, (((gradients - gradients.mean(axis=0)) @ covariance) ** 2).sum(axis=0) * (df + 1) / df
        )
    ranking = [
        Ranked(
            condition=name,
            kind=kinds[name],
            group=int(group) + 1,
            strength=student(float(strength), float(variance), df).interval(context.terms.alpha),
        )
        for name, group, strength, variance in zip(names, groups, strengths, variances, strict=True)
    ]
    return sorted(ranking, key=lambda ranked: (ranked["group"], -ranked["strength"]["value"]))


def _fit_bradley_terry(wins: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """Strengths that average nought in each group, and their covariance, by Newton's method."""
    meetings, strengths = wins + wins.T, np.zeros(len(wins))
    together = groups[:, None] == groups
    averaging = together / together.sum(axis=1)
    for _ in range(NEWTON_STEPS):
        chances = special.expit(strengths[:, None] - strengths)
        weights = meetings * chances * (1 - chances)
        # Only differences within a group are known, so the matrix is inverted with the averages pinned.
        covariance = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + averaging) - averaging
        step = covariance @ (wins - meetings * chances).sum(axis=1)
        longest = np.abs(step).max()
        strengths = strengths + step / max(longest, 1)
        if longest < 1e-9:
            break
    return strengths, covariance
