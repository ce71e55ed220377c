"""Whether each field is a choice or a number, and its cells as values of one type."""

import polars as pl

from playalike.core.columns import dtype_of
from playalike.core.errors import InputError, counted, listing, unknown
from playalike.core.spec import LARGEST_NUMBER, Choice, Field
from playalike.formats import cells, limits
from playalike.formats.names import matching, words
from playalike.formats.options import flag
from playalike.formats.rows import Row, Rows, quoted
from playalike.formats.spellings import merge_spellings, note_likely_typos

SEED = "setup.seed"
FEW_VALUES = 32
_ROWS_FOR_EACH_CODE = 20
_STRAY_SHARE = 0.05
_ANALOGUE_WORDS = {"stick", "joystick", "axis", "mouse", "aim", "angle", "steer", "steering", "throttle"}
_ANALOGUE_WORDS |= {"analog", "analogue", "yaw", "pitch", "amount", "bet", "bid"}
_CODE_WORDS = {"action", "card", "button", "key", "keys", "keycode", "code", "id", "mask", "bitmask", "flags"}


def field_columns(rows: Rows) -> list[str]:
    return [column for column in rows.columns("setup.", "obs.", "act.", "after.") if column != SEED]


def stored_fields(rows: Rows, column: str) -> list[Field]:
    """What the files that carry a spec say of this column."""
    role = column.partition(".")[0]
    specs = [sheet.spec for sheet in rows.sheets if sheet.spec]
    fields = (item for spec in specs for item in spec.fields(role))  # type: ignore[arg-type]
    return [item for item in fields if f"{role}.{item.name}" == column]


def settle_fields(rows: Rows) -> set[str]:
    """Give every field's column its type, and say which of them are choices."""
    as_choice, as_number = _overridden(rows, "choice"), _overridden(rows, "number")
    if both := as_choice & as_number:
        raise InputError(f"{listing(sorted(both))}: in both --choice and --number. Keep each in one.")
    choices = set()
    for column in field_columns(rows):
        stored = stored_fields(rows, column)
        masked = column.startswith("act.") and "legal." + column.removeprefix("act.") in rows
        if column in as_number:
            settle_numbers(rows, column)
        elif not rows[column].count() and not stored:
            _drop_empty(rows, column)
        elif column in as_choice or masked or _is_stored_as_choice(rows[column], stored):
            _settle_choice(rows, column, stored)
            choices.add(column)
        elif stored:
            settle_numbers(rows, column)
        elif _infer(rows, column):
            choices.add(column)
        elif not rows[column].count():
            _drop_empty(rows, column)
    return {column for column in sorted(choices) if _is_within_limit(rows, column)}


def settle_numbers(rows: Rows, column: str, way_out: str = "") -> None:
    """A control must be a finite number. Anything else that is infinite counts as not known."""
    raw, label = rows[column], rows.label(column)
    numbers = cells.as_numbers(raw)
    finite = numbers.cast(pl.Float64).abs() <= LARGEST_NUMBER
    usable = finite.fill_null(False) if column.startswith("act.") else numbers.is_not_null()
    if numbers.count() == raw.count() and finite.all():
        rows.put(**{column: numbers})
        return
    rows.put(_number=numbers.set(~finite.fill_null(False), None))
    rows.refuse(
        ~usable & ~cells.is_blank(raw),
        lambda row: f"{quoted(row[column])} in {label} is not a number.",
        way_out,
    )
    row, count = rows.first(pl.col("_number").is_null() & pl.col(column).is_not_null())
    if count and not column.startswith("act."):
        where = f"{counted(count, 'row')}, such as {quoted(row[column])} in {rows.place(row)}"
        rows.note("unknown-values", f"{label} is taken as not known in {where}.")
    rows.table = rows.table.with_columns(pl.col("_number").alias(column)).drop("_number")


def _is_stored_as_choice(values: pl.Series, stored: list[Field]) -> bool:
    """A stick that one file shows only at rest and at its end is still a number if another says so."""
    kinds = {type(item) for item in stored}
    return kinds == {Choice} or (Choice in kinds and not values.dtype.is_numeric())


def _overridden(rows: Rows, option: str) -> set[str]:
    columns = field_columns(rows)
    chosen = set()
    for pattern in getattr(rows.options, option):
        found = {column for column in columns if matching(pattern, [column, column.partition(".")[2]])}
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
    rows.table = rows.table.drop(column)


def _settle_choice(rows: Rows, column: str, stored: list[Field]) -> None:
    """Its values are numbers or flags if all of them are, and otherwise text, exactly as written."""
    values = rows[column]
    dtypes = {dtype_of(item) for item in stored if isinstance(item, Choice)}
    if dtypes == {pl.String()}:
        values = cells.as_text(values)
    elif not values.count():
        values = values.cast(dtypes.pop() if dtypes else pl.String)
    elif values.dtype == pl.String and column not in rows.text_columns and not _has_padded_numbers(values):
        readings = cells.as_numbers(values), cells.as_flags(values)
        values = next((typed for typed in readings if typed.count() == values.count()), values)
    if values.dtype.is_numeric():
        values = cells.as_numbers(cells.as_text(values) if values.dtype.is_float() else values)
        values = values.set(values.is_infinite().fill_null(False), None)
        values = values.cast(pl.Float64) if dtypes == {pl.Float64()} else values
    rows.put(**{column: values})


