"""A policy's recurrent state: a GRU, and a delay line of what was seen at each of the last decisions."""

from types import ModuleType

import numpy as np

from playalike.nn.layers import Array, Weights, dense, gelu, gru_step, init_dense, init_gru, softmax

SUMMARY = UNITS = 32
LAGS, ECHO = 20, 12
"""The delay line keeps `ECHO` numbers of each of the last `LAGS` decisions, the present one first."""

STATE = UNITS + LAGS * ECHO
DELAY_GAIN = 6.0
"""Makes the choice among lags learn quickly enough to become sharp."""


def init_memory(rng: np.random.Generator, inputs: int) -> Weights:
    weights = init_dense(rng, "memory.summary", inputs, SUMMARY + ECHO) | init_gru(
        rng, "memory", SUMMARY, UNITS
    )
    # Update gates start from nearly shut to half open, so that some units remember for long.
    weights["memory.input.bias"][:UNITS] = np.linspace(-4, 0, UNITS)
    return weights


def prepare_memory(xp: ModuleType, weights: Weights, inputs: Array) -> Array:
    """All of a step that does not depend on the state, which a sequence can do for its rows at once."""
    summary = dense(weights, "memory.summary", inputs)
    gates = dense(weights, "memory.input", gelu(xp, summary[:, :SUMMARY]))
    return xp.concatenate([gates, summary[:, SUMMARY:]], axis=1)


def step_memory(xp: ModuleType, weights: Weights, state: Array, prepared: Array) -> Array:
    units = gru_step(xp, weights, "memory", state[:, :UNITS], prepared[:, :-ECHO])
    return xp.concatenate([units, prepared[:, -ECHO:], state[:, UNITS:-ECHO]], axis=1)


def recall(xp: ModuleType, weights: Weights, state: Array, vectors: Array) -> Array:
    """The GRU's units, and what was seen as long ago as this player takes to react."""
    lags = softmax(xp, DELAY_GAIN * dense(weights, "delay", vectors))
    delayed = (state[:, UNITS:].reshape(-1, LAGS, ECHO) * lags[:, :, None]).sum(axis=1)
    return xp.concatenate([state[:, :UNITS], delayed], axis=1)
