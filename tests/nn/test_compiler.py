"""Compiled graphs against NumPy, which runs the very same functions."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from array_functions import CASES, WIDTHS, make_inputs, make_random_function

from playalike.nn.compiler import compile_function
from playalike.nn.interpreter import OPS
from playalike.nn.layers import dense, gelu, init_dense, sigmoid
from playalike.nn.tracing import entries, uniform, zeros

# One by one, a part of a block, and whole blocks with some left over.
ROWS = (0, 1, 7, 34)


def assert_agrees(function, tolerance=2e-5, varying=None):
    compiled = compile_function(function, *WIDTHS, varying=varying)
    for rows in ROWS:
        inputs = make_inputs(rows)
        for ours, theirs in zip(compiled(*inputs), function(*inputs), strict=True):
            assert ours.dtype == np.float32
            assert ours.shape == (rows, theirs.shape[-1])
            np.testing.assert_allclose(ours, np.broadcast_to(theirs, ours.shape), tolerance, tolerance)


def list_ops(function, *widths):
    return [OPS[op] for op in compile_function(function, *widths).program.instructions["op"]]


@pytest.mark.parametrize("name", CASES)
def test_each_operator_agrees_with_numpy(name):
    assert_agrees(CASES[name])


def test_the_cases_use_every_instruction():
    """A row's own matrix needs a seat, so it is tested with personal clones."""
    assert {op for function in CASES.values() for op in list_ops(function, *WIDTHS)} == {*OPS} - {"MatMulOwn"}


@pytest.mark.parametrize("seed", range(60))
def test_random_graphs_agree_with_numpy(seed):
    assert_agrees(make_random_function(seed), 2e-4, varying=seed % (len(WIDTHS) + 1))


def test_what_depends_on_steady_inputs_alone_comes_first_and_takes_the_bias():
    rng = np.random.default_rng(0)
    shared, own, bias = (rng.normal(size=shape).astype(np.float32) for shape in ((40, 70), (3, 70), 70))

    def function(x, vector):
        return (x @ shared + bias + np.tanh(vector) @ own,)

    compiled = compile_function(function, 40, 3, varying=1)
    assert [OPS[op] for op in compiled.program.instructions["op"]] == ["Tanh", "MatMul", "MatMul"]
    assert compiled.program.steady == 2
    inputs = rng.normal(size=(2, 40)), rng.normal(size=(2, 3))
    np.testing.assert_allclose(compiled(*inputs), function(*inputs), atol=1e-4)

    def with_unused_sum(x, vector):
        steady, other = vector @ own, x @ shared + bias
        return (np.concatenate([np.tanh(other), steady, steady + other], axis=1)[:, :140],)

    found = compile_function(with_unused_sum, 40, 3, varying=1)(*inputs)
    np.testing.assert_allclose(found, with_unused_sum(*inputs), atol=1e-4)


@pytest.mark.parametrize(
    ("function", "low", "high"),
    [
        (np.exp, -87, 88),
        (np.log, 1e-3, 10),
        (lambda x: np.log(np.exp(x)), -80, 80),
        (np.tanh, -50, 50),
        (np.sin, -3000, 3000),
        (np.cos, -3000, 3000),
        (np.arctan, -30, 30),
        (lambda x: gelu(np, x), -100, 100),
        (lambda x: sigmoid(np, x), -200, 200),
    ],
)
def test_fast_functions_are_accurate(function, low, high):
    x = np.linspace(low, high, 200_000, dtype=np.float32).reshape(-1, 10)
    [ours] = compile_function(lambda x: (function(x),), 10)(x)
    np.testing.assert_allclose(ours, function(x.astype(float)), 1e-6, 0 if function is np.exp else 1e-6)


