"""The order of decisions. Rows that share a step are simultaneous, and never see each other's actions."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from playalike.core.arrays import Ints, count_in_runs, runs
from playalike.core.encoding.order import ORDER, join_keys, rank_names, sort_rows
from playalike.io import cells
from playalike.io.normalize.rows import FILE, LINE, Amount, Row, Rows

STINT = ("episode", "seat")
COUNTED = "_counted"
"""Steps by the order of rows, where they had to be counted before a long episode was cut."""
QUICKEST_REACTION_SECONDS = 0.1
_ROWS_FOR_A_GAP, _EPISODES_FOR_A_GAP = 50_000, 20


def normalize_steps(rows: Rows) -> None:
    """Keep the log's own steps. Where a file has none, go by time or by the order of rows."""
    if "step" not in rows:
        rows.put(step=_count_steps(rows))
    elif rows["step"].has_nulls():
        unnumbered = pl.col("step").is_null()
        rows.refuse(
            "step",
            unnumbered & ~unnumbered.all().over("episode"),
            lambda _: f"{rows.label('step')} is empty.",
        )
        numbered, rows.table = rows.table.filter(~unnumbered), rows.table.filter(unnumbered)
        if rows.table.height:
            rows.put(step=_count_steps(rows))
        rows.table = pl.concat([rows.table, numbered], how="diagonal_relaxed", rechunk=True)
    table, repeats = sort_rows(rows.table)
    rows.rearrange(table.rechunk())
    rows.drop(COUNTED)
    if repeats.any():
        _resolve_duplicates(rows, pl.Series(repeats | np.roll(repeats, -1)))


def continue_steps(rows: Rows) -> None:
    """Where the steps restart in each round, shift each round to follow the one before."""
    if "step" not in rows or "round" not in rows or not len(episodes := find_restarts(rows.table)):
        return
    spans = rows.table.group_by("episode", "round").agg(first=pl.min("step"), last=pl.max("step"))
    shift = (pl.col("last").shift() + 1 - pl.col("first")).fill_null(0).cum_sum().over("episode")
    shifts = (
        spans.filter(pl.col("episode").is_in(episodes.implode()))
        .sort("episode", "round")
        .select("episode", "round", _shift=shift)
    )
    table = rows.table.join(shifts, ["episode", "round"], how="left", maintain_order="left")
    rows.table = table.with_columns(pl.col("step") + pl.col("_shift").fill_null(0)).drop("_shift")
    rows.note(
        "mended-clock", f"{rows.label('step')} starts again in each round, and is counted on from there."
    )


def find_restarts(table: pl.DataFrame) -> pl.Series:
    """The episodes in which a seat's step falls as its round rises."""
    is_new_round = (pl.col("round") > pl.col("round").shift()) & (
        pl.col("episode") == pl.col("episode").shift()
    )
    falls = is_new_round & (pl.col("step") < pl.col("step").shift())
    suspects = table.select(pl.col("episode").filter(falls).unique()).to_series()
    some = table.select(*STINT, "round", "step").filter(pl.col("episode").is_in(suspects.implode()))
    # Rounds that recur under running steps look the same if the rows are out of order.
    is_back = (pl.col("round") == pl.col("round").shift()) & (pl.col("step") < pl.col("step").shift())
    is_real = falls.any() & (pl.col("step").is_duplicated().any() | ~is_back.any())
    return some.group_by(STINT).agg(is_real.alias("restarts")).filter("restarts")["episode"].unique()


