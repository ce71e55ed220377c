"""A game's own JSON as flat fields, named as a log's are (`stick.0`), and back again."""

import re
from typing import Any

import numpy as np
import polars as pl

from playalike.core.errors import InputError
from playalike.core.schema.nested import flatten
from playalike.core.spec import Choice, Field, Number, Spec
from playalike.io import cells, limits
from playalike.io.readers.item_lists import outline
from playalike.live.takeover.protocol import Fields

MOST_FIELDS, DEEPEST = 1024, 8
_NESTS = frozenset((dict, list))
_PART = r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*"
_VECTOR = re.compile(rf"\({_PART}(?:,{_PART})+\)")
_NOT_FINITE = re.compile(r"\b(?:nan|inf)\b")
SPEC_PARTS = {"act": "controls", "obs": "observations", "after": "afters", "setup": "setups"}


def normalise_names(names: list[str]) -> list[str]:
    """Players' names as a log gives them back, so that the index and the recordings agree."""
    tidied: list[str] = cells.tidy_text(pl.Series(names, dtype=pl.String)).to_list()
    if not all(tidied):
        raise InputError("Every player needs a name that is not blank.")
    return tidied


def flatten_fields(fields: Fields) -> Fields:
    """The very same dict, if it is flat already. A list of words, such as the keys held, stays whole."""
    if len(fields) <= MOST_FIELDS and is_flat(fields):
        return fields
    _check_size(flat := flatten(fields, _is_words, DEEPEST))
    return flat


def check_observation(observation: Fields) -> Fields:
    """It is recorded as it is, since only a whole recording shows which of its parts are lists of things."""
    _check_size(observation if is_flat(observation) else outline(observation, DEEPEST))
    return observation


def parse_vector(value: Any, allows_nan: bool = False) -> Any:
    """Godot and Unity write a vector as "(1, 2.5)". Anything else is given back."""
    if (
        type(value) is str
        and value[:1] == "("
        and _VECTOR.fullmatch(_NOT_FINITE.sub("0", value) if allows_nan else value)
    ):
        return [
            int(part) if part.strip("+- ").isdecimal() else float(part) for part in value[1:-1].split(",")
        ]
    return value


def has_controls(spec: Spec, like: Fields, all_of_them: bool = False) -> bool:
    """Whether a policy has most of the controls of a game's flattened action, as an older build's does."""
    played = respell(spec, spec.decode("act", np.zeros(len(spec.controls))), like)
    return len(played.keys() & like.keys()) >= len(like) / (1 if all_of_them else 2)


def respell(spec: Spec, action: Fields, like: Fields, keeps_more: bool = False) -> Fields:
    """A policy's action with the names of a game's flattened one.

    Other controls are left out, but for those that are pressed if it `keeps_more`.
    """
    if action.keys() == like.keys():
        return action
    shape, spellings = spec.shapes["act"], []
    for prefix in ("", *shape.prefixes):
        held = [prefix + name for name, value in like.items() if isinstance(value, list)]
        flat = flatten_fields(shape.nest(action, held=held))
        # A game may leave out a target where nothing is picked.
        known = {*like, *(target.name.removeprefix(prefix) for target in spec.targets.values())}
        flat = {name.removeprefix(prefix): value for name, value in flat.items()}
        spellings.append({name: x for name, x in flat.items() if name in known or (keeps_more and x is True)})
    return max(spellings, key=lambda flat: len(flat.keys() & like.keys()))


def nest_like(example: Any, flat: Fields, prefix: str = "") -> Any:
    if isinstance(example, dict):
        return {key: nest_like(part, flat, f"{prefix}{key}.") for key, part in example.items()}
    if isinstance(example, list) and prefix[:-1] not in flat:
        return [nest_like(part, flat, f"{prefix}{place}.") for place, part in enumerate(example)]
    if f"{prefix}0" in flat:
        return f"({', '.join(map(str, nest_like(parse_vector(example), flat, prefix)))})"
    return flat.get(prefix[:-1])


def parse_spec(spec: Fields, seats: int) -> Spec:
    """From `{"act": {"move": ["left", "right"], "aim": {"low": -1, "high": 1}}, "obs": {...}}`."""
    try:
        if isinstance(spec.get("act"), list):
            return Spec.from_json(spec)
        parts: dict[str, Any] = {
            SPEC_PARTS[role]: tuple(_field(*item) for item in flatten(fields, _is_form).items())
            for role, fields in spec.items()
        }
        return Spec(**parts, seats=tuple(range(seats)))
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(
            'A spec has "act" and may have "obs", "after" and "setup". Each gives its fields by name, as a '
            'list of values or a range: {"act": {"move": ["left", "right"], "aim": {"low": -1, "high": 1}}}.'
        ) from None


def _is_form(part: object) -> bool:
    return isinstance(part, list) or (
        isinstance(part, dict) and isinstance(part.get("low"), int | float | str)
    )


def _field(name: str, form: Any) -> Field:
    if isinstance(form, list) and all(isinstance(value, str | int | float) for value in form):
        return Choice(name, tuple(form))
    return Number(name, float(form["low"]), float(form["high"]), bool(form.get("whole")))


def is_flat(fields: Fields) -> bool:
    return _NESTS.isdisjoint(map(type, fields.values()))


def _is_words(value: object) -> bool:
    return (
        isinstance(value, list) and len(value) <= limits.KEYS and all(isinstance(word, str) for word in value)
    )


def _check_size(flat: Fields) -> None:
    if len(flat) > MOST_FIELDS:
        raise InputError(
            f"{len(flat):,} values are too many for one observation or action. Send {MOST_FIELDS:,} at most."
        )
