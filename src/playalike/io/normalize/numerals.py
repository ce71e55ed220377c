"""Parses numbers as people, spreadsheets and engines write them."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import Literal, NamedTuple

import polars as pl

from playalike.core.errors import InputError
from playalike.io.cells import is_blank, is_whole, is_within, quote
from playalike.io.normalize.reducer import Reducer

_GROUPED = r"[1-9]\d{0,2}(?:%s\d{3})+"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_POINT_STYLE = rf"^[-+]?(?:{_GROUPED % ','}|[1-9]\d?(?:,\d\d)+,\d{{3}}|\d*)(?:\.\d+)?{_EXPONENT}$"
_COMMA_STYLE = rf"^[-+]?(?:{_GROUPED % '[.]'}|\d*)(?:,\d+)?{_EXPONENT}$"
_SPACE = "[ ’']"
_SPACED = rf"^[-+]?{_GROUPED % _SPACE}(?:[.,]\d+)?$"
_DIGITS = r"[\d.,' ’]*\d(?:[eE][-+]?\d+)?"
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|JPY|CHF)"
_BEFORE, _AFTER = rf"{_CURRENCY}|[x×]|[A-Za-z][\w.]*\(|\[", rf"[%‰°)\]]|{_CURRENCY}|[\p{{L}}/]{{1,5}}"
_MARKED = rf"^([-+]?)({_BEFORE})? ?([-+]?{_DIGITS}) ?({_AFTER})?$"
"""A sign, what comes before the number, the number, and what comes after it."""
_UNITS = re.compile(
    r"(?i).*[%‰°$€£¥₹₩₽¢(\[].*|usd|eur|gbp|jpy|chf"
    r"|ms|sec|min|km|cm|mm|px|deg|rad|rpm|km/h|m/s|mph|fps|hz|kg|hp"
)
"""Other letters are taken for a unit only after fractions, since the s of 5s may be spades."""
_OWED = rf"^(?:\(({_CURRENCY}? ?{_DIGITS} ?(?:%|{_CURRENCY})?)\)|({_DIGITS})-)$"
"""As accounts show a negative number: (5.10), or 5.10-."""
_FLAGS = {"true": "false", "True": "False", "TRUE": "FALSE"}
_FIRST_CELLS, _SAMPLE_CELLS = 50, 1000
_STRAY_SHARE = 0.05


def cast_plain(table: pl.DataFrame, columns: Sequence[str]) -> dict[str, pl.Series]:
    """Cast the text columns that hold only numbers or flags, as a program writes them.

    That is most columns of most logs, and they then need no closer look.
    """
    firsts = table.select(table[name] for name in columns).head(_FIRST_CELLS)
    tries = {column.name: types for column in firsts if (types := _guess_types(column.to_list()))}
    typed: dict[str, pl.Series] = {}
    while tries:
        casts = table.select(_cast(name, types.pop(0)) for name, types in tries.items())
        typed |= {c.name: c for c in casts if c.count() == table[c.name].count() > 0 and _is_exact(c)}
        tries = {name: types for name, types in tries.items() if types and name not in typed}
    # Padding, as in 007, makes a name of a number.
    wholes = [name for name, column in typed.items() if not column.dtype.is_float() or is_whole(column)]
    is_padded = (pl.col(name).str.starts_with("0") & (pl.col(name).str.len_bytes() > 1) for name in wholes)
    padded = table.select(
        (each & ~pl.col(name).str.starts_with("0.")).any()
        for name, each in zip(wholes, is_padded, strict=True)
    )
    return {name: column for name, column in typed.items() if name not in padded or not padded[name].any()}


def _guess_types(cells: list[str | None]) -> list[pl.DataType | str]:
    """The types to try, in order. A flag is given as its spelling of true."""
    text = "\n".join(filter(None, cells))
    if re.fullmatch(r"[-\d\n]*", text):
        return [pl.Int64(), pl.Float64()]
    if re.fullmatch(r"[-+\d.eE\n]+", text):
        return [pl.Float64()]
    return [true for true, false in _FLAGS.items() if set(cells) <= {true, false, None}]


def _cast(name: str, to: pl.DataType | str) -> pl.Expr:
    if not isinstance(to, str):
        return pl.col(name).cast(to, strict=False)
    is_true = pl.col(name) == to
    return pl.when(is_true | (pl.col(name) == _FLAGS[to])).then(is_true).alias(name)


def _is_exact(column: pl.Series) -> bool:
    return not column.dtype.is_float() or (is_within(column) and not column.is_nan().any())


def respell_numbers(
    table: pl.DataFrame,
    columns: Sequence[str],
    stated: str | None,
    assumed: str | None,
    place: str,
    whole_file: Reducer | None = None,
    plain: Collection[str] = (),
) -> list[pl.Series]:
    """Rewrite numbers such as 1.234,5 or $1 234.50 as 1234.5, and return the columns that changed.

    A file has one decimal mark. The `plain` columns are known to have no such numbers, though their 1.234 may
    turn out to be thousands.
    """
    whole_file = whole_file or Reducer()
    found = (
        _strip_units(table[name], stated or assumed, place, whole_file)
        for name in columns
        if name not in plain
    )
    odd = {column.name: column for column in found if column is not None}
    evidence = (
        bool(odd),
        _count_point_lead([*odd.values()]),
        any(c.str.contains(",").any() for c in odd.values()),
    )
    is_odd, evident, has_commas = whole_file.reduce(("decimal mark", place), _weigh_marks, evidence)
    if not is_odd and "comma" not in (stated, assumed):
        return []
    texts = [odd.get(name, table[name]) for name in columns]
    mark = stated or evident or (assumed if has_commas else None)
    if mark is None:
        some = [column if has_commas else column.head(_SAMPLE_CELLS) for column in texts]
        mark = whole_file.reduce(("any mark", place), _choose_mark, _count_point_lead(some))
        for column in some if mark is None else ():
            _refuse_ambiguity(
                column, "," if has_commas and column.name in odd else "." if assumed else None, place
            )
    respelt = []
    for column in texts:
        if (
            mark == "comma"
            and whole_file.reduce(("mark", place, column.name), _choose_mark, _count_point_lead([column]))
            != "point"
        ):
            if (
                not (stated or assumed)
                and column.name in plain
                and column.str.contains(".", literal=True).any()
            ):
                # A cell such as "1,2" may be a list, and is too little to make thousands of 1.250.
                raise _unclear_mark_error(
                    column.filter(column.str.contains(".", literal=True)), "point", place
                )
            bare = column.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
            respelt.append(bare.zip_with(column.str.contains(_COMMA_STYLE), column))
        elif column.name in odd:
            bare = column.str.replace_all(",", "", literal=True)
            respelt.append(bare.zip_with(column.str.contains(_POINT_STYLE), column))
    return respelt


def has_signs(text: pl.Series) -> bool:
    """Whether most cells are like 7.5% or $3.50, which are numbers even where a file marks them as text."""
    some = text.head(_FIRST_CELLS).drop_nulls()
    return bool(some.str.contains(r"\d").any()) and 2 * (_split(some)["unit"] != "").sum() > len(some)


def _split(text: pl.Series) -> pl.DataFrame:
    """Each cell's `number`, with only digits and marks, and its `unit`. Both are null where it is none."""
    bare = text.str.normalize("NFKC").str.replace_all("[−–]", "-")
    if not bare.str.contains(r"^\([\d,]+\)$").all():  # (1) is a label, and (3,852) a pair.
        bare = bare.str.replace(_OWED, "-${1}${2}")
    sign, before, digits, after = bare.str.extract_groups(_MARKED).struct.unnest()
    number = sign + digits.str.replace_all(_SPACE, "").zip_with(digits.str.contains(_SPACED), digits)
    parts = pl.DataFrame({"number": number, "unit": before.fill_null("") + after.fill_null("")})
    return parts.select(
        pl.when(number.str.contains(f"{_POINT_STYLE}|{_COMMA_STYLE}")).then(pl.all()).name.keep()
    )


