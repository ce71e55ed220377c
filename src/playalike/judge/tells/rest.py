"""The action that does nothing, found from the controls alone."""

from collections.abc import Sequence

import numpy as np

from playalike.core.arrays import Bools, Floats
from playalike.core.spec import Choice, Field, Number

RESTING = {"stay", "idle", "none", "nothing", "noop", "no_op", "no-op", "wait", "still", "rest"}
CENTRED = {"neutral", "centre", "center"}
DEAD_ZONE = 0.05
"""A stick is at rest within this share of its furthest reach."""


def at_rest(controls: Sequence[Field], actions: Floats, real_time: bool) -> Bools:
    """Where every control is at rest: nowhere, if one of them has no evident rest."""
    # In a game of turns, "no", "centre" and 0 are decisions like any other.
    flags = np.ones(len(actions), bool)
    for control, codes in zip(controls, actions.T, strict=True):
        if isinstance(control, Number):
            flags &= real_time & (np.abs(codes) <= DEAD_ZONE * np.abs(codes).max())
        else:
            flags &= np.isin(codes, _rests(control, real_time))
    return flags


def _rests(control: Choice, real_time: bool) -> list[int]:
    names = RESTING | CENTRED if real_time else RESTING
    return [
        index
        for index, value in enumerate(control.values)
        if str(value).casefold() in names or (real_time and value == 0)
    ]
