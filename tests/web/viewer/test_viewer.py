import json
import re
from contextlib import contextmanager
from dataclasses import replace

import imageio_ffmpeg
import numpy as np
import polars as pl
import pytest
from PIL import Image
from pingu import FIGHT
from playwright.sync_api import expect

import playalike
from playalike.io.options import LogOptions
from playalike.sim.registry import find_game
from playalike.sim.replay import scripts
from playalike.web.serving import serving
from playalike.web.viewer.causes import MOST_LANES, Causes
from playalike.web.viewer.opening import find_logged_game, read_with_graphs
from playalike.web.viewer.opinions import Opinions
from playalike.web.viewer.page import viewing_page
from playalike.web.viewer.reel import Reel
from playalike.web.viewer.stills import still
from playalike.web.viewer.trace import trace_of


@pytest.fixture(scope="module")
def bouts():
    return playalike.play("boxing", ["simulated:1", "simulated:2"], episodes=2, steps=400)


@pytest.fixture(scope="module")
def graphs(bouts):
    return playalike.clone(bouts, method="graph", holdout=0)


@pytest.fixture(scope="module")
def strange():
    """A log of a game that we do not have."""
    rows = {"step": [0, 5, 5, 9], "player": ["<i>a</i>", "<i>a</i>", "b", "b"], "seat": [3, 3, 7, 7]}
    return playalike.read(pl.DataFrame(rows | {"obs.gold": [1.5, np.inf, None, 4], "act.bid": list("wxyz")}))


@contextmanager
def viewing(page, plays, clones=None, provenance=()):
    with serving(
        viewing_page(*find_logged_game(plays, None, clones), clones, "log", 0, provenance)
    ) as address:
        page.goto(address)
        expect(page.locator("#clock")).to_contain_text("step 0")
        yield page
        page.goto("about:blank")


def pixels(page):
    page.wait_for_timeout(100)
    return page.evaluate("document.querySelector('#picture').toDataURL()")


def test_the_page_scrubs_steps_and_plays(page, bouts):
    step, _, _, seat, cause = bouts.events().filter(kind="hit").drop("episode").row(0)
    row = bouts.table.filter(episode=bouts.episodes[0], step=step, seat=seat).row(0, named=True)
    with viewing(page, bouts):
        opening = pixels(page)
        page.locator("#scrubber").fill(str(step + 1))
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#clock")).to_contain_text(f"step {step} ")
        expect(page.locator("#events")).to_contain_text(f"hit ({row['player']}), caused by #{cause}")
        card = page.locator("#seats article").nth(seat)
        expect(card).to_contain_text(f"own_stamina{row['obs.own_stamina']}")
        expect(card).to_contain_text(f"move{row['act.move']}")
        expect(card).to_contain_text("simulated")
        assert pixels(page) != opening
        page.locator("#scrubber").fill("390")
        page.get_by_role("button", name="Play").click()
        expect(page.locator("#clock")).to_contain_text("the end")
        page.locator("#match").select_option(index=1)
        expect(page.locator("#clock")).to_contain_text("step 0")
        assert pixels(page) == opening


def test_the_page_shows_a_clone_s_odds_and_its_graph(page, bouts, graphs):
    with viewing(page, bouts, graphs):
        page.locator("#scrubber").fill("100")
        expect(page.locator(".chance.played")).to_have_count(2)
        expect(page.locator("#graphs article").first).to_contain_text("zoom level 1 of 4, in their own graph")
        expect(page.locator("#graphs .edge .node").first).to_contain_text("→")
        expect(page.locator(".graph > .node").first).to_contain_text(
            re.compile(r"own_health\d+ (or more|to)")
        )


def test_keys_drive_playback_after_a_choice_from_a_list(page):
    rows = {"episode": ["one", "two"] * 50, "player": ["a"] * 100, "act.move": ["jab"] * 100}
    with viewing(page, playalike.read(pl.DataFrame(rows))):
        for chosen in map(page.locator, ("#match", "#speed")):
            page.locator("#scrubber").fill("0")
            chosen.focus()
            page.keyboard.press("ArrowRight")
            expect(page.locator("#clock")).to_have_text("step 1")
            for label in ("Pause", "Play"):
                chosen.focus()
                page.keyboard.press("Space")
                expect(page.locator("#play")).to_have_text(label)
        assert [
            page.locator(name).evaluate("list => list.selectedIndex") for name in ("#match", "#speed")
        ] == [0, 2]


