"""The meaning of `operations` as a graph, to match `kernel`.

Operations of one kind run side by side as columns, so a clone with a thousand still has a small graph.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from playalike.clones.features import Features
from playalike.clones.kernel import HABIT_PRIOR, HABIT_RECORD_DECAY
from playalike.clones.operations import Kind, Operation
from playalike.core.arrays import Floats, Ints
from playalike.nn.layers import squash
from playalike.nn.signals import Signals
from playalike.nn.tracing import Array, entries

Operations = Sequence[Operation]


class Columns:
    """An array that is filled a few columns at a time, in any order. The rest are zeros."""

    def __init__(self, width: int) -> None:
        self._sources, self._parts = np.zeros(width, np.int64), [np.zeros((1, 1), np.float32)]

    def put(self, columns: Ints, values: Array) -> None:
        self._sources[columns] = sum(part.shape[1] for part in self._parts) + np.arange(len(columns))
        self._parts.append(values)

    def whole(self) -> Array:
        return np.concatenate(self._parts, axis=1)[:, self._sources]


def cell(features: Features, frame: Signals, memory: Array) -> tuple[Array, Array]:
    """A model's inputs, and the new memory."""
    stages, depths = defaultdict(list), dict[Operation, int]()
    for operation in features.operations:
        sources = () if operation.kind == Kind.PREVIOUS else operation.inputs
        depths[operation] = max((depths[source] + 1 for source in sources), default=0)
        stages[np.inf if operation.outputs else depths[operation], operation.kind].append(operation)
    run = _Cell(features, frame, memory)
    for (_, kind), operations in sorted(stages.items()):
        if (signals := getattr(run, kind.name.lower())(operations)) is not None:
            run.add(operations, signals)
    if lagged := stages.get((0, Kind.PREVIOUS)):
        run.keep_for_next(lagged)
    return run.outputs.whole(), run.next_memory.whole()


class _Cell:
    """A method for each kind of operation. Those that make signals return them."""

    def __init__(self, features: Features, frame: Signals, memory: Array) -> None:
        self._features, self._frame, self._memory = features, frame, memory
        self._signals, self._places = Signals.unknown(0), dict[Operation, int]()
        self.outputs, self.next_memory = Columns(features.width), Columns(features.memory)

    def add(self, operations: Operations, signals: Signals) -> None:
        self._places |= {operation: place for place, operation in enumerate(operations, len(self._places))}
        self._signals = Signals.joined(self._signals, signals)

    def column(self, operations: Operations) -> Signals:
        return self._frame.columns(_number(operations).astype(int))

    def previous(self, operations: Operations) -> Signals:
        at = self._memory_of(operations)
        return Signals(self._memory[:, at + 1], self._memory[:, at])

    def keep_for_next(self, operations: Operations) -> None:
        at, x = self._memory_of(operations), self._input(operations)
        self.next_memory.put(at, x.known)
        self.next_memory.put(at + 1, x.values)

    def difference(self, operations: Operations) -> Signals:
        x, y = self._input(operations), self._input(operations, 1)
        gaps = np.where(x.known * y.known, x.values - y.values, 0)
        if (periods := np.array([sum(operation.numbers) for operation in operations], np.float32)).any():
            gaps = gaps - periods * np.rint(gaps / np.where(periods > 0, periods, 1))
        return Signals(gaps, x.known * y.known)

    def scale(self, operations: Operations) -> Signals:
        x = self._input(operations)
        return Signals.where(x.known, squash(np, (x.values - _number(operations)) / _number(operations, 1)))

    def bucket(self, operations: Operations) -> Signals:
        x, most = self._input(operations), max(len(operation.numbers) for operation in operations)
        edges = np.array([(*op.numbers, *[np.inf] * (most + 1 - len(op.numbers))) for op in operations])
        reached = x.values.reshape(-1, len(operations), 1) >= np.minimum(edges, np.finfo(np.float32).max)
        return Signals.where(x.known, reached.sum(axis=2))

    def lookup(self, operations: Operations) -> Signals:
        x, sizes = self._input(operations), np.array([len(operation.numbers) for operation in operations])
        table = np.concatenate([operation.numbers for operation in operations])
        found = entries(table, x.values + np.cumsum(sizes) - sizes)
        return Signals.where(x.known * (found >= 0), found)

    def offset(self, operations: Operations) -> Signals:
        x, y = self._input(operations), self._input(operations, 1)
        return Signals.where(x.known * y.known, _round_the_ring(x.values - y.values, _sizes(operations)))

    def pair(self, operations: Operations) -> Signals:
        x, y = self._input(operations), self._input(operations, 1)
        return Signals.where(x.known * y.known, x.values * _sizes(operations, 1) + y.values)

    def age(self, operations: Operations) -> Signals:
        at, x = self._memory_of(operations), self._input(operations)
        counted, was = self._memory[:, at], self._memory[:, at + 1]
        ages = counted * (x.values == was)
        self.next_memory.put(at, np.where(x.known, ages + 1, counted))
        self.next_memory.put(at + 1, np.where(x.known, x.values, was))
        return Signals.where(x.known, ages)

    def show(self, operations: Operations) -> None:
        owners, places = _spread([operation.outputs for operation in operations])
        shown = _shown(self._input(operations).columns(owners), _sizes(operations)[owners], places)
        self.outputs.put(self._output_of(operations)[owners] + places, shown)

    def code(self, operations: Operations) -> None:
        x = self._input(operations)
        self.outputs.put(self._output_of(operations), x.values + x.known)

    def ramps(self, operations: Operations) -> None:
        owners, places = _spread([operation.outputs for operation in operations])
        x = self._input(operations).columns(owners)
        low, high = np.array([pair for op in operations for pair in pairwise(op.numbers)], np.float32).T
        # Halved, so that the widest span is still a float32.
        climbed = (x.values / 2 - low / 2) / np.maximum(high / 2 - low / 2, np.finfo(np.float32).tiny)
        ramps = np.where(x.values >= high, 1, np.clip(climbed, 0, 1)) * x.known
        self.outputs.put(self._output_of(operations)[owners] + places, ramps)

    def average(self, operations: Operations) -> None:
        widths = np.array([operation.outputs for operation in operations])
        (owners, places), at, x = _spread(widths), self._memory_of(operations), self._input(operations)
        kept = np.where(x.known, _number(operations), 1)
        sums = self._memory[:, at[owners] + places] * kept[:, owners]
        sums = sums + _shown(x.columns(owners), _sizes(operations)[owners], places)
        weights = self._memory[:, at + widths] * kept + x.known
        self.next_memory.put(at[owners] + places, sums)
        self.next_memory.put(at + widths, weights)
        self.outputs.put(self._output_of(operations)[owners] + places, sums / (weights + 1)[:, owners])

    def habit(self, operations: Operations) -> None:
        at, done, situation = self._memory_of(operations), self._input(operations), self._input(operations, 1)
        table = _Counts(_sizes(operations), _sizes(operations, 1))
        counts_at = at[table.owners] + 2 + table.places
        last, record, counts = self._memory[:, at], self._memory[:, at + 1], self._memory[:, counts_at]

        learns = done.known * (last > 0)
        predicted = table.shares(counts, np.maximum(last - 1, 0)) * (
            table.per_row(done.values) == table.levels
        )
        record = record + learns * (1 - HABIT_RECORD_DECAY) * (predicted.sum(axis=2) - record)
        touched = (last * learns)[:, table.owners] == table.situations + 1
        news = done.values[:, table.owners] == table.actions
        counts = np.where(touched, counts * _number(operations)[table.owners] + news, counts)

        start = self._starts(operations)
        known = situation.known * start.known
        shares = table.shares(counts, situation.values, start.values) * table.per_row(known)
        self.next_memory.put(at, (situation.values + 1) * known)
        self.next_memory.put(at + 1, record)
        self.next_memory.put(counts_at, counts)
        to, (owners, places) = self._output_of(operations), _spread(_sizes(operations))
        self.outputs.put(
            to[owners] + places, shares.reshape(-1, table.is_level.size)[:, table.is_level.ravel()]
        )
        self.outputs.put(to + _sizes(operations), np.maximum(shares.max(axis=2), 0))
        self.outputs.put(to + _sizes(operations) + 1, record)

    def _starts(self, habits: Operations) -> Signals:
        """A habit that is not turned starts from 0."""
        is_turned, x = np.array([len(habit.inputs) > 2 for habit in habits]), self._input(habits, -1)
        return Signals(x.values * is_turned, np.maximum(x.known, ~is_turned))

    def _input(self, operations: Operations, which: int = 0) -> Signals:
        return self._signals.columns([self._places[operation.inputs[which]] for operation in operations])

    def _memory_of(self, operations: Operations) -> Ints:
        return np.array([self._features.memory_start(operation) for operation in operations])

    def _output_of(self, operations: Operations) -> Ints:
        return np.array([self._features.start(operation) for operation in operations])


