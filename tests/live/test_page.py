"""Each game is played in Chromium, by keys that the test presses."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect
from serving import until

import playalike
from playalike.api.hosting import hosted
from playalike.live.solo.page import playing_page
from playalike.sim.registry import find_game
from playalike.sim.replay import scripts
from playalike.web.serving import serving

OWN_GAME = str(Path(__file__).parents[2] / "examples" / "own_game.py")
# For each game: the other seats, and what each key should set.
KEYS = {
    "boxing": (["state-machine"], {"f": "move=left_jab", "k": "move=right_hook", "Space": "move=block"}),
    "fighter": (
        ["fuzzy:very-easy"],
        {"d": "horizontal=forward", "s": "vertical=down", "l": "button=heavy_kick"},
    ),
    "elements": (
        ["heuristic"] * 3,
        {"ArrowLeft": "move=left", "5": "action=steel", "Space": "action=attack"},
    ),
    "dodgeball": (["scripted"], {"w": "z=1", "j": "rotate=0.55", "k": "shoot=True", "Space": "dash=True"}),
    "kitchen": (["cook"], {"ArrowUp": "move=up", "a": "move=left", "Space": "move=interact"}),
    "rps": (["random"], {"r": "move=rock", "2": "move=paper", "s": "move=scissors"}),
    OWN_GAME: (["greedy"], {"ArrowLeft": "move=left", "ArrowRight": "move=right"}),
    "FrozenLake-v1": ([], {"3": "action=3"}),
}
FAKE_PAD = """
    window.pad = { buttons: Array.from({ length: 16 }, () => ({ pressed: false })), axes: [0, 0, 0, 0] };
    navigator.getGamepads = () => [null, pad];
"""


@contextmanager
def sitting_at(page, game, agents, out, **options):
    sitting = hosted(find_game(game), agents, out, **options)
    with serving(playing_page(sitting)) as address:
        page.goto(address)
        scene(page, "lobby")
        yield sitting
        page.goto("about:blank")
    sitting.close()


def scene(page, name, timeout=20_000):
    page.wait_for_selector(f"body[data-scene={name}]", timeout=timeout)


def click(page, text, then):
    page.get_by_role("button", name=re.compile(f"^{text}")).click()
    scene(page, then)


def wait_steps(page, sitting, steps):
    goal = sitting.hosted.turn.step + steps
    while sitting.hosted.turn.step < goal and sitting.scene in ("match", "tutorial"):
        page.wait_for_timeout(20)


def hurry(sitting):
    """For once the page's input has arrived. The steps are the same at any pace."""
    sitting.step_seconds /= 10


def inputs(out):
    """What the person's seat did other than rest, in order and without repeats."""
    plays = playalike.read(out)
    rows = plays.table.filter(kind="human").select(plays.spec.columns("act")).rows(named=True)
    done = (f"{name[4:]}={value}" for row in rows for name, value in row.items())
    return [item for item in dict.fromkeys(done) if not re.search("=(none|stay|0|0.0|False)$", item)]


@pytest.mark.parametrize("game", KEYS, ids=lambda game: Path(game).stem)
def test_keys_reach_the_recording(page, tmp_path, game):
    others, keys = KEYS[game]
    with sitting_at(page, game, ["me", *others], tmp_path / "me") as sitting:
        click(page, "Play", "match")
        for key in keys:
            page.keyboard.press(key)
            page.wait_for_timeout(60)
            wait_steps(page, sitting, 2 if sitting.game.tick_seconds else 0)
        page.keyboard.press("Escape")
        scene(page, "paused")
        colours = page.evaluate("""() => {
            const canvas = document.querySelector("canvas");
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            return new Set(new Uint32Array(data.buffer)).size;
        }""")
    assert inputs(tmp_path / "me") == list(keys.values())
    assert colours > 50
    assert [path.suffix for path in (tmp_path / "me").iterdir()] == [".parquet"]


def test_a_recording_is_what_the_rules_give_for_its_inputs(page, tmp_path):
    with sitting_at(
        page, "boxing", ["random", "me"], tmp_path / "log.csv", steps=60, name="<b>Zoë</b>"
    ) as sitting:
        click(page, "Play", "match")
        page.keyboard.down("Space")
        until(lambda: sitting.hands._held)
        hurry(sitting)
        scene(page, "result")
        expect(page.locator("#card td").nth(2)).to_have_text("<b>Zoë</b>")
    plays = playalike.read(tmp_path / "log.csv")
    again = next(scripts(find_game("boxing"), plays)).run()
    assert plays.table.filter(seat=1).tail(20)["act.move"].unique().to_list() == ["block"]
    assert plays.events().height > 1
    for column in ("obs.own_stance", "obs.other_health", "round", "event_log"):
        assert plays.table[column].to_list() == again[column].to_list()


def test_the_mouse_aims_and_throws(page, tmp_path):
    with sitting_at(page, "dodgeball", ["me", "random"], tmp_path) as sitting:
        click(page, "Play", "match")
        box = page.locator("canvas").bounding_box()
        page.mouse.click(box["x"] + 15.1 / 160 * box["width"], box["y"] + 0.05 * box["height"])
        until(lambda: sitting.hands.aim)
        hurry(sitting)
        wait_steps(page, sitting, 45)
    own = playalike.read(tmp_path).table.filter(kind="human")
    assert (own["act.shoot"].any(), own["obs.own_heading"][-1]) == (True, pytest.approx(90, abs=2))


