"""Each reward teaches what it should."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from steering_game import Hand, Steering, log
from tiny_game import TicTacToe

import playalike

pytestmark = pytest.mark.usefixtures("brief_training")

GAME = Steering()
BARELY = {"width": 32, "effort": 0.01}
"""Plain clones that have hardly learnt, so that what follows is tuning's doing."""


def tune(game, plays, steps=150_000, checkpoints=None, **settings):
    settings = {**BARELY, "steps": steps, "policy_rate": 0.003, **settings}
    return playalike.clone(
        plays, method="gail", game=game, holdout=0, settings=settings, checkpoints=checkpoints
    )


def per_player(plays, value):
    return dict(plays.table.group_by("player").agg(value).iter_rows())


def scores(plays):
    return per_player(plays, pl.col("reward").sum() / pl.col("episode").n_unique())


def played(clones, game=GAME):
    return playalike.play(game, ["steady", "shaky"], clones=clones, episodes=200, seed=1)


@pytest.fixture(scope="module")
def people():
    return log(GAME)


@pytest.fixture(scope="module")
def clones(people):
    return tune(GAME, people)


def test_each_clone_scores_what_its_player_does(people, clones):
    wanted, plain, tuned = scores(people), scores(played(clones.plain)), scores(played(clones))
    assert plain["steady"] < 0.6 * wanted["steady"]
    assert tuned == pytest.approx(wanted, rel=0.1)


def test_strength_changes_the_score_and_keeps_the_style(people, clones):
    weak, usual, strong = (played(clones.at_strength(strength)) for strength in (-1, 0, 1))
    assert scores(weak)["shaky"] + 1 < scores(usual)["shaky"] < scores(strong)["shaky"] - 1
    horn = pl.col("act.horn").mean()
    assert per_player(usual, horn) == pytest.approx(per_player(people, horn), abs=0.1)
    assert per_player(strong, horn)["shaky"] > per_player(strong, horn)["steady"] + 0.2
    dial = [point["score"]["value"] for point in clones.quality["tuning"]["dial"]]
    assert dial == sorted(dial)


def test_the_plain_clones_are_kept_as_style_makes_them(people, clones):
    style = playalike.clone(people, holdout=0, settings=BARELY)
    assert clones.plain["steady"].agent().probabilities({"gap": 0.3}) == style[
        "steady"
    ].agent().probabilities({"gap": 0.3})
    assert playalike.identify(clones, people).equals(playalike.identify(style, people))


def test_saved_clones_play_the_same_without_jax(clones, tmp_path):
    clones.at_strength(0.5).save(tmp_path)
    program = (
        "import sys, playalike; agent = playalike.load(sys.argv[1])['shaky'].agent();"
        "print(agent.probabilities({'gap': 0.3}), 'jax' in sys.modules)"
    )
    said = subprocess.run(
        [sys.executable, "-c", program, tmp_path], capture_output=True, text=True, check=True
    )
    assert (
        said.stdout.strip() == f"{clones.at_strength(0.5)['shaky'].agent().probabilities({'gap': 0.3})} False"
    )


def test_a_newcomer_joins_the_tuned_clones(clones, tmp_path):
    clones.save(tmp_path)
    grown = playalike.load(tmp_path)
    assert grown.add(log(GAME, new=Hand(0.12, 0.1), steady=Hand(0.12, 0.1))) == ["new"]
    tuned, plain = (
        playalike.play(GAME, ["new", "shaky"], clones=each, episodes=50) for each in (grown, grown.plain)
    )
    assert scores(tuned)["new"] > 1.5 * scores(plain)["new"]
    assert played(grown).table.equals(played(clones).table)


def test_the_report_has_the_curves_and_the_films(clones, tmp_path):
    tuning = clones.quality["tuning"]
    misses = [point["miss"] for point in tuning["curve"] if point["miss"] is not None]
    assert misses[-1] < 0.6 * misses[0]
    assert (tuning["stopped"], tuning["curve"][-1]["steps"]) == ("steps", tuning["steps"])
    assert set(tuning["replays"][0]["films"]) == {"person", "plain", "tuned"}
    assert "<canvas" in playalike.write_report(clones, tmp_path).read_text("utf-8")


@pytest.mark.parametrize("sees", ["actions", "states"])
def test_with_no_game_reward_the_discriminator_alone_teaches(sees):
    game = Steering(prize=0.0)
    people = log(game)
    # The horn swings to and fro between the two networks for the first half of this.
    clones = tune(game, people, 300_000, rehearsal=0, policy_rate=0.001, sees=sees, scratch=True)
    assert "no-reward" in [warning["code"] for warning in clones.quality["warnings"]]
    gap, horn = pl.col("obs.gap").abs().mean(), pl.col("act.horn").mean()
    again = played(clones, game)
    # Pushing at random leaves a gap of more than 1.
    assert per_player(again, gap)["steady"] < 0.85
    horns = per_player(again, horn)
    # The horn changes no state, so it is learnt only by a discriminator that sees actions.
    apart = horns["shaky"] - horns["steady"]
    assert apart > 0.4 if sees == "actions" else abs(apart) < 0.4
    with pytest.raises(playalike.InputError, match="whose skill was matched"):
        clones.at_strength(1)


def test_the_reward_for_reproducing_teaches_the_likeliest_recorded_action(people):
    alone = {"reproduction": 1, "rehearsal": 0, "imitation": 0, "game_reward": 0, "tie": 0}
    # From scratch only the players' vectors are kept, and those must have had time to part.
    clones = tune(GAME, people, 30_000, effort=0.05, scratch=True, **alone)
    horns = per_player(played(clones), pl.col("act.horn").mean())
    assert horns["steady"] < 0.1 < 0.9 < horns["shaky"]


def test_the_games_reward_alone_makes_a_winner_from_scratch(tmp_path):
    game = TicTacToe()
    bots = game.bots()
    people = playalike.play(
        game, [playalike.Player("ana", bots["random"].policy, "simulated"), "tidy"], episodes=200
    )
    clones = tune(game, people, 60_000, tmp_path, preset="reward", others="random", keep_at=[1_000])

    def margin(clones):
        plays = playalike.play(game, ["ana", "random"], clones=clones, episodes=500)
        assert np.take_along_axis(plays.masks(), plays.array("act").astype(int), axis=1).all()
        return scores(plays)["ana"]

    assert not {"not-kept", "old-checkpoints"} & {warning["code"] for warning in clones.quality["warnings"]}
    assert abs(margin(playalike.load(tmp_path / "1000"))) < 0.2
    assert margin(clones) > 0.45


def test_the_papers_preset_learns_and_one_seed_gives_one_result(people):
    first, second = (tune(GAME, people, 20_000, preset="paper", tie=0.05) for _ in range(2))
    settings = first.quality["tuning"]["settings"]
    assert (settings["discount"], settings["imitation"], settings["tie"]) == (0.9, 0.6, 0.05)
    assert scores(played(first))["steady"] > 1.5 * scores(played(first.plain))["steady"]
    assert played(first).table.equals(played(second).table)


def test_a_run_that_diverges_stops_with_its_best_clones(people):
    clones = tune(GAME, people, effort=0.1, policy_rate=1)
    tuning = clones.quality["tuning"]
    assert tuning["stopped"] == "divergence"
    assert tuning["kept_steps"] < tuning["steps"] < 150_000
    assert "diverged" in [warning["code"] for warning in clones.quality["warnings"]]
    assert scores(played(clones))["shaky"] == pytest.approx(scores(people)["shaky"], rel=0.3)
