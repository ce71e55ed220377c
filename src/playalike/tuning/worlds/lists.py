"""What becomes of listed things: each goes or stays, moves and changes, and new ones appear.

All the things of a list share their rules. They move along, and across, the line to the player.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.schema.lists import assign_slots, pack
from playalike.core.spec import Choice, Number
from playalike.tuning.worlds.inputs import OFFSETS, WorldInputs, describe_offsets
from playalike.tuning.worlds.rules import (
    CHOICE,
    NOBODY,
    Draft,
    Feature,
    Range,
    Rule,
    RuleData,
    RuleTargets,
    describe_drawn,
    fit_rule,
)

MOST_THINGS, PAIRS_AT_ONCE = 150_000, 4_000_000
LONGEST_LEAP = 0.25
"""In standard deviations of its fields. A thing that changes by more is taken for another."""


class ListInputs:
    """What rules may look at in one list. A frame keeps it as [slots, 1 + fields]."""

    def __init__(self, inputs: WorldInputs, index: int) -> None:
        self._inputs, spec = inputs, inputs.framing.code.spec
        self.items, self.part = spec.lists[index], inputs.framing.lists[index]
        fields = self.items.fields
        numbers = {field.name: at for at, field in enumerate(fields) if isinstance(field, Number)}
        names = inputs.geometry.listed.get(self.items.name, ())[:2]
        self._place = [numbers[name] for name in names if name in numbers]
        self.axes = self._place if len(self._place) == 2 and inputs.geometry.position else []
        """The fields of a place that can be seen from the player's."""
        self._picks = [
            inputs.framing.exact.start + at for at, x in spec.targets.items() if x.of == self.items.name
        ]
        self.sizes = [len(field.values) if isinstance(field, Choice) else 0 for field in fields]

    @property
    def features(self) -> list[Feature]:
        return [
            *map(Feature, self.sizes),
            *[Feature()] * (len(self._picks) + (OFFSETS + 2) * bool(self.axes)),
        ]

    @property
    def brief_features(self) -> list[Feature]:
        return [*[Feature()] * (1 + 2 * OFFSETS * bool(self.axes)), *self.features * len(self._picks)]

    def unpack(self, frames: Floats) -> Floats:
        return frames[:, self.part].reshape(len(frames), self.items.slots, 1 + len(self.sizes))

    def find_filled(self, frames: Floats) -> Bools:
        """[rows, slots]"""
        return self.unpack(frames)[:, :, 0] > 0

    def describe(self, frames: Floats) -> tuple[Floats, Floats]:
        """[rows, slots, features], and the list in brief.

        That has its length, where the nearest and the best aimed at are, and each thing that was picked.
        """
        listed = self.unpack(frames)
        filled, slots = listed[:, :, 0] > 0, np.arange(1, self.items.slots + 1)
        is_picked = frames[:, None, self._picks] == slots[:, None]
        parts = [listed[:, :, 1:], is_picked]
        brief = [filled.sum(axis=1, keepdims=True)]
        if self.axes:
            seen = describe_offsets(self.offsets(frames), self._inputs.face(frames)[:, None])
            ranks = np.argsort(np.argsort(seen[:, :, -2:], axis=1), axis=1)
            parts += [seen, ranks]
            brief += [seen[np.arange(len(seen)), ranks[:, :, by].argmin(axis=1)] for by in range(2)]
        things = np.concatenate(parts, axis=2, dtype=np.float32)
        for picks in is_picked.transpose(2, 0, 1):
            picked = things[np.arange(len(things)), picks.argmax(axis=1)]
            brief.append(np.where(picks.any(axis=1, keepdims=True), picked, np.nan))
        return things, np.concatenate(brief, axis=1, dtype=np.float32)

    def offsets(self, frames: Floats) -> Floats:
        """[rows, slots]: from the player, as complex numbers."""
        x, y = np.moveaxis(self.unpack(frames)[:, :, 1:][:, :, self.axes], 2, 0)
        offsets: Floats = x + 1j * y - self._inputs.locate(frames)[:, None]
        return offsets

    def turn(self, frames: Floats, filled: Bools, changes: Floats, back: bool = False) -> Floats:
        """Changes of place as away from the player and round them, or `back` from that."""
        if not self.axes:
            return changes
        turned, away = changes.copy(), np.exp(1j * np.nan_to_num(np.angle(self.offsets(frames)[filled])))
        moves = (changes[:, self.axes[0]] + 1j * changes[:, self.axes[1]]) * (away if back else away.conj())
        turned[:, self.axes] = np.column_stack([moves.real, moves.imag])
        return turned

    def follow(self, frames: Floats, next_frames: Floats, spreads: Floats) -> Ints:
        """[rows, slots]: where each thing is in the next frame, or `NOBODY`. Pairs are mutually nearest."""
        before, after = (self.unpack(each)[:, :, 1:] / spreads for each in (frames, next_frames))
        had, has = self.find_filled(frames), self.find_filled(next_frames)
        used = int((had | has).sum(axis=1).max(initial=1))
        # A change of state, however large, counts for less than being somewhere else.
        limits = [np.inf if at in self._place else LONGEST_LEAP / 3 for at in range(len(spreads))]
        found, at_once = np.full(before.shape[:2], NOBODY), PAIRS_AT_ONCE // (used**2 * len(spreads)) + 1
        for start in range(0, len(frames), at_once):
            part = slice(start, start + at_once)
            gaps = np.abs(before[part, :used, None] - after[part, None, :used])
            gaps = np.nan_to_num(np.minimum(gaps, limits)).sum(axis=3)
            gaps[~(had[part, :used, None] & has[part, None, :used])] = np.inf
            # Things that are alike keep their order.
            gaps += 1e-6 * np.abs(np.arange(used)[:, None] - np.arange(used))
            nearest = gaps.argmin(axis=2)
            is_mutual = np.take_along_axis(gaps.argmin(axis=1), nearest, axis=1) == np.arange(used)
            found[part, :used] = np.where(is_mutual & (gaps.min(axis=2) < LONGEST_LEAP), nearest, NOBODY)
        return found


