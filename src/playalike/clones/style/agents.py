"""Style clones at play."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import ascontiguousarray as contiguous

from playalike.clones.distribution import Distribution
from playalike.clones.runtime import CloneAgents
from playalike.clones.style.decision import decide, decide_alone
from playalike.clones.style.rig import Pointer, Seats, rigged
from playalike.core.agent import Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.parallel import cores

if TYPE_CHECKING:
    from playalike.clones.style.model import StyleModel

ROWS_A_THREAD, LUCK_AHEAD = 1200, 64
_SINGLE = np.dtype(np.float32)
_ALL_ALLOWED, _UNWANTED = np.ones((0, 0), bool), np.ones((0, 0), np.float32)


class StyleAgents(CloneAgents):
    model: "StyleModel"

    def __init__(
        self, model: "StyleModel", players: Ints, vectors: Floats, seats: Sequence[Seat], seed: int
    ) -> None:
        super().__init__(model, players, seats, seed)
        self.vectors = np.array(vectors, np.float32, order="C")
        observed, code = self._framing.observed, model.code
        self._seen, self._controls = observed.stop - observed.start, len(code.sizes)
        self._draws = len(code.heads) + self._controls * bool(code.bins)
        self._is_alone, self._turn, self._is_open = len(seats) == 1, LUCK_AHEAD - 1, False
        luck = np.empty((LUCK_AHEAD, self._draws, 1))
        self._seats = Seats(
            self._frames, self._memories, self._last_actions, self.vectors, luck, observed.start
        )
        self._rigged_for: StyleModel | None = None
        self._rig: Pointer | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_rig": None, "_rigged_for": None}

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        observations = contiguous(observations, _SINGLE)
        is_plain = self._is_alone and masks is None and self._rigged_for is self.model
        if is_plain and observations.shape == (1, self._seen) and len(which) == 1 and not which[0]:
            decide_alone.call(self._rig, observations, self._next_turn())
            return self._last_actions.copy()
        return self._decided(which, observations, masks, _UNWANTED)

    def act_openly(self, which: Ints, observations: Floats, masks: Bools | None) -> tuple[Floats, Floats]:
        """The actions, and all the features behind them. Use this or `act` throughout a match."""
        seen, self._is_open = np.empty((len(which), self.model.features.width), np.float32), True
        return self._decided(which, observations, masks, seen), seen

    def _decided(self, which: Ints, observations: Floats, masks: Bools | None, seen: Floats) -> Floats:
        rows, code = len(which), self.model.code
        which, observations = _fitted(which, np.int64, rows), _fitted(observations, _SINGLE, rows, self._seen)
        allowed = _ALL_ALLOWED if masks is None else _fitted(code.allowed(masks), bool, rows, code.width)
        is_lone = self._is_alone and rows == 1
        luck = self._seats.luck[self._next_turn()] if is_lone else self._rng.random((self._draws, rows))
        actions = np.empty((rows, self._controls), _SINGLE)
        if rows >= 2 * ROWS_A_THREAD and cores() > 1:
            self._in_threads(which, observations, luck, actions, allowed, seen)
            return actions
        # Tuning changes the model in mid-match.
        if self._rigged_for is not self.model:
            self._rig, self._rigged_for = self._rigged(), self.model
        decide.call(self._rig, which, observations, luck, actions, allowed, seen)
        return actions

    def _next_turn(self) -> int:
        """A lone seat's luck is drawn ahead, in the same order."""
        self._turn = (self._turn + 1) % LUCK_AHEAD
        if not self._turn:
            self._rng.random(out=self._seats.luck)
        return self._turn

    def _rigged(self) -> Pointer:
        program = self.model.features.program if self._is_open else self.model.program
        return rigged(program, *self.model.laid_out, self._seats)

    def _in_threads(self, which: Ints, observations: Floats, luck: Floats, *more: Floats | Bools) -> None:
        def part(start: int) -> None:
            own = slice(start, start + ROWS_A_THREAD)
            given = which[own], observations[own], luck[:, own].copy(), *(array[own] for array in more)
            decide.call(self._rigged(), *given)

        with ThreadPoolExecutor(cores()) as threads:
            list(threads.map(part, range(0, len(which), ROWS_A_THREAD)))

    def distribution(self, which: Ints, features: Floats, masks: Bools | None) -> Distribution:
        logits, code = self.model.logits_as(features, self.vectors[which]), self.model.code
        return Distribution(code, len(features), logits, code.allowed(masks))


def _fitted(given: Any, dtype: Any, *shape: int) -> Any:
    """Compiled code checks neither types nor bounds."""
    array: Any = contiguous(given, dtype)
    return array if array.shape == shape else np.broadcast_to(array, shape).copy()
