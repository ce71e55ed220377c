"""Guesses which columns are controls."""

import re
from collections import Counter
from collections.abc import Sequence

from playalike.io import vocabulary as v
from playalike.io.names import split_words
from playalike.io.suggestions.columns import ENOUGH_ROWS, ColumnProfile, Stints, select_by_words, share

_ABOUT_INPUTS = v.CLOCKS - {"t"} | v.MASKS | v.TIMINGS | v.COUNTERS | {"rt", "corr", "correct", "sensitivity"}
"""Words that a group of controls has for its other columns."""
_NOT_CONTROLS = _ABOUT_INPUTS | v.MEASURES | v.EARLIER | v.OTHERS | v.PERFORMANCE | v.AFTERWARDS - {"hit"}
_NOT_CHOSEN = v.PLACES | v.STATES | v.SCENES | _NOT_CONTROLS
_DIRECTIONS = {"left", "right", "down", "forward", "back", "turn"}
_MOST_CHOICES = 16


def find_controls(columns: Sequence[ColumnProfile], stints: Stints) -> list[ColumnProfile]:
    """Those that are named as controls, and those that look like the part that the named ones lack."""
    free = list(filter(_may_be_control, columns))
    named = [column for column in free if _is_named_control(column, stints)]
    rest = [column for column in free if column not in named]
    words = {word for column in named for word in column.words}
    # A log that has an `action` or an `input.*` keeps all its buttons there.
    is_complete = any(map(_stands_for_all_input, named))

    found = named + [c for c in rest if _is_argument(c, has_decision=bool(words & v.DECISIONS))]
    angles = select_by_words(rest, v.ANGLES, {"rate", "target", "punch"})
    is_vehicle = any("roll" in column.words and column.has_fractions for column in rest)
    if not is_vehicle and words.isdisjoint(v.TURNS) and (len(angles) > 1 or not is_complete):
        found += angles
    if not is_complete:
        unnamed = [column for column in rest if _is_unnamed_input(column, words, stints)]
        if not found and len(unnamed) == 1 and not v.is_known(unnamed[0].words):
            # A choice among a few words is likelier than a lone flag, which may as well be a point won.
            unnamed = _find_choices([c for c in rest if c.is_words], stints) or unnamed
        found += unnamed
    # `payload.fire` is a button, beside `payload.move`.
    holders = {column.name.partition(".")[0] for column in named}
    inner = {c: c.name.partition(".") for c in rest if c.is_flag or c.is_axis}
    found += [c for c, (holder, _, own) in inner.items() if holder in holders and own.casefold() in v.VERBS]
    is_mouse = all(map(_is_mouse_button, named)) and (named or len(found) < 2)
    if is_mouse and not angles and words.isdisjoint(v.POINTERS):
        found += filter(_is_bare_coordinate, rest)
    if all(column.is_flag for column in named):
        places = [c for c in rest if c.words & v.PLACES and c.is_named(v.PLACES | v.ARGUMENTS | v.VERBS)]
        found += [c for c in places if _leaps(c, stints) and not (named and c.words & {"x", "y", "dx", "dy"})]
    # An object that is mostly controls is so throughout.
    members, chosen = Counter(c.holder for c in columns), Counter(c.holder for c in set(found))
    return found + [c for c in rest if c.holder and 2 * chosen[c.holder] > members[c.holder]]


