import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import playalike
from playalike.sim.registry import find_game
from playalike.sim.replay import scripts

PLAYERS = {
    "boxing": "simulated",
    "dodgeball": "simulated",
    "elements": "simulated",
    "fighter": "simulated",
    "kitchen": "cook",
    "rps": "random",
    "tactics": "simulated",
}


@pytest.fixture(scope="module")
def duels():
    return playalike.play("dodgeball", ["simulated:1", "simulated:2"], episodes=2, seed=3)


@pytest.fixture(scope="module")
def recorded(duels, tmp_path_factory):
    return playalike.write(duels, tmp_path_factory.mktemp("provenance") / "duels.xml")


def final_state(plays):
    game = find_game("dodgeball")
    (script,) = scripts(game, plays)
    state = script.start()
    for step in range(script.lengths.max()):
        game.step(state, script.actions(step))
    assert not game.to_move(state).any()
    return state.tobytes()


def as_prov_viewer_reads(path):
    """By the standard library alone, so that a mistake shared by our writer and reader shows."""
    root = ElementTree.parse(path).getroot()
    vertices = {
        vertex.find("ID").text: {tag: vertex.find(tag).text for tag in ("type", "label", "date")}
        | {item.find("name").text: item.find("value").text for item in vertex.find("attributes")}
        for vertex in root.find("vertices")
    }
    edges = {
        edge.find("ID").text: {tag: edge.find(tag).text for tag in ("type", "label", "value")}
        | {end: vertices[edge.find(f"{end}ID").text] for end in ("source", "target")}
        for edge in root.find("edges")
    }
    assert (len(vertices), len(edges)) == (len(root.find("vertices")), len(root.find("edges")))
    return list(vertices.values()), list(edges.values())


def test_a_match_is_recreated_to_the_same_final_state(duels, recorded):
    assert final_state(playalike.read(recorded)) == final_state(duels)


def test_inputs_alone_recreate_all_that_was_seen(cli, duels, recorded, tmp_path):
    assert cli("convert", recorded, "--state", "none", "-o", tmp_path / "inputs.xml").status == 0
    inputs = playalike.read(tmp_path / "inputs.xml")
    assert (inputs.spec.observations, inputs.game) == ((), "dodgeball")
    assert final_state(inputs) == final_state(duels)
    replayed = playalike.read(tmp_path / "inputs.xml", game="dodgeball")
    assert (replayed.digest(), replayed.notes) == (duels.digest(), ())
    assert_frame_equal(replayed.events(), duels.events())


def test_the_state_to_record_is_chosen_by_name(cli, recorded, tmp_path):
    cli("convert", recorded, "--state", "own_speed_*, ball_x", "-o", tmp_path / "some.xml")
    assert playalike.read(tmp_path / "some.xml").spec.names("obs") == ["own_speed_x", "own_speed_z", "ball_x"]
    refused = cli("convert", recorded, "--state", "own_sped_x", "-o", tmp_path / "some.xml")
    assert (refused.status, 'Did you mean "own_speed_x"' in refused.err) == (2, True)
    assert cli("convert", recorded, "--state", "none", "-o", recorded).status == 2


@pytest.mark.parametrize("game", PLAYERS)
def test_every_game_comes_back_as_it_was(game, tmp_path):
    plays = playalike.play(game, [PLAYERS[game]] * len(find_game(game).spec.seats), episodes=2, steps=250)
    again = playalike.read(playalike.write(plays, tmp_path / "log.xml"))
    assert (again.spec, again.game, again.notes) == (plays.spec, game, ())
    assert_frame_equal(again.table, plays.table, check_column_order=False, check_exact=True)


