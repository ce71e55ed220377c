"""A person plays a game, in a browser."""

from collections.abc import Sequence
from itertools import count, cycle
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from playalike._util.progress import stage
from playalike.api.playing import setups
from playalike.api.seating import ME, Seating
from playalike.core.agent import Player
from playalike.core.errors import InputError
from playalike.core.game import Game
from playalike.core.spec import Values
from playalike.io.recorder import Recording
from playalike.live.solo.cloning import as_clone
from playalike.live.solo.hosted import Absent
from playalike.live.solo.sitting import Sitting
from playalike.sim.match import Match

if TYPE_CHECKING:
    from playalike.clones.collection import Clones


def hosted(
    game: Game,
    agents: Sequence[str],
    out: Path,
    name: str = ME,
    clones: "Clones | None" = None,
    episodes: int | None = None,
    setup: Values | None = None,
    steps: int | None = None,
    seed: int = 0,
) -> Sitting:
    """As `play` does, with `me` among the agents, and with as many matches as the person likes."""
    if agents.count(ME) > 1:
        raise InputError(f'One keyboard fills one seat. Give "--agent {ME}" once.')
    if not name.strip():
        raise InputError("--name is blank. Give the name under which your play is to be recorded.")
    person, recording = Player(name.strip(), Absent(game.spec), "human"), Recording(out, game.spec, game.name)
    seating = Seating(game, [person if agent == ME else agent for agent in agents], clones)
    lineups = ([_told_from(person, player) for player in players] for players in seating.lineups(seed))
    seeds = np.random.default_rng(seed)
    matches = (
        Match(f"{recording.name}-{number:02}", players, values, int(seeds.integers(2**31)), steps)
        for number, players, values in zip(count(1), lineups, cycle(setups(game, setup or {})))
    )
    with stage(f"Setting up {game.name}"):
        return Sitting(game, matches, agents.index(ME), recording, episodes)


def _told_from(person: Player, player: Player) -> Player:
    return as_clone(player) if player.name == person.name and player is not person else player
