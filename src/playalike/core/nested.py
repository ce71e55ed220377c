"""A nested record under flat names: `{"pos": {"x": 1}, "vel": [2, 3]}` has `pos.x`, `vel.0` and `vel.1`."""

import re
from collections.abc import Container, Mapping
from typing import Any

import numpy as np

VALUE = "value"
"""The field of an item that is a bare value, such as a card in a hand."""
KEY = "key"
"""The field of an item that holds its key in a map. A key that is a place also gives `key.0`, `key.1`."""

_SEQUENCES = (list, tuple, np.ndarray)
_SCALARS = frozenset({str, int, float, bool, type(None)})
_NUMBER = r"-?\d+(?:\.\d+)?"
_PLACE = re.compile(rf"[(\[]?\s*({_NUMBER})\s*[,;:_x ]\s*({_NUMBER})(?:\s*[,;:_x ]\s*({_NUMBER}))?\s*[)\]]?")


def flatten(record: Any, whole: Container[str] = (), prefix: str = "") -> dict[str, Any]:
    """Every value in a record, by its flat name. The parts named in `whole` are kept as they are."""
    flat: dict[str, Any] = {}
    for key, value in record.items() if isinstance(record, Mapping) else enumerate(record):
        name = f"{prefix}{key}"
        if type(value) in _SCALARS or name in whole:
            flat[name] = value
        elif isinstance(value, np.generic | np.ndarray) and not value.ndim:
            flat[name] = value.item()
        elif isinstance(value, (Mapping, *_SEQUENCES)):
            flat |= flatten(value, whole, f"{name}.")
        else:
            flat[name] = value
    return flat


def is_collection(value: object) -> bool:
    return isinstance(value, (Mapping, set, frozenset, *_SEQUENCES))


def flatten_items(things: Any) -> list[dict[str, Any]]:
    """The things in a list, or in a map keyed by places or ids, each as a flat record."""
    if isinstance(things, Mapping):
        return [_key_fields(key) | _item(thing) for key, thing in things.items() if thing is not None]
    return [_item(thing) for thing in things if thing is not None]


def parse_place(key: object) -> list[int | float] | None:
    """The coordinates in a key such as "3,1" or "(3, 1)"."""
    found = _PLACE.fullmatch(str(key))
    return None if found is None else [float(x) if "." in x else int(x) for x in found.groups() if x]


def _item(thing: Any) -> dict[str, Any]:
    return flatten(thing if isinstance(thing, (Mapping, *_SEQUENCES)) else {VALUE: thing})


def _key_fields(key: object) -> dict[str, Any]:
    return flatten({KEY: parse_place(key) or ()}) | {KEY: str(key)}
