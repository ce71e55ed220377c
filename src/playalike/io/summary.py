"""What is in a log, as plain data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import polars as pl

from playalike.core.errors import Note
from playalike.core.plays import Plays
from playalike.core.spec import ROLES, Choice, Field, Items, Role, Target
from playalike.core.streamed import StreamedPlays, scan

NO_COUNTS = {"decisions": 0, "episodes": 0, "players": 0}


def count_plays(plays: Plays | StreamedPlays) -> dict[str, int]:
    return {"decisions": len(plays), "episodes": len(plays.episodes), "players": len(plays.players)}


def summarise(plays: Plays | StreamedPlays, notes: Sequence[Note]) -> dict[str, Any]:
    table = scan(plays)
    sizes = table.group_by("player", "kind", "episode").len().collect(engine="streaming")
    players = sizes.group_by("player").agg(
        kind=pl.col("kind").unique().sort().str.join(", "),
        decisions=pl.col("len").cast(pl.Int64).sum(),
        episodes=pl.n_unique("episode"),
    )
    kinds = sizes.group_by("kind").agg(pl.n_unique("player")).sort("kind")
    return {
        **count_plays(plays),
        "kinds": dict(kinds.iter_rows()),
        "seats": list(plays.spec.seats),
        "game": plays.game,
        "fields": [_summarise_field(table, role, item) for role in ROLES for item in plays.spec.fields(role)],
        "lists": [_summarise_list(table, items) for items in plays.spec.lists],
        "reward": _average_reward(table),
        "by_player": players.sort("decisions", "player", descending=[True, False]).to_dicts(),
        "warnings": [asdict(note) for note in notes],
    }


def summarise_empty(why: Note) -> dict[str, Any]:
    """What `summarise` gives, for files that hold no play."""
    nothing: dict[str, Any] = {
        "kinds": {},
        "seats": [],
        "game": None,
        "fields": [],
        "lists": [],
        "reward": None,
        "by_player": [],
    }
    return {**NO_COUNTS, **nothing, "warnings": [asdict(why)]}


def summarise_games(games: Sequence[dict[str, Any]], players: int, why: Note) -> dict[str, Any]:
    """What `summarise` gives, for files of several games. They have no fields in common."""
    totals = {count: sum(game[count] for game in games) for count in ("decisions", "episodes")}
    return summarise_empty(why) | totals | {"players": players, "games": list(games)}


def _average_reward(table: pl.LazyFrame) -> float | None:
    """Of one seat in one episode."""
    if "reward" not in table.collect_schema():
        return None
    totals = table.group_by("episode", "seat").agg(pl.col("reward").fill_nan(None).sum())
    mean: float | None = totals.select(pl.mean("reward")).collect(engine="streaming").item()
    return mean


def _summarise_list(table: pl.LazyFrame, items: Items) -> dict[str, Any]:
    length = pl.col(items.column).list.len().fill_null(0)
    found = table.select(shortest=length.min(), longest=length.max(), things=length.cast(pl.Int64).sum())
    things = table.select(items.column).filter(length > 0).explode(items.column).unnest(items.column)
    return {
        "name": items.name,
        "id": items.id,
        "slots": items.slots,
        **found.collect(engine="streaming").row(0, named=True),
        "fields": [
            _summarise_field(things.rename(lambda name: f"obs.{name}"), "obs", item) for item in items.fields
        ],
    }


def _summarise_field(table: pl.LazyFrame, role: Role, item: Field) -> dict[str, Any]:
    column, about = pl.col(f"{role}.{item.name}"), {"role": role, "name": item.name}
    if isinstance(item, Target):
        picks = column.is_not_null() & (
            True if item.none is None else column.cast(pl.String) != str(item.none)
        )
        empty = pl.lit(0) if item.none is None else column.null_count()
        counts = table.select(empty=empty, picks=picks.sum()).collect(engine="streaming").row(0, named=True)
        return {
            **about,
            **counts,
            "kind": "target",
            "of": item.of,
            "by": "id" if item.first_place is None else "place",
        }
    if isinstance(item, Choice):
        used = dict(table.group_by(value=column).len().collect(engine="streaming").iter_rows())
        times = [used.get(value, 0) for value in item.values]
        kind = "button" if item.is_button and role == "act" else "choice"
        return {
            **about,
            "empty": used.get(None, 0),
            "kind": kind,
            "values": list(item.values),
            "counts": times,
        }
    found = table.select(empty=column.null_count(), low=column.min(), high=column.max())
    empty, *ends = found.collect(engine="streaming").row(0)
    low, high = (None if end is None else float(str(end)) for end in ends)
    return {**about, "empty": empty, "kind": "number", "low": low, "high": high, "whole": item.whole}
