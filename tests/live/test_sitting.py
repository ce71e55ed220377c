import threading
from pathlib import Path

import pytest

import playalike
from playalike.api.hosting import hosted
from playalike.live.hands import Hands
from playalike.live.solo.jobs import Job
from playalike.sim.registry import find_game

TURNS = f"{Path(__file__).parents[1]}/sim/adapters/tiny_envs.py:Turns"


def moves(hands, steps):
    return [hands.action(None, 0)["move"] for _ in range(steps)]


def test_no_tap_is_lost_and_a_held_key_resumes_after_it():
    hands = Hands(find_game("boxing"))
    for label in ("Block", "Left jab", "Right hook"):
        hands.press(label)
    assert moves(hands, 5) == ["block", "left_jab", "right_hook", "block", "block"]
    hands.release("Block")
    assert moves(hands, 1) == ["none"]


def test_the_latest_of_two_held_keys_counts():
    hands = Hands(find_game("kitchen"))
    hands.press("Left")
    hands.press("Up")
    assert moves(hands, 3) == ["left", "up", "up"]
    hands.release("Up")
    assert moves(hands, 1) == ["left"]


def test_a_game_that_waits_takes_only_a_legal_press(tmp_path):
    sitting = hosted(find_game(TURNS), ["random", "me"], tmp_path)
    sitting.obey("play")
    sitting.step()
    (taken,) = {"0", "1", "2", "3"} - set(sitting.allowed)
    sitting.press(taken)
    assert not sitting.is_running
    sitting.press(free := sitting.allowed[0])
    assert sitting.is_running
    sitting.step()
    assert sitting.close().table["act.action"].to_list() == [int(taken), int(free)]


@pytest.mark.parametrize(
    ("game", "others", "steps", "headline"),
    [("boxing", ["state-machine"], None, "state-machine wins"), ("kitchen", ["cook"], 5, "0 soups")],
)
def test_the_result_names_a_winner_or_gives_a_shared_score(tmp_path, game, others, steps, headline):
    sitting = hosted(find_game(game), ["me", *others], tmp_path, steps=steps)
    sitting.obey("play")
    while sitting.is_running:
        sitting.step()
    assert sitting.describe()["result"]["headline"] == headline


def test_what_befalls_a_seat_after_its_last_row_was_saved_is_saved_too(tmp_path):
    sitting = hosted(find_game(TURNS), ["me", "random"], tmp_path)
    sitting.obey("play")
    while sitting.scene == "match":
        for label in sitting.allowed[:1]:
            sitting.press(label)
        sitting.step()
    assert playalike.read(tmp_path).table["reward"].to_list() == [0, 0, -1, 1]


def test_a_failed_save_pauses_the_match_and_loses_nothing(tmp_path):
    sitting = hosted(find_game("boxing"), ["me", "random"], tmp_path / "me", steps=30)
    (tmp_path / "me").touch()
    sitting.obey("play")
    while sitting.is_running:
        sitting.step()
    assert (sitting.scene, "cannot be written" in sitting.describe()["trouble"]) == ("paused", True)
    (tmp_path / "me").unlink()
    sitting.obey("resume")
    while sitting.is_running:
        sitting.step()
    assert len(sitting.close()) == 60


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--agent", "me", "--agent", "me"], "One keyboard"),
        (["--agent", "me"], "has 2 seats"),
        (["--agent", "me+slips", "--agent", "random"], "takes no wrappers"),
        (["--agent", "random", "--agent", "random", "--name", "Ana"], "only with --agent me"),
        (["--agent", "me", "--agent", "random", "-o", "old.csv"], "already holds a recording"),
    ],
)
def test_mistakes_are_named_before_a_page_opens(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text("earlier play")
    run = cli("play", "rps", "-o", "me", *arguments)
    assert (run.status, words in run.err, (tmp_path / "old.csv").read_text()) == (2, True, "earlier play")


def test_play_that_could_not_be_saved_at_first_is_saved_at_the_end(tmp_path):
    sitting = hosted(find_game("boxing"), ["me", "random"], tmp_path / "me")
    (tmp_path / "me").touch()
    sitting.obey("play")
    while sitting.is_running:
        sitting.step()
    for command in ("stop", "finish"):
        sitting.obey(command)
    assert (sitting.scene, "finish again" in sitting.describe()["trouble"]) == ("result", True)
    (tmp_path / "me").unlink()
    assert len(sitting.close()) == 16


def test_bots_do_not_write_over_a_person_and_a_folder_of_two_games_is_told_apart(cli, tmp_path):
    for game in ("boxing", "dodgeball"):
        sitting = hosted(find_game(game), ["me", "random"], tmp_path, steps=3)
        sitting.obey("play")
        sitting.step()
        sitting.close()
    run = cli("play", "rps", "--agent", "random", "--agent", "random", "-o", sitting.out)
    assert (run.status, "holds other play" in run.err) == (2, True)
    with pytest.raises(playalike.InputError, match="different games: boxing, dodgeball"):
        playalike.clone(playalike.read(tmp_path))
    assert playalike.read(tmp_path, game="dodgeball").table["kind"].to_list() == ["human", "bot"]


def test_a_key_that_is_held_counts_again_once_it_is_allowed():
    hands = Hands(find_game("kitchen"))
    hands.press("Left")
    hands.keep_only([])
    assert moves(hands, 1) == ["stay"]
    hands.keep_only(["Left"])
    assert moves(hands, 1) == ["left"]


def test_a_match_waits_for_its_rivals_and_their_failure_is_shown(tmp_path):
    sitting, is_free = hosted(find_game("rps"), ["me", "random"], tmp_path), threading.Event()
    sitting.rehearsal = Job(lambda: is_free.wait() / 0)
    sitting.obey("play")
    assert (sitting.scene, sitting.is_running) == ("preparing", False)
    sitting.obey("cancel")
    assert sitting.scene == "lobby"
    sitting.obey("play")
    is_free.set()
    sitting.rehearsal.future.exception()
    sitting.poll()
    assert (sitting.scene, sitting.describe()["trouble"]) == ("lobby", "division by zero")
