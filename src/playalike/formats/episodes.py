"""Which match and which seat each row belongs to."""

import os
from collections import Counter
from pathlib import Path

import polars as pl

from playalike.core.errors import InputError, counted, listing
from playalike.formats import cells, limits
from playalike.formats.compression import bare
from playalike.formats.rows import FILE, LINE, Rows, quoted

_SHARE_THAT_DIFFERS_IN_ANOTHER_MATCH = 0.2
_CROWD = 32


def settle_episodes(rows: Rows) -> None:
    file_name = pl.lit(pl.Series(_short_names(rows))).gather(pl.col(FILE))
    if "player" not in rows:
        _name_players(rows, file_name)
    rows.refuse(pl.col("player").is_null(), lambda _: f"{rows.label('player')} is empty.")
    if "episode" not in rows:
        rows.put(episode=file_name)
        return
    unnamed = pl.col("episode").is_null()
    rows.put(episode=pl.when(unnamed.all().over(FILE)).then(file_name).otherwise("episode"))
    rows.refuse(unnamed, lambda _: f"{rows.label('episode')} is empty.")
    if len(rows.sheets) > 1 and (reused := _reused_names(rows)).len():
        is_reused = pl.col("episode").is_in(reused.implode())
        rows.put(episode=pl.when(is_reused).then(file_name + "/" + pl.col("episode")).otherwise("episode"))
        rows.note(
            "reused-episode-names",
            f"Different files give one name to different matches ({counted(len(reused), 'name')}). "
            "They are kept apart, with the file's name in front."
            + " If each folder is another player's, add --player @folder."
            * _named_after_alike_files(rows),
        )


def _named_after_alike_files(rows: Rows) -> bool:
    stems = Counter(_stem(sheet.name) for sheet in rows.sheets)
    return any(stems[player] > 1 for player in rows["player"].unique())


def _name_players(rows: Rows, file_name: pl.Expr) -> None:
    seat = cells.as_text(rows["seat"]) if "seat" in rows else pl.lit(None, pl.String)
    rows.put(player=pl.concat_str(file_name, seat, separator="/", ignore_nulls=True))
    rows.sources["player"] = ""
    each = "each seat in each file" if "seat" in rows else "each file"
    rows.note(
        "assumed-players",
        f"No column says who played, so {each} counts as one player: "
        f"{listing(rows['player'].unique().sort(), 3)}. If that is wrong, give --player a column, or @folder."
        + (
            "" if "seat" in rows else " Where seats share a row, mark their number, as in --action 'p#_move'."
        ),
    )


def settle_seats(rows: Rows) -> None:
    by_name = pl.col("player").rank("dense").over("episode").cast(pl.Int64) - 1
    if "seat" not in rows:
        rows.put(seat=by_name)
    else:
        unseated = pl.col("seat").is_null()
        rows.refuse(unseated & ~unseated.all().over(FILE), lambda _: f"{rows.label('seat')} is empty.")
        if 2 * cells.as_numbers(rows["seat"]).count() >= rows["seat"].count():
            settle_whole_numbers(rows, "seat")
        else:
            names = rows["seat"].drop_nulls().unique().sort()
            rows.put(seat=pl.col("seat").rank("dense").cast(pl.Int64) - 1)
            if rows.sources["seat"] != rows.sources["player"]:
                numbered = listing(f"{name} is {index}" for index, name in enumerate(names))
                rows.note("numbered-seats", f"The seats in {rows.label('seat')} are numbered: {numbered}.")
        rows.put(seat=pl.col("seat").fill_null(by_name))
    if (seats := rows["seat"].n_unique()) > limits.SEATS:
        raise InputError(
            f"{rows.sheets[0].name} has {seats:,} seats, and the limit is {limits.SEATS:,}. "
            "If these players are in different matches, name the column that says which with --episode."
        )
    crowd = rows.table.group_by("episode").agg(pl.n_unique("seat")).sort("seat", "episode").row(-1)
    if crowd[1] > _CROWD and "seat" not in rows.sources:
        rows.note(
            "crowded-episode",
            f"{crowd[1]:,} players share the episode {quoted(crowd[0])}, and are taken to see each other "
            "play. If they were apart, give --episode the columns that tell matches apart, as in user,level.",
        )


def settle_whole_numbers(rows: Rows, column: str, way_out: str = "") -> None:
    numbers = cells.as_numbers(rows[column])
    whole = numbers.cast(pl.Int64, strict=False)
    sound = (whole == numbers).fill_null(False)
    rows.put(_whole=whole)
    rows.refuse(
        ~sound & rows[column].is_not_null(),
        lambda row: f"{quoted(row[column])} in {rows.label(column)} is not a whole number.",
        way_out,
    )
    rows.table = rows.table.with_columns(pl.col("_whole").alias(column)).drop("_whole")


def _short_names(rows: Rows) -> list[str]:
    """Each file's name without its endings, and with as much of its path as tells it from the others."""
    paths = [Path(sheet.name).absolute() for sheet in rows.sheets]
    stems = [_stem(path.name) for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    shared = os.path.commonpath(paths)
    return [path.relative_to(shared).as_posix() for path in paths]


def _stem(name: str) -> str:
    file, colon, worksheet = name.partition(".xlsx:")
    return f"{file}:{worksheet}" if colon else Path(bare(name)).stem


def _reused_names(rows: Rows) -> pl.Series:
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
    return pl.concat([other_players["episode"], other_play["episode"]]).unique()
