"""A network's inputs that are not learnt: the features, places as the player sees them, and lists."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from playalike.clones import operations as op
from playalike.clones.actions import ActionEncoder
from playalike.clones.features import Features
from playalike.clones.frames import Framing
from playalike.clones.items import ItemEncoder, PointingControl, to_number
from playalike.clones.layout import Layout
from playalike.clones.operations import Operation
from playalike.core.schema.geometry import Angle, Geometry
from playalike.nn.flow import Flow
from playalike.nn.geometry import Pose, encode_motion, encode_place, encode_positions
from playalike.nn.layers import Array
from playalike.nn.signals import Signals
from playalike.nn.tracing import zeros

DRIFT_DECAY = 0.95


class Inputs(NamedTuple):
    features: Array
    origins: Array
    """The inputs of each flow."""

    lists: tuple[Array, ...]
    """Each is [rows, slots, 1 + features]."""

    filled: tuple[Array, ...] = ()
    """Where lists are not learnt: for each control that picks a target, which slots hold a thing."""


def raw_outputs(framing: Framing, layout: Layout) -> Iterator[Operation]:
    """What these encoders need of the past. It goes first among the features."""
    spec = framing.code.spec
    yield from (_flow_change(framing, *each) for each in layout.flows.values())
    yield from _steps(framing, layout)
    yield from drift(framing) if layout.drifts else ()
    for name in dict.fromkeys(target.of for target in spec.targets.values() if layout.recent):
        yield from _last_list(framing, name)


def _flow_change(framing: Framing, origin: str, flow: Flow) -> Operation:
    return op.show(op.change(framing.locate(origin).signal, flow.period))


def _steps(framing: Framing, layout: Layout) -> list[Operation]:
    """The position's changes, where they must stand for a velocity."""
    geometry = framing.code.spec.geometry
    if not layout.speed or geometry is None or geometry.velocity:
        return []
    return [op.show(op.change(framing.locate(name).signal)) for name in geometry.position[:2]]


def drift(framing: Framing) -> list[Operation]:
    """The position's recent changes, on average."""
    names = (framing.code.spec.geometry or Geometry()).position[:2]
    return [op.average(op.change(framing.locate(name).signal), DRIFT_DECAY) for name in names]


def _last_list(framing: Framing, name: str) -> list[Operation]:
    spec = framing.code.spec
    part = framing.lists[spec.lists.index(spec.items(name))]
    return [op.show(op.previous(op.column(index))) for index in range(part.start, part.stop)]


