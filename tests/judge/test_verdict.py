import json

import numpy as np
import polars as pl
import pytest
from made_up_logs import FAVOURITES, duels
from scripted import cycling, loose, mixed, read, sticky, table

import playalike
from playalike import InputError


def test_a_bot_with_a_rule_is_caught_and_the_rule_is_named():
    verdict = playalike.judge_bots(read(mixed()))
    [found] = verdict["detectors"]
    assert verdict["likeness"]["score"]["high"] < 0.11 < 0.6 < verdict["likeness"]["reference"]
    assert found["macro_f1"]["value"] > 0.95
    assert verdict["run"]["window"] == 200
    assert "most people:" in verdict["reasons"][0]
    assert json.loads(json.dumps(verdict, allow_nan=False))["people"]["players"] == 30


def test_the_score_is_twice_what_the_auc_lacks_and_players_alike_are_not_told_apart():
    verdict = playalike.judge_bots(read(mixed(people=60, bots=[loose] * 60)))
    auc = verdict["detectors"][0]["window_auc"]
    assert abs(auc["value"] - 0.5) < 1.5 * (auc["high"] - auc["value"])
    assert verdict["likeness"]["score"]["value"] == min(1, 2 * (1 - auc["value"]))
    assert (verdict["reasons"] == []) == (auc["low"] <= 0.5)


def test_knowing_a_player_from_their_other_matches_earns_nothing():
    def marked(taste):
        return lambda rng, steps: rng.choice(3, steps, p=taste)

    styles = [marked(taste) for taste in np.random.default_rng(0).dirichlet([1, 1, 1], 40)]
    plays = read(table(styles[:20], "human", "p", matches=6), table(styles[20:], "bot", "b", matches=6))
    assert playalike.judge_bots(plays)["detectors"][0]["auc"]["value"] < 0.7


def test_the_recurrent_detector_learns_too_and_the_strongest_gives_the_score(monkeypatch):
    monkeypatch.setattr("playalike.judge.detectors.recurrent.FEWEST_CALLS", 3)
    verdict = playalike.judge_bots(read(mixed(people=9, steps=64)), detector="all")
    aucs = {found["detector"]: found["window_auc"]["value"] for found in verdict["detectors"]}
    assert aucs["recurrent"] > 0.95
    assert aucs[verdict["likeness"]["detector"]] == max(aucs.values())


def test_against_names_the_people_and_one_bot_is_judged_by_its_matches():
    people = read(table([loose] * 12, "unknown", "p"))
    bot = playalike.read(table([cycling], "unknown", "b", matches=12).rename({"act.move": "act.key"}))
    verdict = playalike.judge_bots(bot, people)
    assert verdict["likeness"]["score"]["value"] < 0.1
    assert "few-bots" in [warning["code"] for warning in verdict["warnings"]]


def test_the_stock_opponent_of_both_logs_does_not_dilute_the_verdict():
    def against_stock(habit, kind, name, seed):
        own = table([habit] * 40, kind, name, seed=seed).with_columns(seat=0)
        stock = table([sticky] * 40, "bot", name, seed=seed + 2).with_columns(seat=1, player=pl.lit("stock"))
        return read(own, stock)

    people = against_stock(loose, "human", "p", 0)
    verdict = playalike.judge_bots(against_stock(loose, "bot", "b", 1), people)
    assert verdict["likeness"]["score"]["value"] > 0.6
    assert "only-opponents" in [warning["code"] for warning in verdict["warnings"]]
    alone = read(table([sticky] * 12, "bot", "b").with_columns(player=pl.lit("stock")))
    assert playalike.judge_bots(alone, people)["likeness"]["score"]["value"] < 0.2


def test_names_and_the_order_of_rows_do_not_move_the_verdict():
    log = mixed(people=6, bots=[loose] * 6, matches=2, steps=60)

    def judged(seed):
        renamed = log.with_columns(pl.col("player", "episode").hash(seed).cast(pl.String))
        verdict = playalike.judge_bots(read(renamed.sort("episode", "step")))
        return verdict["likeness"], verdict["detectors"], verdict["tells"]

    assert judged(1) == judged(2) == judged(3)


def test_each_of_a_few_candidates_gets_a_score_of_its_own():
    methods = [
        table([style], "bot", name, matches=20, seed=3)
        for name, style in (("crude", cycling), ("fine", loose))
    ]
    each = playalike.judge_bots(read(table([loose] * 30, "human", "p"), *methods))["each"]
    assert [(one["name"], one["alone"], one["matches"]) for one in each] == [
        ("fine0", True, 20),
        ("crude0", True, 20),
    ]
    assert each[0]["score"]["value"] > 0.4 > 0.05 > each[1]["score"]["value"]


def test_two_people_with_enough_matches_get_a_wide_interval():
    verdict = playalike.judge_bots(read(mixed(people=2, bots=[cycling] * 2, matches=12, steps=60)))
    score = verdict["likeness"]["score"]
    assert score["value"] < 0.1 < 0.35 < score["high"] < 1
    assert "very-few-people" in [warning["code"] for warning in verdict["warnings"]]


def test_the_reference_depends_on_the_amount_of_play_and_not_on_the_bots():
    def reference(count, style):
        return playalike.judge_bots(read(mixed(count, [style] * count, steps=40)))["likeness"]["reference"]

    of_few = reference(10, loose)
    assert of_few == pytest.approx(reference(10, cycling), abs=0.02)
    assert of_few < 0.5 < 0.7 < reference(60, loose) < 0.9


