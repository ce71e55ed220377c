"""Guesses a role for every column of a sample, and the options that say so."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, Self

import numpy as np
import polars as pl

from playalike.io import cells
from playalike.io import vocabulary as v
from playalike.io.names import fold_name, select_names
from playalike.io.normalize import mapping
from playalike.io.normalize.reshaping import SEAT_MARK, SEAT_WORDS, reshape
from playalike.io.options import LogOptions
from playalike.io.sheet import Sheet, list_columns
from playalike.io.suggestions.columns import ColumnProfile, profile_columns
from playalike.io.suggestions.keys import Keys
from playalike.io.suggestions.roles import Roles

_SEAT_NUMBER = re.compile(r"(?i)((?:^|[._ ])(?:p|players?|seats?|agents?)[._ ]?)(\d)(?!\d)")
_SEAT_WORD = re.compile(rf"(^|[._ ])((?i:{'|'.join(SEAT_WORDS)}))(?![a-z])")
_LAST_NUMBER = re.compile(r"(?i)(^.*[^\d.]|^(?:actions|moves|rewards|scores)\.)(\d)$")
_NOT_A_PLAYER = re.compile(r"(?i)^[\d_.-]{6,}$|^(?:day|week|session|match|game|run|level|part|chunk|batch)")
_WORTH_A_WILDCARD = 6


@dataclass(frozen=True)
class Guess:
    given: LogOptions
    columns: dict[str, ColumnProfile]
    """Where seats share a row, as one seat has them."""
    names: list[str]
    """Of all the columns, even the empty ones."""
    keys: dict[str, list[str]]
    """The columns of each option that takes one, such as `step`."""
    roles: dict[str, str]
    """For each other column that is used, its option."""
    masks: dict[str, list[str]]
    reasons: dict[str, str]
    """Why each of the rest is left out."""
    is_sure: bool
    lacking: list[str]
    """What the log leaves open without the guess."""
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def options(self) -> LogOptions:
        added: dict[str, Any] = {}
        for option, names in self.keys.items():
            if len(names) > 1:
                added[option] = ",".join(map(_to_pattern, names))
            elif not self._is_standard(option):
                added[option] = names[0] if names[0].isprintable() else _to_pattern(names[0])
        for option in mapping.PREFIXES:
            names = [name for name in self.names if self.roles.get(name) == option]
            added[option] = (*getattr(self.given, option), *_abbreviate(names, self.names))
        controls = [name for name in self.roles if self.roles[name] == "action"]
        added["legal"] = self.given.legal + tuple(
            f"{_to_pattern(control)}=" * (len(controls) > 1)
            + _abbreviate(mask, self.names)[0].replace("=", "*")
            for control, mask in self.masks.items()
        )
        return replace(self.given, **added, **self.settings)

    def _is_standard(self, option: str) -> bool:
        """Whether its column gets that role by its name alone."""
        named = [name for name in self.names if fold_name(name) == option]
        is_own = named == self.keys[option] and list(self.keys.values()).count(named) == 1
        return is_own and option in mapping.PLAIN

    def setting(self, **settings: Any) -> Self:
        return replace(self, settings=self.settings | settings)

    def without_key(self, option: str) -> Self:
        """Make the key's column a field. With a standard name it would otherwise become the key again."""
        keys = {key: names for key, names in self.keys.items() if key != option}
        freed = [n for n in self.keys[option] if n in self.columns and not any(n in k for k in keys.values())]
        role = {"reward": "after", "time": "after", "kind": "setup", "player": "setup"}.get(option, "observe")
        settings = {
            key: value for key, value in self.settings.items() if (key, option) != ("bot_values", "kind")
        }
        if option == "player":
            keys["player"] = ["@file"]
        return replace(self, keys=keys, roles=self.roles | dict.fromkeys(freed, role), settings=settings)

    def without_field(self, name: str, reason: str) -> Self:
        roles = {other: role for other, role in self.roles.items() if other != name}
        masks = {control: mask for control, mask in self.masks.items() if name not in (control, *mask)}
        return replace(self, roles=roles, masks=masks, reasons=self.reasons | {name: reason})


