import polars as pl
import pytest

from playalike.api.reading import read
from playalike.core.spec import Choice, Number


@pytest.fixture
def column(log):
    return lambda name, cells: log(f"player,{name},act.z\n" + "".join(f"ana,{cell},z\n" for cell in cells))


@pytest.mark.parametrize(
    ("name", "cells", "field"),
    [
        ("act.a", ["TRUE", "false"], Choice("a", (False, True))),
        ("act.a", ["false", "false"], Choice("a", (False, True))),
        ("act.a", ["0.0", "1.0", "NaN"], Choice("a", (0, 1))),
        ("act.a", [10, 2, 3], Choice("a", (2, 3, 10))),
        ("act.a", [32, 87, 160] * 20, Choice("a", (32, 87, 160))),
        ("act.a", ["none", "NA", "rock"], Choice("a", ("NA", "none", "rock"))),
        ("act.a", ["9", "10", "J", "Q"], Choice("a", ("10", "9", "J", "Q"))),
        ("act.a", ["0110", "1000"], Choice("a", ("0110", "1000"))),
        ("act.a", [0, 0.5, -1], Number("a", -1, 0.5)),
        ("act.a", [100, 250, 900], Number("a", 100, 900, whole=True)),
        ("act.stick_x", ["0.0", "1.0", "-1.0"], Number("stick_x", -1, 1)),
        ("act.stick_x", [0, 127, -128] * 30, Number("stick_x", -128, 127, whole=True)),
        ("obs.lives", [3, 2, "n/a"], Number("lives", 2, 3, whole=True)),
        ("obs.far", [1.5, "inf"], Number("far", 1.5, 1.5)),
    ],
)
def test_choice_or_number_is_inferred(column, name, cells, field):
    assert read(column(name, cells)).spec.fields(name[:3])[0] == field


def test_the_inference_can_be_overridden(column, refusal):
    assert read(column("obs.id", [70, 3]), choice="id").spec.observations == (Choice("id", (3, 70)),)
    assert read(column("act.n", [1, 2]), number="act.n").spec.controls[0] == Number("n", 1, 2, whole=True)
    assert 'no field "m"' in refusal(column("act.n", [1, 2]), number="m")


@pytest.mark.parametrize("cells", [[step / 7 for step in range(99)], [0, 1, 2] * 33, ["true"] * 99])
def test_one_typo_does_not_turn_a_column_into_text(column, refusal, cells):
    message = refusal(column("act.a", [*cells, "1O"]))
    assert 'line 101: "1O"' in message
    assert "--choice a" in message


def test_a_misspelt_action_or_name_is_pointed_out(log, notes):
    plays = read(log("player,act.move\n" + "ana,jump\n" * 60 + "Ana,jmup\n"))
    assert 'line 62: "jmup"' in notes(plays)["likely-typo"]
    assert "line 62" in notes(plays)["similar-names"]


def test_controls_beyond_the_usual_range_are_not_clipped(column):
    assert read(column("act.stick", [0.5, -1.75, 40])).table["act.stick"].to_list() == [0.5, -1.75, 40]


def test_an_action_that_one_player_never_used_stays_in_their_action_set(log):
    plays = read(log("player,act.move\nana,left\nbo,jump\n"))
    assert plays.filter(plays.player_index == 0).spec.controls == (Choice("move", ("jump", "left")),)


@pytest.mark.parametrize(("argument", "filler"), [("12.5", 0), ("0", -1), ("gate", "none")])
def test_an_action_that_takes_no_argument_is_learnt_from(log, argument, filler):
    plays = read(log("player,act.move,act.to\n" + f"ana,fold,\nana,raise,{argument}\n" * 20 + "ana,raise,\n"))
    assert plays.own_decisions.tolist() == [True] * 40 + [False]
    assert plays.table["act.to"][0] == filler


def test_a_row_with_no_input_is_kept_and_counted(log, notes):
    plays = read(log("player,act.move\nana,left\nana,\n"))
    assert plays.table["act.move"].to_list() == ["left", None]
    assert "1 row" in notes(plays)["empty-controls"]


@pytest.mark.parametrize("cell", ['"[1, 30]"', "1|30", "1;30", "1 30", '"1,30"', "[1 30]"])
def test_legal_values_are_lists_and_widen_their_control(log, cell):
    plays = read(log(f"player,act.card,legal.card\nana,1,{cell}\nana,2,2\nana,2,\n"))
    assert plays.table["legal.card"].to_list() == [[1, 30], [2], None]
    assert plays.spec.controls == (Choice("card", (1, 2, 30)),)


@pytest.mark.parametrize("kind", [int, bool, float])
def test_a_mask_of_flags_allows_the_actions_at_its_places(log, kind):
    turns = [(2, [1, 0, 1]), (1, [0, 1, 0])]
    records = [{"player": "a", "go": go, "mask": list(map(kind, mask))} for go, mask in turns]
    plays = read(log(records, "log.jsonl"), action="go", legal="mask")
    assert plays.table["legal.go"].to_list() == [[0, 2], [1]]


def test_an_action_outside_its_mask_is_pointed_out(log, notes):
    plays = read(log("player,act.go,legal.go\nana,a,a|b\nana,c,a|b\n"))
    assert "line 3" in notes(plays)["illegal-actions"]


def test_setup_may_differ_between_seats_but_not_within_one(log, notes):
    steady = f"step,player,setup.seed,setup.hero,act.go\n0,a,{2**62 + 1},fox,x\n0,b,{2**62 + 1},link,x\n"
    plays = read(log(steady))
    assert (plays.notes, plays.spec.names("setup")) == ((), ["hero"])
    assert plays.table["setup.seed"][0] == 2**62 + 1
    assert "line 4" in notes(read(log(steady + "1,a,,link,x\n")))["changing-setup"]


@pytest.mark.parametrize("rare", ["left", "jump", None])
def test_a_long_log_keeps_a_value_that_comes_once(rare):
    moves = pl.Series(["left", "right", "right"] * 20_000).scatter(30_001, rare)
    plays = read(pl.DataFrame({"player": "ana", "act.move": moves}))
    assert set(plays.spec.controls[0].values) == {"left", "right", rare} - {None}
