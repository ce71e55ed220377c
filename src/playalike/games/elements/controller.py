"""The right hand moves. The left picks an element from the row of digits, and attacks with its thumb."""

from playalike.core.controller import Binding, Controller, Lesson
from playalike.games.elements.picture import draw_own_marker
from playalike.games.elements.table import ELEMENTS

_PADS = ("B", "Y", "aim up", "aim down", "LB", "aim left", "aim right")

CONTROLLER = Controller(
    goal="Be the last one standing in more of the 20 rounds than anyone else.",
    bindings=(
        Binding("Left", "move", "left", ("ArrowLeft", "KeyA"), "left", held=True),
        Binding("Right", "move", "right", ("ArrowRight", "KeyD"), "right", held=True),
        Binding("Jump", "action", "jump", ("ArrowUp", "KeyW"), "A"),
        Binding("Attack", "action", "attack", ("Space",), "X"),
        *(
            Binding(element.capitalize(), "action", element, (f"Digit{number}",), pad)
            for number, (element, pad) in enumerate(zip(ELEMENTS, _PADS, strict=True), 1)
        ),
    ),
    lessons=(
        Lesson("Run, and jump up through the platforms.", ("Left", "Right", "Jump")),
        Lesson("Attack. A hit costs 10 health.", ("Attack",), event="hit"),
        Lesson("Your stance is also what you fire. Try some.", ("Fire", "Water", "Lightning")),
        Lesson("Restoration heals you each time that you attack.", ("Restoration", "Attack"), event="healed"),
        Lesson(
            "The strip below shows which stances each element hits for 20. Land such a critical hit.",
            event="critical",
        ),
    ),
    sounds={
        "round": "bell",
        "attack": "whoosh",
        "hit": "thud",
        "critical": "crash",
        "healed": "chime",
        "reflected": "zap",
        "destroyed": "tap",
        "knockout": "crash",
    },
    overlay=draw_own_marker,
)
