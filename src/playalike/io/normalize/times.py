"""Converts seconds, milliseconds, Unix times and timestamps to seconds into the match."""

from typing import Any

import polars as pl

from playalike.core.errors import InputError
from playalike.io import cells
from playalike.io.cells import quote
from playalike.io.names import split_words
from playalike.io.normalize.clocks import carry_past_midnight, repair_times
from playalike.io.normalize.rows import Rows
from playalike.io.options import SECONDS_PER_UNIT

_UNIT_WORDS = {
    "s": {"s", "sec", "secs", "seconds"},
    "ms": {"ms", "msec", "millis", "milliseconds"},
    "us": {"us", "usec", "micros", "microseconds"},
    "ns": {"ns", "nanos", "nanoseconds"},
}
_UNIX_TIMES_START = {"ns": 1e17, "us": 1e14, "ms": 1e11, "s": 5e8}
_SMALLEST_GAP_IN_MILLISECONDS = 8
_SPREADSHEET_DATES = (32_874, 73_051)
"""The years 1990 to 2100, in days."""
_WIDEST_GAP_IN_DAYS, _MILLISECONDS_IN_A_DAY = 0.004, 86_400_000
_CLOCK = r"^-?(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)(?: ?([AaPp])[Mm])?$"
_LONGEST_MATCH_SECONDS = 3 * 3600
_FIRST_CELLS = 1000
_ZONES = ("%#z", "")
_CLEAR_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y")
_UNCLEAR_DATES = ("%d/%m/%Y", "%m/%d/%Y")
_TIMES_OF_DAY = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p")


