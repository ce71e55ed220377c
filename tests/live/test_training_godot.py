import json
import math
import random
import socket
import sys
import threading
from contextlib import ExitStack, closing

import godot_build
import pytest
from fake_session import FakeSession
from godot_build import DOORS_STEPS, SPACE, Plugin

import playalike
from playalike.core.errors import InputError
from playalike.core.spec import Choice, Items, Number, Sensor, Spec, Target
from playalike.live.training import godot

pytestmark = pytest.mark.usefixtures("brief_training")

RECORDED = Spec(
    (Number("action.0", -1, 1), Number("action.1", -5, 5), Choice("action.2", (0, 1, 2))),
    (Number("obs.0", 0, 9), Number("obs.2", 0, 9)),
    sensors=(Sensor("obs", (3,)),),
)
PLAYED = {"action.0": 0.5, "action.1": -4.0, "action.2": 2}
NAMED = Spec(
    (Choice("jump", ("no", "hop", "leap")), Number("move.x", -1, 1), Number("move.y", -1, 1)),
    (Number("place.x", 0, 9), Number("place.y", 0, 9), Choice("lamp", ("off", "on"))),
)
NAMED_PLAY = {"jump": "leap", "move.x": 0.5, "move.y": -0.5}
SEEN, SENT, IDLE = {"obs": [1, 2, 3]}, {"move": [0.5, -4.0], "jump": 2}, {"move": [0, 0], "jump": 0}
CLOSE = {"type": "close"}


@pytest.fixture
def connect():
    """Gives a session and a plugin that has connected to it."""
    with ExitStack() as stack:

        def connect(spec=RECORDED, action=PLAYED, **options):
            session = FakeSession(spec, action, **options)
            session.port = stack.enter_context(godot.listening(session, 0))
            return session, stack.enter_context(closing(Plugin(session.port)))

        yield connect


def test_each_agent_plays_its_own_matches_and_idles_once_none_is_wanted(connect):
    session, game = connect(wanted=2)
    assert game.start([SEEN, {"obs": [4, 5, 6]}]) == {"type": "action", "action": [SENT, SENT]}
    game.step([SEEN] * 2)
    assert game.step([SEEN] * 2, [1, 2], [True, False])["action"] == [SENT, SENT]
    assert game.step([SEEN] * 2, [3, 4], [False, True])["action"] == [SENT, IDLE]
    assert game.step([SEEN] * 2, [5, 6], [True, True]) == CLOSE
    assert [match.rewards for match in session.matches] == [[0, 0, 1], [0, 0, 2, 4], [0, 3, 5]]
    assert [match.seen[0] for match in session.matches[:2]] == [[1, 3], [4, 6]]
    assert (session.ends, session.waits, session.failure, session.loss) == (["ended"] * 3, 5, "", "")


def test_keys_keep_their_order_and_a_discrete_action_is_an_int(connect):
    (action,) = connect()[1].start([SEEN])["action"]
    assert json.dumps(action) == '{"move": [0.5, -4.0], "jump": 2}'


def test_an_older_plugin_sends_one_space_for_all(connect):
    assert connect()[1].start([SEEN] * 2, spaces=SPACE)["action"] == [SENT] * 2


def test_sizes_may_be_floats(connect):
    space = {key: action | {"size": float(action["size"])} for key, action in SPACE.items()}
    assert connect()[1].start([SEEN], space)["action"] == [SENT]


def test_the_first_step_after_the_reset_carries_nothing_over(connect):
    session, game = connect()
    game.start([SEEN])
    game.step([SEEN], [7.0], [True])
    assert (session.ends, session.matches[0].rewards) == (["open"], [0, 0])


def test_a_build_that_never_ends_an_episode_is_cut(connect):
    session, game = connect(wanted=2, longest=2)
    game.start([SEEN])
    assert [game.step([SEEN], [n])["type"] for n in range(4)] == ["action"] * 3 + ["close"]
    assert (session.ends, [match.rewards for match in session.matches]) == (
        ["cut"] * 2,
        [[0, 0, 1], [0, 2, 3]],
    )


def test_the_rest_of_an_episode_that_was_cut_is_not_scored(connect):
    session, game = connect(longest=2)
    game.start([SEEN])
    for done in (False, False, True):
        game.step([SEEN], done=[done])
    assert session.ends == ["cut", "unscored", "open"]


def test_the_step_that_the_recorder_drops_does_not_make_a_match_overdue(connect):
    session, game = connect(longest=2)
    game.start([SEEN])
    for done in (False, True, False, False, True):
        game.step([SEEN], done=[done])
    assert session.ends == ["ended", "ended", "open"]


