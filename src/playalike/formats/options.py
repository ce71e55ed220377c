"""What a user can say about a log: the same keys on the command line, in Python and in a TOML map."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self, TypeAlias

from playalike.core.errors import InputError, unknown

Names: TypeAlias = str | Sequence[str]
"""A list, or one string with commas between the items."""

SECONDS_PER_UNIT = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
DECIMAL_MARKS = ("point", "comma")
ALIGNMENTS = ("same", "next")


@dataclass(frozen=True)
class LogOptions:
    episode: str | None = None
    step: str | None = None
    seat: str | None = None
    player: str | None = None
    kind: str | None = None
    bot_values: tuple[str, ...] = ()
    action: tuple[str, ...] = ()
    observe: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    legal: tuple[str, ...] = ()
    reward: str | None = None
    time: str | None = None
    round: str | None = None
    team: str | None = None
    by: str | None = None
    key: str | None = None
    event: str | None = None
    tick_rate: float | None = None
    time_unit: str | None = None
    choice: tuple[str, ...] = ()
    number: tuple[str, ...] = ()
    geometry: tuple[str, ...] = ()
    decimal: str | None = None
    align: str | None = None
    skip_bad_rows: bool = False
    salvage: bool = False
    pseudonymise: bool = False
    game: str | None = None

    def __post_init__(self) -> None:
        if self.tick_rate is not None and not 0 < self.tick_rate < math.inf:
            raise InputError(f"--tick-rate is in ticks a second and must be above 0, not {self.tick_rate}.")
        if self.time_unit not in (None, *SECONDS_PER_UNIT):
            raise unknown("time unit", self.time_unit, SECONDS_PER_UNIT)
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise unknown("decimal mark", self.decimal, DECIMAL_MARKS)
        if self.align not in (None, *ALIGNMENTS):
            raise unknown("alignment", self.align, ALIGNMENTS)

    @property
    def skips_bad_rows(self) -> bool:
        return self.skip_bad_rows or self.salvage

    @property
    def asks_nothing(self) -> bool:
        """Of the table itself. A game or a geometry may still be named."""
        return self == LogOptions(game=self.game, geometry=self.geometry)

    @classmethod
    def of(cls, given: Mapping[str, Any], map_file: str | Path | None = None) -> Self:
        """Options as a user gave them, on top of those in a map file."""
        stated = {key: value for key, value in given.items() if value is not None and value is not False}
        return cls(**{**(_read_map(Path(map_file)) if map_file else {}), **_tidied(stated)})


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _read_map(path: Path) -> dict[str, Any]:
    try:
        entries = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return _tidied({key.lower().replace("-", "_"): value for key, value in entries.items()})
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path after --map.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'{path} is not TOML in UTF-8: {error}. Write lines such as player = "user_id".'
        ) from None


def _tidied(given: Mapping[str, Any]) -> dict[str, Any]:
    defaults = {option.name: option.default for option in fields(LogOptions)}
    tidy: dict[str, Any] = {}
    for key, value in given.items():
        if key not in defaults:
            raise unknown("option", key, defaults)
        if isinstance(defaults[key], tuple):
            items = value.split(",") if isinstance(value, str) else value
            items = items if isinstance(items, list | tuple | set) else [items]
            tidy[key] = tuple(filter(None, (str(item).strip() for item in items)))
        elif isinstance(defaults[key], bool):
            tidy[key] = _expect(key, value, bool, "true or false")
        elif key == "tick_rate":
            tidy[key] = _expect(key, value, int | float, "a number")
        else:
            tidy[key] = _expect(key, value, str, "one name")
    return tidy


def _expect(key: str, value: object, kind: Any, wanted: str) -> object:
    if not isinstance(value, kind):
        raise InputError(f'The option "{key}" takes {wanted}, not {value!r}.')
    return value
