"""Classification trees that split only where the evidence pays for it, and know what they never saw.

A game's rule looks at a few fields and is exact, which a tree can be after a handful of examples.
A split is worth its Dirichlet-multinomial marginal likelihood, less the nats that it takes to describe.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.jit import compiled, inlined, lean

Bytes = NDArray[np.uint8]

PRIOR = 0.5
"""In rows, shared among the classes."""
SPLIT_COST, NEW_FEATURE_COST = 1.0, 3.0
"""In nats. The second keeps a small node from taking whatever happens to separate its rows."""
MOST_NODES, MOST_BINS = 4095, 256
CLASSES_TO_SORT_BY = 3
LEAF = ORDERED = -1
LEFT, RIGHT, UNSEEN = 0, 1, 2
"""`UNSEEN` is added to the side of a level that no row had at that node."""

NODE = np.dtype([("feature", "i4"), ("left", "i4"), ("threshold", "f4"), ("sides", "i4")])
"""The right child follows the left. A leaf's `left` is its number; `sides` is where a choice's start."""


class Binned(NamedTuple):
    """Features as small numbers, with 0 for unknown."""

    bins: Bytes
    """[features, rows]"""
    sizes: Ints
    is_ordered: Bools
    weights: Floats
    """A factor on each feature's gains."""


class Tree(NamedTuple):
    """Arrays by node. Children come after their parent."""

    features: Ints
    lefts: Ints
    sides: Bytes
    """[nodes, bins]"""
    counts: Ints
    """[nodes, classes]"""
    gains: Floats


class _Evidence(NamedTuple):
    """The terms of the marginal likelihood, by number of rows."""

    by_class: Floats
    by_node: Floats
    classes: int


class _Scratch(NamedTuple):
    """Room for `_split` to work in."""

    left: Ints
    """[classes]"""
    levels: Ints
    sizes: Ints
    sides: Bytes


def grow_tree(data: Binned, candidates: Ints, classes: Bytes, rows: Ints, rng: np.random.Generator) -> Tree:
    """Class 0 is for "nothing happens", which is where a level that was never seen is sent."""
    count, numbers = int(classes.max(initial=0)) + 1, np.arange(len(rows) + 1)
    by_class, by_node = (gammaln(numbers + prior) - gammaln(prior) for prior in (PRIOR / count, PRIOR))
    order, uniform = rng.permutation(candidates), rng.random(MOST_NODES)
    return _grow(data, order, classes, rows.astype(np.int64), _Evidence(by_class, by_node, count), uniform)


@compiled
def _grow(
    data: Binned, candidates: Ints, classes: Bytes, rows: Ints, evidence: _Evidence, uniform: Floats
) -> Tree:
    """Breadth first, so that the large nodes choose which features are in use. Reorders `rows`."""
    (bins, sizes, is_ordered, weights), count = data, evidence.classes
    features, lefts = np.full(MOST_NODES, LEAF), np.zeros(MOST_NODES, np.int64)
    sides, gains = np.zeros((MOST_NODES, MOST_BINS), np.uint8), np.zeros(MOST_NODES)
    counts, spans = np.zeros((MOST_NODES, count), np.int64), np.zeros((MOST_NODES, 2), np.int64)
    histogram, room = np.zeros((MOST_BINS, count), np.int32), np.zeros((2, MOST_BINS), np.int64)
    scratch = _Scratch(np.zeros(count, np.int64), room[0], room[1], np.zeros(MOST_BINS, np.uint8))
    labels, spare, is_used = np.empty(len(rows), np.uint8), np.empty_like(rows), np.zeros(len(bins), np.bool_)
    spans[0, 1], made, node = len(rows), 1, -1
    while node + 1 < made:
        node += 1
        own, totals = rows[spans[node, 0] : spans[node, 1]], counts[node]
        for at, row in enumerate(own):
            labels[at] = classes[row]
            totals[classes[row]] += 1
        if totals.max() == len(own) or made + 2 > MOST_NODES:
            continue
        commonest = np.argsort(-totals)[: min(CLASSES_TO_SORT_BY, np.count_nonzero(totals) - 1)]
        for feature in candidates:
            column, table = bins[feature], histogram[: sizes[feature]]
            table[:] = 0
            for at, row in enumerate(own):
                table[column[row], labels[at]] += 1
            for turn in range(1 if is_ordered[feature] else len(commonest)):
                by = ORDERED if is_ordered[feature] else commonest[turn]
                gain = _split(table, totals, by, evidence, uniform[node], scratch)
                gain = gain * weights[feature] - SPLIT_COST - NEW_FEATURE_COST * (not is_used[feature])
                if gain > gains[node]:
                    gains[node], features[node] = gain, feature
                    sides[node] = scratch.sides
        if features[node] == LEAF:
            continue
        left = _partition(own, bins[features[node]], sides[node], spare)
        spans[made, 0], spans[made + 1, 1] = spans[node]
        spans[made, 1] = spans[made + 1, 0] = spans[node, 0] + left
        is_used[features[node]], lefts[node] = True, made
        made += 2
    return Tree(features[:made], lefts[:made], sides[:made], counts[:made], gains[:made])


