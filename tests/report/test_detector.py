"""What the detector's page says."""

import pytest
from report.made_up_findings import bare_training, leak, no_bots, performance, rung, training
from report.reading import DEBRIS, PEOPLE, text_of

from playalike.report.detector import render, summarise

NEARLY_ALL = (0.92, 0.95, 0.98)


def said(made):
    return " ".join(summarise(made).sentences)


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({}, "strong"),
        ({"rungs": [rung(100, (0.7, 0.95, 1.0))]}, "partial"),
        ({"rungs": [rung(100, NEARLY_ALL), rung(200, (0.2, 0.3, 0.4))]}, "weak"),
        ({"rungs": [rung(100, NEARLY_ALL, (0.03, 0.05, 0.08))]}, "overshoots"),
        ({"rungs": [rung(100, NEARLY_ALL, enough=False)]}, "thin"),
        ({"rungs": [rung(100, (None, 1.0, None))]}, "thin"),
        ({"performance": performance(auc=0.6, margin=0.15)}, "chance"),
        ({"leaks": [leak(left_out=False)]}, "leak"),
        ({"leaks": [leak()]}, "strong"),
    ],
)
def test_the_headline_rests_on_the_most_play_measured(changes, code):
    assert summarise(training(**changes)).code == code


def test_the_summary_gives_the_bad_news_with_the_good():
    assert summarise(training()).headline.endswith("but can miss a kind that it has not seen.")
    sentences = said(training())
    assert "falsely accuses 1.0% (0.2% to 3.0%) of the people" in sentences
    assert "no verdict on fewer than 100 decisions" in sentences
    assert "If 1% of accounts are bots and the rate holds, 49%" in sentences
    assert "worst on “copycat”, catching 20%" in sentences
    assert "may miss a new one" in said(training(unseen_kinds=[]))


def test_a_high_rate_on_few_bots_is_neither_promised_nor_belittled():
    made = training(rungs=[rung(100, (0.7, 1.0, 1.0))], unseen_kinds=[])
    assert summarise(made).headline == "This detector seems to catch nearly all of these bots."


def test_suspects_are_offered_as_the_cause_of_an_overshoot_only_if_there_are_enough():
    made = training(rungs=[rung(100, NEARLY_ALL, (0.03, 0.1, 0.25))])
    made["people"] = made["people"] | {"players": 10}
    assert summarise(made).headline.endswith("unless some are mislabelled bots.")
    assert "correct any that are wrong" in said(made)
    made["people"]["players"] = 1000
    assert summarise(made).headline.endswith("than was asked.")


def test_of_very_many_suspects_the_page_lists_the_likeliest():
    suspects = [{"player": f"player-{n:04}", "bot_probability": 0.9, "reasons": []} for n in range(1500)]
    text = text_of(render(training(suspects=suspects)))
    assert text.count("player-") == 50
    assert "the likeliest 50 of 1,500 accounts" in text


def test_every_rung_and_suspect_is_on_the_page():
    text = text_of(render(training()))
    assert "25 Not enough to say 20.0% 10.0% to 30.0%" in text
    assert "100 70.0% 60.0% to 80.0% 1.0% 0.2% to 3.0%" in text
    assert "ana 98% chance of a bot Repeats less than people." in text


def test_with_no_bots_nobody_is_accused():
    assert summarise(no_bots()).code == "outliers"
    text = text_of(render(no_bots()))
    assert "ana Repeats less than people." in text
    assert not [word for word in ("accuse", "caught", "AUC", "chance of a bot") if word in text]


@pytest.mark.parametrize("make", [training, no_bots])
@pytest.mark.parametrize("kind", ["simulated", "unknown"])
def test_only_people_are_called_people(make, kind):
    assert not PEOPLE.search(text_of(render(make(kind=kind))))


@pytest.mark.parametrize("make", [bare_training, no_bots])
def test_what_is_missing_leaves_no_debris(make):
    assert not DEBRIS.search(text_of(render(make())))