def find_pointers(columns: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    """The controls that a log of key events has beside its keys."""
    return [c for c in filter(_may_be_control, columns) if c.words & v.POINTERS or _is_bare_coordinate(c)]


def guess_controls(columns: Sequence[ColumnProfile], stints: Stints) -> list[ColumnProfile]:
    """The last resort: the columns with few values that change often, or else the last column."""
    changing = [column for column in columns if stints.changes(column)] or list(columns)
    unknown = [column for column in changing if column.words.isdisjoint(_NOT_CHOSEN)]
    return _find_choices(unknown, stints) or [*filter(_has_few_values, unknown)] or (unknown or changing)[-1:]


def _find_choices(columns: Sequence[ColumnProfile], stints: Stints) -> list[ColumnProfile]:
    choices = (c for c in columns if c.words.isdisjoint(_NOT_CHOSEN) and _has_few_values(c))
    return [column for column in choices if stints.changes(column) > stints.pairs / 50]


def _has_few_values(column: ColumnProfile) -> bool:
    return len(column.distinct) <= min(_MOST_CHOICES, len(column.text) / 2)


def _may_be_control(column: ColumnProfile) -> bool:
    if column.is_timestamp or column.is_path:
        return False
    if column.words == {"rt"}:
        # The right trigger, or a reaction time.
        return column.is_axis
    if _is_in_input_group(column):
        return column.words.isdisjoint(_ABOUT_INPUTS) and v.split_name(column.name)[0] not in v.EARLIER
    is_animation = "state" in column.words and bool(column.words & {"action", "move"})
    return column.words.isdisjoint(_NOT_CONTROLS) and not is_animation and not column.is_in_scene


def _is_named_control(column: ColumnProfile, stints: Stints) -> bool:
    words, is_pressed = column.words, column.is_flag or column.lies_within(-1, 1)
    if _is_in_input_group(column) or words & (v.ANALOGUES | {"mouse", "cursor"}):
        return True
    if words & v.POINTERS:
        return words.isdisjoint(v.STATES)
    if words & v.PRESSES and (is_pressed or column.is_nested or words.isdisjoint({"held", "hold"})):
        return True
    is_steady = stints.pairs >= ENOUGH_ROWS and stints.holds_steady(column)
    if is_steady and not is_pressed and not column.is_named(v.DECISIONS):
        return False
    if words & (v.DEVICES | v.DECISIONS | v.STAKES):
        is_asked = words & v.STAKES and words & {"current", "to", "facing", "big", "small"}
        is_item = "key" in words and words & {"x", "y"} and not is_pressed
        return not (is_asked or is_item or stints.only_rises(column))
    if words & (v.PLACES | v.ARGUMENTS) and v.PLACING & {
        *words,
        *(s for word in words for s in _stems(word)),
    }:
        return True
    if column.is_named(v.VERBS | {"h", "v", "p", "player"}):
        return is_pressed or (words <= {"turn", "strafe", "rotate"} and not stints.only_rises(column))
    is_seen = words & (v.STATES | v.SCENES | v.SETUPS | {"side", "direction", "dir", "target"})
    return _count_values(column, v.EVENT_VALUES) > 0 or (
        not is_seen and _count_values(column, v.CONTROL_VALUES) > 0.6 * len(column.distinct)
    )


def _is_in_input_group(column: ColumnProfile) -> bool:
    """Such as `cmd.viewYaw` or `input_x`."""
    holders = (set(v.split_name(part)) - {"player", "user", "raw"} for part in column.name.split(".")[:-1])
    if any(words and words <= v.DEVICES | v.DECISIONS | v.POINTERS for words in holders):
        return True
    head, *rest = split_words(column.name) or [""]
    return bool(rest) and head in ("input", "cmd", "usercmd", "ctrl", "btn", "act")


def _stands_for_all_input(column: ColumnProfile) -> bool:
    is_decision = column.words & v.DECISIONS and not column.is_flag
    return _is_in_input_group(column) or bool(is_decision) or column.is_named(v.DECISIONS)


def _is_argument(column: ColumnProfile, has_decision: bool) -> bool:
    """Whether it qualifies an action: how much, which card, where to or at whom."""
    nouns = v.ARGUMENTS | ({"target"} if has_decision and column.words & v.IDS else set())
    return column.is_named(nouns | v.IDS - {"n"}) and bool(column.words & nouns)


def _is_unnamed_input(column: ColumnProfile, named: set[str], stints: Stints) -> bool:
    """A flag that is switched on and off, or an axis, under a name that does not describe a state."""
    if not stints.changes(column) or not (column.is_flag or column.is_axis):
        return False
    if column.is_axis and column.is_named(v.ANGLES):
        return True
    stems = {stem for word in column.words for stem in (word, *_stems(word)) if len(stem) > 2}
    if verbs := (v.VERBS - _DIRECTIONS) & stems:
        # `isJumping` is the jump button, unless that has a column of its own.
        return named.isdisjoint(verbs)
    is_state = bool(column.words & (v.STATES | v.SCENES | v.SETUPS | v.PARTS | v.PLACES | {"z", "hit"}))
    is_state = is_state or any(len(word) > 4 and _stems(word) for word in column.words)
    # Telemetry is full of flags and shares that are not controls.
    return not is_state and (named.isdisjoint(v.ANALOGUES) or bool(column.words & v.VERBS))


def _stems(word: str) -> list[str]:
    """What `fired` or `flapping` may come from."""
    stem = re.sub(r"(ed|ing)$", "", word)
    return [] if stem == word else [stem, f"{stem}e", stem[:-1]]


def _is_mouse_button(column: ColumnProfile) -> bool:
    is_named = column.words & {"click", "clicked", "lmb", "rmb", "mmb"}
    return (
        bool(is_named) or column.is_named({"button", "pressed"}) or _count_values(column, v.EVENT_VALUES) > 0
    )


def _is_bare_coordinate(column: ColumnProfile) -> bool:
    return column.is_named({"x", "y", "dx", "dy"})


def _leaps(column: ColumnProfile, stints: Stints) -> bool:
    """Whether it jumps about, as a placed piece does. A position moves a little at a time."""
    if column.numbers is None:
        return stints.changes(column) > stints.pairs / 2
    is_on_a_board = (
        column.is_whole and column.lies_within(0, 400) and len(column.distinct) <= 4 * _MOST_CHOICES
    )
    return is_on_a_board and share(stints.differences(column).abs() > 1) > 0.2


def _count_values(column: ColumnProfile, wanted: frozenset[str]) -> int:
    """Count the distinct values that are made of these words alone."""
    if column.numbers is not None or not 1 < len(column.distinct) <= 4 * _MOST_CHOICES:
        return 0
    return sum(bool(words) and wanted.issuperset(words) for words in map(v.split_name, column.distinct))
