"""The array form seen as records, so that rules and bots read `seen.own_health` and not `row[3]`."""

from collections.abc import Sequence

import numpy as np

from playalike.core.arrays import Floats, Records
from playalike.core.spec import Field


def as_records(codes: Floats, fields: Sequence[Field]) -> Records:
    """One record for each row. It is a view, if the rows are contiguous float32."""
    layout = np.dtype([(field.name, np.float32) for field in fields])
    return np.ascontiguousarray(codes, np.float32).view(layout).reshape(codes.shape[:-1])


def widen(records: Records) -> Records:
    """A copy in 64 bits, for code that must give the same result in Python as compiled."""
    return records.astype([(name, np.float64) for name in records.dtype.names or ()])
