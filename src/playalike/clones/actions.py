"""Whole actions as something a model can put probabilities on.

Each control has *levels*: a choice's values or a number's bins. Controls are gathered into *heads*,
and a head chooses among the combinations of levels that were really played, so left and right are
never pressed at once unless somebody did so. Most games need one head. Where the combinations are
too many to list, further heads are drawn in turn, each knowing what the earlier ones chose.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from playalike.clones.bins import Bins, flows
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.spec import Choice, Spec, Value

UNKNOWN = -1
MOST_COMBINATIONS = 400
FEW_COMBINATIONS = 24
MOST_UNSEEN = 0.01
"""A head of more than a few combinations may expect this share of new play to be none of them."""
SURE_CLASH = 12
"""Two levels clash if they never met, though by chance they would have this many times."""


@dataclass(frozen=True)
class Head:
    controls: Ints
    combinations: Ints
    """[combinations, controls], in lexical order."""
    unseen: float
    """The probability kept back for combinations never played, so that their log-loss is finite."""

    def __len__(self) -> int:
        return len(self.combinations)


@dataclass(frozen=True)
class ActionEncoder:
    """Levels are [rows, controls] with `UNKNOWN` for none. *Flags* are [rows, levels of all controls]."""

    spec: Spec
    bins: dict[int, Bins]
    heads: tuple[Head, ...]
    clashes: Ints
    """Pairs of flags, from an earlier head and a later one, that are never drawn together."""

    @classmethod
    def fit(cls, spec: Spec, actions: Floats, apart: Collection[int] = ()) -> Self:
        """`actions` are complete, and in the order of play. The controls kept `apart` get a head each."""
        bins = {
            index: Bins.fit(actions[:, index])
            for index, control in enumerate(spec.controls)
            if not isinstance(control, Choice)
        }
        headless = cls(spec, bins, (), np.empty((0, 2), np.int64))
        levels = headless.levels(actions)
        alone = {*apart, *spec.targets, *(index for index in bins if flows(actions[:, index]))}
        heads = _gather(levels, headless.sizes, alone)
        return cls(spec, bins, heads, _clashes(levels, heads, headless.sizes, headless.starts))

    @cached_property
    def sizes(self) -> Ints:
        controls = enumerate(self.spec.controls)
        return np.array([len(c.values) if isinstance(c, Choice) else len(self.bins[i]) for i, c in controls])

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def width(self) -> int:
        return int(self.sizes.sum())

    @cached_property
    def head_of(self) -> Ints:
        """Each control's head."""
        return np.repeat(np.arange(len(self.heads)), [len(head.controls) for head in self.heads])

    def part(self, control: int) -> slice:
        """One control's flags."""
        return slice(int(self.starts[control]), int(self.starts[control] + self.sizes[control]))

    @cached_property
    def incidence(self) -> list[Floats]:
        """For each head, [flags, combinations]: 1 where the combination has that level."""
        tables: list[Floats] = [np.zeros((self.width, len(head)), np.float32) for head in self.heads]
        for table, head in zip(tables, self.heads, strict=True):
            table[head.combinations + self.starts[head.controls], np.arange(len(head))[:, None]] = 1
        return tables

    def summed(self, head_index: int, flags: Any) -> Any:
        """[rows, combinations]: the sum of a number for each flag over each combination's levels."""
        controls = self.heads[head_index].controls
        # A lone control may have thousands of levels, and they are its combinations.
        return flags[:, self.part(controls[0])] if len(controls) == 1 else flags @ self.incidence[head_index]

    def legal(self, head_index: int, allowed: Any) -> Any:
        """[rows, combinations]: those with every level allowed. Takes NumPy's arrays or JAX's."""
        return self.summed(head_index, (~allowed).astype(np.float32)) == 0

    def labels(self, control: int) -> Sequence[Value]:
        """What each level stands for, in the log form."""
        field = self.spec.controls[control]
        if isinstance(field, Choice):
            return field.values
        return [field.decode(number) or 0 for number in self.bins[control].typical()]

    def levels(self, actions: Floats) -> Ints:
        levels = actions.copy()
        for index, bins in self.bins.items():
            levels[..., index] = bins.levels(actions[..., index])
        return np.where(np.isnan(actions), UNKNOWN, levels).astype(np.int32)

    def flags(self, levels: Any) -> Any:
        """Of the first so many controls. Takes NumPy's arrays, JAX's or traced ones."""
        controls = np.repeat(np.arange(levels.shape[1]), self.sizes[: levels.shape[1]])
        return (levels[:, controls] == np.arange(len(controls)) - self.starts[controls]).astype(np.float32)

    def allowed(self, masks: Bools | None) -> Bools | None:
        """Masks as flags."""
        if masks is None or not self.bins:
            return masks
        allowed = np.ones((len(masks), self.width), bool)
        allowed[:, np.repeat([index not in self.bins for index in range(len(self.sizes))], self.sizes)] = (
            masks
        )
        return allowed

    def combination(self, head_index: int, levels: Ints) -> Ints:
        """Which of a head's combinations each row is, or `UNKNOWN`."""
        head = self.heads[head_index]
        own, sizes = levels[:, head.controls], self.sizes[head.controls]
        known, keys = _keys(head.combinations, sizes), _keys(own, sizes)
        places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
        return np.where((known[places] == keys) & (own != UNKNOWN).all(axis=1), places, UNKNOWN)

    def to_json(self) -> dict[str, Any]:
        return {
            "bins": [
                {"control": index, "edges": b.edges.tolist(), "samples": b.samples.tolist(), "hold": b.hold}
                for index, b in self.bins.items()
            ],
            "heads": [
                {"controls": h.controls.tolist(), "combinations": h.combinations.tolist(), "unseen": h.unseen}
                for h in self.heads
            ],
            "clashes": self.clashes.tolist(),
        }

    @classmethod
    def from_json(cls, spec: Spec, data: dict[str, Any]) -> Self:
        bins = {
            b["control"]: Bins(
                np.array(b["edges"], np.float32), np.array(b["samples"], np.float32), b["hold"]
            )
            for b in data["bins"]
        }
        heads = [
            Head(np.array(h["controls"]), np.array(h["combinations"]), h["unseen"]) for h in data["heads"]
        ]
        return cls(spec, bins, tuple(heads), np.array(data["clashes"], np.int64).reshape(-1, 2))


