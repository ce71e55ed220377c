"""Every kind of page, in Chromium."""

import re

import pytest
from canvas import COLOURS
from playwright.sync_api import expect
from stored.scripted_play import rps
from studies.browsing import Participant

import playalike


@pytest.fixture(scope="module")
def recording(user):
    people = rps(("ana", "prev_move_positive"), ("bo", "opponent_prev_move_nil"))
    bots = rps(("steady", "win_nil_lose_positive"), ("dice", "random"), "bot", seed=1)
    playalike.write(people, user.folder / "one.parquet")
    playalike.write(bots, user.folder / "other.parquet")
    return "one.parquet"


def shows_a_picture(tab):
    tab.wait_for_function(f"() => ({COLOURS})() > 5")


def test_the_report_draws_its_charts(clones, tab):
    tab.goto((clones / "report.html").as_uri())
    expect(tab.locator("body")).to_contain_text("player7")
    expect(tab.locator("svg[class^=plot]").first).to_be_attached()


def test_a_match_is_played(user, tab):
    with user.serving("play rps --agent me --agent random --steps 1 --no-browser -o me") as address:
        tab.goto(address)
        tab.get_by_role("button", name=re.compile("^Play")).click()
        tab.wait_for_selector("body[data-scene=match]")
        shows_a_picture(tab)
        tab.keyboard.press("r")
        tab.wait_for_selector("body[data-scene=result]")
        tab.goto("about:blank")


def test_a_log_is_replayed(user, recording, tab):
    with user.serving(f"view {recording} --no-browser") as address:
        tab.goto(address)
        expect(tab.locator("#clock")).to_contain_text("step 0")
        shows_a_picture(tab)
        tab.goto("about:blank")


def test_the_service_shows_its_routes_and_hosts_a_match(user, tab):
    with user.serving("serve") as address:
        tab.goto(address + "docs")
        expect(tab.locator("#manual")).to_contain_text("/v1/lobbies")
        tab.goto(address)
        tab.get_by_label("Game").select_option("rps")
        tab.get_by_label("Bots fill up").fill("1")
        tab.get_by_role("button", name="Make a link").click()
        expect(tab.locator("#link")).to_contain_text("/lobby/")
        tab.goto(tab.get_attribute("#link", "href"))
        tab.get_by_label("Your name").fill("ana")
        tab.keyboard.press("Enter")
        tab.wait_for_selector("body[data-scene=match]")
        shows_a_picture(tab)
        tab.goto("about:blank")


def test_a_study_shows_its_clips(user, recording, tab):
    user.run(f"study new study people={recording} bots=other.parquet --seconds 1 --clips 4")
    with user.serving("study serve study") as address:
        judge = Participant(tab, address)
        while judge.kind and not tab.locator(".clip").count():
            judge.fill_in()
            judge.go_on()
        judge.watch()
        shows_a_picture(tab)
        tab.goto("about:blank")
