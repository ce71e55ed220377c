"""Guesses which columns say who played, in which match, and when."""

import re
from collections.abc import Sequence
from itertools import combinations

import polars as pl

from playalike.io import vocabulary as v
from playalike.io.names import fold_name
from playalike.io.normalize.keys import find_event_columns
from playalike.io.normalize.kinds import BOT_WORDS, HUMAN_WORDS, obvious_kind
from playalike.io.suggestions.columns import ENOUGH_ROWS, ColumnProfile, Stints, first, select_by_words, share

_CROWD = 32
_MOST_LABELS = 12
_ENVIRONMENTS = ("env", "environment", "worker", "arena", "instance")
_NOT_CLOCKS = v.OUTCOMES | v.MEASURES | v.EARLIER | v.DECISIONS | {"delta", "since", "left", "lap", "best"}
_MEANINGFUL = v.SETUPS | v.OUTCOMES | v.OTHERS | v.BOOKKEEPING | v.STATES | v.MEASURES | v.DECISIONS
_MEANINGFUL |= v.DEVICES | v.PLACES | v.SCENES | v.POINTERS | {*v.REWARDS, *v.TEAMS}


class Keys:
    """Each key column is found with the help of those before it."""

    def __init__(
        self, file: ColumnProfile, free: Sequence[ColumnProfile], known: dict[str, ColumnProfile]
    ) -> None:
        self._file, self._all = file, free
        # The parts of a list describe its things, and not the row.
        self._free = [c for c in free if not c.is_nested and not re.search(r"\.\d+(\.|$)", c.name)]
        self._ends = [c for c in self._free if c.is_flag and c.words & v.ENDS and c.is_named(v.ENDS | {"is"})]
        self.environment = first(self._named(_ENVIRONMENTS) if self._ends else ())
        """Where several run side by side, each one's flags end its own episodes."""
        self._free = [column for column in self._free if column is not self.environment]
        self.found = {option: [column] for option, column in known.items()}
        self.bot_values: list[str] = []

        self._take("player", self._named_player())
        self._take("seat", self._seat())
        while "episode" not in known and (column := self._named_episode()):
            self._add_to_episode(column)
        self._take("step", self._step())
        self._take("time", self._time())
        self._take("round", first(c for c in self._named(["round"]) if c.is_whole))
        if "episode" not in known:
            self._tell_stints_apart()
        self._take("kind", self._kind())
        self._take("player", self._unnamed_player())
        if "episode" not in known and "seat" not in self.found:
            self._part_lone_players()
        self._take("team", first(c for c in self._named(v.TEAMS) if not c.has_fractions))

    def stints(self, in_order: bool = False) -> Stints:
        keys = [self._file, *self._of("episode", "player", "seat")]
        if self._ends and "episode" not in self.found:
            ended = (c.text.str.to_lowercase().is_in(["1", "1.0", "true"]) for c in self._ends)
            runs = self.environment or self._file
            rows = pl.select(ended=pl.any_horizontal(ended), run=runs.text)
            count = rows.select(pl.col("ended").shift().fill_null(False).cum_sum().over("run"))
            keys += [runs, ColumnProfile("", count.to_series())]
        return Stints(keys, first(self._of("step")) if in_order else None)

    def take_events(self, table: pl.DataFrame) -> None:
        """Keys are only held down from tick to tick where a clock says when."""
        if self._of("step", "time"):
            by_name = {column.name: column for column in self._free}
            for option, name in find_event_columns(table[list(by_name)]).items():
                self._take(option, by_name[name])

    def columns(self) -> list[ColumnProfile]:
        return self._of(*self.found)

    @property
    def free(self) -> list[ColumnProfile]:
        taken = self.columns()
        return [column for column in self._all if column not in taken]

    def is_row_index(self, column: ColumnProfile) -> bool:
        """Whether it only numbers the rows, as the first column that pandas and R write does."""
        if not column.words <= v.IDS | {"unnamed", "row", "level", "event", "record"}:
            return False
        moves = Stints([self._file]).differences(column)
        return len(moves) > 2 and share(moves == 1) > 0.9 and (moves > 0).all()

    def _of(self, *options: str) -> list[ColumnProfile]:
        return [column for option in options for column in self.found.get(option, ())]

    def _take(self, option: str, column: ColumnProfile | None) -> None:
        if column and option not in self.found:
            self.found[option] = [column]
            self._free.remove(column)

    def _named(self, nouns: Sequence[str], loosely: bool = False) -> list[ColumnProfile]:
        ranks = {c: rank for c in self._free if (rank := v.rank_noun(c.name, nouns, loosely)) is not None}
        return sorted(ranks, key=lambda c: (fold_name(c.name) != nouns[0], ranks[c], -len(c.distinct)))

    def _named_player(self) -> ColumnProfile | None:
        by_name = {column.name: column for column in self._free}
        named = [by_name[name] for name in v.rank_players(list(by_name)) if not by_name[name].has_fractions]
        named = named or [c for c in self._named(v.PLAYERS, loosely=True) if c.is_words or c.words & v.IDS]
        named = named or [c for c in self._free if c.words - v.KEY_FILLERS == {"uid"}]
        # An `id` that is new in every row is the row's.
        named = [c for c in named if len(c.distinct) < len(c.text) or len(c.text) < 10]
        # A number that every match uses again is a seat, where there is a name beside it.
        return first(sorted(named, key=lambda c: (c.lies_within(0, 9), c.text.null_count())))

    def _seat(self) -> ColumnProfile | None:
        matches = Stints([self._file, *self._named(v.EPISODES)[:1], *self._of("player")])
        numbered = [c for c in self._named([*v.PLAYERS, "agent"]) if c.lies_within(0, 9)]
        for column in (*self._named(v.SEATS), *numbered):
            if column.has_fractions or len(column.distinct) > _CROWD or column.text.has_nulls():
                continue
            if "player" not in self.found:
                if column.words.isdisjoint({"color", "colour", "side"}) or self._takes_turns(column):
                    return column
            elif not matches.changes(column) and self._seats_one_player(column):
                return column
        return None

    def _takes_turns(self, column: ColumnProfile) -> bool:
        return share(column.text != column.text.shift()) > 0.8

    def _seats_one_player(self, column: ColumnProfile) -> bool:
        seats = Stints([self._file, *self._named(v.EPISODES)[:1], column])
        return not seats.changes(self._of("player")[0])

    def _named_episode(self) -> ColumnProfile | None:
        """Find the next column of the episode's name, which may need several, such as a table and a deal."""
        stints = Stints([self._file, *self._of("player", "seat", "episode")])
        is_first = not self._of("episode")
        named = self._named([*v.EPISODES, "trial"]) or self._named(v.EPISODES, loosely=True)
        for column in (c for c in named if not c.has_fractions):
            count, rows = stints.split_by(column).count, len(column.text)
            is_id = (
                is_first
                and bool(column.words & (v.IDS | {"episode", "match"}))
                and "trial" not in column.words
            )
            # A `trial` or a `hand` of a row or two is a step.
            is_long = count * (2 if is_first and "trial" not in column.words else 4) <= rows
            is_long |= is_first and (rows < 10 or (is_id and len(column.distinct) < rows))
            if is_long and (is_first or count > stints.count) and (is_id or stints.has_runs_of(column)):
                return column
        return None

    def _step(self) -> ColumnProfile | None:
        stints = self.stints()
        nouns = [*v.STEPS, "count", "counter", "game", "episode", "physics", "fixed", "sim", "time", "trials"]
        named = [c for c in self._named(nouns) if c.words & {*v.STEPS, "game"}]
        for column in (c for c in named if c.is_whole and c.lies_within(-1000, 1e10)):
            moves = stints.differences(column)
            is_unique = stints.split_by(column).count == len(column.text)
            # Several players may share each step, though no column has been found to name them.
            is_shared = "player" not in self.found and share(moves.filter(moves != 0) > 0) > 0.8
            is_sure = bool(column.words & {"step", "timestep", "tick", "frame", "ply"})
            if column.words == {"t"} and share(moves == 1) < 0.5:
                continue
            if (
                not is_sure
                and not column.words & {*v.IDS, "turn", "trial", "round", "t"}
                and stints.pairs < 9
            ):
                continue
            if is_unique or share(moves > 0) > 0.6 or (is_sure and is_shared):
                return column
        counting = (c for c in self._free if c.is_whole and c.words.isdisjoint(_MEANINGFUL | v.CLOCKS))
        return first(
            column
            for column in counting
            if stints.pairs > 9
            and share(stints.differences(column) == 1) > 0.9
            and not self.is_row_index(column)
        )

    def _time(self) -> ColumnProfile | None:
        stints = self.stints(in_order=True)
        named = select_by_words(self._free, v.CLOCKS, _NOT_CLOCKS)
        named.sort(key=lambda c: (fold_name(c.name) != "time", not c.words <= v.CLOCKS | {"game", "client"}))
        stamps = [c for c in self._free if c.is_timestamp or c.lies_within(1e9, 2e12)]
        for column in (*named, *(c for c in stamps if c.words.isdisjoint(_NOT_CLOCKS | v.IDS))):
            moves = stints.differences(column)
            moving = moves.filter(moves != 0)
            runs_one_way = len(moving) > len(moves) / 100 and not 0.2 < share(moving > 0) < 0.8
            is_plain = column.words <= v.CLOCKS and column.words & {"time", "timestamp", "ts"}
            if column.order is not None and (runs_one_way or (is_plain and not is_duration(column, stints))):
                return column
        return first(column for column in self._free if _ticks(column, stints))

    def _kind(self) -> ColumnProfile | None:
        stints = self.stints()
        for column in self._free:
            if len(column.distinct) > _MOST_LABELS or column.words & (v.OTHERS - BOT_WORDS | v.EARLIER):
                continue
            kinds = {value: obvious_kind(column.name, value) for value in column.distinct}
            is_named = column.words <= v.KINDS | BOT_WORDS | HUMAN_WORDS
            if all(kinds.values()) and (is_named or ("human" in kinds.values() and not column.is_flag)):
                return None if column.words & v.DECISIONS else column
            if is_named and "human" in kinds.values() and not stints.changes(column):
                self.bot_values = [value for value, kind in kinds.items() if kind in (None, "bot")]
                return column
        return None

    def _tell_stints_apart(self) -> None:
        """Where the clock starts again, other columns must say which match or which player it is."""
        stints, clock = self.stints(), first(self._of("step", "time"))
        if clock is None:
            return
        is_step = "step" in self.found

        def count_clashes(within: Stints) -> int:
            if is_step:
                return len(clock.text) - within.split_by(clock).count
            moves = within.differences(clock)
            return int(min((moves < 0).sum(), (moves > 0).sum()))

        if not (clashes := count_clashes(stints)):
            return
        labels = [c for c in (*self._of("round"), *self._free) if _may_be_label(c) and stints.changes(c)]
        labels.sort(key=lambda c: (c.words.isdisjoint({*v.EPISODES, *v.PARTS, *v.IDS}), len(c.distinct)))
        labels = labels[:_MOST_LABELS]
        for more in (*combinations(labels, 1), *combinations(labels[: _MOST_LABELS // 2], 2)):
            finer = stints.split_by(*more)
            # Any column ends the clashes if it leaves each row on its own.
            is_whole = finer.count - stints.count <= 2 * clashes and 2 * finer.pairs >= stints.pairs
            if is_whole and count_clashes(finer) <= clashes // 50:
                for column in more:
                    self._add_label(column, stints)
                return

    def _add_label(self, column: ColumnProfile, stints: Stints) -> None:
        if not stints.has_runs_of(column) and column in self._free:
            option = "seat" if "player" in self.found or column.lies_within(0, 9) else "player"
            if stints.changes(column) > stints.pairs / 2 and option not in self.found:
                self._take(option, column)
                return
        if "player" not in self.found and _may_be_player(column) and not column.looks_like(r"\d$"):
            self.found["player"] = [column]
        self._add_to_episode(column)

    def _add_to_episode(self, column: ColumnProfile) -> None:
        self.found.setdefault("episode", []).append(column)
        if column in self._free:
            self._free.remove(column)

    def _unnamed_player(self) -> ColumnProfile | None:
        """Words that last a whole episode. Numbered ones, such as `m12`, are less likely."""
        stints = self.stints()
        columns = sorted(filter(_may_be_player, self._free), key=lambda column: column.looks_like(r"\d$"))
        return first(c for c in columns if stints.holds_steady(c) or _is_in_long_runs(c, stints))

    def _part_lone_players(self) -> None:
        """Players who come one after another, each with a session 1 and a session 2, did not meet."""
        player, episodes = first(self._of("player")), self._of("episode")
        if (self._ends and not episodes) or self._named(v.TEAMS):
            return
        are_counted = bool(episodes) and all(column.lies_within(0, 9999) for column in episodes)
        files = Stints([self._file])
        if are_counted and not (player and files.changes(player)):
            # Each file is one player's, and counts its own episodes.
            if Stints(episodes).count < files.split_by(*episodes).count:
                self.found["episode"] = [player or self._file, *episodes]
        elif player:
            players, matches = files.split_by(player), files.split_by(*episodes)
            stints = matches.split_by(player)
            take_turns = files.changes(player) > players.count - files.count
            are_alone = not take_turns and (stints.count > players.count or not episodes)
            are_alone &= matches.count < stints.count and stints.pairs > 4 * stints.count
            if are_alone or stints.count > _CROWD * matches.count:
                self.found["episode"] = [player, *episodes]


def _may_be_label(column: ColumnProfile) -> bool:
    is_few = 2 * len(column.distinct) <= len(column.text) and not column.text.has_nulls()
    is_play = column.words & {*v.DECISIONS, *v.DEVICES, *v.ENDS, *v.REWARDS}
    return is_few and not column.has_fractions and not is_play


def is_duration(column: ColumnProfile, stints: Stints) -> bool:
    """A `time` that falls as often as it rises. A clock in shuffled rows does too, but ticks evenly."""
    if not column.is_named(v.CLOCKS - {"t"}) or not column.lies_within(0, 1e6):
        return False
    moves = stints.differences(column)
    moves, gaps = moves.filter(moves != 0), Stints(stints.keys, column).differences(column)
    is_even = share((gaps / gaps.median()).is_between(0.5, 1.5)) > 0.8
    return len(moves) >= ENOUGH_ROWS and 0.2 < share(moves > 0) < 0.8 and not is_even


def _may_be_player(column: ColumnProfile) -> bool:
    """Words, under a name that means nothing else."""
    is_unknown = column.words.isdisjoint(_MEANINGFUL | v.PARTS | set(v.EPISODES))
    is_filled = len(column.distinct) > 1 and not column.text.has_nulls()
    return is_unknown and is_filled and column.is_words and not column.is_path


def _ticks(column: ColumnProfile, stints: Stints) -> bool:
    """Whether it rises from 0 by the same fraction of a second, under a name that means nothing else."""
    if (
        column.numbers is None
        or column.is_whole
        or not column.words
        or column.words & (_MEANINGFUL | v.PARTS)
    ):
        return False
    moves = stints.differences(column).round(2)
    is_even = len(moves) >= ENOUGH_ROWS and share(moves == moves.median()) > 0.9
    return is_even and 0 < moves[0] < 1 and column.numbers[0] == 0


def _is_in_long_runs(column: ColumnProfile, stints: Stints) -> bool:
    """Whether it divides the only stint into long runs, each of which may be a player's."""
    is_long = len(column.text) > ENOUGH_ROWS * len(column.distinct)
    return stints.count == 1 and is_long and stints.has_runs_of(column)
