"""Takes observed lists of items from JSON cells or flattened columns, and makes one typed column of each."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from playalike.core.encoding.list_columns import explode_items
from playalike.core.errors import InputError
from playalike.core.schema.lists import MOST_SLOTS
from playalike.core.schema.nested import KEY, VALUE, flatten_items, key_fields, parse_things
from playalike.io import cells, limits
from playalike.io.cells import quote
from playalike.io.names import split_words
from playalike.io.normalize.fields import Overrides, cast_fields
from playalike.io.normalize.ids import MOMENT, ROW, is_id, is_named_id, is_named_label
from playalike.io.normalize.rows import FILE, LINE, Amount, Rows
from playalike.io.normalize.steps import STINT
from playalike.io.readers.frames import flatten_table, may_be_coerced
from playalike.io.readers.item_lists import MOST_EXAMPLES, holds_items, may_be_list
from playalike.io.readers.records import make_column

_PLACE = "_place"
_SPREAD_RECORD = re.compile(r"(obs\..+?)\.\d+\.(?!\d+(?:\.|$)).+")
_SEAT_WORDS = {"players", "seats", "agents", "teams"}
_FIRST_CELLS = 20


class FoundList(NamedTuple):
    items: Rows
    """With `ROW`, `MOMENT`, and columns such as `obs.enemies.x`."""
    logged: pl.Series
    """The rows that have the list, even if it is empty."""


def take_lists(rows: Rows) -> dict[str, FoundList]:
    """Take each list's columns out of the table, which gains `ROW` if there are any."""
    whole = [column for column in _find_bracketed(rows) if _is_list(rows, column)]
    whole += [column for column in rows.stored_lists if column not in whole]
    spread = _find_flattened(rows, whole)
    if not whole and not spread:
        return {}
    rows.table = rows.table.with_row_index(ROW)
    rows.put(**{MOMENT: _number_moments(rows)})
    names = [*whole, *(column for column in spread if _is_unsteady(rows, column))]
    found = {column: _take(rows, column) for column in sorted(names)}
    found = {column: each for column, each in found.items() if each is not None}
    rows.table = rows.table.drop(MOMENT, *([] if found else [ROW]))
    return found  # type: ignore[return-value]


def _find_bracketed(rows: Rows) -> list[str]:
    texts = (column for column in rows.columns("obs.") if rows[column].dtype == pl.String)
    own = (name for name in texts if _is_bracketed(rows.distinct(name)).any() and name not in rows.stored)
    found = rows.whole_log.distinct("bracketed", own)
    return [column for column in found if not rows.options.names_as_choice(column)]


def _is_bracketed(text: pl.Series) -> pl.Series:
    return (text.str.starts_with("[") | text.str.starts_with("{")).fill_null(False)


def _is_list(rows: Rows, column: str) -> bool:
    text = rows[column].filter(_is_bracketed(rows[column]))
    sizes = text.str.count_matches(",", literal=True) + (text.str.len_bytes() > 2)
    some = pl.concat([text.head(_FIRST_CELLS), text.gather(sizes.arg_unique().head(MOST_EXAMPLES))])
    return rows.whole_log.reduce(("list", column), _are_lists, [parse_things(cell) for cell in some])


def _are_lists(parts: list[list[Any]]) -> bool:
    examples = [example for part in parts for example in part]
    if 2 * examples.count(None) > len(examples):
        return False
    lists = [example for example in examples if isinstance(example, list)]
    has_records = any(isinstance(item, dict) for each in lists for item in each)
    return has_records or (bool(lists) and not any(examples)) or holds_items(examples)


def _find_flattened(rows: Rows, whole: list[str]) -> list[str]:
    """Find the lists of records that were flattened because they had one length in each file."""
    if not any(sheet.has_spread_lists for sheet in rows.sheets):
        return []
    matches = (_SPREAD_RECORD.fullmatch(name) for name in rows.columns("obs.") if name not in rows.stored)
    return [
        column
        for column in dict.fromkeys(found[1] for found in matches if found)
        if may_be_list(column, rows.options) and may_be_list(column.removeprefix("obs."), rows.options)
        if not any(f"{column}.".startswith(f"{name}.") or name.startswith(f"{column}.") for name in whole)
    ]


def _number_moments(rows: Rows) -> pl.Series:
    clock = [column for column in ("step", "time") if column in rows]
    table = rows.table.select(ROW, *STINT, *clock).sort(*STINT, *clock, ROW)
    moments = table.select(ROW, moment=pl.int_range(pl.len()) + pl.struct(STINT).rle_id())
    return moments.sort(ROW)["moment"]