def test_numbers_that_are_not_finite_are_unknown(connect):
    session, game = connect()
    game.start([SEEN])
    game.step([SEEN])
    step = '{"type":"step","obs":[{"obs":[%s,0,%s],"note":"\\" inf"}],"reward":[-nan],"done":[false]}'
    for pair in (("nan", "-inf"), ("null", "1e99999")):
        assert game.send((step % pair).encode())["action"] == [SENT]
        assert all(map(math.isnan, session.matches[0].seen[-1]))
    assert session.matches[0].rewards[-1] == 0


def test_a_camera_is_passed_over_however_long_its_message(connect):
    assert connect()[1].start([SEEN | {"camera_2d": "ff" * 2**21}])["action"] == [SENT]


def test_continuous_actions_stay_within_one_where_the_log_did(connect):
    _, game = connect(action=PLAYED | {"action.0": 3.0, "action.1": None})
    assert game.start([SEEN])["action"][0]["move"] == [1, 0]


def test_a_recording_may_have_taken_an_action_for_the_other_kind(connect):
    controls = (Choice("action.0", (0, 1)), Choice("action.1", (-1, 0, 1)), Number("action.2", 0.0, 2.0))
    _, game = connect(
        Spec(controls, sensors=RECORDED.sensors), {"action.0": 1, "action.1": -1, "action.2": 1.9}
    )
    assert json.dumps(game.start([SEEN])["action"]) == '[{"move": [1.0, -1.0], "jump": 2}]'


@pytest.mark.parametrize(
    "seen",
    [
        {"place": "(1, 2.5)", "lamp": "on"},
        {"place": {"x": 1, "y": 2.5}, "lamp": [1.0], "other": [0]},
        {"obs": [1, 2.5, 1]},
    ],
)
def test_named_fields_go_by_their_keys_or_stand_as_in_an_exported_model(connect, seen):
    session, game = connect(NAMED, NAMED_PLAY)
    assert game.start([seen])["action"] == [{"move": [0.5, -0.5], "jump": 2}]
    assert session.matches[0].seen == [[1, 2.5, 1]]


def test_named_controls_go_by_place_only_where_no_name_says_otherwise(connect):
    seen, jump, move = {"obs": [1, 2, 1]}, SPACE["jump"], SPACE["move"]
    reply = connect(NAMED, NAMED_PLAY)[1].start([seen], {"a": jump, "b": move})
    assert reply["action"] == [{"a": 2, "b": [0.5, -0.5]}]
    assert connect(NAMED, NAMED_PLAY)[1].start([seen], {"move": jump, "b": move}) == CLOSE


def test_a_list_of_things_goes_by_its_key_but_cannot_be_picked_from(connect):
    foes = Items("foes", (Number("x", 0, 9),), 1, "id")
    seen, space = [{"foes": [{"id": "a", "x": 4}]}], {"jump": SPACE["jump"]}
    session, game = connect(Spec(NAMED.controls[:1], lists=(foes,)), {"jump": "hop"})
    assert (game.start(seen, space)["action"], session.matches[0].seen) == ([{"jump": 1}], [[1, 4]])
    session, game = connect(Spec((Target.among("jump", foes),), lists=(foes,)), {})
    assert game.start(seen, space) == CLOSE
    assert "pick things from a list (jump)" in session.failure


def test_agents_that_do_not_fit_idle_beside_those_that_do(connect, caplog):
    _, game = connect()
    assert game.start([{"obs": [1]}, SEEN])["action"] == [IDLE, SENT]
    assert "Zeros are sent to 1 agent. Agent 0 does not fit" in caplog.text


@pytest.mark.parametrize(
    ("seen", "space", "cause"),
    [
        ([{"obs": [1, 2]}], SPACE, 'it observes "obs" (2 values), and the clones see 3 numbers under "obs"'),
        (
            [SEEN],
            {"move": SPACE["move"]},
            "actions are move (continuous, size 2), and the clones' are action.0",
        ),
        ([SEEN], SPACE | {"jump": {"size": 2, "action_type": "discrete"}}, "action.2 (one of 3)"),
        ([SEEN], dict(reversed(SPACE.items())), "actions are jump (discrete, size 3), move"),
        ([{"obs": ["(1, 2)", 2, 3]}], SPACE, "\"obs.0\" must be a number, not '(1, 2)'"),
        ([], SPACE, "has no agents to train"),
    ],
)
def test_a_build_that_does_not_fit_is_told_why(connect, seen, space, cause):
    session, game = connect()
    assert game.start(seen, space) == CLOSE
    assert cause in session.failure


