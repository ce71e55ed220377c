"""The class and the page in clients/browser, in Chromium."""

import json
import random
import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path
from threading import Thread
from zipfile import ZipFile

import numpy as np
import onnx
import polars as pl
import pytest
from clones.export import raw_logs
from list_logs import ARENA
from needs import needed
from playwright.sync_api import expect
from stored.versions import EXPECTED, FILES, folders

import playalike
from playalike.core.schema.nested import flatten_items
from playalike.core.schema.record_shape import Shape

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
    made = raw_logs.clone_briefly(playalike.read(pl.DataFrame(table)), {"effort": 0.03})
    raw_logs.stir(made.model)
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


def expect_same(chances, native):
    assert {name: dict(shares) for name, shares in chances} == {
        name: pytest.approx(shares, abs=1e-4) for name, shares in native.items()
    }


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
            expect_same(chances, agent.probabilities(step["seen"], step["legal"]))
            agent.watch(step["seen"], action)
            for news in step["outcomes"]:
                agent.outcome(**news)


@pytest.fixture(scope="module")
def hunter(tmp_path_factory):
    return playalike.export(raw_logs.cloned("hunt"), tmp_path_factory.mktemp("hunt") / "clone.onnx")["output"]


def test_records_are_taken_as_logged_and_targets_are_ids(tab, hunter):
    rng, steps = np.random.default_rng(0), []
    for row in raw_logs.rows_of("hunt")[:40]:
        state = row["state"]
        if row["step"] % 4 == 3:
            places = rng.uniform(-20, 20, (30, 2)).round(2).tolist()
            crowd = [
                {"id": n, "kind": "bat", "pos": {"x": x, "y": y}, "hp": 5} for n, (x, y) in enumerate(places)
            ]
            state = state | {"foes": state["foes"] + crowd}
        legal = (
            {"input.aim": [None, *(foe["id"] for foe in state["foes"][:1])]} if row["step"] % 5 == 0 else None
        )
        # As a whole row, and as the part of one.
        seen, played = (row | {"state": state}, row) if row["step"] % 2 else (state, row["input"])
        steps.append({"seen": seen, "legal": legal, "played": played if row["step"] % 3 else None})
    script = """
        const results = [];
        for (const { seen, legal, played } of given) {
            const chances = Object.entries(await clone.probabilities(seen, legal));
            if (played) await clone.watch(seen, played);
            const action = played ?? (await clone.act(seen, legal));
            results.push([chances.map(([name, shares]) => [name, [...shares]]), action]);
        }
        return results;
    """
    agent, aims = raw_logs.cloned("hunt")[raw_logs.PLAYER].agent(), set()
    for step, (chances, action) in zip(steps, with_class(tab, hunter, script, steps), strict=True):
        native = agent.probabilities(step["seen"], step["legal"])
        expect_same(chances, native)
        if not step["played"]:
            assert native["input.aim"][action["input.aim"]] > 0
            aims.add(action["input.aim"])
        agent.watch(step["seen"], action)
    assert len(aims) > 2


def test_fields_are_found_in_records_as_python_finds_them(tab):
    names, held = (
        ["s.pos.0", "s.team.#.hp", "s.team.#+1.hp", "s.held.name", "s.keys.up", "s.keys.fire"],
        ["s.keys"],
    )
    whole = {"pos": [3, 4], "team": [{"hp": 1}, {"hp": 2}], "held": {"name": "axe"}, "keys": ["up"]}
    records = [
        whole,
        {"s": whole},
        {"obs": {"s": whole}},
        whole | {"held": None, "pos": [], "keys": []},
        {key: value for key, value in whole.items() if key not in ("held", "keys")},
        whole | {"pos": 3, "keys": {"fire": True}},
        dict.fromkeys(names, 1),
        {"pso": [3, 4]},
    ]
    things = [
        {"3,1": {"name": "soup"}, "(-1, 2.5)": "onion", "a": None, "b": {"at": [1, 2]}},
        ["ace", None, [1, 2]],
    ]
    shape = Shape("obs", names, [0, 1], held=held, optional=["s.held.name"])
    described = {
        "obs": {"prefixes": shape.prefixes, "held": held, "optional": ["s.held.name"]},
        "seats": [0, 1],
    }
    script = """async ([names, described, records, things]) => {
        const { Shape, flattenItems } = await import("./records.mjs");
        const shape = new Shape("obs", names.map((name) => ({ name })), described);
        return [records.map((record) => shape.read(record, 1)), things.map(flattenItems)];
    }"""
    readings, items = tab.evaluate(script, [names, described, records, things])
    for record, reading in zip(records, readings, strict=True):
        values, missing = shape.read(record, 1)
        assert (reading["values"], reading["missing"]) == (values, missing)
    assert items == list(map(flatten_items, things))


