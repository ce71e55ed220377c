"""What the judge's page says, and the same findings inside the clone report."""

import pytest
from report import made_up
from report.made_up import figure
from report.made_up_findings import bare_verdict, empty_verdict, leak, tell, verdict
from report.reading import DEBRIS, PEOPLE, text_of

from playalike.judge.wording import name_sides
from playalike.report import clones, words
from playalike.report.judgement import make_heat_map, render, summarise
from playalike.report.likeness import Strength, classify_strength, list_tells
from playalike.report.verdict import summarise as clone_verdict

HIGH = (0.9, 0.98, 1.0)


def said(made):
    return " ".join(summarise(made).sentences)


@pytest.mark.parametrize(
    ("score", "reference", "code"),
    [
        ((0.0, 0.1, 0.2), 0.96, "obvious"),
        ((0.0, 0.1, 0.6), 0.96, "told"),
        ((0.85, 0.9, 0.95), 0.96, "close"),
        ((0.85, 0.9, 0.95), None, "close"),
        ((0.85, 0.9, 0.95), 0.85, "level"),
        ((0.5, 1.0, 1.0), 0.96, "unclear"),
        (HIGH, 0.96, "untold"),
        ((None, 1.0, None), 0.96, "thin"),
    ],
)
def test_the_headline_rests_on_the_interval(score, reference, code):
    assert summarise(verdict(score, reference)).code == code


def test_of_very_many_candidates_the_page_lists_the_two_ends():
    made = verdict()
    made["resemblance"]["each"] = {f"player-{number:04}": number / 10_000 for number in range(10_000)}
    page = render(made)
    assert [f"player-{n:04}" in page for n in (0, 49, 50, 9949, 9950, 9999)] == [1, 1, 0, 0, 1, 1]
    assert "of 10,000 candidates" in text_of(page)


def test_a_high_score_is_not_flattered():
    alone, with_tells = verdict(HIGH, tells=[]), verdict(HIGH)
    assert "does not make them the same" in said(alone)
    assert (summarise(alone).tone, summarise(with_tells).tone) == ("good", "doubt")
    assert summarise(with_tells).headline.endswith("but they differ on 2 tells.")
    assert words.score(0.999) == "0.99"


def test_a_wide_interval_is_called_wide():
    assert "0.20 to 0.70, which is wide" in said(verdict((0.2, 0.4, 0.7)))
    assert "wide" not in said(verdict())


def test_a_kept_leak_comes_before_the_score_whatever_the_score():
    made = verdict(HIGH, leaks=[leak("obs.ping"), leak("after.rt", left_out=False)])
    assert (summarise(made).code, summarise(made).tone) == ("leak", "bad")
    assert "after.rt" in summarise(made).sentences[0]
    text = text_of(render(made))
    assert (
        text.index("1 leak kept")
        < text.index("With a leak kept")
        < text.index("in 19 runs of 20", text.index("With a leak kept"))
    )


def test_a_leak_left_out_is_named_and_spoils_nothing():
    made = verdict(leaks=[leak("act.move", value="timeout"), leak("after.rt")])
    assert summarise(made).code == "told"
    assert "“after.rt” and part of “act.move”" in said(made)
    assert "leak kept" not in text_of(render(made))


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        (figure(-0.8, 0.1), Strength.STRONG),
        (figure(0.4, 0.1), Strength.MODERATE),
        (figure(0.6, 0.5), Strength.WEAK),
        (figure(0.0, 0.1), Strength.LEVEL),
        (figure(0.6, 0.7), Strength.UNCLEAR),
        (figure(1.0), Strength.THIN),
    ],
)
def test_a_tell_is_only_as_strong_as_its_interval_allows(effect, expected):
    assert classify_strength(effect) is expected


@pytest.mark.parametrize(
    ("unit", "people", "candidates", "medians"),
    [
        ("share", (0.3, 0.2), (0.6, 0.1), ["30%", "60%"]),
        ("share", (0.002, 0.001), (0.004, 0.001), ["0.20%", "0.40%"]),
        ("bits", (1.58, 0.02), (1.57, 0.01), ["1.580", "1.570"]),
        ("ms", (1420.4, 200), (300, 60), ["1,420", "300"]),
    ],
)
def test_a_tell_has_the_digits_that_its_range_needs(unit, people, candidates, medians):
    [shown] = list_tells(verdict(tells=[tell("some", None, unit, people, candidates)]))
    assert [shown.written(side["median"]) for side in (shown.people, shown.candidates)] == medians


def test_tells_keep_their_order_and_the_unsupported_give_a_reason():
    text = text_of(render(verdict()))
    in_order = ["Idle share", "Reaction time", "Variety", "Action rate . The log has no times."]
    assert sorted(in_order, key=text.index) == in_order


@pytest.mark.parametrize(
    ("gap", "phrase"),
    [(figure(-4, 2), "clearly weaker"), (figure(-4, 5), "may be chance"), (figure(-4), "too few matches")],
)
def test_a_skill_gap_needs_an_interval_clear_of_zero(gap, phrase):
    assert phrase in said(verdict(skill=verdict()["skill"] | {"gap": gap}))


def test_resemblance_must_beat_chance():
    made = verdict()
    assert "clearly more like their own players" in said(made)
    made["resemblance"]["candidates"] = figure(0.45, 0.25)
    assert "not shown to be more like their own players" in said(made)


def test_one_odd_player_does_not_wash_out_the_heat_map():
    matrix = [[0.905] * 10 for _ in range(10)]
    matrix[0][1] = 0.1
    heat = make_heat_map(verdict()["fingerprints"] | {"matrix": matrix})
    assert [heat.double.depth(cosine) for cosine in (0.1, 0.95, 1.0)] == [0, 50, 100]


@pytest.mark.parametrize(
    ("kind", "name"), [("simulated", "simulated players"), ("unknown", "reference players")]
)
def test_only_people_are_called_people(kind, name):
    made = verdict(kind=kind, leaks=[leak()], warnings=[{"code": "few", "message": "Few people."}])
    assert name in summarise(made).headline
    assert name in summarise(made).sentences[-1]
    assert not PEOPLE.search(text_of(render(made)))


def test_rewording_spares_the_names_from_a_log():
    who = name_sides(verdict(kind="simulated"), "clone")
    assert (
        who.reworded("""Candidates pick "people" and obs.person more: 3 against people's 2.""")
        == """Clones pick "people" and obs.person more: 3 against simulated players’ 2."""
    )


@pytest.mark.parametrize("make", [bare_verdict, empty_verdict])
def test_what_is_missing_leaves_no_debris(make):
    assert not DEBRIS.search(text_of(render(make())))


def judged_clones(judgement):
    return made_up.quality(
        3, in_play=made_up.in_play([], made_up.comparison(9, 9, stalls=(5, 5))), likeness=judgement
    )


def test_the_clone_report_carries_the_judges_verdict():
    made = judged_clones(verdict(warnings=[{"code": "few", "message": "Few."}]))
    assert clone_verdict(made).headline.endswith("but can be told apart by a detector.")
    text = text_of(clones.render(made))
    in_order = ["Human-likeness 0.40", "Other people", "Few.", "Idle share", "real play 60%"]
    assert sorted(in_order, key=text.index) == in_order
    assert "likeness" not in text_of(clones.render(judged_clones(None)))


def test_the_clone_report_does_not_hide_a_kept_leak():
    made = judged_clones(verdict(leaks=[leak(left_out=False)]))
    assert "after.rt" in text_of(clones.render(made))
    assert "1 leak kept" in text_of(clones.render(made))
