"""The Godot example goes the whole way: it records, is cloned, and hands its seats over with no Python."""

import re
import shutil
from pathlib import Path

import pytest
from needs import needed
from xla import briefly

import playalike
from benchmarks.drivers import run

ROOT = Path(__file__).parents[3]


def count_coins(project):
    done = run(needed(shutil.which("godot3-server"), "Godot 3"), "--path", project, "--quit", "-s", "main.gd")
    assert "SCRIPT ERROR" not in done.stderr, done.stderr
    return {name: float(coins) for name, coins in re.findall(r"(\w+): ([\d.]+) coins", done.stdout)}


def test_clones_of_what_godot_recorded_take_over_there_and_score_as_their_players(tmp_path):
    project = shutil.copytree(ROOT / "examples" / "godot", tmp_path / "coins")
    for script in ("playalike_seat.gd", "playalike_tuning.gd"):
        shutil.copy(ROOT / "clients" / "godot" / script, project)
    theirs, plays = count_coins(project), playalike.read(project / "recordings")
    assert (len(plays), plays.spec.names("obs"), len(plays.spec.lists)) == (10_800, ["pos.0", "pos.1"], 1)
    clones = playalike.clone(plays, holdout=0, minutes=0, settings={"width": 16, "effort": 0.3})
    game = ["godot3-server", "--path", project, "--quit", "-s", "main.gd"]
    with briefly():
        clones = playalike.tune(clones, plays, launch=game, settings={"steps": 10_000})
    assert clones.quality["in_play"]["is_running"]
    playalike.export(clones, project / "clones.gd", target="gdscript")
    main = project / "main.gd"
    main.write_text(main.read_text().replace("MATCHES = 12", "MATCHES = 3"))
    own = count_coins(project)
    assert sum(own.values()) == pytest.approx(sum(theirs.values()), rel=0.2)
    assert own["keen"] > own["idle"]
