import random
import socket
import struct
import sys
import threading
from contextlib import ExitStack, closing
from dataclasses import replace
from uuid import UUID

import psutil
import pytest
import unity_build
from fake_session import FakeSession
from unity_build import DOORS_STEPS, NAME, Communicator, decode, describe, encode, sensor, state, varint

import playalike
from playalike.core.errors import InputError
from playalike.core.spec import Choice, Items, Number, Sensor, Spec
from playalike.live.training import unity
from playalike.live.training.connecting import GameLink

pytestmark = pytest.mark.usefixtures("brief_training")

RECORDED = Spec(
    (Number("continuous_0", -1, 1), Choice("discrete_0", (0, 1, 2)), Choice("discrete_1", (0, 1))),
    (Number("obs_0.1", 0, 9), Number("obs_2.0", 0, 9)),
    sensors=(Sensor("obs_0", (2,)), Sensor("obs_1", (3, 4, 4), is_image=True), Sensor("obs_2", (1, 1))),
)
PLAYED, SENT, IDLE = {"continuous_0": 0.5, "discrete_0": 2, "discrete_1": 1}, [0.5, 2, 1], [0, 0, 0]
CAMERA = {1: bytes([3, 4, 4]), 2: 1, 3: b"\x89PNG\r\n\x1a\n"}
SEEN, WALKER = [sensor(1, 2), CAMERA, sensor(3, shape=[1, 1])], describe(1, [3, 2])


@pytest.fixture
def connect():
    """Gives a session and a communicator that has been reset."""
    with ExitStack() as stack:

        def connect(spec=RECORDED, action=PLAYED, is_started=True, **options):
            session = FakeSession(spec, action, **options)
            session.port = stack.enter_context(unity.listening(session, 0))
            game = stack.enter_context(closing(Communicator(session.port)))
            if is_started:
                game.start()
            return session, game

        yield connect


def walk(game, *states):
    actions = game.step({NAME: list(states)}, WALKER)
    return actions and actions[NAME]


def test_the_greeting_gives_a_seed_and_the_reset_a_time_scale(connect):
    _, game = connect(is_started=False)
    reply = game.greet("1.2.0")
    assert (decode(reply, 2)[1], decode(reply, 2)[2]) == ([1], [b"1.5.0"])
    assert decode(reply, 2, 4) == {number: [1] for number in (1, 2, 3, 4, 6, 7)}
    command = decode(game.exchange(), 1)
    scale = UUID("e951342c-4f7e-11ea-b238-784f4387d1f7").bytes_le + struct.pack("<iif", 8, 2, 20)
    assert command[4] == [1]
    assert command[5][0].startswith(scale)


def test_each_agent_plays_its_own_matches_and_idles_once_none_is_wanted(connect):
    session, game = connect(wanted=2)
    assert walk(game, state(5, SEEN, 9.0), state(-6, SEEN)) == [SENT, SENT]
    assert walk(game, state(5, SEEN, 1.0, done=True), state(-6, SEEN, 2.0), state(5, SEEN)) == [SENT, SENT]
    assert walk(game, state(-6, SEEN, 3.0, done=True, is_cut=True)) == {}
    idle = state(-6, SEEN, forbidden=[1, 0, 0, 0, 0])
    assert walk(game, idle, state(5, SEEN, 4.0)) == [[0, 1, 0], SENT]
    assert walk(game, state(5, SEEN, 5.0, done=True)) is None
    assert [match.rewards for match in session.matches] == [[0, 1], [0, 2, 3], [0, 4, 5]]
    assert session.matches[0].seen == [[2, 3]]
    assert (session.ends, session.waits, session.failure, session.loss) == (
        ["ended", "cut", "ended"],
        5,
        "",
        "",
    )


def test_an_agent_with_a_new_id_takes_the_match_that_was_promised(connect):
    session, game = connect(wanted=2)
    walk(game, state(1, SEEN), state(2, SEEN))
    assert walk(game, state(1, SEEN, done=True), state(2, SEEN, done=True), state(9, [], done=True)) == {}
    assert walk(game, state(3, SEEN), state(4, SEEN)) == [SENT, IDLE]
    assert walk(game, state(3, SEEN, done=True)) is None
    assert session.ends == ["ended"] * 3


def test_an_agent_that_never_comes_back_is_not_awaited_for_ever(connect, monkeypatch):
    monkeypatch.setattr(unity, "MOST_IDLE_MESSAGES", 3)
    session, game = connect(wanted=1)
    walk(game, state(1, SEEN), state(2, SEEN))
    walk(game, state(1, SEEN, done=True))
    assert [walk(game, state(1, SEEN)) for _ in range(2)] == [[IDLE], None]
    assert (session.ends, session.failure) == (["ended", "abandoned"], "")


def test_a_build_that_never_ends_an_episode_is_cut(connect):
    session, game = connect(wanted=2, longest=2)
    assert [walk(game, state(1, SEEN, 1.0)) for _ in range(5)] == [[SENT]] * 4 + [None]
    assert (session.ends, [match.rewards for match in session.matches]) == (["cut"] * 2, [[0, 1, 1]] * 2)


