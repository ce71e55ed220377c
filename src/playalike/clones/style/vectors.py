"""A vector for a new player, found with the network left as it is."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from playalike.clones.style.batches import Batch
from playalike.clones.style.descent import losses
from playalike.clones.style.lapses import Blanks
from playalike.clones.style.network import Array, Network, Weights

STEPS, ROWS, RATE = 60, 256, 0.2
ROOM = 0.25
"""How far a newcomer may differ in ways that no known player does, against the usual spread."""


def fit_vector(
    network: Network, weights: Weights, data: Batch, blanks: Blanks, rng: np.random.Generator
) -> Array:
    """The likeliest vector, given the play and how the known players spread around the population."""
    population, known = weights["vectors"][0], weights["vectors"][1:]
    variances, directions = np.linalg.eigh((known - population).T @ (known - population) / len(known))
    axes = (directions * np.sqrt(np.maximum(variances, 0) + ROOM * variances.mean())).astype(np.float32)
    count = len(data.players)
    batches = blanks.lapsed(data.take(np.resize(rng.permutation(count), (STEPS, ROWS))), rng)
    # Without the vectors, whose number grows, the compiled code serves every newcomer.
    shared = {name: value for name, value in weights.items() if name != "vectors"}
    return population + axes @ np.asarray(_place(network, shared, population, axes, batches, float(count)))


@partial(jax.jit, static_argnums=0)
def _place(
    network: Network, weights: Weights, origin: Array, axes: Array, batches: Batch, count: Array
) -> Array:
    optimiser = optax.adam(optax.cosine_decay_schedule(RATE, STEPS))

    def cost(place: Array, batch: Batch) -> Array:
        return losses(network, weights, batch, (origin + axes @ place)[None]).mean() + place @ place / (
            2 * count
        )

    def step(carried: tuple[Array, Any], batch: Batch) -> tuple[tuple[Array, Any], None]:
        place, state = carried
        update, state = optimiser.update(jax.grad(cost)(place, batch), state)
        return (place + update, state), None

    start = jnp.zeros(len(origin))
    return jax.lax.scan(step, (start, optimiser.init(start)), batches)[0][0]
