"""The keys move a player about the picture, whichever end is theirs. The mouse turns them."""

import numpy as np

from playalike.core.controller import Action, Aim, Binding, Controller, Lesson
from playalike.games.dodgeball import rules
from playalike.games.dodgeball.observations import bearing
from playalike.games.dodgeball.picture import in_picture

STEADY_WITHIN = 0.5
"""Degrees."""


def _adjust(match: np.void, seat: int, action: Action, aim: Aim | None) -> Action:
    player, side = match["players"][seat], int(rules.SIDES[seat])
    adjusted = action | {axis: int(action[axis]) * side for axis in ("x", "z")}
    if aim is not None and not action["rotate"]:
        pointed = complex(aim.x, aim.y) - (in_picture(player["place"]) if aim.is_place else 0)
        off = bearing(pointed.conjugate(), rules.facing(player, seat))
        if abs(off) > STEADY_WITHIN:
            adjusted["rotate"] = min(max(off / rules.TURN, -1.0), 1.0)
    return adjusted


CONTROLLER = Controller(
    goal="Pick up balls, and hit your opponent twice before they hit you twice.",
    bindings=(
        Binding("Up", "z", 1, ("KeyW",), "up", held=True),
        Binding("Left", "x", -1, ("KeyA",), "left", held=True),
        Binding("Down", "z", -1, ("KeyS",), "down", held=True),
        Binding("Right", "x", 1, ("KeyD",), "right", held=True),
        Binding("Turn left", "rotate", 0.55, ("ArrowLeft", "KeyJ"), held=True),
        Binding("Turn right", "rotate", -0.55, ("ArrowRight", "KeyL"), held=True),
        Binding("Throw", "shoot", True, ("Mouse0", "ArrowUp", "KeyK"), "RT", held=True),
        Binding("Dash", "dash", True, ("Space", "Mouse2"), "LT"),
    ),
    lessons=(
        Lesson("Run about.", ("Up", "Left", "Down", "Right")),
        Lesson("Run over a ball to pick it up. You can carry two.", event="pick_up"),
        Lesson("A dash gets you out of the way, once in two seconds.", ("Dash",)),
        Lesson("Aim with the mouse or the right stick, and throw. Balls bounce.", ("Throw",), event="throw"),
        Lesson("Now hit your opponent. A ball is harmless once it stops glowing.", event="hit"),
    ),
    adjust=_adjust,
    aims=True,
    sounds={
        "whistle": "bell",
        "pick_up": "chime",
        "throw": "whoosh",
        "bounce": "tap",
        "hit": "crash",
        "dash": "zap",
    },
)