def list_gaps(table: pl.DataFrame) -> pl.Series:
    """The seconds between a seat's rows, from a sample of a large log. A single 0 if time stands still."""
    episodes = rank_names(table["episode"])
    if (every := min(table.height // _ROWS_FOR_A_GAP, episodes.max(initial=0) // _EPISODES_FOR_A_GAP)) > 1:
        table = table.select(*STINT, "time").filter(episodes % every == 0)
    gaps = table.select(gap=pl.col("time").sort().diff().over(STINT)).filter(pl.col("gap") > 0)
    return gaps["gap"] if gaps.height else pl.Series([0.0])


def typical_gap(gaps: pl.Series, quantile: float = 0.5) -> float:
    return float(gaps.quantile(quantile) or 0)


def name_seats(table: pl.DataFrame) -> pl.Series:
    """Make a column that tells the seats apart before they have been numbered."""
    names = (cells.as_text(table[column]) for column in ("seat", "player") if column in table)
    return table.select(pl.coalesce(*names, pl.repeat("", pl.len())).alias("who")).to_series()


def has_a_row_a_round(table: pl.DataFrame, *who: str | pl.Series) -> bool:
    return not table["round"].has_nulls() and not table.select(*who, "round").is_duplicated().any()


def _count_steps(rows: Rows) -> pl.Series:
    table, whole_log = rows.table, rows.whole_log
    if "time" in rows and whole_log.anywhere("ordered by time", table["time"].count()):
        rows.refuse(
            "time", pl.col("time").is_null(), lambda _: f"{rows.label('time')} is empty, and gives the order."
        )
        # Rounded, so that the parts of a log agree on it.
        together = float(f"{min(QUICKEST_REACTION_SECONDS, typical_gap(list_gaps(rows.table)) / 2):.2g}")
        return _number_by_time(rows.table, whole_log.vote("simultaneous", together, table.height))
    if len(rows.distinct("seat")) > 1:
        rows.note(
            "assumed-order",
            "With no step or time column, the seats are taken to decide at the same moments, in the order "
            "of the rows. If they take turns, number the turns and name that column with --step.",
        )
    return table[COUNTED] if COUNTED in table else _number_by_row_order(table)


def _number_by_time(table: pl.DataFrame, together: float) -> pl.Series:
    """Number the steps by time. Rows too close together for one to answer the other share a step."""
    episodes, times = rank_names(table["episode"]), table["time"].to_numpy()
    order = np.argsort(episodes, kind="stable")
    is_first = np.diff(episodes[order], prepend=-1) > 0
    if ((gaps := np.diff(times[order], prepend=0)) < 0)[~is_first].any():
        order = np.lexsort((times, episodes))
        gaps = np.diff(times[order], prepend=0)
    is_new = is_first | (gaps > together)
    moments = pl.DataFrame({"moment": is_new.cumsum() - 1, "seat": table["seat"].to_numpy()[order]})
    turns = _count_earlier(moments, ["moment", "seat"])
    lengths = np.maximum.reduceat(turns, np.flatnonzero(is_new)) + 1
    starts = (lengths.cumsum() - lengths)[moments["moment"].to_numpy()]
    steps = np.empty_like(starts)
    steps[order] = starts + turns - np.maximum.accumulate(starts * is_first)
    return pl.Series(steps)


def _count_earlier(table: pl.DataFrame, columns: Sequence[str]) -> Ints:
    """For each row, how many before it have the same values."""
    keys = join_keys(table, columns)
    order, counts = np.argsort(keys, kind="stable"), np.empty(len(keys), np.int64)
    counts[order] = count_in_runs(runs(keys[order]))
    return counts


def _number_by_row_order(table: pl.DataFrame) -> pl.Series:
    """Each seat's nth row is step n, unless seats alternate and one has missed some moments.

    Counting would then drift, so a step ends whenever the order of seats starts over.
    """
    keys = pl.DataFrame({"episode": rank_names(table["episode"]), "seat": table["seat"]})
    steps = pl.Series(_count_earlier(keys, STINT))
    if keys.group_by(STINT).len().select((pl.col("len").n_unique().over("episode") > 1).any()).item():
        keys = keys.with_row_index().with_columns(
            rows=pl.len().over(STINT), place=pl.min("index").over(STINT)
        )
        alternate = (pl.col("seat") != pl.col("seat").shift()).sum() >= pl.col("seat").n_unique()
        drifts = (alternate & (pl.col("rows").n_unique() > 1)).over("episode")
        cycles = (pl.col("place").cast(pl.Int64).diff() <= 0).fill_null(False).cum_sum().cast(pl.Int64)
        steps = keys.select(pl.when(drifts).then(cycles.over("episode")).otherwise(steps)).to_series()
    return steps


def _resolve_duplicates(rows: Rows, shared: pl.Series) -> None:
    suspects = rows.table.filter(shared).sort(FILE, LINE)
    content = [column for column in suspects.columns if column not in (FILE, LINE)]
    distinct = suspects.filter(suspects.select(content).hash_rows().is_first_distinct())
    if copies := suspects.height - distinct.height:
        first = suspects.join(distinct, on=[FILE, LINE], how="anti", maintain_order="left").head(1)
        row = first.row(0, named=True) if first.height else {}
        example = f" The first is {rows.place(row)}." if row else ""
        amount = Amount(copies, "exact copy", "exact copies")
        rows.note_total("duplicate-rows", "", row, "Left out ", amount, f" of other rows.{example}")
    rows.table = pl.concat([distinct, rows.table.filter(~shared)])

    def conflict(row: Row) -> str:
        other, _ = rows.first(pl.all_horizontal(pl.col(key) == row[key] for key in ORDER))
        differing = next(column for column in content if other[column] != row[column])
        return (
            f"this row and {rows.place(other)} are both step {row['step']} of one seat in one episode, "
            f"but they differ in {rows.label(differing)}."
        )

    way_out = "name the columns that tell such rows apart with --episode and --seat"
    rows.refuse("step", ~pl.struct(ORDER).is_first_distinct(), conflict, way_out)
