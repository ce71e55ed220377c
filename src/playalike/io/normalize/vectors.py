"""Splits vectors that an engine printed into one cell into a field for each component."""

import re
from collections import Counter
from functools import partial

import polars as pl

from playalike.core.errors import InputError
from playalike.io import cells, limits
from playalike.io.cells import quote
from playalike.io.normalize.fields import FEW_VALUES, field_columns
from playalike.io.normalize.reducer import sorted_union
from playalike.io.normalize.rows import Rows

_NUMBER = r"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:[-+]?inf(?:inity)?|nan))"
_BETWEEN = r"f?(?:\s*[,;|]\s*|\s+)"
_LABEL = r"""["']?([A-Za-z]+)["']? ?[=:] ?"""
_BARE = rf"\s*{_NUMBER}(?:{_BETWEEN}{_NUMBER})+f?\s*"
_LABELLED = rf"\s*{_LABEL}{_NUMBER}(?:{_BETWEEN}{_LABEL}{_NUMBER})+f?\s*"
_DECIMALS = rf"-?\d+\.\d+(?:{_BETWEEN}-?\d+\.\d+)+"
_WRAPPING = r"^<(\w+\(.*\))>$|np\.\w+\(([^()]*)\)|, dtype=\w+"
_PARTS = f"(?:{_BARE}|{_LABELLED})"
_VECTOR = (
    rf"^(?:[\w.]*\(\[?{_PARTS}\]?\)|\[{_PARTS}\]|<{_PARTS}>|\w* ?\{{{_PARTS}\}}|{_LABELLED}|{_DECIMALS})$"
)
"""(0.5, 1.0) from Unity and Godot, X=0.5 Y=1.0 from Unreal, [0.5 1. ] from NumPy, <0.5, 1> from .NET."""
_DECIMAL_COMMAS = r"^[^.]*\d,\d[^.]*[,;] |^[^.]*[,;] [^.]*\d,\d"
"""Unity follows the player's language: (0,50, 1,00)."""


def spread_vectors(rows: Rows) -> None:
    for column in field_columns(rows):
        is_chosen = rows.options.names_as_choice(column)
        is_settled = is_chosen or column in rows.stored or f"legal.{column.removeprefix('act.')}" in rows
        if rows[column].dtype == pl.String and not is_settled and (names := _find_parts(rows, column)):
            _spread(rows, column, names)


def _is_empty(text: pl.Series) -> pl.Series:
    return cells.is_blank(text) | text.is_in(["[]", "()", "{}"])


def _parse(text: pl.Series) -> pl.DataFrame:
    """Each cell's `numbers` and `names`, which are labels or else places. Null where it is no vector."""
    text = text.str.replace_all(_WRAPPING, "${1}${2}")
    text = text.str.replace_all(r"(\d),(\d)", "$1.$2").zip_with(text.str.contains(_DECIMAL_COMMAS), text)
    cell = pl.when(pl.col("cell").str.contains(_VECTOR)).then(
        pl.col("cell").str.replace(r"^[\w.]* ?[({]", "")
    )
    table = text.to_frame("cell").select(
        numbers=cell.str.replace_all(_LABEL, " ").str.extract_all(_NUMBER).cast(pl.List(pl.Float64)),
        labels=cell.str.extract_all(_LABEL).list.eval(pl.element().str.extract(_LABEL).str.to_lowercase()),
    )
    places = pl.int_ranges(pl.col("numbers").list.len()).cast(pl.List(pl.String))
    return table.select(
        "numbers", names=pl.when(pl.col("labels").list.len() > 0).then("labels").otherwise(places)
    )


def _find_parts(rows: Rows, column: str) -> list[str]:
    """Name the vectors' components. The list is empty unless the column holds vectors."""
    counts = rows.count_values(column)
    counts = counts.filter(~_is_empty(counts["value"]))
    shapes = {"": int(counts["count"].sum())}
    # Most text has no vector in it, and the whole pattern is slow to compile.
    if counts["value"].str.contains(r"\d.*[,;| ].*\d").any():
        shape = _parse(counts["value"])["names"].list.join(" ").fill_null("")
        shapes = dict(counts.group_by(shape).agg(pl.sum("count")).iter_rows())
    names: list[str] = rows.whole_log.reduce(("vector", column), partial(_agree_on_parts, column), shapes)
    if len(names) > limits.LIST_ITEMS:
        raise InputError(
            f"{rows.sheets[0].name}: {rows.label(column)} holds vectors of {len(names):,} numbers, and the "
            f"limit is {limits.LIST_ITEMS:,}. Leave it out, or export a few numbers that sum it up."
        )
    if names and column.startswith("act."):
        # A few whole pairs, such as (0, -1) for up, are one choice.
        values = set(counts["value"].head(FEW_VALUES + 1))
        return [] if rows.whole_log.reduce(("few pairs", column), _are_few_and_whole, values) else names
    return names


def _agree_on_parts(column: str, parts: list[dict[str, int]]) -> list[str]:
    counts = sum(map(Counter, parts), Counter[str]())
    # Among moves, a word such as "pass" is no slip.
    if (others := counts.pop("", 0)) * 9 >= counts.total() or (others and column.startswith("act.")):
        return []
    shapes = [shape.split() for shape in counts]
    if all(names[0].isalpha() and len(set(names)) == len(names) for names in shapes):
        return sorted_union(list(map(set, shapes)))
    # Lists of several lengths, such as the cards played at once, are no vectors.
    return shapes[0] if len(shapes) == 1 and shapes[0][0] == "0" else []


def _are_few_and_whole(parts: list[set[str]]) -> bool:
    values = sorted_union(parts)
    return len(values) <= FEW_VALUES and not any(
        re.search(rf"\.|{_DECIMAL_COMMAS}", value) for value in values
    )


def _spread(rows: Rows, column: str, names: list[str]) -> None:
    distinct, label = rows.distinct(column), rows.label(column)
    parsed = _parse(distinct).with_columns(distinct.alias(column))
    rows.refuse(
        column,
        rows[column].is_in(distinct.filter(parsed["names"].is_null() & ~_is_empty(distinct)).implode()),
        lambda row: f"{quote(row[column])} in {label} is not a vector like the rest.",
        f"read the column as text with --choice {column.partition('.')[2]}",
    )
    long = parsed.drop_nulls().explode("numbers", "names")
    wide = long.pivot("names", names, index=column, values="numbers")
    parts = rows.table.select(rows[column]).join(wide, column, how="left", maintain_order="left")
    fields = {f"{column}.{name}": parts[name] for name in names}
    # Another file may have the same vector in parts.
    fields |= {
        name: part.fill_null(cells.as_numbers(rows[name])) for name, part in fields.items() if name in rows
    }
    order = dict.fromkeys(name for old in rows.table.columns for name in (fields if old == column else [old]))
    rows.rearrange(rows.table.with_columns(**fields)[list(order)], changed=[column, *fields])
    rows.sources = rows.sources | {f"{column}.{name}": f"{label[1:-1]}.{name}" for name in names}
