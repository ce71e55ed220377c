"""The table that a world's rules share: which columns are drawn, in what order, and where each stands."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from playalike.clones.frames import FrameColumn
from playalike.core.arrays import Bools, Floats, Ints
from playalike.tuning.worlds.inputs import WorldInputs
from playalike.tuning.worlds.rules import CHOICE, NOBODY, Draft, Feature, Range, describe_drawn
from playalike.tuning.worlds.transitions import Transitions


class Stage(IntEnum):
    """In the order of drawing."""

    COMPANY = 0
    """The actions of the seats that the world plays."""
    STRIDE = 1
    """The position of a player who has a heading, which is drawn as a move ahead and one to the side."""
    OBSERVED = 2
    AT_HAND = 3
    """The element that a pointer points at."""
    ELEMENT = 4
    BORN = 5
    """How many things are new in a list."""
    RESULT = 6
    MASK = 7


IN_FRAME = Stage.STRIDE, Stage.OBSERVED, Stage.ELEMENT, Stage.RESULT


@dataclass(frozen=True)
class Slot:
    """One column that is drawn."""

    stage: Stage
    index: int
    """In a frame; or which pointer, which list, or which flag of a mask."""
    span: Range
    size: int = 0


class WorldLayout:
    """A row has a decision's features, the news, whether it was the seat's last, how many things then left
    each list, and at last each slot's value and change.
    """

    def __init__(self, inputs: WorldInputs, decision: list[Feature], recorded: Transitions) -> None:
        self._inputs, framing = inputs, inputs.framing
        self.slots = list(_plan_slots(inputs, recorded))
        self.stages = {stage: self._find(stage).tolist() for stage in Stage}
        """The numbers of each stage's slots."""
        self.features = [*decision, *inputs.news, Feature(2), *[Feature()] * len(framing.lists)]
        self.gone = slice(len(self.features) - len(framing.lists), len(self.features))
        self._is_last = self.gone.start - 1
        self.places = len(self.features) + 2 * np.arange(len(self.slots))
        """Where each slot's value stands."""
        self.features += describe_drawn(slot.size for slot in self.slots)

        indices, framed = np.array([slot.index for slot in self.slots]), self._find(*IN_FRAME)
        self._framed, self._observed = indices[framed], self._find(Stage.OBSERVED, Stage.ELEMENT)
        self._observed_in_frame = indices[self._observed]
        self.places_in_frame = np.zeros(framing.width, np.int64)
        """For each column of a frame that a slot gives, where its value stands."""
        self.places_in_frame[self._framed] = self.places[framed]
        before_things = self.gone.stop + 2 * sum(slot.stage < Stage.BORN for slot in self.slots)
        self.for_things: Ints = np.r_[: self._is_last, self.gone.stop : before_things]
        """The columns that are known by the time that listed things move."""

    def _find(self, *stages: Stage) -> Ints:
        return np.flatnonzero([slot.stage in stages for slot in self.slots])

    def allow(self, at: int) -> Bools:
        """The columns that a slot's rule may look at."""
        stage = self.slots[at].stage
        # A position is known only once both of its moves are.
        first_unknown = self.stages[stage][0] if stage == Stage.STRIDE else at
        allowed: Bools = np.arange(len(self.features)) < self.places[first_unknown]
        allowed[self.gone] = stage >= Stage.BORN
        allowed[self._is_last] = stage in (Stage.COMPANY, Stage.RESULT)
        return allowed

    def start_draft(self, features: Floats, frames: Floats, others: Floats, goes_on: Bools) -> Draft:
        news = self._inputs.describe_news(frames, others)
        gone = np.zeros((len(frames), self.gone.stop - self.gone.start))
        return Draft.of(features, news, ~goes_on[:, None], gone, blank=len(self.slots))

    def read_starts(self, frames: Floats, elements: list[Ints]) -> Floats:
        """[slots, rows]: what each rule goes on from, which only an observation has. A move starts at 0."""
        starts = np.full((len(self.slots), len(frames)), np.nan, np.float32)
        starts[self._observed] = frames[:, self._observed_in_frame].T
        for at in self.stages[Stage.STRIDE]:
            starts[at] = 0
        for at, pointer, pointed in zip(
            self.stages[Stage.AT_HAND], self._inputs.pointers, elements, strict=True
        ):
            starts[at] = pointer.read(frames, pointed)
        return starts

    def read_next_frames(self, values: Floats, frames: Floats, others: Floats) -> Floats:
        """The frames that follow these, but for their lists."""
        next_frames = frames.copy()
        next_frames[:, self._inputs.framing.others] = others
        next_frames[:, self._framed] = values[:, self.places_in_frame[self._framed]]
        for at in self.stages[Stage.COMPANY]:
            drawn = values[:, self.places[at]]
            np.copyto(next_frames[:, self.slots[at].index], drawn, where=~np.isnan(drawn))
        return next_frames

    def read_stage(self, values: Floats, stage: Stage) -> Floats:
        return values[:, self.places[self.stages[stage]]]


class Due:
    """In which rows each slot is drawn."""

    def __init__(self, inputs: WorldInputs, goes_on: Bools, is_company: Bools, elements: list[Ints]) -> None:
        self._every, self._going = np.arange(len(goes_on)), np.flatnonzero(goes_on)
        self._is_company, self._first_other = is_company, inputs.framing.others.start
        self.elements = elements

    def find_rows(self, slot: Slot) -> Ints:
        if slot.stage == Stage.COMPANY:
            return np.flatnonzero(self._is_company[:, slot.index - self._first_other])
        if slot.stage == Stage.AT_HAND:
            return self._going.compress(self.elements[slot.index][self._going] != NOBODY)
        return self._every if slot.stage == Stage.RESULT else self._going


def _plan_slots(inputs: WorldInputs, recorded: Transitions) -> Iterator[Slot]:
    framing, geometry, pointers = inputs.framing, inputs.geometry, inputs.pointers

    def slot(stage: Stage, column: FrameColumn) -> Slot:
        span = Range(column.size > 0, geometry.periods.get(column.name, 0.0))
        return Slot(stage, column.index, span, column.size)

    others = zip(framing.columns[framing.others], recorded.is_company.sum(axis=0), strict=True)
    yield from (slot(Stage.COMPANY, column) for column, is_company in others if is_company)
    position = [framing.locate(name) for name in geometry.position[:2] if inputs.is_placed]
    yield from (slot(Stage.STRIDE if geometry.heading else Stage.OBSERVED, column) for column in position)
    observed = [column for column in framing.columns[framing.observed] if column not in position]
    elements = {index for pointer in pointers for index in pointer.columns.tolist()}
    yield from (slot(Stage.OBSERVED, column) for column in observed if column.index not in elements)
    yield from (Slot(Stage.AT_HAND, at, Range(each.size > 0), each.size) for at, each in enumerate(pointers))
    yield from (slot(Stage.ELEMENT, column) for column in observed if column.index in elements)
    yield from (Slot(Stage.BORN, index, CHOICE) for index in range(len(framing.lists)))
    yield from (slot(Stage.RESULT, column) for column in framing.columns[framing.results])
    yield from (Slot(Stage.MASK, flag, CHOICE, 2) for flag in range(recorded.masks.shape[1]))