def _is_unsteady(rows: Rows, column: str) -> bool:
    """Whether its length differs between files, or a place is not always the same thing's."""
    table, whole_log = _stack_places(rows, column), rows.whole_log
    lengths = whole_log.distinct(("lengths", column), table.group_by(ROW).len()["len"].unique())
    has_holes = table.group_by(ROW).agg(holes=pl.len() != pl.max(_PLACE) + 1)["holes"].any()
    if not whole_log.anywhere(("holes", column), has_holes) and len(lengths) > 1:
        return True
    items = _as_rows(rows, table)
    seats = whole_log.distinct(("seats", column), rows["seat"].unique())
    is_by_seat = not _SEAT_WORDS.isdisjoint(split_words(column)) or (
        len(seats) > 1 and lengths == [len(seats)]
    )
    for name in items.columns("obs."):
        field = name.removeprefix(f"{column}.")
        by_place = items.table.select(_PLACE, MOMENT, value=items[name]).drop_nulls().sort(_PLACE, MOMENT)
        follows = (pl.col(_PLACE).diff() == 0) & (pl.col(MOMENT).diff() == 1)
        changes = by_place.select((follows & (pl.col("value") != pl.col("value").shift())).any()).item()
        if whole_log.anywhere(("changes", name), changes):
            has_duplicates = items.table.select(ROW, name).drop_nulls().is_duplicated().any()
            is_label = not whole_log.anywhere(("duplicates", name), has_duplicates) and is_named_label(field)
            if is_label or is_id(items, name, field):
                return True
        elif is_named_id(field) and not is_by_seat:
            first = by_place.filter(pl.col(_PLACE) == 0)["value"].unique().head(2)
            if len(whole_log.distinct(("first ids", name), cells.as_text(first))) > 1:
                return True
    return False


def _take(rows: Rows, column: str) -> FoundList | None:
    parts = [column] * (column in rows) + rows.columns(f"{column}.")
    if column in rows and rows[column].dtype != pl.String:
        rows.put(**{column: cells.as_text(rows[column])})
    table, mixed = _parse_cells(rows, column) if column in rows else (_no_items(), set[str]())
    is_filled = rows.whole_log.anywhere(("has items", column), table.height)
    has_records = any(_SPREAD_RECORD.fullmatch(name) for name in parts)
    if not is_filled and not has_records and column not in rows.stored_lists:
        # Nothing but empty lists, perhaps beside a vector that other files have.
        rows.table = rows.table.drop(column)
        return None
    logged = rows.table.select(pl.any_horizontal(False, *(rows[name].is_not_null() for name in parts)))
    logged_rows = rows[ROW].filter(logged.to_series())
    if parts[column in rows :]:
        mixed |= {
            _split(column, name)[1] for name in parts if name != column and name not in rows.text_columns
        }
        table = cells.stack_tables([table, _stack_places(rows, column).drop(_PLACE)]).sort(
            ROW, maintain_order=True
        )
    rows.table = rows.table.drop(parts)
    items = _as_rows(rows, table)
    _unify_types(items, column, mixed, bool(rows.text_columns))
    return FoundList(items, logged_rows)


def _no_items() -> pl.DataFrame:
    return pl.DataFrame(schema={ROW: pl.UInt32})


def _as_rows(rows: Rows, table: pl.DataFrame) -> Rows:
    """Wrap a table of items as Rows that share the log's notes, bad rows and reducer."""
    places = rows.table.select(ROW, MOMENT, FILE, LINE)
    table = table.join(places, on=ROW, maintain_order="left")
    return replace(rows, table=table, sources={}, text_columns=set())


def _split(column: str, part: str) -> tuple[str, str]:
    """`obs.foes.2.x` is the field `obs.foes.x` at place 2."""
    place, _, field = part.removeprefix(f"{column}.").partition(".")
    return place, f"{column}.{field or VALUE}"


def _stack_places(rows: Rows, column: str) -> pl.DataFrame:
    places: dict[str, list[pl.Series]] = defaultdict(list)
    for part in rows.columns(f"{column}."):
        place, field = _split(column, part)
        places[place].append(rows[part].alias(field))
    is_map = set(places) != set(map(str, range(len(places))))
    tables = []
    for index, place in enumerate(places if is_map else sorted(places, key=int)):
        table = pl.DataFrame([rows[ROW], *places[place]])
        table = table.filter(pl.any_horizontal(part.is_not_null() for part in places[place]))
        keys = {f"{column}.{name}": pl.lit(value) for name, value in key_fields(place).items() if is_map}
        tables.append(table.with_columns(**{_PLACE: pl.lit(index)}, **keys))
    return cells.stack_tables(tables).sort(ROW, _PLACE)


