"""GAIL's discriminator: the log-odds that a decision was a person's, and not their clone's."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from playalike.clones.methods.style.batches import Batch
from playalike.clones.methods.style.history_dropout import HistoryMasks
from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.arrays import Floats
from playalike.nn.layers import Array, Weights
from playalike.nn.trainer import NOISE_ROWS, Schedule, TrainState, dropout_pool, train
from playalike.tuning import perceptron
from playalike.tuning.buffer import Experience, take
from playalike.tuning.settings import TuningSettings

PAIRS, SHARE_LEARNT = 256, 0.25
DROPOUT, DECAY = 0.1, 1.0
"""There is little recorded play, and a discriminator that has memorised it teaches nothing."""
LEAST_RATE_SCALE = 0.3
LOG_ODDS_CLIP = 3.0
"""Log-odds are cut off here, so that one odd decision cannot swamp the rest."""


class _Inputs(NamedTuple):
    centre: Array
    shown: Array
    """A factor for each feature."""
    dropout: Array


class Discriminator:
    """It sees what the clone sees, and who is being played."""

    def __init__(self, model: TunedModel, settings: TuningSettings, rng: np.random.Generator) -> None:
        self._rate, self._rng, features = settings.discriminator_rate, rng, model.network.inputs
        with_actions = settings.sees == "actions"
        self._heads = tuple(len(head) for head in model.code.heads) if with_actions else ()
        shown = (
            np.ones(features, bool)
            if with_actions
            else ~HistoryMasks(model.encoder.architecture).actions[:features]
        )
        dropout = dropout_pool(features, DROPOUT, rng)
        self._inputs = jax.device_put(_Inputs(model.tensors["centre"], shown.astype(np.float32), dropout))
        actions = sum(self._heads)
        weights = perceptron.initial(
            features, model.settings.vector + actions, settings.discriminator_width, 1 + actions, rng
        )
        self.learnt = TrainState.of(weights | {"direct": np.zeros((features, actions), np.float32)})

    def learn(self, played: Experience, people: Batch, rate_scale: float) -> float:
        """Gives its accuracy. Each decision is paired with a recorded one from the same moment."""
        rows = self._rng.permutation(len(played))[: int(SHARE_LEARNT * len(played))].reshape(-1, PAIRS)
        noises = self._rng.integers(NOISE_ROWS, size=(len(rows), 2, PAIRS))
        schedule = Schedule(self._rate * max(rate_scale, LEAST_RATE_SCALE), DECAY)
        batches, shared = (
            (played.expert_rows[rows], rows, _player_vectors(played)[rows], noises),
            (people, played.decisions, self._inputs),
        )
        self.learnt, caught = train(_Loss(self._heads), self.learnt, batches, shared, schedule)
        return float(caught.mean())

    def rewards(self, played: Experience) -> Floats:
        log_odds = _all_log_odds(
            self._heads, self.learnt.weights, self._inputs, played.decisions, _player_vectors(played)
        )
        rewards: Floats = np.clip(log_odds, -LOG_ODDS_CLIP, LOG_ODDS_CLIP)
        return rewards


def _player_vectors(played: Experience) -> Floats:
    """Without the drive, or clones would learn to ignore it. Imagined matches get the population's."""
    vectors: Floats = played.vectors[:, :-1] * ~played.imagined[:, None]
    return vectors


def _log_odds(
    heads: tuple[int, ...],
    weights: Weights,
    inputs: _Inputs,
    batch: Batch,
    vectors: Array,
    noise: Array | None = None,
) -> Array:
    """A score for the situation, plus one for the action there."""
    matrix = jnp.concatenate([weights["first"], weights["direct"]], axis=1) * inputs.shown[:, None]
    projected = perceptron.project(batch.features, inputs.centre, matrix, noise)
    first, direct = jnp.split(projected, [weights["first"].shape[1]], axis=1)
    chosen = [jax.nn.one_hot(batch.combinations[:, head], size) for head, size in enumerate(heads)]
    actions = jnp.concatenate([jnp.zeros((len(first), 0)), *chosen], axis=1)
    scores = perceptron.outputs(weights, first, jnp.concatenate([vectors, actions], axis=1))
    return scores[:, 0] + ((scores[:, 1:] + direct) * actions).sum(axis=1)


@partial(jax.jit, static_argnums=0)
def _all_log_odds(
    heads: tuple[int, ...], weights: Weights, inputs: _Inputs, batch: Batch, vectors: Array
) -> Array:
    return perceptron.in_blocks(partial(_log_odds, heads, weights, inputs), batch, vectors)


@dataclass(frozen=True)
class _Loss:
    """Also gives the accuracy."""

    heads: tuple[int, ...]

    def __call__(
        self, weights: Weights, given: tuple[Array, ...], shared: tuple[Batch, Batch, _Inputs]
    ) -> tuple[Array, Array]:
        (expert_rows, rows, vectors, noises), (people, clones, inputs) = given, shared
        log_odds = jnp.concatenate(
            [
                _log_odds(self.heads, weights, inputs, some, vectors, inputs.dropout[noisy])
                for some, noisy in zip((take(people, expert_rows), take(clones, rows)), noises, strict=True)
            ]
        )
        by_person = jnp.arange(2 * PAIRS) < PAIRS
        loss = optax.sigmoid_binary_cross_entropy(log_odds, by_person).mean()
        return loss, ((log_odds > 0) == by_person).mean()
