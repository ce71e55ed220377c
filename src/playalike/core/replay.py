"""Recorded matches again: through the rules to recover what was seen, or with other players."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from playalike.core.agent import Player
from playalike.core.arrays import Bools, Floats, Ints, Records, runs
from playalike.core.columns import decode_column
from playalike.core.errors import InputError, Note, counted, listing
from playalike.core.event_log import EVENT_LOG
from playalike.core.game import Game
from playalike.core.match import Match, full_setup
from playalike.core.plays import Plays
from playalike.core.progress import stage
from playalike.core.recording import LONGEST_MATCH, Tell, batches, record
from playalike.core.spec import Choice, Number, Spec

_TICK = pl.col("step") - pl.col("step").min().over("episode")
NO_ROW = -1
_START_ADVICE = (
    "Check that the log starts at the start of each match and has its seed as setup.seed, "
    "or leave out --game."
)


class Script:
    """Recorded matches, few enough to run side by side, with their inputs step by step."""

    def __init__(self, game: Game, matches: list[Match], inputs: Plays) -> None:
        self._game, self.matches, self.inputs = game, matches, inputs
        self.lengths = np.array([match.length for match in matches])
        ticks = inputs.table.select(_TICK).to_series().to_numpy()
        self._rows = np.full((self.lengths.max(), len(matches), len(game.spec.seats)), NO_ROW)
        self._rows[ticks, inputs.episode_index, inputs.table["seat"].to_numpy()] = np.arange(len(inputs))
        # `NO_ROW` indexes the row added at the end, which says that no input came.
        self._actions = np.pad(inputs.array("act"), ((0, 1), (0, 0)), constant_values=np.nan)

    def start(self) -> Records:
        seeds = np.array([match.seed for match in self.matches])
        return self._game.start([match.setup for match in self.matches], seeds)

    def rows(self, step: int) -> Ints:
        """[matches, seats]: each decision's row in `inputs`, or `NO_ROW`."""
        rows: Ints = self._rows[step]
        return rows

    def actions(self, step: int) -> Floats:
        """[matches, seats, controls]"""
        return self._actions[self.rows(step)]

    def run(self, tell: Tell | None = None) -> pl.DataFrame:
        """Put the inputs through the rules, as `record` does."""
        return record(self._game, self.start(), self.lengths, lambda turn: self.actions(turn.step), tell)


def scripts(game: Game, plays: Plays) -> Iterator[Script]:
    """A log's matches in order, a batch at a time."""
    return _scripts(game, _inputs(game, plays))


def replay(game: Game, plays: Plays) -> Plays:
    """A log of inputs, with the observations, outcomes and masks that the game's rules give."""
    if plays.game == game.name and plays.spec == game.spec:
        return plays
    inputs = _inputs(game, plays)
    tables, unrecorded, done = [], 0, 0
    with stage(f"Replaying the inputs through {game.name}") as report:
        for script in _scripts(game, inputs):
            table, decisions = _replayed(game, script)
            tables.append(table)
            unrecorded += decisions - len(script.inputs)
            done += len(script.matches)
            report(done / len(inputs.episodes))
    notes = [*plays.notes, *inputs.notes]
    if unrecorded:
        message = (
            f"The log has no row for {counted(unrecorded, 'decision')} that {game.name} asks for; "
            "the replay takes it that no input came. Check that its steps count the game's own."
        )
        notes.append(Note("missing-inputs", message))
    spec = game.spec.with_geometry(plays.spec.geometry)
    replayed = Plays(pl.concat(tables, how="vertical_relaxed"), spec, game=game.name)
    return replace(replayed, notes=(*notes, *_disagreements(game, plays, replayed)))


def differing(logged: Floats, replayed: Floats) -> Bools:
    """Which observations are further apart than a log's rounding explains. An unknown one never is."""
    apart: Bools = np.abs(logged - replayed) > 1e-3 * (1 + np.abs(logged))
    return apart


