"""A gated recurrent unit whose states are averaged into one score, in JAX."""

from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax

Array: TypeAlias = Any
Weights: TypeAlias = dict[str, Array]
State: TypeAlias = tuple[Weights, Any]

EMBEDDING, HIDDEN = 32, 32
RATE = 0.01
_OPTIMISER = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(RATE, weight_decay=0.1))


def start(codes: int, rng: np.random.Generator) -> State:
    def normal(*shape: int, spread: float) -> Array:
        return jnp.asarray(rng.normal(0, spread, shape), jnp.float32)

    weights = {
        "embeddings": normal(codes, EMBEDDING, spread=0.3),
        "input": normal(EMBEDDING, 3 * HIDDEN, spread=EMBEDDING**-0.5),
        "state": normal(HIDDEN, 3 * HIDDEN, spread=HIDDEN**-0.5),
        "bias": normal(3 * HIDDEN, spread=0.1),
        "readout": normal(HIDDEN, HIDDEN, spread=HIDDEN**-0.5),
        "score": normal(HIDDEN, spread=0.1),
        "score.bias": normal(1, spread=0),
    }
    return weights, _OPTIMISER.init(weights)


@jax.jit
def score(weights: Weights, sequences: Array, present: Array) -> Array:
    """`sequences` is [windows, decisions, codes], and `present` is false in the padding at the end."""
    inputs = jax.nn.relu(weights["embeddings"][sequences.swapaxes(0, 1)].sum(axis=2))

    def step(state: Array, given: Array) -> tuple[Array, Array]:
        update, reset, fresh = jnp.split(given, 3, axis=1)
        by_update, by_reset, by_state = jnp.split(state @ weights["state"], 3, axis=1)
        candidate = jnp.tanh(fresh + jax.nn.sigmoid(reset + by_reset) * by_state)
        state += jax.nn.sigmoid(update + by_update) * (candidate - state)
        return state, state

    _, states = jax.lax.scan(
        step, jnp.zeros((len(sequences), HIDDEN)), inputs @ weights["input"] + weights["bias"]
    )
    evidence = jax.nn.relu(states @ weights["readout"]) @ weights["score"]
    return 4 * jnp.mean(evidence.T, axis=1, where=present) + weights["score.bias"]


@jax.jit
def learn(state: State, sequences: Array, present: Array, bots: Array, pace: float) -> State:
    """A step for each batch, at `pace` times the full learning rate."""

    def loss(weights: Weights, sequences: Array, present: Array, bots: Array) -> Array:
        return optax.sigmoid_binary_cross_entropy(
            score(weights, sequences, present), bots.astype(float)
        ).mean()

    def step(state: State, batch: tuple[Array, ...]) -> tuple[State, None]:
        weights, moments = state
        updates, moments = _OPTIMISER.update(jax.grad(loss)(weights, *batch), moments, weights)
        return (jax.tree.map(lambda value, update: value + pace * update, weights, updates), moments), None

    return jax.lax.scan(step, state, (sequences, present, bots))[0]
