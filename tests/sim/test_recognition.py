from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from tiny_game import TicTacToe

import playalike
from playalike.clones.in_play import played_again
from playalike.core.agent import Agents, Player
from playalike.core.plays import KEY_COLUMNS, Plays
from playalike.core.spec import Spec
from playalike.games.chance import Uniform
from playalike.games.kitchen import Kitchen
from playalike.games.rps import RockPaperScissors
from playalike.sim import recognition, recording
from playalike.sim.match import Match, play
from playalike.sim.recognition import recognise_bots

RPS = RockPaperScissors()


def incognito(game, bots, matches=1, length=None):
    """Each bot, under another name, against a person who plays at random."""
    person = Player("ana", Uniform(game.spec), "human")
    seated = [[replace(game.bots()[bot], name=f"my {bot}"), person] for bot in bots for _ in range(matches)]
    return play(
        game,
        [
            Match(f"m{at}", pair[::-1] if at % 2 else pair, seed=at // 2, length=length)
            for at, pair in enumerate(seated)
        ],
    )


def found(game, plays):
    return {name: bot.name for name, bot in recognise_bots(game, plays)[0].items()}


def with_bots(game, bots):
    return type("Restocked", (type(game),), {"bots": lambda self: bots})()


class Mute(Uniform):
    def agents(self, seats, seed=0):
        return MuteAgents()


class MuteAgents(Agents):
    def act(self, which, observations, masks=None):
        return np.zeros((len(which), 1), np.float32)


def test_a_stock_name_decides_for_bots_only():
    plays = incognito(RPS, ["prev_move_positive"])
    names = pl.col("player").replace({"my prev_move_positive": "random", "ana": "bot_prev_move"})
    bots, notes = recognise_bots(RPS, replace(plays, table=plays.table.with_columns(names)))
    assert ({name: bot.name for name, bot in bots.items()}, notes) == ({"random": "random"}, [])


@pytest.mark.parametrize(("game", "matches"), [(RPS, 1), (Kitchen(), 1), (TicTacToe(), 30)])
def test_every_stock_bot_is_known_by_its_play(game, matches):
    plays = incognito(game, game.bots(), matches)
    assert found(game, plays) == {f"my {bot}": bot for bot in game.bots()}


def test_inputs_are_enough_in_any_number_of_batches(monkeypatch):
    game = TicTacToe()
    table = incognito(game, ["tidy"], 30).table.select(*KEY_COLUMNS, "setup.seed", "act.square")
    monkeypatch.setattr(recording, "STEPS_AT_ONCE", 50)
    assert found(game, Plays(table, Spec(game.spec.controls, seats=(0, 1)))) == {"my tidy": "tidy"}


@pytest.mark.parametrize(
    ("game", "bot", "matches"),
    [
        (RPS, "prev_move_positive", 1),
        (RPS, "opponent_prev_move_nil", 1),
        (RPS, "outcome_transition_dual_dependency", 1),
        (RPS, "opponent_transitions", 3),
        (Kitchen(), "cook", 1),
        (TicTacToe(), "tidy", 30),
    ],
)
def test_a_bot_that_is_not_in_stock_is_left_out(game, bot, matches):
    others = {name: other for name, other in game.bots().items() if name != bot}
    assert recognise_bots(with_bots(game, others), incognito(game, [bot], matches)) == ({}, [])


def test_a_few_decisions_are_too_few():
    assert found(RPS, incognito(RPS, ["random"], length=20)) == {}


def test_missing_inputs_are_not_held_against_a_bot():
    plays = incognito(RPS, ["prev_move_positive"])
    gaps = pl.when(pl.col("step") % 7 > 0).then("act.move")
    table = plays.table.with_columns(gaps).filter((pl.col("step") % 11 > 0) | (pl.col("kind") == "human"))
    assert found(RPS, replace(plays, table=table)) == {"my prev_move_positive": "prev_move_positive"}


def test_a_stock_bot_that_cannot_state_its_odds_is_passed_over():
    plays, mute = incognito(RPS, ["random"]), {"mute": Player("mute", Mute(RPS.spec))}
    assert found(with_bots(RPS, mute | RPS.bots()), plays) == {"my random": "random"}
    assert found(with_bots(RPS, mute), plays) == {}


def test_only_the_openings_of_a_few_matches_are_watched():
    sample = recognition._sample(incognito(RPS, ["random"], 10, length=400), ["my random"])
    assert (len(sample.episodes), sample.table["step"].max()) == (3, 299)


def test_in_a_rematch_the_stock_bot_plays_under_the_recorded_name():
    plays = incognito(RPS, ["prev_move_positive"])
    clones = playalike.clone(plays, method="graph", holdout=0)
    for again in (playalike.rematch(RPS, plays, clones, 1), played_again(RPS, plays, clones, 1)):
        assert found(RPS, again)["my prev_move_positive"] == "prev_move_positive"
        (note,) = again.notes
        assert "prev_move_positive (my prev_move_positive)" in note.message


@pytest.mark.parametrize(("kind", "least"), [("stable", 145), ("adaptive", 135)])
def test_the_bots_that_people_faced(data, kind, least):
    table = pl.read_csv(data / f"rps-bots/{kind}_bots.csv.gz")
    truth = dict(table.filter(is_bot=1).select("player_id", "bot_strategy").iter_rows())
    columns = {"episode": "game_id", "step": "round_index", "player": "player_id", "kind": "is_bot"}
    plays = playalike.read(table.select(*columns.values(), "player_move"), **columns, action="player_move")
    bots, (note,) = recognise_bots(RPS, plays)
    assert len(bots) >= least
    assert all(bot.name == truth[name] for name, bot in bots.items())
    assert len(note.message) < 400
