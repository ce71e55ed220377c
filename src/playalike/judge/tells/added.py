"""The tells that a game or a user adds, which are expressions over the flat table."""

from functools import partial

import polars as pl

from playalike.core.errors import listing
from playalike.core.schema.tell import Tell
from playalike.judge.tells.measure import Measure, Measurement, UnsupportedError
from playalike.judge.tells.scene import TellContext

WINDOW = "window of play"
"""No column of a flat table has this name."""


def as_measure(tell: Tell) -> Measure:
    return Measure(
        tell.name,
        tell.meaning,
        partial(_take, tell),
        more=f"measure higher on {tell.name}",
        less=f"measure lower on {tell.name}",
    )


def _take(tell: Tell, scene: TellContext) -> Measurement:
    columns = {name: scene.evidence.column(name) for name in tell.measure.meta.root_names()}
    if missing := [name for name, column in columns.items() if column is None]:
        raise UnsupportedError(f"The play that is judged has no column {listing(missing)}.")
    windows = scene.windows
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
