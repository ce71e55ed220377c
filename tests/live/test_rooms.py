"""Hosted matches. The keys are pressed by the tests."""

import json
from contextlib import contextmanager, suppress

import polars as pl
import pytest
from playwright.sync_api import expect
from serving import Service, until
from websockets.sync.client import connect

import playalike
from playalike.sim.registry import find_game
from playalike.web.viewer.reel import Reel


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("rooms") / "store") as running:
        yield running


def lobby(service, **plan):
    reply = service.http.post("/v1/lobbies", json=plan, timeout=240)
    assert reply.status_code == 201, reply.text
    return reply.json()["link"], reply.json()["match"]


def open_match(service, name):
    return next((m for m in service.http.get("/v1/status").json()["matches"] if m["match"] == name), None)


def filler(service, match, player):
    seats = (open_match(service, match) or {}).get("seats", [])
    return next((seat["by"] or "player" for seat in seats if seat["player"] == player), None)


def recorded(service, game, match):
    until(lambda: not open_match(service, match) and not open_match(service, f"{match}-fork"))
    until(lambda: not list((service.store / "recordings" / game).glob("*.journal")))
    return playalike.read(service.store / "recordings" / game).filter(
        pl.col("episode").str.starts_with(match)
    )


@contextmanager
def visit(link, **greeting):
    with connect(link.replace("http", "ws"), proxy=None, max_queue=None) as socket:
        socket.send(json.dumps(greeting))
        socket.welcome = json.loads(socket.recv(30))
        yield socket


def play_out(*sockets, press=None):
    """Everything that each is sent, until the result."""
    seen = {socket: [] for socket in sockets}
    while waiting := [s for s in sockets if not (seen[s] and '"result"' in seen[s][-1])]:
        for socket in waiting:
            socket.send(json.dumps({"down": press} if press else {}))
            with suppress(TimeoutError):
                seen[socket].append(socket.recv(0.02))
    return list(seen.values())


def test_two_browsers_play_and_one_is_closed_and_comes_back_to_its_seat(service, browser):
    link, match = lobby(service, game="boxing")
    contexts = [browser.new_context(viewport={"width": 480, "height": 400}) for _ in range(2)]
    pages = [context.new_page() for context in contexts]
    for page, name in zip(pages, ("first", "second"), strict=True):
        page.goto(link)
        page.get_by_label("Your name").fill(name)
        page.keyboard.press("Enter")
    for page in pages:
        page.wait_for_selector("body[data-scene=match]")
    alias = pages[1].locator("#you").inner_text()
    until(lambda: (pages[1].keyboard.press("f"), filler(service, match, "second"))[1] == "player")
    pages[1].close()
    until(lambda: filler(service, match, "second") in ("bot", "clone", "population"))
    left_at = open_match(service, match)["step"]
    until(lambda: open_match(service, match)["step"] > left_at + 10)

    again = contexts[1].new_page()
    again.goto(link)
    expect(again.locator("#you")).to_have_text(alias)
    until(lambda: (again.wait_for_timeout(50), filler(service, match, "second"))[1] == "player")

    def punches():
        again.keyboard.press("k")
        table = playalike.read(service.store / "recordings" / "boxing").table
        own = table.filter(pl.col("by").is_null(), pl.col("step") > left_at, player="second", episode=match)
        return "right_hook" in own["act.move"] and table.filter(episode=match)

    table = until(lambda: (found := punches()) is not False and [found])[0]
    assert table["step"].unique().to_list() == list(range(table["step"].max() + 1))
    assert table.filter(player="second")["seat"].n_unique() == 1
    for context in contexts:
        context.close()


def test_a_token_is_replaced_on_use_and_a_stranger_gets_no_seat(service):
    link, _ = lobby(service, game="rps", wait=0, steps=1)
    with visit(link, join="ana") as first:
        until(lambda: '"match"' in first.recv(30))
    with visit(link, token=first.welcome["token"]) as second:
        assert second.welcome["game"] == first.welcome["game"]
        assert second.welcome["token"] != first.welcome["token"]
        play_out(second, press="Rock")
    for greeting in ({"token": first.welcome["token"]}, {"join": "late"}, {"token": 3}):
        with visit(link, **greeting) as stranger:
            assert list(stranger.welcome) == ["refused", "cause"]


def test_bots_fill_the_empty_seats_and_nothing_that_is_sent_shows_it(service):
    link, match = lobby(service, game="elements", wait=1, steps=50)
    with visit(link, join="Ana-typed") as first, visit(link, join="Bo-typed") as second:
        sent = play_out(first, second, press="Attack")
    # The token's random letters now and then spell a short word.
    text = json.dumps([first.welcome, *sent[0]]).replace(first.welcome["token"], "").lower()
    assert [word for word in ("bot", "clone", "heuristic", "human", "typed", "draws") if word in text] == []
    assert len(set(first.welcome["game"]["names"])) == 4
    plays = recorded(service, "elements", match)
    assert (
        sorted(plays.table.filter(step=49).select("kind", "by").rows(), key=str)[:2] == [("bot", "bot")] * 2
    )
    assert Reel(plays, match, find_game("elements")).has_picture


def test_a_fork_replaces_one_player_who_goes_on_among_stand_ins(service):
    link, match = lobby(service, game="dodgeball", steps=110, fork={"by": "step", "first": 50, "last": 60})
    with visit(link, join="ana") as first, visit(link, join="bo") as second:
        sent = play_out(first, second, press="Up")
    assert [sum('"scene"' in text and '"match"' in text for text in texts) for texts in sent] == [1, 1]
    plays = recorded(service, "dodgeball", match)
    original, copy = (plays.table.filter(episode=name) for name in (match, f"{match}-fork"))
    forked_at = copy.filter(by="original")["step"].max() + 1
    assert 50 <= forked_at < 100
    assert (
        original.head(2 * forked_at)
        .drop("episode", "by")
        .equals(copy.head(2 * forked_at).drop("episode", "by"))
    )
    present = [
        set(t.filter(pl.col("step") >= forked_at, pl.col("by").is_null())["player"]) for t in (original, copy)
    ]
    assert present in ([{"ana"}, {"bo"}], [{"bo"}, {"ana"}])
    assert Reel(plays, f"{match}-fork", find_game("dodgeball")).has_picture


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ({"game": "examples/own_game.py"}, "There is no game"),
        ({"game": "kitchen", "setup": {"layout": "attic"}}, "attic"),
        ({"game": "rps", "fork": {}}, "has no rounds"),
    ],
)
def test_a_wrong_plan_is_explained(service, plan, words):
    reply = service.http.post("/v1/lobbies", json=plan)
    assert (reply.status_code, words in reply.json()["detail"]) == (400, True)


def test_someone_who_is_forgotten_in_a_lobby_is_not_in_its_match(service):
    link, match = lobby(service, game="rps", steps=3)
    with visit(link, join="leaver") as leaver:
        assert service.http.delete("/v1/players/leaver").status_code == 200
        assert "forgotten" in json.loads(list(leaver)[-1])["refused"]
    with visit(link, token=leaver.welcome["token"]) as again:
        assert "refused" in again.welcome
    with visit(link, join="one") as one, visit(link, join="two") as two:
        play_out(one, two, press="Rock")
    assert recorded(service, "rps", match).players == ["one", "two"]
    assert service.http.get("/v1/players", params={"name": "leaver"}).json() == []
