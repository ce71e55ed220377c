"""Profiles a column by its values, whatever its name."""

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from playalike.io import cells
from playalike.io.names import fold_name
from playalike.io.vocabulary import SCENES, split_name

ENOUGH_ROWS = 20
"""For a column that does not change in them to be taken for one that never does."""
_MOSTLY = 0.9
_FLAGS = ("0", "1", "0.0", "1.0", "true", "false", "yes", "no", "on", "off")
_PATH = r"(?i)^\S*://|[/\\].*\.[a-z]\w{1,4}$|\.(?:png|jpe?g|bmp|gif|wav|mp[34]|np[yz]|json|csv|dem|txt)$"
_TIMESTAMP = r"^(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T])?\d+:\d\d"
_PAD = re.compile(r"[lr](?:s?[xy]|[tbs123])")
_SHORTHAND = {"s": "state", "o": "state", "a": "action", "r": "reward", "d": "done", "ns": "next state"}
_SHORTHAND |= {"sp": "next state"}


@dataclass(eq=False)
class ColumnProfile:
    name: str
    text: pl.Series

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(split_name(self.name))

    @property
    def holder(self) -> str:
        """The object or the list that it is a part of."""
        return self.name.rpartition(".")[0]

    @cached_property
    def filled(self) -> pl.Series:
        return self.text.drop_nulls()

    @cached_property
    def distinct(self) -> pl.Series:
        return self.filled.unique(maintain_order=True)

    @cached_property
    def numbers(self) -> pl.Series | None:
        """Roughly, since only their order and size matter here. None if the column is not of numbers."""
        numbers = self.text.cast(pl.Float64, strict=False)
        if numbers.count() == len(self.filled) and not numbers.is_nan().any():
            return numbers
        plain = self.text.str.strip_chars("%$€£ ").str.replace(",", ".", literal=True)
        numbers = plain.cast(pl.Float64, strict=False).fill_nan(None)
        return numbers if numbers.count() > _MOSTLY * int((~cells.is_blank(self.text)).sum()) else None

    @cached_property
    def is_whole(self) -> bool:
        return self.numbers is not None and (self.numbers == self.numbers.floor()).all()

    @property
    def has_fractions(self) -> bool:
        return self.numbers is not None and not self.is_whole

    @cached_property
    def is_flag(self) -> bool:
        return len(self.distinct) <= len(_FLAGS) and self.distinct.str.to_lowercase().is_in(_FLAGS).all()

    @cached_property
    def is_axis(self) -> bool:
        """Whether it is like a stick or a pedal: within 1 of 0, and often at rest or at its end."""
        if self.numbers is None or self.is_flag or not self.lies_within(-1, 1):
            return False
        return share(self.numbers.abs().is_in([0.0, 1.0])) > 0.1 and len(self.distinct) > 2

    @cached_property
    def is_nested(self) -> bool:
        """Whether the cells are lists, objects or vectors."""
        return self.looks_like(r"^[\[{(].*[\]})]$")

    @cached_property
    def is_timestamp(self) -> bool:
        return self.looks_like(_TIMESTAMP)

    @cached_property
    def order(self) -> pl.Series | None:
        """Numbers that rise as its values do, if it could be a clock."""
        return self.text.rank("dense").cast(pl.Float64) if self.is_timestamp else self.numbers

    @cached_property
    def is_words(self) -> bool:
        return self.order is None and not self.is_nested and not self.is_flag

    @cached_property
    def is_path(self) -> bool:
        return self.is_words and self.looks_like(_PATH)

    @cached_property
    def is_in_scene(self) -> bool:
        """Such as `state.score`, or a part of one of a list's things."""
        return bool(re.search(r"\.\d+\.\D", self.name)) or not SCENES.isdisjoint(split_name(self.holder))

    @cached_property
    def fingerprint(self) -> int:
        return hash(self.text.hash().to_numpy().tobytes())

    def is_named(self, words: Set[str]) -> bool:
        """Whether the name has these words and no others."""
        return bool(self.words) and self.words <= words

    def looks_like(self, pattern: str) -> bool:
        return share(self.filled.head(1000).str.contains(pattern)) > _MOSTLY

    def lies_within(self, low: float, high: float) -> bool:
        return self.numbers is not None and self.numbers.is_between(low, high).all()


