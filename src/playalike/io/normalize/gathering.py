"""Joins the sheets of all the files into one table under the standard column names."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from playalike.core.errors import InputError, Note, counted, listing
from playalike.core.event_log import EVENT_LOG
from playalike.core.spec import ROLES, Field, Items
from playalike.io import cells
from playalike.io.errors import UnmappedError
from playalike.io.loading.sheets import FoundSheets
from playalike.io.names import fold_name, match_names
from playalike.io.normalize import mapping
from playalike.io.normalize.endings import END, LANE, find_end_columns, mark_ends
from playalike.io.normalize.episodes import holds_measures, shorten_names
from playalike.io.normalize.fields import SEED
from playalike.io.normalize.keys import find_event_columns
from playalike.io.normalize.mapping import Plan
from playalike.io.normalize.numerals import cast_plain, has_signs, respell_numbers
from playalike.io.normalize.reducer import sorted_union
from playalike.io.normalize.reshaping import reshape
from playalike.io.normalize.rows import FILE, LINE, BadRows, Rows
from playalike.io.options import LogOptions, split_columns
from playalike.io.readers.parquet import list_images
from playalike.io.sheet import Sheet, list_columns
from playalike.io.vocabulary import guess_player

_NAMES = ("episode", "player", "kind", "team", "by", "key", "event", EVENT_LOG, LANE)


def gather(found: FoundSheets, options: LogOptions) -> Rows:
    rows, plans = plan_sheets(found, *reshape([drop_filler(sheet) for sheet in found.sheets], options))
    pairs = list(zip(rows.sheets, plans, strict=True))
    combine_tables(rows, [standardise_sheet(rows, index, *pair) for index, pair in enumerate(pairs)])
    rows.check_not_empty()
    note_columns(rows, plans, [name for pair in pairs for name in list_unused_columns(*pair)])
    return rows


def plan_sheets(found: FoundSheets, sheets: list[Sheet], options: LogOptions) -> tuple[Rows, list[Plan]]:
    """Pick the sheets that are logs and map their columns. The rows that are returned have no table yet."""
    logs = _select_logs(found, sheets, options)
    sheets, plans = [sheet for sheet, _ in logs], [sources for _, sources in logs]
    rows = Rows(
        pl.DataFrame(),
        sheets,
        options,
        pl.Series(shorten_names(sheets)),
        _collect_fields(sheets),
        _collect_lists(sheets),
    )
    for note in (*found.notes(), *_merge_notes(rows)):
        rows.note(note.code, note.message)
    _unify_spellings(plans)
    untyped = set()
    for sheet, sources in logs:
        rows.sources |= {target: columns[0] for target, columns in sources.items()}
        untyped |= {target for target, columns in sources.items() if columns[0] not in sheet.text_columns}
    rows.text_columns = rows.sources.keys() - untyped
    return rows, plans


def check_mapped(sheet: Sheet, options: LogOptions) -> None:
    _select_logs(FoundSheets(), *reshape([drop_filler(sheet)], options))


def list_unused_columns(sheet: Sheet, sources: Plan) -> list[str]:
    return [name for name in mapping.list_unused(sheet.table.columns, sources) if sheet.table[name].count()]


def note_columns(rows: Rows, plans: list[Plan], unused: list[str]) -> None:
    joined = {
        fold_name(part)
        for name in (rows.options.episode, rows.options.player)
        for part in split_columns(name or "")
    }
    if unused := [name for name in dict.fromkeys(unused) if fold_name(name) not in joined]:
        rows.note("unused-columns", f"Not used: {listing(unused, 30)}.")
    _note_absent_columns(rows, list(zip(rows.sheets, plans, strict=True)))
    _note_unnoticed_events(rows, rows.sheets[0], plans[0])


def _collect_fields(sheets: list[Sheet]) -> dict[str, list[Field]]:
    stored: dict[str, dict[Field, None]] = defaultdict(dict)
    for spec in dict.fromkeys(sheet.spec for sheet in sheets if sheet.spec):
        for role in ROLES:
            for item in spec.fields(role):
                stored[f"{role}.{item.name}"][item] = None
        for items in spec.lists:
            for item in items.fields:
                stored[f"{items.column}.{item.name}"][item] = None
    return {column: list(fields) for column, fields in stored.items()}


def _collect_lists(sheets: list[Sheet]) -> dict[str, list[Items]]:
    stored = defaultdict(list)
    for items in dict.fromkeys(items for sheet in sheets if sheet.spec for items in sheet.spec.lists):
        stored[items.column].append(items)
    return dict(stored)


def _select_logs(found: FoundSheets, sheets: list[Sheet], options: LogOptions) -> list[tuple[Sheet, Plan]]:
    for sheet in sheets:
        if sheet.faults and sheet.table.is_empty():
            line, cause = sheet.faults[0]
            raise InputError(f"{sheet.name}, {sheet.unit} {line}: {cause} No row can be read; fix the file.")
    columns = list_columns(sheets)
    recorded = list_columns([sheet for sheet in sheets if sheet.is_recording])
    mapping.check_named_columns(
        columns, options, sheets[0].name + " and the rest" * (len(sheets) > 1), recorded
    )
    planned, strangers = [], []
    nameless = bool(options.action or options.key) and not options.player and not guess_player(columns)
    for sheet in sheets:
        sources = mapping.plan(sheet.table.columns, options, sheet.is_recording, _find_namesakes(sheet))
        if not mapping.has_controls(sources):
            free = sheet.table.select(
                map(sheet.table.get_column, mapping.list_unused(sheet.table.columns, sources))
            )
            sources = {role: [column] for role, column in find_event_columns(free).items()} | sources
        if not (lacking := mapping.list_missing(sources, nameless)):
            if "episode" not in sources and (ends := find_end_columns(sheet.table, sources)):
                sources |= ends
            planned.append((sheet, sources | {name: [name] for name in list_images(sheet.table)}))
        elif sheet.name in found.optional:
            strangers.append(UnmappedError(sheet.name, lacking))
        else:
            raise UnmappedError(sheet.name, lacking)
    if not planned:
        raise strangers[0]
    found.passed_over.extend(stranger.place for stranger in strangers)
    return planned


def _find_namesakes(sheet: Sheet) -> list[str]:
    """The columns that have a standard name by chance."""
    named = (sheet.table[name] for name in match_names("by", sheet.table.columns) if not sheet.spec)
    return [
        column.name for column in named if not column.dtype.is_nested() and holds_measures(column.unique())
    ]


def drop_filler(sheet: Sheet) -> Sheet:
    """Drop empty rows, and headers that were repeated where files were joined end to end."""
    table = sheet.table
    lines = (
        pl.int_range(1, table.height + 1, dtype=pl.UInt32, eager=True) if sheet.lines is None else sheet.lines
    )
    if table.width and all(dtype == pl.String for dtype in table.dtypes):
        columns = [pl.nth(index) for index in range(table.width)]
        # Two columns rule out nearly every row.
        ends = (columns[0], table.columns[0]), (columns[-1], table.columns[-1])
        suspects = (column.is_null() | (column == "") | (column == name) for column, name in ends)
        if not table.select(pl.all_horizontal(suspects).any()).item():
            return replace(sheet, lines=lines)
        empty = pl.all_horizontal(column.fill_null("") == "" for column in columns)
        header = pl.all_horizontal(
            column.eq_missing(name) for column, name in zip(columns, table.columns, strict=True)
        )
        keep = table.select(~(empty | header)).to_series()
        table, lines = table.filter(keep), lines.filter(keep)
    return replace(sheet, table=table, lines=lines)


def _merge_notes(rows: Rows) -> list[Note]:
    """Merge the sheets' notes by code, since a hundred files saved the same way need only one."""
    messages = defaultdict(list)
    for sheet in rows.sheets:
        for note in sheet.notes:
            messages[note.code].append(note.message)
    return [
        Note(code, first + (f" Likewise {counted(len(rest), 'more file')}." if rest else ""))
        for code, (first, *rest) in messages.items()
    ]


