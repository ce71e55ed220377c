"""Guesses each column's role once the keys are known. The default is an observation."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from playalike.io import cells
from playalike.io import vocabulary as v
from playalike.io.names import fold_name
from playalike.io.suggestions.columns import ENOUGH_ROWS, ColumnProfile, Stints, first, select_by_words, share
from playalike.io.suggestions.controls import find_controls, find_pointers, guess_controls
from playalike.io.suggestions.keys import Keys, is_duration

_MANY_VALUES = 256
_SENTENCE = r"(?:\p{L}{2,}\W+){3}"
_HASH = r"^[\da-fA-F-]{16,}$"


class Roles:
    """Hands out each free column once, so that none gets two roles."""

    def __init__(self, keys: Keys) -> None:
        self._free, self._keys, self._stints = list(keys.free), keys, keys.stints(in_order=True)
        self._names = {fold_name(column.name) for column in self._free}
        self.is_sure = True
        """Whether the controls have names, and more speaks for them than the lack of others."""

    def take_controls(self, has_events: bool) -> list[ColumnProfile]:
        now = [column for column in self._free if not self._is_later(column)]
        found = find_pointers(now) if has_events else find_controls(now, self._stints)
        self.is_sure = has_events or any(v.is_known(column.words) for column in found)
        if not found and not has_events:
            found = guess_controls([c for c in self._free if not self._find_reason(c)], self._stints)
        return self._take(found)

    def take_masks(self, controls: Sequence[ColumnProfile]) -> dict[str, list[ColumnProfile]]:
        """For each control that has one, the columns of its legal values."""
        masks = {}
        for control in controls:
            named = select_by_words(self._free, v.MASKS | {"options"})
            flags = [column for column in named if column.is_flag and re.search(r"\.\d+$", column.name)]
            if len(controls) == 1 and len(flags) > 2 and control.lies_within(0, len(flags) - 1):
                masks[control.name] = self._take(flags)
            elif mask := first(c for c in named if not c.is_flag and _lists_values_of(c, control)):
                masks[control.name] = self._take([mask])
        return masks

    def take_reward(self) -> list[ColumnProfile]:
        unwanted = v.EARLIER | v.OTHERS | v.MEASURES | v.RUNNING | v.CLOCKS - {"t"} | {"hit", "x", "y", "z"}
        numeric = [column for column in self._free if column.numbers is not None]
        named = select_by_words(numeric, v.REWARDS, unwanted)
        named.sort(key=lambda c: min(v.REWARDS.index(word) for word in c.words if word in v.REWARDS))
        named += [column for column in numeric if column.words == {"r"}]
        earned = (
            column
            for column in named
            if column.is_named({"reward", "rew", "p", "player"})
            or not (self._stints.holds_steady(column) or self._stints.accumulates(column))
        )
        return self._take(list(earned)[:1])

    def sort_the_rest(self, controls: Sequence[ColumnProfile]) -> tuple[dict[str, str], dict[str, str]]:
        """The option for each column that has a use, and for the others the reason why not."""
        options, reasons = {}, {}
        originals = {column.fingerprint: column for column in (*controls, *self._keys.columns())}
        for column in self._free:
            original = originals.setdefault(column.fingerprint, column)
            is_copy = original is not column and len(column.distinct) > 2 and len(column.text) >= ENOUGH_ROWS
            is_seen = column.is_in_scene or v.split_name(column.name)[:1] in (("obs",), ("observation",))
            if is_seen and not self._is_later(column) and not column.is_path:
                options[column.name] = "observe"
            elif reason := self._find_reason(column):
                reasons[column.name] = reason
            elif is_copy and column.words.isdisjoint(v.PLACES | v.MEASURES):
                reasons[column.name] = f"a copy of {original.name}"
            else:
                options[column.name] = self._find_option(column)
        # An object stays whole, even if a part of it never changes.
        seen = {c.holder for c in self._free if options.get(c.name) == "observe"} - {""}
        parts = [c.name for c in self._free if options.get(c.name) == "setup" and c.holder in seen]
        return options | dict.fromkeys(parts, "observe"), reasons

    def _take(self, columns: Iterable[ColumnProfile]) -> list[ColumnProfile]:
        wanted = set(columns)
        taken = [column for column in self._free if column in wanted]
        self._free = [column for column in self._free if column not in wanted]
        return taken

    def _find_reason(self, column: ColumnProfile) -> str | None:
        """A reason to leave the column out, if there is one."""
        words = column.words
        is_varied = len(column.filled) >= ENOUGH_ROWS and len(column.distinct) > len(column.filled) / 2
        if self._keys.is_row_index(column):
            return "the row's number"
        if column is self._keys.environment:
            return "it keeps episodes apart by itself"
        if column.is_path:
            return "file names"
        if column.is_words and words.isdisjoint(v.STATES | v.SCENES | {"card", "fen"}):
            is_remark = words & v.PROSE and (column.text.has_nulls() or column.looks_like(" "))
            if is_remark or (is_varied and column.looks_like(_SENTENCE)):
                return "free text"
            if is_varied and len(column.distinct) > _MANY_VALUES:
                return "different in nearly every row"
        is_setting = words & v.BOOKKEEPING and words.isdisjoint(v.PLACES) and not column.is_flag
        is_speed = column.is_named(v.PERFORMANCE | {"ms"}) or words in ({"delta", "time"}, {"frame", "rate"})
        if is_speed or (is_setting and not self._stints.changes(column)):
            return "about the recording"
        if words & (v.SETUPS | v.PARTS | v.MEASURES | v.OUTCOMES | v.EARLIER | {"left", "since"}):
            return None
        is_clock = words & (v.CLOCKS | v.TIMINGS) or v.rank_noun(column.name, v.STEPS) is not None
        if column.is_timestamp or (is_clock and share(self._stints.differences(column) > 0) > 0.9):
            return "a spare clock"
        is_unique = is_varied and len(column.distinct) == len(column.filled)
        return "an id" if _is_named_id(column) and (is_unique or self._stints.holds_steady(column)) else None

    def _find_option(self, column: ColumnProfile) -> str:
        words, stints = column.words, self._stints
        if words & v.EARLIER:
            return "observe"
        if self._is_later(column) or _is_outcome(column, stints):
            return "after"
        if stints.changes(column) or column.is_nested:
            return "observe"
        if words & v.SETUPS:
            return "setup"
        # The sample may be too short to show it change.
        is_situation = words & (v.PLACES | v.MEASURES | v.STATES | v.ARGUMENTS | {"z"})
        varies = len(column.distinct) > 1 and stints.pairs >= ENOUGH_ROWS
        return "setup" if (varies or (stints.pairs and column.is_words)) and not is_situation else "observe"

    def _is_later(self, column: ColumnProfile) -> bool:
        """Whether it is of the next step, as `next_hp` is beside `hp`. A puzzle's next piece is not."""
        if column.words.isdisjoint(v.LATER):
            return not column.words.isdisjoint({"post", "after"})
        now = fold_name(re.sub(r"(?i)(?:next|new)[._ ]?|[._ ](?:next|new)$", "", column.name))
        has_twin = now in self._names and column.numbers is not None
        return has_twin or not column.words.isdisjoint(v.SCENES | v.ENDS | {"s"})


