"""Tuning in a running game, over our own protocol."""

import json
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
import running_game
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import playalike
from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.errors import InputError
from playalike.live.training import connecting, ticks
from playalike.report.clones import render
from playalike.tuning.learner import GameLostError
from playalike.tuning.running import session as sessions
from playalike.tuning.running.session import SeatStep, Session
from playalike.tuning.running.tuner import RunningTuner
from playalike.tuning.scenarios import Scenarios
from playalike.tuning.settings import TuningSettings

pytestmark = pytest.mark.usefixtures("brief_training")

GAME = [sys.executable, running_game.__file__]
SEEN = {"lamp": "left", "noise": 0.5}


@pytest.fixture(scope="module")
def plays(tmp_path_factory):
    log = tmp_path_factory.mktemp("doors") / "log.jsonl"
    log.write_text("\n".join(map(json.dumps, running_game.record())))
    return playalike.read(log)


@pytest.fixture(scope="module")
def clones(plays):
    return playalike.clone(plays, holdout=0, minutes=0, settings={"width": 32, "effort": 0.1})


@pytest.fixture
def session(plays, clones, monkeypatch):
    """With no learner."""
    monkeypatch.setattr(sessions, "LONGEST_HOLD", 0)
    scenarios = Scenarios.of(Dataset(plays, plays.own_decisions, clones.model.code), clones.model)
    started = Session(scenarios, TuningSettings(steps=10_000), np.random.default_rng(0))
    started.start(TunedModel.starting_from(clones.model, running_game.STEPS), np.zeros(2), 0, 0, 0)
    return started


@contextmanager
def talking(session):
    with ticks.listening(session, 0) as port, connect(ticks.describe_address(port), proxy=None) as line:

        def ask(kind, **message):
            line.send(json.dumps({"type": kind, "match": "m"} | message))
            return json.loads(line.recv())

        yield ask


def await_failure(session, monkeypatch, patience):
    monkeypatch.setattr(sessions, patience, 0.01)
    with pytest.raises(GameLostError) as lost:
        list(iter(session.take, None))
    return str(lost.value)


def test_a_build_that_pays_less_is_made_up_for_and_a_game_that_dies_is_resumed(plays, clones, tmp_path):
    def tune(*arguments, **options):
        launch, settings = [*GAME, "0.88", *arguments], {"steps": 20_000}
        return playalike.tune(
            clones, plays, launch=launch, settings=settings, checkpoints=tmp_path, **options
        )

    with pytest.raises(InputError, match=r"(?s)ended with status 1.*Out of cheese.*--resume"):
        tune("60")
    tuned = tune(resume=True, copies=2)
    in_play, tuning = tuned.quality["in_play"], tuned.quality["tuning"]
    assert 19_000 < tuning["steps"] <= 20_000
    assert tuning["curve"][0]["steps"] < 60 * running_game.STEPS
    person, clone = (in_play["players"]["idle"][side]["score"]["value"] for side in ("person", "clone"))
    assert clone == pytest.approx(person, rel=0.07)
    chances = [each["idle"].agent().probabilities(SEEN)["door"]["left"] for each in (clones, tuned)]
    assert chances[1] > chances[0]
    assert "new matches in the running game" in render(tuned.quality)


def test_players_take_turns_and_there_is_more_until_the_steps_are_spent(session):
    with ticks.listening(session, 0) as port:
        scores = running_game.play(ticks.describe_address(port))
    assert len(scores) * running_game.STEPS == session.steps == 10_000
    assert [player for player, _ in scores].count("keen") == len(scores) / 2


def test_a_game_may_name_its_players_and_play_some_seats_itself(session):
    with talking(session) as ask:
        assert ask("open", game="doors", players=["keen", "a bot", "new"])["players"] == [
            "keen",
            "a bot",
            "new",
        ]
        played = {"observation": SEEN, "action": {"door": "left"}}
        barred = {"observation": SEEN, "legal": {"door": ["right"]}}
        reply = ask("tick", step=0, seats=[barred, played, barred])
    decided = {"action": {"door": "right"}, "by": "clone"}
    assert reply == {"type": "actions", "match": "m", "step": 0, "seats": [decided, None, decided]}
    assert session.buffer.filled == 1


def test_a_reward_goes_to_the_decision_before_it(session):
    with talking(session) as ask:
        ask("open", game="doors")
        for step, reward in enumerate([7, 1, 2]):
            ask("tick", step=step, seats=[{"observation": SEEN, "reward": reward}])
        assert ask("close", seats=[{"reward": 3}]) == {"type": "closed", "match": "m", "more": True}
    assert session.buffer.rewards[:3].tolist() == [1, 2, 3]
    assert session.buffer.successors[:3].tolist() == [1, 2, -1]


def test_a_refused_message_changes_nothing_and_can_be_sent_again(session):
    seen = {"observation": SEEN, "reward": 1}
    with talking(session) as ask:
        ask("open", game="doors", players=["keen", "idle"])
        ask("tick", step=0, seats=[seen, seen])
        assert ask("tick", step=1, seats=[seen, seen | {"observation": {"noise": 1}}])["type"] == "error"
        assert ask("tick", step=1, seats=[seen, seen])["type"] == "actions"
    assert session.steps == 4
    assert session.buffer.rewards[:4].tolist() == [1, 1, 0, 0]


