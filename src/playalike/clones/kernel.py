"""The compiled meaning of `operations`. Training and play both run this code and no other.

Each operation runs over a block of decisions before the next one starts. `x` and `y` number its input
signals and `z` its own, and `seats` says whose memory each decision uses.
"""

import math

import numpy as np

from playalike.clones.operations import Kind
from playalike.core.arrays import Floats, Ints, Records
from playalike.core.jit import inlined, lean, tiered

INSTRUCTION = np.dtype(
    [
        ("kind", "i4"),
        ("size", "i4"),
        ("first", "i4"),
        ("second", "i4"),
        ("third", "i4"),
        ("numbers", "u4"),
        ("numbers_end", "u4"),
        ("memory", "u4"),
        ("output", "u4"),
    ]
)
NO_INPUT = -1
BLOCK = 128
HABIT_PRIOR = 1.0
"""Counts are shrunk as if this many decisions had been spread evenly."""
HABIT_RECORD_DECAY = 0.9


@tiered
def run(
    program: Records,
    numbers: Floats,
    frames: Floats,
    order: Ints,
    seats: Ints,
    places: Ints,
    memories: Floats,
    out: Floats,
) -> None:
    """Go through the frames in `order`, the i-th with `memories[seats[i]]` and into `out[places[i]]`."""
    # The spare last signal is what NO_INPUT reads.
    signals = np.zeros((len(program) + 1, min(BLOCK, len(order))), np.float32)
    for at in range(0, len(order), BLOCK):
        count = min(BLOCK, len(order) - at)
        run_block(
            program, numbers, frames, order[at:], seats[at:], places[at:], memories, out, signals, count
        )


