import numpy as np
import polars as pl
import pytest
from scripted import cycling, loose, mixed, read, sticky, table

import playalike
from playalike._util import bundle
from playalike.judge.detector import FORMAT


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detector")
    playalike.train_detector(read(mixed(people=120, bots=[cycling] * 40)), false_accusations=0.05).save(
        folder
    )
    return playalike.load_detector(folder)


def share(scores, prefix, verdict="bot"):
    return (scores.filter(pl.col("player").str.starts_with(prefix))["verdict"] == verdict).mean()


def test_new_people_are_accused_at_the_rate_asked_for_and_bots_are_caught(detector):
    fresh = read(mixed(people=600, seed=7).drop("kind"))
    scores = detector.score(fresh).accounts
    assert 0 < share(scores, "p") <= 0.09
    assert share(scores, "b") == 1
    assert share(detector.score(fresh, false_accusations=0.3).accounts, "p") > 0.15
    assert "most people:" in scores["reasons"][0]


def test_probabilities_follow_the_share_of_bots(detector):
    plays = read(mixed(people=5, bots=[cycling] * 5, seed=3))
    usual, rare = (detector.score(plays, bot_share=s).seats["bot_probability"] for s in (None, 0.001))
    assert usual[:5].min() > 0.9 > 0.1 > usual[5:].max()
    assert (rare < usual).all()
    precision = {row["bot_share"]: row["precision"] for row in detector.training["precision"]}
    assert precision[0.01] == pytest.approx(0.01 / (0.01 + 0.99 * 0.05), abs=0.03)


def test_too_little_play_is_not_enough_to_say(detector):
    plays = read(table([cycling], "unknown", "long"), table([cycling], "unknown", "short", steps=9))
    seats = detector.score(plays).seats
    assert seats["verdict"].to_list() == ["bot", "not enough to say"]
    assert seats["bot_probability"].is_null().to_list() == [False, True]
    assert [rung["decisions"] for rung in detector.training["rungs"]] == [25, 50, 100, 200]


