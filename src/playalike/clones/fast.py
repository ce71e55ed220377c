"""A decision for many seats in one compiled call, since NumPy's own overhead would be nine tenths of it."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import ascontiguousarray as contiguous

from playalike._util.parallel import count_cores
from playalike.clones import features, kernel
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.jit import Unchecked, constants, inlined, lean
from playalike.nn.compiler import Compiled, compile_function
from playalike.nn.interpreter import Program, Workspace, plan_block, read_slots, run, write_slots
from playalike.nn.simd import WIDTH
from playalike.nn.tracing import Array, zeros

ROWS_A_THREAD, LUCK_AHEAD = 1200, 64
_FEATURES, _FRAMES, _STATE, _VECTORS, _ALLOWED, _LUCK = range(6)
_ACTIONS, _OWN, _NEXT_STATE, _SEEN = range(4)
_, _ONE = constants(2)
_SINGLE = np.dtype(np.float32)
_BELOW_ONE = np.nextafter(np.float32(1), np.float32(0))


class Widths(NamedTuple):
    """Of the arguments of a policy's `decide`."""

    features: int
    frames: int
    state: int
    vectors: int
    allowed: int
    luck: int


@dataclass(frozen=True, eq=False)
class CompiledPolicy:
    """One model's decision. All its agents share it, and each form of it is compiled when first needed."""

    decide: Callable[..., Sequence[Array]]
    """`(features, frames, state, vectors, allowed, luck) -> (actions, own, state, seen)`, to be traced.

    `allowed` has ones and zeros, and `luck` uniform draws below 1. It is pickled with the agents.
    """
    widths: Widths
    program: features.Program
    open_program: features.Program | None = None
    """For when `seen` is asked for, if that needs more features than `program` makes."""
    matrix_width: int = 0
    """How much of the end of a vector is a matrix for `multiply_own`."""
    _graphs: dict[tuple[bool, bool], Compiled] = field(default_factory=dict, init=False)

    def compile(self, is_masked: bool, is_open: bool) -> Compiled:
        """Without a mask or without `seen`, the work that serves only them is left out."""

        def decide(*inputs: Array) -> Sequence[Array]:
            *before, vectors, allowed, luck = inputs[:6]
            vectors = np.concatenate([vectors, *inputs[6:]], axis=1) if self.matrix_width else vectors
            allowed = allowed if is_masked else zeros(luck, self.widths.allowed) + 1
            *outputs, seen = self.decide(*before, vectors, allowed, luck)
            return *outputs, seen if is_open else np.empty((1, 0))

        if (is_masked, is_open) not in self._graphs:
            matrix = [self.matrix_width] if self.matrix_width else []
            widths = *self.widths._replace(vectors=self.widths.vectors - self.matrix_width), *matrix
            self._graphs[is_masked, is_open] = compile_function(decide, *widths, has_matrix=bool(matrix))
        return self._graphs[is_masked, is_open]


class SeatArrays(NamedTuple):
    """The float32 arrays have a row for each seat. They are used in place, so change them only in place."""

    frames: Floats
    memories: Floats
    states: Floats
    vectors: Floats
    observed: Any
    """The columns of a frame that take the observation, as a slice or an array of indices."""
    own: Any
    """Those that take the policy's `own`."""
    outcome: Any
    """Those that are unknown after a decision."""


class _Engine(NamedTuple):
    """A policy's code with the room to run it in, for one thread at a time."""

    graph: Program
    workspace: Workspace
    operations: Any
    numbers: Floats
    signals: Floats
    features: Floats
    rows: Ints


Engines: TypeAlias = dict[tuple[bool, bool], _Engine]


