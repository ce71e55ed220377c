"""What goes wrong for participants, the ways in which they leave, and the owner's page."""

import gzip
import json
from pathlib import Path

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect
from studies.browsing import Hurried, profile, stored, tidy
from studies.running import TOKEN, Served, made_study

from playalike.web.serving import serving

SHORT = [(r"^trials = \d+", "trials = 1"), ("^attention_checks = 2", "attention_checks = 0")]
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Served(made_study(tmp_path_factory.mktemp("pages") / "s", "pairwise", changes=SHORT)) as served:
        yield served


@pytest.fixture
def context(browser):
    with profile(browser) as context:
        yield context


@pytest.fixture
def judge(context, served):
    return Hurried(context.new_page(), served.address)


def test_a_page_says_what_it_still_needs(judge):
    tab = judge.go_to("questions").tab
    judge.write("age", 7)
    judge.button("Continue").click()
    expect(judge.question("age")).to_contain_text("Please give a number from 18 to 120.")
    expect(tab.get_by_role("spinbutton")).to_be_focused()

    judge.go_to("pairwise").button("Continue").click()
    expect(tab.locator("#owed")).to_have_text("Still to watch to the end: Clip A and Clip B.")
    expect(tab.locator("#trouble")).to_have_text("Please watch Clip A to the end first.")
    judge.watch()
    judge.pick("chosen", "B")
    judge.button("Continue").click()
    expect(tab.locator("#trouble")).to_have_text("One question still needs an answer.")
    expect(judge.question("sureness").get_by_role("radio").first).to_be_focused()


def test_enter_in_a_field_does_not_send_the_page(judge, served):
    tab = judge.go_to("questions").tab
    judge.write("age", 30)
    tab.keyboard.press("Enter")
    judge.pick("gender", "Woman")
    tab.keyboard.press("Enter")
    judge.pick("experience", 2)
    judge.button("Continue").press("Enter")
    judge.arrives_at(2)
    assert stored(served)[judge.finish()][1] == {"age": 30, "gender": "Woman", "experience": 2}


@pytest.mark.parametrize(("design", "name"), [("matching", "pair-1"), ("grouping", "group-2")])
def test_an_error_goes_when_it_is_corrected_at_another_clip(page, tmp_path, design, name):
    with Served(made_study(tmp_path / "s", design)) as served:
        judge = Hurried(page, served.address).go_to(design)
        judge.watch()
        judge.button("Continue").click()
        unanswered = page.locator("[aria-invalid=true]").count()
        judge.pick("call-0", "Bot")
        expect(page.locator("[aria-invalid=true]")).to_have_count(unanswered - 1)

        right = judge.fill_in()[name]
        judge.pick(name, right[:-1] + {"A": "B", "B": "A"}[right[-1]])
        judge.button("Continue").click()
        expect(page.locator(".fault", has_text="Use each exactly")).to_have_count(1)
        expect(judge.question(name)).not_to_contain_text("Use each exactly")
        judge.pick(name, right)
        assert "Use each exactly" not in page.inner_text("main")
        assert page.locator("[aria-invalid=true]").count() == 0


def test_an_optional_answer_can_be_taken_back(judge, served):
    judge.go_to("questions").pick("gender", "Woman")
    judge.button("Clear this answer").click()
    judge.go_on()
    assert stored(served)[judge.finish()][1] == {}


def test_one_clip_plays_at_a_time_and_a_part_is_not_the_whole(judge):
    frames = [{"width": 9, "height": 5, "groups": [["floor", []]]}] * 2
    endless = gzip.compress(json.dumps({"format": 1, "step_seconds": 3600, "frames": frames}).encode())
    judge.tab.route("**/api/clips/**", lambda route: route.fulfill(body=endless))
    judge.go_to("pairwise").button("Play Clip A").click()
    judge.button("Play Clip B").click()
    expect(judge.tab.locator(".toggle")).to_have_text(["Play Clip A", "Pause Clip B"])
    expect(judge.tab.locator("#owed")).to_contain_text("Clip A and Clip B")


def test_a_reload_keeps_the_draft_until_the_page_is_answered(judge, served):
    tab = judge.go_to("pairwise").tab
    judge.watch()
    given = judge.fill_in()
    tab.reload()
    expect(tab.get_by_role("textbox")).to_have_value(given["reason"])
    judge.go_on()
    expect(tab.locator("input:checked, .watched")).to_have_count(0)
    assert given["reason"] not in tab.evaluate("JSON.stringify(localStorage)")
    code = judge.finish()
    assert stored(served)[code] == judge.given


def test_a_second_tab_cannot_replace_an_answer(judge, context, served):
    number = judge.go_to("questions").number
    late = Hurried(context.new_page(), served.address)
    late.write("age", 100)
    # A tab that is behind another draws about one frame a second.
    judge.tab.bring_to_front()
    judge.fill_in()
    judge.go_on()
    late.tab.bring_to_front()
    late.go_on()
    assert late.number == number + 1
    expect(late.tab.locator("#notice")).to_contain_text("the first answers were kept")
    late.tab.close()
    code = judge.finish()
    assert stored(served)[code] == judge.given


