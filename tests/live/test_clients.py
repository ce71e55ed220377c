"""Each client's example, run against the real service."""

import json
import os
import re
import shutil
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest
from needs import needed
from serving import Service

import playalike

ROOT = Path(__file__).parents[2]
LANGUAGES = ["python", "javascript", "csharp"]


def example(language, folder):
    if language == "python":
        return [sys.executable, ROOT / "examples" / "stand_ins.py"]
    if language == "javascript":
        node = needed(shutil.which("node"), "Node")
        return [
            node,
            "--experimental-websocket",
            "--no-warnings",
            ROOT / "clients" / language / "example.mjs",
        ]
    return compile_csharp(ROOT / "clients" / language / "Example.cs", folder)


def compile_csharp(program, folder):
    compiler = needed(shutil.which("mcs"), "Mono's compiler")
    library = needed(
        next(Path("/usr/lib/cli").glob("Newtonsoft.Json*/Newtonsoft.Json.dll"), None), "Json.NET"
    )
    sources = [ROOT / "clients" / "csharp" / "Playalike.cs", program]
    subprocess.run([compiler, f"-r:{library}", f"-out:{folder / 'example.exe'}", *sources], check=True)
    return ["mono", folder / "example.exe"]


def fillers(lines):
    """Runs of who filled the second seat. Which stand-in it was depends on how soon the clone was ready."""
    kinds = ("stand-in" if by in ("draws", "clone") else by for _, by in map(str.split, lines))
    return [(kind, len(list(run))) for kind, run in groupby(kinds)]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("clients") / "store") as running:
        yield running


@pytest.mark.parametrize("language", [*LANGUAGES, "in process"])
def test_every_client_takes_over_and_hands_back_alike(service, tmp_path, language):
    is_local = language == "in process"
    command, store = (
        example("python" if is_local else language, tmp_path),
        tmp_path if is_local else service.store,
    )
    before = set(store.rglob("0*"))
    lines = subprocess.run(
        [*command, store if is_local else service.address], check=True, capture_output=True, text=True
    ).stdout
    service.settle()
    table = playalike.read(list(set(store.rglob("0*")) - before)).table.filter(seat=1)
    recorded = fillers(f"0 {by or 'player'}" for by in table["by"])
    # With everyone's play in the store, the third client would wait for a shared model to be learnt.
    service.http.delete("/v1/players/first").raise_for_status()
    assert recorded == fillers(lines.splitlines())
    # A busy machine may make a reply late, and the client then repeats.
    assert (recorded[0], recorded[-1]) == (("player", 40), ("player", 32))
    assert recorded[1][0] == "repeat"
    assert recorded[1][1] >= 3
    assert {kind for kind, _ in recorded[2:-1]} - {"repeat"} == {"stand-in"}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_client_plays_on_without_the_service_and_finds_it_again(tmp_path, language):
    command = example(language, tmp_path)
    with (
        Service(tmp_path / "store") as first,
        subprocess.Popen([*command, first.address], stdout=subprocess.PIPE, text=True) as game,
    ):
        game.stdout.readline()
        first.process.kill()
        lines = [game.stdout.readline() for _ in range(99)]
        with Service(tmp_path / "store", port=first.port) as second:
            assert game.wait(60) == 0
            assert second.events("closed")
    assert fillers(lines) == [("player", 39), ("repeat", 28), ("player", 32)]


def test_a_wrong_address_is_named(service):
    with pytest.raises(playalike.InputError, match="No service answers"):
        playalike.StandIns(f"{service.address}/elsewhere").match("g", ["ana"])


SLIPS = [
    ([{"observation": {}, "actions": {"go": 1}}], 'has "actions"'),
    ([{"observation": {}, "action": 0}], "action of seat 0"),
    ([None, None], "not 2"),
]
LISTED = [{"observation": {}, "legal": [1, 2], "action": action} for action in ({"go": 1}, None)]


def test_a_slip_in_python_does_not_pass_for_a_player_who_dropped(service):
    with pytest.raises(playalike.InputError, match=r"ws://localhost:8765"):
        playalike.StandIns("localhost:8765")
    stand_ins = playalike.StandIns(service.address, timeout=30)
    with pytest.raises(playalike.InputError, match="as a list"):
        stand_ins.match("slips", "ana")
    with stand_ins.match("slips", ["ana"]) as match:
        for seats, words in SLIPS:
            with pytest.raises(playalike.InputError, match=words):
                match.tick(seats)
        assert [match.tick([seat], time=0)[0]["by"] for seat in LISTED] == [None, "repeat"]
    with pytest.raises(playalike.InputError, match="is closed"):
        match.tick([None])


def test_a_slip_in_javascript_does_not_either(service):
    *node, script = example("javascript", None)
    program = f"""
        import {{ Match }} from {json.dumps(script.with_name("playalike.mjs").as_uri())};
        const options = {{ match: "slips", game: "slips", players: ["ana"], timeout: 30 }};
        const match = await Match.open("{service.address}", options);
        const attempt = (seats) => match.tick(seats, {{ time: 0 }}).then(([d]) => d.by, (e) => e.message);
        for (const [seats] of {json.dumps(SLIPS)}) console.log(await attempt(seats));
        for (const seat of {json.dumps(LISTED)}) console.log(await attempt([seat]));
        await match.close();
        console.log(await attempt([null]));
    """
    said = subprocess.check_output([*node, "--input-type=module", "-e", program], text=True, timeout=120)
    expected = [*(words for _, words in SLIPS), "null", "repeat", "is closed"]
    assert all(words in line for words, line in zip(expected, said.splitlines(), strict=True)), said


