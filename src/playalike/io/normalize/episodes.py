"""Which match and which seat each row belongs to."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from playalike.core.arrays import count_in_runs, runs
from playalike.core.encoding.order import rank_names
from playalike.core.errors import InputError, listing
from playalike.io import cells, limits
from playalike.io.cells import quote
from playalike.io.normalize.endings import END, LANE, name_episodes
from playalike.io.normalize.reducer import add_counts, sorted_union
from playalike.io.normalize.rows import FILE, LINE, Amount, Rows
from playalike.io.sheet import Sheet
from playalike.io.sources.compression import strip_suffix

_SHARE_THAT_DIFFERS_IN_ANOTHER_MATCH = 0.2
_CROWD = 32
_TOTAL = r"(?i)^(?:(?:grand )?totals?|sum|average|mean):?$"
_FIRST_ROWS = 10_000
_ROUNDED = r"(?:^|/)\d(?:[.,]\d{%s}[eE]\+?|[eE]\+)(?:1[1-9]|2\d)(?:$|/)"


def normalize_episodes(rows: Rows) -> None:
    if "player" not in rows:
        _name_players(rows)
    # Before any row is skipped, since it may be the one that ends an episode.
    if "episode" not in rows or rows["episode"].has_nulls():
        rows.put(_unnamed=name_episodes(rows) if END in rows and rows.segment is None else rows.file_name())
    rows.drop(END, LANE)
    rows.refuse("player", rows["player"].is_null(), lambda _: f"{rows.label('player')} is empty.")
    _check_rounding(rows, "player")
    _refuse_totals(rows)
    if "episode" not in rows:
        rows.rename({"_unnamed": "episode"})
        return
    _refuse_gaps(rows, "episode")
    if "_unnamed" in rows:
        rows.put(episode=pl.col("episode").fill_null(pl.col("_unnamed")))
        rows.drop("_unnamed")
    _check_rounding(rows, "episode")
    if len(rows.sheets) > 1 and rows.segment is None and (reused := find_reused_names(rows)).len():
        is_reused = pl.col("episode").is_in(reused.implode())
        rows.put(episode=pl.when(is_reused).then(name_with_file(rows)).otherwise("episode"))
        note_reused_names(rows, len(reused))


def _refuse_totals(rows: Rows) -> None:
    """A spreadsheet's last row may add up the others, under a word where the player should be."""
    names = rows.count_values("player")
    counts = dict(names.filter(pl.col("value").str.contains(_TOTAL)).iter_rows())
    if totals := rows.whole_log.reduce("totals", _find_lone_names, counts):
        is_last = pl.col(LINE) == pl.max(LINE).over(FILE)
        rows.refuse(
            "player",
            pl.col("player").is_in(totals) & is_last,
            lambda row: f"{quote(row['player'])} looks like a row of totals, and not a player.",
        )


def _find_lone_names(parts: list[dict[str, int]]) -> list[str]:
    return sorted(name for name, count in add_counts(parts).items() if count == 1)


def _check_rounding(rows: Rows, column: str) -> None:
    """Spreadsheets and floats keep about 15 digits of an id, and a Steam id has 17."""
    if not rows.sources.get(column):
        return
    names, label = rows.distinct(column), rows.label(column)
    if len(rounded := names.filter(names.str.contains(_ROUNDED % "0,13"))):
        rows.refuse(
            column,
            pl.col(column).is_in(rounded.implode()),
            lambda row: (
                f"{quote(row[column])} in {label} is an id that was rounded, as spreadsheets do, "
                "so different ones may have become the same."
            ),
            "export the column again as text",
        )
    if column == "player":
        long = set(names.filter(names.str.contains(rf"^\d{{17,30}}(\.0)?$|{_ROUNDED % '14,'}")))
        rows.defer("long ids", partial(_note_rounded_ids, label), long)


def _note_rounded_ids(label: str, rows: Rows, parts: list[set[str]]) -> None:
    """One id may end in zeros, or fit a float, by chance. Several hardly do."""
    ids, is_workbook = sorted_union(parts), ".xls" in rows.sheets[0].name.lower()
    are_round = all(not each.isdecimal() or each.endswith("00") or float(each) == int(each) for each in ids)
    if ids and are_round and (len(ids) > 1 or is_workbook or not ids[0].isdecimal()):
        rows.note(
            "rounded-ids",
            f"The ids in {label} seem to have been rounded to about 15 digits, so players whose ids are "
            "close count as one. Export the column as text.",
        )


def holds_measures(values: pl.Series) -> bool:
    """Whether there are numbers other than 0 and 1. A column `by` may be a ball's y, beside `bx`."""
    text = cells.as_text(values)
    return bool((text.str.contains(r"^[-+$(]?\.?\d[\d\W]*$") & ~text.str.contains(r"^[01](\.0+)?$")).any())


