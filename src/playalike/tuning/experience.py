"""What clones did in practice, and how much better than expected each decision turned out."""

from dataclasses import dataclass

import numpy as np

from playalike.clones.methods.style.batches import Batch
from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.jit import compiled

ENDED, CUT = -1, -2
"""In place of a successor: the match ended, or the round of practice did."""


class Diary:
    """Decisions as they are made, until there are `size` of them."""

    def __init__(self, model: TunedModel, size: int, spare: int) -> None:
        self.model, self.size, self.filled = model, size, 0
        room = size + spare
        self._features = np.empty((room, model.encoder.width), np.float32)
        self._vectors = np.empty((room, model.settings.vector + 1), np.float32)
        self._actions = np.empty((room, len(model.spec.controls)), np.float32)
        self._twins = np.empty(room, np.int64)
        self._imagined = np.empty(room, bool)
        self._masks: list[Bools] = []
        self.rewards = np.zeros(room, np.float32)
        self.successors = np.full(room, CUT)

    def add(
        self,
        features: Floats,
        vectors: Floats,
        actions: Floats,
        masks: Bools | None,
        twins: Ints,
        imagined: Bools,
    ) -> Ints:
        new = slice(self.filled, self.filled + len(twins))
        self._features[new], self._vectors[new] = features, vectors
        self._actions[new], self._twins[new], self._imagined[new] = actions, twins, imagined
        if masks is not None:
            self._masks.append(masks)
        self.filled = new.stop
        return np.arange(new.start, new.stop)

    def close(self) -> "Experience":
        kept, code = slice(self.size), self.model.code
        allowed = code.allowed(np.concatenate(self._masks)[kept] if self._masks else None)
        nobody = np.zeros(self.size, np.int32)
        features, extras = np.split(self._features[kept], [self.model.network.inputs], axis=1)
        return Experience(
            self.model,
            Batch.of(code, features, extras, nobody, self._actions[kept], allowed),
            self._vectors[kept],
            self._twins[kept],
            self._imagined[kept],
            self.rewards[kept],
            np.where(self.successors[kept] < self.size, self.successors[kept], CUT),
        )


@dataclass(frozen=True)
class Experience:
    model: TunedModel
    """The one that played."""
    decisions: Batch
    vectors: Floats
    twins: Ints
    """For each decision, a recorded one to set beside it."""
    imagined: Bools
    """Whether its match was, in which case the twin is another player's."""
    rewards: Floats
    """The game's."""
    successors: Ints
    """The same seat's next decision."""

    def __len__(self) -> int:
        return len(self.rewards)


@compiled
def advantages(rewards: Floats, values: Floats, successors: Ints, discount: float, trace: float) -> Floats:
    """Generalised advantage estimates. A decision that was cut off has none, and only lends its value."""
    found = np.zeros_like(values)
    for row in range(len(rewards) - 1, -1, -1):
        later = successors[row]
        if later == ENDED:
            found[row] = rewards[row] - values[row]
        elif later != CUT:
            found[row] = rewards[row] + discount * (values[later] + trace * found[later]) - values[row]
    return found
