"""What the policy is trained to lower."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playalike.clones.inputs import Inputs
from playalike.clones.methods.style.batches import Batch, Sequences
from playalike.clones.methods.style.network import Heads, Network
from playalike.nn import memory
from playalike.nn.layers import RULED_OUT, Array, Weights, logsumexp

HINDSIGHT = 0.25
"""The share of the loss that is of the intent as it turned out, and of the action given that."""


def log_losses(
    xp: ModuleType,
    network: Network,
    weights: Weights,
    batch: Batch,
    vectors: Array,
    noise: Sequence[Array] | None = None,
    intents: Array | None = None,
) -> Array:
    """Of each whole action. With the `intents` that came true, it is what teaches them too."""
    heads = Heads(xp, network, weights, batch.features, batch.extras, vectors, noise)
    code, total = network.code, 0.0

    def log_loss(logits: Array, played: Array, legal: Array | None = None) -> Array:
        logits = logits if legal is None else xp.where(legal, logits, RULED_OUT)
        return ((logsumexp(xp, logits) - logits) * played).sum(axis=1)

    for index, controls in enumerate(head.controls for head in code.heads):
        head = heads(index, batch.flags.astype(np.float32))
        played = (batch.combinations[:, index : index + 1] == np.arange(head.logits.shape[1])).astype(
            np.float32
        )
        legal = code.legal(index, batch.allowed) if batch.allowed.shape[1] else None
        loss = log_loss(head.logits, played, legal)
        if head.flow is not None:
            loss -= head.flow.log_prob(played, batch.actions[:, controls])
        if head.intents is not None and intents is not None:
            meant, given = head.intents
            true = (intents[:, None] == np.arange(meant.shape[1])).astype(np.float32)
            told = log_loss(meant, true) + log_loss((given * true[:, :, None]).sum(axis=1), played, legal)
            loss += HINDSIGHT * (intents >= 0) * (told - loss)
        total += loss
    return total


class StepInputs(NamedTuple):
    """What one step of cloning is given."""

    sequences: Sequences
    """[decisions, lanes]"""

    states: Array
    """Each lane's memory, from where it last left off."""

    starts: Array
    """Of this step's slice of each pool of dropout."""

    mask_indices: Array
    lasso: Array


class Constants(NamedTuple):
    fixed: Weights
    dropout: Sequence[Array]
    """For the features and for each layer."""

    history_masks: Array


@dataclass(frozen=True)
class CloningLoss:
    """Also gives the lanes' memories as they are after the step."""

    network: Network

    def __call__(self, weights: Weights, step: StepInputs, constants: Constants) -> tuple[Array, Array]:
        network, weights = self.network, weights | constants.fixed
        shape = step.sequences.continues.shape
        batch, lists, intents, _ = jax.tree.map(
            lambda array: array.reshape(shape[0] * shape[1], *array.shape[2:]), step.sequences
        )
        features = batch.features.astype(jnp.float32)
        inputs = Inputs(features, batch.extras, tuple(items.astype(jnp.float32) for items in lists))
        extras, prepared = network.architecture.perceive(jnp, weights, inputs)
        last = step.states
        if prepared is not None:

            def remember(state: Array, given: tuple[Array, Array]) -> tuple[Array, Array]:
                state = memory.step_memory(jnp, weights, state * given[1][:, None], given[0])
                return state, state

            last, states = jax.lax.scan(
                remember, last, (prepared.reshape(*shape, -1), step.sequences.continues)
            )
            extras.append(states.reshape(len(features), -1))

        kept, kept_extras = (
            part[step.mask_indices] for part in jnp.split(constants.history_masks, [network.inputs], axis=1)
        )
        batch = batch._replace(features=features * kept, extras=jnp.concatenate(extras, axis=1) * kept_extras)
        dropout = [
            jax.lax.dynamic_slice_in_dim(pool, start, len(features))
            for pool, start in zip(constants.dropout, step.starts, strict=True)
        ]
        losses = log_losses(jnp, network, weights, batch, weights["vectors"][batch.players], dropout, intents)
        return losses.mean() + step.lasso * network.reliance(jnp, weights), last
