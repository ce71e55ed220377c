"""Players with too few decisions for a clone of their own."""

import numpy as np

from playalike.core.arrays import Bools
from playalike.core.errors import Note, counted, listing
from playalike.core.plays import Plays

FEWEST_DECISIONS = 100


def little_data(plays: Plays, cloned: Bools) -> list[Note]:
    decisions = np.bincount(plays.player_index, cloned & plays.own_decisions).astype(int)
    wanted = np.bincount(plays.player_index, cloned) > 0
    few = sorted(
        (decisions[i], plays.players[i]) for i in np.flatnonzero(wanted & (decisions < FEWEST_DECISIONS))
    )
    if not few:
        return []
    message = (
        f"{counted(len(few), 'player has', 'players have')} fewer than {FEWEST_DECISIONS} decisions: "
        f"{listing(f'{name} ({count})' for count, name in few)}. That is too little to learn a style from, "
        "or to measure a clone on. Record more of their play, or use the population's clone for them."
    )
    return [Note("little-data", message)]
