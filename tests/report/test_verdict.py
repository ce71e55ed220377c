import json
import math
from dataclasses import asdict

import pytest
from report.made_up import comparison, figure, forecast, in_play, quality, standing
from report.reading import text_of

from playalike.report import words
from playalike.report.clones import render
from playalike.report.grades import Grade, grade_clone
from playalike.report.verdict import summarise

GIVEAWAY = [{"code": "giveaway", "message": "obs.pressed gives act.move away."}]
BLIND = math.log(6)


def told(made):
    result = summarise(made)
    return " ".join([result.headline, *result.sentences])


@pytest.mark.parametrize(
    ("held_out", "expected"),
    [
        (standing(0.75, 1.2, 0.83), Grade.PERSONAL),
        (standing(0.75, 1.2, 0.77), Grade.SOUND),
        (standing(0.75, 1.2, 0.755, spread=0.001), Grade.SOUND),
        (standing(0.75, 1.2, 0.83, alone=True), Grade.SOUND),
        (standing(1.0, 1.1, spread=0.2), Grade.UNCLEAR),
        (standing(1.0, 1.0, spread=0.2), Grade.UNCLEAR),
        (standing(1.0, 1.0, spread=0.005), Grade.LEVEL),
        (standing(1.0, 1.005, spread=0.001), Grade.LEVEL),
        (standing(BLIND, BLIND + 0.1, BLIND), Grade.LEVEL),
        (standing(1.2, 1.0), Grade.WORSE),
        (standing(spread=None), Grade.THIN),
        (standing(decisions=12), Grade.THIN),
        (None, Grade.UNMEASURED),
    ],
)
def test_a_grade_follows_from_the_lead_and_its_interval(held_out, expected):
    assert grade_clone(held_out) is expected
    assert summarise(quality(2, held_out=held_out)).code == expected.name.lower()


def shown(made):
    return text_of(render(made))


@pytest.mark.parametrize("make", [quality, forecast, lambda: quality(in_play=in_play([]))])
def test_prediction_has_no_say_in_the_opening(make):
    made = make()
    good, poor = (summarise(made | {"held_out": standing(loss, 1.2)}) for loss in (0.5, 1.2))
    assert good.code != poor.code
    assert (good.headline, good.sentences, good.tone) == (poor.headline, poor.sentences, poor.tone)


def test_good_prediction_alone_is_not_called_good_play():
    said = summarise(quality())
    assert said.headline == "It is not known whether the clones will play like the people."
    assert (said.code, said.tone) == ("personal", "none")
    assert "have not been tried in play" in said.sentences[0]
    assert "a chance of 47%" in shown(quality())


def test_random_actions_are_named_as_such():
    assert "random actions" in shown(quality(held_out=standing(BLIND, BLIND + 0.002, BLIND, spread=0.004)))


def test_an_unclear_lead_is_not_called_a_draw():
    assert "does not make them equal" in shown(quality(held_out=standing(1.0, 1.05, spread=0.2)))


def test_a_leak_takes_both_a_warning_and_a_near_perfect_score():
    perfect = standing(0.01, spread=0.005)
    assert summarise(quality(held_out=perfect, warnings=GIVEAWAY)).code == "leak"
    assert summarise(quality(held_out=perfect)).code == "personal"
    warned = summarise(quality(warnings=GIVEAWAY))
    assert (warned.code, warned.tone) == ("personal", "doubt")
    assert "leave out the column" in warned.sentences[-1]


@pytest.mark.parametrize(
    ("overall", "ending", "tone", "detail"),
    [
        (comparison(17.6, 5), "score 28% as much as the people.", "bad", "averaged 5.0 soups"),
        (comparison(17, 14.5), "score 85% as much as the people.", "doubt", "85% as much"),
        (comparison(10, 20), "score 200% as much as the people.", "doubt", "200% as much"),
        (comparison(17, 16), "as much as the people, but stall longer.", "doubt", "5.2 seconds"),
        (comparison(-2, -9), "score less than the people.", "doubt", "clearly less"),
        (comparison(17, 16, stalls=(14, 15)), "about as much as the people.", "fair", "does not show that"),
        (comparison(17, 3, spread=None, matches=1), "will play like the people.", "none", "too few matches"),
    ],
)
def test_the_headline_tells_how_the_clones_play(overall, ending, tone, detail):
    made = quality(in_play=in_play([], overall))
    said = summarise(made)
    assert said.headline.endswith(ending)
    assert said.tone == tone
    assert "they had learnt from that play" in said.sentences[0]
    assert detail in shown(made)


def test_one_player_is_spoken_of_in_the_singular():
    headline = summarise(quality(1, kind="simulated", in_play=in_play([]))).headline
    assert headline == "In matches that it learnt from, the clone scores 58% as much as the simulated player."


def test_a_few_bots_among_people_are_counted():
    made = quality(5, in_play=in_play([]))
    made["players"][0]["kind"] = "bot"
    assert "Of the 5 players, 1 is a bot." in shown(made)
    assert "people" not in told(made)


def test_a_verdict_is_plain_json():
    assert set(json.loads(json.dumps(asdict(summarise(quality()))))) == {
        "headline",
        "sentences",
        "code",
        "tone",
    }


def test_a_rule_that_is_more_accurate_than_the_clones_is_owned_up_to():
    made = quality()
    assert "The lead is in weighing" not in shown(made)
    made["held_out"]["scores"]["repeat"]["accuracy"] = figure(0.84)
    assert "right 69% of the time, and a simple rule’s 84%" in shown(made)


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (0.001, "<1%"), (0.474, "47%"), (0.999, ">99%"), (1, "100%")]
)
def test_rounding_never_makes_a_share_none_or_all(share, text):
    assert words.percent(share) == text


def test_tuning_is_suggested_only_for_clones_that_play_worse():
    assert "--method gail" in told(quality(in_play=in_play([], comparison(17.6, 10.2))))
    assert "--method gail" not in told(quality(in_play=in_play([], comparison(17, 16, stalls=(14, 15)))))


@pytest.mark.parametrize("method", ["graph", "dpbm", "style"])
def test_a_simple_method_that_loses_to_a_rule_points_to_style(method):
    losing, winning = quality(held_out=standing(1.2, 1.0)), quality()
    losing["run"]["method"] = winning["run"]["method"] = method
    assert ("--method style" in told(losing)) == (method != "style")
    assert "--method style" not in told(winning)