def _parse_cells(rows: Rows, column: str) -> tuple[pl.DataFrame, set[str]]:
    """The items, and the columns that are text only because they mix words and numbers."""
    text = rows[column].drop_nulls().unique(maintain_order=True)
    _note_other_cells(rows, column)
    text = text.filter(_is_bracketed(text))
    owners, table, mixed = _parse_by_polars(text) or _parse_by_python(rows, column, text)
    table = table.rename(lambda field: f"{column}.{field}")
    table = pl.DataFrame([text.gather(owners).alias(column), *table])
    joined = rows.table.select(ROW, rows[column]).join(table, on=column, maintain_order="left_right")
    return joined.drop(column), {f"{column}.{field}" for field in mixed}


def _note_other_cells(rows: Rows, column: str) -> None:
    row, count = rows.first(~_is_bracketed(rows[column]) & ~cells.is_blank(rows[column]))
    if count:
        example = f", such as {quote(row[column])} in {rows.place(row)}."
        words = f"{rows.label(column)} is taken as an empty list in ", Amount(count, "row"), example
        rows.note_total("unknown-values", column, row, *words)


def _parse_by_polars(text: pl.Series) -> tuple[Any, pl.DataFrame, set[str]] | None:
    """Several times faster than Python, but only for lists of records whose fields keep their types."""
    if not text.str.contains(r"^\[\s*[{\]]").all() or text.str.contains(r"[:\[,]\s*-?\d{19}").any():
        return None
    try:
        owners, nested = explode_items(text.str.json_decode(infer_schema_length=None))
        # This refuses a field that is nested in one file's cells and flat in another's.
        table = flatten_table("A list", nested).table
    except (InputError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    if table.is_empty() or any(part.dtype.is_nested() or may_be_coerced(part) for part in table):
        return None
    is_there = table.select(pl.any_horizontal(part.is_not_null() for part in table)).to_series().all()
    return (owners, table, set()) if is_there else None


def _parse_by_python(rows: Rows, column: str, text: pl.Series) -> tuple[Any, pl.DataFrame, set[str]]:
    owners: list[int] = []
    broken: list[str] = []
    fields: dict[str, list[Any]] = defaultdict(list)
    for index, cell in enumerate(text):
        if (things := parse_things(cell)) is None:
            broken.append(cell)
        for item in flatten_items(things or ()):
            for name, value in item.items():
                values = fields[name]
                values += [None] * (len(owners) - len(values))
                values.append(value)
            owners.append(index)
        limits.check_shape(f"{rows.sheets[0].name}, {rows.label(column)}", len(owners), len(fields))
    if broken:
        label = rows.label(column)
        rows.refuse(
            column, rows[column].is_in(broken), lambda row: f"{quote(row[column])} in {label} is not JSON."
        )
    table = pl.DataFrame(
        make_column(name, values + [None] * (len(owners) - len(values))) for name, values in fields.items()
    )
    mixed = {name for name, values in fields.items() if not set(map(type, values)) <= {str, type(None)}}
    return pl.Series(owners, dtype=pl.UInt32), table, mixed


def _unify_types(items: Rows, column: str, mixed: set[str], is_typed: bool) -> None:
    """Give the items the same columns, of the same types and in the same order, in every part of the log."""
    own = {
        (part.name, _classify(part, mixed))
        for part in items.table
        if part.name.startswith("obs.") and part.count()
    }
    kinds: dict[str, set[str]] = defaultdict(set)
    for name, kind in items.whole_log.distinct(("item fields", column), own):
        kinds[name].add(kind)
    stored = [
        f"{column}.{field.name}" for each in items.stored_lists.get(column, ()) for field in each.fields
    ]
    parts = []
    for name in dict.fromkeys([*stored, *sorted(kinds, key=_natural_order)]):
        part = items.table.get_column(
            name, default=pl.repeat(None, items.table.height, eager=True).alias(name)
        )
        if kinds[name] & {"text", "mixed"}:
            part = cells.as_text(part) if name == f"{column}.{KEY}" else cells.tidy_text(cells.as_text(part))
        elif kinds[name]:
            widest = (
                pl.Float64 if "float" in kinds[name] else pl.Int64 if "whole" in kinds[name] else pl.Boolean
            )
            part = part.cast(widest)
        parts.append(part)
        items.sources[name] = name.removeprefix("obs.")
    text = {name for name in kinds if kinds[name] == {"text"}}
    # Records of nothing but text say nothing about which of their fields are numbers.
    items.text_columns |= text if is_typed or len(text) < len(kinds) or len(text) == 1 else set()
    items.table = items.table.select(ROW, MOMENT, FILE, LINE).with_columns(parts)


def _classify(part: pl.Series, mixed: set[str]) -> str:
    if part.dtype.is_numeric():
        return "float" if part.dtype.is_float() else "whole"
    return "flag" if part.dtype == pl.Boolean else "mixed" if part.name in mixed else "text"


def _natural_order(name: str) -> list[str]:
    return [part.zfill(9) if part.isdigit() else part for part in name.split(".")]


class ListLayout(NamedTuple):
    """A list's fields, by their names within an item."""

    fields: tuple[str, ...]
    ids: tuple[str, ...]
    """The likeliest to name the item comes first."""
    choices: frozenset[str]


def normalize_lists(rows: Rows, found: dict[str, FoundList], overrides: Overrides) -> dict[str, ListLayout]:
    lists = {}
    for column, (items, logged) in found.items():
        _drop_known_place(items, column, overrides)
        ids = _find_ids(items, column, overrides)
        before = items.table.group_by(ROW).len()
        choices = cast_fields(items, overrides, skipped=ids)
        # A bad item that was skipped takes its row with it.
        damaged = before.join(items.table.group_by(ROW).len(), on=[ROW, "len"], how="anti")
        rows.table = rows.table.join(damaged, on=ROW, how="anti", maintain_order="left")
        names = {
            name: name.removeprefix(f"{column}.")
            for name in sorted(items.columns("obs."), key=ids.__contains__)
        }
        if names:
            _put_list(
                rows, column, items.table.select(ROW, *map(items.__getitem__, names)).rename(names), logged
            )
            fields = tuple(field for name, field in names.items() if name not in ids)
            lists[column] = ListLayout(
                fields, tuple(map(names.__getitem__, ids)), frozenset(map(names.__getitem__, choices))
            )
    rows.drop(ROW)
    rows.check_not_empty()
    return lists


def _drop_known_place(items: Rows, column: str, overrides: Overrides) -> None:
    """The coordinates in a map's keys are not needed where the items have them too."""
    keyed = items.columns(f"{column}.{KEY}.")
    numeric = [name for name in items.columns("obs.") if items[name].dtype.is_numeric()]
    others = [name for name in numeric if name not in keyed]
    if not keyed or any(
        name in items.stored or name in overrides.named or name not in numeric for name in keyed
    ):
        return
    repeated = all(
        any((items[key] == items[name]).fill_null(False).all() for name in others) for key in keyed
    )
    if items.whole_log.everywhere(("placed", column), repeated):
        items.table = items.table.drop(keyed)


def _find_ids(items: Rows, column: str, overrides: Overrides) -> list[str]:
    stored = [f"{column}.{each.id}" for each in items.stored_lists.get(column, ()) if each.id]
    ids, unnamed = [], []
    for name in items.columns("obs."):
        field = name.removeprefix(f"{column}.")
        if name in overrides.named or (name in items.stored and name not in stored):
            continue
        if name in stored or is_id(items, name, field):
            ids.append(name)
            unnamed += (
                [] if name in stored or is_named_id(field) or split_words(field)[-1] == "id" else [name]
            )
    for name in unnamed:
        items.note(
            "list-ids",
            f"{items.label(name)} only tells things apart, so it is not learnt from. "
            "If it says what a thing is, name it in --choice or --number.",
        )

    def rank(name: str) -> tuple[bool, bool, bool]:
        field = name.removeprefix(f"{column}.")
        return name not in stored, not is_named_id(field), field == KEY

    return sorted(ids, key=rank)


def _put_list(rows: Rows, column: str, items: pl.DataFrame, logged: pl.Series) -> None:
    structs = pl.DataFrame({ROW: items[ROW], "items": items.drop(ROW).to_struct()})
    lists = rows.table.select(ROW).join(
        structs.group_by(ROW, maintain_order=True).agg("items"), on=ROW, how="left", maintain_order="left"
    )["items"]
    empty = pl.Series([[]], dtype=lists.dtype)
    is_empty = lists.is_null() & rows[ROW].is_in(logged.implode())
    rows.put(**{column: pl.when(is_empty).then(pl.lit(empty).first()).otherwise(lists)})
    row, count = rows.first(rows[column].list.len() > MOST_SLOTS)
    if count:
        rows.note_total(
            "long-lists",
            column,
            row,
            f"{rows.label(column)} has more than {MOST_SLOTS} things in ",
            Amount(count, "row"),
            f", such as {rows.place(row)}. A clone sees only that many: the nearest, if they have places.",
        )
