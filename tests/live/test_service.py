import json
import resource
import signal
import threading
import time
from contextlib import contextmanager, suppress

import polars as pl
import psutil
import pytest
from needs import needed
from playwright.sync_api import expect
from serving import Service, habit, opening, played, tick, until
from websockets.exceptions import ConnectionClosed, InvalidStatus

import playalike
from playalike.live.takeover import model_files

TOKEN = "a long enough secret"
CLOSE = {"type": "close", "match": "m"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(
        tmp_path_factory.mktemp("service") / "store", "--max-matches", 6, "--origin", "https://my.game/"
    ) as s:
        yield s


def steps_of(store, game="lights"):
    table = playalike.read(store / "recordings" / game).table
    return dict(table.group_by("episode").agg(pl.n_unique("step")).rows())


@contextmanager
def holding_learners(service):
    """So that they cannot finish while this process waits for a core."""
    learners = psutil.Process(service.process.pid).children()

    def send(number):
        for learner in learners:
            with suppress(psutil.NoSuchProcess):
                learner.send_signal(number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


def test_the_protocol_is_as_published(service):
    with service.line() as ask:
        assert ask(opening()) == {"type": "opened", "match": "m"}
        assert ask(tick(16, played(16))) == {
            "type": "actions",
            "match": "m",
            "step": 16,
            "seats": [None, None],
        }
        for step in range(17, 140):
            ask(tick(step, played(step)))
        service.settle()
        seats = ask(tick(140, played(140, [1])))["seats"]
        assert (seats[0], list(seats[1]), seats[1]["by"]) == (None, ["action", "by"], "clone")
        assert ask(CLOSE) == {"type": "closed", "match": "m"}
    assert service.http.get("/health").json() == {"status": "ok"}
    assert 'playalike_stand_in_decisions_total{by="clone"} 1.0' in service.http.get("/metrics").text
    assert service.events("closed")[0]["steps"] == 141


@pytest.mark.parametrize(
    "message", ["{", "[]", "null", b"\xff", "[" * 5000, '"' + "x" * 300_000 + '"'], ids=range(6)
)
def test_a_bad_message_gets_an_error_and_harms_no_match(service, message):
    with service.line() as ask:
        ask(opening(game="rough"))
        assert ask(message)["type"] == "error"
        assert ask(tick(0, played(0)))["type"] == "actions"
        assert ask(CLOSE)["type"] == "closed"


def test_origins_sizes_and_open_matches_are_capped(service):
    with pytest.raises(InvalidStatus), service.line(origin="https://elsewhere.test"):
        pass
    with service.line(origin="https://my.game") as ask:
        replies = [ask(opening(f"m{n}", game="many")) for n in range(7)]
        assert ([reply["type"] for reply in replies].count("opened"), "limit" in replies[6]["message"]) == (
            6,
            True,
        )
        for n in range(6):
            ask({"type": "close", "match": f"m{n}"})
        with pytest.raises(ConnectionClosed):
            ask("x" * 3_000_000)


def test_a_client_that_never_reads_holds_up_nobody(service):
    def flood(socket):
        try:
            while True:
                socket.send(json.dumps({"type": "close", "match": "x" * 200}))
        except (ConnectionClosed, OSError):
            pass

    with service.line(max_queue=1, close_timeout=0) as deaf, service.line() as ask:
        threading.Thread(target=flood, args=[deaf.socket], daemon=True).start()
        until(
            lambda: (
                float(service.http.get("/metrics").text.split("\nplayalike_errors_total ")[1].split()[0])
                > 8000
            )
        )
        ask(opening(game="beside"))
        assert {ask(tick(step, played(step)))["type"] for step in range(50)} == {"actions"}
        ask(CLOSE)
        deaf.socket.socket.shutdown(2)


def test_a_player_is_forgotten_over_http_once_their_match_is_closed(service, cli):
    name = "a/b Zoë-gone"
    with service.line() as ask:
        ask(opening(players=[name, "stays"], game="leaving"))
        for step in range(60):
            ask(tick(step, played(step)))
        assert service.http.delete(f"/v1/players/{name}").status_code == 409
        ask(CLOSE)
    service.settle()
    assert "ask it: DELETE" in cli("forget", name, service.store).err
    assert service.http.delete(f"/v1/players/{name}").json() == {
        "decisions": 60,
        "clones": 1,
        "remains": None,
    }
    assert playalike.read(service.store / "recordings" / "leaving").players == ["stays"]
    assert not [file for file in service.store.rglob("*") if file.is_file() and b"-gone" in file.read_bytes()]
    assert service.http.get("/v1/players", params={"name": "stays"}).json()[0]["learnt_from"] == 60


def test_the_status_page_and_the_routes_show_offline(service, page):
    with service.line() as ask:
        ask(opening("<b>m</b>", game="shown"))
        ask(tick(0, played(0, [1]), "<b>m</b>"))
        page.goto(service.address)
        expect(page.locator("#matches")).to_contain_text("<b>m</b>shown0ana, bo → draws")
        ask({"type": "close", "match": "<b>m</b>"})
    page.get_by_role("button", name="Make a link").click()
    expect(page.locator("#link")).to_contain_text("/lobby/", timeout=120_000)
    page.get_by_role("link", name="Routes").click()
    expect(page.locator("#manual")).to_contain_text("/v1/lobbies")
    expect(page.locator("#manual")).to_contain_text("Tick")


def test_a_token_guards_everything_but_health_and_a_flood_is_slowed(tmp_path, cli):
    assert "needs a token" in cli("serve", "--host", "0.0.0.0", "--store", tmp_path / "never").err
    with Service(tmp_path / "store", "--token", TOKEN, "--max-rate", 20, is_fresh=True) as service:
        http, bearer = service.http, {"authorization": f"Bearer {TOKEN}"}
        private = [
            http.get("/metrics"),
            http.get("/v1/status"),
            http.delete("/v1/players/a"),
            http.post("/v1/lobbies"),
        ]
        assert [reply.status_code for reply in (*private, http.get("/health"))] == [401] * 4 + [200]
        assert http.get("/v1/players", headers=bearer).status_code == 200
        with service.line() as ask:
            assert "token" in ask(opening(token="wrong"))["message"]
        with service.line(additional_headers=bearer) as ask:
            assert ask(opening("by header"))["type"] == "opened"
        with service.line() as ask:
            ask(opening(token=TOKEN))
            start = time.monotonic()
            assert {ask(tick(step, played(step)))["type"] for step in range(32)} == {"actions"}
            assert time.monotonic() - start > 0.45
            service.process.send_signal(signal.SIGTERM)
            assert service.process.wait(60) == 0
    assert (steps_of(service.store), TOKEN in service.log.read_text()) == ({"m": 32}, False)


def test_a_kill_during_play_and_training_loses_no_closed_match_and_no_model(tmp_path):
    store, closed = tmp_path / "store", []
    for run, is_training in enumerate((False, True, True)):
        with Service(store) as service, service.line() as ask:
            service.settle()
            ask(opening(f"open {run}"))
            for match in (f"{run}.{n}" for n in range(3 * is_training or 1)):
                ask(opening(match, [f"a{match}", "bo"]))
                for step in range(40):
                    ask(tick(step, played(step), match))
                assert ask({"type": "close", "match": match})["type"] == "closed"
                closed.append(match)
            if is_training:
                time.sleep(0.15 * run)
                ask(opening("busy", ["busy", "bo"]))
                for step in range(98):
                    ask(tick(step, played(step), "busy"))
                with holding_learners(service):
                    for step in range(98, 101):
                        ask(tick(step, played(step), "busy"))
                    assert service.http.get("/v1/status").json()["jobs"]
            else:
                for step in range(40):
                    ask(tick(step, played(step), "open 0"))
                    time.sleep(0.05)
            service.process.kill()
        for file in store.rglob(model_files.FORMAT.file):
            assert model_files.load(file.parent).spec.names("act") == ["move"]
    with Service(store) as service, service.line() as ask:
        service.settle()
        steps = steps_of(store)
        assert ({steps[match] for match in closed}, steps["open 0"] >= 40 - 20) == ({40}, True)
        assert not [*store.rglob("*.journal"), *store.rglob("*.part")]
        ask(opening(players=["a2.2", "bo"]))
        replies = [ask(tick(step, played(step, [0, 1])))["seats"] for step in range(50)]
    assert {seat["by"] for seats in replies for seat in seats} == {"clone"}
    assert sum(seats[1]["action"] == habit(1, step) for step, seats in enumerate(replies)) > 38


def test_a_full_disk_gives_errors_and_loses_nothing_once_there_is_room(tmp_path):
    """A limit on the size of the service's files stands in for the disk."""
    needed(hasattr(resource, "prlimit"), "Linux")
    with Service(tmp_path / "store") as service, service.line() as ask:
        ask(opening())
        pid, unlimited = service.process.pid, resource.RLIM_INFINITY
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (3000, unlimited))
        for step in range(40):
            ask(tick(step, played(step)))
        until(lambda: service.http.get("/health").status_code == 503)
        reply = ask(tick(40, played(40, [1])))
        assert (reply["seats"][1]["by"], "cannot be written" in reply["warning"]) == ("draws", True)
        assert [ask(message)["type"] for message in (CLOSE, opening("next"))] == ["error", "error"]
        assert 0 < steps_of(service.store)["m"] < 41
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert [ask(message)["type"] for message in (CLOSE, opening("next"))] == ["closed", "opened"]
        service.settle()
        assert (steps_of(service.store), service.http.get("/health").status_code) == ({"m": 41}, 200)
