"""What the verdict and the page say of tuned clones."""

import csv
import io

import pytest
from report import made_up, made_up_findings
from report.made_up import comparison, standing, tuned
from report.reading import DEBRIS, PEOPLE, details_of, text_of

from playalike.report.clones import render
from playalike.report.roster import as_csv, make_roster
from playalike.report.verdict import summarise

LOW, HIGH = made_up_findings.verdict((0.3, 0.4, 0.5)), made_up_findings.verdict((0.85, 0.92, 1.0))
LEVEL = comparison(17.6, 17.3, stalls=(14, 15))


def told(made):
    return text_of(render(made))


@pytest.mark.parametrize(
    ("unseen", "likeness", "headline", "tone"),
    [
        (
            LEVEL,
            HIGH,
            "In matches that they never saw, the clones score about as much as the people.",
            "good",
        ),
        (LEVEL, LOW, "but can be told apart by a detector.", "doubt"),
        (comparison(17.6, 17.3), None, "but stall longer.", "doubt"),
        (comparison(17.6, 10), None, "never saw, the clones score 57% as much as the people.", "doubt"),
        (comparison(17.6, 25), None, "never saw, the clones score 142% as much as the people.", "doubt"),
        (
            comparison(17.6, 10, spread=20),
            None,
            "as the people, a gap that may be chance.",
            "none",
        ),
        (
            comparison(17.6, 10, spread=20),
            LOW,
            "chance, and can be told apart by a detector.",
            "doubt",
        ),
        (comparison(17.6, 5, spread=20), None, "whether the clones play as well as the people.", "none"),
        (comparison(spread=None), None, "to say whether the clones will play like the people.", "none"),
    ],
)
def test_the_headline_rests_on_unseen_matches(unseen, likeness, headline, tone):
    said = summarise(tuned(overall=LEVEL, unseen=unseen, likeness=likeness))
    assert "left out of all training" in said.sentences[0]
    assert said.headline.endswith(headline)
    assert (said.tone, said.code) == (tone, "personal")


@pytest.mark.parametrize(
    ("score", "before", "after", "phrases", "helped"),
    [
        (17.3, LOW, HIGH, ["from 10.2 to 17.3 soups, closer to", "raised human-likeness from 0.40"], True),
        (17.3, HIGH, LOW, ["closer to the recorded 17.6", "lowered human-likeness from 0.92"], True),
        (10.5, LOW, LOW, ["did not clearly change the score", "not clearly change human-likeness"], False),
        (4.0, None, None, ["to 4.0 soups, further from"], False),
        (30.0, None, None, ["to 30.0 soups, further from"], False),
    ],
)
def test_the_page_says_what_tuning_changed(score, before, after, phrases, helped):
    made = tuned(overall=comparison(17.6, score), plain_likeness=before, likeness=after)
    made["tuning"]["plain_in_play"]["players"] = made["in_play"]["players"]
    text = told(made)
    assert all(phrase in text for phrase in phrases)
    assert ("did not help" not in text) == helped
    assert "--method gail" not in text


def test_where_the_mean_cannot_move_the_verdict_goes_player_by_player():
    def race(winner):
        players = {"ana": comparison(10, winner, spread=0.5), "bo": comparison(4, 14 - winner, spread=0.5)}
        return made_up.in_play([], comparison(7, 7, stalls=(14, 14))) | {"players": players}

    matched, level = (tuned(plain_in_play=race(7)) | {"in_play": race(winner)} for winner in (9.8, 7))
    assert "its player’s from 3.0 to 0.20 soups" in told(matched)
    assert summarise(matched).tone == "good"
    assert summarise(level).headline.endswith("but clearly miss the scores of 2 players.")


def test_matches_that_were_aimed_at_are_called_so_and_earn_no_praise():
    said = summarise(tuned(overall=LEVEL, unseen=None))
    assert said.headline == "In matches that they learnt from, the clones score about as much as the people."
    assert said.tone == "fair"


def test_too_few_unseen_matches_do_not_hide_poor_play_in_the_others():
    said = summarise(tuned(overall=comparison(17.6, 5), unseen=comparison(spread=None, matches=2)))
    assert said.headline.endswith("never saw, the clones score 58% as much as the people.")
    assert "a small one" in said.sentences[0]
    lucky = summarise(tuned(overall=comparison(17.6, 5), unseen=LEVEL))
    assert lucky.headline.endswith("but score less in the matches that they learnt from.")


def test_a_leak_still_takes_the_headline():
    made = tuned() | {"held_out": standing(0.01), "warnings": [{"code": "giveaway", "message": "Look."}]}
    assert "give the actions away" in summarise(made).headline


def test_play_comes_first_with_all_three_sides():
    made = tuned(3, likeness=HIGH, plain_likeness=LOW)
    page = render(made)
    text = text_of(page)
    in_order = [
        "In 9 matches left out of all training",
        "Unseen matches 9 matches People 18.1",
        "practice aimed at their recorded scores",
        "People 17.6 16.1 to 19.1 Plain clones 10.2 8.7 to 11.7 Tuned clones 17.3",
        "0.40 The plain clones",
        "0.92 The tuned clones",
        "Tuning ran for all of its 2,000,000 steps (5 minutes).",
        "clones.at_strength(0.5)",
        "−0.5 15.9",
        "Guessing the next action",
    ]
    places = [text.index(part) for part in in_order]
    assert places == sorted(places)
    plain = made["tuning"]["plain_in_play"]["players"]["player 2"]["clone"]["score"]["value"]
    assert f"Plain clone {plain:.1f}" in details_of(page)[1]
    row = list(csv.DictReader(io.StringIO(as_csv(make_roster(made)))))[1]
    assert float(row["plain_clone_score"]) == pytest.approx(plain, abs=1e-4)


def test_divergence_is_a_warning():
    made = tuned(stopped="divergence", kept_steps=800_000)
    assert summarise(made).tone == "doubt"
    assert "another --seed" in summarise(made).sentences[-1]
    assert "best checkpoint, from after 800,000 steps" in told(made)
    assert "Warning. Tuning became unstable" in text_of(render(made))


def test_bots_trained_from_nothing_are_not_called_tuned_clones():
    made = tuned(
        3, settings={"scratch": True}, overall=comparison(17.6, 25), likeness=LOW, plain_likeness=LOW
    )
    assert "the trained bots score" in summarise(made).headline
    assert "not a clone of anybody" in told(made)
    page = render(made)
    text = " ".join([text_of(page), *details_of(page)]).lower()
    assert not [phrase for phrase in ("tuned", "tuning", "like its own player") if phrase in text]


@pytest.mark.parametrize("make", [made_up.barely_tuned, made_up.tuned_without_rematches])
def test_what_is_missing_leaves_no_debris(make):
    page = render(make())
    assert not DEBRIS.search(" ".join([text_of(page), *details_of(page)]))
    assert "NaN" not in page.split("</main>")[0]


def test_only_people_are_called_people():
    page = render(tuned(3, kind="simulated"))
    assert not PEOPLE.search(" ".join([text_of(page), *details_of(page)]))
