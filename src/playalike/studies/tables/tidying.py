"""From a table's cells to the tidy table of its design, with what a foreign table leaves unsaid filled in."""

from collections.abc import Sequence

import polars as pl

from playalike.core.errors import InputError, counted, listing
from playalike.io.cells import is_blank, quote
from playalike.io.normalize.rows import LINE
from playalike.studies.answers import ANSWERS, BOT, HUMAN, SIMULATED, USUAL_SCALES, Design
from playalike.studies.tables.columns import ANSWER, COUNTS, NEEDED
from playalike.studies.tables.grid import Grid
from playalike.studies.tables.kinds import assign_kinds, parse_kinds

MOST_VERDICTS = 1_000_000
_STRAY_SHARE = 0.02
_SIDES = {
    **dict.fromkeys(("first", "left", "a", "1", "1st", "clip a", "clip 1"), "first"),
    **dict.fromkeys(("second", "right", "b", "2", "2nd", "clip b", "clip 2"), "second"),
}
_SUMMARY = r"(?i)^((grand |sub)?totals?|sum|mean|average):?$"

_REPEATS_BEYOND_CHANCE = 10
_MIXED_BY_DESIGN = 0.1
"""Where a smaller share of the repeats differ from their trial's usual verdict, they look like slips."""
_MOST_OPPONENTS_OF_A_KIND = 6
_WAY_OUT = (
    "If it is one verdict, keep one row of it. If they are several, name the column that tells them apart "
    'with --column {role}=NAME, or add a column "count" with 1 in every row.'
)


def tidy_table(grid: Grid, design: Design, people: Sequence[str], is_export: bool) -> pl.DataFrame:
    """Nothing is assumed about our own export, which is only checked."""
    if not is_export:
        _clean(grid, design)
    grid.parse({**ANSWERS[design], **dict.fromkeys((*COUNTS.get(design, ()), "count"), pl.Int64)})
    for column in grid.table.columns:
        if column in ("call", "reason_for"):
            parse_kinds(grid, column)
        elif column.endswith("kind"):
            parse_kinds(grid, column, (HUMAN, BOT, SIMULATED))
    if "chosen" in grid:
        _settle_choices(grid)
    if design == "rating":
        _settle_scale(grid, is_export)
    if not is_export:
        _one_answer_a_row(grid, design)
    sides = {"first": "first_kind", "second": "second_kind"}
    assign_kinds(grid, sides if design == "pairwise" else {"condition": "kind"}, people, not is_export)
    return grid.tidy(ANSWERS[design])


def _clean(grid: Grid, design: Design) -> None:
    names = [name for name in ("judge", *NEEDED[design]) if name in grid]
    grid.pass_over(pl.any_horizontal(pl.col(names).str.contains(_SUMMARY)), "summary-rows", "of totals")
    if (answer := ANSWER[design]) in grid:
        grid.pass_over(is_blank(grid[answer]), "no-answer", f"with nothing in {grid.label(answer)}")
    if grid.table.is_empty():
        raise InputError(f"{grid.sheet.name} has column names but no answers. Check that it was saved.")
    optional = [name for name in ("judge", "trial", "seat", "item", "points") if name not in NEEDED[design]]
    grid.table = grid.table.drop(name for name in optional if name in grid and not grid[name].count())
    for column in (*NEEDED[design], *(["item"] if "item" in grid else [])):
        grid.require(column)
    for columns in (["first", "second"], ["condition"], ["item"]):
        if columns[0] in grid:
            _merge_spellings(grid, columns)
    if design != "pairwise" and "condition" not in grid:
        grid.put(condition=pl.col("player"))


def _merge_spellings(grid: Grid, columns: list[str]) -> None:
    cells = pl.concat([grid[column].alias("cell") for column in columns]).drop_nulls()
    counts = cells.value_counts().sort("count", "cell", descending=True)
    usual = pl.first("cell").over(_alike(pl.col("cell")))
    if odd := dict(counts.select("cell", usual=usual).filter(pl.col("cell") != pl.col("usual")).iter_rows()):
        grid.put(**{column: pl.col(column).replace(odd) for column in columns})
        merged = listing((f"{quote(rare)} as {quote(usual)}" for rare, usual in odd.items()), 4)
        grid.note("merged-spellings", f"read {merged}.")


