"""Exports against what ML-Agents' runtimes import, and against the extra row that ends its episodes."""

import re
from dataclasses import replace

import numpy as np
import onnx
import pytest
from clones.export.raw_logs import PLAYER, cloned
from exported import OPERATORS, Session

import playalike
from playalike.clones.export import unity
from playalike.clones.export.exporting import seated
from playalike.core.spec import Sensor
from playalike.nn import tracing

CASES = [("hunt", "tuned"), ("errands", "style"), ("errands", "dpbm"), ("errands", "graph")]


@pytest.fixture(scope="module")
def sections(samples):
    text = (samples / "engine-contracts" / "unity_operators.txt").read_text()
    return dict(re.findall(r"^\[(.*)\]\n([^\[]*)", text, re.MULTILINE))


def imported_by(runtime, sections):
    """For each of its releases."""
    found = [set(names.split()) for title, names in sections.items() if f"importer: {runtime}" in title]
    assert found
    return found


def test_sentis_has_every_operator_that_can_be_traced_and_barracuda_lacks_three(sections):
    every = OPERATORS.union(
        *(ops.values() for ops in (tracing.ARITHMETIC, tracing.COMPARISONS, tracing.LOGIC))
    )
    assert [every - known for known in imported_by("all of Sentis", sections)] == [set()]
    assert [every - known for known in imported_by("Barracuda", sections)] == [unity.NOT_IN_BARRACUDA] * 2


@pytest.mark.parametrize(("log", "method"), CASES)
def test_every_export_fits_sentis_and_says_what_barracuda_lacks(log, method, sections, tmp_path):
    table = sections["Sentis 2.1.0 table: operator | CPU | GPUCompute | GPUPixel"]
    backends = {name: rest for name, *rest in (row.split(" | ") for row in table.strip().splitlines())}
    for options in [{}, {"target": "godot"}, {"target": "unity"}, {"target": "unity", "outcomes": True}]:
        about = playalike.export(cloned(log, method), tmp_path / "clone.onnx", **options)
        graph = onnx.shape_inference.infer_shapes(onnx.load(tmp_path / "clone.onnx")).graph
        used = {node.op_type for node in graph.node}
        assert used <= imported_by("all of Sentis", sections)[0]
        types = {one.name: one.type.tensor_type.elem_type for one in (*graph.input, *graph.value_info)}
        types |= {one.name: one.data_type for one in graph.initializer}
        for node in graph.node:
            kind = "float" if types[node.input[0]] == onnx.TensorProto.FLOAT else "int"
            assert all(kind in taken or taken == "-" for taken in backends[node.op_type]), node.name
        if about["target"] == "unity":
            (advice,) = about["advice"]
            for known in imported_by("Barracuda", sections):
                assert advice.endswith(f"Barracuda lacks {', '.join(sorted(used - known))}.")


def last_probabilities(session, rows):
    """After these rows, from a cleared memory."""
    given = session.zeros()
    given["action_masks"] += 1
    for row in rows:
        out = session(**given | row)
        given["recurrent_in"] = out["recurrent_out"]
    return out["probabilities"]


@pytest.mark.parametrize("has_camera", [False, True])
def test_the_row_that_ends_an_episode_is_not_remembered(has_camera, monkeypatch):
    clone = replace(seated(cloned("errands").model, playalike.Seat(PLAYER, 0, {})), has_outcomes=False)
    first, done = {"obs_0": [[2, 6, 1]]}, {"obs_0": [[0, 0, 0]]}
    if has_camera:
        camera = Sensor("camera", (3, 4, 4), is_image=True)
        monkeypatch.setitem(vars(clone.code), "spec", replace(clone.code.spec, sensors=(camera,)))
        picture = np.ones((1, *camera.shape))
        first, done = ({"obs_0": picture * light, "obs_1": first["obs_0"]} for light in (1, 0))
    session = Session(unity.wired(clone, with_probabilities=True))
    fresh = last_probabilities(session, [first])
    assert np.array_equal(last_probabilities(session, [done, first]), fresh)
    # Only one such row is passed over, since a game may really start with zeros and stay there.
    for remembered in ([first], [done, done], [first, done]):
        assert np.abs(last_probabilities(session, [*remembered, first]) - fresh).max() > 1e-3