def guess_options(sheets: Sequence[Sheet], given: LogOptions) -> Guess:
    """What the user gave stands, and so do names such as `obs.x`. One such as `round` is only a hint."""
    by_seat = () if given.seat else _guess_seat_patterns(sheets)
    sheets, seated = reshape(sheets, replace(given, after=given.after + by_seat))
    table = cells.stack_tables([sheet.table for sheet in sheets])
    columns = profile_columns(table)
    plan = mapping.plan(table.columns, replace(seated, after=given.after))
    stated = [plan[target][0] for target in plan if target.startswith("act.")]
    lacking = mapping.list_missing(plan)
    is_open = [o for o in mapping.PLAIN if not getattr(given, o) and not (o == "seat" and by_seat)]
    hinted = {option: plan.pop(option)[0] for option in is_open if option in plan}

    free = [columns[name] for name in mapping.list_unused(list(columns), plan)]
    known = {
        option: columns[plan[option][0]] for option in mapping.PLAIN if plan.get(option, [""])[0] in columns
    }
    keys = Keys(_number_files(sheets), free, known)
    if not mapping.has_controls(plan):
        keys.take_events(table)
    roles, has_events = Roles(keys), mapping.has_events(plan) or "event" in keys.found
    controls = [] if stated else roles.take_controls(has_events)
    maskable = controls or [columns[name] for name in stated if name in columns]
    masks = {} if given.legal else roles.take_masks(maskable)
    found = {option: each for option, each in keys.found.items() if option not in known}
    if "reward" not in known and (reward := roles.take_reward()):
        found["reward"] = reward
    fields, reasons = roles.sort_the_rest(controls)

    names = {option: [column.name for column in each] for option, each in found.items()}
    if "player" not in keys.found and (place := _find_player_place(sheets, given, bool(stated))):
        names["player"] = [place]
    # Left out, a column with a standard name would take that role after all.
    for name in (name for option, name in hinted.items() if option not in names and name in reasons):
        fields[name] = "after"
        del reasons[name]
    return Guess(
        given=given,
        columns=columns,
        names=table.columns,
        keys=names,
        roles=fields | {control.name: "action" for control in controls},
        masks={control: [column.name for column in mask] for control, mask in masks.items()},
        reasons=reasons,
        is_sure=roles.is_sure,
        lacking=lacking,
        settings={"bot_values": tuple(keys.bot_values)} if keys.bot_values and not given.kind else {},
    )


def _number_files(sheets: Sequence[Sheet]) -> ColumnProfile:
    heights = [sheet.table.height for sheet in sheets]
    return ColumnProfile("@file", pl.Series(np.arange(len(sheets)).repeat(heights)))


def _guess_seat_patterns(sheets: Sequence[Sheet]) -> tuple[str, ...]:
    """Where each seat has its own columns of actions, `p1_move` and `p2_move` are `p#_move`."""
    names = list_columns(sheets)
    marked, numbered = _group_numbered(names, _SEAT_NUMBER), _group_numbered(names, _LAST_NUMBER)
    if not marked:
        # `white_move` and `black_move` are two seats' only if two players are named, as `white` and `black`.
        sides = {name: each for name, each in _group_numbered(names, _SEAT_WORD).items() if len(each) == 2}
        marked = sides if v.guess_player(list(sides)) else {}
    seats = {number for numbers in marked.values() for number in numbers}
    table = sheets[0].table
    # Two numbers in `actions` may as well be one player's two axes.
    if (
        not seats
        and "actions.0" in table
        and ColumnProfile("", cells.as_text(table["actions.0"])).numbers is None
    ):
        seats = numbered["actions.#"]
    patterns = (*marked, *(name for name in numbered if numbered[name] == seats and name not in marked))
    acting = v.DECISIONS | v.DEVICES | v.VERBS | v.PRESSES | v.ANALOGUES | v.STAKES
    shared = (name for name in patterns if len((marked | numbered)[name]) > 1)
    has_controls = any(acting.intersection(v.split_name(name)) for name in shared)
    return patterns if has_controls and not any(fold_name(name) == "seat" for name in names) else ()


def _group_numbered(names: Iterable[str], numbered: re.Pattern[str]) -> dict[str, set[str]]:
    families = defaultdict(set)
    for name in names:
        if (found := numbered.search(name)) and SEAT_MARK not in name:
            families[name[: found.start(2)] + SEAT_MARK + name[found.end(2) :]].add(found[2])
    return families


def _find_player_place(sheets: Sequence[Sheet], given: LogOptions, is_needed: bool) -> str | None:
    """Choose @file, @folder or the episode's column, where no free column names the player."""
    if v.guess_player([given.episode or ""]):
        return given.episode
    folders = {PurePath(sheet.name).parent.name for sheet in sheets}
    if len(folders) > 1 and not any(map(_NOT_A_PLAYER.search, folders)):
        return "@folder"
    return "@file" if is_needed or v.guess_player(list_columns(sheets)) else None


def _abbreviate(names: Sequence[str], columns: Sequence[str]) -> list[str]:
    """A nested object by its own name and a family by a wildcard, wherever all of it is meant."""
    meant, covered, patterns = set(names), set[str](), []
    matches: dict[str, list[str]] = {}
    for name in names:
        if name in covered:
            continue
        # `players` would lose the mark of `players.#`.
        holders = [name[:end] for end, mark in enumerate(name) if mark == "." and SEAT_MARK not in name[end:]]
        stem = re.match(r"[^\W\d_]+[_ ]|[^\W\d]+(?=\d+$)", name)
        family = [f"{stem[0]}*"] if stem and SEAT_MARK not in name else []
        for pattern in (*filter(None, holders), *family):
            if pattern not in matches:
                matches[pattern] = select_names(_to_pattern(pattern), columns)
            found = matches[pattern]
            if name in found and meant.issuperset(found) and covered.isdisjoint(found):
                is_marked = SEAT_MARK not in pattern and any(SEAT_MARK in each for each in found)
                if not is_marked and (pattern in holders or len(found) >= _WORTH_A_WILDCARD):
                    break
        else:
            pattern, found = name, [name]
        patterns.append(_to_pattern(pattern))
        covered.update(found)
    return patterns


def _to_pattern(name: str) -> str:
    """A comma would end the name, and a line break could not be pasted."""
    return "".join(letter if letter.isprintable() and letter != "," else "*" for letter in name)