def test_a_double_click_answers_once_and_skips_nothing(judge, served):
    tab, sent = judge.go_to("questions").tab, []
    tab.on("request", lambda request: request.method == "POST" and sent.append(request.post_data_json))
    judge.fill_in()
    judge.button("Continue").dblclick()
    judge.arrives_at(2)
    debrief = judge.go_to("text").number
    # As when the next page comes up between the two clicks.
    judge.button("Continue").hover()
    tab.mouse.down(click_count=2)
    tab.mouse.up(click_count=2)
    assert judge.button("Continue").get_attribute("aria-disabled") is None
    assert judge.number == debrief
    code = judge.finish()
    assert [answer["number"] for answer in sent] == list(range(1, debrief + 1))
    assert stored(served)[code] == judge.given


def test_an_answer_is_sent_again_until_it_is_acknowledged(judge, served):
    tab = judge.go_to("questions").tab
    given = judge.fill_in()

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    tab.route("**/api/answer", lose_the_reply)
    judge.button("Continue").click()
    expect(tab.locator("#trouble")).to_contain_text("Trying again")
    expect(judge.question("age").locator("input")).to_have_value(str(given["age"]))
    tab.unroute_all(behavior="wait")
    judge.arrives_at(2)
    expect(tab.locator("#notice")).to_be_empty()
    code = judge.finish()
    assert stored(served)[code] == judge.given


def test_a_browser_that_refuses_storage_keeps_its_place(context, served):
    context.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error('No.') }})")
    judge = Hurried(context.new_page(), served.address).go_to("pairwise")
    judge.tab.reload()
    assert judge.kind == "pairwise"


def test_withdrawal_asks_first_and_then_erases(judge, served):
    others = set(stored(served))
    tab = judge.go_to("pairwise").tab
    judge.write("reason", "Half a thought")
    judge.button("Withdraw from the study").click()
    judge.button("Stay in the study").click()
    assert len(set(stored(served)) - others) == 1
    judge.button("Withdraw from the study").click()
    judge.button("Withdraw and erase my answers").click()
    expect(tab.locator("h1")).to_have_text("You have withdrawn")
    expect(tab.locator("h1")).to_be_focused()
    expect(tab.locator("#withdraw")).to_be_hidden()
    assert set(stored(served)) == others
    assert "Half a thought" not in tab.evaluate("JSON.stringify(localStorage)")


def test_prolific_is_told_only_once_the_answers_are_stored(context, tmp_path):
    prolific, found = FastAPI(), []

    @prolific.get("/complete")
    def complete(cc: str):
        found.append((cc, tidy(served).judges.select("finished", "prolific_session").rows()))
        return HTMLResponse("<h1>Submitted</h1>")

    with serving(prolific) as address:
        changes = [*SHORT, ('^completed = ""', f'completed = "{address}complete?cc=C0DE"')]
        with Served(made_study(tmp_path / "s", "pairwise", changes=changes)) as served:
            link = f"{served.address}/?STUDY_ID=s&SESSION_ID=visit&PROLIFIC_PID="
            judge = Hurried(context.new_page(), f"{link}first").go_to("pairwise").go_to("text")
            judge.fill_in()
            judge.tab.clock.install()
            judge.go_on()
            judge.tab.clock.fast_forward("10")
            expect(judge.tab.locator("h1")).to_have_text("Submitted")
            assert found == [("C0DE", [(True, "visit")])]
            assert list(stored(served).values()) == [judge.given]
            assert Hurried(context.new_page(), f"{link}second").number == 0
            bare = Hurried(context.new_page(), served.address).tab
            expect(bare.locator("h1")).to_have_text("Please open this study from Prolific")
            bare.goto(f"{served.address}/results#{TOKEN}")
            shown = f"The link to paste into Prolific: {served.address}/?PROLIFIC_PID="
            expect(bare.locator("#results")).to_contain_text(shown)


def test_markup_stays_text_and_a_preview_says_so(page, tmp_path):
    texts = ["Who is playing\\?", "Taking part is voluntary", "How old are you\\?", "Another", "Daily"]
    folder = made_study(tmp_path / "s", "pairwise", changes=[(text, MARKUP) for text in texts])
    with Served(folder, is_preview=True) as served:
        judge = Hurried(page, served.address)
        expect(page.locator("#preview")).to_be_visible()
        assert page.title() == MARKUP
        assert page.inner_text("body").count(MARKUP) == 3
        assert judge.go_to("questions").tab.inner_text("main").count(MARKUP) == 3
        page.goto(f"{served.address}/results#{TOKEN}")
        expect(page.locator("#title")).to_have_text(MARKUP)


def test_the_owner_sees_counts_takes_files_and_erases(judge, context, served):
    code, tab = judge.finish(), context.new_page()
    tab.goto(f"{served.address}/results")
    tab.locator("#token").fill("not the owner’s token")
    tab.keyboard.press("Enter")
    expect(tab.locator("#trouble")).to_have_text("This needs the owner's token.")
    expect(tab.locator("#results")).to_be_hidden()

    tab.goto(f"{served.address}/results#{TOKEN}")
    expect(tab.locator("#started")).to_have_text(str(started := len(stored(served))))
    assert TOKEN not in tab.url
    tab.reload()
    with tab.expect_download() as download:
        tab.get_by_role("button", name="answers.csv").click()
    assert download.value.suggested_filename == "answers.csv"
    assert code in Path(download.value.path()).read_text("utf-8")

    for name, outcome in (("nobody", "Nothing is stored under nobody."), (code, f"{code} are erased.")):
        tab.locator("#judge").fill(name)
        tab.keyboard.press("Enter")
        tab.get_by_role("button", name="Erase their answers").click()
        expect(tab.locator("#erased")).to_contain_text(outcome)
    expect(tab.locator("#started")).to_have_text(str(started - 1))
    assert code not in stored(served)
