"""What gives a bot away in a game of turns and clicks."""

import polars as pl

from playalike.core.schema.tell import Tell
from playalike.games.tactics.state import SQUAD


def _away(name: str) -> pl.Expr:
    """From the place pointed at."""
    x, y = (pl.col(f"act.{axis}") - pl.col(f"obs.{name}_{axis}") for axis in "xy")
    return (x**2 + y**2).sqrt()


_ORDER = pl.col("act.order")
_FIRES = _ORDER.is_in(["shoot", "burst"])
_OFF_TARGET = pl.min_horizontal(_away(f"foe{number}") for number in range(SQUAD))
_UNSPENT = pl.sum_horizontal(f"obs.friend{number}_points" for number in range(SQUAD))

TELLS = (
    Tell(
        "aim error",
        "How far from the middle of an enemy a player points, in the shots that are meant for one.",
        _OFF_TARGET.filter(_FIRES & (_OFF_TARGET < 1)).mean(),
        unit="m",
    ),
    Tell(
        "unspent points",
        "The action points that a squad still has when its player ends the turn.",
        _UNSPENT.filter(_ORDER == "end").mean(),
    ),
    Tell(
        "looking through units",
        "The share of selections that are followed at once by another.",
        _ORDER.shift(-1).is_in(["next", "select"]).filter(_ORDER.is_in(["next", "select"])).mean(),
        unit="share",
    ),
    Tell(
        "shots through a friend",
        "The share of shots at the nearest enemy that have a friend in their way.",
        pl.col("obs.target_behind_friend").filter(_FIRES & (_away("target") < 1)).mean(),
        unit="share",
    ),
)
