"""What the observations and controls mean, for human limits."""

from playalike.core.schema.senses import Senses, Thing

SENSES = Senses(
    place=("own_x", "own_y"),
    facing="own_facing",
    headings={1: 0, -1: 180},
    health="own_health",
    things=[
        # The target is whoever is nearest, so a fall in its health need be nobody's success.
        Thing(["target_*"], ("target_x", "target_y"), "foe"),
        Thing(["threat_*"]),
    ],
    moves={"move": ["left", "right"]},
    attacks={"action": ["attack"]},
    frolics={"action": ["jump"]},
)
