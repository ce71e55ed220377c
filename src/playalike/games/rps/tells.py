"""Habits that people are known for in rock-paper-scissors."""

import polars as pl

from playalike.core.schema.tell import Tell
from playalike.games.rps.rules import MOVES

_MOVE = pl.col("act.move")
_STEP = _MOVE.replace_strict(MOVES, range(len(MOVES)), default=None).diff() % len(MOVES)

TELLS = (
    Tell(
        "staying after a win",
        "How often a player keeps the move that has just won.",
        (_STEP == 0).filter(pl.col("after.outcome").shift() == "win").mean(),
        unit="share",
    ),
    Tell(
        "cycling",
        "How often a player who changes move twice running goes on round the three, rather than back.",
        (_STEP.shift() == _STEP).filter((_STEP != 0) & (_STEP.shift() != 0)).mean(),
        unit="share",
    ),
)