class SeatLoop:
    """Runs a policy for some seats, and keeps their arrays up to date. A lone seat may come twice."""

    def __init__(
        self,
        policy: CompiledPolicy,
        seats: SeatArrays,
        rng: np.random.Generator,
        engines: Engines | None = None,
    ) -> None:
        """Loops of one policy and one seat each may share their `engines`, if they never act at once."""
        self.policy, self._seats, self._rng = policy, _check_seats(seats, policy.widths), rng
        self._is_alone, self._observed = len(seats.frames) == 1, len(self._seats.observed)
        self._luck, self._turn = np.empty((LUCK_AHEAD, policy.widths.luck)), LUCK_AHEAD - 1
        self._engines = {} if engines is None else engines
        self._lone_call: tuple[Any, ...] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_engines": {}, "_lone_call": None}

    def act(self, which: Ints, observations: Floats, allowed: Bools | None = None) -> Floats:
        observations, call = contiguous(observations, _SINGLE), self._lone_call
        is_plain = allowed is None and observations.shape == (1, self._observed)
        if call and is_plain and len(which) == 1 and not which[0]:
            _decide.call(observations, self._take_turn(), *call)
            actions: Floats = call[-2].copy()
            return actions
        return self._act(which, observations, allowed, is_open=False)[0]

    def act_openly(
        self, which: Ints, observations: Floats, allowed: Bools | None = None
    ) -> tuple[Floats, Floats]:
        """The actions, and the policy's `seen`. With an `open_program`, use this or `act` throughout."""
        return self._act(which, observations, allowed, is_open=True)

    def _act(
        self, which: Ints, observations: Floats, allowed: Bools | None, is_open: bool
    ) -> tuple[Floats, Floats]:
        rows, widths, form = len(which), self.policy.widths, (allowed is not None, is_open)
        if (engine := self._engines.get(form)) is None:
            engine = self._engines[form] = self._make_engine(*form)
        which, observations = _fit(which, np.int64, rows), _fit(observations, _SINGLE, rows, self._observed)
        allowed = np.empty((rows, 0), bool) if allowed is None else _fit(allowed, bool, rows, widths.allowed)
        starts = engine.graph.output_starts.tolist()
        actions = np.empty((rows, starts[_ACTIONS + 1]), _SINGLE)
        seen = np.empty((rows, starts[_SEEN + 1] - starts[_SEEN]), _SINGLE)
        is_lone = self._is_alone and rows == 1
        luck, turn = (self._luck, self._take_turn()) if is_lone else (self._draw_luck(rows), 0)
        if rows >= 2 * ROWS_A_THREAD and not self._is_alone and count_cores() > 1:
            self._act_in_threads(form, observations, which, allowed, luck, actions, seen)
            return actions, seen
        _decide.call(observations, turn, engine, self._seats, which, allowed, luck, actions, seen)
        if is_lone and not any(form):
            # All that the next such call needs but its observation, to save checking and making it.
            self._lone_call = engine, self._seats, engine.rows[:1], allowed, luck, actions.copy(), seen
        return actions, seen

    def _act_in_threads(self, form: tuple[bool, bool], observations: Floats, *arrays: Any) -> None:
        def act_for_part(start: int) -> None:
            part = slice(start, start + ROWS_A_THREAD)
            engine = self._make_engine(*form)
            _decide.call(observations[part], 0, engine, self._seats, *(array[part] for array in arrays))

        with ThreadPoolExecutor(count_cores()) as threads:
            list(threads.map(act_for_part, range(0, len(observations), ROWS_A_THREAD)))

    def _draw_luck(self, rows: int) -> Floats:
        """Each draw for all rows in turn, as NumPy code would make them."""
        return contiguous(self._rng.random((self.policy.widths.luck, rows)).T)

    def _take_turn(self) -> int:
        """Random numbers for a single seat are drawn in blocks, to save calls."""
        self._turn = turn = (self._turn + 1) % LUCK_AHEAD
        if not turn:
            self._rng.random(out=self._luck)
        return turn

    def _make_engine(self, is_masked: bool, is_open: bool) -> _Engine:
        policy, seats = self.policy, self._seats
        graph = policy.compile(is_masked, is_open)
        made = np.diff(graph.program.output_starts)[[_OWN, _NEXT_STATE]].tolist()
        if made != (kept := [len(seats.own), policy.widths.state]):
            raise ValueError(
                f"The policy's `own` and state have the widths {made}, but the seats keep {kept}."
            )
        operations, numbers = (is_open and policy.open_program) or policy.program
        rows = max(min(len(seats.frames), WIDTH), 1) if not policy.matrix_width else 1
        return _Engine(
            graph.program,
            graph.make_workspace(rows),
            operations,
            numbers,
            signals=np.zeros((len(operations) + 1, rows), _SINGLE),
            features=np.zeros((rows, policy.widths.features), _SINGLE),
            rows=np.arange(rows, dtype=np.int64),
        )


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


@Unchecked
@lean
def _decide(
    observations: Floats,
    turn: int,
    engine: _Engine,
    seats: SeatArrays,
    which: Ints,
    allowed: Bools,
    luck: Floats,
    actions: Floats,
    seen: Floats,
) -> None:
    """Fill in `actions` and `seen`. The rows of `luck` are used from `turn` on."""
    for seat in which:
        if not -len(seats.frames) <= seat < len(seats.frames):
            raise IndexError("`which` names a seat that these agents do not have.")
    graph, workspace, done = engine.graph, engine.workspace, 0
    inputs, outputs, starts = graph.inputs, graph.outputs, graph.output_starts
    while done < len(which):
        lanes, count = plan_block(workspace, min(len(which) - done, len(engine.rows)))
        memory, block = workspace.row if lanes == 1 else workspace.block, which[done : done + count]
        _run_features(engine, seats, block, observations[done:])
        for lane, seat in enumerate(block):
            floats = engine.features[lane], seats.frames[seat], seats.states[seat], seats.vectors[seat]
            for number, values in enumerate(floats):
                write_slots(memory, lanes, lane, inputs[number, 0], values[: inputs[number, 1]])
            write_slots(memory, lanes, lane, inputs[_ALLOWED, 0], allowed[done + lane])
            for draw, number in enumerate(luck[turn + done + lane]):
                # Rounding to float32 could make it 1.
                memory[(inputs[_LUCK, 0] + draw) * lanes + lane] = min(number, _BELOW_ONE)
        run(graph, memory, lanes, workspace.nonzero, seats.vectors[block[0], inputs[_VECTORS, 1] :])
        for lane, seat in enumerate(block):
            read_slots(memory, lanes, lane, outputs, actions[done + lane])
            read_slots(memory, lanes, lane, outputs[starts[_NEXT_STATE] :], seats.states[seat])
            read_slots(memory, lanes, lane, outputs[starts[_SEEN] :], seen[done + lane])
            for at, column in enumerate(seats.own):
                seats.frames[seat, column] = memory[outputs[starts[_OWN] + at] * lanes + lane]
            for column in seats.outcome:
                seats.frames[seat, column] = math.nan
        done += count


@inlined
def _run_features(engine: _Engine, seats: SeatArrays, block: Ints, observations: Floats) -> None:
    frames, memories, out, rows = seats.frames, seats.memories, engine.features, engine.rows
    for row, seat in enumerate(block):
        for at, column in enumerate(seats.observed):
            frames[seat, column] = observations[row, at]
        for column in range(out.shape[1]):
            out[row, column] = 0
    operations, numbers, signals = engine.operations, engine.numbers, engine.signals
    if len(block) == 1:
        # Given a constant count, the compiler does away with the inner loops.
        kernel.run_block(operations, numbers, frames, block, block, rows, memories, out, signals, _ONE)
    else:
        kernel.run_block(operations, numbers, frames, block, block, rows, memories, out, signals, len(block))
