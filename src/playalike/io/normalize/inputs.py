"""Checks a log of inputs against a game, while an error can still name the line."""

import polars as pl

from playalike.core.errors import listing
from playalike.core.game import Game
from playalike.core.spec import Choice, Field, Role
from playalike.io import cells
from playalike.io.cells import quote
from playalike.io.names import match_names
from playalike.io.normalize.fields import SEED
from playalike.io.normalize.rows import Rows

_ROLES: dict[Role, str] = {"act": "control", "setup": "set-up field"}


def adopt_names(rows: Rows, game: Game) -> None:
    """Call the controls and the set-up as the game does, and empty the cells that mean no input."""
    for role in _ROLES:
        own, wanted = [name for name in rows.columns(f"{role}.") if name != SEED], game.spec.columns(role)
        if len(own) == len(wanted) == 1:
            names = {own[0]: wanted[0]}
        else:
            names = {found[0]: name for name in wanted if (found := match_names(name, own))}
        rows.rename(names)
        if spare := [name for name in own if name not in names and len(names) == len(wanted)]:
            labels = listing(map(rows.label, spare))
            rows.note("unused-columns", f"{game.name} has no such {_ROLES[role]}, so not used: {labels}.")
            rows.table = rows.table.drop(spare)
    timeouts = pl.Series([str(value).lower() for value in game.timeouts], dtype=pl.String).implode()
    for column in rows.columns("act."):
        timed_out = cells.as_text(rows[column]).str.to_lowercase().is_in(timeouts)
        rows.put(**{column: pl.when(timed_out).then(None).otherwise(pl.col(column))})


def check_values(rows: Rows, game: Game) -> None:
    for role, noun in _ROLES.items():
        for item in game.spec.fields(role):
            if (column := f"{role}.{item.name}") in rows:
                _check_column(rows, column, item, f'the {noun} "{item.name}" in {game.name}')


def _check_column(rows: Rows, column: str, item: Field, what: str) -> None:
    values = rows[column]
    if isinstance(item, Choice):
        allowed = listing(item.values)
        strange = [value for value in values.drop_nulls().unique() if item.index(value) is None]
        bad = values.is_in(pl.Series(strange, dtype=values.dtype).implode())
    else:
        allowed = f"{item.low:g} to {item.high:g}"
        bad = values.is_not_null() & ~cells.as_numbers(values).is_between(item.low, item.high).fill_null(
            False
        )
    rows.refuse(column, bad, lambda row: f"{quote(row[column])} is not a value of {what} ({allowed}).")
