"""A game's spec by the weight of its recordings, so that no odd tick, client or player decides it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from playalike.core.arrays import Bools
from playalike.core.plays import Plays
from playalike.core.spec import ROLES, Choice, Field, Number, Spec, Target
from playalike.io.names import fold_name
from playalike.io.normalize.fields import FEW_VALUES
from playalike.live.takeover.action_pool import FEWEST_WITNESSES
from playalike.live.takeover.fields import SPEC_PARTS

LARGEST_SHARE, ALWAYS_KEPT = 0.25, 500
"""Of a shared model's play, for any one player among enough; and how many of their decisions count anyway."""
FULL_VOTE = 30
"""A player with fewer decisions has less of a say."""
RARE = 0.02


@lru_cache(64)
def has_numbers_as_text(spec: Spec) -> bool:
    """Whether some field has a measure or truth values as text, as where recordings disagree on its type."""
    return any(
        "true" in field.values or _is_measure(column, pl.Series(field.values))
        for column, field in _fields(spec).items()
        if isinstance(field, Choice) and isinstance(field.values[0], str)
    )


def restore_numbers(plays: Plays) -> Plays:
    """A measure that a few words have turned into text is a number again, and those are unknown."""
    changes: dict[str, Field | None] = {}
    table = plays.table
    for column, field in _fields(plays.spec).items():
        if table[column].dtype == pl.String and _is_measure(column, table[column]):
            table = table.with_columns(numbers := _numbers(table[column]))
            changes[column] = _narrow(Number(field.name, 0, 0, bool((numbers % 1 == 0).all())), numbers)
    return _replace_fields(replace(plays, table=table), changes) if changes else plays


def _is_measure(column: str, text: pl.Series) -> bool:
    """Whole numbers among words may be a card's ranks, or a board's squares and a pass."""
    numbers = _numbers(text)
    are_many = numbers.n_unique() > FEW_VALUES and not column.startswith("act.")
    return numbers.count() > text.count() / 2 and (are_many or bool((numbers % 1 != 0).any()))


def agree_on_fields(logs: Sequence[Plays]) -> list[Plays]:
    """Drop the columns whose type or spelling is outvoted, and any log in which that is a control."""
    sizes = pl.concat(
        log.table.group_by("player").len().with_columns(log=number) for number, log in enumerate(logs)
    )
    # Each player has one vote, which their matches share.
    shares = sizes.with_columns(pl.col("len") / pl.col("len").sum().over("player").clip(FULL_VOTE))
    weights = dict(shares.group_by("log").agg(pl.sum("len")).iter_rows())
    kinds = [[(name, _kind(log.table[name].dtype)) for name in _columns(log.spec)] for log in logs]
    votes = Counter[tuple[str, str]]()
    for number, own in enumerate(kinds):
        votes.update(dict.fromkeys(own, weights[number]))
    # Logs that are read as one take the first one's spelling.
    winners = {fold_name(name): (name, kind) for (name, kind), _ in reversed(votes.most_common())}
    agreed = []
    for log, own in zip(logs, kinds, strict=True):
        has_winner = {fold_name(name) for name, kind in own if (name, kind) == winners[fold_name(name)]}
        outvoted = [name for name, _ in own if fold_name(name) not in has_winner]
        if not any(name.startswith("act.") for name in outvoted):
            agreed.append(_replace_fields(log, dict.fromkeys(outvoted)))
    return agreed


def settle_fields(plays: Plays, rows: Bools) -> Plays:
    """By these rows. A button that is left out is not pressed, and what is seldom sent is dropped."""
    some, table, changes = plays.table.filter(rows), plays.table, dict[str, Field | None]()
    for column, field in _fields(plays.spec).items():
        share, is_control = some[column].count() / max(len(some), 1), column.startswith("act.")
        if isinstance(field, Target) or column.startswith("after."):
            continue
        if is_control and RARE <= share < 1 and table[column].dtype == pl.Boolean:
            table, changes[column] = (
                table.with_columns(table[column].fill_null(False)),
                Choice(field.name, (False, True)),
            )
        elif share < (0.5 if is_control else RARE):
            changes[column] = None
        elif is_control and isinstance(field, Choice) and len(field.values) > FEW_VALUES:
            # Most may be what another seat sent.
            changes[column] = _narrow(field, some[column])
    return _replace_fields(replace(plays, table=table), changes) if changes else plays


