"""Times as seconds into the match, from seconds, milliseconds, Unix times or timestamps."""

import polars as pl

from playalike.core.errors import InputError
from playalike.formats import cells
from playalike.formats.names import words
from playalike.formats.options import SECONDS_PER_UNIT
from playalike.formats.rows import Rows, quoted

_UNIT_WORDS = {
    "s": {"s", "sec", "secs", "seconds"},
    "ms": {"ms", "msec", "millis", "milliseconds"},
    "us": {"us", "usec", "micros", "microseconds"},
    "ns": {"ns", "nanos", "nanoseconds"},
}
_UNIX_TIMES_START = {"ns": 1e17, "us": 1e14, "ms": 1e11, "s": 5e8}
_SMALLEST_GAP_IN_MILLISECONDS = 8
_CLOCK = r"^(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)$"
_ZONES = ("%#z", "")
_CLEAR_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y")
_UNCLEAR_DATES = ("%d/%m/%Y", "%m/%d/%Y")
_TIMES_OF_DAY = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p")


def settle_times(rows: Rows) -> None:
    if "time" not in rows:
        return
    column = rows["time"]
    blank, numbers = cells.is_blank(column), cells.as_numbers(column)
    if 2 * numbers.count() >= (~blank).sum():
        rows.put(_time=numbers)
        unit, absolute = _unit(rows)
    else:
        rows.put(_time=_microseconds(rows, cells.as_text(column)))
        unit, absolute = "us", True
    rows.refuse(
        ~blank & ~rows["_time"].is_finite().fill_null(False),
        lambda row: f"{quoted(row['time'])} in {rows.label('time')} is not a number or a time like the rest.",
    )
    time = pl.col("_time")
    time = (time - time.min().over("episode") if absolute else time) / round(1 / SECONDS_PER_UNIT[unit])
    # A Unix time in seconds is only exact to a microsecond, and the rest would be noise.
    rows.table = rows.table.with_columns(time=time.round(6) if absolute else time).drop("_time")
    rows.put(time=pl.col("time").cast(pl.Float64))


def _unit(rows: Rows) -> tuple[str, bool]:
    """The unit of the numbers, and whether they count from before the match."""
    times = rows["_time"]
    typical = rows.table.select(pl.col("_time").median()).item() or 0
    unix = next((unit for unit, start in _UNIX_TIMES_START.items() if typical >= start), None)
    last_word = "".join(words(rows.sources["time"])[-1:])
    named = next((unit for unit, spellings in _UNIT_WORDS.items() if last_word in spellings), None)
    if unit := rows.options.time_unit or named or unix:
        return unit, unix is not None
    # The standard column is in seconds by definition, but key events are never whole seconds apart.
    if times.dtype.is_integer() and (rows.sources["time"].casefold() != "time" or "key" in rows):
        gaps = rows.table.select(pl.col("_time").sort().diff().over("episode")).to_series()
        if (gaps.filter(gaps > 0).to_frame().median().item() or 0) >= _SMALLEST_GAP_IN_MILLISECONDS:
            message = f"{rows.label('time')} is taken to be in milliseconds. If it is not, give --time-unit."
            rows.note("assumed-time-unit", message)
            return "ms", False
    return "s", False


def _microseconds(rows: Rows, text: pl.Series) -> pl.Series:
    if 2 * text.str.contains(_CLOCK).sum() > text.count():
        hours, minutes, seconds = (
            text.str.extract(_CLOCK, group).str.replace(",", ".").cast(pl.Float64) for group in (1, 2, 3)
        )
        return ((hours.fill_null(0) * 60 + minutes) * 60 + seconds) * 1e6
    text = text.str.replace(r"(\d)T(\d)", "$1 $2").str.replace(r" ?(Z|UTC|GMT)$", "+00:00")
    if (clear := _parsed(text, _CLEAR_DATES)).count():
        return clear
    day_first, month_first = (_parsed(text, (date,)) for date in _UNCLEAR_DATES)
    if day_first.count() == month_first.count():
        apart = rows.table.with_columns(_apart=day_first - month_first)
        if apart.select((pl.col("_apart").drop_nulls().n_unique().over("episode") > 1).any()).item():
            raise InputError(
                f"{rows.place(apart.row(0, named=True))}: dates in {rows.label('time')} such as "
                f"{quoted(text[0])} could be day first or month first. Write them as 2024-12-31 23:59:59."
            )
    return max(day_first, month_first, key=pl.Series.count)


def _parsed(text: pl.Series, dates: tuple[str, ...]) -> pl.Series:
    moments = pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    for pattern in (f"{date} {time}{zone}" for date in dates for time in _TIMES_OF_DAY for zone in _ZONES):
        if moments.count() < text.count():
            parsed = text.str.to_datetime(pattern, time_unit="us", strict=False)
            moments = moments.fill_null(parsed.dt.epoch("us"))
    return moments
