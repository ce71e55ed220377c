"""Stepping a batch of matches, and writing down what was seen and done."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from playalike.core import event_log
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.encoding.columns import decode_column
from playalike.core.game import EVENT, Game, Outcome
from playalike.core.spec import Choice, Role, Spec

STEPS_AT_ONCE = 300_000
LONGEST_MATCH = 5_000_000


@dataclass(frozen=True)
class Turn:
    """One step of many matches, before anyone has decided. Arrays start with [matches, seats]."""

    step: int
    moving: Bools
    observations: Floats
    masks: Bools | None
    rounds: Ints | None = None
    """[matches]"""

    @classmethod
    def of(cls, game: Game, state: Records, step: int, moving: Bools) -> Self:
        return cls(step, moving, game.observe(state), game.legal(state), game.round(state))


Decide = Callable[[Turn], Floats]
Tell = Callable[[Turn, Floats, Outcome], None]


def batches(lengths: Ints, copies: int | None = None) -> Iterator[slice]:
    """Runs of matches that are few enough to record side by side."""
    start, longest = 0, 0
    for index, length in enumerate(lengths.tolist()):
        # A short match waits for the longest in its batch, so each costs as much as that one.
        longest = max(longest, length)
        if index - start == copies or (index > start and (index - start + 1) * longest > STEPS_AT_ONCE):
            yield slice(start, index)
            start, longest = index, length
    yield slice(start, len(lengths))


def turns(
    game: Game, state: Records, lengths: Ints, decide: Decide, tell: Tell | None = None
) -> Iterator[tuple[Turn, Floats, Outcome]]:
    """Run matches to their ends, a step at a time."""
    for step in range(int(lengths.max())):
        moving = game.to_move(state) & (step < lengths)[:, None]
        if not moving.any():
            return
        turn = Turn.of(game, state, step, moving)
        actions = np.where(moving[..., None], decide(turn), np.float32(np.nan))
        outcome = game.step(state, actions)
        if tell is not None:
            tell(turn, actions, outcome)
        yield turn, actions, outcome


def record(
    game: Game, state: Records, lengths: Ints, decide: Decide, tell: Tell | None = None
) -> pl.DataFrame:
    """Run matches to their ends, and release them. Gives a row per decision; `match` indexes the state."""
    rows = DecisionBuffer(game.spec, len(state), int(lengths.sum()) * len(game.spec.seats), game.event_kinds)
    for step in turns(game, state, lengths, decide, tell):
        rows.add(*step)
    game.release(state)
    return rows.table()


class DecisionBuffer:
    """Decisions as they are made, up to the `most` that there can be."""

    def __init__(self, spec: Spec, matches: int, most: int, event_kinds: tuple[str, ...] = ()) -> None:
        self._spec, self._kinds, self._count = spec, event_kinds, 0
        self._latest = np.full((matches, len(spec.seats)), -1)
        self._keys = np.empty((most, 3), np.int64)
        roles: Sequence[Role] = ("obs", "act", "after")
        self._codes = {role: np.empty((most, len(spec.fields(role))), np.float32) for role in roles}
        self._rewards, self._is_news = np.zeros(most, np.float32), np.zeros(most, bool)
        self._masks: list[Bools] = []
        self._rounds: list[Ints] = []
        self._events: list[tuple[Records, Ints]] = [(np.empty(0, EVENT), np.empty(0, np.int64))]

    def add(self, turn: Turn, actions: Floats, outcome: Outcome) -> None:
        matches, seats = np.nonzero(turn.moving)
        new = np.arange(self._count, self._count + len(matches))
        self._count += len(matches)
        self._latest[turn.moving] = new
        self._keys[new] = np.column_stack([matches, np.full(len(new), turn.step), seats])
        self._codes["obs"][new] = turn.observations[turn.moving]
        self._codes["act"][new] = actions[turn.moving]
        self._codes["after"][new] = np.nan
        if turn.masks is not None:
            if not self._masks:
                # An environment may give its first mask well into a match.
                self._masks.append(np.ones((self._count - len(new), self._spec.mask_width), bool))
            self._masks.append(turn.masks[turn.moving])
        if turn.rounds is not None:
            self._rounds.append(turn.rounds[matches])
        if len(outcome.events):
            # A match that was stopped runs on beside the longer ones, with no rows to keep its events.
            events = outcome.events[turn.moving[outcome.events["match"]].any(axis=1)]
            self._events.append(
                (events, self._latest[events["match"], event_log.keepers(events, turn.moving)])
            )
        # What befalls a seat during another's turn belongs to its own latest decision.
        told = (self._latest >= 0) & turn.moving.any(axis=1, keepdims=True)
        latest, afters = self._latest[told], outcome.afters[told]
        self._rewards[latest] += outcome.rewards[told]
        self._codes["after"][latest] = np.where(np.isnan(afters), self._codes["after"][latest], afters)
        self._is_news[latest] = True

    def table(self) -> pl.DataFrame:
        return self._table(np.arange(self._count))

    def news(self) -> pl.DataFrame:
        """The rows that have been added or may have changed since this was last asked."""
        rows = np.flatnonzero(self._is_news[: self._count])
        self._is_news[rows] = False
        return self._table(rows)

    def _table(self, rows: Ints) -> pl.DataFrame:
        columns = {name: pl.Series(self._keys[rows, i]) for i, name in enumerate(("match", "step", "seat"))}
        for role, codes in self._codes.items():
            for index, field in enumerate(self._spec.fields(role)):
                columns[f"{role}.{field.name}"] = decode_column(field, codes[rows, index])
        columns["reward"] = pl.Series(self._rewards[rows]).cast(pl.Float64)
        if self._rounds:
            self._rounds = [np.concatenate(self._rounds)]
            columns["round"] = pl.Series(self._rounds[0][rows], dtype=pl.Int64)
        if self._kinds:
            events, keepers = map(np.concatenate, zip(*self._events, strict=True))
            self._events, kept = [(events, keepers)], np.isin(keepers, rows)
            places = np.searchsorted(rows, keepers[kept])
            columns[event_log.EVENT_LOG] = event_log.cells(events[kept], places, self._kinds, len(rows))
        if self._masks:
            self._masks = [np.concatenate(self._masks)]
            columns |= decode_masks(self._spec, self._masks[0][rows])
        return pl.DataFrame(columns)


def decode_masks(spec: Spec, masks: Bools) -> dict[str, pl.Series]:
    """The `legal` columns."""
    choices = (control for control in spec.controls if isinstance(control, Choice))
    return {
        f"legal.{each.name}": _legal_lists(each, masks[:, spec.mask_slices[each.name]]) for each in choices
    }


def _legal_lists(control: Choice, masks: Bools) -> pl.Series:
    distinct, places = np.unique(masks, axis=0, return_inverse=True)
    lists = [[control.values[index] for index in np.flatnonzero(mask)] for mask in distinct]
    return pl.Series(lists).gather(places.ravel())
