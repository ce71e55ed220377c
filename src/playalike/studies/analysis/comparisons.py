"""Rates, means and comparisons on each basis, and the conclusions drawn from them."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
from scipy import special

from playalike.stats.intervals import Figure, clip_interval, exact_interval
from playalike.studies.analysis.estimates import Estimate, difference, estimate
from playalike.studies.analysis.findings import Basis, Comparison, Conclusion, Inference, Rate
from playalike.studies.analysis.sample import FEWEST_CLIPS, FEWEST_JUDGES, AnswerSample
from playalike.studies.analysis.terms import AnalysisContext

BASES: tuple[Basis, ...] = get_args(Basis)


def holm(values: Sequence[float]) -> list[float]:
    """The p-values adjusted for being read together, by Holm's step-down method."""
    order = np.argsort(values)
    adjusted = np.empty(len(values))
    adjusted[order] = np.maximum.accumulate(np.asarray(values)[order] * np.arange(len(values), 0, -1))
    return [min(value, 1.0) for value in adjusted.tolist()]


def exact_against_half(count: int, total: int, context: AnalysisContext) -> Inference:
    alpha, margin = context.terms.alpha, context.terms.margin
    low, high = exact_interval(count, total, alpha)
    inner_low, inner_high = exact_interval(count, total, 2 * alpha)
    fewer, more = sorted((count, total - count))
    return Inference(
        low=low - 0.5,
        high=high - 0.5,
        inner_low=inner_low - 0.5,
        inner_high=inner_high - 0.5,
        p=min(2 * float(special.bdtr(fewer, total, 0.5)), 1.0),
        p_equivalence=float(special.bdtr(more, total, 0.5 + margin)),
    )


def estimate_soundly(sample: AnswerSample, is_share: bool) -> tuple[Basis, Estimate | None]:
    """The estimate clustered by as much as is known: judges and clips, judges, or neither."""
    basis: Basis = "plain" if sample.by_judge is None else "by_clip" if sample.by_clip else "by_judge"
    return basis, estimate(sample, basis, is_share)


def estimate_rate(sample: AnswerSample, context: AnalysisContext) -> Rate:
    """The rate of an unweighted sample of ones and zeros."""
    count, total = int(sample.values.sum()), len(sample.values)
    low, high = exact_interval(count, total, context.terms.alpha)
    exact = Figure(value=count / total, low=low, high=high)
    basis, found = estimate_soundly(sample, is_share=True)
    share = (
        exact
        if basis == "plain" or found is None
        else clip_interval(found.interval(context.terms.alpha), 0, 1)
    )
    return Rate(count=count, total=total, exact=exact, share={**share, "value": count / total}, basis=basis)


def compare_with(
    sample: AnswerSample, null: float, plain: Inference | None, context: AnalysisContext, *, is_share: bool
) -> Comparison:
    """Compares the sample's mean with `null`, on every basis that it allows."""
    margin, alpha = context.terms.margin, context.terms.alpha
    tests = {
        basis: found.inference(null, margin, alpha)
        for basis in BASES[1:]
        if (found := estimate(sample, basis, is_share))
    }
    _warn_of_few_clips([sample], tests, context)
    tests |= {"plain": plain} if plain else {}
    return make_comparison(sample.mean - null, margin, tests, sample.judges is not None)


def compare_with_half(sample: AnswerSample, context: AnalysisContext) -> Comparison:
    plain = exact_against_half(int(sample.values.sum()), len(sample.values), context)
    return compare_with(sample, 0.5, plain, context, is_share=True)


def compare_samples(
    first: AnswerSample, second: AnswerSample, margin: float, context: AnalysisContext, *, is_share: bool
) -> Comparison:
    tests = {
        basis: found.inference(0, margin, context.terms.alpha)
        for basis in BASES
        if (found := difference(first, second, basis, is_share))
    }
    _warn_of_few_clips([first, second], tests, context)
    knows_judges = first.judges is not None and second.judges is not None
    return make_comparison(first.mean - second.mean, margin, tests, knows_judges)


def make_comparison(
    value: float, margin: float, tests: Mapping[Basis, Inference], knows_judges: bool
) -> Comparison:
    """The conclusion stays undecided until `conclude` has adjusted the whole family."""
    # Many answers from two judges make a small plain p, and say nothing of other judges.
    sound = BASES[:0:-1] if knows_judges else BASES[:1]
    basis = next((basis for basis in sound if basis in tests), None)
    test = tests[basis] if basis else None
    return Comparison(
        difference=Figure(
            value=value, low=test["low"] if test else None, high=test["high"] if test else None
        ),
        margin=margin,
        plain=tests.get("plain"),
        by_judge=tests.get("by_judge"),
        by_clip=tests.get("by_clip"),
        basis=basis,
        p=test["p"] if test else None,
        p_holm=None,
        p_equivalence=test["p_equivalence"] if test else None,
        conclusion="undecided",
    )


def conclude(family: Sequence[Comparison], context: AnalysisContext) -> None:
    """Fill in the adjusted p and the conclusion of comparisons that are read together."""
    tested = [(each, each["p"]) for each in family if each["p"] is not None]
    if len(tested) < len(family):
        context.warn(
            "Some comparisons have too few answers to test, and are left undecided. "
            f"Each side needs answers from at least {FEWEST_JUDGES} judges."
        )
    alpha = context.terms.alpha
    for (each, _), adjusted in zip(tested, holm([p for _, p in tested]), strict=True):
        each["p_holm"] = adjusted
        is_equivalent = each["p_equivalence"] is not None and each["p_equivalence"] < alpha
        each["conclusion"] = _conclusion(adjusted < alpha, is_equivalent)
        if each["conclusion"] == "undecided" and _is_for_want_of_clips(each, alpha, len(tested)):
            context.warn(
                "Some undecided comparisons are settled for the clips that were shown, but not for others "
                "like them. More clips, and of more players, would help more than more judges."
            )


def _is_for_want_of_clips(found: Comparison, alpha: float, family: int) -> bool:
    test = found["by_judge"]
    if test is None or found["basis"] != "by_clip":
        return False
    return test["p"] * family < alpha or test["p_equivalence"] < alpha


def _conclusion(is_different: bool, is_equivalent: bool) -> Conclusion:
    if is_different:
        return "both" if is_equivalent else "different"
    return "equivalent" if is_equivalent else "undecided"


def _warn_of_few_clips(
    samples: Sequence[AnswerSample], tests: Mapping[Basis, Inference], context: AnalysisContext
) -> None:
    if "by_judge" in tests and "by_clip" not in tests and any(sample.clips for sample in samples):
        context.warn(
            f"Some conditions have fewer than {FEWEST_CLIPS} clips, so their results hold for those clips "
            "and may not for others. Show more clips of each condition."
        )
