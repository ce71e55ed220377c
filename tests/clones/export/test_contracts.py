"""The names, types and shapes that each engine asks for, and the `export` command."""

import json
import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import onnx
import polars as pl
import pytest
from clones.export.raw_logs import QUICKEST, clone_briefly
from exported import OPERATORS, Session
from stored.versions import FILES, SAMPLES
from xla import briefly

import playalike
from playalike import InputError

FLOAT, WHOLE, B = "tensor(float)", "tensor(int64)", "batch"


def log(*controls, observed=True):
    """Ana steers by what she sees, keeps her gear for a while and fires by the light. Nobody uses gear 2."""
    rng, rows = np.random.default_rng(0), 1200
    offset, light = rng.normal(size=rows), rng.choice(["red", "green"], rows)
    columns = {
        "steer": np.clip(offset * 20, -45, 45).round(1),
        "gear": np.repeat(rng.choice([0, 1, 3], rows // 20), 20),
        "throttle": rng.random(rows),
        "stick.0": np.full(rows, 0.25) + offset / 100,
        "stick.1": np.full(rows, -0.5) + offset / 100,
        "card": np.repeat(rng.integers(90, size=rows // 4), 4).astype(str).astype(object) + "c",
        "gun": np.where(light == "red", "fire", "hold"),
    }
    table = {"player": "ana", "episode": np.arange(rows) // 200, "reward": rng.integers(2, size=rows)}
    table |= {"obs.offset": offset, "obs.light": light} if observed else {}
    return playalike.read(pl.DataFrame(table | {f"act.{name}": columns[name] for name in controls}))


@pytest.fixture(scope="module")
def clones():
    return playalike.clone(log("steer", "gear", "throttle", "gun"))


def written(clones, folder, target, **more):
    about = playalike.export(clones, folder / "clone.onnx", target=target, **more)
    return Session(folder / "clone.onnx"), about


def declared(arrays):
    return {name: (one.type, one.shape) for name, one in arrays.items()}


@pytest.mark.parametrize("target", ["onnx", "unity", "godot"])
def test_a_file_is_whole_and_old_enough_for_both_engines(clones, target, tmp_path):
    session, about = written(clones, tmp_path, target)
    model = onnx.load(tmp_path / "clone.onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["clone.onnx"]
    assert (model.ir_version, [(one.domain, one.version) for one in model.opset_import]) == (8, [("", 15)])
    assert {node.op_type for node in model.graph.node} <= OPERATORS
    assert onnx.TensorProto.DOUBLE not in {tensor.data_type for tensor in model.graph.initializer}
    assert (session.about["version"], session.about["layout"]) == (2, about["layout"])
    # Unity runs a model once on zeros, masks included, when it loads it.
    assert all(np.isfinite(array).all() for array in session(**session.zeros(3)).values())


def test_unity_gets_each_name_type_and_shape(clones, tmp_path):
    session, _ = written(clones, tmp_path, "unity")
    out = session(**session.zeros(5))
    (memory,) = out["memory_size"]
    assert memory > 0
    assert declared(session.inputs) == {
        "obs_0": (FLOAT, [B, 2]),
        "action_masks": (FLOAT, [B, 6]),
        "recurrent_in": (FLOAT, [B, 1, memory]),
    }
    assert declared(session.outputs) == {
        "version_number": (FLOAT, [1]),
        "memory_size": (FLOAT, [1]),
        "continuous_actions": (FLOAT, [B, 2]),
        "deterministic_continuous_actions": (FLOAT, [B, 2]),
        "continuous_action_output_shape": (FLOAT, [1]),
        "discrete_actions": (WHOLE, [B, 2]),
        "deterministic_discrete_actions": (WHOLE, [B, 2]),
        "discrete_action_output_shape": (FLOAT, [1, 2]),
        "recurrent_out": (FLOAT, [B, 1, memory]),
    }
    assert [out[name].tolist() for name in ("version_number", "continuous_action_output_shape")] == [[3], [2]]
    assert out["discrete_action_output_shape"].tolist() == [[4, 2]]
    assert {name: list(array.shape) for name, array in out.items()} == {
        name: [5 if size == B else size for size in one.shape] for name, one in session.outputs.items()
    }


@pytest.mark.parametrize(("control", "lacks"), [("throttle", "discrete"), ("gun", "continuous")])
def test_unity_gets_nothing_for_actions_or_memory_that_a_clone_lacks(control, lacks, tmp_path):
    clones = clone_briefly(log(control), QUICKEST | {"memory": False})
    session, about = written(clones, tmp_path, "unity")
    assert [
        name for name in (*session.inputs, *session.outputs) if lacks in name or "recurrent" in name
    ] == []
    assert ("action_masks" in session.inputs) == (control == "gun")
    assert session(**session.zeros())["memory_size"] == [0]
    assert about["warnings"] == []


def test_unity_never_gets_a_masked_action_even_if_only_an_unrecorded_one_is_left(clones, tmp_path):
    session, _ = written(clones, tmp_path, "unity", sizes=[4, 3])
    masks = np.random.default_rng(0).random((3000, 7)) < 0.4
    masks = masks[masks[:, :4].any(axis=1) & masks[:, 4:].any(axis=1)]
    out = session(**session.zeros(len(masks)) | {"action_masks": masks})
    for name in ("discrete_actions", "deterministic_discrete_actions"):
        assert np.take_along_axis(masks, out[name] + [0, 4], axis=1).all()
        assert ((out[name][:, 0] == 2) == ~masks[:, [0, 1, 3]].any(axis=1)).all()
    assert len(np.unique(out["deterministic_continuous_actions"][masks.all(axis=1)], axis=0)) == 1


def test_godot_gets_each_name_type_and_shape_and_the_clones_play(clones, tmp_path):
    session, about = written(clones, tmp_path, "godot")
    assert declared(session.inputs) == {"obs": (FLOAT, [B, 2]), "state_ins": (FLOAT, [B])}
    assert declared(session.outputs) == {"output": (FLOAT, [B, 2 + 4 + 2 + 2]), "state_outs": (FLOAT, [B])}
    green, red = about["layout"]["obs"][1]["codes"]
    out = session(obs=np.repeat([[1.5, red], [-1.5, green]], 300, axis=0), state_ins=np.arange(600))
    steer, gear, gun = out["output"][:, 0], out["output"][:, 2:6], out["output"][:, 8:]
    assert out["state_outs"].tolist() == list(range(600))
    assert np.abs(steer).max() <= 1
    assert np.median(steer.reshape(2, -1), axis=1) * about["layout"]["output"][0]["scale"] == pytest.approx(
        [30, -30], abs=10
    )
    assert set(gear.argmax(axis=1)) == {0, 1, 3}
    assert np.exp(gear).max(axis=1) == pytest.approx(np.exp(gear).sum(axis=1))
    assert (gun.argmax(axis=1) == np.repeat([0, 1], 300)).mean() > 0.9


def as_the_plugin_reads(output, space):
    """Its deterministic way, in which a logit must be above 0 to count."""
    values, actions = iter(output), []
    for action in space:
        own = [next(values) for _ in range(action["size"])]
        if action["action_type"] == "discrete":
            actions.append(int(np.argmax([0, *own])) - 1)
        else:
            actions += own
            assert not any(next(values) for _ in own)
    assert next(values, None) is None
    return actions


@pytest.mark.parametrize(("sizes", "found"), [((), [2, 2]), ((1, 1, 5), [1, 1, 5])])
def test_godot_lays_actions_out_by_their_sizes(sizes, found, tmp_path):
    clones = playalike.clone(log("stick.0", "stick.1", "gun"), method="graph", holdout=0)
    session, about = written(clones, tmp_path, "godot", sizes=sizes)
    space, (output,) = about["layout"]["action_space"], session(obs=[[0, 0]], state_ins=[1])["output"]
    assert [action["size"] for action in space] == found
    x, y, gun = as_the_plugin_reads(output, space)
    assert (x, y, gun in (0, 1)) == (pytest.approx(0.25, abs=0.05), pytest.approx(-0.5, abs=0.05), True)


def test_a_control_with_many_values_is_exported_faithfully(tmp_path):
    clones = clone_briefly(log("card"), {"width": 32, "effort": 0.1})
    session, agent = written(clones, tmp_path, "onnx")[0], clones["ana"].agent()
    given = session.zeros() | {"legal": np.ones((1, len(clones.spec.controls[0].values)))}
    unknown, seen = (
        {name: given[name] + np.nan for name in ("last_action", "outcome")},
        {"offset": 0, "light": "green"},
    )
    memory = session(**given | unknown).get("next_memory")
    agent.watch(seen, {"card": clones.spec.controls[0].values[0]})
    out = session(**given | {"outcome": unknown["outcome"], "memory": memory})["probabilities"][0]
    assert out == pytest.approx(list(agent.probabilities(seen)["card"].values()), abs=1e-4)
    assert out.argmax() == 0


def test_godot_gets_no_padding_where_all_actions_are_continuous(tmp_path):
    clones = clone_briefly(log("steer", "throttle"), {"epochs": 2}, "dpbm")
    assert written(clones, tmp_path, "godot")[0].outputs["output"].shape == [B, 2]


def test_what_godot_loses_is_measured(clones, tmp_path):
    (warning,) = written(clones, tmp_path, "godot")[1]["warnings"]
    standing = clones.quality["players"][0]["held_out"]
    rise = standing["without"]["memory"]["value"]
    assert 0.4 < rise < 1.4  # The gear that she is in is worth up to log 3.
    assert f"to {standing['scores']['clone']['log_loss']['value'] + rise:.3f}" in warning["message"]
    assert re.search("history blanked.*--target gdscript.*--set memory=false", warning["message"])


@pytest.mark.parametrize("target", ["onnx", "unity", "godot"])
@pytest.mark.parametrize("method", ["style", "dpbm", "graph"])
def test_a_clone_that_observes_nothing_still_draws(method, target, tmp_path):
    plays = log("gun", observed=False)
    session, _ = written(
        clone_briefly(plays, QUICKEST if method == "style" else {}, method), tmp_path, target
    )
    out = session(
        **{name: zeros + ("mask" in name or name == "legal") for name, zeros in session.zeros(200).items()}
    )
    drawn = out[{"onnx": "action", "unity": "discrete_actions", "godot": "output"}[target]]
    assert len(np.unique(drawn, axis=0)) == 2


@pytest.fixture
def released(tmp_path):
    """As the first release stored them: tuned, and with a second network that has no memory."""
    with ZipFile(SAMPLES / "tuning-1" / FILES) as archive:
        archive.extractall(tmp_path)
    return playalike.load(tmp_path / "tuned")


def test_godot_gets_the_network_without_memory_where_one_was_stored(released, tmp_path):
    session, about = written(released, tmp_path, "godot", player="ana")
    no_memory, not_tuned = about["warnings"]
    assert ("learnt without one" in no_memory["message"], not_tuned["code"]) == (True, "not-tuned")
    chances = playalike.Player("ana", released.memoryless).agent().probabilities()["move"]
    drawn = session(**session.zeros(3000))["output"] > 0
    assert drawn.mean(axis=0) == pytest.approx(list(chances.values()), abs=0.03)


def test_a_stored_network_without_memory_follows_who_is_added_and_forgotten(released, tmp_path, cli):
    plays = playalike.read(tmp_path / "log.parquet")
    released.add(playalike.read(plays.table.filter(player="ana").with_columns(player=pl.lit("cy"))))
    released.save(tmp_path / "more")
    assert cli("forget", "ana", tmp_path / "more").status == 0
    left = playalike.load(tmp_path / "more").memoryless
    assert left.players == ["bo", "cy"]
    assert np.array_equal(left.tensors["vectors"], released.memoryless.tensors["vectors"][[0, 2, 3]])


def test_the_manuals_example_runs(clones, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs/reference/export.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    for each in (clones, playalike.clone(log("gun"), method="graph", holdout=0)):
        playalike.export(each, "ana.onnx")
        exec(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[-1], names := {})
        assert np.isfinite(names["inputs"]["last_action"]).all()


def test_the_command_says_how_to_wire_the_file(clones, tmp_path, cli):
    clones.save(tmp_path)
    run = cli("export", tmp_path, "--player", "ana", "--target", "unity", "-o", tmp_path / "ana.onnx")
    assert "obs_0 [batch, 2]: offset, light (0=green, 1=red)" in run.out
    assert "the sizes 4, 2" in run.out
    assert "needs ML-Agents 3.0.0-exp.1 or later" in run.out
    run = cli("export", tmp_path, "--target", "godot", "-o", tmp_path / "ana.onnx")
    assert re.search("Sync node's Action Repeat.* 1 by default.*--target gdscript", " ".join(run.out.split()))
    about = json.loads(
        cli("export", tmp_path, "--player", "population", "-o", tmp_path / "all.onnx", "--json").out
    )
    assert (about["player"], list(about["inputs"])[:2]) == ("population", ["observation", "last_action"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"player": "anna"}, 'Did you mean "ana"'),
        ({"target": "unreal"}, "onnx, unity, godot"),
        ({"seat": 4}, 'no seat "4"'),
        ({"setup": {"map": 1}}, 'no set-up field "map"'),
        ({"target": "godot", "outcomes": True}, "no memory"),
        ({"target": "godot", "sizes": [2, 4, 2]}, "as in 1, 4, 1, 2"),
        ({"target": "godot", "sizes": [1, 3, 1, 2]}, "do not fit"),
        ({"target": "unity", "sizes": [3, 2]}, "at least 4, 2"),
        ({"path": "clones.safetensors"}, "ends in .onnx"),
    ],
)
def test_a_bad_request_writes_nothing(clones, given, message, tmp_path):
    with pytest.raises(InputError, match=message):
        playalike.export(clones, **given | {"path": tmp_path / given.get("path", "clone.onnx")})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("ExpertHallway", [[105], [3]]),
        ("ExpertGridWorld", [[3, 64, 84]]),
        ("testdcvis", [[3, 84, 84], [0]]),
        ("testhybridvis", [[3, 84, 84], [1]]),
    ],
)
def test_a_demo_becomes_a_model_for_its_own_scene_in_two_commands(name, shapes, samples, tmp_path, cli):
    demo, model = samples / "mlagents-demo" / f"{name}.demo", tmp_path / "model.onnx"
    with briefly():
        assert cli("clone", demo, "-o", tmp_path, "--minutes", 0, "--set", "effort=0.1").status == 0
    assert cli("export", tmp_path, "--target", "unity", "-o", model).status == 0
    session = Session(model)
    assert [one.shape[1:] for key, one in session.inputs.items() if key.startswith("obs")] == shapes
    assert session(**session.zeros())["version_number"] == [3]
    if name == "ExpertHallway":
        plays = playalike.read(demo)
        memory, seen, hits = session.zeros().get("recurrent_in"), plays.array("obs"), []
        for row, played in zip(seen[:300, None], plays.array("act"), strict=False):
            out = session(
                obs_0=row[:, :105], obs_1=row[:, 105:], action_masks=np.ones((1, 5)), recurrent_in=memory
            )
            memory, hits = (
                out.get("recurrent_out"),
                [*hits, out["deterministic_discrete_actions"][0] == played],
            )
        assert np.mean(hits) > np.unique(plays.array("act")[:300], return_counts=True)[1].max() / 300
