"""What a world's rules may look at, in the clones' own terms: frames, feature operations and poses."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from playalike.clones import operations as op
from playalike.clones.features import Features
from playalike.clones.frames import FrameColumn
from playalike.clones.methods.style.places import coordinates
from playalike.clones.methods.style.situation import grid_places
from playalike.clones.methods.style.survey import Survey
from playalike.clones.operations import Operation
from playalike.core.arrays import Floats, Ints
from playalike.core.spec import Choice, Field, Number, to_numbers
from playalike.tuning.worlds.pointers import find_pointers
from playalike.tuning.worlds.rules import NOBODY, Feature

MOST_PAIRED = 200
OFFSETS = 5
"""The columns that `describe_offsets` gives."""


class WorldInputs:
    """Of a decision: the frame, places on a grid, where other things are, and what has been changing."""

    def __init__(self, survey: Survey) -> None:
        self.framing, self.geometry = framing, geometry = survey.framing, survey.geometry
        self._spec = framing.code.spec
        setups = [column for column in survey.useful(framing.fixed) if not survey.names_matches(column)]
        present = [*setups, *framing.columns[framing.observed], *framing.columns[framing.own]]
        news = survey.useful(framing.outcome)
        self._columns = [column.index for column in (*present, *news)]
        places, history = list(grid_places(survey)), list(dict.fromkeys(self._history(survey)))
        self.pointers = list(find_pointers(survey, places))
        signals = list(dict.fromkeys([*places, *(each.context for each in self.pointers), *history]))
        self._contexts = [len(self._columns) + signals.index(each.context) for each in self.pointers]
        self._operations = Features(op.code(each) if each.size else op.show(each) for each in signals)
        # Words have no order, and a rule that took them for numbers would never doubt a new one.
        self._amounts = np.flatnonzero([_is_amount(control) for control in self._spec.controls])
        self._drift = [
            signals.index(op.change(framing.locate(name).signal))
            for name in geometry.position[:2]
            if geometry.heading and self.is_placed
        ]
        self.features = [
            *(Feature(column.size) for column in present),
            *(Feature(column.size, is_history=True) for column in news),
            *(Feature(each.size and each.size + 1, each in history) for each in signals),
            *(Feature(each.size) for each in self.pointers),
            *(Feature(len(each.columns) + 1) for each in self.pointers),
        ]
        blank = self(np.zeros((1, framing.width), np.float32), np.zeros(1, np.int64), self.blank_memory(1))
        self.features += [Feature()] * (blank.shape[1] - len(self.features))

    @property
    def is_placed(self) -> bool:
        """Whether the player's position is observed, and as numbers."""
        names = self.geometry.position[:2]
        return bool(names) and all(x.startswith("obs.") and not self.framing.locate(x).size for x in names)

    @cached_property
    def bounds(self) -> list[tuple[float, float]]:
        """Of each axis of an observed position."""
        fields = dict(zip(self._spec.columns("obs"), self._spec.observations, strict=True))
        axes = (fields.get(name) for name in self.geometry.position[:2])
        return [(axis.low, axis.high) for axis in axes if isinstance(axis, Number)]

    def _history(self, survey: Survey) -> Iterator[Operation]:
        """Velocities and timers, which are most of what a log leaves out of the state."""
        framing = self.framing
        for column in framing.columns[framing.observed]:
            yield op.age(column.signal)
            if not column.size:
                yield op.change(column.signal, self.geometry.periods.get(column.name, 0.0))
        for control, column in enumerate(framing.columns[framing.own]):
            last = op.column(framing.exact.start + control) if control in framing.code.bins else column.signal
            yield from (op.previous(last), op.previous(last, 2), op.age(column.signal))
        yield from (op.age(column.signal) for column in survey.useful(framing.results))

    def blank_memory(self, seats: int) -> Floats:
        return self._operations.blank_memory(seats)

    def __call__(self, frames: Floats, seats: Ints, memories: Floats) -> Floats:
        """Decisions in the order of play, each with the memory of its seat. Changes `memories`."""
        outputs = self._operations.run(frames, seats, memories)
        parts = [np.hstack([frames[:, self._columns], outputs])]
        if elements := self.point(parts[0]):
            pointed = list(zip(self.pointers, elements, strict=True))
            parts.append(
                np.column_stack([each.read(frames, at) for each, at in pointed] + [at + 1 for at in elements])
            )
            # Two may reach for the same thing.
            parts += [
                ((first == second) & (first != NOBODY))[:, None]
                for (one, first), (other, second) in pairwise(pointed)
                if one.columns[0] == other.columns[0]
            ]
        parts.append(to_numbers(self._spec.controls, frames[:, self.framing.exact])[:, self._amounts])
        if self.geometry.position:
            here, heading = self.locate(frames), self.face(frames)
            parts += [
                describe_offsets(self.locate(frames, names) - here, heading) for names in self.geometry.others
            ]
            if self._drift:
                drift = (outputs[:, self._drift[0]] + 1j * outputs[:, self._drift[1]]) / heading
                parts += [np.column_stack([drift.real, drift.imag, heading.real, heading.imag])]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def point(self, features: Floats) -> list[Ints]:
        """For each pointer, the element at hand."""
        contexts = features[:, self._contexts].T.astype(int)
        return [each.targets[levels] for each, levels in zip(self.pointers, contexts, strict=True)]

    def locate(self, frames: Floats, names: tuple[str, ...] = ()) -> Floats:
        """A place on the ground as a complex number: by default the player's own."""
        framing, names = self.framing, (names or self.geometry.position)[:2]
        places = coordinates(self._spec, names, frames[:, framing.observed], frames[:, framing.exact])
        ground: Floats = places[:, 0] + 1j * places[:, 1]
        return ground

    def face(self, frames: Floats) -> Floats:
        """The player's heading as a complex number of length 1."""
        if (angle := self.geometry.heading) is None:
            return np.ones(len(frames), complex)
        framing = self.framing
        values = coordinates(
            self._spec, (angle.column,), frames[:, framing.observed], frames[:, framing.exact]
        )
        turns = np.nan_to_num(values[:, 0]) / angle.period
        heading: Floats = np.exp(1j * (angle.zero + angle.sign * 2 * np.pi * turns))
        return heading

    def describe_news(self, frames: Floats, others: Floats) -> Floats:
        """What the other seats did before this one's next decision, and that crossed with its own action."""
        own = frames[:, self.framing.own]
        crossed = [own[:, at] * column.size + others[:, at] for at, column in self._paired]
        return np.column_stack([others, *crossed])

    @property
    def news(self) -> list[Feature]:
        others = self.framing.columns[self.framing.others]
        return [Feature(column.size) for column in others] + [Feature(c.size**2) for _, c in self._paired]

    @cached_property
    def _paired(self) -> list[tuple[int, FrameColumn]]:
        own = self.framing.columns[self.framing.own] if self._spec.other_seats else []
        return [(at, column) for at, column in enumerate(own) if column.size**2 <= MOST_PAIRED]


def _is_amount(control: Field) -> bool:
    return not (isinstance(control, Choice) and isinstance(control.values[0], str))


def describe_offsets(offsets: Floats, headings: Floats) -> Floats:
    """Ahead, to the side, how far to the side, the distance, and how far off the heading."""
    seen = offsets / headings
    return np.stack([seen.real, seen.imag, np.abs(seen.imag), np.abs(seen), np.abs(np.angle(seen))], axis=-1)
