"""Compiles a function of NumPy arrays, in milliseconds, into instructions for one Numba interpreter.

The function is traced and lowered to steps. Here the steps are fused, and those that the outputs need are
given their places in memory.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.nn.interpreter import FEWEST_IN_BLOCK, INSTRUCTION, OPS, Program, Workspace, run_rows
from playalike.nn.lowering import CONSTANTS, INPUTS, PLACE_BITS, WIDTH, LoweredStep, Lowering, View
from playalike.nn.tracing import Array, Tensor, given

_CACHE_LINE = 64
_UNUSED = View(CONSTANTS, 0, 0)


@dataclass(frozen=True)
class CompiledGraph:
    """A function from float32 arrays of [rows, width] to a tuple of them. Threads may share one."""

    program: Program
    widths: tuple[int, ...]
    """Of the inputs."""
    constants: Floats
    """What the first slots hold."""
    slots: int

    def __call__(self, *arrays: Array) -> tuple[Floats, ...]:
        shapes, rows = [np.shape(array) for array in arrays], len(arrays[0])
        if shapes != [(rows, width) for width in self.widths]:
            raise ValueError(
                f"Arrays of the widths {self.widths} and of one length are needed, not {shapes}."
            )
        inputs = np.concatenate(arrays, axis=1, out=np.empty((rows, sum(self.widths)), np.float32))
        outputs = np.empty((rows, len(self.program.outputs)), np.float32)
        run_rows(self.program, self.make_workspace(rows), inputs, outputs)
        return tuple(outputs[:, start:end] for start, end in pairwise(self.program.output_starts))

    def __setstate__(self, state: dict[str, Any]) -> None:
        program = state["program"]
        self.__dict__.update(state, program=program._replace(weights=_align(program.weights)))

    def make_workspace(self, rows: int) -> Workspace:
        """For up to so many rows in a call."""
        row = _align(self.constants, self.slots)
        # NaN equals nothing, so the first row runs the steady steps too.
        row[len(self.constants) :] = np.nan
        is_crowd = rows >= FEWEST_IN_BLOCK
        block = _align(self.constants.repeat(WIDTH), self.slots * WIDTH) if is_crowd else row[:0]
        return Workspace(row, block, np.empty(self.slots, np.uint32))


def compile_function(
    function: Callable[..., Sequence[Array]],
    *widths: int,
    varying: int | None = None,
    has_matrix: bool = False,
) -> CompiledGraph:
    """`function` takes an array of [batch, width] for each width, and returns a tuple of [batch, any].

    Inputs after the first `varying` are *steady*: what depends on them alone comes first, and keeps its room.
    If it `has_matrix`, the last is each row's own, and only for `multiply_own`. That is read where it lies,
    by whoever calls the interpreter's `run` one row at a time.
    """
    steps, constants, outputs, is_read = lower(function, widths, varying, has_matrix)
    results = np.concatenate(outputs)
    sources = find_sources(steps, results)
    steady = find_steady(steps, sources, sum(widths[:varying]))
    sources[len(steps)] += steady
    sources = {number: sources[number] for number in (*steady, *sources)}
    addresses, slots = allocate(steps, sources)
    needed = [number for number in sources if INPUTS < number < len(steps)]
    starts = addresses[INPUTS] + np.array([0, *accumulate(widths)])
    read_widths = np.multiply(widths, is_read)
    program = Program(
        *_assemble(steps, needed, addresses),
        inputs=np.column_stack([starts[:-1], read_widths]).astype(np.int64),
        outputs=locate(results, addresses),
        output_starts=np.array([0, *accumulate(map(len, outputs))], np.int64),
        steady=len(steady),
    )
    return CompiledGraph(program, widths, constants, slots)


class Lowered(NamedTuple):
    steps: list[LoweredStep]
    constants: Floats
    outputs: list[Ints]
    """The ids of each."""
    is_read: list[bool]
    """For each input."""


def lower(
    function: Callable[..., Sequence[Array]],
    widths: Sequence[int],
    varying: int | None = None,
    has_matrix: bool = False,
) -> Lowered:
    """Traced, lowered and fused."""
    inputs = [given(f"input_{number}", width) for number, width in enumerate(widths)]
    outputs = function(*inputs)
    for output in outputs:
        if output.shape[:-1] != (1,) and (isinstance(output, Tensor) or output.ndim != 1):
            raise ValueError(f"An output must be [batch, columns], but one has the shape {output.shape}.")
    lowered = Lowering(inputs, outputs, has_matrix)
    constants, steps = np.frombuffer(lowered.constants, np.float32), lowered.steps
    steps[CONSTANTS] = steps[CONSTANTS]._replace(size=len(constants))
    sources = find_sources(steps, np.concatenate(lowered.outputs))
    _Fusion(steps, constants, sources, find_steady(steps, sources, sum(widths[:varying]))).fuse()
    return Lowered(steps, constants, lowered.outputs, [id(tensor) in lowered.nodes for tensor in inputs])


def find_sources(steps: list[LoweredStep], results: Ints) -> dict[int, list[int]]:
    """The steps that the results need, in order, each with those that it reads. The results come last."""
    sources = {len(steps): list(set((results >> PLACE_BITS).tolist()))}
    needed = set(sources[len(steps)])
    for number, step in reversed(list(enumerate(steps))):
        if number in needed:
            copied = set((get_copied(step) >> PLACE_BITS).tolist())
            sources[number] = [*(view.step for view in step.operands), *copied]
            needed.update(sources[number])
    return dict(reversed(sources.items()))


def find_steady(steps: list[LoweredStep], sources: dict[int, list[int]], start: int) -> list[int]:
    """The steps that depend on no column of the inputs before `start`."""
    steady: list[int] = []
    for number, read in sources.items():
        if INPUTS < number < len(steps) and set(read) <= {CONSTANTS, INPUTS, *steady}:
            step = steps[number]
            if step.op != "MatMulOwn" and all(column >= start for column in list_inputs_read(step)):
                steady.append(number)
    return steady


def list_inputs_read(step: LoweredStep) -> list[int]:
    """The first column of each stretch of the inputs that a step reads."""
    views = [view[:2] for view in step.operands]
    views += [divmod(each, 1 << PLACE_BITS) for each in get_copied(step).tolist()]
    return [column for source, column in views if source == INPUTS]


def get_copied(step: LoweredStep) -> Ints:
    """The ids that a step copies or picks, if any."""
    table = np.frombuffer(step.table, np.int64)
    return table[::2] if step.op == "Copy" else table if step.op == "Pick" else table[:0]


class _Fusion:
    """Rewrites steps to do the work of those that feed them, which then fall away."""

    def __init__(
        self, steps: list[LoweredStep], constants: Floats, sources: dict[int, list[int]], steady: list[int]
    ) -> None:
        self._steps, self._constants, self._sources, self._steady = steps, constants, sources, steady
        self._readers = Counter(source for read in sources.values() for source in read)

    def fuse(self) -> None:
        for number, step in enumerate(self._steps):
            # Only those that are needed, since a sum may change the steps that feed it.
            if number in self._sources and step.op in ("Add", "Mul"):
                fuse, (x, y) = self._fuse_sum if step.op == "Add" else self._fuse_product, step.operands
                self._steps[number] = fuse(step, x, y) or fuse(step, y, x) or step

    def _fuse_sum(self, step: LoweredStep, x: View, y: View) -> LoweredStep | None:
        matmul, other = (self._find_matmul(view, step.size) for view in (x, y))
        # Its own addend must still be the zeros, and it cannot add one number that repeats.
        if matmul and not matmul.operands[1].stride and y.stride:
            bias = other.operands[1] if other else _UNUSED
            if x.step in self._steady and other and bias.step == CONSTANTS and bias.stride:
                # The steady product takes the other's bias, and is then added in its place.
                self._steps[x.step] = matmul._replace(operands=(matmul.operands[0], bias))
                matmul, y = other, x
            return matmul._replace(operands=(matmul.operands[0], y))
        if not (product := self._find_maker(x, "Mul", step.size)):
            return None
        tanh = self._find_maker(product.operands[0], "Tanh", step.size)
        scaled = tanh and self._find_maker(tanh.operands[0], "Mul", step.size)
        if scaled and self._is_half(y) and self._is_half(product.operands[1]):
            return scaled._replace(op="Sigmoid")
        return step._replace(op="MulAdd", operands=(*product.operands, y))

    def _fuse_product(self, step: LoweredStep, x: View, y: View) -> LoweredStep | None:
        sigmoid = self._find_maker(x, "Sigmoid", step.size)
        return sigmoid._replace(op="Swish") if sigmoid and sigmoid.operands[0] == y else None

    def _find_maker(self, view: View, op: str, size: int) -> LoweredStep | None:
        """The step of this kind whose whole result the view is."""
        step = self._steps[view.step]
        return step if (step.op, step.size, view.start, view.stride) == (op, size, 0, 1) else None

    def _find_matmul(self, view: View, size: int) -> LoweredStep | None:
        """One that nothing else reads."""
        return self._find_maker(view, "MatMul", size) if self._readers[view.step] == 1 else None

    def _is_half(self, view: View) -> bool:
        return view.step == CONSTANTS and not view.stride and self._constants[view.start] == 0.5


def allocate(steps: list[LoweredStep], sources: dict[int, list[int]]) -> tuple[Ints, int]:
    """Each step's first slot, and the number of slots. A result's room is used again once it is read."""
    last_readers = {source: number for number, read in sources.items() for source in read}
    # Whole vectors, with room for one that starts at the last number.
    rooms = [(step.size + 2 * WIDTH - 2) // WIDTH * WIDTH for step in steps]
    addresses, free = [0] * len(steps), defaultdict[int, list[int]](list)
    addresses[INPUTS], end = rooms[CONSTANTS], rooms[CONSTANTS] + rooms[INPUTS]
    for number, read in sources.items():
        if INPUTS < number < len(steps):
            if not free[rooms[number]]:
                free[rooms[number]].append(end)
                end += rooms[number]
            addresses[number] = free[rooms[number]].pop()
            for source in set(read):
                if source > INPUTS and last_readers[source] == number:
                    free[rooms[source]].append(addresses[source])
    return np.array(addresses), end


def _assemble(steps: list[LoweredStep], needed: list[int], addresses: Ints) -> tuple[Any, Ints, Floats]:
    """The instructions, their tables and their weights."""
    instructions, tables, weights, starts = [], bytearray(), bytearray(), addresses.tolist()
    for number in needed:
        step = steps[number]
        views = (*step.operands, _UNUSED, _UNUSED, _UNUSED)[:3]
        operands = [field for view in views for field in (starts[view.step] + view.start, view.stride)]
        places = len(tables) // 4, len(weights) // 4
        instructions.append((OPS.index(step.op), starts[number], step.size, *operands, *step.axes, *places))
        if step.table:
            # A length or an offset is like the id of a constant, which is its own slot.
            tables += locate(np.frombuffer(step.table, np.int64), addresses).tobytes()
        weights += step.weights + bytes(-len(step.weights) % _CACHE_LINE)
    return (
        np.array(instructions, INSTRUCTION),
        np.frombuffer(tables, np.uint32),
        _align(np.frombuffer(weights, np.float32)),
    )


def locate(ids: Ints, addresses: Ints) -> Ints:
    slots: Ints = (addresses[ids >> PLACE_BITS] + (ids & (1 << PLACE_BITS) - 1)).astype(np.uint32)
    return slots


def _align(values: Floats, size: int = 0) -> Floats:
    """A copy, filled up with zeros to the size. Vectors that straddle cache lines take longer to read."""
    size = max(size, len(values))
    room = np.zeros(size + _CACHE_LINE, np.float32)
    aligned = room[-room.ctypes.data % _CACHE_LINE // room.itemsize :][:size]
    aligned[: len(values)] = values
    return aligned
