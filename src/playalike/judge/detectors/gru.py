"""A gated recurrent unit whose states are averaged into one score."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from playalike.nn.layers import Array, Weights, init_matrix, relu
from playalike.nn.trainer import unroll_gru

EMBEDDING, HIDDEN = 32, 32


def init_weights(rng: np.random.Generator, codes: int) -> Weights:
    """Stored detectors have these names."""

    def draw(*shape: int, spread: float) -> Array:
        return rng.normal(0, spread, shape).astype(np.float32)

    return {
        "embeddings": draw(codes, EMBEDDING, spread=0.3),
        "input": init_matrix(rng, EMBEDDING, 3 * HIDDEN),
        "state": init_matrix(rng, HIDDEN, 3 * HIDDEN),
        "bias": draw(3 * HIDDEN, spread=0.1),
        "readout": init_matrix(rng, HIDDEN, HIDDEN),
        "score": draw(HIDDEN, spread=0.1),
        "score.bias": draw(1, spread=0),
    }


@jax.jit
def score(weights: Weights, sequences: Array, present: Array) -> Array:
    """`sequences` is [windows, decisions, codes], and `present` is false in the padding at the end."""
    inputs = relu(jnp, weights["embeddings"][sequences.swapaxes(0, 1)].sum(axis=2))
    gru = {
        "gru.input": weights["input"],
        "gru.input.bias": weights["bias"],
        "gru.state": weights["state"],
        "gru.state.bias": 0,
    }
    evidence = relu(jnp, unroll_gru(gru, "gru", inputs) @ weights["readout"]) @ weights["score"]
    return 4 * jnp.mean(evidence.T, axis=1, where=present) + weights["score.bias"]


def loss(weights: Weights, batch: tuple[Array, Array, Array], _: None) -> tuple[Array, None]:
    sequences, present, bots = batch
    scores = score(weights, sequences, present)
    return optax.sigmoid_binary_cross_entropy(scores, bots.astype(float)).mean(), None
