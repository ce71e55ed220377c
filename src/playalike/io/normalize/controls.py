"""Completes the controls: casts their lists of legal values, and fills arguments that an action lacks."""

from collections.abc import Collection
from typing import Any

import polars as pl

from playalike.core.errors import listing
from playalike.io import cells
from playalike.io.cells import quote
from playalike.io.normalize.reducer import sorted_union
from playalike.io.normalize.rows import Amount, Rows

_FEWEST_ROWS = 5


def normalize_masks(rows: Rows, choices: set[str]) -> None:
    for column in rows.columns("legal."):
        control = "act." + column.removeprefix("legal.")
        if control not in choices:
            rows.note("unused-columns", f"{rows.label(column)} is not used: only a choice has legal values.")
            rows.table = rows.table.drop(column)
            continue
        _convert_flag_masks(rows, column, control)
        items = rows[column].explode().drop_nulls().unique()
        typed = _cast_like(items, rows[control])
        if rows.whole_log.anywhere(("legal words", column), typed.has_nulls()):
            rows.put(**{control: cells.as_text(rows[control])})
        elif items.is_empty():
            rows.put(**{column: rows[column].cast(pl.List(rows[control].dtype))})
        else:
            retyped = pl.element().replace_strict(items, typed, return_dtype=typed.dtype)
            rows.put(**{column: pl.col(column).list.eval(retyped)})
        _note_illegal_actions(rows, column, control)


def _convert_flag_masks(rows: Rows, column: str, control: str) -> None:
    """Convert a mask such as [1, 0, 1] to the list of the actions that it allows, here 0 and 2."""
    lengths, actions = set(rows[column].list.len().drop_nulls().unique()), rows[control]
    if not actions.dtype.is_integer():
        return
    flags = cells.as_flags(rows[column].explode().drop_nulls().unique().str.strip_suffix(".0"))
    ends = {end for end in (actions.min(), actions.max()) if isinstance(end, int)}
    if not rows.whole_log.reduce(("flag masks", column), _are_flags, (lengths, ends, flags.has_nulls())):
        return
    allowed = pl.element().str.strip_suffix(".0").str.to_lowercase().is_in(["1", "true"])
    rows.put(**{column: pl.col(column).list.eval(allowed.arg_true().cast(pl.String))})
    rows.note("flag-masks", f"{rows.label(column)} is read as a flag for each action, counting from 0.")


def _are_flags(parts: list[tuple[set[int], set[int], bool]]) -> bool:
    lengths, actions = sorted_union([part[0] for part in parts]), sorted_union([part[1] for part in parts])
    if len(lengths) != 1 or any(has_strays for _, _, has_strays in parts):
        return False
    return lengths[0] >= 3 and all(0 <= action < lengths[0] for action in actions)


def _cast_like(items: pl.Series, control: pl.Series) -> pl.Series:
    if control.dtype == pl.String:
        return items
    if control.dtype == pl.Boolean:
        return cells.as_flags(items)
    numbers = cells.as_numbers(items)
    typed = numbers.cast(control.dtype, strict=False)
    return typed.set((typed != numbers).fill_null(False), None)


def _note_illegal_actions(rows: Rows, column: str, control: str) -> None:
    legal, chosen = pl.col(column), pl.col(control)
    row, count = rows.first((legal.list.len() > 0) & chosen.is_not_null() & ~legal.list.contains(chosen))
    if count:
        rows.note_total(
            "illegal-actions",
            column,
            row,
            "In ",
            Amount(count, "row"),
            f" the action is not in {rows.label(column)}, such as "
            f"{quote(row[control])} in {rows.place(row)}. The list must hold the values allowed.",
        )


def fill_arguments(rows: Rows, choices: Collection[str], targets: Collection[str]) -> None:
    """Fill the controls that only some actions have, as a raise has an amount and a fold has none.

    Left empty, they would count as input that was not recorded, and no clone would learn to fold.
    """
    controls = [name for name in rows.columns("act.") if name not in targets and name not in rows.stored]
    actions = [name for name in controls if name in choices and rows[name].dtype != pl.Boolean]
    for column in controls:
        if not rows.whole_log.anywhere(("has gaps", column), rows[column].has_nulls()):
            continue
        for action in (name for name in actions if name != column):
            counts = rows.table.select(value=rows[action], is_empty=rows[column].is_null()).drop_nulls()
            counts = counts.group_by("value", "is_empty").len()
            if values := rows.whole_log.reduce(("argument", column, action), _find_bare_actions, counts):
                _fill(rows, column, action, values, _choose_filler(rows, column, column in choices))
                break


def _fill(rows: Rows, column: str, action: str, values: list[Any], filler: Any) -> None:
    is_bare = rows[action].is_in(values)
    rows.put(**{column: pl.when(is_bare).then(pl.lit(filler)).otherwise(rows[column])})
    if (mask := f"legal.{column.removeprefix('act.')}") in rows:
        rows.put(**{mask: pl.when(is_bare).then(None).otherwise(rows[mask])})
    rows.note(
        "filled-argument",
        f"{rows.label(column)} is always empty where {rows.label(action)} is "
        f"{listing(values, 4)}, and is read as {quote(filler)} there.",
    )


def _find_bare_actions(parts: list[pl.DataFrame]) -> list[Any]:
    """The actions that never have the argument, provided that the others nearly always do."""
    counts = pl.concat(parts, how="vertical_relaxed")
    bare = counts.filter(pl.col("is_empty").all().over("value"))
    empties, bare_rows = counts.filter("is_empty")["len"].sum(), bare["len"].sum()
    is_argument = bare.height < counts.height and bare_rows >= max(_FEWEST_ROWS, 0.9 * float(empties))
    return bare["value"].unique().sort().to_list() if is_argument else []


def _choose_filler(rows: Rows, column: str, is_choice: bool) -> Any:
    dtype = rows[column].dtype
    if not dtype.is_numeric():
        return False if dtype == pl.Boolean else "none"
    if not is_choice:
        return 0
    # A number that no action has, since 0 may be a card.
    values = rows.whole_log.reduce(("argument values", column), sorted_union, set(rows.distinct(column)))
    return 0 if 0 not in values else values[0] - 1
