"""Decides from its name and values whether each field is a choice or a number, and casts its column."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Literal, NamedTuple

import polars as pl

from playalike.core.encoding.columns import dtype_of
from playalike.core.errors import InputError, listing, unknown
from playalike.core.spec import LARGEST_NUMBER, Choice, Field, Target
from playalike.io import cells, limits
from playalike.io.cells import quote
from playalike.io.names import match_names, split_words
from playalike.io.normalize.reducer import sorted_union
from playalike.io.normalize.rows import Amount, Row, Rows
from playalike.io.normalize.spellings import merge_spellings, note_likely_typos
from playalike.io.options import flag

SEED = "setup.seed"
FEW_VALUES = 32
_ROWS_FOR_EACH_CODE = 20
_STRAY_SHARE = 0.05
_VALUES_KEPT = 1000
_ANALOGUE_WORDS = {"stick", "joystick", "axis", "mouse", "aim", "angle", "steer", "steering", "throttle"}
_ANALOGUE_WORDS |= {"analog", "analogue", "yaw", "pitch", "amount", "bet", "bid"}
_CODE_WORDS = {"action", "card", "button", "key", "keys", "keycode", "code", "id", "mask", "bitmask", "flags"}
_CODE_WORDS |= {"actions", "acts", "acs"}

Content = Literal["flags", "numbers", "words"]


class Overrides(NamedTuple):
    """The columns in `--choice` and in `--number`."""

    as_choice: set[str]
    as_number: set[str]

    @property
    def named(self) -> set[str]:
        return self.as_choice | self.as_number


def field_columns(rows: Rows) -> list[str]:
    """The columns of choices and numbers, which leaves out lists."""
    columns = rows.columns("setup.", "obs.", "act.", "after.")
    return [column for column in columns if column != SEED and rows[column].dtype != pl.List]


def find_overrides(rows: Rows, columns: list[str]) -> Overrides:
    as_choice, as_number = _select_fields(rows, "choice", columns), _select_fields(rows, "number", columns)
    if both := as_choice & as_number:
        raise InputError(f"{listing(sorted(both))}: in both --choice and --number. Keep each in one.")
    return Overrides(as_choice, as_number)


def cast_fields(rows: Rows, overrides: Overrides, skipped: Collection[str]) -> set[str]:
    """Give every field's column its type, and say which of them are choices."""
    as_choice, as_number = overrides
    choices = set()
    for column in (column for column in field_columns(rows) if column not in skipped):
        stored = [item for item in rows.stored.get(column, ()) if not isinstance(item, Target)]
        masked = column.startswith("act.") and "legal." + column.removeprefix("act.") in rows
        if column in as_number:
            cast_numbers(rows, column)
        elif not stored and not rows.whole_log.anywhere(("filled", column), rows[column].count()):
            _drop_empty(rows, column)
        elif column in as_choice or masked or _is_stored_as_choice(rows[column], stored):
            _cast_choice(rows, column, stored)
            choices.add(column)
        elif stored:
            cast_numbers(rows, column)
        elif _infer_type(rows, column):
            choices.add(column)
        elif not rows.whole_log.anywhere(("has numbers", column), rows[column].count()):
            _drop_empty(rows, column)
    return {column for column in sorted(choices) if _is_within_limit(rows, column)}


def cast_numbers(rows: Rows, column: str, way_out: str = "") -> None:
    """A control must be a finite number. Anything else that is infinite counts as not known."""
    raw, label = rows[column], rows.label(column)
    numbers = cells.as_numbers(raw)
    if numbers.count() == raw.count() and cells.is_within(numbers, LARGEST_NUMBER):
        rows.put(**{column: numbers})
        return
    finite = numbers.cast(pl.Float64).abs() <= LARGEST_NUMBER
    usable = finite.fill_null(False) if column.startswith("act.") else numbers.is_not_null()
    rows.put(_number=numbers.set(~finite.fill_null(False), None))
    rows.refuse(
        column,
        ~usable & ~cells.is_blank(raw),
        lambda row: f"{quote(row[column])} in {label} is not a number.",
        way_out,
    )
    row, count = rows.first(pl.col("_number").is_null() & pl.col(column).is_not_null())
    if count and not column.startswith("act."):
        example = f", such as {quote(row[column])} in {rows.place(row)}."
        rows.note_total(
            "unknown-values", column, row, f"{label} is taken as not known in ", Amount(count, "row"), example
        )
    rows.put(**{column: pl.col("_number")})
    rows.drop("_number")


def _is_stored_as_choice(values: pl.Series, stored: Sequence[Field]) -> bool:
    """A stick that one file shows only at rest and at its end is still a number if another says so."""
    kinds = {type(item) for item in stored}
    return kinds == {Choice} or (Choice in kinds and not values.dtype.is_numeric())


