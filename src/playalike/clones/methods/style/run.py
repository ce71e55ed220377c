"""Where one run of training stands, in a form that a checkpoint can hold."""

import math
from dataclasses import asdict, dataclass
from typing import Self

import jax
import numpy as np

from playalike.clones.checkpoints import Checkpoint
from playalike.core.errors import InputError
from playalike.nn.layers import Array, Weights
from playalike.nn.trainer import TrainState

REAL_GAIN = 0.0005


@dataclass(frozen=True)
class Result:
    weights: Weights
    """An average over about the last epoch, which acts like an ensemble."""
    reach: int
    epochs: int
    doubt: int = 0
    loss: float = math.nan


@dataclass
class TrainingProgress:
    calls: int = 0
    epochs: int = 0
    last_gain: int = 0
    best_epochs: int = 0
    best_loss: float | None = None
    is_over: bool = False


@dataclass
class TrainingRun:
    state: TrainState
    best: Weights
    progress: TrainingProgress
    checkpoint: Checkpoint
    _memories: Array
    _latest: tuple[Array, Array] | None = None
    """The last call's lanes and their memories, which may not be ready yet."""

    @classmethod
    def starting(cls, weights: Weights, memories: Array, checkpoint: Checkpoint) -> Self:
        """From these weights, unless the checkpoint has got further."""
        state = TrainState.of(weights, averaged=True)
        if (saved := checkpoint.restored()) is None:
            return cls(state, weights, TrainingProgress(), checkpoint, memories)
        progress, arrays = saved
        leaves = [arrays[str(place)] for place in range(len(arrays))]
        state, best, memories = jax.tree.unflatten(jax.tree.structure((state, weights, memories)), leaves)
        return cls(jax.device_put(state), best, TrainingProgress(**progress), checkpoint, memories.copy())

    def memories(self) -> Array:
        """Each lane's recurrent state."""
        if self._latest is not None:
            lanes, memories = self._latest
            self._memories[lanes], self._latest = jax.block_until_ready(memories), None
        return self._memories

    def advance(self, state: TrainState, lanes: Array, memories: Array) -> None:
        self.state, self._latest = state, (lanes, memories)
        self.progress.calls += 1
        self.keep()

    def average(self) -> Weights:
        weights = self.state.result()
        if not all(np.isfinite(value).all() for value in weights.values()):
            raise InputError("Training diverged. Try a lower learning_rate.")
        return weights

    def end_epoch(self, weights: Weights, loss: float | None) -> None:
        """Without a loss, the latest weights are the best."""
        now = self.progress
        now.epochs += 1
        gain = math.inf if loss is None or now.best_loss is None else now.best_loss - loss
        if gain > 0:
            self.best, now.best_epochs, now.best_loss = (
                {name: weights[name] for name in self.best},
                now.epochs,
                loss,
            )
        if gain > REAL_GAIN:
            now.last_gain = now.epochs

    def keep(self) -> None:
        if self.checkpoint.is_due(self.progress.is_over):
            leaves = jax.tree.leaves((self.state, self.best, self.memories()))
            arrays = {str(place): np.asarray(leaf) for place, leaf in enumerate(leaves)}
            self.checkpoint.save(asdict(self.progress), arrays)
