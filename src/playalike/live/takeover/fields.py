"""A game's own JSON as flat fields, named as a log's are (`stick.0`), and back again."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from playalike.core.errors import InputError
from playalike.core.spec import Choice, Field, Number, Spec
from playalike.formats import cells
from playalike.live.takeover.protocol import Fields

MOST_FIELDS, DEEPEST = 1024, 8
_NESTS = frozenset((dict, list))
_ROLES = {"act": "controls", "obs": "observations", "after": "afters", "setup": "setups"}


def as_recorded(names: list[str]) -> list[str]:
    """Players' names as a log gives them back, so that the index and the recordings agree."""
    tidied: list[str] = cells.tidied(pl.Series(names, dtype=pl.String)).to_list()
    if not all(tidied):
        raise InputError("Every player needs a name that is not blank.")
    return tidied


def flattened(fields: Fields) -> Fields:
    """The very same dict, if it is flat already."""
    flat = fields if _NESTS.isdisjoint(map(type, fields.values())) else dict(_leaves(fields, "", 0))
    if len(flat) > MOST_FIELDS:
        raise InputError(
            f"{len(flat):,} values are too many for one observation or action. Send {MOST_FIELDS:,} at most."
        )
    return flat


def shaped_like(example: Any, flat: Fields, prefix: str = "") -> Any:
    if isinstance(example, dict):
        return {key: shaped_like(part, flat, f"{prefix}{key}.") for key, part in example.items()}
    if isinstance(example, list):
        return [shaped_like(part, flat, f"{prefix}{place}.") for place, part in enumerate(example)]
    return flat.get(prefix[:-1])


def declared(spec: Fields, seats: int) -> Spec:
    """From `{"act": {"move": ["left", "right"], "aim": {"low": -1, "high": 1}}, "obs": {...}}`."""
    try:
        if isinstance(spec.get("act"), list):
            return Spec.from_json(spec)
        parts: dict[str, Any] = {
            _ROLES[role]: tuple(_field(*item) for item in fields.items()) for role, fields in spec.items()
        }
        return Spec(**parts, seats=tuple(range(seats)))
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(
            'A spec has "act" and may have "obs", "after" and "setup". Each gives its fields by name, as a '
            'list of values or a range: {"act": {"move": ["left", "right"], "aim": {"low": -1, "high": 1}}}.'
        ) from None


def _field(name: str, form: Any) -> Field:
    if isinstance(form, list) and all(isinstance(value, str | int | float) for value in form):
        return Choice(name, tuple(form))
    return Number(name, float(form["low"]), float(form["high"]), bool(form.get("whole")))


def _leaves(value: Any, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    if type(value) not in _NESTS:
        yield prefix[:-1], value
    elif depth == DEEPEST:
        raise InputError(f'"{prefix[:-1]}" is nested more than {DEEPEST} deep.')
    else:
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(part, f"{prefix}{key}.", depth + 1)
