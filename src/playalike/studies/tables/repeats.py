"""Rows that share a judge and a trial: one verdict written on every round, or several verdicts?"""

import polars as pl

from playalike.core.errors import counted
from playalike.studies.tables.grid import Grid

_REPEATS_BEYOND_CHANCE = 10
_MIXED_BY_DESIGN = 0.1
"""Where fewer trials than this hold differing verdicts, the differences look like slips."""
_MOST_OPPONENTS_OF_A_KIND = 6
_WAY_OUT = (
    "If it is one verdict, keep one row of it. If they are several, name the column that tells them apart "
    'with --column {role}=NAME, or add a column "count" with 1 in every row.'
)


def count_repeats_once(grid: Grid) -> None:
    """For verdicts on opponents. It says what it did, and refuses a table that could be read either way."""
    if "judge" not in grid or "count" in grid:
        return
    keys = [name for name in ("judge", "trial", "seat") if name in grid]
    is_placed = pl.all_horizontal(pl.col(keys).is_not_null())
    is_repeat = is_placed & ~pl.struct(keys).is_first_distinct()
    verdict = pl.struct("condition", "call")
    trials = grid.table.filter(is_placed).group_by(keys).agg(rows=pl.len(), verdicts=verdict.n_unique())
    trials = trials.filter(pl.col("rows") > 1)
    if trials.is_empty():
        return
    repeats, mixed = int(trials["rows"].sum()) - trials.height, int((trials["verdicts"] > 1).sum())
    same = " and ".join(map(grid.label, keys))
    way_out = _WAY_OUT.format(role="seat" if "trial" in grid else "trial")

    if not mixed and repeats >= _REPEATS_BEYOND_CHANCE and "trial" in grid:
        before, grid.table = grid.table.height, grid.table.remove(is_repeat)
        grid.note(
            "repeated-verdicts",
            f"rows with the same {same} always give the same verdict, so each such verdict counts once: "
            f"{counted(grid.table.height, 'verdict')} in {counted(before, 'row')}.",
        )
    elif "trial" in grid and 0 < mixed < _MIXED_BY_DESIGN * trials.height:
        differs = is_placed & (verdict != verdict.mode().first().over(keys))
        cause = f"the verdict is not that of the other rows with the same {same}, as it is elsewhere."
        grid.refuse(differs, lambda _: cause, f"Fix the row. {way_out}")
    elif _looks_copied(grid, keys) or (not mixed and "trial" in grid):
        grid.refuse(is_repeat, lambda _: f"an earlier row has the same {same}.", way_out)
    else:
        grid.note(
            "several-verdicts",
            f"up to {max(trials['rows']):,} rows have the same {same}, and each counts as a verdict. "
            "If a verdict is repeated on several rows, keep one of them, or name the column of the trial "
            "with --column trial=NAME.",
        )


def _looks_copied(grid: Grid, keys: list[str]) -> bool:
    """Whether every call on a condition comes in a long run, though the calls on it differ between runs."""
    runs = grid.table.group_by(*keys, "condition").agg(rows=pl.len(), calls=pl.col("call").n_unique())
    is_varied = grid.table.n_unique(["condition", "call"]) > grid["condition"].n_unique()
    return is_varied and bool((runs["calls"] == 1).all() and (runs["rows"] > _MOST_OPPONENTS_OF_A_KIND).all())


def note_duplicates(grid: Grid, keys: list[str]) -> None:
    """For the other designs, in which one row is always one answer."""
    present = [name for name in keys if name in grid]
    if "judge" in grid and (count := grid.table.height - grid.table.n_unique(present)):
        same = ", ".join(map(grid.label, present))
        rows = counted(count, "row has", "rows have")
        grid.note("duplicate-rows", f"{rows} the same {same} as an earlier one. Each counts as an answer.")