def _alike(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s_]+", " ").str.strip_suffix(".")


def _settle_choices(grid: Grid) -> None:
    """A choice names a condition or a side, and a file keeps to one of the two."""
    first, second, chosen = pl.col("first"), pl.col("second"), pl.col("chosen")
    side = _alike(chosen).replace_strict(_SIDES, default=None)
    named = pl.when(_alike(chosen) == _alike(first)).then(first).when(_alike(chosen) == _alike(second))
    readings = grid.table.select(
        by_name=pl.when(chosen == second).then(second).otherwise(named.then(second)),
        by_side=pl.when(side == "first").then(first).when(side == "second").then(second),
    )
    choices = max(readings, key=pl.Series.count)
    grid.refuse(
        choices.is_null() & grid["chosen"].is_not_null(),
        lambda row: (
            f"{quote(row['chosen'])} in {grid.label('chosen')} is neither "
            f"{quote(row['first'])} nor {quote(row['second'])}."
        ),
        "Write the name of the chosen condition in every row, or first or second in every row.",
    )
    if choices.name == "by_side":
        grid.note("chosen-sides", f"read {grid.label('chosen')} as the side that was chosen.")
    grid.put(chosen=choices)


def _settle_scale(grid: Grid, is_export: bool) -> None:
    rating = pl.col("rating")
    way_out = "Fix the cell, or shift the whole scale so that it starts at 1."
    grid.refuse_cells("rating", rating < 1, "is below 1, where a scale starts", way_out)
    if "item" not in grid:
        grid.put(item=pl.lit(grid.sources["rating"]))
    way_out = 'Fix the cell, or give the top of the scale in a column "points".'
    if "points" not in grid and not is_export:
        top = next((points for points in USUAL_SCALES if (grid["rating"] <= points).all()), None)
        # One high value alone, such as 99, is most often a code for no answer.
        is_code = (rating.filter(rating > 10).n_unique() == 1) & (rating <= 10).any()
        is_stray = (rating > 10) & (is_code | ((rating > 10).mean() < _STRAY_SHARE))
        grid.refuse_cells("rating", is_stray, "is far above the other ratings", way_out)
        grid.refuse_cells("rating", rating > USUAL_SCALES[-1], "is beyond any usual scale", way_out)
        grid.put(points=pl.lit(top, pl.Int64))
        grid.note("assumed-scale", f'took the scale to run from 1 to {top}. If not, add a column "points".')
    grid.refuse_cells("rating", rating > pl.col("points"), "is above the top of its scale", way_out)


def _one_answer_a_row(grid: Grid, design: Design) -> None:
    if design in COUNTS and COUNTS[design][0] in grid:
        meanings = (
            (pl.col("first"), pl.col("second")) if design == "pairwise" else (pl.lit(HUMAN), pl.lit(BOT))
        )
        _expand(grid, ANSWER[design], dict(zip(COUNTS[design], meanings, strict=True)))
    elif "count" in grid:
        _expand(grid, ANSWER[design], {"count": pl.col(ANSWER[design])})
    elif design == "substitution":
        count_repeats_once(grid)
    elif design == "rating":
        note_duplicates(grid, ["judge", "trial", "clip", "condition", "item"])
    elif design == "pairwise" and "trial" in grid:
        note_duplicates(grid, ["judge", "trial", "first", "second"])
    if "reason" in grid and "trial" not in grid:
        # A correction of a reason's themes finds its reason by the trial.
        number = pl.int_range(1, pl.len() + 1)
        grid.put(trial=(number.over("judge") if "judge" in grid else number).cast(pl.String))


