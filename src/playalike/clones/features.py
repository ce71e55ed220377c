"""A declared list of operations, ready to run and to be stored."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import numpy as np

from playalike.clones import kernel
from playalike.clones.operations import Kind, Operation
from playalike.core.arrays import Bools, Floats, Ints, Records

Program = tuple[Records, Floats]
"""The instructions and their numbers, as `kernel.run` takes them."""


class Features:
    """A cell that takes a frame and a seat's memory, and gives a model's inputs and the new memory."""

    def __init__(self, outputs: Iterable[Operation]) -> None:
        self._places: dict[Operation, int] = {}
        for output in outputs:
            self._add(output)
        self._program = np.zeros(len(self._places), kernel.INSTRUCTION)
        numbers: list[float] = []
        self.width = self.memory = 0
        for operation, place in self._places.items():
            inputs = [self._places[source] for source in operation.inputs]
            inputs += [kernel.NO_INPUT] * (3 - len(inputs))
            span = len(numbers), len(numbers) + len(operation.numbers)
            self._program[place] = (operation.kind, operation.size, *inputs, *span, self.memory, self.width)
            numbers += operation.numbers
            self.memory += operation.memory
            self.width += operation.outputs
        self.program: Program = self._program, np.array(numbers, np.float32)

    def _add(self, operation: Operation) -> None:
        if operation not in self._places:
            for source in operation.inputs:
                self._add(source)
            self._places[operation] = len(self._places)

    def extended(self, *outputs: Operation) -> Self:
        """These features, with more columns after them."""
        return type(self)([*self._places, *outputs])

    @property
    def operations(self) -> list[Operation]:
        """Each after its inputs."""
        return list(self._places)

    def memory_start(self, operation: Operation) -> int:
        return int(self._program[self._places[operation]]["memory"])

    def start(self, output: Operation) -> int:
        """The first of an output's columns."""
        return int(self._program[self._places[output]]["output"])

    def resting_on(self, wanted: Callable[[Operation], bool]) -> Bools:
        """The columns that come from a wanted operation, directly or through others."""
        found: list[bool] = []
        for operation in self._places:
            found.append(wanted(operation) or any(found[self._places[source]] for source in operation.inputs))
        return np.repeat(
            np.array(found, bool), np.array([operation.outputs for operation in self._places], int)
        )

    def program_for(self, columns: Bools) -> Program:
        """One that makes only these columns, each in its usual place."""
        program, operations = self._program, self.operations
        needed = np.array([columns[self.start(op) :][: op.outputs].any() for op in operations], bool)
        for place in reversed(range(len(operations))):
            for source in operations[place].inputs:
                needed[self._places[source]] |= needed[place]
        program, places = program[needed], np.append(np.cumsum(needed) - 1, kernel.NO_INPUT)
        for source_field in ("first", "second", "third"):
            program[source_field] = places[program[source_field]]
        return program, self.program[1]

    def blank_memory(self, seats: int) -> Floats:
        return np.zeros((seats, self.memory), np.float32)

    def step(self, frames: Floats, memories: Floats) -> Floats:
        """One decision in each of many seats. Changes `memories`."""
        each = np.arange(len(frames))
        return self._run(frames, each, each, each, memories, len(frames))

    def absorb(self, frames: Floats, memory: Floats) -> None:
        """Many decisions in one seat, for their effect on its memory alone."""
        nowhere = np.zeros(len(frames), np.int64)
        self._run(frames, np.arange(len(frames)), nowhere, nowhere, memory, 0)

    def of_stints(self, frames: Floats, stints: tuple[Ints, Ints]) -> Floats:
        """Every decision of whole stints, as `Plays.stints` gives them."""
        order, bounds = stints
        return self._run(
            frames, order, _seats(bounds), order, self.blank_memory(len(bounds) - 1), len(frames)
        )

    def of_rows(self, frames: Floats, stints: tuple[Ints, Ints], parts: Iterable[Ints]) -> Iterator[Floats]:
        """Only some decisions, a part at a time. Rows rise throughout; the rest only feed the memory."""
        order, bounds = stints
        seats = np.empty_like(order)
        seats[order] = _seats(bounds)
        memories, start = self.blank_memory(len(bounds) - 1), 0
        for rows in parts:
            span = np.arange(start, rows[-1] + 1)
            places = np.full(len(span), len(rows))
            places[rows - start] = np.arange(len(rows))
            yield self._run(frames, span, seats[span], places, memories, len(rows))
            start = int(rows[-1]) + 1

    def _run(
        self, frames: Floats, order: Ints, seats: Ints, places: Ints, memories: Floats, rows: int
    ) -> Floats:
        # A spare last row takes the outputs that are not wanted.
        out = np.zeros((rows + 1, self.width), np.float32)
        kernel.run(*self.program, frames, order, seats, places, memories, out)
        return out[:rows]

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {
                "op": operation.kind.name.lower(),
                "inputs": [self._places[source] for source in operation.inputs],
                "size": operation.size,
                "numbers": operation.numbers,
            }
            for operation in self._places
        ]

    @classmethod
    def from_json(cls, data: list[dict[str, Any]]) -> Self:
        operations: list[Operation] = []
        for item in data:
            inputs = tuple(operations[place] for place in item["inputs"])
            operations.append(
                Operation(Kind[item["op"].upper()], inputs, item["size"], tuple(item["numbers"]))
            )
        return cls(operations)


def _seats(bounds: Ints) -> Ints:
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
