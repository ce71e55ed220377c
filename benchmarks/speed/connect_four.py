"""Connect Four as a model to search, with each side's stones as the bits of one number."""

import numpy as np

from benchmarks.speed.terms import COLUMNS
from playalike.bots.search import Model
from playalike.core.jit import compiled

ROWS = 6


@compiled
def free_columns(world, state, options):
    count = 0
    for column in range(COLUMNS if state.result == 0 else 0):
        options.moves[count] = column
        count += state.heights[column] < ROWS
    options.count, options.side = count, state.stones % 2


@compiled
def drop(world, state, move, dice):
    side = state.stones % 2
    state.bits[side] |= 1 << (move * (ROWS + 1) + state.heights[move])
    state.heights[move] += 1
    state.stones += 1
    for shift in (1, ROWS, ROWS + 1, ROWS + 2):
        pairs = state.bits[side] & (state.bits[side] >> shift)
        if pairs & (pairs >> 2 * shift):
            state.result = 1 - 2 * side


@compiled
def result(world, state):
    return float(state.result)


GRID = np.dtype([("bits", "i8", (2,)), ("stones", "i8"), ("result", "i1"), ("heights", "i1", (COLUMNS,))])
CONNECT_FOUR = Model(GRID, free_columns, drop, result)
