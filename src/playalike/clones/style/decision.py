"""A whole decision in one compiled call, since NumPy's own overhead would be nine tenths of it.

It must draw as `Network`, `Distribution` and `ActionCode.actions` do together. A test holds it to that.
"""

import math
from typing import NamedTuple

import numpy as np

from playalike.clones import kernel
from playalike.clones.style.drawing import draw, value_of
from playalike.clones.style.layout import Choices, Layers
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.jit import compiled, lean, unchecked, vectorised

BLOCK = 48
"""Seats at a time: few enough to stay in the cache, and for BLAS to keep to one thread."""
FIRST, SECOND, HEADS = range(3)
PADE_ABOVE, PADE_BELOW = np.array([[135135, 17325, 378, 1], [135135, 62370, 3150, 28]], np.float32)


class Seats(NamedTuple):
    frames: Floats
    memories: Floats
    last_actions: Floats
    vectors: Floats
    observed: int
    """Where a frame's observation starts. The seat's own last action follows it, and then the outcome."""


@unchecked
@compiled
def decide(
    program: Records,
    numbers: Floats,
    layers: Layers,
    choices: Choices,
    seats: Seats,
    which: Ints,
    observations: Floats,
    allowed: Bools,
    luck: Floats,
    actions: Floats,
    seen: Floats,
) -> None:
    """Fill in `actions`, and remember them. If `seen` has rows, it gets the features.

    `allowed` has no rows where all is. `luck` has a row for each head and, with bins, for each control.
    """
    for seat in which:
        if not -len(seats.frames) <= seat < len(seats.frames):
            raise IndexError("`which` names a seat that these agents do not have.")
    _place(observations, np.arange(len(which)), seats.frames, which, seats.observed)
    chances = np.empty((2, len(choices.combinations)))
    for start in range(0, len(which), BLOCK):
        block = which[start : start + BLOCK]
        rows, flags = np.arange(len(block)), np.empty((len(block), actions.shape[1]), np.int64)
        features = np.zeros((len(block), layers.shapes[FIRST, 1]), np.float32)
        kernel.run(program, numbers, seats.frames, block, block, rows, seats.memories, features)
        if len(seen):
            _place(features, rows, seen[start:], rows, 0)
        hidden, units = _hidden(layers, features, seats.vectors, block, rows), layers.shapes[HEADS, 2]
        for head in range(len(choices.heads) - 1):
            inputs = hidden
            if head:
                inputs = hidden.copy()
                _add(_activated(_through(layers, HEADS + 2 * head, hidden)), inputs)
            outputs, chosen = _through(layers, HEADS + 2 * head + 1, inputs), hidden[:, units:]
            draw(
                choices, head, features, outputs, allowed[start:], luck[head, start:], chances, flags, chosen
            )
        _remember(choices, seats, block, flags, luck[:, start:], observations.shape[1], actions[start:])


@compiled
def _hidden(layers: Layers, features: Floats, vectors: Floats, block: Ints, rows: Ints) -> Floats:
    """The hidden units, with room after them for the flags that heads choose."""
    width = layers.shapes[FIRST, 2]
    inputs = np.zeros((len(block), layers.shapes[SECOND, 1]), np.float32)
    hidden = np.zeros((len(block), layers.shapes[HEADS + 1, 1]), np.float32)
    for row in rows:
        features[row, -1] = inputs[row, -1] = hidden[row, -1] = 1
    _place(vectors, block, features, rows, features.shape[1] - vectors.shape[1] - 1)
    first = _activated(_through(layers, FIRST, features))
    _add(first, inputs)
    _place(vectors, block, inputs, rows, width)
    _add(_activated(_through(layers, SECOND, inputs)), first)
    _add(first, hidden)
    if layers.shapes[HEADS, 2] > width:
        # As `DrivenNetwork` has it.
        for row in rows:
            for unit in range(width):
                hidden[row, width + unit] = first[row, unit] * vectors[block[row], -1]
    return hidden


@compiled
def _through(layers: Layers, index: int, inputs: Floats) -> Floats:
    start, rows, columns = layers.shapes[index, 0], layers.shapes[index, 1], layers.shapes[index, 2]
    matrix = layers.weights[start : start + rows * columns].reshape(rows, columns)
    if len(inputs) > 1:
        return inputs @ matrix
    sums = np.zeros((1, columns), np.float32)
    _add_product(inputs[0], matrix, sums[0])
    return sums


@vectorised
def _add_product(inputs: Floats, matrix: Floats, sums: Floats) -> None:
    """For one row BLAS is slow to start, and would not skip the many inputs that are zero."""
    used, count = np.empty(len(inputs), np.int64), 0
    for place in range(len(inputs)):
        used[count] = place
        count += inputs[place] != 0
    for at in range(0, count - 3, 4):
        i, j, k, m = used[at], used[at + 1], used[at + 2], used[at + 3]
        a, b, c, d = inputs[i], inputs[j], inputs[k], inputs[m]
        for unit in range(len(sums)):
            sums[unit] += (
                a * matrix[i, unit] + b * matrix[j, unit] + c * matrix[k, unit] + d * matrix[m, unit]
            )
    for at in range(count - count % 4, count):
        i, a = used[at], inputs[used[at]]
        for unit in range(len(sums)):
            sums[unit] += a * matrix[i, unit]


@vectorised
def _activated(sums: Floats) -> Floats:
    """In place. The library's tanh takes one number at a time, so this works from a Padé approximant."""
    each, one, most = sums.reshape(-1), np.float32(1), np.float32(2.25)
    for place in range(len(each)):
        x = min(max(np.float32(0.2) * each[place], -most), most)
        above = below = np.float32(0)
        for power in range(3, -1, -1):
            above, below = above * x * x + PADE_ABOVE[power], below * x * x + PADE_BELOW[power]
        # This is exp(2 x), and its fourth power gives the tanh of 4 x.
        odds = (below + x * above) / (below - x * above)
        each[place] *= one - one / (one + (odds * odds) * (odds * odds))
    return sums


@lean
def _add(source: Floats, target: Floats) -> None:
    for row in range(len(source)):
        added, sums = source[row], target[row]
        for column in range(len(added)):
            sums[column] += added[column]


@lean
def _place(source: Floats, taken: Ints, target: Floats, given: Ints, start: int) -> None:
    """Copy some rows into others, from the column `start` on."""
    for row in range(len(taken)):
        old, new = source[taken[row]], target[given[row], start:]
        for column in range(min(len(old), len(new))):
            new[column] = old[column]


@lean
def _remember(
    choices: Choices, seats: Seats, block: Ints, flags: Ints, luck: Floats, observed: int, actions: Floats
) -> None:
    controls, own = flags.shape[1], seats.observed + observed
    for row, seat in enumerate(block):
        for control in range(controls):
            flag, last = flags[row, control], seats.last_actions[seat, control]
            # Without bins there is no such row, and any will do.
            action = value_of(choices.values, flag, last, luck[max(control - controls, -len(luck)), row])
            actions[row, control] = seats.last_actions[seat, control] = action
            seats.frames[seat, own + control] = flag - choices.starts[control]
        for column in range(own + controls, seats.frames.shape[1]):
            seats.frames[seat, column] = math.nan