@compiled
def _partition(rows: Ints, column: Bytes, sides: Bytes, spare: Ints) -> int:
    """Puts the rows that go left first, keeping their order, and counts them."""
    left = right = 0
    for row in rows:
        if sides[column[row]] == LEFT:
            rows[left] = row
            left += 1
        else:
            spare[right] = row
            right += 1
    rows[left:] = spare[:right]
    return left


@lean
def _split(
    table: Ints, totals: Ints, by: int, evidence: _Evidence, uniform: float, scratch: _Scratch
) -> float:
    """The best cut of the bins, in their own order or by their share of one class. Fills in the `sides`."""
    (by_class, by_node, _), (left, levels, sizes, sides), present = evidence, scratch, 0
    for level in range(len(table)):
        sizes[level] = table[level].sum()
        if sizes[level]:
            levels[present] = level
            present += 1
    if by != ORDERED:
        for end in range(1, present):
            for at in range(end, 0, -1):
                first, second = levels[at - 1], levels[at]
                if table[first, by] * sizes[second] <= table[second, by] * sizes[first]:
                    break
                levels[at - 1], levels[at] = second, first
    left[:] = 0
    rows, passed, fit, best, cut, calm = totals.sum(), 0, 0.0, 0.0, 0, LEFT
    ways = 0.0 if by != ORDERED else math.log(max(present - 1, 1))
    for taken in range(1, present):
        level = levels[taken - 1]
        for kind in range(len(totals)):
            moved = table[level, kind]
            if moved:
                was, rest = left[kind], totals[kind] - left[kind]
                fit += by_class[was + moved] - by_class[was] + by_class[rest - moved] - by_class[rest]
                left[kind] += moved
        passed += sizes[level]
        if by != ORDERED:
            ways += math.log((present - taken + 1) / taken)
        gain = fit + by_node[rows] - by_node[passed] - by_node[rows - passed] - ways
        if gain > best:
            best, cut = gain, taken
            calm = LEFT if left[0] * rows > totals[0] * passed else RIGHT
    if cut and by == ORDERED:
        # Anywhere in the gap would do, so trees disagree about what falls into it.
        first = levels[cut - 1] + 1 + int(uniform * (levels[cut] - levels[cut - 1]))
        sides[:first], sides[first:] = LEFT, RIGHT
    elif cut:
        sides[:] = UNSEEN + calm
        for at in range(present):
            sides[levels[at]] = LEFT if at < cut else RIGHT
    return best


@inlined
def find_leaf(nodes: Records, sides: Bytes, root: int, features: Floats) -> tuple[int, bool]:
    """Its number, and whether the way there passed a level that was never seen."""
    node, is_new = nodes[root], False
    while node.feature != LEAF:
        value = features[node.feature]
        if node.sides == ORDERED:
            side = int(value >= node.threshold)
        else:
            side = int(sides[node.sides + (int(min(value + 1, MOST_BINS - 1)) if value >= 0 else 0)])
        is_new |= side >= UNSEEN
        node = nodes[node.left + side % UNSEEN]
    return node.left, is_new
