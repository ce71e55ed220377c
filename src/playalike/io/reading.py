"""From sources to Plays. Each stage has a file of its own; this one gives their order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import polars as pl

from playalike.core.errors import InputError, Note
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.core.streamed import StreamedPlays
from playalike.io import cells
from playalike.io.copies import pass_over_copies
from playalike.io.mixed_games import describe_mix, split_games
from playalike.io.normalize import inputs, resampling
from playalike.io.normalize.arguments import fill_arguments
from playalike.io.normalize.clocks import adopt_rounds, straighten_steps
from playalike.io.normalize.episodes import (
    note_stand_ins,
    settle_episodes,
    settle_seats,
    settle_whole_numbers,
)
from playalike.io.normalize.fields import SEED, field_columns, find_overrides, settle_fields, settle_numbers
from playalike.io.normalize.gathering import check_mapped, gather
from playalike.io.normalize.geometry import state_geometry
from playalike.io.normalize.keys import spread_held_keys, spread_keys
from playalike.io.normalize.kinds import settle_kinds
from playalike.io.normalize.lists import settle_lists, take_lists
from playalike.io.normalize.masks import settle_masks
from playalike.io.normalize.rows import FILE, LINE, MIXED_GAMES, Rows
from playalike.io.normalize.specs import TableLayout, note_gaps, spec_of
from playalike.io.normalize.spellings import note_similar_players
from playalike.io.normalize.steps import count_steps_on, settle_steps
from playalike.io.normalize.targets import settle_targets
from playalike.io.normalize.times import settle_times
from playalike.io.normalize.vectors import spread_vectors
from playalike.io.options import LogOptions
from playalike.io.privacy.pseudonyms import Pseudonymiser
from playalike.io.sources.finding import Finder
from playalike.io.sources.loading import FoundSheets, Source, load
from playalike.io.sources.previewing import preview
from playalike.io.suggestions import UnmappedError
from playalike.io.suggestions.message import suggest
from playalike.sim.replay import replay

NO_DECISIONS = "no-decisions"
"""The code of a note by which a sheet says why its file, though sound, has no rows."""


class NoDecisionsError(InputError):
    """The files were read, and nobody decides anything in them."""


def read_plays(source: Source | Sequence[Source], options: LogOptions, game: Game | None = None) -> Plays:
    if isinstance(source, Plays) and options.asks_nothing:
        return state_geometry(replay(game, source) if game else source, options.geometry)
    # Nothing else holds the files' tables, so each column's memory is freed once it has been replaced.
    return _make_plays(_gather_rows(load(source, options, check_early), options, game), game)


def plays_in(found: FoundSheets, options: LogOptions, game: Game | None = None) -> Plays:
    return _make_plays(_gather_rows(found, options, game), game)


def _gather_rows(found: FoundSheets, options: LogOptions, game: Game | None) -> Rows:
    with explaining(found := with_play(found, options, game), options, game):
        rows = gather(found, options)
    rows.sheets = [replace(sheet, table=sheet.table.clear(), lines=None) for sheet in rows.sheets]
    return rows


def _make_plays(rows: Rows, game: Game | None) -> Plays:
    with explaining(FoundSheets(list(rows.sheets)), options := rows.options, game):
        layout = interpret(rows, game)
    spec, notes = spec_of(rows, layout), rows.notes()
    if options.pseudonymise:
        names = Pseudonymiser(rows["player"].unique(), spec, [rows.table])
        rows.table, spec, notes = (
            names.rename_table(rows.table),
            names.rename_spec(),
            names.rename_notes(notes),
        )
    plays = Plays(rows.table, spec, tuple(notes), game=stored_game(rows, spec))
    del rows
    return state_geometry(replay(game, plays) if game else plays, options.geometry)


def check_early(found: FoundSheets, finder: Finder, options: LogOptions) -> None:
    """Ask for the columns of many files before reading them, if no layout among them can do without."""
    pass_over_copies(finder, options)
    some, unmapped = FoundSheets(places=found.places), dict[int, UnmappedError]()
    for sheet, is_named in preview(finder, options):
        some.add(sheet)
        some.optional.update([] if is_named else [sheet.name])
        try:
            if id(sheet.table) not in unmapped:
                check_mapped(sheet, options)
                return
        except UnmappedError as error:
            unmapped[id(sheet.table)] = error
        except InputError:
            # The whole reading will tell whether this matters.
            return
    if any(sheet.table.height for sheet in some.sheets):
        with explaining(some, options, None):
            raise next(iter(unmapped.values()))


@contextmanager
def explaining(found: FoundSheets, options: LogOptions, game: Game | None) -> Iterator[None]:
    """Unknown columns get a suggestion, and what fails in a mix of games is put down to the mix."""
    try:
        yield
    except UnmappedError as error:
        given = replace(options, game=game.name) if game else options
        raise suggest(error, found, given, partial(_try_reading, game)) from None
    except InputError:
        _refuse_mix(found.sheets[0].notes if found.sheets else ())
        raise


def _try_reading(game: Game | None, found: FoundSheets, options: LogOptions) -> Rows:
    rows = gather(found, options)
    spec = spec_of(rows, interpret(rows, game))
    Plays(rows.table, spec)
    return rows


def with_play(found: FoundSheets, options: LogOptions, game: Game | None) -> FoundSheets:
    """Without the sheets that hold none, or that of another game."""
    return _of_one_game(_with_decisions(found), options, game)


def _with_decisions(found: FoundSheets) -> FoundSheets:
    idle = [sheet for sheet in found.sheets if any(note.code == NO_DECISIONS for note in sheet.notes)]
    if not idle:
        return found
    notes, left_out = [note for sheet in idle for note in sheet.notes], set(map(id, idle))
    if len(idle) == len(found.sheets):
        raise NoDecisionsError(" ".join(note.message for note in idle[0].notes))
    first, *rest = (sheet for sheet in found.sheets if id(sheet) not in left_out)
    return replace(found, sheets=[replace(first, notes=[*first.notes, *notes]), *rest])


def _of_one_game(found: FoundSheets, options: LogOptions, game: Game | None) -> FoundSheets:
    names = {sheet.game for sheet in found.sheets if sheet.game}
    if game is not None and game.name in names:
        found.sheets = [sheet for sheet in found.sheets if sheet.game in (None, game.name)]
    # A game's rules take in controls of other names, so only what the files call themselves counts then.
    elif len(games := split_games(found.sheets, options)) > 1 and (game is None or len(names) > 1):
        mixed = Note(MIXED_GAMES, describe_mix(games))
        found.sheets[0] = replace(found.sheets[0], notes=[mixed, *found.sheets[0].notes])
    return found


def check_one_game(plays: Plays | StreamedPlays) -> None:
    _refuse_mix(plays.notes)


def _refuse_mix(notes: Sequence[Note]) -> None:
    for note in notes:
        if note.code == MIXED_GAMES:
            raise InputError(note.message) from None


def interpret(rows: Rows, game: Game | None) -> TableLayout:
    """Make the table that of Plays, and say what its columns hold."""
    settle_episodes(rows)
    note_similar_players(rows)
    settle_kinds(rows)
    _settle_plain_numbers(rows)
    settle_seats(rows)
    note_stand_ins(rows)
    count_steps_on(rows)
    straighten_steps(rows)
    adopt_rounds(rows)
    settle_times(rows)

    of_events = "key" in rows and "event" in rows
    held = spread_held_keys(rows)
    if of_events:
        spread_keys(rows)
    if game:
        inputs.adopt_names(rows, game)
    found = take_lists(rows)
    spread_vectors(rows)
    item_columns = [column for each in found.values() for column in field_columns(each.items)]
    overrides = find_overrides(rows, [*field_columns(rows), *item_columns])
    lists = settle_lists(rows, found, overrides)
    targets = settle_targets(rows, lists, overrides)
    choices = settle_fields(rows, overrides, skipped=targets) | targets.keys()
    layout = TableLayout(choices, lists, targets, held)
    settle_masks(rows, choices)
    if game:
        inputs.check_values(rows, game)
    elif not of_events:
        fill_arguments(rows, choices, targets)

    if (rate := resampling.tick_rate(rows, of_events)) or of_events:
        resampling.resample(rows, rate, choices - targets.keys(), of_events, layout.nullable)
    else:
        settle_steps(rows)
    note_gaps(rows, layout.nullable)
    rows.drop(FILE, LINE, "key", "event")
    return layout


def _settle_plain_numbers(rows: Rows) -> None:
    if "step" in rows:
        settle_whole_numbers(rows, "step", "name a column of times with --time")
    if "round" in rows:
        settle_whole_numbers(rows, "round", "name the column in --observe if it is no count")
    if "reward" in rows:
        settle_numbers(rows, "reward")
        rows.put(reward=pl.col("reward").cast(pl.Float64))
    if SEED in rows:
        # A seed may be any text, and a long one must not pass through a float.
        text = cells.as_text(rows[SEED])
        whole = text.str.strip_suffix(".0").cast(pl.Int64, strict=False)
        rows.put(
            **{
                SEED: whole
                if rows.whole_log.everywhere("whole seeds", whole.count() == text.count())
                else text
            }
        )


def stored_game(rows: Rows, spec: Spec) -> str | None:
    """The game that gave the observations, if every file names the same and the table still fits it."""
    games = {sheet.game if sheet.spec == spec else None for sheet in rows.sheets}
    return games.pop() if len(games) == 1 else None
