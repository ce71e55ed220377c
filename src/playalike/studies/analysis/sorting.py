"""The scores of matching and of grouping, against chance."""

from collections import Counter, defaultdict
from collections.abc import Callable
from math import inf, sqrt
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from playalike.core.errors import counted
from playalike.stats.intervals import within
from playalike.studies.analysis import chance, classical
from playalike.studies.analysis.comparisons import against, conclude
from playalike.studies.analysis.context import AnalysisContext
from playalike.studies.analysis.estimates import student
from playalike.studies.analysis.findings import JudgeScore, Sorting
from playalike.studies.analysis.kinds import CALLED_HUMAN, called_human, is_person
from playalike.studies.analysis.sample import TINY, AnswerSample

Trial = dict[str, Any]
"""A list for each column, with an entry for each clip."""


class Marks(NamedTuple):
    """Of one trial, or summed over a judge's."""

    points: float
    out_of: float
    expected: float
    chance_mean: float
    chance_variance: float


def _pairings(trial: Trial) -> Marks:
    players, answers = trial["player"], trial["paired_with"]
    points = sum(player == answer for player, answer in zip(players, answers, strict=True))
    return Marks(points, len(players), chance.shuffled_mean(players, answers), *chance.pairing(players))


def _calls(trial: Trial) -> Marks:
    truths, calls = trial["is_person"], trial["called_human"]
    points = sum(truth == call for truth, call in zip(truths, calls, strict=True))
    sizes = list(Counter(trial["group"]).values()) if "group" in trial else [1] * len(calls)
    # Shuffling the judge's own calls gives no credit for always saying the commoner kind.
    expected = chance.shuffled_mean(truths, calls)
    return Marks(points, len(calls), expected, *chance.group_calls(sum(truths), sizes))


def _groups(trial: Trial) -> Marks:
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for group, player in zip(trial["group"], trial["player"], strict=True):
        groups[group][player] += 1
    clips = tuple(sorted(Counter(trial["player"]).values()))
    luck = chance.grouping(clips, tuple(sorted(group.total() for group in groups.values())))
    points = sum(max(group.values()) - 1 for group in groups.values())
    return Marks(points, sum(clips) - min(len(clips), len(groups)), luck.mean, *luck)


class ScoringRule(NamedTuple):
    name: Literal["M1", "M2", "G1", "G2"]
    meaning: str
    needs: tuple[str, ...]
    mark: Callable[[Trial], Marks]


RULES = {
    "matching": (
        ScoringRule("M1", "clips paired with the right player", ("player", "paired_with"), _pairings),
        ScoringRule("M2", "clips rightly called person or bot", ("is_person", "called_human"), _calls),
    ),
    "grouping": (
        ScoringRule("G1", "points for grouping one player's clips together", ("player", "group"), _groups),
        ScoringRule(
            "G2", "clips that fit the call of their group", ("is_person", "called_human", "group"), _calls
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
        conditions=called_human(table, "condition", context),
        players=called_human(table, "player", context),
    )


def _score(rows: pl.DataFrame, rule: ScoringRule, context: AnalysisContext) -> JudgeScore | None:
    known = rows.drop_nulls(["judge", *rule.needs])
    totals: defaultdict[str, list[Marks]] = defaultdict(list)
    for trial in known.group_by("judge", "trial", maintain_order=True).agg(rule.needs).to_dicts():
        totals[trial["judge"]].append(rule.mark(trial))
    marks = np.array([np.sum(trials, axis=0) for trials in totals.values()], float).reshape(
        -1, len(Marks._fields)
    )
    marks = marks[marks[:, Marks._fields.index("out_of")] > 0]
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
    mean["mean"] = within(mean["mean"], 0.0, usual)
    return JudgeScore(
        name=rule.name,
        meaning=rule.meaning,
        out_of=int(usual),
        points=mean,
        scores=sorted(points[full].astype(int).tolist()),
        chance_mean=float(means[full].mean()),
        chance_sd=sqrt(variances[full].mean()),
        expected=float(expected[full].mean()),
        comparison=against(skill, 0, plain, context, is_share=False),
    )