def _keys(levels: Ints, sizes: Ints) -> Ints:
    """One number per row, ordered as the rows are lexically."""
    keys: Ints = levels.astype(np.int64) @ np.append(np.cumprod(sizes[:0:-1])[::-1], 1)
    return keys


def _gather(levels: Ints, sizes: Ints, apart: set[int]) -> tuple[Head, ...]:
    """Join each control to the head before it, for as long as the log covers the combinations well."""
    heads: list[Head] = []
    for control, size in enumerate(sizes):
        may_join = heads and not apart & {control - 1, control}
        joined = _joined(np.append(heads[-1].controls, control), levels, sizes) if may_join else None
        if joined is not None:
            heads[-1] = joined
        else:
            heads.append(Head(np.array([control]), np.arange(size)[:, None], 0.0))
    return tuple(heads)


def _joined(controls: Ints, levels: Ints, sizes: Ints) -> Head | None:
    possible = math.prod(sizes[controls].tolist())
    if possible >= 2**62:
        return None
    own = levels[:, controls]
    _, firsts, counts = np.unique(_keys(own, sizes[controls]), return_index=True, return_counts=True)
    # Good and Turing: new combinations turn up about as often as ones seen exactly once.
    once = int((counts == 1).sum())
    if len(counts) > MOST_COMBINATIONS or (len(counts) > FEW_COMBINATIONS and once > MOST_UNSEEN * len(own)):
        return None
    unseen = (once + 1) / (len(own) + 2) if len(counts) < possible else 0.0
    return Head(controls, own[firsts].astype(np.int64), unseen)


def _clashes(levels: Ints, heads: Sequence[Head], sizes: Ints, starts: Ints) -> Ints:
    found = [np.empty((0, 2), np.int64)]
    for head in heads[1:]:
        for later in head.controls:
            for earlier in range(head.controls[0]):
                shape = sizes[earlier], sizes[later]
                pairs = levels[:, earlier] * shape[1] + levels[:, later]
                met = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)
                by_chance = np.outer(met.sum(axis=1), met.sum(axis=0)) / len(levels)
                found.append(np.argwhere((met == 0) & (by_chance >= SURE_CLASH)) + starts[[earlier, later]])
    return np.concatenate(found)
