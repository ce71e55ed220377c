"""The scores of matching and of grouping, against the exact distribution for a judge with no skill."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from math import comb, inf, sqrt
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from scipy import signal, special

from playalike.core.errors import counted
from playalike.stats.intervals import clip_interval
from playalike.studies.analysis import classical
from playalike.studies.analysis.comparisons import compare_with, conclude
from playalike.studies.analysis.estimates import student
from playalike.studies.analysis.findings import JudgeScore, Sorting
from playalike.studies.analysis.kinds import CALLED_HUMAN, is_person, rate_called_human
from playalike.studies.analysis.sample import TINY, AnswerSample
from playalike.studies.analysis.terms import AnalysisContext

Trial = dict[str, Any]
"""A list for each column, with an entry for each clip."""


class Chance(NamedTuple):
    mean: float
    variance: float


def _shuffled_mean(truths: Sequence[Hashable], answers: Sequence[Hashable]) -> float:
    """How many of these answers would be right if they were dealt to the clips at random."""
    given = Counter(answers)
    return sum(given[truth] for truth in truths) / len(truths)


@cache
def pairing_chance(players: tuple[Hashable, ...]) -> Chance:
    """Right pairings when the clips' players are dealt out again at random, by Hoeffding's formula."""
    if len(players) == 1:
        return Chance(1.0, 0.0)
    same = np.array([[one == other for other in players] for one in players], float)
    centred = same - same.mean(axis=0) - same.mean(axis=1)[:, None] + same.mean()
    return Chance(float(same.sum()) / len(players), float((centred**2).sum()) / (len(players) - 1))


def call_chance(people: int, sizes: Sequence[int]) -> Chance:
    """Clips that fit the call of their group, when groups are random and each is called by a coin."""
    clips = sum(sizes)
    share = people / clips
    # A group earns its people or its bots, so its variance is the mean square of half their difference.
    variance = sum(
        size * share * (1 - share) * (clips - size) / max(clips - 1, 1) + (size * (share - 0.5)) ** 2
        for size in sizes
    )
    return Chance(clips / 2, variance)


@cache
def grouping_chance(clips: tuple[int, ...], sizes: tuple[int, ...]) -> Chance:
    """Points for random groups of these sizes, from players with these numbers of clips.

    A group earns one less than the most clips that it has of any one player.
    """
    counts, levels = Counter(sizes), np.arange(max(clips))
    mean = square = 0.0
    for size, count in counts.items():
        # A whole number's mean is the sum of its chances of exceeding 0, 1, 2 and so on.
        exceeds = 1 - np.array([_chance_within(clips, size, level, 0, 0) for level in levels])
        mean += count * exceeds.sum()
        square += count * (2 * levels + 1) @ exceeds
        for other, others in counts.items():
            if pairs := count * (others - (other == size)):
                square += pairs * _mean_product(clips, size, other)
    return Chance(float(mean) - len(sizes), max(float(square - mean**2), 0.0))


def _mean_product(clips: tuple[int, ...], size: int, other: int) -> float:
    """The mean product of two groups' greatest numbers of clips of one player."""
    return sum(
        1
        - _chance_within(clips, size, level, 0, 0)
        - _chance_within(clips, other, other_level, 0, 0)
        + _chance_within(clips, size, level, other, other_level)
        for level in range(min(size, max(clips)))
        for other_level in range(min(other, max(clips)))
    )


@cache
def _chance_within(clips: tuple[int, ...], size: int, most: int, other: int, other_most: int) -> float:
    """The chance that no player has over `most` clips in one group, nor over `other_most` in another."""
    ways = np.zeros((size + 1, other + 1))
    ways[0, 0] = 1
    here, there = np.ogrid[: most + 1, : other_most + 1]
    for count in clips:
        own = special.comb(count, here) * special.comb(np.maximum(count - here, 0), there)
        ways = signal.convolve2d(ways, own)[: size + 1, : other + 1]
    return float(ways[size, other]) / (comb(sum(clips), size) * comb(sum(clips) - size, other))


class Marks(NamedTuple):
    """The points of one trial, or their sum over a judge's trials."""

    points: float
    out_of: float
    expected: float
    chance_mean: float
    chance_variance: float


def _mark_pairings(trial: Trial) -> Marks:
    players, answers = trial["player"], trial["paired_with"]
    points = sum(player == answer for player, answer in zip(players, answers, strict=True))
    return Marks(points, len(players), _shuffled_mean(players, answers), *pairing_chance(tuple(players)))


