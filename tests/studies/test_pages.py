"""Each design from its first page to its last, in Chromium."""

import json
import subprocess
from dataclasses import replace

from playwright.sync_api import expect
from studies.browsing import PHONE, Hurried, Participant, Thumb, Typist, profile, stored, tidy
from studies.running import Served, made_study

from playalike.live.rooms import table
from playalike.studies.clips import ffmpeg
from playalike.studies.clips.catalogue import read_catalogue, write_catalogue
from playalike.studies.clips.clip import FILM, FOLDER, VIDEO

ONE_TRIAL = (r"^trials = \d+", "trials = 1")
NO_PRACTICE = ("^practice = true", "practice = false")
CALLS = {"Person": "human", "Bot": "bot"}


def answers_with(participant, name):
    return [values for values in participant.given.values() if name in values]


def test_pairwise_by_keyboard_alone(page, tmp_path):
    with Served(made_study(tmp_path / "s", "pairwise", changes=[(r"^trials = \d+", "trials = 2")])) as served:
        judge = Typist(page, served.address)
        code = judge.finish()
        assert stored(served) == {code: judge.given}
        _practice, *trials = answers_with(judge, "chosen")
        for row, given in zip(tidy(served).table.iter_rows(named=True), trials, strict=True):
            assert row["chosen"] == row["first" if given["chosen"] == "A" else "second"]
            assert (row["sureness"], row["reason"]) == (given["sureness"], given["reason"])
        assert tidy(served).judges.select("finished", "checks_passed").rows() == [(True, 2)]


def test_matching_on_a_phone(browser, tmp_path):
    folder = made_study(tmp_path / "s", "matching", changes=[ONE_TRIAL])
    with Served(folder) as served, profile(browser, **PHONE) as phone:
        judge = Thumb(phone.new_page(), served.address)
        code = judge.finish()
        assert stored(served) == {code: judge.given}
        practice, trial = answers_with(judge, "pair-0")
        assert (len(practice), len(trial)) == (4, 10)
        assert tidy(served).table["call"].to_list() == [CALLS[trial[f"call-{place}"]] for place in range(5)]


def test_grouping_shows_its_groups_and_holds_back_uneven_ones(page, tmp_path):
    with Served(made_study(tmp_path / "s", "grouping")) as served:
        judge = Participant(page, served.address).go_to("grouping")
        expect(page.locator(".practice")).to_be_visible()
        judge.watch()
        judge.fill_in()
        judge.pick("group-0", "Group A")
        expect(page.locator(".tally li")).to_have_text(["Group A 3 of 2, too many", "Group B 1 of 2"])
        expect(page.locator(".members")).to_have_text(["Clip 1, Clip 2 and Clip 4", "Clip 3"])
        judge.button("Continue").click()
        expect(page.locator("#trouble")).to_contain_text("Too often: Group A. Not enough: Group B.")
        expect(judge.question("group-0").locator(":checked")).to_be_focused()

        compare = page.locator(".compare").first
        compare.click()
        expect(page.locator(".closer figcaption b")).to_have_text(["Clip 1", "Clip 2", "Clip 4"])
        page.keyboard.press("Escape")
        expect(compare).to_be_focused()
        expect(page.locator(".card figcaption b")).to_have_text([f"Clip {n}" for n in (1, 2, 3, 4)])

        code = judge.finish()
        assert stored(served) == {code: judge.given}
        trial, rows = answers_with(judge, "group-14")[0], tidy(served).table
        assert rows["group"].to_list() == [trial[f"group-{place}"][-1] for place in range(15)]
        calls = {letter: CALLS[trial[f"call-{place}"]] for place, letter in enumerate("ABCDE")}
        assert set(rows.select("group", "call").rows()) == set(calls.items())


