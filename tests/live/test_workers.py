"""Several processes behind one address act as one service."""

import signal
from contextlib import ExitStack

import psutil
import pytest
from serving import Service, habit, opening, played, tick, until
from websockets.exceptions import ConnectionClosed

import playalike


def count_steps(service, game):
    table = playalike.read(service.store / "recordings" / game).table
    return dict(table.filter(seat=0)["episode"].value_counts().rows())


def find_workers(service):
    children = psutil.Process(service.process.pid).children()
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def play(ask, match, steps, absent=()):
    return [ask(tick(step, played(step, absent), match))["seats"] for step in steps]


def close(ask, match):
    assert ask({"type": "close", "match": match})["type"] == "closed"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("workers") / "store", "--workers", 2) as started:
        yield started


@pytest.fixture
def lines(service):
    """Connections are dealt in turn, so these two are in different processes."""
    with service.line() as first, service.line() as second:
        (worker,) = find_workers(service)
        ports = {each.raddr.port for each in worker.net_connections("tcp")}
        assert sum(ask.socket.local_address[1] in ports for ask in (first, second)) == 1
        yield first, second


@pytest.mark.parametrize("order", [1, -1])
def test_what_one_worker_records_another_plays(service, lines, order):
    (one, other), game = lines[::order], f"both{order}"
    one(opening("a", game=game))
    play(one, "a", range(3))
    assert "already open" in other(opening("a", ["cy"], game))["message"]
    other(opening("b", game=game))
    assert play(other, "b", [0], [1])[0][1]["by"] == "draws"
    play(one, "a", range(3, 110))
    service.settle()
    replies = play(other, "b", range(1, 51), [0, 1])
    assert {seat["by"] for seats in replies for seat in seats} == {"clone"}
    assert sum(seats[1]["action"] == habit(1, step) for step, seats in enumerate(replies, 1)) > 38
    status = service.http.get("/v1/status").json()
    assert ([match["match"] for match in status["matches"]], status["workers"]) == (["a", "b"], 2)
    assert "playalike_connections 2.0" in service.http.get("/metrics").text
    assert service.http.delete("/v1/players/bo").status_code == 409
    close(one, "a")
    close(other, "b")
    (record,) = (p for p in service.http.get("/v1/players?name=bo").json() if p["game"] == game)
    assert (record["decisions"], record["stand_in_decisions"]) == (110, 51)
    service.settle()
    assert service.http.delete("/v1/players/bo").json()["decisions"] == 161
    other(opening("c", game=game))
    assert play(other, "c", [0], [1])[0] == [None, {"action": habit(0, 0), "by": "draws"}]
    close(other, "c")
    assert service.http.delete("/v1/players/bo").json()["decisions"] == 1


def test_a_match_is_resumed_in_another_worker_as_the_same_episode(service, lines):
    for turn, ask in enumerate((*lines, *lines)):
        assert ask(opening("moving", ["di", "ed"], "moves", resume=True))["type"] == "opened"
        steps = range(20 * turn, 20 * turn + 20)
        seats = [[seat | {"reward": 1} for seat in played(step)] for step in steps]
        assert {ask(tick(step, each, "moving"))["type"] for step, each in zip(steps, seats, strict=True)} == {
            "actions"
        }
    assert "on this connection" in lines[0](tick(80, played(80), "moving"))["message"]
    close(ask, "moving")
    service.settle()
    assert count_steps(service, "moves") == {"moving": 80}
    assert playalike.read(service.store / "recordings" / "moves").table["reward"].sum() == 2 * 79
    (record,) = service.http.get("/v1/players?name=di").json()
    assert (record["decisions"], record["reward_a_decision"]) == (80, 79 / 80)


def test_a_worker_that_dies_is_replaced_and_its_matches_are_filed(service, lines):
    for number, ask in enumerate(lines):
        for name in (f"closed{number}", f"open{number}"):
            ask(opening(name, game="dying"))
            play(ask, name, range(20))
        close(ask, f"closed{number}")
    until(lambda: count_steps(service, "dying").keys() >= {"open0", "open1"})
    (worker,) = find_workers(service)
    worker.kill()
    outcomes = []
    for number, ask in enumerate(lines):
        try:
            outcomes.append(ask({"type": "close", "match": f"open{number}"})["type"])
        except ConnectionClosed:
            outcomes.append("lost")
            with service.line() as again:
                assert again(opening(f"open{number}", game="dying", resume=True))["type"] == "opened"
                close(again, f"open{number}")
    assert sorted(outcomes) == ["closed", "lost"]
    until(lambda: service.events("A worker has ended, and another is started."))
    until(lambda: service.http.get("/v1/status").json()["workers"] == 2)
    service.settle()
    steps = count_steps(service, "dying")
    assert (len(steps), steps["closed0"], steps["closed1"]) == (4, 20, 20)
    assert not [*service.store.glob("recordings/dying/*.journal")]


def test_a_kill_loses_no_closed_match_and_a_stop_loses_nothing(tmp_path):
    for how in (signal.SIGKILL, signal.SIGTERM):
        with (
            Service(tmp_path / "store", "--workers", 2, is_fresh=how == signal.SIGTERM) as service,
            ExitStack() as stack,
        ):
            for number in range(2):
                ask = stack.enter_context(service.line())
                for name in (f"{how.name} open {number}", f"{how.name} closed {number}"):
                    ask(opening(name))
                    play(ask, name, range(40))
                close(ask, name)
            (worker,) = find_workers(service)
            service.process.send_signal(how)
            assert service.process.wait(60) == (0 if how == signal.SIGTERM else -how)
            until(
                lambda worker=worker: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, 20
            )
    steps = count_steps(service, "lights")
    assert [steps[name] for name in steps if not name.startswith("SIGKILL open")] == [40] * 6
