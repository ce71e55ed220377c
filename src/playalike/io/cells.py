"""Converts cells, as people and spreadsheets write them, to text, numbers, flags or lists."""

import json
from collections import defaultdict

import numpy as np
import polars as pl

NO_VALUE = (
    "na",
    "n/a",
    "#n/a",
    "nan",
    "-nan",
    "-nan(ind)",
    "-1.#ind",
    "<na>",
    "null",
    "none",
    "nil",
    "undefined",
    "\\n",
    "-",
    "?",
)
"""What stands for a missing number. In a column of text these are values like any other."""

FLAG_WORDS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "falsch", "faux", "falso"), False),
}
"""In lower case, for a column that is known to hold flags."""

EXACT_IN_A_FLOAT = 2**53
# Text that already starts with apostrophes gets one more, so that taking one off is always right.
_FORMULA = r"'*[=+\-@\t\r]"
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?$"


def tidy_text(text: pl.Series, distinct: pl.Series | None = None) -> pl.Series:
    """Strip padding and colour codes, normalise accents and spaces, and turn empty text into null."""
    distinct = text if distinct is None else distinct
    if not (is_odd := distinct.str.contains(r"^ | $|[^ -~]|^$")).any():
        return text
    distinct = distinct.filter(is_odd).unique()
    tidy = distinct.str.replace_all(r"\x1b\[[\d;]*m", "").str.replace_all("[\xa0\u202f]", " ")
    tidy = tidy.str.strip_chars(" \t\n\r\0\u200b\u3000").str.normalize("NFC").replace("", None)
    return text if tidy.equals(distinct) else text.replace(distinct, tidy)


def as_text(column: pl.Series) -> pl.Series:
    """Cast to text. An id that has passed through a float loses its ".0", and a list becomes JSON."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_integer() and has_long_runs(column):
        # Ids come in runs, and each need only be written once.
        lengths, values = column.rle().struct.unnest()
        return (
            values.cast(pl.String)
            .gather(np.arange(len(values), dtype=np.uint32).repeat(lengths.to_numpy()))
            .alias(column.name)
        )
    if column.dtype == pl.Duration:
        return (column.dt.total_microseconds() / 1e6).cast(pl.String)
    if column.dtype == pl.List:
        wrapped = column.alias("list").to_frame().to_struct().struct.json_encode()
        return (
            wrapped.str.strip_prefix('{"list":')
            .str.strip_suffix("}")
            .replace("null", None)
            .alias(column.name)
        )
    return column.cast(pl.String)


def has_long_runs(column: pl.Series) -> bool:
    """Whether the first rows repeat values in runs, as episodes do. A run can be handled once."""
    return len(column) > 1000 and len(column.head(1000).rle()) < 100


def stack_tables(tables: list[pl.DataFrame], flags_as_text: bool = False) -> pl.DataFrame:
    """Concatenate tables whose columns may differ. A column that is text in any becomes text in all.

    So does one with fractions in one table and, in another, whole numbers that a float would round.
    """
    dtypes: dict[str, set[pl.DataType]] = defaultdict(set)
    for schema in {tuple(table.schema.items()) for table in tables}:
        for name, dtype in schema:
            dtypes[name] |= {dtype} - {pl.Null()}

    def needs_text(name: str) -> bool:
        if pl.String() in dtypes[name] or (flags_as_text and pl.Boolean() in dtypes[name]):
            return True
        wholes = (table[name] for table in tables if name in table and table[name].dtype.is_integer())
        return any(dtype.is_float() for dtype in dtypes[name]) and not all(map(is_within, wholes))

    if text := [name for name in dtypes if len(dtypes[name]) > 1 and needs_text(name)]:
        tables = [
            table.with_columns(as_text(table[name]) for name in text if name in table) for table in tables
        ]
    return pl.concat(tables, how="diagonal_relaxed", rechunk=True) if len(tables) > 1 else tables[0].rechunk()


def is_within(numbers: pl.Series, most: float = EXACT_IN_A_FLOAT) -> bool:
    return all(abs(end) <= most for end in (numbers.min(), numbers.max()) if isinstance(end, int | float))


def find_range(numbers: pl.Series) -> list[float]:
    """The least and the greatest, if there are any. They go through text, so a float32's 0.1 stays 0.1."""
    ends = pl.Series([numbers.min(), numbers.max()], dtype=numbers.dtype).drop_nulls()
    return [float(end) for end in ends.cast(pl.String)]


def is_whole(numbers: pl.Series) -> bool:
    """Whether floats have no fractions. The first few are tried alone, which is usually enough."""
    return all(
        some.cast(pl.Int64, strict=False).eq_missing(some).all() for some in (numbers.head(50), numbers)
    )


def as_numbers(column: pl.Series) -> pl.Series:
    """Null where a cell is not a number. Whole numbers keep all their digits."""
    if column.dtype.is_float():
        return column.fill_nan(None) if column.is_nan().any() else column
    if column.dtype.is_integer() and (whole := column.cast(pl.Int64, strict=False)).count() == column.count():
        return whole
    if column.dtype != pl.String and not column.dtype.is_integer():
        return column.cast(pl.Int64) if column.dtype == pl.Boolean else as_numbers(as_text(column))
    numbers = column.cast(pl.Float64, strict=False).fill_nan(None)
    if (numbers != numbers.floor()).any():
        return numbers
    whole = column.cast(pl.Int64, strict=False)
    return whole if whole.count() == numbers.count() else numbers


def as_flags(column: pl.Series) -> pl.Series:
    """Null where a cell is not true or false."""
    on, off = column.is_in(["true", "True", "TRUE", "1"]), column.is_in(["false", "False", "FALSE", "0"])
    return on.set((~(on | off)).fill_null(False), None)


def is_blank(column: pl.Series) -> pl.Series:
    """Where a column of numbers or flags says that it has no value."""
    if column.dtype == pl.String:
        return column.str.to_lowercase().is_in(NO_VALUE).fill_null(True)
    return (column.fill_nan(None) if column.dtype.is_float() else column).is_null()


def as_lists(column: pl.Series) -> pl.Series:
    """Lists of text, from lists or from cells such as `["a", "b"]`, `a|b` and `a b`."""
    if column.dtype == pl.List:
        return column.list.eval(pl.element().cast(pl.String)).list.drop_nulls()
    column = as_text(column)
    distinct = column.drop_nulls().unique()
    lists = pl.Series([_split_items(text) for text in distinct], dtype=pl.List(pl.String))
    table = pl.DataFrame({"cell": distinct, "items": lists})
    return column.to_frame("cell").join(table, on="cell", how="left", maintain_order="left")["items"]


def _split_items(cell: str) -> list[str]:
    try:
        if isinstance(items := json.loads(cell), list):
            return [item if isinstance(item, str) else json.dumps(item) for item in items if item is not None]
    except (ValueError, RecursionError):
        pass
    cell = cell[1:-1] if cell[0] + cell[-1] in ("[]", "()", "{}") else cell
    separator = next((mark for mark in "|;," if mark in cell), None)
    return [item for part in cell.split(separator) if (item := part.strip().strip("'\""))]


def escape_formulas(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    harmful = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_NEGATIVE_NUMBER)
    return pl.when(harmful).then(text.str.replace("^", "'")).otherwise(text)


def unescape_formulas(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({_FORMULA})", "$1")


def quote(value: object) -> str:
    """Quote a cell for a message, shortened if it is long."""
    text = str(value)
    return f'"{text if len(text) <= 60 else text[:57] + "..."}"'