def test_nonsense_is_answered_and_ends_the_run_only_if_it_goes_on(session, monkeypatch):
    with talking(session) as ask:
        ask("open", game="doors")
        assert "has 1 seat, not 2" in ask("tick", step=0, seats=[None, None])["message"]
        assert ask("tick", step=0, seats=[{"observation": SEEN}])["type"] == "actions"
        for step in range(ticks.MOST_ERRORS_IN_A_ROW):
            assert "lacks lamp" in ask("tick", step=step, seats=[{"observation": {"noise": 1}}])["message"]
    assert "lacks lamp" in await_failure(session, monkeypatch, "LONGEST_SILENCE")


def test_a_game_that_hangs_or_hangs_up_is_named(session, monkeypatch):
    with talking(session) as ask:
        ask("open", game="doors")
        assert "in the middle of a match" in await_failure(session, monkeypatch, "LONGEST_SILENCE")
        assert "has been silent" in ask("tick", step=0, seats=[None])["message"]


def test_a_game_that_leaves_in_mid_match_is_not_awaited_for_long(session, monkeypatch):
    with talking(session) as ask:
        ask("open", game="doors")
    assert "hung up in the middle" in await_failure(session, monkeypatch, "LONGEST_ABSENCE")


def test_a_page_of_another_site_cannot_connect(session):
    with ticks.listening(session, 0) as port:
        address = ticks.describe_address(port)
        with pytest.raises(InvalidStatus):
            connect(address, origin="https://example.com", proxy=None)
        with pytest.raises(InvalidStatus, match="404"):
            connect(address + "s", proxy=None)
        with connect(address, origin="http://localhost:8000", proxy=None):
            pass


def test_what_a_launched_game_starts_is_ended_with_it(session, tmp_path):
    note, pause = tmp_path / "child", threading.Event()
    with connecting.launching_game(["sh", "-c", f"sleep 600 & echo $! > '{note}'; wait"], {}, session):
        while not (note.exists() and note.read_text()):
            pause.wait(0.01)
        child = psutil.Process(int(note.read_text()))
    while child.is_running() and child.status() != psutil.STATUS_ZOMBIE:
        pause.wait(0.01)
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "needs a game"),
        ({"game": "rps", "port": 0}, "either in --game or"),
        ({"game": "rps", "protocol": "godot"}, "--port"),
        ({"port": 70_000}, "from 0 to 65535"),
        ({"port": 0, "protocol": "godo"}, "godot"),
        ({"port": 0, "copies": 2}, "how many to --launch"),
        ({"launch": "'unclosed"}, "cannot be read"),
        ({"launch": str(Path("no", "such", "game"))}, "no program"),
        ({"port": 0, "settings": {"others": "easy"}}, "no stock bots"),
    ],
)
def test_a_wrong_option_is_refused_before_any_work(plays, clones, options, cause):
    with pytest.raises(InputError, match=cause):
        playalike.tune(clones, plays, **options)


def test_our_own_client_learns_when_to_stop_and_a_match_after_that_is_refused(session):
    session.steps, has_more, matches = 9_900, True, 0
    with ticks.listening(session, 0) as port:
        service = playalike.StandIns(ticks.describe_address(port), timeout=60)
        while has_more:
            with service.match("doors", ["keen"], deadline=0) as match:
                for _ in range(running_game.STEPS):
                    assert match.tick([{"observation": SEEN}])[0]["by"] == "clone"
            has_more, matches = match.has_more, matches + 1
        with pytest.raises(InputError, match="Tuning is done"):
            service.match("doors", ["keen"])
    assert matches == 2


def test_a_match_that_never_ends_is_scored_in_parts_until_the_steps_are_spent(session):
    session.steps, parts = 9_880, []
    with talking(session) as ask:
        ask("open", game="doors")
        for step in range(4 * running_game.STEPS):
            ask("tick", step=step, seats=[{"observation": SEEN, "reward": 1}])
        while news := session.take():
            parts += news[1]
    assert [sum(part.seats[0].transcript.rewards) for part in parts] == [running_game.STEPS] * 3


def test_the_rest_of_a_match_that_was_cut_is_not_scored(session):
    with talking(session) as ask:
        ask("open", game="doors")
        for step in range(running_game.STEPS + 3):
            ask("tick", step=step, seats=[{"observation": SEEN}])
        assert ask("close")["more"]
    assert [match.decisions for match in session.take()[1]] == [running_game.STEPS]


@pytest.mark.parametrize(
    ("player", "reward", "cause"), [("zed", 0, "seated zed.*idle, keen"), ("keen", None, "sent none")]
)
def test_a_game_that_cannot_teach_the_clones_is_stopped_early(session, clones, player, reward, cause):
    tuner = RunningTuner(session.scenarios, clones.model, TuningSettings(), None, may_refit=False)
    tuner.get_ready()
    for _ in range(10):
        match = tuner.session.open([player])
        match.tick([SeatStep(SEEN, reward=reward)])
        match.close()
    with pytest.raises(GameLostError, match=cause):
        next(tuner.learn())