@dataclass(frozen=True)
class ListRules:
    """A thing's row has its seat's features, its own, its last changes, and then what is drawn for it."""

    inputs: ListInputs
    goes: Rule
    fields: list[Rule]
    newcomers: Floats
    """Recorded things as they first appeared."""

    @classmethod
    def fit(
        cls,
        inputs: ListInputs,
        history: "ListHistory",
        seat: Floats,
        features: list[Feature],
        rng: np.random.Generator,
    ) -> Self:
        """`seat` has the `features` of each transition that are known by the time that things move."""
        rows, slots = np.nonzero(history.filled & history.has_successor[:, None])
        things = rows[:MOST_THINGS], slots[:MOST_THINGS]
        own, gone, changes = history.described[things], history.gone[things], history.changes[things]
        current = _starts(inputs, own)
        following = current + changes
        drawn = np.stack([following, changes], axis=2).reshape(len(own), 2 * len(inputs.sizes))
        values = np.column_stack([seat[things[0]], own, history.last_changes[things], drawn])
        known = [*features, *inputs.features, *[Feature(is_history=True)] * len(inputs.sizes)]
        table = RuleData.of(values, known + describe_drawn(inputs.sizes))

        def fit(field: int, rows: Ints, wanted: RuleTargets) -> Rule:
            return fit_rule(table, np.arange(values.shape[1]) < len(known) + 2 * field, rows, wanted, rng)

        unknown = np.full(len(own), np.nan, np.float32)
        goes = fit(0, np.arange(len(own)), RuleTargets(unknown, gone.astype(np.float32), CHOICE))
        fields = [
            fit(at, np.flatnonzero(~gone), RuleTargets(current[:, at], following[:, at], Range(size > 0)))
            for at, size in enumerate(inputs.sizes)
        ]
        return cls(inputs, goes, fields, history.newcomers)

    def move(
        self, frames: Floats, described: Floats, last_changes: Floats, seats: Draft, rng: np.random.Generator
    ) -> tuple[Ints, Floats]:
        """The things that stay: each one's row, and its fields and their changes. Raises seats' doubts."""
        filled = self.inputs.find_filled(frames)
        rows, own = np.nonzero(filled)[0], described[filled]
        draft = Draft.of(seats.values[rows], own, last_changes[filled], blank=len(self.fields))
        values, known = draft.values, draft.values.shape[1] - 2 * len(self.fields)
        # Whether it goes is drawn where its first field will be.
        self.goes.draw(draft, np.arange(len(rows)), values[:, known].copy(), known, rng)
        staying, current = np.flatnonzero(values[:, known] != 1), _starts(self.inputs, own)
        values[:, known] = np.nan
        for at, rule in enumerate(self.fields):
            rule.draw(draft, staying, current[:, at].copy(), known + 2 * at, rng)
        np.maximum.at(seats.doubts, rows, draft.doubts)
        following, changes, axes = values[:, known::2].copy(), values[:, known + 1 :: 2], self.inputs.axes
        following[:, axes] = own[:, axes] + self.inputs.turn(frames, filled, changes, back=True)[:, axes]
        return rows[staying], np.column_stack([following, changes])[staying]

    def gather(
        self, rows: Ints, things: Floats, born: Ints, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """With so many new things in each row: the list as a frame has it, and each thing's last changes."""
        slots, width = self.inputs.items.slots, len(self.fields)
        if len(self.newcomers):
            new = np.pad(
                self.newcomers[rng.integers(len(self.newcomers), size=born.sum())], ((0, 0), (0, width))
            )
            rows, things = np.append(rows, np.repeat(np.arange(len(born)), born)), np.vstack([things, new])
        order = np.argsort(rows, kind="stable")
        rows, things = rows[order], things[order]
        packed = pack(rows, things, assign_slots(rows, things[:, :width], slots), len(born), slots)
        return packed[:, :, : 1 + width].reshape(len(born), -1), packed[:, :, 1 + width :]


def _starts(inputs: ListInputs, described: Floats) -> Floats:
    """What each field's rule goes on from. A place starts at 0, since its rule gives a move."""
    starts = described[:, : len(inputs.sizes)].copy()
    starts[:, inputs.axes] = 0
    return starts


class ListHistory:
    """What became of each recorded thing. Arrays start with [transitions, slots]."""

    def __init__(self, inputs: ListInputs, frames: Floats, next_frames: Floats, has_successor: Bools) -> None:
        before, after = inputs.unpack(frames), inputs.unpack(next_frames)
        self.filled, self.has_successor = inputs.find_filled(frames), has_successor
        self.described, self.brief = inputs.describe(frames)
        things = np.nan_to_num(before[self.filled][:, 1:])
        spreads = things.std(axis=0) if len(things) else np.ones(things.shape[1])
        found = inputs.follow(frames, next_frames, np.where(spreads > 0, spreads, 1).astype(np.float32))
        self.gone = self.filled & (found == NOBODY) & has_successor[:, None]
        rows, slots = np.nonzero(stays := found != NOBODY)
        moves = after[rows, found[stays], 1:] - before[rows, slots, 1:]
        self.changes = np.full(before[:, :, 1:].shape, np.nan, np.float32)
        self.changes[stays] = inputs.turn(frames, stays, moves)
        self.last_changes = np.zeros_like(self.changes)
        self.last_changes[rows + 1, found[stays]] = self.changes[stays]
        is_new = inputs.find_filled(next_frames)
        is_new[rows, found[stays]] = False
        self.born, self.newcomers = is_new.sum(axis=1), after[is_new][:, 1:]
