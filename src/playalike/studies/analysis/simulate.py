"""Made-up answers with a known truth, to check that the tests keep their stated rates and power."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import special

from playalike.core.arrays import Floats, Ints
from playalike.studies.analysis.comparisons import compare_samples, compare_with_half
from playalike.studies.analysis.findings import Comparison
from playalike.studies.analysis.kinds import CALLED_HUMAN
from playalike.studies.analysis.pairwise import CHOSE_FIRST, CLIPS, swap_sides
from playalike.studies.analysis.sample import AnswerSample
from playalike.studies.analysis.sorting import RULES, score_all
from playalike.studies.analysis.terms import AnalysisContext, Terms
from playalike.studies.answers import ANSWERS, BOT, HUMAN, Answers, Design

PLAYERS, PEOPLE, GROUP = 5, 3, 3
POINTS = 10
WEIGHT = 0.56
"""The weight of the impression in a rating. It gives ratings mid-scale an SD of a quarter of the range."""


@dataclass(frozen=True)
class Panel:
    """Each answer comes from a normal impression. The last three fields are shares of its variance."""

    judges: int = 30
    answers_each: int = 4
    """On each pair or condition."""
    clips: int = 0
    """Of each condition. With none, answers name no clip."""
    judge_variance: float = 0.0
    """From the judge, whatever they are shown."""
    interaction_variance: float = 0.0
    """From what the judge makes of that pair or condition."""
    clip_variance: float = 0.0
    """From the clip."""


def make_answers(design: Design, **columns: Any) -> Answers:
    """Answers from some of their columns, as sequences or as one value for every row."""
    given = pl.DataFrame({name: np.asarray(values).tolist() for name, values in columns.items()})
    cells = (
        (pl.col(name) if name in columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in ANSWERS[design].items()
    )
    return Answers(design, given.select(cells))


def pairwise(panel: Panel, share: float, rng: np.random.Generator) -> Answers:
    """A person, chosen in that share of pairs, and a bot. Either may come first."""
    judges, _, clips, impressions = _draw_impressions(panel, 1, rng, sides=2)
    is_turned = rng.random(len(judges)) < 0.5
    first, second = np.where(is_turned, BOT, HUMAN), np.where(is_turned, HUMAN, BOT)
    columns = {"first": first, "second": second, "first_kind": first, "second_kind": second}
    if clips:
        columns["first_clip"], columns["second_clip"] = np.where(is_turned, clips[::-1], clips)
    chosen = np.where(impressions < special.ndtri(share), HUMAN, BOT)
    return make_answers("pairwise", judge=judges, trial=np.arange(len(judges)), chosen=chosen, **columns)


def substitution(panel: Panel, rates: Sequence[float], rng: np.random.Generator) -> Answers:
    """People and then bots, each called human at its rate."""
    judges, conditions, _, impressions = _draw_impressions(panel, len(rates), rng)
    calls = np.where(impressions < special.ndtri(np.array(rates))[conditions], HUMAN, BOT)
    return make_answers(
        "substitution", judge=judges, condition=conditions, kind=_kinds(conditions == 0), call=calls
    )


def rating(panel: Panel, means: Sequence[float], rng: np.random.Generator) -> Answers:
    """Whole ratings from 1 to 10, whose SD is about a quarter of that range."""
    judges, conditions, clips, impressions = _draw_impressions(panel, len(means), rng)
    # Nine marks, each given or not, keep ratings on the scale and their mean exact.
    marks = (np.array(means)[conditions] - 1) / (POINTS - 1)
    chances = special.ndtr(special.ndtri(marks) * np.hypot(1, WEIGHT) + WEIGHT * impressions)
    ratings = 1 + rng.binomial(POINTS - 1, chances)
    named = {"clip": clips[0]} if clips else {}
    return make_answers(
        "rating", judge=judges, condition=conditions, item="overall", rating=ratings, points=POINTS, **named
    )


def sorting(design: Design, panel: Panel, skill: float, bias: float, rng: np.random.Generator) -> Answers:
    """Judges who on average know that share of the clips and guess the rest.

    A guessed call is "human" at the rate `bias`, on average. Judges differ in both.
    """
    players = np.repeat(np.arange(PLAYERS), GROUP if design == "grouping" else 1)
    shape = (panel.judges, panel.answers_each, len(players))

    def varied(share: float, count: int) -> NDArray[np.bool_]:
        own = np.sqrt(panel.judge_variance) * rng.normal(size=(panel.judges, 1, 1))
        return np.asarray(
            own + np.sqrt(1 - panel.judge_variance) * rng.normal(size=(*shape[:2], count))
            < special.ndtri(share)
        )

    is_known = varied(skill, len(players))
    # Known clips keep their places, and the others are shuffled among theirs.
    places = np.argsort(is_known, kind="stable")
    shuffled = np.argsort(np.where(is_known, 1 + np.arange(len(players)), rng.random(shape)))
    given = np.empty(shape, int)
    np.put_along_axis(given, places, players[shuffled], axis=-1)
    calls = np.where(varied(skill, PLAYERS), np.arange(PLAYERS) < PEOPLE, varied(bias, PLAYERS))
    if design == "grouping":
        calls = np.take_along_axis(calls, given, axis=-1)
    judges, trials, clips = np.indices(shape).reshape(3, -1)
    kinds = _kinds(players[clips] < PEOPLE)
    return make_answers(
        design,
        judge=judges,
        trial=trials,
        condition=kinds,
        kind=kinds,
        player=players[clips],
        clip=clips,
        call=_kinds(calls.ravel()),
        **{"group" if design == "grouping" else "paired_with": given.ravel()},
    )


def _kinds(is_human: NDArray[np.bool_]) -> NDArray[np.str_]:
    return np.where(is_human, HUMAN, BOT)


def _draw_impressions(
    panel: Panel, count: int, rng: np.random.Generator, sides: int = 1
) -> tuple[Ints, Ints, list[Ints], Floats]:
    """Each answer's judge, condition, clips and standard normal impression."""
    judges, conditions, _ = np.indices((panel.judges, count, panel.answers_each)).reshape(3, -1)
    impressions = (
        np.sqrt(panel.judge_variance) * rng.normal(size=panel.judges)[judges]
        + np.sqrt(panel.interaction_variance) * rng.normal(size=(panel.judges, count))[judges, conditions]
        + np.sqrt(1 - panel.judge_variance - panel.interaction_variance - panel.clip_variance)
        * rng.normal(size=len(judges))
    )
    clips = []
    for side in range(sides if panel.clips else 0):
        # A judge sees every clip once before any comes up again.
        orders = np.argsort(rng.random((panel.judges * count, panel.clips)))
        shown = orders[:, np.arange(panel.answers_each) % panel.clips].ravel() + conditions * panel.clips
        impressions += np.sqrt(panel.clip_variance / sides) * rng.normal(size=count * panel.clips)[shown]
        clips.append(shown + side * count * panel.clips)
    return judges, conditions, clips, impressions


def run_main_tests(answers: Answers) -> dict[str, Comparison]:
    """Only the main tests of `analyse`, for speed. Keyed by score, or by "" for a single comparison."""
    table, context = answers.table, AnalysisContext(Terms())
    if answers.design in RULES:
        return {score["name"]: score["comparison"] for score in score_all(table, answers.design, context)}
    if answers.design == "pairwise":
        sample = AnswerSample.of(swap_sides(table, pl.col("first") != HUMAN), CHOSE_FIRST, CLIPS)
        return {"": compare_with_half(sample, context)}
    parts, margin = table.partition_by("condition", maintain_order=True), context.terms.margin
    if answers.design == "substitution":
        first, second = (AnswerSample.of(part, CALLED_HUMAN) for part in parts)
        return {"": compare_samples(first, second, margin, context, is_share=True)}
    first, second = (AnswerSample.of(part, pl.col("rating"), ["clip"]) for part in parts)
    return {"": compare_samples(first, second, margin * (table["points"][0] - 1), context, is_share=False)}
