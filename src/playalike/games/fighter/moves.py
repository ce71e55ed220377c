"""The 33 actions. Times are in steps, and lengths in metres."""

import numpy as np

from playalike.core.jit import constants

HORIZONTALS, VERTICALS = ("back", "none", "forward"), ("down", "none", "up")
BUTTONS = ("none", "light_punch", "medium_punch", "heavy_punch", "light_kick", "medium_kick", "heavy_kick")
NO_BUTTON, LIGHT_PUNCH, MEDIUM_PUNCH, HEAVY_PUNCH, LIGHT_KICK, MEDIUM_KICK, HEAVY_KICK = constants(7)
SPECIALS = ("none", "fireball", "uppercut", "spin_kick")
NO_SPECIAL, FIREBALL, UPPERCUT, SPIN_KICK = constants(4)

ACTIONS = (
    *("stand", "walk_forward", "walk_back", "crouch", "block_high", "block_low"),
    *("jump_back", "jump_up", "jump_forward"),
    *(f"{posture}{button}" for posture in ("", "crouching_", "jumping_") for button in BUTTONS[1:]),
    *(
        "slow_fireball",
        "fast_fireball",
        "short_uppercut",
        "high_uppercut",
        "short_spin_kick",
        "long_spin_kick",
    ),
)
STAND, WALK_FORWARD, WALK_BACK, CROUCH, BLOCK_HIGH, BLOCK_LOW, JUMP_BACK, JUMP_UP, JUMP_FORWARD = constants(9)
STANDING, CROUCHING, JUMPING, FIRST_SPECIAL = np.array([9, 15, 21, 27])
"""Where each kind of attack starts among the actions."""

EITHER, LOW, HIGH = constants(3)
"""The guard that stops an attack."""
MOVE = np.dtype(
    [
        *((name, "i8") for name in ("start_up", "active", "recovery", "damage", "stun", "guard", "floors")),
        *((name, "f8") for name in ("reach", "bottom", "top", "speed", "leap")),
    ]
)
TABLE = np.array(
    [
        *[(0,) * len(MOVE.descr)] * STANDING,
        (2, 2, 5, 4, 7, EITHER, 0, 0.75, 1.1, 1.55, 0, 0),
        (4, 2, 7, 8, 10, EITHER, 0, 0.85, 1.1, 1.55, 0, 0),
        (7, 3, 13, 13, 17, EITHER, 0, 0.95, 1.1, 1.55, 0, 0),
        (3, 2, 5, 4, 7, EITHER, 0, 0.88, 0.4, 0.8, 0, 0),
        (5, 2, 14, 6, 16, EITHER, 0, 1.05, 0.8, 1.2, 0, 0),
        (13, 3, 14, 14, 17, HIGH, 0, 1.05, 0.9, 1.9, 0, 0),
        (2, 2, 5, 3, 7, EITHER, 0, 0.75, 0.7, 1.0, 0, 0),
        (4, 2, 7, 7, 10, EITHER, 0, 0.85, 0.7, 1.0, 0, 0),
        (4, 4, 12, 11, 16, EITHER, 0, 0.6, 0.9, 2.1, 0, 0),
        (3, 2, 6, 3, 8, LOW, 0, 0.82, 0.0, 0.3, 0, 0),
        (5, 2, 12, 5, 13, LOW, 0, 1.0, 0.0, 0.3, 0, 0),
        (8, 2, 21, 8, 10, LOW, 1, 1.1, 0.0, 0.3, 0, 0),
        (2, 8, 4, 4, 8, HIGH, 0, 0.65, 0.8, 1.3, 0, 0),
        (3, 5, 6, 8, 11, HIGH, 0, 0.75, 0.7, 1.3, 0, 0),
        (4, 4, 8, 12, 13, HIGH, 0, 0.8, 0.6, 1.3, 0, 0),
        (2, 8, 4, 4, 8, HIGH, 0, 0.55, 0.4, 0.9, 0, 0),
        (3, 5, 6, 8, 11, HIGH, 0, 0.85, 0.3, 0.9, 0, 0),
        (5, 4, 8, 12, 13, HIGH, 0, 0.92, 0.3, 0.9, 0, 0),
        (9, 0, 18, 5, 12, EITHER, 0, 0.7, 0.9, 1.2, 0.09, 0),
        (9, 0, 22, 5, 12, EITHER, 0, 0.7, 0.9, 1.2, 0.15, 0),
        (2, 6, 22, 9, 10, EITHER, 1, 0.62, 0.7, 2.1, 0.03, 0.15),
        (2, 8, 34, 13, 10, EITHER, 1, 0.68, 0.7, 2.1, 0.04, 0.23),
        (7, 8, 13, 10, 10, EITHER, 1, 0.9, 1.2, 1.5, 0.1, 0),
        (9, 14, 17, 12, 10, EITHER, 1, 0.9, 1.2, 1.5, 0.12, 0),
    ],
    MOVE,
)
"""A row for each action. A fireball's `speed` is the ball's; any other is the fighter's while active."""
SPECIAL_OF = np.array([NO_SPECIAL] * FIRST_SPECIAL + [FIREBALL] * 2 + [UPPERCUT] * 2 + [SPIN_KICK] * 2)
CROUCHES = np.array([action in (CROUCH, BLOCK_LOW) or CROUCHING <= action < JUMPING for action in range(33)])