def test_true_in_a_mask_forbids(connect):
    session, game = connect()
    walk(game, state(1, SEEN, forbidden=[1, 0, 0, 0, 0]), state(2, SEEN, forbidden=[0] * 5), state(3, SEEN))
    assert [match.sights[0].legal for match in session.matches] == [{"discrete_0": [1, 2]}, None, None]


def test_a_mask_may_allow_only_what_was_never_recorded(connect):
    _, game = connect()
    actions = game.step({NAME: [state(1, SEEN, forbidden=[1, 1, 1, 0, 0, 0])]}, describe(1, [4, 2]))
    assert actions == {NAME: [[0.5, 3, 1]]}


def test_the_group_reward_is_kept_apart(connect):
    session, game = connect(replace(RECORDED, afters=(Number("group_reward", 0, 9),)))
    walk(game, state(1, SEEN))
    walk(game, state(1, SEEN, 1.0, done=True, group_reward=2.0))
    last = session.matches[0].sights[-1]
    assert (last.reward, last.after) == (1, {"group_reward": 2})


@pytest.mark.parametrize("told", [(), (0,)])
def test_named_fields_stand_as_in_an_exported_model(connect, told):
    controls = (Choice("door", ("left", "right")), Number("push", -4, 4))
    spec = Spec(controls, (Choice("lamp", ("off", "on")), Number("x", 0, 9)))
    session, game = connect(spec, {"door": "right", "push": 4.0})
    assert game.step({NAME: [state(1, [sensor(1, 7, *told)])]}, describe(1, [2])) == {NAME: [[4, 1]]}
    assert session.matches[0].seen == [[1, 7]]


def test_a_description_may_come_late(connect):
    _, game = connect()
    assert game.step({NAME: [state(1, SEEN)]}) == {}
    assert game.step({NAME: []}, WALKER) == {}
    assert game.step({NAME: [state(1, SEEN)]}) == {NAME: [SENT]}


def test_the_behaviours_that_fit_are_tuned_whenever_they_come(connect, caplog):
    session, game = connect()
    goalie, other = {"Goalie?team=0": [state(1, [sensor(1)], forbidden=[1, 0])]}, "Walker?team=1"
    assert game.step(goalie, describe(2, [2], "Goalie?team=0")) == {"Goalie?team=0": [[0, 0, 1]]}
    walkers = {NAME: [state(2, SEEN)], other: [state(3, SEEN)]}
    actions = game.step(goalie | walkers, WALKER, describe(1, [3, 2], other))
    assert actions == {"Goalie?team=0": [[0, 0, 1]], NAME: [SENT], other: [SENT]}
    assert (session.ends, session.failure) == (["open"] * 2, "")
    assert caplog.text.count('"Goalie?team=0" does not fit') == 1


@pytest.mark.parametrize(
    ("seen", "behaviour", "cause"),
    [
        ([sensor(1, 2, 3)], WALKER, "its vector sensors have 3 numbers, and those of the clones 2, 1"),
        (
            SEEN,
            describe(2, [3, 2]),
            "2 continuous actions and branches of 3, 2, and the clones' controls are",
        ),
        (SEEN, describe(1, [2, 2]), "discrete_0 (one of 3)"),
        (SEEN, describe(0, []), "0 continuous actions and no branches"),
    ],
)
def test_a_build_that_does_not_fit_is_told_why(connect, monkeypatch, seen, behaviour, cause):
    monkeypatch.setattr(unity, "MOST_IDLE_MESSAGES", 2)
    session, game = connect()
    assert game.step({NAME: [state(1, seen)]}, behaviour) is not None
    assert cause in session.loss
    assert game.step({NAME: [state(1, seen)]}) is None
    assert cause in session.failure


def test_lists_of_things_are_refused(connect):
    session, game = connect(replace(RECORDED, lists=(Items("foes", (), 2),)))
    walk(game, state(1, SEEN))
    game.exchange(status=400)
    assert "the clones see lists of things (foes)" in session.failure


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (state(1, SEEN[:1]), "an agent has 2 numbers, and the first 3"),
        (state(1, [b"\xff"]), "its bytes are damaged"),
        (state(1, SEEN, forbidden=[1]), "a mask has 1 flags for 5 values"),
    ],
)
def test_nonsense_fails_the_run(connect, bad, cause):
    session, game = connect()
    walk(game, state(1, SEEN))
    assert walk(game, bad) is None
    assert cause in session.failure
    assert session.ends == ["abandoned"]


@pytest.mark.parametrize(
    ("message", "cause"),
    [(b"\xff", "damaged"), (b"", "giving its version"), (encode({2: {2: {2: "2.0.0"}}}), "version 2.0.0")],
)
def test_a_bad_greeting_fails_the_run(connect, message, cause):
    session, game = connect(is_started=False)
    assert game.read_input(game.call(message, 60)) is None
    assert cause in session.failure


