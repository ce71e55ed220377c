"""The small network of the critic and of the discriminator, and the step by which anything here learns."""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax

from playalike.clones.style.network import Array, Weights, activation

BLOCK = 1024
_ADAM = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.99))


class Learnt(NamedTuple):
    weights: Weights
    moments: Any

    @classmethod
    def of(cls, weights: Weights) -> Self:
        weights = jax.device_put(weights)
        return cls(weights, _ADAM.init(weights))

    def stepped(self, gradient: Weights, rate: Array, decay: float = 0.0) -> "Learnt":
        updates, moments = _ADAM.update(gradient, self.moments)
        weights = jax.tree.map(lambda old, update: old - rate * (update + decay * old), self.weights, updates)
        return Learnt(weights, moments)


def initial(features: int, extras: int, width: int, outputs: int, rng: np.random.Generator) -> Weights:
    def normal(rows: int, columns: int, spread: float = 1.0) -> Array:
        return (rng.normal(size=(rows, columns)) * spread / np.sqrt(rows)).astype(np.float32)

    return {
        "first": normal(features, width),
        "first.extras": normal(extras, width),
        "first.bias": np.zeros(width, np.float32),
        "second": normal(width, width),
        "second.bias": np.zeros(width, np.float32),
        "last": normal(width, outputs, 0.1),
        "last.bias": np.zeros(outputs, np.float32),
    }


def outputs(weights: Weights, features: Array, extras: Array) -> Array:
    """`extras` are a few inputs that would be lost among the many features, so they count double."""
    first = features @ weights["first"] + 2 * extras @ weights["first.extras"] + weights["first.bias"]
    hidden = activation(jnp, first)
    hidden += activation(jnp, hidden @ weights["second"] + weights["second.bias"])
    return hidden @ weights["last"] + weights["last.bias"]


def in_blocks(function: Any, *arrays: Any) -> Any:
    """A function of rows, a block at a time, which stays in the processor's cache."""
    blocks = jax.tree.map(lambda array: array.reshape(len(array) // BLOCK, BLOCK, *array.shape[1:]), arrays)
    results = jax.lax.map(lambda block: function(*block), blocks)
    return jax.tree.map(lambda array: array.reshape(-1, *array.shape[2:]), results)
