"""Compiled models to search: Nim, Connect Four, and a lock to be picked alone."""

import numpy as np

from playalike.bots.search import Model
from playalike.core.jit import compiled

HEAPS, COLUMNS, ROWS, DIGITS = 3, 7, 6, 6
SECRET = np.array([3, 1, 4, 1, 5, 2])


@compiled
def takings(world, state, options):
    options.count, options.side = 0, state.side
    for heap in range(HEAPS):
        for taken in range(1, state.heaps[heap] + 1):
            options.moves[options.count] = taken * HEAPS + heap
            options.count += 1


@compiled
def take(world, state, move, dice):
    state.heaps[move % HEAPS] -= move // HEAPS
    state.side = 1 - state.side


@compiled
def who_took_last(world, state):
    return 2.0 * state.side - 1


NIM = Model(np.dtype([("heaps", "i8", (HEAPS,)), ("side", "i8")]), takings, take, who_took_last)


def nim(heaps, side=0):
    return np.array([(heaps, side)], NIM.state)[0]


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


@compiled
def digits(world, state, options):
    options.count = DIGITS if state.turned < len(SECRET) else 0
    for digit in range(DIGITS):
        options.moves[digit] = digit


@compiled
def turn(world, state, move, dice):
    state.right += move == SECRET[state.turned]
    state.turned += 1


@compiled
def right(world, state):
    return float(state.right)


LOCK = Model(np.dtype([("turned", "i8"), ("right", "i8")]), digits, turn, right, is_alone=True)
