"""Repairs clocks that count down, restart or are set back, so that time only runs forward.

Where the clock and the order of the rows disagree for no plain reason, the user is asked.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from playalike.core.arrays import runs
from playalike.core.encoding.order import join_keys, rank_names
from playalike.core.errors import InputError
from playalike.io import cells
from playalike.io.cells import quote
from playalike.io.names import split_words
from playalike.io.normalize.rows import FILE, LINE, Rows
from playalike.io.normalize.steps import STINT, has_a_row_a_round
from playalike.io.normalize.timeline import (
    DAY,
    JITTER,
    SORTED,
    Repaired,
    Seconds,
    Timeline,
    UnclearOrderError,
    repair_clock,
    repair_counter,
)

_COUNTDOWN_WORDS = {"left", "remaining", "remain", "countdown"}
_COUNT_UP_WORDS = {"elapsed", "since", "timestamp", "uptime"}
_FEWEST_FALLS = 3


def repair_times(rows: Rows, times: pl.Series, is_wall_clock: bool) -> pl.Series:
    """Repair the logged seconds. A wall clock never counts down or restarts."""
    steps = "step" if "step" in rows and rows.whole_log.anywhere("has steps", rows["step"].count()) else None
    if (rises := _count_rises(rows, times, steps)) and not rows.whole_log.exceeds(
        "falling clock", 0, 2 * rises
    ):
        return times
    table = _list_moves(rows, times, steps)
    ups, downs = (table["move"] > 0).sum(), (table["move"] < 0).sum()
    trusted = "steps" if steps else rows.options.order
    if rows.whole_log.exceeds("falling clock", downs, 2 * ups):
        if not is_wall_clock and _is_countdown(rows, table, trusted):
            way_out = "" if trusted else " If the newest row comes first, give --order time."
            _note(rows, "time", "counts down, and is read as the time since it started." + way_out)
            table = table.with_columns(-pl.col("move"), time=pl.max("time").over("episode") - pl.col("time"))
            trusted = trusted or "rows"
        elif not steps:
            if not trusted:
                _note(rows, "time", SORTED)
            trusted = trusted or "time"
    elif not downs:
        return times
    repair = partial(repair_clock, is_wall_clock=is_wall_clock, trusted=trusted)
    return pl.Series(_repair_episodes(rows, "time", times, table, repair), nan_to_null=True).round(9)


def repair_steps(rows: Rows) -> None:
    """Repair steps that wrap round, count down or restart."""
    if "step" in rows and _may_fall(rows):
        table = _list_moves(rows, steps := rows["step"].cast(pl.Float64), None)
        counts_down = not _COUNTDOWN_WORDS.isdisjoint(split_words(rows.sources["step"]))
        repair = partial(repair_counter, trusted="rows" if counts_down else rows.options.order)
        repaired = pl.Series(_repair_episodes(rows, "step", steps, table, repair), nan_to_null=True)
        rows.put(step=rows["step"] + (repaired - steps).cast(pl.Int64))


def adopt_rounds(rows: Rows) -> None:
    """Use the rounds as steps if each seat has one row a round, unless they go against the clock."""
    if "round" not in rows or ("step" in rows and rows.whole_log.anywhere("numbered", rows["step"].count())):
        return
    are_steps = has_a_row_a_round(rows.table, *STINT)
    if are_steps and rows.table.select((pl.col("round").diff().over(STINT) < 0).any()).item():
        times = cells.as_numbers(rows["time"]) if "time" in rows else None
        rises = times is not None and times.count() and (_list_moves(rows, times, None)["move"] >= 0).all()
        are_steps = not rises and rows.options.order != "rows"
    if rows.whole_log.everywhere("rounds are steps", are_steps):
        rows.put(step=pl.col("round"))


def carry_past_midnight(rows: Rows, times: pl.Series) -> pl.Series:
    """Add a day to times of day after midnight. A match is taken to go the shorter way round the clock."""
    time = pl.col("time")
    early, late = time.filter(time < DAY / 2), time.filter(time >= DAY / 2)
    spans_midnight = (late.min() - early.max() > early.min() + DAY - late.max()).over("episode")
    carried = rows.table.select("episode", time=times).select(
        time + DAY * (spans_midnight & (time < DAY / 2)).fill_null(False)
    )
    if (carried.to_series() != times).any():
        _note(rows, "time", "passes midnight, and is counted on from there.")
    return carried.to_series()


def _repair_episodes(
    rows: Rows, column: str, values: pl.Series, table: pl.DataFrame, repair: Callable[[Timeline], Repaired]
) -> Seconds:
    """Repair each episode in which some seat's clock moves backwards."""
    repaired = values.to_numpy().copy()
    repaired[table["index"].to_numpy()] = table["time"].to_numpy()
    troubled = table.filter((pl.col("move") < 0).any().over("episode"))
    for start, stop in pairwise(runs(troubled["episode"].to_numpy())):
        episode = troubled[int(start) : int(stop)]
        rounds = (
            episode["round"].to_numpy() if "round" in episode and not episode["round"].has_nulls() else None
        )
        line = Timeline(
            episode["time"].to_numpy(), episode["stint"].to_numpy(), episode["place"].to_numpy(), rounds
        )
        try:
            repaired[episode["index"].to_numpy()], repairs = repair(line)
        except UnclearOrderError:
            raise _unclear_order_error(
                rows, column, episode["index"][episode["move"].arg_min() or 0], "goes back"
            ) from None
        for found in repairs:
            _note(rows, column, found)
    return repaired


