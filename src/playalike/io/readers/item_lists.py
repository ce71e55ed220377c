"""Decides whether a nested value is a list of items, which stays in one cell as JSON, or has fixed parts.

A position, or a list with an entry for each seat, has fixed parts. Those are flattened into columns.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

import polars as pl

from playalike.core.plays import KEY_COLUMNS, OPTIONAL_COLUMNS
from playalike.core.schema.lists import MOST_SLOTS
from playalike.core.schema.nested import DEEPEST, flatten, flatten_items, parse_place
from playalike.io import limits
from playalike.io.names import fold_name, match_names, select_names
from playalike.io.options import LogOptions

MOST_EXAMPLES = 256
_NUMBERED = re.compile(r"(\D*?)(\d{1,30})")
_HASH = re.compile(r"[\da-f-]{8,}", re.IGNORECASE)
_FEW_KEYS = 8
_NAMING = (*KEY_COLUMNS, *OPTIONAL_COLUMNS, "key", "event")
_OTHER_ROLES = ("act", "after", "setup", "legal")


def may_be_list(name: str, options: LogOptions | None) -> bool:
    """Only an observation may be a list, and not if an option names its parts, as `players.#` does."""
    if options is None or fold_name(name) == "obs":
        return False
    path, is_observed = name.split("."), False
    for option, pattern in _list_patterns(options):
        parts = pattern.split(".")
        overlaps = all(map(_fits, parts, path))
        rest = parts[len(path) :]
        if option in ("choice", "number"):
            if overlaps and rest and (rest[0].isdigit() or (rest[0] == "*" and rest[1:])):
                return False
        elif option == "observe" and not (overlaps and rest):
            is_observed |= overlaps and "*" not in pattern
        elif overlaps or match_names(pattern, [name, f"{name}.0"]):
            return False
    return is_observed or fold_name(path[0]) not in _OTHER_ROLES


def names_controls(name: str, options: LogOptions | None) -> bool:
    """Such a list gets one empty column if it never has an item, since it may be of keys and none is held."""
    if options is None:
        return False
    return fold_name(name).startswith("act.") or any(
        select_names(each, [f"{name}.0"]) for each in options.action
    )


def holds_items(examples: Sequence[Any]) -> bool:
    """`examples` are a field's lists or objects: one for each length, or for each set of keys."""
    maps = [example for example in examples if isinstance(example, dict)]
    lists = [example for example in examples if isinstance(example, list)]
    return _is_keyed(maps) or _is_uneven(lists)


def may_be_keyed(dtype: pl.Struct) -> bool:
    """Whether these could be all the keys that a map ever has."""
    is_records = all(isinstance(field.dtype, pl.Struct) for field in dtype.fields)
    return is_records or all(parse_place(field.name) or _is_id(field.name) for field in dtype.fields)


def dump_items(things: Any) -> str:
    """A map becomes a list of records that have their keys."""
    return json.dumps(flatten_items(things) if isinstance(things, dict) else things, default=str)


def outline(record: Any, deepest: int = DEEPEST) -> dict[str, Any]:
    """A record's values by flat name, where all the things of a list share their names, as in `foes[].x`."""
    values: dict[str, Any] = {}
    for name, value in flatten(record, _is_records, deepest).items():
        if isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                parts = flatten(item, deepest=deepest).items()
                values |= {f"{name}[].{field}": part for field, part in parts if part is not None}
        else:
            values[name] = value
    return values


def _is_records(value: Any) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, dict) for item in value)
    return all(isinstance(item, dict) for item in value.values()) and _is_keyed([value])


def _list_patterns(options: LogOptions) -> Iterator[tuple[str, str]]:
    for option in _NAMING:
        yield from ((option, part.strip()) for part in (getattr(options, option) or "").split(",") if part)
    for option in ("action", "observe", "after", "setup", "legal", "choice", "number"):
        yield from ((option, pattern.rpartition("=")[2]) for pattern in getattr(options, option))


def _fits(pattern: str, part: str) -> bool:
    return fnmatchcase(fold_name(part), fold_name(pattern.replace("#", "0")).replace("[", "[[]")) or (
        "#" in pattern
        and fnmatchcase(fold_name(re.sub(r"\d+", "0", part)), fold_name(pattern.replace("#", "0")))
    )


def _is_uneven(lists: list[list[Any]]) -> bool:
    lengths = set(map(len, lists))
    items = [item for each in lists for item in each if item is not None]
    if records := [item for item in items if isinstance(item, dict)]:
        return len(lengths) > 1 or max(lengths) * max(map(len, records)) > limits.LIST_ITEMS
    if all(isinstance(item, int | float) for item in items):
        # Two lengths are a vector that is sometimes empty, or that gained a number.
        return len(lengths) > 2 or lengths == {0, 1}
    # In a tuple such as ["onion", 3, 13], each place has a meaning.
    is_tuple = any(
        len({type(item) for item in each if item is not None} - {int, float}) == 1
        and isinstance(each[-1], int | float)
        for each in lists
        if len(each) > 1
    )
    return len(lengths) > 1 and not (is_tuple and len(lengths) <= 2)


def _is_keyed(maps: list[dict[Any, Any]]) -> bool:
    """Whether the keys are coordinates or ids, and not the names of fields."""
    sets = {frozenset(str(key) for key, value in each.items() if value is not None) for each in maps}
    keys = frozenset[str]().union(*sets)
    if not keys:
        return False
    values = [value for each in maps for value in each.values() if value is not None]
    is_records, longest = all(isinstance(value, dict) for value in values), max(map(len, sets))
    if all(map(parse_place, keys)):
        return len(sets) > 1 or (is_records and longest <= MOST_SLOTS)
    if not all(isinstance(value, dict | list) for value in values):
        return all(map(_is_id, keys)) and len(keys) > max(2 * longest, MOST_SLOTS)
    if all(key.isdigit() for key in keys):
        return len(sets) > 1 or not _are_small(keys)
    if all(map(_HASH.fullmatch, keys)):
        return True
    numbered = [_NUMBERED.fullmatch(key) for key in keys]
    if all(numbered) and len({found[1] for found in numbered if found}) == 1:
        return len(keys) > longest or not _are_small([found[2] for found in numbered if found])
    is_alike = is_records and bool(set.intersection(*map(set, values)))
    return is_alike and len(keys) > max(2 * longest, _FEW_KEYS)


def _is_id(key: str) -> bool:
    return bool(_NUMBERED.fullmatch(key) or _HASH.fullmatch(key))


def _are_small(numbers: Collection[str]) -> bool:
    """Whether the numbers are as small as those of seats or slots."""
    return max(map(float, numbers)) <= max(len(numbers), _FEW_KEYS)
