"""Columns and values that tell people from bots for reasons other than play.

A detector that is given one learns how the log was written, and fails on the first bot that logs
itself as people do. Evidence is counted by seats, since one seat's rows are all alike.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np
import polars as pl
from scipy import stats

from playalike.core.arrays import Bools
from playalike.core.encoding.columns import decode_column, encode_column
from playalike.core.errors import InputError, Note, unknown
from playalike.core.spec import Choice, Field, Role, Spec
from playalike.io.names import fold_name, word_set
from playalike.judge.evidence import CANDIDATE, PERSON, Evidence, Source, weigh_decisions
from playalike.judge.findings import Leak

SURE = 0.002
"""The p-value below which a difference between the sides' seats is taken as real."""
MOST_SEATS, FEW_SEATS = 0.6, 0.1
FEWEST_SEATS = 5
LONG_ENOUGH = 10
"""In fewer decisions, any column may happen to be constant."""
RARE = 0.03
"""A one-sided value is a leak only if it is rarer than this. A common one is a way of playing."""
APART = 0.98
MIRRORED = 0.8
"""One control mirrors another if it shows this share of the other's uses."""
_NO_INPUT = word_set("none null nil na nan missing timeout timedout late noinput noresponse")
SAMPLE_ROWS = 300_000
_NAMES = {PERSON: "people", CANDIDATE: "bots"}
_EMPTY = "(empty)"


def audit(
    sources: Sequence[Source], spec: Spec, keep: Sequence[str] = ()
) -> tuple[Spec, list[Leak], list[Note]]:
    """The spec without its leaks, except the columns in `keep`; the leaks; and a warning for each."""
    _check_named(sources, keep)
    rows = _Rows(sources, spec)
    by_rules = all(source.plays.game for source in sources)
    leaks: list[Leak] = []
    fields: dict[Role, list[Field]] = {"act": [], "obs": [], "after": []}
    for role, kept in fields.items():
        for field in spec.fields(role):
            column = f"{role}.{field.name}"
            wanted = any(_matches(pattern, column) for pattern in keep)
            # An input that a game's rules took is play, and so is all that they derive from it.
            table = None if by_rules and role != "act" else rows.of(column, field)
            whole = None
            if table is not None and not by_rules:
                whole = _explain_never_logged(table, column, rows) if role == "act" else _explain_stuck(table)
                whole = whole or (None if role == "act" else _explain_separation(table, field))
            if whole and (role != "act" or kept or field != spec.controls[-1]):
                leaks.append(_make_leak(column, None, f'"{column}" gives the label away: {whole}', wanted))
                if not wanted:
                    continue
            elif table is not None and role != "obs":
                for value, why in _find_one_sided(table, field):
                    if value is not None and (by_rules or (role == "act" and not _means_no_input(value))):
                        continue
                    told = f'"{column}" being {_format_value(value)} gives the label away: {why}'
                    text = _EMPTY if value is None else str(value)
                    leaks.append(_make_leak(column, text, told, wanted and value is not None))
                    if isinstance(field, Choice) and value is not None and not wanted:
                        field = replace(field, values=tuple(v for v in field.values if v != value))
            kept.append(field)
    notes = [Note("leak", leak["message"]) for leak in leaks] + list(_warn_of_confounds(sources, rows))
    return Spec(tuple(fields["act"]), tuple(fields["obs"]), tuple(fields["after"])), leaks, notes


def drop_one_sided(evidence: Evidence) -> tuple[Evidence, list[Note]]:
    """Drops rewards, events or opponents that only one side's log has."""
    sides, lost = evidence.of_stint("side"), []

    def one_sided(logged: Bools) -> bool:
        return 0 < len(np.unique(sides[logged])) < len(np.unique(sides))

    if one_sided(~np.isnan(evidence.rewards)):
        evidence = replace(evidence, rewards=np.full_like(evidence.rewards, np.nan))
        lost.append("rewards")
    if one_sided(np.isin(np.arange(len(evidence)), evidence.events["row"].drop_nulls())):
        evidence = replace(evidence, events=evidence.events.clear())
        lost.append("events")
    if one_sided(evidence.opposed):
        evidence = evidence.unopposed()
        lost.append("other seats' actions")
    return evidence, [
        Note("one-sided-columns", f"Not used, since only one side has them: {x}.") for x in lost
    ]


