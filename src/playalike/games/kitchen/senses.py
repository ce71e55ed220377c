"""What the observations and controls mean, for human limits."""

from playalike.core.schema.senses import Senses, Thing

_WAYS = ["up", "down", "left", "right"]
SENSES = Senses(
    place=("own_x", "own_y"),
    facing="own_facing",
    headings={"up": -90, "down": 90, "left": 180, "right": 0},
    things=[
        Thing(["partner_*", "offset_*"], ("partner_x", "partner_y"), "friend"),
        *(Thing([f"{pot}_pot_{part}" for part in ("onions", "cooked", "ready")]) for pot in ("near", "far")),
    ],
    moves={"move": _WAYS},
    frolics={"move": _WAYS},
)
