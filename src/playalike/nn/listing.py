"""A function of NumPy arrays as a plain list of operations on one array, for writing out in any language."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.nn.compiler import allocate, find_sources, list_inputs_read, locate, lower
from playalike.nn.lowering import CONSTANTS, INPUTS, PLACE_BITS, WIDTH, LoweredStep
from playalike.nn.tracing import Array


class Operand(NamedTuple):
    start: int
    stride: int
    """0 where one number repeats."""
    value: float | None
    """That number, if it is a constant."""


class ListedStep(NamedTuple):
    """As an instruction of the interpreter, but that it reads and writes nothing beyond its arrays."""

    op: str
    target: int
    size: int
    operands: list[Operand]
    axes: tuple[int, int, int]
    table: int
    weights: int
    """Both are places in the listing's data. A matrix is stored row by row."""


@dataclass(frozen=True)
class Listing:
    stages: list[list[ListedStep]]
    """What the first output needs; all else that does not rest on the last input; and the rest.

    The third can be run again and again, with other values of that input.
    """
    places: dict[str, slice]
    """Of each input and output in the array."""
    slots: int
    data: Floats
    constants: int
    """The array starts with so much of the data."""


def make_listing(
    function: Callable[..., Sequence[Array]], inputs: Mapping[str, int], outputs: Sequence[str]
) -> Listing:
    """`inputs` has the width of each argument, and `outputs` a name for each result."""
    steps, constants, results, _ = lower(function, list(inputs.values()))
    ends = range(len(steps), len(steps) + len(results))
    steps += [LoweredStep("Pick", len(ids), table=ids.tobytes()) for ids in results]
    sources = find_sources(steps, np.array(ends) << PLACE_BITS)
    starts = list(accumulate(inputs.values(), initial=0))
    stages = _sort_into_stages(steps, sources, ends[0], starts[-2])
    # Whatever the last stage reads from earlier ones must outlast it.
    kept = {source for number in stages[2] for source in sources[number]} - {*stages[2]}
    order = {number: sources[number] for stage in stages for number in stage}
    addresses, slots = allocate(steps, order | {len(steps): [*ends, *kept]})

    data = _Data(constants)
    operations = [[_make_operation(steps[n], n, addresses, data) for n in stage] for stage in stages]
    spans = [
        (addresses[INPUTS] + start, width) for start, width in zip(starts, inputs.values(), strict=False)
    ]
    spans += [(addresses[number], steps[number].size) for number in ends]
    places = {
        name: slice(int(at), int(at + width))
        for name, (at, width) in zip([*inputs, *outputs], spans, strict=True)
    }
    return Listing(operations, places, slots, np.concatenate(data.parts), len(constants))


def _sort_into_stages(
    steps: list[LoweredStep], sources: dict[int, list[int]], first: int, late: int
) -> list[list[int]]:
    """`first` is the first output's step, and `late` is where the last input starts."""
    early, stages = find_sources(steps, np.array([first << PLACE_BITS])), dict[int, int]()
    for number in (number for number in sources if INPUTS < number < len(steps)):
        reads_late = any(column >= late for column in list_inputs_read(steps[number]))
        is_late = reads_late or any(stages.get(source) == 2 for source in sources[number])
        stages[number] = 0 if number in early else 1 + is_late
    return [[number for number in stages if stages[number] == stage] for stage in range(3)]


class _Data:
    def __init__(self, constants: Floats) -> None:
        self.parts, self._size, self._starts = [constants], len(constants), dict[bytes, int]()

    def add(self, values: Array) -> int:
        """Whole numbers are exact as floats too, up to 16 million."""
        flat = np.ravel(values).astype(np.float32)
        if (key := flat.tobytes()) not in self._starts:
            self._starts[key], self._size = self._size, self._size + len(flat)
            self.parts.append(flat)
        return self._starts[key]


def _make_operation(step: LoweredStep, number: int, addresses: Ints, data: _Data) -> ListedStep:
    operands = [
        Operand(
            int(addresses[view.step]) + view.start,
            view.stride,
            float(data.parts[0][view.start])
            if view.step == CONSTANTS and (not view.stride or step.size == 1)
            else None,
        )
        for view in step.operands
    ]
    weights, (_, inputs, outputs) = np.frombuffer(step.weights, np.float32), step.axes
    if step.op == "MatMul":
        weights = weights.reshape(-1, inputs, WIDTH).swapaxes(0, 1).reshape(inputs, -1)[:, :outputs]
    # A length or an offset is like the id of a constant, which is its own slot.
    table = locate(np.frombuffer(step.table, np.int64), addresses)
    axes = int(step.axes[0]), int(inputs), int(outputs)
    return ListedStep(
        step.op, int(addresses[number]), int(step.size), operands, axes, data.add(table), data.add(weights)
    )
