"""A declared list of operations, ready to run and to be stored."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from playalike.clones import kernel
from playalike.clones.operations import Kind, Operation
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.jit.background import waiting

MOST_PLAIN_ROWS = 256
"""More decisions are not worth running in Python, even once."""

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
        heights = np.zeros(len(operations), int)  # The longest chain of operations that follows from each.
        needed = np.array([columns[self.start(op) :][: op.outputs].any() for op in operations], bool)
        for place in reversed(range(len(operations))):
            for source in map(self._places.__getitem__, operations[place].inputs):
                needed[source] |= needed[place]
                heights[source] = max(heights[source], heights[place] + 1)
        # Side by side, operations that are alike and independent overlap in the processor.
        order = np.lexsort((program["kind"], -heights))
        order, places = order[needed[order]], np.full(len(operations) + 1, kernel.NO_INPUT)
        program, places[order] = program[order], np.arange(len(order))
        for source_field in ("first", "second", "third"):
            program[source_field] = places[program[source_field]]
        return program, self.program[1]

    def blank_memory(self, seats: int) -> Floats:
        return np.zeros((seats, self.memory), np.float32)

    def run(self, frames: Floats, seats: Ints, memories: Floats) -> Floats:
        """Decisions in the order of play, each with the memory of its seat. Changes `memories`."""
        return run_program(self.program, self.width, frames, seats, memories)

    def of_stints(self, frames: Floats, stints: tuple[Ints, Ints]) -> Floats:
        """Every decision of whole stints, as `Plays.stints` gives them."""
        return self.run(frames, number_stints(stints), self.blank_memory(len(stints[1]) - 1))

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


def run_program(program: Program, width: int, frames: Floats, seats: Ints, memories: Floats) -> Floats:
    rows, out = np.arange(len(frames)), np.zeros((len(frames), width), np.float32)
    with waiting(len(frames) > MOST_PLAIN_ROWS):
        kernel.run(*program, frames, rows, seats, rows, memories, out)
    return out


def compile_in_background() -> None:
    floats, rows = np.zeros((1, 1), np.float32), np.zeros(1, np.int64)
    run: Any = kernel.run
    run.tiers.begin(run, *Features([]).program, floats, rows, rows, rows, floats, floats)


def number_stints(stints: tuple[Ints, Ints]) -> Ints:
    """Each row's stint."""
    order, bounds = stints
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    return numbers
