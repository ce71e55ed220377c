"""Resamples rows at uneven times to even ticks.

A tick observes what was known when it began, and acts as the player did while it lasted.
"""

from collections.abc import Collection
from typing import Any

import polars as pl

from playalike.core.errors import InputError, listing
from playalike.core.event_log import EVENT_LOG
from playalike.io import limits
from playalike.io.names import split_words
from playalike.io.normalize.reducer import find_commonest, sorted_union
from playalike.io.normalize.rows import FILE, LINE, Amount, Rows
from playalike.io.normalize.steps import STINT, list_gaps, typical_gap

USUAL_RATES = (10, 20, 30, 60)
_SLOWEST_REAL_TIME_GAP = 0.5
_UNEVEN = 1.5
_CHANGE_WORDS = {"dx", "dy", "dz", "delta", "rel", "relative", "movement", "scroll"}
_POINTER_WORDS = {"mouse", "aim", "look", "cursor", "pointer", "scroll", "delta"}
_ROUNDING = 1e-6
"""Of a tick: 0.3 seconds at 10 Hz must be tick 3, not 2.9999."""


def choose_tick_rate(rows: Rows, of_events: bool) -> float | None:
    """The rate to resample to, if the log is to be resampled."""
    asked, whole_log, weight = rows.options.tick_rate, rows.whole_log, rows.table.height
    if "time" not in rows or not whole_log.anywhere("timed", rows["time"].count()):
        if asked:
            raise InputError(
                f"{rows.sheets[0].name}: --tick-rate needs times. Name their column with --time."
            )
        return None
    if of_events:
        # Fast enough that three gaps in four between a player's events span a tick.
        short = typical_gap(list_gaps(rows.table), 0.25)
        enough = next((rate for rate in USUAL_RATES if rate * short >= 1 - _ROUNDING), USUAL_RATES[-1])
        return asked or whole_log.vote("rate", enough, weight)
    if "step" in rows and not asked:
        return None
    gap = typical_gap(gaps := list_gaps(rows.table))
    if "step" in rows and whole_log.vote("turns", gap > _SLOWEST_REAL_TIME_GAP, weight):
        rows.note(
            "not-resampled", "The log has steps of its own, at the pace of turns, so it is not resampled."
        )
        return None
    if not asked:
        uneven = typical_gap(gaps, 0.9) > _UNEVEN * typical_gap(gaps, 0.1)
        is_worth_it = uneven and gap <= _SLOWEST_REAL_TIME_GAP
        rate = min(USUAL_RATES, key=lambda rate: abs(rate - 1 / gap)) if is_worth_it else None
        rows.defer("uneven timing", _note_uneven_timing, {rate: weight})
    return asked


def _note_uneven_timing(rows: Rows, rates: list[dict[int | None, int]]) -> None:
    if rate := find_commonest(rates):
        rows.note(
            "uneven-timing",
            "The rows are unevenly timed, and each counts as one decision. "
            f"If the game runs in real time, resample it with --tick-rate {rate}.",
        )


def resample(
    rows: Rows, rate: float | None, choices: Collection[str], of_events: bool, nullable: Collection[str]
) -> None:
    """One row for each seat and tick. With no rate, the log's own steps are the ticks.

    In the `nullable` controls, null is a value like any other.
    """
    clock = "time" if rate else "step"
    rows.refuse(clock, pl.col(clock).is_null(), lambda _: f"{rows.label(clock)} is empty.")
    start = pl.col(clock).min().over("episode")
    table = rows.table.with_columns(_start=start, _at=(pl.col(clock) - start) * float(rate or 1))
    table = table.sort("_at", FILE, LINE).drop("step", "time", strict=False)
    # A key is up until it is first pressed, so every seat of an event log plays the whole match.
    spans = table.group_by(STINT).agg(pl.first("_start"), _first=pl.min("_at"), _last=pl.max("_at"))
    if of_events:
        spans = spans.with_columns(_first=0.0, _last=pl.max("_last").over("episode"))
    _check_size(rows, spans, rate)
    ticks = spans.select(*STINT, "_start", step=pl.int_ranges(_to_tick("_first"), _to_tick("_last") + 1))
    ticks = ticks.explode("step").sort(*STINT, "step")

    table = table.drop("_start").with_columns(step=_to_tick("_at"))
    ticks = _add_observations(ticks, table, rows.columns("obs."))
    sums = _find_movements(rows, choices, of_events)
    ticks = _add_other_columns(
        rows, ticks, table.drop("_at", *rows.columns("obs.")), choices, {"reward", *sums}, {"by", *nullable}
    )
    if of_events:
        ticks = ticks.with_columns(
            ticks[name].fill_null(False)
            for name in choices
            if name.startswith("act.") and ticks[name].dtype == pl.Boolean
        )
    if rate:
        ticks = ticks.with_columns(time=(pl.col("_start") + pl.col("step") / rate).round(9))
    else:
        ticks = ticks.with_columns(pl.col("step") + pl.col("_start"))
    made = Amount(rows.table.height, "key event" if of_events else "row"), " became "
    pace = f"at {rate:g} a second. Set another rate with --tick-rate" if rate else "at one a step"
    rows.note_total("resampled", "", {}, *made, Amount(ticks.height, "decision"), f" {pace}.")
    rows.table = ticks.drop("_start")


