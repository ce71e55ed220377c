"""Finds the columns that seats share, such as a ball's place, or one's own health and the other's foe's."""

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.tuning.worlds.layout import IN_FRAME, Stage, WorldLayout
from playalike.tuning.worlds.rules import NOBODY
from playalike.tuning.worlds.transitions import Transitions

FEWEST_TOGETHER = 20
"""Columns that agree at fewer moments may do so by chance."""


def find_sources(layout: WorldLayout, recorded: Transitions, values: Floats) -> Ints:
    """[slots, seats, 2], for `Copies`: the first that was always the same when all cloned seats moved."""
    seats = np.unique(recorded.seats)
    together = recorded.rows[(recorded.rows[:, seats] != NOBODY).all(axis=1)]
    sources = np.full((len(layout.slots), together.shape[1], 2), NOBODY)
    if len(together) < FEWEST_TOGETHER:
        return sources
    firsts = dict[bytes, tuple[int, int]]()
    for at, (slot, place) in enumerate(zip(layout.slots, layout.places.tolist(), strict=True)):
        for seat in seats.tolist() if slot.stage in IN_FRAME else ():
            column = values[together[:, seat], place]
            source = firsts.setdefault(column.tobytes(), (seat, place))
            if source != (seat, place) and slot.stage != Stage.STRIDE and np.nan_to_num(column).any():
                sources[at, seat] = source
    return sources


def is_always_copied(sources: Ints, recorded: Transitions) -> bool:
    """Whether a slot with these sources needs no rule of its own."""
    return bool((sources[:, 0] != NOBODY).all() and (recorded.rows != NOBODY).all())
