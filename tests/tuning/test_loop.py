"""The loop, on simulated players who are a stock bot with slips of a known size."""

import json
from dataclasses import replace
from functools import partial

import polars as pl
import pytest

import playalike
from playalike.bots.wrappers import wrap_player
from playalike.clones.cloning import CloneConfig
from playalike.core.errors import InputError
from playalike.sim.registry import find_game
from playalike.tuning.loop import improving
from playalike.tuning.loop.arena import Arena, list_people, score_seats, split_people
from playalike.tuning.loop.search import LimitSearch

BOT, SLIPS = "prev_move_positive", 0.2


def crowd(pairs, names):
    plays = playalike.play("rps", [f"{BOT}+slips={SLIPS}"] * 2, episodes=pairs, steps=200)
    number = pl.col("episode").rank("dense") - 1
    table = plays.table.with_columns(
        player=pl.format("p{}", names(number, pl.col("seat"))), kind=pl.lit("simulated")
    )
    return replace(plays, table=table)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("loop") / "people.parquet"
    playalike.write(crowd(24, lambda match, seat: 2 * match + seat), path)
    return path


def result(run):
    assert run.status == 0, run.err
    return json.loads(run.out)


def test_fitting_finds_the_peoples_amount_and_can_be_seated(log, tmp_path):
    fitted = playalike.fit_limits(
        playalike.read(log), str(tmp_path), agent=BOT, limits="slips", generations=5
    )
    assert fitted["amounts"]["slips"] == pytest.approx(SLIPS, abs=0.05)
    assert fitted["distance"][1] < fitted["distance"][0] / 2
    by_folder, by_name = (
        playalike.play("rps", [agent, "random"]).table["act.move"]
        for agent in (fitted["agent"], f"{BOT}+slips={fitted['amounts']['slips']}")
    )
    assert by_folder.equals(by_name)
    with pytest.raises(InputError, match="fitted to rps, not to kitchen"):
        playalike.play("kitchen", [f"cook+fitted={tmp_path}", "cook"])


def test_the_loop_fools_a_fresh_detector_and_its_page_shows_the_rounds(cli, log, tmp_path, page):
    options = (
        "--agent",
        BOT,
        "--limits",
        "slips,tired",
        "--rounds",
        2,
        "--band",
        0,
        400,
        "-o",
        tmp_path,
        "--json",
    )
    found = result(cli("improve", log, *options))
    assert found["before"]["auc"]["value"] > 0.95
    assert found["after"]["auc"]["value"] < 0.75
    assert found["is_simulated"]
    assert found["loop"]["people"] + found["held_out"]["people"] == 48
    for one in found["rounds"][1:]:
        assert one["retrained"] == (one["auc_before"] < 0.75)
    page.set_content((tmp_path / "report.html").read_text("utf-8"))
    page.wait_for_selector(".chart svg")
    assert page.locator(".chart svg").count() == 2
    assert "simulated players who took no part" in page.inner_text("main")


def test_the_search_keeps_to_a_band_that_is_not_the_peoples_and_replaces_the_bots_own_amount():
    game = find_game("rps")
    plays = playalike.play(game, ["random+adapt=0.9", BOT], episodes=6, steps=200)
    theirs = pl.when(seat=0).then
    table = plays.table.with_columns(
        player=theirs("episode").otherwise("player"), kind=theirs(pl.lit("simulated")).otherwise("kind")
    )
    arena = Arena(game, replace(plays, table=table), band=(200, 300))
    assert arena.band.mean > 400
    bot = wrap_player(game, game.bots()["random"], "adapt=1")
    search = LimitSearch(arena, bot, ["adapt"], None, 0)
    for _ in range(5):
        search.run_generation([])
    scores = score_seats(arena.play_again(bot, search.best, 0).filter(pl.col("kind") == "bot"))
    assert (len(scores), arena.band.miss(scores["score"].mean())) == (6, 0)


@pytest.mark.usefixtures("brief_training")
def test_with_no_agent_the_clones_are_tuned(cli, log, tmp_path, monkeypatch):
    # Nothing here rests on how well the detectors learn.
    monkeypatch.setattr("playalike.judge.detectors.trees.ROUNDS", 2)
    monkeypatch.setattr("playalike.judge.detectors.recurrent.MOST_CALLS", 1)
    monkeypatch.setattr(improving, "CloneConfig", partial(CloneConfig, settings={"width": 16, "effort": 0.1}))
    found = result(cli("improve", log, "--tune", 20_000, "--rounds", 2, "-o", tmp_path, "--json"))
    assert [one["amounts"] for one in found["rounds"]] == [{"habits": 1}] * 3
    moves = playalike.play("rps", [f"random+fitted={tmp_path}", "random"]).table.filter(seat=0)["act.move"]
    assert (moves == moves.shift()).mean() < 0.27, "the players seldom repeat a move, and a random bot does"


@pytest.mark.parametrize(
    "names",
    [
        lambda match, seat: 2 * (match // 3) + seat,
        lambda match, seat: (match + seat * (1 + match // 20)) % 20,
    ],
)
def test_nobody_is_in_both_the_loop_and_the_verdict(names):
    most, rest = split_people(crowd(60, names), 0.4, 0)
    assert not set(list_people(most)) & set(list_people(rest))
    assert len(list_people(most)) >= len(list_people(rest)) >= 5


def test_a_log_of_another_game_is_refused(cli, log, tmp_path):
    pl.read_parquet(log, columns=["episode", "seat", "player", "act.move"]).write_csv(tmp_path / "bare.csv")
    named, bare = (
        cli("improve", one, "--game", "kitchen", "-o", tmp_path) for one in (log, tmp_path / "bare.csv")
    )
    assert named.status == bare.status == 2
    assert "The log is of rps, not of kitchen." in named.err
    assert "Is it of another game?" in bare.err
    assert "leave out --game" not in bare.err


def test_too_few_people_are_refused():
    with pytest.raises(InputError, match="Record more people"):
        split_people(crowd(4, lambda match, seat: 2 * match + seat), 0.4, 0)
    with pytest.raises(InputError, match="has 0 who are not marked as bots"):
        split_people(playalike.play("rps", ["random"] * 2), 0.4, 0)


def test_the_limits_command_lists_and_fits(cli, log):
    limits = playalike.list_limits("rps")
    assert result(cli("limits", "rps", "--json")) == {"game": "rps", "limits": limits}
    assert not limits["slips"]["needs"]
    assert "Not for rps:" in cli("limits", "rps").out
    run = cli("limits", "rps", "--fit", log, "--agent", BOT, "--limits", "slips", "--generations", 1)
    assert f'Seat it with: --agent "{BOT}' in run.out, run.err


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"plays": "people.parquet"}, "takes Plays"),
        ({"rounds": 0}, "rounds must be a whole number, from 1 to 100"),
        ({"generations": 2.5}, "generations must be a whole number"),
        ({"tune": 5}, "10,000 or more"),
        ({"band": (3, 1)}, "lowest score and then the highest"),
        ({"limits": ["slips"]}, "Name one with"),
        ({"agent": BOT, "limits": "slps"}, 'Did you mean "slips"'),
    ],
)
def test_bad_arguments_are_refused_before_any_play(log, tmp_path, given, cause):
    with pytest.raises(InputError, match=cause):
        playalike.improve(**{"plays": playalike.read(log), "out": tmp_path} | given)