def test_a_gamepad_starts_and_plays_a_match(page, tmp_path):
    page.add_init_script(FAKE_PAD)
    with sitting_at(page, "fighter", ["me", "fuzzy:very-easy"], tmp_path) as sitting:
        expect(page.locator("#card .main")).to_be_focused()
        for button in (15, 0):
            page.evaluate(f"pad.buttons[{button}].pressed = true")
            page.wait_for_timeout(150)
            page.evaluate(f"pad.buttons[{button}].pressed = false")
        scene(page, "match")
        for change in ("pad.axes[0] = -1", "pad.buttons[5].pressed = true"):
            page.evaluate(change)
            wait_steps(page, sitting, 10)
    assert inputs(tmp_path) == ["horizontal=back", "button=heavy_punch"]


def test_the_tutorial_waits_for_each_key_and_is_not_recorded(page, tmp_path):
    with sitting_at(page, "boxing", ["me", "state-machine"], tmp_path / "me") as sitting:
        click(page, "Tutorial", "tutorial")
        page.keyboard.press("f")
        wait_steps(page, sitting, 5)
        hurry(sitting)
        wait_steps(page, sitting, 20)
        expect(page.locator("#keys .wanted")).to_have_text(["JRight jab"])
        page.keyboard.press("j")
        expect(page.locator("#lesson")).to_contain_text("2 of 5")
        for _ in range(4):
            page.keyboard.press("Enter")
        scene(page, "lobby")
    assert not (tmp_path / "me").exists()


def test_a_reload_pauses_the_match_and_it_goes_on(page, tmp_path):
    with sitting_at(page, "boxing", ["me", "random"], tmp_path, steps=40, episodes=1) as sitting:
        click(page, "Play", "match")
        wait_steps(page, sitting, 3)
        page.reload()
        scene(page, "paused")
        hurry(sitting)
        click(page, "Go on", "result")
        expect(page.locator("#card button")).to_have_text(["Finish"])
        click(page, "Finish", "finished")
        assert sitting.finished.wait(5)
    assert playalike.read(tmp_path).table["step"].unique().to_list() == list(range(40))


def test_one_click_makes_a_clone_to_play_against(page, tmp_path):
    with sitting_at(page, "rps", ["me", "random"], tmp_path / "me", steps=40) as sitting:
        for then in ("Play", "Clone me"):
            page.get_by_role("button", name=re.compile(f"^{then}")).click()
            if then == "Clone me":
                scene(page, "paused", timeout=180_000)
                page.get_by_role("button", name="Start").click()
            scene(page, "match")
            while sitting.scene == "match":
                page.keyboard.press("p")
            scene(page, "result")
    clone = playalike.read(tmp_path / "me").table.filter(player="me (clone)")
    assert (clone["kind"].unique().to_list(), clone.height) == (["bot"], 40)
    assert (clone["act.move"] == "paper").mean() > 0.7
    assert list(playalike.load(tmp_path / "me-rps-clones")) == ["me"]


def test_a_killed_process_loses_less_than_a_second(page, tmp_path):
    command = ["play", "boxing", "--agent", "me", "--agent", "random", "-o", tmp_path / "me", "--no-browser"]
    page.add_init_script("""
        window.frames_seen = 0;
        const parse = JSON.parse;
        JSON.parse = (text) => ((frames_seen += text.includes('"glides":true')), parse(text));
    """)
    with subprocess.Popen(
        [sys.executable, "-m", "playalike", *command], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            page.goto(next(line for line in process.stderr if "http://" in line).split()[-1])
            click(page, "Play", "match")
            while page.evaluate("frames_seen") < 45:
                page.keyboard.press("f")
        finally:
            process.kill()
    expect(page.locator("#card")).to_contain_text("Not connected")
    plays = playalike.read(tmp_path / "me")
    assert 0 <= page.evaluate("frames_seen") - plays.table.filter(pl.col("seat") == 0).height + 1 < 20
    assert (plays.game, inputs(tmp_path / "me")) == ("boxing", ["move=left_jab"])


def test_cloning_needs_play_of_one_s_own_and_outlives_a_reload_but_not_cancel(page, tmp_path):
    others = hosted(find_game("rps"), ["me", "random"], tmp_path / "me", name="someone", steps=1)
    others.obey("play")
    others.press(others.allowed[0])
    others.step()
    others.close()
    with sitting_at(page, "rps", ["me", "random"], tmp_path / "me", steps=2) as sitting:
        expect(page.get_by_role("button", name=re.compile("^Clone me"))).to_have_count(0)
        click(page, "Play", "match")
        while sitting.scene == "match":
            page.keyboard.press("p")
        expect(page.get_by_role("button", name=re.compile("^Clone me"))).to_be_focused()
        page.keyboard.press("Space")
        expect(page.locator("body")).to_have_attribute("data-scene", "result")

        page.keyboard.press("Enter")
        expect(page.get_by_role("timer")).to_have_text(re.compile(r"0:0\d so far"))
        training, job = sitting._training
        training._process.send_signal(signal.SIGSTOP)
        page.reload()
        scene(page, "cloning")
        assert sitting._training[0] is training
        click(page, "Cancel", "result")
        assert job.future.exception(timeout=60)
        assert not (tmp_path / "me-rps-clones" / "clones.safetensors").exists()
