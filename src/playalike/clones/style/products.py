"""The arithmetic of a compiled decision, all of it in place."""

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.core.jit import compiled, inlined, vectorised

PADE_ABOVE, PADE_BELOW = np.array([[135135, 17325, 378, 1], [135135, 62370, 3150, 28]], np.float32)


@compiled
def multiply(inputs: Floats, matrix: Floats, sums: Floats) -> None:
    np.dot(inputs, matrix, sums)


@vectorised
def multiply_one(inputs: Floats, matrix: Floats, sums: Floats, used: Ints) -> None:
    """For one row BLAS is slow to start, and would not skip the many inputs that are zero."""
    count = 0
    for at in range(len(inputs)):
        used[count] = at
        count += inputs[at] != 0
    for unit in range(len(sums)):
        sums[unit] = 0
    for at in range(0, count - 7, 8):
        i, j, k, m, n, o, p, q = used[at : at + 8]
        a, b, c, d = inputs[i], inputs[j], inputs[k], inputs[m]
        e, f, g, h = inputs[n], inputs[o], inputs[p], inputs[q]
        for unit in range(len(sums)):
            more = a * matrix[i, unit] + b * matrix[j, unit] + c * matrix[k, unit] + d * matrix[m, unit]
            more += e * matrix[n, unit] + f * matrix[o, unit] + g * matrix[p, unit] + h * matrix[q, unit]
            sums[unit] += more
    for at in range(count - count % 8, count):
        i, a = used[at], inputs[used[at]]
        for unit in range(len(sums)):
            sums[unit] += a * matrix[i, unit]


@vectorised
def multiply_narrow(inputs: Floats, columns: Floats, sums: Floats) -> None:
    for row in range(len(inputs)):
        for unit in range(len(columns)):
            total = np.float32(0)
            for at in range(columns.shape[1]):
                total += inputs[row, at] * columns[unit, at]
            sums[row, unit] = total


@vectorised
def activate(sums: Floats) -> None:
    """As `network.activation`, by a Padé approximant, since the library's tanh is not vectorised."""
    most = np.float32(2.25)
    for at in range(len(sums)):
        x = min(max(np.float32(0.2) * sums[at], -most), most)
        above = below = np.float32(0)
        for power in range(3, -1, -1):
            above, below = above * x * x + PADE_ABOVE[power], below * x * x + PADE_BELOW[power]
        # Their ratio is exp(2 x), and its fourth power gives the tanh of 4 x.
        more, less = (below + x * above) / PADE_BELOW[0], (below - x * above) / PADE_BELOW[0]
        more, less = (more * more) * (more * more), (less * less) * (less * less)
        sums[at] *= more / (more + less)


@inlined
def add(source: Floats, target: Floats) -> None:
    for row in range(len(source)):
        added, sums = source[row], target[row]
        for column in range(len(added)):
            sums[column] += added[column]


@inlined
def place(source: Floats, taken: Ints, target: Floats, given: Ints, start: int) -> None:
    """Copy some rows into others, from the column `start` on."""
    for row in range(len(taken)):
        old, new = source[taken[row]], target[given[row], start:]
        for column in range(min(len(old), len(new))):
            new[column] = old[column]
