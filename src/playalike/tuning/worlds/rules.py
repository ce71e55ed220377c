"""A rule says what becomes of one column: it stays, shifts by so much, or jumps to a value.

A number that follows others, as a position does a velocity, has a linear part, and its shift is
what is left over. A few trees give the chance of each outcome, and where they differ the rule is in doubt.
"""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.linear_model import OrthogonalMatchingPursuit

from playalike._util.parallel import parallel_map
from playalike.clones.bins import SAMPLES_PER_BIN, Bins
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.jit import compiled, inlined
from playalike.tuning.worlds import trees
from playalike.tuning.worlds.trees import LEAF, MOST_BINS, NODE, ORDERED, Binned, Bytes, Tree, grow_tree

TREES, SHARE_LEARNT, STRETCH = 5, 0.8, 32
"""Each tree leaves out other stretches of the play."""
MOST_FEATURES, MOST_OUTCOMES, MOST_CHOICES = 32, 12, 64
MOST_EXCEPTIONS = 25_000
HISTORY_WEIGHT = 0.8
"""Players' habits make the past look like a cause, so it is used only where it is clearly better."""
USUAL_DOUBT = 0.95
"""Chance makes trees differ too. Doubt starts where they differ more than on this share of the log."""
MOST_USUAL_DOUBT, DOUBT_ROWS = 0.9, 2000
MOST_TERMS, LINEAR_ROWS, LEAST_LINEAR_GAIN = 6, 6000, 0.25
SURE = 0.9
STAYS, SHIFTS, JUMPS = range(3)
NOBODY = -1


class Feature(NamedTuple):
    size: int = 0
    """Its levels, or 0 for a number."""
    is_history: bool = False


class Range(NamedTuple):
    """Of a column's values."""

    is_choice: bool = False
    period: float = 0.0


CHOICE = Range(is_choice=True)


class RuleTargets(NamedTuple):
    """What a rule is to give in each row of a table."""

    current: Floats
    """NaN where the column has no value to go on from."""
    following: Floats
    span: Range


@dataclass(frozen=True)
class RuleData:
    """What rules learn from, with rows in the order of play."""

    values: Floats
    binned: Binned
    edges: list[Floats]

    @classmethod
    def of(cls, values: Floats, features: list[Feature]) -> Self:
        def bin_column(at: int) -> tuple[Bytes, Floats]:
            column = np.ascontiguousarray(values[:, at])
            known = ~np.isnan(column)
            is_ordered = not features[at].size and known.any()
            edges = Bins.fit(column[known]).edges if is_ordered else np.empty(0, np.float32)
            levels = np.searchsorted(edges, column, "right") if is_ordered else column
            return np.where(known, np.minimum(levels + 1, MOST_BINS - 1), 0).astype(np.uint8), edges

        bins, edges = zip(*parallel_map(bin_column, range(len(features))), strict=True)
        sizes, is_history = np.array(features, np.int64).T
        stacked, weights = np.stack(bins), np.where(is_history, HISTORY_WEIGHT, 1.0)
        binned = Binned(stacked, stacked.max(axis=1, initial=0).astype(np.int64) + 1, sizes == 0, weights)
        return cls(values, binned, list(edges))

    def extend(self, width: int, values: Floats, features: list[Feature]) -> "RuleData":
        """Its first `width` columns, and then these."""
        more = RuleData.of(values, features)
        parts: list[Any] = [
            np.concatenate([a[:width], b]) for a, b in zip(self.binned, more.binned, strict=True)
        ]
        binned = Binned(*parts)
        return RuleData(np.hstack([self.values[:, :width], values]), binned, self.edges[:width] + more.edges)


class Draft(NamedTuple):
    """Rows of a table that rules are filling in, with the largest doubt so far in each."""

    values: Floats
    doubts: Floats

    @classmethod
    def of(cls, *known: Floats | Bools, blank: int) -> "Draft":
        """These columns, and room for so many to be drawn."""
        rows, width = len(known[0]), sum(part.shape[1] for part in known)
        values = np.full((rows, width + 2 * blank), np.nan, np.float32)
        np.concatenate(known, axis=1, out=values[:, :width])
        return cls(values, np.zeros(rows, np.float32))


