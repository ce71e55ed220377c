"""The compiled meaning of `operations`. Training and play both run this code and no other."""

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
HABIT_PRIOR = 1.0
"""Counts are shrunk as if this many decisions had been spread evenly."""
HABIT_RECORD_DECAY = 0.9


@compiled
def run(
    program: Records,
    numbers: Floats,
    frames: Floats,
    order: Ints,
    bounds: Ints,
    memories: Floats,
    out: Floats,
) -> None:
    """Seat `i` goes through the frames `order[bounds[i]:bounds[i + 1]]`, changing `memories[i]`."""
    signals = np.empty(len(program), np.float32)
    for seat in range(len(bounds) - 1):
        for place in range(bounds[seat], bounds[seat + 1]):
            row = order[place]
            _step(program, numbers, frames[row], memories[seat], signals, out[row])


@compiled
def _step(
    program: Records, numbers: Floats, frame: Floats, memory: Floats, signals: Floats, out: Floats
) -> None:
    for index in range(len(program)):
        op = program[index]
        kind, at, to, given = op["kind"], op["memory"], op["output"], op["numbers"]
        x = signals[op["first"]] if op["first"] != NO_INPUT else math.nan
        y = signals[op["second"]] if op["second"] != NO_INPUT else math.nan
        levels = program[op["first"]]["size"]
        known = not math.isnan(x)
        signal = math.nan

        if kind == Kind.COLUMN:
            signal = frame[int(numbers[given])]
        elif kind == Kind.PREVIOUS:
            if memory[at]:
                signal = memory[at + 1]
            memory[at], memory[at + 1] = known, x if known else 0.0
        elif kind == Kind.AVERAGE:
            width = max(levels, 1)
            if known:
                for i in range(width + 1):
                    memory[at + i] *= numbers[given]
                memory[at + width] += 1.0
                memory[at + (int(x) if levels else 0)] += 1.0 if levels else x
            for i in range(width):
                out[to + i] = memory[at + i] / (memory[at + width] + 1.0)
        elif kind == Kind.HABIT:
            start = signals[op["third"]] if op["third"] != NO_INPUT else 0.0
            _habit(x, y, start, levels, numbers[given], memory[at:], out[to:])
        elif not known:
            pass
        elif kind == Kind.SHOW:
            out[to + (int(x) if levels else 0)] = 1.0 if levels else x
        elif kind == Kind.SCALE:
            signal = math.asinh((np.float64(x) - numbers[given]) / numbers[given + 1])
        elif kind == Kind.DIFFERENCE:
            signal = x - y
        elif kind == Kind.OFFSET:
            signal = x - y if x >= y else x - y + levels
        elif kind == Kind.PAIR:
            signal = x * program[op["second"]]["size"] + y
        elif kind == Kind.LOOKUP:
            signal = numbers[given + int(x)]
        elif kind == Kind.BUCKET:
            signal = 0.0
            for edge in range(given, op["numbers_end"]):
                signal += x >= numbers[edge]
        elif kind == Kind.AGE:
            signal = memory[at] if x == memory[at + 1] else 0.0
            memory[at], memory[at + 1] = signal + 1.0, x
        elif kind == Kind.CODE:
            out[to] = x + 1.0
        elif kind == Kind.RAMPS:
            for i in range(op["numbers_end"] - given - 1):
                low, high = numbers[given + i], numbers[given + i + 1]
                out[to + i] = min(max((x - low) / (high - low), 0.0), 1.0)

        # Levels index memory without checks, so one that is out of range must count as unknown.
        in_range = 0 <= signal < op["size"] if op["size"] else abs(signal) < 3e38
        signals[index] = signal if in_range else math.nan


@compiled
def _habit(
    done: float, situation: float, start: float, levels: int, decay: float, memory: Floats, out: Floats
) -> None:
    """Memory holds the last situation counted from 1, the record of predictions, and the counts."""
    if memory[0] and not math.isnan(done):
        row = 2 + (int(memory[0]) - 1) * levels
        total = 0.0
        for level in range(levels):
            total += memory[row + level]
        predicted = (memory[row + int(done)] - total / levels) / (total + HABIT_PRIOR)
        memory[1] = HABIT_RECORD_DECAY * memory[1] + (1 - HABIT_RECORD_DECAY) * predicted
        for level in range(levels):
            memory[row + level] *= decay
        memory[row + int(done)] += 1.0

    known = not (math.isnan(situation) or math.isnan(start))
    memory[0] = situation + 1.0 if known else 0.0
    if known:
        row = 2 + int(situation) * levels
        total = 0.0
        for level in range(levels):
            total += memory[row + level]
        for level in range(levels):
            share = (memory[row + level] - total / levels) / (total + HABIT_PRIOR)
            out[(level + int(start)) % levels] = share
            out[levels] = max(out[levels], share)
    out[levels + 1] = memory[1]