def _expand(grid: Grid, answer: str, meanings: dict[str, pl.Expr]) -> None:
    """A row for each verdict that the columns of counts stand for."""
    for column in meanings:
        grid.require(column)
        grid.refuse_cells(column, pl.col(column) < 0, "is not a count", "Write how many verdicts there were.")
        too_many = pl.col(column).cum_sum() > MOST_VERDICTS
        grid.refuse_cells(column, too_many, f"makes more than {MOST_VERDICTS:,} verdicts", "Check the count.")
    parts = (
        grid.table.with_columns(meaning.alias(answer), times=column) for column, meaning in meanings.items()
    )
    counted = pl.concat(parts).filter(pl.col("times") > 0).sort(LINE, maintain_order=True)
    if counted.is_empty():
        raise InputError(f"{grid.sheet.name}: every count is 0, so there is nothing to analyse.")
    grid.table = counted.select(pl.all().gather(pl.int_range(pl.len()).repeat_by("times").list.explode()))


def count_repeats_once(grid: Grid) -> None:
    """Counts a verdict once if it is repeated on every round's row. An ambiguous table is refused."""
    if "judge" not in grid or "count" in grid:
        return
    keys = [name for name in ("judge", "trial", "seat") if name in grid]
    is_placed = pl.all_horizontal(pl.col(keys).is_not_null())
    is_repeat = is_placed & ~pl.struct(keys).is_first_distinct()
    verdict = pl.struct("condition", "call")
    trials = grid.table.filter(is_placed).group_by(keys).agg(rows=pl.len()).filter(pl.col("rows") > 1)
    if trials.is_empty():
        return
    differs = is_placed & (verdict != verdict.mode().first().over(keys))
    repeats, mixed = int(trials["rows"].sum()) - trials.height, grid.table.filter(differs).height
    same = " and ".join(map(grid.label, keys))
    way_out = _WAY_OUT.format(role="seat" if "trial" in grid else "trial")

    if not mixed and repeats >= _REPEATS_BEYOND_CHANCE and "trial" in grid:
        for key in keys:
            grid.require(key)
        _note_lone_rows(grid, keys, trials.height)
        before, grid.table = grid.table.height, grid.table.remove(is_repeat)
        grid.note(
            "repeated-verdicts",
            f"rows with the same {same} always give the same verdict, so each such verdict counts once: "
            f"{counted(grid.table.height, 'verdict')} in {counted(before, 'row')}.",
        )
    elif "trial" in grid and 0 < mixed < _MIXED_BY_DESIGN * repeats:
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


def _note_lone_rows(grid: Grid, keys: list[str], long_trials: int) -> None:
    """A slip in the name of a judge or a trial would make one row a verdict of its own."""
    lines = grid.table.filter(pl.len().over(keys) == 1)[LINE]
    if 0 < len(lines) < long_trials:
        grid.note(
            "lone-rows",
            f"most trials have several rows, but those on {grid.sheet.unit} {listing(lines, 5)} have one, "
            f"and count as verdicts too. Check their {' and '.join(map(grid.label, keys))}.",
        )


def _looks_copied(grid: Grid, keys: list[str]) -> bool:
    """Whether every call on a condition comes in a long run, though the calls on it differ between runs."""
    groups = grid.table.group_by(*keys, "condition").agg(runs=pl.col("call").rle().struct.field("len"))
    shortest = min(groups["runs"].list.min())
    is_varied = grid.table.n_unique(["condition", "call"]) > grid["condition"].n_unique()
    return bool(is_varied and shortest > _MOST_OPPONENTS_OF_A_KIND)


def note_duplicates(grid: Grid, keys: list[str]) -> None:
    """Warns of duplicates, in the designs where one row is always one answer."""
    present = [name for name in keys if name in grid]
    if "judge" in grid and (count := grid.table.height - grid.table.n_unique(present)):
        same = ", ".join(map(grid.label, present))
        rows = counted(count, "row has", "rows have")
        grid.note("duplicate-rows", f"{rows} the same {same} as an earlier one. Each counts as an answer.")
