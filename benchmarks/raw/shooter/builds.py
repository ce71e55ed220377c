"""Changes to the shooter since its log was recorded. Each stands between a controller and the engine."""

from collections import deque
from dataclasses import dataclass

from benchmarks.raw.shooter.arena import KEYS, Controller, Record


@dataclass(frozen=True)
class Build:
    mouse: float = 1.0
    """How far a count of the mouse turns the player, against how far it did."""
    lag: int = 0
    """Ticks before an input takes effect."""
    sights: float = 0.0
    """Degrees by which the gun points away from the yaw."""


BUILDS = {
    "same": Build(),
    "slow mouse": Build(mouse=0.25),
    "lag": Build(lag=4),
    "bent sights": Build(sights=4),
}


def read_action(action: Record) -> Record:
    """From a clone's flat names."""
    held = [key for key in KEYS if action.get(f"input.buttons.{key}")]
    return {"mouse_dx": round(action["input.mouse_dx"]), "buttons": held}


class Changed(Controller):
    def __init__(self, controller: Controller, build: Build) -> None:
        self._controller, self._build = controller, build
        self._inputs = deque([{"mouse_dx": 0, "buttons": []}] * build.lag)

    def decide(self, state: Record) -> Record:
        yaw = round((state["yaw"] + self._build.sights) % 360, 2)
        self._inputs.append(self._controller.decide(state | {"yaw": yaw}))
        taken = self._inputs.popleft()
        return taken | {"mouse_dx": self._build.mouse * taken["mouse_dx"]}

    def outcome(self, kills: int) -> None:
        self._controller.outcome(kills)
