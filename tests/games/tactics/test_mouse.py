"""From clicks to orders."""

import json
import re
from itertools import combinations

import numpy as np
import pytest
from PIL import ImageFont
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
from playalike.shapes import Label
from playalike.sim.sketch import Sketcher
from playalike.web.serving import serving
from playalike.web.viewer.stills import FONTS


def clicked(match, point, seat=0, button="Point"):
    hands = Hands(GAME)
    hands.aim = Aim(point.real, point.imag, True)
    hands.press(button)
    hands.aim = Aim(0, 0, True)
    action = hands.action(match.state[0], seat)
    return action["order"], complex(action["x"], action["y"])


def previewed(match, place, armed=None):
    hands, point = Hands(GAME), in_picture(place)
    hands.aim, hands.armed = Aim(point.real, point.imag, True), armed
    return hands.preview(match.state[0], 0)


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


def test_a_preview_gives_the_cost_of_the_click_and_changes_nothing():
    walks = 0
    for x, y in np.random.default_rng(0).uniform((-11, -8), (0, 8), (40, 2)):
        match, place = Skirmish(u0=-7 + 1.8j), complex(x, y)
        before, shapes = match.state.tobytes(), previewed(match, place)
        assert match.state.tobytes() == before
        if (click := clicked(match, in_picture(place)))[0] == "move":
            walks += 1
            assert f": {12 - match.do(*click).units['points'][0]} point" in shapes[-1].text
    assert walks > 30


def test_a_preview_adds_up_the_way_to_a_roof():
    match = Skirmish(u0=-8.6 + 2j)
    (total,) = re.findall(r"(\d+) all the way", previewed(match, -6.4 + 4.5j)[-1].text)
    for _ in range(3):
        match.do(*clicked(match, in_picture(-6.4 + 4.5j)))
    assert (match.kinds, match.units["points"][0]) == (["move", "climb", "move"], 12 - int(total))


def test_a_preview_says_what_an_order_lacks_and_reveals_no_hidden_enemy():
    match = Skirmish(u0=LANE, u4=4 + LANE)
    assert previewed(match, 4 + LANE, "Grenade")[-1].text == "grenade: 5 points"
    match.units["points"][0] = 3
    assert previewed(match, 4 + LANE)[-1].text == "shoot needs 4 points"
    match.units["points"][0], match.units["cloak"][4] = 12, 1
    assert previewed(match, 4 + LANE) == previewed(Skirmish(u0=LANE), 4 + LANE)


def test_no_labels_overlap_in_a_crowd():
    match = Skirmish(u0=-3 + LANE, u4=2 + LANE, u5=3 + LANE, u6=2.5 + 8j, u7=3.5 + 8j).do("grenade", 3 + LANE)
    match.board["dominant"] = 1
    shapes = GAME.picture_for(match.state[0], 0).flat() + previewed(match, 3 + 6.5j, "Grenade")
    labels = [shape for shape in shapes if isinstance(shape, Label)]
    try:
        font = ImageFont.truetype(FONTS[0], 100)
    except OSError:
        font = ImageFont.load_default(100)
    assert sum("%" in label.text for label in labels) == sum("−" in label.text for label in labels) == 4
    for one, other in combinations(labels, 2):
        widths = sum(font.getlength(label.text) * label.size / 100 for label in (one, other))
        assert 2 * abs(one.x - other.x) > widths or 2 * abs(one.y - other.y) > one.size + other.size, (
            one,
            other,
        )


def test_the_tutorial_asks_for_a_grenade_only_when_one_can_be_thrown(tmp_path):
    sitting = hosted(GAME, ["me", "random"], tmp_path)
    for command in ("tutorial", "skip", "skip", "skip"):
        sitting.obey(command)

    def asked():
        while not sitting.hosted.awaits_person:
            sitting.step()
        lesson = sitting.describe()["lesson"]
        return "Grenade" in sitting.allowed, lesson["text"].startswith("Press Grenade"), lesson["wanted"]

    assert asked() == (True, True, ["Grenade"])
    while "Grenade" in sitting.allowed:
        sitting.press("Next unit")
        sitting.step()
    assert asked() == (False, False, [])
    sitting.press("End turn")
    sitting.step()
    assert asked() == (True, True, ["Grenade"])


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
        page.mouse.move(640, 300)
        for _ in range(500):
            if "grenade: 5 points" not in "".join(frames):
                page.wait_for_timeout(20)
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
    assert "grenade: 5 points" in shown
    assert "2 m = 4 points" in shown
    assert '"unit 3"' in shown
    assert '"unit 4"' not in shown
