"""With no real effect, or one just at the margin, tests reject at their stated rate."""

from functools import partial

import numpy as np
import pytest

from playalike.studies.analysis import classical, simulate
from playalike.studies.analysis.analyse import analyse
from playalike.studies.analysis.simulate import Panel, run_main_tests

STUDIES = 400
LOW, HIGH = 0.015, 0.085
"""About three standard errors from 0.05."""
UNLIKE, MANY = (
    Panel(judge_variance=0.2, interaction_variance=0.3),
    Panel(100, judge_variance=0.2, interaction_variance=0.3),
)
CLIPS = Panel(clips=6, judge_variance=0.1, interaction_variance=0.1, clip_variance=0.15)


def made_up(maker, studies=STUDIES):
    rng = np.random.default_rng(0)
    return [run_main_tests(maker(rng)) for _ in range(studies)]


def rates(studies, key, name=""):
    found = [study[name] for study in studies]
    return {
        basis: np.mean([comparison[basis][key] < 0.05 for comparison in found])
        for basis in ("plain", "by_judge", "by_clip")
        if found[0][basis]
    }


@pytest.mark.parametrize(
    ("maker", "key"),
    [
        (partial(simulate.pairwise, UNLIKE, 0.5), "p"),
        (partial(simulate.rating, UNLIKE, (6, 6)), "p"),
        (partial(simulate.substitution, UNLIKE, (0.7, 0.7)), "p"),
        (partial(simulate.pairwise, MANY, 0.6), "p_equivalence"),
        (partial(simulate.rating, MANY, (6.4, 5.5)), "p_equivalence"),
        (partial(simulate.substitution, MANY, (0.8, 0.7)), "p_equivalence"),
    ],
)
def test_judges_who_differ(maker, key):
    found = rates(made_up(maker), key)
    assert LOW <= found["by_judge"] <= HIGH
    assert found["plain"] > found["by_judge"]


@pytest.mark.parametrize(
    "maker", [partial(simulate.pairwise, CLIPS, 0.5), partial(simulate.rating, CLIPS, (6, 6))]
)
def test_clips_that_differ(maker):
    found = rates(made_up(maker), "p")
    assert LOW <= found["by_clip"] <= HIGH < found["by_judge"]


@pytest.mark.parametrize(("design", "scores"), [("matching", ("M1", "M2")), ("grouping", ("G1", "G2"))])
def test_sorters_with_a_bias_and_no_skill(design, scores):
    studies = made_up(partial(simulate.sorting, design, Panel(20, 1, judge_variance=0.3), 0, 0.8), 300)
    for score in scores:
        assert LOW <= rates(studies, "p", score)["by_judge"] <= 0.11, score


def test_the_rank_tests_of_ratings():
    rng = np.random.default_rng(0)
    studies = (rng.normal(5, 1.5, (STUDIES * 2, 20, 1)) + rng.normal(0, 1.5, (STUDIES * 2, 20, 4))).round()
    assert LOW <= np.mean([classical.friedman(blocks)["p"] < 0.05 for blocks in studies]) <= HIGH
    assert (
        LOW
        <= np.mean([classical.wilcoxon(blocks[:, 0] - blocks[:, 1])[1] < 0.05 for blocks in studies])
        <= HIGH
    )


def test_the_quick_way_gives_what_a_whole_analysis_does():
    rng = np.random.default_rng(0)
    for answers, part in (
        (simulate.pairwise(CLIPS, 0.6, rng), lambda findings: findings["pairwise"]),
        (simulate.rating(CLIPS, (6, 5), rng), lambda findings: findings["rating"]["items"][0]),
        (simulate.substitution(UNLIKE, (0.7, 0.6), rng), lambda findings: findings["substitution"]),
    ):
        quick, whole = run_main_tests(answers)[""], part(analyse(answers))["pairs"][0]["comparison"]
        for basis in ("plain", "by_judge", "by_clip"):
            assert quick[basis] == pytest.approx(whole[basis])
