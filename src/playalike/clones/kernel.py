"""The compiled meaning of `operations`. Training and play both run this code and no other.

Each operation runs over a block of decisions before the next one starts. `x` and `y` number its input
signals and `z` its own, and `seats` says whose memory each decision uses.
"""

import math

import numpy as np

from playalike.clones.operations import Kind
from playalike.core.arrays import Floats, Ints, Records
from playalike.core.jit import inlined, tiered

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
        elif kind == Kind.RAMPS:
            for i in range(count):
                _ramps(signals[x, i], numbers, given, given_end, out[np.uintp(places[i])], to)
        elif kind == Kind.AVERAGE:
            for i in range(count):
                memory, row = memories[np.uintp(seats[i])], out[np.uintp(places[i])]
                _average(signals[x, i], levels, numbers[given], memory, at, row, to)
        elif kind == Kind.HABIT:
            for i in range(count):
                memory, row = memories[np.uintp(seats[i])], out[np.uintp(places[i])]
                done, situation, start = signals[x, i], signals[y, i], signals[op["third"], i]
                _habit(done, situation, start, levels, numbers[given], memory, at, row, to)


@inlined
def _asinh(x: float) -> float:
    """Several times as fast as the library's, and finite for any size."""
    size = 1e9 if abs(x) > 1e9 else abs(x)
    return math.copysign(math.log(size + math.sqrt(size * size + 1)), x)


@inlined
def _ramps(x: float, edges: Floats, first: int, end: int, out: Floats, to: int) -> None:
    for ramp in range(end - first - 1):
        low, high = np.float64(edges[np.uintp(first + ramp)]), np.float64(edges[np.uintp(first + ramp + 1)])
        # Without branches, which would be mispredicted.
        share = (x - low) / max(high - low, 1e-300)
        out[np.uintp(to + ramp)] = 1.0 if x >= high else share if x > low else 0.0


@inlined
def _average(x: float, levels: int, decay: float, memory: Floats, at: int, out: Floats, to: int) -> None:
    """Memory holds the sums, then their weight."""
    width = max(levels, 1)
    weight = np.uintp(at + width)
    if not math.isnan(x):
        for place in range(width + 1):
            memory[np.uintp(at + place)] = _fade(memory[np.uintp(at + place)], decay)
        memory[weight] += 1
        memory[np.uintp(at + (int(x) if levels else 0))] += 1.0 if levels else x
    total = memory[weight] + 1
    for place in range(width):
        out[np.uintp(to + place)] = memory[np.uintp(at + place)] / total


@inlined
def _fade(value: float, decay: float) -> float:
    """Cut to zero in the end, since arithmetic on the very smallest floats is slow."""
    return value * decay if abs(value) > 1e-12 else 0.0


@inlined
def _habit(
    done: float,
    situation: float,
    start: float,
    levels: int,
    decay: float,
    memory: Floats,
    at: int,
    out: Floats,
    to: int,
) -> None:
    """Memory holds the last situation counted from 1, the record of predictions, then the counts."""
    if memory[at] and not math.isnan(done):
        counts = at + 2 + (int(memory[at]) - 1) * levels
        total, played = _add_up(memory, counts, levels), np.uintp(counts + int(done))
        predicted = (memory[played] - total / levels) / (total + HABIT_PRIOR)
        memory[at + 1] += (1 - HABIT_RECORD_DECAY) * (predicted - memory[at + 1])
        for level in range(levels):
            memory[np.uintp(counts + level)] = _fade(memory[np.uintp(counts + level)], decay)
        memory[played] += 1

    known = not (math.isnan(situation) or math.isnan(start))
    memory[at] = situation + 1 if known else 0.0
    if known:
        counts, place, most = at + 2 + int(situation) * levels, int(start) % levels, 0.0
        total = _add_up(memory, counts, levels)
        for level in range(levels):
            share = (memory[np.uintp(counts + level)] - total / levels) / (total + HABIT_PRIOR)
            out[np.uintp(to + place)], most = share, max(most, share)
            place = place + 1 if place + 1 < levels else 0
        out[np.uintp(to + levels)] = most
    out[np.uintp(to + levels + 1)] = memory[at + 1]


@inlined
def _add_up(memory: Floats, first: int, count: int) -> float:
    total = 0.0
    for place in range(count):
        total += memory[np.uintp(first + place)]
    return total