def _disagreements(game: Game, logged: Plays, replayed: Plays) -> Iterator[Note]:
    if not set(logged.spec.names("obs")) & set(game.spec.names("obs")):
        return
    own, found = logged.array("obs", game.spec), replayed.array("obs")
    if (wrong := np.argwhere(differing(own, found))).size:
        episode, step = logged.table.select("episode", "step").row(int(wrong[0, 0]))
        yield Note(
            "replay-differs",
            f"The rules of {game.name} do not give the log's own observations, and theirs are used: "
            f'"{game.spec.names("obs")[wrong[0, 1]]}" differs in episode "{episode}" at step {step}. '
            f"{_START_ADVICE}",
        )


def rematches(game: Game, plays: Plays, stand_in: Callable[[str], Player]) -> list[Match]:
    """Each recorded match with its set-up and seed, and `stand_in(name)` in each player's seat.

    A match that was stopped keeps its length. One that the rules ended is allowed the game's full
    length, since other play may take longer to reach an end.
    """
    inputs = _inputs(game, plays)
    seated = inputs.table.group_by("episode", "seat").agg(pl.col("player").first()).sort("seat")
    names = dict(seated.group_by("episode").agg("player").sort("episode").iter_rows())
    for episode, players in names.items():
        if len(players) != len(game.spec.seats):
            raise InputError(
                f'Episode "{episode}" has rows for {listing(players)} only, and {game.name} has '
                f"{counted(len(game.spec.seats), 'seat')}. A rematch needs to know who sat in each."
            )
    return [
        replace(
            match,
            players=[stand_in(name) for name in names[match.episode]],
            length=game.length if early else match.length,
        )
        for script in _scripts(game, inputs)
        for match, early in zip(script.matches, _ended_early(game, script), strict=True)
    ]


def _ended_early(game: Game, script: Script) -> Bools:
    """Which matches the rules ended at their last recorded step, short of the game's length."""
    short, ended = script.lengths < game.length, np.zeros(len(script.matches), bool)
    state = script.start()
    # Nothing is observed or written down, which is most of the cost of a replay.
    for step in range(script.lengths[short].max(initial=0)):
        game.step(state, script.actions(step))
        # Asked now, as a match that was stopped runs on without inputs beside the longer ones.
        if (last := short & (script.lengths == step + 1)).any():
            ended |= last & ~game.to_move(state).any(axis=1)
    return ended


def _inputs(game: Game, plays: Plays) -> Plays:
    """The log's inputs alone, under the game's names for its controls and seats."""
    spec, table = game.spec, plays.table
    for role in ("act", "setup"):
        logged = [column for column in plays.spec.columns(role) if column != "setup.seed"]
        if len(logged) == len(spec.fields(role)) == 1:
            table = table.rename({logged[0]: spec.columns(role)[0]})
    if missing := [column for column in spec.columns("act") if column not in table]:
        raise InputError(
            f"{game.name} has the controls {listing(spec.names('act'))}, but the log lacks "
            f"{listing(missing)}. Rename its columns, or leave out --game."
        )
    if not set(plays.spec.seats) <= set(spec.seats):
        if plays.spec.most_seats > len(spec.seats):
            seats = counted(len(spec.seats), "seat")
            raise InputError(f"{game.name} has {seats}, but the log has matches of {plays.spec.most_seats}.")
        table = table.with_columns(pl.col("seat").rank("dense").over("episode").cast(pl.Int64) - 1)
    for item in spec.setups:
        if f"setup.{item.name}" not in table or table[f"setup.{item.name}"].has_nulls():
            raise InputError(
                f'To replay {game.name}, every row must say its "{item.name}". '
                f"Add a column setup.{item.name}, or name yours with --setup."
            )
    for control in spec.controls:
        table = table.with_columns(_checked_control(game, control, table))
    given = [
        column
        for column in table.columns
        if column.startswith(("obs.", "act.", "after.", "legal.")) and column not in spec.columns("act")
    ]
    recovered = [
        *spec.columns("obs"),
        *spec.columns("after"),
        *(f"legal.{name}" for name in spec.mask_slices),
    ]
    notes = []
    if unused := [column for column in given if column not in recovered]:
        message = f"The rules of {game.name} say what is seen and done, so these columns are not used: "
        notes.append(Note("unused-columns", f"{message}{listing(unused)}."))
    table = table.drop(*given, "reward", strict=False)
    return Plays(table, Spec(spec.controls, setups=spec.setups, seats=spec.seats), tuple(notes))


