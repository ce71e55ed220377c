"""Episodes that a log marks only by a flag on their last rows, as Gymnasium's loops do."""

import re

import numpy as np
import polars as pl

from playalike.io import cells
from playalike.io.names import split_words
from playalike.io.normalize.mapping import Plan, list_unused
from playalike.io.normalize.rows import FILE, LINE, Amount, Rows
from playalike.io.normalize.steps import name_seats

END, LANE = "_end", "_lane"
"""The flags; and which of several environments that run side by side a row is of."""
_END_NAME = re.compile(
    r"(?:is|next|after|info|timelimit|not)?(?:episode)?"
    r"(?:dones?|terminated|terminations|truncated|truncations|terminals?|timeouts?|gameover)(?:flag)?"
    r"|islast|episode(?:end|over)"
)
_LANE_NAME = re.compile(r"(?:env|environment|worker|arena|instance)(?:id|idx|index|num|number)?")


def find_end_columns(table: pl.DataFrame, sources: Plan) -> Plan:
    """Look for flags that end an episode among the unused columns and those known only afterwards."""
    afters = [columns[0] for target, columns in sources.items() if target.startswith("after.")]
    free = [
        name for name in (*list_unused(table.columns, sources), *afters) if not table[name].dtype.is_nested()
    ]
    ends = [
        name for name in free if _END_NAME.fullmatch("".join(split_words(name))) and _holds_flags(table[name])
    ]
    lanes = [name for name in free if _LANE_NAME.fullmatch("".join(split_words(name)))][:1]
    return {END: ends} | ({LANE: lanes} if lanes else {}) if ends else {}


def _holds_flags(column: pl.Series) -> bool:
    distinct = column.unique()
    return _as_flags(distinct).count() == (~cells.is_blank(distinct)).sum()


def _as_flags(column: pl.Series) -> pl.Series:
    word = cells.as_text(column).str.strip_chars(" []").str.strip_suffix(".0").str.to_lowercase()
    return word.replace_strict(cells.FLAG_WORDS, default=None, return_dtype=pl.Boolean)


def mark_ends(columns: list[pl.Series]) -> pl.Series:
    flags = (_as_flags(column) ^ (split_words(column.name)[0] == "not") for column in columns)
    return pl.select(pl.any_horizontal(flags).fill_null(False).alias(END)).to_series()


def name_episodes(rows: Rows) -> pl.Series:
    """Name each row's episode after its file, with a number if the file has several."""
    lane = pl.col(LANE) if LANE in rows else pl.lit(None, pl.String)
    table = rows.table.select(
        FILE,
        LINE,
        pl.col(END).fill_null(False),
        name_seats(rows.table),
        name=pl.concat_str(rows.file_name(), lane, separator="/", ignore_nulls=True),
    )
    table = table.with_row_index("given").sort(FILE, "name", LINE, "given").with_row_index("row")
    table = table.with_columns(pl.struct(FILE, "name").rle_id().alias(FILE))
    is_last = np.zeros(table.height, bool)
    is_last[_find_last_rows(table)] = True
    number = pl.lit(pl.Series(is_last)).shift(fill_value=False).cum_sum()
    table = table.with_columns(number=number).with_columns(pl.col("number") - pl.min("number").over(FILE))
    most = pl.max("number").over(FILE)
    padded = pl.col("number").cast(pl.String).str.zfill(most.cast(pl.String).str.len_bytes())
    names = (
        table.sort("given")
        .select(pl.when(most > 0).then(pl.col("name") + "/" + padded).otherwise("name"))
        .to_series()
    )
    if count := table.filter(most > 0).select(FILE, "number").n_unique():
        words = f"With no column for the episode, {rows.label(END)} is taken to end one. That makes "
        rows.note_total("ended-episodes", "", {}, words, Amount(count, "episode"), ".")
    return names.alias("episode")


def _find_last_rows(table: pl.DataFrame) -> pl.Series:
    """A flag ends the episode, unless a seat that was in it is flagged before this one plays again."""
    seat, row, flag = (FILE, "who"), pl.col("row"), pl.col(END)
    stays, was_on = (flag.shift(by, fill_value=False).over(seat) for by in (-1, 1))
    # Where no flag stands alone, it stays on while the seat is out. Otherwise some episodes are one row long.
    table = table.with_columns(stays=stays, alone=flag & ~stays & ~was_on)
    is_sticky = (~pl.col("alone").any() & ~flag.all()).over(FILE)
    table = table.with_columns(flag & ~(is_sticky & pl.col("stays")))
    table = table.with_columns(
        began=pl.when(pl.col(END).shift(fill_value=True)).then(row).forward_fill().over(seat),
        back=row.shift(-1).over(seat).fill_null(table.height),
    )
    later = {name: pl.col(name).shift(-1) for name in (FILE, "row", "began")}
    goes_on = (later[FILE] == pl.col(FILE)) & (later["began"] < row) & (later["row"] < pl.col("back"))
    return table.filter(END).filter(~goes_on.fill_null(False))["row"]