def test_no_name_or_value_is_broken_across_lines(page):
    rows = {
        "player": ["a"],
        "act.move": ["jab"],
        "obs.distance_to_the_nearest_foe": ["farther_than_any_reach"],
    }
    with viewing(page, playalike.read(pl.DataFrame(rows))):
        heights = page.locator(".pair > span").evaluate_all("spans => spans.map((span) => span.offsetHeight)")
    assert (len(heights), len(set(heights))) == (4, 1)


def test_a_clip_saved_at_the_end_is_of_the_last_seconds(page, strange):
    with viewing(page, strange):
        page.locator("#scrubber").fill("2")
        with page.expect_download() as download:
            page.get_by_role("button", name="Save GIF").click()
        assert Image.open(download.value.path()).n_frames == 3


def test_the_page_saves_the_marked_clip(page, bouts):
    with viewing(page, bouts):
        for moment, key in ((40, "i"), (45, "o")):
            page.locator("#scrubber").fill(str(moment))
            page.keyboard.press(key)
        with page.expect_download() as download:
            page.get_by_role("button", name="Save GIF").click()
        assert Image.open(download.value.path()).n_frames == 6


def test_a_log_of_an_unknown_game_is_shown_without_a_picture(page, strange):
    with viewing(page, strange):
        page.keyboard.press("ArrowRight")
        expect(page.locator("#clock")).to_have_text("step 5")
        expect(page.locator("#picture")).to_be_hidden()
        expect(page.locator("#causes")).to_be_hidden()
        expect(page.locator("#seats article")).to_contain_text(["<i>a</i> seat 3", "bidy"])


@pytest.mark.parametrize("method", ["graph", "dpbm"])
def test_an_opinion_is_that_of_a_clone_that_watched_until_then(bouts, method):
    clones = playalike.clone(
        bouts, method=method, holdout=0, settings={"last_round": True} if method == "dpbm" else {}
    )
    reel, agent = Reel(bouts, bouts.episodes[1], None), clones["simulated:2"].agent(seat=1)
    for moment in range(120):
        other, own = reel.decisions(moment)
        agent.watch(own["obs"], own["act"])
        agent.outcome(reward=own["reward"], others=[other["act"]])
    expected = agent.probabilities(reel.decisions(120)[1]["obs"])["move"]
    shown = Opinions(clones, reel).at(120)[1]["controls"]["move"]
    assert [row["chance"] for row in shown] == pytest.approx(
        [expected[row["value"]] for row in shown], abs=1e-6
    )


def test_any_moment_has_the_picture_of_the_match_played_straight_through(bouts):
    game = find_game("boxing")
    script = next(scripts(game, bouts))
    state, reel = script.start(), Reel(bouts, bouts.episodes[0], game)
    for step in range(400):
        game.step(state, script.actions(step))
        if step + 1 in (1, 32, 77, 400):
            assert next(reel.pictures(range(step + 1, step + 2))) == game.picture(state[0])


def test_rules_that_disagree_with_the_log_give_no_picture(bouts):
    altered = replace(bouts, table=bouts.table.with_columns(pl.lit("left_hook").alias("act.move")))
    reel = Reel(altered, bouts.episodes[0], find_game("boxing"))
    assert (reel.has_picture, "do not give what was recorded" in reel.caveat) == (False, True)


def test_a_csv_is_known_by_its_columns_and_clipped_as_it_looks(cli, bouts, tmp_path):
    log, clip = playalike.write(bouts, tmp_path / "log.csv"), tmp_path / "-a clip.mp4"
    run = cli("view", log, "--match", 2, "--clip", clip, "--from", 50, "--to", 59, "--width", 322, "--json")
    assert json.loads(run.out) == {"clip": str(clip), "episode": bouts.episodes[1], "frames": 10}
    facts, *frames = imageio_ffmpeg.read_frames(str(clip))
    reel = Reel(bouts, bouts.episodes[1], find_game("boxing"))
    drawn = np.asarray(still(next(reel.pictures(range(59, 60))), 322, reel.names), float)
    assert (facts["fps"], facts["size"], len(frames)) == (20, (322, 182), 10)
    assert np.abs(np.frombuffer(frames[-1], np.uint8).reshape(182, 322, 3)[:181] - drawn).mean() < 5


