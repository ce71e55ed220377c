"""Logs that are unusual but sound."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from list_logs import ARENA, arena_rows
from made_up_logs import MOVES, duels, replayed_log_losses, solo

import playalike
from playalike.clones import dataset
from playalike.clones.actions import ActionEncoder
from playalike.clones.encoder import Architecture
from playalike.clones.methods.style import batches, network
from playalike.clones.methods.style.plan import make_plan
from playalike.clones.personal import PersonalModel
from playalike.clones.split import held_out, some_stretches
from playalike.nn import geometry


def whole_dataset(plays):
    return dataset.Dataset(plays, plays.own_decisions, ActionEncoder.fit(plays.spec, plays.array("act")))


@pytest.mark.parametrize("method", ["style", "dpbm", "graph"])
def test_a_number_that_is_either_there_or_blank_is_learnt_from(method):
    lit = np.random.default_rng(0).random(600) < 0.5
    plays = solo({"obs.noise": np.arange(600) % 2, "act.move": np.where(lit, "rock", "paper")})
    table = plays.table.with_columns(pl.when(pl.Series(lit)).then(0.5).alias("obs.lamp"))
    spec = replace(plays.spec, observations=(*plays.spec.observations, playalike.Number("lamp", 0, 1)))
    agent = playalike.clone(playalike.Plays(table, spec), method=method, holdout=0)["ana"].agent()
    assert agent.probabilities({"noise": 0, "lamp": 0.5})["move"]["rock"] > 0.8
    assert agent.probabilities({"noise": 0, "lamp": None})["move"]["paper"] > 0.8


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_extreme_numbers_mean_the_same_in_training_and_in_play(tmp_path):
    rng = np.random.default_rng(0)
    plays = solo({f"act.{name}": rng.uniform(-3.3e38, 3.3e38, 200) for name in "ab"})
    table = plays.table.with_columns(
        pl.Series("obs.tiny", np.where(rng.random(200) < 0.05, 1.5e-45, 0)),
        pl.Series("reward", np.where(rng.random(200) < 0.2, 1e300, rng.random(200))),
    )
    spec = replace(plays.spec, observations=(playalike.Number("tiny", -np.inf, np.inf),))
    plays = playalike.Plays(table, spec)
    playalike.clone(plays, method="dpbm", finish=False, settings={"last_round": True}).save(tmp_path)
    clones = playalike.load(tmp_path)
    assert clones.spec == spec
    held = held_out(plays, plays.own_decisions, 0.2, "episodes", seed=0)
    reported = clones.quality["held_out"]["scores"]["clone"]["log_loss"]["value"]
    assert replayed_log_losses(clones, plays)[held].mean() == pytest.approx(reported, abs=1e-5)


def test_a_long_episode_comes_in_parts_with_the_same_features(monkeypatch):
    everything = whole_dataset(playalike.read(duels(episodes=1, steps=200)))
    features = make_plan(everything).architecture.features
    (whole,) = everything.examples(features)
    monkeypatch.setattr(dataset, "ROWS_AT_ONCE", 30)
    wanted = np.arange(400) % 7 < 3
    parts = list(everything.only(wanted).examples(features))
    assert max(map(len, parts)) < 60
    assert np.array_equal(np.concatenate([part.features for part in parts]), whole.features[wanted])


def test_long_hints_give_the_logits_that_short_ones_do(monkeypatch):
    rng = np.random.default_rng(0)
    everything = whole_dataset(
        solo({"act.go": [True, False] * 200, "act.card": [f"c{n % 80}" for n in range(400)]})
    )
    architecture, hints, _ = make_plan(everything)
    inputs, extras = rng.normal(size=(5, architecture.inputs.width)), np.zeros((5, 0))
    logits = []
    for longest in (64, 1000):
        monkeypatch.setattr(network, "LONG_HINT", longest)
        net = network.Network(architecture, hints)
        weights = net.initial(8, 2, 2, np.random.default_rng(0)) | {"centre": 0, "reach": 1}
        logits.append(network.Heads(np, net, weights, inputs, extras, np.ones((5, 2)))(0, None).logits)
    assert logits[0] == pytest.approx(logits[1])


@pytest.fixture
def arena(tmp_path):
    (log := tmp_path / "arena.jsonl").write_text("\n".join(map(json.dumps, arena_rows())))
    return playalike.read(log, **ARENA)


@pytest.mark.parametrize("method", ["dpbm", "graph", "personal"])
def test_a_method_that_does_not_learn_lists_never_picks_an_empty_slot(arena, method):
    if method == "personal":
        model = PersonalModel.fit(whole_dataset(arena))
    else:
        model = playalike.clone(arena, method=method, holdout=0).model
    states = [row["state"] for row in arena_rows(seed=1)]
    seen = np.array([model.spec.encode("obs", state) for state in states])
    actions = model.agents([playalike.Seat("p0")] * len(seen)).act(np.arange(len(seen)), seen)
    (picked,) = actions[:, list(model.spec.targets)].T
    assert picked.any()
    assert (picked <= [len(state["foes"]) for state in states]).all()


def test_a_target_beyond_the_slots_of_the_plan_is_not_learnt_from(arena):
    everything = whole_dataset(arena)
    built = make_plan(everything).architecture
    short = Architecture(built.code, built.features, replace(built.layout, longest=[1]))
    data = batches.load(replace(everything, code=built.code), short, None, everything.players)
    (control,) = built.pointed
    assert set(data.batch.combinations[:, built.code.head_of[control]]) == {-1, 0, 1}


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_thing_parked_very_far_away_gives_finite_features():
    pose, far = (
        geometry.Pose(np.zeros((1, 2), np.float32), None, None, np.ones((1, 1), np.float32)),
        np.full((1, 2), 1e30, np.float32),
    )
    assert np.isfinite(geometry.encode_positions(pose, far[:, None], 5.0)[0]).all()
    assert np.isfinite(geometry.encode_motion(pose, far, 5.0)).all()
    assert np.isfinite(geometry.find_course(far, 5.0)).all()


def test_a_crowd_of_brief_players_still_sets_play_aside():
    plays = solo({"act.move": MOVES * 1000}, players=[f"p{n}" for n in range(1000)])
    assert some_stretches(plays, plays.own_decisions, 0.05, 10, seed=0).mean() == pytest.approx(
        0.05, abs=0.02
    )


def test_a_newcomer_with_a_profiles_name_is_refused():
    clones = playalike.clone(playalike.read(duels(episodes=3)), method="graph", holdout=0, profiles=2)
    with pytest.raises(playalike.InputError, match="names of profiles: style-1"):
        clones.add(playalike.read(duels(episodes=1, favourites={"dee": "rock", "style-1": "paper"})))
    assert "dee" not in clones


def test_seats_numbered_from_one_keep_their_ways_in_a_game():
    table = duels(episodes=2).select("episode", "step", pl.col("seat") + 1, player=pl.lit("ana"))
    moves = pl.col("seat").replace_strict({1: "rock", 2: "paper"}).alias("act.move")
    plays = playalike.read(table.with_columns(moves))
    clones = playalike.clone(plays, method="graph", holdout=0, settings={"zoom": [["seat"]], "exact": True})
    played = playalike.play("rps", ["ana", "ana"], clones=clones, episodes=1, steps=10)
    assert played.table["act.move"].to_list() == ["rock", "paper"] * 10


@pytest.mark.parametrize("full", [0, 2])
def test_matches_with_an_unrecorded_seat_are_cloned_but_not_played_again(full):
    played = playalike.play("rps", ["random", "prev_move_positive"], episodes=3, steps=20)
    plays = played.filter((pl.col("seat") == 0) | pl.col("episode").is_in(played.episodes[:full]))
    quality = playalike.clone(plays, method="graph", game="rps").quality
    assert "no-rematch" in [warning["code"] for warning in quality["warnings"]]
    assert (quality["in_play"]["overall"]["matches"] if quality["in_play"] else 0) == full
