"""Logs too large for memory: every account is scored, and training takes a fair sample."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import playalike
from playalike.core import streamed
from playalike.core.streamed import StreamedPlays
from playalike.judge import shards
from playalike.judge.subsample import sample_log


def duels(matches, steps, people=30, bots=10, bot_share=0.3, seed=0):
    """People meet at random, and some meet a bot that mostly copies their last move."""
    rng = np.random.default_rng(seed)
    moves, by_bot = rng.integers(3, size=(matches, steps, 2)), np.arange(matches) < bot_share * matches
    copies = by_bot[:, None] & (rng.random((matches, steps - 1)) < 0.8)
    moves[:, 1:, 1] = np.where(copies, moves[:, :-1, 0], moves[:, 1:, 1])
    names = np.char.add("p", np.array([rng.choice(people, 2, replace=False) for _ in by_bot]).astype(str))
    names[by_bot, 1] = [f"b{number % bots}" for number in range(by_bot.sum())]
    match, step, seat = np.indices(moves.shape).reshape(3, -1)
    table = pl.DataFrame({"episode": match, "step": step, "seat": seat, "player": names[match, seat]})
    kinds, played = (
        np.where(by_bot[match] & (seat == 1), "bot", "human"),
        np.array(list("xyz"))[moves.ravel()],
    )
    return playalike.read(table.with_columns(pl.Series("act.move", played), kind=kinds))


def in_parts(plays, rows):
    """Cut anywhere, so that episodes go on from one part into the next."""
    return StreamedPlays.of(playalike.Plays(part, plays.spec) for part in plays.table.iter_slices(rows))


@pytest.fixture(scope="module")
def detector():
    return playalike.train_detector(duels(60, 60), false_accusations=0.05)


@pytest.mark.parametrize("steps", [150, 6])
def test_every_account_scores_the_same_in_parts_as_whole(detector, monkeypatch, steps):
    plays = duels(3600 // steps, steps, people=12, bots=3, seed=1)
    whole = detector.score(plays)
    assert len(whole.accounts) == len(plays.players)
    assert set(whole.accounts["player"][:3]) == {"b0", "b1", "b2"}
    monkeypatch.setattr(shards, "DECISIONS_IN_A_SHARD", 1500)
    monkeypatch.setattr(shards, "BYTES_IN_MEMORY", 1000)
    assert len(shards.Shards(shards.count_decisions(plays))._firsts) > 3
    parted = detector.score(in_parts(plays, 1001))
    assert_frame_equal(parted.seats, whole.seats, check_exact=True)
    assert_frame_equal(parted.accounts, whole.accounts, check_exact=True)


def test_an_account_too_large_for_one_shard_has_one_verdict(detector, monkeypatch):
    plays = duels(20, 100, people=12, bots=1, bot_share=0.5, seed=2)
    whole = detector.score(plays).accounts
    monkeypatch.setattr(shards, "DECISIONS_IN_A_SHARD", 450)
    parted = detector.score(in_parts(plays, 1500)).accounts
    assert_frame_equal(parted, detector.score(plays).accounts, check_exact=True)
    assert_frame_equal(parted.drop("reasons"), whole.drop("reasons"))
    assert parted.select("player", "verdict", "decisions", "matches").row(0) == ("b0", "bot", 1000, 10)
    assert "most people:" in parted["reasons"][0]


def test_a_sample_keeps_a_rare_bot_and_enough_of_each_account(monkeypatch, caplog):
    monkeypatch.setattr(streamed, "MOST_ROWS", 6000)
    monkeypatch.setattr("playalike.judge.subsample.ENOUGH", 90)
    plays = duels(1000, 30, people=400, bots=1, bot_share=0.02)
    verdict = playalike.judge_bots(in_parts(plays, 6000))
    people, bots = verdict["people"], verdict["candidates"]
    assert bots["matches"] == 20
    assert 15 < people["players"] <= people["decisions"] / 75
    assert people["decisions"] + bots["decisions"] <= 6000
    assert verdict["likeness"]["score"]["value"] < 0.2
    [note] = [warning["message"] for warning in verdict["warnings"] if warning["code"] == "sampled"]
    assert "of its 60,000 decisions" in note
    assert note in caplog.messages


def test_a_sample_of_long_matches_takes_the_beginning_of_each(monkeypatch):
    monkeypatch.setattr(streamed, "MOST_ROWS", 2000)
    sample = sample_log(in_parts(duels(10, 1000), 4000), seed=0)
    assert (len(sample), len(sample.episodes), sample.table["step"].max()) == (2000, 10, 99)
