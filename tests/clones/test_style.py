import numpy as np
import polars as pl
import pytest
from made_up_logs import MOVES, duels, replayed_log_losses, solo

import playalike
from playalike.clones.methods.style import batches
from playalike.clones.split import held_out

GREEN, RED = {"light": "green", "wind": 0.0}, {"light": "red", "wind": 0.0}
SHORT = {"effort": 0.2}


@pytest.fixture(scope="module")
def plays():
    return playalike.read(duels(episodes=9, steps=80))


@pytest.fixture(scope="module")
def clones(plays):
    return playalike.clone(plays, holdout=0)


def test_the_other_seats_last_action_is_used(clones):
    for move in MOVES:
        agent = clones["ana"].agent()
        agent.watch(GREEN, {"move": "rock"})
        agent.outcome(others=[{"move": move}])
        assert agent.probabilities(RED)["move"][move] > 0.7


def test_a_game_that_never_calls_outcome_still_gets_its_player(clones):
    agent = clones["cy"].agent()
    assert sum(agent.act(GREEN)["move"] == "scissors" for _ in range(200)) > 140


def test_the_same_seed_gives_the_same_clones(plays):
    made = [playalike.clone(plays, holdout=0, settings=SHORT, seed=seed) for seed in (0, 0, 1)]
    chances = [each["ana"].agent().probabilities(RED) for each in made]
    assert chances[0] == chances[1] != chances[2]


def test_held_out_play_teaches_nothing(plays):
    held = held_out(plays, plays.own_decisions, 0.2, "episodes", seed=0)
    spoilt = plays.table.with_columns(
        pl.when(pl.Series(held)).then(pl.lit("paper")).otherwise("act.move").alias("act.move"),
        pl.when(pl.Series(held)).then(50.0).otherwise("obs.wind").alias("obs.wind"),
    )
    first, second = (
        playalike.clone(p, finish=False, settings=SHORT) for p in (plays, playalike.read(spoilt))
    )
    assert first["bo"].agent().probabilities(RED) == second["bo"].agent().probabilities(RED)


def test_finishing_learns_from_the_held_out_play():
    plays = solo(
        {"obs.late": [False] * 400 + [True] * 100, "act.move": ["rock"] * 400 + ["paper"] * 100}, ["ana"]
    )
    measured, finished = (playalike.clone(plays, finish=finish) for finish in (False, True))
    assert measured.quality["held_out"] == finished.quality["held_out"]
    assert (
        replayed_log_losses(finished, plays)[400:].mean()
        < 0.3
        < replayed_log_losses(measured, plays)[400:].mean()
    )


def test_how_long_a_button_has_been_held_is_remembered():
    plays = solo({"act.fire": ([True] * 12 + [False] * 3) * 200})
    agent = playalike.clone(plays, holdout=0)["ana"].agent()
    for pressed in [True] * 12 + [False] * 3 + [True] * 9:
        agent.watch({}, {"fire": pressed})
    assert agent.probabilities({})["fire"][True] > 0.9
    for _ in range(3):
        agent.watch({}, {"fire": True})
    assert agent.probabilities({})["fire"][True] < 0.3


def test_more_controls_than_one_head_holds():
    rng = np.random.default_rng(0)
    first = rng.random(3000) < 0.5
    buttons = {f"act.b{index:02}": rng.random(3000) < 0.5 for index in range(12)}
    plays = solo({"act.a": first, **buttons, "act.z": ~first})
    clones = playalike.clone(plays, finish=False, settings=SHORT)
    assert len(clones.model.code.heads) > 1
    reported = clones.quality["held_out"]["scores"]["clone"]["log_loss"]["value"]
    assert 13 * np.log(2) - 0.02 < reported < 13.5 * np.log(2)
    held = held_out(plays, plays.own_decisions, 0.2, "episodes", seed=0)
    assert replayed_log_losses(clones, plays)[held].mean() == pytest.approx(reported, abs=1e-4)
    agent = clones["ana"].agent()
    assert all((action := agent.act({}))["a"] != action["z"] for _ in range(300))
    assert agent.probabilities({})["z"][True] == pytest.approx(0.5, abs=0.2)


def test_a_dataset_too_large_for_memory_is_read_in_groups(plays, monkeypatch):
    sizes, load = [], batches.load
    monkeypatch.setattr(batches, "BYTES_AT_ONCE", 100_000)
    monkeypatch.setattr(
        batches, "load", lambda dataset, *a, **k: sizes.append(len(dataset)) or load(dataset, *a, **k)
    )
    clones = playalike.clone(plays, holdout=0, settings=SHORT)
    assert max(sizes) < len(plays) * 0.6
    assert clones["bo"].agent().probabilities(GREEN)["move"]["paper"] > 0.6


def test_profiles_group_players_and_play_like_them():
    favourites = {"a1": "rock", "b1": "paper", "a2": "rock", "b2": "paper", "a3": "rock"}
    plays = playalike.read(duels(episodes=10, steps=80, favourites=favourites))
    clones = playalike.clone(plays, holdout=0, profiles=2, settings=SHORT)
    assert clones.profiles == {"style-1": ["a1", "a2", "a3"], "style-2": ["b1", "b2"]}
    assert sorted(clones) == sorted(favourites)
    assert clones["style-2"].agent().probabilities(GREEN)["move"]["paper"] > 0.7
    by_skill = playalike.clone(plays, holdout=0, profiles=5, profiles_by="skill", settings=SHORT).profiles
    assert {*by_skill["skill-1"], *by_skill["skill-2"]} == {"b1", "b2"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"effort": 0}}, "must be above 0"),
        ({"settings": {"width": 1.5}}, "takes a value such as 128"),
        ({"settings": {"dropout": 1}}, "is a share"),
        ({"settings": {"widht": 8}}, 'Did you mean "width"'),
        ({"holdout": 20}, "A fifth is 0.2"),
        ({"split": "random"}, "episodes, tail"),
        ({"method": "magic"}, 'no method "magic"'),
        ({"profiles": 9}, "3 players cannot be grouped into 9"),
    ],
)
def test_a_bad_option_is_refused_before_training(plays, options, message):
    with pytest.raises(playalike.InputError, match=message):
        playalike.clone(plays, **options)


def test_real_people_are_predicted_better_than_by_counting(data):
    table = pl.read_csv(data / "rps-bots/stable_bots.csv.gz")
    table = table.filter(pl.col("game_id").is_in(table["game_id"].unique().sort()[:30].implode()))
    columns = {"episode": "game_id", "step": "round_index", "player": "player_id", "kind": "is_bot"}
    clones = playalike.clone(playalike.read(table, **columns, action="player_move"), finish=False, minutes=0)
    assert len(clones) == 30
    assert clones.quality["held_out"]["gains"]["baseline"]["low"] > 0


def test_players_with_a_few_decisions_each_stay_near_the_population():
    moves = np.random.default_rng(0).choice(MOVES, 6000, p=[0.7, 0.2, 0.1])
    plays = solo({"act.move": moves}, players=[f"p{n}" for n in range(750)])
    scores = playalike.clone(plays, finish=False, minutes=0).quality["held_out"]["scores"]
    assert scores["clone"]["log_loss"]["value"] < scores["population"]["log_loss"]["value"] + 0.005
