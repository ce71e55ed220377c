"""Runs a compiled graph's instructions, for one row or for a block of rows.

Memory is a list of *slots*, each holding one number for every row at hand: its *lanes*. With one lane a
vector spans 16 slots, and with 16 lanes it is one slot. So the same instructions are vectorised along an
array for one row, and across the rows for many.

Only whole vectors are read and written. An instruction may run over the end of an array, into padding.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from playalike.core.arrays import Floats, Ints, Records
from playalike.core.jit import inlined, lean
from playalike.nn import simd
from playalike.nn.lowering import WIDTH
from playalike.nn.simd import Vector, load, load_one, nonzero_bits, store, where

ELEMENTWISE: dict[str, Callable[..., Vector]] = {
    "Add": lambda x, y: x + y,
    "Sub": lambda x, y: x - y,
    "Mul": lambda x, y: x * y,
    "Div": lambda x, y: x / y,
    "Max": simd.maximum,
    "Min": lambda x, y: where(x.compare("!=", x), x, where(x < y, x, y)),
    "Neg": lambda x: -x,
    "Abs": lambda x: abs(x),
    "Sign": lambda x: where(x > 0, 1, where(x < 0, -1, x)),
    "Floor": lambda x: x.call("floor"),
    "Round": lambda x: x.call("rint"),
    "Trunc": lambda x: x.call("trunc"),
    "Sqrt": lambda x: x.call("sqrt"),
    "Exp": simd.exp,
    "Log": simd.log,
    "Tanh": simd.tanh,
    "Sin": lambda x: simd.sine(x),
    "Cos": lambda x: simd.sine(x, 0.5),
    "Atan": simd.arctan,
    "Equal": lambda x, y: x.compare("==", y),
    "Less": lambda x, y: x < y,
    "LessOrEqual": lambda x, y: x.compare("<=", y),
    "Greater": lambda x, y: x > y,
    "GreaterOrEqual": lambda x, y: x.compare(">=", y),
    "Xor": lambda x, y: x.compare("!=", y),
    "Not": lambda x: x.compare("==", 0),
    "Where": where,
    "MulAdd": lambda x, y, z: x * y + z,
    # 0.5 + 0.5 * tanh(x * y), and x times that.
    "Sigmoid": lambda x, y: 1 / (1 + simd.exp(x * (y * -2))),
    "Swish": lambda x, y: x / (1 + simd.exp(x * (y * -2))),
}
_OTHERS = (
    "Copy",
    "Pick",
    "MatMul",
    "MatMulOwn",
    "ReduceSum",
    "ReduceMax",
    "ArgMax",
    "CumSum",
    "Take",
    "Lookup",
)
OPS = (*ELEMENTWISE, *_OTHERS)
COPY, PICK, MATMUL, MATMUL_OWN, SUM, MAX, ARGMAX, CUMSUM, TAKE, LOOKUP = range(len(ELEMENTWISE), len(OPS))

INSTRUCTION = np.dtype(
    [
        (name, "u4")
        for name in (
            *("op", "target", "size"),
            # Each operand's first slot, and 1 if it goes on from there or 0 if it repeats.
            *("x", "x_step", "y", "y_step", "z", "z_step"),
            # For work along an axis, an array is [outer, length, inner].
            *("outer", "length", "inner"),
            *("table", "weights"),
        )
    ]
)
SMALL_MATRIX = 2048
"""To multiply by up to so many weights is quicker than to find which inputs are zero."""
FEWEST_IN_BLOCK = 4
"""Fewer rows than this are quicker one by one."""


class Program(NamedTuple):
    instructions: Records
    tables: Ints
    """The slots that instructions copy or pick from."""
    weights: Floats
    """Constant tables, and matrices in panels of 16 columns."""
    inputs: Ints
    """For each input, its first slot and its width, which is 0 if nothing reads it."""
    outputs: Ints
    """The slot of each column of each output."""
    output_starts: Ints
    steady: int
    """So many of the first instructions need not run again while the steady inputs stay the same."""


class Workspace(NamedTuple):
    """For one thread at a time."""

    row: Floats
    block: Floats
    """Empty if there will never be enough rows."""
    nonzero: Ints
    """Room to list which of a matrix product's inputs are not zero."""


def _count_up(start: Vector) -> Vector:
    return start + Vector(start.builder, start.value.type(list(map(float, range(WIDTH)))))


