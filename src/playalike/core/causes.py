"""Following the edges between events back from each effect."""

import polars as pl

DEEPEST = 64
"""A log may chain every event to the one before, and causes so remote say nothing."""


def traced(events: pl.DataFrame) -> pl.DataFrame:
    """A row for each event and each that led to it."""
    causes = events.select("episode", pl.exclude("episode").name.prefix("cause_"))
    effects, found = events, list[pl.DataFrame]()
    while len(found) < DEEPEST and (not found or effects.height):
        # An id is always above its cause's, so a damaged log cannot lead round in a circle.
        reached = effects.filter(pl.col("cause") < pl.col("id")).rename({"cause": "cause_id"})
        found.append(reached.join(causes, ["episode", "cause_id"]).with_columns(depth=len(found) + 1))
        onward = found[-1].filter(pl.col("cause_cause") < pl.col("cause_id"))
        effects = onward.select(*events.drop("cause").columns, cause="cause_cause")
    return pl.concat(found).drop("cause_cause").sort("episode", "id", "depth")