def _may_fall(rows: Rows) -> bool:
    """A quick test for a step below the one before it, other than where an episode or a seat's rows end."""
    steps = rows["step"]
    falls = (steps < steps.shift()).arg_true().cast(pl.Int64)
    first, second, third = (rows["seat"][(falls - back).clip(0)] for back in (2, 1, 0))
    falls = falls.filter((first != second) | (second == third))
    return (rows["episode"][falls - 1] == rows["episode"][falls]).any()


def _count_rises(rows: Rows, times: pl.Series, steps: str | None) -> int:
    """Count the clock's rises if it never falls within an episode, as in nearly every log. Otherwise 0."""
    ends = rows["episode"].rle().struct["len"].cum_sum().to_numpy()[:-1] - 1
    if times.has_nulls() or rows[steps or LINE].has_nulls() or len(ends) >= len(rows.distinct("episode")):
        return 0
    seconds, places = times.to_numpy(), rows[steps or LINE].to_numpy()
    is_forward = (seconds[1:] >= seconds[:-1]) & (places[1:] >= places[:-1])
    is_forward[ends] = True
    return int(np.count_nonzero(seconds[1:] > seconds[:-1])) if is_forward.all() else 0


def _list_moves(rows: Rows, times: pl.Series, steps: str | None) -> pl.DataFrame:
    """The timed rows, each with its `place` in the log and the clock's `move` since its seat's row before."""
    rounds = ["round"] * ("round" in rows)
    table = rows.table.select(
        "seat",
        FILE,
        *rounds,
        episode=rank_names(rows["episode"]),
        place=pl.col(steps or LINE).fill_null(0),
        time=times,
    )
    table = table.with_row_index("index").drop_nulls("time")
    # A match may lie in several files, in any order.
    stint = [*STINT] if steps else [*STINT, FILE]
    table = table[join_keys(table, [*stint, "place"]).argsort(kind="stable")]
    is_same = pl.all_horizontal(pl.col(key) == pl.col(key).shift() for key in stint).fill_null(False)
    return table.with_columns(stint=(~is_same).cum_sum(), move=pl.when(is_same).then(pl.col("time").diff()))


def _is_countdown(rows: Rows, table: pl.DataFrame, trusted: str | None) -> bool:
    """Whether a falling clock counts down. If it does not, the newest row comes first."""
    words, whole_log, move = set(split_words(rows.sources["time"])), rows.whole_log, pl.col("move")
    if trusted:
        return trusted != "time"
    if words & (_COUNTDOWN_WORDS | _COUNT_UP_WORDS):
        return bool(words & _COUNTDOWN_WORDS)
    if "round" in table:
        rise = table.select(pl.col("round").diff().sign().filter(move.is_not_null()).sum()).item()
        if whole_log.anywhere("rounds change", rise):
            return whole_log.exceeds("rounds rise", rise, 0)
    # A clock that counts up begins near 0. One that counts down begins at the same time in every match.
    falls = table.filter(move < 0)
    restarts = table.select(((move > 0) & (pl.col("time") == pl.max("time").over("episode"))).any()).item()
    if whole_log.anywhere("countdown restarts", restarts):
        return True
    slack = -JITTER * (falls.select(move.median()).item() or 0)
    spans = table.group_by("episode").agg(top=pl.max("time"), bottom=pl.min("time"))
    has_one_top = whole_log.reduce("one top", _have_one_top, (spans["top"].to_list(), float(slack)))
    reaches_zero = whole_log.everywhere("reaches zero", (spans["bottom"] <= slack).all())
    if has_one_top != reaches_zero and whole_log.exceeds("falls", falls.height + 1, _FEWEST_FALLS):
        return has_one_top
    if falls.height:
        raise _unclear_order_error(rows, "time", falls["index"][0], "runs backwards")
    return False


def _have_one_top(parts: list[tuple[list[float], float]]) -> bool:
    tops = [top for some, _ in parts for top in some]
    return max(tops, default=0) - min(tops, default=0) <= max(slack for _, slack in parts)


def _note(rows: Rows, column: str, repair: str) -> None:
    rows.note("mended-clock", f"{rows.label(column)} {repair}")


def _unclear_order_error(rows: Rows, column: str, index: int, how: str) -> InputError:
    row, label = rows.table.row(index, named=True), rows.label(column)
    value = f"{row[column]:.12g}" if isinstance(row[column], float) else row[column]
    return InputError(
        f"{rows.place(row)}: {label} {how} here, to {quote(value)}.\n"
        f"If the rows are in the order of play, give --order rows. If they are out of order and {label} is "
        "right, give --order time. If another match starts here, name it with --episode."
        + f" If {label} is a duration, name it in --after."
        * (column == "time")
    )
