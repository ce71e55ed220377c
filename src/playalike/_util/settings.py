"""Checks on the settings and arguments that a user gave."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from numbers import Integral, Real
from typing import Any

from playalike.core.errors import InputError, unknown


def setting_names(kind: Any) -> list[str]:
    return [item.name for item in fields(kind)]


def checked_settings(kind: Any, given: Mapping[str, Any], owner: str, also: Iterable[str] = ()) -> Any:
    """A dataclass whose every field has a default. Names in `also` belong elsewhere, and are skipped."""
    defaults, checked = kind(), {}
    for name, value in given.items():
        if name not in setting_names(kind):
            if name in also:
                continue
            raise unknown(f"{owner} setting", name, [*setting_names(kind), *also])
        usual = getattr(defaults, name)
        # 3e6 is a natural way to write a count.
        if type(usual) is int and isinstance(value, float) and value.is_integer():
            value = int(value)
        allowed = {bool: (bool,), int: (int,), float: (int, float)}.get(type(usual))
        if allowed and type(value) not in allowed:
            raise InputError(f'The setting "{name}" takes a value such as {usual}, not {value!r}.')
        checked[name] = value
    return kind(**checked)


def check_range(name: str, value: Any, low: float, high: float = math.inf, whole: bool = True) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral if whole else Real)
        or not low <= float(value) <= high
    ):
        span = f"{low:,} or more" if high == math.inf else f"from {low:,} to {high:,}"
        raise InputError(f"{name} must be a {'whole ' * whole}number, {span}, not {value!r}.")


def check_seed(seed: int) -> None:
    check_range("seed", seed, 0, 2**31 - 1)


def split_names(names: str | Sequence[str] | None) -> list[str]:
    """From a list, or from one string with commas."""
    given = names.split(",") if isinstance(names, str) else names or ()
    return [name for each in given if (name := str(each).strip())]
