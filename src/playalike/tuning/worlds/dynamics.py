"""The rules of a game as its log shows them: who moves next, and what each seat then sees and earns.

Columns are drawn one after another, each knowing what became of the earlier ones, so that an
item that leaves a hand turns up somewhere. A column that another seat has too is drawn only once.
"""

from typing import NamedTuple

import numpy as np

from playalike._util.parallel import parallel_map
from playalike.core.arrays import Bools, Floats, Ints
from playalike.tuning.worlds.inputs import WorldInputs
from playalike.tuning.worlds.layout import IN_FRAME, Due, Slot, Stage, WorldLayout
from playalike.tuning.worlds.lists import ListHistory, ListInputs, ListRules
from playalike.tuning.worlds.rules import (
    NOBODY,
    Copies,
    Draft,
    Rule,
    RuleData,
    RuleTargets,
    change_of,
    fit_rule,
)
from playalike.tuning.worlds.transitions import Transitions
from playalike.tuning.worlds.turns import Turns

FEWEST_TOGETHER = 20
"""Columns that agree at fewer moments may do so by chance."""
FEWEST_OWN_CHANGES = 20
"""An element with fewer changes when it is not at hand was reached in a way too rare to learn."""


def find_copied_columns(layout: WorldLayout, recorded: Transitions, values: Floats) -> Ints:
    """Columns that seats share, such as a ball's place, or one's own health and the other's foe's.

    [slots, seats, 2], for `Copies`: the first that was always the same when all cloned seats moved.
    """
    seats = np.unique(recorded.seats)
    together = recorded.rows[(recorded.rows[:, seats] != NOBODY).all(axis=1)]
    sources = np.full((len(layout.slots), together.shape[1], 2), NOBODY)
    if len(together) < FEWEST_TOGETHER:
        return sources
    firsts = dict[bytes, tuple[int, int]]()
    for at, (slot, place) in enumerate(zip(layout.slots, layout.places.tolist(), strict=True)):
        for seat in seats.tolist() if slot.stage in IN_FRAME else ():
            column = values[together[:, seat], place]
            source = firsts.setdefault(column.tobytes(), (seat, place))
            if source != (seat, place) and slot.stage != Stage.STRIDE and np.nan_to_num(column).any():
                sources[at, seat] = source
    return sources


def is_always_copied(sources: Ints, recorded: Transitions) -> bool:
    """Whether a slot with these sources needs no rule of its own."""
    return bool((sources[:, 0] != NOBODY).all() and (recorded.rows != NOBODY).all())


class Decided(NamedTuple):
    """What is kept of each seat's decision until its successor is drawn."""

    frames: Floats
    features: Floats
    things: list[Floats]
    last_changes: list[Floats]


class NextState(NamedTuple):
    frames: Floats
    masks: Floats
    last_changes: list[Floats]
    doubts: Floats


