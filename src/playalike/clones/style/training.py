"""Gradient descent on the style network. This is the only part of the method that needs JAX."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from playalike.clones.style.batches import Batch
from playalike.clones.style.network import Array, Network, Weights
from playalike.clones.style.settings import StyleSettings
from playalike.core.progress import Report

STEPS_A_CALL = 16
LARGEST_BATCH, SMALLEST_BATCH = 256, 32
BUDGET = 1_300_000
"""Decisions that training may go through at an effort of 1, within the limits on epochs."""
FEWEST_EPOCHS, MOST_EPOCHS = 3, 60
WARM_UP_STEPS = 50
DECAY_EPOCHS = 3.0
"""Weights forget over this many epochs, so that the less data there is, the harder they are held back."""
MOST_DECAY = 2.0
AVERAGE_EPOCHS = 2.0
"""The result is the average of the weights over about this many epochs, which acts like an ensemble."""
PATIENCE = 3
REAL_GAIN = 0.0005
NOISE_ROWS = 2048
RULED_OUT = -1e9

VECTOR_STEPS = 60
VECTOR_RATE = 0.15
VECTOR_ROWS = 512


class _State(NamedTuple):
    weights: Weights
    average: Weights
    optimiser: Any
    step: Array


class _Pace(NamedTuple):
    rate: float
    decay: float
    averaging: float


@dataclass(frozen=True)
class Schedule:
    """How a lesson of some size is gone through."""

    rows: int

    @property
    def batch(self) -> int:
        return LARGEST_BATCH if self.rows >= 32 * LARGEST_BATCH else SMALLEST_BATCH

    @property
    def calls_an_epoch(self) -> int:
        return math.ceil(self.rows / self.batch / STEPS_A_CALL)

    def most_epochs(self, effort: float) -> int:
        return math.ceil(effort * min(max(BUDGET / self.rows, FEWEST_EPOCHS), MOST_EPOCHS))

    def pace(self, settings: StyleSettings) -> _Pace:
        steps, rate = self.calls_an_epoch * STEPS_A_CALL, settings.learning_rate
        decay = min(1 / (DECAY_EPOCHS * steps * rate), MOST_DECAY)
        return _Pace(rate, decay, 1 - 1 / (AVERAGE_EPOCHS * steps))


def train(
    network: Network,
    weights: Weights,
    batches: Iterator[Batch],
    schedule: Schedule,
    settings: StyleSettings,
    epochs: int,
    validation: Batch | None,
    rng: np.random.Generator,
    report: Report,
) -> tuple[Weights, int]:
    """The weights after `epochs` or, with validation, after the best of them; and which epoch that was."""
    # Slices of one pool of noise cost far less than drawing afresh at every step.
    noise = [
        jnp.asarray((rng.random((NOISE_ROWS, width)) >= settings.dropout) / np.float32(1 - settings.dropout))
        for width in (network.inputs, settings.width)
    ]
    moments = [{name: np.zeros_like(value) for name, value in weights.items()} for _ in range(2)]
    state = _State(weights, weights, optax.ScaleByAdamState(np.int32(0), *moments), np.float32(0))
    state, pace = jax.device_put(state), schedule.pace(settings)
    best, best_loss, best_epoch, last_gain = weights, math.inf, 0, 0
    for epoch in range(1, epochs + 1):
        for call in range(schedule.calls_an_epoch):
            batch = next(batches)
            named = rng.random(batch.players.shape) >= settings.anonymous
            offsets = rng.integers(NOISE_ROWS - schedule.batch, size=(STEPS_A_CALL, 3), dtype=np.int32)
            # Waiting keeps at most one batch in flight, while the next was made during the last call.
            jax.block_until_ready(state.step)
            state = _steps(
                network, state, batch._replace(players=batch.players * named), offsets, noise, pace
            )
            report((epoch - 1 + call / schedule.calls_an_epoch) / epochs)
        loss = -epoch if validation is None else float(_mean_loss(network, state.average, validation))
        if loss < best_loss - REAL_GAIN:
            last_gain = epoch
        if loss < best_loss:
            best, best_loss, best_epoch = {k: np.array(v) for k, v in state.average.items()}, loss, epoch
        if epoch - last_gain >= max(PATIENCE, last_gain // 3):
            break
    return best, best_epoch


def _losses(network: Network, weights: Weights, batch: Batch, vectors: Array, noise: Any = None) -> Array:
    features, flags = batch.features.astype(jnp.float32), batch.flags.astype(jnp.float32)
    hidden = network.hidden(jnp, weights, features, vectors, noise)
    losses = jnp.zeros(len(features))
    for head, incidence in enumerate(network.code.incidence):
        logits = network.logits(jnp, weights, head, features, hidden, flags)
        if batch.allowed.shape[1]:
            logits = jnp.where((~batch.allowed).astype(jnp.float32) @ incidence > 0, RULED_OUT, logits)
        played = jax.nn.one_hot(batch.combinations[:, head], logits.shape[1])
        losses -= (jax.nn.log_softmax(logits) * played).sum(axis=1)
    return losses


@partial(jax.jit, static_argnums=0)
def _mean_loss(network: Network, weights: Weights, batch: Batch, noise: Any = None) -> Array:
    return _losses(network, weights, batch, weights["vectors"][batch.players], noise).mean()


@partial(jax.jit, static_argnums=0)
def _steps(
    network: Network, state: _State, batches: Batch, offsets: Array, pools: list[Array], pace: _Pace
) -> _State:
    def step(state: _State, given: tuple[Batch, Array]) -> tuple[_State, None]:
        batch, starts = given
        rows = len(batch.players)
        noise = [jax.lax.dynamic_slice_in_dim(pools[min(i, 1)], starts[i], rows) for i in range(3)]
        gradients = jax.grad(_mean_loss, argnums=1)(network, state.weights, batch, noise)
        updates, optimiser = optax.scale_by_adam(b2=0.99).update(gradients, state.optimiser)
        count = state.step + 1
        rate = pace.rate * jnp.minimum(count / WARM_UP_STEPS, 1.0)
        weights = {
            name: value - rate * (updates[name] + (0 if name.endswith("bias") else pace.decay * value))
            for name, value in state.weights.items()
            if name != "centre"
        } | {"centre": state.weights["centre"]}
        kept = jnp.minimum(pace.averaging, count / (count + 4))
        return _State(
            weights, optax.incremental_update(weights, state.average, 1 - kept), optimiser, count
        ), None

    return jax.lax.scan(step, state, (batches, offsets))[0]


def fit_vector(network: Network, weights: Weights, data: Batch, rng: np.random.Generator) -> Array:
    """The likeliest vector for a new player, given their play and how the known players differ."""
    known = weights["vectors"]
    spread = (known[1:] - known[0]).T / np.sqrt(len(known) - 1)
    # The known players' own directions, and a little room in every other.
    values, directions = np.linalg.eigh(spread @ spread.T)
    axes = (directions * np.sqrt(np.maximum(values, 0) + 0.25 * values.mean())).astype(np.float32)
    count = len(data.players)
    rows = np.resize(rng.permutation(count), (VECTOR_STEPS, VECTOR_ROWS))
    shared = {name: value for name, value in weights.items() if name != "vectors"}
    place = _fit_place(network, shared, known[0], axes, data.take(rows), np.float32(count))
    return known[0] + axes @ np.asarray(place)


@partial(jax.jit, static_argnums=0)
def _fit_place(
    network: Network, weights: Weights, start: Array, axes: Array, batches: Batch, count: Array
) -> Array:
    optimiser = optax.adam(optax.cosine_decay_schedule(VECTOR_RATE, VECTOR_STEPS))

    def cost(place: Array, batch: Batch) -> Array:
        return _losses(network, weights, batch, (start + axes @ place)[None]).mean() + place @ place / (
            2 * count
        )

    def step(carried: tuple[Array, Any], batch: Batch) -> tuple[tuple[Array, Any], None]:
        place, state = carried
        update, state = optimiser.update(jax.grad(cost)(place, batch), state)
        return (place + update, state), None

    origin = jnp.zeros(len(start))
    return jax.lax.scan(step, (origin, optimiser.init(origin)), batches)[0][0]
