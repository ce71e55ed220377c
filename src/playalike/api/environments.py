"""Our games, for other libraries."""

from typing import Any

from playalike.core.game import Game
from playalike.core.spec import Values
from playalike.sim.adapters import extra
from playalike.sim.registry import find_game
from playalike.web.viewer.stills import still

RENDERED_WIDTH = 640


def pettingzoo_env(
    game: str | Game, *, setup: Values | None = None, steps: int | None = None, render_mode: str | None = None
) -> Any:
    """A PettingZoo `ParallelEnv`, with an agent `player_N` for each seat.

    Args:
        setup: Set-up values. Choices that it leaves open are drawn at each reset.
        steps: The length of a match, where the game's own is not wanted.
        render_mode: "rgb_array", for `render` to give the picture.
    """
    extra("pettingzoo")
    from playalike.sim.adapters.to_pettingzoo import GameEnv

    return GameEnv(
        find_game(game), setup or {}, steps, render_mode, lambda shown: still(shown, RENDERED_WIDTH)
    )
