"""The small network of the critic and of the discriminator."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from playalike.nn.layers import Array, Weights, dense, gelu, init_dense, init_matrix

BLOCK = 1024


def initial(features: int, extras: int, width: int, outputs: int, rng: np.random.Generator) -> Weights:
    return (
        init_dense(rng, "first", features, width)
        | {"first.extras": init_matrix(rng, extras, width)}
        | init_dense(rng, "second", width, width)
        | init_dense(rng, "last", width, outputs, 0.1)
    )


def outputs(weights: Weights, features: Array, extras: Array) -> Array:
    """`extras` are a few inputs that would be lost among the many features, so they count double."""
    hidden = gelu(jnp, dense(weights, "first", features) + 2 * extras @ weights["first.extras"])
    return dense(weights, "last", hidden + gelu(jnp, dense(weights, "second", hidden)))


def in_blocks(function: Any, *arrays: Any) -> Any:
    """A function of rows, a block at a time, which stays in the processor's cache."""
    blocks = jax.tree.map(lambda array: array.reshape(len(array) // BLOCK, BLOCK, *array.shape[1:]), arrays)
    results = jax.lax.map(lambda block: function(*block), blocks)
    return jax.tree.map(lambda array: array.reshape(-1, *array.shape[2:]), results)