class _Counts:
    """The counts of all habits in one row: for each habit and each situation, one for each action."""

    def __init__(self, actions: Ints, situations: Ints) -> None:
        self._sizes, self._firsts = actions[:, None], np.cumsum(actions * situations) - actions * situations
        self.owners, self.places = _spread(actions * situations)
        self.situations, self.actions = np.divmod(self.places, actions[self.owners])
        self.levels = np.arange(actions.max())
        self.is_level = self.levels < self._sizes

    def per_row(self, each: Array) -> Array:
        return each.reshape(-1, len(self._sizes), 1)

    def shares(self, counts: Array, situations: Array, starts: Array = None) -> Array:
        """[batch, habits, levels], less the even share. Level `starts` gets the share of action 0."""
        actions = self.levels * self.is_level
        if starts is not None:
            actions = _round_the_ring(actions - self.per_row(starts), self._sizes)
        places = self._firsts[:, None] + self.per_row(situations) * self._sizes + actions
        places = places.reshape(-1, self.is_level.size).astype(np.int32)
        found = np.take_along_axis(counts, places, axis=1).reshape(-1, *self.is_level.shape)
        total = (found * self.is_level).sum(axis=2, keepdims=True)
        return (found - total / self._sizes) / (total + HABIT_PRIOR) * self.is_level


def _number(operations: Operations, which: int = 0) -> Floats:
    return np.array([operation.numbers[which] for operation in operations], np.float32)


def _sizes(operations: Operations, which: int = 0) -> Ints:
    """The levels of one input of each."""
    return np.array([operation.inputs[which].size for operation in operations])


def _spread(widths: Sequence[int] | Ints) -> tuple[Ints, Ints]:
    """For each column of blocks that lie side by side: its block, and its place within that."""
    owners = np.repeat(np.arange(len(widths)), widths)
    return owners, np.arange(len(owners)) - (np.cumsum(widths) - widths)[owners]


def _shown(x: Signals, sizes: Ints, levels: Ints) -> Array:
    return np.where(sizes > 0, x.known * (x.values == levels), x.values)


def _round_the_ring(steps: Array, sizes: Ints) -> Array:
    return steps + sizes * (steps < 0)