def test_a_message_may_pass_the_usual_limit_of_grpc(connect):
    camera = CAMERA | {3: CAMERA[3] + bytes(5 * 1024**2)}
    assert walk(connect()[1], state(1, [SEEN[0], camera, SEEN[2]])) == [SENT]


def test_copies_share_a_port_and_one_may_be_closed(connect):
    session, game = connect()
    with closing(Communicator(session.port)) as other:
        assert other.start() == 2
        assert walk(game, state(1, SEEN)) == walk(other, state(1, SEEN)) == [SENT]
        assert game.exchange(status=400) is None
        assert "was closed" in session.loss
        assert walk(other, state(1, SEEN)) == [SENT]
        assert (session.ends, session.failure) == (["abandoned", "open"], "")


def test_a_silent_copy_loses_its_matches_and_may_come_back(connect, monkeypatch):
    session, game = connect()
    walk(game, state(1, SEEN))
    monkeypatch.setattr(unity, "LONGEST_SILENCE", -1)
    with closing(Communicator(session.port)) as other:
        other.start()
    assert session.ends == ["abandoned"]
    assert walk(game, state(1, SEEN)) == [SENT]


def test_a_copy_that_comes_too_late_is_sent_home(connect):
    assert connect(is_started=False, wanted=0)[1].greet() is None


def test_it_listens_on_loopback_alone_and_shares_its_port_with_nobody(connect):
    session, _ = connect()
    own = psutil.Process().net_connections()
    hosts = {each.laddr.ip for each in own if each.status == "LISTEN" and each.laddr.port == session.port}
    assert {"127.0.0.1"} <= {host.removeprefix("::ffff:") for host in hosts} <= {"127.0.0.1", "::1"}
    with pytest.raises(OSError, match="in use"):
        socket.create_server(("127.0.0.1", session.port), reuse_port=True)
    with pytest.raises(InputError, match="is in use"), unity.listening(session, session.port):
        pass


def test_leaving_ends_every_thread_and_frees_the_port():
    session, before = FakeSession(RECORDED, PLAYED), {*threading.enumerate()}
    with ExitStack() as stack:
        with unity.listening(session, 0) as port:
            game = stack.enter_context(closing(Communicator(port)))
            game.start()
            walk(game, state(1, SEEN))
        for thread in {*threading.enumerate()} - before:
            thread.join(60)
            assert not thread.is_alive()
        socket.create_server(("127.0.0.1", port)).close()
    assert (session.ends, session.failure, session.loss) == (["abandoned"], "", "")


def test_launch_arguments():
    session = FakeSession(RECORDED, PLAYED)
    usual = ["--mlagents-port", "7", "-batchmode", "-nographics", "-logFile", "-"]
    assert unity.list_arguments(session, 7, 0, ["game"]) == usual
    words = ["game", "-logfile", "own.txt", "--mlagents-port", "7", "-batchmode"]
    assert unity.list_arguments(session, 7, 0, words) == ["-nographics"]
    with pytest.raises(InputError, match="has --mlagents-port 7, but the port is 8"):
        unity.list_arguments(session, 8, 0, words)


def test_a_missing_grpc_is_named_at_once(monkeypatch):
    monkeypatch.setitem(sys.modules, "grpc", None)
    monkeypatch.delitem(sys.modules, unity.__name__)
    with pytest.raises(InputError, match=r'pip install "playalike\[unity\]"'):
        GameLink.of(0, "unity", None, None)


def record_doors():
    """As Unity's recorder does: a record has the action and the reward of the step before it."""
    dice, records = random.Random(0), []
    for _ in range(30):
        door, reward = 0, 0.0
        for step in range(DOORS_STEPS + 1):
            lamp, is_done = dice.randrange(2), step == DOORS_STEPS
            seen = state(1, [sensor(lamp, dice.random())], reward, is_done, forbidden=[0, 0, 1])
            records.append({1: seen, 2: {7: bytes([door])}})
            door = lamp if dice.random() < 0.8 else 1 - lamp
            reward = float(door == lamp)
    header, *rest = (encode(each) for each in ({1: 1, 2: "ann", 3: len(records)}, describe(0, [3]), *records))
    return (varint(len(header)) + header).ljust(33, b"\0") + b"".join(
        varint(len(each)) + each for each in rest
    )


def test_clones_of_a_recording_are_tuned_in_two_launched_copies(tmp_path):
    (log := tmp_path / "ann.demo").write_bytes(record_doors())
    plays, launch = playalike.read(log), [sys.executable, unity_build.__file__]
    clones = playalike.clone(plays, holdout=0, settings={"width": 32, "effort": 0.3})
    tuned = playalike.tune(
        clones, plays, protocol="unity", launch=launch, copies=2, settings={"steps": 10_000}
    )
    assert 9_000 < tuned.quality["tuning"]["steps"] < 11_000
    # The player scores about 16, and chance 10.
    assert 13 < tuned.quality["in_play"]["overall"]["clone"]["score"]["value"] < 18
