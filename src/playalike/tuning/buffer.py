"""What clones did in practice, and how much better than expected each decision turned out."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import DTypeLike

from playalike.clones.methods.style.batches import Batch
from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.jit import compiled
from playalike.nn.layers import Array

ALIGNMENT = 64
ENDED, CUT = -1, -2
"""In place of a successor: the match ended, or the round of practice did."""


class RolloutBuffer:
    """Decisions as they are made, until there are `size` of them.

    Fresh memory costs more than filling it, so a buffer is used again once its experience is learnt.
    """

    def __init__(self, model: TunedModel, size: int, spare: int) -> None:
        self.size, room, inputs = size, size + spare, model.network.inputs
        self._features = _aligned((room, inputs), jnp.bfloat16)
        self._extras = _aligned((room, model.encoder.width - inputs), np.float32)
        self._vectors = np.empty((room, model.settings.vector + 1), np.float32)
        self._actions = np.empty((room, len(model.spec.controls)), np.float32)
        self._expert_rows = np.empty(room, np.int64)
        self._imagined = np.empty(room, bool)
        self.clear(model)

    def clear(self, model: TunedModel) -> None:
        """Empty it, for this model to fill."""
        self.model, self.filled, self._masks = model, 0, list[Bools]()
        self.rewards, self.doubts = np.zeros((2, len(self._expert_rows)), np.float32)
        self.successors = np.full(len(self._expert_rows), CUT)

    def add(
        self,
        features: Floats,
        vectors: Floats,
        actions: Floats,
        masks: Bools | None,
        expert_rows: Ints,
        imagined: Bools,
    ) -> Ints:
        new = slice(self.filled, self.filled + len(expert_rows))
        split = self._features.shape[1]
        self._features[new], self._extras[new] = features[:, :split], features[:, split:]
        self._vectors[new] = vectors
        self._actions[new], self._expert_rows[new], self._imagined[new] = actions, expert_rows, imagined
        if masks is not None:
            if not self._masks:
                # An environment may give its first mask well into a match.
                self._masks.append(np.ones((self.filled, masks.shape[1]), bool))
            self._masks.append(masks)
        self.filled = new.stop
        return np.arange(new.start, new.stop)

    def close(self) -> "Experience":
        kept, code = slice(self.size), self.model.code
        allowed = code.allowed(np.concatenate(self._masks)[kept] if self._masks else None)
        nobody = np.zeros(self.size, np.int32)
        return Experience(
            self.model,
            to_device(
                Batch.of(code, self._features[kept], self._extras[kept], nobody, self._actions[kept], allowed)
            ),
            self._vectors[kept],
            self._expert_rows[kept],
            self._imagined[kept],
            self.rewards[kept],
            self.doubts[kept],
            np.where(self.successors[kept] < self.size, self.successors[kept], CUT),
        )


def _aligned(shape: tuple[int, int], dtype: DTypeLike) -> Floats:
    """JAX uses such an array in place, and copies any other."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    block = np.empty(size + ALIGNMENT, np.uint8)
    return block[-block.ctypes.data % ALIGNMENT :][:size].view(dtype).reshape(shape)


def to_device(batch: Batch) -> Batch:
    """With its bfloat16 features as plain bits, or XLA would widen them all before it took a few rows."""
    moved: Batch = jax.device_put(batch._replace(features=batch.features.view(np.uint16)))
    return moved


def take(batch: Batch, rows: Array | slice) -> Batch:
    """From a batch that is on the device."""
    some: Batch = jax.tree.map(lambda array: array[rows], batch)
    features: Array = jax.lax.bitcast_convert_type(some.features, jnp.bfloat16)
    return some._replace(features=features)


@dataclass(frozen=True)
class Experience:
    model: TunedModel
    """The one that played."""
    decisions: Batch
    vectors: Floats
    expert_rows: Ints
    """For each decision, the row of a recorded one to compare it with."""
    imagined: Bools
    """Whether its match is an imagined one, in which case that row is another player's."""
    rewards: Floats
    """The game's."""
    doubts: Floats
    """How far the world had to guess what followed."""
    successors: Ints
    """The same seat's next decision."""

    def __len__(self) -> int:
        return len(self.rewards)


@compiled
def advantages(
    rewards: Floats, values: Floats, successors: Ints, discount: float, gae_lambda: float
) -> Floats:
    """Generalised advantage estimates. A decision that was cut off has none, and only lends its value."""
    found = np.zeros_like(values)
    for row in range(len(rewards) - 1, -1, -1):
        later = successors[row]
        if later == ENDED:
            found[row] = rewards[row] - values[row]
        elif later != CUT:
            found[row] = rewards[row] + discount * (values[later] + gae_lambda * found[later]) - values[row]
    return found
