"""The few operations from which every clone's features are declared.

A *signal* is one value per decision: a level out of `size`, or a number where `size` is 0. It may be
unknown. An *output* turns signals into a model's inputs, which are zeros where a signal is unknown.
All memory starts as zeros.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from playalike.core.spec import LARGEST_NUMBER


class Kind(IntEnum):
    COLUMN = 0
    PREVIOUS = 1
    DIFFERENCE = 2
    SCALE = 3
    BUCKET = 4
    LOOKUP = 5
    OFFSET = 6
    PAIR = 7
    AGE = 8
    SHOW = 9
    CODE = 10
    RAMPS = 11
    AVERAGE = 12
    HABIT = 13


HABIT_EXTRAS = 2
"""After its shares, a habit gives how strong they are and how well it has been predicting."""
LEAST_SPREAD = 1e-30


@dataclass(frozen=True)
class Operation:
    kind: Kind
    inputs: tuple["Operation", ...] = ()
    size: int = 0
    numbers: tuple[float, ...] = ()

    @property
    def outputs(self) -> int:
        match self.kind:
            case Kind.SHOW | Kind.AVERAGE:
                return max(self.inputs[0].size, 1)
            case Kind.CODE:
                return 1
            case Kind.RAMPS:
                return len(self.numbers) - 1
            case Kind.HABIT:
                return self.inputs[0].size + HABIT_EXTRAS
        return 0

    @property
    def memory(self) -> int:
        match self.kind:
            case Kind.PREVIOUS | Kind.AGE:
                return 2
            case Kind.AVERAGE:
                return self.outputs + 1
            case Kind.HABIT:
                return self.inputs[0].size * self.inputs[1].size + 2
        return 0


def _floats(numbers: Iterable[float]) -> tuple[float, ...]:
    return tuple(float(number) for number in numbers)


def column(index: int, size: int = 0) -> Operation:
    """A column of the frame."""
    return Operation(Kind.COLUMN, size=int(size), numbers=(float(index),))


def previous(signal: Operation, times: int = 1) -> Operation:
    """The signal as it was `times` decisions ago."""
    for _ in range(times):
        signal = Operation(Kind.PREVIOUS, (signal,), signal.size)
    return signal


def difference(first: Operation, second: Operation, period: float = 0.0) -> Operation:
    """With a period, the short way round."""
    return Operation(Kind.DIFFERENCE, (first, second), numbers=_floats([period] if period else []))


def change(signal: Operation, period: float = 0.0) -> Operation:
    """Since the last decision."""
    return difference(signal, previous(signal), period)


def scale(signal: Operation, centre: float, spread: float) -> Operation:
    """asinh((x - centre) / spread): close to linear near the centre, and gentle with outliers."""
    spread = min(max(spread, LEAST_SPREAD), LARGEST_NUMBER)
    return Operation(Kind.SCALE, (signal,), numbers=_floats((centre, spread)))


def bucket(signal: Operation, edges: Iterable[float]) -> Operation:
    """How many of the edges the signal has reached."""
    numbers = _floats(edges)
    return Operation(Kind.BUCKET, (signal,), len(numbers) + 1, numbers)


def lookup(signal: Operation, table: Iterable[int]) -> Operation:
    """Each level as another; a negative entry makes it unknown."""
    numbers = _floats(table)
    return Operation(Kind.LOOKUP, (signal,), int(max(numbers)) + 1, numbers)


def offset(signal: Operation, start: Operation) -> Operation:
    """How many places on from `start` the signal is, with the levels set in a ring."""
    return Operation(Kind.OFFSET, (signal, start), signal.size)


def pair(first: Operation, second: Operation) -> Operation:
    """One level for each combination of two signals' levels."""
    return Operation(Kind.PAIR, (first, second), first.size * second.size)


def age(signal: Operation) -> Operation:
    """Decisions since the signal last changed."""
    return Operation(Kind.AGE, (signal,))


def show(signal: Operation) -> Operation:
    """A level as one-hot; a number as it is."""
    return Operation(Kind.SHOW, (signal,))


def code(signal: Operation) -> Operation:
    """A level counted from 1, for models that look situations up."""
    return Operation(Kind.CODE, (signal,))


def ramps(signal: Operation, edges: Iterable[float]) -> Operation:
    """How far the signal has come between each two edges, from 0 to 1."""
    return Operation(Kind.RAMPS, (signal,), numbers=_floats(edges))


def average(signal: Operation, decay: float) -> Operation:
    """What `show` gave so far, each decision weighing `decay` times as much as the next."""
    return Operation(Kind.AVERAGE, (signal,), numbers=_floats((decay,)))


def habit(done: Operation, situation: Operation, decay: float, start: Operation | None = None) -> Operation:
    """Decaying counts of what followed the present situation before, as shares less the even share.

    `done` is what followed the previous decision's situation. If it is an offset, `start` is what
    the next offset will count from, and the shares are turned so that they speak of levels again.
    """
    inputs = (done, situation) if start is None else (done, situation, start)
    return Operation(Kind.HABIT, inputs, numbers=_floats((decay,)))
