"""A mouse that turns the player further or less far than it did. People adapt at once, and so do clones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import TypeVar

import numpy as np

from playalike.clones import operations as op
from playalike.clones.bins import FAVOURITE_SHARE
from playalike.clones.features import Features
from playalike.clones.frames import Framing
from playalike.clones.geometry.tracks import wrap
from playalike.clones.items import to_number
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.operations import Kind, Operation
from playalike.core.plays import Plays
from playalike.core.schema.geometry import Angle, Geometry
from playalike.core.spec import Number, Spec
from playalike.nn.flow import Flow
from playalike.tuning.running.transcript import Transcript

FEWEST_TURNS, LEAST_FIT, LEAST_CHANGE = 100, 0.85, 1.15
AnyModel = TypeVar("AnyModel", bound=StyleModel)


def measure_gains(
    model: StyleModel, logged: Sequence[Transcript], played: Sequence[Transcript]
) -> dict[int, float]:
    """For each control that turns the player otherwise than in the log, what would make up for it."""
    spec, geometry, gains = model.spec, model.spec.geometry or Geometry(), {}
    angles = [each for each in (geometry.heading, geometry.pitch) if each and each.column.startswith("obs.")]
    for (control, (origin, flow)), angle in product(model.layout.flows.items(), angles):
        if origin != spec.columns("act")[control] or flow.period:
            continue
        gain = _measure_rate(spec, logged, control, angle) / _measure_rate(spec, played, control, angle)
        sizes = np.abs(np.concatenate([np.array(each.actions)[:, control] for each in logged]))
        # A stick at full tilt can go no further.
        is_bounded = (sizes == np.nanmax(sizes)).mean() > FAVOURITE_SHARE
        if 0 < gain < 1 / LEAST_CHANGE or (gain > LEAST_CHANGE and not is_bounded):
            gains[control] = gain
    return gains


def _measure_rate(spec: Spec, transcripts: Sequence[Transcript], control: int, angle: Angle) -> float:
    """How far one unit of the control turns the angle, or NaN if that is not what turns it."""
    at, pairs = spec.columns("obs").index(angle.column), [np.empty((0, 2))]
    for each in (each for each in transcripts if each.steps):
        angles = to_number(spec.observations[at], np.array(each.observations)[:, [at]])[:, 0]
        pairs.append(
            np.column_stack([np.array(each.actions)[:-1, control], wrap(np.diff(angles), angle.period)])
        )
    both = np.concatenate(pairs)
    moved, turns = both[np.isfinite(both).all(axis=1) & (both[:, 0] != 0)].T
    if len(moved) < FEWEST_TURNS or (moved @ turns) ** 2 <= LEAST_FIT * (moved @ moved) * (turns @ turns):
        return math.nan
    return float(moved @ turns / (moved @ moved))


def undo_gains(model: StyleModel, plays: Plays, earlier: Mapping[str, float]) -> dict[int, float]:
    """What takes clones that were tuned before back to the units of a log that is from before that."""
    gains = {}
    for name, gain in earlier.items():
        control = model.spec.names("act").index(name)
        ratio = (
            float(np.nanstd(plays.array("act", model.spec)[:, control]))
            / model.layout.flows[control][1].spread
        )
        if abs(math.log(ratio * gain)) < abs(math.log(ratio)):
            gains[control] = 1 / gain
    return gains


def rescale(model: AnyModel, gains: Mapping[int, float]) -> AnyModel:
    """The same clones, with each of these controls in other units."""
    for control, gain in gains.items():
        code, layout = model.code, model.layout
        field, bins, (origin, flow) = model.spec.controls[control], code.bins[control], layout.flows[control]
        assert isinstance(field, Number)
        controls = list(model.spec.controls)
        controls[control] = replace(field, low=gain * field.low, high=gain * field.high)
        code = replace(
            code,
            spec=replace(model.spec, controls=tuple(controls)),
            bins=code.bins | {control: replace(bins, edges=gain * bins.edges, samples=gain * bins.samples)},
        )
        layout = replace(
            layout,
            flows=layout.flows | {control: (origin, _rescale_flow(flow, gain))},
            aims=[(each, part, rate / gain if each == control else rate) for each, part, rate in layout.aims],
        )
        last = op.column(Framing(code).exact.start + control)
        model = replace(
            model, code=code, layout=layout, features=_rescale_features(model.features, last, gain)
        )
    return model


def _rescale_flow(flow: Flow, gain: float) -> Flow:
    sizes = {
        name: gain * getattr(flow, name) for name in ("centre", "spread", "unit", "spring", "noise", "step")
    }
    places = {name: [gain * each for each in getattr(flow, name)] for name in ("cuts", "lows", "highs")}
    return Flow.from_json(flow.to_json() | sizes | places)


def _rescale_features(features: Features, last: Operation, gain: float) -> Features:
    """The control's last value and change reach the network only through a scale."""

    @cache
    def rescaled(operation: Operation) -> Operation:
        if operation.kind == Kind.SCALE and operation.inputs[0] in (last, op.change(last)):
            return op.scale(operation.inputs[0], *(gain * number for number in operation.numbers))
        return replace(operation, inputs=tuple(map(rescaled, operation.inputs)))

    return Features(map(rescaled, features.operations))
