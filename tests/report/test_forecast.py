"""What the opening and the page say of play in a learnt world."""

import re

import pytest
from report import made_up
from report.made_up import conduct, declined, estimate, forecast, practised
from report.reading import DEBRIS, PEOPLE, details_of, text_of

from playalike.api.forgetting_in_results import _quality_without
from playalike.report.clones import render
from playalike.report.verdict import summarise

JARGON = re.compile(r"log-loss|reaction floor|plain|held.out|interval|learnt world", re.IGNORECASE)


def no_share(why, clone=None, person=None):
    return estimate(None, no_share=why, person=person or conduct(None), clone=clone or conduct(None))


ESTIMATES = [
    (estimate(0.97), "should play much like the people, and score about as much.", "good"),
    (estimate(0.81), "should score about 80% as much as the people.", "fair"),
    (estimate(0.6), "should score about 60% as much as the people.", "doubt"),
    (estimate(1.4), "should score about 140% as much as the people.", "doubt"),
    (estimate(0.28), "will probably not play like the people, and score about 30% as much.", "bad"),
    (estimate(-0.3), "and score next to nothing.", "bad"),
    (estimate(1, 0.3), "will probably score roughly as much as the people.", "fair"),
    (estimate(1, 0.4), "not clear whether the clones will play as well as the people.", "none"),
    (estimate(1, clone=conduct(stall=40)), "as much as the people, but stall longer.", "doubt"),
    (estimate(1, clone=conduct(stall=40, spread=1)), "should score about as much as the people.", "fair"),
    (estimate(1, clone=conduct(stall=7)), "and score about as much.", "good"),
    (estimate(0.8, clone=conduct(reaction=2)), "80% as much as the people, and react faster.", "doubt"),
    (estimate(1, clone=conduct(reaction=None)), "but react more slowly.", "doubt"),
    (no_share("unscored"), "but their skill is unknown, as the log has no score.", "none"),
    (no_share("unpredictable", person=conduct()), "as the score could not be estimated.", "none"),
    (estimate(0.81, points_won=True), "should score about 80% as much as the people.", "fair"),
    (no_share("unscored", conduct(None, roughness=0.05)), "move more jerkily than the people.", "doubt"),
    (no_share("negative", conduct(-20), conduct(-10)), "will probably play worse than the people.", "doubt"),
    (no_share("negative", conduct(-5), conduct(-10)), "will probably outscore the people.", "doubt"),
    (no_share("negative", conduct(-11.4), conduct(-10)), "as the gap in score is unclear.", "none"),
    (no_share("few", conduct(spread=None), conduct(spread=None)), "will play like the people.", "none"),
]
STATES = [
    *(forecast(3, estimate=found) for found, _, _ in ESTIMATES),
    *(declined(why, count) for why in ("off", "short", "wide", "unpredictable") for count in (1, 3)),
    practised(1),
    made_up.quality(3),
    made_up.tuned(3),
    made_up.nothing_held_out(),
    made_up.tuned_without_rematches(),
]


@pytest.mark.parametrize(("found", "ending", "tone"), ESTIMATES)
def test_the_headline_follows_from_the_estimate(found, ending, tone):
    said = summarise(forecast(3, estimate=found))
    assert said.headline.endswith(ending)
    assert said.tone == tone
    assert "only an estimate" in said.sentences[0]


@pytest.mark.parametrize("made", STATES)
def test_the_opening_is_three_plain_sentences_and_the_page_has_no_debris(made):
    said, page = summarise(made), render(made)
    opening = " ".join([said.headline, *said.sentences])
    assert len(re.findall(r"\.(?: |$)", opening)) == 3
    assert said.sentences[-1].startswith("Next, ")
    assert not JARGON.search(opening)
    assert not DEBRIS.search(" ".join([text_of(page), *details_of(page)]))


@pytest.mark.parametrize(
    ("why", "reason", "remedy"),
    [
        ("off", "no time was allowed", "without --minutes 0"),
        ("short", "too little play", "record more play"),
        ("unpredictable", "“obs.ball.x” and “obs.ball.y”", "add to the log"),
    ],
)
def test_no_estimate_comes_with_its_reason_and_a_way_out(why, reason, remedy):
    said = summarise(declined(why))
    assert said.headline.startswith("It is not known")
    assert reason in said.sentences[0]
    assert remedy in said.sentences[1]
    assert re.search(f"Practice was skipped, because [^.]*{reason[:9]}", text_of(render(declined(why))))


def test_a_method_that_cannot_practise_is_named():
    made = declined("off")
    made["run"]["method"] = "graph"
    assert "the graph method cannot practise" in text_of(render(made))


def test_the_estimate_comes_first_and_the_practice_worlds_scores_are_disowned():
    text = text_of(render(practised(3)))
    in_order = [
        "should score about 80% as much",
        "expect 70% to 90% of the people’s score",
        "then went on to learn from that play too",
        "People 17.6 16.2 to 19.0 Clones before practice 7.0 6.4 to 7.6 Clones after practice (kept) 14.1",
        "People 0.70 0.64 to 0.76 Clones before practice 2.0",
        "Jerkiness",
        "From obs.alarm becoming True",
        "coordination ring 70%",
        "That helped, so it was kept.",
        "97% of the change in the numbers and choices that a player sees and 95% of the score",
        "no evidence of good play",
        "It does not show that the clone plays well",
    ]
    assert sorted(in_order, key=text.index) == in_order
    assert text.index("plain") == text.index("plain clones , which learnt from the log")
    assert text.lower().index("log-loss") == text.index("Log-loss says how")


def test_dropped_practice_is_shown_but_is_not_the_headline():
    made = forecast(3, estimate=estimate(1))
    made["forecast"]["estimate"]["sides"]["tuned"] = conduct(3, 90)
    made["run"]["finished"] = False
    text = text_of(render(made))
    assert summarise(made).tone == "good"
    assert "Clones before practice (kept) 17.6 16.2 to 19.0 Clones after practice 3.0" in text
    assert "tried and dropped" in text
    assert "went on to learn" not in text


def test_play_in_the_game_itself_outranks_an_estimate():
    made = made_up.tuned(3)
    assert render(made | {"forecast": forecast()["forecast"]}) == render(made)


def test_only_people_are_called_people():
    assert not PEOPLE.search(text_of(render(practised(3, kind="simulated"))))


def test_a_forgotten_player_leaves_no_path():
    kept = _quality_without("player 1", practised(3) | {"likeness": None})
    assert [trail["player"] for trail in kept["forecast"]["estimate"]["trails"]] == ["player 2"]


@pytest.mark.parametrize("points_won", [False, True])
def test_it_is_said_when_only_the_points_won_are_compared(points_won):
    quality = forecast(3, estimate=estimate(points_won=points_won))
    assert ("points that the people won" in summarise(quality).sentences[0]) == points_won
    assert ("only the points won are compared" in text_of(render(quality))) == points_won


def test_matches_that_were_left_out_take_the_headline_with_the_estimate_beside_them():
    played = made_up.in_play([], made_up.comparison(20, 12)) | {"left_out": True}
    made = practised(3) | {"in_play": played}
    said, text = summarise(made), text_of(render(made))
    assert said.headline == "In matches that they never saw, the clones score 60% as much as the people."
    assert said.sentences[0].endswith(
        "60% of the people’s score, where the estimate from the log alone was 80%."
    )
    assert "left out of everything" in text
    assert "How the learnt world was checked" in text
    assert "matches that were learnt from" not in text
    assert "practise in the game" not in text
