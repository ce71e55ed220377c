"""What holds for clones however they were learnt."""

import subprocess
import sys
from collections import Counter

import numpy as np
import polars as pl
import pytest
from made_up_logs import FAVOURITES, MOVES, duels, replayed_log_losses, solo
from scipy import stats
from tiny_game import TicTacToe
from xla import briefly

import playalike
from playalike.clones.split import held_out

GREEN, RED = {"light": "green", "wind": 0.0}, {"light": "red", "wind": 0.0}


@pytest.fixture(scope="module", params=["style", "dpbm", "graph"])
def method(request):
    return request.param


@pytest.fixture(scope="module")
def plays():
    return playalike.read(duels(episodes=9, steps=80))


@pytest.fixture(scope="module")
def clones(plays, method):
    return playalike.clone(plays, method=method, finish=False)


def log_loss(clones, predictor="clone"):
    return clones.quality["held_out"]["scores"][predictor]["log_loss"]["value"]


def test_each_clone_learns_its_own_player(clones):
    assert list(clones) == ["ana", "bo", "cy"]
    for name, favourite in FAVOURITES.items():
        assert clones[name].agent().probabilities(GREEN)["move"][favourite] > 0.6
    assert log_loss(clones) < log_loss(clones, "counting") - 0.05
    assert log_loss(clones) < log_loss(clones, "others") - 0.1


def test_public_calls_give_the_reported_log_loss(clones, plays, tmp_path):
    clones.save(tmp_path)
    losses = replayed_log_losses(playalike.load(tmp_path), plays)
    held = held_out(plays, plays.own_decisions, 0.2, "episodes", seed=0)
    assert losses[held].mean() == pytest.approx(log_loss(clones), abs=1e-5)
    for player in clones.quality["players"]:
        theirs = held & (plays.table["player"] == player["name"]).to_numpy()
        reported = player["held_out"]["scores"]["clone"]["log_loss"]["value"]
        assert losses[theirs].mean() == pytest.approx(reported, abs=1e-5)


def test_actions_are_drawn_as_often_as_their_probabilities_say(clones):
    chances = clones["ana"].agent().probabilities(RED)["move"]
    drawn = Counter(clones["ana"].agent(seed=seed).act(RED)["move"] for seed in range(600))
    assert sum(chances.values()) == pytest.approx(1)
    assert len(drawn) > 1
    assert (
        stats.chisquare([drawn[move] for move in MOVES], [600 * chances[move] for move in MOVES]).pvalue
        > 0.001
    )


def test_asking_changes_nothing_and_a_seed_repeats(clones):
    asked, left_alone = clones["bo"].agent(seed=3), clones["bo"].agent(seed=3)
    for observation in [GREEN, RED] * 15:
        asked.probabilities(RED)
        asked.likelihood(GREEN, {"move": "rock"})
        assert asked.act(observation) == left_alone.act(observation)


def test_masks_are_obeyed(clones):
    agent, legal = clones["ana"].agent(), {"move": ["paper", "scissors"]}
    assert agent.probabilities(GREEN, legal)["move"]["rock"] == 0
    assert agent.likelihood(GREEN, {"move": "rock"}, legal) == 0
    assert "rock" not in {agent.act(GREEN, legal)["move"] for _ in range(100)}


def test_unknown_and_extreme_observations_still_give_probabilities(clones):
    agent = clones["ana"].agent(setup={"arena": "moon"})
    for observation in (
        {"light": "blue", "wind": None},
        {"light": None, "wind": 3e38},
        {**RED, "wind": -3e38},
    ):
        assert sum(agent.probabilities({**observation, "added": 1})["move"].values()) == pytest.approx(1)
        assert agent.act(observation)["move"] in MOVES


def test_a_stranger_is_played_by_the_population(clones):
    with pytest.raises(KeyError, match='Did you mean "ana"'):
        clones["anna"]
    everyone = clones.population.agent().probabilities(GREEN)
    assert clones.stand_in("anna").agent().probabilities(GREEN) == everyone
    assert max(everyone["move"].values()) < clones["ana"].agent().probabilities(GREEN)["move"]["rock"]


