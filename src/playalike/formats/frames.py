"""Typed tables, from Polars, pandas or a file, with nested fields spread over dotted names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
import polars as pl

from playalike.core.errors import InputError
from playalike.formats import limits
from playalike.formats.names import literal
from playalike.formats.sheet import Sheet


@runtime_checkable
class PandasFrame(Protocol):
    @property
    def index(self) -> Any: ...
    def reset_index(self) -> Any: ...
    def items(self) -> Any: ...


def sheet_of(name: str, table: pl.DataFrame) -> Sheet:
    leaves: list[pl.Series] = []
    for column in table:
        for leaf in _leaves(name, column.alias(literal(column.name))):
            leaves.append(leaf)
            limits.check_shape(name, table.height, len(leaves))
    check_distinct(name, [leaf.name for leaf in leaves])
    text = frozenset(leaf.name for leaf in leaves if leaf.dtype == pl.String)
    # A table of nothing but text says nothing about which of its columns are numbers.
    typed = any(leaf.dtype.is_numeric() for leaf in leaves)
    return Sheet(name, pl.DataFrame(leaves), text_columns=text if typed else frozenset())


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
            columns.append(column_of(title, [_plain(value) for value in values]))
    check_distinct(name, [column.name for column in columns])
    return pl.DataFrame(columns)


def column_of(name: str, values: Sequence[Any]) -> pl.Series:
    """Python values as one column: of their own type where they share one, or else as text."""
    name = literal(name)
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds == {int, float}:
            return pl.Series(name, values, pl.Float64, strict=False)
        if len(kinds) <= 1 and (column := pl.Series(name, values)).dtype != pl.Object:
            return column
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    texts = (None if value is None else str(value).encode(errors="replace").decode() for value in values)
    return pl.Series(name, texts, pl.String)


def stays_a_list(name: str, length: int) -> bool:
    return name.casefold().startswith("legal.") or length > limits.LIST_ITEMS


def check_distinct(name: str, columns: Sequence[str]) -> None:
    for column, count in Counter(columns).items():
        if count > 1:
            raise InputError(f'{name} has {count} columns named "{column}". Rename or remove all but one.')


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _leaves(name: str, column: pl.Series, depth: int = 0) -> Iterator[pl.Series]:
    if depth > limits.NESTING:
        raise limits.too_deep(name)
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if isinstance(column.dtype, pl.Struct):
        for part in column.dtype.fields:
            yield from _leaves(name, column.struct[part.name].alias(f"{column.name}.{part.name}"), depth + 1)
    elif isinstance(column.dtype, pl.List):
        longest = column.list.len().to_frame().max().item() or 0
        if stays_a_list(column.name, longest):
            yield column
            return
        for index in range(longest):
            item = column.list.get(index, null_on_oob=True)
            yield from _leaves(name, item.alias(f"{column.name}.{index}"), depth + 1)
    elif column.dtype in (pl.Categorical, pl.Enum):
        yield column.cast(pl.String)
    elif column.dtype.is_decimal() or column.dtype == pl.Float16:
        yield column.cast(pl.Float64)
    elif column.dtype == pl.Object:
        yield from _leaves(name, column_of(column.name, column.to_list()), depth)
    elif column.dtype == pl.Binary:
        texts = [None if value is None else value.decode(errors="backslashreplace") for value in column]
        yield pl.Series(column.name, texts, pl.String)
    else:
        yield column
