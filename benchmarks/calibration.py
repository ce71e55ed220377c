"""On made-up judges, a study's tests must keep their stated rate, and its planned size its stated power."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import pi, sin

import numpy as np

from benchmarks.common import Table
from playalike.studies.analysis import simulate
from playalike.studies.analysis.findings import Comparison
from playalike.studies.analysis.simulate import Panel, run_main_tests
from playalike.studies.analysis.size import plan_sample_size
from playalike.studies.answers import Answers

STUDIES, ALPHA, POWER = 2000, 0.05, 0.8
MOST_FALSE, LEAST_POWER = 0.065, 0.77
"""About three standard errors from the stated rates."""
Maker = Callable[[np.random.Generator], Answers]

ALIKE, UNLIKE, FEW = (
    Panel(),
    Panel(judge_variance=0.2, interaction_variance=0.2),
    Panel(judges=8, judge_variance=0.2, interaction_variance=0.2),
)
MANY = Panel(judges=100, judge_variance=0.2, interaction_variance=0.2)
CLIPS = Panel(clips=6, judge_variance=0.1, interaction_variance=0.1, clip_variance=0.15)
MANY_CLIPS = Panel(judges=100, clips=20, judge_variance=0.1, interaction_variance=0.1, clip_variance=0.15)
SORTERS = Panel(answers_each=2, judge_variance=0.3)
NO_EFFECT: dict[str, Maker] = {
    "pairwise, 30 judges who are alike": partial(simulate.pairwise, ALIKE, 0.5),
    "pairwise, 30 judges": partial(simulate.pairwise, UNLIKE, 0.5),
    "pairwise, 8 judges": partial(simulate.pairwise, FEW, 0.5),
    "pairwise, 30 judges, 6 clips that differ": partial(simulate.pairwise, CLIPS, 0.5),
    "pairwise, 30 judges, 3 clips that differ": partial(simulate.pairwise, replace(CLIPS, clips=3), 0.5),
    "matching, 30 judges who favour “human”": partial(simulate.sorting, "matching", SORTERS, 0, 0.8),
    "grouping, 30 judges who favour “human”": partial(simulate.sorting, "grouping", SORTERS, 0, 0.8),
    "rating, 30 judges": partial(simulate.rating, UNLIKE, (6, 6)),
    "rating, 30 judges, 6 clips that differ": partial(simulate.rating, CLIPS, (6, 6)),
    "substitution, 30 judges": partial(simulate.substitution, UNLIKE, (0.5, 0.5)),
    "substitution, 30 judges, rates of 0.85": partial(simulate.substitution, UNLIKE, (0.85, 0.85)),
}
AT_MARGIN: dict[str, Maker] = {
    "pairwise, 100 judges": partial(simulate.pairwise, MANY, 0.6),
    "pairwise, 100 judges, 20 clips that differ": partial(simulate.pairwise, MANY_CLIPS, 0.6),
    "rating, 30 judges": partial(simulate.rating, UNLIKE, (6.4, 5.5)),
    "substitution, 100 judges": partial(simulate.substitution, MANY, (0.85, 0.75)),
}


def run(studies: int = STUDIES) -> Table:
    table = Table(("truth", "study", "finding", "plain", "by judge", "by judge and clip", "target"))
    for truth, finding, key, makers in (
        ("no effect", "a difference", "p", NO_EFFECT),
        ("at the margin", "equivalence", "p_equivalence", AT_MARGIN),
    ):
        for name, maker in makers.items():
            for score, found in _repeat(maker, studies).items():
                rates = [_rate(found, basis, key) for basis in ("plain", "by_judge", "by_clip")]
                cells = ["" if rate is None else f"{rate:.3f}" for rate in rates]
                table.add(truth, name + score, finding, *cells, ALPHA)
                soundest = next(rate for rate in rates[::-1] if rate is not None)
                table.require(soundest <= MOST_FALSE, f"the stated rate for {name}{score}, {truth}")
    for design in ("pairwise", "rating", "substitution"):
        planned = plan_sample_size(design, conditions=2)
        for truth, finding, key, judges, gap in (
            ("a difference of 0.15", "a difference", "p", planned["judges_for_difference"], 0.15),
            ("no effect", "equivalence", "p_equivalence", planned["judges_for_equivalence"], 0),
        ):
            # Cutting an impression in two weakens its correlation, which the sine undoes.
            panel = Panel(judges, planned["answers_each"], judge_variance=sin(pi / 2 * planned["likeness"]))
            maker = {
                "pairwise": partial(simulate.pairwise, panel, 0.5 + gap),
                "rating": partial(simulate.rating, panel, (5.5 + 4.5 * gap, 5.5 - 4.5 * gap)),
                "substitution": partial(simulate.substitution, panel, (0.5 + gap / 2, 0.5 - gap / 2)),
            }[design]
            power = _rate(_repeat(maker, studies)[""], "by_judge", key) or 0
            table.add(truth, f"{design}, the {judges} judges planned", finding, "", f"{power:.3f}", "", POWER)
            table.require(power >= LEAST_POWER, f"the planned power for {finding} in {design}")
    _add_clips(table, studies)
    print(table.markdown(), end="\n\n", flush=True)
    return summarise(table)


def summarise(table: Table) -> Table:
    """The range of the rates for each truth and finding. A conclusion rests on a row's last test."""
    groups: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for truth, _, finding, plain, by_judge, by_clip, target in table.rows:
        # Only the rows on few clips have no target.
        key = truth if target else f"{truth}, with 3 to 20 clips", finding
        groups.setdefault(key, []).append((plain, by_clip or by_judge))
    summary = Table(("truth", "finding", "a plain test", "ours"), missed=table.missed)
    for key, rates in groups.items():
        summary.add(
            *key, *(f"{min(each)} to {max(each)}" if any(each) else "" for each in zip(*rates, strict=True))
        )
    return summary


def _add_clips(table: Table, studies: int) -> None:
    """What the planned size, which counts on many clips, gives with few. There is no target."""
    planned = plan_sample_size("pairwise", conditions=2)
    judges, leaning = planned["judges_for_difference"], sin(pi / 2 * planned["likeness"])
    for clips in (3, 6, 20):
        panel = Panel(judges, planned["answers_each"], clips, leaning)
        found = _repeat(partial(simulate.pairwise, panel, 0.65), studies)[""]
        cells = [f"{_rate(found, basis, 'p'):.3f}" for basis in ("by_judge", "by_clip")]
        study = f"pairwise, the {judges} judges planned, {clips} clips that are alike"
        table.add("a difference of 0.15", study, "a difference", "", *cells, "")


def _repeat(maker: Maker, studies: int) -> dict[str, list[Comparison]]:
    """The main comparison of each study, or that of each of its scores."""
    rng, found = np.random.default_rng(0), {}
    for _ in range(studies):
        for name, comparison in run_main_tests(maker(rng)).items():
            found.setdefault(name and f": {name}", []).append(comparison)
    return found


def _rate(found: list[Comparison], basis: str, key: str) -> float | None:
    rejections = [comparison[basis][key] < ALPHA for comparison in found if comparison[basis]]
    return sum(rejections) / len(found) if rejections else None