def test_matches_too_short_to_score_count_for_nothing(detector):
    long = table([loose] * 9, "unknown", "p", steps=60)
    scraps = table([loose], "unknown", "p", matches=5, steps=12).with_columns(pl.col("episode") + "-scrap")
    alone, with_scraps = (detector.score(read(*logs)).accounts for logs in ([long], [long, scraps]))
    assert with_scraps["decisions"].to_list() == [60] * 9
    assert with_scraps["threshold"].equals(alone["threshold"])
    hands = detector.score(read(long.with_columns(episode=pl.format("{}-{}", "player", pl.col("step") // 6))))
    assert hands.seats["bot_probability"].is_null().all()
    assert hands.accounts["bot_probability"].is_not_null().all()


def test_more_play_is_enough_even_if_few_bots_played_so_long():
    bots = table([cycling] * 9, "bot", "b", steps=50), table([cycling], "bot", "long")
    rungs = playalike.train_detector(read(table([loose] * 12, "human", "p"), *bots)).training["rungs"]
    assert (rungs[-1]["decisions"], rungs[-1]["auc"]["low"], rungs[-1]["enough"]) == (200, None, True)


def test_an_account_has_one_verdict_and_a_botted_stretch_is_marked(detector):
    def toggling(rng, steps):
        return np.concatenate([loose(rng, 400), cycling(rng, 200), loose(rng, steps - 600)])

    plays = read(
        table([toggling], "unknown", "cheat", steps=1000), table([cycling], "unknown", "b", matches=3)
    )
    scores = detector.score(plays, false_accusations=0.005)
    assert scores.accounts.select("player", "matches", "matches_flagged").row(0) == ("b0", 3, 3)
    marked = np.zeros(1000, bool)
    for stretch in scores.seats.filter(player="cheat0")["stretches"][0].split("; "):
        first, last = map(int, stretch.split(" to "))
        marked[first : last + 1] = True
    assert marked[400:600].mean() > 0.7
    assert marked[:400].mean() < 0.15 > marked[600:].mean()


def test_a_log_of_another_game_is_refused(detector):
    log = table([loose], "unknown", "p")
    with pytest.raises(playalike.InputError, match=r"lacks act\.move"):
        detector.score(read(log.select("player", pl.col("step").alias("act.aim") / 7)))
    with pytest.raises(playalike.InputError, match="another game"):
        detector.score(read(log.with_columns(pl.col("act.move").str.reverse())))


def test_forty_bot_seats_to_one_person():
    def faint(rng, steps):
        return np.where(rng.random(steps) < 0.65, cycling(rng, steps), loose(rng, steps))

    found = playalike.train_detector(read(mixed(people=15, bots=[faint] * 600))).training["performance"]
    assert found["recall_people"] > 0.7
    assert found["precision_people"] > 0.8


def test_bots_labelled_as_people_are_listed_and_do_no_harm():
    trained = playalike.train_detector(
        read(mixed(people=100), table([cycling] * 4, "human", "hidden", seed=9))
    )
    assert sorted(suspect["player"] for suspect in trained.training["suspects"]) == [
        f"hidden{n}" for n in range(4)
    ]
    assert share(trained.score(read(mixed(seed=5))).accounts, "b") == 1


def test_real_people_who_score_among_the_bots_still_count_towards_the_threshold():
    def faint(rng, steps):
        return np.where(rng.random(steps) < 0.3, cycling(rng, steps), loose(rng, steps))

    trained = playalike.train_detector(read(mixed(people=150, bots=[faint] * 100)))
    assert 0.75 < trained.training["performance"]["auc"]["value"] < 0.99
    assert trained.training["suspects"] == []
    assert share(trained.score(read(table([loose] * 600, "human", "p", seed=5))).accounts, "p") < 0.02


def test_a_kind_of_bot_that_was_never_seen_is_reported_honestly():
    log = mixed(people=60, bots=[cycling] * 15 + [sticky] * 15 + [loose] * 15)
    number = pl.col("player").str.slice(1).cast(int) // 15
    log = log.with_columns(
        number.replace_strict([0, 1, 2], ["cycling", "sticky", "perfect"], default="x").alias("setup.ai")
    )
    kinds = {
        k["kind"]: k for k in playalike.train_detector(read(log), bot_kind="ai").training["unseen_kinds"]
    }
    assert kinds["sticky"]["seats"] == 15
    assert kinds["perfect"]["auc"]["value"] < 0.8
    assert kinds["perfect"]["caught"] < 0.3


def test_with_people_alone_outliers_are_ranked():
    trained = playalike.train_detector(
        read(table([loose] * 40, "human", "p"), table([sticky], "human", "odd"))
    )
    assert trained.training["performance"] is None
    assert trained.training["suspects"][0]["player"] == "odd0"
    accounts = trained.score(read(mixed(people=20, bots=[cycling] * 3, seed=4))).accounts
    assert sorted(accounts["player"][:3]) == ["b0", "b1", "b2"]
    assert accounts["bot_probability"].is_null().all()


def test_a_bot_above_too_few_people_is_told_so_with_the_way_out():
    trained = playalike.train_detector(read(mixed(people=6, bots=[cycling] * 6)), false_accusations=1e-9)
    bots = read(table([cycling] * 3, "unknown", "b", seed=4))
    for verdict, reason in trained.score(bots).accounts.select("verdict", "reasons").rows():
        assert (verdict, reason.startswith("The play scores above that of all 6 people")) == (
            "not flagged",
            True,
        )
    rate = float(reason.rpartition(" ")[2].removesuffix("."))
    assert set(trained.score(bots, false_accusations=rate).accounts["verdict"]) == {"bot"}


def test_scoring_warns_of_a_rate_that_the_training_people_cannot_prove(detector, caplog):
    plays = read(table([loose], "unknown", "p"))
    detector.score(plays, false_accusations=1 / 121)
    assert caplog.messages == []
    detector.score(plays, false_accusations=0.001)
    [message] = caplog.messages
    assert "of 120 people can prove no lower rate of false accusations than 0.8%." in message


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored["vocabulary"].pop("opposed"),
        lambda stored: stored["standards"][0].update(more=1),
        lambda stored: stored["training"].pop("rungs"),
        lambda stored: stored.pop("lengths"),
    ],
)
def test_a_detector_saved_with_other_fields_must_be_trained_again(detector, tmp_path, change):
    detector.save(tmp_path)
    stored, tensors = bundle.read(FORMAT, tmp_path)
    change(stored)
    bundle.write(FORMAT, tmp_path, stored, tensors)
    with pytest.raises(playalike.InputError, match="Train it again"):
        playalike.load_detector(tmp_path)


def test_a_log_in_other_units_or_capitals_is_scored_with_a_warning(caplog):
    speeds = np.random.default_rng(0).uniform(0, 100, 4000)
    log = mixed(people=10, bots=[cycling] * 10).with_columns(pl.Series("obs.speed", speeds))
    log = log.with_columns(pl.col("kind").replace("human", "simulated"))
    trained = playalike.train_detector(read(log), false_accusations=0.2)
    caplog.clear()
    usual = trained.score(read(log)).accounts
    assert "most simulated players:" in usual["reasons"][0]
    assert trained.score(read(log.rename(str.upper))).accounts.equals(usual)
    assert not caplog.messages
    trained.score(read(log.with_columns(pl.col("obs.speed") * 2)))
    assert "Much of obs.speed lies outside" in caplog.text


def test_a_kind_that_is_in_every_bot_s_match_is_named_as_not_tried():
    def seated(habit, name, seat, matches):
        rows = table([habit], "bot", "b", matches=matches, seed=seat)
        return rows.with_columns(player=pl.lit(name), seat=seat)

    people = table([loose] * 10, "human", "p").with_columns(seat=0)
    log = read(people, seated(cycling, "stock", 0, 12), seated(sticky, "guest", 1, 6))
    training = playalike.train_detector(log).training
    (message,) = (one["message"] for one in training["warnings"] if one["code"] == "kinds-not-tried")
    assert ([kind["kind"] for kind in training["unseen_kinds"]], message.endswith(': "stock".')) == (
        ["guest"],
        True,
    )