def test_a_missing_name_is_told(connect):
    session, game = connect(NAMED, NAMED_PLAY)
    assert game.start([{"place": "(1, 2)"}]) == CLOSE
    assert "the clones see place.x, place.y, lamp, or 3 numbers" in session.failure


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"\xff", "not one of Godot"),
        (b"", "not one of Godot"),
        pytest.param(b"[" * 100_000, "not one of Godot", id="deep"),
        ({"type": "call"}, "not one of Godot"),
        ({"type": "step", "obs": [SEEN], "reward": ["x"], "done": [False]}, "reward"),
        ({"type": "step", "obs": [SEEN], "reward": [], "done": [False]}, "1 agent, but sent a list for 0"),
        ({"type": "step", "obs": [{}], "reward": [0], "done": [False]}, "agent 0 no longer fits"),
    ],
)
def test_nonsense_fails_the_run(connect, message, cause):
    session, game = connect()
    game.start([SEEN])
    assert game.send(message) == CLOSE
    assert cause in session.failure
    assert session.ends == ["abandoned"]


def test_another_protocol_is_not_waited_for(connect):
    session, game = connect()
    game.socket.sendall(b"GET ")
    assert game.receive() == CLOSE
    assert "limit of 256 MB. Check --protocol" in session.failure


@pytest.mark.parametrize("last", [b"", b"\x20\0\0\0{"])
def test_a_game_that_dies_is_lost_and_other_copies_go_on(connect, last):
    session, game = connect()
    with closing(Plugin(session.port)) as other:
        game.start([SEEN])
        other.start([SEEN])
        game.socket.sendall(last)
        game.close()
        assert session.has_lost.wait(60)
        assert other.step([SEEN])["action"] == [SENT]
        assert (session.ends, session.failure) == (["abandoned", "open"], "")


def test_a_copy_that_comes_too_late_is_sent_home(connect):
    session, game = connect(wanted=0)
    assert (game.start([SEEN]), session.matches, session.loss) == (CLOSE, [], "")


def test_leaving_ends_every_thread_and_connection():
    session, before = FakeSession(RECORDED, PLAYED), {*threading.enumerate()}
    with ExitStack() as stack:
        with godot.listening(session, 0) as port:
            socket.create_connection(("127.0.0.1", port)).close()
            playing, silent = (stack.enter_context(closing(Plugin(port))) for _ in range(2))
            playing.start([SEEN])
        assert {*threading.enumerate()} <= before
        assert playing.receive() == silent.receive() == CLOSE
    assert (session.ends, session.failure, session.loss) == (["abandoned"], "", "")


def test_launch_arguments():
    session = FakeSession(RECORDED, PLAYED)
    usual = "--port=7 --env_seed=1 --speedup=8 --action_repeat=1 --headless --disable-render-loop"
    assert godot.list_arguments(session, 7, 0, ["game"]) == usual.split()
    session.tick_seconds = 0.066
    # The plugin does not read "--action_repeat 2".
    words = ["game", "--speedup=2", "--headless", "--port=7", "--action_repeat", "2"]
    rest = ["--env_seed=2", "--action_repeat=4", "--disable-render-loop"]
    assert godot.list_arguments(session, 7, 1, words) == rest
    with pytest.raises(InputError, match="has --port=7, but the port is 8"):
        godot.list_arguments(session, 8, 0, words)


def test_clones_of_a_recording_are_tuned_in_two_launched_copies(tmp_path):
    dice, episodes = random.Random(0), []
    for _ in range(30):
        seen = [[dice.randrange(2), dice.random()] for _ in range(DOORS_STEPS)]
        episodes.append([seen, [[lamp if dice.random() < 0.8 else 1 - lamp] for lamp, _ in seen[:-1]]])
    (log := tmp_path / "ann.godot.json").write_text(json.dumps(episodes))
    plays, launch = playalike.read(log), [sys.executable, godot_build.__file__]
    clones = playalike.clone(plays, holdout=0, settings={"width": 32, "effort": 0.3})
    tuned = playalike.tune(
        clones, plays, protocol="godot", launch=launch, copies=2, settings={"steps": 10_000}
    )
    assert 9_000 < tuned.quality["tuning"]["steps"] < 11_000
    assert tuned["ann"].agent().probabilities({"obs.0": 1, "obs.1": 0.5})["action.0"][1] > 0.6
