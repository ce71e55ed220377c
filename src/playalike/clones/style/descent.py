"""The style network's loss and its steps downhill, compiled by JAX."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from playalike.clones.style.batches import Batch
from playalike.clones.style.network import FIXED, Array, Network, Weights

WARM_UP_STEPS = 50
COOLING = 0.8
"""The share of the learning rate that is gone by the last step allowed."""
PRUNING_SHARE = 0.3
"""The lasso grows over this share of the steps, so that subtle inputs can first prove useful."""
RULED_OUT = -1e9
NOISE_ROWS = 2048


class State(NamedTuple):
    weights: Weights
    average: Weights
    moments: Any

    @classmethod
    def of(cls, weights: Weights) -> "State":
        zeros = {name: np.zeros_like(value) for name, value in weights.items()}
        state: State = jax.device_put(
            cls(weights, weights, optax.ScaleByAdamState(np.int32(0), zeros, zeros))
        )
        return state


class Pace(NamedTuple):
    rate: float
    decay: float
    lasso: float
    averaging: float
    steps: float


class Noise(NamedTuple):
    """Slices of one pool of dropout cost far less than drawing afresh at every step."""

    pools: Sequence[Array]
    """For the features and for each layer."""
    lapses: Array


class Luck(NamedTuple):
    """For each step, where its slice of each pool starts, and each row's lapse."""

    starts: Array
    lapses: Array


def dropout_pool(width: int, share: float, rng: np.random.Generator) -> Array:
    return (rng.random((NOISE_ROWS, width), np.float32) >= share) / np.float32(1 - share)


def losses(
    network: Network, weights: Weights, batch: Batch, vectors: Array, noise: Sequence[Array] | None = None
) -> Array:
    features, flags = batch.features * weights["reach"], batch.flags.astype(jnp.float32)
    hidden = network.hidden(jnp, weights, features, vectors, noise)
    total = jnp.zeros(len(features))
    for head in range(len(network.code.heads)):
        logits = network.logits(jnp, weights, head, features, hidden, flags)
        if batch.allowed.shape[1]:
            logits = jnp.where(network.code.legal(head, batch.allowed), logits, RULED_OUT)
        played = jax.nn.one_hot(batch.combinations[:, head], logits.shape[1])
        total -= (jax.nn.log_softmax(logits) * played).sum(axis=1)
    return total


@partial(jax.jit, static_argnums=0)
def mean_loss(network: Network, weights: Weights, batch: Batch) -> Array:
    return losses(network, weights, batch, weights["vectors"][batch.players]).mean()


@partial(jax.jit, static_argnums=0)
def descend(network: Network, state: State, batches: Batch, luck: Luck, noise: Noise, pace: Pace) -> State:
    """A step of AdamW for each batch."""

    def step(state: State, given: tuple[Batch, Luck]) -> tuple[State, None]:
        batch, luck = given
        batch = batch._replace(features=batch.features * noise.lapses[luck.lapses])
        dropout = [
            jax.lax.dynamic_slice_in_dim(pool, start, len(batch.players))
            for pool, start in zip(noise.pools, luck.starts, strict=True)
        ]
        count = state.moments.count + 1
        lasso = pace.lasso * jnp.minimum(count / pace.steps / PRUNING_SHARE, 1)
        rate = pace.rate * jnp.minimum(count / WARM_UP_STEPS, 1) * (1 - COOLING * count / pace.steps)
        fixed = {name: state.weights[name] for name in FIXED}

        def cost(weights: Weights) -> Array:
            loss = losses(network, weights | fixed, batch, weights["vectors"][batch.players], dropout).mean()
            return loss + lasso * network.reliance(jnp, weights)

        updates, moments = optax.scale_by_adam(b2=0.99).update(jax.grad(cost)(state.weights), state.moments)
        weights = {
            name: value - rate * (updates[name] + (0 if name.endswith("bias") else pace.decay * value))
            for name, value in state.weights.items()
        }
        average = optax.incremental_update(
            weights, state.average, jnp.maximum(pace.averaging, 4 / (count + 4))
        )
        return State(weights | fixed, average | fixed, moments), None

    return jax.lax.scan(step, state, (batches, luck))[0]
