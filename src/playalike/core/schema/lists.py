"""Packs the items of lists into slots, in an order that depends only on their values.

These functions take all items of many rows at once: `rows` has each item's row, in rising order,
and `codes` its fields in the array form.
"""

import numpy as np

from playalike.core.arrays import Floats, Ints

FEWEST_SLOTS = 16
MOST_SLOTS = 64
LEFT_OUT = -1


def count_slots(longest: int) -> int:
    """Leaves room for lists twice as long as any in the log."""
    return min(max(2 * longest, FEWEST_SLOTS), MOST_SLOTS)


def assign_slots(rows: Ints, codes: Floats, slots: int, distances: Floats | None = None) -> Ints:
    """Each item's slot. Where there are too many, the farthest or else the last are `LEFT_OUT`."""
    order = np.lexsort((*codes.T[::-1], rows))
    if distances is not None:
        # The sort is stable, so items at one distance stay in the order of their values.
        nearest = np.lexsort((distances[order], rows[order]))
        order = order[np.sort(nearest[rank_within(rows[order]) < slots])]
    ranks = rank_within(rows[order])
    assigned = np.full(len(rows), LEFT_OUT)
    assigned[order] = np.where(ranks < slots, ranks, LEFT_OUT)
    return assigned


def pack(rows: Ints, codes: Floats, assigned: Ints, height: int, slots: int) -> Floats:
    """[height, slots, 1 + fields]. The first column says whether a slot is filled."""
    packed = np.full((height, slots, 1 + codes.shape[1]), np.nan, np.float32)
    packed[:, :, 0] = 0
    kept = assigned != LEFT_OUT
    packed[rows[kept], assigned[kept], 0] = 1
    # Adding zero turns -0.0 into 0.0, which the sort does not tell apart.
    packed[rows[kept], assigned[kept], 1:] = codes[kept] + 0.0
    return packed


def first_alike(rows: Ints, codes: Floats, assigned: Ints) -> Ints:
    """For each item, the first slot with the same values. Only ids tell such items apart."""
    kept = np.flatnonzero(assigned != LEFT_OUT)
    order = kept[np.lexsort((assigned[kept], rows[kept]))]
    values = np.nan_to_num(codes[order], nan=np.inf)
    differs = np.ones(len(order), bool)
    differs[1:] = (np.diff(rows[order]) != 0) | (values[1:] != values[:-1]).any(axis=1)
    first = assigned.copy()
    first[order] = assigned[order][differs][np.cumsum(differs) - 1]
    return first


def rank_within(rows: Ints) -> Ints:
    """Each item's place among those of its row."""
    return np.arange(len(rows)) - np.searchsorted(rows, rows)