def _mark_calls(trial: Trial) -> Marks:
    truths, calls = trial["is_person"], trial["called_human"]
    points = sum(truth == call for truth, call in zip(truths, calls, strict=True))
    sizes = list(Counter(trial["group"]).values()) if "group" in trial else [1] * len(calls)
    # Shuffling the judge's own calls gives no credit for always saying the commoner kind.
    expected = _shuffled_mean(truths, calls)
    return Marks(points, len(calls), expected, *call_chance(sum(truths), sizes))


def _mark_groups(trial: Trial) -> Marks:
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for group, player in zip(trial["group"], trial["player"], strict=True):
        groups[group][player] += 1
    clips = tuple(sorted(Counter(trial["player"]).values()))
    chance = grouping_chance(clips, tuple(sorted(group.total() for group in groups.values())))
    points = sum(max(group.values()) - 1 for group in groups.values())
    return Marks(points, sum(clips) - min(len(clips), len(groups)), chance.mean, *chance)


class ScoringRule(NamedTuple):
    name: Literal["M1", "M2", "G1", "G2"]
    meaning: str
    needs: tuple[str, ...]
    mark: Callable[[Trial], Marks]


RULES = {
    "matching": (
        ScoringRule("M1", "clips paired with the right player", ("player", "paired_with"), _mark_pairings),
        ScoringRule("M2", "clips rightly called person or bot", ("is_person", "called_human"), _mark_calls),
    ),
    "grouping": (
        ScoringRule(
            "G1", "points for grouping one player's clips together", ("player", "group"), _mark_groups
        ),
        ScoringRule(
            "G2",
            "clips that fit the call of their group",
            ("is_person", "called_human", "group"),
            _mark_calls,
        ),
    ),
}


def score_all(table: pl.DataFrame, design: str, context: AnalysisContext) -> list[JudgeScore]:
    rows = table.with_columns(is_person=is_person(), called_human=CALLED_HUMAN)
    scores = [score for rule in RULES[design] if (score := _score(rows, rule, context))]
    conclude([score["comparison"] for score in scores], context)
    return scores


def analyse_sorting(table: pl.DataFrame, design: str, context: AnalysisContext) -> Sorting:
    scores = score_all(table, design, context)
    if scores and (players := table["player"].drop_nulls().n_unique()):
        context.warn(f"The scores hold for the {counted(players, 'player')} shown, and may not for others.")
    if table.select(is_person().drop_nulls().n_unique()).item() == 1:
        context.warn("The clips are all of people or all of bots, so the calls can show no skill.")
    return Sorting(
        scores=scores,
        conditions=rate_called_human(table, "condition", context),
        players=rate_called_human(table, "player", context),
    )


def _score(rows: pl.DataFrame, rule: ScoringRule, context: AnalysisContext) -> JudgeScore | None:
    known = rows.drop_nulls(["judge", *rule.needs])
    totals: defaultdict[str, list[Marks]] = defaultdict(list)
    for trial in known.group_by("judge", "trial", maintain_order=True).agg(rule.needs).to_dicts():
        totals[trial["judge"]].append(rule.mark(trial))
    sums = [Marks(*np.sum(trials, axis=0)) for trials in totals.values()]
    marks = np.array([own for own in sums if own.out_of > 0], float)
    if not len(marks):
        context.warn(f"{rule.name} cannot be scored: no trial has its judge, its answers and who played.")
        return None
    if lacking := len(rows) - len(known):
        context.warn(f"{rule.name} leaves out {counted(lacking, 'clip')} with no judge, answer or player.")
    points, out_of, expected, means, variances = marks.T
    usual = max(Counter(out_of.tolist()).items(), key=lambda entry: entry[::-1])[0]
    full = out_of == usual
    if others := int((~full).sum()):
        context.warn(
            f"The mean of {rule.name} leaves out {counted(others, 'judge')} whose score is not out of "
            f"{usual:.0f}. Its test includes them."
        )
    terms, total = context.terms, out_of.sum()
    coin = student(float((points - means).sum() / total), float(variances.sum() / total**2), inf)
    plain = coin.inference(0, terms.margin, terms.alpha) if coin.variance > TINY else None
    skill = AnswerSample((points - expected) / out_of, out_of / total, np.arange(len(marks)), ())
    mean = classical.mean(points[full], terms.alpha)
    mean["mean"] = clip_interval(mean["mean"], 0.0, usual)
    return JudgeScore(
        name=rule.name,
        meaning=rule.meaning,
        out_of=int(usual),
        points=mean,
        scores=sorted(points[full].astype(int).tolist()),
        chance_mean=float(means[full].mean()),
        chance_sd=sqrt(variances[full].mean()),
        expected=float(expected[full].mean()),
        comparison=compare_with(skill, 0, plain, context, is_share=False),
    )
