"""Proximal policy optimisation, with a KL penalty to the start and a cloning loss on the recorded play."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playalike.clones.encoder import TRAINED
from playalike.clones.methods.style.batches import Batch
from playalike.clones.methods.style.history_dropout import DROPOUT_SHARES, HistoryMasks
from playalike.clones.methods.style.losses import log_losses
from playalike.clones.methods.style.network import FIXED, Network
from playalike.clones.methods.style.tuned import DrivenNetwork, TunedModel
from playalike.core.arrays import Floats
from playalike.nn.layers import Array, Weights
from playalike.nn.trainer import NOISE_ROWS, Schedule, TrainState, dropout_pool, train
from playalike.tuning import perceptron
from playalike.tuning.buffer import CUT, Experience, advantages, take
from playalike.tuning.settings import TuningSettings
from playalike.tuning.skill import Skill

BATCH, RECORDED_IN_A_BATCH, FEWEST_BATCHES = 1024, 256, 4
RECORDED_TO_READ = 16
"""Without rehearsal, so many still show how near the clones are to their players."""
CLIP = 0.2
DROPOUT = 0.1
"""In rehearsal. Without it the clones memorise their matches, and play worse in any other."""
GAE_LAMBDAS = (0.8, 0.9)
"""GAE's lambda for the imitation reward, whose effects are quick, and for the game's reward."""
CAUTION, CAUTION_IN_SWINGS = 2.0, 0.1
"""The penalty for a step that the world had to guess: in nats, and in swings of the game's reward."""
CRITIC_WIDTH, CRITIC_RATE = 64, 0.001
IMITATION_SWING = 4.0
"""About how many times more the discriminator's returns vary than the tie's, at equal weights."""


class PolicyDrift(NamedTuple):
    drift: float
    """From the start, in nats a decision."""
    agreement: float
    """The mean probability of the recorded actions; NaN once any weight is not a number."""


class _Steps(NamedTuple):
    """Decisions made in practice."""

    decisions: Batch
    vectors: Array
    log_probs: Array
    advantages: Array
    returns: Array
    counted: Array

    def take(self, rows: Array) -> "_Steps":
        return _Steps(take(self.decisions, rows), *(array[rows] for array in self[1:]))


class _Update(NamedTuple):
    rows: Array
    """Of the steps."""
    recorded: Array
    """Rows of the people's decisions, to rehearse."""
    mask_indices: Array
    """Which history dropout each of those gets."""
    start: Array
    """Their first row in the pool of dropout noise."""


class _Shared(NamedTuple):
    """What all the updates of a round share."""

    steps: _Steps
    people: Batch
    fixed: Weights
    dropout: list[Array]
    history_masks: Array
    rehearsal: float
    reproduction: float


class _Network(DrivenNetwork):
    dense = staticmethod(perceptron.dense)

    def project(self, weights: Weights, features: Array, noise: Array | None) -> Array:
        matrix = weights["reach"][:, None] * weights["first"]
        return perceptron.project(features, weights["centre"], matrix, noise) + weights["first.bias"]


