"""The class and the page in clients/browser, in Chromium."""

import json
import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import onnx
import polars as pl
import pytest
from needs import needed
from playwright.sync_api import expect

import playalike

FOLDER = Path(__file__).parents[3] / "clients" / "browser"
PLAYER = "<b>Zoë</b>"
SEEN = {"offset": 0.5, "light": "red"}
SLOW = 60_000


@pytest.fixture(scope="module")
def address():
    needed((FOLDER / "node_modules").is_dir(), "npm install in clients/browser")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=FOLDER)) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def tab(page, address):
    page.goto(address)
    return page


@pytest.fixture(scope="module")
def clones():
    """Of a game with every kind of value. Its noisy weights make every input and all memory matter."""
    rng, rows = np.random.default_rng(0), np.arange(600)
    offset, light = rng.normal(size=len(rows)), rng.choice(["red", "green"], len(rows))
    table = {
        "player": PLAYER,
        "episode": rows // 200,
        "seat": rows % 2,
        "step": rows // 2 % 100,
        "obs.offset": offset,
        "obs.light": light,
        "act.steer": (offset * 20).round(1),
        "act.gear": rng.choice([-1, 0, 3], len(rows)),
        "act.fire": light == "red",
        "after.hit": rng.choice(["wall", "car"], len(rows)),
        "reward": rng.normal(size=len(rows)),
    }
    made = playalike.clone(playalike.read(pl.DataFrame(table)), holdout=0)
    made.model.tensors["reach"][:] = 1
    made.model.tensors["first"] += rng.normal(0, 0.05, made.model.tensors["first"].shape)
    return made


@pytest.fixture(scope="module")
def file(clones, tmp_path_factory):
    return Path(playalike.export(clones, tmp_path_factory.mktemp("browser") / "clone.onnx")["output"])


def with_class(tab, file, body, given=None):
    """Runs JavaScript that has `load`, a loaded `clone` and `given`."""
    tab.route("**/clone.onnx", lambda route: route.fulfill(path=file))
    return tab.evaluate(
        f"""async (given) => {{
            const {{ Clone }} = await import("./clone.mjs");
            const load = () => Clone.load("clone.onnx");
            const clone = await load();
            {body}
        }}""",
        given,
    )


def made_up_step(rng):
    def action():
        return {"steer": rng.normal(0, 20), "gear": int(rng.choice([-1, 0, 3])), "fire": rng.random() < 0.5}

    return {
        "seen": {
            "offset": rng.choice([rng.normal(), None]),
            "light": rng.choice(["red", "Green", "blue", None]),
        },
        "legal": rng.choice([None, {"gear": [-1, 3]}, {"fire": [1]}]),
        "played": rng.choice([action(), None]),
        "outcomes": [
            {"after": {"hit": "car"}, "reward": rng.normal()},
            {"reward": rng.normal(), "others": [action()]},
            {"after": {"hit": "wall"}},
        ][: rng.integers(4)],
    }


def test_probabilities_agree_with_the_native_agent_over_two_matches(tab, clones, file):
    rng = np.random.default_rng(0)
    matches = [[made_up_step(rng) for _ in range(length)] for length in (40, 5)]
    # Nothing is awaited until the end, so the calls must also keep their order by themselves.
    script = """
        const steps = given.flatMap((match) => {
            clone.reset();
            return match.map(({ seen, legal, played, outcomes }) => {
                const chances = clone.probabilities(seen, legal);
                const action = played ? clone.watch(seen, played).then(() => played) : clone.act(seen, legal);
                outcomes.forEach((news) => clone.outcome(news));
                return Promise.all([chances, action]);
            });
        });
        const listed = (chances) => Object.entries(chances).map(([name, shares]) => [name, [...shares]]);
        return (await Promise.all(steps)).map(([chances, action]) => [listed(chances), action]);
    """
    in_browser = iter(with_class(tab, file, script, matches))
    for match in matches:
        agent = clones[PLAYER].agent()
        for step in match:
            chances, action = next(in_browser)
            assert {name: dict(shares) for name, shares in chances} == {
                name: pytest.approx(shares, abs=1e-4)
                for name, shares in agent.probabilities(step["seen"], step["legal"]).items()
            }
            agent.watch(step["seen"], action)
            for news in step["outcomes"]:
                agent.outcome(**news)


def test_illegal_actions_never_come(tab, file):
    script = "return Promise.all(Array.from({ length: 100 }, () => clone.act(...given)));"
    actions = with_class(tab, file, script, [SEEN, {"gear": [-1, 3], "fire": [False]}])
    assert {(action["gear"], action["fire"]) for action in actions} == {(-1, False), (3, False)}
    assert all(action["steer"] == round(action["steer"], 1) for action in actions)


def test_two_loads_of_one_file_draw_differently(tab, file):
    script = """
        const draws = (one) => Promise.all(Array.from({ length: 30 }, () => one.act(given)));
        return [await draws(clone), await draws(await load())];
    """
    first, second = with_class(tab, file, script, SEEN)
    assert first != second


