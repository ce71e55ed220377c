"""A trained network and its action code as a few flat arrays, for `decision` to run."""

from functools import partial
from typing import NamedTuple

import numpy as np

from playalike.clones.actions import ActionCode
from playalike.clones.bins import SAMPLES_PER_BIN
from playalike.clones.style.network import VECTOR_GAIN, Weights
from playalike.core.arrays import Floats, Ints

LOW, HIGH, HOLD, SAMPLES = range(4)
FIRST, SECOND, HEADS = range(3)
CACHE_LINE = 64
NARROW = 32
"""Fewer outputs than this do not fill the processor's vectors, so such a matrix is stored by columns."""


class Layers(NamedTuple):
    """Each is a matrix with its bias as the last row: two hidden ones, then each head's mix and output."""

    weights: Floats
    shapes: Ints
    """Where each matrix starts, and its rows and columns."""


class Choices(NamedTuple):
    heads: Ints
    """Where each head's controls start, and where its combinations do. A last row has their ends."""
    combinations: Ints
    """[those of all heads, controls], as flags."""
    starts: Ints
    """Each control's first flag, and then the number of flags."""
    hints: Ints
    clashes: Ints
    values: Floats
    """For each flag: its `LOW` and `HIGH` edges, how often it `HOLD`s a value, and its `SAMPLES`."""


def layers_of(weights: Weights, code: ActionCode) -> Layers:
    """After their inputs, hidden layers see the player's vector, and heads the earlier heads' flags."""
    first_bias = weights["first.bias"] - weights["centre"] @ weights["first"]
    matrices = [
        [weights["first"] * weights["reach"][:, None], VECTOR_GAIN * weights["first.player"], first_bias],
        [weights["second"], VECTOR_GAIN * weights["second.player"], weights["second.bias"]],
    ]
    earlier = int(code.starts[code.heads[-1].controls[0]])
    for head in range(len(code.heads)):
        output, bias = weights[f"head{head}"], weights[f"head{head}.bias"]
        mix: list[Floats] = [np.zeros((0, len(output)))]
        if head:
            mix = [
                weights[f"head{head}.mix"],
                weights[f"head{head}.earlier"][:earlier],
                np.zeros(len(output)),
            ]
        matrices += [mix, [output, np.zeros((earlier, len(bias))), bias]]
    stacked = [np.vstack(parts).astype(np.float32) for parts in matrices]
    starts = np.cumsum([0, *(matrix.size for matrix in stacked)])
    shapes = [(start, *matrix.shape) for start, matrix in zip(starts, stacked, strict=False)]
    flat = [matrix.ravel("F" if matrix.shape[1] < NARROW else "C") for matrix in stacked]
    return Layers(np.concatenate(flat, out=_aligned(starts[-1])), np.array(shapes, np.int64))


def _aligned(size: int) -> Floats:
    """Rows that straddle cache lines take longer to read."""
    room = np.empty(size + CACHE_LINE, np.float32)
    return room[-room.ctypes.data % CACHE_LINE // room.itemsize :][:size]


def choices_of(weights: Weights, code: ActionCode) -> Choices:
    bounds = np.cumsum([0, *map(len, code.heads)])
    combinations = np.zeros((bounds[-1], len(code.sizes)), np.int64)
    for start, head in zip(bounds, code.heads, strict=False):
        combinations[start : start + len(head), head.controls] = (
            head.combinations + code.starts[head.controls]
        )
    first_controls = [*(head.controls[0] for head in code.heads), len(code.sizes)]
    hints = weights["hints"][weights["reach"][weights["hints"][:, 0]] > 0]
    heads, starts = np.column_stack([first_controls, bounds]), [*code.starts, code.width]
    whole = partial(np.array, dtype=np.int64, order="C")
    return Choices(
        whole(heads), combinations, whole(starts), whole(hints), whole(code.clashes), _values(code)
    )


def _values(code: ActionCode) -> Floats:
    """A choice's level is a bin that holds only its own number."""
    values = np.zeros((code.width, SAMPLES + SAMPLES_PER_BIN), np.float32)
    for control, size in enumerate(code.sizes):
        own = values[code.part(control)]
        if (bins := code.bins.get(control)) is None:
            own[:, SAMPLES:] = np.arange(size)[:, None]
        else:
            own[:, LOW], own[:, HIGH] = [-np.inf, *bins.edges], [*bins.edges, np.inf]
            own[:, HOLD], own[:, SAMPLES:] = bins.hold, bins.samples
    return values