def _is_outcome(column: ColumnProfile, stints: Stints) -> bool:
    words = column.words
    # What others chose in the same row, or how long a choice took.
    if words & (v.OTHERS | v.CLOCKS) and words & (v.DECISIONS | v.STAKES | {"view"}):
        return True
    if words & (v.MEASURES | {"x", "y", "z", "far", "best", "high"}) or words >= {"hit", "points"}:
        return False
    if (
        words & (v.AFTERWARDS - v.RUNNING)
        or words == {"duration"}
        or (words & v.RUNNING and words & v.STAKES)
    ):
        return True
    if is_duration(column, stints):
        return True
    # The log does not say whether a running total already holds this row's points.
    is_total = bool(words & v.RUNNING) and words.isdisjoint(v.PARTS) and stints.accumulates(column)
    return is_total and not stints.starts_anywhere(column)


def _is_named_id(column: ColumnProfile) -> bool:
    is_key = any(v.rank_noun(column.name, nouns) is not None for nouns in (v.PLAYERS, v.EPISODES))
    is_named = is_key or bool(column.words & {"id", "uid", "uuid", "guid", "name", "hash"})
    return (is_named and not column.is_flag) or (column.is_words and column.looks_like(_HASH))


def _lists_values_of(mask: ColumnProfile, control: ColumnProfile) -> bool:
    if control.is_whole and mask.looks_like(r"(?i)^\W*(?:(?:[01](?:\.0?)?|true|false)\W*){3,}$"):
        return True
    table = pl.DataFrame({"legal": cells.as_lists(mask.text.head(500)), "chosen": control.text.head(500)})
    return share(table.select(pl.col("legal").list.contains(pl.col("chosen"))).to_series()) > 0.8
