"""Settings that a user gave by name."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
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