class InputEncoder:
    """Its features are, in order: motion, place, other things, lists in brief, and those of `Features`."""

    def __init__(self, code: ActionEncoder, features: Features, layout: Layout) -> None:
        self.framing, self.layout, self._features = Framing(code), layout, features
        self._spec, self._geometry = code.spec, code.spec.geometry or Geometry()
        self._lists = [
            ItemEncoder(items, scales, self._geometry.listed.get(items.name, ()) if layout.unit else ())
            for items, scales in zip(self._spec.lists, layout.scales, strict=False)
        ]

    def __call__(self, outputs: Array, frames: Signals) -> Inputs:
        """`outputs` are those of `Features` for these frames."""
        pose = self._pose(frames)
        lists = list(self._encode_lists(outputs, frames, pose))
        parts = [
            *self._encode_motion(outputs, frames, pose),
            *self._encode_place(outputs, frames, pose),
            *self._encode_others(frames, pose),
            *(brief for _, brief in lists),
            outputs[:, self.layout.raw :],
        ]
        origins = [outputs[:, :0]]
        for origin, flow in self.layout.flows.values():
            last = frames.columns([self.framing.locate(origin).index])
            origins += [
                last.known,
                last.values,
                self._raw(outputs, [_flow_change(self.framing, origin, flow)]),
            ]
        learnt = tuple(items for items, _ in lists if self.layout.is_trained)
        filled = () if learnt else tuple(self._find_filled(frames))
        return Inputs(_joined(parts), _joined(origins), learnt, filled)

    @cached_property
    def example(self) -> Inputs:
        """Of one blank decision, for its shapes."""
        return self(np.zeros((1, self._features.width), np.float32), Signals.unknown(self.framing.width))

    @cached_property
    def width(self) -> int:
        return int(self.example.features.shape[1])

    @cached_property
    def motion_width(self) -> int:
        return 3 * bool(self.layout.speed)

    @property
    def is_motion_remembered(self) -> bool:
        """Whether it takes the past to know how the player is moving."""
        geometry = self._geometry
        names = [
            *geometry.velocity,
            *geometry.facing,
            *([geometry.heading.column] if geometry.heading else []),
        ]
        return not geometry.velocity or any(name.startswith("act.") for name in names)

    @cached_property
    def offset(self) -> int:
        """From a column of `Features` to the same one here."""
        return self.width - self._features.width

    def span(self, outputs: int) -> slice:
        """Other things, lists in brief, and so many of the features after the raw ones."""
        marks = self.layout.landmarks
        return slice(
            self.motion_width + (4 + len(marks.places) if marks else 0),
            self.offset + self.layout.raw + outputs,
        )

    def _raw(self, outputs: Array, wanted: list[Operation]) -> Array:
        return outputs[:, np.array([self._features.start(operation) for operation in wanted])]

    def _numbers(self, frames: Signals, names: tuple[str, ...]) -> Array:
        fields = dict(zip(self._spec.columns("obs"), self._spec.observations, strict=True))
        fields |= zip(self._spec.columns("act"), self._spec.controls, strict=True)
        columns = []
        for name in names:
            column, item = frames.values[:, [self.framing.locate(name).index]], fields[name]
            columns.append(to_number(item, column))
        return _joined(columns)

    def _radians(self, frames: Signals, angle: Angle) -> Array:
        turns = self._numbers(frames, (angle.column,)) / angle.period
        turns = angle.zero / math.tau + angle.sign * turns
        return math.tau * (turns - np.rint(turns))

    def _pose(self, frames: Signals) -> Pose:
        geometry, layout, heading = self._geometry, self.layout, None
        if not (layout.unit or layout.speed or layout.landmarks):
            return Pose(None, None, None, None)
        if geometry.heading:
            radians = self._radians(frames, geometry.heading)
            heading = np.cos(radians), np.sin(radians)
        elif geometry.facing:
            facing = self._numbers(frames, geometry.facing[:2])
            facing = facing / np.sqrt((facing * facing).sum(axis=1, keepdims=True) + 1e-12)
            heading = facing[:, :1], facing[:, 1:]
        position = self._numbers(frames, geometry.position) if geometry.position else zeros(frames.values, 3)
        known = self._known(frames, geometry.position) if geometry.position else zeros(frames.values) + 1
        return Pose(position, heading, geometry.pitch and self._radians(frames, geometry.pitch), known)

    def _viewpoints(self, frames: Signals, pose: Pose) -> list[Pose]:
        """The last is the one that they aim from."""
        views = [pose._replace(heading=None, pitch=None), pose] if self.layout.strafes else [pose]
        if cursor := self.layout.cursor:
            views.append(Pose(self._numbers(frames, cursor), None, None, self._known(frames, cursor)))
        return views

    def _encode_motion(self, outputs: Array, frames: Signals, pose: Pose) -> Iterator[Array]:
        if self.layout.speed:
            steps = _steps(self.framing, self.layout)
            velocity = self._raw(outputs, steps) if steps else self._numbers(frames, self._geometry.velocity)
            yield encode_motion(pose, velocity, self.layout.speed)

    def _encode_place(self, outputs: Array, frames: Signals, pose: Pose) -> Iterator[Array]:
        if (landmarks := self.layout.landmarks) is not None:
            column = self.layout.map_column
            map_code = zeros(frames.values)
            if column is not None:
                map_code = np.where(frames.known[:, [column]] > 0, frames.values[:, [column]], -1)
            moved = self._raw(outputs, drift(self.framing)) if self.layout.drifts else zeros(frames.values, 2)
            yield encode_place(pose, moved, map_code, landmarks) * pose.known

    def _encode_others(self, frames: Signals, pose: Pose) -> Iterator[Array]:
        for name, period in self.layout.angles.items():
            radians = self._radians(frames, Angle(name, period))
            yield _joined([np.cos(radians), np.sin(radians)]) * self._known(frames, (name,))
        for names in self._geometry.others if self.layout.unit else ():
            for view in self._viewpoints(frames, pose):
                seen, _ = encode_positions(view, self._numbers(frames, names)[:, None], self.layout.unit)
                yield seen[:, 0] * (view.known * self._known(frames, names))

    def _known(self, frames: Signals, names: tuple[str, ...]) -> Array:
        return frames.known[:, [self.framing.locate(name).index for name in names[:2]]].min(
            axis=1, keepdims=True
        )

    def _aim(self, outputs: Array, frames: Signals, control: int, part: str, rate: float) -> PointingControl:
        origin, flow = self.layout.flows[control]
        angle = getattr(self._geometry, part, None)
        gain = self.layout.unit if angle is None else angle.sign * angle.period / math.tau
        if rate:
            # Closing an error takes several ticks, so a movement's measure is its own usual size.
            moved = self._numbers(frames, (origin,)) / flow.spread
            return PointingControl(part, gain / rate / flow.spread, np.clip(moved, -1e3, 1e3))
        change = self._raw(outputs, [_flow_change(self.framing, origin, flow)])
        return PointingControl(part, gain / flow.unit, np.clip(change / flow.unit, -1e3, 1e3))

    def _find_filled(self, frames: Signals) -> Iterator[Array]:
        for items in (self._spec.items(target.of) for target in self._spec.targets.values()):
            part = self.framing.lists[self._spec.lists.index(items)]
            flags = frames.values[:, np.arange(part.start, part.stop, 1 + len(items.fields))]
            yield (flags > 0.5).astype(np.float32)

    def _encode_lists(self, outputs: Array, frames: Signals, pose: Pose) -> Iterator[tuple[Array, Array]]:
        aims = [self._aim(outputs, frames, *each) for each in self.layout.aims]
        for encoder, part in zip(self._lists, self.framing.lists, strict=False):
            name, picks = encoder.items.name, []
            for control, target in self._spec.targets.items():
                if target.of == name and self.layout.recent:
                    last_list = self._raw(outputs, _last_list(self.framing, name))
                    picks.append((last_list, frames.values[:, [self.framing.own.start + control]]))
            yield encoder(frames.columns(part), self._viewpoints(frames, pose), self.layout.unit, picks, aims)


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
