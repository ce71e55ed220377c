"""Finds the fields that only identify a list's items. Nothing is learnt from those."""

import re
from functools import partial
from typing import NamedTuple

import polars as pl

from playalike.core.schema.nested import KEY
from playalike.io.names import split_words
from playalike.io.normalize.rows import Rows

ROW, MOMENT = "_row", "_moment"
"""Of an item: its row in the log, and a count of the rows in the order of play that skips between stints."""

_ID_WORDS = {"id", "uid", "uuid", "guid", "eid", "oid", "netid", "handle", "serial"}
_LABEL_WORDS = {"name", "tag", "label", "key", "index", "idx", "ref", "entity", "number", "num", "no"}
_INSTANCE_WORDS = {"instance", "entity", "ent", "net", "network", "unique", "object", "obj", "actor", "unit"}
_KIND_WORDS = {"type", "kind", "class", "team", "card", "item", "weapon", "prefab", "def", "model", "species"}
_KIND_WORDS |= {"sprite", "anim", "animation", "state", "spell", "faction", "template", "character", "tile"}
_MEASURE_WORDS = {"x", "y", "z", "pos", "position", "loc", "location", "coord", "row", "col", "hp", "health"}
_MEASURE_WORDS |= {"time", "tick", "frame", "at", "price", "cost", "value", "score", "dist", "distance"}
_MANY = 64
_FEWEST_PAIRS = 20
_DUPLICATE_SHARE = 0.02
_HASH_SIZE = 1e6
_SERIAL = r"^(?:.*[^\W\d_]{3}.?.?\d+\)?|[\da-fA-F-]{8,})$"


class _Evidence(NamedTuple):
    pairs: int
    """Items that have another before them in their row."""
    duplicates: int
    """Items whose value another in their row has too."""
    some: frozenset[object]
    longest: int
    arrivals: int
    """Values that appear in a row, and were not in the one before."""
    rises: int
    """Arrivals above every value before them in their stint."""
    stays: int
    look_like_ids: bool
    is_text: bool


def is_named_id(field: str) -> bool:
    """`id`, `instanceID` or `net_id`, but not `type_id`, or the id of a part such as `weapon.id`."""
    words = split_words(field)
    return field == KEY or (bool(words) and words[-1] in _ID_WORDS and _INSTANCE_WORDS.issuperset(words[:-1]))


def is_named_label(field: str) -> bool:
    words = split_words(field)
    return bool(words) and words[-1] in _ID_WORDS | _LABEL_WORDS and _KIND_WORDS.isdisjoint(words)


def is_id(items: Rows, column: str, field: str) -> bool:
    """`items` has a row for each item, with `ROW` and `MOMENT`."""
    if is_named_id(field):
        known = items.table.select(ROW, value=items[column]).drop_nulls()
        some = set(known["value"].unique().head(_MANY + 1))
        evidence = known.height, known.height - known.n_unique(), some
        return not items.whole_log.reduce(("kinds", column), _are_kinds, evidence)
    words = split_words(field)
    is_measure = not words or words[-1].isdigit() or not _MEASURE_WORDS.isdisjoint(words)
    if (is_measure and not is_named_label(field)) or not _KIND_WORDS.isdisjoint(words):
        return False
    values = items[column]
    if items.whole_log.anywhere(("no id", column), values.count() and not _may_be_ids(values)):
        return False
    return items.whole_log.reduce(("id", column), partial(_is_id, field), _survey(items.table, column))


def _are_kinds(parts: list[tuple[int, int, set[object]]]) -> bool:
    """Whether an `id` says what an item is, as when two potions both have the id "potion"."""
    count, duplicates = sum(part[0] for part in parts), sum(part[1] for part in parts)
    return duplicates > _DUPLICATE_SHARE * count and len(set().union(*(part[2] for part in parts))) <= _MANY


def _may_be_ids(values: pl.Series) -> bool:
    return values.dtype == pl.String or values.dtype.is_integer()


def _survey(table: pl.DataFrame, column: str) -> _Evidence:
    value, moment = pl.col("value"), pl.col(MOMENT)
    table = table.select(ROW, MOMENT, value=table[column]).drop_nulls()
    if table.is_empty():
        return _Evidence(0, 0, frozenset(), 0, 0, 0, 0, True, False)
    is_text, distinct = table["value"].dtype == pl.String, table["value"].unique()
    rows = table.group_by(MOMENT).agg(pl.len(), top=value.max()).sort(MOMENT)
    earlier = table.select(moment + 1, value)
    stint = (moment.diff() != 1).fill_null(True).cum_sum()
    tops = rows.select(moment + 1, top=pl.col("top") if is_text else pl.col("top").cum_max().over(stint))
    later = table.join(tops, on=MOMENT)
    arrivals = later.join(earlier, on=[MOMENT, "value"], how="anti")
    return _Evidence(
        pairs=table.height - rows.height,
        duplicates=table.height - table.n_unique([ROW, "value"]),
        some=frozenset(distinct.head(_MANY + 1)),
        longest=rows.select(pl.max("len")).item(),
        arrivals=arrivals.height,
        rises=arrivals.filter(value > pl.col("top")).height,
        stays=later.height - arrivals.height,
        look_like_ids=(distinct.str.contains(_SERIAL) if is_text else distinct.abs() >= _HASH_SIZE).all(),
        is_text=is_text,
    )


def _is_id(field: str, parts: list[_Evidence]) -> bool:
    pairs, duplicates, arrivals, rises, stays = (
        sum(getattr(part, name) for part in parts)
        for name in ("pairs", "duplicates", "arrivals", "rises", "stays")
    )
    distinct = len(frozenset[object]().union(*(part.some for part in parts)))
    ends_in_id = split_words(field)[-1] in _ID_WORDS
    if duplicates or pairs < _FEWEST_PAIRS:
        # Such as `owner_id`, which points at some other thing.
        return ends_in_id and distinct > _MANY // 2
    is_replaced = distinct > min(max(part.longest for part in parts), _MANY)
    if ends_in_id or (is_replaced and stays > arrivals and all(part.look_like_ids for part in parts)):
        return True
    if any(part.is_text for part in parts):
        return distinct > _MANY and stays > arrivals and _is_numbered(parts)
    is_counter = arrivals >= 5 and rises >= 0.9 * arrivals and stays > arrivals
    return is_counter or (is_named_label(field) and is_replaced)


def _is_numbered(parts: list[_Evidence]) -> bool:
    """Whether all have a digit, as "e17" does and the names of many kinds of card do not."""
    return all(re.search(r"\d", str(value)) for part in parts for value in part.some)