def normalize_times(rows: Rows) -> None:
    if "time" not in rows:
        return
    moments, is_stamped = parse_times(rows)
    is_clock = is_stamped and _is_clock(rows, cells.as_text(rows["time"]))
    rows.put(_time=moments)
    if not is_stamped and _are_days(rows):
        rows.put(_time=(moments * _MILLISECONDS_IN_A_DAY).round() * 1000)
        is_stamped = True
        message = f"{rows.label('time')} is taken for a spreadsheet's dates. If it is not, give --time-unit."
        rows.note("assumed-time-unit", message)
    if not is_stamped and _are_dotnet_ticks(rows):
        rows.put(_time=moments // 10)
        is_stamped = True
    unit, absolute = ("us", True) if is_stamped else _infer_unit(rows)
    rows.refuse(
        "time",
        ~cells.is_blank(rows["time"]) & ~rows["_time"].is_finite().fill_null(False),
        lambda row: f"{quote(row['time'])} in {rows.label('time')} is not a number or a time like the rest.",
    )
    is_dated = absolute and not is_clock
    seconds = (pl.col("_time") - (_find_start(rows) if is_dated else 0)) / round(1 / SECONDS_PER_UNIT[unit])
    times = rows.table.select(seconds.cast(pl.Float64)).to_series()
    # A match is seldom so long, so these are times of day.
    is_late = is_clock and rows.whole_log.anywhere("time of day", (times > _LONGEST_MATCH_SECONDS).any())
    if is_late:
        times = carry_past_midnight(rows, times)
    rows.put(_time=repair_times(rows, times, is_dated or is_late))
    time = pl.col("_time") - _find_start(rows, "clock start") if is_clock else pl.col("_time")
    # A Unix time in seconds is only exact to a microsecond, and the rest would be noise.
    rows.put(time=time.round(6) if absolute else time)
    rows.drop("_time")


def parse_times(rows: Rows) -> tuple[pl.Series, bool]:
    """The times as numbers, and whether they were timestamps, which become microseconds."""
    column = rows["time"]
    numbers = cells.as_numbers(column)
    if rows.whole_log.exceeds("timestamps", (~cells.is_blank(column)).sum(), 2 * numbers.count()):
        return _parse_timestamps(rows, cells.as_text(column)), True
    return numbers, False


def _find_start(rows: Rows, key: str = "start") -> pl.Expr:
    if rows.segment is None:
        return pl.col("_time").min().over("episode")
    return pl.lit(rows.whole_log.reduce((key, rows.segment[0]), _least, rows["_time"].min()))


def _least(values: list[Any]) -> Any:
    return min((value for value in values if value is not None), default=0)


def _are_dotnet_ticks(rows: Rows) -> bool:
    """`DateTime.Ticks`, in tenths of a microsecond since the year 1. As Unix times they would be of 1990."""
    times = rows["_time"].drop_nulls()
    are_ticks = not rows.options.time_unit and times.head(_FIRST_CELLS).is_between(6.3e17, 6.6e17).all()
    return rows.whole_log.everywhere(".NET ticks", are_ticks and len(times))


def _are_days(rows: Rows) -> bool:
    """Whether these are a spreadsheet's dates. As seconds, they would be under 4 ms apart, nine hours in."""
    times = rows["_time"]
    are_dates = times.dtype.is_float() and times.is_between(*_SPREADSHEET_DATES).all()
    are_days = are_dates and not rows.options.time_unit and 0 < _measure_gap(rows)[0] < _WIDEST_GAP_IN_DAYS
    return bool(rows.whole_log.vote("days", are_days, times.count()))


def _measure_gap(rows: Rows) -> tuple[float, int]:
    """The median gap between rows, and the number of gaps."""
    gaps = rows.table.select(pl.col("_time").sort().diff().over("episode")).to_series()
    gaps = gaps.filter(gaps > 0)
    return gaps.to_frame().median().item() or 0, len(gaps)


def _infer_unit(rows: Rows) -> tuple[str, bool]:
    """The unit of the numbers, and whether they count from before the match."""
    times, whole_log = rows["_time"], rows.whole_log
    typical = rows.table.select(pl.col("_time").median()).item() or 0
    unix = next((unit for unit, start in _UNIX_TIMES_START.items() if typical >= start), None)
    unix = whole_log.vote("Unix time", unix, times.count())
    last_word = "".join(split_words(rows.sources["time"])[-1:])
    named = next((unit for unit, spellings in _UNIT_WORDS.items() if last_word in spellings), None)
    if unit := rows.options.time_unit or named or unix:
        return unit, unix is not None
    # The standard column is in seconds by definition, but key events are never whole seconds apart.
    is_open = rows.sources["time"].casefold() != "time" or "key" in rows or rows.options.tick_rate
    if is_open and whole_log.everywhere("whole times", times.dtype.is_integer()):
        gap, gaps = _measure_gap(rows)
        if whole_log.vote("milliseconds", gap >= _SMALLEST_GAP_IN_MILLISECONDS, gaps):
            message = f"{rows.label('time')} is taken to be in milliseconds. If it is not, give --time-unit."
            rows.note("assumed-time-unit", message)
            return "ms", False
    return "s", False


def _is_clock(rows: Rows, text: pl.Series) -> bool:
    """Whether the cells are like 01:39 or 23:59:58, with no date."""
    some = text.drop_nulls().head(_FIRST_CELLS)
    return rows.whole_log.exceeds("clock", 2 * some.str.contains(_CLOCK).sum(), len(some))


def _parse_timestamps(rows: Rows, text: pl.Series) -> pl.Series:
    whole_log = rows.whole_log
    if _is_clock(rows, text):
        hours, minutes, seconds = (
            text.str.extract(_CLOCK, group).str.replace(",", ".").cast(pl.Float64) for group in (1, 2, 3)
        )
        half = text.str.extract(_CLOCK, 4).str.to_lowercase()
        hours = (hours % 12 + 12 * (half == "p").cast(pl.Float64)).zip_with(half.is_not_null(), hours)
        sign = 1 - 2 * text.str.starts_with("-").cast(pl.Float64)
        return sign * ((hours.fill_null(0) * 60 + minutes) * 60 + seconds) * 1e6
    # As Unreal and Python's logging write them.
    text = text.str.replace(r"^(\d{4})\.(\d\d)\.(\d\d)-(\d\d)\.(\d\d)\.(\d\d)", "$1-$2-$3 $4:$5:$6")
    text = text.str.replace(r"(:\d\d:\d\d)[,:](\d)", "$1.$2")
    text = text.str.replace(r"(\d)T(\d)", "$1 $2").str.replace(r" ?(Z|UTC|GMT)$", "+00:00")
    if whole_log.anywhere("clear dates", (clear := _parse_dates(text, _CLEAR_DATES)).count()):
        return clear
    day_first, month_first = (_parse_dates(text, (date,)) for date in _UNCLEAR_DATES)
    if whole_log.exceeds("month first", month_first.count(), day_first.count()):
        return month_first
    if not whole_log.exceeds("day first", day_first.count(), month_first.count()):
        apart = rows.table.with_columns(_apart=day_first - month_first)
        if apart.select((pl.col("_apart").drop_nulls().n_unique().over("episode") > 1).any()).item():
            raise InputError(
                f"{rows.place(apart.row(0, named=True))}: dates in {rows.label('time')} such as "
                f"{quote(text[0])} could be day first or month first. Write them as 2024-12-31 23:59:59."
            )
    return day_first


def _parse_dates(text: pl.Series, dates: tuple[str, ...]) -> pl.Series:
    moments = pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    for pattern in (f"{date} {time}{zone}" for date in dates for time in _TIMES_OF_DAY for zone in _ZONES):
        if moments.count() < text.count():
            parsed = text.str.to_datetime(pattern, time_unit="us", strict=False)
            moments = moments.fill_null(parsed.dt.epoch("us"))
    return moments
