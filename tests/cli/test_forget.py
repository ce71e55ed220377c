import json
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from scripted import cycling, loose, read, sticky, table
from serving import opening, played, tick

import playalike
from playalike.live.takeover.desk import Desk

NAME = "gone1"


def mentions(folder):
    return [file.name for file in folder.rglob("*") if file.is_file() and NAME.encode() in file.read_bytes()]


@pytest.mark.parametrize("method", ["style", "dpbm", "graph"])
def test_a_clone_goes_and_the_others_keep_their_ways(cli, tmp_path, method):
    clones = playalike.clone(
        read(table([loose, sticky, cycling], "simulated", "gone", steps=300)), method=method, holdout=0
    )
    clones.save(tmp_path)
    playalike.write_report(clones, tmp_path)
    assert mentions(tmp_path)
    (place,) = json.loads(cli("forget", NAME, tmp_path, "--json").out)["places"]
    assert (place["clones"], bool(place["remains"]), mentions(tmp_path)) == (1, method != "graph", [])
    odds = []
    for kept in (clones, playalike.load(tmp_path)):
        agent = kept["gone2"].agent()
        agent.watch({}, {"move": "left"})
        odds.append(list(agent.probabilities({})["move"].values()))
    assert np.allclose(*odds, atol=0.02 if method == "graph" else 1e-6)
    assert (list(kept), (tmp_path / "report.html").exists()) == (["gone0", "gone2"], True)


def test_our_recordings_lose_their_rows_and_other_files_are_named(cli, tmp_path):
    plays = read(table([loose, sticky], "simulated", "gone", steps=10).with_columns(episode=pl.lit("e")))
    playalike.write(plays, tmp_path / "ours.parquet")
    theirs = playalike.write(plays, tmp_path / "theirs.csv").read_bytes()
    recorder = playalike.Recorder(tmp_path)
    for player in (NAME, "gone0"):
        recorder.add(player, {"move": "left"})
    out = cli("forget", NAME, tmp_path).out
    assert ("removed 11 decisions" in out, "theirs.csv" in out, mentions(tmp_path)) == (
        True,
        True,
        ["theirs.csv"],
    )
    assert ((tmp_path / "theirs.csv").read_bytes(), playalike.read(tmp_path / "ours.parquet").players) == (
        theirs,
        ["gone0"],
    )
    assert "removed nothing" in cli("forget", NAME, tmp_path).out


def test_a_store_says_how_to_clear_its_shared_model_and_then_does(cli, tmp_path):
    with closing(Desk(tmp_path)) as desk:
        desk.handle(opening(players=[NAME, "bo"]), desk)
        for step in range(260):
            desk.handle(tick(step, played(step)), desk)
        desk.handle({"type": "close", "match": "m"}, desk)
        assert desk.school.wait(240)
    assert "--relearn" in cli("forget", NAME, tmp_path).out
    assert (mentions(tmp_path), len(list(tmp_path.rglob("shared-*")))) == ([], 1)
    cli("forget", NAME, tmp_path, "--relearn")
    assert not list(tmp_path.rglob("shared-*"))


def test_what_was_not_searched_or_not_found_is_said(cli, tmp_path):
    plays = read(table([loose, sticky], "simulated", "gone", steps=30))
    playalike.clone(plays, method="graph", holdout=0).save(tmp_path / "clones")
    assert 'Did you mean "gone1"?' in cli("forget", "Gone1", tmp_path / "clones").out
    assert "Did you mean" not in cli("forget", "gone2", tmp_path / "clones").out
    for name in ("exports/all.onnx", "model/detector.safetensors", "notes.md"):
        named = name.partition("/")[0]
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(NAME)
        assert (
            f"not searched, so check them yourself: {tmp_path / name}"
            in cli("forget", NAME, tmp_path / named).out
        )
