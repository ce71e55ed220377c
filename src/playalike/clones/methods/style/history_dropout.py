"""History dropout: ways to blank part of the memory. A feature is zero when what it rests on is unknown.

In training, a share of decisions lose part of their history. With all its memory the network could tell who
is playing from the match so far, and ignore the player's vector; and it could repeat its last action,
and ignore the situation. Such a clone predicts well and plays badly.

A small dataset cannot pay for much memory at all, so it is also tried at each shorter *reach*.
"""

import numpy as np

from playalike.clones.encoder import Architecture
from playalike.clones.methods.style.batches import Batch
from playalike.clones.operations import Kind, Operation
from playalike.core.arrays import Bools, Floats
from playalike.nn import flow, memory

DROPOUT_SHARES = (0.76, 0.1, 0.1, 0.04)
PRESENT = 3
"""The shortest reach."""


class HistoryMasks:
    """Masks and factors over an encoder's features: the plain ones, and then the extras."""

    def __init__(self, architecture: Architecture) -> None:
        self._architecture = architecture
        features, framing = architecture.features, architecture.inputs.framing

        def reading(part: slice) -> Bools:
            def reads(operation: Operation) -> bool:
                return operation.kind == Kind.COLUMN and part.start <= operation.numbers[0] < part.stop

            return self._widen(features.resting_on(reads))

        self.outcomes = reading(framing.outcome)
        self.actions = reading(framing.own) | reading(framing.others) | reading(framing.exact)
        counts = self._widen(features.resting_on(lambda op: op.kind in (Kind.AVERAGE, Kind.HABIT)))
        remembered = self._widen(features.resting_on(lambda op: op.memory > 0))
        self.history = remembered | self.actions | self.outcomes

        # Then what other encoders make of the past.
        split = architecture.inputs.width
        state = split + architecture.extras.state.start
        remembered[state:] = counts[state : state + memory.UNITS] = True
        self.history[state:] = True
        self.history[: architecture.inputs.motion_width] = architecture.inputs.is_motion_remembered
        for place, name in enumerate(architecture.layout.angles):
            start = architecture.inputs.span(0).start + 2 * place
            self.history[start : start + 2] = name.startswith("act.")
        for place, (origin, _) in enumerate(architecture.layout.flows.values()):
            start, end = split + place * flow.INPUTS, split + (place + 1) * flow.INPUTS
            self.history[start if origin.startswith("act.") else end - 1 : end] = True

        self.dropped = self.history & (remembered | ~self.outcomes)
        """What dropout may hide: all of the past but the latest news."""

        nothing = np.zeros_like(counts)
        self.history_masks: Floats = 1 - np.array([nothing, counts, self.history, self.outcomes], np.float32)
        """The whole history; no running counts; a fresh start; a game that never calls `outcome`."""
        self.reaches: Floats = 1 - np.array([nothing, counts, remembered, self.history], np.float32)
        """All; no running counts; only the last decision; only the present."""
        self.reaches[:, split : split + architecture.extras.origins.stop] = 1

    def _widen(self, outputs: Bools) -> Bools:
        """From the outputs of `Features`."""
        architecture, raw = self._architecture, self._architecture.layout.raw
        return np.pad(outputs[raw:], (architecture.inputs.offset + raw, architecture.extras.state.stop))

    def drop_history(self, batch: Batch, rng: np.random.Generator) -> Batch:
        """The batch with its share of history dropout, as training sees it."""
        drawn = rng.choice(len(DROPOUT_SHARES), batch.players.shape, p=DROPOUT_SHARES)
        kept, extras = (
            part[drawn] for part in np.split(self.history_masks, [batch.features.shape[-1]], axis=1)
        )
        return batch._replace(features=batch.features * kept, extras=batch.extras * extras)