def test_only_the_chosen_controls_are_judged():
    log = mixed().with_columns(pl.Series("act.fire", np.random.default_rng(0).random(12_000) < 0.3))
    verdict = playalike.judge_bots(read(log), controls="fire")
    assert verdict["run"]["controls"] == ["fire"]
    assert verdict["likeness"]["score"]["value"] > 0.6


@pytest.mark.parametrize(("bots", "steps"), [(12, 200), (1, 1000)])
def test_matches_too_short_to_judge_are_joined(bots, steps):
    log = pl.concat([table([loose] * 12, "human", "p"), table([cycling] * bots, "bot", "b", steps=steps)])
    log = log.with_columns(
        episode=pl.format("{}-{}", "player", (pl.col("step") // 4).cast(pl.String).str.zfill(3))
    )
    assert playalike.judge_bots(read(log))["likeness"]["score"]["value"] < 0.2


def test_a_window_is_no_longer_than_either_sides_matches():
    plays = read(table([loose] * 9, "human", "p", steps=100), table([loose] * 9, "bot", "b", steps=400))
    verdict = playalike.judge_bots(plays, window=400)
    assert verdict["run"]["window"] == 100
    assert [warning["code"] for warning in verdict["warnings"]] == ["shorter-window", "unequal-matches"]


def test_people_who_leave_early_are_not_told_by_the_length_of_their_windows():
    number = pl.col("player").str.slice(1).cast(int)
    stays = (pl.col("kind") == "bot") | (number % 5 > 1) | (pl.col("step") < 20 + number // 2)
    verdict = playalike.judge_bots(read(mixed(people=80, bots=[loose] * 80).filter(stays)))
    assert verdict["detectors"][0]["window_auc"]["value"] < 0.6


@pytest.mark.parametrize(
    ("plays", "against", "message"),
    [
        (table([loose] * 9, "human", "p"), None, "No player in the log is marked as a bot"),
        (table([loose] * 9, "bot", "b"), None, "Every player in the log is a bot"),
        (mixed(people=2, bots=[cycling] * 9, matches=2), None, "only 2 people, in 4 matches"),
        (mixed(bots=[cycling] * 2), None, "played only 2 matches"),
        (mixed(steps=5), None, "too little to judge"),
        (mixed().filter((pl.col("player") < "p11") | (pl.col("step") < 5)), None, "3 of the people made 16"),
        (duels(), table([loose] * 9, "human", "p"), r"no value in common for act\.move"),
        (duels().rename({"act.move": "act.hand"}), table([loose] * 9, "human", "p"), "not of one game"),
    ],
)
def test_logs_that_cannot_be_judged_get_a_message_and_no_number(plays, against, message):
    with pytest.raises(InputError, match=message):
        playalike.judge_bots(read(plays), None if against is None else read(against))


def test_cloning_with_a_game_puts_the_verdict_in_the_report(tmp_path):
    bots = ["prev_move_positive", "prev_move_negative", "opponent_prev_move_nil"] * 4
    tables = [
        playalike.play("rps", [bot, "random"], episodes=2, seed=seed).table.with_columns(
            player=pl.format("{}-{}", "player", seed), kind=pl.lit("simulated")
        )
        for seed, bot in enumerate(bots)
    ]
    clones = playalike.clone(playalike.read(pl.concat(tables)), method="graph", game="rps")
    verdict = clones.quality["likeness"]
    assert (verdict["people"]["kind"], verdict["candidates"]["players"]) == ("simulated", 24)
    assert verdict["resemblance"]["candidates"]["value"] > verdict["resemblance"]["chance"]
    page = playalike.write_report(clones, tmp_path).read_text()
    assert f">{verdict['likeness']['score']['value']:.2f}<" in page.partition("Likeness")[2]


def test_a_log_against_itself_gets_a_warning_unless_it_has_both_sides():
    def warned(log):
        return "same-log" in [w["code"] for w in playalike.judge_bots(read(log), read(log))["warnings"]]

    assert warned(table([loose] * 6, "human", "p", steps=40))
    assert not warned(mixed(people=6, bots=[loose] * 6, steps=40))


def test_clones_trace_only_the_candidates_whether_in_one_log_or_two():
    favourites = FAVOURITES | {name + "2": move for name, move in FAVOURITES.items()}
    clones = playalike.clone(playalike.read(duels()), method="graph", holdout=0)
    swapped = dict(zip(favourites, np.roll(list(favourites.values()), 1).tolist(), strict=True))

    def log(kind, favourites):
        parts = (
            duels(2, seed=seed, favourites=dict(list(favourites.items())[seed::3])).with_columns(
                pl.col("episode") + f"{kind}{seed}", kind=pl.lit(kind)
            )
            for seed in range(3)
        )
        return pl.concat(parts)

    people, impostors = log("human", favourites), log("bot", swapped)
    for logs in ([read(people, impostors)], [read(people, impostors), read(people)]):
        found = playalike.judge_bots(*logs, clones=clones)["resemblance"]
        assert found["method"] == "likelihood"
        assert (found["candidates"]["value"], found["people"]["value"]) == (0, 1)
    strangers = playalike.judge_bots(
        read(people, impostors.with_columns(pl.col("player") + "x")), clones=clones
    )
    assert "unused-clones" in [warning["code"] for warning in strangers["warnings"]]
