"""Which fields matter together, such as a place and what is carried there.

A crossing is one choice whose levels are the combinations of others'. They are found by boosting: each
must explain, in play that it was not counted on, what the fields by themselves leave unexplained.
"""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np

from playalike.clones import operations as op
from playalike.clones.methods.style.survey import Survey
from playalike.clones.operations import Operation
from playalike.core.arrays import Floats, Ints
from playalike.core.jit import compiled

SEARCHED_ROWS, STRETCH = 60_000, 400
MOST_FIELDS, MOST_CROSSINGS = 40, 16
MOST_CELLS, MOST_LEVELS, FEWEST_VISITS = 30_000, 200, 15
MOST_COLUMNS, ROWS_A_COLUMN = 1200, 80
LEAST_GAIN = 0.001
"""As a share of what is still unexplained."""

PRIOR = 20.0


def cross(survey: Survey, first: Operation, second: Operation) -> Operation:
    """With a level for each combination that is common enough to learn from."""
    pair = op.pair(first, second)
    counts = np.bincount(survey.levels(pair), minlength=pair.size + 1)[1:]
    kept = np.argsort(-counts, kind="stable")[: max(min(MOST_LEVELS, (counts >= FEWEST_VISITS).sum()), 1)]
    table = np.full(pair.size, -1)
    table[np.sort(kept)] = np.arange(len(kept))
    return op.lookup(pair, table)


class CrossingSearch:
    """`targets` are numbers to explain for each of the survey's rows, and `known` what else explains them."""

    def __init__(self, survey: Survey, targets: Floats, known: Sequence[Operation]) -> None:
        self._survey = survey
        rng = np.random.default_rng(0)
        self._rows = np.sort(rng.permutation(len(targets))[:SEARCHED_ROWS])
        # Neighbouring decisions are alike, so the halves are made of whole stints or long stretches.
        blocks = survey.stints if survey.stints[-1] >= 16 else np.arange(len(targets)) // STRETCH
        self._halves = rng.integers(2, size=blocks[-1] + 1)[blocks][self._rows]
        self._residuals = np.ascontiguousarray(targets[self._rows] - targets.mean(axis=0), np.float32)
        self._levels: dict[Operation, Ints] = {}
        self._alone = op.bucket(known[0], [])
        self._levels[self._alone] = np.zeros(len(self._rows), np.int64)
        self._strengths = {signal: self.gain(signal) for signal in known}
        for signal in 2 * sorted(known, key=lambda signal: -self._strengths[signal]):
            self.accept(signal)

    def gain(self, first: Operation, second: Operation | None = None) -> float:
        """The share of what is unexplained that one signal, or two crossed, would explain."""
        cells, size = self._of(first), first.size + 1
        if second is not None:
            cells, size = cells * (second.size + 1) + self._of(second), size * (second.size + 1)
        return _cross_validated_gain(cells, size, self._halves, self._residuals)

    def accept(self, signal: Operation) -> None:
        cells = self._of(signal)
        sums = np.column_stack([np.bincount(cells, column) for column in self._residuals.T])
        self._residuals -= (sums / (np.bincount(cells)[:, None] + PRIOR)).astype(np.float32)[cells]

    def crossings(self, fields: Sequence[Operation]) -> Iterator[Operation]:
        """The best first. Each that is found may be crossed again."""
        fields = sorted(fields, key=lambda signal: -self._strengths[signal])[:MOST_FIELDS]
        room, bases = min(MOST_COLUMNS, len(self._survey.stints) // ROWS_A_COLUMN), list(fields)
        queue: list[tuple[float, int, int]] = []

        def offer(base: int, field: int) -> None:
            fits = bases[base].size * fields[field].size <= MOST_CELLS
            if fits and (gain := self.gain(bases[base], fields[field])) > LEAST_GAIN:
                heapq.heappush(queue, (-gain, base, field))

        for base in range(len(fields)):
            for field in range(base):
                offer(base, field)
        while queue and len(bases) < len(fields) + MOST_CROSSINGS:
            promised, base, field = heapq.heappop(queue)
            # Gains shrink as others are accepted, so only the best need be measured again.
            if self.gain(bases[base], fields[field]) < -0.95 * promised:
                offer(base, field)
            elif (crossing := cross(self._survey, bases[base], fields[field])).size <= room:
                room -= crossing.size
                self.accept(crossing)
                bases.append(crossing)
                yield crossing
                for field in range(len(fields)):
                    offer(len(bases) - 1, field)

    def _of(self, signal: Operation) -> Ints:
        if signal not in self._levels:
            self._levels[signal] = self._survey.levels(signal)[self._rows]
        return self._levels[signal]


@compiled
def _cross_validated_gain(cells: Ints, size: int, halves: Ints, residuals: Floats) -> float:
    """Each half is corrected by the other's mean in the same cell. Gives the share of squares saved."""
    sums, counts = np.zeros((size, 2, residuals.shape[1]), np.float32), np.zeros((size, 2), np.float32)
    squares = np.zeros(residuals.shape[1], np.float32)
    for row in range(len(cells)):
        counts[cells[row], halves[row]] += 1
        own, left = sums[cells[row], halves[row]], residuals[row]
        for target in range(len(left)):
            own[target] += left[target]
            squares[target] += left[target] * left[target]
    saved = np.zeros(residuals.shape[1])
    for cell in range(size):
        for half in range(2 if counts[cell, 0] and counts[cell, 1] else 0):
            for target in range(residuals.shape[1]):
                mean = sums[cell, half, target] / (counts[cell, half] + PRIOR)
                saved[target] += mean * (2 * sums[cell, 1 - half, target] - counts[cell, 1 - half] * mean)
    # A network need not use a crossing where it does harm, so only gains count.
    gain, total = 0.0, 1e-9
    for target, square in enumerate(squares):
        gain, total = gain + max(saved[target], 0.0), total + np.float64(square)
    return gain / total
