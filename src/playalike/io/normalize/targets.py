"""Finds the controls that pick one of a list's items, by its id or by its position."""

import re
from collections import Counter
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playalike.core.encoding.list_columns import explode_items, spell_ids
from playalike.core.schema.lists import rank_within
from playalike.core.spec import Target, Value
from playalike.io import cells
from playalike.io.names import split_words, word_set
from playalike.io.normalize.fields import Overrides
from playalike.io.normalize.lists import ListLayout
from playalike.io.normalize.rows import Rows

_PICKING_WORDS = word_set("target aim lock locked focus victim select selected pick picked")
_PLACE_WORDS = _PICKING_WORDS | {"index", "idx", "slot", "card", "play", "choice"}
_COUNT_WORDS = {"count", "num", "n", "many", "amount"}
_FEWEST_MISSES = 10
_STALE_SHARE = 0.1
"""A thing may be gone by the time that the input is logged."""
_STRAY_SHARE = 0.01
_STRAYS_KEPT = 8


class TargetLayout(NamedTuple):
    column: str
    """The list's."""
    id: str | None
    first_place: int | None
    none: Value | None = None


class _Evidence(NamedTuple):
    hits: int
    stale: int
    """Values that name a thing of some other row."""
    strays: Counter[Any]
    """The commonest values that name no thing at all, and under "" the other words that do not."""
    chance_misses: int
    """How many of the hits would miss in an unrelated row."""
    some: frozenset[str]


def normalize_targets(
    rows: Rows, lists: dict[str, ListLayout], overrides: Overrides
) -> dict[str, TargetLayout]:
    targets = {}
    for column in rows.columns("act.") if lists else ():
        stored = rows.stored.get(column, ())
        known = next((field for field in stored if isinstance(field, Target)), None)
        # Short recordings may each be too little to tell, and then disagree on the control's values.
        if column in overrides.named or (len(stored) == 1 and known is None):
            continue
        values = _cast_picks(rows, column)
        if known is not None and f"obs.{known.of}" in lists:
            targets[column] = TargetLayout(f"obs.{known.of}", None, known.first_place, known.none)
        elif values is not None and (picking := _find_target(rows, column, values, lists)):
            targets[column] = picking
            by = "id" if picking.first_place is None else "place"
            rows.note(
                "target-control",
                f"{rows.label(column)} is read as picking one of {rows.label(picking.column)} by its {by}. "
                "If it does not, name it in --choice or --number.",
            )
        if column in targets and values is not None:
            rows.put(**{column: values})
    return targets


def _cast_picks(rows: Rows, column: str) -> pl.Series | None:
    """Cast to whole numbers or text. None if there are fractions or flags, which cannot pick an item."""
    values = rows[column]
    if values.dtype == pl.Boolean:
        return None
    numbers = cells.as_numbers(values)
    whole = numbers.cast(pl.Int64, strict=False)
    has_words = column in rows.text_columns or (
        values.dtype == pl.String and numbers.count() < values.count()
    )
    if rows.whole_log.anywhere(("picks words", column), has_words and values.count()):
        return cells.as_text(values)
    return None if rows.whole_log.anywhere(("picks reals", column), (whole != numbers).any()) else whole


def _find_target(
    rows: Rows, column: str, values: pl.Series, lists: dict[str, ListLayout]
) -> TargetLayout | None:
    # In `target_id` the last word is "target", and in `target_speed` it is not.
    words = set([word for word in split_words(column) if word != "id"][-1:])
    for name, listed in lists.items():
        owners, items = explode_items(rows[name])
        noun = (split_words(name) or [""])[-1]
        names_list = bool(words & {noun, noun.removesuffix("s"), noun.removesuffix("ies") + "y"})
        ways = [(TargetLayout(name, id_, None), items[id_]) for id_ in listed.ids]
        if (
            values.dtype.is_integer()
            and (names_list or words & _PLACE_WORDS)
            and _COUNT_WORDS.isdisjoint(split_words(column))
        ):
            places = pl.Series(rank_within(owners))
            ways += [(TargetLayout(name, None, first), places + first) for first in (0, 1)]
        for picking, ids in ways:
            is_named = picking.first_place is None and (names_list or bool(words & _PICKING_WORDS))
            rule = partial(_judge, picking, is_named)
            if found := rows.whole_log.reduce(("picks", column, picking), rule, _survey(values, owners, ids)):
                return found
    return None


def _survey(values: pl.Series, owners: Any, ids: pl.Series) -> _Evidence:
    there = pl.DataFrame({"row": owners, "id": spell_ids(ids)})
    picked = pl.DataFrame(
        {"row": np.arange(len(values)), "id": spell_ids(values), "value": values}
    ).drop_nulls()
    known = picked.join(there, on="id", how="semi")
    hits = known.join(there, on=["row", "id"], how="semi", maintain_order="left")
    unrelated = hits.with_columns(pl.col("row").shuffle(seed=0))
    strays = picked.join(there, on="id", how="anti")["value"].value_counts(sort=True, name="times")
    rare = strays[_STRAYS_KEPT:]
    rare_words = rare.filter(~rare["value"].cast(pl.String).str.contains(r"\d"))["times"].sum()
    return _Evidence(
        hits.height,
        known.height - hits.height + int(rare["times"].sum()) - int(rare_words),
        Counter(dict(strays.head(_STRAYS_KEPT).iter_rows()) | {"": rare_words}),
        unrelated.join(there, on=["row", "id"], how="anti").height,
        frozenset(hits["id"].unique().head(3)),
    )


def _judge(picking: TargetLayout, is_named: bool, parts: list[_Evidence]) -> TargetLayout | None:
    hits, stale = sum(part.hits for part in parts), sum(part.stale for part in parts)
    chance_misses = sum(part.chance_misses for part in parts)
    strays = sum((part.strays for part in parts), Counter[Any]())
    # What looks like an id is one of a thing that is gone, unless it is as common as a word for none.
    nones = [
        value
        for value in sorted(strays, key=str)
        if value != "" and (not _is_like_id(value) or strays[value] > _STALE_SHARE * hits)
    ]
    none = max(nones, key=strays.__getitem__, default=None)
    del strays[none]
    stale += sum(times for value, times in strays.items() if _is_like_id(value))
    # Several words that name nothing are other actions, which a target has no room for.
    others = sum(times for value, times in strays.items() if not _is_like_id(value))
    if not hits or others > _STRAY_SHARE * hits:
        return None
    some = frozenset[str]().union(*(part.some for part in parts))
    if is_named and not some <= {"0", "1"}:
        fits = stale <= 2 * _STALE_SHARE * hits
    else:
        share = _STALE_SHARE if picking.first_place is None else _STRAY_SHARE
        fits = len(some) >= 3 and chance_misses >= _FEWEST_MISSES and stale <= share * chance_misses
    return picking._replace(none=none) if fits else None


def _is_like_id(value: object) -> bool:
    return re.match(r"[^-]*[1-9]|.+-.*\d", str(value)) is not None