def share_fairly(plays: Plays, rows: Bools) -> Bools:
    """Of these rows each player's latest, up to a limit under which nobody has too large a share."""
    counts = np.sort(np.bincount(plays.player_index[rows]))
    counts = counts[counts >= FULL_VOTE]
    share, limits = max(LARGEST_SHARE, 2 / max(len(counts), 1)), np.arange(1, counts.max(initial=1) + 1)
    below = np.searchsorted(counts, limits)
    totals = np.append(0, counts.cumsum())[below] + limits * (len(counts) - below)
    limit = limits[limits <= share * totals].max(initial=ALWAYS_KEPT)
    later = pl.col("row").cum_sum(reverse=True).over("player")
    places = plays.table.select("player", row=rows).select(later).to_series().to_numpy()
    kept: Bools = rows & (places <= limit)
    return kept


def drop_outsiders(plays: Plays, rows: Bools) -> Bools:
    """These rows, less those of players who mostly choose what three in four others never do."""
    table = plays.table.with_row_index().filter(rows)
    choices = [
        f"act.{c.name}" for c in plays.spec.controls if type(c) is Choice and len(c.values) <= FEW_VALUES
    ]
    most = LARGEST_SHARE * table["player"].n_unique()
    is_odd = pl.any_horizontal(False, *(pl.col("player").n_unique().over(name) <= most for name in choices))
    outsiders = table.with_columns(odd=is_odd).filter(pl.col("odd").mean().over("player") > 0.5)["index"]
    kept: Bools = rows & ~np.isin(np.arange(len(rows)), outsiders.to_numpy())
    return kept if kept.sum() > rows.sum() / 2 else rows


def keep_witnessed(plays: Plays, rows: Bools) -> Plays:
    """Among enough players, whatever only one of them has sent in these rows is unknown."""
    some, table = plays.table.filter(rows), plays.table
    if some["player"].n_unique() < FEWEST_WITNESSES:
        return plays
    changes: dict[str, Field | None] = {}
    for column, field in _fields(plays.spec).items():
        if isinstance(field, Target):
            continue
        sent = some.select("player", value=column).drop_nulls()
        if sent["player"].n_unique() < 2:
            changes[column] = None
            continue
        if isinstance(field, Number):
            ends = sent.group_by("player").agg(low=pl.min("value"), high=pl.max("value"))
            low, high = ends["low"].sort()[1], ends["high"].sort()[-2]
            low, high = min(low, high), max(low, high)
            is_kept = table[column].is_between(low - (high - low), high + (high - low))
        else:
            users = sent.group_by("value").agg(pl.col("player").n_unique())
            is_kept = table[column].is_in(users.filter(pl.col("player") > 1)["value"].implode())
        # Where most values are one player's own, as names and ids are, that is how the game is.
        if not is_kept.all() and is_kept.filter(rows).sum() > len(sent) / 2:
            table = table.with_columns(pl.when(is_kept).then(table[column]).alias(column))
            changes[column] = _narrow(field, table[column])
    return _replace_fields(replace(plays, table=table), changes)


def _fields(spec: Spec) -> dict[str, Field]:
    return {f"{role}.{field.name}": field for role in ROLES for field in spec.fields(role)}


def _columns(spec: Spec) -> list[str]:
    return [*_fields(spec), *(items.column for items in spec.lists)]


def _numbers(text: pl.Series) -> pl.Series:
    return text.cast(pl.Float64, strict=False).fill_nan(None)


def _kind(dtype: pl.DataType) -> str:
    return "number" if dtype.is_numeric() else str(dtype.base_type())


def _narrow(field: Field, values: pl.Series) -> Field:
    if isinstance(field, Number):
        known = values.drop_nulls().to_numpy()
        return replace(field, low=float(known.min()), high=float(known.max()))
    present = set(values.unique())
    return replace(field, values=tuple(value for value in field.values if value in present))


def _replace_fields(plays: Plays, changes: dict[str, Field | None]) -> Plays:
    """Give these columns new fields, and drop those mapped to None, as long as a control is left."""
    if not changes or not any(changes.get(column, True) for column in plays.spec.columns("act")):
        return plays
    spec, gone = plays.spec, {column for column, field in changes.items() if field is None}
    parts: dict[str, Any] = {
        SPEC_PARTS[role]: tuple(filter(None, (changes.get(f"{role}.{f.name}", f) for f in spec.fields(role))))
        for role in ROLES
    }
    lists = tuple(items for items in spec.lists if items.column not in gone)
    controls = [field.name for field in parts["controls"]]
    spec = replace(
        spec, **parts, lists=lists, held=tuple(stem for stem in spec.held if _has_keys(controls, stem))
    )
    masks = [column.replace("act.", "legal.", 1) for column in gone if column.startswith("act.")]
    return replace(plays, table=plays.table.drop(*gone, *masks, strict=False), spec=spec)


def _has_keys(controls: Collection[str], stem: str) -> bool:
    return any(name.startswith(f"{stem}.") for name in controls)
