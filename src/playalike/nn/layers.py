"""Layers as pure functions over an array namespace `xp`: JAX trains them, and NumPy plays or traces them.

Weights are one flat dict. A layer called `name` keeps its matrix there, and its bias at `name.bias`.
"""

from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
Weights: TypeAlias = dict[str, Array]

RULED_OUT = -1e9
"""The logit of what cannot be. It is finite, so that no gradient or graph ever holds NaN."""


def init_matrix(rng: np.random.Generator, inputs: int, outputs: int, gain: float = 1.0) -> Array:
    return (rng.normal(size=(inputs, outputs)) * gain / np.sqrt(max(inputs, 1))).astype(np.float32)


def init_dense(rng: np.random.Generator, name: str, inputs: int, outputs: int, gain: float = 1.0) -> Weights:
    return {name: init_matrix(rng, inputs, outputs, gain), f"{name}.bias": np.zeros(outputs, np.float32)}


def dense(weights: Weights, name: str, inputs: Array) -> Array:
    # As one matrix product, which is much faster on a CPU than a stack of them.
    flat = inputs if len(inputs.shape) == 2 else inputs.reshape(-1, inputs.shape[-1])
    outputs = flat @ weights[name] + weights[f"{name}.bias"]
    return outputs if flat is inputs else outputs.reshape(-1, *inputs.shape[1:-1], outputs.shape[-1])


def sigmoid(xp: ModuleType, x: Array) -> Array:
    """By way of tanh, which cannot overflow."""
    return 0.5 + 0.5 * xp.tanh(0.5 * x)


def gelu(xp: ModuleType, x: Array) -> Array:
    """Close to GELU, from operations that every ONNX runtime has."""
    return x * (0.5 + 0.5 * xp.tanh(0.8 * x))


def relu(xp: ModuleType, x: Array) -> Array:
    return xp.maximum(x, 0)


def softmax(xp: ModuleType, logits: Array, axis: int = -1) -> Array:
    shares = xp.exp(logits - logits.max(axis=axis, keepdims=True))
    return shares / shares.sum(axis=axis, keepdims=True)


def logsumexp(xp: ModuleType, logits: Array) -> Array:
    """Over the last axis, which is kept."""
    best = logits.max(axis=-1, keepdims=True)
    return best + xp.log(xp.exp(logits - best).sum(axis=-1, keepdims=True))


def squash(xp: ModuleType, x: Array) -> Array:
    """asinh: close to linear near zero, and gentle with outliers."""
    size = xp.minimum(xp.abs(x), 1e9)
    return xp.sign(x) * xp.log(size + xp.sqrt(size * size + 1))


def init_gru(rng: np.random.Generator, name: str, inputs: int, units: int) -> Weights:
    return init_dense(rng, f"{name}.input", inputs, 3 * units) | init_dense(
        rng, f"{name}.state", units, 3 * units
    )


def gru_step(xp: ModuleType, weights: Weights, name: str, state: Array, gates: Array) -> Array:
    """The next state. `gates` is the `name.input` layer's output, which a sequence gets in one product."""
    units, own = state.shape[-1], dense(weights, f"{name}.state", state)
    opened = sigmoid(xp, gates[:, : 2 * units] + own[:, : 2 * units])
    candidate = xp.tanh(gates[:, 2 * units :] + opened[:, units:] * own[:, 2 * units :])
    return state + opened[:, :units] * (candidate - state)
