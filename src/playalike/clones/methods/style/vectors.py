"""A vector for a new player, found with the network left as it is."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np

from playalike.clones.methods.style.batches import Batch
from playalike.clones.methods.style.history_dropout import HistoryMasks
from playalike.clones.methods.style.losses import log_losses
from playalike.clones.methods.style.network import Network
from playalike.nn.layers import Array, Weights
from playalike.nn.trainer import Schedule, TrainState, train

STEPS, ROWS, RATE = 60, 256, 0.2
ROOM = 0.25
"""How far a newcomer may differ in ways that no known player does, against the usual spread."""


def fit_vector(network: Network, weights: Weights, data: Batch, rng: np.random.Generator) -> Array:
    """The likeliest vector, given the play and how the known players spread around the population."""
    population, known = weights["vectors"][0], weights["vectors"][1:]
    variances, directions = np.linalg.eigh((known - population).T @ (known - population) / len(known))
    axes = (directions * np.sqrt(np.maximum(variances, 0) + ROOM * variances.mean())).astype(np.float32)

    count = len(data.players)
    batches = HistoryMasks(network.architecture).drop_history(
        data.take(np.resize(rng.permutation(count), (STEPS, ROWS))), rng
    )
    # Without the vectors, whose number grows, the compiled code serves every newcomer.
    frozen = {name: value for name, value in weights.items() if name != "vectors"}
    start, schedule = TrainState.of({"place": np.zeros_like(population)}), Schedule(RATE, cooling=1 / STEPS)
    state, _ = train(_Posterior(network), start, batches, (frozen, population, axes, float(count)), schedule)
    return population + axes @ state.result()["place"]


@dataclass(frozen=True)
class _Posterior:
    network: Network

    def __call__(self, own: Weights, batch: Batch, shared: tuple[Array, ...]) -> tuple[Array, None]:
        (frozen, origin, axes, count), place = shared, own["place"]
        losses = log_losses(jnp, self.network, frozen, batch, (origin + axes @ place)[None])
        return losses.mean() + place @ place / (2 * count), None
