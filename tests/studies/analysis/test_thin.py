"""Little, odd or broken data gives plain JSON and says what is missing."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from playalike.core.errors import InputError
from playalike.studies.analysis import simulate
from playalike.studies.analysis.analyse import analyse
from playalike.studies.analysis.simulate import Panel, make_answers
from playalike.studies.answers import ANSWERS, DESIGNS, MODELS, QUESTIONS, Answers

pytestmark = pytest.mark.filterwarnings("error")
ROUNDS = 40


def made(design, judges, rng):
    panel = Panel(judges, 2, clips=3)
    if design == "pairwise":
        answers = simulate.pairwise(panel, 0.6, rng)
    elif design == "rating":
        answers = simulate.rating(panel, (7, 5, 5), rng)
    elif design == "substitution":
        answers = simulate.substitution(panel, (0.7, 0.5, 0.3), rng)
    else:
        answers = simulate.sorting(design, panel, 0.3, 0.5, rng)
    rows = len(answers.table)
    extras = {name: rng.random(rows) for name in answers.table.columns if "detector" in name}
    extras |= {
        name: rng.random(rows) < 0.5 for name in answers.table.columns if name in ("swapped", "sureness")
    }
    asked = [
        (str(judge), question, None, form, rng.choice(["1", "1", "4", "nan", "1e308", "often", ""]))
        for judge in range(judges)
        for question, form in (("experience", "choice"), ("odd", "scale"), ("age", "number"), ("why", "text"))
    ]
    models = [(str(judge), 10 * judge, 1.0, rng.choice([0.5, 0.7, np.nan]), None) for judge in range(judges)]
    return replace(
        answers,
        table=answers.table.with_columns(**extras).cast(ANSWERS[design]),
        questions=pl.DataFrame([dict(zip(QUESTIONS, row, strict=False)) for row in asked], QUESTIONS),
        models=pl.DataFrame(models, MODELS, orient="row"),
    )


def spoilt(table, rng):
    """Some of the rows, with a column or two blank, patchy or all alike."""
    table = table.sample(
        int(rng.choice([1, min(2, len(table)), len(table) // 2 + 1, len(table), len(table)])), seed=0
    )
    for name in rng.choice(table.columns, 2):
        column = table[name]
        patchy = column.clone().scatter(np.flatnonzero(rng.random(len(table)) < 0.3), None)
        ways = [column.clear(len(table)), patchy, column.new_from_index(0, len(table))]
        table = table.with_columns(ways[rng.integers(3)])
    return table


def is_plain(value):
    if type(value) is dict:
        return all(map(is_plain, value.values()))
    return (
        all(map(is_plain, value))
        if type(value) is list
        else type(value) in (str, int, float, bool, type(None))
    )


@pytest.mark.parametrize("design", DESIGNS)
def test_spoilt_answers_give_plain_json(design):
    rng, refusals = np.random.default_rng(0), []
    for _ in range(ROUNDS):
        answers = made(design, int(rng.choice([1, 2, 3, 8])), rng)
        try:
            findings = analyse(replace(answers, table=spoilt(answers.table, rng)))
        except InputError as error:
            refusals.append(str(error))
            continue
        assert is_plain(findings)
        assert json.loads(json.dumps(findings, allow_nan=False)) == findings
    assert len(refusals) < ROUNDS / 2
    assert all("No row holds a whole answer" in refusal for refusal in refusals)


@pytest.mark.parametrize("design", DESIGNS)
def test_no_answers_is_an_error(design):
    with pytest.raises(InputError, match="no answers"):
        analyse(Answers(design, pl.DataFrame(schema=ANSWERS[design])))


def test_one_judge_decides_nothing_however_often_they_answer():
    findings = analyse(
        make_answers("pairwise", judge=["ana"] * 50, first="human", second="bot", chosen="human")
    )
    comparison = findings["pairwise"]["pairs"][0]["comparison"]
    assert comparison["plain"]["p"] < 1e-9
    assert (comparison["basis"], comparison["conclusion"]) == (None, "undecided")
    assert any("at least 3 judges" in warning for warning in findings["warnings"])


@pytest.mark.parametrize(("judges", "conclusion"), [(3, "undecided"), (60, "equivalent")])
def test_answers_that_are_all_alike_show_equivalence_only_from_enough_judges(judges, conclusion):
    rows = {"judge": np.repeat(range(judges), 2), "condition": ["a", "b"] * judges}
    calls = analyse(make_answers("substitution", **rows, call="human"))["substitution"]
    ratings = analyse(make_answers("rating", **rows, rating=4, points=7))["rating"]["items"][0]
    assert [found["pairs"][0]["comparison"]["conclusion"] for found in (calls, ratings)] == [conclusion] * 2
    assert (calls["overall"], ratings["friedman"]) == (None, None)


def test_a_ranking_survives_clean_sweeps_and_separate_groups():
    first, second = ["a", "b", "x"] * 20, ["b", "c", "y"] * 20
    findings = analyse(
        make_answers("pairwise", judge=np.repeat(range(20), 3), first=first, second=second, chosen=first)
    )
    ranking = findings["pairwise"]["ranking"]
    assert [(each["condition"], each["group"]) for each in ranking] == list(
        zip("abcxy", (1, 1, 1, 2, 2), strict=True)
    )
    assert [each["strength"]["value"] / np.log(41) for each in ranking] == pytest.approx(
        [1, 0, -1, 0.5, -0.5], abs=1e-6
    )
    assert all(each["strength"]["high"] - each["strength"]["low"] > 1 for each in ranking)
    assert any("2 groups" in warning for warning in findings["warnings"])


def test_incomplete_blocks_and_unfinished_trials_are_named():
    rng = np.random.default_rng(0)
    ratings = simulate.rating(Panel(6, 1), (7, 5, 3), rng)
    findings = analyse(replace(ratings, table=ratings.table[:-1]))
    item = findings["rating"]["items"][0]
    assert (item["friedman"]["judges"], [pair["wilcoxon"]["judges"] for pair in item["pairs"]]) == (
        5,
        [6, 5, 5],
    )
    assert any("leaves out 1 judge" in warning for warning in findings["warnings"])
    matches = simulate.sorting("matching", Panel(6, 2), 1, 0.5, rng)
    findings = analyse(replace(matches, table=matches.table[:-5]))
    assert [score["scores"] for score in findings["sorting"]["scores"]] == [[10] * 5] * 2
    assert any("not out of 10" in warning for warning in findings["warnings"])
