"""All that a compiled decision works on, behind one pointer.

Handing Numba an array, or making one there, costs as much as a layer of the network does for one seat.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.experimental import structref

from playalike.clones.features import Program
from playalike.clones.style.layout import FIRST, HEADS, SECOND, Choices, Layers
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.jit import Unchecked, compiled

BLOCK = 48
"""Seats at a time: few enough to stay in the cache, and for BLAS to keep to one thread."""


class Seats(NamedTuple):
    frames: Floats
    memories: Floats
    last_actions: Floats
    vectors: Floats
    luck: Floats
    """For a lone seat's next decisions."""
    observed: int
    """Where a frame's observation starts. The seat's own last action follows it, and then the outcome."""


class Room(NamedTuple):
    """To work in, with a row for each seat of a block. A layer's inputs end in a 1, for its bias."""

    rows: Ints
    signals: Floats
    features: Floats
    first: Floats
    hidden: Floats
    """After the units come the flags that earlier heads chose."""
    mixed: Floats
    sums: Floats
    """Flat, since layers differ in width."""
    used: Ints
    chances: Floats
    flags: Ints
    no_masks: Bools


class Rig(NamedTuple):
    program: Records
    numbers: Floats
    layers: Layers
    choices: Choices
    seats: Seats
    room: Room


@structref.register
class _PointerType(types.StructRef):
    pass


class Pointer(structref.StructRefProxy):
    rig: Rig


structref.define_proxy(Pointer, _PointerType, ["rig"])


def rigged(program: Program, layers: Layers, choices: Choices, seats: Seats) -> Pointer:
    """For one thread at a time."""
    rows, (_, inputs, outputs) = max(min(len(seats.frames), BLOCK), 1), layers.shapes.T

    def ones(columns: Any) -> Floats:
        return np.ones((rows, columns), np.float32)

    room = Room(
        rows=np.arange(rows, dtype=np.int64),
        signals=np.zeros((len(program[0]) + 1, rows), np.float32),
        features=ones(inputs[FIRST]),
        first=ones(inputs[SECOND]),
        hidden=ones(inputs[HEADS + 1]),
        mixed=ones(inputs[HEADS + 1]),
        sums=ones(outputs.max()).ravel(),
        used=np.zeros(inputs.max(), np.uint32),
        chances=np.zeros((2, len(choices.combinations))),
        flags=np.zeros((rows, choices.combinations.shape[1]), np.int64),
        no_masks=np.ones((0, 0), bool),
    )
    pointer: Pointer = _pointer.call(Rig(*program, layers, choices, seats, room))
    return pointer


@Unchecked
@compiled
def _pointer(rig: Rig) -> Pointer:
    return Pointer(rig)  # type: ignore[no-untyped-call]