def _unify_spellings(plans: list[Plan]) -> None:
    """`act.Jump` in one file and `act.jump` in the next are one control, under the first spelling."""
    spellings: dict[str, str] = {}
    for sources in plans:
        alike = Counter(map(fold_name, sources))
        renamed = {
            spellings.setdefault(fold_name(target), target)
            if alike[fold_name(target)] == 1
            else target: columns
            for target, columns in sources.items()
        }
        sources.clear()
        sources.update(renamed)


class StandardTable(NamedTuple):
    table: pl.DataFrame
    typed: dict[str, pl.Series]
    """Its columns of text that are plain numbers or flags, as such."""


def combine_tables(rows: Rows, parts: Sequence[StandardTable]) -> None:
    """A column is typed only if it can be throughout the log. Among words, 1.10 is not 1.1."""
    plain = []
    for name in dict.fromkeys(c.name for table, _ in parts for c in table if c.dtype == pl.String):
        texts = [
            typed
            for table, typed in parts
            if name in table and table[name].dtype == pl.String and table[name].count()
        ]
        if rows.whole_log.reduce(("plain", name), _is_plain, {name in typed for typed in texts}):
            plain.append(name)
    tables = [
        table.with_columns(
            typed.get(name, pl.lit(None).alias(name)) for name in plain if table.schema.get(name) == pl.String
        )
        for table, typed in parts
    ]
    if len(tables) == 1:
        rows.rearrange(tables[0], changed=plain)
    else:
        rows.table = cells.stack_tables(tables)


def _is_plain(parts: list[set[bool]]) -> bool:
    return sorted_union(parts) == [True]


