"""The keys of the 2019 trials: the arrows, and the space bar."""

from playalike.core.controller import Binding, Controller, Lesson
from playalike.games.kitchen.picture import draw_clock

CONTROLLER = Controller(
    goal="With your partner, serve as many soups as you can. Each takes three onions, a pot and a dish.",
    bindings=(
        *(
            Binding(way.capitalize(), "move", way, (f"Arrow{way.capitalize()}", f"Key{key}"), way, held=True)
            for way, key in (("up", "W"), ("left", "A"), ("down", "S"), ("right", "D"))
        ),
        Binding("Use", "move", "interact", ("Space",), "A"),
    ),
    lessons=(
        Lesson("Walk about. Walking into a counter turns you to face it.", ("Up", "Left", "Down", "Right")),
        Lesson("Face the crate of onions, and take one.", ("Use",), "take"),
        Lesson("Put it in the pot. The third onion starts the cooking.", event="add_onion"),
        Lesson("Add two more. Then fetch a dish, and fill it once the soup is ready.", event="fill_dish"),
        Lesson("Serve it at the hatch.", event="serve"),
    ),
    sounds={"take": "tap", "add_onion": "thud", "soup_ready": "bell", "fill_dish": "tap", "serve": "chime"},
    overlay=draw_clock,
)