def test_slips_in_a_call_are_named(tab, file):
    slips = {
        "The observation lacks light.": ["act", {"offset": 1, "lihgt": "red"}],
        '"offset" must be a number': ["act", SEEN | {"offset": "far"}],
        '"legal" has "steer"': ["act", SEEN, {"steer": [0]}],
        'None of the legal values of "gear"': ["probabilities", SEEN, {"gear": [7]}],
        "The action lacks steer, fire.": ["watch", SEEN, {"gear": 0}],
        '"others" has 2 actions': ["outcome", {"others": [None, None]}],
    }
    script = """
        const call = async ([name, ...rest]) => clone[name](...rest);
        return Promise.all(given.map((slip) => call(slip).catch((error) => error.message)));
    """
    for start, message in zip(slips, with_class(tab, file, script, list(slips.values())), strict=True):
        assert message.startswith(start)


def choose(tab, path):
    with tab.expect_file_chooser() as chooser:
        tab.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(path)


def expect_bars(tab, control, chances):
    shares = tab.get_by_role("group", name=control).locator(".share")
    rounded = ["<1%" if 0 < chance < 0.005 else f"{chance:.0%}" for chance in chances[control].values()]
    expect(shares).to_have_text(rounded, timeout=SLOW)


def test_the_page_from_choosing_a_file_to_a_new_match(tab, clones, file):
    agent, legal = clones[PLAYER].agent(), {"gear": [3]}
    choose(tab, file)
    expect(tab.locator("h1")).to_have_text(f"The clone of {PLAYER}", timeout=SLOW)
    expect_bars(tab, "steer", agent.probabilities(dict.fromkeys(SEEN)))

    tab.get_by_role("spinbutton", name="offset").fill("0.5")
    tab.get_by_role("combobox", name="light").select_option("red")
    for gear in ("-1", "0", "3"):
        tab.get_by_role("checkbox", name=gear, exact=True).press("Space")
    expect_bars(tab, "gear", at_first := agent.probabilities(SEEN, legal))

    tab.get_by_text("Play in its place").click()
    tab.get_by_role("spinbutton", name="steer").fill("-30")
    tab.get_by_role("button", name="Play this").click()
    tab.get_by_text("Tell it what followed").click()
    tab.get_by_role("spinbutton", name="reward").fill("2")
    tab.keyboard.press("Enter")
    agent.watch(SEEN, {"steer": -30, "gear": None, "fire": None})
    agent.outcome(reward=2)
    expect_bars(tab, "steer", agent.probabilities(SEEN, legal))

    tab.get_by_role("button", name="Draw it").press("Enter")
    history = [
        re.compile("The clone played steer .*, gear 3, "),
        re.compile("steer -30. It was told: reward 2"),
    ]
    expect(tab.get_by_role("listitem")).to_have_text(history)

    tab.get_by_role("button", name="New match").click()
    expect(tab.get_by_role("listitem")).to_have_count(0)
    expect_bars(tab, "steer", at_first)


def test_a_click_plays_a_round_of_rock_paper_scissors_by_the_games_rules(tab, tmp_path):
    plays = playalike.play("rps", ["win_nil_lose_positive", "opponent_transitions"], episodes=4, steps=100)
    clones, player = playalike.clone(plays, holdout=0), "win_nil_lose_positive"
    playalike.export(clones, tmp_path / "rps.onnx", player=player)
    agent, rewards = clones[player].agent(), dict(plays.table.select("after.outcome", "reward").rows())
    choose(tab, tmp_path / "rps.onnx")
    for move in ("rock", "scissors"):
        tab.get_by_role("checkbox", name=move).uncheck()
    for move, result in [("paper", "tie"), ("rock", "win"), ("rock", "win"), ("scissors", "loss")]:
        tab.get_by_role("button", name=move).click()
        agent.watch({}, {"move": "paper"})
        agent.outcome({"outcome": result}, rewards[result], [{"move": move}])
    expect(tab.locator("#score")).to_have_text("You 1, the clone 2, ties 1", timeout=SLOW)
    for move in ("rock", "scissors"):
        tab.get_by_role("checkbox", name=move).check()
    expect_bars(tab, "move", agent.probabilities())


def test_each_wrong_file_gets_its_message(tab, clones, file, tmp_path):
    playalike.export(clones, tmp_path / "unity.onnx", target="unity")
    (tmp_path / "log.csv").write_text("player,act.move\nana,rock\n")
    (tmp_path / "half.onnx").write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    for name, metadata in {
        "newer": {"playalike": json.dumps({"version": 2})},
        "foreign": {"by": "bo"},
    }.items():
        onnx.helper.set_model_props(model := onnx.load(file), metadata)
        onnx.save(model, tmp_path / f"{name}.onnx")
    messages = {
        "unity.onnx": "This clone was exported for unity. Export it again with --target onnx.",
        "newer.onnx": "This file has version 2",
        "foreign.onnx": "This file holds no playalike clone",
        "half.onnx": "This is not an ONNX file, or not the whole of one",
        "log.csv": "This is not an ONNX file",
    }
    for name, message in messages.items():
        choose(tab, tmp_path / name)
        expect(tab.get_by_role("alert")).to_contain_text(f"{name}: {message}", timeout=SLOW)
    expect(tab.get_by_role("main")).to_be_hidden()
