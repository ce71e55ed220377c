"""The interface of a tell, and an adapter for the Polars expressions that games and users add."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl

from playalike.core.arrays import Floats
from playalike.core.errors import listing
from playalike.core.schema.tell import Tell
from playalike.judge.tells.context import TellContext
from playalike.judge.windows import Windows

WINDOW = "window of play"
"""No column of a flat table has this name."""


class UnsupportedError(Exception):
    """The log cannot support a tell. The message is a sentence that says why."""


@dataclass(frozen=True)
class Measurement:
    """A number for each window, NaN where it gives none."""

    windows: Windows
    values: Floats
    unit: str
    basis: str = ""
    """A sentence on what the numbers were taken from, where that depends on the log."""


@dataclass(frozen=True)
class Measure:
    name: str
    meaning: str
    compute: Callable[[TellContext], Measurement]
    more: str
    """Completes "Candidates ... than people" where their numbers are higher."""
    less: str


def measure(
    name: str, meaning: str, more: str, less: str
) -> Callable[[Callable[[TellContext], Measurement]], Measure]:
    return lambda compute: Measure(name, meaning, compute, more, less)


def as_measure(tell: Tell) -> Measure:
    return Measure(
        tell.name,
        tell.meaning,
        partial(_evaluate, tell),
        more=f"measure higher on {tell.name}",
        less=f"measure lower on {tell.name}",
    )


def _evaluate(tell: Tell, context: TellContext) -> Measurement:
    columns = {name: context.evidence.column(name) for name in tell.measure.meta.root_names()}
    if missing := [name for name, column in columns.items() if column is None]:
        raise UnsupportedError(f"The play that is judged has no column {listing(missing)}.")
    windows = context.windows
    window, rows = windows.rows()
    table = pl.DataFrame(
        {WINDOW: window}
        | {name: column.gather(rows) for name, column in columns.items() if column is not None}
    )
    try:
        values = table.group_by(WINDOW, maintain_order=True).agg(value=tell.measure)["value"]
    except pl.exceptions.PolarsError as error:
        raise tell.refusal(f"failed: {str(error).strip().splitlines()[0].rstrip('.')}") from None
    if values.dtype == pl.List:
        raise tell.refusal("gives a value for each decision")
    if not (values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null)):
        raise tell.refusal(f"gives values of the type {values.dtype}")
    return Measurement(windows, values.cast(pl.Float64).to_numpy(), tell.unit)
