"""What the observations and orders mean, for human limits."""

from playalike.core.schema.senses import Senses, Thing
from playalike.games.tactics.geometry import RADIUS
from playalike.games.tactics.observations import LOOKS, TARGET
from playalike.games.tactics.state import SQUAD


def _foe(name: str) -> Thing:
    looks = tuple(f"{name}_{field.name}" for field in LOOKS)
    return Thing(
        looks, (f"{name}_x", f"{name}_y"), "foe", f"{name}_health", hides=True, remains=f"{name}_standing"
    )


def _friend(name: str) -> Thing:
    """The selected unit is among them. All else about a friend is known without looking."""
    place = f"{name}_x", f"{name}_y"
    return Thing((*place, f"{name}_health"), place, "friend", f"{name}_health")


SENSES = Senses(
    place=("own_x", "own_y"),
    facing="own_facing",
    # The selected unit's own would seem to fall whenever a weaker one is selected.
    health="squad_health",
    things=(
        *(_foe(f"foe{number}") for number in range(SQUAD)),
        *(_friend(f"friend{number}") for number in range(SQUAD)),
        # It repeats one of the foes, so it has no side to be counted on.
        Thing(
            tuple(f"target_{field.name}" for field in TARGET),
            ("target_x", "target_y"),
            hides=True,
            remains="target_health",
        ),
    ),
    sounds=("sound_x", "sound_y"),
    aim=("x", "y"),
    girth=RADIUS,
    moves={"order": ("move",)},
    attacks={"order": ("shoot", "burst")},
    frolics={"order": ("face", "next")},
    passes={"order": ("wait",)},
)
