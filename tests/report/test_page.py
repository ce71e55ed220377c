"""The page as a reader without JavaScript gets it."""

import csv
import io
import math

import pytest
from report import made_up
from report.reading import DEBRIS, PEOPLE, details_of, text_of

from playalike.report.clones import render
from playalike.report.roster import as_csv, make_roster
from playalike.report.rows import MOST_ROWS, make_mix_view
from playalike.report.verdict import summarise


def test_the_verdict_and_the_overall_figures_need_no_script():
    made = made_up.quality(in_play=made_up.in_play([]), warnings=[{"code": "few", "message": "Look out."}])
    text = text_of(render(made))
    in_order = [summarise(made).headline, "Look out.", "cramped room", "0.750 0.720 to 0.780", "player 24"]
    places = [text.index(part) for part in [*in_order, made["run"]["data_hash"], "Held-out play"]]
    assert places == sorted(places)


def test_every_player_has_their_own_detail():
    made = made_up.quality(60)
    for player, detail in zip(made["players"], details_of(render(made)), strict=True):
        assert detail.startswith(player["name"] + " ")
        assert f"{player['held_out']['scores']['clone']['log_loss']['value']:.3f}" in detail


@pytest.mark.parametrize("kind", ["bot", "simulated", "unknown"])
def test_only_people_are_called_people(kind):
    page = render(made_up.quality(3, kind=kind, in_play=made_up.in_play(["player 1", "player 2"])))
    assert not PEOPLE.search(" ".join([text_of(page), *details_of(page)]))
    assert kind == "unknown" or f"These players are {kind}" in text_of(page)


@pytest.mark.parametrize("make", [made_up.nothing_held_out, made_up.barely_any_play, made_up.partly_measured])
def test_what_is_missing_leaves_no_debris(make):
    page = render(make())
    assert not DEBRIS.search(" ".join([text_of(page), *details_of(page)]))


def test_the_same_result_gives_the_same_file():
    assert render(made_up.hostile()) == render(made_up.hostile())


def test_the_csv_holds_every_player_and_no_formula():
    rows = list(csv.DictReader(io.StringIO(as_csv(make_roster(made_up.hostile())))))
    assert [row["player"].removeprefix("'") for row in rows] == made_up.HOSTILE_NAMES
    assert not [cell for row in rows for cell in (row["player"], row["profile"]) if cell[0] in "=+-@"]


def test_the_csv_leaves_blank_what_was_not_measured():
    first, second, *_ = csv.DictReader(io.StringIO(as_csv(make_roster(made_up.partly_measured()))))
    assert 0.5 < float(first["clone_log_loss"]) < 1
    assert (second["grade"], second["clone_log_loss"], second["clone_score"]) == ("Not measured", "", "")


def test_a_long_mix_keeps_a_value_that_only_the_clone_plays():
    view = make_mix_view(
        {
            "values": list(range(200)),
            "numeric": False,
            "person": [1 / 199] * 199 + [0],
            "clone": [0] * 199 + [1],
        }
    )
    assert (len(view.rows) + 1, view.rows[0].value, view.overlap) == (MOST_ROWS, "199", 0)
    assert sum(share.player for share in (*view.rows, view.rest)) == pytest.approx(1)


def test_an_interval_above_zero_is_never_called_no_lead():
    blind = math.log(6)
    text = text_of(render(made_up.quality(2, held_out=made_up.standing(blind, blind + 0.1, blind + 0.1))))
    assert "The best simple rule Ahead, but no better than guessing +0.100 +0.070" in text
