"""From clicks to orders."""

import json

import pytest
from playwright.sync_api import expect
from skirmish import GAME, LANE, Skirmish

import playalike
from playalike.api.hosting import hosted
from playalike.core.controller import Aim
from playalike.games.tactics.picture.panels import card_corner
from playalike.games.tactics.picture.view import WIDTH, in_picture
from playalike.live.hands import Hands
from playalike.live.rooms.table import Table
from playalike.live.solo.page import playing_page
from playalike.sim.sketch import Sketcher
from playalike.web.serving import serving


def clicked(match, point, seat=0, button="Point"):
    hands = Hands(GAME)
    hands.aim = Aim(point.real, point.imag, True)
    hands.press(button)
    hands.aim = Aim(0, 0, True)
    action = hands.action(match.state[0], seat)
    return action["order"], complex(action["x"], action["y"])


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(
    ("place", "order"),
    [
        (-2 + LANE, "move"),
        (4 + LANE, "shoot"),
        (1.1 + 4.2j, "shoot"),
        (-10.8 - 3j, "select"),
        (10.8 + 3j, "move"),
    ],
    ids=["ground", "enemy", "barrel", "friend", "hidden enemy"],
)
def test_a_click_goes_by_what_is_under_it_at_either_end(seat, place, order):
    side = 1 - 2 * seat
    match = Skirmish(seat=seat, **{f"u{4 * seat}": LANE * side, f"u{4 - 4 * seat}": (4 + LANE) * side})
    match.units["place"][4 * seat] += 0.5j * side
    given, at = clicked(match, in_picture(place * side), seat)
    assert given == order
    assert at == pytest.approx(place) or place == 10.8 + 3j


def test_a_card_selects_and_a_click_that_can_do_nothing_waits():
    match = Skirmish(u0=LANE, u4=4 + LANE)
    assert clicked(match, card_corner(2) + 5 + 5j) == ("select", -10.8 - 1j)
    assert clicked(match, 80 + 1j)[0] == "wait"
    match.units["ammo"][0] = 0
    assert clicked(match, in_picture(4 + LANE))[0] == "wait"


def test_clicks_on_a_roof_lead_round_to_its_ladder_and_up():
    match = Skirmish(u0=-7 + 1.8j)
    for _ in range(3):
        match.do(*clicked(match, in_picture(-6 + 4j)))
    assert match.kinds == ["move", "move", "climb"]


def test_each_guest_of_a_hosted_match_gets_their_own_picture():
    table = Table(None, "match", GAME, ["ana", "bo"], {"map": "village"}, 0, 10)
    for seat in (0, 1):
        sent = json.loads(table.frame.sketch_for(seat, follows=True))
        units = [key for key, *_ in sent["groups"] if key and key.startswith("unit")]
        assert units == [f"unit {4 * seat + number}" for number in range(4)]
    assert json.loads(table.frame.whole) == json.loads(
        json.dumps(Sketcher(["ana", "bo"]).sketch(GAME.picture(table.state[0])))
    )


def test_a_turn_is_played_in_chromium_with_the_mouse_alone(page, tmp_path):
    sitting, frames = hosted(GAME, ["me", "random"], tmp_path / "me", seed=0), []
    page.on("websocket", lambda socket: socket.on("framereceived", frames.append))

    def button(name):
        return page.locator("#keys button", has_text=name)

    def click(place, **how):
        frame, point = page.locator("canvas").bounding_box(), in_picture(place)
        point *= frame["width"] / WIDTH
        page.mouse.click(frame["x"] + point.real, frame["y"] + point.imag, **how)

    def decide(act):
        step = sitting.hosted.turn.step
        act()
        for _ in range(500):
            if sitting.hosted.turn.step == step:
                page.wait_for_timeout(20)

    with serving(playing_page(sitting)) as address:
        page.goto(address)
        page.get_by_role("button", name="Play").click()
        expect(button("End turn")).to_be_enabled(timeout=30_000)
        page.wait_for_selector("body[data-scene=match]")
        decide(lambda: click(-10.8 - 3j))
        button("Grenade").click()
        expect(button("Grenade")).to_have_class("down")
        click(0, button="right")
        decide(lambda: click(-10 - 3j))
        button("Mine").click()
        decide(lambda: click(-8 - 2j))
        expect(button("Mine")).to_be_disabled()
        shown = "".join(frames)
        decide(button("End turn").click)
        page.goto("about:blank")
    sitting.close()
    own = playalike.read(tmp_path / "me").table.filter(seat=0).sort("step")
    assert own["act.order"].to_list() == ["select", "move", "mine", "end"]
    assert own["act.x"].to_list()[:3] == pytest.approx([-10.8, -10, -8], abs=0.1)
    assert '"unit 3"' in shown
    assert '"unit 4"' not in shown