def _select_fields(rows: Rows, option: str, columns: list[str]) -> set[str]:
    chosen = set()
    for pattern in getattr(rows.options, option):
        found = {column for column in columns if match_names(pattern, [column, column.partition(".")[2]])}
        if not found:
            names = dict.fromkeys(column.partition(".")[2] for column in columns)
            raise InputError(f"{flag(option)}: {unknown('field', pattern, names)}")
        chosen |= found
    return chosen


def _drop_empty(rows: Rows, column: str) -> None:
    if rows.columns("act.") == [column]:
        raise InputError(
            f"{rows.sheets[0].name}: {rows.label(column)} is empty in every row. "
            "Name the column that holds the players' actions with --action."
        )
    rows.note("empty-column", f"{rows.label(column)} is empty in every row, and is not used.")
    rows.drop(column)


def _cast_choice(rows: Rows, column: str, stored: Sequence[Field]) -> None:
    """Cast to numbers or flags if all the values are, and otherwise keep the text exactly as written."""
    values, whole_log = rows[column], rows.whole_log
    dtypes = {dtype_of(item) for item in stored if isinstance(item, Choice)}
    if dtypes == {pl.String()}:
        values = cells.as_text(values)
    elif not whole_log.anywhere(("has values", column), values.count()):
        values = values.cast(dtypes.pop() if dtypes else pl.String)
    elif (
        values.dtype == pl.String and column not in rows.text_columns and not has_padded_numbers(rows, column)
    ):
        for sort, typed in (("numbers", cells.as_numbers(values)), ("flags", cells.as_flags(values))):
            if whole_log.everywhere((sort, column), typed.count() == values.count()):
                values = typed
                break
    if values.dtype.is_numeric():
        values = cells.as_numbers(cells.as_text(values) if values.dtype.is_float() else values)
        values = values.set(values.is_infinite().fill_null(False), None)
        if dtypes == {pl.Float64()} or whole_log.anywhere(("fractions", column), values.dtype.is_float()):
            values = values.cast(pl.Float64)
    rows.put(**{column: values})


def _infer_type(rows: Rows, column: str) -> bool:
    """Type the column by its values, and say whether it is a choice."""
    values = rows[column]
    if values.dtype == pl.Boolean:
        return True
    way_out = f"read the column as text with --choice {column.partition('.')[2]}"
    if values.dtype == pl.String:
        if has_padded_numbers(rows, column):
            return True
        content = _infer_content(rows, column)
        if content == "flags":
            _cast_flags(rows, column, way_out)
            return True
        if content == "words":
            merge_spellings(rows, column)
            if column.startswith("act."):
                note_likely_typos(rows, column)
            return True
    cast_numbers(rows, column, way_out)
    numbers = rows[column]
    is_real = numbers.dtype.is_float() and (is_analogue(column) or not cells.is_whole(numbers))
    if rows.whole_log.anywhere(("real", column), is_real):
        return False
    rows.put(**{column: numbers.cast(pl.Int64) if numbers.dtype.is_float() else numbers})
    return is_codes(rows, column)


def _cast_flags(rows: Rows, column: str, way_out: str) -> None:
    def cause(row: Row) -> str:
        return f"{quote(row[column])} in {rows.label(column)} is neither true nor false."

    rows.refuse(
        column, cells.as_flags(rows[column]).is_null() & ~cells.is_blank(rows[column]), cause, way_out
    )
    rows.put(**{column: cells.as_flags(rows[column])})


def _is_within_limit(rows: Rows, column: str) -> bool:
    values = rows.distinct(column)
    if rows.whole_log.reduce(("few enough", column), _are_few_enough, set(values.head(limits.CHOICES + 1))):
        return True
    count = f"{len(values):,}" if rows.deferred is None else f"more than {limits.CHOICES:,}"
    cause = f"{rows.label(column)} has {count} different values, and a choice may have {limits.CHOICES:,}"
    if column.startswith("act."):
        raise InputError(
            f"{rows.sheets[0].name}: {cause}. Split it into several controls, or read it as a number "
            f"with --number {column.removeprefix('act.')}."
        )
    rows.note("too-many-values", f"{cause}, so it is not used.")
    rows.drop(column)
    return False


def _are_few_enough(values: list[set[object]]) -> bool:
    return len(set().union(*values)) <= limits.CHOICES


class _Values(NamedTuple):
    """How many cells hold numbers (or other text), how many distinct values they have, and a sample."""

    cells: int
    distinct: int
    some: set[str]