class Stints:
    """The rows in groups, such as each player's in each episode, to compare each with the one before it."""

    def __init__(self, keys: Iterable[ColumnProfile], clock: ColumnProfile | None = None) -> None:
        self.keys = list(keys)
        table = pl.DataFrame({str(index): key.text for index, key in enumerate(self.keys)})
        self.ids = table.hash_rows()
        order = pl.DataFrame({"id": self.ids, "clock": clock.order if clock else 0})
        self._rows = order.select(pl.arg_sort_by("id", "clock", maintain_order=True)).to_series()
        ids = self.ids.gather(self._rows)
        self._goes_on = ids.eq_missing(ids.shift())
        self.count = self.ids.n_unique()
        self.pairs = len(ids) - self.count

    def split_by(self, *more: ColumnProfile) -> "Stints":
        return Stints([*self.keys, *more])

    def changes(self, column: ColumnProfile) -> int:
        values = column.text.gather(self._rows)
        return int(((values != values.shift()) & self._goes_on).sum())

    def holds_steady(self, column: ColumnProfile) -> bool:
        return self.pairs > 0 and not self.changes(column)

    def has_runs_of(self, column: ColumnProfile) -> bool:
        """Whether a value that has been left does not come back, as an episode's name does not."""
        return self.changes(column) <= (self.split_by(column).count - self.count) / _MOSTLY

    def differences(self, column: ColumnProfile) -> pl.Series:
        if column.order is None:
            return pl.Series(dtype=pl.Float64)
        return column.order.gather(self._rows).diff().filter(self._goes_on).drop_nulls()

    def starts_anywhere(self, column: ColumnProfile) -> bool:
        """Whether each stint starts at a random value, as a dealt hand does and a score does not."""
        if column.numbers is None or self.count < ENOUGH_ROWS:
            return False
        leaps = column.numbers.filter(self.ids.is_first_distinct()).diff().abs()
        return share(leaps > (column.numbers.to_frame().std().item() or 0) / 2) > 0.4

    def only_rises(self, column: ColumnProfile) -> bool:
        """Whether it rises as a count does. A reward falls back as often as it rises."""
        moves = self.differences(column)
        return column.numbers is not None and (moves > 0).sum() > 3 * (moves < 0).sum() + 1

    def accumulates(self, column: ColumnProfile) -> bool:
        """Whether it is like a running score: it carries over between rows, and rises or slowly wanders."""
        if column.numbers is None:
            return False
        values = column.numbers.gather(self._rows)
        if share((values.shift() != 0).filter(self._goes_on & (values != 0))) < 0.5:
            return False
        moves, spread = self.differences(column), values.to_frame().std().item() or 0
        wanders = len(column.distinct) > 8 and share(moves.filter(moves != 0).abs() < spread / 2) > 0.75
        return wanders or (moves > 0).sum() > 3 * (moves < 0).sum()


def profile_columns(table: pl.DataFrame) -> dict[str, ColumnProfile]:
    """Profile the columns that have any usable value."""
    texts = (cells.tidy_text(cells.as_text(column)) for column in table if not column.dtype.is_nested())
    columns = {text.name: ColumnProfile(text.name, text) for text in texts if text.count()}
    _spell_out(list(columns.values()))
    return columns


def _spell_out(columns: list[ColumnProfile]) -> None:
    """A letter or two says nothing alone, but a set of them does: a pad's, or s, a and r, or X and y."""
    letters = {c: "".join(split_name(c.name)) for c in columns}
    pad = [c for c in columns if _PAD.fullmatch(fold_name(c.name.rpartition(".")[2]))]
    faces = [c for c in columns if fold_name(c.name) in ("a", "b", "x", "y") and c.is_flag]
    states = [c for c in columns if letters[c] in ("s", "o") and not c.is_flag]
    meanings = {}
    # `lx` and `rx` alone may be two paddles, and `r1` and `r2` two rewards.
    has_buttons = len(faces) > 1 or any(fold_name(c.name)[-2:] in ("lt", "lb", "rb") for c in pad)
    if has_buttons and len(pad) + len(faces) > 3:
        meanings = dict.fromkeys(faces, "button") | {c: "button" if c.is_flag else "stick" for c in pad}
    elif states and "a" in letters.values() and "w" not in letters.values():
        meanings = {c: _SHORTHAND[letter] for c, letter in letters.items() if letter in _SHORTHAND}
    elif any(re.fullmatch(r"(?i)x[._]?1", c.name) for c in columns):
        labels = [c for c in columns if letters[c] == "y"]
        if len(labels) < [*letters.values()].count("x"):
            meanings = dict.fromkeys(labels, "action")
    for column, meaning in meanings.items():
        column.words = frozenset(meaning.split())


def share(flags: pl.Series) -> float:
    return int(flags.sum()) / (flags.count() or 1)


def select_by_words(
    columns: Iterable[ColumnProfile], wanted: Iterable[str], unwanted: Iterable[str] = ()
) -> list[ColumnProfile]:
    return [c for c in columns if not c.words.isdisjoint(wanted) and c.words.isdisjoint(unwanted)]


def first(columns: Iterable[ColumnProfile]) -> ColumnProfile | None:
    return next(iter(columns), None)
