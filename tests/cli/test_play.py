import json
from dataclasses import replace

import polars as pl
import pytest

from playalike.clones import collection
from playalike.games.kitchen.layouts import LAYOUTS
from playalike.games.rps import RockPaperScissors

BOTS = RockPaperScissors().bots()
DUEL = ("play", "rps", "--agent", "opponent_transitions", "--agent", "prev_move_positive")
COOKS = ("play", "kitchen", "--agent", "cook", "--agent", "random", "--steps", 5)


class Clones(dict):
    """Stock bots in the place of clones, so that who played shows in the moves."""

    def stand_in(self, name):
        return self.get(name, replace(BOTS["prev_move_negative"], name=name))


@pytest.fixture
def clones(tmp_path, monkeypatch):
    folder = tmp_path / "my:clones"
    folder.mkdir()
    saved = Clones({name: replace(BOTS["prev_move_positive"], name=name) for name in ("ana", "eu:bo")})
    monkeypatch.setattr(collection, "load", lambda given: {str(folder): saved}[str(given)])
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.parquet"


def usual_steps(path):
    """Each player's commonest step from one move to the next: 1 up, 2 down."""
    move = pl.col("act.move").replace_strict(["rock", "paper", "scissors"], [0, 1, 2])
    steps = pl.read_parquet(path).with_columns(change=move.diff().over("episode", "seat") % 3)
    return dict(steps.group_by("player").agg(pl.col("change").mode().first()).rows())


def test_it_writes_a_log_and_prints_each_players_mean_score(cli, out):
    run = cli(*DUEL, "--episodes", 2, "-o", out)
    table = pl.read_parquet(out)
    assert (run.status, len(table), set(table["kind"])) == (0, 1200, {"bot"})
    mean = table.filter(seat=0)["reward"].sum() / 2
    assert run.out.splitlines()[1].split() == ["opponent_transitions", "2", f"{mean:.1f}"]


def test_json_is_one_object_and_the_seed_decides_it(cli, out):
    first, again, other = (
        json.loads(cli(*DUEL, "--seed", seed, "--json", "-o", out).out) for seed in (1, 1, 2)
    )
    assert first == again
    assert first["players"] != other["players"]
    assert (first["episodes"], first["decisions"], first["out"]) == (10, 6000, str(out))


def test_episodes_take_the_layouts_in_turn_unless_one_is_given(cli, out):
    cli(*COOKS, "--episodes", 6, "-o", out)
    assert pl.read_parquet(out).filter(step=0, seat=0)["setup.layout"].to_list() == [*LAYOUTS, LAYOUTS[0]]
    cli(*COOKS, "--setup", "layout=random3", "-o", out)
    assert pl.read_parquet(out)["setup.layout"].to_list() == ["random3"] * 100


def test_a_clone_is_named_with_its_folder_or_beside_it(cli, clones, out):
    cli("play", "rps", "--agent", f"{clones}:eu:bo", "--agent", "ana", "--clones", clones, "-o", out)
    assert usual_steps(out) == {"eu:bo": 1, "ana": 1}


def test_a_rematch_seats_clones_stock_bots_and_the_population(cli, clones, out, tmp_path):
    seats = [
        ("m1", "ana", "human"),
        ("m1", "prev_move_negative", "bot"),
        ("m2", "ana", "human"),
        ("m2", "cy", "human"),
    ]
    rows = [
        (match, step, who, kind, "rock")
        for match, who, kind in seats
        for step in range(40 if match == "m1" else 30)
    ]
    pl.DataFrame(rows, ["match", "turn", "who", "type", "throw"], orient="row").write_csv(
        tmp_path / "log.csv"
    )
    columns = (
        "--episode",
        "match",
        "--step",
        "turn",
        "--player",
        "who",
        "--kind",
        "type",
        "--action",
        "throw",
    )
    run = cli("play", "rps", "--rematch", tmp_path / "log.csv", *columns, "--clones", clones, "-o", out)
    assert run.err.count("The population's clone played for 1 player with no clone: cy.") == 1
    assert usual_steps(out) == {"ana": 1, "prev_move_negative": 2, "cy": 2}
    table = pl.read_parquet(out)
    assert (table["episode"].to_list(), set(table["kind"])) == (["m1"] * 80 + ["m2"] * 60, {"bot"})


def test_in_a_rematch_setup_names_a_column(cli, clones, out, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("step,seat,player,kind,map,act.move\n0,0,cook,bot,random0,up\n0,1,random,bot,random0,up\n")
    cli("play", "kitchen", "--rematch", log, "--setup", "map", "--clones", clones, "-o", out)
    assert pl.read_parquet(out).select("player", "setup.layout").rows() == [
        ("cook", "random0"),
        ("random", "random0"),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("play", "kichen", "--agent", "cook"), 'Did you mean "kitchen"?'),
        (("play", "kitchen"), "The stock bots are: cook, random"),
        (("play", "kitchen", "--agent", "cook"), "has 2 seats, not 1"),
        (("play", "kitchen", "--agent", "me+slips", "--agent", "cook"), "takes no wrappers"),
        (("play", "kitchen", "--agent", "cok", "--agent", "cook"), 'Did you mean "cook"?'),
        ((*COOKS, "--setup", "layout"), "NAME=VALUE"),
        ((*COOKS, "--setup", "layout=attic"), 'no kitchen layout "attic"'),
        ((*COOKS, "--setup", "layout=random0", "--setup", "layout=random3"), "twice"),
        ((*COOKS, "--player", "who"), "only with --rematch"),
        ((*DUEL, "--rematch", "log.csv"), "Leave out --agent"),
        (("play", "rps", "--rematch", "log.csv"), "Add --clones DIR"),
    ],
)
def test_bad_usage_is_explained_and_writes_nothing(cli, out, arguments, message):
    run = cli(*arguments, "-o", out)
    assert (run.status, run.out, out.exists()) == (2, "", False)
    assert message in run.err


def test_a_rematch_never_overwrites_its_log(cli, clones, out):
    out.write_text("precious")
    run = cli("play", "rps", "--rematch", out, "--clones", clones, "-o", out)
    assert (run.status, out.read_text()) == (2, "precious")