def _find_movements(rows: Rows, choices: Collection[str], of_events: bool) -> list[str]:
    """Find the controls that say how far a mouse moved. They are summed, where a stick's position is not."""
    words = {name: set(split_words(name)) for name in rows.columns("act.") if name not in choices}
    found = [
        name for name in words if words[name] & _CHANGE_WORDS and (of_events or words[name] & _POINTER_WORDS)
    ]
    if found:
        rows.note(
            "summed-movements",
            f"Taken by name for movements, and added up within each tick: {listing(map(rows.label, found))}. "
            "Rename any that is a position.",
        )
    return found


def _to_tick(moment: str) -> pl.Expr:
    return (pl.col(moment) + _ROUNDING).floor().cast(pl.Int64)


def _check_size(rows: Rows, spans: pl.DataFrame, rate: float | None) -> None:
    count = spans.select((pl.col("_last") - pl.col("_first") + 1).sum()).item()
    most = min(limits.TICKS, limits.CELLS // rows.table.width)
    if not count <= most:
        longest = spans.top_k(1, by="_last").row(0, named=True)
        span = f"{longest['_last'] / (rate or 1):,.0f} {'seconds' if rate else 'steps'}"
        raise InputError(
            f"{rows.sheets[0].name}: resampling would make {count:,.0f} rows, and the limit is {most:,}. "
            f'Episode "{longest["episode"]}" spans {span}. Check --time-unit and --episode, '
            "or lower --tick-rate."
        )


def _add_observations(ticks: pl.DataFrame, table: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    """What is logged within a tick is first known to the next one."""
    known_from = (pl.col("_at") - _ROUNDING).ceil().cast(pl.Int64)
    known = table.group_by(*STINT, known_from.alias("step")).agg(_latest(column) for column in columns)
    ticks = ticks.join(known, on=[*STINT, "step"], how="left", maintain_order="left")
    return ticks.with_columns(pl.col(column).forward_fill().over(STINT) for column in columns)


def _add_other_columns(
    rows: Rows,
    ticks: pl.DataFrame,
    table: pl.DataFrame,
    choices: Collection[str],
    sums: Collection[str],
    nullable: Collection[str],
) -> pl.DataFrame:
    columns = [column for column in table.columns if column not in (*STINT, "step")]
    taps = {f"_tap{i}": name for i, name in enumerate(columns) if name.startswith("act.") and name in choices}
    table = table.with_columns(_find_presses(rows, table[name]).alias(tap) for tap, name in taps.items())
    special = {name: pl.last(name) for name in nullable}
    special[EVENT_LOG] = pl.col(EVENT_LOG).str.join("; ").replace("", None)
    within = table.group_by(*STINT, "step").agg(
        pl.sum(name) if name in sums else special.get(name, _latest(name)) for name in (*columns, *taps)
    )
    ticks = ticks.join(within, on=[*STINT, "step"], how="left", maintain_order="left")
    filled = []
    for name in columns:
        held = pl.col(name).forward_fill()
        if name in sums:
            filled.append(pl.col(name).fill_null(0))
        elif name in nullable:
            last_row = pl.when(pl.col(LINE).is_not_null()).then(pl.int_range(pl.len())).forward_fill()
            filled.append(pl.col(name).gather(last_row).over(STINT))
        elif name.startswith(("act.", "legal.")):
            filled.append(held.over(STINT))
        elif not name.startswith("after.") and name != EVENT_LOG:
            filled.append(held.backward_fill().over(STINT))
    ticks = ticks.with_columns(filled)
    return ticks.with_columns(pl.coalesce(tap, name).alias(name) for tap, name in taps.items()).drop(taps)


def _latest(column: str) -> pl.Expr:
    return pl.col(column).drop_nulls().last()


def _find_presses(rows: Rows, control: pl.Series) -> pl.Expr:
    """The value where a control leaves its rest, so that a tap counts even if it ends within its tick."""
    column = pl.col(control.name)
    counts = dict(control.alias("value").drop_nulls().value_counts().iter_rows())
    rest = pl.lit(rows.whole_log.reduce(("rest", control.name), _choose_rest, counts)).cast(control.dtype)
    return pl.when(column.ne_missing(column.shift().over(STINT)) & (column != rest)).then(column)


def _choose_rest(counts: list[dict[Any, int]]) -> Any:
    values = sorted_union([set(part) for part in counts])
    return 0 if set(values) <= {0, 1} else find_commonest([dict.fromkeys(values, 0), *counts])