def test_a_new_player_is_added_from_little_play(clones, tmp_path):
    clones.save(tmp_path)
    grown = playalike.load(tmp_path)
    newcomers = duels(episodes=15, steps=4, seed=5, favourites={"dee": "scissors", "ana": "rock"})
    assert grown.add(playalike.read(newcomers)) == ["dee"]
    assert grown["dee"].agent().probabilities(GREEN)["move"]["scissors"] > 0.55
    assert grown["ana"].agent().probabilities(GREEN) == clones["ana"].agent().probabilities(GREEN)


def test_saved_clones_play_without_jax(clones, tmp_path):
    clones.save(tmp_path)
    program = (
        "import sys, playalike; agent = playalike.load(sys.argv[1])['ana'].agent();"
        f"print(agent.act({GREEN})['move'], 'jax' in sys.modules)"
    )
    said = subprocess.run(
        [sys.executable, "-c", program, tmp_path], capture_output=True, text=True, check=True
    )
    assert said.stdout.split() == [clones["ana"].agent().act(GREEN)["move"], "False"]


def test_random_actions_are_not_predicted(method):
    rng = np.random.default_rng(0)
    plays = solo({"obs.x": rng.normal(size=3000), "act.move": rng.choice(MOVES, 3000)})
    clones = playalike.clone(plays, method=method, finish=False)
    assert np.log(3) - 0.005 < log_loss(clones) < np.log(3) + 0.06


def test_controls_are_drawn_together_and_numbers_keep_their_modes(method):
    rng = np.random.default_rng(1)
    way = rng.choice([-1, 0, 1], 2000)
    tilt = np.where(way == 0, 0.0, way * rng.uniform(0.8, 1.0, 2000))
    plays = solo({"act.left": way < 0, "act.right": way > 0, "act.stick": tilt})
    agent = playalike.clone(plays, method=method, holdout=0)["ana"].agent()
    drawn = pl.DataFrame([agent.act({}) for _ in range(500)])
    assert not (drawn["left"] & drawn["right"]).any()
    assert (drawn["stick"].sign() == drawn["right"].cast(int) - drawn["left"].cast(int)).all()
    assert (drawn["stick"].abs().is_between(0.8, 1.0) | (drawn["stick"] == 0)).all()
    assert 0.2 < (drawn["stick"] == 0).mean() < 0.47
    assert drawn["stick"].n_unique() > 50


def test_an_action_that_one_player_never_used_stays_theirs_to_take(method):
    plays = solo({"act.move": ["rock", "paper"] * 20 + ["scissors", "rock"] * 20})
    agent = playalike.clone(plays, method=method, holdout=0)["ana"].agent()
    assert agent.probabilities({})["move"]["scissors"] > 0
    assert agent.act({}, legal={"move": ["scissors"]}) == {"move": "scissors"}


@pytest.mark.parametrize("decisions", [1, 7])
def test_fewer_decisions_than_a_batch_and_no_rewards_are_fine(method, decisions):
    with briefly():
        clones = playalike.clone(solo({"act.move": (MOVES * 3)[:decisions]}, players=["ana"]), method=method)
    assert clones["ana"].agent().act({})["move"] in MOVES
    assert (clones.quality["held_out"] is None) == (decisions == 1)


def test_turns_and_masks_carry_through_measuring_and_play(method):
    game = TicTacToe()
    plays = playalike.play(game, ["random", "random"], episodes=60)
    clones = playalike.clone(plays, method=method, game=game, finish=False)
    held = held_out(plays, plays.own_decisions, 0.2, "episodes", seed=0)
    assert replayed_log_losses(clones, plays)[held].mean() == pytest.approx(log_loss(clones), abs=1e-5)
    again = playalike.rematch(game, plays, clones).table
    assert again.select(pl.col("legal.square").list.contains(pl.col("act.square"))).to_series().all()
