"""Runs a policy for some seats: in NumPy at first, and in the engine once that is compiled."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy import ascontiguousarray as contiguous

from playalike import nn
from playalike._util.parallel import count_cores
from playalike.clones.policy import CompiledPolicy, SeatArrays, Widths
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.jit.background import Tiers

ROWS_A_THREAD, DRAWS_AHEAD = 1200, 64
_SINGLE, _FIRST = np.dtype(np.float32), [0]

Form: TypeAlias = tuple[bool, bool]
"""Whether a call has a mask, and whether it asks for `seen`."""
Engines: TypeAlias = dict[Form, Any]


def _load_engine() -> None:
    """Imported here, since it imports Numba."""
    from playalike.clones import engine

    engine.load()


TIERS = Tiers(_load_engine, _load_engine, is_exact=False, sources=[Path(nn.__file__).parent])


class SeatLoop:
    """It keeps the seats' arrays up to date."""

    def __init__(
        self,
        policy: CompiledPolicy,
        seats: SeatArrays,
        rng: np.random.Generator,
        engines: Engines | None = None,
    ) -> None:
        """Loops of one policy and one seat each may share their `engines`, if they never act at once."""
        self.policy, self._seats, self._rng = policy, _check_seats(seats, policy.widths), rng
        self._is_alone, self._lone_shape = len(seats.frames) == 1, (1, len(self._seats.observed))
        self._uniforms, self._turn = np.empty((DRAWS_AHEAD, policy.widths.uniforms)), DRAWS_AHEAD - 1
        self._engines = {} if engines is None else engines
        self._lone_call: tuple[Callable[..., None], int, Callable[[], Floats], object] | None = None
        """A single seat's call without a mask, pinned, so that the next needs only its observation."""

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_engines": {}, "_lone_call": None}

    def act(self, which: Ints, observations: Floats, allowed: Bools | None = None) -> Floats:
        # Each check is written in its quickest form, since together they are a fifth of the call.
        if (
            (call := self._lone_call)
            and allowed is None
            and type(which) is np.ndarray
            and type(observations) is np.ndarray
            and which.tolist() == _FIRST
            and observations.dtype is _SINGLE
            and observations.shape == self._lone_shape
        ):
            decide, address, copy_actions, _ = call
            self._turn = turn = self._turn + 1 if self._turn < DRAWS_AHEAD - 1 else self._draw_ahead()
            decide(observations, turn, address)
            return copy_actions()
        if not TIERS.is_plain():
            return self._act(which, observations, allowed, is_open=False)[0]
        with TIERS.running_plainly():
            which, observations, allowed = self._fit_inputs(which, observations, allowed)
            uniforms, turn = self._draw_uniforms(len(which))
            return self.policy.act_in_numpy(
                self._seats, which, observations, allowed, uniforms[turn:][: len(which)]
            )

    def act_compiled(
        self, which: Ints, observations: Floats, allowed: Bools | None, is_open: bool = False
    ) -> tuple[Floats, Floats]:
        """The actions and, if `is_open`, the policy's `seen`. It waits for the compiler.

        A lone seat may come more than once. With an `open_program`, keep `is_open` the same throughout.
        """
        if not TIERS.is_ready:
            TIERS.load()
        return self._act(which, observations, allowed, is_open)

    def _act(
        self, which: Ints, observations: Floats, allowed: Bools | None, is_open: bool
    ) -> tuple[Floats, Floats]:
        import playalike.clones.engine as engines

        rows, form, (pin, decide) = len(which), (allowed is not None, is_open), engines.load()
        if (engine := self._engines.get(form)) is None:
            engine = self._engines[form] = engines.make_engine(self.policy, self._seats, *form)
        which, observations, allowed = self._fit_inputs(which, observations, allowed)
        allowed = np.empty((rows, 0), bool) if allowed is None else allowed
        (uniforms, turn), outputs = self._draw_uniforms(rows), engines.make_outputs(engine, rows)
        call = engines.Call(engine, self._seats, which, allowed, uniforms, *outputs)

        def act_for_part(start: int) -> None:
            part, own = (
                slice(start, start + ROWS_A_THREAD),
                engines.make_engine(self.policy, self._seats, *form),
            )
            arrays: list[Any] = [array[part] for array in call[2:]]
            pinned = pin(engines.Call(own, self._seats, *arrays))
            decide(observations[part], 0, pinned[0])

        if rows >= 2 * ROWS_A_THREAD and not self._is_alone and count_cores() > 1:
            with ThreadPoolExecutor(count_cores()) as threads:
                list(threads.map(act_for_part, range(0, rows, ROWS_A_THREAD)))
        else:
            pinned = pin(call)
            decide(observations, turn, pinned[0])
        if self._is_alone and rows == 1 and not any(form) and self._lone_call is None:
            actions = call.actions.copy()
            address, kept = pin(call._replace(which=engine.rows[:1], actions=actions))
            self._lone_call = decide, address, actions.copy, kept
        return outputs

    def _fit_inputs(self, which: Any, observations: Any, allowed: Any) -> tuple[Ints, Floats, Bools | None]:
        rows = len(which)
        allowed = None if allowed is None else _fit(allowed, bool, rows, self.policy.widths.allowed)
        return _fit(which, np.int64, rows), _fit(observations, _SINGLE, rows, self._lone_shape[1]), allowed

    def _draw_uniforms(self, rows: int) -> tuple[Floats, int]:
        """Uniform draws, in the order in which NumPy code would make them, and the first row to use."""
        if self._is_alone and rows == 1:
            self._turn = self._turn + 1 if self._turn < DRAWS_AHEAD - 1 else self._draw_ahead()
            return self._uniforms, self._turn
        return contiguous(self._rng.random((self.policy.widths.uniforms, rows)).T), 0

    def _draw_ahead(self) -> int:
        """Random numbers for a single seat are drawn in blocks, to save calls."""
        self._rng.random(out=self._uniforms)
        return 0


def _check_seats(seats: SeatArrays, widths: Widths) -> SeatArrays:
    """Compiled code checks neither types nor bounds."""
    arrays, rows = seats[:4], len(seats.frames)
    wanted = widths.frames, seats.memories.shape[1], widths.state, widths.vectors
    for name, array, width in zip(SeatArrays._fields, arrays, wanted, strict=False):
        if array.shape != (rows, width) or array.dtype != _SINGLE or not array.flags.c_contiguous:
            raise ValueError(f"The seats' {name} must be a contiguous float32 array of {(rows, width)}.")
    columns = np.arange(widths.frames, dtype=np.uint32)
    return SeatArrays(*arrays, *(np.array(columns[part]) for part in seats[4:]))


def _fit(given: Any, dtype: Any, *shape: int) -> Any:
    array: Any = contiguous(given, dtype)
    return array if array.shape == shape else np.broadcast_to(array, shape).copy()
