"""One word or name, spelt in two ways."""

from difflib import get_close_matches

import polars as pl

from playalike.core.errors import listing
from playalike.formats.rows import Rows, quoted

_WORD = r"^\p{L}[\p{L}_ ]+$"
_TYPOS_ARE_RARER_BY = 50
_MOST_VALUES_COMPARED = 64


def merge_spellings(rows: Rows, column: str) -> None:
    """`Rock` among `rock` is the same word. Single letters and codes such as `Bxc4` keep their case."""
    words = _with_usual_spelling(rows[column]).filter(pl.col("usual").str.contains(_WORD))
    if odd := dict(words.filter(pl.col("value") != pl.col("usual")).select("value", "usual").iter_rows()):
        rows.put(**{column: rows[column].replace(odd)})
        merged = listing((f"{quoted(rare)} as {quoted(usual)}" for rare, usual in odd.items()), 4)
        apart = f"--choice {column.partition('.')[2]}"
        rows.note("merged-spellings", f"{rows.label(column)}: read {merged}. Keep them apart with {apart}.")


def note_likely_typos(rows: Rows, column: str) -> None:
    counts = dict(_with_usual_spelling(rows[column]).select("value", "count").iter_rows())
    if len(counts) > _MOST_VALUES_COMPARED:
        return
    for value in (value for value, count in counts.items() if count <= 2):
        common = [other for other, count in counts.items() if count >= _TYPOS_ARE_RARER_BY]
        if close := get_close_matches(value, common, n=1, cutoff=0.75):
            row, _ = rows.first(pl.col(column) == value)
            rows.note(
                "likely-typo",
                f"{rows.place(row)}: {quoted(value)} in {rows.label(column)} counts as an action of its own. "
                f"If it means {quoted(close[0])}, fix the row.",
            )


def note_similar_players(rows: Rows) -> None:
    """Ids may differ only in case, so such names stay apart. The note gives lines, and so names nobody."""
    odd = _with_usual_spelling(rows["player"]).filter(pl.col("value") != pl.col("usual"))
    if odd.height:
        rare, usual = (rows.first(pl.col("player") == odd[name][0])[0] for name in ("value", "usual"))
        rows.note(
            "similar-names",
            f"The players in {rows.place(rare)} and {rows.place(usual)} differ only in the case of their "
            "names, and count as two. If they are one, spell the name one way.",
        )


def _with_usual_spelling(column: pl.Series) -> pl.DataFrame:
    counts = column.alias("value").drop_nulls().value_counts().sort("count", "value", descending=True)
    alike = pl.col("value").str.normalize("NFKC").str.to_lowercase()
    return counts.with_columns(usual=pl.first("value").over(alike))
