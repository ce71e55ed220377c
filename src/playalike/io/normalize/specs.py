"""Infers the spec from a typed table, and widens it by any that the files carry."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import polars as pl

from playalike.core.encoding.list_columns import explode_items
from playalike.core.errors import InputError, listing
from playalike.core.schema.lists import count_slots
from playalike.core.spec import Choice, Field, Items, Number, Sensor, Spec, Target
from playalike.io.cells import find_range
from playalike.io.normalize.episodes import find_crowd
from playalike.io.normalize.fields import field_columns
from playalike.io.normalize.lists import ListLayout
from playalike.io.normalize.rows import Amount, Rows
from playalike.io.normalize.steps import STINT
from playalike.io.normalize.targets import TargetLayout


class TableLayout(NamedTuple):
    """What a typed table's columns hold, beyond what their types show."""

    choices: set[str]
    lists: dict[str, ListLayout]
    targets: dict[str, TargetLayout]
    held: tuple[str, ...]

    @property
    def nullable(self) -> list[str]:
        """The controls in which null means that nothing is picked."""
        return [column for column, picking in self.targets.items() if picking.none is None]


def infer_spec(rows: Rows, layout: TableLayout) -> Spec:
    lists = {column: _infer_list(rows, column, layout) for column in layout.lists}

    def field(column: str) -> Field:
        if picking := layout.targets.get(column):
            return Target.among(
                column.removeprefix("act."), lists[picking.column], picking.none, picking.first_place
            )
        return (_infer_choice if column in layout.choices else _infer_number)(rows, column)

    def fields(role: str) -> tuple[Field, ...]:
        return tuple(field(column) for column in field_columns(rows) if column.startswith(f"{role}."))

    stored = [sheet.spec for sheet in rows.sheets if sheet.spec]
    seats = {*rows.distinct("seat"), *(seat for spec in stored for seat in spec.seats)}
    most, _ = find_crowd(rows)
    _note_assumed_choices(rows, layout)
    # Clones draw the controls in this order, and a stick can only steer towards what is already picked.
    # A file that was stored with another order keeps it.
    picks_first = all(isinstance(spec.controls[0], Target) for spec in stored)
    return Spec(
        controls=tuple(sorted(fields("act"), key=lambda each: picks_first and not isinstance(each, Target))),
        observations=fields("obs"),
        afters=fields("after"),
        setups=fields("setup"),
        seats=tuple(sorted(seats)),
        hides_actions=any(spec.hides_actions for spec in stored),
        most_seats=max([most, *(spec.most_seats for spec in stored)]),
        sensors=_merge_sensors(rows),
        lists=tuple(lists.values()),
        held=layout.held,
        optional=_find_optional(rows),
    ).with_geometry(next((spec.geometry for spec in stored if spec.geometry), None))


def _infer_list(rows: Rows, column: str, layout: TableLayout) -> Items:
    listed, table = layout.lists[column], explode_items(rows[column])[1]
    items = replace(rows, table=table.rename(lambda name: f"{column}.{name}"))
    fields = (
        replace(
            (_infer_choice if name in listed.choices else _infer_number)(items, f"{column}.{name}"), name=name
        )
        for name in listed.fields
    )
    longest = rows.table.select(rows[column].list.len()).max().item() or 0
    slots = max((each.slots for each in rows.stored_lists.get(column, ())), default=0)
    picked = (each.id for each in layout.targets.values() if each.column == column and each.id)
    id_ = next(picked, listed.ids[0] if listed.ids else None)
    slots = slots if 0 < slots >= longest else max(slots, count_slots(longest))
    return Items(column.removeprefix("obs."), tuple(fields), slots, id_)


def _find_optional(rows: Rows) -> tuple[str, ...]:
    specs = [sheet.spec for sheet in rows.sheets]
    columns = {column for spec in specs if spec for column in spec.optional}
    if not all(specs) or len({tuple(spec.columns("obs")) for spec in specs if spec}) > 1:
        columns |= {column for column in rows.columns("obs.") if rows[column].has_nulls()}
    return tuple(column for column in rows.columns("obs.") if column in columns)


def note_gaps(rows: Rows, nullable: Collection[str]) -> None:
    """Note the rows with no input, and set-up that changes within a match."""
    controls = [
        column for column in rows.columns("act.") if rows[column].has_nulls() and column not in nullable
    ]
    if controls:
        row, count = rows.first(pl.any_horizontal(rows[column].is_null() for column in controls))
        label = rows.label(next(column for column in controls if row[column] is None))
        rows.note_total(
            "empty-controls",
            "",
            row,
            "No input is recorded in ",
            Amount(count, "row"),
            f", such as {label} in {rows.place(row)}. They stay in the log, and are not learnt from.",
        )
    for column in rows.columns("setup."):
        first = _first_of_stint(rows, column)
        if rows[column].has_nulls():
            rows.put(**{column: pl.col(column).fill_null(first)})
        row, count = rows.first(pl.col(column) != first)
        if count:
            rows.note_total(
                "changing-setup",
                column,
                row,
                f"{rows.label(column)} is set-up, but changes within a match, as in {rows.place(row)}. "
                "If it is meant to, make it an observation.",
            )


