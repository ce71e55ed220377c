"""What the observations and controls mean, for human limits."""

from playalike.core.schema.senses import Senses, Thing
from playalike.games.fighter.moves import BUTTONS

SENSES = Senses(
    health="own_health",
    things=[
        Thing(["other_*", "distance"], side="foe", health="other_health"),
        Thing(["fireball_distance"]),
    ],
    attacks={"button": BUTTONS[1:]},
    frolics={"vertical": ["down", "up"]},
)
