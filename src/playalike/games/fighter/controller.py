"""An arcade panel on a keyboard: the stick under the left hand, punches over kicks under the right."""

import numpy as np

from playalike.core.controller import Action, Aim, Binding, Controller, Lesson
from playalike.games.fighter.moves import BUTTONS, HORIZONTALS


def _adjust(match: np.void, seat: int, action: Action, aim: Aim | None) -> Action:
    """The keys say left and right, and are bound as for a fighter who faces right."""
    across = HORIZONTALS.index(str(action["horizontal"])) - 1
    return action | {"horizontal": HORIZONTALS[1 + across * match["fighters"][seat]["facing"]]}


CONTROLLER = Controller(
    goal="Win two rounds: knock the other fighter out, or have more health when time is up.",
    bindings=(
        Binding("Jump", "vertical", "up", ("KeyW", "ArrowUp"), "up", held=True),
        Binding("Left", "horizontal", "back", ("KeyA", "ArrowLeft"), "left", held=True),
        Binding("Crouch", "vertical", "down", ("KeyS", "ArrowDown"), "down", held=True),
        Binding("Right", "horizontal", "forward", ("KeyD", "ArrowRight"), "right", held=True),
        *(
            Binding(button.replace("_", " ").capitalize(), "button", button, (f"Key{key}",), pad)
            for button, key, pad in zip(BUTTONS[1:], "UIOJKL", ("X", "Y", "RB", "A", "B", "RT"), strict=True)
        ),
    ),
    lessons=(
        Lesson("Walk, jump and crouch.", ("Left", "Right", "Jump", "Crouch")),
        Lesson(
            "Light attacks are quick, and heavy ones hurt. Land one.", ("Light punch", "Heavy kick"), "hit"
        ),
        Lesson(
            "Hold away from your opponent to block. Crouch for low kicks; stand for jumps and axe kicks.",
            ("Left", "Crouch"),
        ),
        Lesson("Roll from down to forward and punch, for a fireball.", event="special"),
        Lesson("An uppercut is forward, down, down and forward, punch. It beats a jump.", event="special"),
        Lesson("Roll from down to back and kick, to spin over a fireball.", event="special"),
    ),
    adjust=_adjust,
    sounds={
        "bell": "bell",
        "attack": "whoosh",
        "special": "zap",
        "hit": "thud",
        "counter": "crash",
        "blocked": "tap",
        "clash": "crash",
        "knockout": "bell",
    },
)
