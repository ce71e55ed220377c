"""A log's events and rewards, and which of the events brought each reward."""

from typing import NamedTuple

import polars as pl

from playalike.core import event_log
from playalike.core.plays import Plays

_STEP = ("episode", "step")
_LEAST_PAID_SHARE = 0.5


class GraphOutcomes(NamedTuple):
    events: pl.DataFrame
    """`event` (a place in this table), `row`, `episode`, `step`, `id`, `kind`, `seat` and `cause`; then
    `caused_by`, the cause's place, and the `reward` that the event brought its own seat."""
    rewards: pl.DataFrame
    """Those that are not 0: `row`, `episode`, `step`, `seat`, `reward`, the seat's `total` so far, and the
    `event` that brought it, if one did."""


def find_outcomes(plays: Plays) -> GraphOutcomes:
    table = plays.table
    kept = event_log.by_row(table)
    events = table.select(_STEP)[kept["row"]].hstack(kept).sort(*_STEP, "id").with_row_index("event")
    amounts = table.get_column("reward", default=pl.repeat(0.0, table.height, eager=True))
    rewards = (
        table.select(*_STEP, "seat", reward=amounts.fill_nan(None))
        .with_row_index("row")
        .filter(pl.col("reward") != 0)
        .with_columns(total=pl.col("reward").cum_sum().over("episode", "seat"))
    )
    rewards = rewards.join(_find_paying_events(events, rewards), on=_STEP, how="left", maintain_order="left")
    causes = events.select("episode", cause="id", caused_by="event").unique(
        ["episode", "cause"], keep="first"
    )
    events = events.join(causes, on=["episode", "cause"], how="left", maintain_order="left")
    brought = rewards.select("event", "seat", "reward")
    return GraphOutcomes(
        events.join(brought, on=["event", "seat"], how="left", maintain_order="left"), rewards
    )


def _find_paying_events(events: pl.DataFrame, rewards: pl.DataFrame) -> pl.DataFrame:
    """A game does not say which event paid. In each step it is that whose kind most surely comes with pay."""
    paid = rewards.select(*_STEP, is_paid=True).unique()
    marked = events.join(paid, on=_STEP, how="left", maintain_order="left")
    shares = marked.with_columns(share=pl.col("is_paid").fill_null(False).mean().over("kind"))
    likely = shares.filter("is_paid", pl.col("share") >= _LEAST_PAID_SHARE)
    return likely.group_by(_STEP).agg(pl.col("event").get(pl.col("share").arg_max()))