class Copies(NamedTuple):
    """Where a column is another seat's too, so that it is drawn only once."""

    rows: Ints
    """[rows, seats]: the row of each seat in the same match, or `NOBODY`."""
    seats: Ints
    """Each row's own."""
    sources: Ints
    """[seats, 2]: the seat that each copies from, or `NOBODY`, and the feature that has the value."""


NO_COPIES = Copies(np.empty((0, 0), np.int64), np.empty(0, np.int64), np.empty((0, 2), np.int64))


class Rule(NamedTuple):
    nodes: Records
    sides: Bytes
    roots: Ints
    chances: Floats
    """[leaves, outcomes]"""
    kinds: Ints
    amounts: Floats
    """[outcomes, samples]: recorded shifts, or values that were jumped to."""
    terms: Ints
    slopes: Floats
    low: float
    high: float
    period: float
    is_whole: bool
    usual_doubt: float = 0.0

    def draw_one(self, features: Floats, current: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """For each row the next value, and its doubt."""
        draft = Draft.of(features, blank=1)
        self.draw(draft, np.arange(len(features)), current, features.shape[1], rng)
        return draft.values[:, -2], draft.doubts

    def draw(
        self,
        draft: Draft,
        rows: Ints,
        current: Floats,
        into: int,
        rng: np.random.Generator,
        copies: Copies = NO_COPIES,
    ) -> None:
        """In these rows, write the next value at `into` and its change after it. One already there stands."""
        _draw(self, draft, rows, current, into, copies, rng.random((len(rows), 2)))


def fit_rule(
    table: RuleData, allowed: Bools, rows: Ints, wanted: RuleTargets, rng: np.random.Generator
) -> Rule:
    """From these rows and features."""
    span, current, following = wanted.span, wanted.current[rows], wanted.following[rows]
    candidates = np.flatnonzero(allowed & (table.binned.sizes > 1))
    known = following[~np.isnan(following)]
    is_whole, changes = not (known % 1).any(), change_of(current, following, span.period)
    numbers = candidates[table.binned.is_ordered[candidates] & (not span.is_choice)]
    terms, slopes = _fit_line(table, numbers, rows, changes, rng)
    line = np.nan_to_num(table.values[np.ix_(rows, terms)]) @ slopes
    shifts = changes - (np.rint(line) if is_whole else line)
    classes = np.zeros(len(table.values), np.uint8)
    classes[rows], kinds, amounts = _sort_outcomes(current, following, shifts, span, len(terms) > 0)

    # The work grows with the exceptions, and where there are so many, more would add little.
    if (exceptions := len(rows) - np.bincount(classes[rows], minlength=1).max()) > MOST_EXCEPTIONS:
        rows = rows[rng.random(len(rows)) < MOST_EXCEPTIONS / exceptions]
    packed = _pack(_grow_forest(table.binned, candidates, classes, rows, rng), table, len(kinds))
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    rule = Rule(*packed, kinds, amounts, terms, slopes, low, high, float(span.period), is_whole)
    tried = rng.permutation(rows)[:DOUBT_ROWS]
    doubts = rule.draw_one(table.values[tried], wanted.current[tried], rng)[1]
    usual_doubt = float(np.quantile(doubts, USUAL_DOUBT)) if len(rows) else 0.0
    return rule._replace(usual_doubt=min(usual_doubt, MOST_USUAL_DOUBT))


def _grow_forest(
    binned: Binned, candidates: Ints, classes: Bytes, rows: Ints, rng: np.random.Generator
) -> list[Tree]:
    """A first tree on everything finds the few features that the rule is about."""
    pilot = grow_tree(binned, candidates, classes, rows, rng)
    splits = pilot.features != LEAF
    gains = np.bincount(pilot.features[splits], pilot.gains[splits], len(binned.bins))
    best = np.argsort(-gains, kind="stable")[: min(MOST_FEATURES, np.count_nonzero(gains))]
    stretches = np.arange(len(rows)) // min(STRETCH, len(rows) // 100 + 1)
    uniforms = rng.random(len(rows))[stretches]
    if not len(best):
        return [pilot]
    shares = (rows[(uniforms + tree / TREES) % 1 < SHARE_LEARNT] for tree in range(TREES))
    return [grow_tree(binned, best, classes, share, rng) for share in shares]


def describe_drawn(sizes: Iterable[int]) -> list[Feature]:
    """The columns that rules write: for each, a value with so many levels and then its change."""
    return [each for size in sizes for each in (Feature(size), Feature())]


def change_of(current: Floats, following: Floats, period: float) -> Floats:
    """The short way round, and from 0 where there was no value."""
    change = following - np.nan_to_num(current)
    return (change + period / 2) % period - period / 2 if period else change


def _fit_line(
    table: RuleData, candidates: Ints, rows: Ints, changes: Floats, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """A few terms by least trimmed squares, since a respawn or a wall is no part of the line."""
    moved = rng.permutation(np.flatnonzero(np.abs(changes) > 0))[:LINEAR_ROWS]
    wanted, nothing = changes[moved].astype(np.float64), (np.empty(0, np.int64), np.empty(0, np.float32))
    if len(np.unique(wanted)) <= MOST_OUTCOMES or not len(candidates):
        return nothing
    given = np.nan_to_num(table.values[np.ix_(rows[moved], candidates)]).astype(np.float64)
    errors = spread_alone = np.abs(wanted - np.median(wanted))
    for share in (0.95, 0.9, 0.85):
        kept = errors <= np.quantile(errors, share)
        scales = np.linalg.norm(given[kept], axis=0) + 1e-12
        pursuit = OrthogonalMatchingPursuit(
            n_nonzero_coefs=min(MOST_TERMS, len(candidates)), fit_intercept=False
        )
        with warnings.catch_warnings():
            # It says so when fewer terms are already exact.
            warnings.simplefilter("ignore", RuntimeWarning)
            slopes = pursuit.fit(given[kept] / scales, wanted[kept]).coef_ / scales
        slopes *= np.abs(slopes * scales) > 1e-3 * np.linalg.norm(wanted[kept])
        errors = np.abs(wanted - given @ slopes)
    if np.quantile(errors, 0.75) > (1 - LEAST_LINEAR_GAIN) * np.quantile(spread_alone, 0.75):
        return nothing
    return candidates[slopes != 0], slopes[slopes != 0].astype(np.float32)


def _sort_outcomes(
    current: Floats, following: Floats, shifts: Floats, span: Range, has_line: bool
) -> tuple[Bytes, Ints, Floats]:
    """Each row's outcome, and each outcome's kind and amounts. The first two are staying and unknown."""
    stays = (following == current) & ~(has_line & (shifts == 0))
    changed = ~stays & ~np.isnan(following)
    # A value that many changes end at, such as a full clip, is jumped to from wherever it was.
    jumps = changed & (span.is_choice | (np.isnan(current) & (not has_line)))
    if (open_ := changed & ~jumps).any():
        ends, steps = (_count_alike(values[open_]) for values in (following, shifts))
        jumps[open_] = (ends > steps) & (ends >= max(3, 0.02 * open_.sum()))
    classes = np.isnan(following).astype(np.uint8)
    kinds, amounts = [STAYS, JUMPS], [np.zeros(SAMPLES_PER_BIN), np.full(SAMPLES_PER_BIN, np.nan)]
    for kind, rows, values in ((JUMPS, jumps, following), (SHIFTS, changed & ~jumps, shifts)):
        if rows.any():
            bins = Bins.fit(
                values[rows],
                MOST_CHOICES if span.is_choice else MOST_OUTCOMES,
                exact_up_to=MOST_CHOICES if span.is_choice else 2 * MOST_OUTCOMES,
            )
            classes[rows] = len(kinds) + bins.levels(values[rows])
            kinds += [kind] * len(bins)
            amounts += list(bins.samples)
    return classes, np.array(kinds), np.array(amounts, np.float32)


def _count_alike(values: Floats) -> Ints:
    _, groups, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[groups]


def _pack(forest: list[Tree], table: RuleData, outcomes: int) -> tuple[Records, Bytes, Ints, Floats]:
    """The trees in one array, to be walked on the features themselves and not on their bins."""
    sizes = [len(tree.features) for tree in forest]
    roots = np.cumsum(sizes) - sizes
    features, lefts, sides, counts, _ = map(np.concatenate, zip(*forest, strict=True))
    is_leaf = features == LEAF
    is_choice = ~is_leaf & ~table.binned.is_ordered[features]
    nodes = np.zeros(len(features), NODE)
    nodes["feature"] = features
    nodes["left"] = np.where(is_leaf, np.cumsum(is_leaf) - 1, lefts + np.repeat(roots, sizes))
    nodes["sides"] = np.where(is_choice, MOST_BINS * (np.cumsum(is_choice) - 1), ORDERED)
    for node in np.flatnonzero(~is_leaf & ~is_choice):
        first = np.argmax(sides[node] == trees.RIGHT)
        nodes["threshold"][node] = table.edges[features[node]][first - 2] if first > 1 else -np.inf
    counts = np.pad(counts[is_leaf], ((0, 0), (0, outcomes - counts.shape[1])))
    # One exception to a sure thing had a cause that was not found, and must not come about by chance.
    totals = counts.sum(axis=1, keepdims=True)
    counts[(counts == 1) & (counts.max(axis=1, keepdims=True) >= SURE * totals) & (totals > 1)] = 0
    chances = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return nodes, sides[is_choice].ravel(), roots, chances.astype(np.float32)


@compiled
def _draw(
    rule: Rule, draft: Draft, rows: Ints, current: Floats, into: int, copies: Copies, uniforms: Floats
) -> None:
    values, doubts = draft
    leaves, period = np.empty(len(rule.roots), np.int64), rule.period
    for at, row in enumerate(rows):
        own, start = values[row], 0.0 if math.isnan(current[row]) else current[row]
        seat = copies.sources[copies.seats[row], 0] if len(copies.sources) else NOBODY
        if seat != NOBODY and copies.rows[row, seat] != NOBODY:
            value = values[copies.rows[row, seat], copies.sources[copies.seats[row], 1]]
        elif not math.isnan(own[into]):
            value = own[into]
        else:
            leaf, doubt = _consult_trees(rule, own, leaves)
            doubts[row] = max(doubts[row], doubt)
            outcome = _pick(rule.chances[leaf], uniforms[at, 0])
            value = rule.amounts[outcome, int(uniforms[at, 1] * SAMPLES_PER_BIN)]
            if rule.kinds[outcome] == STAYS:
                value = current[row]
            elif rule.kinds[outcome] == SHIFTS:
                value = _shift(rule, own, start, value)
        change = value - start
        own[into], own[into + 1] = value, (change + period / 2) % period - period / 2 if period else change


@inlined
def _consult_trees(rule: Rule, features: Floats, leaves: Ints) -> tuple[int, float]:
    """The leaf to go by, and the doubt beyond the usual. `leaves` is room for one from each tree."""
    strangers = 0
    for tree, root in enumerate(rule.roots):
        leaves[tree], is_new = trees.find_leaf(rule.nodes, rule.sides, root, features)
        strangers += is_new
    leaf, doubt = _find_medoid(rule.chances, leaves)
    return leaf, (max(doubt, strangers / len(leaves) / 2) - rule.usual_doubt) / (1 - rule.usual_doubt)


@inlined
def _pick(chances: Floats, uniform: float) -> int:
    picked = 0
    for outcome, chance in enumerate(chances):
        if chance and uniform >= 0:
            picked, uniform = outcome, uniform - chance
    return picked


@inlined
def _shift(rule: Rule, features: Floats, start: float, amount: float) -> float:
    """By the linear part and so much more, within the values that the log has."""
    line = 0.0
    for at, term in enumerate(rule.terms):
        line += 0.0 if math.isnan(features[term]) else rule.slopes[at] * features[term]
    value = amount + (start + (np.rint(line) if rule.is_whole else line))
    if rule.period:
        value = rule.low + (value - rule.low) % rule.period
    return min(max(value, rule.low), rule.high)


@inlined
def _find_medoid(chances: Floats, leaves: Ints) -> tuple[int, float]:
    """The leaf that is most like the rest, so that a lone tree's mistake never happens, and how unlike."""
    best, least = leaves[0], np.inf
    for leaf in leaves:
        distance = 0.0
        for other in leaves:
            for outcome in range(chances.shape[1]):
                distance += abs(chances[leaf, outcome] - chances[other, outcome])
        if distance < least:
            best, least = leaf, distance
        if not least:
            break
    return best, min(least / len(leaves), 1.0)
