"""Matching a log's or a clone's fields to a game's, where their names differ."""

import math
import re
from collections import Counter, defaultdict

from playalike.core.spec import Choice, Field, Role, Spec

_GENERIC = re.compile(r"^(observations?|obs|states?|actions?|act)(\.|$)")
_NUMBER = re.compile(r"\d+")
_MASK = re.compile(r"(.*\.)?action_mask[._]\d+")
_UNNAMED = re.compile(r"observation(\.\d+)?")


def match_fields(role: Role, own: Spec, game: Spec) -> dict[str, str]:
    """Maps the names in `own` to the game's. A field that the game lacks is left out."""
    masks = find_mask_fields(own, game) if role == "obs" else []
    ours, theirs = tuple(field for field in own.fields(role) if field.name not in masks), game.fields(role)
    if len(ours) == len(theirs) == 1 and _is_renamed(role, ours[0], theirs[0]):
        return {ours[0].name: theirs[0].name}
    shared = set(own.names(role)) & set(game.names(role))
    found = {name: name for name in own.names(role) if name in shared}
    spare, wanted = (_by_spelling([field.name for field in each], shared) for each in (ours, theirs))
    found |= {name: wanted[spelling] for spelling, name in spare.items() if spelling in wanted}
    if len(found) < len(ours) == len(theirs) and all(_UNNAMED.fullmatch(field.name) for field in theirs):
        # An environment's array has no names, so a log may give it any.
        ordered = _sort_numbered(ours) or (() if found else ours)
        if ordered and all(map(_fits, ordered, theirs)):
            return {field.name: other.name for field, other in zip(ordered, theirs, strict=True)}
    return found


def find_mask_fields(own: Spec, game: Spec) -> list[str]:
    """The observations that are an environment's `action_mask`, recorded with the rest, in its order."""
    names = [name for name in own.names("obs") if _MASK.fullmatch(name) and name not in game.names("obs")]
    return sorted(names, key=_read_numbers) if len(names) == game.mask_width else []


def rename_columns(role: Role, names: dict[str, str]) -> dict[str, str]:
    """The same for a table's columns, with the controls' legal values."""
    prefixes = (role, "legal") if role == "act" else (role,)
    return {f"{prefix}.{old}": f"{prefix}.{new}" for prefix in prefixes for old, new in names.items()}


def _is_renamed(role: Role, own: Field, game: Field) -> bool:
    """A lone control or set-up is the same under any name, and so is a lone outcome with values in common."""
    if role == "after" and isinstance(own, Choice) and isinstance(game, Choice):
        return any(game.index(value) is not None for value in own.values)
    return role in ("act", "setup")


def _by_spelling(names: list[str], taken: set[str]) -> dict[str, str]:
    """`Obs_3`, `state[3]` and `observation.3` are spelt alike. A spelling that several share is left out."""
    plain = [_GENERIC.sub("", ".".join(re.findall(r"[^\W\d_]+|-?\d+", name.lower()))) for name in names]
    spellings = _number_through(plain)
    counts = Counter(spellings)
    pairs = zip(spellings, names, strict=True)
    return {spelling: name for spelling, name in pairs if counts[spelling] == 1 and name not in taken}


def _number_through(spellings: list[str]) -> list[str]:
    """The cells of a whole array of several dimensions get one index each, as an environment's have."""
    arrays, flat = defaultdict[tuple[str, int], list[str]](list), dict[str, str]()
    for spelling in sorted(spellings, key=_read_numbers):
        if cell := re.fullmatch(r"(\D*)\d+(\.\d+)+", spelling):
            arrays[cell[1], spelling.count(".")].append(spelling)
    for (stem, _), cells in arrays.items():
        if len(cells) == math.prod(last + 1 for last in _read_numbers(cells[-1])):
            flat |= {spelling: f"{stem}{index}" for index, spelling in enumerate(cells)}
    return [flat.get(spelling, spelling) for spelling in spellings]


def _sort_numbered(fields: tuple[Field, ...]) -> tuple[Field, ...]:
    """In the order of their numbers, if their names differ in nothing else."""
    is_numbered = len({_NUMBER.sub("#", field.name) for field in fields}) == 1
    return tuple(sorted(fields, key=lambda field: _read_numbers(field.name))) if is_numbered else ()


def _read_numbers(name: str) -> list[int]:
    return [int(digits) for digits in _NUMBER.findall(name)]


def _fits(own: Field, game: Field) -> bool:
    values = own.values if isinstance(own, Choice) else (own.low, own.high)
    if isinstance(game, Choice):
        return all(game.index(value) is not None for value in values)
    slack = 1e-3 * (1 + game.high - game.low)
    return all(not isinstance(x, str) and game.low - slack <= x <= game.high + slack for x in values)
