"""A whole decision in one compiled call, since NumPy's own overhead would be nine tenths of it.

It must draw as `Network`, `Distribution` and `ActionCode.actions` do together. A test holds it to that.
"""

import math

from playalike.clones import kernel
from playalike.clones.style.drawing import draw, value_of
from playalike.clones.style.layout import FIRST, HEADS, NARROW, SECOND, Choices, Layers
from playalike.clones.style.products import activate, add, multiply, multiply_narrow, multiply_one, place
from playalike.clones.style.rig import Pointer, Rig, Room, Seats
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.jit import Unchecked, compiled, constants, inlined

_, _ONE = constants(2)


@Unchecked
@compiled
def decide(
    pointer: Pointer,
    which: Ints,
    observations: Floats,
    luck: Floats,
    actions: Floats,
    allowed: Bools,
    seen: Floats,
) -> None:
    """Fill in `actions`, and remember them. If `seen` has rows, it gets the features.

    `allowed` has no rows where all is. `luck` has a row for each head and, with bins, for each control.
    """
    _decide(pointer.rig, which, observations, luck, actions, allowed, seen)


@Unchecked
@compiled
def decide_alone(pointer: Pointer, observations: Floats, turn: int) -> None:
    """The same for a lone seat with no mask, in fewer arguments. Its action is then its last."""
    rig = pointer.rig
    room, luck = rig.room, rig.seats.luck[turn]
    _decide(rig, room.rows, observations, luck, rig.seats.last_actions, room.no_masks, room.first[:0])


@inlined
def _decide(
    rig: Rig, which: Ints, observations: Floats, luck: Floats, actions: Floats, allowed: Bools, seen: Floats
) -> None:
    seats, size = len(rig.seats.frames), len(rig.room.rows)
    for seat in which:
        if not -seats <= seat < seats:
            raise IndexError("`which` names a seat that these agents do not have.")
    for at in range(0, len(which), size):
        block = which[at : at + size]
        _look(rig, block, observations[at:], seen[at:])
        _think(rig.layers, rig.room, rig.seats.vectors, block)
        _choose(rig.layers, rig.choices, rig.room, len(block), allowed[at:], luck[:, at:])
        _remember(
            rig.choices, rig.seats, block, rig.room.flags, luck[:, at:], observations.shape[1], actions[at:]
        )


@inlined
def _look(rig: Rig, block: Ints, observations: Floats, seen: Floats) -> None:
    seats, rows, features = rig.seats, rig.room.rows[: len(block)], rig.room.features
    place(observations, rows, seats.frames, block, seats.observed)
    for row in range(len(block)):
        for column in range(features.shape[1] - 1):
            features[row, column] = 0
    program, numbers, frames, memories = rig.program, rig.numbers, seats.frames, seats.memories
    signals, count = rig.room.signals, len(block)
    if count == 1:
        # Given a constant count, the compiler does away with the inner loops.
        kernel.run_block(program, numbers, frames, block, block, rows, memories, features, signals, _ONE)
    else:
        kernel.run_block(program, numbers, frames, block, block, rows, memories, features, signals, count)
    if len(seen):
        place(features, rows, seen, rows, 0)


@inlined
def _think(layers: Layers, room: Room, vectors: Floats, block: Ints) -> None:
    """From the features to the hidden units."""
    count, width = len(block), layers.shapes[FIRST, 2]
    rows, hidden = room.rows[:count], room.hidden
    place(vectors, block, room.features, rows, room.features.shape[1] - vectors.shape[1] - 1)
    place(vectors, block, room.first, rows, width)
    sums = room.sums[: count * width]
    _apply(layers, FIRST, room.features[:count], sums, room.used)
    activate(sums)
    place(sums.reshape(count, width), rows, room.first, rows, 0)
    place(sums.reshape(count, width), rows, hidden, rows, 0)
    _apply(layers, SECOND, room.first[:count], sums, room.used)
    activate(sums)
    add(sums.reshape(count, width), hidden)
    units = layers.shapes[HEADS, 2]
    for row in range(count):
        # As `DrivenNetwork` has it.
        for unit in range(units - width):
            hidden[row, width + unit] = hidden[row, unit] * vectors[block[row], -1]
        for flag in range(units, hidden.shape[1] - 1):
            hidden[row, flag] = 0


@inlined
def _choose(layers: Layers, choices: Choices, room: Room, count: int, allowed: Bools, luck: Floats) -> None:
    """From the hidden units to the flags."""
    hidden, rows, units = room.hidden[:count], room.rows[:count], layers.shapes[HEADS, 2]
    for head in range(len(choices.heads) - 1):
        if head:
            place(hidden, rows, room.mixed, rows, 0)
            change = room.sums[: count * units]
            _apply(layers, HEADS + 2 * head, hidden, change, room.used)
            activate(change)
            add(change.reshape(count, units), room.mixed)
        last = HEADS + 2 * head + 1
        sums = room.sums[: count * layers.shapes[last, 2]]
        _apply(layers, last, room.mixed[:count] if head else hidden, sums, room.used)
        outputs, chosen = sums.reshape(count, layers.shapes[last, 2]), hidden[:, units:]
        draw(choices, head, room.features, outputs, allowed, luck[head], room.chances, room.flags, chosen)


@inlined
def _apply(layers: Layers, index: int, inputs: Floats, sums: Floats, used: Ints) -> None:
    start, rows, columns = layers.shapes[index, 0], layers.shapes[index, 1], layers.shapes[index, 2]
    weights = layers.weights[start : start + rows * columns]
    if columns < NARROW:
        multiply_narrow(inputs, weights.reshape(columns, rows), sums.reshape(len(inputs), columns))
    elif len(inputs) > 1:
        multiply(inputs, weights.reshape(rows, columns), sums.reshape(len(inputs), columns))
    else:
        multiply_one(inputs[0], weights.reshape(rows, columns), sums, used)


@inlined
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
