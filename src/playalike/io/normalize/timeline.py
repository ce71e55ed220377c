"""Decides, for one episode whose clock goes back, whether the clock or the rows are wrong, and repairs it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from playalike.core.arrays import Bools, Ints, runs

Seconds = NDArray[np.float64]
Repaired = tuple[Seconds, list[str]]

JITTER = 3
"""How many of the usual gaps late a row may be written."""
_HOUR, DAY = 3600, 86_400
_WIDEST_PAUSE = 10
SHUFFLED_SHARE, _FEWEST_SHUFFLED = 0.2, 4
_SET_BACK = "is set back at midnight or by a change of the clocks, and is counted on from there."
_RESTARTS = "starts again within a match, and is counted on from there."
SORTED = (
    "is out of order, and the rows are sorted by it. If they are in the order of play, give --order rows."
)


class UnclearOrderError(Exception):
    pass


@dataclass(frozen=True)
class Timeline:
    """An episode's rows, seat by seat in the order of the log."""

    times: Seconds
    stints: Ints
    places: Ints
    """Each row's line or step."""
    rounds: Ints | None

    @cached_property
    def moves(self) -> Seconds:
        """The change of the clock from each of a seat's rows to the next."""
        return np.compress(np.diff(self.stints) == 0, np.diff(self.times))

    @cached_property
    def gap(self) -> float:
        return float(np.median(self.moves[self.moves > 0])) if (self.moves > 0).any() else 0.0

    @cached_property
    def tracks(self) -> tuple[Ints, Ints]:
        """The rows in the order in which the clock ran, and where each run of it starts.

        Seats whose rows alternate share one, so that a seat that joins late knows what time it is.
        """
        order, bounds = np.argsort(self.places, kind="stable"), runs(self.stints)
        alternate = len(runs(self.stints[order])) > len(bounds)
        # Rows that only seem to alternate, as the lines of different files do, would add falls.
        late = -JITTER * self.gap
        is_shared = alternate and (np.diff(self.times[order]) < late).sum() <= (self.moves < late).sum()
        return (order, np.array([0, len(order)])) if is_shared else (np.arange(len(order)), bounds)

    @cached_property
    def before(self) -> Ints:
        """The row before each on its track. A first row is its own."""
        order, bounds = self.tracks
        before = np.empty_like(order)
        before[order[1:]] = order[:-1]
        before[order[bounds[:-1]]] = order[bounds[:-1]]
        return before

    @cached_property
    def drops(self) -> Seconds:
        return self.times[self.before] - self.times

    def accumulate(self, amounts: Seconds | Bools) -> Seconds:
        order, bounds = self.tracks
        sums, result = np.cumsum(amounts[order], dtype=float), np.empty(len(order))
        result[order] = sums - np.repeat(sums[bounds[:-1]], np.diff(bounds))
        return result


def repair_clock(line: Timeline, is_wall_clock: bool, trusted: str | None) -> Repaired:
    """Return the repaired times, and a description of each repair. Any fall that is left is a misplaced row.

    `trusted` is what is known to be in order: "steps", "rows" or "time".
    """
    found = []
    periods = (_HOUR, DAY / 2, DAY) if is_wall_clock else (DAY,)
    if not _is_shuffled(line) and (set_backs := _find_set_backs(line, periods)).any():
        line = replace(line, times=line.times + line.accumulate(set_backs))
        found.append(_SET_BACK)
    if line.rounds is not None and not is_wall_clock and (trusted == "time" or _falls_with_a_round(line)):
        times = _join_runs(
            line, np.unique(line.rounds, return_inverse=True)[1], 0.5 if trusted == "time" else 1
        )
        found += [_RESTARTS] * (times is not line.times)
        line = replace(line, times=times)
    if trusted == "time" or (line.moves >= 0).all():
        return line.times, found
    if trusted == "rows":
        restarts = line.drops > 0
    elif trusted == "steps":
        is_late = line.drops > JITTER * line.gap
        restarts = _find_restarts(line) if _is_shuffled(line) else _find_restarts(line) | is_late
    elif _is_even_once_sorted(line) or (is_wall_clock and (_is_shuffled(line) or _has_swapped_blocks(line))):
        return line.times, [*found, SORTED]
    else:
        restarts = _find_restarts(line) & (not is_wall_clock)
        if not _is_nearly_in_order(line, restarts):
            raise UnclearOrderError
        found += [SORTED] * bool((line.moves < 0).sum() > restarts.sum() * len(runs(line.stints)))
    if restarts.any():
        return _join_runs(line, line.accumulate(restarts).astype(np.int64)), [*found, _RESTARTS]
    return line.times, found


def repair_counter(line: Timeline, trusted: str | None) -> Repaired:
    """As `repair_clock`, for steps. They should give the order, so only overlapping runs are doubted."""
    if trusted == "rows":
        if (line.moves <= 0).all():
            return line.times.max() - line.times, ["counts down, and is read as the steps since it started."]
        return _join_runs(line, line.accumulate(line.drops > 0).astype(np.int64)), [_RESTARTS]
    distinct = np.unique(line.times)
    is_whole = len(distinct) < 2 or np.diff(distinct).max() <= 2 * np.diff(distinct).min()
    # Rows that share a step are dealt with later, as copies or as a conflict.
    repeats = len(np.unique(np.column_stack([line.stints, line.times]), axis=0)) < len(line.times)
    if trusted or _is_shuffled(line) or (line.moves <= 0).all():
        return line.times, [SORTED] * (not trusted and bool((line.moves <= 0).all()))
    wraps = sum(period * _is_near(line.drops, period, line.gap) for period in (2**8, 2**16, 2**32))
    if np.array_equal(wraps > 0, line.drops > 0) and not (is_whole and not repeats):
        return line.times + line.accumulate(np.asarray(wraps)), ["wraps round, and is counted on from there."]
    if (
        is_whole
        or repeats
        or _has_swapped_blocks(line)
        or _is_nearly_in_order(line, np.zeros(len(line.times), bool))
    ):
        return line.times, []
    raise UnclearOrderError


