"""Recorded matches again: through the rules to recover what was seen, or with other players."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from playalike._util.progress import showing, stage
from playalike.core.agent import Player
from playalike.core.arrays import Bools, Floats, Ints, Records, runs
from playalike.core.encoding.columns import decode_column
from playalike.core.errors import InputError, Note, counted, listing
from playalike.core.event_log import EVENT_LOG
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Number, Role, Spec
from playalike.sim.field_names import match_fields, rename_columns
from playalike.sim.logged import Logged
from playalike.sim.match import Match, full_setup
from playalike.sim.recording import LONGEST_MATCH, Tell, batches, record

_TICK = pl.col("step") - pl.col("step").min().over("episode")
NO_ROW = -1
STOPPED = "match_was_cut"
"""A column that may mark the matches whose later rows were taken off."""
SHARE_AT_A_LIMIT = 0.1
_FIELDS = ("obs.", "act.", "after.", "legal.")
_START_ADVICE = (
    "Check that the log starts at the start of each match and has its seed as setup.seed, "
    "or leave out --game."
)


class _ReplayError(InputError):
    """The inputs do not give the recorded match again."""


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
    """A log in the game's terms. Its rules fill in what the log lacks, and never change what it holds."""
    if plays.game == game.name and plays.spec == game.spec:
        return plays
    inputs, logged = _inputs(game, plays), Logged(game.spec, plays)
    notes = [*plays.notes, *_note_columns(game, plays, logged)]
    # Pure rules are cheap to run, and add masks, outcomes and events.
    if not game.is_pure and logged.has_observations and logged.has_rewards:
        table = _take_as_logged(game, inputs, logged)
    else:
        try:
            table, found = _fill_in(game, inputs, logged)
            notes += found
        except _ReplayError as error:
            if not logged.has_observations:
                raise InputError(f"{error} {_advise(game, logged)}") from None
            table = _take_as_logged(game, inputs, logged)
            notes.append(Note("replay-differs", f"{error} The log is used as it is."))
    return Plays(table, game.spec.with_geometry(plays.spec.geometry), tuple(notes), game=game.name)


def replays_truly(game: Game, plays: Plays) -> bool:
    """Whether the inputs give the very matches that the log holds."""
    try:
        with showing(False):
            _, notes = _fill_in(game, _inputs(game, plays), Logged(game.spec, plays))
    except _ReplayError:
        return False
    return all(note.code != "replay-differs" for note in notes)


def _advise(game: Game, logged: Logged) -> str:
    if game.is_pure:
        return _START_ADVICE
    return (
        f"Record the observations and rewards, and no replay is needed: the log lacks "
        f"{listing(logged.missing, 6)}. {_START_ADVICE}"
    )


def _note_columns(game: Game, plays: Plays, logged: Logged) -> Iterator[Note]:
    controls = rename_columns("act", match_fields("act", plays.spec, game.spec))
    used = {*controls, *logged.sources.values(), *logged.mask_columns}
    given = [column for column in plays.table.columns if column.startswith(_FIELDS)]
    if unused := [column for column in given if column not in used]:
        message = f"The rules of {game.name} say what is seen and done, so these columns are not used: "
        yield Note("unused-columns", f"{message}{listing(unused)}.")
    if renamed := [f"{own} as {column}" for column, own in logged.sources.items() if own != column]:
        yield Note("matched-columns", f"For {game.name}, the log is read with {listing(renamed, 6)}.")


def _take_as_logged(game: Game, inputs: Plays, logged: Logged) -> pl.DataFrame:
    table = inputs.table
    if not game.is_pure and len(game.spec.seats) > 1:
        _check_turns(game, inputs)
    if "setup.seed" in table and not table["setup.seed"].dtype.is_integer():
        table = table.drop("setup.seed")
    setups = zip(game.spec.setups, inputs.array("setup").T, strict=True)
    return table.with_columns(
        *logged.decode_all(),
        *(decode_column(item, codes).alias(f"setup.{item.name}") for item, codes in setups),
    )


def _check_turns(game: Game, inputs: Plays) -> None:
    """Steps that were counted for each seat make turns look simultaneous, and matches too short."""
    state = game.start([full_setup(game, {})], np.zeros(1, np.int64))
    movers = int(game.to_move(state).sum())
    game.release(state)
    if movers == 1 and (inputs.table.filter(_TICK == 0)["episode"].rle().struct["len"] > 1).all():
        raise InputError(
            f"In {game.name} one seat opens a match, but in the log several share its first step. "
            "Give the log a column step that counts all seats' turns."
        )


