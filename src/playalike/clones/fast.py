"""Runs a policy for some seats: in NumPy at first, and in the engine once that is compiled."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy import asarray
from numpy import ascontiguousarray as contiguous

from playalike import nn
from playalike._util.parallel import count_cores
from playalike.clones.policy import CompiledPolicy, SeatArrays, Widths
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.jit.background import Tiers

ROWS_A_THREAD, DRAWS_AHEAD = 1200, 64
_SINGLE = np.dtype(np.float32)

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
        self._uniforms = np.empty((DRAWS_AHEAD, policy.widths.uniforms))
        self._turns: Iterator[tuple[int, Floats]] = iter(())
        self._engines = {} if engines is None else engines
        self._lone_call: tuple[Callable[..., None], int, object] | None = None
        """A single seat's call without a mask, pinned, so that the next needs only its observation."""
        self._lone_which: Ints | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_engines": {}, "_lone_call": None}

    def act(self, which: Ints, observations: Floats, allowed: Bools | None = None) -> Floats:
        if allowed is None and self._lone_call and (which is self._lone_which or self._is_lone(which)):
            (decide, address, _), observations = self._lone_call, asarray(observations, _SINGLE)
            if observations.shape == self._lone_shape:
                turn, actions = next(self._turns, None) or self._draw_ahead()
                decide(observations, actions, turn, address)
                return actions
        if not TIERS.is_plain():
            return self._act(which, observations, allowed, is_open=False)[0]
        with TIERS.running_plainly():
            which, observations, allowed = self._fit_inputs(which, observations, allowed)
            uniforms, turn, _ = self._take_turn(len(which))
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
        uniforms, turn, actions = self._take_turn(rows)
        call = engines.Call(engine, self._seats, which, allowed, uniforms, engines.make_seen(engine, rows))

        def act_for_part(start: int) -> None:
            part, own = (
                slice(start, start + ROWS_A_THREAD),
                engines.make_engine(self.policy, self._seats, *form),
            )
            arrays: list[Any] = [array[part] for array in call[2:]]
            pinned = pin(engines.Call(own, self._seats, *arrays))
            decide(observations[part], actions[part], 0, pinned[0])

        if rows >= 2 * ROWS_A_THREAD and not self._is_alone and count_cores() > 1:
            with ThreadPoolExecutor(count_cores()) as threads:
                list(threads.map(act_for_part, range(0, rows, ROWS_A_THREAD)))
        else:
            pinned = pin(call)
            decide(observations, actions, turn, pinned[0])
        if self._is_alone and rows == 1 and not any(form) and self._lone_call is None:
            self._lone_call = decide, *pin(call._replace(which=engine.rows[:1]))
        return actions, call.seen

    def _is_lone(self, which: Ints) -> bool:
        """The array is remembered, since most callers pass the same one every time."""
        if is_lone := len(which) == 1 and not which[0]:
            self._lone_which = which
        return is_lone

    def _fit_inputs(self, which: Any, observations: Any, allowed: Any) -> tuple[Ints, Floats, Bools | None]:
        rows = len(which)
        allowed = None if allowed is None else _fit(allowed, bool, rows, self.policy.widths.allowed)
        return _fit(which, np.int64, rows), _fit(observations, _SINGLE, rows, self._lone_shape[1]), allowed

    def _take_turn(self, rows: int) -> tuple[Floats, int, Floats]:
        """Uniform draws in the order that NumPy code has, the first row to use, and room for the actions."""
        if self._is_alone and rows == 1:
            return self._uniforms, *(next(self._turns, None) or self._draw_ahead())
        uniforms = contiguous(self._rng.random((self.policy.widths.uniforms, rows)).T)
        return uniforms, 0, np.empty((rows, self.policy.controls), _SINGLE)

    def _draw_ahead(self) -> tuple[int, Floats]:
        """A single seat gets its random numbers and the room for its actions in blocks, to save calls."""
        self._rng.random(out=self._uniforms)
        self._turns = enumerate(list(np.empty((DRAWS_AHEAD, 1, self.policy.controls), _SINGLE)))
        return next(self._turns)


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
