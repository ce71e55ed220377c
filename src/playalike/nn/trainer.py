"""The one trainer: AdamW over a stack of batches, compiled by JAX, for any loss."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax

from playalike.core.jit.cache import make_folder
from playalike.nn.layers import Array, Weights, dense, gru_step

Loss: TypeAlias = Callable[[Weights, Any, Any], tuple[Array, Any]]
"""From the weights, one batch and what all batches share, to the loss and anything else that is wanted.

It is compiled once for all that equal it, so it is a plain function or a frozen dataclass.
"""

NOISE_ROWS = 2048
MOST_CACHED_BYTES = 2**28

_ADAM = optax.scale_by_adam(b2=0.99)

# Compiled code is kept between runs, unless the user has their own place for it.
# Tuning once hung under JAX 0.4 with a filled cache, so older versions go without.
_CAN_CACHE = jax.__version_info__ >= (0, 10)
_users_folder = jax.config.jax_compilation_cache_dir  # type: ignore[attr-defined]
if _CAN_CACHE and _users_folder is None and (_folder := make_folder("jax")):
    jax.config.update("jax_compilation_cache_dir", str(_folder))
    jax.config.update("jax_compilation_cache_max_size", MOST_CACHED_BYTES)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)


class TrainState(NamedTuple):
    weights: Weights
    moments: Any
    average: Weights | None = None
    """Of the recent weights, which acts like an ensemble."""

    @classmethod
    def of(cls, weights: Weights, averaged: bool = False) -> Self:
        zeros = {name: np.zeros(value.shape, np.float32) for name, value in weights.items()}
        moments = optax.ScaleByAdamState(np.int32(0), zeros, zeros)
        state: Self = jax.device_put(cls(weights, moments, weights if averaged else None))
        return state

    def result(self) -> Weights:
        """In NumPy's arrays."""
        return {name: np.array(value) for name, value in (self.average or self.weights).items()}


class Schedule(NamedTuple):
    """Its numbers may change from call to call without compiling again."""

    rate: float
    decay: float = 0.0
    """Of all weights but the biases."""
    clip: float = 1.0
    """The longest that the gradient may be."""
    warm_up: float = 1.0
    """In steps."""
    cooling: float = 0.0
    """The share of the rate that is lost with each step."""
    averaging: float = 1.0
    """The latest step's share of the average."""


@partial(jax.jit, static_argnums=0)
def train(
    loss: Loss, state: TrainState, batches: Any, shared: Any, schedule: Schedule
) -> tuple[TrainState, Any]:
    """A step for each batch along the first axis. Also gives the loss's other results, stacked."""

    def step(state: TrainState, batch: Any) -> tuple[TrainState, Any]:
        gradient, results = jax.grad(loss, has_aux=True)(state.weights, batch, shared)
        length = jnp.sqrt(sum(jnp.vdot(part, part) for part in gradient.values()))
        shrink = schedule.clip / jnp.maximum(length, schedule.clip)
        updates, moments = _ADAM.update(
            {name: part * shrink for name, part in gradient.items()}, state.moments
        )
        count = moments.count
        rate = schedule.rate * jnp.minimum(count / schedule.warm_up, 1) * (1 - schedule.cooling * count)
        weights = {
            name: value - rate * (updates[name] + (0 if name.endswith("bias") else schedule.decay * value))
            for name, value in state.weights.items()
        }
        share = jnp.maximum(schedule.averaging, 4 / (count + 4))
        average = state.average and optax.incremental_update(weights, state.average, share)
        return TrainState(weights, moments, average), results

    return jax.lax.scan(step, state, batches)


def unroll_gru(
    weights: Weights, name: str, inputs: Array, state: Array | None = None, kept: Array | None = None
) -> Array:
    """The states for inputs of [steps, sequences, width]. Where `kept` is 0, a sequence starts afresh."""

    def step(state: Array, given: tuple[Array, Array | None]) -> tuple[Array, Array]:
        gates, kept = given
        state = gru_step(jnp, weights, name, state if kept is None else state * kept[:, None], gates)
        return state, state

    if state is None:
        state = jnp.zeros((inputs.shape[1], len(weights[f"{name}.state"])))
    return jax.lax.scan(step, state, (dense(weights, f"{name}.input", inputs), kept))[1]


def dropout_pool(width: int, share: float, rng: np.random.Generator) -> Array:
    """Slices of one pool of dropout cost far less than drawing afresh at every step."""
    return (rng.random((NOISE_ROWS, width), np.float32) >= share) / np.float32(1 - share)
