"""Paper beats rock, scissors beat paper and rock beats scissors."""

import numpy as np

from playalike.core.arrays import Floats, Ints

# Each move beats the one before it.
MOVES = ("rock", "paper", "scissors")
NO_MOVE = -1
OUTCOMES = ("win", "tie", "loss")
WIN, TIE, LOSS = range(3)
POINTS = np.array([3, 0, -1], np.float32)

_BY_LEAD = np.array([TIE, WIN, LOSS])


def as_moves(codes: Floats) -> Ints:
    return np.where((codes >= 0) & (codes < len(MOVES)), codes, NO_MOVE).astype(np.int64)


def outcomes(own: Ints, theirs: Ints) -> Ints:
    """Any move beats no move."""
    return np.select(
        [own == theirs, theirs == NO_MOVE, own == NO_MOVE],
        [TIE, WIN, LOSS],
        _BY_LEAD[(own - theirs) % len(MOVES)],
    )
