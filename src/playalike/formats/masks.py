"""Lists of legal values, in the type of their control."""

import polars as pl

from playalike.core.errors import counted
from playalike.formats import cells
from playalike.formats.rows import Rows, quoted


def settle_masks(rows: Rows, choices: set[str]) -> None:
    for column in rows.columns("legal."):
        control = "act." + column.removeprefix("legal.")
        if control not in choices:
            rows.note("unused-columns", f"{rows.label(column)} is not used: only a choice has legal values.")
            rows.table = rows.table.drop(column)
            continue
        items = rows[column].explode().drop_nulls().unique()
        typed = _like(items, rows[control])
        if items.is_empty():
            rows.put(**{column: rows[column].cast(pl.List(rows[control].dtype))})
        elif typed.has_nulls():
            rows.put(**{control: cells.as_text(rows[control])})
        else:
            retyped = pl.element().replace_strict(items, typed, return_dtype=typed.dtype)
            rows.put(**{column: pl.col(column).list.eval(retyped)})
        _note_illegal_actions(rows, column, control)


def _like(items: pl.Series, control: pl.Series) -> pl.Series:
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
        rows.note(
            "illegal-actions",
            f"In {counted(count, 'row')} the action is not in {rows.label(column)}, such as "
            f"{quoted(row[control])} in {rows.place(row)}. The list must hold the values allowed, not flags.",
        )
