import numpy as np
import polars as pl
import pytest
from made_up_logs import MOVES, duels, solo

import playalike
from playalike.clones.actions import ActionEncoder
from playalike.clones.baselines import Baselines


def baseline_scores(columns):
    plays = solo(columns, players=["ana"])
    learnt = np.arange(len(plays)) < 0.8 * len(plays)
    scores = Baselines(plays, ActionEncoder.fit(plays.spec, plays.array("act")), learnt, ~learnt).scores()
    return {name: (losses.mean(), hits.mean()) for name, (losses, hits) in scores.items()}


def test_baselines_on_a_cycle():
    scores = baseline_scores({"act.move": MOVES * 500})
    assert scores["counting"] == pytest.approx((np.log(3), 1 / 3), abs=0.01)
    assert scores["repeat"] == pytest.approx((np.log(3), 0), abs=0.01)
    assert scores["markov"] == pytest.approx((0, 1), abs=0.01)


def test_repeating_is_credited_control_by_control():
    rng = np.random.default_rng(0)
    scores = baseline_scores({f"act.b{n}": np.cumsum(rng.random(5000) < 0.1) % 2 for n in range(12)})
    best = -12 * (0.1 * np.log(0.1) + 0.9 * np.log(0.9))
    assert scores["repeat"][0] == pytest.approx(best, rel=0.05)


def test_bots_stand_ins_blanks_and_illegal_rows_are_history_but_not_lessons():
    step, player = pl.col("step"), pl.col("player")
    table = duels(episodes=3, steps=50).with_columns(
        pl.when(step == 0).then(None).otherwise("act.move").alias("act.move"),
        kind=pl.when(player == "cy").then(pl.lit("bot")).otherwise(pl.lit("human")),
        by=pl.when((player == "ana") & (step >= 40)).then(pl.lit("clone")),
    )
    plays = playalike.read(table)
    quality = playalike.clone(plays, method="graph").quality
    assert {p["name"]: p["decisions"] for p in quality["players"]} == {"ana": 78, "bo": 98}
    assert "stand-ins" in [warning["code"] for warning in quality["warnings"]]
    assert list(playalike.clone(plays, method="graph", bots=True)) == ["ana", "bo", "cy"]

    only_rock = playalike.Plays(plays.table.with_columns(pl.lit(["rock"]).alias("legal.move")), plays.spec)
    quality = playalike.clone(only_rock, method="graph").quality
    assert "illegal-actions" in [warning["code"] for warning in quality["warnings"]]
    assert quality["held_out"]["scores"]["clone"]["log_loss"]["value"] == 0


def test_baselines_know_the_masks_that_the_clones_know():
    moves = np.random.default_rng(0).choice(MOVES, 900)
    legal = [[move, MOVES[MOVES.index(move) - 1 - index % 2]] for index, move in enumerate(moves)]
    plays = solo({"act.move": moves, "legal.move": legal})
    scores = playalike.clone(plays, method="graph").quality["held_out"]["scores"]
    for name in ("counting", "markov", "repeat"):
        assert scores[name]["log_loss"]["value"] == pytest.approx(np.log(2), abs=0.05)


def test_the_result_records_how_it_was_made_and_how_quality_grew():
    plays = playalike.read(duels(episodes=12, steps=150))
    quality = playalike.clone(plays, method="graph", split="tail", seed=4, curve=True).quality
    assert (quality["run"]["seed"], quality["run"]["split"]) == (4, "tail")
    assert quality["run"]["data_hash"] == plays.digest()
    curve = quality["held_out"]["curve"]
    assert [point["decisions"] for point in curve] == [180, 720, 2880]
    assert curve[0]["log_loss"] > curve[-1]["log_loss"]
    mix = quality["players"][0]["held_out"]["mix"]["move"]
    assert mix["clone"] == pytest.approx(mix["person"], abs=0.08)


def test_with_a_game_scores_and_stalls_stand_beside_the_players():
    plays = playalike.play("kitchen", ["cook", "random"], episodes=5, steps=200)
    in_play = playalike.clone(plays, method="graph", game="kitchen").quality["in_play"]
    soups = plays.table.filter(seat=0)["reward"].sum() / 5
    assert in_play["overall"]["person"]["score"]["value"] == pytest.approx(soups)
    assert len(in_play["setups"]) == 5
    stays = plays.table.filter(player="random").group_by("episode").agg(pl.col("act.move").rle())["act.move"]
    longest = [max(run["len"] for run in runs if run["value"] == "stay") for runs in stays.to_list()]
    assert in_play["players"]["random"]["person"]["longest_stall"]["value"] == pytest.approx(np.mean(longest))


def test_counting_does_as_well_as_chance_however_unevenly_values_are_offered():
    rng = np.random.default_rng(0)
    cards, often = [f"c{n}" for n in range(20)], np.arange(1, 21) ** 2 / 2870
    hands = [sorted(rng.choice(cards, 3, replace=False, p=often)) for _ in range(2000)]
    plays = solo({"act.card": [rng.choice(hand) for hand in hands], "legal.card": hands})
    scores = playalike.clone(plays, method="graph").quality["held_out"]["scores"]
    assert scores["counting"]["log_loss"]["value"] == pytest.approx(np.log(3), abs=0.02)