def note_stand_ins(rows: Rows) -> None:
    """Clean up `by`. A log may have a flag where we have a name, or mean something else by it."""
    if "by" not in rows:
        return
    is_assumed = not rows.options.by and not any(sheet.spec for sheet in rows.sheets)
    if is_assumed and rows.whole_log.anywhere("by measures", holds_measures(rows.distinct("by"))):
        rows.note("unused-columns", f"Not used: {rows.sources['by']}.")
        rows.drop("by")
        return
    rows.put(by=pl.when(cells.as_flags(rows["by"]).ne_missing(False)).then("by"))
    row, count = rows.first(pl.col("by").is_not_null())
    if count and is_assumed:
        rows.note_total(
            "stand-ins",
            "",
            row,
            f"{rows.label('by')} says that a stand-in decided in ",
            Amount(count, "row"),
            ", which no clone learns from. If it means something else, name it in --observe or --after.",
        )


def name_with_file(rows: Rows) -> pl.Expr:
    return rows.file_name() + "/" + pl.col("episode")


def note_reused_names(rows: Rows, count: int) -> None:
    stems = Counter(_stem(sheet.name) for sheet in rows.sheets)
    named_after_alike_files = "player" in rows and any(stems[name] > 1 for name in rows["player"].unique())
    rows.note_total(
        "reused-episode-names",
        "",
        {},
        "Different files give one name to different matches (",
        Amount(count, "name"),
        "). They are kept apart, with the file's name in front.",
        " If each folder is another player's, add --player @folder." * named_after_alike_files,
    )


def _refuse_gaps(rows: Rows, column: str) -> None:
    """A file may lack this column, but may not leave only some of it empty."""
    is_empty = pl.col(column).is_null()
    if rows[column].has_nulls():
        seen = set(rows.table.select(FILE, is_empty).unique().iter_rows())
    else:
        seen = {(file, False) for file in rows[FILE].unique()}
    if patchy := rows.whole_log.reduce(("gaps", column), _find_patchy_files, seen):
        rows.refuse(
            column, is_empty & pl.col(FILE).is_in(patchy), lambda _: f"{rows.label(column)} is empty."
        )


def _find_patchy_files(parts: list[set[tuple[int, bool]]]) -> list[int]:
    seen = set[tuple[int, bool]]().union(*parts)
    return sorted(file for file, is_empty in seen if is_empty and (file, False) in seen)


def _name_players(rows: Rows) -> None:
    seat = cells.as_text(rows["seat"]) if "seat" in rows else pl.lit(None, pl.String)
    rows.put(player=pl.concat_str(rows.file_name(), seat, separator="/", ignore_nulls=True))
    rows.sources = rows.sources | {"player": ""}
    rows.defer("assumed players", _note_assumed_players, set(rows["player"].unique()))


def _note_assumed_players(rows: Rows, players: list[set[str]]) -> None:
    each = "each seat in each file" if "seat" in rows else "each file"
    rows.note(
        "assumed-players",
        f"No column says who played, so {each} counts as one player: "
        f"{listing(sorted_union(players), 3)}. If that is wrong, give --player a column, or @folder."
        + (
            "" if "seat" in rows else " Where seats share a row, mark their number, as in --action 'p#_move'."
        ),
    )


def normalize_seats(rows: Rows) -> None:
    if "seat" not in rows:
        rows.put(seat=_assign_seats(rows))
    else:
        _refuse_gaps(rows, "seat")
        if rows.whole_log.exceeds(
            "named seats", rows["seat"].count(), 2 * cells.as_numbers(rows["seat"]).count()
        ):
            names = rows.whole_log.distinct("seats", rows["seat"].drop_nulls().unique())
            rows.put(seat=_index_in("seat", names))
            if rows.sources["seat"] != rows.sources["player"]:
                numbered = listing(f"{name} is {index}" for index, name in enumerate(names))
                rows.note("numbered-seats", f"The seats in {rows.label('seat')} are numbered: {numbered}.")
        else:
            cast_whole_numbers(rows, "seat")
        if rows.whole_log.anywhere("unseated", rows["seat"].has_nulls()):
            rows.put(seat=pl.col("seat").fill_null(_assign_seats(rows)))
    rows.defer(
        "seats",
        _check_seats,
        (rows.distinct("seat"), find_crowd(rows) if "seat" not in rows.sources else (0, "")),
    )


def find_crowd(rows: Rows) -> tuple[int, str]:
    """The most seats in an episode, and the name of one that has so many."""
    seats = len(rows.distinct("seat"))
    for table in (rows.table.head(_FIRST_ROWS), rows.table):
        crowd = table.group_by("episode").agg(pl.n_unique("seat")).sort("seat", "episode").row(-1)
        if crowd[1] == seats and seats <= _CROWD:
            break
    return crowd[1], crowd[0]


