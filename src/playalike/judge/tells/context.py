"""What several tells need to know about the play, each computed once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.game import Game
from playalike.core.spec import Choice, Field, Number
from playalike.io import names
from playalike.judge.effects import find_effects, flag_wasted
from playalike.judge.evidence import PERSON, Evidence
from playalike.judge.tells.clock import Clock
from playalike.judge.windows import Windows, segment_bounds

GOOD = {"win", "won", "hit", "success", "correct", "scored", "kill", "victory"}
BAD = {"loss", "lose", "lost", "miss", "missed", "fail", "failed", "failure", "wrong", "died", "death"}
TURNED_ROUND = {"was", "got", "taken", "by", "not", "no", "opponent", "enemy", "other"}
"""With one of these, as in `was_hit`, a name may mean the opposite."""

RESTING = {"stay", "idle", "none", "nothing", "noop", "no_op", "no-op", "wait", "still", "rest"}
CENTRED = {"neutral", "centre", "center"}
DEAD_ZONE = 0.05
"""A stick is at rest within this share of its furthest reach."""

Found = TypeVar("Found")

MOST_ACTIONS = 64
"""Where actions are counted, all but the commonest count as one."""
MOST_VALUES = 32
FEWEST_IDLE = 0.02
"""A resting action that people take less often than this is likelier a time-out."""

NEVER = -1


@dataclass(frozen=True)
class Outcomes:
    column: str
    known: Bools
    successes: Bools
    setbacks: Bools


def find_outcomes(evidence: Evidence) -> Outcomes | None:
    """Successes and setbacks, from an after column that names winning or losing, or else from the rewards."""
    for after, codes in zip(evidence.spec.afters, evidence.afters.T, strict=True):
        good, bad = _good_and_bad(after)
        if good or bad:
            successes, setbacks = np.isin(codes, good), np.isin(codes, bad)
            return Outcomes(f"after.{after.name}", ~np.isnan(codes), successes, setbacks)
    return _read_rewards(evidence.rewards)


def _good_and_bad(field: Field) -> tuple[list[int], list[int]]:
    """The codes of a field that mean each."""
    if not isinstance(field, Choice):
        return [], []
    if field.is_button:
        yes, no = [field.values.index(True)], [field.values.index(False)]
        return (yes, no) if _says(GOOD, field.name) else (no, yes) if _says(BAD, field.name) else ([], [])
    values = list(enumerate(field.values))
    return (
        [code for code, value in values if _says(GOOD, value)],
        [code for code, value in values if _says(BAD, value)],
    )


def _says(meaning: set[str], name: object) -> bool:
    return bool(words(name) & meaning) and not words(name) & TURNED_ROUND


def _read_rewards(rewards: Floats) -> Outcomes | None:
    known = ~np.isnan(rewards)
    if not known.any() or np.ptp(rewards[known]) == 0:
        return None
    usual = float(np.median(rewards[known]))
    # Zero divides good from bad, unless every step costs something or none does.
    setbacks = rewards < (0 if rewards[known].min() < 0 <= rewards[known].max() else usual)
    gains = rewards > 0
    return Outcomes("reward", known, (gains if gains.any() else rewards > usual) & ~setbacks, setbacks)


def at_rest(controls: Sequence[Field], actions: Floats, real_time: bool) -> Bools:
    """Where every control is at rest: nowhere, if one of them has no evident rest."""
    # In a game of turns, "no", "centre" and 0 are decisions like any other.
    flags = np.ones(len(actions), bool)
    for control, codes in zip(controls, actions.T, strict=True):
        if isinstance(control, Number):
            flags &= real_time & (np.abs(codes) <= DEAD_ZONE * np.abs(codes).max())
        else:
            flags &= np.isin(codes, _rests(control, real_time))
    return flags


def _rests(control: Choice, real_time: bool) -> list[int]:
    resting = RESTING | CENTRED if real_time else RESTING
    return [
        index
        for index, value in enumerate(control.values)
        if str(value).casefold() in resting or (real_time and value == 0)
    ]


@dataclass(frozen=True)
class TellContext:
    evidence: Evidence
    windows: Windows
    game: Game | None = None
    unused_afters: Mapping[Field, str] = field(default_factory=dict)
    """What the logs hold and the evidence does not, each with the reason."""
    _found: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def cached(self, find: Callable[[Self], Found]) -> Found:
        """Caches something that several tells of one module need."""
        if find not in self._found:
            self._found[find] = find(self)
        found: Found = self._found[find]
        return found

    @cached_property
    def segments(self) -> Windows:
        """Each stint or, where matches are too short to measure, all of an account's play."""
        bounds = segment_bounds(self.evidence)
        return Windows(bounds[:-1], bounds[1:])

    @cached_property
    def segment(self) -> Ints:
        return np.repeat(np.arange(len(self.segments)), self.segments.sizes)

    @cached_property
    def opens(self) -> Bools:
        """The first decision of each segment."""
        return np.diff(self.segment, prepend=-1) > 0

    @cached_property
    def by_people(self) -> Bools:
        flags: Bools = self.evidence.of_stint("side") == PERSON
        return flags

    @cached_property
    def actions(self) -> Ints:
        return np.minimum(self.evidence.whole, MOST_ACTIONS - 1)

    @cached_property
    def changes(self) -> Bools:
        """Where the action is not the one before."""
        flags: Bools = (np.diff(self.evidence.whole, prepend=0) != 0) & ~self.opens
        return flags

    @cached_property
    def others(self) -> Ints | None:
        """The latest whole action by another seat, from 0 for the commonest. None in play alone."""
        evidence = self.evidence
        return rank_commonest(hash_rows(evidence.others.T), MOST_ACTIONS) if evidence.opposed.any() else None

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(self.evidence, self.game, self.by_people, self.changes & ~self.evidence.opens)

    @cached_property
    def idle(self) -> Bools | None:
        """The decisions that did nothing, or None if no action evidently does nothing."""
        spec, actions = self.evidence.spec, self.evidence.actions
        if self.game and self.game.idle and set(spec.names("act")) <= set(self.game.idle):
            known: Bools = (actions == spec.encode("act", self.game.idle)).all(axis=1)
            return known
        resting = at_rest(spec.controls, actions, self.clock.real_time)
        return resting if resting[self.by_people].sum() > FEWEST_IDLE * self.by_people.sum() else None

    @cached_property
    def active(self) -> Bools:
        return np.ones(len(self.evidence), bool) if self.idle is None else ~self.idle

    @cached_property
    def presses(self) -> Bools:
        """Where an action begins. One that is held in real time begins once."""
        return self.active & (self.changes | self.opens) if self.clock.real_time else self.active

    @cached_property
    def useless(self) -> Floats | None:
        """1 where an action changed nothing, 0 where it had its effect. None if no effects show."""
        if self.idle is None:
            return None
        actions = np.where(self.idle, MOST_ACTIONS, self.actions)
        effects = find_effects(self.evidence, actions, MOST_ACTIONS)
        return flag_wasted(self.evidence, actions, effects) if effects else None

    @cached_property
    def outcomes(self) -> Outcomes | None:
        return find_outcomes(self.evidence)

    @cached_property
    def discrete(self) -> dict[int, Field]:
        """The observations that take few values, by their place."""
        return {
            index: seen for index, seen in enumerate(self.evidence.spec.observations) if is_discrete(seen)
        }