@pytest.mark.parametrize("sample", folders("onnx"), ids=lambda folder: folder.name)
def test_files_of_every_version_play(sample, tab, tmp_path):
    with ZipFile(sample / FILES) as archive:
        archive.extractall(tmp_path)
    noted = json.loads((sample / EXPECTED).read_text("utf-8"))
    script = "return Object.values(await clone.probabilities(given)).flatMap((one) => [...one.values()]);"
    for file in tmp_path.glob("*.onnx"):
        own = noted.get(file.stem, noted)
        assert with_class(tab, file, script, own["seen"]) == pytest.approx(own["chances"], abs=1e-4)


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


def test_the_page_takes_a_list_and_shows_its_ids_as_targets(tab, hunter):
    foes = [{"id": 7, "kind": "imp", "pos": {"x": 2, "y": 5}, "hp": 3}]
    agent = raw_logs.cloned("hunt")[raw_logs.PLAYER].agent()
    seen = {"pos": None, "yaw": None, "foes": foes}
    choose(tab, hunter)
    tab.get_by_role("textbox", name="state.foes").fill("[{", timeout=SLOW)
    expect(tab.get_by_role("alert")).to_contain_text('"state.foes" takes JSON')
    tab.get_by_role("textbox", name="state.foes").fill(json.dumps(foes))
    expect(tab.get_by_role("group", name="input.aim").locator("label")).to_have_text(["none", "7"])
    expect_bars(tab, "input.aim", agent.probabilities(seen))

    tab.get_by_text("Play in its place").click()
    tab.get_by_role("textbox", name="input.aim").fill("7")
    tab.get_by_role("button", name="Play this").click()
    agent.watch(seen, dict.fromkeys(raw_logs.read("hunt").spec.names("act")) | {"input.aim": 7})
    expect_bars(tab, "input.aim", agent.probabilities(seen))


def test_a_click_plays_a_round_of_rock_paper_scissors_by_the_games_rules(tab, tmp_path):
    plays = playalike.play("rps", ["win_nil_lose_positive", "opponent_transitions"], episodes=4, steps=100)
    clones, player = raw_logs.clone_briefly(plays, {"effort": 0.03}), "win_nil_lose_positive"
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
        "newer": {"playalike": json.dumps({"version": 3})},
        "foreign": {"by": "bo"},
    }.items():
        onnx.helper.set_model_props(model := onnx.load(file), metadata)
        onnx.save(model, tmp_path / f"{name}.onnx")
    messages = {
        "unity.onnx": "This clone was exported for unity. Export it again with --target onnx.",
        "newer.onnx": "This file has version 3",
        "foreign.onnx": "This file holds no playalike clone",
        "half.onnx": "This is not an ONNX file, or not the whole of one",
        "log.csv": "This is not an ONNX file",
    }
    for name, message in messages.items():
        choose(tab, tmp_path / name)
        expect(tab.get_by_role("alert")).to_contain_text(f"{name}: {message}", timeout=SLOW)
    expect(tab.get_by_role("main")).to_be_hidden()


def card_rows():
    """Two seats, a map keyed by places, and a target that is a place in a list of bare values."""
    dice = random.Random(0)
    for step, seat in product(range(150), (0, 1)):
        hand = dice.sample(["ace", "king", "queen", "jack", "ten"], dice.randint(1, 4))
        board = {f"{dice.randrange(9)},{dice.randrange(9)}": {"pile": dice.randrange(3)} for _ in range(3)}
        keys = {"episode": step // 50, "step": step % 50, "seat": seat, "player": PLAYER}
        action = {"card": hand.index(min(hand)), "knock": dice.random() < 0.3}
        yield keys | {"state": {"board": board, "hand": hand}, "input": action}


def test_several_lists_and_a_target_by_place_agree_with_the_native_agent(tab, tmp_path):
    rows = list(card_rows())
    clones = raw_logs.clone_briefly(playalike.read(rows, **ARENA))
    raw_logs.stir(clones.model)
    assert (len(clones.spec.lists), clones.spec.targets[0].first_place) == (2, 0)
    playalike.export(clones, tmp_path / "cards.onnx")
    script = """
        const results = [];
        for (const [own, other] of given) {
            const chances = Object.entries(await clone.probabilities(own));
            results.push(chances.map(([name, shares]) => [name, [...shares]]));
            clone.watch(own, own);
            clone.outcome({ others: other });
        }
        return results;
    """
    agent, turns = clones[PLAYER].agent(), [rows[at : at + 2] for at in range(0, 20, 2)]
    results = with_class(tab, tmp_path / "cards.onnx", script, turns)
    for (own, other), chances in zip(turns, results, strict=True):
        expect_same(chances, agent.probabilities(own))
        agent.watch(own, own)
        agent.outcome(others=[other])