_apply = simd.for_numba_by_number(list(ELEMENTWISE.values()))
_fill = simd.for_numba(lambda x: x)
_add, _maximum = simd.for_numba(operator.add), simd.for_numba(simd.maximum)
_add_across = simd.for_numba(lambda x: simd.across(operator.add, x))
_maximum_across = simd.for_numba(lambda x: simd.across(simd.maximum, x))
_multiply_add = simd.for_numba(ELEMENTWISE["MulAdd"])
_where_greater = simd.for_numba(lambda x, y, then, otherwise: where(x > y, then, otherwise))
_keep_first = simd.for_numba(lambda x, count, filler: where(_count_up(-count) < 0, x, filler))


@lean
def run_rows(program: Program, workspace: Workspace, inputs: Floats, outputs: Floats) -> None:
    """All inputs stand side by side, and so do the outputs."""
    done = 0
    while done < len(inputs):
        lanes, count = plan_block(workspace, len(inputs) - done)
        memory = workspace.row if lanes == 1 else workspace.block
        for lane in range(count):
            write_slots(memory, lanes, lane, program.inputs[0, 0], inputs[done + lane])
        run(program, program.instructions, memory, lanes, workspace.nonzero, program.weights)
        for lane in range(count):
            read_slots(memory, lanes, lane, program.outputs, outputs[done + lane])
        done += count


@inlined
def plan_block(workspace: Workspace, rows_left: int) -> tuple[int, int]:
    """The lanes to work with next, and how many of them get a row."""
    if rows_left < FEWEST_IN_BLOCK or not len(workspace.block):
        return 1, 1
    return WIDTH, min(rows_left, WIDTH)


@inlined
def write_slots(memory: Floats, lanes: int, lane: int, first: int, values: Any) -> None:
    if lanes == 1:
        for at in range(len(values)):
            memory[np.uintp(first + at)] = values[at]
    else:
        for at in range(len(values)):
            memory[np.uintp((first + at) * WIDTH + lane)] = values[at]


@inlined
def holds(row: Floats, first: int, values: Floats) -> bool:
    """Whether these are already in a single row's slots."""
    is_same = len(values) > 0
    for at in range(len(values)):
        is_same &= row[np.uintp(first + at)] == values[at]
    return is_same


@inlined
def read_slots(memory: Floats, lanes: int, lane: int, slots: Ints, values: Floats) -> None:
    for at in range(len(values)):
        values[at] = memory[np.uintp(slots[at] * lanes + lane)]


@lean
def run(
    program: Program, instructions: Records, memory: Floats, lanes: int, nonzero: Ints, own: Floats
) -> None:
    """From the inputs' slots to the outputs'. `own` is a lone row's own matrix, if the program has one."""
    for instruction in instructions:
        op = instruction["op"]
        if op < COPY:
            _map(instruction, memory, lanes)
        elif op == COPY:
            _copy(instruction, program.tables, memory, lanes)
        elif op == PICK:
            _pick(instruction, program.tables, memory, lanes)
        elif op <= MATMUL_OWN:
            matrix = program.weights[instruction["weights"] :] if op == MATMUL else own
            _multiply(instruction, matrix, memory, lanes, nonzero)
        elif op >= TAKE:
            _take(instruction, program.tables, program.weights, memory, lanes)
        elif op <= MAX and instruction["inner"] * lanes == 1:
            _reduce_adjacent(instruction, memory)
        else:
            _reduce(instruction, memory, lanes)


@inlined
def _map(instruction: Any, memory: Floats, lanes: int) -> None:
    op, target = instruction["op"], instruction["target"] * lanes
    x, y, z = instruction["x"] * lanes, instruction["y"] * lanes, instruction["z"] * lanes
    x_step, y_step, z_step = instruction["x_step"], instruction["y_step"], instruction["z_step"]
    at, end = 0, instruction["size"] * lanes
    while at < end:
        first, second = load(memory, x + at * x_step), load(memory, y + at * y_step)
        store(memory, target + at, _apply(op, first, second, load(memory, z + at * z_step)))
        at += WIDTH


@inlined
def _copy(instruction: Any, tables: Ints, memory: Floats, lanes: int) -> None:
    """The table has the first slot and the length of each run. A run's overshoot is written over."""
    target, step = instruction["target"] * lanes, instruction["x_step"]
    for entry in range(instruction["outer"]):
        place = instruction["table"] + 2 * entry
        source, end = tables[np.uintp(place)] * lanes, tables[np.uintp(place + 1)] * lanes
        at = 0
        while at < end:
            is_spread = lanes == 1 and not step
            store(
                memory,
                target + at,
                load_one(memory, source) if is_spread else load(memory, source + at * step),
            )
            at += WIDTH
        target += end