def is_discrete(seen: Field) -> bool:
    return isinstance(seen, Choice) or (seen.whole and seen.high - seen.low < MOST_VALUES)


def words(name: object) -> set[str]:
    """The words of `player_rt` or `reactionTime`, in lower case."""
    return set(names.split_words(str(name)))


def hash_rows(columns: Iterable[Ints]) -> Ints:
    """One key for each row. Rows that differ have different keys, but for a negligible chance."""
    keys = np.zeros(1, np.int64)
    for column in columns:
        keys = (keys + column) * 6364136223846793005
    return keys


def rank_commonest(keys: Ints, size: int) -> Ints:
    """Keys numbered from 0 for the commonest, with all the rarer ones as `size - 1`."""
    series = pl.Series("key", keys)
    kept = series.value_counts().sort("count", "key", descending=True)["key"].head(size - 1)
    return series.replace_strict(kept, range(len(kept)), default=size - 1, return_dtype=pl.Int32).to_numpy()


def find_previous(keys: Ints) -> Ints:
    """For each row, the latest earlier one with the same key, or `NEVER`."""
    order = pl.Series(keys).to_frame("key").with_row_index().sort("key", "index")["index"].to_numpy()
    again = keys[order[1:]] == keys[order[:-1]]
    earlier = np.full(len(keys), NEVER)
    earlier[order[1:][again]] = order[:-1][again]
    return earlier


def since(flags: Bools) -> Ints:
    """How many rows ago the flag was last set, 0 where it is set now. The first row counts as set."""
    rows = np.arange(len(flags))
    return rows - np.maximum.accumulate(np.where(flags, rows, 0))


def until(flags: Bools) -> Ints:
    """In how many rows the flag is next set, 0 where it is set now. The last row counts as set."""
    return since(flags[::-1])[::-1]
