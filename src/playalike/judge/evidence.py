"""Play to be judged, as arrays in which each account's decisions lie together and in order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playalike.clones.actions import UNKNOWN, ActionEncoder
from playalike.clones.frames import Framing
from playalike.core.arrays import Bools, Floats, Ints, count_in_runs, runs
from playalike.core.encoding.columns import decode_column
from playalike.core.errors import InputError
from playalike.core.plays import Plays
from playalike.core.spec import Role, Spec
from playalike.judge.aim import TARGET_WIDTH, AimEncoding
from playalike.stats.effect_size import Origins

PERSON, CANDIDATE, BYSTANDER = 0, 1, -1
"""The sides. A bystander is not judged, and counts only as the others' opponent."""
SHORTEST = 16
"""Less play than this is never judged."""
GOLDEN = (5**0.5 - 1) / 2
ROWS_AT_ONCE = 100_000
ROWS_FOR_BINS = 200_000
NOTHING_TO_JUDGE = "There is no whole decision to judge. `playalike inspect` shows how the log was read."


@dataclass(frozen=True)
class Source:
    """A log, and the side of each of its rows."""

    plays: Plays
    sides: Ints


@dataclass(frozen=True)
class Evidence:
    """Only whole decisions of the player's own are kept, so that a time-out leaves no trace.

    Every array but the two tables has a row for each decision, in the array form.
    """

    code: ActionEncoder
    aim: AimEncoding
    stints: pl.DataFrame
    """A row for one player in one seat of one episode: `side`, `player`, `episode`, `seat`, `kind`,
    the `setup.` columns, its rows from `start` up to `stop`, and numbers for its `account` (a player on
    one side) and its `match` (an episode; a rematch has the number of its original)."""
    steps: Ints
    times: Floats
    actions: Floats
    observations: Floats
    afters: Floats
    """What followed the decision of the same row."""
    rewards: Floats
    aiming: Floats
    """What `aim` measures."""
    others: Ints
    """The levels of the latest action by another seat before this decision."""
    events: pl.DataFrame
    """Everyone's: `match`, `id`, `kind`, `seat`, `cause`, and that seat's `reward` and `row` then, if any."""
    game: str | None = field(default=None, kw_only=True)
    of_short_matches: bool | None = field(default=None, kw_only=True)
    """Where this is only a part of a log: whether the whole log's matches are too short to judge alone."""

    @classmethod
    def of(
        cls,
        sources: Sequence[Source],
        spec: Spec,
        code: ActionEncoder | None = None,
        aim: AimEncoding | None = None,
        by_content: bool = False,
    ) -> Self:
        """Fields are found by the names in `spec`, and what it does not have is left out.

        Players and matches are in the order of their names or, `by_content`, in one that no name can change.
        """
        aim = aim or AimEncoding()
        keys = pl.concat(
            [_make_keys(source, number, spec, aim) for number, source in enumerate(sources)],
            how="diagonal_relaxed",
        )
        if keys.is_empty():
            raise InputError(NOTHING_TO_JUDGE)
        keys = _sort(keys, by_content)
        origin, rows = keys["source"].to_numpy(), keys["row"].to_numpy()
        places = [np.full(len(source.plays), -1) for source in sources]
        for number, place in enumerate(places):
            place[rows[origin == number]] = np.flatnonzero(origin == number)

        def gather(width: int, read: Any) -> Floats:
            whole = np.empty((len(keys), width), np.float32)
            for source, place in zip(sources, places, strict=True):
                for part, batch in source.plays.batches(ROWS_AT_ONCE):
                    kept = place[part] >= 0
                    whole[place[part][kept]] = read(batch)[kept]
            return whole

        def of_role(role: Role) -> Floats:
            return gather(len(spec.fields(role)), lambda batch: batch.array(role, spec))

        played = of_role("act")
        code = code or ActionEncoder.fit(spec, played[:: len(played) // ROWS_FOR_BINS + 1])
        stints = _find_stints(keys)
        others = gather(len(spec.controls), lambda batch: _read_others(batch, code))
        games = {source.plays.game for source in sources}
        return cls(
            code=code,
            aim=aim,
            stints=stints,
            steps=keys["step"].to_numpy(),
            times=keys["time"].to_numpy(),
            actions=played,
            observations=of_role("obs"),
            afters=of_role("after"),
            rewards=gather(1, lambda batch: batch.rewards()[:, None])[:, 0],
            aiming=gather(aim.width, aim.measure),
            others=np.nan_to_num(forward_fill(others, stints["start"].to_numpy()), nan=UNKNOWN).astype(
                np.int32
            ),
            events=pl.concat(map(_collect_events, range(len(sources)), sources, places)),
            game=games.pop() if len(games) == 1 else None,
        )

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def spec(self) -> Spec:
        return self.code.spec

    @cached_property
    def moves(self) -> Floats:
        """The actions, with the change of an angle or a cursor in place of where it is."""
        if not self.aim.absolute:
            return self.actions
        return np.column_stack([self.move_of(name) for name in self.spec.columns("act")])

    def move_of(self, column: str) -> Floats:
        if column in self.aim.absolute:
            return self.aiming[:, list(self.aim.absolute).index(column)]
        return self.actions[:, self.spec.columns("act").index(column)]

    @property
    def target(self) -> Floats:
        return self.aiming[:, -TARGET_WIDTH:]

    @cached_property
    def levels(self) -> Ints:
        return self.code.levels(self.actions)

    @cached_property
    def whole(self) -> Ints:
        """A number for each whole action, from 0 for the commonest."""
        numbers = pl.DataFrame(self.levels, orient="row").select(pl.struct(pl.all()).rank("dense"))
        return rank_by_frequency(numbers.to_series().to_numpy())

    @cached_property
    def stint(self) -> Ints:
        """Each decision's row in `stints`."""
        return np.repeat(np.arange(len(self.stints)), (self.stints["stop"] - self.stints["start"]).to_numpy())

    @cached_property
    def opens(self) -> Bools:
        """The first decision of each stint."""
        return np.diff(self.stint, prepend=-1) > 0

    @property
    def opposed(self) -> Bools:
        """The decisions that follow an action by another seat."""
        flags: Bools = self.others[:, 0] != UNKNOWN
        return flags

    def unopposed(self) -> Self:
        return replace(self, others=np.full_like(self.others, UNKNOWN))

    def of_stint(self, column: str, rows: Ints | slice = slice(None)) -> NDArray[Any]:
        """A column of `stints` for each of these decisions."""
        values: NDArray[Any] = self.stints[column].to_numpy()[self.stint[rows]]
        return values

    def origins(self, rows: Ints) -> Origins:
        return Origins(*(self.of_stint(column, rows) for column in ("side", "account", "match")))

    def previous(self, values: NDArray[Any], missing: float) -> NDArray[Any]:
        """Each decision's value one decision earlier in its stint."""
        shifted = np.roll(values, 1, axis=0)
        shifted[self.opens] = missing
        return shifted

    def diff(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each decision's change in value since the one before. NaN at the start of a stint."""
        change: NDArray[Any] = values - self.previous(values, np.nan)
        return change

    def since(self, flags: Bools) -> Ints:
        """The decisions since the flag was last set, or since the stint began."""
        return count_in_runs(runs(np.cumsum(flags), self.stint))

    def column(self, name: str) -> pl.Series | None:
        """A column of the flat table, in the log form, if the evidence has it."""
        arrays: dict[Role, Floats] = {"obs": self.observations, "act": self.actions, "after": self.afters}
        for role, codes in arrays.items():
            if name in (columns := self.spec.columns(role)):
                index = columns.index(name)
                return decode_column(self.spec.fields(role)[index], codes[:, index]).alias(name)
        plain: dict[str, NDArray[Any]] = {"step": self.steps, "time": self.times, "reward": self.rewards}
        if name in plain:
            column = pl.Series(name, plain[name], nan_to_null=True)
            return column if column.count() else None
        return self.stints[name].gather(self.stint) if name in self.stints else None


def shrink_columns(plays: Plays) -> Plays:
    """The same log for the judge, which reads observations only as arrays, in a fraction of the memory."""
    narrow = []
    for seen in plays.spec.observations:
        column = plays.table[f"obs.{seen.name}"]
        if column.dtype == pl.String:
            narrow.append(column.cast(pl.Enum(column.drop_nulls().unique())))
        elif column.dtype.is_integer():
            narrow.append(column.shrink_dtype())
    return replace(plays, table=plays.table.with_columns(narrow))


def are_short(stint_sizes: Ints) -> bool:
    return bool(np.median(stint_sizes) < SHORTEST)


def weigh_decisions(steps: pl.Series, seats: pl.Series, moves: Floats) -> Floats:
    """A number for each row, from its action and time. Sums of these order play without using names.

    It is continuous, so rounding in a log does not change the order.
    """
    when = (steps.fill_null(0).to_numpy() * GOLDEN + seats.to_numpy() * np.pi) % 1
    what = np.arcsinh(np.nan_to_num(moves)) @ np.sqrt(np.arange(2, 2 + moves.shape[1]))
    return np.asarray((0.5 + when) * (1 + what))


def rank_by_frequency(keys: Ints) -> Ints:
    """Renumbers the keys by frequency, from 0 for the commonest."""
    _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    ranks: Ints = np.argsort(np.argsort(-counts, kind="stable"))[places]
    return ranks


def forward_fill(values: Floats, starts: Ints) -> Floats:
    """Replaces each NaN with the value above it, within the stints that begin at `starts`."""
    known = ~np.isnan(values)
    known[starts] = True
    latest = np.maximum.accumulate(np.where(known, np.arange(len(values))[:, None], 0), axis=0)
    return np.take_along_axis(values, latest, axis=0)


def _sort(keys: pl.DataFrame, by_content: bool) -> pl.DataFrame:
    """Sorts the rows by account, and numbers each episode as a `match`."""
    seat = ("side", "player", "source", "episode", "seat")
    # Matches that are too short to judge alone are joined in the order of their names, which is that of play.
    joined = not by_content or are_short(keys.group_by(seat).len()["len"].to_numpy())

    def rank(name: str, by_name: bool) -> pl.Expr:
        sums = (
            keys.group_by(name)
            .agg(pl.col("content").sum().round(6))
            .sort([name] if by_name else ["content", name])
        )
        return pl.col(name).replace_strict(sums[name], np.arange(len(sums)))

    ranked = keys.with_columns(match=rank("episode", joined), content=rank("player", not by_content))
    return ranked.sort("side", "content", "source", "match", "seat", "step").drop("content")


def _make_keys(source: Source, number: int, spec: Spec, aim: AimEncoding) -> pl.DataFrame:
    table, actions = source.plays.table, source.plays.array("act", spec)
    setups, moves = source.plays.spec.columns("setup"), actions.copy()
    for index, name in enumerate(spec.columns("act")):
        if name in aim.absolute:
            moves[:, index] = aim.change(source.plays, name)
    keys = table.select("player", "episode", "seat", "step", "kind", *setups).with_columns(
        time=table.get_column("time", default=pl.Series([None] * len(table), dtype=pl.Float64)),
        side=source.sides,
        source=number,
        content=weigh_decisions(table["step"], table["seat"], moves),
    )
    kept = source.plays.own_decisions & (source.sides != BYSTANDER) & ~np.isnan(actions.sum(axis=1))
    return keys.with_row_index("row").filter(kept)


def _collect_events(number: int, source: Source, places: Ints) -> pl.DataFrame:
    plays, keys = source.plays, ["episode", "step", "seat"]
    rows = plays.table.select(*keys, reward=plays.rewards(), row=pl.Series(places).replace(-1, None))
    events = plays.events().join(rows, keys, "left").with_columns(pl.col("reward").fill_nan(None))
    return events.with_columns(match=pl.format("{} {}", number, "episode")).drop("episode", "step")


def _find_stints(keys: pl.DataFrame) -> pl.DataFrame:
    bounds = runs(
        keys.select(pl.struct("side", "player", "source", "episode", "seat").rle_id()).to_series().to_numpy()
    )
    return (
        keys.drop("row", "step", "time", "source")[bounds[:-1]]
        .with_columns(start=bounds[:-1], stop=bounds[1:])
        .with_columns(account=pl.struct("side", "player").rle_id().cast(pl.Int64))
    )


def _read_others(plays: Plays, code: ActionEncoder) -> Floats:
    controls = len(code.sizes)
    if not plays.spec.other_seats:
        return np.full((len(plays), controls), np.nan, np.float32)
    # With `most_seats=2`, a frame holds the latest action by any other seat.
    framing = Framing(replace(code, spec=Spec(code.spec.controls, seats=plays.spec.seats, most_seats=2)))
    return framing.of_plays(plays)[:, framing.others]