def test_javascript_logs_a_warning_once(service):
    *node, script = example("javascript", None)
    program = f"""
        import {{ Match }} from {json.dumps(script.with_name("playalike.mjs").as_uri())};
        const options = {{ match: "blank", game: "blank", players: ["ana"], timeout: 30 }};
        const match = await Match.open("{service.address}", options);
        for (const time of [0, 1, 2]) await match.tick([{{ observation: {{}} }}], {{ time }});
        await match.close();
    """
    done = subprocess.run([*node, "--input-type=module", "-e", program], capture_output=True, timeout=120)
    assert done.stderr.count(b"No action of this game") == 1


CSHARP = """
    using System;
    using System.Collections.Generic;
    using System.Threading;
    using Newtonsoft.Json;
    using Newtonsoft.Json.Linq;
    using Playalike;
    using Fields = System.Collections.Generic.Dictionary<string, object>;

    static class Program
    {
        static void Main(string[] arguments) { var address = arguments[0]; %s }
    }
"""


def run_csharp(statements, service, folder):
    (folder / "Program.cs").write_text(CSHARP % statements)
    command = [*compile_csharp(folder / "Program.cs", folder), service.address]
    return subprocess.check_output(command, text=True, timeout=120).splitlines()


def test_csharp_needs_reflection_only_for_anonymous_objects_and_sends_all_alike(service, tmp_path):
    statements = """
        var serializers = 0;
        JsonConvert.DefaultSettings = () => { serializers++; return new JsonSerializerSettings(); };
        var options = new Options { Timeout = 30, Setup = new Fields { ["map"] = "a" } };
        var match = Match.Open(address, "plain", "plain", new[] { "ana" }, options).Result;
        var at = new List<float> { 0.5f, 2 };
        var seen = new object[] {
            new Fields { ["at"] = at, ["foe"] = new Dictionary<string, int> { ["hp"] = 3 }, ["on"] = true },
            JObject.Parse("{at: [0.5, 2], foe: {hp: 3}, on: true}"),
            new { at, foe = new { hp = 3 }, on = true },
        };
        foreach (var observation in seen)
        {
            var seat = new Seat { Observation = observation, Action = new Fields { ["go"] = "up" } };
            seat.Legal = new Fields { ["go"] = new[] { "up", "down" } };
            seat.Reward = 1;
            match.Tick(new[] { seat }).Wait();
            Console.WriteLine(serializers);
        }
        match.Close(new[] { new Seat { Reward = 1 } }).Wait();
        Console.WriteLine(serializers);
    """
    assert run_csharp(statements, service, tmp_path) == ["0", "0", "1", "1"]
    service.settle()
    table = playalike.read(service.store / "recordings" / "plain").table
    sent = table.select("obs.at.0", "obs.at.1", "obs.foe.hp", "obs.on", "act.go", "setup.map", "reward")
    assert sent.rows() == [(0.5, 2, 3, True, "up", "a", 1)] * 3


@pytest.mark.parametrize("ticks", [1, 3])
def test_csharp_warns_once_and_on_the_callers_thread(service, tmp_path, ticks):
    statements = f"""
        var caller = Thread.CurrentThread;
        var options = new Options {{ Timeout = 30 }};
        options.Warn = warning => Console.WriteLine((Thread.CurrentThread == caller) + " " + warning);
        var match = Match.Open(address, "mute", "mute", new[] {{ "ana" }}, options).Result;
        for (var time = 0; time < {ticks}; time++)
            match.Tick(new[] {{ new Seat {{ Observation = new Fields() }} }}, time).Wait();
        match.Close().Wait();
    """
    (line,) = run_csharp(statements, service, tmp_path)
    assert line.startswith("True No action of this game")


def test_gdscript_sends_vectors_as_arrays_and_no_number_that_json_lacks(tmp_path):
    """Only this one function, and in Godot 3, which has other names for some types and lacks others."""
    godot = needed(shutil.which("godot3-server"), "Godot 3")
    source = (ROOT / "clients" / "godot" / "playalike_match.gd").read_text()
    parts = re.findall(r"^const VECTOR_SIZES.*?^}|^func _to_plain.*?\n\n", source, re.DOTALL | re.MULTILINE)
    older = re.sub(r"(:| ->) Variant|\tTYPE_(VECTOR(\dI|4)|QUATERNION):.*\n", "", "\n".join(parts))
    values = {
        "Vector2(1, -2.5)": [1, -2.5],
        "{'foes': [{'at': Vector3(1, INF, 3)}]}": {"foes": [{"at": [1, None, 3]}]},
        "Color(1, 0.5, 0, 1)": [1, 0.5, 0, 1],
        "PoolVector2Array([Vector2(1, 2)])": [[1, 2]],
        "PoolByteArray([7])": [7],
        "[NAN, -INF, 0.25, 3, true, 'up', null]": [None, None, 0.25, 3, True, "up", None],
    }
    main = f"func _init():\n\tprint(to_json(_to_plain([{', '.join(values)}])))\n\tquit()\n"
    (tmp_path / "main.gd").write_text(f"extends SceneTree\n{older.replace('TYPE_FLOAT', 'TYPE_REAL')}{main}")
    environment = os.environ | {"LANG": "C.UTF-8", "HOME": str(tmp_path)}
    said = subprocess.check_output([godot, "-s", "main.gd"], cwd=tmp_path, env=environment, timeout=60)
    assert json.loads(re.findall(rb"^\[.*", said, re.MULTILINE)[0]) == list(values.values())