def test_a_log_without_a_picture_is_clipped_as_cards(cli, strange, tmp_path):
    assert cli("view", playalike.write(strange, tmp_path), "--clip", tmp_path / "clip.gif").status == 0
    assert Image.open(tmp_path / "clip.gif").n_frames == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--clip", "clip.avi"], "must end in .mp4 or .gif"),
        (["--clip", "clip.gif", "--from", 500], "has steps 0 to 399"),
        (["--match", 3], "from 1 to 2"),
        (["--to", 3], "Add --clip"),
    ],
)
def test_mistakes_are_named(cli, bouts, tmp_path, arguments, words):
    run = cli("view", playalike.write(bouts, tmp_path), *arguments)
    assert (run.status, words in run.err) == (2, True)


def test_the_graph_leads_from_a_hit_back_to_its_throw(page):
    duel = playalike.play("dodgeball", ["simulated:1", "simulated:2"], episodes=1)
    events = duel.events()
    hit = events.filter(kind="hit").row(0, named=True)
    throw = events.filter(id=hit["cause"]).row(0, named=True)
    with viewing(page, duel):
        page.locator("#scrubber").fill(str(hit["step"]))
        now = page.locator(f"#causes [data-moment='{hit['step']}'] text")
        expect(now).to_contain_text(["hit", "1", "1"])
        expect(page.locator("#causes .lane text")).to_have_text(["simulated:1", "simulated:2", "the game"])
        expect(page.locator("#causes .arrow title", has_text="hit +1")).to_have_count(1)
        page.locator(f"#causes [data-moment='{throw['step']}']", has_text="throw").first.click()
        expect(page.locator("#clock")).to_contain_text(f"step {throw['step']} ")
        expect(page.locator("#causes [data-moment]").last).to_contain_class("ahead")


def test_another_tool_s_graph_shows_its_entities_and_every_cause_as_text(page, tmp_path):
    (path := tmp_path / "fight.xml").write_text(FIGHT.replace("Potion", "&lt;b>Tea&lt;/b>"))
    plays, provenance = read_with_graphs([path], LogOptions())
    with viewing(page, plays, provenance=provenance):
        expect(page.locator("#causes .entity text")).to_have_text("<b>Tea</b>")
        expect(page.locator("#causes .arrow title")).to_have_text(["Damage -12.5", "Damage +1", "Healing +5"])
        page.get_by_role("button", name="Taking Hit, at 2.00 s").press("Enter")
        expect(page.locator("#clock")).to_have_text("step 2 · 2.00 s")


def test_every_moment_of_a_crowded_graph_is_shown_with_its_causes(samples):
    plays, provenance = read_with_graphs([samples / "pingu-provenance" / "Angry_Robots.xml"], LogOptions())
    reel = Reel(plays, plays.episodes[0], None)
    causes, earlier = Causes(reel, trace_of(reel.plays, provenance)), 0
    for moment in range(len(reel)):
        shown = causes.around(moment, 8)
        nodes = {node["node"]: node for node in shown["nodes"]}
        assert moment in {node["moment"] for node in nodes.values()}
        assert len({(node["column"], node["lane"]) for node in nodes.values()}) == len(nodes)
        assert len(shown["lanes"]) <= MOST_LANES
        placed = [(nodes[k["cause"]], nodes[k["effect"]]) for k in shown["links"] if k["cause"] in nodes]
        assert all(cause["column"] < effect["column"] for cause, effect in placed)
        earlier += any(cause["column"] < 0 for cause, _ in placed)
    assert earlier > 100


def test_rewards_without_events_are_traced_to_the_decisions():
    rows = {"player": ["a"] * 3, "act.move": ["rock", "rock", "rock"], "reward": [0, 0, -1]}
    nodes, links = trace_of(playalike.read(pl.DataFrame(rows)))
    assert nodes.select("step", "label").rows() == [(0, "rock"), (2, "rock"), (2, "-1")]
    assert links.select("effect", "cause").rows() == [(nodes["key"][2], nodes["key"][1])]
