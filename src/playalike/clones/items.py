"""The features of each item of an observed list. No id and no place in the list is among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from playalike.core.spec import Choice, Field, Items
from playalike.nn.geometry import FINE, Pose, encode_positions, measure_aim
from playalike.nn.layers import Array, squash
from playalike.nn.signals import Signals
from playalike.nn.tracing import entries

MOST_VALUES, MOST_WHOLE_NUMBERS = 128, 16
"""A choice with more values shares its columns among them. Fewer whole numbers are categories too."""

FAR = 1e9
ERROR_UNITS = 16.0
"""An error in aim is shown in units of so many usual changes."""


class PointingControl(NamedTuple):
    """A control that points at things."""

    part: str
    gain: float
    """From what `measure_aim` gives to the control's usual changes."""

    change: Array
    """Its last, in the same measure."""


def _encode_errors(errors: list[Array], aims: Sequence[PointingControl]) -> list[Array]:
    """How far the controls are from each thing, and whether they are moving towards it."""
    error = np.concatenate(errors, axis=2)
    change = np.concatenate([aim.change for aim in aims], axis=1)[:, None]
    distance, speed = (np.sqrt((x * x).sum(axis=2, keepdims=True) + 0.01) for x in (error, change))
    approach = (error * change).sum(axis=2, keepdims=True) / (distance * speed)
    return [squash(np, error) / 2, squash(np, distance) - 2, approach, np.exp(8 * (approach - 1))]


def to_number(field: Field, codes: Array) -> Array:
    """A coordinate with few values may have been read as a choice."""
    return entries(np.array(field.values, np.float32), codes) if isinstance(field, Choice) else codes


@dataclass(frozen=True)
class ItemEncoder:
    items: Items
    scales: list[list[float]]
    position: tuple[str, ...]
    """The fields that say where an item is."""

    def __call__(
        self,
        listed: Signals,
        poses: list[Pose],
        unit: float,
        picks: Sequence[tuple[Array, Array]],
        aims: Sequence[PointingControl],
    ) -> tuple[Array, Array]:
        """The items as `encode_set` takes them, and the list in brief: its length and its nearest item.

        Each of `picks` is the list at the last decision, and the target that a control then picked.
        """
        values, known = map(self._by_slot, listed)
        filled = (values[:, :, :1] > 0.5).astype(np.float32)
        parts, nearest = [filled, *self._encode_fields(values, known)], filled
        errors: list[Array] = []
        if self.position:
            fields = self.items.fields
            axes = [[item.name for item in fields].index(name) for name in self.position]
            places = [to_number(fields[axis], values[:, :, [1 + axis]]) for axis in axes]
            for pose in poses:
                seen, distance = encode_positions(pose, np.concatenate(places, axis=2), unit)
                placed = filled * known[:, :, [1 + axes[0]]] * pose.known[:, :, None]
                distance = np.where(placed > 0, distance, FAR)
                nearest = filled * (distance <= distance.min(axis=1, keepdims=True))
                parts += [seen * placed, nearest]
            errors = [
                aim.gain * measure_aim(poses[-1], np.concatenate(places, axis=2), unit, aim.part) * placed
                for aim in aims
            ]
            parts += _encode_errors(errors, aims) if aims else []
        parts += [self._match(values, filled, *pick) for pick in picks]
        # Last, where a flow finds them again.
        parts += [np.clip(error / ERROR_UNITS, -4, 4) for error in errors]

        items = np.concatenate(parts, axis=2) * filled
        typical = (items * nearest).sum(axis=1) / np.maximum(nearest.sum(axis=1), 1)
        return items, np.concatenate([squash(np, filled.sum(axis=1) / 2), typical], axis=1)

    def _by_slot(self, flat: Array) -> Array:
        return flat.reshape(-1, self.items.slots, 1 + len(self.items.fields))

    def _encode_fields(self, values: Array, known: Array) -> Iterator[Array]:
        for at, (item, (centre, spread)) in enumerate(zip(self.items.fields, self.scales, strict=True), 1):
            value, is_known = values[:, :, at : at + 1], known[:, :, at : at + 1]
            if isinstance(item, Choice):
                shared = value - MOST_VALUES * np.floor(value / MOST_VALUES)
                yield (shared == np.arange(min(len(item.values), MOST_VALUES))) * is_known
                continue
            yield squash(np, (value - centre) / spread) * is_known
            if item.whole and item.high - item.low < MOST_WHOLE_NUMBERS:
                yield (value == np.arange(item.low, item.high + 1)) * is_known
            elif item.low < 0 < item.high and item.name not in self.position:
                yield squash(np, value * (FINE / spread)) / 3

    def _match(self, values: Array, filled: Array, last_list: Array, level: Array) -> Array:
        """Which item is most like the last target, and how like it. That follows a thing without its id."""
        picked = level == np.arange(1, self.items.slots + 1)
        target = (self._by_slot(last_list) * picked[:, :, None]).sum(axis=1, keepdims=True)
        spreads = np.array([1, *(spread for _, spread in self.scales)], np.float32)
        gaps = np.minimum(np.abs(values - target) / spreads, 1).sum(axis=2, keepdims=True)
        gaps = gaps + FAR * (1 - filled)
        likeness = np.concatenate([gaps <= gaps.min(axis=1, keepdims=True), np.exp(-4 * gaps)], axis=2)
        return likeness * (level > 0)[:, :, None]