def _matches(pattern: str, column: str) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for name in (column, column.partition(".")[2]))


def _check_named(sources: Sequence[Source], keep: Sequence[str]) -> None:
    roles: tuple[Role, ...] = ("act", "obs", "after")
    columns = [column for source in sources for role in roles for column in source.plays.spec.columns(role)]
    for pattern in keep:
        if not any(_matches(pattern, column) for column in columns):
            names = dict.fromkeys(column.partition(".")[2] for column in columns)
            raise InputError(f"--keep: {unknown('control, observation or outcome', pattern, names)}")


def _make_leak(column: str, value: str | None, why: str, kept: bool) -> Leak:
    what = "Those decisions are" if column.startswith("act.") else "Those values are"
    if value is None:
        what = "It is"
    name = column.partition(".")[2]
    way_back = "" if value == _EMPTY else f"; --keep {name} overrules that"
    fate = "It is kept, as asked." if kept else f"{what} left out{way_back}."
    return Leak(column=column, value=value, message=f"{why}. {fate}", left_out=not kept)


def _format_value(value: object) -> str:
    return "empty" if value is None else f"{value:g}" if isinstance(value, float) else f'"{value}"'


class _Rows:
    """The judged rows of all logs, or of a sample of their episodes."""

    def __init__(self, sources: Sequence[Source], spec: Spec) -> None:
        self._parts, self.controls = [], spec.columns("act")
        for number, source in enumerate(sources):
            plays = source.plays
            # Drawn by what was played, so that names and the order of files make no difference.
            weights = weigh_decisions(plays.table["step"], plays.table["seat"], plays.array("act", spec))
            draws = (np.bincount(plays.episode_index, weights) % 1)[plays.episode_index]
            taken = np.zeros(len(plays), bool)
            for side in _NAMES:
                theirs = source.sides == side
                taken |= theirs & (
                    draws <= max(SAMPLE_ROWS / 2 / max(theirs.sum(), 1), draws[theirs].min(initial=1))
                )
            seats = plays.table.select(pl.struct("episode", "seat").hash(number).alias("seat"))
            self._parts.append((plays.table, taken, seats.with_columns(side=source.sides).filter(taken)))

    def of(self, column: str, field: Field | None = None) -> pl.DataFrame:
        """`side`, `seat` and the column as `value`, in one type."""
        parts = []
        for table, taken, keys in self._parts:
            values = table[column].filter(taken)
            if field is None:
                values = values.cast(pl.String)
            elif isinstance(field, Choice):
                values = decode_column(field, encode_column(field, values))
            else:
                values = values.cast(pl.Float64, strict=False)
            parts.append(keys.with_columns(value=values))
        return pl.concat(parts)


def _is_unlikely(own: int, own_total: int, other: int, other_total: int) -> bool:
    return bool(stats.hypergeom.sf(own - 1, own_total + other_total, own + other, own_total) < SURE)


def _means_no_input(value: object) -> bool:
    return fold_name(str(value)) in _NO_INPUT


def _explain_never_logged(table: pl.DataFrame, column: str, rows: _Rows) -> str | None:
    """A control that one side never uses is play, unless another control shows that they did use it."""
    if (found := _find_stuck(table)) is None:
        return None
    side, value, why = found
    if value is None:
        return why
    is_used, is_stuck = pl.col("value").ne_missing(value), pl.col("side") == side
    for other in rows.controls:
        by_value = (
            table.with_columns(other=rows.of(other)["value"])
            .group_by("other")
            .agg(used=(is_used & ~is_stuck).sum(), theirs=(~is_stuck).sum(), stuck=is_stuck.sum())
        )
        implying = by_value.filter(pl.col("used") >= APART * pl.col("theirs"), pl.col("used") >= LONG_ENOUGH)
        used, _, stuck = implying.drop("other").sum().row(0)
        all_used, theirs, all_stuck = by_value.drop("other").sum().row(0)
        if other != column and used >= MIRRORED * all_used and stuck / all_stuck > FEW_SEATS * used / theirs:
            return f'{why}, though "{other}" shows that they used it'
    return None