def _checked_control(game: Game, control: Choice | Number, table: pl.DataFrame) -> pl.Series:
    column = table[f"act.{control.name}"]
    present = column.drop_nulls().unique(maintain_order=True)
    codes = []
    for value in present:
        code = np.nan if value in game.timeouts else control.encode(value)
        fits = not np.isnan(code) if isinstance(control, Choice) else control.low <= code <= control.high
        if not fits and value not in game.timeouts:
            episode, step = table.filter(column == value).select("episode", "step").row(0)
            allowed = (
                listing(control.values) if isinstance(control, Choice) else f"{control.low} to {control.high}"
            )
            raise InputError(
                f'Episode "{episode}", step {step}: "{value}" is not a value of the control '
                f'"{control.name}" in {game.name} ({allowed}). Fix the row, or leave out --game.'
            )
        codes.append(code)
    values = decode_column(control, np.array(codes, np.float32))
    return column.replace_strict(present, values, default=None, return_dtype=values.dtype)


def _matches(game: Game, inputs: Plays) -> list[Match]:
    steps = inputs.table["step"].to_numpy()
    bounds = runs(inputs.episode_index)
    lengths = steps[bounds[1:] - 1] - steps[bounds[:-1]] + 1
    if lengths.max() > LONGEST_MATCH:
        raise InputError(
            f'Episode "{inputs.episodes[lengths.argmax()]}" spans {lengths.max():,} steps, and at most '
            f"{LONGEST_MATCH:,} are replayed. If its steps are times, name that column with --time."
        )
    matches = []
    for first, length in zip(inputs.table[bounds[:-1]].iter_rows(named=True), lengths.tolist(), strict=True):
        setup = full_setup(game, {name: first[f"setup.{name}"] for name in game.spec.names("setup")})
        try:
            seed = int(first.get("setup.seed") or 0) % 2**63
        except (ValueError, OverflowError):
            raise InputError(f'Episode "{first["episode"]}": its seed must be a whole number.') from None
        matches.append(Match(first["episode"], (), setup, seed, length))
    return matches


def _scripts(game: Game, inputs: Plays) -> Iterator[Script]:
    matches, bounds = _matches(game, inputs), runs(inputs.episode_index)
    for batch in batches(np.array([match.length for match in matches])):
        rows = inputs.table[int(bounds[batch.start]) : int(bounds[batch.stop])]
        yield Script(game, matches[batch], replace(inputs, table=rows))


def _replayed(game: Game, script: Script) -> tuple[pl.DataFrame, int]:
    """The inputs with what the rules add to them, and how many decisions the rules asked for."""
    matches = script.matches
    table = script.inputs.table.with_columns(match=script.inputs.episode_index, tick=_TICK)
    seen = script.run().drop(game.spec.columns("act")).rename({"step": "tick"})
    keys = ["match", "tick", "seat"]
    if (stray := table.join(seen, on=keys, how="anti")).height:
        episode, step, seat = stray.select("episode", "step", "seat").row(0)
        raise InputError(
            f'Episode "{episode}", step {step}: by the rules of {game.name}, seat {seat} is not to move. '
            f"{_START_ADVICE}"
        )
    setups = pl.DataFrame(
        [{"match": index, **{f"setup.{k}": v for k, v in m.setup.items()}} for index, m in enumerate(matches)]
    )
    by_the_rules = [column for column in ("round", EVENT_LOG) if column in seen and column in table]
    table = table.drop(*game.spec.columns("setup"), *by_the_rules).join(setups, on="match")
    return table.join(seen, on=keys).drop("match", "tick"), seen.height
