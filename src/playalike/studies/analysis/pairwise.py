"""Which of two clips seemed the more human."""

import polars as pl

from playalike.core.errors import counted
from playalike.studies.analysis.comparisons import (
    against,
    conclude,
    exact_against_half,
    holm,
    rate,
    share_against_half,
)
from playalike.studies.analysis.context import AnalysisContext
from playalike.studies.analysis.estimates import estimate
from playalike.studies.analysis.findings import Accuracy, Pair, PairwiseFindings, SideBias, Sureness
from playalike.studies.analysis.kinds import PEOPLE, is_person, kind_of
from playalike.studies.analysis.ranking import rank
from playalike.studies.analysis.reasons import count_reasons
from playalike.studies.analysis.sample import AnswerSample

CHOSE_FIRST = pl.col("chosen") == pl.col("first")
IS_RIGHT: pl.Expr = pl.when(is_person("first_kind") != is_person("second_kind")).then(
    is_person("first_kind") == CHOSE_FIRST
)
"""Null unless one clip is of a person and the other of a bot."""
CLIPS = ("first_clip", "second_clip")


def turned(rows: pl.DataFrame, where: pl.Expr) -> pl.DataFrame:
    """The rows, with their two sides exchanged where that holds."""
    return rows.with_columns(
        pl.when(where).then(pl.col(other + part)).otherwise(pl.col(side + part)).alias(side + part)
        for side, other in (("first", "second"), ("second", "first"))
        for part in ("", "_kind", "_player", "_clip", "_detector")
    )


def unlike(rows: pl.DataFrame) -> pl.DataFrame:
    """A choice is recorded by condition, so that between two clips of one condition says nothing."""
    return rows.filter(pl.col("first") != pl.col("second"))


def analyse_pairwise(
    table: pl.DataFrame, reasons: pl.DataFrame | None, context: AnalysisContext
) -> PairwiseFindings:
    rows, counts = unlike(table), None if reasons is None else count_reasons(reasons)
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
        pairs=_pairs(rows, kinds, context),
        ranking=rank(rows, kinds, context),
        side_bias=_side_bias(rows, context),
        accuracy=_accuracy(rows, context),
        reasons=counts,
    )


def _pairs(rows: pl.DataFrame, kinds: dict[str, str | None], context: AnalysisContext) -> list[Pair]:
    def place(name: str) -> tuple[bool, str]:
        return kinds[name] not in PEOPLE, name

    pairs = []
    for part in rows.partition_by("pair", maintain_order=True):
        first, second = part["first"][0], part["second"][0]
        if part["first"].n_unique() > 1:
            first, second = sorted((first, second), key=place)
        sample = AnswerSample.of(turned(part, pl.col("first") != first), CHOSE_FIRST, CLIPS)
        chosen = rate(sample, context)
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
                comparison=share_against_half(sample, context),
            )
        )
    for pair, adjusted in zip(pairs, holm([pair["p"] for pair in pairs]), strict=True):
        pair["p_holm"] = adjusted
    conclude([pair["comparison"] for pair in pairs], context)
    if len(pairs) < rows.n_unique(["first", "second"]):
        # The order in which shuffled pairs first came up means nothing.
        pairs.sort(key=lambda pair: (place(pair["first"]), place(pair["second"])))
    return pairs


def _side_bias(rows: pl.DataFrame, context: AnalysisContext) -> SideBias | None:
    rows = rows.filter(pl.col("first").n_unique().over("pair") > 1)
    if rows.is_empty():
        context.warn("No pair was recorded both ways round, so a liking for one side cannot be measured.")
        return None
    # If the better condition came first more often, that would pass for a liking for the first side.
    balanced = AnswerSample.of(
        rows, CHOSE_FIRST, weight=pl.len().over("pair") / pl.len().over("pair", "first")
    )
    chosen = rate(AnswerSample.of(rows, CHOSE_FIRST), context)
    plain = estimate(balanced, "plain", is_share=True)
    terms = context.terms
    test = plain.inference(0.5, terms.margin, terms.alpha) if plain else None
    bias = against(balanced, 0.5, test, context, is_share=True)
    conclude([bias], context)
    return SideBias(rate=chosen, comparison=bias)


def _accuracy(rows: pl.DataFrame, context: AnalysisContext) -> Accuracy | None:
    rows = turned(rows.filter(IS_RIGHT.is_not_null()), is_person("second_kind"))
    if rows.is_empty():
        context.warn("No pair is known to hold a person and a bot, so no choice is right or wrong.")
        return None
    sample = AnswerSample.of(rows, CHOSE_FIRST, CLIPS)
    comparison = share_against_half(sample, context)
    conclude([comparison], context)
    by_sureness = [
        Sureness(sureness=part["sureness"][0], right=rate(AnswerSample.of(part, CHOSE_FIRST), context))
        for part in rows.drop_nulls("sureness").sort("sureness").partition_by("sureness")
    ]
    return Accuracy(right=rate(sample, context), comparison=comparison, by_sureness=by_sureness)
