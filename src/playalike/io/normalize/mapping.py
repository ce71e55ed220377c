"""Which of a file's columns becomes which standard column."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from playalike.core.errors import InputError, listing, unknown
from playalike.core.event_log import EVENT_LOG
from playalike.core.plays import KEY_COLUMNS, OPTIONAL_COLUMNS
from playalike.io.names import fold_name, match_names, select_names
from playalike.io.options import FROM_PATH, LogOptions, flag, split_columns

PLAIN = (*KEY_COLUMNS, *OPTIONAL_COLUMNS)
EVENT_COLUMNS = ("key", "event")
PREFIXES = {"action": "act", "observe": "obs", "after": "after", "setup": "setup"}

Plan = dict[str, list[str]]
"""For each standard column its source. Only a list of legal values can have several."""


def check_named_columns(
    columns: Sequence[str], options: LogOptions, place: str, recorded: Sequence[str] = ()
) -> None:
    """Refuse an option that names a column which no file has. `recorded` are the columns of recordings."""
    for option in (*PLAIN, *EVENT_COLUMNS, *PREFIXES, "legal"):
        given = getattr(options, option) or ()
        for pattern in [given] if isinstance(given, str) else given:
            name = pattern.rpartition("=")[2] if option == "legal" else pattern
            if not select_names(name, columns) and not _select_recorded(option, name, recorded):
                if option in ("episode", "player"):
                    wrong = (part for part in split_columns(name) if part not in FROM_PATH)
                    name = next((part for part in wrong if not match_names(part, columns)), name)
                raise InputError(f"{place}, {flag(option)}: {unknown('column', name, columns)}")


def plan(
    columns: Sequence[str], options: LogOptions, is_recording: bool = False, namesakes: Collection[str] = ()
) -> Plan:
    """Map the named columns first, then wildcards, then standard names, each from what is still free.

    The `namesakes` have a standard name, and mean something else.
    """
    if is_recording:
        columns, options = _narrow_recording(columns, options)
    sources: Plan = {}
    for option in (*PLAIN, *EVENT_COLUMNS):
        if (name := getattr(options, option)) and (found := match_names(name, columns)):
            sources[option] = [_require_one(found, option)]
    keys = _list_used(sources)
    masks = {column for item in options.legal for column in select_names(item.rpartition("=")[2], columns)}
    roles: dict[str, str] = {}
    for wild in (False, True):
        for option in ("action", "setup", "after", "observe"):
            for pattern in (item for item in getattr(options, option) if ("*" in item) == wild):
                for column in _select(option, pattern, columns):
                    if wild and (
                        column in keys | masks | roles.keys()
                        or (_standardise_name(column) and column not in namesakes)
                    ):
                        continue
                    _add_field(sources, roles, option, column)
    taken = keys | masks | roles.keys()
    for column in columns:
        target = None if column in taken or column in namesakes else _standardise_name(column)
        if target and not getattr(options, target, None):
            sources[target] = [_require_one([*sources.get(target, ()), column], target)]
    _add_masks(sources, columns, options)
    return sources


def _narrow_recording(columns: Sequence[str], options: LogOptions) -> tuple[list[str], LogOptions]:
    """In a recording, `--observe` and `--action` mean only these, and take the names of its fields."""
    named: dict[str, Any] = dict.fromkeys(PREFIXES, ())
    kept = set()
    for option in PREFIXES:
        for pattern in getattr(options, option):
            fields = _select_recorded(option, pattern, columns)
            kept.update(fields or select_names(pattern, columns))
            # A field keeps its role unasked, and so a wildcard leaves it to any option that names it.
            is_wild = "*" in pattern and option in ("action", "observe")
            named[option] += (pattern,) if is_wild or not fields else tuple(fields)
    narrowed = tuple(f"{PREFIXES[option]}." for option in ("action", "observe") if named[option])
    return [c for c in columns if c in kept or not c.startswith(narrowed)], replace(options, **named)


def _select_recorded(option: str, pattern: str, columns: Sequence[str]) -> list[str]:
    """The columns of the controls, or else of the observations, that `inspect` shows under this name."""
    prefix = "act." if option == "action" else "obs."
    fields = [c.removeprefix(prefix) for c in columns if c.startswith(prefix) and option in PREFIXES]
    return [prefix + name for name in select_names(pattern, fields)]


def _select(option: str, pattern: str, columns: Sequence[str]) -> list[str]:
    """In a streamed file, a list of things may be whole in some pieces and spread in others."""
    found = select_names(pattern, columns)
    if option != "observe" or len(found) != 1:
        return found
    return found + [name for name in columns if re.match(rf"{re.escape(found[0])}\.\d", name)]


def has_events(sources: Plan) -> bool:
    return sources.keys() >= set(EVENT_COLUMNS)


def has_controls(sources: Plan) -> bool:
    return has_events(sources) or any(target.startswith("act.") for target in sources)


def list_missing(sources: Plan, nameless: bool = False) -> list[str]:
    """List what every log must say and no column is known to."""
    answered = {
        "who played": "player" in sources or nameless,
        "what they did": has_controls(sources),
        "when": not has_events(sources) or "time" in sources or "step" in sources,
    }
    return [question for question, known in answered.items() if not known]


def list_unused(columns: Sequence[str], sources: Plan) -> list[str]:
    taken = _list_used(sources)
    return [column for column in columns if column not in taken]


def _list_used(sources: Plan) -> set[str]:
    return {column for found in sources.values() for column in found}


def _require_one(found: list[str], target: str) -> str:
    if len(found) > 1:
        raise InputError(f'The columns {listing(found)} could each be "{target}". Rename all but one.')
    return found[0]


def _standardise_name(column: str) -> str | None:
    if fold_name(column) in PLAIN:
        return fold_name(column)
    if fold_name(column) == fold_name(EVENT_LOG):
        return EVENT_LOG
    prefix, _, name = (part.strip() for part in column.partition("."))
    if name and prefix.casefold() in (*PREFIXES.values(), "legal"):
        return _name_column(prefix.casefold(), name)
    return None


def _name_column(prefix: str, name: str) -> str:
    return "setup.seed" if (prefix, name.casefold()) == ("setup", "seed") else f"{prefix}.{name}"


def _add_field(sources: Plan, roles: dict[str, str], option: str, column: str) -> None:
    if roles.setdefault(column, option) != option:
        raise InputError(f'"{column}" is in both {flag(roles[column])} and {flag(option)}. Keep it in one.')
    name = (_standardise_name(column) or "").partition(".")[2] or column
    target = _name_column(PREFIXES[option], name)
    sources[target] = [_require_one(list(dict.fromkeys([*sources.get(target, ()), column])), target)]


def _add_masks(sources: Plan, columns: Sequence[str], options: LogOptions) -> None:
    """Name each list of legal values after its control. One that has no control is left unused."""
    controls = [target.removeprefix("act.") for target in sources if target.startswith("act.")]
    for target in [target for target in sources if target.startswith("legal.")]:
        found = sources.pop(target)
        if control := match_names(target.removeprefix("legal."), controls):
            sources[f"legal.{control[0]}"] = found
    for item in options.legal:
        name, _, column = item.rpartition("=")
        control = match_names(name, controls) if name else controls
        if controls and len(control) != 1:
            raise InputError(
                f"--legal {item}: say which control it is for, as CONTROL={column}. "
                f"The controls are {listing(controls)}."
            )
        if control and (found := select_names(column, columns)):
            sources[f"legal.{control[0]}"] = found