def test_the_graph_is_laid_out_as_pingu_s(duels, recorded):
    vertices, edges = as_prov_viewer_reads(recorded)
    assert [v["label"] for v in vertices if v["type"] == "Agent"] == ["simulated:1", "simulated:2"] * 2
    frames = [vertex for vertex in vertices if vertex["label"] == "Frame"]
    assert [np.float32(frame["RotateInput"]) for frame in frames] == duels.table["act.rotate"].to_list()
    assert {"XInput", "ZInput", "ShootInput", "DashInput", "obs.own_x"} <= frames[0].keys()
    assert (frames[0]["date"], frames[40]["date"]) == ("0.0", "1.0")
    assert all(float(edge["source"]["date"]) >= float(edge["target"]["date"]) for edge in edges)
    of_frames = [(e["type"], e["target"]["type"]) for e in edges if e["source"]["label"] == "Frame"]
    assert of_frames.count(("WasAssociatedWith", "Agent")) == len(duels)
    assert of_frames.count(("WasInformedBy", "Activity")) == len(duels) - 4


def test_influences_run_from_effect_to_cause_and_carry_the_reward(duels, recorded):
    influences = [edge for edge in as_prov_viewer_reads(recorded)[1] if edge["type"] == "WasInfluencedBy"]
    said = [(edge["source"]["label"], edge["target"]["label"], edge["value"]) for edge in influences]
    hits = duels.events().filter(kind="hit").height
    assert hits >= 4
    assert [said.count(edge) for edge in (("hit", "throw", "1.0"), ("Score", "hit", "1.0"))] == [hits, hits]
    assert said.count(("Score", "hit", "-1.0")) == hits
    assert len(said) == duels.events()["cause"].count() + 2 * hits
    assert {value for effect, _, value in said if effect not in ("hit", "Score")} == {None}


def test_many_batches_make_one_graph(monkeypatch, duels, tmp_path):
    monkeypatch.setattr("playalike.io.readers.provenance.recording._ROWS_AT_ONCE", 10)
    path = playalike.write(duels, tmp_path / "log.xml")
    assert len(as_prov_viewer_reads(path)[0]) > len(duels)
    assert playalike.read(path).digest() == duels.digest()


def test_any_log_comes_back_whatever_its_names(tmp_path):
    names = ["<b>&amp;]]>", "a\x07b\r\nc", "_x0007_ \uffff 🎮"]
    table = pl.DataFrame(
        {
            "player": names,
            "seat": [5, 5, 9],
            "step": [0, 7, 7],
            "time": [0.1, 1 / 3, 1 / 3],
            "by": [None, "clone", None],
            "setup.seed": [2**63 - 1] * 3,
            "act.x": names,
            "act.<x\x01>": [1e-300, None, 0.1],
            "act.a b": [True, False, True],
            "act.a_b": ["007", "7", "7"],
            "legal.x": [names, None, names[2:]],
        }
    )
    plays = playalike.read(table)
    again = playalike.read(playalike.write(plays, tmp_path / "log.xml"))
    assert (again.spec, set(again.players)) == (plays.spec, set(names))
    assert_frame_equal(again.table, plays.table, check_column_order=False, check_exact=True)


def test_columns_with_no_place_are_named(duels, tmp_path, caplog):
    playalike.write(replace(duels, table=duels.table.head(2).with_columns(ping=3)), tmp_path / "log.xml")
    assert "no place for ping" in caplog.text


def test_a_recording_cut_short_keeps_its_first_frames(cli, duels, recorded, log):
    cut = log(recorded.read_bytes()[:600_000], "cut.xml")
    assert "--salvage" in cli("inspect", cut).err
    saved = playalike.read(cut, salvage=True)
    assert len(saved) > 100
    assert saved.digest() == replace(duels, table=duels.table.head(len(saved))).digest()
    assert json.loads(cli("inspect", cut, "--salvage", "--json").out)["warnings"][0]["code"] == "salvaged"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"format</name><value>1<", b"format</name><value>2<", "newer playalike"),
        (b"columns</name><value>{", b"columns</name><value>[", "has been changed"),
        (b"<name>seat</name><value>0<", b"<name>seat</name><value>zero<", '"zero" in "seat"'),
        (b'{"episode"', b'{"\\ud800"', "has been changed"),
        (b"<type>Agent<", b"<type>Entity<", "has no agent's ObjectID"),
    ],
)
def test_a_changed_recording_is_refused(duels, tmp_path, log, refusal, old, new, words):
    path = playalike.write(duels.filter(pl.col("step") < 3), tmp_path / "log.xml")
    assert words in refusal(log(path.read_bytes().replace(old, new), "changed.xml"))
