"""Maps through convolutions into one recurrent branch, numbers into another, and the two joined, in JAX.

A network has the branches that it is given inputs for. Arrays start with [states, seats].
"""

from typing import TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax

from playalike.judge.maps.sequences import DARKEST
from playalike.nn.layers import Array, Weights, dense, init_dense, init_gru, relu
from playalike.nn.trainer import unroll_gru

Inputs: TypeAlias = dict[str, Array]

MAPS, NUMBERS = "maps", "numbers"
FILTERS, HIDDEN = 16, 32
MOST_CELLS = 64
"""A larger map is read in patches of two cells by two, at a quarter of the cost."""
CHANGE_GAIN = 3.0


def init_weights(rng: np.random.Generator, inputs: Inputs) -> Weights:
    sizes = {"join": (HIDDEN * len(inputs), HIDDEN), "score": (HIDDEN, 1)}
    if MAPS in inputs:
        *_, rows, columns, layers = inputs[MAPS].shape
        sizes["patches"] = 2 * layers * _patch(rows, columns) ** 2, FILTERS
        sizes["surroundings"] = 9 * FILTERS, HIDDEN
    if NUMBERS in inputs:
        sizes["mix"] = inputs[NUMBERS].shape[-1], HIDDEN
    weights: Weights = {}
    for name, size in sizes.items():
        weights |= init_dense(rng, name, *size)
    for branch in sorted(inputs):
        weights |= init_gru(rng, branch, HIDDEN, HIDDEN)
    return weights


@jax.jit
def score(weights: Weights, inputs: Inputs, present: Array) -> Array:
    """[seats]: the higher, the more like a bot. The maps have one state more, from before the first."""
    readers = {MAPS: _read_maps, NUMBERS: _read_numbers}
    branches = [unroll_gru(weights, name, readers[name](weights, inputs[name])) for name in sorted(inputs)]
    joined = relu(jnp, dense(weights, "join", jnp.concatenate(branches, axis=-1)))
    # The padding comes last and is left out of the mean, so that its length says nothing.
    return 4 * jnp.mean(dense(weights, "score", joined)[..., 0], axis=0, where=present)


def loss(weights: Weights, batch: tuple[Inputs, Array], bots: Array) -> tuple[Array, None]:
    return optax.sigmoid_binary_cross_entropy(score(weights, *batch), bots.astype(float)).mean(), None


def _patch(rows: int, columns: int) -> int:
    return 1 if rows * columns <= MOST_CELLS else 2


def _read_numbers(weights: Weights, numbers: Array) -> Array:
    return relu(jnp, dense(weights, "mix", numbers))


def _read_maps(weights: Weights, shades: Array) -> Array:
    """Two convolutions, and the most that each filter finds anywhere."""
    states, seats, rows, columns, _ = shades.shape
    side = _patch(rows, columns)
    shades = jnp.pad(shades, ((0, 0), (0, 0), (0, -rows % side), (0, -columns % side), (0, 0)))
    rows, columns = shades.shape[2] // side, shades.shape[3] // side
    patches = shades.reshape(states, seats, rows, side, columns, -1).swapaxes(3, 4)
    maps = patches.reshape(states, seats, rows, columns, -1) / DARKEST
    # A few hundred seats are too few to learn from that a move is the difference between two maps.
    seen = jnp.concatenate([maps[1:], CHANGE_GAIN * (maps[1:] - maps[:-1])], axis=-1)
    near = relu(jnp, dense(weights, "patches", seen)).reshape(-1, rows, columns, FILTERS)
    near = jnp.pad(near, ((0, 0), (1, 1), (1, 1), (0, 0)))
    # As a product of matrices, since the gradient of JAX's own convolution is slow on a CPU.
    around = [
        near[:, row : row + rows : 2, column : column + columns : 2] for row, column in np.ndindex(3, 3)
    ]
    wide = dense(weights, "surroundings", jnp.concatenate(around, axis=-1))
    found = relu(jnp, wide.reshape(len(near), -1, HIDDEN).max(axis=1))
    return found.reshape(states - 1, seats, HIDDEN)