def _fill_in(game: Game, inputs: Plays, logged: Logged) -> tuple[pl.DataFrame, list[Note]]:
    """The inputs with what the rules add. Stops at the first sign that these are not the log's matches."""
    tables, notes, differing, unrecorded, done = [], [], set[str](), 0, 0
    with stage(f"Replaying the inputs through {game.name}") as report:
        if not game.is_pure:
            _check_repeatable(game, inputs)
        for script in _scripts(game, inputs):
            table, decisions = _replayed(game, script)
            found = logged.find_differences(slice(done, done + len(table)), table)
            if found:
                column = next(iter(found))
                episode, step = table.select("episode", "step").row(found[column])
                where = (
                    f'Episode "{episode}", step {step}: a replay by the rules of {game.name} does not give '
                    f"the log's {logged.sources[column]}."
                )
                if not game.is_pure or (logged.has_observations and column.startswith("obs.")):
                    raise _ReplayError(where)
                if not differing:
                    notes.append(Note("replay-differs", f"{where} The log's is kept. {_START_ADVICE}"))
                differing |= found.keys()
            tables.append(table)
            unrecorded += decisions - len(table)
            done += len(table)
            report(done / len(inputs))
    if unrecorded:
        message = (
            f"The log has no row for {counted(unrecorded, 'decision')} that {game.name} asks for; "
            "the replay takes it that no input came. Check that its steps count the game's own."
        )
        notes.append(Note("missing-inputs", message))
    return pl.concat(tables, how="diagonal_relaxed").with_columns(map(logged.decode, differing)), notes


def _check_repeatable(game: Game, inputs: Plays) -> None:
    """A log of inputs alone has nothing to hold a replay against, so one match is replayed twice."""
    first = inputs.filter(inputs.episode_index == 0)
    (match,), has_seed = _matches(game, first), _read_seeds(first)[0] is not None
    once, twice = (
        Script(game, [replace(match, seed=seed)], first).run().select(*game.spec.columns("obs"), "reward")
        for seed in (match.seed, match.seed if has_seed else 1)
    )
    if not once.equals(twice):
        cause = "its seed does not fix a match" if has_seed else "the log has no seeds"
        raise _ReplayError(f"The inputs cannot be replayed through {game.name}, since {cause}.")


def rematches(game: Game, plays: Plays, stand_in: Callable[[str], Player]) -> list[Match]:
    """Each recorded match with its set-up, and `stand_in(name)` in each player's seat.

    It keeps its seed, or gets one of its own if it has none.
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
    matches = _matches(game, inputs)
    return [
        replace(
            match,
            players=[stand_in(name) for name in names[match.episode]],
            seed=zlib.crc32(match.episode.encode()) if seed is None else match.seed,
            length=length,
        )
        for match, seed, length in zip(
            matches, _read_seeds(inputs), _allow_lengths(game, inputs), strict=True
        )
    ]


def _read_seeds(inputs: Plays) -> list[object]:
    seeds = inputs.table.get_column("setup.seed", default=pl.Series([None] * len(inputs)))
    return seeds.gather(runs(inputs.episode_index)[:-1]).to_list()


def _allow_lengths(game: Game, inputs: Plays) -> list[int]:
    if game.is_pure:
        ended = [
            np.where(_ended_early(game, each), game.length, each.lengths) for each in _scripts(game, inputs)
        ]
        return list(map(int, np.concatenate(ended)))
    stopped = pl.first(STOPPED) if STOPPED in inputs.table else pl.lit(False)
    matches = inputs.table.group_by("episode", maintain_order=True).agg(pl.n_unique("step"), stopped=stopped)
    lengths, is_cut = matches["step"].to_numpy(), matches["stopped"].to_numpy()
    # With no replay to ask, a longest length that several matches share is taken for the recording's limit.
    longest = int(lengths[~is_cut].max(initial=0))
    is_limit = (lengths[~is_cut] == longest).sum() >= max(2, SHARE_AT_A_LIMIT * len(lengths))
    return list(map(int, np.where(is_cut, lengths, longest if is_limit else max(longest, game.length))))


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
    game.release(state)
    return ended


def _inputs(game: Game, plays: Plays) -> Plays:
    """The log's inputs alone, under the game's names for its controls and seats."""
    spec, table = game.spec, plays.table
    roles: tuple[Role, ...] = ("act", "setup")
    for role in roles:
        table = table.rename(rename_columns(role, match_fields(role, plays.spec, spec)), strict=False)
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
    given = [name for name in table.columns if name.startswith(_FIELDS) and name not in spec.columns("act")]
    table = table.drop(*given, "reward", strict=False)
    return Plays(table, Spec(spec.controls, setups=spec.setups, seats=spec.seats))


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
            raise _ReplayError(f'Episode "{first["episode"]}": its seed must be a whole number.') from None
        matches.append(Match(first["episode"], (), setup, seed, length))
    return matches


def _scripts(game: Game, inputs: Plays) -> Iterator[Script]:
    matches, bounds = _matches(game, inputs), runs(inputs.episode_index)
    for batch in batches(np.array([match.length for match in matches]), game.copies):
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
        raise _ReplayError(
            f'Episode "{episode}", step {step}: by the rules of {game.name}, seat {seat} is not to move.'
        )
    setups = pl.DataFrame(
        [{"match": index, **{f"setup.{k}": v for k, v in m.setup.items()}} for index, m in enumerate(matches)]
    )
    by_the_rules = [column for column in ("round", EVENT_LOG) if column in seen and column in table]
    table = table.drop(*game.spec.columns("setup"), *by_the_rules).join(
        setups, on="match", maintain_order="left"
    )
    return table.join(seen, on=keys, maintain_order="left").drop("match", "tick"), seen.height