@pytest.mark.parametrize("rows", [1, 16])
def test_infinity_and_nan_are_as_in_numpy(rows):
    def function(x):
        unary = (np.exp, np.log, np.tanh, np.arctan, np.sqrt, np.sign, np.floor, np.isnan)
        binary = (np.maximum, np.minimum, np.less, np.greater_equal, np.equal, np.not_equal, np.divide)
        whole = [
            x.max(axis=1, keepdims=True),
            x[:, :2].sum(axis=1, keepdims=True),
            np.where(abs(x) < 3e38, x, 0),
        ]
        return [*(f(x) for f in unary), *(f(x, x[:, ::-1]) for f in binary), *whole]

    x = np.tile(np.float32([-np.inf, -3e38, np.nan, -1, 0, 1, 3e38, np.inf]), (rows, 1))
    with np.errstate(all="ignore"):
        for ours, theirs in zip(compile_function(function, 8)(x), function(x), strict=True):
            np.testing.assert_allclose(ours, theirs, 1e-6, 1e-7)


@pytest.mark.parametrize("rows", [1, 16])
def test_indices_are_clamped(rows):
    def function(x, places):
        return entries(np.arange(10, 14), places), np.take_along_axis(x, places.astype(int), axis=1)

    places = np.tile([-np.inf, -1, np.nan, 1.9, 4, 1e30, np.inf], (rows, 1))
    for found in compile_function(function, 4, 7)(np.tile([10, 11, 12, 13], (rows, 1)), places):
        assert found.tolist() == [[10, 10, 10, 11, 13, 13, 13]] * rows


def test_a_row_that_is_not_finite_spoils_no_other():
    compiled, inputs = compile_function(make_random_function(0), *WIDTHS), make_inputs(34)
    before = np.hstack(compiled(*inputs))
    for array in inputs:
        array[::2] = np.nan
    np.testing.assert_array_equal(np.hstack(compiled(*inputs))[1::2], before[1::2])


def test_a_layer_is_two_instructions():
    weights = init_dense(np.random.default_rng(0), "layer", 5, 9) | {"layer.bias": np.arange(9)}
    assert list_ops(lambda x: (gelu(np, dense(weights, "layer", x)),), 5) == ["MatMul", "Swish"]


def test_nothing_is_done_twice_or_for_nothing():
    def function(x):
        unused, constant = np.sin(x), np.exp(zeros(x, 4))
        moved = np.concatenate([x, unused], axis=1).reshape(-1, 4, 4)[:, 1]
        return np.tanh(moved * constant), np.where(constant > 0, np.tanh(x[:, 4:]), 0)

    assert list_ops(function, 8) == ["Tanh"]


def test_threads_and_copies_get_the_same():
    compiled, inputs = compile_function(make_random_function(1), *WIDTHS), make_inputs(2000)
    copies = [compiled, pickle.loads(pickle.dumps(compiled))] * 4
    with ThreadPoolExecutor(4) as threads:
        for outputs in threads.map(lambda copy: np.hstack(copy(*inputs)), copies):
            np.testing.assert_array_equal(outputs, np.hstack(compiled(*inputs)))


@pytest.mark.parametrize("shapes", [[(3, 2)], [(3, 2), (3, 2)], [(3, 2), (4, 1)], [(3, 2), (3,)]])
def test_arrays_that_do_not_fit_are_refused(shapes):
    with pytest.raises(ValueError, match="widths"):
        compile_function(lambda x, y: (x + y,), 2, 1)(*map(np.zeros, shapes))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x.reshape(-1, 2), r"\[batch, columns\]"),
        (lambda x: uniform(x, 1), "cannot be compiled"),
        (lambda x: x[0], "keep the batch"),
        (lambda x: x.sum(axis=0), "is the batch"),
        (lambda x: x + x[:, :, None], "across the batch"),
        (lambda x: x.reshape(-1, 3), "cannot be reshaped"),
        (lambda x: x if x else -x, "cannot branch"),
        (lambda x: np.take(np.arange(3), x), "use `entries`"),
    ],
)
def test_what_cannot_be_traced_or_compiled_is_refused(function, message):
    with pytest.raises((ValueError, IndexError, TypeError), match=message):
        compile_function(lambda x: (function(x),), 4)


def test_compiling_loads_neither_onnx_nor_jax():
    code = "import sys, playalike.nn.compiler; assert not {'onnx', 'jax'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