def _infer(rows: Rows, column: str) -> bool:
    """Type the column by its values, and say whether it is a choice."""
    values, name = rows[column], column.partition(".")[2]
    if values.dtype == pl.Boolean:
        return True
    way_out = f"read the column as text with --choice {name}"
    if values.dtype == pl.String and _has_padded_numbers(values):
        return True
    if values.dtype == pl.String and column not in rows.text_columns:
        # Most columns are plain numbers, and need no closer look.
        numbers = cells.as_numbers(values)
        values = numbers if numbers.count() == values.count() else values
        rows.put(**{column: values})
    if values.dtype == pl.String:
        counts = values.alias("value").drop_nulls().value_counts()
        counts = counts.filter(~cells.is_blank(counts["value"]))
        if column not in rows.text_columns and _is_flags(counts):
            _settle_flags(rows, column, way_out)
            return True
        if not _is_numbers(counts, marked_as_text=column in rows.text_columns):
            merge_spellings(rows, column)
            if column.startswith("act."):
                note_likely_typos(rows, column)
            return True
    settle_numbers(rows, column, way_out)
    numbers = rows[column]
    if numbers.dtype.is_float():
        whole = numbers.cast(pl.Int64, strict=False)
        if whole.count() < numbers.count() or not (whole == numbers).all() or _is_analogue(column):
            return False
        rows.put(**{column: whole})
    return _is_codes(column, rows[column])


def _is_flags(counts: pl.DataFrame) -> bool:
    if not counts["value"].str.to_lowercase().is_in(["true", "false"]).any():
        return False
    return _strays_are_few(counts, cells.as_flags(counts["value"]).is_not_null())


def _is_numbers(counts: pl.DataFrame, marked_as_text: bool) -> bool:
    numbers = cells.as_numbers(counts["value"])
    if not numbers.count():
        return False
    mostly_numbers = 2 * numbers.count() > len(numbers)
    if marked_as_text:
        # Some loggers put measurements in quotes; nobody names their choices 0.137 and 12.5.
        return mostly_numbers and numbers.dtype.is_float() and numbers.count() > FEW_VALUES // 4
    return _strays_are_few(counts, numbers.is_not_null()) or (mostly_numbers and numbers.count() > FEW_VALUES)


def _strays_are_few(counts: pl.DataFrame, fits: pl.Series) -> bool:
    """Few enough to be typos, where more would be values in their own right, such as J, Q and K."""
    strays, total = int(counts["count"].filter(~fits).sum()), int(counts["count"].sum())
    return strays <= total * _STRAY_SHARE or (strays == 1 and total > 2)


def _has_padded_numbers(text: pl.Series) -> bool:
    """Such as 007, which is a name, or 0110, which is four buttons."""
    padded = text.str.contains(r"^0\d+$").sum()
    return padded > text.count() * _STRAY_SHARE and not text.str.contains(r"^-?\d*\.\d+$").any()


def _is_analogue(column: str) -> bool:
    return not _ANALOGUE_WORDS.isdisjoint(words(column))


def _is_named_as_code(column: str) -> bool:
    said = words(column)
    return not _is_analogue(column) and ("buttons" in said or said[-1] in _CODE_WORDS)


def _is_codes(column: str, whole: pl.Series) -> bool:
    """Whether whole numbers name things (buttons, key codes, characters) rather than measure them."""
    values = whole.drop_nulls().unique().sort()
    if column.startswith("act.") and _is_named_as_code(column) and 0 < len(values) <= limits.CHOICES:
        return True
    if values.is_empty() or len(values) > FEW_VALUES:
        return False
    if column.startswith(("obs.", "after.")):
        return values.to_list() == [0, 1]
    span = values[-1] - values[0]
    if _is_analogue(column):
        return bool(span <= 2)
    return bool(span < FEW_VALUES) or whole.count() >= _ROWS_FOR_EACH_CODE * len(values)


def _settle_flags(rows: Rows, column: str, way_out: str) -> None:
    def cause(row: Row) -> str:
        return f"{quoted(row[column])} in {rows.label(column)} is neither true nor false."

    rows.refuse(cells.as_flags(rows[column]).is_null() & ~cells.is_blank(rows[column]), cause, way_out)
    rows.put(**{column: cells.as_flags(rows[column])})


def _is_within_limit(rows: Rows, column: str) -> bool:
    if (count := rows[column].drop_nulls().n_unique()) <= limits.CHOICES:
        return True
    cause = f"{rows.label(column)} has {count:,} different values, and a choice may have {limits.CHOICES:,}"
    if column.startswith("act."):
        raise InputError(
            f"{rows.sheets[0].name}: {cause}. Split it into several controls, or read it as a number "
            f"with --number {column.removeprefix('act.')}."
        )
    rows.note("too-many-values", f"{cause}, so it is not used.")
    rows.table = rows.table.drop(column)
    return False
