"""Traced graphs in ONNX Runtime, against NumPy."""

import numpy as np
import pytest
from array_functions import CASES, WIDTHS, make_inputs
from exported import onnxruntime

from playalike.clones.export.file import serialised
from playalike.nn.tracing import Tensor, given


@pytest.mark.parametrize("name", CASES)
def test_each_operator_means_in_onnx_what_it_does_in_numpy(name):
    inputs, arrays = [given(f"in{at}", width) for at, width in enumerate(WIDTHS)], make_inputs(5)
    pairs = zip(CASES[name](*inputs), CASES[name](*arrays), strict=True)
    traced, expected = zip(*(pair for pair in pairs if isinstance(pair[0], Tensor)), strict=True)
    model = serialised(inputs, {f"out{at}": tensor for at, tensor in enumerate(traced)}, {})
    found = onnxruntime.InferenceSession(model).run(None, {f"in{at}": x for at, x in enumerate(arrays)})
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, 2e-5, 2e-5)
