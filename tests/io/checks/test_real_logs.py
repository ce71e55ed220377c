from dataclasses import replace

import polars as pl
import pytest

from playalike.api.reading import read
from playalike.io.checks.doubts import doubts

RPS = {"episode": "game_id", "step": "round_index", "player": "player_id", "kind": "is_bot"}


def codes(plays):
    return [note.code for note in doubts(plays)]


@pytest.fixture(scope="module")
def kitchen(data):
    return read(data / "overcooked-2019/inputs.csv.gz", game="kitchen")


@pytest.fixture(scope="module")
def rps(data):
    table = pl.read_csv(data / "rps-bots/stable_bots.csv.gz")
    move = pl.col("player_move")
    return table.with_columns(
        foe_move=move.reverse().over("game_id", "round_index"),
        sign=move.replace_strict({"rock": 7, "paper": 3, "scissors": 5, "none": 0}, default=None),
    )


def test_clean_logs_raise_no_doubt(data, kitchen, rps):
    assert codes(kitchen) == []
    assert codes(read(data / "melee-slippi/online.parquet")) == []
    assert codes(read(rps, **RPS, action="player_move", observe="player_total", after="player_outcome")) == []


@pytest.mark.parametrize(("steps", "way"), [(1, "late"), (-1, "early")])
def test_cooks_whose_actions_are_shifted(kitchen, steps, way):
    table = kitchen.table.with_columns(pl.col("act.move").shift(steps).over("episode", "seat"))
    (note,) = doubts(replace(kitchen, table=table))
    assert f"one step {way}" in note.message


def test_melee_with_the_state_from_after_the_frame(data):
    game = data / "melee-slippi/games/online21.parquet"
    names = {"step": "frame", "seat": "port", "player": "port"}
    states = [name for name in pl.read_parquet_schema(game) if name.startswith("post_")]
    assert "misaligned" in codes(read(game, **names, action="stick_x,buttons_physical", observe=states))


@pytest.mark.parametrize("observe", ["sign", "player_outcome", "player_outcome,foe_move"])
def test_rps_with_the_move_among_the_observations(rps, observe):
    assert codes(read(rps, **RPS, action="player_move", observe=observe)) == ["giveaway"]
