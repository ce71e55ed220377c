"""ViZDoom's defend_the_center, played with a mouse and five keys, and with ammunition that never ends."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol, TypeAlias

TICK_RATE = 35
MATCH_TICKS = 30 * TICK_RATE
SENSITIVITY = 0.1
"""Degrees to the right for each count of the mouse."""
KEYS = {
    "fire": "ATTACK",
    "left": "MOVE_LEFT",
    "right": "MOVE_RIGHT",
    "forward": "MOVE_FORWARD",
    "back": "MOVE_BACKWARD",
}
ENEMY_TYPES = ("Demon", "MarineChainsawVzd")

Record: TypeAlias = dict[str, Any]


class Controller(Protocol):
    def decide(self, state: Record) -> Record:
        """An input: `mouse_dx`, and the `buttons` that are held."""

    def outcome(self, kills: int) -> None:
        """What that input led to."""


@contextlib.contextmanager
def open_engine() -> Iterator[Any]:
    import vizdoom

    engine = vizdoom.DoomGame()
    engine.load_config(str(Path(vizdoom.scenarios_path) / "defend_the_center.cfg"))
    buttons = (*KEYS.values(), "TURN_LEFT_RIGHT_DELTA")
    engine.set_available_buttons([getattr(vizdoom.Button, name) for name in buttons])
    variables = "HEALTH", "ANGLE", "POSITION_X", "POSITION_Y"
    engine.set_available_game_variables([getattr(vizdoom.GameVariable, name) for name in variables])
    engine.set_objects_info_enabled(True)
    engine.add_game_args("+sv_infiniteammo 1")
    # Which leaves kills as the only reward.
    engine.set_death_penalty(0)
    # Nobody looks at the picture, so it is the cheapest there is.
    engine.set_window_visible(False)
    engine.set_screen_format(vizdoom.ScreenFormat.GRAY8)
    engine.set_screen_resolution(vizdoom.ScreenResolution.RES_160X120)
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(engine):
        # The engine's process leaves files where it was started.
        with contextlib.chdir(folder):
            engine.init()
        yield engine


def play_match(engine: Any, controller: Controller, seed: int) -> Iterator[Record]:
    """For each tick the state, the `input` and the enemies killed, until time is up or the player is dead."""
    engine.set_seed(seed)
    engine.new_episode()
    for _ in range(MATCH_TICKS):
        if engine.is_episode_finished():
            return
        state = _record(engine.get_state())
        given = controller.decide(state)
        held = [key in given["buttons"] for key in KEYS]
        kills = round(engine.make_action([*held, SENSITIVITY * given["mouse_dx"]]))
        controller.outcome(kills)
        yield state | {"input": given, "kill": kills}


def _record(state: Any) -> Record:
    health, yaw, *place = state.game_variables.tolist()
    enemies = [
        {"id": thing.id, "type": thing.name, **_point(thing.position_x, thing.position_y)}
        for thing in state.objects
        if thing.name in ENEMY_TYPES
    ]
    return {"pos": _point(*place), "yaw": round(yaw, 2), "hp": round(health), "enemies": enemies}


def _point(x: float, y: float) -> Record:
    return {"x": round(x, 1), "y": round(y, 1)}
