"""Joining a hosted match, and what its page and the status page say."""

import json
import re
import time
from contextlib import closing, suppress

import httpx
import pytest
from playwright.sync_api import expect
from serving import NO_TLS, Service, managing, opening, until
from websockets.sync.client import connect

from playalike.core.errors import InputError
from playalike.live.rooms import table as tables
from playalike.live.rooms.guests import check_name
from playalike.live.rooms.plan import RoomPlan
from playalike.live.rooms.room import Room
from playalike.live.rooms.routes import Lobbies
from playalike.web.serving import local_app, serving

FAMILY = "👨\u200d👩\u200d👧\u200d👦"
LONG = {"timeout": 60_000}
BROKEN_WORDS = """() => {
    const broken = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        if (walker.currentNode.parentElement.closest("a")) continue;
        for (const word of walker.currentNode.data.matchAll(/\\w+/g)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            const boxes = [...range.getClientRects()];
            if (boxes.length > 1 || boxes[0]?.right > innerWidth) broken.push(word[0]);
        }
    }
    return broken;
}"""


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("lobbies") / "store") as running:
        yield running


@pytest.fixture
def context(browser):
    with closing(browser.new_context()) as made:
        made.set_default_timeout(60_000)
        yield made


def lobby(service, **plan):
    return service.http.post("/v1/lobbies", json={"game": "rps", **plan}, timeout=240).json()["link"]


def listed(service, link):
    return next(one for one in service.http.get("/v1/status").json()["lobbies"] if one["link"] == link)


def socket_to(link):
    return connect(link.replace("http", "ws"), proxy=None, max_queue=None)


def greet(socket, **greeting):
    socket.send(json.dumps(greeting))
    return json.loads(socket.recv(60))


def at_the_door(context, link, name):
    page = context.new_page()
    page.goto(link)
    page.get_by_label("Your name").fill(name)
    return page


def join(page, then="lobby"):
    page.get_by_role("button", name="Join").click()
    page.wait_for_selector(f"body[data-scene={then}]")


def test_a_double_click_and_a_second_tab_leave_the_friends_seat_free(service, context):
    link = lobby(service)
    first, second = (at_the_door(context, link, name) for name in ("ana", "another"))
    first.get_by_role("button", name="Join").dblclick()
    first.wait_for_selector("body[data-scene=lobby]")
    join(second)
    assert second.locator("#you").inner_text() == first.locator("#you").inner_text()
    assert listed(service, link)["joined"] == 1
    first.get_by_role("button", name="Play here instead").click()
    first.wait_for_selector("body[data-scene=lobby]")
    with socket_to(link) as friend:
        assert "game" in greet(friend, join="bo")
        first.wait_for_selector("body[data-scene=match]")


def test_a_page_whose_first_reply_is_lost_gets_the_same_seat(service, context):
    link = lobby(service)
    context.add_init_script("""
        window.WebSocket = class extends WebSocket {
            constructor(address) {
                super(address);
                this.addEventListener("message", (event) => {
                    if (window.wasLost || !JSON.parse(event.data).token) return;
                    window.wasLost = true;
                    event.stopImmediatePropagation();
                    this.close();
                });
            }
        };
    """)
    join(page := at_the_door(context, link, "ana"))
    assert (page.evaluate("wasLost"), listed(service, link)["joined"]) == (True, 1)


def test_a_late_request_to_join_takes_no_second_seat(service):
    link, token = lobby(service), "made up by the browser"

    def is_refused():
        with socket_to(link) as socket:
            reply = greet(socket, join="any name", token=token)
            if "token" in reply:
                socket.send("{}")
            return reply.get("cause") == "seated"

    with socket_to(link) as socket:
        assert "game" in greet(socket, join="ana", token=token)
    until(is_refused)
    assert listed(service, link)["joined"] == 1


def test_looking_at_a_lobby_does_not_show_that_it_is_full(service):
    link = lobby(service, start_when_full=False)
    replies = []
    for name in ("ana", "bo", "late"):
        with socket_to(link) as looking, socket_to(link) as joining:
            replies.append(greet(looking, token="a stranger's own token"))
            last = greet(joining, join=name)
    assert (replies, last["refused"]) == (replies[:1] * 3, "Every seat is taken.")


@pytest.mark.parametrize(("game", "way"), [("rps", "Make a move"), ("boxing", "Keep this page in view")])
def test_a_player_is_told_of_their_stand_in_until_they_are_back(service, context, game, way):
    join(page := at_the_door(context, lobby(service, game=game, wait=0), "ana"), "match")
    page.evaluate("Object.defineProperty(document, 'hidden', { value: true, configurable: true })")
    notice = page.locator("#notice")
    expect(notice).to_contain_text(f"A stand-in is playing for you. {way}", **LONG)
    page.evaluate("delete document.hidden")
    until(lambda: (page.keyboard.press("r"), not notice.inner_text())[1])


