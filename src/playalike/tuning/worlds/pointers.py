"""Arrays that a log has spread over columns, such as the cells of a board, and which element is at hand.

A situation often picks one element: the cell that an action names, or the shelf in front of a player.
What becomes of that one is then a single rule, learnt from all of them together.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from playalike.clones import operations as op
from playalike.clones.frames import FrameColumn
from playalike.clones.methods.style.survey import Survey
from playalike.clones.operations import Operation
from playalike.core.arrays import Floats, Ints
from playalike.core.spec import Choice
from playalike.tuning.worlds.rules import NOBODY

MOST_POINTERS, MOST_SEARCHED, MOST_CONTEXTS, MOST_LEVELS, FEW_LEVELS = 2, 3, 48, 4000, 8
LEAST_PRECISION, LEAST_EVIDENCE = 0.2, 6.0
"""An action in a situation must change the element this often, and by so many nats more than by chance."""
LEAST_EXPLAINED = 0.02
"""Of an array's changes."""

_INDEX = re.compile(r"\d+|(?<=[._])[a-zA-Z](?![a-zA-Z])")
_STEM = re.compile(f".*(?:{_INDEX.pattern})")


@dataclass(frozen=True, eq=False)
class Pointer:
    context: Operation
    targets: Ints
    """For each of the context's levels, counted from 1, an element or `NOBODY`."""
    columns: Ints
    """Each element's, in a frame."""
    shared: Floats | None
    """For choices, [elements, codes]: each code in a vocabulary that all share. NaN comes last."""

    @property
    def size(self) -> int:
        return 0 if self.shared is None else int(np.nanmax(self.shared)) + 1

    def read(self, frames: Floats, elements: Ints) -> Floats:
        values = np.where(elements == NOBODY, np.nan, frames[np.arange(len(frames)), self.columns[elements]])
        return values if self.shared is None else self.shared[elements, np.fmax(values, -1).astype(int)]

    def encode(self, values: Floats, elements: Ints) -> Floats:
        """Back in each element's own codes, or NaN if it never had that value."""
        if self.shared is None:
            return values
        matches = self.shared[elements] == values[:, None]
        return np.where(matches.any(axis=1), matches.argmax(axis=1), np.nan)


def find_pointers(survey: Survey, places: list[Operation]) -> Iterator[Pointer]:
    framing = survey.framing
    arrays = list(_find_arrays(survey))
    listed = {column for array in arrays for column in array}
    records = defaultdict(list)
    for array in arrays:
        # Such as pot_a_onions and pot_a_cooked, which are at hand together.
        records[tuple(_STEM.findall(column.name)[0] for column in array)].append(array)
    choices = [c.signal for c in survey.useful(framing.observed) if c.size and c not in listed]
    crossed = [op.pair(place, each) for place in places for each in choices if each.size <= FEW_LEVELS]
    contexts = [each for each in (*places, *crossed, *choices) if each.size <= MOST_LEVELS][:MOST_CONTEXTS]
    # A frame has the action that led to it, so that of the next frame is this decision's.
    acts = [c.signal for part in (framing.own, framing.others) for c in survey.useful(part)]
    taken = {act: survey.levels(act)[1:] for act in acts}
    levels = {each: survey.levels(each)[:-1] for each in contexts}
    levels |= {c.signal: taken[c.signal] for c in survey.useful(framing.own)}

    def search(array: list[FrameColumn]) -> Iterator[tuple[float, Operation, Ints]]:
        """Each with its evidence for one change, which is little where an element runs by itself."""
        values = np.nan_to_num(survey.frames[:, [column.index for column in array]], nan=-1)
        left = (values[1:] != values[:-1]) & survey.follows[:, None]
        changes = left.sum()
        for _ in range(MOST_POINTERS if changes and taken else 0):
            changed = np.nonzero(left)
            tried = (
                (*_explain(changed, len(array), cells, context.size + 1, actions), context)
                for context, cells in levels.items()
                for actions in taken.values()
            )
            evidence, targets, context = max(tried, key=lambda each: each[0])
            explained = left & (targets[levels[context]][:, None] == np.arange(len(array)))
            if explained.sum() < LEAST_EXPLAINED * changes or len(set(targets.tolist()) - {NOBODY}) < 2:
                return
            left &= ~explained
            yield evidence / changes, context, targets

    for record in records.values():
        found = max(
            (list(search(array)) for array in record[:MOST_SEARCHED]),
            key=lambda each: sum(x[0] for x in each),
        )
        for array in record:
            columns = np.array([column.index for column in array])
            yield from (Pointer(*each[1:], columns, _share_codes(survey, array)) for each in found)


def _find_arrays(survey: Survey) -> Iterator[list[FrameColumn]]:
    """Choices, or whole numbers, whose names differ only in a number or a letter."""
    framing, arrays = survey.framing, defaultdict(list)
    for column, field in zip(framing.columns[framing.observed], framing.code.spec.observations, strict=True):
        if column.name not in survey.geometry.columns and (isinstance(field, Choice) or field.whole):
            arrays[_INDEX.sub("#", column.name), isinstance(field, Choice)].append(column)
    return (array for array in arrays.values() if len(array) > 1)


def _explain(
    changed: tuple[Ints, ...], count: int, contexts: Ints, size: int, actions: Ints
) -> tuple[float, Ints]:
    """The element that each context points at, and the evidence for them all, by a Poisson test."""
    width, (rows, elements) = int(actions.max()) + 1, changed
    cells = contexts * width + actions
    # Only the pairs of a cell and an element that ever changed together, since a large board has very many.
    pairs, counts = np.unique(cells[rows] * count + elements, return_counts=True)
    cell, element = np.divmod(pairs, count)
    visits = np.bincount(cells)[cell]
    expected = visits * np.bincount(elements)[element] / len(contexts)
    evidence = counts * np.log(np.maximum(counts / expected, 1)) - np.maximum(counts - expected, 0)
    evidence = (evidence - LEAST_EVIDENCE) * (counts >= LEAST_PRECISION * visits)
    best = np.zeros((size, count))
    np.maximum.at(best, (cell // width, element), evidence)
    return float(best.max(axis=1).sum()), np.where(best.any(axis=1), best.argmax(axis=1), NOBODY)


def _share_codes(survey: Survey, array: list[FrameColumn]) -> Floats | None:
    framing = survey.framing
    fields = [framing.code.spec.observations[column.index - framing.observed.start] for column in array]
    choices, words = [field for field in fields if isinstance(field, Choice)], dict[str, int]()
    if not choices:
        return None
    shared = np.full((len(array), max(column.size for column in array) + 1), np.nan, np.float32)
    for codes, choice in zip(shared, choices, strict=True):
        codes[: len(choice.values)] = [words.setdefault(str(value), len(words)) for value in choice.values]
    return shared