class _Survey(NamedTuple):
    numbers: _Values
    others: _Values
    flags: int
    says_true_or_false: bool
    has_fractions: bool


def _infer_content(rows: Rows, column: str) -> Content:
    """Decide whether a column of text holds flags, numbers or words."""
    counts = rows.count_values(column)
    counts = counts.filter(~cells.is_blank(counts["value"]))
    numbers = cells.as_numbers(counts["value"])
    survey = _Survey(
        _summarise_values(counts.filter(numbers.is_not_null())),
        _summarise_values(counts.filter(numbers.is_null())),
        int(counts["count"].filter(cells.as_flags(counts["value"]).is_not_null()).sum()),
        counts["value"].str.to_lowercase().is_in(["true", "false"]).any(),
        numbers.dtype.is_float(),
    )
    return rows.whole_log.reduce(
        ("content", column), partial(_choose_content, column in rows.text_columns), survey
    )


def has_padded_numbers(rows: Rows, column: str) -> bool:
    """Whether cells have leading zeros, as 007 does, which is a name, and 0110, which is four buttons."""
    (text, counts), whole_log = rows.count_values(column), rows.whole_log
    if not whole_log.exceeds(
        ("padded", column),
        counts.filter(text.str.contains(r"^0\d+$")).sum(),
        float(counts.sum()) * _STRAY_SHARE,
    ):
        return False
    return not whole_log.anywhere(("decimals", column), text.str.contains(r"^-?\d*\.\d+$").any())


def is_analogue(column: str) -> bool:
    return not _ANALOGUE_WORDS.isdisjoint(split_words(column))


def is_codes(rows: Rows, column: str) -> bool:
    """Whether whole numbers name things (buttons, key codes, characters) rather than measure them."""
    most = limits.CHOICES if _is_named_as_code(column) else FEW_VALUES
    # An observation is a choice only if it is a flag.
    most = 2 if column.startswith(("obs.", "after.")) else most
    firsts = rows[column].head(_VALUES_KEPT).unique().drop_nulls()
    values = set((firsts if len(firsts) > most else rows.distinct(column)).head(most + 1))
    return rows.whole_log.reduce(
        ("codes", column), partial(_is_codes, column), (values, rows[column].count())
    )


def _summarise_values(counts: pl.DataFrame) -> _Values:
    return _Values(int(counts["count"].sum()), counts.height, set(counts["value"].bottom_k(_VALUES_KEPT)))


def _merge_values(parts: list[_Values]) -> _Values:
    some = set[str]().union(*(part.some for part in parts))
    return _Values(sum(part.cells for part in parts), max(len(some), *(p.distinct for p in parts)), some)


def _choose_content(marked_as_text: bool, surveys: list[_Survey]) -> Content:
    numbers, others = _merge_values([s.numbers for s in surveys]), _merge_values([s.others for s in surveys])
    total = numbers.cells + others.cells
    may_be_flags = not marked_as_text and any(survey.says_true_or_false for survey in surveys)
    if may_be_flags and _are_few(total - sum(survey.flags for survey in surveys), total):
        return "flags"
    mostly_numbers = numbers.distinct > others.distinct
    if marked_as_text:
        # Some loggers put measurements in quotes; nobody names their choices 0.137 and 12.5.
        has_fractions = any(survey.has_fractions for survey in surveys)
        is_numbers = mostly_numbers and has_fractions and numbers.distinct > FEW_VALUES // 4
    else:
        is_numbers = _are_few(others.cells, total) or (mostly_numbers and numbers.distinct > FEW_VALUES)
    return "numbers" if numbers.cells and is_numbers else "words"


def _are_few(strays: int, total: int) -> bool:
    """Whether the strays are few enough to be typos. More would be real values, such as J, Q and K."""
    return strays <= total * _STRAY_SHARE or (strays == 1 and total > 2)


def _is_named_as_code(column: str) -> bool:
    words = split_words(column)
    is_control = column.startswith("act.") and not is_analogue(column)
    return is_control and ("buttons" in words or words[-1] in _CODE_WORDS)


def _is_codes(column: str, parts: list[tuple[set[int], int]]) -> bool:
    values = sorted_union([some for some, _ in parts])
    if _is_named_as_code(column) and 0 < len(values) <= limits.CHOICES:
        return True
    if not 0 < len(values) <= FEW_VALUES:
        return False
    if column.startswith(("obs.", "after.")):
        return values == [0, 1]
    span = values[-1] - values[0]
    if is_analogue(column):
        return bool(span <= 2)
    return bool(span < FEW_VALUES) or sum(count for _, count in parts) >= _ROWS_FOR_EACH_CODE * len(values)
