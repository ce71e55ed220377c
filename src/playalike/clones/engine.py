"""A whole decision in one compiled call: observations in, the features, the graph, then each seat's state."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from playalike.clones import kernel
from playalike.clones.features import Features
from playalike.clones.features import Program as Operations
from playalike.clones.policy import BELOW_ONE, CompiledPolicy, SeatArrays
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.jit import constants, inlined
from playalike.core.jit.function import specialize
from playalike.core.jit.gil import acquire_gil, holding_gil, release_gil
from playalike.core.jit.pinned import Pinner, unpin
from playalike.nn.compiler import CompiledGraph, compile_function
from playalike.nn.interpreter import Program, Workspace, holds, plan_block, read_slots, run, write_slots
from playalike.nn.lowering import WIDTH

_FEATURES, _FRAMES, _STATE, _ALLOWED, _UNIFORMS, _VECTORS = range(6)
_ACTIONS, _OWN, _NEXT_STATE, _SEEN = range(4)
_, _ONE = constants(2)


class Engine(NamedTuple):
    """A policy's code with the room to run it in, for one thread at a time."""

    graph: Program
    workspace: Workspace
    operations: Any
    numbers: Floats
    signals: Floats
    features: Floats
    rows: Ints


class Call(NamedTuple):
    """All that a decision needs but its observations and the room for its actions. It fills in `seen`."""

    engine: Engine
    seats: SeatArrays
    which: Ints
    allowed: Bools
    uniforms: Floats
    seen: Floats


class Entries(NamedTuple):
    pin: Callable[[Call], tuple[int, object]]
    decide: Callable[[Floats, Floats, int, int], None]
    """Takes float32 observations, room for the actions, the first row of `uniforms`, and a pinned call."""


@cache
def load() -> Entries:
    """The machine code, which is the same for every policy."""
    floats, columns = np.zeros((1, 1), np.float32), np.zeros(1, np.uint32)
    engine = _assemble(compile_function(lambda x: (x,), 1), Features([]).program, 1, 1)
    seats = SeatArrays(floats, floats, floats, floats, columns, columns, columns)
    pinner = Pinner(Call(engine, seats, engine.rows, floats > 0, floats.astype(np.float64), floats))
    arrays = types.float32[:, :], types.float32[:, ::1]
    return Entries(pinner.pin, specialize(_decide, *arrays, types.int64, pinner.type))


def make_engine(policy: CompiledPolicy, seats: SeatArrays, is_masked: bool, is_open: bool) -> Engine:
    graph = policy.compile(is_masked, is_open)
    made = np.diff(graph.program.output_starts)[[_ACTIONS, _OWN, _NEXT_STATE]].tolist()
    if made != (kept := [policy.controls, len(seats.own), policy.widths.state]):
        raise ValueError(f"The policy's actions, `own` and state are {made} wide, but the seats keep {kept}.")
    rows = max(min(len(seats.frames), WIDTH), 1) if not policy.matrix_width else 1
    return _assemble(graph, (is_open and policy.open_program) or policy.program, policy.widths.features, rows)


def make_seen(engine: Engine, rows: int) -> Floats:
    starts = engine.graph.output_starts.tolist()
    return np.empty((rows, starts[_SEEN + 1] - starts[_SEEN]), np.float32)


def _assemble(graph: CompiledGraph, operations: Operations, features: int, rows: int) -> Engine:
    return Engine(
        graph.program,
        graph.make_workspace(rows),
        *operations,
        signals=np.zeros((len(operations[0]) + 1, rows), np.float32),
        features=np.zeros((rows, features), np.float32),
        rows=np.arange(rows, dtype=np.int64),
    )


@holding_gil
def _decide(observations: Floats, actions: Floats, turn: int, call: Any) -> None:
    engine, seats, which, allowed, uniforms, seen = unpin(call)
    for seat in which:
        if not -len(seats.frames) <= seat < len(seats.frames):
            raise IndexError("`which` names a seat that these agents do not have.")
    thread = release_gil() if len(which) > WIDTH else 0
    graph, workspace, done = engine.graph, engine.workspace, 0
    inputs, outputs, starts = graph.inputs, graph.outputs, graph.output_starts
    while done < len(which):
        lanes, count = plan_block(workspace, min(len(which) - done, len(engine.rows)))
        memory, block = workspace.row if lanes == 1 else workspace.block, which[done : done + count]
        _run_features(engine, seats, block, observations[done:])
        first, width, vector = inputs[_VECTORS, 0], inputs[_VECTORS, 1], seats.vectors[block[0]]
        is_known = lanes == 1 and holds(memory, first, vector[:width])
        for lane, seat in enumerate(block):
            for number, values in enumerate((engine.features[lane], seats.frames[seat], seats.states[seat])):
                write_slots(memory, lanes, lane, inputs[number, 0], values[: inputs[number, 1]])
            write_slots(memory, lanes, lane, inputs[_ALLOWED, 0], allowed[done + lane])
            for draw, number in enumerate(uniforms[turn + done + lane]):
                memory[(inputs[_UNIFORMS, 0] + draw) * lanes + lane] = min(number, BELOW_ONE)
            if not is_known:
                write_slots(memory, lanes, lane, first, seats.vectors[seat, :width])
        instructions = graph.instructions[graph.steady if is_known else 0 :]
        run(graph, instructions, memory, lanes, workspace.nonzero, vector[width:])
        for lane, seat in enumerate(block):
            read_slots(memory, lanes, lane, outputs, actions[done + lane])
            read_slots(memory, lanes, lane, outputs[starts[_NEXT_STATE] :], seats.states[seat])
            read_slots(memory, lanes, lane, outputs[starts[_SEEN] :], seen[done + lane])
            for at, column in enumerate(seats.own):
                seats.frames[seat, column] = memory[outputs[starts[_OWN] + at] * lanes + lane]
            for column in seats.outcome:
                seats.frames[seat, column] = math.nan
        done += count
    if thread:
        acquire_gil(thread)


@inlined
def _run_features(engine: Engine, seats: SeatArrays, block: Ints, observations: Floats) -> None:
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
