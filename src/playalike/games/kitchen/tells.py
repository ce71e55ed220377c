"""Slips that only a kitchen has."""

import polars as pl

from playalike.core.schema.tell import Tell
from playalike.games.kitchen.layouts import DIRECTIONS, MOVES

_MOVE = pl.col("act.move")
_STAYS_PUT = (pl.col("obs.own_x").diff(-1) == 0) & (pl.col("obs.own_y").diff(-1) == 0)

TELLS = (
    Tell(
        "useless interactions",
        "The share of a cook's interactions that have nothing to act on.",
        (pl.col("obs.own_use") == "nothing").filter(_MOVE == "interact").mean(),
        unit="share",
    ),
    Tell(
        "blocked moves",
        "The share of a cook's moves that neither move nor turn them.",
        (_STAYS_PUT & (pl.col("obs.own_facing") == _MOVE)).filter(_MOVE.is_in(MOVES[:DIRECTIONS])).mean(),
        unit="share",
    ),
)
