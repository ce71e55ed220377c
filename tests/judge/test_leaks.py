import numpy as np
import polars as pl
import pytest
from scripted import cycling, loose, mixed, read, table

import playalike
from playalike.judge.leaks import audit
from playalike.judge.sides import assign_sides, shared_spec

BOT = pl.col("kind") == "bot"
NUMBER = pl.col("player").str.slice(1).cast(int)
NOISE = pl.Series(np.random.default_rng(0).random(12_000))


def leaks_in(plays):
    sources, _ = assign_sides(plays, None)
    return {(leak["column"], leak["value"]) for leak in audit(sources, shared_spec(sources, None)[0])[1]}


@pytest.mark.parametrize(
    ("column", "values", "leak"),
    [
        ("after.wait", pl.when(BOT).then(0).otherwise(NOISE), None),
        ("obs.ping", pl.when(~BOT).then(NOISE), None),
        ("obs.client", pl.when(BOT).then(pl.lit("headless")).otherwise(pl.lit("steam")), None),
        ("obs.move", pl.when(BOT).then(pl.lit("left")).otherwise("act.move"), None),
        ("obs.date", NOISE + BOT * 2, None),
        ("act.raw", pl.when(BOT).then(False).otherwise(pl.col("act.move") == "left"), None),
        (
            "act.move",
            pl.when(~BOT & (pl.lit(NOISE) < 0.01)).then(pl.lit("late")).otherwise("act.move"),
            "late",
        ),
    ],
)
def test_a_leak_is_found_and_earns_the_detector_nothing_unless_it_is_kept(column, values, leak):
    plays = read(mixed(bots=[loose] * 30).with_columns(values.alias(column)))
    verdict = playalike.judge_bots(plays)
    assert [(found["column"], found["value"], found["left_out"]) for found in verdict["leaks"]] == [
        (column, leak, True)
    ]
    assert verdict["detectors"][0]["auc"]["low"] < 0.5
    kept = playalike.judge_bots(plays, keep=column)
    assert not kept["leaks"][0]["left_out"]
    assert leak or kept["detectors"][0]["auc"]["value"] > 0.95


@pytest.mark.parametrize(
    "extra",
    [
        {"reward": pl.col("step") % 3 - 1.0},
        {"episode": (NUMBER // 2).cast(pl.String), "seat": NUMBER % 2},
    ],
    ids=["rewards", "opponents"],
)
def test_what_only_one_log_records_earns_the_detector_nothing(extra):
    people = table([loose] * 30, "human", "p").with_columns(**extra)
    verdict = playalike.judge_bots(read(table([loose] * 30, "bot", "b", seed=1)), read(people))
    assert verdict["detectors"][0]["auc"]["value"] < 0.7
    assert "one-sided-columns" in [warning["code"] for warning in verdict["warnings"]]


def test_ways_of_playing_are_not_leaks():
    def always_left(rng, steps):
        return np.zeros(steps, int)

    for style in (cycling, always_left):
        assert leaks_in(read(mixed(bots=[style] * 30).with_columns(NOISE.alias("obs.x")))) == set()


def test_a_control_or_a_move_that_bots_never_use_is_play():
    log = mixed(bots=[loose] * 30)
    never_fires = read(log.with_columns((~BOT & (NOISE < 0.2)).alias("act.fire")))
    verdict = playalike.judge_bots(never_fires)
    assert (verdict["leaks"], verdict["likeness"]["score"]["value"]) == ([], 0)
    assert "fire" in verdict["reasons"][0]
    taunts = pl.when(~BOT & (pl.lit(NOISE) < 0.02)).then(pl.lit("taunt")).otherwise("act.move")
    assert leaks_in(read(log.with_columns(taunts.alias("act.move")))) == set()


def test_the_response_times_and_time_outs_of_the_real_rps_logs(data):
    rest = (
        "version,round_begin_ts,player_rt,player_outcome,player_outcome_viewtime,player_points,player_total"
    )
    columns = {"episode": "game_id", "step": "round_index", "player": "player_id", "kind": "is_bot"}
    plays = playalike.read(data / "rps-bots/stable_bots.csv.gz", **columns, action="player_move", after=rest)
    assert leaks_in(plays) == {
        ("after.player_rt", None),
        ("after.player_outcome_viewtime", None),
        ("act.player_move", "none"),
        ("act.player_move", "(empty)"),
    }


def test_keeping_a_column_that_is_not_there_is_an_error():
    with pytest.raises(playalike.InputError, match=r'--keep: .* "mvoe"\. Did you mean "move"'):
        playalike.judge_bots(read(mixed(people=5)), keep="act.*,move,mvoe")


def test_reaction_tells_say_why_their_column_is_not_used():
    def reason(*logs):
        tells = playalike.judge_bots(*map(read, logs))["tells"]
        return next(tell["unsupported"] for tell in tells if tell["name"] == "reaction time")

    log = mixed(people=8, bots=[loose] * 8, steps=40)
    log = log.with_columns(pl.when(BOT).then(0).otherwise(NOISE[: len(log)]).alias("after.rt"))
    assert reason(log).startswith("The column after.rt is left out, as it gives the label away")
    assert "do not share it" in reason(log.filter(BOT).drop("after.rt"), log.filter(~BOT))


def test_in_a_game_a_move_that_a_bot_never_makes_is_play_and_no_leak():
    plays = playalike.play("boxing", ["simulated", "state-machine"], episodes=24, steps=600)
    assert plays.table.filter(pl.col("act.move") == "left_uppercut")["kind"].unique().to_list() == [
        "simulated"
    ]
    assert playalike.judge_bots(plays, window=50)["leaks"] == []
