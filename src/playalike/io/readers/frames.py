"""Flattens typed tables, from Polars, pandas or a file, so that nested fields get dotted names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
import polars as pl

from playalike.core.errors import InputError
from playalike.io import cells, limits
from playalike.io.names import escape_name
from playalike.io.options import LogOptions
from playalike.io.readers.item_lists import (
    MOST_EXAMPLES,
    dump_items,
    holds_items,
    may_be_keyed,
    may_be_list,
    names_controls,
)
from playalike.io.readers.records import Flattener, make_column, stays_a_list
from playalike.io.sheet import Sheet


@runtime_checkable
class PandasFrame(Protocol):
    @property
    def index(self) -> Any: ...
    def reset_index(self) -> Any: ...
    def items(self) -> Any: ...


def flatten_table(name: str, table: pl.DataFrame, options: LogOptions | None = None) -> Sheet:
    """Flatten a table. Lists of items stay whole, unless there are no options."""
    leaves: list[pl.Series] = []
    for column in table:
        for leaf in _flatten_column(name, column.alias(escape_name(column.name)), options):
            leaves.append(leaf)
            limits.check_shape(name, table.height, len(leaves))
    check_distinct(name, [leaf.name for leaf in leaves])
    text = frozenset(leaf.name for leaf in leaves if leaf.dtype == pl.String)
    # A table of nothing but text says nothing about which of its columns are numbers.
    typed = any(leaf.dtype.is_numeric() for leaf in leaves)
    is_nested = any(dtype.is_nested() or dtype == pl.Object for dtype in table.dtypes)
    return Sheet(
        name, pl.DataFrame(leaves), text_columns=text if typed else frozenset(), has_spread_lists=is_nested
    )


def from_pandas(name: str, frame: PandasFrame) -> pl.DataFrame:
    """Column by column, because Polars' own conversion needs pyarrow."""
    if any(level is not None and level not in dict(frame.items()) for level in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for label, column in frame.items():
        title = ".".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            columns.append(pl.Series(title, column.to_numpy(), nan_to_null=True))
        else:
            values = column.astype(object).where(column.notna(), None).tolist()
            values = list(map(to_plain, values))
            is_nested = any(isinstance(value, dict | list) for value in values)
            columns.append(pl.Series(title, values, pl.Object) if is_nested else make_column(title, values))
    check_distinct(name, [column.name for column in columns])
    return pl.DataFrame(columns)


def may_be_coerced(column: pl.Series) -> bool:
    """Where a JSON field is ever text, Polars makes text of its numbers, flags and objects too."""
    return (
        column.dtype == pl.String and column.str.contains(r"^(-?[\d.]+(e[-+]?\d+)?|true|false)$|^[\[{]").any()
    )


def check_distinct(name: str, columns: Sequence[str]) -> None:
    for column, count in Counter(columns).items():
        if count > 1:
            raise InputError(f'{name} has {count} columns named "{column}". Rename or remove all but one.')


def to_plain(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(value, dict):
        return {str(key): to_plain(item) for key, item in value.items()}
    return [to_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _dump_if_items(column: pl.Series) -> pl.Series | None:
    """Convert to JSON text if these lists or structs are lists of items, and otherwise return None."""
    if isinstance(column.dtype, pl.List):
        examples = column.gather(column.list.len().arg_unique().head(MOST_EXAMPLES)).to_list()
        is_empty = examples in ([[]], [[], None], [None, []])
        return cells.as_text(column) if is_empty or holds_items(examples) else None
    if not isinstance(column.dtype, pl.Struct) or not column.dtype.fields or not may_be_keyed(column.dtype):
        return None
    keys = pl.DataFrame([part.is_null() for part in column.struct.unnest()]).hash_rows()
    if not holds_items(column.gather(keys.arg_unique().head(MOST_EXAMPLES)).to_list()):
        return None
    return pl.Series(column.name, [None if row is None else dump_items(row) for row in column], pl.String)


def _flatten_column(
    name: str, column: pl.Series, options: LogOptions | None, depth: int = 0
) -> Iterator[pl.Series]:
    if depth > limits.NESTING:
        raise limits.too_deep_error(name)
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if (
        column.dtype.is_nested()
        and may_be_list(column.name, options)
        and (things := _dump_if_items(column)) is not None
    ):
        yield things
    elif isinstance(column.dtype, pl.Struct):
        for part in column.dtype.fields:
            yield from _flatten_column(
                name, column.struct[part.name].alias(f"{column.name}.{part.name}"), options, depth + 1
            )
    elif isinstance(column.dtype, pl.List):
        longest = column.list.len().to_frame().max().item() or 0
        if stays_a_list(column.name, longest):
            yield column
            return
        for index in range(longest or names_controls(column.name, options)):
            item = column.list.get(index, null_on_oob=True)
            yield from _flatten_column(name, item.alias(f"{column.name}.{index}"), options, depth + 1)
    elif column.dtype in (pl.Categorical, pl.Enum):
        yield column.cast(pl.String)
    elif column.dtype.is_decimal() or column.dtype == pl.Float16:
        yield column.cast(pl.Float64)
    elif column.dtype == pl.Object:
        records = [{column.name: to_plain(value)} for value in column]
        for leaf in Flattener(name, "row", options).flatten(lambda: enumerate(records, 1)).table:
            yield from _flatten_column(name, leaf, options, depth)
    elif column.dtype == pl.Binary:
        texts = [None if value is None else value.decode(errors="backslashreplace") for value in column]
        yield pl.Series(column.name, texts, pl.String)
    else:
        yield column
