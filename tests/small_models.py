"""Compiled models to search: Nim, and a lock to be picked alone."""

import numpy as np

from playalike.bots.search import Model
from playalike.core.jit import compiled

HEAPS, DIGITS = 3, 6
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
