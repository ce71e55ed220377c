"""How many judges a study needs, worked out before it starts."""

from bisect import bisect_left
from collections.abc import Callable
from math import comb, sqrt
from typing import TypedDict

from scipy import special

from playalike.core.errors import InputError, counted, unknown
from playalike.studies.analysis.sample import FEWEST_JUDGES
from playalike.studies.answers import DESIGNS, Design

MOST_JUDGES = 1_000_000
USUAL_CHOICES = 9
"""By each judge of a pairwise study, over all its pairs of conditions."""
SPREADS: dict[Design, float] = {
    "pairwise": 0.5,
    "matching": 0.3,
    "grouping": 0.25,
    "rating": 0.25,
    "substitution": 0.5,
}
"""The SD of one answer, as a share of its range. Those of the two sorting tasks fit their paper's judges."""
_WORDS: dict[Design, tuple[str, str, str]] = {
    "pairwise": (
        "Each judge makes {} for each pair of conditions.",
        "choice",
        "A difference is the distance of a pair's share from a half.",
    ),
    "matching": (
        "Each judge does {} of five players. A trial's score has an SD of 0.3 of full marks.",
        "trial",
        "A difference is a score's distance from chance, as a share of full marks.",
    ),
    "grouping": (
        "Each judge does {} of 15 clips. A trial's score has an SD of a quarter of full marks.",
        "trial",
        "A difference is a score's distance from chance, as a share of full marks.",
    ),
    "rating": (
        "Each judge gives every condition {} on an item. Ratings have an SD of a quarter of the scale.",
        "rating",
        "A difference is between two conditions' means, as a share of the scale's range.",
    ),
    "substitution": (
        "Each judge gives {} on every condition: count only those who will meet both of a pair. "
        "Rates are near a half, which takes the most judges.",
        "verdict",
        "A difference is between two conditions' rates of being called human.",
    ),
}


class SampleSize(TypedDict):
    design: Design
    judges_for_difference: int
    """To find a true difference of `difference`."""
    judges_for_equivalence: int
    """To show that a pair lies within `margin`, when it does not differ at all."""
    difference: float
    margin: float
    answers_each: int
    likeness: float
    conditions: int
    comparisons: int
    """How many tests share `alpha`."""
    power: float
    alpha: float
    assumptions: list[str]


def usual_answers(design: Design, conditions: int) -> int:
    """The default number of answers by each judge: on one pair or condition, or in sorting trials."""
    if design == "pairwise":
        return max(USUAL_CHOICES // comb(max(conditions, 2), 2), 1)
    return 2 if design == "matching" else 1


def plan_sample_size(
    design: Design,
    *,
    difference: float = 0.15,
    margin: float = 0.1,
    answers_each: int | None = None,
    likeness: float = 0.1,
    conditions: int = 3,
    power: float = 0.8,
    alpha: float = 0.05,
) -> SampleSize:
    """`answers_each` is one judge's answers on one pair or condition, or their trials of a sorting task.

    `likeness` is the correlation between those answers.
    """
    if design not in DESIGNS:
        raise unknown("design", design, DESIGNS)
    each = usual_answers(design, conditions) if answers_each is None else answers_each
    largest = 0.5 if design == "pairwise" else 1
    for name, value, is_fit, advice in (
        ("difference", difference, 0 < difference < largest, f"above 0 and below {largest}"),
        ("margin", margin, 0 < margin < 0.5, "above 0 and below 0.5"),
        ("number of answers each", each, 1 <= each <= MOST_JUDGES, f"from 1 to {MOST_JUDGES:,}"),
        ("likeness", likeness, 0 <= likeness < 1, "of at least 0 and below 1"),
        ("number of conditions", conditions, 2 <= conditions <= 1000, "from 2 to 1,000"),
        ("power", power, 0.5 <= power < 1, "of at least 0.5 and below 1"),
        ("alpha", alpha, 0 < alpha < 0.5, "above 0 and below 0.5"),
    ):
        if not is_fit:
            raise InputError(f"The {name} cannot be {value}. Give a number {advice}.")
    # Between two conditions a judge's own leaning cancels. Against chance it does not.
    is_paired = design in ("rating", "substitution")
    spread = SPREADS[design] * sqrt((2 * (1 - likeness) if is_paired else 1 + (each - 1) * likeness) / each)
    comparisons = 2 if design in ("matching", "grouping") else comb(conditions, 2)
    effort, noun, meaning = _WORDS[design]
    return SampleSize(
        design=design,
        judges_for_difference=_find_fewest(
            lambda judges: _power(judges, difference / spread, alpha / comparisons / 2) >= power, "difference"
        ),
        judges_for_equivalence=_find_fewest(
            lambda judges: 2 * _power(judges, margin / spread, alpha) - 1 >= power, "margin"
        ),
        difference=difference,
        margin=margin,
        answers_each=each,
        likeness=likeness,
        conditions=conditions,
        comparisons=comparisons,
        power=power,
        alpha=alpha,
        assumptions=[
            effort.format(counted(each, noun)),
            meaning,
            f"Any two of one judge's {noun}s correlate by {likeness:g}.",
            f"A difference of {difference:g} is found in {power:.0%} of studies, with an alpha of {alpha:g} "
            f"for {counted(comparisons, 'comparison')} together.",
            f"Equivalence within {margin:g} is shown in {power:.0%} of studies if there is no difference.",
            "Each condition has many clips or matches: aim for 20. With fewer the power is lower, "
            "and no number of judges makes up for clips that differ widely.",
            "Judges who are excluded or who do not finish come on top.",
        ],
    )


def _power(judges: int, effect: float, alpha: float) -> float:
    """The power of a one-sided t-test."""
    critical, centre = special.stdtrit(judges - 1, 1 - alpha), effect * sqrt(judges)
    # The noncentral t by its normal approximation, which stays finite far out in the tails.
    shrunk = critical * (1 - 1 / (4 * (judges - 1)))
    return float(special.ndtr((centre - shrunk) / sqrt(1 + critical**2 / (2 * (judges - 1)))))


def _find_fewest(is_enough: Callable[[int], bool], setting: str) -> int:
    if not is_enough(MOST_JUDGES):
        raise InputError(f"That would take over {MOST_JUDGES:,} judges. Choose a larger {setting}.")
    return FEWEST_JUDGES + bisect_left(range(FEWEST_JUDGES, MOST_JUDGES), True, key=is_enough)
