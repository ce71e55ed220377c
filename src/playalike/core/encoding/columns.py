"""Whole columns between the log form and the array form."""

import numpy as np
import polars as pl

from playalike.core.arrays import Floats
from playalike.core.spec import Choice, Field

_DTYPES: dict[type, pl.DataType] = {
    str: pl.String(),
    bool: pl.Boolean(),
    int: pl.Int64(),
    float: pl.Float64(),
}


def dtype_of(field: Field) -> pl.DataType:
    if isinstance(field, Choice):
        return _DTYPES[type(field.values[0])]
    return pl.Int64() if field.whole else pl.Float64()


def encode_column(field: Field, column: pl.Series) -> Floats:
    if isinstance(field, Choice):
        column = _indices(field, column)
    numbers = column.cast(pl.Float32, strict=False).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.float32(np.nan))


def _indices(field: Choice, column: pl.Series) -> pl.Series:
    if column.dtype == dtype_of(field) == pl.String:
        exact = column.cast(pl.Enum(map(str, field.values)), strict=False).to_physical()
        if exact.null_count() == column.null_count():
            return exact
    present = column.drop_nulls().unique()
    if present.is_empty():
        return column.cast(pl.Float32)
    codes = [float(field.encode(value)) for value in present]
    return column.replace_strict(present, codes, default=None, return_dtype=pl.Float32)


def decode_column(field: Field, codes: Floats) -> pl.Series:
    column = pl.Series(np.ascontiguousarray(codes), nan_to_null=True)
    if isinstance(field, Choice):
        return pl.Series(field.values, dtype=dtype_of(field)).gather(column.cast(pl.UInt32))
    return column.round().cast(pl.Int64) if field.whole else column