def standardise_sheet(rows: Rows, index: int, sheet: Sheet, sources: Plan) -> StandardTable:
    """Give one sheet the standard names and plain numbers. The result becomes the table of `rows` too."""
    options = rows.options
    if sheet.faults:
        line, cause = sheet.faults[0]
        example = f"{sheet.name}, {sheet.unit} {line}: {cause}"
        rows.reject(BadRows(index, -1, (index, line), example, len(sheet.faults)))
    table = pl.DataFrame([_take_column(sheet, target, columns) for target, columns in sources.items()])
    chosen = {name for pattern in options.choice for name in match_names(pattern, sheet.table.columns)}
    texts = [name for name, dtype in table.schema.items() if dtype == pl.String]
    free = [
        target
        for target in texts
        if target not in (*_NAMES, SEED)
        and sources[target][0] not in chosen
        and not options.names_as_choice(target)
    ]
    numeric = [target for target in free if sources[target][0] not in sheet.text_columns]
    typed, rows.table = cast_plain(table, numeric), table
    for name in (name for name in texts if name not in typed):
        if (tidy := cells.tidy_text(column := rows[name], rows.distinct(name))) is not column:
            rows.put(**{name: tidy})
    signed = [name for name in free if name not in numeric and not sheet.spec and has_signs(rows[name])]
    numeric = [
        name
        for name in (*numeric, *signed)
        if name != "seat" and (name in typed or rows.distinct(name).str.contains(r"\d").any())
    ]
    respelt = respell_numbers(
        rows.table, numeric, options.decimal, sheet.decimal, sheet.name, rows.whole_log, typed
    )
    changed = {column.name: column for column in respelt}
    typed = {name: typed[name] for name in typed.keys() - changed} | cast_plain(
        pl.DataFrame(respelt), list(changed)
    )
    assert sheet.lines is not None
    rows.put(**changed)
    rows.put(**{LINE: pl.lit(sheet.lines.cast(pl.UInt32)), FILE: pl.lit(index, pl.UInt32)})
    return StandardTable(rows.table, typed)


def _take_column(sheet: Sheet, target: str, sources: list[str]) -> pl.Series:
    column = sheet.table[sources[0]]
    if target == END:
        return mark_ends([sheet.table[source] for source in sources])
    if target.startswith("legal."):
        if sources[0].endswith(".0"):
            items = pl.DataFrame([cells.as_text(sheet.table[source]) for source in sources])
            column = items.select(pl.concat_list(pl.all())).to_series()
        if column.dtype == pl.String:
            column = cells.tidy_text(column)
        if not (column.dtype == pl.List and column.list.explode().dtype.is_nested()):
            return cells.as_lists(column).alias(target)
    if sheet.spec and target in (items.column for items in sheet.spec.lists):
        return cells.as_text(column).alias(target)
    if column.dtype.is_nested():
        raise InputError(
            f'{sheet.name}: "{column.name}" holds lists that are too long or too deep to use. '
            "Leave it out, or export a few numbers that sum it up."
        )
    if target == "player" and column.dtype == pl.Float32 and not cells.is_within(column, 2**24):
        raise InputError(
            f'{sheet.name}: the ids in "{column.name}" were rounded to fit 32-bit floats, so different '
            "ones may have become the same. Export the column again as text or whole numbers."
        )
    if target in _NAMES or column.dtype.is_temporal() or column.dtype == pl.Null:
        column = cells.as_text(column)
    return column.alias(target)


def _note_absent_columns(rows: Rows, planned: list[tuple[Sheet, Plan]]) -> None:
    absent = defaultdict(list)
    targets = rows.columns("obs.", "act.", "after.", "setup.")
    # A list of things may be whole in one file and spread in another, and a key may be held in only some.
    wholes = {name for name in targets if rows[name].dtype == pl.String and rows.columns(f"{name}.")}
    wholes |= {
        *rows.stored_lists,
        *(f"act.{name}" for each in rows.sheets if each.spec for name in each.spec.held),
    }
    for target in targets:
        if any(f"{target}.".startswith(f"{name}.") for name in wholes):
            continue
        if lacking := tuple(sheet.name for sheet, sources in planned if _lacks(sources, rows[target])):
            absent[lacking].append(rows.label(target))
    for lacking, labels in absent.items():
        verb = "is" if len(labels) == 1 else "are"
        message = f"{listing(labels, 6)} {verb} not in {listing(lacking, 3)}, and {verb} left empty there."
        rows.note("absent-column", message)


def _lacks(sources: Plan, column: pl.Series) -> bool:
    """Not if a file's lists of things, or of keys, are merely shorter than another's."""
    place = re.fullmatch(r"(.+?)\.\d+(\.\D.*)?", column.name)
    is_listed = place and (place[2] or column.dtype == pl.String)
    first = f"{place[1]}.0{place[2] or ''}" if place and is_listed else column.name
    return column.name not in sources and first not in sources


def _note_unnoticed_events(rows: Rows, sheet: Sheet, sources: Plan) -> None:
    controls = [columns[0] for target, columns in sources.items() if target.startswith("act.")]
    if "step" not in sources and "key" not in sources and (events := find_event_columns(sheet.table)):
        place = " in place of --action" if events["key"] in controls else ""
        rows.note(
            "key-events",
            f"The rows look like key events, but each counts as a decision. To hold keys down from tick to "
            f"tick, give --key {events['key']} --event {events['event']}{place}.",
        )
