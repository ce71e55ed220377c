"""Makes a button of each key, from key-down and key-up events or from lists of the keys held."""

from collections import defaultdict
from itertools import combinations, pairwise

import polars as pl

from playalike.core.errors import InputError, counted
from playalike.io import cells, limits
from playalike.io.cells import quote
from playalike.io.errors import NoDecisionsError
from playalike.io.names import split_words
from playalike.io.normalize.reducer import sorted_union
from playalike.io.normalize.rows import FILE, LINE, Rows
from playalike.io.normalize.steps import STINT

_KEY_WORDS = {"key", "keycode", "code", "button", "input", "control"}
_EVENT_WORDS = {"event", "type", "state", "action", "pressed", "down", "phase", "edge"}
_DOWN = ("down", "press", "pressed", "started", "performed", "repeat", "hold", "held", "on", "true", "1")
_UP = ("up", "release", "released", "canceled", "cancelled", "off", "false", "0")
_SAMPLE_ROWS = 10_000


def find_event_columns(table: pl.DataFrame) -> dict[str, str]:
    """The columns for `key` and `event`, if the table has the usual shape of a log of key events."""
    for event in (name for name in table.columns if _EVENT_WORDS & set(split_words(name))):
        if table[event].dtype.is_nested():
            continue
        sample = table.head(_SAMPLE_ROWS)
        for key in (
            name for name in table.columns if name != event and _KEY_WORDS & set(split_words(name)[-1:])
        ):
            if table[key].dtype.is_nested():
                continue
            # Rows with no key, such as a mouse's movements, may well be the most.
            has_key = sample[key].ne("") if sample[key].dtype == pl.String else sample[key].is_not_null()
            rows = pl.DataFrame({"key": cells.as_text(sample[key]), "event": cells.as_text(sample[event])})
            rows = rows.filter(has_key).drop_nulls("event").with_columns(down=_is_down(pl.col("event")))
            known = rows.drop_nulls("down")
            if known["down"].n_unique() == 2 and 2 * len(known) > len(rows) and _are_edges(known):
                return {"key": key, "event": event}
    return {}


def _are_edges(events: pl.DataFrame) -> bool:
    """Tell key events from a flag that is logged every tick, which often has two releases in a row."""
    if not events["event"].str.to_lowercase().is_in(["0", "1", "false", "true"]).all():
        return True
    releases = events.with_columns(before=pl.col("down").shift().over("key")).filter(~pl.col("down"))
    return bool(2 * (~releases["before"]).sum() <= len(releases))


def spread_keys(rows: Rows) -> None:
    """Give each row the state of every key after its event. Rows with no key only carry observations."""
    down = _is_down(pl.col("event"))
    rows.refuse(
        "event",
        pl.col("key").is_not_null() & down.is_null(),
        lambda row: f"{quote(row['event'] or '')} in {rows.label('event')} is neither down nor up.",
    )
    keys = rows.whole_log.distinct("keys", rows["key"].drop_nulls().unique())
    if not 0 < len(keys) <= limits.KEYS:
        raise InputError(
            f"{rows.sheets[0].name}: {rows.label('key')} has {counted(len(keys), 'key')}, and there must be "
            f"from 1 to {limits.KEYS}. Name the right column with --key."
        )
    held = {
        f"act.{key}": pl.when(pl.col("key") == key).then("_down").forward_fill().over(STINT).fill_null(False)
        for key in keys
    }
    table = rows.table.sort("time" if "time" in rows else "step", FILE, LINE).with_columns(_down=down)
    rows.table = table.with_columns(**held).drop("key", "event", "_down")


def _is_down(event: pl.Expr) -> pl.Expr:
    """True for `down`, `KEY_DOWN`, `mousePressed` and the like; null for what is neither down nor up."""
    word = event.str.to_lowercase().str.replace_all(r"^\s*(key|button|mouse|btn)|[\s_-]", "")
    meanings = {**dict.fromkeys(_DOWN, True), **dict.fromkeys(_UP, False)}
    return word.replace_strict(meanings, default=None, return_dtype=pl.Boolean)


def spread_held_keys(rows: Rows) -> tuple[str, ...]:
    """Replace each list of held keys with a button for each key, and return the lists' names.

    Read by position, a shorter list would count as missing input, and never be learnt from.
    """
    known = [f"act.{name}" for sheet in rows.sheets if sheet.spec for name in sheet.spec.held]
    lists = defaultdict(list)
    for column in rows.columns("act."):
        stem, _, index = column.rpartition(".")
        if index.isdigit() and stem != "act":
            lists[stem].append(column)
    for stem, columns in lists.items():
        if columns != [f"{stem}.{index}" for index in range(len(columns))] or len(columns) > limits.KEYS:
            continue
        items = [rows[column] for column in columns]
        is_open = stem in known or columns[0] not in rows.stored
        if is_open and len(items) == 1 and not rows.whole_log.anywhere(("any key", stem), items[0].count()):
            _drop_empty_list(rows, stem)
        elif is_open and (keys := _find_keys(rows, stem, items, stem in known)):
            rows.table = rows.table.drop(columns)
            for key in keys:
                held = [item.eq_missing(key) for item in items]
                held += [rows[name] for name in rows.columns(f"{stem}.{key}") if name == f"{stem}.{key}"]
                rows.put(**{f"{stem}.{key}": pl.any_horizontal(held)})
            known.append(stem)
            name = stem.removeprefix("act.")
            rows.note("held-keys", f'"{name}" is read as a list of the keys held, and each is a button.')
    # A file in which a key was never held has no column for it.
    buttons = (rows[name] for stem in set(known) for name in rows.columns(f"{stem}."))
    rows.put(**{each.name: each.fill_null(False) for each in buttons if each.dtype == pl.Boolean})
    return tuple(sorted({stem.removeprefix("act.") for stem in known}))


def _drop_empty_list(rows: Rows, stem: str) -> None:
    said = f'"{stem.removeprefix("act.")}" is empty in every row'
    rows.drop(f"{stem}.0")
    if not rows.columns("act.") and "key" not in rows:
        raise NoDecisionsError(f"{rows.sheets[0].name}: {said}, so nothing was played.")
    if not rows.columns(f"{stem}."):
        rows.note("empty-column", f"{said}, and is not used.")


def _find_keys(rows: Rows, stem: str, items: list[pl.Series], is_known: bool) -> list[str]:
    """The keys in these columns, if they are lists of varying length that hold no word twice."""
    whole_log = rows.whole_log
    if any(item.dtype != pl.String for item in items):
        return []
    if not whole_log.anywhere(("short lists", stem), is_known or items[-1].has_nulls()):
        return []
    has_holes = any((first.is_null() & second.is_not_null()).any() for first, second in pairwise(items))
    if whole_log.anywhere(
        ("no set", stem), has_holes or any((a == b).any() for a, b in combinations(items, 2))
    ):
        return []
    keys = pl.concat(items).drop_nulls().unique().head(limits.KEYS + 1)
    return whole_log.reduce(("held keys", stem), _keep_if_words, set(keys))


def _keep_if_words(parts: list[set[str]]) -> list[str]:
    keys = sorted_union(parts)
    is_words = pl.Series(keys, dtype=pl.String).cast(pl.Float64, strict=False).count() * 2 < len(keys)
    return keys if is_words and len(keys) <= limits.KEYS else []