def _explain_stuck(table: pl.DataFrame) -> str | None:
    return (found := _find_stuck(table)) and found[2]


def _find_stuck(table: pl.DataFrame) -> tuple[int, object, str] | None:
    """The side whose seats hold one value throughout, as with a bot's response time of 0, and that value."""
    known = pl.col("value").drop_nulls()
    seats = table.group_by("side", "seat").agg(
        value=known.first(), varies=known.n_unique() > 1, size=pl.len()
    )
    if seats.filter(pl.col("size") >= LONG_ENOUGH)["side"].n_unique() > 1:
        seats = seats.filter(pl.col("size") >= LONG_ENOUGH)
    for side in (CANDIDATE, PERSON):
        own, other = seats.filter(side=side), seats.filter(pl.col("side") != side)
        constants = own.filter(~pl.col("varies"))["value"].value_counts().sort("count", "value")
        if constants.height and other.height:
            value, count = constants.row(-1)
            others = other.filter(~pl.col("varies"), pl.col("value").eq_missing(value)).height
            one_sided = count >= MOST_SEATS * own.height and others <= FEW_SEATS * other.height
            if one_sided and _is_unlikely(count, own.height, others, other.height):
                why = (
                    f"it is always {_format_value(value)} in {count:,} of the {_NAMES[side]}' "
                    f"{own.height:,} seats, and in {others:,} of the other {other.height:,}"
                )
                return side, value, why.replace("people' ", "people's ")
    return None


def _explain_separation(table: pl.DataFrame, field: Field) -> str | None:
    """Nearly any one row's value says which side it is from, as a client version or a date may."""
    table = table.drop_nulls("value")
    sides = table["side"].to_numpy()
    seats = table.group_by("side").agg(pl.col("seat").n_unique())["seat"]
    if len(seats) < 2 or (seats < FEWEST_SEATS).any():
        return None
    if isinstance(field, Choice):
        # A value that only one seat has, such as an id, says nothing of seats yet to come.
        shared = (pl.col("side").n_unique() == 1) & (pl.col("seat").n_unique() > 1)
        telling = (
            table.select("side", shared.over("value").alias("telling")).group_by("side").mean()["telling"]
        )
        return (
            "the people and the bots have almost no value of it in common"
            if (telling >= APART).all()
            else None
        )
    ranks = table["value"].rank().to_numpy()
    above = (ranks[sides == CANDIDATE].mean() - ranks[sides == PERSON].mean()) / len(ranks) + 0.5
    if max(above, 1 - above) < APART:
        return None
    return f"the bots' values are almost all {'above' if above > 0.5 else 'below'} the people's"


def _find_one_sided(table: pl.DataFrame, field: Field) -> Iterator[tuple[object, str]]:
    """Rare values that many seats of one side have and none of the other, as time-outs are."""
    totals = {
        side: (rows, seats)
        for side, rows, seats in table.group_by("side").agg(pl.len(), pl.col("seat").n_unique()).iter_rows()
    }
    if len(totals) < 2:
        return
    asked = table if isinstance(field, Choice) else table.filter(pl.col("value").is_null())
    found = asked.group_by("value").agg(
        pl.col("side").first(),
        sides=pl.col("side").n_unique(),
        rows=pl.len(),
        seats=pl.col("seat").n_unique(),
    )
    for value, side, _, rows, seats in found.filter(sides=1).sort("value").iter_rows():
        (own_rows, own_seats), other_seats = totals[side], totals[1 - side][1]
        if (value is None or rows < RARE * own_rows) and _is_unlikely(seats, own_seats, 0, other_seats):
            yield value, f"only {_NAMES[side]} have that, {rows:,} times in {seats:,} seats"


def _warn_of_confounds(sources: Sequence[Source], rows: _Rows) -> Iterator[Note]:
    """Set-ups are never given to a detector, but they shape play."""
    for column in sources[0].plays.spec.columns("setup"):
        if all(column in source.plays.table for source in sources):
            table = rows.of(column)
            if _explain_separation(table, Choice(column, ("",))):
                yield Note(
                    "confound",
                    f'The people and the bots played under different values of "{column}". Unless that '
                    "only names the bot, a detector may be telling set-ups apart, not players.",
                )