def _is_near(drops: Seconds, period: float, gap: float) -> Bools:
    return (drops >= period - min(JITTER * gap, period / 8)) & (drops < period)


def _is_shuffled(line: Timeline) -> bool:
    return bool((line.moves < 0).sum() >= max(SHUFFLED_SHARE * len(line.moves), _FEWEST_SHUFFLED))


def _find_set_backs(line: Timeline, periods: Sequence[float]) -> Seconds:
    """By how much the clock was set back before each row."""
    back, slack = np.zeros(len(line.times)), min(max(10 * line.gap, 60), _HOUR / 2)
    late = min(JITTER * line.gap, slack)
    for period in periods:
        back[(line.drops > period - slack) & (line.drops <= period + late)] = period
        # A row that was written late is from before the change.
        back[(back[line.before] == period) & (np.abs(line.drops + period) <= late)] = -period
    return back


def _is_even_once_sorted(line: Timeline) -> bool:
    """Whether the sorted times are evenly spaced, which shows that the rows were only out of order."""
    order = np.lexsort((line.times, line.stints))
    gaps = np.diff(line.times[order])[np.diff(line.stints[order]) == 0]
    least, most = np.quantile(gaps, [0.05, 0.95]) if _is_shuffled(line) else (gaps.min(), gaps.max())
    return bool(0 < most < 1.9 * least and gaps.max() <= _WIDEST_PAUSE * most)


def _has_swapped_blocks(line: Timeline) -> bool:
    """Whether the runs of rows cover different stretches of time, as files joined in any order do."""
    order = np.lexsort((line.times, line.stints))
    # Sorting keeps a block's rows together, where it would deal out those of runs that overlap.
    breaks = np.count_nonzero(np.diff(order) != 1)
    return bool(breaks <= 3 * (line.moves < 0).sum() + len(runs(line.stints)) - 2 < len(order) / 2)


def _falls_with_a_round(line: Timeline) -> bool:
    assert line.rounds is not None
    changes = line.rounds - line.rounds[line.before]
    return bool(((changes > 0) & (line.drops > 0)).any()) and 2 * (changes < 0).sum() <= (changes > 0).sum()


def _find_restarts(line: Timeline) -> Bools:
    """Find the rows where the clock falls to 0, or to where it began.

    A steady clock may restart a little off that, if it does so more than once. Once could be a second logger.
    """
    start = max(float(line.times[line.places.argmin()]), 0)
    is_steady = line.gap and np.quantile(line.moves[line.moves > 0], 0.9) <= 2 * line.gap
    falls = bool(is_steady) & (line.drops > JITTER * line.gap)
    is_near = falls & (np.abs(line.times - start) <= line.gap / 3)
    is_near &= line.accumulate(is_near).max() > 1
    is_near |= falls & (line.times <= 1.5 * line.gap) & (start > JITTER * line.gap)
    restarts = (line.drops > 0) & ((line.times == start) | (line.times == 0) | is_near)
    # A stray row is followed by one that is back on time.
    return np.asarray(restarts & ~_is_undone(line))


def _is_undone(line: Timeline) -> Bools:
    """Whether the row after each is back at the time of the row before it."""
    order, _ = line.tracks
    after = np.empty_like(order)
    after[order] = np.append(order[1:], order[-1])
    return np.asarray(line.times[after] > line.times[line.before])


def _is_nearly_in_order(line: Timeline, restarts: Bools) -> bool:
    """Whether, apart from `restarts`, rows are only a little late or single strays.

    The clock must also advance overall, which a column of durations does not.
    """
    falls = (line.drops > 0) & ~restarts
    was_early = line.times >= line.times[line.before[line.before]]
    is_late = falls & (line.drops > JITTER * line.gap)
    gets_on = restarts.any() or line.moves.sum() >= np.abs(line.moves).sum() / 4 or falls.sum() <= 2
    is_rare = falls.sum() <= len(line.times) * SHUFFLED_SHARE or not restarts.any()
    return bool(gets_on and is_rare and (_is_undone(line) | was_early)[is_late].all())


def _join_runs(line: Timeline, run_ids: Ints, overlap: float = np.inf) -> Seconds:
    """Shift each run of the clock to begin one gap after the run before has ended.

    A run that begins later than `overlap`, as a share of the run before, stays where it is.
    """
    firsts, lasts = np.full(run_ids.max() + 1, np.inf), np.full(run_ids.max() + 1, -np.inf)
    np.minimum.at(firsts, run_ids, line.times)
    np.maximum.at(lasts, run_ids, line.times)
    shifts = lasts[:-1] + (line.gap or 1) - firsts[1:]
    if overlap <= 1:
        shifts[firsts[1:] > firsts[:-1] + overlap * (lasts[:-1] - firsts[:-1])] = 0
    return line.times + np.append(0, np.cumsum(shifts))[run_ids] if shifts.any() else line.times
