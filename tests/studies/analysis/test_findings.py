"""What a study finds beside its main test."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from playalike.core.errors import InputError, Note
from playalike.studies.analysis import simulate
from playalike.studies.analysis.analyse import analyse
from playalike.studies.analysis.simulate import Panel, make_answers
from playalike.studies.analysis.terms import Terms
from playalike.studies.answers import JUDGES, MODELS, QUESTIONS


def asked(question, form, answers):
    rows = [(str(judge), question, "Well?", form, str(answer)) for judge, answer in enumerate(answers)]
    return pl.DataFrame([dict(zip(QUESTIONS, row, strict=False)) for row in rows], QUESTIONS)


def test_excluded_judges_are_left_out_everywhere_unless_asked_for():
    judges = [{"judge": "0", "excluded": "failed a check"}, {"judge": "1", "finished": False}]
    answers = replace(
        make_answers("substitution", judge=range(4), condition="people", kind="simulated", call="human"),
        judges=pl.DataFrame(judges, JUDGES),
        questions=asked("age", "number", [90, 20, 30, 40]),
        notes=[Note("odd", "Something was odd.")],
        is_dry_run=True,
    )
    usual, everyone = analyse(answers), analyse(answers, Terms(everyone=True))
    assert [usual["counts"][key] for key in ("judges", "left_out", "unfinished", "answers")] == [3, 1, 1, 3]
    assert usual["counts"]["excluded"] == [{"reason": "failed a check", "judges": 1}]
    assert [each["questions"][0]["mean"]["mean"]["value"] for each in (usual, everyone)] == [30, 45]
    assert (usual["is_dry_run"], usual["has_simulated_people"], usual["warnings"][0]) == (
        True,
        True,
        "Something was odd.",
    )
    assert (
        usual["data_hash"]
        == everyone["data_hash"]
        != analyse(replace(answers, table=answers.table[1:]))["data_hash"]
    )
    with pytest.raises(InputError, match="marked as excluded"):
        analyse(replace(answers, table=answers.table[:1]))


@pytest.mark.parametrize(
    ("judges", "share", "conclusion"),
    [(30, 0.8, "different"), (300, 0.5, "equivalent"), (1500, 0.55, "both"), (5, 0.5, "undecided")],
)
def test_each_conclusion(judges, share, conclusion):
    found = analyse(simulate.pairwise(Panel(judges), share, np.random.default_rng(1)))["pairwise"]
    (pair,) = found["pairs"]
    assert (pair["first"], pair["comparison"]["conclusion"]) == ("human", conclusion)
    assert found["accuracy"]["right"] == pair["rate"]


@pytest.mark.parametrize(("clips", "basis"), [(2, "by_judge"), (5, "by_clip")])
def test_clips_widen_the_interval_or_are_warned_of(clips, basis):
    findings = analyse(
        simulate.pairwise(Panel(100, clips=clips, clip_variance=0.4), 0.5, np.random.default_rng(0))
    )
    comparison = findings["pairwise"]["pairs"][0]["comparison"]
    assert comparison["basis"] == basis
    assert (comparison["difference"]["high"] > comparison["by_judge"]["high"]) == (basis == "by_clip")
    assert any("fewer than 3 clips" in warning for warning in findings["warnings"]) == (basis == "by_judge")


def test_a_result_that_rests_on_one_odd_clip_is_undecided_and_says_why():
    rows = {"judge": np.repeat(range(60), 3), "first_clip": list("abc") * 60, "second_clip": list("xyz") * 60}
    chosen = ["human", "human", "bot", "human", "bot", "human"] * 30
    findings = analyse(make_answers("pairwise", **rows, first="human", second="bot", chosen=chosen))
    comparison = findings["pairwise"]["pairs"][0]["comparison"]
    assert (comparison["by_judge"]["p"] < 0.001, comparison["conclusion"]) == (True, "undecided")
    assert any("More clips" in warning for warning in findings["warnings"])


def test_side_bias_is_not_a_good_condition_that_mostly_came_first():
    first, second = ["a", "a", "a", "b"] * 30, ["b", "b", "b", "a"] * 30
    rows = {"judge": np.repeat(range(30), 4), "first": first, "second": second}
    fair, biased = (
        analyse(make_answers("pairwise", **rows, chosen=chosen))["pairwise"]["side_bias"]
        for chosen in ("a", first)
    )
    assert (fair["rate"]["share"]["value"], fair["comparison"]["p"]) == pytest.approx((0.75, 1))
    assert biased["comparison"]["conclusion"] == "different"


def test_accuracy_by_sureness_and_reasons_by_theme():
    answers = make_answers(
        "pairwise",
        judge=range(4),
        first="clone",
        second="ana",
        first_kind="bot",
        second_kind="human",
        chosen=["ana", "ana", "clone", "ana"],
        sureness=[5, 5, 1, 1],
    )
    rows = [
        ("0", "1", "varied and sloppy", "variety", "human", True, False),
        ("0", "1", "varied and sloppy", "inaccuracy", "human", True, False),
        ("2", "1", "samey", "variety", "bot", False, True),
        ("3", "1", "a hunch", None, "human", True, False),
    ]
    columns = ["judge", "trial", "reason", "theme", "verdict", "is_right", "is_corrected"]
    found = analyse(answers, reasons=pl.DataFrame(rows, columns, orient="row"))["pairwise"]
    assert (found["pairs"][0]["first"], found["pairs"][0]["first_chosen"]) == ("clone", 1)
    assert [(each["sureness"], each["right"]["count"]) for each in found["accuracy"]["by_sureness"]] == [
        (1, 1),
        (5, 2),
    ]
    reasons = found["reasons"]
    assert [reasons[key] for key in ("total", "without_theme", "corrected")] == [3, 1, 1]
    assert [tuple(theme.values()) for theme in reasons["themes"]] == [
        ("variety", 2, 1, 1, 1, 0, 0, 1, 0, 0, 0),
        ("inaccuracy", 1, 1, 0, 1, 0, 0, 0, 0, 0, 0),
    ]
    assert reasons["texts"][0]["themes"] == ["variety", "inaccuracy"]


@pytest.mark.parametrize("design", ["matching", "grouping"])
def test_always_saying_human_beats_the_coin_and_shows_no_skill(design):
    found = analyse(simulate.sorting(design, Panel(60, 2), 0, 1, np.random.default_rng(0)))["sorting"]
    calls = found["scores"][1]
    assert calls["points"]["mean"]["value"] == pytest.approx(0.6 * calls["out_of"]) == calls["expected"]
    assert calls["comparison"]["plain"]["p"] < 0.001
    assert calls["comparison"]["conclusion"] == "equivalent"
    assert [player["rate"]["share"]["value"] for player in found["players"]] == [1] * 5


def test_a_judges_ratings_of_one_condition_count_once():
    answers = make_answers("rating", judge=list("aaabc"), condition="bot", rating=[9, 9, 9, 1, 2], points=10)
    rating = analyse(answers)["rating"]["items"][0]["conditions"][0]["rating"]
    assert (rating["count"], rating["mean"]["value"], rating["sd"]) == pytest.approx((3, 4, 19**0.5))


def test_scales_between_those_who_spotted_a_swap_and_those_who_missed_one():
    spotted, missed, unswapped = [7, 6, 5, 7, 6], [1, 4, 2, 5, 1, 3], [7, 7]
    calls, accuracies = ["bot"] * 5 + ["human"] * 6 + ["bot"] * 2, [0.5, 0.7, 0.6, 0.9, 0.8]
    answers = replace(
        make_answers(
            "substitution", judge=range(13), condition="dpbm", call=calls, swapped=np.arange(13) < 11
        ),
        questions=asked("suspected", "scale", spotted + missed + unswapped),
        models=pl.DataFrame(
            [(str(n), n, 2.0, each, 0.4) for n, each in enumerate(accuracies)], MODELS, orient="row"
        ),
    )
    found = analyse(answers)["substitution"]
    (scale,) = found["scales"]
    assert (found["spotted"]["count"], found["spotted"]["total"]) == (5, 11)
    for name, is_pooled in (("student", True), ("welch", False)):
        known = stats.ttest_ind(spotted, missed, equal_var=is_pooled)
        assert tuple(scale[name].values()) == pytest.approx((known.statistic, known.df, known.pvalue))
    assert scale["cohens_d"]["value"] == pytest.approx(scale["student"]["value"] * (1 / 5 + 1 / 6) ** 0.5)
    assert scale["comparison"]["p"] == pytest.approx(scale["welch"]["p"])
    assert found["models"]["accuracy"]["sd"] == pytest.approx(np.std(accuracies, ddof=1))
    assert found["models"]["accuracy_with_decisions"]["r"]["value"] == pytest.approx(0.8)


def test_questions_and_experience():
    answers = make_answers(
        "substitution", judge=range(12), condition="bot", kind="bot", call=["human"] * 6 + ["bot"] * 6
    )
    questions = [
        asked("experience", "choice", ["none"] * 5 + ["lots"] * 7),
        asked("why", "text", ["=1+1", " "]),
    ]
    findings = analyse(replace(answers, questions=pl.concat(questions)))
    assert findings["questions"][0]["counts"] == [
        {"answer": "lots", "count": 7},
        {"answer": "none", "count": 5},
    ]
    assert findings["questions"][1]["texts"] == ["=1+1"]
    assert [group["accuracy"]["mean"]["value"] for group in findings["experience"]["groups"]] == [6 / 7, 0]
    assert findings["experience"]["kruskal"]["p"] < 0.01
    hours = analyse(replace(answers, questions=asked("experience", "number", range(12))))["experience"]
    assert hours["spearman"]["r"]["value"] > 0.8


def test_krippendorffs_worked_example():
    coders = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    rows = [
        (judge, clip, int(mark))
        for judge, marks in enumerate(coders)
        for clip, mark in enumerate(marks)
        if mark != "."
    ]
    judges, clips, ratings = zip(*rows, strict=True)
    (found,) = analyse(make_answers("rating", judge=judges, clip=clips, condition="bot", rating=ratings))[
        "agreement"
    ]
    assert (round(found["alpha"], 3), found["units"], found["judges"]) == (0.849, 11, 4)


def test_judges_beside_the_detector():
    calls = {"a": "hhhh", "b": "hhhb", "c": "hbbb", "d": "bbbb"}
    answers = make_answers(
        "matching",
        judge=list(range(4)) * 4,
        clip=np.repeat(list(calls), 4),
        kind=np.repeat(["human", "bot", "human", "bot"], 4),
        detector=np.repeat([0.1, 0.7, 0.2, 0.9], 4),
        call=["human" if call == "h" else "bot" for call in "".join(calls.values())],
    )
    found = analyse(answers)["detector"]
    assert [clip["judges"] for clip in found["clips"]] == [1, 0.75, 0.25, 0]
    assert (found["spearman"]["r"]["value"], found["agree"]["count"]) == pytest.approx((0.8, 10))
    assert (found["judges_accuracy"], found["detector_accuracy"]) == (10 / 16, 1)
    assert (found["judges_auc"], found["detector_auc"]) == (0.75, 1)


def test_the_detector_chooses_the_clip_less_like_a_bot():
    sides = {"first": "bot", "second": "human", "first_kind": "bot", "second_kind": "human"}
    clips = {"first_clip": "a", "second_clip": "b", "first_detector": 0.9, "second_detector": 0.6}
    found = analyse(
        make_answers("pairwise", judge=range(4), chosen=["human"] * 3 + ["bot"], **sides, **clips)
    )["detector"]
    assert (found["agree"]["count"], found["judges_accuracy"], found["detector_accuracy"]) == (3, 0.75, 1)


@pytest.mark.parametrize(("players", "is_warned"), [("abcd", False), ("abab", True)])
def test_players_are_counted_over_both_places_in_a_pair(players, is_warned):
    a, b, c, d = players
    answers = make_answers(
        "pairwise",
        judge=range(4),
        first=["human", "human", "bot", "bot"],
        second=["bot", "bot", "human", "human"],
        first_kind=["human", "human", "bot", "bot"],
        second_kind=["bot", "bot", "human", "human"],
        first_player=[a, b, "x", "x"],
        second_player=["x", "x", c, d],
        chosen="human",
    )
    assert any("named players" in warning for warning in analyse(answers)["warnings"]) == is_warned