def _first_of_stint(rows: Rows, column: str) -> pl.Expr:
    if rows.segment is None:
        return pl.col(column).drop_nulls().first().over(STINT)
    episode, number = rows.segment
    own = dict(rows.table.select("seat", rows[column]).drop_nulls().unique("seat", keep="first").iter_rows())
    firsts = rows.whole_log.reduce(("first", column, episode), _earliest, (number, own))
    values = pl.Series(list(firsts.values()), strict=False)
    return pl.col("seat").replace_strict(list(firsts), values, default=None) if firsts else pl.col(column)


def _earliest(segments: list[tuple[int, dict[int, Any]]]) -> dict[int, Any]:
    latest_first = sorted(segments, key=lambda segment: -segment[0])
    return {seat: value for _, values in latest_first for seat, value in values.items()}


def _note_assumed_choices(rows: Rows, layout: TableLayout) -> None:
    """Only now is it known whether another file, or the user, has settled what one file left open."""
    specs = {(sheet.spec, sheet.assumes_choices) for sheet in rows.sheets}
    guessed, told = (
        {name for spec, assumes in specs if spec and assumes == side for name in spec.names("act")}
        for side in (True, False)
    )
    assumed = [
        name
        for name in sorted(guessed - told)
        if f"act.{name}" in layout.choices and not rows.options.names_as_choice(f"act.{name}")
    ]
    if assumed:
        rows.note(
            "assumed-choices",
            "The recording does not have the action space. Whole numbers from 0 are taken for discrete "
            f"actions: {listing(assumed)}. Name any that is continuous with --number.",
        )


def _check_sensors(rows: Rows) -> None:
    """Numbers are matched by place, so a place must mean the same in every file."""
    used = set(rows.columns("obs."))
    files = {(s, s.source): sheet.name for sheet in rows.sheets if sheet.spec for s in sheet.spec.sensors}
    sensors = [each for each, _ in files if any(f"obs.{name}" in used for name in each.observations)]
    for pair in combinations(sensors, 2):
        if pair[0].name == pair[1].name and not _line_up(*pair):
            first, second = (
                f"{each.source or 'an array'} of shape {list(each.shape)} in {files[each, each.source]}"
                for each in pair
            )
            raise InputError(
                f'The sensor "{pair[0].name}" is {first}, and {second}, so the same place means different '
                "things in them. Read the files apart, or name only other sensors with --observe."
            )


def _line_up(one: Sensor, other: Sensor) -> bool:
    """Only a plain vector grows at its end. A stack or a fan of rays moves its numbers when it changes."""
    kinds = {re.sub(r"^VectorSensor(_size\d+)?$", "VectorSensor", each.source) for each in (one, other)} - {
        ""
    }
    may_grow = kinds <= {"VectorSensor"} and one.shape[1:] == other.shape[1:]
    return len(kinds) <= 1 and (one.shape == other.shape or may_grow)


def _merge_sensors(rows: Rows) -> tuple[Sensor, ...]:
    """The files' sensors. Where observations were added between recordings, those of the fullest file."""
    _check_sensors(rows)
    layouts = {sheet.spec.sensors: sheet.name for sheet in rows.sheets if sheet.spec}
    if len(layouts) <= 1:
        return next(iter(layouts), ())
    parts = {
        each: {part for sensor in each for part in sensor.observations or [repr(sensor)]} for each in layouts
    }
    rows.note(
        "different-sensors",
        f"The sensors differ between {listing(layouts.values(), 3)}, and their numbers are matched by place. "
        "Check that the files are of one agent, and that any new observations were added at the end.",
    )
    return next((each for each in layouts if all(parts[each] >= other for other in parts.values())), ())


def _infer_choice(rows: Rows, column: str) -> Choice:
    name, cells = column.partition(".")[2], rows[column]
    values = set(rows.distinct(column))
    if (mask := f"legal.{name}") in rows and column.startswith("act."):
        values |= set(rows[mask].explode().drop_nulls().unique())
    stored = [item for item in rows.stored.get(column, ()) if type(item) is Choice]
    stored = [item for item in stored if all(type(value) is type(item.values[0]) for value in values)]
    if len(set(stored)) == 1 and values <= set(stored[0].values):
        return stored[0]
    if cells.dtype == pl.Boolean:
        return Choice(name, (False, True))
    return Choice(name, tuple(sorted(values.union(*(item.values for item in stored)))))


def _infer_number(rows: Rows, column: str) -> Number:
    cells = rows[column]
    stored = [item for item in rows.stored.get(column, ()) if isinstance(item, Number)]
    bounds, whole = find_range(cells), cells.dtype.is_integer()
    if stored:
        whole = all(item.whole for item in stored) and (whole or (cells == cells.round()).all())
        # A game states the usual range of an observation, which its values may leave.
        if len(set(stored)) == 1 and whole == stored[0].whole and all(sheet.game for sheet in rows.sheets):
            return stored[0]
    bounds += [end for item in stored for end in (item.low, item.high)]
    return Number(column.partition(".")[2], min(bounds, default=0), max(bounds, default=0), whole)