@inlined
def _pick(instruction: Any, tables: Ints, memory: Floats, lanes: int) -> None:
    """The table has a slot for each number."""
    target, slots = instruction["target"], tables[instruction["table"] :]
    for at in range(instruction["size"]):
        if lanes == 1:
            memory[np.uintp(target + at)] = memory[slots[at]]
        else:
            store(memory, (target + at) * WIDTH, load(memory, slots[at] * WIDTH))


@inlined
def _take(instruction: Any, tables: Ints, weights: Floats, memory: Floats, lanes: int) -> None:
    """At the indices `x`, from the array `y` or from a constant. The table says where each index 0 is."""
    starts, last = tables[instruction["table"] :], np.float32(instruction["length"] - 1)
    target, x, y, inner = instruction["target"], instruction["x"], instruction["y"], instruction["inner"]
    is_constant, constant = instruction["op"] == LOOKUP, instruction["weights"]
    for at in range(instruction["size"]):
        for lane in range(lanes):
            index = memory[np.uintp((x + at) * lanes + lane)]
            # NaN is not above 0 either.
            place = starts[at] + (np.intp(min(index, last)) if index > 0 else 0) * inner
            if is_constant:
                value = weights[np.uintp(constant + place)]
            else:
                value = memory[np.uintp((y + place) * lanes + lane)]
            memory[np.uintp((target + at) * lanes + lane)] = value


@inlined
def _reduce(instruction: Any, memory: Floats, lanes: int) -> None:
    op, length, inner = instruction["op"], instruction["length"], instruction["inner"] * lanes
    for outer in range(instruction["outer"]):
        source = instruction["x"] * lanes + outer * length * inner
        target = instruction["target"] * lanes + outer * (length if op == CUMSUM else 1) * inner
        # From the end, so that what runs over is written over.
        at = (inner - 1) & -WIDTH
        while at >= 0:
            total = load(memory, source + at)
            if op == CUMSUM:
                for step in range(1, length):
                    store(memory, target + at + (step - 1) * inner, total)
                    total = _add(total, load(memory, source + at + step * inner))
                store(memory, target + at + (length - 1) * inner, total)
            elif op == ARGMAX:
                best = _fill(0.0)
                for step in range(1, length):
                    x = load(memory, source + at + step * inner)
                    best, total = _where_greater(x, total, step, best), _where_greater(x, total, x, total)
                store(memory, target + at, best)
            else:
                for step in range(1, length):
                    x = load(memory, source + at + step * inner)
                    total = _add(total, x) if op == SUM else _maximum(total, x)
                store(memory, target + at, total)
            at -= WIDTH


@inlined
def _reduce_adjacent(instruction: Any, memory: Floats) -> None:
    """A sum or a maximum along the last axis of a single row."""
    is_sum, length = instruction["op"] == SUM, instruction["length"]
    neutral = _fill(0.0 if is_sum else -math.inf)
    for outer in range(instruction["outer"]):
        total, at = neutral, 0
        while at < length:
            x = _keep_first(load(memory, instruction["x"] + outer * length + at), length - at, neutral)
            total = _add(total, x) if is_sum else _maximum(total, x)
            at += WIDTH
        store(memory, instruction["target"] + outer, _add_across(total) if is_sum else _maximum_across(total))


@inlined
def _multiply(instruction: Any, matrix: Floats, memory: Floats, lanes: int, nonzero: Ints) -> None:
    """x @ matrix + y, for each of `outer` rows of `length` inputs and `inner` outputs."""
    inputs, outputs = instruction["length"], instruction["inner"]
    for outer in range(instruction["outer"]):
        x = instruction["x"] + outer * inputs
        y = instruction["y"] + outer * outputs * instruction["y_step"]
        target = instruction["target"] + outer * outputs
        if lanes == 1 and inputs * outputs <= SMALL_MATRIX:
            _multiply_small(memory, x, y, target, matrix, inputs, outputs)
            continue
        used = nonzero[: _list_nonzero(memory, lanes, x, inputs, nonzero)]
        if lanes == 1:
            _multiply_row(memory, x, y, target, matrix, inputs, outputs, used)
        else:
            _multiply_block(memory, x, y, target, matrix, inputs, outputs, used)


