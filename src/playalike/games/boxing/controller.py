"""The keys lie under a typist's fingers: the left hand's for the left fist, from the jab outwards."""

from playalike.core.controller import Binding, Controller, Lesson


def _key(move: str, pad: str, *keys: str) -> Binding:
    return Binding(move.replace("_", " ").capitalize(), "move", move, keys, pad, held=move == "block")


CONTROLLER = Controller(
    goal="Win two rounds: knock the other boxer out, or have more health at the bell.",
    bindings=(
        _key("left_body_blow", "LT", "KeyA"),
        _key("left_uppercut", "LB", "KeyS"),
        _key("left_hook", "Y", "KeyD"),
        _key("left_jab", "X", "KeyF"),
        _key("right_jab", "A", "KeyJ"),
        _key("right_hook", "B", "KeyK"),
        _key("right_uppercut", "RB", "KeyL"),
        _key("right_body_blow", "RT", "Semicolon"),
        _key("left_dodge", "left", "KeyE", "ArrowLeft"),
        _key("block", "down", "Space", "ArrowDown"),
        _key("right_dodge", "right", "KeyI", "ArrowRight"),
    ),
    lessons=(
        Lesson("Jabs are quick, and stop a punch that has only just begun.", ("Left jab", "Right jab")),
        Lesson("Hooks hurt, but they can be seen coming.", ("Left hook", "Right hook")),
        Lesson("Hold your guard up to stop jabs and hooks.", ("Block",)),
        Lesson(
            "An uppercut breaks through a guard. A body blow goes under it, and takes stamina.",
            ("Left uppercut", "Right body blow"),
        ),
        Lesson(
            "An arrow over your opponent shows which way to dodge. Then hit back: a counter hurts more.",
            ("Left dodge", "Right dodge"),
        ),
    ),
    sounds={
        "bell": "bell",
        "punch": "whoosh",
        "hit": "thud",
        "counter": "crash",
        "guard_break": "crash",
        "blocked": "tap",
        "dodged": "zap",
        "knockout": "bell",
    },
)