@pytest.mark.parametrize("is_covert", [False, True])
def test_only_the_seats_own_player_is_told_and_nobody_in_a_covert_room(tmp_path, monkeypatch, is_covert):
    # The first player never moves, and the second always has time to.
    monkeypatch.setattr(tables, "CHOOSING_SECONDS", 600)
    monkeypatch.setattr(tables, "THINKING_SECONDS", (0, 0))
    monkeypatch.setattr("playalike.live.rooms.guests.SILENCE_SECONDS", 600)
    with managing(tmp_path / "store") as manager:
        room = Room(manager, RoomPlan(game="rps", steps=3), None, True, is_covert)
        guests = [room.seat(name) for name in ("idle", "busy")]
        guests[1].heard(time.monotonic())
        lobbies = Lobbies(app := local_app("lobby"))

        @app.post("/start")
        async def start():
            lobbies.open(room)

        with serving(app) as address:
            httpx.post(f"{address}start", trust_env=False, verify=NO_TLS)
            link = f"{address}lobby/{room.key}"
            with socket_to(link) as idle, socket_to(link) as busy:
                sent = {idle: [], busy: []}
                for socket, guest in zip(sent, guests, strict=True):
                    greet(socket, token=guest.new_token(None))
                for socket in (busy, idle):
                    while '"result"' not in "".join(sent[socket]):
                        busy.send(json.dumps({"down": "Rock"}))
                        with suppress(TimeoutError):
                            sent[socket].append(socket.recv(0.05))
    told = [bool(re.search("notice|stand-in", "".join(texts))) for texts in sent.values()]
    assert told == [not is_covert, False]


@pytest.mark.parametrize(
    ("typed", "recorded"),
    [
        ("Ana\xa0María", "Ana María"),
        ("\u202aBo\u202c ", "Bo"),
        *((name, name) for name in (FAMILY * 12, "山田\u3000太郎", "نیک\u200cپی", "\U0001fae9", "x" * 60)),
    ],
)
def test_ordinary_names_work(typed, recorded):
    assert check_name(typed) == recorded


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "blank"),
        ("\xa0\u200b\u200d", "blank"),
        ("x" * 61, "too long"),
        (FAMILY * 40, "too many emoji"),
        ("a\tb", "a tab"),
        ("a\u2028b", "line break"),
        ("a\ud83d", "half of a character"),
        (" (bot)", "empty seat"),
    ],
    ids=ascii,
)
def test_a_refused_name_is_given_its_cause(typed, cause):
    with pytest.raises(InputError, match=cause):
        check_name(typed)


def test_the_page_shows_why_a_name_is_refused_and_takes_another(service, context):
    page = at_the_door(context, lobby(service), "x" * 61)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("too long", **LONG)
    page.get_by_label("Your name").fill(f"Ana\xa0{FAMILY}")
    join(page)


def test_a_page_says_that_the_service_has_stopped_and_that_its_lobby_is_gone(tmp_path, context):
    with Service(tmp_path / "store") as first:
        join(page := at_the_door(context, link := lobby(first), "ana"))
    card = page.locator("#card")
    expect(card).to_contain_text("If the service has stopped, this match is over.", **LONG)
    with Service(tmp_path / "store", port=first.port) as second:
        expect(card).to_contain_text("This lobby is gone", **LONG)
        page.goto(link)
        expect(card).to_contain_text("This lobby is gone", **LONG)
        expect(page.get_by_label("Your name")).to_have_count(0)
        join(page := at_the_door(context, lobby(second), "ana"))
        second.process.terminate()
        expect(page.locator("#card")).to_contain_text("The service has stopped", **LONG)
        second.process.wait()


def test_an_empty_seat_is_not_a_player(service):
    link = lobby(service, game="kitchen", wait=0)
    with socket_to(link) as socket:
        greet(socket, join="cook")
        until(lambda: not listed(service, link)["is_waiting"])
    status, players = (service.http.get(path).json() for path in ("/v1/status", "/v1/players?limit=1000"))
    assert [game["players"] for game in status["games"] if game["game"] == "kitchen"] == [1]
    assert [one["player"] for one in players if one["game"] == "kitchen"] == ["cook"]
    assert status["total_players"] == len(players)


def test_the_status_page_keeps_a_link_and_reaches_every_player_at_any_width(tmp_path, page):
    with Service(tmp_path / "store") as service, service.line() as ask:
        for number in range(55):
            ask(opening(f"m{number}", [f"Wilhelmina{number:02}"]))
        page.goto(service.address)
        page.get_by_label("Game").select_option("rps")
        page.get_by_role("button", name="Make a link").click()
        expect(page.locator("#link")).to_have_text(re.compile("/lobby/"), timeout=240_000)
        link = page.get_attribute("#link", "href")
        page.reload()
        expect(page.locator("#lobbies")).to_contain_text(f"rps0 of 2waiting{link}", **LONG)
        expect(page.locator("#matches-shown")).to_have_text("the latest 50 of 55")
        expect(page.locator("#players-shown")).to_have_text("1–50 of 55")
        page.get_by_role("button", name="Next").click()
        expect(page.locator("#players-shown")).to_have_text("51–55 of 55", **LONG)
        expect(page.locator("#players")).to_contain_text("Wilhelmina54")
        for width in (1280, 720, 400):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(BROKEN_WORDS) == []
        page.goto("about:blank")
