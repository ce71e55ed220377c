"""The pages in real Chromium. Every test also fails on a console message or a request."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from report import made_up, made_up_findings

from playalike.report import clones, detector, judgement
from playalike.report.roster import as_csv, make_roster

NAMES = ".roster [data-opens]"
TITLE = "#detail-title"
UNDRAWN = "[data-chart]:not(:has(svg))"


def names_shown(page):
    return page.locator(NAMES).all_text_contents()


def test_hostile_names_stay_text_and_fit_a_phone(show):
    page = show(made_up.hostile(), width=360)
    assert names_shown(page) == made_up.HOSTILE_NAMES
    assert "=1+1" in page.locator("#styles svg text").all_text_contents()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(NAMES).first.click()
    for name in made_up.HOSTILE_NAMES:
        expect(page.locator(TITLE)).to_have_js_property("textContent", name)
        assert page.evaluate("detail.scrollWidth === detail.clientWidth")
        page.locator("[data-step='1']").dispatch_event("click")
    assert page.locator(f"img, main script:not([type]), dialog script, {UNDRAWN}").count() == 0
    assert page.evaluate("window.ran") is None


def test_players_can_be_paged_sorted_searched_and_saved(show):
    made = made_up.quality(60)
    made["players"][0]["held_out"] = None
    made["players"][55]["name"] = "Zoë"
    page = show(made)

    page.locator("[data-turn='1']").click()
    assert names_shown(page)[0] == "player 26"
    expect(page.get_by_role("status")).to_have_text("26 to 50 of 60")

    by_loss = sorted(
        made["players"][1:], key=lambda one: one["held_out"]["scores"]["clone"]["log_loss"]["value"]
    )
    for order in (by_loss, by_loss[::-1]):
        page.get_by_role("button", name="Own clone").first.click()
        assert names_shown(page) == [player["name"] for player in order[:25]]

    page.get_by_role("searchbox").fill("nobody")
    expect(page.get_by_role("status")).to_have_text("Nothing matches.")
    page.get_by_role("searchbox").fill("zoe")
    page.locator(NAMES).click()
    expect(page.locator(TITLE)).to_have_text("Zoë")
    page.get_by_role("button", name="Close").click()

    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert Path(download.value.path()).read_text(encoding="utf-8-sig") == as_csv(make_roster(made))


def test_among_ten_thousand_players_the_last_is_found_and_the_file_is_small(show, tmp_path):
    made = made_up.quality(10_000)
    made["players"][9_000]["decisions"] = 9_999
    page = show(made)
    assert (tmp_path / "report.html").stat().st_size < 5e6

    page.get_by_role("searchbox").fill("player 10000")
    expect(page.locator(NAMES)).to_have_text(["player 10000"], timeout=60_000)
    page.locator(NAMES).click()
    loss = made["players"][-1]["held_out"]["scores"]["clone"]["log_loss"]["value"]
    expect(page.locator("#detail .chosen")).to_contain_text(f"{loss:.3f}", timeout=60_000)
    page.keyboard.press("Escape")

    page.locator("[type=search]").fill("")
    for _ in range(2):
        page.locator("[data-sort]", has_text="Decisions").click()
    page.locator(NAMES).first.click()
    expect(page.locator(TITLE)).to_have_text("player 9001")
    expect(page.locator("#detail")).to_contain_text("Action mix")


def test_players_in_a_crowd_keep_their_names_and_their_own_figures(show, monkeypatch):
    monkeypatch.setattr(clones, "MOST_IN_FULL", 1)
    made = made_up.tuned(made_up.HOSTILE_NAMES)
    made["players"][3]["held_out"] = None
    page = show(made, width=360)
    expect(page.locator(NAMES)).to_have_count(len(made["players"]))
    page.locator(NAMES).first.click()
    for entry in make_roster(made):
        expect(page.locator(TITLE)).to_have_js_property("textContent", entry.player["name"])
        assert page.locator("#detail .badge").first.text_content() == entry.grade.label
        assert page.locator("#detail .scoreboard").count() == (entry.player["held_out"] is not None)
        assert page.evaluate("detail.scrollWidth === detail.clientWidth")
        page.locator("[data-step='1']").dispatch_event("click")
    expect(page.locator("#detail")).to_contain_text(f"{entry.plain_in_play['clone']['score']['value']:.2f}")
    page.keyboard.press("Escape")
    for name in made_up.HOSTILE_NAMES[:9]:
        page.get_by_role("searchbox").fill(name)
        assert names_shown(page) == [name]
    assert page.evaluate("window.ran") is None


def test_a_player_opens_from_the_keyboard_and_from_the_map(show):
    made = made_up.quality(3)
    page = show(made)
    page.locator(NAMES).nth(1).press("Enter")
    expect(page.locator(TITLE)).to_have_text("player 2")
    expect(page.locator("dialog [data-chart] svg")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(NAMES).nth(1)).to_be_focused()

    dot = page.locator("#styles [aria-label=dot] > *").nth(2)
    dot.hover(force=True)
    expect(page.locator("#styles [aria-label=tip]")).to_contain_text("player 3")
    dot.click(force=True)
    expect(page.locator(TITLE)).to_have_text("player 3")


def test_printing_takes_in_the_later_pages_of_players(show):
    page = show(made_up.quality(30))
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(names_shown(page)) == 30
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert len(names_shown(page)) == 25


@pytest.mark.parametrize(
    "make",
    [
        made_up.nothing_held_out,
        made_up.barely_any_play,
        made_up.partly_measured,
        made_up.barely_tuned,
        made_up.tuned_without_rematches,
        made_up.practised,
    ],
)
def test_a_sparse_result_still_opens(show, make):
    page = show(make())
    page.locator(NAMES).first.click()
    expect(page.locator(TITLE)).to_have_text("player 1")
    assert page.locator(UNDRAWN).count() == 0


@pytest.mark.parametrize(
    ("make", "render", "names"),
    [
        (made_up_findings.hostile_verdict, judgement.render, ".traced bdi"),
        (made_up_findings.hostile_training, detector.render, "#suspects b"),
    ],
)
def test_hostile_findings_stay_text_and_fit_a_phone(show, make, render, names):
    page = show(make(), 360, render)
    assert sorted(page.locator(names).all_text_contents()) == sorted(made_up.HOSTILE_NAMES)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(f"img, main script, {UNDRAWN}").count() == 0
    assert page.evaluate("window.ran") is None


def test_the_score_and_the_tells_are_drawn_where_their_values_lie(show):
    page = show(made_up_findings.verdict(), render=judgement.render)

    def ends(selector):
        """As shares of the parent's width."""
        part = page.locator(selector).first
        box, whole = part.bounding_box(), part.locator("..").bounding_box()
        return [(x - whole["x"]) / whole["width"] for x in (box["x"], box["x"] + box["width"])]

    assert ends(".reading.clone u") == pytest.approx([0.3, 0.5], abs=0.01)
    # The people cover 0.1 to 0.5 and the candidates 0.45 to 0.75.
    assert ends(".range.clone s") == pytest.approx([0, 0.4 / 0.65], abs=0.01)
    assert ends(".range.clone u") == pytest.approx([0.35 / 0.65, 1], abs=0.01)
    assert page.locator(".calibration [aria-label=dot] > *").count() == 3