@inlined
def run_block(
    program: Records,
    numbers: Floats,
    frames: Floats,
    order: Ints,
    seats: Ints,
    places: Ints,
    memories: Floats,
    out: Floats,
    signals: Floats,
    count: int,
) -> None:
    """As `run`, for the first `count` frames, given room for their signals."""
    # Plain indices throughout: for one decision, making a view costs more than the operation itself.
    for z in range(len(program)):
        op = program[z]
        # Unsigned, so that no index is checked for counting from the end.
        x, y = np.uint32(max(op["first"], 0)), np.uint32(max(op["second"], 0))
        kind, size = op["kind"], op["size"]
        given, given_end, at, to = op["numbers"], op["numbers_end"], op["memory"], op["output"]
        levels = program[x]["size"]

        if kind == Kind.COLUMN:
            for i in range(count):
                value = frames[order[i], int(numbers[given])]
                # Levels index memory without checks, so one that is out of range counts as unknown.
                signals[z, i] = value if size == 0 or 0 <= value < size else math.nan
        elif kind == Kind.SHOW:
            for i in range(count):
                value = signals[x, i]
                if not math.isnan(value):
                    out[places[i], to + (int(value) if levels else 0)] = 1.0 if levels else value
        elif kind == Kind.SCALE:
            for i in range(count):
                signals[z, i] = _asinh((np.float64(signals[x, i]) - numbers[given]) / numbers[given + 1])
        elif kind == Kind.PREVIOUS:
            for i in range(count):
                seat, value = seats[i], signals[x, i]
                signals[z, i] = memories[seat, at + 1] if memories[seat, at] else math.nan
                memories[seat, at] = not math.isnan(value)
                memories[seat, at + 1] = 0.0 if math.isnan(value) else value
        elif kind == Kind.DIFFERENCE:
            for i in range(count):
                signals[z, i] = signals[x, i] - signals[y, i]
                if given < given_end:
                    signals[z, i] -= numbers[given] * np.rint(signals[z, i] / numbers[given])
        elif kind == Kind.BUCKET:
            for i in range(count):
                signals[z, i] = math.nan if math.isnan(signals[x, i]) else 0.0
                for edge in range(given, given_end):
                    signals[z, i] += signals[x, i] >= numbers[edge]
        elif kind == Kind.LOOKUP:
            for i in range(count):
                found = -1.0 if math.isnan(signals[x, i]) else numbers[given + int(signals[x, i])]
                signals[z, i] = math.nan if found < 0 else found
        elif kind == Kind.OFFSET:
            for i in range(count):
                steps = signals[x, i] - signals[y, i]
                signals[z, i] = steps + (levels if steps < 0 else 0)
        elif kind == Kind.PAIR:
            for i in range(count):
                signals[z, i] = signals[x, i] * (size // levels) + signals[y, i]
        elif kind == Kind.AGE:
            for i in range(count):
                seat, value, signals[z, i] = seats[i], signals[x, i], math.nan
                if not math.isnan(value):
                    signals[z, i] = memories[seat, at] if value == memories[seat, at + 1] else 0.0
                    memories[seat, at], memories[seat, at + 1] = signals[z, i] + 1, value
        elif kind == Kind.CODE:
            for i in range(count):
                out[places[i], to] = 0.0 if math.isnan(signals[x, i]) else signals[x, i] + 1
        else:
            rows, theirs = places[:count], seats[:count]
            if kind == Kind.RAMPS:
                _ramps(signals[x], numbers[given:given_end], rows, out[:, to:])
            elif kind == Kind.AVERAGE:
                _average(signals[x], levels, numbers[given], rows, theirs, memories[:, at:], out[:, to:])
            elif kind == Kind.HABIT:
                done, situations, starts = signals[x], signals[y], signals[op["third"]]
                memory, decay = memories[:, at:], numbers[given]
                _habit(done, situations, starts, levels, decay, rows, theirs, memory, out[:, to:])


@lean
def _asinh(x: float) -> float:
    """Several times as fast as the library's, and finite for any size."""
    size = 1e9 if abs(x) > 1e9 else abs(x)
    return math.copysign(math.log(size + math.sqrt(size * size + 1)), x)


@inlined
def _ramps(x: Floats, edges: Floats, rows: Ints, out: Floats) -> None:
    for i, row in enumerate(rows):
        for ramp in range(len(edges) - 1):
            low, high = np.float64(edges[ramp]), np.float64(edges[ramp + 1])
            # Without branches, which would be mispredicted.
            share = (x[i] - low) / max(high - low, 1e-300)
            out[row, ramp] = 1.0 if x[i] >= high else share if x[i] > low else 0.0


@inlined
def _average(
    x: Floats, levels: int, decay: float, rows: Ints, seats: Ints, memories: Floats, out: Floats
) -> None:
    """Memory holds the sums, then their weight."""
    width = max(levels, 1)
    for i, row in enumerate(rows):
        seat = seats[i]
        if not math.isnan(x[i]):
            for place in range(width + 1):
                memories[seat, place] = _faded(memories[seat, place], decay)
            memories[seat, width] += 1
            memories[seat, int(x[i]) if levels else 0] += 1.0 if levels else x[i]
        for place in range(width):
            out[row, place] = memories[seat, place] / (memories[seat, width] + 1)


@lean
def _faded(value: float, decay: float) -> float:
    """Cut to zero in the end, since arithmetic on the very smallest floats is slow."""
    return value * decay if abs(value) > 1e-12 else 0.0


@inlined
def _habit(
    done: Floats,
    situations: Floats,
    starts: Floats,
    levels: int,
    decay: float,
    rows: Ints,
    seats: Ints,
    memories: Floats,
    out: Floats,
) -> None:
    """Memory holds the last situation counted from 1, the record of predictions, then the counts."""
    for i, row in enumerate(rows):
        seat = seats[i]
        if memories[seat, 0] and not math.isnan(done[i]):
            counts, total = 2 + (int(memories[seat, 0]) - 1) * levels, 0.0
            for level in range(levels):
                total += memories[seat, counts + level]
            predicted = (memories[seat, counts + int(done[i])] - total / levels) / (total + HABIT_PRIOR)
            memories[seat, 1] += (1 - HABIT_RECORD_DECAY) * (predicted - memories[seat, 1])
            for level in range(levels):
                memories[seat, counts + level] = _faded(memories[seat, counts + level], decay)
            memories[seat, counts + int(done[i])] += 1

        known = not (math.isnan(situations[i]) or math.isnan(starts[i]))
        memories[seat, 0] = situations[i] + 1 if known else 0.0
        if known:
            counts, total = 2 + int(situations[i]) * levels, 0.0
            for level in range(levels):
                total += memories[seat, counts + level]
            for level in range(levels):
                share = (memories[seat, counts + level] - total / levels) / (total + HABIT_PRIOR)
                out[row, (level + int(starts[i])) % levels] = share
                out[row, levels] = max(out[row, levels], share)
        out[row, levels + 1] = memories[seat, 1]