def _assign_seats(rows: Rows) -> pl.Expr:
    if rows.segment is None:
        names = rows.distinct("player").sort()
        pairs = (
            rank_names(rows["episode"]).astype(np.int64) * len(names)
            + rows["player"].cast(pl.Enum(names)).to_physical().to_numpy()
        )
        stints = pl.Series(pairs).unique().sort().to_numpy()
        return pl.lit(pl.Series(count_in_runs(runs(stints // len(names)))[stints.searchsorted(pairs)]))
    return _index_in("player", rows.whole_log.distinct(("cast", rows.segment[0]), rows["player"].unique()))


def _index_in(column: str, names: list[str]) -> pl.Expr:
    return pl.col(column).replace_strict(names, range(len(names)), return_dtype=pl.Int64)


def _check_seats(rows: Rows, parts: list[tuple[pl.Series, tuple[Any, ...]]]) -> None:
    if (seats := pl.concat(some for some, _ in parts).n_unique()) > limits.SEATS:
        raise InputError(
            f"{rows.sheets[0].name} has {seats:,} seats, and the limit is {limits.SEATS:,}. "
            "If these players are in different matches, name the column that says which with --episode."
        )
    players, episode = max(crowd for _, crowd in parts)
    if players > _CROWD and "seat" not in rows.sources:
        rows.note(
            "crowded-episode",
            f"{players:,} players share the episode {quote(episode)}, and are taken to see each other "
            "play. If they were apart, give --episode the columns that tell matches apart, as in user,level.",
        )


def cast_whole_numbers(rows: Rows, column: str, way_out: str = "") -> None:
    numbers = cells.as_numbers(rows[column])
    if numbers.dtype == pl.Int64 and numbers.count() == rows[column].count():
        if rows[column].dtype != pl.Int64:
            rows.put(**{column: numbers})
        return
    whole = numbers.cast(pl.Int64, strict=False)
    sound = (whole == numbers).fill_null(False)
    rows.put(_whole=whole)
    rows.refuse(
        column,
        ~sound & rows[column].is_not_null(),
        lambda row: f"{quote(row[column])} in {rows.label(column)} is not a whole number.",
        way_out,
    )
    rows.table = rows.table.with_columns(pl.col("_whole").alias(column)).drop("_whole")


def shorten_names(sheets: Sequence[Sheet]) -> list[str]:
    """Each file's name without its endings, and with as much of its path as tells it from the others."""
    paths = [Path(sheet.name).absolute() for sheet in sheets]
    stems = [_stem(path.name) for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    shared = os.path.commonpath(paths)
    return [path.relative_to(shared).as_posix() for path in paths]


def _stem(name: str) -> str:
    file, colon, worksheet = name.partition(".xlsx:")
    return f"{file}:{worksheet}" if colon else Path(strip_suffix(name)).stem


def find_reused_names(rows: Rows) -> pl.Series:
    """Episode names that stand for different matches in different files, as when each counts from 1.

    One match may also lie in several files, a player or a stretch in each, and then it stays one.
    """
    table = rows.table.filter(pl.col(FILE).n_unique().over("episode") > 1)
    casts = table.group_by("episode", FILE).agg(cast=pl.col("player").unique().sort())
    casts = casts.filter(pl.col("cast").list.len() > 1)
    other_players = casts.filter(pl.col("cast").n_unique().over("episode") > 1)

    who = "seat" if "seat" in rows else "player"
    when = next((pl.col(column) for column in ("step", "time") if column in rows), pl.lit(0))
    content = pl.struct(pl.exclude(FILE, LINE, "^legal[.].*$")).hash()
    moments = table.group_by("episode", who, when.alias("_when")).agg(
        files=pl.col(FILE).n_unique(), versions=content.n_unique()
    )
    differs = (pl.col("files") > 1) & (pl.col("versions") > 1)
    clashes = moments.group_by("episode").agg(differs.sum().alias("differ"), (pl.col("files") > 1).sum())
    alone = table.group_by("episode").agg(pl.n_unique("player"), seats=pl.n_unique(who))
    strangers = alone.filter(pl.col("player") > pl.col("seats"))["episode"]
    lone_clash_counts = "step" not in rows and "time" not in rows
    other_play = clashes.filter(
        pl.col("differ") > pl.col("files") * _SHARE_THAT_DIFFERS_IN_ANOTHER_MATCH,
        (pl.col("differ") > (0 if lone_clash_counts else 1)) | pl.col("episode").is_in(strangers.implode()),
    )
    # One match is not numbered in one file and left unnumbered in the next.
    forms = table.with_columns(_blank=when.is_null()).group_by("episode", FILE).agg(pl.all("_blank"))
    other_forms = forms.filter(pl.col("_blank").n_unique().over("episode") > 1)
    return pl.concat([other_players["episode"], other_play["episode"], other_forms["episode"]]).unique()