def pictures(page):
    return page.locator("canvas").evaluate_all("all => all.map((canvas) => canvas.toDataURL())")


def test_replays_play_pause_and_scrub_in_step(show):
    page = show(made_up.tuned(3), fake_clock=True)
    scrubber, button = page.get_by_role("slider"), page.locator(".replays button")
    button.scroll_into_view_if_needed()
    expect(scrubber).not_to_have_value("0")
    button.press("Space")
    expect(button).to_have_text("Play")
    paused = scrubber.input_value()
    page.clock.run_for(1000)
    assert scrubber.input_value() == paused

    scrubber.fill("0")
    start = pictures(page)
    button.press("Enter")
    expect(scrubber).not_to_have_value("0")
    scrubber.press("Home")
    expect(button).to_have_text("Play")
    assert pictures(page) == start
    scrubber.press("ArrowRight")
    expect(page.locator(".clock")).to_have_text("5.1 s")
    assert len({*start, *pictures(page)}) == 4

    scrubber.press("End")
    assert page.locator("[data-film]:has(.tag:visible) figcaption").all_text_contents() == ["Plain clones"]
    page.get_by_role("combobox").press("ArrowDown")
    expect(scrubber).to_have_attribute("max", "29")
    expect(scrubber).to_have_value("0")
    assert page.locator(UNDRAWN).count() == 0


def test_replays_wait_for_those_who_want_less_motion(show):
    page = show(made_up.tuned(3), fake_clock=True)
    page.emulate_media(reduced_motion="reduce")
    page.reload()
    page.locator(".replays").scroll_into_view_if_needed()
    page.locator(".replays").evaluate(
        "root => new Promise((seen) => new IntersectionObserver(seen).observe(root))"
    )
    page.clock.run_for(1000)
    assert page.get_by_role("slider").input_value() == "0"
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.get_by_role("slider")).not_to_have_value("0")


def test_hostile_replays_stay_text_and_fit_a_phone(show):
    names = made_up.HOSTILE_NAMES
    page = show(made_up.tuned(names, replays=[made_up.replay(name) for name in names]), width=360)
    for place, name in enumerate(names):
        page.get_by_role("combobox").select_option(index=place)
        assert name in page.locator("option").nth(place).text_content()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(f"img, main script:not([type]), {UNDRAWN}").count() == 0
    assert page.evaluate("window.ran") is None


def test_on_a_phone_each_replay_has_the_whole_width(show):
    page = show(made_up.tuned(3), width=400)
    assert [canvas.bounding_box()["width"] > 320 for canvas in page.locator("canvas").all()] == [True] * 3


def test_a_hostile_forecast_stays_text_and_fits_a_phone(show):
    page = show(made_up.hostile_forecast(), width=360)
    assert page.locator(".trails bdi").all_text_contents() == made_up.HOSTILE_NAMES
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(f"img, main script:not([type]), {UNDRAWN}").count() == 0
    assert page.evaluate("window.ran") is None
