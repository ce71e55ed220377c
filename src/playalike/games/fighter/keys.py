"""Reading the keys: presses that wait their turn, and the sequences that make a special move."""

from typing import Any, TypeAlias

import numpy as np

from playalike.core.jit import compiled, constants
from playalike.games.fighter.moves import FIREBALL, LIGHT_KICK, NO_BUTTON, NO_SPECIAL, SPIN_KICK, UPPERCUT

DOWN_BACK, DOWN, DOWN_FORWARD, BACK, NEUTRAL, FORWARD = constants(6)
DIRECTIONS = 9
SEQUENCE_STEPS, BUFFER_STEPS = 14, 4
"""How long a sequence may take, up to its button; and how early a button may be pressed."""

KEYS = np.dtype(
    [
        *((name, "i8") for name in ("across", "up", "held", "pressed", "special", "pressed_age")),
        ("since", "i8", DIRECTIONS),
    ]
)
"""`across` and `up` are -1, 0 or 1. `since` counts the steps since each direction was last held."""
Keys: TypeAlias = Any


@compiled
def read(keys: Keys, inputs: Any) -> None:
    keys.across, keys.up = int(inputs.horizontal) - 1, int(inputs.vertical) - 1
    for direction in range(DIRECTIONS):
        keys.since[direction] += 1
    keys.since[3 * (keys.up + 1) + keys.across + 1] = 0
    button = int(inputs.button)
    # A button that is held down counts once.
    if button != NO_BUTTON and button != keys.held:
        special = sequence(keys)
        fits = (special == SPIN_KICK) == (button >= LIGHT_KICK)
        keys.pressed, keys.special, keys.pressed_age = button, special if fits else NO_SPECIAL, 0
    keys.held = button


@compiled
def forget_old_press(keys: Keys) -> None:
    keys.pressed_age += 1
    if keys.pressed_age > BUFFER_STEPS:
        keys.pressed = NO_BUTTON


@compiled
def sequence(keys: Keys) -> int:
    """The special move whose directions have just been entered."""
    if was_entered(keys, FORWARD, DOWN, DOWN_FORWARD) and keys.up < 0:
        return UPPERCUT
    if was_entered(keys, DOWN, DOWN_FORWARD, FORWARD):
        return FIREBALL
    return SPIN_KICK if was_entered(keys, DOWN, DOWN_BACK, BACK) else NO_SPECIAL


@compiled
def was_entered(keys: Keys, first: int, second: int, third: int) -> bool:
    return bool(SEQUENCE_STEPS >= keys.since[first] > keys.since[second] > keys.since[third])
