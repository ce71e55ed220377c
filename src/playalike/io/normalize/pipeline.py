"""The stages of normalising, in their order."""

import polars as pl

from playalike.core.game import Game
from playalike.core.spec import Spec
from playalike.io import cells
from playalike.io.normalize import inputs, resampling
from playalike.io.normalize.clocks import adopt_rounds, repair_steps
from playalike.io.normalize.controls import fill_arguments, normalize_masks
from playalike.io.normalize.episodes import (
    cast_whole_numbers,
    normalize_episodes,
    normalize_seats,
    note_stand_ins,
)
from playalike.io.normalize.fields import SEED, cast_fields, cast_numbers, field_columns, find_overrides
from playalike.io.normalize.keys import spread_held_keys, spread_keys
from playalike.io.normalize.kinds import normalize_kinds
from playalike.io.normalize.lists import normalize_lists, take_lists
from playalike.io.normalize.rows import FILE, LINE, Rows
from playalike.io.normalize.specs import TableLayout, note_gaps
from playalike.io.normalize.spellings import note_similar_players
from playalike.io.normalize.steps import continue_steps, normalize_steps
from playalike.io.normalize.targets import normalize_targets
from playalike.io.normalize.times import normalize_times
from playalike.io.normalize.vectors import spread_vectors


def normalize(rows: Rows, game: Game | None) -> TableLayout:
    """Turn the rows into the table of Plays, in place, and return what its columns hold."""
    normalize_episodes(rows)
    note_similar_players(rows)
    normalize_kinds(rows)
    _cast_plain_numbers(rows)
    normalize_seats(rows)
    note_stand_ins(rows)
    continue_steps(rows)
    repair_steps(rows)
    adopt_rounds(rows)
    normalize_times(rows)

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
    lists = normalize_lists(rows, found, overrides)
    targets = normalize_targets(rows, lists, overrides)
    choices = cast_fields(rows, overrides, skipped=targets) | targets.keys()
    layout = TableLayout(choices, lists, targets, held)
    normalize_masks(rows, choices)
    if game:
        inputs.check_values(rows, game)
    elif not of_events:
        fill_arguments(rows, choices, targets)

    if (rate := resampling.choose_tick_rate(rows, of_events)) or of_events:
        resampling.resample(rows, rate, choices - targets.keys(), of_events, layout.nullable)
    else:
        normalize_steps(rows)
    note_gaps(rows, layout.nullable)
    rows.drop(FILE, LINE, "key", "event")
    return layout


def _cast_plain_numbers(rows: Rows) -> None:
    if "step" in rows:
        cast_whole_numbers(rows, "step", "name a column of times with --time")
    if "round" in rows:
        cast_whole_numbers(rows, "round", "name the column in --observe if it is no count")
    if "reward" in rows:
        cast_numbers(rows, "reward")
        rows.put(reward=pl.col("reward").cast(pl.Float64))
    if SEED in rows:
        # A seed may be any text, and a long one must not pass through a float.
        text = cells.as_text(rows[SEED])
        whole = text.str.strip_suffix(".0").cast(pl.Int64, strict=False)
        are_whole = rows.whole_log.everywhere("whole seeds", whole.count() == text.count())
        rows.put(**{SEED: whole if are_whole else text})


def find_stored_game(rows: Rows, spec: Spec) -> str | None:
    """The game that gave the observations, if every file names the same and the table still fits it."""
    games = {sheet.game if sheet.spec == spec else None for sheet in rows.sheets}
    return games.pop() if len(games) == 1 else None
