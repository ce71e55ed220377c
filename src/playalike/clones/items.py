"""The features of each item of an observed list. No id and no place in the list is among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from playalike.core.spec import Choice, Items, Number
from playalike.nn.geometry import FINE, Pose, encode_positions
from playalike.nn.layers import Array, squash
from playalike.nn.signals import Signals
from playalike.nn.tracing import entries

MOST_VALUES, MOST_WHOLE_NUMBERS = 128, 16
"""A choice with more values shares its columns among them. Fewer whole numbers are categories too."""

FAR = 1e9


@dataclass(frozen=True)
class ItemEncoder:
    items: Items
    scales: list[list[float]]
    position: tuple[str, ...]
    """The fields that say where an item is."""

    def __call__(
        self, listed: Signals, pose: Pose, unit: float, picks: Sequence[tuple[Array, Array]]
    ) -> tuple[Array, Array]:
        """The items as `encode_set` takes them, and the list in brief: its length and its nearest item.

        Each of `picks` is the list at the last decision, and the target that a control then picked.
        """
        values, known = map(self._by_slot, listed)
        filled = (values[:, :, :1] > 0.5).astype(np.float32)
        parts, nearest = [filled, *self._encode_fields(values, known)], filled
        if self.position:
            seen, distance = encode_positions(pose, self._locate(values), unit)
            at = 1 + [item.name for item in self.items.fields].index(self.position[0])
            placed = filled * known[:, :, at : at + 1]
            distance = np.where(placed > 0, distance, FAR)
            nearest = filled * (distance <= distance.min(axis=1, keepdims=True))
            parts += [seen * placed, nearest]
        parts += [self._match(values, filled, *pick) for pick in picks]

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

    def _locate(self, values: Array) -> Array:
        names, axes = [item.name for item in self.items.fields], []
        for at in map(names.index, self.position):
            item, value = self.items.fields[at], values[:, :, at + 1 : at + 2]
            axes.append(
                value if isinstance(item, Number) else entries(np.array(item.values, np.float32), value)
            )
        return np.concatenate(axes, axis=2)

    def _match(self, values: Array, filled: Array, last_list: Array, level: Array) -> Array:
        """Which item is most like the last target, and how like it. That follows a thing without its id."""
        picked = level == np.arange(1, self.items.slots + 1)
        target = (self._by_slot(last_list) * picked[:, :, None]).sum(axis=1, keepdims=True)
        spreads = np.array([1, *(spread for _, spread in self.scales)], np.float32)
        gaps = np.minimum(np.abs(values - target) / spreads, 1).sum(axis=2, keepdims=True) + FAR * (
            1 - filled
        )
        likeness = np.concatenate([gaps <= gaps.min(axis=1, keepdims=True), np.exp(-4 * gaps)], axis=2)
        return likeness * (level > 0)[:, :, None]
