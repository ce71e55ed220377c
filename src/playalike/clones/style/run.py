"""Where one run of training stands, in a form that a checkpoint can hold."""

import math
from dataclasses import asdict, dataclass
from typing import Self

import jax
import numpy as np

from playalike.clones.checkpoints import Checkpoint
from playalike.clones.style.descent import State
from playalike.clones.style.network import Weights
from playalike.core.errors import InputError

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
class Standing:
    calls: int = 0
    epochs: int = 0
    last_gain: int = 0
    best_epochs: int = 0
    best_loss: float | None = None
    is_over: bool = False


@dataclass
class Run:
    state: State
    best: Weights
    standing: Standing
    checkpoint: Checkpoint

    @classmethod
    def starting(cls, weights: Weights, checkpoint: Checkpoint) -> Self:
        """From these weights, unless the checkpoint has got further."""
        state = State.of(weights)
        if (saved := checkpoint.restored()) is None:
            return cls(state, weights, Standing(), checkpoint)
        standing, arrays = saved
        leaves = [arrays[str(place)] for place in range(len(arrays))]
        state, best = jax.tree.unflatten(jax.tree.structure((state, weights)), leaves)
        return cls(jax.device_put(state), best, Standing(**standing), checkpoint)

    def average(self) -> Weights:
        weights = {name: np.array(value) for name, value in self.state.average.items()}
        if not all(np.isfinite(value).all() for value in weights.values()):
            raise InputError("Training diverged. Try a lower learning_rate.")
        return weights

    def end_epoch(self, weights: Weights, loss: float | None) -> None:
        """Without a loss, the latest weights are the best."""
        now = self.standing
        now.epochs += 1
        gain = math.inf if loss is None or now.best_loss is None else now.best_loss - loss
        if gain > 0:
            self.best, now.best_epochs, now.best_loss = weights, now.epochs, loss
        if gain > REAL_GAIN:
            now.last_gain = now.epochs

    def keep(self) -> None:
        if self.checkpoint.is_due(self.standing.is_over):
            leaves = jax.tree.leaves((self.state, self.best))
            arrays = {str(place): np.asarray(leaf) for place, leaf in enumerate(leaves)}
            self.checkpoint.save(asdict(self.standing), arrays)
