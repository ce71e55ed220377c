"""What the observations and controls mean, for human limits."""

from playalike.core.schema.senses import Senses, Thing
from playalike.games.boxing.rules import MOVES

SENSES = Senses(
    health="own_health",
    things=[Thing(["other_*"], side="foe", health="other_health")],
    attacks={"move": [move for move in MOVES if move.endswith(("blow", "uppercut", "hook", "jab"))]},
    frolics={"move": ["left_dodge", "right_dodge"]},
)
