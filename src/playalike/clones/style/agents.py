"""Style clones at play."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np

from playalike.clones.distribution import Distribution
from playalike.clones.features import Program
from playalike.clones.runtime import CloneAgents
from playalike.clones.style.decision import Seats, decide
from playalike.core.agent import Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.parallel import cores

if TYPE_CHECKING:
    from playalike.clones.style.model import StyleModel

ROWS_A_THREAD = 1200
_ALL_ALLOWED, _UNWANTED = np.ones((0, 0), bool), np.ones((0, 0), np.float32)


class StyleAgents(CloneAgents):
    model: "StyleModel"

    def __init__(
        self, model: "StyleModel", players: Ints, vectors: Floats, seats: Sequence[Seat], seed: int
    ) -> None:
        super().__init__(model, players, seats, seed)
        self.vectors = np.array(vectors, np.float32, order="C")
        observed, code = self._framing.observed, model.code
        self._seats = Seats(self._frames, self._memories, self._last_actions, self.vectors, observed.start)
        self._seen, self._controls = observed.stop - observed.start, len(code.sizes)
        self._draws = len(code.heads) + self._controls * bool(code.bins)

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        return self._decided(self.model.program, which, observations, masks, _UNWANTED)

    def act_openly(self, which: Ints, observations: Floats, masks: Bools | None) -> tuple[Floats, Floats]:
        """The actions, and all the features behind them. Use this or `act` throughout a match."""
        features = self.model.features
        seen = np.empty((len(which), features.width), np.float32)
        return self._decided(features.program, which, observations, masks, seen), seen

    def _decided(
        self, program: Program, which: Ints, observations: Floats, masks: Bools | None, seen: Floats
    ) -> Floats:
        rows, code = len(which), self.model.code
        which = _fitted(which, (rows,), np.int64)
        observations = _fitted(observations, (rows, self._seen), np.float32)
        allowed = _ALL_ALLOWED if masks is None else _fitted(code.allowed(masks), (rows, code.width), bool)
        luck, actions = self._rng.random((self._draws, rows)), np.empty((rows, self._controls), np.float32)
        fixed = (*program, *self.model.laid_out, self._seats)
        if rows < 2 * ROWS_A_THREAD:
            decide(*fixed, which, observations, allowed, luck, actions, seen)
            return actions
        with ThreadPoolExecutor(cores()) as threads:
            parts = (slice(start, start + ROWS_A_THREAD) for start in range(0, rows, ROWS_A_THREAD))
            calls = [
                (which[p], observations[p], allowed[p], luck[:, p].copy(), actions[p], seen[p]) for p in parts
            ]
            list(threads.map(lambda own: decide(*fixed, *own), calls))
        return actions

    def distribution(self, which: Ints, features: Floats, masks: Bools | None) -> Distribution:
        logits, code = self.model.logits_as(features, self.vectors[which]), self.model.code
        return Distribution(code, len(features), logits, code.allowed(masks))


def _fitted(given: Any, shape: tuple[int, ...], dtype: type) -> Any:
    """Compiled code checks neither types nor bounds."""
    array: Any = np.ascontiguousarray(given, dtype)
    return array if array.shape == shape else np.broadcast_to(array, shape).copy()
