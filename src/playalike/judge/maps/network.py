"""Maps through convolutions into one recurrent branch, numbers into another, and the two joined, in JAX.

A network has the branches that it is given inputs for. Arrays start with [states, seats].
"""

from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax

from playalike.judge.maps.views import DARKEST

Array: TypeAlias = Any
Arrays: TypeAlias = dict[str, Array]
State: TypeAlias = tuple[Arrays, Any]

MAPS, NUMBERS = "maps", "numbers"
FILTERS, HIDDEN = 16, 32
MOST_CELLS = 64
"""A larger map is read in patches of two cells by two, at a quarter of the cost."""
CHANGE_GAIN = 3.0
RATE, DECAY = 0.01, 0.1
# One long vector compiles much sooner than twenty arrays.
_OPTIMISER = optax.flatten(optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(RATE, weight_decay=DECAY)))


def start(inputs: Arrays, rng: np.random.Generator) -> State:
    sizes = {"join": (HIDDEN * len(inputs), HIDDEN), "score": (HIDDEN, 1)}
    if MAPS in inputs:
        *_, rows, columns, layers = inputs[MAPS].shape
        sizes["patches"] = 2 * layers * _patch(rows, columns) ** 2, FILTERS
        sizes["surroundings"] = 9 * FILTERS, HIDDEN
    if NUMBERS in inputs:
        sizes["mix"] = inputs[NUMBERS].shape[-1], HIDDEN
    for branch in sorted(inputs):
        sizes[f"{branch}.input"] = sizes[f"{branch}.state"] = HIDDEN, 3 * HIDDEN
    weights = {}
    for name, size in sizes.items():
        weights[name] = rng.normal(0, size[0] ** -0.5, size).astype(np.float32)
        weights[f"{name}.bias"] = np.zeros(size[1], np.float32)
    return weights, _OPTIMISER.init(weights)


@jax.jit
def score(weights: Arrays, inputs: Arrays, present: Array) -> Array:
    """[seats]: the higher, the more like a bot. The maps have one state more, from before the first."""
    readers = {MAPS: _read_maps, NUMBERS: _read_numbers}
    branches = [_remembered(weights, name, readers[name](weights, inputs[name])) for name in sorted(inputs)]
    joined = jax.nn.relu(_dense(weights, "join", jnp.concatenate(branches, axis=-1)))
    # The padding comes last and is left out of the mean, so that its length says nothing.
    return 4 * jnp.mean(_dense(weights, "score", joined)[..., 0], axis=0, where=present)


@jax.jit
def learn(state: State, inputs: Arrays, present: Array, bots: Array, pace: float) -> State:
    """One step, at `pace` times the full learning rate."""

    def loss(weights: Arrays) -> Array:
        return optax.sigmoid_binary_cross_entropy(score(weights, inputs, present), bots.astype(float)).mean()

    weights, moments = state
    updates, moments = _OPTIMISER.update(jax.grad(loss)(weights), moments, weights)
    return jax.tree.map(lambda value, update: value + pace * update, weights, updates), moments


def _dense(weights: Arrays, name: str, given: Array) -> Array:
    flat = given.reshape(-1, given.shape[-1]) @ weights[name] + weights[f"{name}.bias"]
    return flat.reshape(*given.shape[:-1], -1)


def _patch(rows: int, columns: int) -> int:
    return 1 if rows * columns <= MOST_CELLS else 2


def _read_numbers(weights: Arrays, numbers: Array) -> Array:
    return jax.nn.relu(_dense(weights, "mix", numbers))


def _read_maps(weights: Arrays, shades: Array) -> Array:
    """Two convolutions, and the most that each filter finds anywhere."""
    states, seats, rows, columns, _ = shades.shape
    side = _patch(rows, columns)
    shades = jnp.pad(shades, ((0, 0), (0, 0), (0, -rows % side), (0, -columns % side), (0, 0)))
    rows, columns = shades.shape[2] // side, shades.shape[3] // side
    patches = shades.reshape(states, seats, rows, side, columns, -1).swapaxes(3, 4)
    maps = patches.reshape(states, seats, rows, columns, -1) / DARKEST
    # A few hundred seats are too few to learn from that a move is the difference between two maps.
    seen = jnp.concatenate([maps[1:], CHANGE_GAIN * (maps[1:] - maps[:-1])], axis=-1)
    near = jax.nn.relu(_dense(weights, "patches", seen)).reshape(-1, rows, columns, FILTERS)
    near = jnp.pad(near, ((0, 0), (1, 1), (1, 1), (0, 0)))
    # As a product of matrices, since the gradient of JAX's own convolution is slow on a CPU.
    around = [
        near[:, row : row + rows : 2, column : column + columns : 2] for row, column in np.ndindex(3, 3)
    ]
    wide = _dense(weights, "surroundings", jnp.concatenate(around, axis=-1))
    found = jax.nn.relu(wide.reshape(len(near), -1, HIDDEN).max(axis=1))
    return found.reshape(states - 1, seats, HIDDEN)


def _remembered(weights: Arrays, branch: str, read: Array) -> Array:
    """The states of a gated recurrent unit."""

    def step(state: Array, given: Array) -> tuple[Array, Array]:
        update, reset, fresh = jnp.split(given, 3, axis=1)
        by_update, by_reset, by_state = jnp.split(_dense(weights, f"{branch}.state", state), 3, axis=1)
        candidate = jnp.tanh(fresh + jax.nn.sigmoid(reset + by_reset) * by_state)
        state += jax.nn.sigmoid(update + by_update) * (candidate - state)
        return state, state

    return jax.lax.scan(step, jnp.zeros(read.shape[1:]), _dense(weights, f"{branch}.input", read))[1]
