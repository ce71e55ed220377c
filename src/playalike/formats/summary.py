"""What is in a log, as plain data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import polars as pl

from playalike.core.errors import Note
from playalike.core.plays import Plays
from playalike.core.spec import ROLES, Choice, Field, Role

NO_COUNTS = {"decisions": 0, "episodes": 0, "players": 0}


def counts(plays: Plays) -> dict[str, int]:
    return {"decisions": len(plays), "episodes": len(plays.episodes), "players": len(plays.players)}


def summarise(plays: Plays, notes: Sequence[Note]) -> dict[str, Any]:
    players = plays.table.group_by("player").agg(
        kind=pl.col("kind").unique().sort().str.join(", "),
        decisions=pl.len(),
        episodes=pl.n_unique("episode"),
    )
    kinds = plays.table.group_by("kind").agg(pl.n_unique("player")).sort("kind")
    return {
        **counts(plays),
        "kinds": dict(kinds.iter_rows()),
        "seats": list(plays.spec.seats),
        "game": plays.game,
        "fields": [_field(plays, role, item) for role in ROLES for item in plays.spec.fields(role)],
        "by_player": players.sort("decisions", "player", descending=[True, False]).to_dicts(),
        "warnings": [asdict(note) for note in notes],
    }


def without_decisions(why: Note) -> dict[str, Any]:
    """What `summarise` gives, for files that hold no play."""
    nothing: dict[str, Any] = {"kinds": {}, "seats": [], "game": None, "fields": [], "by_player": []}
    return {**NO_COUNTS, **nothing, "warnings": [asdict(why)]}


def _field(plays: Plays, role: Role, item: Field) -> dict[str, Any]:
    column = plays.table[f"{role}.{item.name}"]
    about = {"role": role, "name": item.name, "empty": column.null_count()}
    if isinstance(item, Choice):
        used = dict(column.alias("value").value_counts().iter_rows())
        times = [used.get(value, 0) for value in item.values]
        kind = "button" if item.is_button and role == "act" else "choice"
        return {**about, "kind": kind, "values": list(item.values), "counts": times}
    low, high = (None if end is None else float(str(end)) for end in (column.min(), column.max()))
    return {**about, "kind": "number", "low": low, "high": high, "whole": item.whole}