class Ppo:
    """The critic values style and the game's reward apart, since each seat weighs them differently."""

    def __init__(self, model: TunedModel, settings: TuningSettings, rng: np.random.Generator) -> None:
        self._model, self._settings, self._rng = model, settings, rng
        # Rehearsal has no drive and no emphasis, or it would teach the clones to ignore them.
        fixed = {"vectors": np.pad(model.tensors["vectors"], ((0, 0), (0, 1)))}
        self._fixed = jax.device_put(
            fixed | {name: model.tensors[name] for name in FIXED if name in model.tensors}
        )
        self._history_masks = jax.device_put(HistoryMasks(model.encoder.architecture).history_masks)
        self._network = _Network(model.encoder.architecture, model.tensors["hints"])
        widths = model.network.inputs, model.settings.width, model.settings.width
        self._dropout = jax.device_put([dropout_pool(width, DROPOUT, rng) for width in widths])
        # The encoder stays as cloning left it, so a decision's features hold for a whole round.
        frozen = (*FIXED, *TRAINED, "hints", "vectors")
        self.policy = TrainState.of({k: v for k, v in model.tensors.items() if not k.startswith(frozen)})
        self._start = self.policy.weights
        width = min(CRITIC_WIDTH, model.settings.width)
        critic = perceptron.initial(
            model.network.inputs, model.settings.vector + 1, width, len(GAE_LAMBDAS), rng
        )
        self.critic = TrainState.of(critic | {"first": model.tensors["first"][:, :width]})

    def model(self) -> TunedModel:
        return replace(self._model, tensors=self._model.tensors | self.policy.result())

    def learn(
        self, played: Experience, imitation: Floats, people: Batch, skill: Skill, rate_scale: float
    ) -> PolicyDrift:
        """One pass over a round of practice."""
        settings, network = self._settings, self._network
        then = {name: played.model.tensors[name] for name in self._start}
        given = self._fixed, played.decisions, played.vectors
        log_probs, values = map(np.asarray, _assess(network, then, self.critic.weights, *given))
        # With no tie the drift is only reported, so a few decisions will do.
        tied = len(played) if settings.tie else perceptron.BLOCK
        at_start = _log_probs(network, self._start, self._fixed, played.decisions, played.vectors[:tied])
        drift = np.resize(log_probs[:tied] - np.asarray(at_start), len(played))

        drives = skill.weights(played.vectors[:, -1])
        uncertainty_penalty = (CAUTION + CAUTION_IN_SWINGS * np.abs(drives)) * played.doubts
        style = settings.imitation * imitation - settings.tie * drift - uncertainty_penalty
        style_scale = IMITATION_SWING * settings.imitation + settings.tie or 1.0
        # Centred, or clones would learn to hasten or put off the end of a match.
        rewards = (style - style.mean()) / style_scale, played.rewards / skill.swing
        gains = [
            advantages(
                reward.astype(np.float32), value.copy(), played.successors, settings.discount, gae_lambda
            )
            for reward, value, gae_lambda in zip(rewards, values.T, GAE_LAMBDAS, strict=True)
        ]
        counted = played.successors != CUT
        total = gains[0] * style_scale + gains[1] * drives
        scale = max(float(total[counted].std()), 1e-6) if counted.any() else 1.0
        total = (total - total.sum() / max(counted.sum(), 1)) / scale
        steps = _Steps(
            played.decisions, played.vectors, log_probs, total, values + np.transpose(gains), counted
        )

        rows = self._rng.permutation(len(played)).reshape(-1, min(BATCH, len(played) // FEWEST_BATCHES))
        rehearses = bool(settings.rehearsal or settings.reproduction)
        some = rows[:, : RECORDED_IN_A_BATCH if rehearses else RECORDED_TO_READ]
        mask_indices = self._rng.choice(len(DROPOUT_SHARES), some.shape, p=DROPOUT_SHARES)
        starts = self._rng.integers(NOISE_ROWS - some.shape[1], size=len(rows))
        rates = settings.rehearsal / scale, settings.reproduction / scale
        shared = jax.device_put(
            _Shared(steps, people, self._fixed, self._dropout, self._history_masks, *rates)
        )
        batches, schedule = (
            _Update(rows, played.expert_rows[some], mask_indices, starts),
            Schedule(settings.policy_rate * rate_scale),
        )
        self.policy, agreement = train(_PolicyLoss(network), self.policy, batches, shared, schedule)
        self.critic, _ = train(_critic_loss, self.critic, rows, shared, Schedule(CRITIC_RATE))
        # The experience's memory is about to be filled again.
        jax.block_until_ready(self.critic)
        sound = all(np.isfinite(value).all() for value in self.policy.weights.values())
        return PolicyDrift(float(drift.mean()), float(agreement.mean()) if sound else math.nan)


@partial(jax.jit, static_argnums=0)
def _assess(
    network: Network, then: Weights, critic: Weights, fixed: Weights, batch: Batch, vectors: Array
) -> tuple[Array, Array]:
    """Each decision's log-probability as it was made, and its values."""

    def block(batch: Batch, vectors: Array) -> tuple[Array, Array]:
        return -log_losses(jnp, network, then | fixed, batch, vectors), _values(critic, fixed, batch, vectors)

    assessed: tuple[Array, Array] = perceptron.in_blocks(block, batch, vectors)
    return assessed


@partial(jax.jit, static_argnums=0)
def _log_probs(network: Network, weights: Weights, fixed: Weights, batch: Batch, vectors: Array) -> Array:
    return -perceptron.in_blocks(partial(log_losses, jnp, network, weights | fixed), batch, vectors)


@dataclass(frozen=True)
class _PolicyLoss:
    """Also gives the mean probability of the recorded actions."""

    network: Network

    def __call__(self, weights: Weights, given: _Update, shared: _Shared) -> tuple[Array, Array]:
        weights = weights | shared.fixed
        some = shared.steps.take(given.rows)
        recorded = take(shared.people, given.recorded)
        kept, extras = (
            part[given.mask_indices]
            for part in jnp.split(shared.history_masks, [self.network.inputs], axis=1)
        )
        recorded = recorded._replace(features=recorded.features * kept, extras=recorded.extras * extras)
        vectors = weights["vectors"][recorded.players]
        ratio = jnp.exp(
            -log_losses(jnp, self.network, weights, some.decisions, some.vectors) - some.log_probs
        )
        gain = jnp.minimum(ratio * some.advantages, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * some.advantages)
        # The expected reward for reproducing an action is its probability, so none need be drawn.
        noise = [jax.lax.dynamic_slice_in_dim(pool, given.start, len(vectors)) for pool in shared.dropout]
        surprise = log_losses(jnp, self.network, weights, recorded, vectors, noise)
        on_record = shared.rehearsal * surprise - shared.reproduction * jnp.exp(-surprise)
        return on_record.mean() - (gain * some.counted).mean(), jnp.exp(-surprise).mean()


def _values(critic: Weights, fixed: Weights, batch: Batch, vectors: Array) -> Array:
    return perceptron.outputs(
        critic, perceptron.project(batch.features, fixed["centre"], critic["first"]), vectors
    )


def _critic_loss(weights: Weights, rows: Array, shared: _Shared) -> tuple[Array, None]:
    some = shared.steps.take(rows)
    values = _values(weights, shared.fixed, some.decisions, some.vectors)
    return (((values - some.returns) ** 2).sum(axis=1) * some.counted).mean(), None
