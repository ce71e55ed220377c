"""Ways to blank part of the memory. Each is exact: a feature is zero when what it rests on is unknown.

In training, a share of decisions suffer a *lapse*. With all its memory the network could tell who
is playing from the match so far, and ignore the player's vector. Such a clone predicts well, but
starts each match as nobody and drifts into anybody.

A small lesson cannot pay for much memory at all, so it is also tried at each shorter *reach*.
"""

import numpy as np

from playalike.clones.features import Features
from playalike.clones.frames import Framing
from playalike.clones.operations import Kind, Operation
from playalike.clones.style.batches import Batch
from playalike.core.arrays import Floats

LAPSE_SHARES = (0.82, 0.1, 0.04, 0.04)
PRESENT = 3
"""The shortest reach."""


class Blanks:
    """Rows of factors, with 1 for each feature that is left."""

    def __init__(self, features: Features, framing: Framing) -> None:
        def reads_from(operation: Operation, start: int) -> bool:
            return operation.kind == Kind.COLUMN and operation.numbers[0] >= start

        nothing = np.zeros(features.width, bool)
        counts = features.resting_on(lambda op: op.kind in (Kind.AVERAGE, Kind.HABIT))
        memory = features.resting_on(lambda op: op.memory > 0)
        history = self.history = memory | features.resting_on(lambda op: reads_from(op, framing.own.start))
        outcomes = self.outcomes = features.resting_on(lambda op: reads_from(op, framing.outcome.start))
        self.lapses: Floats = 1 - np.array([nothing, counts, history, outcomes], np.float32)
        """No lapse; no running counts; a fresh start; a game that never calls `outcome`."""
        self.reaches: Floats = 1 - np.array([nothing, counts, memory, history], np.float32)
        """All; no running counts; only the last decision; only the present."""

    def lapsed(self, batch: Batch, rng: np.random.Generator) -> Batch:
        """The batch with its share of lapses, as training sees it."""
        lapses = rng.choice(len(LAPSE_SHARES), batch.players.shape, p=LAPSE_SHARES)
        return batch._replace(features=batch.features * self.lapses[lapses])