def test_rating_videos_on_a_phone(browser, tmp_path):
    folder, video = made_study(tmp_path / "s", "rating", changes=[NO_PRACTICE]), tmp_path / f"one{VIDEO}"
    source = ["-f", "lavfi", "-i", "testsrc=duration=0.3:size=160x90:rate=10", "-pix_fmt", "yuv420p"]
    subprocess.run([ffmpeg.find_ffmpeg(), "-v", "error", *source, video], check=True)
    clips = [replace(clip, name=clip.name.replace(FILM, VIDEO)) for clip in read_catalogue(folder)]
    for clip in clips:
        (folder / FOLDER / clip.name).write_bytes(video.read_bytes())
    write_catalogue(folder, clips)
    with Served(folder) as served, profile(browser, **PHONE) as phone:
        judge = Thumb(phone.new_page(), served.address).go_to("rating")
        expect(judge.tab.locator("video")).to_have_js_property("videoWidth", 160)
        code = judge.finish()
        assert stored(served) == {code: judge.given}
        ratings = [pair for values in answers_with(judge, "movement") for pair in values.items()]
        assert len(ratings) == 6
        assert tidy(served).table.select("item", "rating").rows() == ratings


def test_rating_opponents_in_play(page, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "THINKING_SECONDS", (0, 0))
    play = {"game": "rps", "opponents": {"chance": "random"}}
    with Served(
        made_study(tmp_path / "s", "rating", play, [("^# steps.*", "steps = 3\nwait = 0")])
    ) as served:
        judge = Participant(page, f"{served.address}/?PROLIFIC_PID=p1")
        code = judge.finish()
        assert judge.kinds.count("match") >= 2
        assert stored(served) == {code: judge.given}
        (given,) = answers_with(judge, "movement")
        rows = tidy(served).table.select("condition", "item", "rating").rows()
        assert rows == [("chance", item, rating) for item, rating in given.items()]


def test_substitution_on_a_phone(browser, tmp_path):
    changes = [NO_PRACTICE, ("^# steps.*", "steps = 40"), ("^wait = 120", "wait = 0")]
    folder = made_study(tmp_path / "s", "substitution", {"game": "elements"}, changes)
    with Served(folder) as served, profile(browser, **PHONE) as phone:
        judge = Thumb(tab := phone.new_page(), served.address).go_to("guesses")
        expect(tab.get_by_role("img", name="The last moment of the match")).to_be_visible()
        code = judge.finish()
        assert stored(served) == {code: judge.given}
        (guesses,) = answers_with(judge, "call-2")
        assert tidy(served).table["call"].to_list() == [CALLS[call] for call in guesses.values()]


def test_a_seat_outlasts_a_reload_goes_to_the_latest_tab_and_is_played_by_touch(browser, tmp_path):
    folder = made_study(
        tmp_path / "s", "substitution", {"game": "elements"}, [NO_PRACTICE, ("^wait = 120", "wait = 3600")]
    )
    with Served(folder) as served, profile(browser, **PHONE) as context:
        judge = Hurried(first := context.new_page(), f"{served.address}/match")
        assert judge.kind == "text"
        judge.go_to("match").button("Play").click()
        expect(first.locator("#card")).to_contain_text("Getting the match ready")
        name = first.inner_text("#you")
        assert "http" not in first.inner_text("#card")
        first.reload()
        expect(first.locator("#you")).to_have_text(name)
        (second := context.new_page()).goto(first.url)
        expect(second.locator("#you")).to_have_text(name)
        with first.expect_websocket() as socket:
            judge.button("Play here instead").click()
        expect(second.locator("#card")).to_contain_text("You are playing in another tab")
        expect(first.locator("#card")).to_contain_text("Getting the match ready")

        for other in (served.judge() for _ in range(3)):
            other.go_to("match")
            other.http.post("/api/match").raise_for_status()
        first.wait_for_selector("body[data-scene=match]")
        with socket.value.expect_event("framesent", lambda text: "down" in text) as press:
            first.locator("#keys button", has_text="Jump").tap()
        assert json.loads(press.value) == {"down": "Jump"}
        judge.button("Leave").tap()
        expect(judge.button("Withdraw from the study")).to_be_visible()
