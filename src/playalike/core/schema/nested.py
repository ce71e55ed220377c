"""A nested record under flat names: `{"pos": {"x": 1}, "vel": [2, 3]}` has `pos.x`, `vel.0` and `vel.1`."""

import ast
import json
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from playalike.core.errors import InputError

VALUE = "value"
"""The field of an item that is a bare value, such as a card in a hand."""
KEY = "key"
"""The field of an item that holds its key in a map. A key that is a place also gives `key.0`, `key.1`."""

ABSENT, MISSING = object(), object()
"""What `look_up` finds where a whole part such as a held object is left out, and where only the name is."""
DEEPEST = 32

# `dict` comes first because the abstract class is slow to check.
_MAPS = (dict, Mapping)
_NESTS = (dict, list, tuple, np.ndarray, Mapping)
_SCALARS = frozenset({str, int, float, bool, type(None)})
_NUMBER = r"-?\d+(?:\.\d+)?"
_PLACE = re.compile(rf"[(\[]?\s*({_NUMBER})\s*[,;:_x ]\s*({_NUMBER})(?:\s*[,;:_x ]\s*({_NUMBER}))?\s*[)\]]?")


def flatten(record: Any, keep: Callable[[Any], bool] | None = None, deepest: int = DEEPEST) -> dict[str, Any]:
    """Every value in a record, by its flat name. Lists and maps that `keep` accepts stay as they are."""
    flat: dict[str, Any] = {}

    def add(part: Any, prefix: str, depth: int) -> None:
        for key, value in part.items() if isinstance(part, _MAPS) else enumerate(part):
            name = f"{prefix}{key}"
            if type(value) in _SCALARS:
                flat[name] = value
            elif isinstance(value, np.generic | np.ndarray) and not value.ndim:
                flat[name] = value.item()
            elif not isinstance(value, _NESTS) or (keep and keep(value)):
                flat[name] = value
            elif depth == deepest:
                raise InputError(f'"{name}" is nested more than {deepest} deep.')
            else:
                add(value, f"{name}.", depth + 1)

    add(record, "", 1)
    return flat


def unflatten(flat: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `flatten`. Parts that are numbered from 0 become lists."""
    record: dict[str, Any] = {}
    groups: dict[str, dict[str, Any]] = {}
    for name, value in flat.items():
        head, _, rest = name.partition(".")
        if head and rest and head not in flat:
            record[head] = None
            groups.setdefault(head, {})[rest] = value
        else:
            record[name] = value
    for head, group in groups.items():
        part, places = unflatten(group), [str(place) for place in range(len(group))]
        record[head] = (
            [part[place] for place in places[: len(part)]] if set(part) == set(places[: len(part)]) else part
        )
    return record


def look_up(record: Any, name: str, depth: int = 0, in_list: bool = False) -> Any:
    """The value with a flat name, or else `ABSENT` or `MISSING`."""
    if isinstance(record, _MAPS):
        if name in record:
            return record[name]
        start, found = 0, ABSENT if in_list or (depth and "." in name) else MISSING
        while (start := name.find(".", start) + 1) > 0:
            if (head := name[: start - 1]) in record:
                found = look_up(record[head], name[start:], depth + 1, in_list)
                if found is not MISSING:
                    return found
        head, _, rest = name.partition(".")
        if head.isdecimal() and int(head) in record:
            return look_up(record[int(head)], rest, depth + 1, in_list) if rest else record[int(head)]
        return found
    if not is_collection(record):
        return None if record is None else MISSING
    head, _, rest = name.partition(".")
    if not head.isdecimal():
        # The keys that are held, each of which is a button.
        return name in record if all(isinstance(key, str) for key in record) and "#" not in head else MISSING
    if isinstance(record, set | frozenset) or int(head) >= len(record):
        return ABSENT
    return look_up(record[int(head)], rest, depth + 1, True) if rest else record[int(head)]


def is_collection(value: object) -> bool:
    return isinstance(value, (*_NESTS, set, frozenset))


def flatten_items(things: Any) -> list[dict[str, Any]]:
    """The things in a list, or in a map keyed by places or ids, each as a flat record."""
    if isinstance(things, Mapping):
        return [key_fields(key) | _item(thing) for key, thing in things.items() if thing is not None]
    return [_item(thing) for thing in things if thing is not None]


def parse_place(key: object) -> list[int | float] | None:
    """The coordinates in a key such as "3,1" or "(3, 1)"."""
    found = _PLACE.fullmatch(str(key))
    return None if found is None else [float(x) if "." in x else int(x) for x in found.groups() if x]


def _item(thing: Any) -> dict[str, Any]:
    return flatten(thing if isinstance(thing, _NESTS) else {VALUE: thing})


def key_fields(key: object) -> dict[str, Any]:
    return {KEY: str(key)} | flatten({KEY: parse_place(key) or ()})


def parse_things(text: str) -> Any:
    """The list or object in a cell, as JSON or as Python prints it. None if it holds neither."""
    for parse in (json.loads, ast.literal_eval):
        try:
            things = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return things if isinstance(things, list | dict) else None
    return None