@inlined
def _list_nonzero(memory: Floats, lanes: int, x: int, inputs: int, nonzero: Ints) -> int:
    count = 0
    if lanes > 1:
        for at in range(inputs):
            nonzero[np.uintp(count)] = at
            count += nonzero_bits(load(memory, (x + at) * WIDTH)) != 0
        return count
    for start in range(0, inputs, WIDTH):
        bits = nonzero_bits(load(memory, x + start)) & (1 << min(inputs - start, WIDTH)) - 1
        if bits == 2**WIDTH - 1:
            for at in range(WIDTH):
                nonzero[np.uintp(count + at)] = start + at
            count += WIDTH
        elif bits:
            for at in range(WIDTH):
                nonzero[np.uintp(count)] = start + at
                count += bits >> at & 1
    return count


@inlined
def _multiply_row(
    memory: Floats, x: int, y: int, target: int, matrix: Floats, inputs: int, outputs: int, used: Ints
) -> None:
    """Four sums are always under way, since each step of one must wait for the last."""
    column, panel = 0, inputs * WIDTH
    while column + 3 * WIDTH < outputs:
        a, b = load(memory, y + column), load(memory, y + column + WIDTH)
        c, d = load(memory, y + column + 2 * WIDTH), load(memory, y + column + 3 * WIDTH)
        for row in used:
            value, at = load_one(memory, x + row), column * inputs + row * WIDTH
            a = _multiply_add(value, load(matrix, at), a)
            b = _multiply_add(value, load(matrix, at + panel), b)
            c = _multiply_add(value, load(matrix, at + 2 * panel), c)
            d = _multiply_add(value, load(matrix, at + 3 * panel), d)
        for total in (a, b, c, d):
            store(memory, target + column, total)
            column += WIDTH
    while column < outputs:
        a, b, c, d = load(memory, y + column), _fill(0.0), _fill(0.0), _fill(0.0)
        for row in used:
            product = load_one(memory, x + row), load(matrix, column * inputs + row * WIDTH)
            a, b, c, d = b, c, d, _multiply_add(product[0], product[1], a)
        store(memory, target + column, _add(_add(a, b), _add(c, d)))
        column += WIDTH


@inlined
def _multiply_small(
    memory: Floats, x: int, y: int, target: int, matrix: Floats, inputs: int, outputs: int
) -> None:
    for column in range(0, outputs, WIDTH):
        a, b, c, d = load(memory, y + column), _fill(0.0), _fill(0.0), _fill(0.0)
        row, at = 0, column * inputs
        while row + 3 < inputs:
            a = _multiply_add(load_one(memory, x + row), load(matrix, at), a)
            b = _multiply_add(load_one(memory, x + row + 1), load(matrix, at + WIDTH), b)
            c = _multiply_add(load_one(memory, x + row + 2), load(matrix, at + 2 * WIDTH), c)
            d = _multiply_add(load_one(memory, x + row + 3), load(matrix, at + 3 * WIDTH), d)
            row, at = row + 4, at + 4 * WIDTH
        while row < inputs:
            a = _multiply_add(load_one(memory, x + row), load(matrix, at), a)
            row, at = row + 1, at + WIDTH
        store(memory, target + column, _add(_add(a, b), _add(c, d)))


@inlined
def _multiply_block(
    memory: Floats, x: int, y: int, target: int, matrix: Floats, inputs: int, outputs: int, used: Ints
) -> None:
    """Eight outputs at a time, whose sums stay in registers."""
    for column in range(0, outputs, 8):
        at = (y + column) * WIDTH
        a, b = load(memory, at), load(memory, at + WIDTH)
        c, d = load(memory, at + 2 * WIDTH), load(memory, at + 3 * WIDTH)
        e, f = load(memory, at + 4 * WIDTH), load(memory, at + 5 * WIDTH)
        g, h = load(memory, at + 6 * WIDTH), load(memory, at + 7 * WIDTH)
        first = (column & -WIDTH) * inputs + (column & WIDTH - 1)
        for row in used:
            values, at = load(memory, (x + row) * WIDTH), first + row * WIDTH
            a = _multiply_add(values, load_one(matrix, at), a)
            b = _multiply_add(values, load_one(matrix, at + 1), b)
            c = _multiply_add(values, load_one(matrix, at + 2), c)
            d = _multiply_add(values, load_one(matrix, at + 3), d)
            e = _multiply_add(values, load_one(matrix, at + 4), e)
            f = _multiply_add(values, load_one(matrix, at + 5), f)
            g = _multiply_add(values, load_one(matrix, at + 6), g)
            h = _multiply_add(values, load_one(matrix, at + 7), h)
        for offset, total in enumerate((a, b, c, d, e, f, g, h)):
            store(memory, (target + column + offset) * WIDTH, total)