class Dynamics:
    """A rule for each slot of a `WorldLayout`, rules for each list, and one for turns."""

    def __init__(self, inputs: WorldInputs, recorded: Transitions, rng: np.random.Generator) -> None:
        self.inputs = inputs
        self.lists = [ListInputs(inputs, index) for index in range(len(inputs.framing.lists))]
        histories = self.trace_lists(recorded)
        own = inputs(recorded.frames, recorded.stints, inputs.blank_memory(int(recorded.stints[-1]) + 1))
        features = np.hstack([own, *(each.brief for each in histories)])
        briefs = [feature for each in self.lists for feature in each.brief_features]
        self._layout = layout = WorldLayout(inputs, [*inputs.features, *briefs], recorded)

        due = Due(inputs, ~recorded.is_last, recorded.is_company, inputs.point(own))
        values, wanted = self._tabulate(recorded, features, histories, due)
        table = RuleData.of(values, layout.features)
        self._sources = find_copied_columns(layout, recorded, values)

        def fit(work: tuple[int, np.random.Generator]) -> Rule:
            at, rng = work
            rows = self._choose_rows(layout.slots[at], wanted[at], due)
            rows = rows[:1] if is_always_copied(self._sources[at], recorded) else rows
            return fit_rule(table, layout.allow(at), rows, wanted[at], rng)

        self._rules = list(parallel_map(fit, list(enumerate(rng.spawn(len(wanted))))))
        known = [layout.features[at] for at in layout.for_things]
        self._list_rules = [
            ListRules.fit(each, history, values[:, layout.for_things], known, rng)
            for each, history in zip(self.lists, histories, strict=True)
        ]
        self.turns = Turns.fit(table, features.shape[1], recorded, rng)

    @property
    def foresees_ends(self) -> bool:
        return self.turns.ends is not None

    def trace_lists(self, recorded: Transitions) -> list[ListHistory]:
        return [
            ListHistory(each, recorded.frames, recorded.next_frames, ~recorded.is_last) for each in self.lists
        ]

    def _tabulate(
        self, recorded: Transitions, features: Floats, histories: list[ListHistory], due: Due
    ) -> tuple[Floats, list[RuleTargets]]:
        """The rows as if the recorded next frames had been drawn, and each rule's targets."""
        layout, frames = self._layout, recorded.frames
        others = np.where(recorded.is_company, np.nan, recorded.next_frames[:, self.inputs.framing.others])
        values = layout.start_draft(features, frames, others, ~recorded.is_last).values
        for at, history in enumerate(histories, layout.gone.start):
            values[:, at] = history.gone.sum(axis=1)
        pointed = zip(self.inputs.pointers, due.elements, strict=True)
        unframed = {
            Stage.AT_HAND: [pointer.read(recorded.next_frames, elements) for pointer, elements in pointed],
            Stage.BORN: [each.born for each in histories],
            Stage.MASK: list(np.roll(recorded.masks, -1, axis=0).T),
        }
        wanted, starts = [], layout.read_starts(frames, due.elements)
        for slot, place, start in zip(layout.slots, layout.places, starts, strict=True):
            rows, following = due.find_rows(slot), np.full(len(frames), np.nan, np.float32)
            following[rows] = unframed.get(slot.stage, recorded.next_frames.T)[slot.index][rows]
            current = frames[:, slot.index] if slot.stage == Stage.STRIDE else start
            values[:, place] = following
            values[:, place + 1] = change_of(current, following, slot.span.period)
            wanted.append(RuleTargets(start, following, slot.span))
        if strides := layout.stages[Stage.STRIDE]:
            x, y = values[:, layout.places[strides] + 1].T
            moves = (x + 1j * y) / self.inputs.face(frames)
            for at, move in zip(strides, (moves.real, moves.imag), strict=True):
                wanted[at].following[:] = move
        return values, wanted

    def _choose_rows(self, slot: Slot, wanted: RuleTargets, due: Due) -> Ints:
        """Those to learn from. An element's own rule is for when it is not at hand."""
        rows = due.find_rows(slot)
        if slot.stage != Stage.ELEMENT:
            return rows
        for pointer, pointed in zip(self.inputs.pointers, due.elements, strict=True):
            rows = rows[(pointed[rows] == NOBODY) | (pointer.columns[pointed[rows]] != slot.index)]
        changed = np.abs(change_of(wanted.current[rows], wanted.following[rows], slot.span.period)) > 0
        return rows[~changed] if changed.sum() < FEWEST_OWN_CHANGES else rows

    def describe(self, frames: Floats, seats: Ints, memories: Floats) -> tuple[Floats, list[Floats]]:
        """The features of some decisions, and of their listed things. Changes `memories`."""
        listed = [each.describe(frames) for each in self.lists]
        features = np.hstack([self.inputs(frames, seats, memories), *(brief for _, brief in listed)])
        return features, [things for things, _ in listed]

    def draw_next(
        self,
        decided: Decided,
        others: Floats,
        is_company: Bools,
        goes_on: Bools,
        peers: Ints,
        seats: Ints,
        rng: np.random.Generator,
    ) -> NextState:
        """`others` are the cloned seats' actions, as levels. `peers` and `seats` are as in `Copies`."""
        layout, frames = self._layout, decided.frames
        due = Due(self.inputs, goes_on, is_company, self.inputs.point(decided.features))
        draft = layout.start_draft(decided.features, frames, others, goes_on)
        starts = layout.read_starts(frames, due.elements)

        def draw(*stages: Stage) -> None:
            for at in (at for stage in stages for at in layout.stages[stage]):
                rows, copies = due.find_rows(layout.slots[at]), Copies(peers, seats, self._sources[at])
                self._rules[at].draw(draft, rows, starts[at], layout.places[at], rng, copies)

        draw(Stage.COMPANY, Stage.STRIDE)
        self._take_strides(draft.values, frames)
        draw(Stage.OBSERVED, Stage.AT_HAND)
        self._put_back_elements(draft.values, due)
        draw(Stage.ELEMENT)
        staying = self._move_things(draft, decided, rng)
        draw(Stage.BORN, Stage.RESULT, Stage.MASK)

        next_frames, last_changes = layout.read_next_frames(draft.values, frames, others), []
        for rules, things, at in zip(self._list_rules, staying, layout.stages[Stage.BORN], strict=True):
            born = np.nan_to_num(draft.values[:, layout.places[at]]).astype(int)
            next_frames[:, rules.inputs.part], changes = rules.gather(*things, born, rng)
            last_changes.append(changes)
        return NextState(next_frames, layout.read_stage(draft.values, Stage.MASK), last_changes, draft.doubts)

    def _take_strides(self, values: Floats, frames: Floats) -> None:
        """Replaces the two moves that were drawn with the position that they lead to."""
        layout = self._layout
        if not (strides := layout.stages[Stage.STRIDE]):
            return
        ahead, aside = layout.read_stage(values, Stage.STRIDE).T
        # The first move alone says whether the position is known.
        moves = (ahead + 1j * np.nan_to_num(aside)) * self.inputs.face(frames)
        for at, move, bounds in zip(strides, (moves.real, moves.imag), self.inputs.bounds, strict=True):
            start = np.nan_to_num(frames[:, layout.slots[at].index])
            end = np.clip(start + move, *bounds)
            values[:, layout.places[at]], values[:, layout.places[at] + 1] = end, end - start

    def _put_back_elements(self, values: Floats, due: Due) -> None:
        """What was drawn for the element at hand stands for that element."""
        layout = self._layout
        for at, pointer, pointed in zip(
            layout.stages[Stage.AT_HAND], self.inputs.pointers, due.elements, strict=True
        ):
            elements = pointed[rows := due.find_rows(layout.slots[at])]
            places = layout.places_in_frame[pointer.columns[elements]]
            values[rows, places] = pointer.encode(values[rows, layout.places[at]], elements)

    def _move_things(
        self, draft: Draft, decided: Decided, rng: np.random.Generator
    ) -> list[tuple[Ints, Floats]]:
        """For each list, what `ListRules.move` gives. Notes in the draft how many went."""
        staying, frames = [], decided.frames
        for at, rules in enumerate(self._list_rules):
            seats = Draft(draft.values.take(self._layout.for_things, axis=1), draft.doubts)
            rows, things = rules.move(frames, decided.things[at], decided.last_changes[at], seats, rng)
            gone = rules.inputs.find_filled(frames).sum(axis=1) - np.bincount(rows, minlength=len(frames))
            draft.values[:, self._layout.gone.start + at] = gone
            staying.append((rows, things))
        return staying
