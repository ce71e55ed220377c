"""Which running counts are worth keeping, of what a player does in like situations."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from playalike.clones import operations as op
from playalike.clones.actions import ActionEncoder
from playalike.clones.methods.style.survey import Survey
from playalike.clones.operations import Operation

COMMON_SHARE = 0.02
MOST_COMMON_LEVELS = 12
MOST_SITUATIONS = 200
MOST_CANDIDATES = 150
BEST_TO_PAIR = 7
HABITS = 12
SLOW, QUICK = 0.95, 0.7
RHYTHM_LAGS, RHYTHM_DECAYS = 5, (0.9, 0.99)
RESTING_SHARE, TAPPING_SHARE = 0.4, 0.2
LARGEST_RING = 6
RING_SLACK = 0.1


@dataclass(frozen=True)
class Input:
    """An output for the network, and the flags that its columns speak of under each of its hints."""

    output: Operation
    hints: tuple[tuple[int, ...], ...] = ()


@dataclass(frozen=True)
class _Control:
    """A control's common levels: a rare one, such as a time-out, would only blur the counts."""

    own: Operation
    other: Operation | None
    flags: tuple[int, ...]

    def turned(self, *places: int) -> tuple[tuple[int, ...], ...]:
        return tuple(dict.fromkeys(tuple(np.roll(self.flags, place).tolist()) for place in places))


def habits(survey: Survey, code: ActionEncoder) -> Iterator[Input]:
    controls = list(_controls(survey, code))
    framing = survey.framing
    seen = [
        survey.tidied(c)
        for part in (framing.observed, framing.results)
        for c in survey.useful(part)
        if c.size
    ]
    scored = []
    for control in controls:
        recent = [signal for signal in (control.own, control.other, op.previous(control.own)) if signal]
        candidates = [*recent, *seen][: max(MOST_CANDIDATES // len(controls), len(recent))]
        scored += [(gain, control, situation) for gain, situation in _personal(survey, control, candidates)]
    for _, control, situation in sorted(scored, key=lambda item: -item[0])[:HABITS]:
        yield Input(op.habit(control.own, situation, SLOW), (control.flags,))
    for control in controls:
        yield from _rhythm(survey, control)
    if len(controls) == 1 and _is_ring(survey, controls[0]):
        yield from _ring(controls[0])


def _controls(survey: Survey, code: ActionEncoder) -> Iterator[_Control]:
    framing = survey.framing
    others = framing.columns[framing.others]
    for index, column in enumerate(framing.columns[framing.own]):
        counts = np.bincount(survey.values(column).astype(int), minlength=column.size)
        common = np.flatnonzero(counts > COMMON_SHARE * counts.sum())
        if 2 <= len(common) <= MOST_COMMON_LEVELS and index not in code.spec.targets:
            table = np.full(column.size, -1)
            table[common] = np.arange(len(common))
            other = op.lookup(others[index].signal, table) if others else None
            yield _Control(
                op.lookup(column.signal, table), other, tuple((code.starts[index] + common).tolist())
            )


def _personal(
    survey: Survey, control: _Control, candidates: list[Operation]
) -> list[tuple[float, Operation]]:
    """Situations, alone and in pairs, by how much a seat's own counts add to everyone's."""

    def gains(situations: list[Operation]) -> list[tuple[float, Operation]]:
        losses = [(survey.surprise(control.own, s), s) for s in situations if s.size <= MOST_SITUATIONS]
        return [(everyone - own, situation) for (everyone, own), situation in losses]

    telling = sorted(candidates, key=lambda situation: survey.surprise(control.own, situation)[1])
    pairs = [op.pair(*two) for two in combinations(telling[:BEST_TO_PAIR], 2)]
    return gains(telling[:BEST_TO_PAIR] + pairs)


def _rhythm(survey: Survey, control: _Control) -> Iterator[Input]:
    """Where a control is tapped between rests: how fast this player taps, whatever they press."""
    levels = survey.levels(control.own)
    shares = np.bincount(levels, minlength=control.own.size + 1)[1:] / len(levels)
    if control.own.size < 3 or shares.max() < RESTING_SHARE or (np.diff(levels) != 0).mean() < TAPPING_SHARE:
        return
    rests = op.lookup(control.own, np.arange(len(shares)) == shares.argmax())
    pattern = rests
    for lag in range(1, RHYTHM_LAGS):
        pattern = op.pair(pattern, op.previous(rests, lag))
        yield from (Input(op.habit(rests, pattern, decay)) for decay in RHYTHM_DECAYS)
    yield Input(op.show(pattern))


def _is_ring(survey: Survey, control: _Control) -> bool:
    """Whether steps round the ring are as predictable as the levels: true of cycles, not of directions."""
    own, always = control.own, op.bucket(control.own, [])
    if own.size > LARGEST_RING:
        return False
    by_steps = survey.surprise(op.offset(own, op.previous(own)), always)[1]
    return by_steps <= survey.surprise(own, always)[1] + RING_SLACK


def _ring(control: _Control) -> Iterator[Input]:
    """Habits of stepping round the ring, which are learnt once for all starting points."""
    own, other = control.own, control.other
    always, step = op.bucket(own, []), op.offset(own, op.previous(own))
    steps = [step]
    mine = [(step, always, own), (step, step, own)]
    theirs = []
    yield Input(op.show(own), control.turned(1, -1))
    if other is not None:
        lead, their_step = op.offset(own, other), op.offset(other, op.previous(other))
        steps += [lead, their_step]
        mine += [
            (step, situation, own)
            for situation in (lead, op.pair(lead, step), op.pair(lead, op.previous(lead)))
        ]
        mine += [(op.offset(own, op.previous(other)), always, other)]
        theirs += [
            (their_step, always, other),
            (their_step, lead, other),
            (op.offset(other, op.previous(own)), always, own),
        ]
    for signal in steps:
        yield from (Input(op.show(op.previous(signal, lag))) for lag in range(3))
        yield Input(op.average(signal, 0.9))
    for decay in (QUICK, SLOW):
        for group, hints in ((mine, control.turned(0)), (theirs, control.turned(0, 1, -1))):
            yield from (
                Input(op.habit(done, situation, decay, start), hints) for done, situation, start in group
            )
