"""Signs that a log, though readable, would teach a clone the wrong thing."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from playalike.core.arrays import runs
from playalike.core.errors import Note, counted, listing
from playalike.core.plays import Plays
from playalike.core.spec import ROLES, Choice, Number
from playalike.core.streamed import StreamedPlays, in_memory, scan
from playalike.io.checks.giveaway import find_giveaways, has_own_observations
from playalike.io.checks.misaligned import find_misalignment
from playalike.io.checks.sample import DecisionSample

_MANY_VALUES = 32
_TIMES_FURTHER = 20
"""A long tail, as of a mouse's flicks, has no gap so wide."""
_OUTLIER_SHARE, _FEW_OUTLIERS, _MOST_OUTLIERS = 0.02, 3, 10_000
_FEWEST_ROWS, _SAMPLE_ROWS = 10, 2000
_FEWEST_CHANGES = 20
"""Episodes with fewer changes of action, such as hands of poker, can be alike by chance."""
_FEWEST_DECISIONS = 100


def doubts(plays: Plays | StreamedPlays, keep: Collection[str] = ()) -> list[Note]:
    """What looks wrong, gravest first. The same plays always give the same notes.

    `keep` has the columns that are learnt from even if they give the action away.
    """
    if not len(plays):
        return []
    held = in_memory(plays, "the checks for giveaways, shifts and copies look at")
    notes = []
    if plays.spec.observations:
        sample = DecisionSample(held)
        keep = held.spec.columns("obs") if has_own_observations(held) else keep
        notes += [each.note for each in find_giveaways(sample, keep)] + find_misalignment(sample)
    notes += (
        _find_unread_numbers(plays)
        + _find_outliers(plays, held)
        + _find_duplicate_episodes(held)
        + _find_constant_controls(plays)
        + _find_little_data(plays)
    )
    return notes + list(held.notes[len(plays.notes) :])


def _find_unread_numbers(plays: Plays | StreamedPlays) -> list[Note]:
    """Find numbers in a form that was not understood, such as 907 ms beside 2.7 s, which became words."""
    names = [
        f'"{item.name}" ({item.values[0]}, {item.values[-1]})'
        for role in ROLES
        for item in plays.spec.fields(role)
        if type(item) is Choice and len(item.values) > _MANY_VALUES
        if all(isinstance(value, str) and re.match(r"\W*\d", value) for value in item.values)
        if not all(str(value).isdecimal() for value in item.values)
        if 2 * len(item.values) > len(plays) or any(re.search(r"\d\.\d", str(value)) for value in item.values)
    ]
    message = (
        f"{listing(names, 4)}: each of the many values is a choice of its own, from which little can be "
        "learnt. If they are numbers, write them in one unit."
    )
    return [Note("many-values", message)] if names else []


def _find_constant_controls(plays: Plays | StreamedPlays) -> list[Note]:
    constant = []
    for name in plays.spec.columns("act"):
        played = pl.col(name)
        found = scan(plays).select(count=played.count(), least=played.min(), most=played.max())
        count, least, most = found.collect(engine="streaming").row(0)
        if count > 1 and least == most:
            constant.append(f'"{name}" is always {least}')
    if not constant:
        return []
    message = (
        f"{listing(constant)}, so no clone can learn to do otherwise. "
        "Check that the input was recorded, or leave it out of --action."
    )
    return [Note("constant-control", message)]


def _find_outliers(plays: Plays | StreamedPlays, held: Plays) -> list[Note]:
    """Find a few numbers far from all the rest. `held` is the log, or as much of it as memory holds."""
    columns = [
        f"{role}.{item.name}" for role in ROLES for item in plays.spec.fields(role) if type(item) is Number
    ]
    if not columns:
        return []
    table, values = scan(plays), pl.col(columns).cast(pl.Float64)
    ends = pl.concat([table.select(values.min()), table.select(values.max())]).collect(engine="streaming")
    described = (_describe_outliers(table, held.table[name], ends[name].to_list()) for name in columns)
    found = list(filter(None, described))
    if not found:
        return []
    message = (
        f"A few values lie far from all the rest: {listing(found, 4)}. If they are glitches or stand for "
        '"no value", empty those cells.'
    )
    return [Note("outliers", message)]


