"""From a log too large to hold, the play that teaches a detector most.

An even share for each player would leave one match to a bot that has one name, and too little play to
every account where there are very many.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from playalike.core.errors import Note, tell
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays, rows_in_memory
from playalike.judge.evidence import shrink_columns

ENOUGH = 800
"""Four windows for an account. Beyond that, more accounts are preferred to more play by each."""
FEWEST_MATCHES = 100
"""If this many matches would not fit whole, only their beginnings are taken."""
_PIECE = ("part", "episode")


def sample_log(plays: Plays | StreamedPlays, seed: int, share: float = 1.0) -> Plays:
    """The plays or, of streamed ones, a sample that fills this share of the memory, with a warning."""
    if not isinstance(plays, StreamedPlays):
        return plays
    rows = int(share * rows_in_memory(plays.part(0).table.width))
    if len(plays) <= rows:
        return plays.sample(rows)
    drawn = _draw_episodes(plays.census, rows, seed)
    sample = plays.beginnings(drawn.select(*_PIECE, "length").unique())
    # The other players in those matches have too little play to judge. They stay only as opponents.
    mere = ~pl.col("player").is_in(drawn["player"].unique().implode())
    by = pl.col("by") if "by" in sample.table else pl.lit(None, pl.String)
    table = sample.table.with_columns(by=pl.when(mere).then(pl.lit("not drawn")).otherwise(by))
    message = (
        f"The log is too large to hold at once, so this rests on {len(table.filter(~mere)):,} of its "
        f"{len(plays):,} decisions, by {drawn['player'].n_unique():,} of its {len(plays.players):,} players, "
        "drawn evenly from each kind of player."
    )
    tell([note := Note("sampled", message)])
    return shrink_columns(replace(sample, table=table, notes=(*sample.notes, note)))


def _draw_episodes(census: pl.DataFrame, rows: int, seed: int) -> pl.DataFrame:
    """The rows of the census to take, each with the `length` to take of its episode."""
    rng = np.random.default_rng(seed)

    def draw(*columns: str) -> pl.Series:
        numbers = census.select(pl.struct(columns).rank("dense")).to_series().to_numpy()
        return pl.Series(rng.random(numbers.max() + 1)[numbers])

    census = census.with_columns(match_draw=draw(*_PIECE), draw=draw("player"))
    longest = max(rows // min(census["match_draw"].n_unique(), FEWEST_MATCHES), 1)
    whole = pl.col("decisions").sum().over(_PIECE)
    own = pl.col("decisions") * (longest / whole).clip(upper_bound=1)
    cost = pl.col("length") * pl.col("match_draw").is_first_distinct()
    return (
        census.with_columns(length=whole.clip(upper_bound=longest), own=own)
        .sort("match_draw", "player", "kind")
        .with_columns(before=(pl.col("own").cum_sum() - pl.col("own")).over("kind", "player"))
        # Account by account until each has enough, and from then on evenly.
        .sort(pl.col("before").clip(lower_bound=ENOUGH - 1), "draw", "before", "kind")
        # The kinds take turns, and what one cannot use goes to the others.
        .sort((cost.cum_sum() - cost).over("kind"), maintain_order=True)
        .filter(cost.cum_sum() <= rows)
    )
