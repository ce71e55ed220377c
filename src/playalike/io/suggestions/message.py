"""Writes the error for a log with unknown columns: what they seem to be, and a command that reads them."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import polars as pl

from playalike.core.errors import InputError, listing
from playalike.io.errors import NotALogError, UnmappedError
from playalike.io.loading.sheets import FoundSheets
from playalike.io.names import fold_name
from playalike.io.normalize.gathering import drop_filler
from playalike.io.normalize.reshaping import SEAT_MARK
from playalike.io.normalize.rows import Rows
from playalike.io.options import LogOptions
from playalike.io.sheet import Sheet, name_sheets
from playalike.io.suggestions.columns import share
from playalike.io.suggestions.command import name_files, name_places, write_call, write_command
from playalike.io.suggestions.guessing import Guess, guess_options
from playalike.io.suggestions.repair import TrialRead, repair_guess
from playalike.io.vocabulary import STEPS, rank_noun

_SAMPLE_SHEETS, _SAMPLE_CELLS, _SAMPLE_BYTES = 24, 2_000_000, 24 * 1024**2
_GLANCE_ROWS, _FEWEST_ROWS, _FEWEST_SHEETS = 1000, 10, 4
_MOST_LAYOUTS = 8
_MOST_LISTED = 60

Read = Callable[[FoundSheets, LogOptions], Rows]


class _Layout(NamedTuple):
    """Sheets that have the same controls."""

    sheets: list[Sheet]
    controls: set[str]
    is_sure: bool
    is_mapped: bool


class _Suggestion(NamedTuple):
    sheets: list[Sheet]
    places: list[str]
    outcome: TrialRead


def suggest(error: UnmappedError, found: FoundSheets, options: LogOptions, read: Read) -> InputError:
    """`read` is the reading that the command will get, which each suggestion is tried on."""
    # Beside logs that can be read, a file that was named is the one to explain.
    named = [
        sheet for sheet in found.sheets if sheet.name == error.place and sheet.name not in found.optional
    ]
    layouts = _find_layouts(found.sheets, options)
    if named and any(layout.is_mapped for layout in layouts):
        layouts = _find_layouts(named, options)
    if layouts and (doubt := _doubt_table(sheet := layouts[0].sheets[0])):
        return NotALogError(
            f"{sheet.name} does not look like a table: {doubt}. "
            "Export the play as CSV or JSON Lines, with a row for each decision."
        )
    suggestions = [_suggest_for(layout, found, options, read) for layout in layouts]
    if not suggestions:
        return InputError(f"{error.place} has column names but no rows. Check that the log was saved.")
    sheets, _, outcome = suggestions[0]
    advice = ("\n".join(_write_advice(suggestions, in_python)) for in_python in (True, False))
    return UnmappedError(name_sheets(sheets), outcome.guess.lacking, *advice)


def _doubt_table(sheet: Sheet) -> str | None:
    """Nearly any text has commas or bars to be cut at. What is left shows whether they were separators."""
    if len(sheet.faults) > max(2, sheet.table.height / 4):
        line, cause = sheet.faults[0]
        return f"{len(sheet.faults):,} rows do not fit, as on {sheet.unit} {line}, where {cause.rstrip('.')}"
    top = sheet.table.head(_GLANCE_ROWS)
    for column in (c for c in top if c.dtype == pl.String and c.name not in sheet.text_columns):
        is_cut = column.str.contains(r"[(\[{][^)\]}]+$")
        if column.count() > top.height / 2 and share(is_cut) > 0.9:
            return f'its cells end inside brackets, as "{column.filter(is_cut)[0][:40]}" does'
    return None


def _find_layouts(sheets: Sequence[Sheet], options: LogOptions) -> list[_Layout]:
    """Group the sheets by their controls, the likeliest to be play first. Stray files are left out."""
    rest, layouts = [sheet for sheet in sheets if sheet.table.height], list[_Layout]()
    if len({tuple(sheet.table.columns) for sheet in rest}) == 1:
        return [_Layout(rest, set(), is_sure=True, is_mapped=False)]
    while rest and len(layouts) < _MOST_LAYOUTS:
        rows = Counter[tuple[str, ...]]()
        for sheet in rest:
            rows[tuple(sheet.table.columns)] += sheet.table.height
        first = max(rest, key=lambda sheet: (rows[tuple(sheet.table.columns)], sheet.table.height))
        guess = guess_options([_shorten(first, _GLANCE_ROWS)], options)
        named = (name for name, role in guess.roles.items() if role == "action" and SEAT_MARK not in name)
        controls, columns = _outline(named), _outline(first.table.columns)
        alike = {id(s) for s in rest if _is_alike(_outline(s.table.columns), columns, controls)} | {id(first)}
        layouts.append(
            _Layout([s for s in rest if id(s) in alike], controls, guess.is_sure, not guess.lacking)
        )
        rest = [sheet for sheet in rest if id(sheet) not in alike]
    layouts.sort(key=lambda each: -sum(s.table.height for s in each.sheets) * (20 if each.is_sure else 1))
    games = (each for each in layouts[1:] if each.is_sure)
    return layouts[:1] + [each for each in games if max(s.table.height for s in each.sheets) >= _FEWEST_ROWS]


def _outline(columns: Iterable[str]) -> set[str]:
    """Without the places in lists, which may be longer in one file than in the next."""
    return {re.sub(r"\.\d.*", "", fold_name(name)) for name in columns}


def _is_alike(columns: set[str], others: set[str], controls: set[str]) -> bool:
    has_controls = not controls or 2 * len(controls & columns) > len(controls)
    return has_controls and 2 * len(columns & others) > max(len(columns), len(others))


def _suggest_for(layout: _Layout, found: FoundSheets, options: LogOptions, read: Read) -> _Suggestion:
    sample = _sample(layout.sheets)
    rows = sum(sheet.table.height for sheet in sample)
    outcome = repair_guess(guess_options(sample, options), partial(_try, read, sample, found.optional), rows)
    own = {sheet.name for sheet in layout.sheets}
    others = [sheet for sheet in found.sheets if sheet.name not in own and sheet.table.height]
    # A folder's other files are passed over by themselves, unless they have some of these controls.
    intrude = any(
        sheet.name not in found.optional or layout.controls & _outline(sheet.table.columns)
        for sheet in others
    )
    narrower = name_files([s.name for s in layout.sheets], [s.name for s in others]) if intrude else []
    return _Suggestion(layout.sheets, narrower or name_places(found.places), outcome)


def _try(read: Read, sample: list[Sheet], optional: set[str], options: LogOptions) -> Rows:
    return read(FoundSheets(list(sample), optional), options)


def _sample(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Pick some sheets, with each set of columns and each damaged file if there is room."""
    # Sheets that only stand for a file share their table with another.
    distinct = list({id(sheet.table): sheet for sheet in reversed(sheets)}.values())[::-1]
    unusual = {(tuple(sheet.table.columns), bool(sheet.faults)): sheet for sheet in distinct}
    spread = distinct[:: max(len(distinct) // _SAMPLE_SHEETS, 1)]
    chosen = {id(sheet) for sheet in (*list(unusual.values())[:_SAMPLE_SHEETS], *spread)}
    some = [sheet for sheet in distinct if id(sheet) in chosen]
    cells = sum(sheet.table.height * sheet.table.width for sheet in some)
    size = sum(sheet.table.estimated_size() for sheet in some)
    part = min(_SAMPLE_CELLS / cells, _SAMPLE_BYTES / (size or 1))
    # Fewer whole files show more than the starts of many, since a file may hold one seat after another.
    some = some[:: min(math.ceil(1 / part), max(len(some) // _FEWEST_SHEETS, 1))]
    part *= cells / sum(sheet.table.height * sheet.table.width for sheet in some)
    return [_shorten(sheet, max(int(sheet.table.height * part), _FEWEST_ROWS)) for sheet in some]


def _shorten(sheet: Sheet, rows: int) -> Sheet:
    """Its first and last rows, and those where its steps start again, which show what tells matches apart."""
    sheet = drop_filler(sheet)
    assert sheet.lines is not None
    index = pl.int_range(sheet.table.height, eager=True)
    kept = (index < rows // 2) | (index >= sheet.table.height - rows // 2)
    for steps in (c for c in sheet.table if rank_noun(c.name, STEPS) is not None and not c.dtype.is_nested()):
        is_early = steps.is_in(steps.head(_FEWEST_ROWS).implode()).fill_null(False)
        kept |= is_early & (is_early.cum_sum() <= rows // 4)
    return replace(sheet, table=sheet.table.filter(kept), lines=sheet.lines.filter(kept))


def _write_advice(suggestions: Sequence[_Suggestion], in_python: bool) -> Iterator[str]:
    (_, places, (guess, error, skipped)), *others = suggestions
    yield " Its columns are:\n"
    yield from _write_columns(guess)
    if not (guess.is_sure or "action" in guess.roles.values()):
        yield "\nNone of them looks like what a player chose. Log that too, and name it with --action."
        return
    yield "\nThis is likely to read it:\n"
    yield from _write_commands(places, guess.options, in_python)
    if error:
        yield f"But first: {error}"
    if skipped:
        yield f"It skips {skipped}"
    if not guess.is_sure:
        yield "No name says which columns are controls, so --action is a guess from their values."
    if guess.reasons:
        yield f"It leaves out {listing(f'{name} ({why})' for name, why in guess.reasons.items())}."
    yield "Check it first: --observe is only for what a player knew before deciding, --after for the rest."
    for sheets, places, outcome in others:
        yield f"\nWith other controls, {name_sheets(sheets)} may be of another game:\n"
        yield from _write_commands(places, outcome.guess.options, in_python)


def _write_commands(places: Sequence[str], options: LogOptions, in_python: bool) -> Iterator[str]:
    if in_python or not places:
        yield f"  {write_call(places, options)}\n"
    if places:
        yield "Or in a shell:\n\n" * in_python + f"  {write_command(places, options)}\n"
    if any("***" in place for place in places):
        yield "Put back the part of the URL that *** hides."


def _write_columns(guess: Guess) -> Iterator[str]:
    uses = guess.roles | {name: "legal" for mask in guess.masks.values() for name in mask}
    uses |= {name: option for option, names in guess.keys.items() for name in names if option == "episode"}
    uses |= {name: option for option, names in guess.keys.items() for name in names if option != "episode"}
    shown = list(guess.columns.values())[:_MOST_LISTED]
    width = min(max((len(column.name) for column in shown), default=0), 40)
    for column in shown:
        use = uses.get(column.name, "left out" if column.name in guess.reasons else "")
        examples = listing(" ".join(value[:99].split()) for value in column.distinct.head(3))
        examples = examples if len(examples) <= 50 else examples[:47] + "..."
        yield f"  {column.name:<{width}}  {use:<8}  {examples}".rstrip()
    if len(guess.columns) > len(shown):
        yield f"  and {len(guess.columns) - len(shown):,} more"