def _describe_outliers(table: pl.LazyFrame, held: pl.Series, ends: list[float]) -> str | None:
    """`ends` are the column's least and greatest values in the whole log."""
    if (rows := held.count()) < _FEWEST_ROWS:
        return None
    sample = np.sort(held.drop_nulls().to_numpy()[:: max(rows // _SAMPLE_ROWS, 1)].astype(float))
    usual, value = float(sample[len(sample) // 2]), pl.col(held.name).cast(pl.Float64)
    # Most columns have nothing so far out, and need not be ranked.
    spread = max(abs(usual) / 2, np.quantile(np.abs(sample - usual), 0.75, method="nearest"))
    if all(abs(end - usual) <= _TIMES_FURTHER * spread for end in ends):
        return None
    most = min(max(int(rows * _OUTLIER_SHARE), min(_FEW_OUTLIERS, rows // 5)), _MOST_OUTLIERS)
    furthest = table.select("episode", "step", value=value, distance=(value - usual).abs()).drop_nulls()
    furthest_rows = furthest.top_k(most + 1, by="distance").sort("distance", descending=True).collect()
    rest = pl.col("distance").shift(-1).clip(abs(usual) / 2)
    gaps = (
        furthest_rows.select((pl.col("distance") > _TIMES_FURTHER * rest) & (rest > 0)).to_series().arg_true()
    )
    if gaps.is_empty():
        return None
    episode, step, wild, _ = furthest_rows.row(0)
    return (
        f'"{held.name}" is usually about {usual:,.4g}, but in {counted(gaps[-1] + 1, "row")} as far off as '
        f'{wild:,.10g} (episode "{episode}", step {step})'
    )


def _find_duplicate_episodes(plays: Plays) -> list[Note]:
    """Find the same play under two episode names."""
    actions = plays.table.select("seat", *plays.spec.columns("act"))
    order, bounds = plays.stints
    changed = np.zeros(len(plays))
    changed[runs(actions.hash_rows().to_numpy()[order])[:-1]] = 1
    changed[bounds[:-1]] = 0
    eventful = np.bincount(plays.episode_index[order], changed) >= _FEWEST_CHANGES

    # The observations are many, so they are compared only where the actions are the same.
    table = plays.table.select("episode", *actions.columns).filter(eventful[plays.episode_index])
    suspects = [episode for group in _group_equal_episodes(table) for episode in group]
    seen = [*plays.spec.columns("obs"), *(items.column for items in plays.spec.lists)]
    table = plays.table.select(*table.columns, *plays.spec.columns("setup"), *seen)
    groups = _group_equal_episodes(table.filter(pl.col("episode").is_in(suspects))) if suspects else []
    if not groups:
        return []
    copies = sum(len(group) - 1 for group in groups)
    sets = (listing((f'"{episode}"' for episode in group), 4).replace('", "', '" = "') for group in groups)
    message = (
        f"{counted(copies, 'episode repeats', 'episodes repeat')} another step for step: {listing(sets, 5)}. "
        "A held-out copy of what was learnt from makes a clone look better than it is. Keep one of each."
    )
    return [Note("duplicate-episodes", message)]


def _group_equal_episodes(table: pl.DataFrame) -> list[list[str]]:
    """The sets of episodes whose rows are the same, in the same order."""
    placed = table.with_columns(pl.int_range(pl.len()).over("episode").alias("place"))
    hashes = table.select("episode", hash=placed.drop("episode").hash_rows())
    digests = hashes.group_by("episode", maintain_order=True).agg(pl.col("hash").bitwise_xor())
    groups = digests.group_by("hash", maintain_order=True).agg("episode")["episode"]
    return groups.filter(groups.list.len() > 1).to_list()


def _find_little_data(plays: Plays | StreamedPlays) -> list[Note]:
    """Bots count only where there is nobody else."""
    table = scan(plays)
    is_own = pl.all_horizontal(pl.col(column).is_not_null() for column in plays.spec.columns("act"))
    is_own &= pl.col("by").is_null() if "by" in table.collect_schema() else True
    each = table.group_by("player", is_bot=pl.col("kind") == "bot").agg(own=is_own.sum())
    cloned = each.collect(engine="streaming").filter(pl.col("is_bot") == pl.col("is_bot").all())
    few = sorted(cloned.filter(pl.col("own") < _FEWEST_DECISIONS).select("own", "player").iter_rows())
    if not few:
        return []
    message = (
        f"{counted(len(few), 'player has', 'players have')} fewer than {_FEWEST_DECISIONS} decisions: "
        f"{listing(f'{name} ({count})' for count, name in few)}. That is too little to learn a style from, "
        "or to measure a clone on. Record more of their play, or use the population's clone for them."
    )
    return [Note("little-data", message)]