class _Survey(NamedTuple):
    numbers: int
    others: int
    units: set[str]
    traits: set[str]


def _strip_units(column: pl.Series, mark: str | None, place: str, whole_file: Reducer) -> pl.Series | None:
    """Keep only digits and marks. None if the column is not numbers, or is already plain."""
    cells, counts = column.alias("cell").drop_nulls().value_counts()
    number, unit = _split(cells)
    size = number.cast(pl.Float64, strict=False).abs()
    traits = {
        "odd": (number != cells) | number.str.contains(","),
        "fractions": number.str.contains(r"[.,]\d") | cells.str.contains(r"\d \pL"),
        "bare": unit == "",
        "bare above 1": (unit == "") & (size > 1),
        "short": number.str.contains(r"^\d+,\d$"),
        "padded": number.str.contains(r"^\d+,\d0$") & (mark is None),
    }
    survey = _Survey(
        int(counts.filter(number.is_not_null()).sum()),
        int(counts.filter(number.is_null() & ~is_blank(cells)).sum()),
        set(unit.filter(unit != "").unique().head(2)),
        {name for name, has in traits.items() if has.any()},
    )
    form = whole_file.reduce(("form", place, column.name), partial(_choose_form, column.name), survey)
    if form == "shares":
        number = (number + "e-2").zip_with(unit == "%", number)
    return None if form == "as written" else column.replace(cells, number.fill_null(cells))


