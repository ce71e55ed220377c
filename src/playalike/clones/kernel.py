"""The compiled meaning of `operations`. Training and play both run this code and no other.

Each operation runs over a block of decisions before the next one starts. `x` and `y` are its input
signals over the block, and `seats` says whose memory each decision uses.
"""

import math

import numpy as np

from playalike.clones.operations import Kind
from playalike.core.arrays import Floats, Ints, Records
from playalike.core.jit import compiled

INSTRUCTION = np.dtype(
    [
        ("kind", "i4"),
        ("size", "i4"),
        ("first", "i4"),
        ("second", "i4"),
        ("third", "i4"),
        ("numbers", "i4"),
        ("numbers_end", "i4"),
        ("memory", "i4"),
        ("output", "i4"),
    ]
)
NO_INPUT = -1
BLOCK = 128
HABIT_PRIOR = 1.0
"""Counts are shrunk as if this many decisions had been spread evenly."""
HABIT_RECORD_DECAY = 0.9


@compiled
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
    for start in range(0, len(order), BLOCK):
        block = slice(start, start + BLOCK)
        sources, block_seats, rows = order[block], seats[block], places[block]
        for index in range(len(program)):
            op = program[index]
            x, y, signal = signals[op["first"]], signals[op["second"]], signals[index]
            given, levels = numbers[op["numbers"] : op["numbers_end"]], program[op["first"]]["size"]
            kind, at, to = op["kind"], op["memory"], op["output"]

            if kind == Kind.COLUMN:
                for i in range(len(rows)):
                    value = frames[sources[i], int(given[0])]
                    # Levels index memory without checks, so one that is out of range counts as unknown.
                    signal[i] = value if op["size"] == 0 or 0 <= value < op["size"] else math.nan
            elif kind == Kind.PREVIOUS:
                for i, seat in enumerate(block_seats):
                    signal[i] = memories[seat, at + 1] if memories[seat, at] else math.nan
                    memories[seat, at] = not math.isnan(x[i])
                    memories[seat, at + 1] = 0.0 if math.isnan(x[i]) else x[i]
            elif kind == Kind.DIFFERENCE:
                for i in range(len(rows)):
                    signal[i] = x[i] - y[i]
            elif kind == Kind.SCALE:
                for i in range(len(rows)):
                    signal[i] = _asinh((x[i] - given[0]) / given[1])
            elif kind == Kind.BUCKET:
                for i in range(len(rows)):
                    signal[i] = math.nan if math.isnan(x[i]) else 0.0
                    for edge in given:
                        signal[i] += x[i] >= edge
            elif kind == Kind.LOOKUP:
                for i in range(len(rows)):
                    signal[i] = math.nan if math.isnan(x[i]) or given[int(x[i])] < 0 else given[int(x[i])]
            elif kind == Kind.OFFSET:
                for i in range(len(rows)):
                    signal[i] = x[i] - y[i] + (levels if x[i] < y[i] else 0)
            elif kind == Kind.PAIR:
                for i in range(len(rows)):
                    signal[i] = x[i] * (op["size"] // levels) + y[i]
            elif kind == Kind.AGE:
                for i, seat in enumerate(block_seats):
                    signal[i] = math.nan
                    if not math.isnan(x[i]):
                        signal[i] = memories[seat, at] if x[i] == memories[seat, at + 1] else 0.0
                        memories[seat, at], memories[seat, at + 1] = signal[i] + 1, x[i]
            elif kind == Kind.SHOW:
                for i, row in enumerate(rows):
                    if not math.isnan(x[i]):
                        out[row, to + (int(x[i]) if levels else 0)] = 1.0 if levels else x[i]
            elif kind == Kind.CODE:
                for i, row in enumerate(rows):
                    out[row, to] = 0.0 if math.isnan(x[i]) else x[i] + 1
            elif kind == Kind.RAMPS:
                _ramps(x, given, rows, out[:, to:])
            elif kind == Kind.AVERAGE:
                _average(x, levels, given[0], rows, block_seats, memories[:, at:], out[:, to:])
            elif kind == Kind.HABIT:
                starts = signals[op["third"]]
                _habit(x, y, starts, levels, given[0], rows, block_seats, memories[:, at:], out[:, to:])


@compiled
def _asinh(x: float) -> float:
    """Several times as fast as the library's, and finite for any size."""
    size = np.float32(1e9) if abs(x) > 1e9 else np.float32(abs(x))
    return math.copysign(np.log(size + np.sqrt(size * size + np.float32(1))), x)


@compiled
def _ramps(x: Floats, edges: Floats, rows: Ints, out: Floats) -> None:
    for i, row in enumerate(rows):
        for ramp in range(len(edges) - 1):
            if x[i] >= edges[ramp + 1]:
                out[row, ramp] = 1.0
            elif x[i] > edges[ramp]:
                out[row, ramp] = (np.float64(x[i]) - edges[ramp]) / (
                    np.float64(edges[ramp + 1]) - edges[ramp]
                )


@compiled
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


@compiled
def _faded(value: float, decay: float) -> float:
    """Cut to zero in the end, since arithmetic on the very smallest floats is slow."""
    return value * decay if abs(value) > 1e-12 else 0.0


@compiled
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
