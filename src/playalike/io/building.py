"""Builds Plays from sheets in memory, and explains the errors that come of unknown columns or mixed games."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from playalike.core.errors import InputError, Note
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays
from playalike.io.errors import MIXED_GAMES, NO_DECISIONS, NoDecisionsError, UnmappedError
from playalike.io.loading.finding import Finder
from playalike.io.loading.previewing import preview
from playalike.io.loading.sheets import FoundSheets
from playalike.io.mixed_games import describe_mix, split_games
from playalike.io.normalize.gathering import check_mapped, gather
from playalike.io.normalize.geometry import state_geometry
from playalike.io.normalize.pipeline import find_stored_game, normalize
from playalike.io.normalize.rows import Rows
from playalike.io.normalize.specs import infer_spec
from playalike.io.options import LogOptions
from playalike.io.privacy.pseudonyms import Pseudonymiser
from playalike.io.suggestions.message import suggest
from playalike.sim.replay import replay


def build_plays(found: FoundSheets, options: LogOptions, game: Game | None = None) -> Plays:
    return finish_plays(gather_rows(found, options, game), game)


def gather_rows(found: FoundSheets, options: LogOptions, game: Game | None) -> Rows:
    with explain_errors(found := select_sheets(found, options, game), options, game):
        rows = gather(found, options)
    rows.sheets = [replace(sheet, table=sheet.table.clear(), lines=None) for sheet in rows.sheets]
    return rows


def finish_plays(rows: Rows, game: Game | None) -> Plays:
    with explain_errors(FoundSheets(list(rows.sheets)), options := rows.options, game):
        layout = normalize(rows, game)
    spec, notes = infer_spec(rows, layout), rows.notes()
    if options.pseudonymise:
        names = Pseudonymiser(rows["player"].unique(), spec, [rows.table])
        rows.table = names.rename_table(rows.table)
        spec, notes = names.rename_spec(), names.rename_notes(notes)
    plays = Plays(rows.table, spec, tuple(notes), game=find_stored_game(rows, spec))
    del rows
    return state_geometry(replay(game, plays) if game else plays, options.geometry)


def check_columns_early(found: FoundSheets, finder: Finder, options: LogOptions) -> None:
    """Where the files are many and none has known columns, refuse them before reading them all."""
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
        with explain_errors(some, options, None):
            raise next(iter(unmapped.values()))


@contextmanager
def explain_errors(found: FoundSheets, options: LogOptions, game: Game | None) -> Iterator[None]:
    """Add a suggested command to an error about unknown columns, and blame other errors on mixed games."""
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
    spec = infer_spec(rows, normalize(rows, game))
    Plays(rows.table, spec)
    return rows


def select_sheets(found: FoundSheets, options: LogOptions, game: Game | None) -> FoundSheets:
    """Drop the sheets that hold no decisions, and those of another game."""
    return _select_game(_drop_idle_sheets(found), options, game)


def _drop_idle_sheets(found: FoundSheets) -> FoundSheets:
    idle = [sheet for sheet in found.sheets if any(note.code == NO_DECISIONS for note in sheet.notes)]
    if not idle:
        return found
    notes, left_out = [note for sheet in idle for note in sheet.notes], set(map(id, idle))
    if len(idle) == len(found.sheets):
        raise NoDecisionsError(" ".join(note.message for note in idle[0].notes))
    first, *rest = (sheet for sheet in found.sheets if id(sheet) not in left_out)
    return replace(found, sheets=[replace(first, notes=[*first.notes, *notes]), *rest])


def _select_game(found: FoundSheets, options: LogOptions, game: Game | None) -> FoundSheets:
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