def _choose_form(name: str, surveys: list[_Survey]) -> Literal["as written", "numbers", "shares"]:
    numbers, others = sum(each.numbers for each in surveys), sum(each.others for each in surveys)
    units = {unit for each in surveys for unit in each.units}
    traits = {trait for each in surveys for trait in each.traits}
    # No program writes both 11,2 and 1,10: those are pairs.
    if "odd" not in traits or numbers <= others or {"short", "padded"} <= traits:
        return "as written"
    if not units:
        return "numbers"
    # A few words are slips, but among bets "fold" is a move. A time's unit cannot just be dropped.
    has_words = others > (0 if name.startswith("act.") else max(numbers * _STRAY_SHARE, 1))
    is_unit = len(units) == 1 and (
        _UNITS.fullmatch(min(units)) or {"fractions"} == traits & {"fractions", "bare"}
    )
    if has_words or not is_unit or name == "time":
        return "as written"
    # A spreadsheet shows 0.5 as 50% only in the cells that are so formatted.
    return (
        "shares"
        if units == {"%"} and "bare" in traits and "bare above 1" not in traits and "fractions" in traits
        else "numbers"
    )


def _weigh_marks(parts: list[tuple[bool, int, bool]]) -> tuple[bool, str | None, bool]:
    are_odd, leads, have_commas = zip(*parts, strict=True)
    return any(are_odd), _choose_mark(list(leads)), any(have_commas)


def _count_point_lead(columns: list[pl.Series]) -> int:
    """How many more cells fit a decimal point than a decimal comma."""

    def fitting(style: str) -> int:
        return sum(int(column.str.contains(style).sum()) for column in columns)

    return fitting(_POINT_STYLE) - fitting(_COMMA_STYLE)


def _choose_mark(leads: list[int]) -> str | None:
    return None if sum(leads) == 0 else "point" if sum(leads) > 0 else "comma"


def _refuse_ambiguity(column: pl.Series, mark: str | None, place: str) -> None:
    """Called where nothing shows the decimal mark. Between semicolons, 1.675 beside 527 may be thousands."""
    marked = column.filter(column.str.contains(rf"^[-+]?\d+[{mark}]\d")) if mark else column.clear()
    if len(marked) and (mark == "," or column.str.contains(r"^-?[1-9]\d\d?$").any()):
        raise _unclear_mark_error(marked, "comma" if mark == "," else "point", place)


def _unclear_mark_error(cells: pl.Series, mark: str, place: str) -> InputError:
    return InputError(
        f'{place}: {quote(cells[0])} in "{cells.name}" could have a decimal {mark} or a thousands {mark}. '
        "Say which with --decimal comma or --decimal point."
    )
