"""Finds words and names that are spelt in two ways."""

from difflib import get_close_matches
from functools import partial

import polars as pl

from playalike.core.errors import listing
from playalike.io import limits
from playalike.io.cells import quote
from playalike.io.normalize.rows import FILE, LINE, Rows

_WORD = r"^\p{L}[\p{L}_ ]+$"
_RARE, _TYPOS_ARE_RARER_BY = 2, 50
_MOST_VALUES_COMPARED = 64
_MOST_SPELLINGS = 4 * limits.CHOICES


def merge_spellings(rows: Rows, column: str) -> None:
    """`Rock` among `rock` is the same word. Single letters and codes such as `Bxc4` keep their case."""
    if not _may_have_variants(rows, column):
        return
    counts = _count_values(rows, column).top_k(_MOST_SPELLINGS, by=["count", "value"])
    if odd := rows.whole_log.reduce(("spellings", column), _find_odd_spellings, counts):
        rows.put(**{column: rows[column].replace(odd)})
        merged = listing((f"{quote(rare)} as {quote(usual)}" for rare, usual in odd.items()), 4)
        apart = f"--choice {column.partition('.')[2]}"
        rows.note("merged-spellings", f"{rows.label(column)}: read {merged}. Keep them apart with {apart}.")


def note_likely_typos(rows: Rows, column: str) -> None:
    if not _may_have_typos(rows, column):
        return
    counts = _count_values(rows, column).head(_MOST_VALUES_COMPARED + 1)
    rows.defer(("typos", column), partial(_note_typos, rows.label(column)), counts)


def note_similar_players(rows: Rows) -> None:
    """Ids may differ only in case, so such names stay apart. The note gives lines, and so names nobody."""
    if _may_have_variants(rows, "player"):
        rows.defer("similar names", _note_similar, _count_values(rows, "player"))


def _find_odd_spellings(counts: list[pl.DataFrame]) -> dict[str, str]:
    words = _add_usual_spelling(counts).filter(pl.col("usual").str.contains(_WORD))
    return dict(words.filter(pl.col("value") != pl.col("usual")).select("value", "usual").iter_rows())


def _note_typos(label: str, rows: Rows, counts: list[pl.DataFrame]) -> None:
    values = _add_usual_spelling(counts)
    if values.height > _MOST_VALUES_COMPARED:
        return
    common = values.filter(pl.col("count") >= _TYPOS_ARE_RARER_BY)["value"].to_list()
    for value, first in values.filter(pl.col("count") <= _RARE).select("value", "first").iter_rows():
        if close := get_close_matches(value, common, n=1, cutoff=0.75):
            rows.note(
                "likely-typo",
                f"{_locate(rows, first)}: {quote(value)} in {label} counts as an action of its own. "
                f"If it means {quote(close[0])}, fix the row.",
            )


def _note_similar(rows: Rows, counts: list[pl.DataFrame]) -> None:
    names = _add_usual_spelling(counts)
    if (odd := names.filter(pl.col("value") != pl.col("usual"))).height:
        rare, usual = odd["first"][0], names.filter(pl.col("value") == odd["usual"][0])["first"][0]
        rows.note(
            "similar-names",
            f"The players in {_locate(rows, rare)} and {_locate(rows, usual)} have names that differ only "
            "in case or a full stop, and count as two. If they are one, spell the name one way.",
        )


def _may_have_variants(rows: Rows, column: str) -> bool:
    """Whether two values are spelt alike. One part of a log cannot rule that out."""
    has_variants = _fold_spelling().is_duplicated().any()
    return rows.deferred is not None or rows.count_values(column).select(has_variants).item()


def _may_have_typos(rows: Rows, column: str) -> bool:
    """Whether one value is rare and another is common. One part of a log cannot rule that out."""
    counts = rows.count_values(column)["count"].to_numpy()
    return rows.deferred is not None or bool(
        (counts <= _RARE).any() and (counts >= _TYPOS_ARE_RARER_BY).any()
    )


def _count_values(rows: Rows, column: str) -> pl.DataFrame:
    """Each `value`, its `count`, and the file and line of its `first` row as one number."""
    place = pl.col(FILE).cast(pl.Int64) * 2**32 + pl.col(LINE)
    found = rows.table.select(value=rows[column], first=place).drop_nulls("value")
    return found.group_by("value").agg(pl.min("first"), count=pl.len().cast(pl.Int64))


def _fold_spelling() -> pl.Expr:
    return pl.col("value").str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")


def _locate(rows: Rows, first: int) -> str:
    return rows.place(dict(zip((FILE, LINE), divmod(first, 2**32), strict=True)))


def _add_usual_spelling(counts: list[pl.DataFrame]) -> pl.DataFrame:
    total = pl.concat(counts).group_by("value").agg(pl.min("first"), pl.sum("count"))
    return total.sort("count", "value", descending=True).with_columns(
        usual=pl.first("value").over(_fold_spelling())
    )
