"""The Unity component under Mono, with a stub for UnityEngine: it records, is cloned and hands over."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from clones.export import raw_logs
from clones.export.test_source import expect, make_case
from needs import needed

import playalike
from benchmarks.drivers import SEED, CSharp, run
from playalike.core.spec import Target

COMPONENT = Path(__file__).parents[3] / "clients" / "unity" / "PlayalikeSeat.cs"
STUB, GAME = (Path(__file__).with_name("unity_seat") / name for name in ("UnityEngine.cs", "Game.cs"))


def play(folder, argument, *sources):
    folder.mkdir(exist_ok=True)
    built = folder / "game.exe"
    compiler = needed(shutil.which("mcs"), "mcs")
    run(
        compiler,
        "-warnaserror",
        "-langversion:4",
        "-codepage:utf8",
        f"-out:{built}",
        COMPONENT,
        STUB,
        *sources,
    )
    return run("mono", built, folder, argument).stdout.splitlines()


def read_rows(folder):
    (file,) = folder.iterdir()
    return list(map(json.loads, file.read_text("utf-8").splitlines()))


def describe_habits(table):
    """For each player, how far they push the stick and how often they hold a key."""
    push = (pl.col("act.stick.x") ** 2 + pl.col("act.stick.y") ** 2).sqrt()
    return (
        table.group_by("player")
        .agg(push.mean(), pl.col("act.keys.W").mean())
        .sort("player")
        .drop("player")
        .to_numpy()
    )


def test_clones_of_what_it_recorded_take_over_with_their_players_habits(tmp_path):
    scores = list(map(int, play(tmp_path, 6, GAME)))
    plays = playalike.read(tmp_path / "playalike")
    spec = plays.spec
    assert (len(plays), plays.table["reward"].sum()) == (1800, sum(scores))
    assert (spec.names("obs"), spec.held, len(spec.targets)) == (["pos.x", "pos.y"], ("keys",), 1)
    # Without memory, a habit cannot be copied from the five steps that the player stays for.
    clones = raw_logs.clone_briefly(plays, {"width": 64, "effort": 0.3, "memory": False})
    assert set(clones) == {'keen "é\\😀', "idle"}
    playalike.export(clones, file := tmp_path / "Rivals.cs", target="csharp")

    play(tmp_path / "later", 2, GAME, file, "-define:CLONES")
    later = playalike.read(tmp_path / "later" / "playalike")
    stood_in = later.table.filter(pl.col("by").is_not_null())
    assert (later.spec.names("act"), len(stood_in)) == (spec.names("act"), 4 * 145)
    np.testing.assert_allclose(describe_habits(stood_in), describe_habits(plays.table), atol=0.3)


def test_it_keeps_text_as_text_and_loses_nothing_however_the_game_ends(tmp_path):
    unrecordable, unwritable = play(tmp_path, "mishaps", GAME)
    assert unrecordable.startswith('"boss" cannot be recorded')
    assert "the rest of this match is not recorded" in unwritable
    odd, (first, second) = '../CON:*"\\\n\u2028é😀', read_rows(tmp_path / "playalike")
    assert (first["episode"], first["player"].rstrip("\ufffd"), first["step"]) == (odd, odd, 2)
    assert first["obs"] == {odd: {"x": -1.5, "y": None, "z": 1e20}, "far": None, "id": -7_000_000_003}
    assert (first["reward"], first["after"], second["reward"]) == (0.75, {"said": "no", "hit": True}, -2)
    assert [row["reward"] for row in read_rows(tmp_path / "killed")] == [3]


def spell(value):
    """As C#."""
    if isinstance(value, dict):
        return (
            f"new Record {{ {''.join(f'{{ {spell(str(key))}, {spell(x)} }},' for key, x in value.items())} }}"
        )
    return (
        f"new object[] {{ {','.join(map(spell, value))} }}" if isinstance(value, list) else json.dumps(value)
    )


@pytest.mark.parametrize("name", ["hunt", "elements"])
def test_a_clone_draws_the_same_from_dictionaries_as_from_its_own_types(name, tmp_path):
    needed(shutil.which("mcs"), "mcs")
    (clones, seat, _), (moments, _) = make_case(name), expect(name, 0.5)
    spec, moments = clones.spec, [each for each in moments if each.is_asked]
    about = playalike.export(clones, file := tmp_path / "Rivals.cs", target="csharp")
    typed = [action for _, action in CSharp(file, about, spec, seat).play(moments)]
    steps = "".join(f"seat.Decide({spell(each.observation)}, null, {spell(each.legal)});" for each in moments)
    (main := tmp_path / "Main.cs").write_text(f"""using Record = PlayalikeSeat.Record;
        class Game {{ static void Main(string[] arguments) {{
            UnityEngine.Application.persistentDataPath = arguments[0];
            var seat = new PlayalikeSeat {{ Clones = Rivals.Join, Kind = "simulated" }};
            seat.Begin("one", {spell(seat.player)}, {seat.number}, {spell(dict(seat.setup))}, {SEED});
            {steps}
        }} }}""")
    play(tmp_path, "", main, file)
    for row, expected in zip(read_rows(tmp_path / "playalike"), typed, strict=True):
        own = spec.shapes["act"].read(row["act"], seat.number).values
        for one in spec.controls:
            value = expected[one.name]
            assert own[one.name] == (value if isinstance(one, Target) else pytest.approx(value, abs=1e-4))
