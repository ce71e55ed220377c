"""A study of the planned size has the stated power."""

from math import pi, sin

import numpy as np
import pytest

from playalike.core.errors import InputError
from playalike.studies.analysis import simulate
from playalike.studies.analysis.simulate import Panel, run_main_tests
from playalike.studies.analysis.size import plan_sample_size
from playalike.studies.template import render_template

STUDIES = 250


def power(make, key, level=0.05, name="", studies=STUDIES):
    rng = np.random.default_rng(0)
    return np.mean([run_main_tests(make(rng))[name][key] < level for _ in range(studies)])


@pytest.mark.parametrize("design", ["pairwise", "rating", "substitution"])
@pytest.mark.parametrize(
    ("goal", "gap", "key"), [("difference", 0.15, "p"), ("equivalence", 0, "p_equivalence")]
)
def test_the_planned_power_is_reached_and_not_far_exceeded(design, goal, gap, key):
    planned = plan_sample_size(design)
    # Cutting an impression in two weakens its correlation, which the sine undoes.
    panel = Panel(
        planned[f"judges_for_{goal}"],
        planned["answers_each"],
        judge_variance=sin(pi / 2 * planned["likeness"]),
    )
    truth = {
        "pairwise": 0.5 + gap,
        "rating": (5.5 + 4.5 * gap, 5.5 - 4.5 * gap),
        "substitution": (0.5 + gap / 2, 0.5 - gap / 2),
    }[design]
    level = 0.05 / planned["comparisons"] if gap else 0.05
    assert 0.73 <= power(lambda rng: getattr(simulate, design)(panel, truth, rng), key, level) <= 0.92


@pytest.mark.parametrize(("design", "score"), [("matching", "M1"), ("matching", "M2"), ("grouping", "G1")])
def test_sorting_tasks_reach_at_least_the_planned_power(design, score):
    def maker(judges, skill):
        panel = Panel(judges, plan_sample_size(design)["answers_each"], judge_variance=0.1)
        return lambda rng: simulate.sorting(design, panel, skill, 0.5, rng)

    gap = run_main_tests(maker(1500, 0.3)(np.random.default_rng(1)))[score]["difference"]["value"]
    planned = plan_sample_size(design, difference=gap)
    assert power(maker(planned["judges_for_difference"], 0.3), "p", 0.025, score, 100) >= 0.75
    assert power(maker(planned["judges_for_equivalence"], 0), "p_equivalence", 0.05, score, 60) >= 0.75


def test_a_textbook_size():
    # A one-sample t-test needs 34 people to find half a standard deviation.
    assert (
        plan_sample_size("pairwise", difference=0.25, answers_each=1, conditions=2)["judges_for_difference"]
        == 34
    )


def test_more_answers_help_less_when_they_are_alike():
    def judges(each, likeness):
        return plan_sample_size("pairwise", answers_each=each, likeness=likeness)["judges_for_equivalence"]

    assert judges(10, 0) < judges(10, 0.5) < judges(1, 0.5) == judges(1, 0)


@pytest.mark.parametrize(
    ("design", "settings", "message"),
    [
        ("ratings", {}, 'Did you mean "rating"'),
        ("pairwise", {"difference": 0.6}, "below 0.5"),
        ("rating", {"likeness": float("nan")}, "likeness"),
        ("rating", {"answers_each": 0}, "answers each"),
        ("rating", {"margin": 1e-6}, "larger margin"),
    ],
)
def test_bad_settings_are_named(design, settings, message):
    with pytest.raises(InputError, match=message):
        plan_sample_size(design, **settings)


@pytest.mark.parametrize(("conditions", "each"), [(2, 9), (3, 3), (5, 1)])
def test_the_plan_is_for_the_study_that_would_be_made(conditions, each):
    trials = each * conditions * (conditions - 1) // 2
    assert plan_sample_size("pairwise", conditions=conditions)["answers_each"] == each
    assert f"trials = {trials} " in render_template("pairwise", 0, conditions, None, False)
