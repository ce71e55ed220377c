"""What a user can say about a log: the same keys on the command line, in Python and in a TOML map."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self, TypeAlias

from playalike.core.errors import InputError, unknown
from playalike.io.names import match_names

Names: TypeAlias = str | Sequence[str]
"""A list, or one string with commas between the items."""

SECONDS_PER_UNIT = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_OF_ONE_RUN = ("kind", "bot_values", "encoding", "salvage", "skip_bad_rows", "pseudonymise")
FROM_PATH = ("@file", "@folder")


def _option(metavar: str | None, help: str, default: Any = None) -> Any:
    """A metavar such as `point|comma` lists the values that are allowed."""
    return field(default=default, metadata={"metavar": metavar, "help": help})


@dataclass(frozen=True)
class LogOptions:
    """The commands' flags, and the keywords of `read` and `stream`, are made from these fields."""

    episode: str | None = _option("COLUMN", "Which match; a,b joins columns. Without it, each file is one.")
    step: str | None = _option("COLUMN", "Which decision in the match. Rows that share one are simultaneous.")
    seat: str | None = _option("COLUMN", "Which seat.")
    player: str | None = _option("COLUMN", "Who played: a column, @file or @folder.")
    kind: str | None = _option("COLUMN", "Whether a person or a bot played.")
    bot_values: tuple[str, ...] = _option("VALUES", "The kinds that mean a bot, where not obvious.", ())
    action: tuple[str, ...] = _option(
        "COLUMNS", "The controls chosen. Lists take commas, * wildcards, and # for a seat's number.", ()
    )
    observe: tuple[str, ...] = _option("COLUMNS", "What the player knew before deciding.", ())
    after: tuple[str, ...] = _option("COLUMNS", "What was known only afterwards.", ())
    setup: tuple[str, ...] = _option("COLUMNS", "What stays the same all match: map, seed, character.", ())
    legal: tuple[str, ...] = _option("COLUMNS", "The values allowed now, as COLUMN or CONTROL=COLUMN.", ())
    reward: str | None = _option("COLUMN", "The points that followed the decision.")
    time: str | None = _option("COLUMN", "When: seconds, milliseconds, Unix times or timestamps.")
    round: str | None = _option("COLUMN", "Which part of the match.")
    team: str | None = _option("COLUMN", "Which side.")
    by: str | None = _option("COLUMN", "Set where a stand-in decided for the player.")
    key: str | None = _option("COLUMN", "In a log of key events, which key.")
    event: str | None = _option("COLUMN", "In a log of key events, down or up.")
    tick_rate: float | None = _option("HZ", "Resample a timed log to this many decisions a second.")
    time_unit: str | None = _option(
        "|".join(SECONDS_PER_UNIT), "The unit of time, where it is inferred wrongly."
    )
    order: str | None = _option("rows|time", "Which gives the order of play, where the two disagree.")
    choice: tuple[str, ...] = _option("NAMES", "Read these fields as choices.", ())
    number: tuple[str, ...] = _option("NAMES", "Read these fields as numbers.", ())
    geometry: tuple[str, ...] = _option(
        "ENTRIES", "Correct the places and angles found: position=x:z:y,heading=yaw, or off.", ()
    )
    decimal: str | None = _option("point|comma", "The decimal mark, where 1,234 could be either.")
    encoding: str | None = _option(
        "NAME", "The encoding of text files, such as cp1250, where it is guessed wrongly."
    )
    align: str | None = _option(
        "same|next", "In a .demo file, which record has the action chosen on an observation."
    )
    salvage: bool = _option(None, "Read as much as is whole of a recording that was cut short.", False)
    skip_bad_rows: bool = _option(None, "Count rows that cannot be used, and go on.", False)
    pseudonymise: bool = _option(None, "Replace the players' names with keyed hashes.", False)
    game: str | None = _option(
        "NAME", "Replay the inputs through this game's rules, to recover the observations."
    )

    def __post_init__(self) -> None:
        if self.tick_rate is not None and not 0 < self.tick_rate < math.inf:
            raise InputError(f"--tick-rate is in ticks a second and must be above 0, not {self.tick_rate}.")
        for option in fields(self):
            allowed, given = (option.metadata["metavar"] or "").split("|"), getattr(self, option.name)
            if len(allowed) > 1 and given not in (None, *allowed):
                raise unknown(f"value of {flag(option.name)} called", given, allowed)
        check_encoding(self.encoding)

    @property
    def skips_bad_rows(self) -> bool:
        return self.skip_bad_rows or self.salvage

    @property
    def asks_nothing(self) -> bool:
        """Whether no option concerns the table itself. A game or a geometry may still be named."""
        return self == LogOptions(game=self.game, geometry=self.geometry)

    @property
    def of_columns(self) -> dict[str, Any]:
        """The given options that would suit a later log of the same game, which need have no labels."""
        given = {option.name: getattr(self, option.name) for option in fields(self)}
        return {name: value for name, value in given.items() if value and name not in _OF_ONE_RUN}

    def names_as_choice(self, column: str) -> bool:
        """Whether `--choice` names this standard column, with or without its prefix."""
        return any(match_names(pattern, [column, column.partition(".")[2]]) for pattern in self.choice)

    @classmethod
    def of(cls, given: Mapping[str, Any], map_file: str | Path | None = None) -> Self:
        """Options as a user gave them, on top of those in a map file."""
        stated = {key: value for key, value in given.items() if value is not None and value is not False}
        return cls(**{**(_read_map(Path(map_file)) if map_file else {}), **_parse_values(stated)})


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def check_encoding(name: str | None) -> None:
    try:
        "a".encode(name or "utf-8")
    except (LookupError, ValueError):
        raise InputError(
            f'There is no encoding called "{name}". Usual ones are utf-8, utf-16, cp1252 (Western), '
            "cp1250 (Central European), cp1251 (Cyrillic) and cp932 (Japanese)."
        ) from None


def _read_map(path: Path) -> dict[str, Any]:
    try:
        entries = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return _parse_values({key.lower().replace("-", "_"): value for key, value in entries.items()})
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path after --map.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'{path} is not TOML in UTF-8: {error}. Write lines such as player = "user_id".'
        ) from None


def _parse_values(given: Mapping[str, Any]) -> dict[str, Any]:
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


def split_columns(name: str) -> list[str]:
    return [part.strip() for part in name.split(",")]


def uses_paths(options: LogOptions) -> bool:
    return any(
        part in FROM_PATH for name in (options.episode, options.player) for part in split_columns(name or "")
    )
