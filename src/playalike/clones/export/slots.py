"""Between the slots in which a game passes a list and those in which a clone learnt it.

A clone numbers its targets by an order that depends only on the items' fields. Its later controls and
its memory see that number, so a list that is picked from is sorted inside the graph.
"""

import numpy as np

from playalike.core.spec import LARGEST_NUMBER, Items
from playalike.nn.layers import Array
from playalike.nn.signals import Signals


class SortedList:
    """One list at one decision. A *level* is a target: 0 for none, or a slot plus 1."""

    def __init__(self, items: Items, listed: Signals) -> None:
        values, known = (part.reshape(-1, items.slots, 1 + len(items.fields)) for part in listed)
        self._filled, self._ranks = values[:, :, 0], _rank(values, known)
        self._order = (self._ranks[:, None] == np.arange(items.slots)[:, None]).argmax(axis=2)
        self.signals = Signals(
            *(
                np.take_along_axis(part, self._order[:, :, None], axis=1).reshape(-1, items.width)
                for part in (values, known)
            )
        )
        self.levels = (self._ranks + 1) * self._filled
        """The clone's level for each of the game's slots."""

    def sort_mask(self, allowed: Array) -> Array:
        """By the clone's levels. As in a mask made from ids, any limit rules out the empty slots."""
        slots = np.where(self._filled, allowed[:, 1:], allowed.all(axis=1, keepdims=True))
        return np.concatenate([allowed[:, :1], np.take_along_axis(slots, self._order, axis=1)], axis=1)

    def unsort_level(self, level: Array) -> Array:
        return ((self.levels == level) * self._filled) @ np.arange(1, self.levels.shape[1] + 1)[:, None]

    def unsort_shares(self, shares: Array) -> Array:
        slots = np.take_along_axis(shares[:, 1:], self._ranks, axis=1)
        none = shares[:, :1] + (slots * (1 - self._filled)).sum(axis=1, keepdims=True)
        return np.concatenate([none, slots * self._filled], axis=1)


def sort_level(level: Signals, levels: Array) -> Signals:
    """From the game's level to the clone's, given the `levels` of the list that it was picked from."""
    picked = level.values == np.arange(1, levels.shape[1] + 1)
    return Signals((levels * picked).sum(axis=1, keepdims=True), level.known)


def _rank(values: Array, known: Array) -> Array:
    """Each slot's place in the order of `assign_slots`, found by counting, since a graph cannot sort."""
    slots = np.arange(values.shape[1])
    keys = np.concatenate([-values[:, :, :1], np.where(known, values, LARGEST_NUMBER)[:, :, 1:]], axis=2)
    is_after: Array = slots[:, None] > slots
    for field in reversed(range(keys.shape[2])):
        own, other = keys[:, :, field, None], keys[:, None, :, field]
        is_after = np.where(own == other, is_after, own > other)
    return is_after.sum(axis=2)
